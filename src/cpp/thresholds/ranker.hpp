// Chooses the fastest way to rank scores of one precision among given thresholds.
#pragma once

#include <vector>

#include "simd/dispatch.hpp"

namespace pm {

template <class F>
class Ranker {
 public:
  // `sorted` ascends and holds no NaN.
  Ranker(const std::vector<double>& sorted, bool inclusive, const Kernels& kernels);
  Ranker(const Ranker&) = delete;

  // places = 2 * rank + label
  void rank(const F* scores, const uint8_t* labels, size_t n, uint32_t* places) const {
    kernels_for<F>(kernels_).rank(plan_, scores, labels, n, places);
  }

  size_t rank_of(F score) const {
    const uint8_t label = 0;
    uint32_t place;
    rank(&score, &label, 1, &place);
    return place / 2;
  }

  // True if `count` applies.
  bool can_count() const {
    return plan_.method == plan_.kEvenFormula || plan_.method == plan_.kPacked;
  }
  // Adds 1 at the place of each row of a whole block.
  void count(const F* scores, const uint8_t* labels, uint32_t copy_stride, uint32_t* counts,
             const Lookahead& ahead) const {
    if constexpr (sizeof(F) == 4)
      kernels_.count_ranks(plan_, scores, labels, copy_stride, counts, ahead);
  }

  // A score is positive at threshold k exactly when it exceeds cut(k).
  F cut(size_t k) const { return cuts_[k]; }

  const char* method() const;

 private:
  bool try_even(const std::vector<double>& sorted, bool inclusive);
  void build_table(bool stretch);
  bool ranks_every_score_right() const;

  const Kernels& kernels_;
  std::vector<F> cuts_;
  std::vector<uint32_t> table_;
  RankPlan<F> plan_{};
};

}  // namespace pm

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
    kernels_.rank(plan_, scores, labels, n, places);
  }

  // A score is positive at threshold k exactly when it exceeds cut(k).
  F cut(size_t k) const { return cuts_[k]; }

  const char* method() const;

 private:
  bool try_even(const std::vector<double>& sorted, bool inclusive);
  void build_table(bool stretch);
  bool ranks_every_score_right() const;

  const FloatKernels<F>& kernels_;
  std::vector<F> cuts_;
  std::vector<uint32_t> table_;
  RankPlan<F> plan_{};
};

}  // namespace pm

// Counts at given thresholds: a counting sort that keeps only its bucket totals, then the sweep.
#pragma once

#include <memory>

#include "sums/histogram.hpp"
#include "sums/sweep.hpp"
#include "thresholds/ranker.hpp"

namespace pm {

// Thresholds in the caller's order, prepared once and shared by any number of states.
class Thresholds {
 public:
  Thresholds(const double* values, size_t size, bool inclusive);

  size_t size() const { return sorted_.size(); }
  // The caller's position of the k-th lowest.
  size_t position(size_t k) const { return positions_[k]; }

  // Built on first use, which must not be on two threads at once.
  template <class F>
  const Ranker<F>& ranker() {
    auto& built = std::get<std::unique_ptr<Ranker<F>>>(rankers_);
    if (!built) built = std::make_unique<Ranker<F>>(sorted_, inclusive_, kernels());
    return *built;
  }

  void prepare_for(const Batch& batch) {
    const StandardFloatMode float_mode;
    batch.wide_scores() ? void(ranker<double>()) : void(ranker<float>());
  }

 private:
  bool inclusive_;
  std::vector<double> sorted_;
  std::vector<uint32_t> positions_;
  std::tuple<std::unique_ptr<Ranker<float>>, std::unique_ptr<Ranker<double>>> rankers_;
};

class ThresholdState : public Histogram {
 public:
  ThresholdState(std::shared_ptr<Thresholds> thresholds, size_t groups)
      : Histogram({thresholds->size() + 1}, groups), thresholds_(std::move(thresholds)) {}

  Thresholds& thresholds() const { return *thresholds_; }

  void update(const Batch& batch, const Destination& to, Job& job);
  void counts(size_t group, CountsOut out, Job& job) const;

 private:
  std::shared_ptr<Thresholds> thresholds_;
};

}  // namespace pm

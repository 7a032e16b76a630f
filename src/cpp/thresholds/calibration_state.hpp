// Probabilities in bins, with each row's losses as terms.
#pragma once

#include "thresholds/threshold_state.hpp"

namespace pm {

// With r = label - probability, a bin's sums are the weights w of its negatives and of its
// positives, then: w * probability, w * r^2, w * a finite log loss, w where that is infinite, w^2
// and w^2 * r^2. The first bin holds the two for log loss of all bins.
class CalibrationState : public Histogram {
 public:
  // The edges are the thresholds between the bins.
  CalibrationState(std::shared_ptr<Thresholds> edges, size_t groups);

  Thresholds& thresholds() const { return *edges_; }

  void update(Batch batch, const Destination& to, Job& job);

 private:
  std::shared_ptr<Thresholds> edges_;
};

}  // namespace pm

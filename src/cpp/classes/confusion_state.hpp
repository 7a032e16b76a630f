// Weights by true and predicted class.
#pragma once

#include "sums/histogram.hpp"

namespace pm {

// A row for each true class. Its cells are the predicted classes or, with `hits_only`, wrong and
// right.
class ConfusionState {
 public:
  ConfusionState(size_t classes, bool hits_only)
      : hits_only_(hits_only), cells_(hits_only ? 2 : classes, classes) {}

  size_t groups() const { return cells_.groups(); }
  size_t width() const { return cells_.width(); }

  void update(Batch batch, Job& job);
  void merge(const ConfusionState& other, const Destination& to, Job&) {
    cells_.merge(other.cells_, to);
  }
  void write(double* out) const;

  Stored store(const uint32_t* groups, size_t count, Job&) const {
    return cells_.store(groups, count);
  }
  void restore(const Stored& stored) {
    require(stored.rows.size() == groups(), "its class count differs");
    cells_.restore(stored);
  }

 private:
  bool hits_only_;
  Histogram cells_;
};

}  // namespace pm

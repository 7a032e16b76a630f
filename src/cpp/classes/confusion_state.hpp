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
  size_t load() const { return cells_.sums().size(); }
  uint64_t total_rows() const { return cells_.total_rows(); }

  void update(Batch batch, Job& job);
  void merge(const ConfusionState& other, const Destination& to, Job&) {
    cells_.merge(other.cells_, to);
  }
  void write(double* out) const;

  Storing store(std::vector<uint32_t> groups, Job&) const {
    return cells_.store(std::move(groups));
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

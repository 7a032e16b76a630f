// The ROC area of whole counts as a count of pairs, which a few more rows can be added to without a
// pass over all cells. It has the bits of `area_of_cells`, as neither rounds before it divides.
#pragma once

#include <optional>

#include "curves/areas/areas.hpp"
#include "curves/state/cells.hpp"

namespace pm {

class RocPairs {
 public:
  // Empty for sums that are not plain counts.
  static std::optional<RocPairs> of(const Cells& cells);

  // For the largest run of the curve that it was made from, which only ever gains rows.
  bool describes(const Cells& cells) const {
    return cells.rows == rows_ && cells.size() == size_ && cells.level == level_;
  }

  // Afterwards it describes `cells` with `more`. Does nothing where starting anew is as fast.
  void add(const Cells& cells, const Cells& more);

  // Empty if there are no pairs, or too many to be exact in a float64.
  std::optional<Area> area() const;

 private:
  static constexpr size_t kCellsBetweenMarks = 16;

  struct Mark {
    uint64_t key, cell;             // the first cell from that key on
    uint64_t negatives, positives;  // below it
  };

  std::vector<Mark> marks_;
  uint64_t negatives_ = 0, positives_ = 0, twice_won_ = 0, unresolved_ = 0, rows_ = 0;
  size_t size_ = 0;
  int level_ = 0;
};

}  // namespace pm

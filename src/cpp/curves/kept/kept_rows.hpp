// A job keeps the rows of a slice for as long as they are smaller than its counters would be:
//
//   split    Each chunk's rows are put in order of slice, while they are still in the cache.
//   gather   The pieces of a slice are brought together.
//   sort     Its rows are sorted, once.
//   sweep    One walk gives its areas, and another those without each block. No curve is made.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "base/job.hpp"

namespace pm {

// Floats, or if `wide` doubles.
struct Reals {
  void* data;
  bool wide;

  // Calls use(values), unless there are none.
  template <class Use>
  void visit(Use use) const {
    if (data) wide ? use(static_cast<double*>(data)) : use(static_cast<float*>(data));
  }
};

// Borrowed columns of rows that a counter has checked.
struct RowColumns {
  size_t size;
  Reals scores;
  uint8_t* marks;   // the lowest bit is the label
  Reals weights;    // may be null
  uint16_t* units;  // likewise
};

// Runs of rows.
struct Pieces {
  size_t count;
  const int64_t *starts, *sizes;
};

// Adds to each slice's size its rows, but for those with a mark above 1 or no weight.
void count_by_slice(const RowColumns& rows, const uint32_t* slices, uint32_t count, int64_t* sizes);
// Moves those rows. `to` has room for exactly the `sizes`.
void split_by_slice(const RowColumns& rows, const uint32_t* slices, uint32_t count,
                    const int64_t* sizes, const RowColumns& to);

// Copies each piece to its entry of `places`.
void copy_pieces(const RowColumns& rows, Pieces pieces, const int64_t* places,
                 const RowColumns& to);

// In place, by score. Ties go by block and then by all else, so any order gives the same rows.
void sort_pieces(const RowColumns& rows, Pieces pieces, Job& job);

// Of sorted pieces. `out` gets each one's ROC area and average precision.
void sweep_pieces(const RowColumns& rows, Pieces pieces, double* out, Job& job);
// `out` gets what `areas_without_each` gives, and then the rows in each block.
void sweep_blocks(const RowColumns& rows, Pieces pieces, double* out, Job& job);

}  // namespace pm

// What the jackknife needs of a curve that is kept as one for each block. Each has its own level,
// so they are first laid on common cells: leaving a block out must change the rows, and nothing
// else.
#pragma once

#include "curves/state/cells.hpp"
#include "simd/kernels.hpp"

namespace pm {

// One block's rows in one cell.
struct BlockCell {
  uint64_t key;
  double negatives, positives;
  uint32_t block, first, last;  // the block's own cells that it joins
};

struct BlockCurves {
  const Cells* const* blocks;
  uint32_t count;
  Buffer<BlockCell> cells;  // by ascending key

  BlockCurves(const Cells* const* of_blocks, uint32_t block_count, Job& job);
  // For a caller that fills the cells itself, each with one score.
  explicit BlockCurves(uint32_t block_count) : blocks(nullptr), count(block_count) {}
  Span span(const BlockCell& cell) const {
    return {blocks[cell.block]->span(cell.first).least,
            blocks[cell.block]->span(cell.last).greatest};
  }
};

// `out` gets these, each with a value for each block: the ROC area and the average precision
// without it, NaN where undefined, and its negatives and its positives. Two more values say how
// much of each area of all rows depends on the order within cells.
constexpr size_t block_area_fields(uint32_t blocks) { return 4 * size_t{blocks} + 2; }
void areas_without_each(const BlockCurves& curves, double* out, Job& job);

}  // namespace pm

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
  const Cells* const* blocks;  // kUnitBlocks of them
  Buffer<BlockCell> cells;     // by ascending key

  BlockCurves(const Cells* const* of_blocks, Job& job);
  Span span(const BlockCell& cell) const {
    return {blocks[cell.block]->span(cell.first).least,
            blocks[cell.block]->span(cell.last).greatest};
  }
};

struct BlockAreas {
  // Without each block, and NaN where undefined.
  double roc[kUnitBlocks], precision[kUnitBlocks];
  // Of each block.
  double negatives[kUnitBlocks], positives[kUnitBlocks];
  // How much of each area of all rows depends on the order within cells.
  double roc_gap, precision_gap;
};

BlockAreas areas_without_each(const BlockCurves& curves, Job& job);

}  // namespace pm

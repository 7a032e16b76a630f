#include "curves/areas/block_areas.hpp"

#include <limits>

#include "curves/areas/areas.hpp"
#include "curves/sorting/radix_sort.hpp"

namespace pm {

BlockCurves::BlockCurves(const Cells* const* of_blocks, Job& job) : blocks(of_blocks) {
  int level = 0;
  size_t most = 0;
  for (uint32_t block = 0; block < kUnitBlocks; ++block) {
    level = std::max(level, blocks[block]->level), most += blocks[block]->size();
    require(blocks[block]->size() <= UINT32_MAX, "a block has too many scores");
  }
  cells.reserve(most);
  for (uint32_t block = 0; block < kUnitBlocks; ++block) {
    job.checkpoint();
    const Cells& own = *blocks[block];
    BlockCell* cell = nullptr;
    for (uint32_t i = 0; i < own.size(); ++i) {
      const uint64_t key = level == own.level ? own.keys[i] : cell_key(own.span(i).least, level);
      if (!cell || cell->key != key) *(cell = cells.extend(1)) = {key, 0, 0, block, i, i};
      cell->negatives += own.sums.rounded(2 * size_t{i});
      cell->positives += own.sums.rounded(2 * size_t{i} + 1);
      cell->last = i;
    }
  }
  Buffer<BlockCell> scratch;
  radix_sort(
      cells.data(), cells.size(), [](const BlockCell& cell) { return cell.key; }, scratch, job);
}

// Subtracting a block cancels only if it outweighs all others by far, and then no interval is
// given.
BlockAreas areas_without_each(const BlockCurves& curves, Job& job) {
  constexpr uint32_t kBlocks = kUnitBlocks;
  const Buffer<BlockCell>& cells = curves.cells;
  BlockAreas areas{};
  double total = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    areas.negatives[cells[i].block] += cells[i].negatives;
    areas.positives[cells[i].block] += cells[i].positives;
    total += cells[i].negatives + cells[i].positives;
  }
  const double scale = normalising_scale(total);
  const auto precision = [](double tp, double fp) { return tp / (tp + fp + 0x1p-1000); };

  // From the highest cell down: each block's weights in this cell and above it, and those of all.
  double own_negatives[kBlocks] = {}, own_positives[kBlocks] = {};
  double own_tp[kBlocks] = {}, own_fp[kBlocks] = {}, tp = 0, fp = 0;
  for (size_t end = cells.size(), begin = end, steps = 0; end; end = begin) {
    if (++steps % 65536 == 0) job.checkpoint();
    double negatives = 0, positives = 0;
    for (; begin && cells[begin - 1].key == cells[end - 1].key; --begin) {
      const BlockCell& cell = cells[begin - 1];
      negatives += own_negatives[cell.block] = cell.negatives * scale;
      positives += own_positives[cell.block] = cell.positives * scale;
      own_fp[cell.block] += own_negatives[cell.block],
          own_tp[cell.block] += own_positives[cell.block];
    }
    if (negatives > 0 && positives > 0) {
      Span span = curves.span(cells[begin]);
      for (size_t i = begin + 1; i < end && span.least == span.greatest; ++i)
        span.include(curves.span(cells[i]));
      if (span.least < span.greatest) {
        areas.roc_gap += negatives * positives;
        areas.precision_gap +=
            positives * (precision(tp + positives, fp) - precision(tp, fp + negatives));
      }
    }
    tp += positives, fp += negatives;
    for (uint32_t b = 0; negatives > 0 && b < kBlocks; ++b)
      areas.roc[b] +=
          (negatives - own_negatives[b]) * ((tp - own_tp[b]) - (positives - own_positives[b]) / 2);
    for (uint32_t b = 0; positives > 0 && b < kBlocks; ++b)
      areas.precision[b] +=
          (positives - own_positives[b]) * precision(tp - own_tp[b], fp - own_fp[b]);
    for (size_t i = begin; i < end; ++i)
      own_negatives[cells[i].block] = own_positives[cells[i].block] = 0;
  }
  const auto share = [](double part, double whole) {
    return whole > 0 ? part / whole : std::numeric_limits<double>::quiet_NaN();
  };
  for (uint32_t b = 0; b < kBlocks; ++b) {
    areas.roc[b] = share(areas.roc[b], (tp - own_tp[b]) * (fp - own_fp[b]));
    areas.precision[b] = share(areas.precision[b], tp - own_tp[b]);
  }
  areas.roc_gap = share(areas.roc_gap, tp * fp),
  areas.precision_gap = share(areas.precision_gap, tp);
  return areas;
}

}  // namespace pm

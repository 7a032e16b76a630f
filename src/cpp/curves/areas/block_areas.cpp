#include "curves/areas/block_areas.hpp"

#include <algorithm>
#include <vector>

#include "curves/areas/areas.hpp"
#include "curves/sorting/radix_sort.hpp"
#include "simd/dispatch.hpp"

namespace pm {

BlockCurves::BlockCurves(const Cells* const* of_blocks, uint32_t block_count, Job& job)
    : blocks(of_blocks), count(block_count) {
  int level = 0;
  size_t most = 0;
  for (uint32_t block = 0; block < count; ++block) {
    level = std::max(level, blocks[block]->level), most += blocks[block]->size();
    require(blocks[block]->size() <= UINT32_MAX, "a block has too many scores");
  }
  cells.reserve(most);
  for (uint32_t block = 0; block < count; ++block) {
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
void areas_without_each(const BlockCurves& curves, double* out, Job& job) {
  const size_t blocks = curves.count;
  const Buffer<BlockCell>& cells = curves.cells;
  std::fill_n(out, 4 * blocks, 0.0);
  double *const roc = out, *const average_precision = out + blocks;
  double roc_gap = 0, precision_gap = 0;
  double total = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    out[2 * blocks + cells[i].block] += cells[i].negatives;
    out[3 * blocks + cells[i].block] += cells[i].positives;
    total += cells[i].negatives + cells[i].positives;
  }
  const double scale = normalising_scale(total);
  const auto precision = [](double tp, double fp) { return tp / (tp + fp + 0x1p-1000); };

  // From the highest cell down. A pair is discordant if its negative lies above its positive, and
  // half so within a cell. Without a block, all those go that have either of their rows in it.
  std::vector<double> own(5 * blocks);
  double *const own_positives = own.data(), *const lost = own_positives + blocks;
  double *const own_tp = lost + blocks, *const own_fp = own_tp + blocks;
  double* const tp_when_counted = own_fp + blocks;  // since then, `lost` lacks own_fp's pairs
  double tp = 0, fp = 0, discordant = 0;
  bool any_concordant = false;  // if none is, rounding must not leave an area above 0
  for (size_t end = cells.size(), begin = end, steps = 0; end; end = begin) {
    if (++steps % 65536 == 0) job.checkpoint();
    // Most cells hold one block's negatives and no more, for which the steps below come to this.
    if (const BlockCell& cell = cells[end - 1];
        cell.positives == 0 && (end == 1 || cells[end - 2].key != cell.key)) {
      const size_t b = cell.block;
      lost[b] += own_fp[b] * (tp - std::exchange(tp_when_counted[b], tp));
      own_fp[b] += cell.negatives * scale, fp += cell.negatives * scale;
      any_concordant |= cell.negatives * scale > 0 && tp > 0;
      --begin;
      continue;
    }
    double negatives = 0, positives = 0;
    for (; begin && cells[begin - 1].key == cells[end - 1].key; --begin)
      negatives += cells[begin - 1].negatives * scale,
          positives += cells[begin - 1].positives * scale;
    discordant += positives * (fp + negatives / 2);
    any_concordant |= negatives > 0 && tp + positives > 0;
    for (size_t i = begin; i < end; ++i) {
      const size_t b = cells[i].block;
      const double own_negatives = cells[i].negatives * scale;
      own_tp[b] += own_positives[b] = cells[i].positives * scale;
      lost[b] += own_fp[b] * (tp + positives - tp_when_counted[b]) + own_negatives * positives / 2 +
                 own_positives[b] * (fp - own_fp[b] + (negatives - own_negatives) / 2);
      own_fp[b] += own_negatives, tp_when_counted[b] = tp + positives;
    }
    if (curves.blocks && negatives > 0 && positives > 0) {
      Span span = curves.span(cells[begin]);
      for (size_t i = begin + 1; i < end && span.least == span.greatest; ++i)
        span.include(curves.span(cells[i]));
      if (span.least < span.greatest) {
        roc_gap += negatives * positives;
        precision_gap +=
            positives * (precision(tp + positives, fp) - precision(tp, fp + negatives));
      }
    }
    tp += positives, fp += negatives;
    if (positives > 0)
      kernels().add_precisions(positives, tp, fp, own_positives, own_tp, own_fp, blocks,
                               average_precision);
    for (size_t i = begin; i < end; ++i) own_positives[cells[i].block] = 0;
  }
  const auto share = [](double part, double whole) { return whole > 0 ? part / whole : kNaN; };
  for (size_t b = 0; b < blocks; ++b) {
    const double pairs = (tp - own_tp[b]) * (fp - own_fp[b]);
    const double left = discordant - (lost[b] + own_fp[b] * (tp - tp_when_counted[b]));
    roc[b] = share(any_concordant ? std::max(pairs - std::max(left, 0.0), 0.0) : 0, pairs);
    average_precision[b] = share(average_precision[b], tp - own_tp[b]);
  }
  out[4 * blocks] = share(roc_gap, tp * fp);
  out[4 * blocks + 1] = share(precision_gap, tp);
}

}  // namespace pm

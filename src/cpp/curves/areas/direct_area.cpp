// An area from one batch: partition, sort, sweep. No curve is built.

#include "curves/areas/areas.hpp"
#include "curves/areas/item_sweep.hpp"
#include "curves/areas/pair_count.hpp"
#include "curves/sorting/partition.hpp"
#include "curves/sorting/radix_sort.hpp"
#include "curves/state/cells_from_slots.hpp"

namespace pm {
namespace {

// Each part is counted on its own, since pairs across parts need only totals.
template <class Item>
AreaAndTotals roc_by_pairs(Partition<Item>& split, Job& job) {
  std::vector<PairCount> counts(split.parts.size());
  for_each_part<PairCounter<Item>>(split, job, [&](size_t index, PairCounter<Item>& counter) {
    const Part& part = split.parts[index];
    counts[index] = counter.count(&split.items[part.begin], part.size(), job);
  });
  PairCount all{0, 0, 0};
  for (const PairCount& count : counts) {
    all.twice_won += count.twice_won + 2 * count.positives * all.negatives;
    all.positives += count.positives, all.negatives += count.negatives;
  }
  const double area = all.area();
  return {{area, area, area}, {double(all.positives), double(all.negatives)}};
}

template <class Summed, class Item, class LabelSums>
AreaAndTotals area_by_steps(Partition<Item>& split, const LabelSums& zero, Job& job) {
  const size_t parts = split.parts.size();
  std::vector<LabelSums> above(parts, zero);
  for_each_part(split, job, [&](size_t index, Buffer<Item>&) {
    above[index] =
        sum_items(&split.items[split.parts[index].begin], split.parts[index].size(), zero);
  });
  LabelSums all = zero;
  for (size_t index = parts; index--;) all += std::exchange(above[index], all);

  Summed total(all.rounded());
  std::vector<Summed> pieces(parts, total);
  for_each_part(split, job, [&](size_t index, Buffer<Item>& scratch) {
    const Part& part = split.parts[index];
    sort_by_score(&split.items[part.begin], part.size(), scratch, job);
    pieces[index] = sweep_items(&split.items[part.begin], part.size(), above[index], pieces[index]);
  });
  for (const Summed& piece : pieces) total += piece;
  return {total.result(), all.rounded()};
}

template <class Item>
Extent extent_of(const Partition<Item>& split, Job& job) {
  std::vector<Extent> extents(split.parts.size());
  for_each_part(split, job, [&](size_t index, Buffer<Item>&) {
    extents[index] =
        measure_weights(&split.items[split.parts[index].begin], split.parts[index].size()).extent;
  });
  Extent all;
  for (const Extent& extent : extents) all += extent;
  return all;
}

}  // namespace

AreaAndTotals direct_area(AreaKind kind, const Batch& batch, Job& job) {
  if (const auto cells = cells_of_few_scores(batch, 0, job))
    return area_of_cells(kind, cells->front(), job);
  return with_item_type(batch, [&](auto item) {
    using Item = decltype(item);
    ScoreParts<Item> split = partition_by_score<Item>(batch, job);
    if constexpr (!Item::kWeighted) {
      if (kind == AreaKind::kRoc && split.items.size() <= kMaxPairCounted)
        return roc_by_pairs(split, job);
    }
    return with_label_sums(extent_of(split, job), [&](const auto& zero) {
      return kind == AreaKind::kRoc ? area_by_steps<RocArea>(split, zero, job)
                                    : area_by_steps<PrecisionArea>(split, zero, job);
    });
  });
}

}  // namespace pm

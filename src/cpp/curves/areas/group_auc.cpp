// One ROC AUC for each of millions of groups: sort by group, then sort and sweep each in cache.
#include "curves/areas/areas.hpp"
#include "curves/areas/item_sweep.hpp"
#include "curves/areas/pair_count.hpp"
#include "curves/sorting/by_group.hpp"

namespace pm {
namespace {

// A group's rows have both signs, so this item keeps its whole key, and the label in the sign of
// its weight, which is never 0.
template <class F>
struct GroupItem {
  static constexpr bool kWeighted = true;
  uint64_t id_key;
  Bits<F> score_key;
  F signed_weight;

  uint64_t group() const { return id_key; }
  Bits<F> key() const { return score_key; }
  bool label() const { return signed_weight > 0; }
  F magnitude() const { return bit_cast<F>(bit_cast<Bits<F>>(signed_weight) & ~kSignBit<F>); }
  Decomposed weight() const { return decompose(magnitude()); }
};

template <class F>
struct GroupItems {
  const Block& block;

  GroupItem<F> operator[](size_t i) const {
    const F weight = block.weights ? static_cast<const F*>(block.weights)[i] : F(1);
    const Bits<F> sign = kSignBit<F> & (Bits<F>(block.labels[i] & 1) - 1);
    return {group_key(uint64_t(block.keys[i])), ordered(scores_of<F>(block)[i]),
            bit_cast<F>(bit_cast<Bits<F>>(weight) | sign)};
  }
};

template <class F>
GroupAuc score_group(const GroupItem<F>* items, size_t n, bool weighted) {
  const auto group = int64_t(group_key(items[0].group()));
  if (!weighted && n <= kMaxPairCounted) return {group, count_pairs(items, n).area(), double(n)};
  return with_label_sums(measure_weights(items, n).extent, [&](const auto& zero) {
    const auto all = sum_items(items, n, zero);
    const Area area = sweep_items(items, n, zero, RocArea(all.rounded())).result();
    return GroupAuc{group, area.value, all.total()};
  });
}

template <class F>
Buffer<GroupAuc> score_groups(const Batch& batch, Job& job) {
  using Item = GroupItem<F>;
  BlockFormat format = format_for<PlainItem<F>>();
  format.raw_keys = true;
  Partition<Item> split = partition_by_group<Item>(
      Reader(batch, format, job), job, [](const Block& block) { return GroupItems<F>{block}; });
  return map_groups<GroupAuc>(split, job, [&](Item* items, size_t n, Buffer<Item>& scratch) {
    sort_by_score(items, n, scratch, job);
    return score_group(items, n, batch.weights.present);
  });
}

}  // namespace

Buffer<GroupAuc> group_roc_auc(const Batch& batch, Job& job) {
  return needs_wide_items(batch) ? score_groups<double>(batch, job)
                                 : score_groups<float>(batch, job);
}

}  // namespace pm

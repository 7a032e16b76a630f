#include "curves/areas/group_auc.hpp"

#include <limits>

#include "curves/areas/item_sweep.hpp"
#include "curves/areas/pair_count.hpp"
#include "curves/sorting/partition.hpp"
#include "curves/sorting/radix_sort.hpp"

namespace pm {
namespace {

constexpr uint64_t kTopBit = uint64_t{1} << 63;

// A group's rows have both signs, so this item keeps its whole key, and the label in the sign of
// its weight, which is never 0.
template <class F>
struct GroupItem {
  uint64_t group;  // offset by 2^63, to sort like int64
  Bits<F> score_key;
  F signed_weight;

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
    return {uint64_t(block.keys[i]) ^ kTopBit, ordered(scores_of<F>(block)[i]),
            bit_cast<F>(bit_cast<Bits<F>>(weight) | sign)};
  }
};

template <class F>
Partition<GroupItem<F>> partition_by_group(const Batch& batch, Job& job) {
  BlockFormat format = format_for<PlainItem<F>>();
  format.raw_keys = true;
  const Reader reader(batch, format, job);
  const auto plan = plan_bins<double>(
      reader, [](const Block& block, size_t i) { return uint64_t(block.keys[i]) ^ kTopBit; });
  const auto find_bins = [plan](const Block& block, uint32_t* bins) {
    for (size_t i = 0; i < block.size; ++i) {
      const uint64_t key = std::max(uint64_t(block.keys[i]) ^ kTopBit, plan.low);
      bins[i] = uint32_t(std::min<uint64_t>((key - plan.low) >> plan.shift, plan.last));
    }
  };
  const PartRule rule{size_t{plan.last} + 1, target_part_size(reader.rows())};
  return partition<GroupItem<F>>(reader, rule, job, find_bins,
                                 [](const Block& block) { return GroupItems<F>{block}; });
}

template <class F>
GroupAuc score_group(const GroupItem<F>* items, size_t n, bool weighted) {
  const auto group = int64_t(items[0].group ^ kTopBit);
  if (!weighted && n <= kMaxPairCounted) {
    const PairCount count = count_pairs(items, n);
    const uint64_t twice_pairs = 2 * count.positives * count.negatives;
    return {group,
            twice_pairs ? double(count.twice_won) / double(twice_pairs)
                        : std::numeric_limits<double>::quiet_NaN(),
            double(n)};
  }
  F least = items[0].magnitude(), greatest = least;
  for (size_t i = 1; i < n; ++i)
    least = std::min(least, items[i].magnitude()),
    greatest = std::max(greatest, items[i].magnitude());
  return with_label_sums(
      Extent::of_weights(least, greatest, n, sizeof(F) == 8), [&](const auto& zero) {
        const auto all = sum_items(items, n, zero);
        return GroupAuc{group, sweep_items(items, n, zero, RocArea(all.rounded())).result().value,
                        all.total()};
      });
}

template <class F>
Buffer<GroupAuc> score_groups(const Batch& batch, Job& job) {
  using Item = GroupItem<F>;
  Partition<Item> split = partition_by_group<F>(batch, job);
  std::vector<Buffer<GroupAuc>> found(split.parts.size());
  for_each_part(split, job, [&](size_t index, Buffer<Item>& scratch) {
    Item* const items = &split.items[split.parts[index].begin];
    const size_t n = split.parts[index].size();
    radix_sort(items, n, [](const Item& item) { return item.group; }, scratch, job);
    Buffer<GroupAuc> scored;
    for (size_t begin = 0, end = 0; begin < n; begin = end) {
      while (end < n && items[end].group == items[begin].group) ++end;
      sort_by_score(items + begin, end - begin, scratch, job);
      *scored.extend(1) = score_group(items + begin, end - begin, batch.weights.present);
    }
    found[index] = std::move(scored);
  });
  Buffer<GroupAuc> all;
  for (const auto& part : found) all.append(part.data(), part.size());
  return all;
}

}  // namespace

Buffer<GroupAuc> group_roc_auc(const Batch& batch, Job& job) {
  return needs_wide_items(batch) ? score_groups<double>(batch, job)
                                 : score_groups<float>(batch, job);
}

}  // namespace pm

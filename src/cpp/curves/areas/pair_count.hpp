// The unweighted ROC area is a count of pairs, which needs no rounding and no branch.
#pragma once

#include <optional>

#include "curves/sorting/items.hpp"
#include "curves/sorting/radix_sort.hpp"

namespace pm {

struct PairCount {
  uint64_t positives, negatives;
  uint64_t twice_won;  // two for each positive above a negative, one for each tie

  double area() const {
    const uint64_t twice_pairs = 2 * positives * negatives;
    return twice_pairs ? double(twice_won) / double(twice_pairs) : kNaN;
  }
};

constexpr size_t kMaxPairCounted = size_t{1} << 32;

// Of sorted items. Those with the same key_of(item) are tied.
template <class Item, class KeyOf>
PairCount count_pairs(const Item* items, size_t n, KeyOf key_of) {
  uint64_t positives = 0, below = 0, positives_below = 0, twice_won = 0;
  auto previous = n ? key_of(items[0]) : 0;
  for (size_t i = 0; i < n; ++i) {
    const uint64_t tied = 0 - uint64_t(key_of(items[i]) == previous), label = items[i].label();
    previous = key_of(items[i]);
    const uint64_t negatives = i - positives;
    below = (below & tied) | (negatives & ~tied);
    positives_below = (positives_below & tied) | (positives & ~tied);
    // A positive beats the negatives below and ties with the rest; a negative only adds ties.
    twice_won +=
        ((below + negatives) & (0 - label)) | ((positives - positives_below) & (label - 1));
    positives += label;
  }
  return {positives, n - positives, twice_won};
}

template <class Item>
PairCount count_pairs(const Item* items, size_t n) {
  return count_pairs(items, n, [](const Item& item) { return item.key(); });
}

// Counts the pairs of unsorted items, with a table of the negatives in place of a sort. Each
// positive looks up how many lie in lower slots. There are several slots to an item, so only the
// few items that share theirs with the other label are left to be sorted.
template <class Item>
class alignas(128) PairCounter {
 public:
  // Leaves the items in any order, or overwritten.
  PairCount count(Item* items, size_t n, Job& job) {
    if (n >= kFewest && n <= kMost) {
      if (const auto counted = count_in_slots(items, n, job)) return *counted;
    }
    sort_by_score(items, n, scratch_, job);
    return count_pairs(items, n);
  }

 private:
  using Key = decltype(Item::packed);
  static constexpr size_t kFewest = 1024, kMost = size_t{1} << 19, kSlotsPerItem = 16;
  static constexpr uint8_t kShared = 0x80, kMostInSlot = 31;  // so that eight add up within a byte
  static constexpr uint64_t kEachByte = 0x0101010101010101;

  // Empty, with the items as they were, if too many share a slot.
  std::optional<PairCount> count_in_slots(Item* items, size_t n, Job& job) {
    Key least, greatest;
    kernels_for<typename Item::Score>().key_range(&items->packed, n, &least, &greatest);
    least &= ~Key{1};
    if (greatest - least < n / 2) return {};
    const int shift = std::max(bit_width((greatest - least) / (kSlotsPerItem * n)), 1);
    const auto slot_of = [=](Item item) { return size_t((item.packed - least) >> shift); };
    const size_t words = size_t((greatest - least) >> shift) / 8 + 1;
    slots_.resize(words), below_.resize(words), scratch_.resize(std::max(n, scratch_.size()));
    std::fill_n(slots_.data(), words, 0);
    auto* const slots = reinterpret_cast<uint8_t*>(slots_.data());
    const uint64_t* const eights = slots_.data();
    uint32_t* const below = below_.data();

    // Negatives from the front, positives from the back.
    Item* const split = scratch_.data();
    size_t negatives = 0;
    for (size_t i = 0; i < n; ++i) {
      const Item item = items[i];
      split[negatives] = split[n - 1 - (i - negatives)] = item;
      negatives += !item.label();
    }
    for (size_t i = 0; i < negatives; ++i) ++slots[slot_of(split[i])];
    uint64_t total = 0, any = 0;
    for (size_t word = 0; word < words; ++word) {
      below[word] = uint32_t(total);
      total += eights[word] * kEachByte >> 56, any |= eights[word];
    }
    if (total != negatives || (any & ~(kMostInSlot * kEachByte))) return {};

    uint64_t twice_won = 0;
    size_t shared = 0;
    for (size_t i = negatives; i < n; ++i) {
      const Item item = split[i];
      const size_t slot = slot_of(item);
      const uint64_t up_to = eights[slot / 8] << (56 - slot % 8 * 8), own = up_to >> 56;
      twice_won += 2 * (below[slot / 8] + (up_to * kEachByte >> 56)) - own;
      items[shared] = item, shared += own != 0;
    }
    if (shift > 1) {
      for (size_t i = 0; i < shared; ++i) slots[slot_of(items[i])] = kShared;
      for (size_t i = 0; i < negatives; ++i)
        items[shared] = split[i], shared += slots[slot_of(split[i])] == kShared;
      sort_by_score(items, shared, scratch_, job);
      twice_won +=
          count_pairs(items, shared).twice_won - count_pairs(items, shared, slot_of).twice_won;
    }
    return PairCount{n - negatives, negatives, twice_won};
  }

  Buffer<Item> scratch_;
  Buffer<uint64_t> slots_;  // a byte each
  Buffer<uint32_t> below_;  // for each eight slots
};

}  // namespace pm

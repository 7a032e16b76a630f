// Sorting rows by score, in three steps:
//
//   items       A row becomes one integer for its score and label, and its weight if it has one.
//   partition   One pass moves the items into parts that each fit a cache.
//   radix_sort  Threads finish the parts, and the caller sweeps each while it is still in cache.
//
// The label takes the place of the key's sign bit, so items are only compared with others of the
// same sign, and whoever holds them remembers which.
#pragma once

#include "rows/reader.hpp"
#include "simd/dispatch.hpp"
#include "sums/exact.hpp"

namespace pm {

template <class F>
struct ItemKey {
  using Score = F;
  static constexpr bool kCarries = false;
  Bits<F> packed;

  Bits<F> key() const { return packed >> 1; }
  bool label() const { return packed & 1; }
  F score(bool negative) const { return from_ordered<F>(negative ? key() : key() | kSignBit<F>); }
};

template <class F>
struct PlainItem : ItemKey<F> {
  static constexpr bool kWeighted = false;
  static F magnitude() { return 1; }
  static Decomposed weight() { return {1, 0}; }
};

template <class F>
struct WeightedItem : ItemKey<F> {
  static constexpr bool kWeighted = true;
  F stored_weight;
  F magnitude() const { return stored_weight; }
  Decomposed weight() const { return decompose(stored_weight); }
};

// Takes the low bits of its row's key along.
template <class F>
struct CarryingItem : PlainItem<F> {
  static constexpr bool kCarries = true;
  Bits<F> carried;
};

// Scores and weights share one width, which makes four kinds of item instead of six.
inline bool needs_wide_items(const Batch& batch) {
  return batch.wide_scores() || batch.wide_weights();
}

template <class Use>
auto with_item_type(const Batch& batch, Use&& use) {
  if (batch.weights.present)
    return needs_wide_items(batch) ? use(WeightedItem<double>{}) : use(WeightedItem<float>{});
  return needs_wide_items(batch) ? use(PlainItem<double>{}) : use(PlainItem<float>{});
}

template <class Item>
BlockFormat format_for() {
  constexpr bool kWide = sizeof(typename Item::Score) == 8;
  return {kWide, kWide, /*raw_keys=*/Item::kCarries, /*weight_range=*/false};
}

template <class F>
const F* scores_of(const Block& block) {
  return static_cast<const F*>(block.scores);
}

// A block's rows as items.
template <class Item>
class BlockItems {
 public:
  using F = typename Item::Score;

  explicit BlockItems(const Block& block)
      : weights_(static_cast<const F*>(block.weights)), keys_(block.keys) {
    kernels_for<F>().pack(scores_of<F>(block), block.labels, block.size, packed_);
  }

  Item operator[](size_t i) const {
    if constexpr (Item::kWeighted) {
      return {{packed_[i]}, weights_[i]};
    } else if constexpr (Item::kCarries) {
      return {{{packed_[i]}}, Bits<F>(keys_[i])};
    } else {
      return {{packed_[i]}};
    }
  }

 private:
  alignas(64) Bits<F> packed_[kBlock];
  const F* weights_;
  const int64_t* keys_;
};

// What the weights of some items need from a sum, and whether they are all 1.
struct ItemWeights {
  Extent extent;
  bool all_one;
};

template <class Item>
ItemWeights measure_weights(const Item* items, size_t n) {
  if constexpr (Item::kWeighted) {
    if (!n) return {{}, true};
    using F = decltype(items->magnitude());
    Bits<F> least = ~Bits<F>{0}, greatest = 0;
    for (size_t i = 0; i < n; ++i) {
      const auto bits = bit_cast<Bits<F>>(items[i].magnitude());
      least = std::min(least, bits), greatest = std::max(greatest, bits);
    }
    return {Extent::of_weights(bit_cast<F>(least), bit_cast<F>(greatest), n, sizeof(F) == 8),
            least == greatest && bit_cast<F>(least) == 1};
  } else {
    return {Extent::of_count(n), true};
  }
}

}  // namespace pm

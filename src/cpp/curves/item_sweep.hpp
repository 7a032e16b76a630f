// Sweeps sorted items straight into an area, without building a curve.
#pragma once

#include "curves/areas.hpp"
#include "curves/items.hpp"

namespace pm {

template <class Sum>
struct LabelSums {
  Sum positives, negatives;

  template <class Item>
  PM_INLINE void add(const Item& item) {
    const Decomposed weight = item.weight();
    positives.add(weight, item.label());
    negatives.add(weight, !item.label());
  }
  template <class Item>
  void add(const Item* items, size_t n) {
    LabelSums local = *this;
    for (size_t i = 0; i < n; ++i) local.add(items[i]);
    *this = local;
  }
  void operator+=(const LabelSums& other) {
    positives.add(other.positives.limbs()), negatives.add(other.negatives.limbs());
  }
  PM_INLINE Point rounded() const { return {positives.rounded(), negatives.rounded()}; }
};

// Walks from the highest score down. `sums` holds the rows above these items.
template <class Item, class Sum, class Summed>
Summed sweep_items(const Item* items, size_t n, LabelSums<Sum> sums, Summed area) {
  Point above = sums.rounded();
  while (n--) {
    sums.add(items[n]);
    if (n && items[n - 1].key() == items[n].key()) continue;
    const Point through = sums.rounded();
    area.step(above, through);
    above = through;
  }
  return area;
}

// The unweighted ROC area is a count of pairs, which needs no rounding and no branch.
struct PairCount {
  uint64_t positives, negatives;
  uint64_t twice_won;  // two for each positive above a negative, one for each tie
};

constexpr size_t kMaxPairCounted = size_t{1} << 32;

template <class Item>
PairCount count_pairs(const Item* items, size_t n) {
  uint64_t positives = 0, below = 0, positives_below = 0, twice_won = 0;
  auto previous = n ? items[0].key() : 0;
  for (size_t i = 0; i < n; ++i) {
    const uint64_t tied = 0 - uint64_t(items[i].key() == previous), label = items[i].label();
    previous = items[i].key();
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

}  // namespace pm

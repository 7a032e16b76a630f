// Sweeps sorted items straight into an area, without building a curve.
#pragma once

#include "curves/areas/areas.hpp"
#include "curves/sorting/items.hpp"

namespace pm {

// The weights of positives and of negatives so far, exactly, for any weights.
class WideLabelSums {
 public:
  explicit WideLabelSums(const Extent& extent) : window_(Window::holding(extent)) {}

  template <class Item>
  void add(const Item& item) {
    add_scaled(limbs_[item.label()], window_, item.weight());
  }
  void tidy() {}
  void operator+=(const WideLabelSums& other) {
    for (int label = 0; label < 2; ++label)
      add_limbs(limbs_[label], other.limbs_[label], window_.limbs);
  }
  Point rounded() const { return {round(limbs_[1]), round(limbs_[0])}; }
  double total() const {
    WideLabelSums joined = *this;
    add_limbs(joined.limbs_[0], limbs_[1], window_.limbs);
    return round(joined.limbs_[0]);
  }

 private:
  double round(const uint64_t* limbs) const {
    return round_limbs(limbs, window_.limbs, window_.low);
  }

  Window window_;
  uint64_t limbs_[2][kMaxLimbs] = {};
};

// The same for rows without weights.
class LabelCounts {
 public:
  template <class Item>
  PM_INLINE void add(const Item& item) {
    ++rows_, positives_ += item.label();
  }
  void tidy() {}
  PM_INLINE Point rounded() const { return {double(positives_), double(rows_ - positives_)}; }

 private:
  int64_t rows_ = 0, positives_ = 0;
};

constexpr size_t kTidyEvery = 256;

// The same, several times as fast, for weights that span up to 94 bits. Each sum is two float64
// that never round, one for the bits above a fixed place and one for those below; adding the two
// rounds once. `tidy` carries from low to high, and is due every kTidyEvery rows.
class SplitLabelSums {
 public:
  static bool can_hold(const Extent& extent) {
    return extent.total == 0 || top_bit(extent) - extent.low_bit <= 94;
  }

  explicit SplitLabelSums(const Extent& extent)
      : shifter_(1.5 * power_of_two(top_bit(extent) + 2)) {}

  template <class Item>
  PM_INLINE void add(const Item& item) {
    static constexpr double kIsLabel[2][2] = {{1, 0}, {0, 1}};
    const double weight = item.magnitude(), high = weight + shifter_ - shifter_,
                 low = weight - high;
    for (int k = 0; k < 2; ++k)
      high_[k] += high * kIsLabel[item.label()][k], low_[k] += low * kIsLabel[item.label()][k];
  }
  void tidy() {
    for (int k = 0; k < 2; ++k) {
      const double carry = low_[k] + shifter_ - shifter_;
      high_[k] += carry, low_[k] -= carry;
    }
  }
  void operator+=(const SplitLabelSums& other) {
    for (int k = 0; k < 2; ++k) high_[k] += other.high_[k], low_[k] += other.low_[k];
    tidy();
  }
  PM_INLINE Point rounded() const { return {high_[1] + low_[1], high_[0] + low_[0]}; }
  double total() const { return (high_[0] + high_[1]) + (low_[0] + low_[1]); }

 private:
  static int top_bit(const Extent& extent) { return decompose(extent.total).exponent + 53; }

  double shifter_, high_[2] = {}, low_[2] = {};
};

// Calls use(zero) with empty sums of the fastest kind that is exact for these weights.
template <class Use>
auto with_label_sums(const Extent& extent, Use&& use) {
  return SplitLabelSums::can_hold(extent) ? use(SplitLabelSums(extent))
                                          : use(WideLabelSums(extent));
}

template <class Item, class LabelSums>
LabelSums sum_items(const Item* items, size_t n, LabelSums sums) {
  for (size_t begin = 0; begin < n; begin += kTidyEvery, sums.tidy())
    for (size_t i = begin, end = std::min(n, begin + kTidyEvery); i < end; ++i) sums.add(items[i]);
  return sums;
}

// Walks from the highest score down. `sums` holds the rows above these items.
template <class Item, class LabelSums, class Summed>
Summed sweep_items(const Item* items, size_t n, LabelSums sums, Summed area) {
  Point points[kTidyEvery + 1];
  points[0] = sums.rounded();
  bool is_due = false;  // a step without positives adds nothing to precision, and joins the next
  while (n) {
    // Every item writes a point, but only the last of a tie moves on; a branch would often miss.
    size_t count = 0;
    for (const size_t stop = n - std::min(n, kTidyEvery); n > stop; --n) {
      sums.add(items[n - 1]);
      points[count + 1] = sums.rounded();
      const bool ends_tie = n == 1 || items[n - 2].key() != items[n - 1].key();
      is_due |= !std::is_same_v<Summed, PrecisionArea> || items[n - 1].label();
      count += ends_tie & is_due;
      is_due &= !ends_tie;
    }
    sums.tidy();
    for (size_t i = 0; i < count; ++i) area.step(points[i], points[i + 1]);
    points[0] = points[count];
  }
  return area;
}

}  // namespace pm

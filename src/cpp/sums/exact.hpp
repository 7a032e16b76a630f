// Exact sums of weights: fixed-point numbers of 64-bit limbs, least significant first.
//
// Limb k counts units of 2^(64 k). Only the window of limbs that the weights reach is stored: one
// for plain counts, two for most weights, 29 at the very most.
#pragma once

#include <algorithm>
#include <climits>
#include <type_traits>

#include "base/score_keys.hpp"

namespace pm {

// From 2^-1074, the last bit of a float64, up to the squares of 2^63 weights of 1e100.
constexpr int kLowestLimb = -17, kMaxLimbs = 29;
constexpr uint64_t kMaxRows = uint64_t{1} << 62;

// value = significand * 2^exponent, for a value that is not negative.
struct Decomposed {
  uint64_t significand;
  int exponent;
};

template <class F>
PM_INLINE Decomposed decompose(F value) {
  constexpr int kFractionBits = FloatTraits<F>::kFractionBits;
  const uint64_t bits = bit_cast<Bits<F>>(value);
  const uint64_t biased = std::max<uint64_t>(bits >> kFractionBits, 1);
  return {bits - ((biased - 1) << kFractionBits),
          int(biased) - FloatTraits<F>::kBias - kFractionBits};
}

// What some weights need from a sum: all are multiples of 2^low_bit, and add up to at most `total`.
struct Extent {
  int low_bit = INT_MAX;
  double total = 0;

  static Extent of_count(uint64_t rows) { return rows ? Extent{0, double(rows)} : Extent{}; }

  // `wide` says whether the weights will be added as float64.
  static Extent of_weights(double least, double greatest, uint64_t rows, bool wide) {
    return {wide ? decompose(least).exponent : decompose(float(least)).exponent,
            greatest * double(rows)};
  }

  void operator+=(const Extent& other) {
    low_bit = std::min(low_bit, other.low_bit);
    total += other.total;
  }
};

struct Window {
  int low = 0, limbs = 1;

  // Leaves a spare bit on top, which covers the rounding in `total`.
  static Window holding(const Extent& extent) {
    if (extent.total == 0) return {};
    const int low = extent.low_bit >> 6, top = (decompose(extent.total).exponent + 53) >> 6;
    return {low, std::max(top - low + 1, 1)};
  }

  Window joined(const Window& other) const {
    const int first = std::min(low, other.low);
    return {first, std::max(low + limbs, other.low + other.limbs) - first};
  }

  bool operator==(const Window& other) const { return low == other.low && limbs == other.limbs; }
};

// Returns the carry.
PM_INLINE uint64_t add_limb(uint64_t& sum, uint64_t term, uint64_t carry) {
  const uint64_t partial = term + carry;
  sum += partial;
  return uint64_t(partial < carry) | uint64_t(sum < partial);
}

// The additions assume that the window holds the result.
PM_INLINE void add_limbs(uint64_t* sum, const uint64_t* term, int limbs) {
  uint64_t carry = 0;
  for (int k = 0; k < limbs; ++k) carry = add_limb(sum[k], term[k], carry);
  for (int k = limbs; PM_UNLIKELY(carry); ++k) carry = ++sum[k] == 0;
}

PM_INLINE void add_scaled(uint64_t* sum, const Window& window, Decomposed term) {
  const int position = term.exponent - 64 * window.low, limb = position >> 6, shift = position & 63;
  const uint64_t low = term.significand << shift, high = term.significand >> 1 >> (63 - shift);
  sum[limb] += low;
  if (limb + 1 == window.limbs) return;
  const uint64_t rest = high + (sum[limb] < low);
  if (PM_UNLIKELY((sum[limb + 1] += rest) < rest))
    for (int k = limb + 2; ++sum[k] == 0;) ++k;
}

PM_INLINE double power_of_two(int exponent) {
  return bit_cast<double>(uint64_t(exponent + 1023) << 52);
}

// A limb as the nearest float64, in steps that need no branch and that vectors have too.
PM_INLINE double rounded_limb(uint64_t limb) {
  const double high = bit_cast<double>(limb >> 32 | bit_cast<uint64_t>(0x1p84));
  return high - (0x1p84 + 0x1p52) +
         bit_cast<double>((limb & UINT32_MAX) | bit_cast<uint64_t>(0x1p52));
}

// The nearest float64, ties to even.
PM_INLINE double round_limbs(const uint64_t* limbs, int count, int low) {
  int top = count - 1;
  while (top > 0 && !limbs[top]) --top;
  // Take the top 63 bits; any bit below them only has to break a tie, so it joins the last.
  const uint64_t first = limbs[top], second = top > 0 ? limbs[top - 1] : 0;
  const int lead = 64 - bit_width(first | 1);
  const uint64_t head = first << lead | second >> 1 >> (63 - lead);
  uint64_t tail = (second << lead) | (head & 1);
  for (int k = 0; k < top - 1; ++k) tail |= limbs[k];
  const double rounded = double(int64_t(head >> 1 | uint64_t(tail != 0)));
  // Two steps, since 2^exponent may be too small for a float64. Neither rounds.
  const int exponent = 64 * (low + top) - lead + 1;
  return rounded * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

// One running sum. `Shape` fixes the limb count at compile time where it is small.
struct CountShape : std::integral_constant<int, 1> {};  // one limb of whole units
template <int kLimbs>
using LimbShape = std::integral_constant<int, kLimbs>;

template <class Shape>
class ExactSum {
 public:
  explicit ExactSum(const Window& window) : window_(window) {}

  PM_INLINE void add(const uint64_t* term) {
    uint64_t carry = 0;
    for (int k = 0; k < count(); ++k) carry = add_limb(limbs_[k], term[k], carry);
  }

  PM_INLINE void subtract(const uint64_t* term) {
    uint64_t borrow = 0;
    for (int k = 0; k < count(); ++k) {
      const uint64_t partial = term[k] + borrow;
      borrow = uint64_t(partial < borrow) | uint64_t(limbs_[k] < partial);
      limbs_[k] -= partial;
    }
  }

  const uint64_t* limbs() const { return limbs_; }

  PM_INLINE double rounded() const {
    if constexpr (std::is_same_v<Shape, CountShape>) return double(int64_t(limbs_[0]));
    return round_limbs(limbs_, count(), window_.low);
  }

 private:
  static constexpr int kCapacity = Shape::value;

  int count() const { return kCapacity == kMaxLimbs ? window_.limbs : kCapacity; }

  Window window_;
  uint64_t limbs_[kCapacity] = {};
};

// Calls use(zero) with an empty sum of the fastest type that fits the window.
template <class Use>
auto with_exact_sum(const Window& window, Use&& use) {
  if (window == Window{}) return use(ExactSum<CountShape>(window));
  if (window.limbs == 2) return use(ExactSum<LimbShape<2>>(window));
  if (window.limbs == 3) return use(ExactSum<LimbShape<3>>(window));
  return use(ExactSum<LimbShape<kMaxLimbs>>(window));
}

// Calls use(limbs), with a constant where that lets the compiler unroll.
template <class Use>
void with_limb_count(const Window& window, Use use) {
  if (window.limbs == 1) return use(LimbShape<1>{});
  if (window.limbs == 2) return use(LimbShape<2>{});
  use(window.limbs);
}

}  // namespace pm

// Unsigned integers that order like the scores they stand for. Functions are `static` for the
// reason given in portable.hpp.
#pragma once

#include <limits>

#include "base/portable.hpp"

namespace pm {

template <class F>
struct FloatTraits;

template <>
struct FloatTraits<float> {
  using Bits = uint32_t;
  static constexpr int kFractionBits = 23, kBias = 127;
};

template <>
struct FloatTraits<double> {
  using Bits = uint64_t;
  static constexpr int kFractionBits = 52, kBias = 1023;
};

template <class F>
using Bits = typename FloatTraits<F>::Bits;

template <class F>
constexpr Bits<F> kSignBit = Bits<F>{1} << (8 * sizeof(F) - 1);

template <class F>
constexpr F kInfinity = std::numeric_limits<F>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// One key for each number: 0.0 and -0.0 share theirs. The top bit is set unless score < 0.
template <class F>
static PM_INLINE Bits<F> ordered(F score) {
  const auto bits = bit_cast<Bits<F>>(score);
  return bits & kSignBit<F> ? Bits<F>{0} - bits : bits | kSignBit<F>;
}

template <class F>
static PM_INLINE F from_ordered(Bits<F> key) {
  return bit_cast<F>(Bits<F>(key & kSignBit<F> ? key ^ kSignBit<F> : Bits<F>{0} - key));
}

// A key that is as fine near 1 as near 0: between 0.5 and 1 it follows 1 - score. The room for that
// costs the last bit, so two neighbouring numbers elsewhere may share a key.
template <class F>
static PM_INLINE Bits<F> stretched(F score) {
  using U = Bits<F>;
  constexpr int kFractionBits = FloatTraits<F>::kFractionBits;
  constexpr U kInserted = U{kFractionBits} << (kFractionBits - 1);
  const U plain = ordered(score) >> 1;
  const U mirrored = ordered(F(0.5)) - ((bit_cast<U>(F(1) - score) | kSignBit<F>) >> 1);
  const U from_half = U{0} - U(score >= F(0.5)), from_one = U{0} - U(score >= F(1));
  const U between = from_half & ~from_one;
  return (between & mirrored) | (~between & (plain + (from_one & kInserted)));
}

// The least score whose stretched key is at least `key`, for the keys of scores from 0 to 1.
template <class F>
static inline F least_stretched_to(Bits<F> key) {
  if (key <= stretched(F(0.5))) return from_ordered<F>(2 * key);
  if (key >= stretched(F(1))) return 1;
  const F most_below_one = from_ordered<F>(2 * (ordered(F(0.5)) - key) + 1);
  const F score = 1 - most_below_one;
  return 1 - score > most_below_one ? from_ordered<F>(ordered(score) + 1) : score;
}

}  // namespace pm

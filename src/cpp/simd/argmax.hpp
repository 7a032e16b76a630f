// The highest of a row's class scores, and the first place where it stands. A NaN always wins.
#pragma once

#include "simd/load.hpp"

namespace pm::PM_TARGET {

template <class F>
PM_INLINE void argmax_of_row(const F* scores, size_t classes, F* highest, uint32_t* place) {
  F high = scores[0];
  uint32_t at = 0;
  bool any_nan = high != high;
  for (uint32_t id = 1; id < classes; ++id) {
    const F score = scores[id];
    at += (id - at) & (0u - uint32_t(score > high));  // a branch would often miss
    high = score > high ? score : high;
    any_nan |= score != score;
  }
  *highest = any_nan ? bit_cast<F>(Bits<F>(~kSignBit<F>)) : high, *place = at;
}

// One pass finds the highest score and another its place. The last vector overlaps the one before.
template <class F>
void argmax_in_lanes(const F* scores, size_t rows, size_t classes, F* highest, uint32_t* places) {
  constexpr size_t kWidth = kLanes<F>;
  const size_t last = classes - kWidth;
  for (size_t row = 0; row < rows; ++row, scores += classes) {
    const Vector head = load(scores), tail = load(scores + last);
    Vector high = max<F>(head, tail);
    Vector any_nan = unordered<F>(head, tail);
    fetch_later(scores);
    size_t i = kWidth;
    for (; i + kWidth < last; i += 2 * kWidth) {
      fetch_later(scores + i);
      if (kVectorBytes == 64) fetch_later(scores + i + kWidth);
      const Vector a = load(scores + i), b = load(scores + i + kWidth);
      high = max<F>(high, max<F>(a, b)), any_nan = either(any_nan, unordered<F>(a, b));
    }
    if (i < last) {
      const Vector a = load(scores + i);
      high = max<F>(high, a), any_nan = either(any_nan, unordered<F>(a, a));
    }
    high = broadcast_max<F>(high);
    highest[row] =
        PM_UNLIKELY(mask<F>(any_nan)) ? bit_cast<F>(Bits<F>(~kSignBit<F>)) : Lanes<F>(high).at[0];

    // Up to 64 places at a time, so that a short row takes no branch that depends on its scores.
    const auto matches = [&](Vector v) { return uint64_t{mask<F>(equal<F>(v, high))}; };
    size_t first = 0;
    uint64_t hits = 0;
    for (; classes - first > 64; first += 32) {
      for (size_t k = 0; k < 32; k += kWidth) hits |= matches(load(scores + first + k)) << k;
      if (hits) break;
    }
    if (!hits) {
      hits = matches(tail) << (last - first);
      hits |= uint64_t{1} << (classes - 1 - first);
      for (size_t k = first; k < last; k += kWidth)
        hits |= matches(load(scores + k)) << (k - first);
    }
    places[row] = uint32_t(first) + uint32_t(lowest_bit(hits));
  }
}

template <class F>
void argmax_of_rows(const F* scores, size_t rows, size_t classes, F* highest, uint32_t* places) {
#ifdef PM_AVX512
  // A short row fills narrower vectors better, and their greatest lane takes a step less.
  if (classes < 2 * kLanes<F>) {
    if constexpr (sizeof(F) == 4) {
      return avx2::kKernels.f32.argmax_of_rows(scores, rows, classes, highest, places);
    } else {
      return avx2::kKernels.f64.argmax_of_rows(scores, rows, classes, highest, places);
    }
  }
#endif
  if (classes >= kLanes<F>) return argmax_in_lanes(scores, rows, classes, highest, places);
  for (size_t row = 0; row < rows; ++row)
    argmax_of_row(scores + row * classes, classes, highest + row, places + row);
}

template <class F>
void raise_highest(const F* __restrict scores, size_t n, uint32_t id, F* __restrict highest,
                   uint32_t* __restrict places) {
  for (size_t i = 0; i < n; ++i) {
    const F score = scores[i], high = highest[i];
    const bool wins = (score > high) | (score != score);
    highest[i] = wins ? score : high;
    places[i] += (id - places[i]) & (0u - uint32_t(wins));
  }
}

}  // namespace pm::PM_TARGET

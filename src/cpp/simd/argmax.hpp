// The highest of a row's class scores, and the first place where it stands. A NaN always wins.
#pragma once

#include "simd/load.hpp"

namespace pm::PM_TARGET {

template <class F>
PM_INLINE void argmax_of_row(const F* scores, size_t classes, F* highest, uint32_t* place) {
  F high = scores[0];
  uint32_t at = 0;
  bool unordered = high != high;
  for (uint32_t id = 1; id < classes; ++id) {
    const F score = scores[id];
    at += (id - at) & (0u - uint32_t(score > high));  // a branch would often miss
    high = score > high ? score : high;
    unordered |= score != score;
  }
  *highest = unordered ? bit_cast<F>(Bits<F>(~kSignBit<F>)) : high, *place = at;
}

#ifdef __AVX2__
struct FloatLanes {
  static PM_INLINE __m256 load(const float* values) { return _mm256_loadu_ps(values); }
  static PM_INLINE __m256 max(__m256 a, __m256 b) { return _mm256_max_ps(a, b); }
  static PM_INLINE int unordered(__m256 a, __m256 b) {
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q));
  }
  static PM_INLINE unsigned equal(__m256 a, __m256 b) {
    return unsigned(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ)));
  }
  static PM_INLINE float first(__m256 lanes) { return _mm256_cvtss_f32(lanes); }
  static PM_INLINE __m256 spread_max(__m256 lanes) {
    lanes = max(lanes, _mm256_permute2f128_ps(lanes, lanes, 1));
    lanes = max(lanes, _mm256_shuffle_ps(lanes, lanes, 0x4e));
    return max(lanes, _mm256_shuffle_ps(lanes, lanes, 0xb1));
  }
};

struct DoubleLanes {
  static PM_INLINE __m256d load(const double* values) { return _mm256_loadu_pd(values); }
  static PM_INLINE __m256d max(__m256d a, __m256d b) { return _mm256_max_pd(a, b); }
  static PM_INLINE int unordered(__m256d a, __m256d b) {
    return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_UNORD_Q));
  }
  static PM_INLINE unsigned equal(__m256d a, __m256d b) {
    return unsigned(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_EQ_OQ)));
  }
  static PM_INLINE double first(__m256d lanes) { return _mm256_cvtsd_f64(lanes); }
  static PM_INLINE __m256d spread_max(__m256d lanes) {
    lanes = max(lanes, _mm256_permute2f128_pd(lanes, lanes, 1));
    return max(lanes, _mm256_shuffle_pd(lanes, lanes, 5));
  }
};

// One pass finds the highest score and another its place. The last vector overlaps the one before.
template <class Lanes, class F>
void argmax_in_lanes(const F* scores, size_t rows, size_t classes, F* highest, uint32_t* places) {
  constexpr size_t kWidth = 32 / sizeof(F), kAhead = 2048;
  const size_t last = classes - kWidth;
  const auto fetch = [](const F* values) {
    prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(values) + kAhead));
  };
  for (size_t row = 0; row < rows; ++row, scores += classes) {
    const auto head = Lanes::load(scores), tail = Lanes::load(scores + last);
    auto high = Lanes::max(head, tail);
    int unordered = Lanes::unordered(head, tail);
    fetch(scores);
    size_t i = kWidth;
    for (; i + kWidth < last; i += 2 * kWidth) {
      fetch(scores + i);
      const auto a = Lanes::load(scores + i), b = Lanes::load(scores + i + kWidth);
      high = Lanes::max(high, Lanes::max(a, b)), unordered |= Lanes::unordered(a, b);
    }
    if (i < last) {
      const auto a = Lanes::load(scores + i);
      high = Lanes::max(high, a), unordered |= Lanes::unordered(a, a);
    }
    high = Lanes::spread_max(high);
    highest[row] = PM_UNLIKELY(unordered) ? bit_cast<F>(Bits<F>(~kSignBit<F>)) : Lanes::first(high);

    // Up to 64 places at a time, so that a short row takes no branch that depends on its scores.
    size_t first = 0;
    uint64_t hits = 0;
    for (; classes - first > 64; first += 32) {
      for (size_t k = 0; k < 32; k += kWidth)
        hits |= uint64_t{Lanes::equal(Lanes::load(scores + first + k), high)} << k;
      if (hits) break;
    }
    if (!hits) {
      hits = uint64_t{Lanes::equal(tail, high)} << (last - first) | uint64_t{1}
                                                                        << (classes - 1 - first);
      for (size_t k = first; k < last; k += kWidth)
        hits |= uint64_t{Lanes::equal(Lanes::load(scores + k), high)} << (k - first);
    }
    places[row] = uint32_t(first) + uint32_t(lowest_bit(hits));
  }
}
#endif

template <class F>
void argmax_of_rows(const F* scores, size_t rows, size_t classes, F* highest, uint32_t* places) {
#ifdef __AVX2__
  if (classes >= 32 / sizeof(F)) {
    if constexpr (sizeof(F) == 4) {
      return argmax_in_lanes<FloatLanes>(scores, rows, classes, highest, places);
    } else {
      return argmax_in_lanes<DoubleLanes>(scores, rows, classes, highest, places);
    }
  }
#endif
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

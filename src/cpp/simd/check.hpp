// The ranges of a block's scores and weights.
#pragma once

#include "simd/load.hpp"

namespace pm::PM_TARGET {

// The greatest of the top 32 bits of each value, after `mask`.
template <class F>
uint32_t greatest_top_bits(const F* values, size_t n, uint32_t mask) {
  uint32_t greatest = 0;
  size_t i = 0;
#ifdef __AVX2__
  const __m256i masks = sizeof(F) == 4 ? _mm256_set1_epi32(int32_t(mask))
                                       : _mm256_set1_epi64x(int64_t(uint64_t{mask} << 32));
  const auto tops = [&](size_t vector) {
    return _mm256_and_si256(
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + i) + vector), masks);
  };
  __m256i lanes = _mm256_setzero_si256();
  for (; i + 128 / sizeof(F) <= n; i += 128 / sizeof(F))
    lanes = _mm256_max_epu32(lanes, _mm256_max_epu32(_mm256_max_epu32(tops(0), tops(1)),
                                                     _mm256_max_epu32(tops(2), tops(3))));
  lanes = _mm256_max_epu32(lanes, _mm256_permute2x128_si256(lanes, lanes, 1));
  lanes = _mm256_max_epu32(lanes, _mm256_srli_si256(lanes, 8));
  greatest = uint32_t(_mm256_cvtsi256_si32(_mm256_max_epu32(lanes, _mm256_srli_si256(lanes, 4))));
#endif
  for (; i < n; ++i) {
    const uint32_t top = uint32_t(bit_cast<Bits<F>>(values[i]) >> (8 * sizeof(F) - 32)) & mask;
    greatest = top > greatest ? top : greatest;
  }
  return greatest;
}

template <class F>
bool all_finite(const F* values, size_t n) {
  return greatest_top_bits(values, n, INT32_MAX) < (sizeof(F) == 4 ? 0x7f800000u : 0x7ff00000u);
}

template <class F>
bool all_in_unit_interval(const F* values, size_t n) {
  // The bits settle it unless there is a -0.0 or, for float64, a number near 1.
  if (greatest_top_bits(values, n, UINT32_MAX) < (sizeof(F) == 4 ? 0x3f800001u : 0x3ff00000u))
    return true;
  Bits<F> outside = 0;
  for (size_t i = 0; i < n; ++i) outside |= Bits<F>(!((values[i] >= 0) & (values[i] <= 1)));
  return !outside;
}

// Orders the bits as signed integers, which puts a NaN beyond one end or the other.
template <class Signed, class F>
void extreme_bits(const F* values, size_t n, F* least, F* greatest) {
  Signed low = bit_cast<Signed>(*least), high = bit_cast<Signed>(*greatest);
  for (size_t i = 0; i < n; ++i) {
    const Signed bits = bit_cast<Signed>(values[i]);
    low = bits < low ? bits : low;
    high = bits > high ? bits : high;
  }
  *least = bit_cast<F>(low);
  *greatest = bit_cast<F>(high);
}

#ifdef __AVX2__
// Copies one vector, and returns what it copied even if the source changes meanwhile.
PM_INLINE __m256i copy_vector(const void* in, void* out) {
  const __m256i copied = _mm256_lddqu_si256(static_cast<const __m256i*>(in));
  _mm256_storeu_si256(static_cast<__m256i*>(out), copied);
  return copied;
}

// Each returns how many values it covered, and leaves candidates for the extremes in `lanes`.
inline size_t extreme_lanes(const float* in, size_t n, float* out, float* lanes) {
  __m256i low = _mm256_set1_epi32(INT32_MAX), high = _mm256_set1_epi32(INT32_MIN);
  size_t i = 0;
  for (; i + 16 <= n; i += 16) {
    const __m256i a = copy_vector(in + i, out + i), b = copy_vector(in + i + 8, out + i + 8);
    low = _mm256_min_epi32(low, _mm256_min_epi32(a, b));
    high = _mm256_max_epi32(high, _mm256_max_epi32(a, b));
  }
  _mm256_storeu_ps(lanes, _mm256_castsi256_ps(low));
  _mm256_storeu_ps(lanes + 8, _mm256_castsi256_ps(high));
  return i;
}

inline size_t extreme_lanes(const double* in, size_t n, double* out, double* lanes) {
  __m256d low = _mm256_set1_pd(bit_cast<double>(uint64_t{0x7ff} << 52));
  __m256d high = _mm256_setzero_pd(), unordered = high;
  size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256d a = _mm256_castsi256_pd(copy_vector(in + i, out + i));
    const __m256d b = _mm256_castsi256_pd(copy_vector(in + i + 4, out + i + 4));
    low = _mm256_min_pd(low, _mm256_min_pd(a, b));
    high = _mm256_max_pd(high, _mm256_max_pd(a, b));
    unordered = _mm256_or_pd(unordered, _mm256_cmp_pd(a, b, _CMP_UNORD_Q));
  }
  _mm256_storeu_pd(lanes, _mm256_or_pd(low, unordered));
  _mm256_storeu_pd(lanes + 4, high);
  return i;
}
#endif

template <class F>
void extremes(const F* in, size_t n, F* out, F* least, F* greatest) {
  const auto include = [&](const F* values, size_t count) {
    if constexpr (sizeof(F) == 4) {
      extreme_bits<int32_t>(values, count, least, greatest);
    } else {
      extreme_bits<int64_t>(values, count, least, greatest);
    }
  };
  size_t done = 0;
#ifdef __AVX2__
  F lanes[64 / sizeof(F)];
  done = extreme_lanes(in, n, out, lanes);
#endif
  std::memmove(out + done, in + done, (n - done) * sizeof(F));
  *least = *greatest = out[0];
  include(out + done, n - done);
#ifdef __AVX2__
  if (done) include(lanes, 64 / sizeof(F));
#endif
}

}  // namespace pm::PM_TARGET

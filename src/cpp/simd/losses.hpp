// What each probability costs, and values such as those made ready to be summed.
#pragma once

#include "simd/check.hpp"

namespace pm::PM_TARGET {

// -log(1 - error), where `right` is 1 - error: each is exact where it is small. Only the four basic
// operations are used, which give the same bits everywhere, and it is good to about 4e-14.
PM_INLINE double log_loss(double right, double error) {
  constexpr uint64_t kRootHalf = 0x3fe6a09e667f3bcd, kTwoTo52 = uint64_t{0x433} << 52;
  // right = mantissa * 2^power, with the mantissa between the roots of 1/2 and 2. The factor makes
  // subnormal numbers normal, and the offset keeps the shifted bits positive.
  const uint64_t bits = bit_cast<uint64_t>(right * 0x1p64);
  const uint64_t biased = (bits - kRootHalf + (uint64_t{1024} << 52)) >> 52;
  const double power = bit_cast<double>(kTwoTo52 | biased) - (0x1p52 + 1024 + 64);
  const double mantissa = bit_cast<double>(bits - ((biased - 1024) << 52));
  const double shortfall = power == 0 ? error : 1 - mantissa;
  // -log(1 - x) = 2 atanh(x / (2 - x))
  const double s = shortfall / (2 - shortfall), z = s * s, z2 = z * z;
  const double low = 2 + z * (2. / 3) + z2 * (2. / 5 + z * (2. / 7));
  const double high = 2. / 9 + z * (2. / 11) + z2 * (2. / 13 + z * (2. / 15));
  return s * (low + z2 * z2 * high) - power * 0.6931471805599453;
}

template <class F>
bool losses(const F* __restrict scores, const uint8_t* __restrict labels, size_t n,
            double* __restrict probabilities, double* __restrict squared_errors,
            double* __restrict log_losses) {
  for (size_t i = 0; i < n; ++i) squared_errors[i] = double(int32_t(labels[i] & 1));
  uint64_t any_infinite = 0;
  for (size_t i = 0; i < n; ++i) {
    const double label = squared_errors[i], probability = double(scores[i]) + 0.0;
    const uint64_t magnitude = ~kSignBit<double>;
    const double error = bit_cast<double>(bit_cast<uint64_t>(label - probability) & magnitude);
    const double right = bit_cast<double>(bit_cast<uint64_t>(1 - label - probability) & magnitude);
    const double loss = log_loss(right, error);
    probabilities[i] = probability, squared_errors[i] = error * error;
    log_losses[i] = right == 0 ? 0 : loss;
    any_infinite |= bit_cast<uint64_t>(right == 0 ? 1.0 : 0.0);
  }
  return any_infinite;
}

inline uint32_t top_bits(const double* values, size_t n) {
  return greatest_top_bits(values, n, UINT32_MAX);
}

inline void sift(const double* __restrict values, size_t n, double cut, double* __restrict large,
                 uint64_t* __restrict small) {
  for (size_t first = 0; first < n; first += 64) {
    const size_t count = n - first < 64 ? n - first : 64;
    uint64_t flags = 0;
    size_t k = 0;
#ifdef __AVX2__
    constexpr int kDropped = 53 - kValueBits;
    const __m256i half = _mm256_set1_epi64x(int64_t{1} << (kDropped - 1)),
                  kept = _mm256_set1_epi64x(-(int64_t{1} << kDropped));
    for (; k + 4 <= count; k += 4) {
      const __m256d value = _mm256_loadu_pd(values + first + k);
      const __m256d is_large = _mm256_cmp_pd(value, _mm256_set1_pd(cut), _CMP_GE_OQ);
      const __m256i rounded =
          _mm256_and_si256(_mm256_add_epi64(_mm256_castpd_si256(value), half), kept);
      _mm256_storeu_pd(large + first + k, _mm256_and_pd(_mm256_castsi256_pd(rounded), is_large));
      const __m256d is_small =
          _mm256_andnot_pd(is_large, _mm256_cmp_pd(value, _mm256_setzero_pd(), _CMP_GT_OQ));
      flags |= uint64_t(_mm256_movemask_pd(is_small)) << k;
    }
#endif
    for (; k < count; ++k) {
      const double value = values[first + k];
      large[first + k] = value >= cut ? rounded_value(value) : 0;
      flags |= uint64_t((value < cut) & (value > 0)) << k;
    }
    small[first / 64] = flags;
  }
}

}  // namespace pm::PM_TARGET

// Adding a block's rows to a table of places.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "simd/kernels.hpp"

namespace pm::PM_TARGET {

// A stretch of rows takes as many cache lines from an array as its items have bytes.
constexpr size_t kStretch = 64;

PM_INLINE void fetch_stretch(const Lookahead& ahead, size_t row) {
  for (size_t s = 0; s < ahead.streams; ++s) {
    const size_t lines = ahead.item_size[s];
    const char* const first = ahead.data[s] + row * lines;
    prefetch(first);
    if (lines == 1) continue;
    prefetch(first + 64);
    if (lines == 2) continue;
    prefetch(first + 128), prefetch(first + 192);
    if (lines == 4) continue;
    prefetch(first + 256), prefetch(first + 320), prefetch(first + 384), prefetch(first + 448);
  }
}

// Calls add(row, place, copy) for every row, fetching later input meanwhile.
template <class Add>
PM_INLINE void for_each_row(const uint32_t* places, size_t n, const Lookahead& ahead, Add add) {
  const auto two = [&](size_t row, size_t copy) {
    uint64_t pair;  // one load for both, since loads are what the loop runs out of
    std::memcpy(&pair, places + row, sizeof pair);
    add(row, uint32_t(pair), copy), add(row + 1, pair >> 32, copy + 1);
  };
  const auto sixteen = [&](size_t row) {
    two(row, 0), two(row + 2, 2), two(row + 4, 0), two(row + 6, 2);
    two(row + 8, 0), two(row + 10, 2), two(row + 12, 0), two(row + 14, 2);
  };
  size_t i = 0;
  for (; i + kStretch <= n; i += kStretch) {
    fetch_stretch(ahead, i);
    sixteen(i), sixteen(i + 16), sixteen(i + 32), sixteen(i + 48);
  }
  for (; i < n; ++i) add(i, places[i], 0);
}

// Judges by how often the block's first rows repeat a recent place.
inline bool crowded(const uint32_t* places, size_t n) {
  constexpr size_t kSample = 128;
  if (n < kSample + 2) return false;
  uint32_t repeats = 0;
  for (size_t i = 0; i < kSample; ++i)
    repeats += (places[i] == places[i + 1]) + (places[i] == places[i + 2]);
  return repeats > 2;
}

inline void add_ones(const uint32_t* places, size_t n, uint32_t copy_stride, uint32_t* counts,
                     const Lookahead& ahead) {
  const size_t stride = copy_stride;
  uint32_t* const copies[kCopies] = {counts, counts + stride, counts + 2 * stride,
                                     counts + 3 * stride};
  for_each_row(places, n, ahead, [&](size_t, size_t place, size_t copy) { ++copies[copy][place]; });
}

// Adding 1.5 * 2^(52 + k) rounds a number to a multiple of 2^k and leaves that multiple in the low
// bits. What is rounded off is exact in float64, and is split the same way.
template <class F>
PM_INLINE void split_weights(const F* __restrict weights, size_t n, int unit,
                             Digits* __restrict out) {
  const int64_t low_bits = int64_t{unit + 1075} << 52 | int64_t{1} << 51;
  const int64_t high_bits = low_bits + (int64_t{kDigitBits} << 52);
  const double low_shifter = bit_cast<double>(low_bits), high_shifter = bit_cast<double>(high_bits);
  size_t i = 0;
#ifdef __AVX2__
  const __m256d lows = _mm256_set1_pd(low_shifter), highs = _mm256_set1_pd(high_shifter);
  const __m256i both = _mm256_setr_epi64x(low_bits, high_bits, low_bits, high_bits);
  for (; i + 4 <= n; i += 4) {
    __m256d weight;
    if constexpr (sizeof(F) == 4) {
      weight = _mm256_cvtps_pd(_mm_loadu_ps(weights + i));
    } else {
      weight = _mm256_loadu_pd(weights + i);
    }
    weight = _mm256_permute4x64_pd(weight, 0xd8);  // undone by the unpacking
    const __m256d high = _mm256_add_pd(weight, highs);
    const __m256d low = _mm256_add_pd(_mm256_sub_pd(weight, _mm256_sub_pd(high, highs)), lows);
    auto* const pairs = reinterpret_cast<__m256i*>(out + i);
    _mm256_store_si256(pairs,
                       _mm256_sub_epi64(_mm256_castpd_si256(_mm256_unpacklo_pd(low, high)), both));
    _mm256_store_si256(pairs + 1,
                       _mm256_sub_epi64(_mm256_castpd_si256(_mm256_unpackhi_pd(low, high)), both));
  }
#endif
  for (; i < n; ++i) {
    const double weight = weights[i], high = weight + high_shifter;
    const double low = weight - (high - high_shifter) + low_shifter;
    out[i] = {bit_cast<int64_t>(low) - low_bits, bit_cast<int64_t>(high) - high_bits};
  }
}

PM_INLINE void add_digits(Digits* sum, const Digits* term) {
#ifdef __AVX2__
  auto* const target = reinterpret_cast<__m128i*>(sum);
  *target = _mm_add_epi64(*target, *reinterpret_cast<const __m128i*>(term));
#else
  *sum = {sum->low + term->low, sum->high + term->high};
#endif
}

template <class F>
void add_weights(const uint32_t* places, const F* weights, size_t n, int unit, uint32_t copy_stride,
                 Digits* sums, const Lookahead& ahead) {
  const size_t stride = copy_stride;
  Digits* const copies[kCopies] = {sums, sums + stride, sums + 2 * stride, sums + 3 * stride};
  // A stretch at a time, to leave the first-level cache to the table.
  alignas(32) Digits digits[kStretch];
  for (size_t i = 0; i < n; i += kStretch) {
    const size_t count = n - i < kStretch ? n - i : kStretch;
    fetch_stretch(ahead, i);
    count == kStretch ? split_weights(weights + i, kStretch, unit, digits)
                      : split_weights(weights + i, count, unit, digits);
    for_each_row(places + i, count, {}, [&](size_t row, size_t place, size_t copy) {
      add_digits(copies[copy] + place, digits + row);
    });
  }
}

inline Digits sum_values(const double* values, size_t n, int unit) {
  const uint64_t low_bits = uint64_t(unit + 1075) << 52 | uint64_t{1} << 51;
  const uint64_t high_bits = low_bits + (uint64_t{kDigitBits} << 52);
  const double low_shifter = bit_cast<double>(low_bits), high_shifter = bit_cast<double>(high_bits);
  uint64_t lows = 0, highs = 0;
  for (size_t i = 0; i < n; ++i) {
    const double high = values[i] + high_shifter;
    lows += bit_cast<uint64_t>(values[i] - (high - high_shifter) + low_shifter);
    highs += bit_cast<uint64_t>(high);
  }
  return {int64_t(lows - n * low_bits), int64_t(highs - n * high_bits)};
}

inline uint32_t count_positives(const uint8_t* labels, size_t n) {
  // Eight labels to a word: a byte's total stays within it, since a block has 128 words.
  uint64_t bytes = 0, word;
  size_t i = 0;
  for (; i + 8 <= n; i += 8) std::memcpy(&word, labels + i, 8), bytes += word & 0x0101010101010101;
  for (; i < n; ++i) bytes += labels[i] & 1;
  const uint64_t pairs = (bytes & 0x00ff00ff00ff00ff) + (bytes >> 8 & 0x00ff00ff00ff00ff);
  return uint32_t(pairs * 0x0001000100010001 >> 48);
}

template <class F>
void count_above(const F* scores, const uint8_t* labels, size_t n, F threshold,
                 const Lookahead& ahead, uint32_t* by_label) {
  uint32_t above = 0, positives = 0;
  size_t i = 0;
#ifdef __AVX2__
  if constexpr (sizeof(F) == 4) {
    const __m256 cut = _mm256_set1_ps(threshold);
    const __m256i ones = _mm256_set1_epi8(1), unshuffle = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const auto exceeds = [&](size_t at) {
      return _mm256_castps_si256(_mm256_cmp_ps(_mm256_loadu_ps(scores + at), cut, _CMP_GT_OQ));
    };
    __m256i above_bytes = _mm256_setzero_si256(), positive_bytes = above_bytes;
    static_assert(kBlock / 32 < 256, "the byte counters would overflow");
    for (; i + 32 <= n; i += 32) {
      if (i % kStretch == 0) fetch_stretch(ahead, i);
      const __m256i shuffled =
          _mm256_packs_epi16(_mm256_packs_epi32(exceeds(i), exceeds(i + 8)),
                             _mm256_packs_epi32(exceeds(i + 16), exceeds(i + 24)));
      const __m256i hits = _mm256_and_si256(_mm256_permutevar8x32_epi32(shuffled, unshuffle), ones);
      const __m256i label = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(labels + i));
      above_bytes = _mm256_add_epi8(above_bytes, hits);
      positive_bytes = _mm256_add_epi8(positive_bytes, _mm256_and_si256(hits, label));
    }
    const auto sum = [](__m256i bytes) {
      alignas(32) uint64_t parts[4];
      _mm256_store_si256(reinterpret_cast<__m256i*>(parts),
                         _mm256_sad_epu8(bytes, _mm256_setzero_si256()));
      return uint32_t(parts[0] + parts[1] + parts[2] + parts[3]);
    };
    above = sum(above_bytes), positives = sum(positive_bytes);
  }
#endif
  while (i < n) {
    fetch_stretch(ahead, i);
    const size_t count = n - i < kStretch ? n - i : kStretch;
    uint8_t above_here = 0, positives_here = 0;
    for (size_t k = i; k < i + count; ++k) {
      const uint8_t hit = scores[k] > threshold;
      above_here = uint8_t(above_here + hit);
      positives_here = uint8_t(positives_here + (hit & labels[k]));
    }
    above += above_here, positives += positives_here, i += count;
  }
  by_label[0] = above - positives;
  by_label[1] = positives;
}

}  // namespace pm::PM_TARGET

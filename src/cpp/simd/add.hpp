// Adding a block's rows to a table of cells.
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
    const char* first = ahead.data[s] + row * ahead.item_size[s];
    for (size_t line = 0; line < ahead.item_size[s]; ++line) prefetch(first + 64 * line);
  }
}

// Calls add(row, copy) for every row, fetching the next block meanwhile.
template <class Add>
PM_INLINE void for_each_row(size_t n, const Lookahead& ahead, Add add) {
  size_t i = 0;
  while (i + kStretch <= n) {
    fetch_stretch(ahead, i);
    for (const size_t end = i + kStretch; i < end; i += 8) {
      add(i, 0), add(i + 1, 1), add(i + 2, 2), add(i + 3, 3);
      add(i + 4, 0), add(i + 5, 1), add(i + 6, 2), add(i + 7, 3);
    }
  }
  for (; i < n; ++i) add(i, 0);
}

// Judges by how often the block's first rows repeat a recent cell.
inline bool crowded(const uint32_t* cells, size_t n) {
  constexpr size_t kSample = 128;
  if (n < kSample + 2) return false;
  uint32_t repeats = 0;
  for (size_t i = 0; i < kSample; ++i)
    repeats += (cells[i] == cells[i + 1]) + (cells[i] == cells[i + 2]);
  return repeats > 2;
}

inline void add_ones(const uint32_t* cells, size_t n, uint32_t copy_stride, uint32_t* counts,
                     const Lookahead& ahead) {
  const size_t stride = copy_stride;
  uint32_t* const copies[kCopies] = {counts, counts + stride, counts + 2 * stride,
                                     counts + 3 * stride};
  for_each_row(n, ahead, [&](size_t i, size_t copy) { ++copies[copy][cells[i]]; });
}

PM_NOINLINE inline void carry(uint64_t* word, size_t stride) {
  do word += 2 * stride;
  while (++*word == 0);
}

PM_INLINE void add_word(uint64_t* word, uint64_t value, size_t stride) {
  if (PM_UNLIKELY((*word += value) < value)) carry(word, stride);
}

// A weight is a whole significand times a power of two. The power picks a plane and a shift
// below 32.
template <class F>
void add_weights(const uint32_t* __restrict cells, const F* __restrict weights, size_t n,
                 uint32_t copy_stride, const Planes& planes, const Lookahead& ahead) {
  using U = Bits<F>;
  constexpr int kFractionBits = FloatTraits<F>::kFractionBits;
  const U to_position = U(-FloatTraits<F>::kBias - kFractionBits - 32 * planes.first);
  const uint32_t stride = planes.stride;
  alignas(32) uint32_t index[kBlock];
  alignas(32) uint64_t low[kBlock], high[kBlock];
  for (size_t i = 0; i < n; ++i) {
    const U bits = bit_cast<U>(weights[i]);
    const U exponent = (bits >> kFractionBits) + (bits >> kFractionBits == 0);
    const uint64_t significand = U(bits - ((exponent - 1) << kFractionBits));
    const U position = exponent + to_position;
    const uint64_t shift = position & 31;
    index[i] = cells[i] + uint32_t(position >> 5) * stride;
    if constexpr (sizeof(F) == 4) {
      low[i] = significand << shift;
    } else {
      low[i] = significand << shift & UINT32_MAX;
      high[i] = significand >> (32 - shift);
    }
  }
  uint64_t* const words = planes.words;
  const size_t gap = copy_stride;
  uint64_t* const copies[kCopies] = {words, words + gap, words + 2 * gap, words + 3 * gap};
  for_each_row(n, ahead, [&](size_t i, size_t copy) {
    uint64_t* word = copies[copy] + index[i];
    add_word(word, low[i], stride);
    if constexpr (sizeof(F) == 8) add_word(word + stride, high[i], stride);
  });
}

inline uint32_t count_positives(const uint8_t* labels, size_t n) {
  uint16_t positives = 0;
  for (size_t i = 0; i < n; ++i) positives = uint16_t(positives + (labels[i] & 1));
  return positives;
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

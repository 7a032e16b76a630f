// Adding a block's rows to a table of places.
#pragma once

#include "simd/vector.hpp"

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

// Calls visit(row, place, copy) for sixteen rows.
template <class Visit>
PM_INLINE void for_sixteen(const uint32_t* places, size_t first, Visit visit) {
  const auto two = [&](size_t row, size_t copy) {
    uint64_t pair;  // one load for both, since loads are what the loop runs out of
    std::memcpy(&pair, places + row, sizeof pair);
    visit(row, uint32_t(pair), copy), visit(row + 1, pair >> 32, copy + 1);
  };
  two(first, 0), two(first + 2, 2), two(first + 4, 0), two(first + 6, 2);
  two(first + 8, 0), two(first + 10, 2), two(first + 12, 0), two(first + 14, 2);
}

// The same for every row, fetching later input meanwhile.
template <class Visit>
PM_INLINE void for_each_row(const uint32_t* places, size_t n, const Lookahead& ahead, Visit visit) {
  size_t i = 0;
  for (; i + kStretch <= n; i += kStretch) {
    fetch_stretch(ahead, i);
    for_sixteen(places, i, visit), for_sixteen(places, i + 16, visit);
    for_sixteen(places, i + 32, visit), for_sixteen(places, i + 48, visit);
  }
  for (; i < n; ++i) visit(i, places[i], 0);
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

PM_INLINE Vector load_as_doubles(const float* from) { return load_floats(from); }
PM_INLINE Vector load_as_doubles(const double* from) { return load(from); }

// Adding 1.5 * 2^(52 + unit), which has these bits, rounds a number to a multiple of 2^unit and
// leaves that multiple in the low bits. What is rounded off is exact in float64.
PM_INLINE uint64_t shifter_bits(int unit) {
  return uint64_t(unit + 1075) << 52 | uint64_t{1} << 51;
}

template <class F>
PM_INLINE void split_weights(const F* __restrict weights, size_t n, int unit,
                             Digits* __restrict out) {
  const auto low_bits = int64_t(shifter_bits(unit)),
             high_bits = int64_t(shifter_bits(unit + kDigitBits));
  const double low_shifter = bit_cast<double>(low_bits), high_shifter = bit_cast<double>(high_bits);
  size_t i = 0;
  const Vector lows = splat(low_bits), highs = splat(high_bits);
  for (; i + kLanes<double> <= n; i += kLanes<double>) {
    const Vector weight = load_as_doubles(weights + i), high = add<double>(weight, highs);
    const Vector low = add<double>(subtract<double>(weight, subtract<double>(high, highs)), lows);
    store_interleaved(out + i, subtract<uint64_t>(low, lows), subtract<uint64_t>(high, highs));
  }
  for (; i < n; ++i) {
    const double weight = weights[i], high = weight + high_shifter;
    const double low = weight - (high - high_shifter) + low_shifter;
    out[i] = {bit_cast<int64_t>(low) - low_bits, bit_cast<int64_t>(high) - high_bits};
  }
}

template <class F>
void add_weights(const uint32_t* places, const F* weights, size_t n, int unit, uint32_t copy_stride,
                 Digits* sums, const Lookahead& ahead) {
  const size_t stride = copy_stride;
  Digits* const copies[kCopies] = {sums, sums + stride, sums + 2 * stride, sums + 3 * stride};
  // A stretch at a time, to leave the first-level cache to the table.
  alignas(64) Digits digits[kStretch];
  for (size_t i = 0; i < n; i += kStretch) {
    const size_t count = n - i < kStretch ? n - i : kStretch;
    fetch_stretch(ahead, i);
    count == kStretch ? split_weights(weights + i, kStretch, unit, digits)
                      : split_weights(weights + i, count, unit, digits);
    for_each_row(places + i, count, {}, [&](size_t row, size_t place, size_t copy) {
      add_pair(copies[copy] + place, digits + row);
    });
  }
}

inline Digits sum_values(const double* values, size_t n, int unit) {
  const uint64_t low_bits = shifter_bits(unit), high_bits = shifter_bits(unit + kDigitBits);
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
  return sum_of_bytes(bytes);
}

template <class F>
void count_above(const F* scores, const uint8_t* labels, size_t n, F threshold,
                 const Lookahead& ahead, uint32_t* by_label) {
  size_t i = 0;
  const Vector cut = splat(threshold), ones = splat(0x01010101u);
  // The flags of as many rows as a vector has 32-bit lanes.
  const auto exceeds = [&](size_t row) {
    const auto flags = [&](size_t at) { return greater<F>(load(scores + at), cut); };
    return sizeof(F) == 4 ? flags(row) : low_halves(flags(row), flags(row + kLanes<F>));
  };
  Vector above_bytes = splat(0u), positive_bytes = above_bytes;
  static_assert(kBlock / kVectorBytes < 256, "the byte counters would overflow");
  for (constexpr size_t kQuarter = kLanes<float>; i + kVectorBytes <= n; i += kVectorBytes) {
    if (i % kStretch == 0) fetch_stretch(ahead, i);
    const Vector hits =
        both(ones, flag_bytes(exceeds(i), exceeds(i + kQuarter), exceeds(i + 2 * kQuarter),
                              exceeds(i + 3 * kQuarter)));
    above_bytes = add<uint8_t>(above_bytes, hits);
    positive_bytes = add<uint8_t>(positive_bytes, both(hits, load(labels + i)));
  }
  uint32_t above = sum_of_bytes(above_bytes), positives = sum_of_bytes(positive_bytes);
  for (; i < n; ++i) {
    const uint32_t hit = scores[i] > threshold;
    above += hit, positives += hit & labels[i];
  }
  by_label[0] = above - positives;
  by_label[1] = positives;
}

// The inner loop of the jackknife's average precision, which wide vectors divide much faster.
inline void add_precisions(double positives, double tp, double fp, const double* own_positives,
                           const double* own_tp, const double* own_fp, size_t n,
                           double* __restrict sums) {
  for (size_t b = 0; b < n; ++b) {
    const double other_tp = tp - own_tp[b], other_fp = fp - own_fp[b];
    sums[b] += (positives - own_positives[b]) * (other_tp / (other_tp + other_fp + 0x1p-1000));
  }
}

}  // namespace pm::PM_TARGET

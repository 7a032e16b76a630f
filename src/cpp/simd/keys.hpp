// Integer group keys and units.
#pragma once

#include "simd/load.hpp"

namespace pm::PM_TARGET {

template <class T>
void to_integers(const T* __restrict in, size_t n, int64_t* __restrict out) {
  if constexpr (!kIsFloat<T>)
    for (size_t i = 0; i < n; ++i) out[i] = int64_t(in[i]);
}

inline void integers(DType dtype, const void* in, size_t n, int64_t* out) {
  with_values(dtype, in, n, [&](auto values) { to_integers(values, n, out); });
}

// Keys often fill a range without gaps, and can then be handled by the range alone.
struct KeyRange {
  uint64_t least, width;

  template <class T>
  KeyRange(const T* keys, size_t n) {
    T low = keys[0], high = low;
    for (size_t i = 0; i < n; ++i)
      low = keys[i] < low ? keys[i] : low, high = keys[i] > high ? keys[i] : high;
    least = uint64_t(low), width = uint64_t(high) - least;
  }
};

template <class T>
bool mark_values(const T* __restrict keys, size_t n, uint64_t low, uint8_t* __restrict seen) {
  if constexpr (kIsFloat<T>) {
    return false;
  } else {
    const KeyRange range(keys, n);
    if (((range.least - low) | range.width | (range.least - low + range.width)) > UINT16_MAX)
      return false;
    const size_t first = uint16_t(range.least);
    if (range.width < n && first + range.width <= UINT16_MAX &&
        !std::memchr(seen + first, 0, range.width + 1))
      return true;
    for (size_t i = 0; i < n; ++i) seen[uint16_t(keys[i])] = 1;
    return true;
  }
}

inline bool mark_keys(DType dtype, const void* keys, size_t n, uint64_t low, uint8_t* seen) {
  return with_values(dtype, keys, n,
                     [&](auto values) { return mark_values(values, n, low, seen); });
}

template <class T>
void look_up_keys(const T* keys, size_t n, const uint32_t* table, uint32_t* __restrict out) {
  if constexpr (!kIsFloat<T>) {
    const KeyRange range(keys, n);
    const uint32_t first = table[uint16_t(range.least)],
                   last = table[uint16_t(range.least + range.width)];
    if (last >= first && last - first == range.width) {
      const uint32_t shift = first - uint32_t(range.least);
      for (size_t i = 0; i < n; ++i) {
        const uint32_t code = uint32_t(keys[i]) + shift;
        out[i] = code < last ? code : last;  // only matters if the keys changed
      }
    } else {
      for (size_t i = 0; i < n; ++i) out[i] = table[uint16_t(keys[i])];
    }
  }
}

inline void look_up(DType dtype, const void* keys, size_t n, const uint32_t* table, uint32_t* out) {
  with_values(dtype, keys, n, [&](auto values) { look_up_keys(values, n, table, out); });
}

template <class T>
void hash_units(const T* __restrict units, size_t n, uint32_t* __restrict out) {
  if constexpr (!kIsFloat<T>) {
    for (size_t i = 0; i < n; ++i) {
      uint64_t bits = uint64_t(int64_t(units[i])) + 0x9e3779b97f4a7c15;
      bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
      bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
      out[i] = uint32_t(bits ^ bits >> 31) % kUnitBlocks;
    }
  }
}

inline void unit_blocks(DType dtype, const void* units, size_t n, uint32_t* out) {
  with_values(dtype, units, n, [&](auto values) { hash_units(values, n, out); });
}

inline void number(const uint32_t* outer, uint32_t size, const uint32_t* inner, size_t n,
                   uint32_t* out) {
  size_t i = 0;
  for (const Vector sizes = splat(size); i + kLanes<uint32_t> <= n; i += kLanes<uint32_t>)
    store(out + i, add<uint32_t>(multiply<uint32_t>(load(outer + i), sizes), load(inner + i)));
  for (; i < n; ++i) out[i] = outer[i] * size + inner[i];
}

}  // namespace pm::PM_TARGET

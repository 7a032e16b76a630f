// The few vector operations in which the kernels' loops are written, once for all processors.
//
// A `Vector` is kVectorBytes of bits, and each operation says what its lanes are. A comparison sets
// every bit of a lane. Each file in `vector/` supplies:
//
//   load, store, splat, both, either, without     Any lanes. without(a, b) is a & ~b.
//   add, subtract, multiply                       As the lanes' type does.
//   shifted_right                                 32 bits.
//   multiply_add                                  float32; it may round once or twice.
//   min, max                                      Floats. A quiet NaN in `a` gives `b`.
//   greater, at_least, equal, unordered, mask     Floats. `mask` has a bit for each true lane.
//   broadcast_max                                 The greatest float, in every lane.
//   truncated, to_floats                          Between float32 and int32.
//   load_bytes, load_halves, load_floats          Widened to int32, float32 and float64.
//   low_halves, flag_bytes                        Two vectors of 64 bits, or four comparisons of
//                                                 32, narrowed into one, in order.
//   store_interleaved                             The 64-bit lanes of two vectors, in turns.
//   gathered                                      A lane for each index into a table.
//   add_pair                                      Two aligned 64-bit integers to two others.
#pragma once

#include "simd/kernels.hpp"

namespace pm::PM_TARGET {

template <class T>
constexpr bool kIsFloat = T(0.5) != T(0);

// A float16's value.
PM_INLINE float widened_half(uint16_t half) {
  const uint32_t magnitude = half & 0x7fffu, sign = uint32_t(half & 0x8000u) << 16;
  const uint32_t rebiased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  const uint32_t subnormal = bit_cast<uint32_t>(float(int32_t(magnitude)) * 0x1p-24f);
  return bit_cast<float>(sign | (magnitude >= 0x400 ? rebiased : subnormal));
}

}  // namespace pm::PM_TARGET

// An operation on two vectors `a` and `b`, whose lanes are of type T.
#define PM_BINARY(name, result)               \
  template <class T>                          \
  PM_INLINE Vector name(Vector a, Vector b) { \
    return result;                            \
  }

#if defined(PM_X86) && !defined(PM_PLAIN_VECTORS)
#include "simd/vector/x86.hpp"
#elif (defined(__aarch64__) || defined(_M_ARM64)) && !defined(PM_PLAIN_VECTORS)
#include "simd/vector/neon.hpp"
#else
#include "simd/vector/plain.hpp"
#endif

namespace pm::PM_TARGET {

template <class T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <class T>
struct Lanes {
  T at[kLanes<T>];

  explicit PM_INLINE Lanes(Vector vector) { store(at, vector); }
};

// Fetches what lies so many bytes on, which may be past the array.
PM_INLINE void fetch_later(const void* values, size_t bytes = 2048) {
  prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(values) + bytes));
}

// The OR of all 64-bit lanes.
PM_INLINE uint64_t any_bits(Vector vector) {
  uint64_t any = 0;
  for (const uint64_t word : Lanes<uint64_t>(vector).at) any |= word;
  return any;
}

PM_INLINE uint32_t sum_of_bytes(uint64_t bytes) {
  const uint64_t pairs = (bytes & 0x00ff00ff00ff00ff) + (bytes >> 8 & 0x00ff00ff00ff00ff);
  return uint32_t(pairs * 0x0001000100010001 >> 48);
}

PM_INLINE uint32_t sum_of_bytes(Vector vector) {
  uint32_t sum = 0;
  for (const uint64_t word : Lanes<uint64_t>(vector).at) sum += sum_of_bytes(word);
  return sum;
}

// The OR of change(vector) over whole vectors, four at a time. Moves `i` past the values covered.
template <class T, class Change>
PM_INLINE uint64_t any_bits(const T* values, size_t n, size_t& i, Change change) {
  const auto at = [&](size_t vector) { return change(load(values + i + vector * kLanes<T>)); };
  Vector any = splat(0u);
  for (; i + 4 * kLanes<T> <= n; i += 4 * kLanes<T>)
    any = either(any, either(either(at(0), at(1)), either(at(2), at(3))));
  return any_bits(any);
}

}  // namespace pm::PM_TARGET

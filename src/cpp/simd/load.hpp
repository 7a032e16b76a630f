// Converting a block. A new dtype is one line in `with_values`.
#pragma once

#include "simd/vector.hpp"

namespace pm::PM_TARGET {

inline void widen_f16(const uint16_t* __restrict in, size_t n, float* __restrict out) {
  size_t i = 0;
  for (; i + kLanes<float> <= n; i += kLanes<float>) store(out + i, load_halves(in + i));
  for (; i < n; ++i) out[i] = widened_half(in[i]);
}

// Writes the low halves of 64-bit integers. True if they are all below 2^31, as they mostly are.
inline bool narrow(const uint64_t* __restrict in, size_t n, uint32_t* __restrict out) {
  Vector any = splat(0u);
  size_t i = 0;
  for (; i + 16 <= n; i += 16) {
    fetch_later(in + i, 8 * kBlock), fetch_later(in + i, 8 * kBlock + 64);
    for (size_t k = 0; k < 16; k += kLanes<uint32_t>) {
      const Vector a = load(in + i + k), b = load(in + i + k + kLanes<uint64_t>);
      any = either(any, either(a, b));
      store(out + i + k, low_halves(a, b));
    }
  }
  uint64_t seen = any_bits(any);
  for (; i < n; ++i) seen |= in[i], out[i] = uint32_t(in[i]);
  return seen <= INT32_MAX;
}

// Calls use(values) with the block as an array of a built-in type.
template <class Use>
auto with_values(DType dtype, const void* in, size_t n, Use use) {
  switch (dtype) {
    case DType::kBool: {
      uint8_t normal[kBlock];
      for (size_t i = 0; i < n; ++i) normal[i] = static_cast<const uint8_t*>(in)[i] != 0;
      return use(static_cast<const uint8_t*>(normal));
    }
    case DType::kF16: {
      float wide[kBlock];
      widen_f16(static_cast<const uint16_t*>(in), n, wide);
      return use(static_cast<const float*>(wide));
    }
    case DType::kBF16: {
      float wide[kBlock];
      for (size_t i = 0; i < n; ++i)
        wide[i] = bit_cast<float>(uint32_t(static_cast<const uint16_t*>(in)[i]) << 16);
      return use(static_cast<const float*>(wide));
    }
    case DType::kI64:
    case DType::kU64: {
      // Vector instructions on 64-bit integers are few and slow.
      alignas(64) uint32_t small[kBlock];
      const auto* const wide = static_cast<const uint64_t*>(in);
      if (narrow(wide, n, small)) return use(reinterpret_cast<const int32_t*>(small));
      return dtype == DType::kU64 ? use(wide) : use(static_cast<const int64_t*>(in));
    }
      // clang-format off
    case DType::kI8: return use(static_cast<const int8_t*>(in));
    case DType::kU8: return use(static_cast<const uint8_t*>(in));
    case DType::kI16: return use(static_cast<const int16_t*>(in));
    case DType::kU16: return use(static_cast<const uint16_t*>(in));
    case DType::kI32: return use(static_cast<const int32_t*>(in));
    case DType::kU32: return use(static_cast<const uint32_t*>(in));
    case DType::kF32: return use(static_cast<const float*>(in));
    case DType::kF64: break;
      // clang-format on
  }
  return use(static_cast<const double*>(in));
}

template <class T, class F>
void convert_values(const T* __restrict in, size_t n, bool exact, F* __restrict out) {
  if constexpr (sizeof(T) == 8 && !kIsFloat<T>) {
    constexpr T kLimit = T{1} << 53, kLeast = T(-1) < T(0) ? T(0 - kLimit) : T(0);
    const F nan = bit_cast<F>(Bits<F>(~kSignBit<F>));
    for (size_t i = 0; i < n; ++i)
      out[i] = exact && (in[i] > kLimit || in[i] < kLeast) ? nan : F(in[i]);
  } else {
    for (size_t i = 0; i < n; ++i) out[i] = F(in[i]);
  }
}

template <class F>
void convert(DType dtype, const void* in, size_t n, bool exact, F* out) {
  with_values(dtype, in, n, [&](auto values) { convert_values(values, n, exact, out); });
}

}  // namespace pm::PM_TARGET

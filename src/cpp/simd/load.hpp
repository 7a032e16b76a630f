// Converting a block. A new dtype is one line in `with_values`.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "simd/kernels.hpp"

namespace pm::PM_TARGET {

template <class T>
constexpr bool kIsFloat = T(0.5) != T(0);

inline void widen_f16(const uint16_t* __restrict in, size_t n, float* __restrict out) {
  size_t i = 0;
#ifdef __AVX2__
  for (; i + 8 <= n; i += 8) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i));
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(halves));
  }
#endif
  for (; i < n; ++i) {
    const uint32_t magnitude = in[i] & 0x7fffu, sign = uint32_t(in[i] & 0x8000u) << 16;
    const uint32_t rebiased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
    const uint32_t subnormal = bit_cast<uint32_t>(float(int32_t(magnitude)) * 0x1p-24f);
    const uint32_t is_normal = 0u - uint32_t(magnitude >= 0x400);
    out[i] = bit_cast<float>(sign | (is_normal & rebiased) | (~is_normal & subnormal));
  }
}

// Writes the low halves of 64-bit integers. True if they are all below 2^31, as they mostly are.
inline bool narrow(const uint64_t* __restrict in, size_t n, uint32_t* __restrict out) {
  uint64_t seen = 0;
  size_t i = 0;
#ifdef __AVX2__
  __m256 lanes = _mm256_setzero_ps();
  for (; i + 8 <= n; i += 8) {
    prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(in + i) + 8 * kBlock));
    const auto* const halves = reinterpret_cast<const float*>(in + i);
    const __m256 a = _mm256_loadu_ps(halves), b = _mm256_loadu_ps(halves + 8);
    lanes = _mm256_or_ps(lanes, _mm256_or_ps(a, b));
    const __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0x88));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_permute4x64_epi64(low, 0xd8));
  }
  seen = _mm256_testz_si256(_mm256_castps_si256(lanes), _mm256_set1_epi64x(~int64_t{INT32_MAX}))
             ? 0
             : UINT64_MAX;
#endif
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
      alignas(32) uint32_t small[kBlock];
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

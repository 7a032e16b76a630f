// Converting and checking a block. A new dtype is one line in `with_values`.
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
      // clang-format off
    case DType::kI8: return use(static_cast<const int8_t*>(in));
    case DType::kU8: return use(static_cast<const uint8_t*>(in));
    case DType::kI16: return use(static_cast<const int16_t*>(in));
    case DType::kU16: return use(static_cast<const uint16_t*>(in));
    case DType::kI32: return use(static_cast<const int32_t*>(in));
    case DType::kU32: return use(static_cast<const uint32_t*>(in));
    case DType::kI64: return use(static_cast<const int64_t*>(in));
    case DType::kU64: return use(static_cast<const uint64_t*>(in));
    case DType::kF32: return use(static_cast<const float*>(in));
    case DType::kF64: break;
      // clang-format on
  }
  return use(static_cast<const double*>(in));
}

template <class T, class F>
void convert_values(const T* __restrict in, size_t n, bool exact, F* __restrict out) {
  if constexpr (sizeof(T) == 8 && !kIsFloat<T>) {
    // There is no vector instruction for these, but small ones are narrowed first.
    uint64_t seen = 0;
    for (size_t i = 0; i < n; ++i) {
      seen |= uint64_t(in[i]);
      out[i] = F(int32_t(in[i]));
    }
    if (seen <= INT32_MAX) return;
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

template <class T>
void to_integers(const T* __restrict in, size_t n, int64_t* __restrict out) {
  if constexpr (!kIsFloat<T>)
    for (size_t i = 0; i < n; ++i) out[i] = int64_t(in[i]);
}

inline void integers(DType dtype, const void* in, size_t n, int64_t* out) {
  with_values(dtype, in, n, [&](auto values) { to_integers(values, n, out); });
}

template <class T>
bool mark_values(const T* __restrict keys, size_t n, uint64_t low, uint8_t* __restrict seen) {
  uint64_t offsets = 0;
  if constexpr (!kIsFloat<T>) {
    const auto mark = [&](size_t i) { seen[uint16_t(keys[i])] = 1; };
    size_t i = 0;
    for (; i + 8 <= n; i += 8) {
      prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(keys + i) + 4096));
      mark(i), mark(i + 1), mark(i + 2), mark(i + 3), mark(i + 4), mark(i + 5), mark(i + 6),
          mark(i + 7);
    }
    for (; i < n; ++i) mark(i);
    for (i = 0; i < n; ++i) offsets |= uint64_t(keys[i]) - low;
  }
  return offsets <= UINT16_MAX;
}

inline bool mark_keys(DType dtype, const void* keys, size_t n, uint64_t low, uint8_t* seen) {
  return with_values(dtype, keys, n,
                     [&](auto values) { return mark_values(values, n, low, seen); });
}

template <class T>
void look_up_keys(const T* keys, size_t n, const uint32_t* table, uint32_t* __restrict out) {
  if constexpr (!kIsFloat<T>) {
    const auto code = [&](size_t i) { return table[uint16_t(keys[i])]; };
    size_t i = 0;
#ifdef __AVX2__
    for (; i + 4 <= n; i += 4)
      _mm_storeu_si128(
          reinterpret_cast<__m128i*>(out + i),
          _mm_setr_epi32(int(code(i)), int(code(i + 1)), int(code(i + 2)), int(code(i + 3))));
#endif
    for (; i < n; ++i) out[i] = code(i);
  }
}

inline void look_up(DType dtype, const void* keys, size_t n, const uint32_t* table, uint32_t* out) {
  with_values(dtype, keys, n, [&](auto values) { look_up_keys(values, n, table, out); });
}

inline uint8_t or_of_bytes(const uint8_t* bytes, size_t n) {
  uint8_t any = 0;
  size_t i = 0;
#ifdef __AVX2__
  const auto load = [&](size_t vector) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + i) + vector);
  };
  __m256i lanes = _mm256_setzero_si256();
  for (; i + 128 <= n; i += 128)
    lanes = _mm256_or_si256(lanes, _mm256_or_si256(_mm256_or_si256(load(0), load(1)),
                                                   _mm256_or_si256(load(2), load(3))));
  alignas(32) uint64_t words[4];
  _mm256_store_si256(reinterpret_cast<__m256i*>(words), lanes);
  uint64_t word = words[0] | words[1] | words[2] | words[3];
  word |= word >> 32, word |= word >> 16, any = uint8_t(word | word >> 8);
#endif
  for (; i < n; ++i) any |= bytes[i];
  return any;
}

// False if no T equals `value`.
template <class T>
bool represent(const LabelValue& value, T* out) {
  if constexpr (kIsFloat<T>) {
    *out = T(value.real);
    return value.kind != LabelValue::kAbsent;
  } else {
    *out = T(value.integer);
    const bool negative = T(-1) < T(0) && int64_t(*out) < 0;
    return uint64_t(*out) == value.integer &&
           value.kind == (negative ? LabelValue::kNegative : LabelValue::kUnsigned);
  }
}

template <class T>
uint8_t encode_labels(const T* __restrict in, size_t n, const LabelRule& rule,
                      uint8_t* __restrict out) {
  T positive, ignore;
  const bool ignores = represent(rule.ignore, &ignore);
  if (rule.mode == LabelMode::kBinary) {
    if constexpr (!kIsFloat<T>) {
      T seen = 0;
      for (size_t i = 0; i < n; ++i) seen |= in[i], out[i] = uint8_t(in[i] & 1);
      if (!ignores && (seen == 0 || seen == 1)) return uint8_t(seen);
    }
    for (size_t i = 0; i < n; ++i)
      out[i] = uint8_t((in[i] == T(1)) | ((in[i] != T(0)) & (in[i] != T(1))) * kBadLabel);
  } else if (rule.mode == LabelMode::kMatch) {
    const uint8_t possible = represent(rule.positive, &positive);
    for (size_t i = 0; i < n; ++i) out[i] = (in[i] == positive) & possible;
  } else {
    for (size_t i = 0; i < n; ++i) out[i] = in[i] != T(0);
  }
  if constexpr (kIsFloat<T>) {
    if (rule.mode != LabelMode::kBinary)
      for (size_t i = 0; i < n; ++i) out[i] = in[i] != in[i] ? kBadLabel : out[i];
  }
  if (ignores)
    for (size_t i = 0; i < n; ++i) out[i] = in[i] == ignore ? kIgnored : out[i];
  return or_of_bytes(out, n);
}

inline const uint8_t* labels(DType dtype, const void* in, size_t n, const LabelRule& rule,
                             uint8_t* out, uint8_t* seen) {
  if (dtype <= DType::kU8 && rule.mode != LabelMode::kMatch &&
      rule.ignore.kind == LabelValue::kAbsent) {
    const auto* bytes = static_cast<const uint8_t*>(in);
    const uint8_t any = or_of_bytes(bytes, n);
    *seen = any;
    if (any <= 1) return bytes;
  }
  *seen =
      with_values(dtype, in, n, [&](auto values) { return encode_labels(values, n, rule, out); });
  return out;
}

template <class T>
uint32_t encode_ids(const T* __restrict in, size_t n, uint32_t classes, const LabelValue& ignored,
                    uint32_t* __restrict out) {
  T ignore;
  const uint32_t ignored_id = represent(ignored, &ignore) ? kIgnoredId : 0;
  uint32_t greatest = 0;
  for (size_t i = 0; i < n; ++i) {
    const T value = in[i];
    uint32_t id;
    if constexpr (kIsFloat<T>) {
      const int32_t whole = int32_t((value >= 0) & (value < T(0x1p30)) ? value : T(0));
      id = T(whole) == value ? uint32_t(whole) : kBadId;
    } else if constexpr (sizeof(T) == 8) {
      id = uint32_t(uint64_t(value) >> 32) ? kBadId : uint32_t(value);
    } else {
      id = uint32_t(value);
    }
    id = id < classes ? id : kBadId;
    id = (value == ignore) & (ignored_id != 0) ? kIgnoredId : id;
    out[i] = id;
    greatest = id > greatest ? id : greatest;
  }
  return greatest;
}

inline uint32_t class_ids(DType dtype, const void* in, size_t n, uint32_t classes,
                          const LabelValue& ignore, uint32_t* out) {
  return with_values(dtype, in, n,
                     [&](auto values) { return encode_ids(values, n, classes, ignore, out); });
}

inline uint8_t match_ids(const uint32_t* __restrict ids, const uint32_t* __restrict classes,
                         size_t n, uint8_t* __restrict out) {
  uint8_t seen = 0;
  for (size_t i = 0; i < n; ++i) {
    const uint32_t id = ids[i];
    out[i] =
        uint8_t((id == classes[i]) | (id == kIgnoredId) * kIgnored | (id == kBadId) * kBadLabel);
    seen |= out[i];
  }
  return seen;
}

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

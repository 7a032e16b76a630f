// Labels and class ids, from any dtype to small codes.
#pragma once

#include "simd/load.hpp"

namespace pm::PM_TARGET {

inline uint8_t or_of_bytes(const uint8_t* bytes, size_t n) {
  size_t i = 0;
  uint64_t word = any_bits(bytes, n, i, [](Vector v) { return v; });
  word |= word >> 32, word |= word >> 16;
  auto any = uint8_t(word | word >> 8);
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
  const bool ignores = represent(ignored, &ignore);
  uint32_t greatest = 0;
  for (size_t i = 0; i < n; ++i) {
    const T value = in[i];
    uint32_t id;
    if constexpr (kIsFloat<T>) {
      const int32_t whole = int32_t(((value >= 0) & (value < T(0x1p30))) ? value : T(0));
      id = T(whole) == value ? uint32_t(whole) : kBadId;
    } else if constexpr (sizeof(T) == 8) {
      id = uint32_t(uint64_t(value) >> 32) ? kBadId : uint32_t(value);
    } else {
      id = uint32_t(value);
    }
    id = id < classes ? id : kBadId;
    id = ((value == ignore) & ignores) ? kIgnoredId : id;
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

}  // namespace pm::PM_TARGET

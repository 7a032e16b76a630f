// Each row's prediction against its label: how far apart they are, or whether they are equal.
#pragma once

#include "simd/exact_sums.hpp"

namespace pm::PM_TARGET {

template <class F>
void errors(const F* labels, const F* predictions, size_t n, bool squared, double* out) {
  size_t i = 0;
  for (; i + kDoubles <= n; i += kDoubles) {
    const Vector error =
        subtract<double>(load_as_doubles(predictions + i), load_as_doubles(labels + i));
    store(out + i, squared ? multiply<double>(error, error) : magnitude(error));
  }
  for (; i < n; ++i) {
    const double error = double(predictions[i]) - double(labels[i]);
    out[i] = squared ? error * error : error < 0 ? -error : error;
  }
}

template <class T>
uint8_t match_as(const void* labels, const void* predictions, size_t n, uint8_t* __restrict out) {
  const T *const a = static_cast<const T*>(labels), *const b = static_cast<const T*>(predictions);
  uint8_t seen = 0;
  const auto compare = [&](size_t i) {
    if constexpr (kIsFloat<T>) {
      seen |= out[i] = ((a[i] != a[i]) | (b[i] != b[i])) ? kBadLabel : a[i] == b[i];
    } else {
      out[i] = a[i] == b[i];
    }
  };
  size_t i = 0;
  for (; i + kStretch <= n; i += kStretch) {
    for (size_t line = 0; line < sizeof(T); ++line)
      fetch_later(a + i, 2048 + 64 * line), fetch_later(b + i, 2048 + 64 * line);
    for (size_t k = 0; k < kStretch; ++k) compare(i + k);
  }
  for (; i < n; ++i) compare(i);
  return seen;
}

inline uint8_t match(DType dtype, const void* a, const void* b, size_t n, uint8_t* __restrict out) {
  switch (dtype) {
    case DType::kBool:
      for (size_t i = 0; i < n; ++i)
        out[i] = !static_cast<const uint8_t*>(a)[i] == !static_cast<const uint8_t*>(b)[i];
      return 0;
      // clang-format off
    case DType::kI8: case DType::kU8: return match_as<uint8_t>(a, b, n, out);
    case DType::kI16: case DType::kU16: return match_as<uint16_t>(a, b, n, out);
    case DType::kI32: case DType::kU32: return match_as<uint32_t>(a, b, n, out);
    case DType::kI64: case DType::kU64: return match_as<uint64_t>(a, b, n, out);
    case DType::kF32: return match_as<float>(a, b, n, out);
    default: return match_as<double>(a, b, n, out);
      // clang-format on
  }
}

}  // namespace pm::PM_TARGET

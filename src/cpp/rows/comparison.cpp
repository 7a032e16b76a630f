#include "rows/comparison.hpp"

#include <cmath>

#include "simd/dispatch.hpp"

namespace pm {
namespace {

const double* as_doubles(FlatValues values, size_t n, bool exact, double* scratch) {
  if (values.dtype == DType::kF64) return static_cast<const double*>(values.data);
  kernels().f64.convert(values.dtype, values.data, n, exact, scratch);
  return scratch;
}

bool is_long_integer(FlatValues values) {
  return values.dtype == DType::kI64 || values.dtype == DType::kU64;
}

// Modulo 2^16, which tells apart any whole numbers of 64 bits that round to the same float64.
uint16_t low_bits(FlatValues values, size_t i, double rounded) {
  if (is_long_integer(values)) return uint16_t(static_cast<const uint64_t*>(values.data)[i]);
  return uint16_t(int32_t(std::fmod(rounded, 0x1p16)));
}

}  // namespace

void write_errors(FlatValues labels, FlatValues predictions, size_t n, bool squared, double* out) {
  if (labels.dtype == DType::kF32 && predictions.dtype == DType::kF32) {
    return kernels().f32.errors(static_cast<const float*>(labels.data),
                                static_cast<const float*>(predictions.data), n, squared, out);
  }
  alignas(64) double scratch[kBlock];
  kernels().f64.errors(as_doubles(labels, n, true, scratch), as_doubles(predictions, n, true, out),
                       n, squared, out);
}

uint8_t write_matches(FlatValues labels, FlatValues predictions, size_t n, uint8_t* out) {
  const DType dtype = labels.dtype;
  if (dtype == predictions.dtype && dtype != DType::kF16 && dtype != DType::kBF16)
    return kernels().match(dtype, labels.data, predictions.data, n, out);
  alignas(64) double scratch[2][kBlock];
  const double* const a = as_doubles(labels, n, false, scratch[0]);
  const double* const b = as_doubles(predictions, n, false, scratch[1]);
  const uint8_t seen = kernels().match(DType::kF64, a, b, n, out);
  if (!is_long_integer(labels) && !is_long_integer(predictions)) return seen;
  const double* const whole = is_long_integer(labels) ? a : b;
  for (size_t i = 0; i < n; ++i) {
    if (PM_UNLIKELY(std::fabs(whole[i]) >= 0x1p53) && out[i] == 1)
      out[i] = low_bits(labels, i, whole[i]) == low_bits(predictions, i, whole[i]);
  }
  return seen;
}

}  // namespace pm

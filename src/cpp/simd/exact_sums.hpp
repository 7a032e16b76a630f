// Exact sums and products of signed float64 values, from float64 arithmetic that never rounds.
#pragma once

#include "simd/add.hpp"

namespace pm::PM_TARGET {

constexpr size_t kDoubles = kLanes<double>;
static_assert(kPadding % (4 * kDoubles) == 0);

PM_INLINE Vector magnitude(Vector values) { return without(values, splat(-0.0)); }

PM_INLINE double greatest_lane(Vector values) {
  return Lanes<double>(broadcast_max<double>(values)).at[0];
}

template <class F>
double copy_padded(const F* in, size_t n, double* out) {
  // Widening or adding 0 quiets a NaN that another thread has written, so `max` passes over it.
  const auto copy = [&](size_t i) {
    Vector values = load_as_doubles(in + i);
    if constexpr (sizeof(F) == 8) values = add<double>(values, splat(0.0));
    store(out + i, values);
    return magnitude(values);
  };
  Vector a = splat(0.0), b = a, c = a, d = a;
  size_t i = 0;
  for (; i + 4 * kDoubles <= n; i += 4 * kDoubles) {
    a = max<double>(copy(i), a), b = max<double>(copy(i + kDoubles), b);
    c = max<double>(copy(i + 2 * kDoubles), c), d = max<double>(copy(i + 3 * kDoubles), d);
  }
  for (; i < n; ++i) a = max<double>(magnitude(splat(out[i] = in[i] + 0.0)), a);
  for (; i % kPadding; ++i) out[i] = 0;
  return greatest_lane(max<double>(max<double>(a, b), max<double>(c, d)));
}

inline double least_magnitude(const double* values, size_t n) {
  // Zeros become NaN, which `max` passes over.
  const auto negated = [&](size_t i) {
    const Vector own = load(values + i);
    return either(either(own, splat(-0.0)), equal<double>(own, splat(0.0)));
  };
  Vector a = splat(-0x1p1023), b = a;
  for (size_t i = 0; i < n; i += 2 * kDoubles)
    a = max<double>(negated(i), a), b = max<double>(negated(i + kDoubles), b);
  return -greatest_lane(max<double>(a, b));
}

inline bool extract_digit(double* values, size_t n, int unit, int64_t* digit) {
  const Vector shifter = splat(shifter_bits(unit));
  Vector sums = splat(0u), rests = sums;
  size_t i = 0;
  for (; i < n; i += 4 * kDoubles) {
    Vector shifted[4], rest[4];
    for (size_t k = 0; k < 4; ++k) {
      const Vector own = load(values + i + k * kDoubles);
      shifted[k] = add<double>(own, shifter);
      rest[k] = subtract<double>(own, subtract<double>(shifted[k], shifter));
      store(values + i + k * kDoubles, rest[k]);
    }
    sums = add<uint64_t>(sums, add<uint64_t>(add<uint64_t>(shifted[0], shifted[1]),
                                             add<uint64_t>(shifted[2], shifted[3])));
    rests = either(rests, either(either(rest[0], rest[1]), either(rest[2], rest[3])));
  }
  uint64_t sum = 0;
  for (const uint64_t lane : Lanes<uint64_t>(sums).at) sum += lane;
  *digit = int64_t(sum - i * shifter_bits(unit));
  return any_bits(magnitude(rests));
}

inline bool extract_by_group(double* values, const uint32_t* groups, size_t n, int unit,
                             int low_unit, Digits* sums) {
  const Vector high_shifter = splat(shifter_bits(unit)),
               low_shifter = splat(shifter_bits(low_unit));
  const Vector leaving_a_row = splat(shifter_bits(low_unit) - (uint64_t{1} << kRowBit));
  Vector rests = splat(0u);
  alignas(64) Digits digits[kBlock];
  for (size_t i = 0; i < n; i += kDoubles) {
    Vector rest = load(values + i);
    const Vector high = add<double>(rest, high_shifter);
    rest = subtract<double>(rest, subtract<double>(high, high_shifter));
    const Vector low = add<double>(rest, low_shifter);
    rest = subtract<double>(rest, subtract<double>(low, low_shifter));
    store(values + i, rest), rests = either(rests, rest);
    store_interleaved(digits + i, subtract<uint64_t>(low, leaving_a_row),
                      subtract<uint64_t>(high, high_shifter));
  }
  for_each_row(groups, n, {}, [&](size_t row, size_t group, size_t copy) {
    add_pair(sums + 2 * group + copy % 2, digits + row);
  });
  return any_bits(magnitude(rests));
}

// Dekker's product, which needs no fused multiply-add.
inline void multiply_exactly(double* values, const double* factors, size_t n, double* errors) {
  const auto times = [](Vector a, Vector b) { return multiply<double>(a, b); };
  const auto plus = [](Vector a, Vector b) { return add<double>(a, b); };
  const auto minus = [](Vector a, Vector b) { return subtract<double>(a, b); };
  const auto upper_half = [&](Vector whole) {
    const Vector spread = times(whole, splat(0x1p27 + 1));
    return minus(spread, minus(spread, whole));
  };
  for (size_t i = 0; i < n || i % kPadding; i += kDoubles) {
    const Vector a = load(values + i), b = load(factors + i), product = times(a, b);
    store(values + i, product);
    if (!errors) continue;
    const Vector a1 = upper_half(a), a2 = minus(a, a1), b1 = upper_half(b), b2 = minus(b, b1);
    const Vector most = plus(plus(minus(times(a1, b1), product), times(a1, b2)), times(a2, b1));
    store(errors + i, plus(most, times(a2, b2)));
  }
}

}  // namespace pm::PM_TARGET

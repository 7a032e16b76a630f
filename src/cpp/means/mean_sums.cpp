#include "means/mean_sums.hpp"

#include <cfloat>
#include <cmath>

#include "rows/batch.hpp"

namespace pm {
namespace {

// Above the terms: 62 bits for the rows, and some for a row's several terms and for division.
constexpr int kSpareBits = 66;

struct Product {
  uint64_t low, high;
};

// Of two significands, which are below 2^53.
PM_INLINE Product product_of(uint64_t a, uint64_t b) {
  const uint64_t a0 = uint32_t(a), a1 = a >> 32, b0 = uint32_t(b), b1 = b >> 32;
  return {a * b, a1 * b1 + ((a0 * b1 + a1 * b0 + (a0 * b0 >> 32)) >> 32)};
}

}  // namespace

BitRange BitRange::of_rows(double least, double greatest, double least_weight,
                           double greatest_weight, bool weighted) {
  BitRange range{decompose(least).exponent, decompose(greatest).exponent + 53};
  if (!weighted) return range;
  const BitRange weights{decompose(least_weight).exponent,
                         decompose(greatest_weight).exponent + 53};
  range = {range.low + weights.low, range.end + weights.end};
  range += weights;
  return range;
}

void MeanSums::grow(size_t groups, const BitRange& more) {
  const size_t before = this->groups();
  groups = std::max(groups, before);
  BitRange range = range_;
  range += more;
  const int low = range.low >> 6;
  rows_.reserve(groups);
  sums_.use_window({low, ((range.end + kSpareBits) >> 6) - low + 1}, groups * kWidth);
  sums_.resize(groups * kWidth);
  std::fill_n(rows_.extend(groups - before), groups - before, 0);
  range_ = range;
}

void MeanSums::add_rows(const uint32_t* groups, const double* values, const double* weights,
                        size_t n) noexcept {
  // Copies, which the compiler need not load again after each store.
  const Window window = sums_.window();
  uint64_t *const limbs = sums_[0], *const rows = rows_.data();
  const int least_exponent = range_.low;
  for (size_t i = 0; i < n; ++i) {
    const size_t group = groups ? groups[i] : 0;
    const auto add = [&](size_t place, Decomposed term) {
      add_scaled(limbs + (group * kWidth + place) * size_t(window.limbs), window, term);
    };
    const size_t negative = bit_cast<uint64_t>(values[i]) >> 63;
    const double size = std::fabs(values[i]);
    const Decomposed weight = weights ? decompose(weights[i]) : Decomposed{1, 0};
    ++rows[group];
    add(kWeight, weight);
    if (PM_UNLIKELY(!(size <= DBL_MAX))) {
      add(kPlusInfinite + negative, weight);
      continue;
    }
    const Decomposed value = decompose(size);
    const int exponent = std::max(value.exponent + weight.exponent, least_exponent);  // for a 0
    if (!weights) {
      add(kAdded + negative, {value.significand, exponent});
      continue;
    }
    const Product product = product_of(value.significand, weight.significand);
    add(kAdded + negative, {product.low, exponent});
    add(kAdded + negative, {product.high, exponent + 64});
  }
}

void MeanSums::add_group(size_t group, const MeanSums& other, size_t other_group) noexcept {
  if (!other.rows_[other_group]) return;
  rows_[group] += other.rows_[other_group];
  const Window window = other.sums_.window();
  for (size_t place = 0; place < kWidth; ++place)
    add_limbs(sums_[group * kWidth + place] + (window.low - sums_.window().low),
              other.sums_[other_group * kWidth + place], window.limbs);
}

void MeanSums::add_digit(size_t group, Place place, int64_t digit, int unit) {
  if (!digit) return;
  const uint64_t size = digit < 0 ? 0 - uint64_t(digit) : uint64_t(digit);
  const BitRange own{unit, unit + bit_width(size)};
  if (own.low < range_.low || own.end > range_.end) grow(1, own);
  const size_t at = group * kWidth + place;
  if (digit > 0 || place == kAdded) return sums_.add(at + (digit < 0), {size, unit});
  // A weight's later digits correct its first, so they never take it below 0.
  Group term = {};
  add_scaled(term, sums_.window(), {size, unit});
  subtract_limbs(sums_[at], term, sums_.window().limbs, sums_[at]);
}

Mean MeanSums::mean_of(const uint64_t* group) const {
  const Window window = sums_.window();
  const auto at = [&](Place place) { return group + place * size_t(window.limbs); };
  const double weight = nearest(at(kWeight), window);
  if (weight == 0) return {kNaN, 0, 0};
  const bool above = bit_length(at(kPlusInfinite), window.limbs);
  const bool below = bit_length(at(kMinusInfinite), window.limbs);
  if (above || below) {
    const double total = above && below ? kNaN : above ? kInfinity<double> : -kInfinity<double>;
    return {total, total, weight};
  }
  uint64_t size[kMaxProductLimbs];
  const double sign = subtract_limbs(at(kAdded), at(kSubtracted), window.limbs, size) ? -1 : 1;
  return {sign * nearest_quotient(size, at(kWeight), window.limbs), sign * nearest(size, window),
          weight};
}

void MeanSums::without_each(const uint32_t* groups, size_t count, Mean* out) const {
  // No place overflows or falls below 0, so a group's places can be taken for one long number.
  const int limbs = int(kWidth) * sums_.window().limbs;
  Group all = {}, others;
  for (size_t i = 0; i < count; ++i) add_limbs(all, sums_[groups[i] * kWidth], limbs);
  for (size_t i = 0; i < count; ++i) {
    subtract_limbs(all, sums_[groups[i] * kWidth], limbs, others);
    out[i] = mean_of(others);
  }
}

void MeanSums::write_cancelled(size_t group, uint64_t* out) const {
  const int limbs = sums_.window().limbs;
  std::copy_n(sums_[group * kWidth], int(kWidth) * limbs, out);
  uint64_t *const added = out + int(kAdded) * limbs, *const subtracted = added + limbs;
  const bool negative = subtract_limbs(added, subtracted, limbs, added);
  std::fill_n(subtracted, limbs, 0);
  if (negative) std::swap_ranges(added, subtracted, subtracted);
}

Storing MeanSums::store(std::vector<uint32_t> groups) const {
  const Window own = sums_.window();
  Storing out;
  int low = own.limbs, top = -1;
  for (const uint32_t group : groups) {
    out.rows.append(&rows_[group], 1);
    Group limbs;
    write_cancelled(group, limbs);
    for (int k = 0; k < int(kWidth) * own.limbs; ++k)
      if (limbs[k]) low = std::min(low, k % own.limbs), top = std::max(top, k % own.limbs);
  }
  if (top < 0) low = top = -own.low;
  const int count = top - low + 1;
  out.window = {own.low + low, count};
  const TableShape shape{groups.size(), kWidth * size_t(count)};
  out.tables.push_back({"limbs", shape, [=, groups = std::move(groups)](Packer& packer) {
                          for (const uint32_t group : groups) {
                            Group limbs;
                            write_cancelled(group, limbs);
                            uint64_t* const row = packer.next_row();
                            for (int place = 0; place < int(kWidth); ++place)
                              std::copy_n(limbs + place * own.limbs + low, count,
                                          row + place * count);
                          }
                        }});
  return out;
}

MeanSums MeanSums::restored(const Stored& stored) {
  const size_t groups = stored.rows.size();
  require(stored.checked_sums(kProductLimbs) == groups * kWidth,
          "its sums do not match its groups");
  const auto [low, limbs] = stored.window;
  MeanSums made;
  made.grow(groups, {64 * low, 64 * (low + limbs)});
  for (size_t place = 0; place < groups * kWidth; ++place)
    std::copy_n(&stored.limbs[place * size_t(limbs)], limbs,
                made.sums_[place] + (low - made.sums_.window().low));
  made.rows_ = stored.rows;
  for (size_t group = 0; group < groups; ++group) made.check(group);
  return made;
}

// Whatever passes must still pass after any merge, so each bound is a sum over rows.
void MeanSums::check(size_t group) const {
  const Window window = sums_.window();
  const auto at = [&](Place place) { return sums_[group * kWidth + place]; };
  const auto length = [&](Place place) { return bit_length(at(place), window.limbs); };
  require((rows_[group] == 0) == (length(kWeight) == 0), "the sums do not match the rows");
  require(nearest(at(kWeight), window) <= double(rows_[group]) * kMaxWeight * 1.000001,
          "a sum exceeds what its rows can weigh");
  for (int k = 0; k < window.limbs; ++k) {
    const int finer = std::clamp(-1074 - 64 * (window.low + k), 0, 64);
    require(!at(kWeight)[k] || lowest_bit(at(kWeight)[k]) >= finer,
            "a sum is finer than any weight");
  }
  uint64_t finite[kMaxProductLimbs];
  require(!subtract_limbs(at(kWeight), at(kPlusInfinite), window.limbs, finite) &&
              !subtract_limbs(finite, at(kMinusInfinite), window.limbs, finite),
          "its infinite values weigh more than all its rows");
  require(!length(kAdded) || !length(kSubtracted), "a total has both signs");
  const Place total = length(kAdded) ? kAdded : kSubtracted;
  require(!length(total) || (bit_length(finite, window.limbs) &&
                             nearest_quotient(at(total), finite, window.limbs) <= DBL_MAX),
          "a mean exceeds every finite value");
}

}  // namespace pm

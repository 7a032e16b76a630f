#include "sums/tables.hpp"

#include "simd/dispatch.hpp"

namespace pm {
namespace {

// Past this, copies would take more memory than a crowded place's waiting is worth.
constexpr size_t kMaxCopiedPlaces = size_t{1} << 18;

size_t copies_for(size_t places) { return places <= kMaxCopiedPlaces ? kCopies : 1; }

// The distance between the copies that a block should use: 0 for one copy.
uint32_t copy_stride(const uint32_t* places, size_t n, size_t table_size) {
  return copies_for(table_size) > 1 && kernels().crowded(places, n) ? uint32_t(table_size) : 0;
}

}  // namespace

void CountTable::make_room(size_t rows) {
  if (empty())
    recent_ = Buffer<uint32_t>::zeros(places_ * (is_small() ? kSmallCopies : copies_for(places_)));
  used_copies_ = std::max(used_copies_, 1u);
  if ((recent_rows_ += rows) <= UINT32_MAX) return;
  Buffer<uint64_t> totals(places_);
  for (size_t place = 0; place < places_; ++place) totals[place] = (*this)[place];
  earlier_ = std::move(totals);
  std::fill_n(recent_.data(), recent_.size(), 0);
  recent_rows_ = rows;
}

void CountTable::add(const uint32_t* places, size_t n, const Lookahead& ahead) {
  make_room(n);
  const uint32_t stride = copy_stride(places, n, places_);
  if (stride) used_copies_ = std::max(used_copies_, kCopies);
  kernels().add_ones(places, n, stride, recent_.data(), ahead);
}

void CountTable::add_to(size_t place, uint32_t count) {
  make_room(count);
  recent_[place] += count;
}

uint64_t CountTable::operator[](size_t place) const {
  uint64_t count = earlier_.size() ? earlier_[place] : 0;
  for (size_t copy = 0; copy < used_copies_; ++copy) count += recent_[copy * places_ + place];
  return count;
}

bool WeightTable::make_room_in_digits(int low_bit, int end_bit, size_t rows) {
  // A carry passes over the whole table, which must stay small beside the rows between two.
  const int slack = 2 * kDigitBits - (end_bit - low_bit);
  if (slack < 0 || places_ > kDigitRows / 4) return false;
  if (!digits_.size() || low_bit < unit_ || end_bit > unit_ + 2 * kDigitBits) {
    if (digits_.size() && (rows_at_this_unit_ += rows) < digits_.size()) return false;
    carry();
    if (!digits_.size()) digits_ = Buffer<Digits>::zeros(places_ * kCopies);
    unit_ = std::max(low_bit - slack * 2 / 3, -1074);  // small outliers are the more common
    rows_at_this_unit_ = 0;
  }
  if (digit_rows_ + rows > kDigitRows) carry();
  digit_rows_ += rows, rows_at_this_unit_ += rows;
  return true;
}

template <class F>
void WeightTable::add_digits(const uint32_t* places, const F* weights, size_t n,
                             const Extent& extent, const Lookahead& ahead) {
  const uint32_t stride = copy_stride(places, n, places_);
  used_copies_ |= stride != 0;
  digit_extent_ += extent;
  kernels_for<F>().add_weights(places, weights, n, unit_, stride, digits_.data(), ahead);
}

template <class F>
void WeightTable::add(const uint32_t* places, const Block& block) {
  const F* const weights = static_cast<const F*>(block.weights);
  const size_t n = block.size;
  const Extent extent =
      Extent::of_weights(block.least_weight, block.greatest_weight, n, sizeof(F) == 8);
  if (make_room_in_digits(extent.low_bit, decompose(block.greatest_weight).exponent + 53, n))
    return add_digits(places, weights, n, extent, block.ahead);
  sums_.grow(places_, extent);
  for (size_t i = 0; i < n; ++i) {
    prefetch(sums_[places[std::min(i + 16, n - 1)]]);
    sums_.add(places[i], decompose(weights[i]));
  }
}

template void WeightTable::add<float>(const uint32_t*, const Block&);
template void WeightTable::add<double>(const uint32_t*, const Block&);

// The digits take the large values, and the few that are too small for them go one by one.
void WeightTable::add_values(const uint32_t* places, const double* values, size_t n) {
  constexpr int kLeastSpan = 2 * kDigitBits - 10;
  const double ceiling = bit_cast<double>(uint64_t{kernels().top_bits(values, n) + 1} << 32);
  const int end_bit = decompose(ceiling).exponent + 53;
  const bool in_digits = end_bit > -900 && make_room_in_digits(end_bit - kLeastSpan, end_bit, n);
  const double cut = in_digits ? power_of_two(unit_ + kValueBits) : 2 * ceiling;
  alignas(64) double large[kBlock];
  uint64_t small[kBlock / 64];
  kernels().sift(values, n, cut, large, small);
  const Extent extent{unit_, ceiling * double(n)};
  const bool one_place = !places || !std::memcmp(places, places + 1, (n - 1) * sizeof *places);
  if (in_digits && !one_place) add_digits(places, large, n, extent, {});
  if (in_digits && one_place) {
    const Digits total = kernels().sum_values(large, n, unit_);
    Digits& sum = digits_[places ? places[0] : 0];
    sum.low += total.low, sum.high += total.high;
    digit_extent_ += extent;
  }

  uint16_t rows[kBlock];
  size_t count = 0;
  double least = cut;
  for (size_t word = 0; 64 * word < n; ++word) {
    for (uint64_t flags = small[word]; flags; flags &= flags - 1) {
      const size_t row = rows[count++] = uint16_t(64 * word + size_t(lowest_bit(flags)));
      least = std::min(least, values[row]);
    }
  }
  if (!count) return;
  sums_.grow(places_, Extent::of_weights(least, cut, count, true));
  for (size_t k = 0; k < count; ++k)
    sums_.add(places ? places[rows[k]] : 0, decompose(rounded_value(values[rows[k]])));
}

void WeightTable::carry() {
  if (!digit_rows_) return;
  sums_.grow(places_, digit_extent_);
  // The bits below the weights' lowest are zero, and the sums have no room for them.
  const int low_bit = digit_extent_.low_bit;
  const auto add = [&](size_t place, int64_t digit, int exponent) {
    if (digit)
      sums_.add(place,
                {uint64_t(digit) >> std::max(low_bit - exponent, 0), std::max(exponent, low_bit)});
  };
  for (size_t place = 0; place < places_; ++place) {
    Digits total{0, 0};
    for (size_t copy = 0; copy < (used_copies_ ? kCopies : 1); ++copy) {
      const Digits part = std::exchange(digits_[copy * places_ + place], {0, 0});
      total = {total.low + part.low, total.high + part.high};
    }
    add(place, total.low & ((int64_t{1} << kDigitBits) - 1), unit_);
    add(place, total.high + (total.low >> kDigitBits), unit_ + kDigitBits);
  }
  digit_rows_ = 0, digit_extent_ = {}, used_copies_ = false;
}

}  // namespace pm

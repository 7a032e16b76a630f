#include "sums/tally.hpp"

#include "simd/dispatch.hpp"

namespace pm {
namespace {

// Past this, copies would take more memory than a crowded cell's waiting is worth.
constexpr size_t kMaxCopiedCells = size_t{1} << 18;

size_t copies_for(size_t cells) { return cells <= kMaxCopiedCells ? kCopies : 1; }

// The distance between the copies that a block should use: 0 for one copy.
uint32_t copy_stride(const uint32_t* cells, size_t n, size_t table_cells) {
  return copies_for(table_cells) > 1 && kernels().crowded(cells, n) ? uint32_t(table_cells) : 0;
}

}  // namespace

void CountTable::make_room(size_t rows) {
  if (empty()) recent_ = Buffer<uint32_t>::zeros(cells_ * copies_for(cells_));
  if ((recent_rows_ += rows) <= UINT32_MAX) return;
  Buffer<uint64_t> totals(cells_);
  for (size_t cell = 0; cell < cells_; ++cell) totals[cell] = (*this)[cell];
  earlier_ = std::move(totals);
  std::fill_n(recent_.data(), recent_.size(), 0);
  recent_rows_ = rows;
}

void CountTable::add(const uint32_t* cells, size_t n, const Lookahead& ahead) {
  make_room(n);
  const uint32_t stride = copy_stride(cells, n, cells_);
  used_copies_ |= stride != 0;
  kernels().add_ones(cells, n, stride, recent_.data(), ahead);
}

void CountTable::add_to(size_t cell, uint32_t count) {
  make_room(count);
  recent_[cell] += count;
}

uint64_t CountTable::operator[](size_t cell) const {
  uint64_t count = earlier_.size() ? earlier_[cell] : 0;
  for (size_t copy = 0; copy < (used_copies_ ? kCopies : 1); ++copy)
    count += recent_[copy * cells_ + cell];
  return count;
}

bool WeightTable::make_room_in_digits(int low_bit, int end_bit, size_t rows) {
  // A carry passes over the whole table, which must stay small beside the rows between two.
  const int slack = 2 * kDigitBits - (end_bit - low_bit);
  if (slack < 0 || cells_ > kDigitRows / 4) return false;
  if (!digits_.size() || low_bit < unit_ || end_bit > unit_ + 2 * kDigitBits) {
    if (digits_.size() && (rows_at_this_unit_ += rows) < digits_.size()) return false;
    carry();
    if (!digits_.size()) digits_ = Buffer<Digits>::zeros(cells_ * kCopies);
    unit_ = std::max(low_bit - slack * 2 / 3, -1074);  // small outliers are the more common
    rows_at_this_unit_ = 0;
  }
  if (digit_rows_ + rows > kDigitRows) carry();
  digit_rows_ += rows, rows_at_this_unit_ += rows;
  return true;
}

template <class F>
void WeightTable::add(const uint32_t* cells, const Block& block) {
  const F* const weights = static_cast<const F*>(block.weights);
  const size_t n = block.size;
  const Extent extent =
      Extent::of_weights(block.least_weight, block.greatest_weight, n, sizeof(F) == 8);
  if (make_room_in_digits(extent.low_bit, decompose(block.greatest_weight).exponent + 53, n)) {
    const uint32_t stride = copy_stride(cells, n, cells_);
    used_copies_ |= stride != 0;
    digit_extent_ += extent;
    return kernels_for<F>().add_weights(cells, weights, n, unit_, stride, digits_.data(),
                                        block.ahead);
  }
  sums_.make_room(cells_, extent);
  sums_.resize(cells_);
  for (size_t i = 0; i < n; ++i) {
    prefetch(sums_[cells[std::min(i + 16, n - 1)]]);
    sums_.add(cells[i], decompose(weights[i]));
  }
}

template void WeightTable::add<float>(const uint32_t*, const Block&);
template void WeightTable::add<double>(const uint32_t*, const Block&);

void WeightTable::carry() {
  if (!digit_rows_) return;
  sums_.make_room(cells_, digit_extent_);
  sums_.resize(cells_);
  // The bits below the weights' lowest are zero, and the sums have no room for them.
  const int low_bit = digit_extent_.low_bit;
  const auto add = [&](size_t cell, int64_t digit, int exponent) {
    if (digit)
      sums_.add(cell,
                {uint64_t(digit) >> std::max(low_bit - exponent, 0), std::max(exponent, low_bit)});
  };
  for (size_t cell = 0; cell < cells_; ++cell) {
    Digits total{0, 0};
    for (size_t copy = 0; copy < (used_copies_ ? kCopies : 1); ++copy) {
      const Digits part = std::exchange(digits_[copy * cells_ + cell], {0, 0});
      total = {total.low + part.low, total.high + part.high};
    }
    add(cell, total.low & ((int64_t{1} << kDigitBits) - 1), unit_);
    add(cell, total.high + (total.low >> kDigitBits), unit_ + kDigitBits);
  }
  digit_rows_ = 0, digit_extent_ = {}, used_copies_ = false;
}

Tally::Tally(const Batch& batch, size_t width, bool listed)
    : groups_(batch.group_count),
      width_(width),
      listed_(listed),
      weighted_(batch.weights.present),
      wide_(batch.wide_weights()),
      counts_(groups_ * width),
      weighted_rows_by_group_(groups_),
      weights_(groups_ * width) {}

void Tally::add(const Block& block, uint32_t* cells) {
  const size_t n = block.size;
  if (block.groups) kernels().add_groups(block.groups, n, uint32_t(width_), cells);
  if (listed_ ? !weighted_ : block.unit_weights()) {
    unit_rows_ += n;
    return listed_ ? listed_cells_.append(cells, n) : counts_.add(cells, n, block.ahead);
  }
  weighted_rows_ += n;
  if (listed_) {
    listed_extent_ += Extent::of_weights(block.least_weight, block.greatest_weight, n, wide_);
    listed_cells_.append(cells, n);
    kernels().f64.convert(wide_ ? DType::kF64 : DType::kF32, block.weights, n, false,
                          listed_weights_.extend(n));
    return;
  }
  wide_ ? weights_.add<double>(cells, block) : weights_.add<float>(cells, block);
  if (groups_ > 1) weighted_rows_by_group_.add(block.groups, n, {});
}

void Tally::add_counted(size_t cell, uint32_t rows) {
  unit_rows_ += rows;
  counts_.add_to(cell, rows);
}

Extent Tally::finish() {
  weights_.carry();
  Extent extent = Extent::of_count(unit_rows_);
  extent += listed_extent_;
  extent += weights_.sums().extent();
  return extent;
}

void Tally::commit(Sums& sums, uint64_t* rows, const uint32_t* slots) const noexcept {
  if (listed_) return commit_list(sums, rows, slots);
  for (size_t group = 0; group < groups_; ++group) {
    const size_t slot = slots ? slots[group] : group;
    for (size_t i = 0; i < width_ && !counts_.empty(); ++i) {
      const uint64_t count = counts_[group * width_ + i];
      sums.add_count(slot * width_ + i, count);
      rows[slot] += count;
    }
    if (!weighted_rows_) continue;
    sums.add(slot * width_, weights_.sums(), group * width_, width_);
    rows[slot] += groups_ > 1 ? weighted_rows_by_group_[group] : weighted_rows_;
  }
}

void Tally::commit_list(Sums& sums, uint64_t* rows, const uint32_t* slots) const noexcept {
  const size_t n = listed_cells_.size();
  const auto add = [&](size_t cell, size_t i) {
    if (!weighted_) return sums.add_count(cell, 1);
    sums.add(cell, wide_ ? decompose(listed_weights_[i]) : decompose(float(listed_weights_[i])));
  };
  if (groups_ == 1) {
    const size_t slot = slots ? slots[0] : 0;
    rows[slot] += n;
    for (size_t i = 0; i < n; ++i) add(slot * width_ + listed_cells_[i], i);
    return;
  }
  // Finding a block's cells first lets their cache misses overlap.
  for (size_t begin = 0; begin < n; begin += kBlock / 8) {
    size_t cells[kBlock / 8];
    const size_t count = std::min(kBlock / 8, n - begin);
    for (size_t i = 0; i < count; ++i) {
      const uint32_t group = listed_cells_[begin + i] / uint32_t(width_);
      const size_t slot = slots ? slots[group] : group;
      ++rows[slot];
      cells[i] = slot * width_ + listed_cells_[begin + i] % uint32_t(width_);
      prefetch(sums[cells[i]]);
    }
    for (size_t i = 0; i < count; ++i) add(cells[i], begin + i);
  }
}

}  // namespace pm

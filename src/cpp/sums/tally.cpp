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

void WeightTable::cover(int first, int end) {
  if (words_.size()) {
    if (first >= first_ && end <= end_) return;
    first = std::min(first, first_), end = std::max(end, end_);
  }
  const size_t stride = cells_ * copies_for(cells_);
  auto widened = Buffer<uint64_t>::zeros(size_t(end - first) * stride);
  for (size_t i = 0; i < words_.size(); ++i) {
    if (words_[i]) widened[size_t(first_ - first) * stride + i] = words_[i];  // zeros take no pages
  }
  words_ = std::move(widened);
  first_ = first, end_ = end;
}

void WeightTable::add(const uint32_t* cells, const Block& block, bool wide) {
  const auto plane = [&](double weight) {
    return Extent::of_weights(weight, weight, 1, wide).low_bit >> 5;
  };
  // A float64 spans two planes, and a word that overflows carries two planes up.
  cover(plane(block.least_weight), plane(block.greatest_weight) + (wide ? 2 : 1) + 2);
  const Planes planes{words_.data(), uint32_t(cells_ * copies_for(cells_)), first_};
  const uint32_t stride = copy_stride(cells, block.size, cells_);
  used_copies_ |= stride != 0;
  if (wide) {
    kernels().f64.add_weights(cells, static_cast<const double*>(block.weights), block.size, stride,
                              planes, block.ahead);
  } else {
    kernels().f32.add_weights(cells, static_cast<const float*>(block.weights), block.size, stride,
                              planes, block.ahead);
  }
}

void WeightTable::add_into(Sums& sums, size_t to, size_t first, size_t count) const noexcept {
  const size_t stride = cells_ * copies_for(cells_);
  for (int plane = first_; plane < end_; ++plane) {
    for (size_t copy = 0; copy < (used_copies_ ? kCopies : 1); ++copy) {
      const uint64_t* words =
          words_.data() + size_t(plane - first_) * stride + copy * cells_ + first;
      for (size_t i = 0; i < count; ++i) {
        if (words[i]) sums.add(to + i, {words[i], 32 * plane});
      }
    }
  }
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
  weights_extent_ +=
      Extent::of_weights(block.least_weight, block.greatest_weight, n, wide_ || listed_);
  if (listed_) {
    listed_cells_.append(cells, n);
    kernels().f64.convert(wide_ ? DType::kF64 : DType::kF32, block.weights, n, false,
                          listed_weights_.extend(n));
    return;
  }
  weights_.add(cells, block, wide_);
  if (groups_ > 1) weighted_rows_by_group_.add(block.groups, n, {});
}

void Tally::add_counted(size_t cell, uint32_t rows) {
  unit_rows_ += rows;
  counts_.add_to(cell, rows);
}

Extent Tally::extent() const {
  Extent extent = Extent::of_count(unit_rows_);
  extent += weights_extent_;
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
    weights_.add_into(sums, slot * width_, group * width_, width_);
    rows[slot] += groups_ > 1 ? weighted_rows_by_group_[group] : weighted_rows_;
  }
}

void Tally::commit_list(Sums& sums, uint64_t* rows, const uint32_t* slots) const noexcept {
  const size_t n = listed_cells_.size();
  const auto add = [&](size_t cell, size_t i) {
    weighted_ ? sums.add(cell, decompose(listed_weights_[i])) : sums.add_count(cell, 1);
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

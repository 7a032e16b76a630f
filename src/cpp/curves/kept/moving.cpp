#include <numeric>

#include "curves/kept/kept_rows.hpp"
#include "sums/tables.hpp"

namespace pm {
namespace {

// Calls move(from, to) for each column.
template <class Move>
void for_each_column(const RowColumns& from, const RowColumns& to, Move move) {
  from.scores.visit([&](auto* own) { move(own, static_cast<decltype(own)>(to.scores.data)); });
  move(from.marks, to.marks);
  from.weights.visit([&](auto* own) { move(own, static_cast<decltype(own)>(to.weights.data)); });
  if (from.units) move(from.units, to.units);
}

// Calls use(first, slices, n) with the slices of a block of rows. A row that does not count is in
// the slice after the last.
template <class Use>
void for_each_block(const RowColumns& rows, const uint32_t* slices, uint32_t count, Use use) {
  for (size_t first = 0; first < rows.size; first += kBlock) {
    const size_t n = std::min(kBlock, rows.size - first);
    const uint8_t* const marks = rows.marks + first;
    alignas(64) uint32_t own[kBlock];
    for (size_t i = 0; i < n; ++i)
      own[i] = std::min(slices[first + i] | (0u - (marks[i] > 1)), count);
    rows.weights.visit([&](const auto* weights) {
      for (size_t i = 0; i < n; ++i) own[i] = weights[first + i] == 0 ? count : own[i];
    });
    use(first, own, n);
  }
}

}  // namespace

void count_by_slice(const RowColumns& rows, const uint32_t* slices, uint32_t count,
                    int64_t* sizes) {
  CountTable all(size_t{count} + 1);
  for_each_block(rows, slices, count,
                 [&](size_t, const uint32_t* own, size_t n) { all.add(own, n, {}); });
  for (size_t slice = 0; slice < count; ++slice) sizes[slice] = int64_t(all[slice]);
}

void split_by_slice(const RowColumns& rows, const uint32_t* slices, uint32_t count,
                    const int64_t* sizes, const RowColumns& to) {
  std::vector<size_t> next(size_t{count} + 1);
  std::partial_sum(sizes, sizes + count, next.begin() + 1);
  for_each_block(rows, slices, count, [&](size_t first, const uint32_t* own, size_t n) {
    size_t places[kBlock];
    for (size_t i = 0; i < n; ++i) places[i] = next[own[i]]++;
    for_each_column(rows, to, [&, size = to.size](const auto* from, auto* out) {
      for (size_t i = 0; i < n; ++i) {
        if (places[i] >= size) continue;
        out[places[i]] = from[first + i];
        // The processor does not foresee so many streams of writes.
        prefetch(out + std::min(places[i] + 64 / sizeof *out, size));
      }
    });
  });
}

void copy_pieces(const RowColumns& rows, Pieces pieces, const int64_t* places,
                 const RowColumns& to) {
  for_each_column(rows, to, [&](const auto* from, auto* out) {
    for (size_t i = 0; i < pieces.count; ++i)
      std::copy_n(from + pieces.starts[i], pieces.sizes[i], out + places[i]);
  });
}

}  // namespace pm

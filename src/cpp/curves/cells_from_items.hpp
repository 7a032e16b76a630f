// Turns unsorted parts of items into cells.
#pragma once

#include <limits>

#include "curves/cells.hpp"
#include "curves/partition.hpp"
#include "curves/radix_sort.hpp"

namespace pm {

// Items of one sign.
template <class Item>
struct ItemRange {
  Item* items;
  size_t size;
  bool negative;

  double score(size_t i) const { return items[i].score(negative); }
};

template <class Item>
PM_INLINE void add_item(Sums& sums, size_t cell, const Item& item) {
  if constexpr (Item::kWeighted) {
    sums.add(2 * cell + item.label(), item.weight());
  } else {
    ++sums[0][2 * cell + item.label()];
  }
}

template <class Item>
size_t count_distinct(const ItemRange<Item>& sorted) {
  size_t distinct = 1;
  for (size_t i = 1; i < sorted.size; ++i)
    distinct += sorted.items[i].key() != sorted.items[i - 1].key();
  return distinct;
}

// Writes one cell for each distinct score, from cell `first` on.
template <class Item>
void write_distinct(const ItemRange<Item>& sorted, size_t first, size_t distinct, Cells& cells) {
  cells.sums.clear(2 * first, 2 * distinct);
  uint64_t* const keys = cells.keys.data();
  auto previous = sorted.items[0].key();
  for (size_t i = 0, n = sorted.size, cell = first; i < n; ++i) {
    const Item item = sorted.items[i];
    cell += std::exchange(previous, item.key()) != item.key();
    keys[cell] = ordered(sorted.score(i));
    add_item(cells.sums, cell, item);
  }
}

template <class Item>
Cells room_for(const ItemRange<Item>& range, size_t size, size_t max_points, int level) {
  const ItemWeights weights = measure_weights(range.items, range.size);
  Cells cells(max_points, level);
  cells.unit_weights = weights.all_one;
  cells.make_room(size, weights.extent);
  cells.resize_uninitialised(size);
  return cells;
}

// At a known level, the cells that a range can reach are often few enough to fill without a sort.
template <class Item>
std::optional<Cells> bin_densely(const ItemRange<Item>& range, size_t max_points, int level) {
  if (level == 0 || level == kMaxLevel) return {};
  Item least = range.items[0], greatest = least;
  for (size_t i = 1; i < range.size; ++i) {
    least.packed = std::min(least.packed, range.items[i].packed);
    greatest.packed = std::max(greatest.packed, range.items[i].packed);
  }
  const uint64_t low = cell_key(least.score(range.negative), level);
  const uint64_t last = (cell_key(greatest.score(range.negative), level) - low) >> (level - 1);
  if (last > std::min<uint64_t>(2 * range.size, 1 << 20)) return {};

  const size_t slots = size_t(last) + 1;
  Cells cells = room_for(range, slots, max_points, level);
  cells.sums.clear(0, 2 * slots);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Span* const spans = cells.spans.data();
  std::fill_n(spans, slots, Span{kInfinity, -kInfinity});
  const BinPlan<double> plan{low, level - 1, uint32_t(last)};
  for (size_t begin = 0; begin < range.size; begin += kBlock) {
    const size_t n = std::min(kBlock, range.size - begin);
    alignas(64) double scores[kBlock];
    alignas(64) uint32_t bins[kBlock];
    for (size_t i = 0; i < n; ++i) scores[i] = range.score(begin + i);
    kernels().f64.bins(plan, scores, n, bins);
    for (size_t i = 0, lift = !range.negative; i < n; ++i) {
      spans[bins[i] - lift].include({scores[i], scores[i]});
      add_item(cells.sums, bins[i] - lift, range.items[begin + i]);
    }
  }
  size_t kept = 0;
  for (size_t slot = 0; slot < slots; ++slot) {
    cells.keys[kept] = low + (uint64_t{slot} << (level - 1));
    spans[kept] = spans[slot];
    cells.sums.copy_pair(2 * kept, 2 * slot);
    kept += spans[slot].least != kInfinity;
  }
  cells.resize_uninitialised(kept);
  cells.fit();
  return cells;
}

// `level` is one that the curve is already known to need.
template <class Item>
Cells cells_of_range(const ItemRange<Item>& range, size_t max_points, int level,
                     Buffer<Item>& scratch, Job& job) {
  if (auto binned = bin_densely(range, max_points, level)) return std::move(*binned);
  sort_by_score(range.items, range.size, scratch, job);
  // A bounded curve takes its scores in pieces, so that it never holds a cell for each.
  const size_t piece = max_points ? std::max<size_t>(2 * max_points, 1 << 16) : range.size;
  Runs runs;
  for (size_t begin = 0; begin < range.size; begin += piece) {
    const ItemRange<Item> sorted{range.items + begin, std::min(piece, range.size - begin),
                                 range.negative};
    const size_t distinct = count_distinct(sorted);
    Cells cells = room_for(sorted, distinct, max_points, 0);
    write_distinct(sorted, 0, distinct, cells);
    for (size_t i = 0; i < cells.spans.size(); ++i) {
      const double score = from_ordered<double>(cells.keys[i]);
      cells.spans[i] = {score, score};
    }
    cells.coarsen(level);
    cells.fit();
    if (range.size <= piece) return cells;
    runs.make_room(1);
    runs.push(std::move(cells));
  }
  return runs.take_settled();
}

template <class Item>
ItemRange<Item> range_of(ScoreParts<Item>& split, size_t index) {
  const Part& part = split.parts[index];
  return {&split.items[part.begin], part.size(), split.negative(part)};
}

// Counts the distinct scores first, so that all threads can write into one result.
template <class Item>
Cells exact_cells(ScoreParts<Item>& split, Job& job) {
  const size_t parts = split.parts.size();
  std::vector<size_t> starts(parts + 1);
  std::vector<ItemWeights> weights(parts);
  for_each_part(split, job, [&](size_t index, Buffer<Item>& scratch) {
    const ItemRange<Item> range = range_of(split, index);
    sort_by_score(range.items, range.size, scratch, job);
    starts[index + 1] = count_distinct(range);
    weights[index] = measure_weights(range.items, range.size);
  });
  Cells cells(0, 0);
  Extent extent;
  for (size_t index = 0; index < parts; ++index) {
    starts[index + 1] += starts[index];
    extent += weights[index].extent;
    cells.unit_weights &= weights[index].all_one;
  }
  cells.make_room(starts[parts], extent);
  cells.resize_uninitialised(starts[parts]);
  for_each_part(split, job, [&](size_t index, Buffer<Item>&) {
    write_distinct(range_of(split, index), starts[index], starts[index + 1] - starts[index], cells);
  });
  return cells;
}

template <class Item>
Cells bounded_cells(ScoreParts<Item>& split, size_t max_points, int level, Job& job) {
  std::vector<Cells> pieces(split.parts.size(), Cells(max_points, level));
  for_each_part(split, job, [&](size_t index, Buffer<Item>& scratch) {
    pieces[index] = cells_of_range(range_of(split, index), max_points, level, scratch, job);
  });
  Cells cells(max_points, level);
  for (Cells& piece : pieces) cells.absorb(piece);
  return cells;
}

}  // namespace pm

// Sorts parts of items and turns them into cells.
#pragma once

#include "curves/sorting/partition.hpp"
#include "curves/sorting/radix_sort.hpp"
#include "curves/state/cells.hpp"

namespace pm {

// Items of one sign.
template <class Item>
struct ItemRange {
  Item* items;
  size_t size;
  bool negative;

  // Calls visit(item, score, key): the key is `ordered` at level 0, and else `stretched`, unmasked.
  template <class Visit>
  PM_INLINE void for_each(bool stretch, Visit visit) const {
    for (size_t begin = 0; begin < size; begin += kBlock) {
      const size_t n = std::min(kBlock, size - begin);
      alignas(64) Bits<typename Item::Score> packed[kBlock];
      alignas(64) double scores[kBlock];
      alignas(64) uint64_t keys[kBlock];
      for (size_t i = 0; i < n; ++i) packed[i] = items[begin + i].packed;
      kernels_for<typename Item::Score>().unpack(packed, n, negative, stretch, scores, keys);
      for (size_t i = 0; i < n; ++i) visit(items[begin + i], scores[i], keys[i]);
    }
  }
};

// What sorted ranges need in order to be written as cells.
struct Survey {
  Census census;
  ItemWeights weights;
};

template <class Item>
Survey sort_and_survey(const ItemRange<Item>& range, bool bounded, Buffer<Item>& scratch,
                       Job& job) {
  const Item* const items = range.items;
  sort_by_score(range.items, range.size, scratch, job);
  Survey survey{{}, measure_weights(items, range.size)};
  size_t distinct = 1;
  for (size_t i = 1; i < range.size; ++i) distinct += items[i].key() != items[i - 1].key();
  survey.census.cells = distinct;
  if (!bounded) return survey;
  uint64_t previous = stretched(double(items[0].score(range.negative)));
  size_t apart = 0;
  range.for_each(true, [&](const Item&, double, uint64_t key) {
    ++survey.census.apart_up_to[bit_width((previous ^ key) | 1)];  // the 1 spares a branch
    apart += std::exchange(previous, key) != key;
  });
  survey.census.apart_up_to[1] -= range.size - apart;
  survey.census.apart_up_to[0] = distinct - 1 - apart;
  return survey;
}

// Writes `count` cells from `first` on. No branch asks whether an item starts a new cell.
template <class Item>
void write_cells(const ItemRange<Item>& sorted, size_t first, size_t count, Cells& cells) {
  cells.sums.clear(2 * first, 2 * count);
  uint64_t* const keys = cells.keys.data();
  uint64_t* const limbs = cells.sums[0];
  Span* const spans = cells.spans.data();
  const Window window = cells.sums.window();
  const uint64_t mask = cells.level ? level_mask(cells.level) : ~uint64_t{0};
  uint64_t previous = ~cell_key(sorted.items[0].score(sorted.negative), cells.level);
  size_t cell = first - 1;
  double least = 0;
  sorted.for_each(cells.level, [&](const Item& item, double score, uint64_t key) {
    const bool starts = std::exchange(previous, key & mask) != (key & mask);
    keys[cell += starts] = previous;
    if (spans) {
      const double candidates[2] = {least, score};
      spans[cell] = {least = candidates[starts], score};
    }
    if constexpr (Item::kWeighted) {
      add_scaled(limbs + (2 * cell + item.label()) * size_t(window.limbs), window, item.weight());
    } else {
      ++limbs[2 * cell + item.label()];
    }
  });
}

// `ranges` ascend, and `level` is one that the curve is already known to need. each(run) must call
// run(index, scratch) for every range, on any threads.
template <class Item, class Each>
Cells cells_of_ranges(const std::vector<ItemRange<Item>>& ranges, size_t max_points, int level,
                      Job& job, Each each) {
  std::vector<Survey> surveys(ranges.size());
  each([&](size_t index, Buffer<Item>& scratch) {
    surveys[index] = sort_and_survey(ranges[index], max_points, scratch, job);
  });
  // Ranges may share their end cells, so only the cells inside them are certain.
  Census certain{1, {}};
  Extent extent;
  Cells cells(max_points, level);
  for (const Survey& survey : surveys) {
    certain.cells += survey.census.cells - 1;
    for (int at = 0; at < kMaxLevel; ++at) certain.apart_up_to[at] += survey.census.apart_up_to[at];
    extent += survey.weights.extent;
    cells.unit_weights &= survey.weights.all_one;
  }
  for (const ItemRange<Item>& range : ranges) cells.rows += range.size;
  if (max_points) cells.level = std::max(level, certain.lowest_level_for(max_points));
  std::vector<size_t> starts{0};
  for (const Survey& survey : surveys)
    starts.push_back(starts.back() + survey.census.cells_at(cells.level));
  cells.make_room(starts.back(), extent);
  cells.resize_uninitialised(starts.back());
  each([&](size_t index, Buffer<Item>&) {
    write_cells(ranges[index], starts[index], starts[index + 1] - starts[index], cells);
  });
  if (cells.level && ranges.size() > 1) cells.join_at(cells.level);
  cells.fit();
  return cells;
}

template <class Item>
Cells cells_by_sorting(const Batch& batch, size_t max_points, int level, Job& job) {
  ScoreParts<Item> split = partition_by_score<Item>(batch, job);
  std::vector<ItemRange<Item>> ranges;
  for (const Part& part : split.parts)
    ranges.push_back({&split.items[part.begin], part.size(), split.negative(part)});
  return cells_of_ranges(ranges, max_points, level, job,
                         [&](auto run) { for_each_part(split, job, run); });
}

}  // namespace pm

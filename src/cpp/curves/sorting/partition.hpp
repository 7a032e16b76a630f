// The first pass of the sort: from the caller's arrays straight to parts that each fit a cache and
// can be finished on any thread.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "curves/sorting/items.hpp"
#include "sums/tables.hpp"

namespace pm {

struct Part {
  size_t begin, end;
  uint32_t first_bin;

  size_t size() const { return end - begin; }
};

template <class Item>
struct Partition {
  Buffer<Item> items;
  std::vector<Part> parts;  // in the order of their bins; none is empty
};

// How neighbouring bins are joined into parts.
struct PartRule {
  size_t bins;
  size_t target_size;   // 0 keeps every bin apart
  size_t boundary = 0;  // this bin is never joined with a lower one
};

// Enough parts to fit the second-level cache, but few enough to write to all at once.
constexpr size_t target_part_size(size_t rows) { return std::max<size_t>(rows / 384, 8192); }

// find_bins(block, out) gives each row's bin. make_items(block) returns something to index by row.
// `reader` is a `Reader`, or reads like one.
template <class Item, class Rows, class FindBins, class MakeItems>
Partition<Item> partition(const Rows& reader, const PartRule& rule, Job& job, FindBins find_bins,
                          MakeItems make_items) {
  const size_t rows = reader.rows();
  const size_t workers = std::min(Job::workers_for(rows), rows / rule.bins + 1);
  const size_t slices = std::max(workers, (rows >> 31) + 1);
  const auto read_slices = [&](auto&& visit) {
    reader.guard([&] {
      job.parallel(slices, workers, [&](size_t slice, size_t) {
        const size_t share = rows / slices + 1;
        reader.read(std::min(rows, slice * share), std::min(rows, (slice + 1) * share),
                    [&](const auto& block) {
                      alignas(64) uint32_t bins[kBlock];
                      find_bins(block, bins);
                      visit(slice, block, bins);
                    });
      });
    });
  };

  Partition<Item> result;
  result.items.reserve(rows);
  std::vector<CountTable> counts(slices, CountTable(rule.bins));
  read_slices([&](size_t slice, const auto& block, const uint32_t* bins) {
    counts[slice].add(bins, block.size, block.ahead);
  });

  std::vector<Part>& parts = result.parts;
  Buffer<uint32_t> part_of(rule.bins);
  std::vector<std::vector<size_t>> sizes(slices);
  size_t kept = 0;
  for (size_t bin = 0; bin < rule.bins; ++bin) {
    size_t count = 0;
    for (const auto& slice : counts) count += slice[bin];
    const bool joins = !parts.empty() && parts.back().size() + count <= rule.target_size &&
                       (bin < rule.boundary || parts.back().first_bin >= rule.boundary);
    if (count && !joins) {
      parts.push_back({kept, kept, uint32_t(bin)});
      for (auto& slice : sizes) slice.push_back(0);
    }
    part_of[bin] = uint32_t(std::max<size_t>(parts.size(), 1) - 1);
    if (!count) continue;
    parts.back().end = kept += count;
    for (size_t slice = 0; slice < slices; ++slice) sizes[slice].back() += counts[slice][bin];
  }
  result.items.resize(kept);
  if (!kept) return result;

  struct Cursor {
    Item *next, *end;
  };
  std::vector<std::vector<Cursor>> cursors(slices);
  Item* next = result.items.data();
  for (size_t part = 0; part < parts.size(); ++part) {
    for (size_t slice = 0; slice < slices; next += sizes[slice++][part])
      cursors[slice].push_back({next, next + sizes[slice][part]});
  }
  read_slices([&](size_t slice, const auto& block, uint32_t* bins) {
    const auto items = make_items(block);
    Cursor* const own = cursors[slice].data();
    const uint32_t* const part = part_of.data();
    for (size_t i = 0, n = block.size; i < n; ++i) bins[i] = part[bins[i]];
    for (size_t i = 0, n = block.size; i < n; ++i) {
      Cursor& cursor = own[bins[i]];
      Item* const place = cursor.next;
      if (PM_UNLIKELY(place == cursor.end)) throw InputChanged{};
      cursor.next = place + 1;
      *place = items[i];
      prefetch(reinterpret_cast<const char*>(place) + 64);
    }
  });
  for (const auto& slice : cursors) {
    for (const Cursor& cursor : slice) {
      if (cursor.next != cursor.end) throw InputChanged{};
    }
  }
  return result;
}

// Items in parts of ascending score, none of which holds both signs.
template <class Item>
struct ScoreParts : Partition<Item> {
  size_t first_nonnegative_bin;

  bool negative(const Part& part) const { return part.first_bin < first_nonnegative_bin; }
};

// Even bins over the range of a sample's keys: at most 2^most_bits, of about 2^row_bits rows or
// more.
template <class F, class Rows, class KeyOf>
BinPlan<F> plan_bins(const Rows& reader, KeyOf key_of, int most_bits = 13, int row_bits = 7) {
  constexpr size_t kSpots = 128, kRowsPerSpot = 8;
  const size_t rows = reader.rows();
  std::vector<Bits<F>> sample;
  reader.guard([&] {
    for (size_t spot = 0; spot < kSpots && rows > target_part_size(0); ++spot) {
      const size_t begin = (rows - kRowsPerSpot) / (kSpots - 1) * spot;
      reader.read(begin, begin + kRowsPerSpot, [&](const auto& block) {
        for (size_t i = 0; i < block.size; ++i) sample.push_back(key_of(block, i));
      });
    }
  });
  if (sample.empty()) return {0, 0, 0};
  std::sort(sample.begin(), sample.end());
  const size_t outliers = sample.size() / 256;
  const Bits<F> low = sample[outliers], span = sample[sample.size() - 1 - outliers] - low;
  const int shift = std::max(bit_width(span) - std::min(bit_width(rows) - row_bits, most_bits), 0);
  return {low, shift, uint32_t(span >> shift) + 1};
}

template <class Item>
ScoreParts<Item> partition_by_score(const Batch& batch, Job& job) {
  using F = typename Item::Score;
  const Reader reader(batch, format_for<Item>(), job);
  const BinPlan<F> plan = plan_bins<F>(
      reader, [](const Block& block, size_t i) { return stretched(scores_of<F>(block)[i]); });
  const F zero = 0;
  uint32_t bin_of_zero;
  kernels_for<F>().bins(plan, &zero, 1, &bin_of_zero);
  const PartRule rule{size_t{plan.last} + 2, target_part_size(reader.rows()), bin_of_zero};
  const auto find_bins = [&](const Block& block, uint32_t* bins) {
    kernels_for<F>().bins(plan, scores_of<F>(block), block.size, bins);
  };
  return {partition<Item>(reader, rule, job, find_bins,
                          [](const Block& block) { return BlockItems<Item>(block); }),
          bin_of_zero};
}

// Calls run(index, scratch) for every part, the largest first so that threads finish together.
// The scratch is a buffer of items, unless another type is named.
template <class Scratch = void, class Item, class Run>
void for_each_part(const Partition<Item>& partition, Job& job, Run&& run) {
  const std::vector<Part>& parts = partition.parts;
  const size_t workers = Job::workers_for(8 * partition.items.size());
  std::vector<size_t> order(parts.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  if (workers > 1)
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return parts[a].size() > parts[b].size(); });
  std::vector<std::conditional_t<std::is_void_v<Scratch>, Buffer<Item>, Scratch>> scratch(workers);
  job.parallel(parts.size(), workers,
               [&](size_t task, size_t worker) { run(order[task], scratch[worker]); });
}

}  // namespace pm

#include "curves/stream/cell_table.hpp"

#include "curves/sorting/items.hpp"
#include "curves/sorting/radix_sort.hpp"

namespace pm {
namespace {

constexpr size_t kChunk = size_t{1} << 17;   // rows that are added at once
constexpr size_t kSample = size_t{1} << 15;  // the more new keys a rise sees, the fewer follow
constexpr uint64_t kNoKey = UINT64_MAX;
// An empty entry of the directory names this page, whose key no score has.
constexpr uint16_t kNoPage = CellTable::kMostPages;

// A thread keeps to its own pages from batch to batch, so that they stay in its cache.
struct Owner {
  size_t number, mask;

  bool has(size_t page) const { return (page / 32 & mask) == number; }
};

template <class Run>
void for_each_owner(size_t rows, Job& job, Run run) {
  const size_t owners = std::min<size_t>(Job::workers_for(2 * rows), 2);
  job.parallel(
      owners, owners, [&](size_t number, size_t) { run(Owner{number, owners - 1}); },
      /*in_stretches=*/true);
}

template <class F>
void add_block(const uint32_t* cells, const F* scores, const uint8_t* labels, const F* weights,
               size_t n, Owner owner, Cells& to) {
  uint16_t rows[kBlock];
  size_t count = 0;
  for (size_t i = 0; i < n; ++i)
    rows[count] = uint16_t(i), count += owner.has(cells[i] / kPageCells);
  Span* const spans = to.spans.data();
  const Window window = to.sums.window();
  uint64_t* const limbs = to.sums[0];
  // Calls add(row, place of its sum).
  const auto for_each_row = [&](auto add) {
    for (size_t k = 0; k < count; ++k) {
      const size_t i = rows[k], cell = cells[i];
      const double score = scores[i] + 0.0;
      spans[cell].include({score, score});
      add(i, 2 * cell + labels[i]);
    }
  };
  if (!weights && window == Window{})
    return for_each_row([=](size_t, size_t place) { ++limbs[place]; });
  const auto width = size_t(window.limbs);
  for_each_row([=](size_t, size_t place) { prefetch(limbs + place * width); });
  for (size_t k = 0; k < count; ++k) {
    const size_t i = rows[k];
    add_scaled(limbs + (2 * size_t{cells[i]} + labels[i]) * width, window,
               weights ? decompose(weights[i]) : Decomposed{1, 0});
  }
}

}  // namespace

void CellTable::reserve(const Extent& more) {
  const Window before = cells_.sums.window();
  cells_.spans.reserve(kMostCells);
  cells_.sums.make_room(2 * kMostCells, more);
  if (!(cells_.sums.window() == before)) std::fill(stale_.begin(), stale_.end(), uint8_t{1});
  order_.reserve(kMostPages), page_sums_.reserve(kMostPages), stale_.reserve(kMostPages);
  page_keys_.resize(kMostPages + 1, kNoKey);
  directory_.resize(size_t{1} << kDirectoryBits, kNoPage);
}

// The entry of the directory that has this page, or that is free for it.
size_t CellTable::entry_of(uint64_t page_key) const {
  size_t entry = home_of(page_key);
  while (directory_[entry] != kNoPage && page_keys_[directory_[entry]] != page_key)
    entry = (entry + 1) % (size_t{1} << kDirectoryBits);
  return entry;
}

uint32_t CellTable::find(uint64_t key) noexcept {
  const uint64_t page_key = key >> kPageBits;
  const size_t entry = entry_of(page_key);
  if (directory_[entry] == kNoPage) {
    if (order_.size() == kMostPages) return kFull;
    const auto page = directory_[entry] = uint16_t(order_.size());
    page_keys_[page] = page_key;
    size_t place = 0;  // by bisection without a branch, which would be wrong half the time
    for (size_t step = size_t{1} << bit_width(page) >> 1; step; step /= 2) {
      const size_t probe = std::min(place + step, size_t{page});
      place = page_keys_[order_[probe - 1]] < page_key ? probe : place;
    }
    order_.insert(order_.begin() + std::ptrdiff_t(place), page);
    page_sums_.emplace_back(), stale_.push_back(1);
    std::fill_n(cells_.spans.extend(kPageCells), kPageCells,
                Span{kInfinity<double>, -kInfinity<double>});
    cells_.sums.resize(2 * cells_.spans.size());
  }
  return uint32_t(directory_[entry] * kPageCells + key % kPageCells);
}

template <class F>
bool CellTable::look_up(const F* scores, size_t n, uint32_t* cells) const {
  alignas(64) uint64_t keys[kBlock];
  kernels_for<F>().cell_keys(scores, n, cells_.level - 1, keys);
  const uint16_t* const directory = directory_.data();
  const uint64_t* const page_keys = page_keys_.data();
  bool complete = true;
  for (size_t i = 0; i < n; ++i) {
    const uint64_t page_key = keys[i] >> kPageBits;
    size_t page = directory[home_of(page_key)];
    if (PM_UNLIKELY(page_keys[page] != page_key)) {
      if ((page = directory[entry_of(page_key)]) == kNoPage) {
        cells[i] = kFull, complete = false;
        continue;
      }
    }
    cells[i] = uint32_t(page * kPageCells + keys[i] % kPageCells);
  }
  return complete;
}

template <class F>
bool CellTable::place(const F* scores, size_t n, uint32_t* cells, Job& job) {
  bool complete[kChunk / kBlock];
  job.parallel_ranges(n, kBlock, Job::workers_for(2 * n), [&](size_t begin, size_t end, size_t) {
    complete[begin / kBlock] = look_up(scores + begin, end - begin, cells + begin);
  });
  for (size_t begin = 0; begin < n; begin += kBlock) {
    const size_t end = std::min(n, begin + kBlock);
    // Earlier blocks have made most of the pages that were missing.
    if (complete[begin / kBlock] || (begin && look_up(scores + begin, end - begin, cells + begin)))
      continue;
    for (size_t i = begin; i < end; ++i) {
      if (cells[i] == kFull &&
          (cells[i] = find(stretched(scores[i] + 0.0) >> (cells_.level - 1))) == kFull)
        return false;
    }
  }
  return true;
}

template <class F>
void CellTable::add_rows(const Batch& rows, size_t& done, Job& job) {
  // An empty table is about to rise many levels, which a few rows find out as well as many.
  const size_t n = std::min(rows.rows() - done, order_.empty() ? kSample / 2 : kChunk);
  const F* const scores = reinterpret_cast<const F*>(rows.scores.data) + done;
  const auto* const labels = reinterpret_cast<const uint8_t*>(rows.labels.data) + done;
  const F* const weights =
      rows.weights.present ? reinterpret_cast<const F*>(rows.weights.data) + done : nullptr;
  F least = 1, greatest = 1;
  for (size_t begin = 0; weights && begin < n; begin += kBlock) {
    F copy[kBlock], low, high;
    kernels_for<F>().extremes(weights + begin, std::min(kBlock, n - begin), copy, &low, &high);
    least = begin ? std::min(least, low) : low, greatest = begin ? std::max(greatest, high) : high;
  }
  const bool counts = least == 1 && greatest == 1;
  reserve(counts ? Extent::of_count(n) : Extent::of_weights(least, greatest, n, sizeof(F) == 8));
  Buffer<uint32_t> places(n);
  while (!place(scores, n, places.data(), job)) {
    Buffer<uint64_t> keys;
    for (size_t i = 0; i < n && keys.size() < kSample; ++i) {
      if (places[i] == kFull) *keys.extend(1) = stretched(scores[i] + 0.0);
    }
    rise_for(std::move(keys), cells_.level, job);
  }

  if (n > 4 * kMostPages) std::fill(stale_.begin(), stale_.end(), uint8_t{1});
  for (size_t i = 0; i < n && n <= 4 * kMostPages; ++i) stale_[places[i] / kPageCells] = 1;
  Job unstoppable;
  for_each_owner(n, unstoppable, [&](Owner owner) {
    for (size_t begin = 0; begin < n; begin += kBlock) {
      add_block(&places[begin], scores + begin, labels + begin, counts ? nullptr : weights + begin,
                std::min(kBlock, n - begin), owner, cells_);
    }
  });
  cells_.rows += n, cells_.unit_weights &= counts;
  done += n, unread_rows_ += n;
}

void CellTable::add(const Batch& rows, size_t& done, Job& job) {
  while (done < rows.rows()) {
    job.checkpoint();
    needs_wide_items(rows) ? add_rows<double>(rows, done, job) : add_rows<float>(rows, done, job);
  }
}

void CellTable::add(const Cells& other, Job& job) {
  Buffer<uint64_t> keys(other.size());
  for (size_t i = 0; i < other.size(); ++i) keys[i] = stretched(other.span(i).least);
  reserve(other.sums.extent());
  rise_for(std::move(keys), std::max(cells_.level, other.level), job);
  insert(other);
  cells_.rows += other.rows, cells_.unit_weights &= other.unit_weights;
}

void CellTable::rise_for(Buffer<uint64_t> keys, int level, Job& job) {
  for (size_t i = 0; i < keys.size(); ++i) keys[i] >>= kPageBits;
  for (const size_t page : order_) *keys.extend(1) = page_keys_[page] << (cells_.level - 1);
  if (!keys.size()) return;
  Buffer<uint64_t> scratch;
  radix_sort(keys.data(), keys.size(), [](uint64_t key) { return key; }, scratch, job);
  Census census{keys.size(), {}};
  for (size_t i = 1; i < keys.size(); ++i) ++census.apart_up_to[bit_width(keys[i - 1] ^ keys[i])];
  level = std::max(level, census.lowest_level_for(kMostPages));
  if (level == cells_.level) return;

  const Cells before = occupied(job);
  std::fill(directory_.begin(), directory_.end(), kNoPage);
  order_.clear(), page_sums_.clear(), stale_.clear();
  cells_.spans.resize(0), cells_.sums.resize(0);
  cells_.level = level;
  insert(before);
}

void CellTable::insert(const Cells& other) noexcept {
  uint64_t last_page_key = kNoKey;
  for (size_t i = 0, first = 0; i < other.size(); ++i) {
    const uint64_t key = stretched(other.span(i).least) >> (cells_.level - 1);
    if (std::exchange(last_page_key, key >> kPageBits) != key >> kPageBits)
      stale_[(first = find(key - key % kPageCells)) / kPageCells] = 1;
    const size_t cell = first + key % kPageCells;
    cells_.spans[cell].include(other.span(i));
    cells_.sums.add(2 * cell, other.sums, 2 * i, 2);
  }
}

// In ascending order, with their keys unset.
Cells CellTable::occupied(Job& job) const {
  job.checkpoint();
  Cells found(kMostCells, cells_.level);
  found.rows = cells_.rows, found.unit_weights = cells_.unit_weights;
  const size_t most = size_t(std::min<uint64_t>(cells_.spans.size(), cells_.rows)) + 1;
  found.make_room(most, cells_.sums.extent());
  const size_t width = 2 * size_t(cells_.sums.window().limbs);
  size_t size = 0;
  for (const size_t page : order_) {
    for (size_t cell = page * kPageCells; cell < (page + 1) * kPageCells; ++cell) {
      const Span span = found.spans[size] = cells_.spans[cell];
      uint64_t* const to = found.sums[2 * size];
      const uint64_t* const from = cells_.sums[2 * cell];
      for (size_t k = 0; k < width; k += 2) to[k] = from[k], to[k + 1] = from[k + 1];
      size += span.least <= span.greatest;
    }
  }
  found.resize_uninitialised(size);
  return found;
}

Cells CellTable::cells(Job& job) const {
  Cells found = occupied(job);
  uint64_t differing = 0;
  bool resolved = true;
  for (size_t i = 0; i < found.size(); ++i) {
    const Span span = found.spans[i];
    differing |= stretched(span.least) ^ stretched(span.greatest);
    resolved &= span.least == span.greatest;
  }
  found.level = resolved ? 0 : bit_width(differing) + 1;
  if (!resolved) found.max_points = found.size();
  for (size_t i = 0; i < found.size(); ++i)
    found.keys[i] = cell_key(found.spans[i].least, found.level);
  if (resolved) found.spans = {};
  return found;
}

Area CellTable::answer(Question question, Job& job) {
  const Pages pages(cells_);
  for_each_owner(std::exchange(unread_rows_, 0), job, [&](Owner owner) {
    uint16_t listed[kMostPages + 1];
    size_t count = 0;
    for (size_t page = 0; page < stale_.size(); ++page) {
      if (owner.has(page)) listed[count] = uint16_t(page), count += stale_[page];
    }
    for (size_t k = 0; k < count; ++k) page_sums_[listed[k]] = pages.sums_of(listed[k]);
  });
  std::fill(stale_.begin(), stale_.end(), uint8_t{0});
  return pm::answer(question, pages, page_sums_, order_,
                    /*exactly=*/order_.size() <= kMostPages / 16);
}

}  // namespace pm

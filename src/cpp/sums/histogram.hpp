// Exact sums in a fixed number of cells for each group. Every change is all or nothing.
#pragma once

#include <functional>

#include "saved/stored.hpp"
#include "sums/tally.hpp"

namespace pm {

// Cell numbers are 32 bits wide, and 2^29 cells take 4 GB without weights.
constexpr size_t kMaxCells = size_t{1} << 29;
constexpr size_t kMaxGroups = 10'000'000;

// Which groups of a state receive those of a batch or of another state.
struct Destination {
  const uint32_t* slots = nullptr;  // null: the same numbers
  size_t groups = 1;                // that the state needs for them

  size_t operator[](size_t group) const { return slots ? slots[group] : group; }
};

// Throws std::length_error past kMaxGroups.
void check_group_count(size_t groups);

class Histogram {
 public:
  Histogram(size_t width, size_t groups);

  size_t width() const { return width_; }
  size_t groups() const { return rows_.size(); }
  uint64_t rows(size_t group) const { return rows_[group]; }
  uint64_t total_rows() const { return total_rows_; }
  const Sums& sums() const { return sums_; }

  // place(block, tally) finds the cell of each row within its group and adds it to the tally.
  void add(const Batch& batch, const Destination& to, Job& job,
           const std::function<void(const Block&, Tally&)>& place);
  void merge(const Histogram& other, const Destination& to);

  Storing store(std::vector<uint32_t> groups) const;
  void restore(const Stored& stored);

 private:
  void check_size(size_t groups) const;
  void grow(size_t groups, const Extent& more);

  size_t width_;
  uint64_t total_rows_ = 0;
  Sums sums_;
  Buffer<uint64_t> rows_;
};

}  // namespace pm

// Exact sums in a fixed number of buckets for each group. Every change is all or nothing.
#pragma once

#include <functional>

#include "saved/stored.hpp"
#include "sums/tally.hpp"

namespace pm {

// Places are 32 bits wide, and 2^29 places take 4 GB without weights.
constexpr size_t kMaxSums = size_t{1} << 29;
constexpr size_t kMaxGroups = 10'000'000;

// Throws std::length_error past kMaxGroups.
void check_group_count(size_t groups);

// The state of counters whose buckets are known beforehand.
class Histogram {
 public:
  Histogram(const Layout& layout, size_t groups);

  size_t groups() const { return rows_.size(); }
  uint64_t rows(size_t group, Job&) const { return rows_[group]; }
  uint64_t total_rows() const { return total_rows_; }
  size_t load() const { return sums_.size() / 2; }
  const Layout& layout() const { return layout_; }
  const Sums& sums() const { return sums_; }

  void merge(const Histogram& other, const Destination& to, Job&);
  Storing store(std::vector<uint32_t> groups, Job&) const;
  void restore(const Stored& stored);

 protected:
  // add_block(block, tally) finds the bucket of each row and adds it to the tally.
  void add(const Batch& batch, const Destination& to, Job& job,
           const std::function<void(const Block&, Tally&)>& add_block);

 private:
  void check_size(size_t groups) const;
  void grow(size_t groups, const Extent& more);

  Layout layout_;
  uint64_t total_rows_ = 0;
  Sums sums_;
  Buffer<uint64_t> rows_;
};

}  // namespace pm

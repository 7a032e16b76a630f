// What one worker has counted so far, kept apart from the state until the whole batch is good.
#pragma once

#include <vector>

#include "rows/reader.hpp"
#include "sums/sums.hpp"

namespace pm {

// Copies of a table that lie a multiple of 4 kB apart would stall each other's loads.
constexpr size_t padded(size_t cells) { return cells % 64 ? cells : cells + 20; }

// Rows by cell, in 32 bits to stay in cache.
class CountTable {
 public:
  explicit CountTable(size_t cells) : cells_(padded(cells)) {}

  void add(const uint32_t* cells, size_t n, const Lookahead& ahead);
  void add_to(size_t cell, uint32_t count);
  bool empty() const { return !recent_.size(); }
  uint64_t operator[](size_t cell) const;

 private:
  void make_room(size_t rows);

  size_t cells_;
  uint64_t recent_rows_ = 0;
  bool used_copies_ = false;
  Buffer<uint32_t> recent_;
  Buffer<uint64_t> earlier_;
};

// Weights by cell. A block's weights usually span few enough bits to be added as `Digits`, which
// are carried into exact sums now and then. Any other block goes to those sums row by row.
class WeightTable {
 public:
  explicit WeightTable(size_t cells) : cells_(padded(cells)) {}

  template <class F>
  void add(const uint32_t* cells, const Block& block);
  // Brings `sums` up to date.
  void carry();
  const Sums& sums() const { return sums_; }

 private:
  bool make_room_in_digits(int low_bit, int end_bit, size_t rows);

  size_t cells_;
  Sums sums_;
  Buffer<Digits> digits_;
  int unit_ = 0;
  bool used_copies_ = false;
  size_t digit_rows_ = 0, rows_at_this_unit_ = 0;
  Extent digit_extent_;
};

// A batch with few rows for its cells is only listed, so that its cost follows the rows and not
// the size of the state. Any other fills tables.
class Tally {
 public:
  Tally(const Batch& batch, size_t width, bool listed);

  // `cells` are places within the row's group, and are overwritten.
  void add(const Block& block, uint32_t* cells);
  // For unweighted rows without groups that the caller has already counted. Needs tables.
  void add_counted(size_t cell, uint32_t rows);

  bool listed() const { return listed_; }
  uint64_t rows() const { return unit_rows_ + weighted_rows_; }
  // Call once all rows are added. Returns the room that `commit` needs.
  Extent finish();

  // `slots` maps the batch's groups to those of `sums` and `rows`; null means the same numbers.
  void commit(Sums& sums, uint64_t* rows, const uint32_t* slots) const noexcept;

 private:
  void commit_list(Sums& sums, uint64_t* rows, const uint32_t* slots) const noexcept;

  size_t groups_, width_;
  bool listed_, weighted_, wide_;
  uint64_t unit_rows_ = 0, weighted_rows_ = 0;
  Extent listed_extent_;
  Buffer<uint32_t> listed_cells_;
  Buffer<double> listed_weights_;
  CountTable counts_, weighted_rows_by_group_;
  WeightTable weights_;
};

}  // namespace pm

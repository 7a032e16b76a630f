// What one worker has counted so far, kept apart from the state until the whole batch is good.
#pragma once

#include <vector>

#include "sums/tables.hpp"

namespace pm {

// The sum over a bucket's rows of weight^power times one of the values that come with each row.
struct Term {
  static constexpr size_t kOne = SIZE_MAX;  // in place of a value

  size_t value;         // below the number of terms
  int power;            // 1 or 2
  bool pooled = false;  // all of it goes to the first bucket, which is faster; alike for one value
};

// What a group's sums are: buckets, each of which holds the weight of its negatives, that of its
// positives, and then any further terms. A sum's index among them all is its place.
struct Layout {
  size_t buckets;
  const Term* terms = nullptr;
  size_t term_count = 0;

  size_t per_bucket() const { return 2 + term_count; }
  size_t width() const { return buckets * per_bucket(); }
};

// Which groups of a state receive those of a batch or of another state.
struct Destination {
  const uint32_t* targets = nullptr;  // null: the same numbers
  size_t groups = 1;                  // that the state needs for them

  size_t operator[](size_t group) const { return targets ? targets[group] : group; }
};

// A batch with few rows for its places is only listed, so that its cost follows the rows and not
// the size of the state. Any other fills tables.
class alignas(128) Tally {  // workers must not write to one cache line
 public:
  Tally(const Batch& batch, const Layout& layout, bool listed);

  // places[i] is 2 * bucket + label, and is overwritten. A layout with terms needs `values`: for
  // each that a term names, an array with one for each row, or null if those are all 0.
  void add(const Block& block, uint32_t* places, const double* const* values = nullptr);
  // For unweighted rows without terms that the caller has counted. Needs tables.
  void add_counted(size_t place, uint32_t rows);
  // The same, by way of `CountTable::add_with`, if the table is small.
  bool has_small_table() const { return counts_.is_small(); }
  template <class Add>
  void add_with(size_t rows, Add add) {
    counts_.add_with(rows, add);
    unit_rows_ += rows;
  }

  bool listed() const { return listed_; }
  uint64_t rows() const { return unit_rows_ + weighted_rows_; }
  // Call once all rows are added. Returns the room that `commit` needs.
  Extent finish();

  void commit(Sums& sums, uint64_t* rows, Destination to) const noexcept;

 private:
  void add_weights(const Block& block, const uint32_t* places);
  void add_terms(const Block& block, uint32_t* places, const double* const* values);
  void list_term(size_t term, const double* products, size_t n);
  void commit_terms(Sums& sums, size_t bucket, size_t first) const noexcept;
  void commit_list(Sums& sums, uint64_t* rows, Destination to) const noexcept;

  size_t groups_;
  Layout layout_;
  bool listed_, weighted_, wide_, repeats_;
  uint64_t unit_rows_ = 0, weighted_rows_ = 0;
  Extent listed_extent_;
  Buffer<uint32_t> listed_places_;
  Buffer<double> listed_weights_;
  std::vector<Buffer<double>> listed_terms_;  // by row; those past the end of one are 0
  CountTable counts_, weighted_rows_by_group_;
  WeightTable weights_;
  // Without weights, terms of one value are equal, so those rows are added once for each value.
  std::vector<WeightTable> terms_, unit_values_;
};

}  // namespace pm

// One worker's running totals, in forms that are faster to add to than exact sums.
#pragma once

#include "rows/reader.hpp"
#include "sums/sums.hpp"

namespace pm {

// Copies of a table that lie a multiple of 4 kB apart would stall each other's loads.
constexpr size_t padded(size_t places) { return places % 64 ? places : places + 20; }

// Rows by place, in 32 bits to stay in cache.
class CountTable {
 public:
  explicit CountTable(size_t places) : places_(padded(places)) {}

  void add(const uint32_t* places, size_t n, const Lookahead& ahead);
  void add_to(size_t place, uint32_t count);
  // True if kSmallCopies of it fit the first-level cache.
  bool is_small() const { return places_ * kSmallCopies * sizeof(uint32_t) <= 32 << 10; }
  // For a small table: add(copy_stride, counts) adds `rows` rows to its copies.
  template <class Add>
  void add_with(size_t rows, Add add) {
    make_room(rows);
    used_copies_ = kSmallCopies;
    add(uint32_t(places_), recent_.data());
  }
  bool empty() const { return !used_copies_; }
  uint64_t operator[](size_t place) const;

 private:
  void make_room(size_t rows);

  size_t places_;
  uint64_t recent_rows_ = 0;
  uint32_t used_copies_ = 0;
  Buffer<uint32_t> recent_;
  Buffer<uint64_t> earlier_;
};

// Weights by place. A block's weights usually span few enough bits to be added as `Digits`, which
// are carried into exact sums now and then. Any other block goes to those sums row by row.
class WeightTable {
 public:
  explicit WeightTable(size_t places) : places_(padded(places)) {}

  template <class F>
  void add(const uint32_t* places, const Block& block);
  // Values that are not negative, each rounded to kValueBits. They may lie any distance apart.
  // Without `places`, all go to the first.
  void add_values(const uint32_t* places, const double* values, size_t n);
  // Brings `sums` up to date.
  void carry();
  const Sums& sums() const { return sums_; }

 private:
  bool make_room_in_digits(int low_bit, int end_bit, size_t rows);
  template <class F>
  void add_digits(const uint32_t* places, const F* weights, size_t n, const Extent& extent,
                  const Lookahead& ahead);

  size_t places_;
  Sums sums_;
  Buffer<Digits> digits_;
  int unit_ = 0;
  bool used_copies_ = false;
  size_t digit_rows_ = 0, rows_at_this_unit_ = 0;
  Extent digit_extent_;
};

}  // namespace pm

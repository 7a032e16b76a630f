// What a group's sums are: buckets, each of which holds the weight of its negatives, that of its
// positives, and then any further terms. A sum's index among them all is its place.
#pragma once

#include "base/portable.hpp"

namespace pm {

// The sum over a bucket's rows of weight^power times one of the values that come with each row.
struct Term {
  static constexpr size_t kOne = SIZE_MAX;  // in place of a value

  size_t value;         // below the number of terms
  int power;            // 1 or 2
  bool pooled = false;  // all of it goes to the first bucket, which is faster; alike for one value
};

struct Layout {
  size_t buckets;
  const Term* terms = nullptr;
  size_t term_count = 0;

  size_t per_bucket() const { return 2 + term_count; }
  size_t width() const { return buckets * per_bucket(); }
};

}  // namespace pm

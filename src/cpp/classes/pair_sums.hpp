// Exact sums for the pairs of true and predicted class that occur, in an open hash table.
#pragma once

#include <tuple>

#include "sums/sums.hpp"

namespace pm {

struct Pair {
  uint32_t group, truth, prediction;

  auto tied() const { return std::tie(group, truth, prediction); }
  bool operator==(const Pair& other) const { return tied() == other.tied(); }
  bool operator<(const Pair& other) const { return tied() < other.tied(); }
};

class PairSums {
 public:
  size_t size() const { return pairs_.size(); }
  const Pair& pair(size_t place) const { return pairs_[place]; }
  const Sums& sums() const { return sums_; }
  Sums& sums() { return sums_; }

  // For `more` new pairs and for `extent`. What follows within that room cannot fail.
  void make_room(size_t more, const Extent& extent);
  // A new pair starts at zero.
  size_t place_of(Pair pair) noexcept;
  // Makes its own room. Quicker, but the pairs can then only be gone through, not looked up.
  size_t append(Pair pair);
  // Worth calling some rows before `place_of`.
  void announce(Pair pair) const { prefetch(&slots_[first_slot(pair)]); }

 private:
  size_t first_slot(Pair pair) const;
  uint32_t& slot_of(Pair pair);

  Buffer<Pair> pairs_;
  Sums sums_;
  Buffer<uint32_t> slots_;  // a place plus 1, or 0
  int shift_ = 0;
};

}  // namespace pm

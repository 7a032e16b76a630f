// Exact sums for the pairs of true and predicted class that occur, in an open hash table.
#pragma once

#include <stdexcept>
#include <tuple>

#include "classes/key_index.hpp"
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
  void make_room(size_t more, const Extent& extent) {
    const size_t most = size() + more;
    if (most > INT32_MAX)
      throw std::length_error("a counter holds at most 2**31 pairs of true and predicted class");
    pairs_.reserve(most);
    sums_.make_room(most, extent);
    if (2 * most < slots_.size()) return;
    const int bits = bit_width(2 * most) + (most == 0);
    slots_ = Buffer<uint32_t>::zeros(size_t{1} << bits);
    shift_ = 64 - bits;
    for (uint32_t place = 0; place < size(); ++place) slot_of(pairs_[place]) = place + 1;
  }

  // A new pair starts at zero.
  size_t place_of(Pair pair) noexcept {
    uint32_t& slot = slot_of(pair);
    if (!slot) {
      *pairs_.extend(1) = pair;
      sums_.resize(size());
      slot = uint32_t(size());
    }
    return slot - 1;
  }

  // Makes its own room. Quicker, but the pairs can then only be gone through, not looked up.
  size_t append(Pair pair) {
    sums_.make_room(size() + 1, {});
    *pairs_.extend(1) = pair;
    sums_.resize(size());
    return size() - 1;
  }

  // Worth calling some rows before `place_of`.
  void announce(Pair pair) const { prefetch(&slots_[first_slot(pair)]); }

 private:
  size_t first_slot(Pair pair) const {
    return size_t(mix((uint64_t{pair.truth} << 32 | pair.prediction) + mix(pair.group)) >> shift_);
  }

  uint32_t& slot_of(Pair pair) {
    size_t slot = first_slot(pair);
    while (slots_[slot] && !(pairs_[slots_[slot] - 1] == pair))
      slot = (slot + 1) & (slots_.size() - 1);
    return slots_[slot];
  }

  Buffer<Pair> pairs_;
  Sums sums_;
  Buffer<uint32_t> slots_;  // a place plus 1, or 0
  int shift_ = 0;
};

}  // namespace pm

#include "classes/pair_sums.hpp"

#include <stdexcept>

#include "classes/key_index.hpp"

namespace pm {

size_t PairSums::first_slot(Pair pair) const {
  return size_t(mix((uint64_t{pair.truth} << 32 | pair.prediction) + mix(pair.group)) >> shift_);
}

uint32_t& PairSums::slot_of(Pair pair) {
  size_t slot = first_slot(pair);
  while (slots_[slot] && !(pairs_[slots_[slot] - 1] == pair))
    slot = (slot + 1) & (slots_.size() - 1);
  return slots_[slot];
}

void PairSums::make_room(size_t more, const Extent& extent) {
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

size_t PairSums::place_of(Pair pair) noexcept {
  uint32_t& slot = slot_of(pair);
  if (!slot) {
    *pairs_.extend(1) = pair;
    sums_.resize(size());
    slot = uint32_t(size());
  }
  return slot - 1;
}

size_t PairSums::append(Pair pair) {
  sums_.make_room(size() + 1, {});
  *pairs_.extend(1) = pair;
  sums_.resize(size());
  return size() - 1;
}

}  // namespace pm

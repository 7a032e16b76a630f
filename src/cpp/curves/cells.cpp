#include "curves/cells.hpp"

namespace pm {
namespace {

// The first of keys[from, size) that is not below `key`, in time logarithmic in the distance.
size_t gallop(const uint64_t* keys, size_t from, size_t size, uint64_t key) {
  size_t step = 1;
  for (; from + step <= size && keys[from + step - 1] < key; step *= 2) from += step;
  for (step /= 2; step; step /= 2)
    from += from + step <= size && keys[from + step - 1] < key ? step : 0;
  return from;
}

}  // namespace

void Cells::make_room(size_t size, const Extent& more) {
  keys.reserve(size);
  if (max_points) spans.reserve(size);
  sums.make_room(2 * size, more);
}

void Cells::resize_uninitialised(size_t size) noexcept {
  keys.resize(size);
  if (max_points) spans.resize(size);
  sums.resize_uninitialised(2 * size);
}

void Cells::move(size_t to, size_t from, size_t count) noexcept {
  if (to == from || !count) return;
  std::memmove(&keys[to], &keys[from], count * sizeof(uint64_t));
  if (max_points) std::memmove(&spans[to], &spans[from], count * sizeof(Span));
  sums.move(2 * to, 2 * from, 2 * count);
}

void Cells::absorb(Cells& other) {
  Buffer<size_t> places(other.size());
  make_room(size() + other.size(), other.sums.extent());
  coarsen(other.level);
  other.coarsen(level);

  size_t end = size(), added = 0;
  for (size_t j = 0, i = 0; j < other.size(); ++j) {
    places[j] = i = gallop(keys.data(), i, end, other.keys[j]);
    const bool found = i < end && keys[i] == other.keys[j];
    added += !found, i += found;
  }
  resize_uninitialised(end + added);
  // From the top down, so that every cell moves once.
  for (size_t j = other.size(); j--;) {
    size_t i = places[j];
    if (i == end || keys[i] != other.keys[j]) {
      move(i + added, i, end - i);
      end = i;
      i += --added;
      keys[i] = other.keys[j];
      if (max_points) spans[i] = other.spans[j];
      sums.clear(2 * i, 2);
    }
    if (max_points) spans[i].include(other.spans[j]);
    sums.add(2 * i, other.sums, 2 * j, 2);
  }
  unit_weights &= other.unit_weights;
  fit();
}

void Cells::fit() noexcept {
  if (!max_points || size() <= max_points) return;
  // Neighbours stay apart up to the level of the highest bit in which their keys differ.
  size_t apart_up_to[kMaxLevel] = {};
  const auto key = [&](size_t i) { return level ? keys[i] : stretched(spans[i].least); };
  for (size_t i = 1; i < size(); ++i) ++apart_up_to[bit_width(key(i - 1) ^ key(i))];
  int to_level = 0;
  for (size_t cells = size(); cells > max_points;) cells -= apart_up_to[to_level++];
  coarsen(to_level);
  keys.release_slack(), spans.release_slack(), sums.release_slack();
}

void Cells::coarsen(int to_level) noexcept {
  if (to_level <= level) return;
  size_t kept = 0;
  for (size_t i = 0; i < size(); ++i) {
    const uint64_t key = (level ? keys[i] : stretched(spans[i].least)) & level_mask(to_level);
    if (kept && keys[kept - 1] == key) {
      spans[kept - 1].greatest = spans[i].greatest;
      sums.add(2 * (kept - 1), sums, 2 * i, 2);
    } else {
      keys[kept] = key, spans[kept] = spans[i];
      sums.copy_pair(2 * kept++, 2 * i);
    }
  }
  resize_uninitialised(kept);
  level = to_level;
}

size_t Runs::cells() const {
  size_t total = 0;
  for (const Cells& run : runs_) total += run.size();
  return total;
}

void Runs::make_room(size_t count) {
  compact();
  runs_.reserve(runs_.size() + count);
}

void Runs::take(Runs& other) noexcept {
  if (runs_.empty()) runs_.swap(other.runs_);
  for (Cells& run : other.runs_) push(std::move(run));
  other.runs_.clear();
}

void Runs::merge_while(bool always) {
  while (runs_.size() > 1) {
    Cells &top = runs_.back(), &below = runs_[runs_.size() - 2];
    if (!always && 2 * top.size() < below.size()) return;
    if (top.size() > below.size()) std::swap(top, below);
    below.absorb(top);
    runs_.pop_back();
  }
}

Cells Runs::take_settled() {
  settle();
  Cells only = std::move(runs_.back());
  runs_.clear();
  return only;
}

}  // namespace pm

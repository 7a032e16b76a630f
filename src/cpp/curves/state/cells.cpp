#include "curves/state/cells.hpp"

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

// Adds a cell's two sums.
PM_INLINE void add_pair(uint64_t* sums, const uint64_t* terms, int limbs) {
  uint64_t carry = 0;
  for (int k = 0; k < 2 * limbs; ++k) carry = add_limb(sums[k], terms[k], k == limbs ? 0 : carry);
}

}  // namespace

void Cells::make_room(size_t size, const Extent& more) {
  keys.reserve(size);
  if (level) spans.reserve(size);
  sums.make_room(2 * size, more);
}

void Cells::resize_uninitialised(size_t size) noexcept {
  keys.resize(size);
  if (level) spans.resize(size);
  sums.resize_uninitialised(2 * size);
}

void Cells::move(size_t to, size_t from, size_t count) noexcept {
  if (to == from || !count) return;
  std::memmove(&keys[to], &keys[from], count * sizeof(uint64_t));
  if (level) std::memmove(&spans[to], &spans[from], count * sizeof(Span));
  sums.move(2 * to, 2 * from, 2 * count);
}

void Cells::absorb(Cells& other, Job& job) {
  if (other.level > level) join_at(other.level);
  if (level > other.level) other.join_at(level);
  unit_weights &= other.unit_weights;
  // Moving cells cannot be stopped halfway, so very many go in a few steps.
  const size_t step = std::max(size_t{1} << 21, other.size() / 8);
  for (Extent more = other.sums.extent(); other.size(); more = {}) {
    job.checkpoint();
    absorb_from(other, other.size() - std::min(step, other.size()), more);
  }
  rows += std::exchange(other.rows, 0);
  fit();
}

// Takes the cells of `other` from `first` on.
void Cells::absorb_from(Cells& other, size_t first, const Extent& more) {
  Buffer<size_t> places(other.size() - first);
  size_t end = size(), added = 0;
  for (size_t j = first, i = 0; j < other.size(); ++j) {
    bool found = i < end && keys[i] == other.keys[j];
    if (!found) {
      i = gallop(keys.data(), i, end, other.keys[j]);
      found = i < end && keys[i] == other.keys[j];
    }
    places[j - first] = i;
    added += !found, i += found;
  }
  make_room(end + added, more);
  other.sums.use_window(sums.window());

  resize_uninitialised(end + added);
  with_limb_count(sums.window(), [&](auto limbs) {
    // From the top down, so that every cell moves once.
    for (size_t j = other.size(); j-- > first;) {
      size_t i = places[j - first];
      const uint64_t* const term = other.sums[2 * j];
      if (i < end && keys[i] == other.keys[j]) {
        if (level) spans[i].include(other.spans[j]);
        add_pair(sums[2 * i], term, limbs);
        continue;
      }
      move(i + added, i, end - i);
      end = i;
      i += --added;
      keys[i] = other.keys[j];
      if (level) spans[i] = other.spans[j];
      std::copy_n(term, 2 * limbs, sums[2 * i]);
    }
  });
  other.resize_uninitialised(first);
}

void Cells::fit() {
  if (!max_points || size() <= max_points) return;
  Census census{size(), {}};
  if (!level) leave_level_zero();
  for (size_t i = 1; i < size(); ++i) ++census.apart_up_to[bit_width(keys[i - 1] ^ keys[i])];
  level = census.lowest_level_for(max_points);
  join_at(level);
  keys.release_slack(), spans.release_slack(), sums.release_slack();
}

// The caller sets the level.
void Cells::leave_level_zero() {
  spans.resize(size());
  for (size_t i = 0; i < size(); ++i) keys[i] = stretched((spans[i] = span(i)).least);
}

void Cells::join_at(int to_level) {
  if (!level) leave_level_zero();
  level = to_level;
  if (!size()) return;
  const uint64_t mask = level_mask(level);
  size_t last = 0;
  keys[0] &= mask;
  // Without a branch, which would be wrong half the time: a cell is added to the last or to zero.
  with_limb_count(sums.window(), [&, count = size()](auto limbs) {
    for (size_t i = 1; i < count; ++i) {
      const uint64_t key = keys[i] & mask, joins = 0 - uint64_t(key == keys[last]);
      uint64_t pair[2 * kMaxLimbs];
      for (int k = 0; k < 2 * limbs; ++k) pair[k] = sums[2 * last][k] & joins;
      add_pair(pair, sums[2 * i], limbs);
      const Span span{spans[joins ? last : i].least, spans[i].greatest};
      last += !joins;
      keys[last] = key, spans[last] = span;
      for (int k = 0; k < 2 * limbs; ++k) sums[2 * last][k] = pair[k];
    }
  });
  resize_uninitialised(last + 1);
}

size_t Runs::cells() const {
  size_t total = 0;
  for (const Cells& run : runs_) total += run.size();
  return total;
}

uint64_t Runs::rows() const {
  uint64_t total = 0;
  for (const Cells& run : runs_) total += run.rows;
  return total;
}

void Runs::make_room(Job& job) {
  compact(job);
  runs_.reserve(runs_.size() + 1);
}

void Runs::take(Runs& other) noexcept {
  if (runs_.empty()) runs_.swap(other.runs_);
  for (Cells& run : other.runs_) push(std::move(run));
  other.runs_.clear();
}

void Runs::merge_while(bool always, Job& job) {
  while (runs_.size() > 1) {
    Cells &top = runs_.back(), &below = runs_[runs_.size() - 2];
    if (!always && 2 * top.size() < below.size()) return;
    if (top.size() > below.size()) std::swap(top, below);
    below.absorb(top, job);
    runs_.pop_back();
  }
}

void write_points(const Cells& cells, bool inclusive, double* thresholds, CountsOut out, Job& job) {
  thresholds[inclusive ? cells.size() : 0] = inclusive ? kInfinity<double> : -kInfinity<double>;
  const Sums& sums = cells.sums;
  sweep(sums, 0, cells.size(), job,
        [&](size_t task, size_t begin, size_t end, auto cut, const auto&) {
          if (task == 0) out.set(0, cut);
          for (size_t i = begin; i < end; ++i) {
            cut.pass(sums[2 * i], sums.window().limbs);
            out.set(i + 1, cut);
            const Span span = cells.span(i);
            thresholds[i + !inclusive] = inclusive ? span.least : span.greatest;
          }
        });
}

}  // namespace pm

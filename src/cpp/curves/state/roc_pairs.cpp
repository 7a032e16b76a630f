#include "curves/state/roc_pairs.hpp"

namespace pm {
namespace {

bool has_plain_counts(const Cells& cells) { return cells.sums.window() == Window{}; }

}  // namespace

std::optional<RocPairs> RocPairs::of(const Cells& cells) {
  if (!has_plain_counts(cells)) return {};
  RocPairs made;
  made.rows_ = cells.rows, made.size_ = cells.size(), made.level_ = cells.level;
  made.marks_.reserve(cells.size() / kCellsBetweenMarks + 1);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i % kCellsBetweenMarks == 0)
      made.marks_.push_back({i ? cells.keys[i] : 0, i, made.negatives_, made.positives_});
    const uint64_t negatives = *cells.sums[2 * i], positives = *cells.sums[2 * i + 1];
    made.twice_won_ += positives * (2 * made.negatives_ + negatives);
    made.unresolved_ += cells.resolved(i) ? 0 : negatives * positives;
    made.negatives_ += negatives, made.positives_ += positives;
  }
  return made;
}

// As if the cells of `more` came one by one, from the lowest up.
void RocPairs::add(const Cells& cells, const Cells& more) {
  const bool marks_are_close = cells.size() < 2 * kCellsBetweenMarks * marks_.size();
  if (!has_plain_counts(cells) || !has_plain_counts(more) || more.level != level_ ||
      more.size() > marks_.size() || !marks_are_close)
    return;
  const uint64_t *const keys = cells.keys.data(), *const counts = cells.sums[0];
  Mark added{};
  const auto raise = [&](Mark& mark) {
    mark.cell += added.cell, mark.negatives += added.negatives, mark.positives += added.positives;
  };
  // Finding the marks first lets the cache misses on their cells overlap.
  std::vector<Mark> starts(more.size());
  std::vector<size_t> mark_of(more.size());
  for (size_t j = 0, mark = 0; j < more.size(); ++j) {
    while (mark + 1 < marks_.size() && marks_[mark + 1].key <= more.keys[j]) ++mark;
    starts[j] = marks_[mark_of[j] = mark];
    for (size_t i = starts[j].cell, k = 0; k < kCellsBetweenMarks && i + k < size_; k += 4)
      prefetch(keys + i + k), prefetch(counts + 2 * (i + k));
  }
  size_t raised = 0;
  for (size_t j = 0; j < more.size(); ++j) {
    while (raised <= mark_of[j]) raise(marks_[raised++]);
    auto [key, i, negatives_below, positives_below] = starts[j];
    for (key = more.keys[j]; i < cells.size() && keys[i] < key; ++i)
      negatives_below += counts[2 * i], positives_below += counts[2 * i + 1];
    const bool known = i < cells.size() && keys[i] == key;
    const uint64_t had[] = {known ? counts[2 * i] : 0, known ? counts[2 * i + 1] : 0};
    const uint64_t negatives = *more.sums[2 * j], positives = *more.sums[2 * j + 1];
    const uint64_t positives_above = positives_ - positives_below - had[1];
    const uint64_t ties_before = had[0] * had[1],
                   ties = (had[0] + negatives) * (had[1] + positives);
    twice_won_ +=
        2 * (positives * (negatives_below + added.negatives) + negatives * positives_above) + ties -
        ties_before;
    if (level_) {
      Span span = more.spans[j];
      if (known) span.include(cells.spans[i]);
      if (span.least != span.greatest) unresolved_ += ties;
      if (known && !cells.resolved(i)) unresolved_ -= ties_before;
    }
    added.cell += !known, added.negatives += negatives, added.positives += positives;
  }
  while (raised < marks_.size()) raise(marks_[raised++]);
  negatives_ += added.negatives, positives_ += added.positives;
  rows_ += more.rows, size_ += added.cell;
}

std::optional<Area> RocPairs::area() const {
  const double whole = 2 * double(negatives_) * double(positives_);
  if (whole == 0 || whole >= 0x1p52) return {};
  const double won = double(twice_won_), margin = double(unresolved_);
  return Area{won / whole, (won - margin) / whole, (won + margin) / whole};
}

}  // namespace pm

// A curve's state: sums by label for ascending cells of scores.
//
// At level 0 a cell is one score. Each further level drops one more bit of the stretched key. A
// bounded curve is always at the lowest level that fits, which depends only on the scores it has
// seen, so it is the same for any order of updates and merges.
#pragma once

#include <numeric>
#include <vector>

#include "base/job.hpp"
#include "saved/stored.hpp"
#include "sums/sums.hpp"
#include "sums/sweep.hpp"

namespace pm {

constexpr int kMaxLevel = 65;
// The level of cells that follow no keys: see curves/refining. They take no further rows.
constexpr int kRefinedLevel = kMaxLevel + 1;

PM_INLINE uint64_t level_mask(int level) {
  return level < kMaxLevel ? ~uint64_t{0} << (level - 1) : 0;
}

PM_INLINE uint64_t cell_key(double score, int level) {
  return level ? stretched(score) & level_mask(level) : ordered(score);
}

struct Span {
  double least, greatest;

  void include(const Span& other) {
    least = std::min(least, other.least), greatest = std::max(greatest, other.greatest);
  }
};

// How many cells there would be at each level.
struct Census {
  size_t cells;
  // Neighbours stay apart up to the level of the highest bit in which their stretched keys differ.
  size_t apart_up_to[kMaxLevel];

  size_t cells_at(int level) const {
    return cells - std::accumulate(apart_up_to, apart_up_to + level, size_t{0});
  }
  int lowest_level_for(size_t max_points) const {
    int level = 0;
    for (size_t left = cells; left > max_points;) left -= apart_up_to[level++];
    return level;
  }
};

struct Cells {
  size_t max_points = 0;  // 0 for an exact curve
  int level = 0;
  uint64_t rows = 0;
  bool unit_weights = true;
  Buffer<uint64_t> keys;
  Buffer<Span> spans;  // none at level 0, where the keys tell the scores
  Sums sums;           // two for each cell: negatives, positives

  Cells(size_t max_points_, int level_) : max_points(max_points_), level(level_) {}

  size_t size() const { return keys.size(); }
  Span span(size_t cell) const {
    return level ? spans[cell]
                 : Span{from_ordered<double>(keys[cell]), from_ordered<double>(keys[cell])};
  }
  // True if the cell holds one score.
  bool resolved(size_t cell) const { return !level || spans[cell].least == spans[cell].greatest; }

  void make_room(size_t size, const Extent& more);
  void resize_uninitialised(size_t size) noexcept;

  // Uses up `other`. On failure, each of its rows is still in exactly one of the two.
  void absorb(Cells& other, Job& job);
  // Rises to the lowest level that fits. Like `join_at`, it changes nothing if it fails.
  void fit();
  // Joins neighbours that are one cell at `to_level`, which is not 0 nor below the present one.
  void join_at(int to_level);

 private:
  void absorb_from(Cells& other, size_t first, const Extent& more);
  void leave_level_zero();
  void move(size_t to, size_t from, size_t count) noexcept;
};

// A group's cells as a stack of sorted runs, each under half the size of the one below. Merging
// only like with like keeps many small additions within a log factor of one large one.
class Runs {
 public:
  Runs() = default;
  explicit Runs(Cells&& cells) {
    if (cells.rows) runs_.push_back(std::move(cells));
  }

  const std::vector<Cells>& all() const { return runs_; }
  int level() const { return runs_.empty() ? 0 : runs_.front().level; }  // of the largest run
  size_t cells() const;
  uint64_t rows() const;

  // After this, one push or take cannot fail.
  void make_room(Job& job);
  void push(Cells&& cells) noexcept { runs_.push_back(std::move(cells)); }

  // Empties `other`, which is settled. Needs room, unless this is empty.
  void take(Runs& other) noexcept;

  void compact(Job& job) { merge_while(false, job); }
  // Leaves at most one run.
  void settle(Job& job) { merge_while(true, job); }

 private:
  void merge_while(bool always, Job& job);

  std::vector<Cells> runs_;
};

// The sweep over the cells. Writes size + 1 points in ascending order of threshold.
void write_points(const Cells& cells, bool inclusive, double* thresholds, CountsOut out, Job& job);

// Many bounded curves as one, since merging them in pairs would pass over each cell several times.
// They are not empty, and share their `max_points`.
Cells pooled_cells(const std::vector<const Cells*>& curves, Job& job);

// `bounded` curves have two scores to a cell.
Storing store_cells(std::vector<const Cells*> curves, bool bounded);

// Fills empty `curves`, which are all exact, all bounded or all refined. Throws
// std::invalid_argument for anything that counting could not have produced.
void restore_cells(const Stored& stored, std::vector<Cells>& curves);

}  // namespace pm

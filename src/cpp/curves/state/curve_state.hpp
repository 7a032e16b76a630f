// Streaming curves, one for each group. Rows go from a batch to a `RowLog`, from there to `Cells`,
// and those into the group's `Runs`. `points` reads them, and `stored_cells` saves them.
//
// An update takes one of three routes:
//
//   to the log   The usual one. Rows are only checked, and wait to be folded with many others.
//   to slots     A batch of few distinct scores is counted at once, which costs less than a copy.
//   apart        A batch too large to log is folded in a state of its own, and then merged.
//
// A fold makes its cells with the first of three builders that applies. All give the same cells.
//
//   cells_of_few_scores   A hash table, for heavily tied scores.
//   cells_like            A table of the cells that a bounded curve already has.
//   cells_of_ranges       The sort, for any rows.
//
// Folding and merging runs change no count. So they come before a change or a read, and if they
// fail or are interrupted nothing is lost.
#pragma once

#include <array>

#include "curves/state/cells.hpp"
#include "curves/state/row_log.hpp"
#include "sums/sweep.hpp"

namespace pm {

class CurveState {
 public:
  // A signal handler runs in the middle of a call, where it must not move the memory in use.
  class Busy {
   public:
    explicit Busy(CurveState& state);
    Busy(const Busy&) = delete;
    ~Busy() { flag_ = false; }

   private:
    bool& flag_;
  };

  // `max_points` 0 is exact.
  CurveState(size_t max_points, size_t groups) : max_points_(max_points), groups_(groups) {}

  size_t groups() const { return groups_.size(); }
  uint64_t total_rows() const { return total_rows_; }
  // Rows and cells together: a measure of how long a call may take.
  size_t load() const { return logged() + cells_; }

  void update(const Batch& batch, const Destination& to, Job& job);
  void merge(CurveState& other, const Destination& to, Job& job);

  uint64_t rows(size_t group, Job& job);
  // Valid until the next change.
  const Cells& cells(size_t group, Job& job);

  Stored store(const uint32_t* groups, size_t count, Job& job);
  void restore(const Stored& stored);

 private:
  size_t logged() const;
  size_t log_limit(size_t kind) const;
  void update_apart(const Batch& batch, const Destination& to, Job& job);
  void add_runs(CurveState& other, bool consume, const Destination& to, Job& job);
  void fold(Job& job);
  template <class Item>
  void fold_one(RowLog& log, Job& job);
  template <class Item>
  void fold_by_group(RowLog& log, Job& job);
  void reserve_groups(size_t groups);
  void count_cells() noexcept;

  size_t max_points_;
  std::vector<Runs> groups_;
  std::array<RowLog, RowLog::kKinds> logs_;
  uint64_t total_rows_ = 0;
  size_t cells_ = 0;  // roughly
  bool busy_ = false;
};

}  // namespace pm

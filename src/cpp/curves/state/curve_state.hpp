// Streaming curves, one for each group. Rows go from a batch to a `RowLog`, from there to `Cells`,
// and those into the group's `Runs`. `points` reads them, and `stored_cells` saves them.
//
// An update takes one of three routes:
//
//   to the log   The usual one. Rows are only checked, and wait to be folded with many others.
//   to slots     A batch of few distinct scores is counted at once, which costs less than a copy.
//   apart        A batch too large to log is folded in a state of its own, and then merged.
//                So is a large one of one group among many, which then needs no split by group.
//
// A fold makes its cells with the first of three builders that applies. All give the same cells,
// and the first two serve only a few groups.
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
#include "sums/histogram.hpp"

namespace pm {

class CurveState {
 public:
  // A signal handler runs in the middle of a call, where it must not move the memory in use.
  class Busy {
   public:
    explicit Busy(bool& flag);
    explicit Busy(CurveState& state) : Busy(state.busy_) {}
    Busy(const Busy&) = delete;
    ~Busy() { flag_ = false; }

   private:
    bool& flag_;
  };

  // `max_points` 0 is exact.
  CurveState(size_t max_points, size_t groups) : max_points_(max_points), groups_(groups) {}
  // A bounded curve for each of `limits`, with that many points. Groups must keep their numbers.
  explicit CurveState(std::vector<size_t> limits);
  // One curve, of cells that are at the lowest level that fits.
  explicit CurveState(Cells cells);

  size_t max_points() const { return max_points_; }
  size_t groups() const { return groups_.size(); }
  uint64_t total_rows() const { return total_rows_; }
  // Rows and cells together: a measure of how long a call may take.
  size_t load() const { return logged() + cells_; }

  // How many rows went from the log to slots, so that tests can tell which route ran.
  uint64_t slotted_rows() const { return slotted_rows_; }

  void update(const Batch& batch, const Destination& to, Job& job);
  void merge(CurveState& other, const Destination& to, Job& job);

  uint64_t rows(size_t group, Job& job);
  // Valid until the next change.
  const Cells& cells(size_t group, Job& job);
  std::vector<const Cells*> all_cells(Job& job);

  Storing store(const std::vector<uint32_t>& groups, Job& job);
  void restore(const Stored& stored);

 private:
  size_t logged() const;
  size_t log_limit(size_t kind) const;
  bool is_fold_due(size_t kind, Job& job);
  size_t max_points_of(size_t group) const {
    return limits_.empty() ? max_points_ : limits_[group];
  }
  CurveState empty(size_t groups) const;
  // Of an empty state.
  void fill(std::vector<Cells>&& by_group);
  CurveState folded_apart(const Batch& batch, Job& job) const;
  void add_runs(CurveState& other, bool consume, const Destination& to, Job& job);
  // `last` says that no more rows are expected, so the logs' memory can go.
  void fold(Job& job, bool last = false);
  void finish_fold(Job& job);
  bool fold_in_slots(RowLog& log, Job& job);
  template <class Item>
  void fold_one(RowLog& log, Job& job);
  template <class Item>
  void split_by_group(RowLog& log, Job& job);
  void reserve_groups(size_t groups);
  void count_cells() noexcept;

  size_t max_points_;  // with `limits_`, their mean
  std::vector<size_t> limits_;
  std::vector<Runs> groups_;
  std::array<RowLog, RowLog::kKinds> logs_;
  // Rows that have left the log and are split by group. An interrupted fold goes on from here.
  std::function<void(CurveState&, Job&)> unfinished_fold_;
  size_t unfinished_rows_ = 0;
  uint64_t total_rows_ = 0, slotted_rows_ = 0;
  size_t cells_ = 0;              // roughly
  bool starts_distinct_ = false;  // most of the first rows have a score of their own
  bool busy_ = false;
};

}  // namespace pm

// What a bounded curve's cells may hide, kept beside that curve in memory that stops growing.
// Every change goes through here, and reaches both or neither.
#pragma once

#include <array>

#include "curves/refining/outline.hpp"
#include "curves/state/curve_state.hpp"

namespace pm {

using Outlines = std::array<Outline, 2>;  // negatives, positives

class StreamSummary {
 public:
  using Focus = std::array<std::optional<double>, 2>;

  // `size` is the most scores that each class keeps.
  StreamSummary(size_t size, Focus focus);

  size_t load() const { return logged() + outlines_[0].scores.size() + outlines_[1].scores.size(); }
  // True if an update with this many rows will sort.
  bool is_due(size_t rows) const { return std::max(logged(), rows) > log_limit(); }

  void update(CurveState& curve, const Batch& batch, Job& job);
  // `outlines` are of the rows in `other`.
  void merge(CurveState& curve, CurveState& other, const Outlines& outlines, Job& job);

  // Of all rows. `thin` holds them to the size that is kept.
  Outlines outlines(bool thin, Job& job);

 private:
  size_t logged() const;
  // Thinning passes over all that is kept, so it waits for many times as many rows.
  size_t log_limit() const { return 16 * size_; }
  Outlines with(const Outlines& earlier, const Outlines& more, bool thin, Job& job) const;
  Outlines with(const Outlines& earlier, const RowLog& log, bool thin, Job& job) const;
  void take_in_logs(Job& job);

  size_t size_;
  Focus focus_;
  Outlines outlines_;
  std::array<RowLog, RowLog::kKinds> logs_;
  bool busy_ = false;
};

Outlines outlines_of(const Cells& cells, Job& job);

}  // namespace pm

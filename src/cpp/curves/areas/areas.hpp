// Areas under curves. `RocArea` and `PrecisionArea` hold the formulas: they take a step at a time,
// and keep bounds for steps whose inner order is unknown. Three sources feed them:
//
//   points   `area_under`, for arrays of counts.
//   cells    `area_of_cells`, for a curve's state, without making those arrays.
//   items    `item_sweep`, for sorted rows, without making cells. `direct_area` and `group_auc` use
//            it, or for an unweighted ROC area `pair_count`, which gives the same bits.
#pragma once

#include "base/job.hpp"
#include "curves/state/cells.hpp"
#include "rows/batch.hpp"

namespace pm {

struct Point {
  double tp, fp;
};

// The exact value lies in [low, high]. All are NaN where it is undefined.
struct Area {
  double value, low, high;
};

// Keeps the rounding error of each addition, so the order of the terms does not show.
class CompensatedSum {
 public:
  PM_INLINE void operator+=(double term) {
    const double sum = sum_ + term, part = sum - sum_;
    error_ += (sum_ - (sum - part)) + (term - part);
    sum_ = sum;
  }
  void operator+=(const CompensatedSum& other) {
    *this += other.sum_;
    error_ += other.error_;
  }
  double value() const { return sum_ + error_; }

 private:
  double sum_ = 0, error_ = 0;
};

// A power of two that brings `total` near 1, so that products neither overflow nor vanish.
double normalising_scale(double total);

// Both areas take steps from `above`, the counts over some scores, to `through`, those with them.
// They divide by the sum of their own widths, so a perfect ranking gives exactly 1.
class RocArea {
 public:
  explicit RocArea(Point all)
      : tp_scale_(normalising_scale(all.tp)),
        fp_scale_(normalising_scale(all.fp)),
        positives_(all.tp * tp_scale_) {}

  PM_INLINE void step(Point above, Point through) {
    const double width = (through.fp - above.fp) * fp_scale_;
    twice_area_ += width * ((above.tp + through.tp) * tp_scale_);
    whole_ += width * positives_;
  }
  void unresolved(Point above, Point through) {
    twice_margin_ += (through.fp - above.fp) * fp_scale_ * ((through.tp - above.tp) * tp_scale_);
  }
  void operator+=(const RocArea& other) {
    twice_area_ += other.twice_area_, whole_ += other.whole_, twice_margin_ += other.twice_margin_;
  }
  Area result() const;

 private:
  double tp_scale_, fp_scale_, positives_;
  CompensatedSum twice_area_, whole_, twice_margin_;
};

// Average precision: each step's gain in recall times the precision at its end.
class PrecisionArea {
 public:
  explicit PrecisionArea(Point all) : tp_scale_(normalising_scale(all.tp)) {}

  PM_INLINE void step(Point above, Point through) {
    const double width = (through.tp - above.tp) * tp_scale_;
    area_ += width * precision(through.tp, through.fp);
    whole_ += width;
  }
  void unresolved(Point above, Point through);
  void operator+=(const PrecisionArea& other) {
    area_ += other.area_, whole_ += other.whole_, below_ += other.below_, above_ += other.above_;
  }
  Area result() const;

 private:
  static PM_INLINE double precision(double tp, double fp) {
    return tp + fp > 0 ? tp / (tp + fp) : 1;
  }

  double tp_scale_;
  CompensatedSum area_, whole_, below_, above_;
};

enum class AreaKind : uint8_t { kRoc, kAveragePrecision };

// Bounds must hold the exact value although both come from rounded counts.
Area padded(Area area);

// Over points in ascending order of threshold, from all rows down to none. `resolved[i]` says that
// the rows between points i and i + 1 share one score; null says so of all.
Area area_under(AreaKind kind, const double* tp, const double* fp, size_t points,
                const uint8_t* resolved, Job& job);

struct AreaAndTotals {
  Area area;
  Point totals;
};

AreaAndTotals area_of_cells(AreaKind kind, const Cells& cells, Job& job);
AreaAndTotals direct_area(AreaKind kind, const Batch& batch, Job& job);

struct GroupAuc {
  int64_t group;
  double auc, weight;
};

// The batch's keys are integer ids of any range. The result ascends by id, read as int64.
Buffer<GroupAuc> group_roc_auc(const Batch& batch, Job& job);

}  // namespace pm

// The sweep: from sums by bucket and label to TP, FP, FN and TN at every cut between buckets.
#pragma once

#include <vector>

#include "base/job.hpp"
#include "sums/sums.hpp"

namespace pm {

// The exact sums on both sides of a cut. Each is rounded only when it is asked for.
template <class Sum>
struct Cut {
  Sum tp, fp, fn, tn;

  // `places` holds a bucket's negatives, then its positives.
  PM_INLINE void pass(const uint64_t* places, int limbs) {
    tn.add(places), fp.subtract(places);
    fn.add(places + limbs), tp.subtract(places + limbs);
  }
};

// Buckets that one task sweeps. It is fixed, so what is summed by task does not depend on threads.
constexpr size_t kSweepPiece = size_t{1} << 17;

constexpr size_t sweep_tasks(size_t buckets) { return buckets / kSweepPiece + 1; }

// Bucket b, in ascending order of score, has its negatives in place `first + 2 b` and its positives
// in the next. Calls run(task, begin, end, cut, all) for consecutive ranges of buckets, where `cut`
// stands below bucket `begin` and `all` below the first.
template <class Run>
void sweep(const Sums& sums, size_t first, size_t buckets, Job& job, Run&& run) {
  with_exact_sum(sums.window(), [&](auto zero) {
    using Sum = decltype(zero);
    const size_t tasks = sweep_tasks(buckets), workers = Job::workers_for(buckets);
    const auto end_of = [&](size_t task) { return std::min(buckets, (task + 1) * kSweepPiece); };
    std::vector<std::pair<Sum, Sum>> totals(tasks, {zero, zero});
    job.parallel(tasks, workers, [&](size_t task, size_t) {
      Sum negatives = zero, positives = zero;
      for (size_t b = task * kSweepPiece, end = end_of(task); b < end; ++b)
        negatives.add(sums[first + 2 * b]), positives.add(sums[first + 2 * b + 1]);
      totals[task] = {negatives, positives};
    });
    Cut<Sum> all{zero, zero, zero, zero};
    for (const auto& [negatives, positives] : totals)
      all.fp.add(negatives.limbs()), all.tp.add(positives.limbs());
    std::vector<Cut<Sum>> starts(tasks, all);
    for (size_t task = 1; task < tasks; ++task) {
      const auto& [negatives, positives] = totals[task - 1];
      Cut<Sum>& cut = starts[task] = starts[task - 1];
      cut.tn.add(negatives.limbs()), cut.fp.subtract(negatives.limbs());
      cut.fn.add(positives.limbs()), cut.tp.subtract(positives.limbs());
    }
    job.parallel(tasks, workers, [&](size_t task, size_t) {
      run(task, task * kSweepPiece, end_of(task), starts[task], all);
    });
  });
}

// Four arrays of `stride` values in one: tp, fp, fn, tn.
struct CountsOut {
  double* data;
  size_t stride;

  template <class Sum>
  PM_INLINE void set(size_t i, const Cut<Sum>& cut) const {
    data[i] = cut.tp.rounded(), data[stride + i] = cut.fp.rounded();
    data[2 * stride + i] = cut.fn.rounded(), data[3 * stride + i] = cut.tn.rounded();
  }
};

}  // namespace pm

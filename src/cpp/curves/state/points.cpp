#include "curves/state/points.hpp"

namespace pm {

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

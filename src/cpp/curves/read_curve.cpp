#include "curves/read_curve.hpp"

#include <limits>

namespace pm {

void write_points(const Cells& cells, bool inclusive, double* thresholds, CountsOut out, Job& job) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  thresholds[inclusive ? cells.size() : 0] = inclusive ? kInfinity : -kInfinity;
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

Area roc_area_of(const Cells& cells, Job& job) {
  const Sums& sums = cells.sums;
  std::vector<std::optional<RocArea>> pieces(sweep_tasks(cells.size()));
  sweep(sums, 0, cells.size(), job,
        [&](size_t task, size_t begin, size_t end, auto cut, const auto& all) {
          RocArea area({all.tp.rounded(), all.fp.rounded()});
          Point through{cut.tp.rounded(), cut.fp.rounded()};
          for (size_t i = begin; i < end; ++i) {
            cut.pass(sums[2 * i], sums.window().limbs);
            const Point above{cut.tp.rounded(), cut.fp.rounded()};
            area.step(above, through);
            if (cells.level && cells.spans[i].least != cells.spans[i].greatest)
              area.unresolved(above, through);
            through = above;
          }
          pieces[task] = area;
        });
  for (size_t task = 1; task < pieces.size(); ++task) *pieces[0] += *pieces[task];
  return pieces[0]->result();
}

}  // namespace pm

#include "curves/refining/locate.hpp"

namespace pm {

void locate(const CellMap& map, const double* scores, const uint32_t* curves, size_t rows,
            uint32_t* cells, Job& job) {
  const auto cell_of = [&](double score, size_t curve) {
    if (curve + 1 >= map.starts.size()) return kNoCell;
    size_t cell = map.starts[curve], count = map.starts[curve + 1] - cell;
    if (!count) return kNoCell;
    for (; count > 1; count -= count / 2)
      cell += map.spans[cell + count / 2].least <= score ? count / 2 : 0;
    const Span span = map.spans[cell];
    return ((span.least <= score) & (score <= span.greatest)) ? uint32_t(cell) : kNoCell;
  };
  job.parallel_ranges(rows, size_t{1} << 16, Job::workers_for(rows),
                      [&](size_t begin, size_t end, size_t) {
                        for (size_t row = begin; row < end; ++row)
                          cells[row] = cell_of(scores[row], curves[row]);
                      });
}

}  // namespace pm

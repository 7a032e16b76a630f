#include "curves/refining/refined_curve.hpp"

#include "curves/refining/wide_cells.hpp"

namespace pm {
namespace {

// An empty refined curve with room for `size` cells of this one's rows.
Cells with_room(const Cells& curve, size_t size, const Extent& more = {}) {
  Cells made(SIZE_MAX, kRefinedLevel);
  made.rows = curve.rows, made.unit_weights = curve.unit_weights;
  made.make_room(0, curve.sums.extent());
  made.make_room(size, more);
  return made;
}

void append_joined(Cells& to, const Cells& from, size_t first, size_t end) noexcept {
  const size_t last = to.size();
  to.resize_uninitialised(last + 1);
  to.keys[last] = 0;
  to.spans[last] = {from.span(first).least, from.span(end - 1).greatest};
  to.sums.clear(2 * last, 2);
  for (size_t cell = first; cell < end; ++cell) to.sums.add(2 * last, from.sums, 2 * cell, 2);
}

void append(Cells& to, const Cells& from, size_t first, size_t end) noexcept {
  for (size_t cell = first; cell < end; ++cell) append_joined(to, from, cell, cell + 1);
}

}  // namespace

Cells refined(const Cells& curve) {
  Cells result = with_room(curve, curve.size());
  append(result, curve, 0, curve.size());
  return result;
}

std::optional<Cells> spliced(const Cells& curve, const uint64_t* wide,
                             const std::vector<const Cells*>& parts) {
  size_t size = curve.size();
  Extent extent;
  for (const Cells* part : parts) {
    if (!part->size()) return {};
    size += part->size(), extent += part->sums.extent();
  }
  Cells result = with_room(curve, size, extent), pair = with_room(curve, 2, extent);
  size_t next = 0;
  for (size_t k = 0; k < parts.size(); next = wide[k++] + 1) {
    require(wide[k] >= next && wide[k] < curve.size(), "the cells must ascend");
    const Cells& part = *parts[k];
    pair.resize_uninitialised(0);
    append(pair, curve, wide[k], wide[k] + 1);
    append_joined(pair, part, 0, part.size());
    if (!std::equal(pair.sums[0], pair.sums[2], pair.sums[2]) ||
        pair.spans[0].least != pair.spans[1].least ||
        pair.spans[0].greatest != pair.spans[1].greatest)
      return {};
    append(result, curve, next, wide[k]);
    append(result, part, 0, part.size());
  }
  append(result, curve, next, curve.size());
  return result;
}

Cells thinned(const Cells& curve, size_t size) {
  const std::vector<size_t> cuts = even_cuts(curve, size);
  Cells result = with_room(curve, cuts.size());
  for (size_t k = 1; k < cuts.size(); ++k) append_joined(result, curve, cuts[k - 1], cuts[k]);
  return result;
}

Cells restore_refined(const Stored& stored) {
  std::vector<Cells> curves{Cells(SIZE_MAX, kRefinedLevel)};
  restore_cells(stored, curves);
  return std::move(curves[0]);
}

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

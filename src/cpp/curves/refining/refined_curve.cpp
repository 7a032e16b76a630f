#include "curves/refining/refined_curve.hpp"

#include "curves/refining/wide_cells.hpp"
#include "curves/state/stored_cells.hpp"

namespace pm {

RefinedCurve::RefinedCurve(const Cells& cells) : RefinedCurve() {
  cells_.rows = cells.rows, cells_.unit_weights = cells.unit_weights;
  cells_.make_room(cells.size(), cells.sums.extent());
  append(cells, 0, cells.size());
}

RefinedCurve RefinedCurve::with_room(size_t size, const Extent& more) const {
  RefinedCurve made;
  made.cells_.rows = cells_.rows, made.cells_.unit_weights = cells_.unit_weights;
  made.cells_.make_room(0, cells_.sums.extent());
  made.cells_.make_room(size, more);
  return made;
}

void RefinedCurve::append(const Cells& from, size_t first, size_t end) noexcept {
  for (size_t cell = first; cell < end; ++cell) append_joined(from, cell, cell + 1);
}

void RefinedCurve::append_joined(const Cells& from, size_t first, size_t end) noexcept {
  const size_t last = cells_.size();
  cells_.resize_uninitialised(last + 1);
  cells_.keys[last] = 0;
  cells_.spans[last] = {from.span(first).least, from.span(end - 1).greatest};
  cells_.sums.clear(2 * last, 2);
  for (size_t cell = first; cell < end; ++cell) cells_.sums.add(2 * last, from.sums, 2 * cell, 2);
}

std::optional<RefinedCurve> RefinedCurve::spliced(const uint64_t* wide,
                                                  const std::vector<const Cells*>& parts) const {
  size_t size = cells_.size();
  Extent extent;
  for (const Cells* part : parts) {
    if (!part->size()) return {};
    size += part->size(), extent += part->sums.extent();
  }
  RefinedCurve result = with_room(size, extent), pair = with_room(2, extent);
  size_t next = 0;
  for (size_t k = 0; k < parts.size(); next = wide[k++] + 1) {
    require(wide[k] >= next && wide[k] < cells_.size(), "the cells must ascend");
    const Cells& part = *parts[k];
    pair.cells_.resize_uninitialised(0);
    pair.append(cells_, wide[k], wide[k] + 1);
    pair.append_joined(part, 0, part.size());
    const Cells& both = pair.cells_;
    if (!std::equal(both.sums[0], both.sums[2], both.sums[2]) ||
        both.spans[0].least != both.spans[1].least ||
        both.spans[0].greatest != both.spans[1].greatest)
      return {};
    result.append(cells_, next, wide[k]);
    result.append(part, 0, part.size());
  }
  result.append(cells_, next, cells_.size());
  return result;
}

RefinedCurve RefinedCurve::thinned(size_t size) const {
  const std::vector<size_t> cuts = even_cuts(cells_, size);
  RefinedCurve result = with_room(cuts.size(), {});
  for (size_t k = 1; k < cuts.size(); ++k) result.append_joined(cells_, cuts[k - 1], cuts[k]);
  return result;
}

void RefinedCurve::restore(const Stored& stored) {
  std::vector<Cells> curves{RefinedCurve().cells_};
  restore_cells(stored, curves);
  cells_ = std::move(curves[0]);
}

}  // namespace pm

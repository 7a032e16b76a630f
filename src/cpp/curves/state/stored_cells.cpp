#include "curves/state/stored_cells.hpp"

#include <cmath>

namespace pm {
namespace {

void check_scores(const Cells& cells) {
  const int level = cells.level;
  size_t finer_cells = cells.size();
  for (size_t i = 0; i < cells.size(); ++i) {
    const Span span = cells.span(i);
    require(std::isfinite(span.least) && std::isfinite(span.greatest), "a score is not finite");
    require(span.least <= span.greatest && cell_key(span.greatest, level) == cells.keys[i],
            "a cell's scores do not belong together");
    require(i == 0 || cells.keys[i - 1] < cells.keys[i], "its scores are out of order");
    require(cells.sums.used(2 * i, 2).has_value(), "a cell is empty");
    finer_cells += level && cell_key(span.least, level - 1) != cell_key(span.greatest, level - 1);
  }
  require(!cells.max_points || cells.size() <= cells.max_points,
          "it has more cells than max_points");
  require(level == 0 || finer_cells > cells.max_points, "it is coarser than max_points requires");
}

void check_unit_weights(const Cells& cells) {
  uint64_t rows = cells.rows;
  const char* const problem = "its counts are not those of unweighted rows";
  require(cells.sums.used(0, cells.sums.size()).value_or(Window{}) == Window{}, problem);
  for (size_t cell = 0; cell < cells.sums.size(); ++cell) {
    const uint64_t count = cells.sums[cell][-cells.sums.window().low];
    require(count <= rows, problem);
    rows -= count;
  }
  require(rows == 0, problem);
}

}  // namespace

Stored store_cells(const std::vector<const Cells*>& curves) {
  std::optional<Window> window;
  for (const Cells* cells : curves) {
    if (const auto used = cells->sums.used(0, cells->sums.size()))
      window = window.value_or(*used).joined(*used);
  }
  Stored stored;
  stored.window = window.value_or(Window{});
  for (const Cells* cells : curves) {
    const size_t size = cells->size();
    *stored.rows.extend(1) = cells->rows;
    *stored.sizes.extend(1) = size;
    *stored.levels.extend(1) = uint8_t(cells->level);
    *stored.unit_weights.extend(1) = cells->unit_weights;
    cells->sums.write(0, 2 * size, stored.window,
                      stored.limbs.extend(2 * size * size_t(stored.window.limbs)));
    double* const least = stored.least.extend(size);
    for (size_t i = 0; i < size; ++i) least[i] = cells->span(i).least;
    for (size_t i = 0; i < cells->spans.size(); ++i)
      *stored.greatest.extend(1) = cells->spans[i].greatest;
  }
  return stored;
}

std::vector<Cells> restore_cells(const Stored& stored, size_t max_points) {
  const size_t groups = stored.rows.size(), total = stored.least.size();
  const char* const mismatch = "its arrays differ in length";
  require(stored.sizes.size() == groups && stored.levels.size() == groups &&
              stored.unit_weights.size() == groups,
          mismatch);
  require(stored.checked_cells() == 2 * total && stored.greatest.size() == (max_points ? total : 0),
          mismatch);
  std::vector<Cells> curves;
  size_t first = 0;
  for (size_t group = 0; group < groups; ++group) {
    require(stored.sizes[group] <= total - first, mismatch);
    require(stored.levels[group] <= (max_points ? kMaxLevel : 0) && stored.unit_weights[group] <= 1,
            "a curve's level or flag is out of range");
    const size_t size = size_t(stored.sizes[group]);
    Cells& cells = curves.emplace_back(max_points, stored.levels[group]);
    cells.rows = stored.rows[group];
    cells.unit_weights = stored.unit_weights[group];
    cells.sums = Sums(stored.limbs.data() + 2 * first * size_t(stored.window.limbs), 2 * size,
                      stored.window, stored.rows[group]);
    for (size_t i = first; i < first + size; ++i) {
      *cells.keys.extend(1) = cell_key(stored.least[i], cells.level);
      if (max_points)
        *cells.spans.extend(1) = {stored.least[i] + 0.0, stored.greatest[i] + 0.0};  // no -0.0
    }
    check_scores(cells);
    if (cells.unit_weights) check_unit_weights(cells);
    first += size;
  }
  require(first == total, mismatch);
  return curves;
}

}  // namespace pm

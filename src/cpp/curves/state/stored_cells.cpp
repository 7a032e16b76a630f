// Curves to and from the arrays of the saved format.
#include "curves/state/cells.hpp"

#include <cmath>

namespace pm {
namespace {

void check_scores(const Cells& cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    const Span span = cells.span(i);
    require(std::isfinite(span.least) && std::isfinite(span.greatest), "a score is not finite");
    require(span.least <= span.greatest && (i == 0 || cells.span(i - 1).greatest < span.least),
            "its scores are out of order");
    require(cells.sums.used(2 * i, 2).has_value(), "a cell is empty");
  }
}

void check_level(const Cells& cells) {
  const int level = cells.level;
  size_t finer_cells = cells.size();
  for (size_t i = 0; i < cells.size(); ++i) {
    const Span span = cells.span(i);
    require(cell_key(span.greatest, level) == cells.keys[i] &&
                (i == 0 || cells.keys[i - 1] < cells.keys[i]),
            "a cell's scores do not belong together");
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

Storing store_cells(std::vector<const Cells*> curves, bool bounded) {
  Storing out;
  std::optional<Window> used_by_any;
  size_t total = 0;
  for (const Cells* cells : curves) {
    if (const auto used = cells->sums.used(0, cells->sums.size()))
      used_by_any = used_by_any.value_or(*used).joined(*used);
    *out.rows.extend(1) = cells->rows;
    *out.sizes.extend(1) = cells->size();
    *out.levels.extend(1) = uint8_t(cells->level);
    *out.unit_weights.extend(1) = cells->unit_weights;
    total += cells->size();
  }
  const Window window = out.window = used_by_any.value_or(Window{});
  const auto write_limbs = [=](Packer& packer) {
    for (const Cells* cells : curves) {
      for (size_t i = 0; i < cells->size(); ++i)
        cells->sums.write(2 * i, 2, window, packer.next_row());
    }
  };
  // Differences are small, and those of float32 scores end in 29 zeros, which packing drops.
  const auto write_steps = [=](Packer& packer) {
    uint64_t last = 0;
    const auto step_to = [&](double score) {
      const uint64_t before = std::exchange(last, ordered(score));
      return last - before;
    };
    for (const Cells* cells : curves) {
      for (size_t i = 0; i < cells->size(); ++i) {
        uint64_t* const row = packer.next_row();
        row[0] = step_to(cells->span(i).least);
        if (bounded) row[1] = step_to(cells->span(i).greatest);
      }
    }
  };
  out.tables.push_back({"limbs", {total, 2 * size_t(window.limbs)}, write_limbs});
  out.tables.push_back({"steps", {total, size_t{1} + bounded}, write_steps});
  return out;
}

void restore_cells(const Stored& stored, std::vector<Cells>& curves) {
  const size_t groups = curves.size(), total = stored.checked_sums() / 2;
  const char* const mismatch = "its arrays differ in length";
  require(stored.rows.size() == groups && stored.sizes.size() == groups &&
              stored.levels.size() == groups && stored.unit_weights.size() == groups,
          mismatch);
  const bool bounded = groups && curves[0].max_points;
  require(stored.checked_sums() == 2 * total && stored.steps.size() == total * (1 + bounded),
          mismatch);
  const uint64_t* step = stored.steps.data();
  uint64_t key = 0;
  const auto next_score = [&] { return from_ordered<double>(key += *step++); };
  size_t first = 0;
  for (size_t group = 0; group < groups; ++group) {
    Cells& cells = curves[group];
    const bool refined = cells.level == kRefinedLevel;
    cells.level = stored.levels[group];
    require(stored.sizes[group] <= total - first, mismatch);
    require((refined ? cells.level == kRefinedLevel : cells.level <= (bounded ? kMaxLevel : 0)) &&
                stored.unit_weights[group] <= 1,
            "a curve's level or flag is out of range");
    const size_t size = size_t(stored.sizes[group]);
    cells.rows = stored.rows[group];
    cells.unit_weights = stored.unit_weights[group];
    cells.sums = Sums(stored.limbs.data() + 2 * first * size_t(stored.window.limbs), 2 * size,
                      stored.window, stored.rows[group]);
    for (size_t i = 0; i < size; ++i) {
      const double least = next_score();
      *cells.keys.extend(1) = cell_key(least, cells.level);
      const double greatest = bounded ? next_score() : least;
      if (cells.level) *cells.spans.extend(1) = {least, greatest};
      require(cells.level || ordered(greatest) == ordered(least),
              "a cell's scores do not belong together");
    }
    check_scores(cells);
    if (!refined) check_level(cells);
    if (cells.unit_weights) check_unit_weights(cells);
    first += size;
  }
  require(first == total, mismatch);
}

}  // namespace pm

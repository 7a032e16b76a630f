// Shortcuts past the sort, for rows whose cells are few enough to be counted in a table. Each gives
// up, cheaply, when they are not.
#pragma once

#include <optional>

#include "base/job.hpp"
#include "curves/state/cells.hpp"
#include "rows/batch.hpp"

namespace pm {

constexpr size_t kFewScores = 2048;
// Each slot has a place for each group, so there may be as many as the jackknife has blocks.
constexpr size_t kFewGroups = kUnitBlocks;

// Both give the cells of each of the batch's groups.
using CellsByGroup = std::optional<std::vector<Cells>>;

// For heavily tied scores: a slot for each distinct one.
CellsByGroup cells_of_few_scores(const Batch& batch, size_t max_points, Job& job);

// For more rows of bounded curves that already have to join scores: a slot for each of their cells.
CellsByGroup cells_like(const std::vector<const Cells*>& known, const Batch& batch, Job& job);

}  // namespace pm

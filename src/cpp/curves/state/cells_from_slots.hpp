// Shortcuts past the sort, for rows whose cells are few enough to be counted in a table. Each gives
// up, cheaply, when they are not.
#pragma once

#include <optional>

#include "base/job.hpp"
#include "curves/state/cells.hpp"
#include "rows/batch.hpp"

namespace pm {

constexpr size_t kFewScores = 2048;

// For heavily tied scores: a slot for each distinct one.
std::optional<Cells> cells_of_few_scores(const Batch& batch, size_t max_points, Job& job);

// For more rows of a bounded curve that already has to join scores: a slot for each of its cells.
std::optional<Cells> cells_like(const Cells& known, const Batch& batch, Job& job);

}  // namespace pm

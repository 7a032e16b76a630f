// The sweep over a curve's cells.
#pragma once

#include "curves/areas.hpp"
#include "curves/cells.hpp"
#include "sums/sweep.hpp"

namespace pm {

// Writes size + 1 points in ascending order of threshold.
void write_points(const Cells& cells, bool inclusive, double* thresholds, CountsOut out, Job& job);

// The ROC area alone, for callers that want it after every small update.
Area roc_area_of(const Cells& cells, Job& job);

}  // namespace pm

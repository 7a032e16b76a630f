// The sweep over a curve's cells.
#pragma once

#include "curves/state/cells.hpp"
#include "sums/sweep.hpp"

namespace pm {

// Writes size + 1 points in ascending order of threshold.
void write_points(const Cells& cells, bool inclusive, double* thresholds, CountsOut out, Job& job);

}  // namespace pm

// Curves to and from the arrays of the saved format.
#pragma once

#include "curves/state/cells.hpp"
#include "sums/histogram.hpp"

namespace pm {

Stored store_cells(const std::vector<const Cells*>& curves);

// Throws std::invalid_argument for anything that counting could not have produced.
std::vector<Cells> restore_cells(const Stored& stored, size_t max_points);

}  // namespace pm

// Curves to and from the arrays of the saved format.
#pragma once

#include "curves/state/cells.hpp"
#include "saved/stored.hpp"

namespace pm {

// `bounded` curves have two scores to a cell.
Storing store_cells(std::vector<const Cells*> curves, bool bounded);

// Fills empty `curves`, which are all exact, all bounded or all refined. Throws
// std::invalid_argument for anything that counting could not have produced.
void restore_cells(const Stored& stored, std::vector<Cells>& curves);

}  // namespace pm

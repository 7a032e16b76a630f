// An area straight from a curve's cells.
#pragma once

#include "curves/areas/areas.hpp"
#include "curves/state/cells.hpp"

namespace pm {

struct CellArea {
  Area area;
  Point totals;
};

CellArea area_of_cells(AreaKind kind, const Cells& cells, Job& job);

}  // namespace pm

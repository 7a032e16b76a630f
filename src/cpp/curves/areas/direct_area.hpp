// An area from one batch: partition, sort, sweep. No curve is built.
#pragma once

#include "curves/areas/areas.hpp"
#include "rows/batch.hpp"

namespace pm {

struct DirectArea {
  double value;
  Point totals;
};

DirectArea direct_area(AreaKind kind, const Batch& batch, Job& job);

}  // namespace pm

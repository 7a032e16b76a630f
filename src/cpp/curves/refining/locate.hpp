// Finds the wide cell, if any, that holds each row.
#pragma once

#include <vector>

#include "curves/state/cells.hpp"

namespace pm {

// The wide cells of several curves: those of curve c are spans[starts[c]] up to spans[starts[c +
// 1]].
struct CellMap {
  std::vector<uint64_t> starts;
  std::vector<Span> spans;  // ascending within each curve
};

constexpr uint32_t kNoCell = UINT32_MAX;

// `curves` has each row's curve; a number past the last has no wide cells.
void locate(const CellMap& map, const double* scores, const uint32_t* curves, size_t rows,
            uint32_t* cells, Job& job);

}  // namespace pm

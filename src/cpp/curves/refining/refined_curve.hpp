// Cells that are cut by the bits of a score leave a dense cluster in one piece. There are two
// cures.
//
// Rows that can be read again get a refined curve, at kRefinedLevel, whose counts are exact:
//
//   wide_cells      Which cells could make a metric wrong, and how much each matters.
//   locate          On the next pass, the wide cell of each row. Each gets a bounded curve.
//   spliced         Puts those curves in the places of their cells. The last result is `thinned`.
//
// Rows that pass only once get a `StreamSummary`, whose counts are bounded: see curves/stream.
#pragma once

#include <optional>

#include "curves/state/cells.hpp"

namespace pm {

// The same cells, as a refined curve.
Cells refined(const Cells& curve);
// With parts[k] in the place of cell wide[k], which ascend. Empty unless each part has exactly the
// weights and the outer scores of its cell.
std::optional<Cells> spliced(const Cells& curve, const uint64_t* wide,
                             const std::vector<const Cells*>& parts);
// With at most `size` cells, each holding about as little of either class as the others.
Cells thinned(const Cells& curve, size_t size);
Cells restore_refined(const Stored& stored);

// The wide cells of several curves. Those of curve c are the spans from starts[c] to starts[c + 1].
struct CellMap {
  std::vector<uint64_t> starts;
  std::vector<Span> spans;  // ascending within each curve
};

constexpr uint32_t kNoCell = UINT32_MAX;

// Finds the wide cell, if any, that holds each row. `curves` has each row's curve; a number past
// the last has no wide cells.
void locate(const CellMap& map, const double* scores, const uint32_t* curves, size_t rows,
            uint32_t* cells, Job& job);

}  // namespace pm

// What ranked metrics do for each row: pick the best classes, and compare sets of class ids.
#pragma once

#include "base/job.hpp"
#include "rows/batch.hpp"

namespace pm {

// The k best places on the scores' last axis, best first; ties go to the lower place.
void top_k(const Batch& batch, size_t k, int64_t* out, Job& job);

// The ids of row r run from starts[r] to starts[r + 1].
struct IdLists {
  const int64_t *ids, *starts;
};

// For each id in a row of `lists`: 1 if that row of `among` has it, 0 if not, kIgnored for a
// repeat.
void match_sets(IdLists lists, IdLists among, size_t rows, uint8_t* out, Job& job);

}  // namespace pm

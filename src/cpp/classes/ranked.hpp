// What ranked metrics do for each row: pick the best classes, and compare sets of class ids.
#pragma once

#include "base/job.hpp"
#include "rows/batch.hpp"

namespace pm {

// The k best places on the scores' last axis, best first; ties go to the lower place.
void top_k(const Batch& batch, size_t k, int64_t* out, Job& job);

// For each id in a row of `ids`: 1 if that row of `among` has it, 0 if not, kIgnored for a repeat.
void match_sets(const int64_t* ids, size_t width, const int64_t* among, size_t among_width,
                size_t rows, uint8_t* out, Job& job);

}  // namespace pm

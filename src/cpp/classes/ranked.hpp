// What ranked metrics do for each row: pick the best classes, find where the true one stands, and
// compare sets of class ids.
#pragma once

#include "base/job.hpp"
#include "rows/batch.hpp"

namespace pm {

// The k best places on the scores' last axis, best first; ties go to the lower place.
void top_k(const Batch& batch, size_t k, int64_t* out, Job& job);

// A list of ids for each row, one after the other.
struct IdLists {
  const int64_t* ids;
  size_t rows;
  const int64_t* starts;  // null if all rows have one width
  size_t width;

  size_t start(size_t row) const { return starts ? size_t(starts[row]) : row * width; }
  size_t size(size_t row) const { return starts ? size_t(starts[row + 1] - starts[row]) : width; }
};

// For each id in a row of `lists`: 1 if that row of `among` has it, 0 if not, kIgnored for a
// repeat.
void match_sets(IdLists lists, IdLists among, uint8_t* out, Job& job);

// Writes how many scores along the last axis beat that of the row's class. Among equal scores the
// lower class wins, or with `higher_wins` the higher one. A class without a score comes last.
void class_ranks(const Batch& batch, const int64_t* classes, bool higher_wins, uint32_t* out,
                 Job& job);

}  // namespace pm

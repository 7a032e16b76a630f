// Labels that are plain numbers, against predictions of any other dtype.
#pragma once

#include "rows/batch.hpp"

namespace pm {

// In float64. An integer that it cannot hold gives NaN.
void write_errors(FlatValues labels, FlatValues predictions, size_t n, bool squared, double* out);

// 1 where the two are exactly equal, and kBadLabel for a NaN, which the result then has too.
uint8_t write_matches(FlatValues labels, FlatValues predictions, size_t n, uint8_t* out);

}  // namespace pm

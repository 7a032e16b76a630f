// The predicted class of each row of class scores, read where the scores lie.
#pragma once

#include "rows/column.hpp"

namespace pm {

// The highest score wins, and the lowest class among equals. A row gets kBadId if it holds a NaN or
// its highest score is not finite; -inf is otherwise a score like any other, as masks use it.
class Argmax {
 public:
  // `order` is that of the batch's own axes. The classes are on the axis after those.
  Argmax(const Batch& batch, const AxisOrder& order);

  // Rows that a worker takes at a time.
  size_t piece() const;
  // For at most kBlock rows.
  void find(size_t begin, size_t n, uint32_t* out) const;

 private:
  template <class F>
  void find_by_row(size_t begin, size_t n, uint32_t* out) const;
  template <class F>
  void find_by_class(size_t begin, size_t n, uint32_t* out) const;

  DType dtype_;
  size_t rows_, classes_;
  bool classes_are_last_;
  Column scores_;
};

}  // namespace pm

// One operand as a flat sequence, whatever its strides.
#pragma once

#include "rows/batch.hpp"
#include "simd/dispatch.hpp"

namespace pm {

// The order in which to walk a batch's axes, the slowest first.
struct AxisOrder {
  int rank = 0;
  int axes[kMaxRank];

  static AxisOrder as_indexed(const Batch& batch);
  static AxisOrder as_stored(const Batch& batch);  // follows the scores through memory
};

class Column {
 public:
  Column(const Operand& operand, const int64_t* shape, const AxisOrder& order);

  bool is_flat() const { return flat_; }

  // Values [begin, begin + n): in place if they are contiguous and aligned, else in `scratch`.
  const void* fetch(size_t begin, size_t n, void* scratch) const {
    return flat_ ? data_ + begin * item_size_ : gather(begin, n, scratch);
  }

  // The same as F, in place or in `scratch`. `exact` is that of `convert`.
  template <class F>
  const F* fetch_as(size_t begin, size_t n, bool exact, F* scratch) const {
    if (dtype_ == kDTypeOf<F>) return static_cast<const F*>(fetch(begin, n, scratch));
    alignas(64) unsigned char raw[8 * kBlock];
    kernels_for<F>().convert(dtype_, fetch(begin, n, raw), n, exact, scratch);
    return scratch;
  }

  // Adds the values from `begin` on to what is worth fetching early.
  void announce(size_t begin, Lookahead& ahead) const {
    if (!flat_) return;
    ahead.data[ahead.streams] = data_ + begin * item_size_;
    ahead.item_size[ahead.streams++] = item_size_;
  }

 private:
  const void* gather(size_t begin, size_t n, void* scratch) const;

  template <class T>
  void copy_runs(const char* from, int64_t* index, size_t n, T* out) const;

  const char* data_;
  DType dtype_;
  size_t item_size_;
  bool aligned_ = true, flat_ = false;
  int rank_ = 0;  // after joining the axes that step evenly
  int64_t shape_[kMaxRank], strides_[kMaxRank];
};

}  // namespace pm

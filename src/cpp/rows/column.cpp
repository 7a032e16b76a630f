#include "rows/column.hpp"

#include <algorithm>
#include <cstdlib>

namespace pm {

AxisOrder AxisOrder::as_indexed(const Batch& batch) {
  AxisOrder order;
  for (int axis = 0; axis < batch.rank; ++axis) {
    if (batch.shape[axis] != 1) order.axes[order.rank++] = axis;
  }
  return order;
}

AxisOrder AxisOrder::as_stored(const Batch& batch) {
  AxisOrder order = as_indexed(batch);
  // Broadcast axes go outermost: the wrap-around makes a stride of 0 the longest.
  const auto step = [&](int axis) { return uint64_t(std::llabs(batch.scores.strides[axis])) - 1; };
  if (order.rank > 1)
    std::stable_sort(order.axes, order.axes + order.rank,
                     [&](int a, int b) { return step(a) > step(b); });
  return order;
}

Column::Column(const Operand& operand, const int64_t* shape, const AxisOrder& order)
    : data_(operand.data), dtype_(operand.dtype), item_size_(item_size(operand.dtype)) {
  if (!operand.present) return;
  uint64_t offsets = reinterpret_cast<uintptr_t>(data_);
  for (int k = 0; k < order.rank; ++k) {
    const int64_t size = shape[order.axes[k]], stride = operand.strides[order.axes[k]];
    offsets |= uint64_t(stride);
    if (rank_ && strides_[rank_ - 1] == stride * size) {
      shape_[rank_ - 1] *= size;
    } else {
      shape_[rank_++] = size;
    }
    strides_[rank_ - 1] = stride;
  }
  if (!rank_) rank_ = 1, shape_[0] = 1, strides_[0] = 0;
  aligned_ = (offsets & (item_size_ - 1)) == 0;
  flat_ = aligned_ && rank_ == 1 && strides_[0] == int64_t(item_size_);
}

const void* Column::gather(size_t begin, size_t n, void* scratch) const {
  int64_t index[kMaxRank];
  const char* from = data_;
  for (int axis = rank_; axis--;) {
    index[axis] = int64_t(begin % size_t(shape_[axis]));
    begin /= size_t(shape_[axis]);
    from += index[axis] * strides_[axis];
  }
  const int inner = rank_ - 1;
  if (aligned_ && strides_[inner] == int64_t(item_size_) &&
      index[inner] + int64_t(n) <= shape_[inner])
    return from;
  if (item_size_ == 1) copy_runs(from, index, n, static_cast<uint8_t*>(scratch));
  if (item_size_ == 2) copy_runs(from, index, n, static_cast<uint16_t*>(scratch));
  if (item_size_ == 4) copy_runs(from, index, n, static_cast<uint32_t*>(scratch));
  if (item_size_ == 8) copy_runs(from, index, n, static_cast<uint64_t*>(scratch));
  return scratch;
}

template <class T>
void Column::copy_runs(const char* from, int64_t* index, size_t n, T* out) const {
  const int inner = rank_ - 1;
  const int64_t stride = strides_[inner];
  while (true) {
    const size_t run = std::min(n, size_t(shape_[inner] - index[inner]));
    if (stride == 0) {
      T value;
      std::memcpy(&value, from, sizeof(T));
      std::fill_n(out, run, value);
    } else if (stride == sizeof(T)) {
      std::memcpy(out, from, run * sizeof(T));
    } else {
      for (size_t i = 0; i < run; ++i) std::memcpy(out + i, from + int64_t(i) * stride, sizeof(T));
    }
    out += run;
    if ((n -= run) == 0) return;
    int axis = inner;
    do {
      from -= index[axis] * strides_[axis];
      index[axis--] = 0;
    } while (index[axis] + 1 == shape_[axis]);
    ++index[axis];
    from += strides_[axis];
  }
}

}  // namespace pm

#include "rows/argmax.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "simd/dispatch.hpp"

namespace pm {
namespace {

constexpr size_t kPieceScores = size_t{1} << 18;

bool are_last(const Batch& batch, const AxisOrder& order) {
  const int64_t* const strides = batch.scores.strides;
  return !order.rank ||
         std::llabs(strides[batch.rank]) <= std::llabs(strides[order.axes[order.rank - 1]]);
}

AxisOrder with_classes(const Batch& batch, AxisOrder order, bool last) {
  order.axes[order.rank++] = batch.rank;
  if (!last) std::rotate(order.axes, order.axes + order.rank - 1, order.axes + order.rank);
  return order;
}

}  // namespace

Argmax::Argmax(const Batch& batch, const AxisOrder& order)
    : dtype_(batch.scores.dtype),
      rows_(batch.rows()),
      classes_(size_t(batch.shape[batch.rank])),
      classes_are_last_(are_last(batch, order)),
      scores_(batch.scores, batch.shape, with_classes(batch, order, classes_are_last_)) {}

size_t Argmax::piece() const {
  return std::max(kPieceScores / classes_, classes_are_last_ ? 1 : kBlock);
}

template <class F>
void Argmax::find_by_row(size_t begin, size_t n, uint32_t* out) const {
  alignas(64) F converted[kBlock], highest[kBlock];
  const auto argmax = kernels_for<F>().argmax_of_rows;
  const size_t at_once = dtype_ == kDTypeOf<F> && scores_.is_flat() ? n : kBlock / classes_;
  for (size_t row = 0; row < n && at_once; row += at_once) {
    const size_t rows = std::min(at_once, n - row);
    argmax(scores_.fetch_as((begin + row) * classes_, rows * classes_, true, converted), rows,
           classes_, highest + row, out + row);
  }
  for (size_t row = 0; row < n && !at_once; ++row) {
    highest[row] = -kInfinity<F>;
    for (size_t first = 0; first < classes_; first += kBlock) {
      const size_t count = std::min(kBlock, classes_ - first);
      F high;
      uint32_t place;
      argmax(scores_.fetch_as((begin + row) * classes_ + first, count, true, converted), 1, count,
             &high, &place);
      if (high > highest[row] || high != high)
        highest[row] = high, out[row] = uint32_t(first) + place;
    }
  }
  if (kernels_for<F>().all_finite(highest, n)) return;
  for (size_t row = 0; row < n; ++row) out[row] = std::isfinite(highest[row]) ? out[row] : kBadId;
}

template <class F>
void Argmax::find_by_class(size_t begin, size_t n, uint32_t* out) const {
  alignas(64) F converted[kBlock], highest[kBlock];
  std::fill_n(highest, n, -kInfinity<F>);
  std::fill_n(out, n, 0);
  for (size_t id = 0; id < classes_; ++id)
    kernels_for<F>().raise_highest(scores_.fetch_as(id * rows_ + begin, n, true, converted), n,
                                   uint32_t(id), highest, out);
  for (size_t row = 0; row < n; ++row) out[row] = std::isfinite(highest[row]) ? out[row] : kBadId;
}

void Argmax::find(size_t begin, size_t n, uint32_t* out) const {
  const bool narrow = item_size(dtype_) <= 2 || dtype_ == DType::kF32;
  if (classes_are_last_)
    return narrow ? find_by_row<float>(begin, n, out) : find_by_row<double>(begin, n, out);
  narrow ? find_by_class<float>(begin, n, out) : find_by_class<double>(begin, n, out);
}

}  // namespace pm

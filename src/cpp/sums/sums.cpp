#include "sums/sums.hpp"

#include <stdexcept>

#include "rows/batch.hpp"

namespace pm {

void require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(problem);
}

uint64_t add_rows(uint64_t a, uint64_t b) {
  if (a > kMaxRows || b > kMaxRows - a)
    throw std::overflow_error("a counter holds at most 2**62 rows");
  return a + b;
}

double check_sums(const uint64_t* limbs, size_t size, Window window, uint64_t rows, size_t terms) {
  uint64_t filled = 0;
  double total = 0, total_of_terms = 0;
  for (size_t place = 0; place < size; ++place, limbs += window.limbs) {
    require(window.low > kLowestLimb || limbs[0] % (1 << 14) == 0,
            "a count is finer than any weight");
    const double sum = round_limbs(limbs, window.limbs, window.low);
    const bool is_weight = !terms || place % (2 + terms) < 2;
    filled += is_weight && sum != 0;
    (is_weight ? total : total_of_terms) += sum;
  }
  require(rows <= kMaxRows && filled <= rows && (filled == 0) == (rows == 0),
          "the counts do not match the number of rows");
  require(total <= double(rows) * kMaxWeight * 1.000001 &&
              total_of_terms <= double(rows) * double(terms) * kMaxWeight * kMaxWeight,
          "a count exceeds what its rows can weigh");
  return total + total_of_terms;
}

Sums::Sums(const uint64_t* limbs, size_t size, Window window, uint64_t rows, size_t terms)
    : size_(size), window_(window) {
  const double total = check_sums(limbs, size, window, rows, terms);
  limbs_.append(limbs, size * size_t(window.limbs));
  // The stored window has no spare bit, and may be wider than these places need.
  make_room(size, rows ? Extent{64 * used(0, size)->low, total} : Extent{});
}

void Sums::make_room(size_t size, const Extent& more) {
  Extent extent = extent_;
  extent += more;
  use_window(Window::holding(extent), size);
  extent_ = extent;
}

void Sums::use_window(const Window& window, size_t capacity) {
  const size_t limbs = std::max(capacity, size_) * size_t(window.limbs);
  if (window == window_) return limbs_.reserve(limbs);
  Buffer<uint64_t> widened(limbs);
  widened.resize(size_ * size_t(window.limbs));
  write(0, size_, window, widened.data());
  limbs_ = std::move(widened);
  window_ = window;
}

void Sums::resize_uninitialised(size_t size) noexcept {
  limbs_.resize(size * size_t(window_.limbs));
  size_ = size;
}

void Sums::resize(size_t size) noexcept {
  const size_t before = size_;
  resize_uninitialised(size);
  if (size > before) clear(before, size - before);
}

std::optional<Window> Sums::used(size_t first, size_t count) const {
  uint64_t seen[kMaxLimbs] = {};
  for (size_t place = first; place < first + count; ++place)
    for (int k = 0; k < window_.limbs; ++k) seen[k] |= (*this)[place][k];
  std::optional<Window> found;
  for (int k = 0; k < window_.limbs; ++k) {
    const Window limb{window_.low + k, 1};
    if (seen[k]) found = found.value_or(limb).joined(limb);
  }
  return found;
}

void Sums::write(size_t first, size_t count, const Window& window, uint64_t* out) const {
  for (size_t place = first; place < first + count; ++place) {
    for (int k = window.low - window_.low, end = k + window.limbs; k < end; ++k)
      *out++ = k >= 0 && k < window_.limbs ? (*this)[place][k] : 0;
  }
}

}  // namespace pm

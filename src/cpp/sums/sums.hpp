// An array of exact sums that share one window of limbs. All counting state is made of these.
//
// Changes come in two steps, so that an update is all or nothing: `make_room` may fail but changes
// no value, and what follows within that room cannot fail.
#pragma once

#include <optional>

#include "base/buffer.hpp"
#include "sums/exact.hpp"

namespace pm {

class Sums {
 public:
  Sums() = default;

  // From untrusted limbs that claim to be the sums of `rows` weights; throws std::invalid_argument.
  Sums(const uint64_t* limbs, size_t size, Window window, uint64_t rows, size_t terms = 0);

  size_t size() const { return size_; }
  const Window& window() const { return window_; }
  const Extent& extent() const { return extent_; }
  uint64_t* operator[](size_t place) { return limbs_.data() + place * size_t(window_.limbs); }
  const uint64_t* operator[](size_t place) const {
    return limbs_.data() + place * size_t(window_.limbs);
  }

  // For `size` places, and for `more` on top of what was allowed for before.
  void make_room(size_t size, const Extent& more);

  // Both `make_room` and `resize`.
  void grow(size_t size, const Extent& more) { make_room(size, more), resize(size); }

  // Moves to a window that covers the used one, as for adding to sums that have it.
  void use_window(const Window& window, size_t capacity = 0);

  // New places are zero, or with `resize_uninitialised` left for the caller to write.
  void resize(size_t size) noexcept;
  void resize_uninitialised(size_t size) noexcept;
  void release_slack() noexcept { limbs_.release_slack(); }

  void clear(size_t first, size_t count) noexcept {
    std::fill((*this)[first], (*this)[first + count], 0);
  }
  void move(size_t to, size_t from, size_t count) noexcept {
    std::memmove((*this)[to], (*this)[from], count * size_t(window_.limbs) * sizeof(uint64_t));
  }
  void add(size_t place, Decomposed term) noexcept { add_scaled((*this)[place], window_, term); }
  void add_count(size_t place, uint64_t count) noexcept {
    add_limbs((*this)[place] - window_.low, &count, 1);
  }
  void add(size_t place, const Sums& other, size_t other_place, size_t count) noexcept {
    if (other.extent_.total == 0) return;
    for (size_t i = 0; i < count; ++i)
      add_limbs((*this)[place + i] + (other.window_.low - window_.low), other[other_place + i],
                other.window_.limbs);
  }

  double rounded(size_t place) const {
    return round_limbs((*this)[place], window_.limbs, window_.low);
  }

  // The limbs in which any of these places has a bit set.
  std::optional<Window> used(size_t first, size_t count) const;
  // Writes these places in a window that covers the used one.
  void write(size_t first, size_t count, const Window& window, uint64_t* out) const;

 private:
  Buffer<uint64_t> limbs_;
  size_t size_ = 0;
  Window window_;
  Extent extent_;
};

// Throws std::invalid_argument with `problem` unless `condition` holds.
void require(bool condition, const char* problem);

// Requires that `rows` weights could add up to these untrusted sums, in which each two are followed
// by `terms` further ones. Returns about their total.
double check_sums(const uint64_t* limbs, size_t size, Window window, uint64_t rows,
                  size_t terms = 0);

// Throws std::overflow_error past kMaxRows.
uint64_t add_rows(uint64_t a, uint64_t b);

}  // namespace pm

// A vector of plain values that does not initialise them and grows in place where it can.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/portable.hpp"

namespace pm {

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) { resize(size); }
  Buffer(const Buffer& other) { append(other.data_, other.size_); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  // Pages that are never written take no memory.
  static Buffer zeros(size_t size) {
    Buffer made;
    if (size) made.adopt(std::calloc(size, sizeof(T)), size);
    made.size_ = size;
    return made;
  }

  size_t size() const { return size_; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }

  void reserve(size_t size) {
    if (size <= capacity_) return;
    if (size > SIZE_MAX / 2 / sizeof(T)) throw std::bad_alloc();
    const size_t capacity = std::max(size, capacity_ + capacity_ / 2);
    adopt(std::realloc(data_, capacity * sizeof(T)), capacity);
  }

  // Cannot fail within what was reserved.
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }

  // Adds `count` uninitialised values and returns the first.
  T* extend(size_t count) {
    resize(size_ + count);
    return data_ + size_ - count;
  }

  void append(const T* values, size_t count) { std::copy_n(values, count, extend(count)); }

  void release_slack() noexcept {
    if (!size_ || capacity_ <= 2 * size_) return;
    if (void* smaller = std::realloc(data_, size_ * sizeof(T))) adopt(smaller, size_);
  }

 private:
  void adopt(void* memory, size_t capacity) {
    if (!memory) throw std::bad_alloc();
    data_ = static_cast<T*>(memory);
    capacity_ = capacity;
    prefer_huge_pages(memory, capacity * sizeof(T));
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace pm

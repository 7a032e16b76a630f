// Tables of 64-bit integers in about as many bits as they need; docs/internals/saved-format.md has
// the layout. It is our own, since a general compressor may give other bytes in its next version.
#pragma once

#include <functional>
#include <vector>

#include "base/buffer.hpp"

namespace pm {

struct TableShape {
  size_t rows = 0, columns = 1;
};

// Takes a row at a time, and hands on its bytes in pieces of a fixed size.
class Packer {
 public:
  using Sink = std::function<void(const uint8_t*, size_t)>;

  Packer(size_t columns, Sink sink);

  // Where to write the next row.
  uint64_t* next_row() {
    if (rows_ == kBlockRows) pack_block();
    return &block_[columns_ * rows_++];
  }
  void finish();

  static constexpr size_t kBlockRows = 64;

 private:
  void pack_block();

  size_t columns_, rows_ = 0;
  Sink sink_;
  std::vector<uint64_t> block_;
  Buffer<uint8_t> bytes_;
};

struct Unpacked {
  Buffer<uint64_t> values;
  size_t bytes;  // that they took
};

// From untrusted bytes, which may go on past the table. Throws std::invalid_argument.
Unpacked unpack_table(const uint8_t* bytes, size_t size, TableShape shape);

}  // namespace pm

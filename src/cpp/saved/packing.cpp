#include "saved/packing.hpp"

#include "sums/sums.hpp"

namespace pm {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 16;
constexpr size_t kLeastColumnBytes = 3, kMostColumnBytes = 12 + 8 * Packer::kBlockRows;
constexpr const char* kCutShort = "a packed array is cut short";

// Returns the end of what it wrote, and may touch 8 bytes past that.
uint8_t* pack_column(const uint64_t* values, size_t rows, size_t stride, uint8_t* out) {
  uint64_t least = UINT64_MAX, greatest = 0, any = 0;
  for (size_t i = 0; i < rows; ++i) {
    const uint64_t value = values[i * stride];
    least = std::min(least, value), greatest = std::max(greatest, value), any |= value;
  }
  const int shift = any ? lowest_bit(any) : 0;
  // A base that saves fewer bits than it takes is left out.
  const int saved_bits = bit_width(greatest >> shift) - bit_width((greatest - least) >> shift);
  if (size_t(saved_bits) * rows <= size_t(bit_width(least >> shift) / 7 * 8)) least = 0;
  const int width = bit_width((greatest - least) >> shift);
  *out++ = uint8_t(shift), *out++ = uint8_t(width);
  uint64_t base = least >> shift;
  for (; base >= 128; base >>= 7) *out++ = uint8_t(base | 128);
  *out++ = uint8_t(base);

  uint64_t word = 0;
  int filled = 0;
  for (size_t i = 0; i < rows && width; ++i) {
    const uint64_t offset = (values[i * stride] - least) >> shift;
    word |= offset << filled;
    if ((filled += width) < 64) continue;
    std::memcpy(out, &word, 8);
    out += 8, filled -= 64;
    word = offset >> 1 >> (width - filled - 1);
  }
  std::memcpy(out, &word, 8);
  return out + (filled + 7) / 8;
}

const uint8_t* unpack_column(const uint8_t* in, const uint8_t* end, size_t rows, size_t stride,
                             uint64_t* values) {
  require(size_t(end - in) >= kLeastColumnBytes, kCutShort);
  const size_t shift = *in++, width = *in++;
  require(shift < 64 && shift + width <= 64, "a packed array has an impossible width");
  uint64_t base = 0;
  for (int place = 0, more = 1; more; place += 7) {
    require(in < end && place < 64, kCutShort);
    base |= uint64_t(*in & 127) << place;
    more = *in++ & 128;
  }
  const size_t bytes = (rows * width + 7) / 8;
  require(bytes <= size_t(end - in), kCutShort);
  uint64_t words[Packer::kBlockRows + 1] = {};
  std::memcpy(words, in, bytes);
  const uint64_t mask = width ? UINT64_MAX >> (64 - width) : 0;
  for (size_t i = 0, bit = 0; i < rows; ++i, bit += width) {
    const uint64_t offset = words[bit / 64] >> bit % 64 | words[bit / 64 + 1] << 1
                                                                              << (63 - bit % 64);
    values[i * stride] = (base + (offset & mask)) << shift;
  }
  return in + bytes;
}

}  // namespace

Packer::Packer(size_t columns, Sink sink)
    : columns_(columns), sink_(std::move(sink)), block_(columns * kBlockRows) {}

void Packer::pack_block() {
  uint8_t* out = bytes_.extend(columns_ * kMostColumnBytes + 8);
  for (size_t column = 0; column < columns_; ++column)
    out = pack_column(&block_[column], rows_, columns_, out);
  bytes_.resize(size_t(out - bytes_.data()));
  rows_ = 0;
  if (bytes_.size() >= kPieceBytes) finish();
}

void Packer::finish() {
  if (rows_) pack_block();
  if (bytes_.size()) sink_(bytes_.data(), bytes_.size());
  bytes_.resize(0);
}

Unpacked unpack_table(const uint8_t* bytes, size_t size, TableShape shape) {
  const auto [rows, columns] = shape;
  // Before any memory is taken for it.
  const size_t blocks = rows / Packer::kBlockRows + (rows % Packer::kBlockRows != 0);
  require(columns && blocks <= size / kLeastColumnBytes / columns, kCutShort);
  Buffer<uint64_t> values(rows * columns);
  const uint8_t* in = bytes;
  for (size_t row = 0; row < rows; row += Packer::kBlockRows) {
    for (size_t column = 0; column < columns; ++column)
      in = unpack_column(in, bytes + size, std::min(Packer::kBlockRows, rows - row), columns,
                         &values[row * columns + column]);
  }
  return {std::move(values), size_t(in - bytes)};
}

}  // namespace pm

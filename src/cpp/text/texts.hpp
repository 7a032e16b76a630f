// A column of text in any of its usual layouts, read in place as blocks of UTF-8.
#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "base/job.hpp"
#include "simd/kernels.hpp"

namespace pm {

using Text = std::string_view;

struct TextChunk {
  // Arrow's three layouts, then NumPy's two, whose texts are padded with zeros to one width.
  enum Layout { kOffsets32, kOffsets64, kViews, kPaddedBytes, kPaddedCodePoints } layout;
  size_t size = 0;
  const void* rows = nullptr;            // each row's offset, view or characters
  const char* data = nullptr;            // for offsets
  size_t width = 0;                      // in characters; for views, the number of buffers
  const void* const* buffers = nullptr;  // for views
  const int64_t* buffer_sizes = nullptr;
};

// Writes up to four bytes, and returns their end. A surrogate is written like any other.
char* write_utf8(uint32_t code_point, char* out);

// Texts that own their bytes.
class TextList {
 public:
  TextList() { *offsets_.extend(1) = 0; }

  size_t size() const { return offsets_.size() - 1; }
  Text operator[](size_t i) const {
    return {bytes_.data() + offsets_[i], size_t(offsets_[i + 1] - offsets_[i])};
  }
  void add(Text text) {
    bytes_.append(text.data(), text.size());
    *offsets_.extend(1) = int64_t(bytes_.size());
  }
  TextChunk chunk() const {
    return {TextChunk::kOffsets64, size(), offsets_.data(), bytes_.data()};
  }

 private:
  Buffer<int64_t> offsets_;
  Buffer<char> bytes_;
};

// Whoever adds a chunk keeps its memory alive.
class Texts {
 public:
  void add(const TextChunk& chunk) { chunks_.push_back(chunk), size_ += chunk.size; }
  size_t size() const { return size_; }
  size_t workers() const { return Job::workers_for(2 * size_); }

  // Calls visit(part, first_row, texts, n) for each block of rows. The rows are cut into `parts`
  // runs, and one thread visits a run in order. Eight bytes can be read at the start of any text.
  template <class Visit>
  void for_each_block(size_t parts, Job& job, Visit visit) const {
    job.parallel(parts, parts, [&](size_t part, size_t) {
      Buffer<Text> texts(std::min(kBlock, size_));
      Buffer<char> scratch;
      size_t row = first_row(part, parts), start = 0, blocks = 0;
      for (const TextChunk& chunk : chunks_) {
        const size_t end = std::min(first_row(part + 1, parts), start + chunk.size);
        for (size_t n; row < end; row += n) {
          if (++blocks % 64 == 0) job.checkpoint();
          n = std::min(kBlock, end - row);
          fetch(chunk, row - start, n, texts.data(), scratch);
          visit(part, row, static_cast<const Text*>(texts.data()), n);
        }
        start += chunk.size;
      }
    });
  }
  size_t first_row(size_t part, size_t parts) const { return size_ * part / parts; }

 private:
  static void fetch(const TextChunk& chunk, size_t begin, size_t n, Text* out,
                    Buffer<char>& scratch);

  std::vector<TextChunk> chunks_;
  size_t size_ = 0;
};

PM_INLINE uint64_t word_at(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, 8);
  return word;
}

// The first eight bytes of a text from `for_each_block`, padded with zeros. It takes no branch,
// since the lengths of labels are as unpredictable as the labels.
PM_INLINE uint64_t first_word(Text text) {
  static constexpr uint64_t kMasks[] = {
      0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, ~0ull >> 16, ~0ull >> 8, ~0ull};
  return word_at(text.data()) & kMasks[std::min<size_t>(text.size(), 8)];
}

// The last eight bytes, or for a shorter text the eight at its start.
PM_INLINE uint64_t last_word(Text text) {
  return word_at(text.data() + (std::max<size_t>(text.size(), 8) - 8));
}

// Writes for each row the greatest of the `marks` whose text it equals, or 0.
void mark_texts(const Texts& texts, const std::vector<std::pair<Text, uint8_t>>& marks,
                uint8_t* out, Job& job);

// Writes each row's code, and returns the text of each code. With `in_order`, the texts ascend.
TextList encode_texts(const Texts& texts, bool in_order, uint32_t* codes, Job& job);

// The rows whose text is not ASCII, and so may have another normal form.
struct OtherTexts {
  Buffer<int64_t> rows;
  TextList texts;
};

// Writes each row's unit. Digits, with any sign and any zeros after a point, are that integer
// modulo 2^64. All else is its 64-bit FNV-1a hash.
OtherTexts units_of_texts(const Texts& texts, int64_t* units, Job& job);

}  // namespace pm

// Units that are text, as the integers that are then hashed into blocks. Part of the saved format.
#include "text/texts.hpp"

namespace pm {
namespace {

PM_INLINE bool read_integer(Text text, uint64_t& number) {
  const bool negative = text[0] == '-';
  const size_t first = negative || text[0] == '+';
  size_t at = first;
  number = 0;
  for (; at < text.size() && text[at] >= '0' && text[at] <= '9'; ++at)
    number = 10 * number + uint64_t(text[at] - '0');
  if (negative) number = 0 - number;
  return at > first && (at == text.size() ||
                        (text[at] == '.' && text.find_first_not_of('0', at + 1) == text.npos));
}

// Sets `bits` to those that occur in the text's words, unless it is a number.
PM_INLINE uint64_t unit_of_text(Text text, uint64_t& bits) {
  uint64_t hash;
  if (!text.empty() && uint8_t(text[0]) <= '9' && read_integer(text, hash)) return hash;
  hash = 0xcbf29ce484222325;
  const auto add = [&](uint8_t byte) { hash = (hash ^ byte) * 0x100000001b3; };
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) {
    bits |= word_at(&text[at]);
    for (size_t i = 0; i < 8; ++i) add(uint8_t(text[at + i]));
  }
  for (; at < text.size(); ++at) add(uint8_t(text[at])), bits |= uint8_t(text[at]);
  return hash;
}

}  // namespace

OtherTexts units_of_texts(const Texts& texts, int64_t* units, Job& job) {
  std::vector<OtherTexts> others(texts.workers());
  const auto add = [](OtherTexts& to, int64_t row, Text text) {
    *to.rows.extend(1) = row, to.texts.add(text);
  };
  texts.for_each_block(others.size(), job,
                       [&](size_t part, size_t row, const Text* block, size_t n) {
                         for (size_t i = 0; i < n; ++i) {
                           uint64_t bits = 0;
                           units[row + i] = int64_t(unit_of_text(block[i], bits));
                           if (PM_UNLIKELY(bits & 0x8080808080808080))
                             add(others[part], int64_t(row + i), block[i]);
                         }
                       });
  for (size_t part = 1; part < others.size(); ++part)
    for (size_t i = 0; i < others[part].rows.size(); ++i)
      add(others[0], others[part].rows[i], others[part].texts[i]);
  return std::move(others[0]);
}

}  // namespace pm

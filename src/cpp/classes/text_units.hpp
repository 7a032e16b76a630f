// Units that are text, as the integers that are then hashed into blocks. Part of the saved format.
#pragma once

#include <string_view>

#include "base/portable.hpp"

namespace pm {

// Digits, with any sign and any zeros after a point, are that integer modulo 2^64. All else is its
// 64-bit FNV-1a hash.
inline uint64_t unit_of_text(std::string_view text) {
  const bool negative = !text.empty() && text[0] == '-';
  const size_t first = negative || (!text.empty() && text[0] == '+');
  size_t at = first;
  uint64_t number = 0;
  for (; at < text.size() && text[at] >= '0' && text[at] <= '9'; ++at)
    number = 10 * number + uint64_t(text[at] - '0');
  const bool is_whole =
      at == text.size() || (text[at] == '.' && text.find_first_not_of('0', at + 1) == text.npos);
  if (at > first && is_whole) return negative ? 0 - number : number;
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ uint8_t(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace pm

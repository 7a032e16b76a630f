// Numbers the distinct texts of a column.
//
// Each thread numbers the texts of its own run of rows. The first one's dictionary then takes in
// the others, and their rows are renumbered.
#include "classes/key_index.hpp"
#include "curves/sorting/radix_sort.hpp"
#include "text/texts.hpp"

namespace pm {
namespace {

// No other text has the hash of one that is shorter than eight bytes.
PM_INLINE uint64_t hash_of(Text text) {
  if (text.size() < 8) return mix(first_word(text) | uint64_t{text.size()} << 56);
  uint64_t hash = text.size();
  for (size_t at = 0; at + 8 < text.size(); at += 8) hash = mix(hash + word_at(&text[at]));
  return mix(mix(hash + last_word(text)) | uint64_t{1} << 63);
}

class Dictionary {
 public:
  void encode(const Text* block, size_t n, uint32_t* codes) {
    uint64_t hashes[kBlock];
    for (size_t i = 0; i < n; ++i) hashes[i] = hash_of(block[i]);
    const auto add = [&](size_t i) { texts.add(block[i]); };
    // Comparing in a loop of its own lets the cache misses of many rows overlap.
    encoder_.encode(hashes, n, codes, [](size_t, size_t) { return true; }, add);
    const auto same = [&](size_t code, size_t i) {
      const Text text = block[i];
      if (text.size() < 8) return true;
      const Text known = texts[code];
      if (text.size() > 16 || known.size() != text.size()) return known == text;
      return word_at(known.data()) == word_at(text.data()) && last_word(known) == last_word(text);
    };
    for (size_t i = 0; i < n; ++i)
      if (!same(codes[i], i)) return encoder_.encode(hashes, n, codes, same, add);
  }

  // The codes here of the other's texts.
  Buffer<uint32_t> take_in(const TextList& other, Job& job) {
    Buffer<uint32_t> codes(other.size());
    Texts column;
    column.add(other.chunk());
    column.for_each_block(1, job, [&](size_t, size_t row, const Text* block, size_t n) {
      encode(block, n, &codes[row]);
    });
    return codes;
  }

  TextList texts;

 private:
  Encoder encoder_;
};

struct Entry {
  uint64_t word;
  uint32_t code;
};

// Sorts distinct texts that agree in their first `depth` bytes, eight bytes at a time.
void sort_entries(Entry* entries, size_t n, const TextList& texts, size_t depth,
                  Buffer<Entry>& scratch, Job& job) {
  constexpr size_t kDeepest = 64;
  if (n < 16 || depth >= kDeepest)
    return std::sort(entries, entries + n,
                     [&](Entry a, Entry b) { return texts[a.code] < texts[b.code]; });
  for (size_t i = 0; i < n; ++i) {
    const Text text = texts[entries[i].code];
    uint64_t word = 0;
    for (size_t at = depth; at < depth + 8; ++at)
      word = word << 8 | (at < text.size() ? uint8_t(text[at]) : 0);
    entries[i].word = word;
  }
  radix_sort(entries, n, [](const Entry& entry) { return entry.word; }, scratch, job);
  for (size_t begin = 0, end; begin < n; begin = end) {
    for (end = begin + 1; end < n && entries[end].word == entries[begin].word;) ++end;
    if (end - begin > 1) sort_entries(entries + begin, end - begin, texts, depth + 8, scratch, job);
  }
}

// Sorts the texts, and returns the new code of each.
Buffer<uint32_t> sort_texts(TextList& texts, Job& job) {
  Buffer<Entry> entries(texts.size()), scratch;
  for (size_t code = 0; code < entries.size(); ++code) entries[code].code = uint32_t(code);
  sort_entries(entries.data(), entries.size(), texts, 0, scratch, job);
  TextList sorted;
  Buffer<uint32_t> ranks(texts.size());
  for (size_t rank = 0; rank < entries.size(); ++rank)
    sorted.add(texts[entries[rank].code]), ranks[entries[rank].code] = uint32_t(rank);
  texts = std::move(sorted);
  return ranks;
}

}  // namespace

TextList encode_texts(const Texts& texts, bool in_order, uint32_t* codes, Job& job) {
  const size_t parts = texts.workers();
  std::vector<Dictionary> dictionaries(parts);
  texts.for_each_block(parts, job, [&](size_t part, size_t row, const Text* block, size_t n) {
    dictionaries[part].encode(block, n, codes + row);
  });
  std::vector<Buffer<uint32_t>> new_codes(parts);  // empty where the codes stay
  for (size_t part = 1; part < parts; ++part)
    new_codes[part] = dictionaries[0].take_in(std::exchange(dictionaries[part], {}).texts, job);
  TextList distinct = std::move(dictionaries[0].texts);
  if (in_order) {
    new_codes[0] = sort_texts(distinct, job);
    for (size_t part = 1; part < parts; ++part)
      for (size_t i = 0; i < new_codes[part].size(); ++i)
        new_codes[part][i] = new_codes[0][new_codes[part][i]];
  }
  job.parallel(parts, parts, [&](size_t part, size_t) {
    if (!new_codes[part].size()) return;
    const size_t end = texts.first_row(part + 1, parts);
    for (size_t row = texts.first_row(part, parts); row < end; ++row)
      codes[row] = new_codes[part][codes[row]];
  });
  return distinct;
}

}  // namespace pm

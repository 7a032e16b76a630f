#include "curves/state/cells_from_slots.hpp"

#include <cmath>
#include <limits>

#include "curves/sorting/items.hpp"
#include "sums/tables.hpp"

namespace pm {
namespace {

constexpr size_t kMinRows = size_t{1} << 16;  // fewer do not pay for the tables

struct GiveUp {};

// An open hash table of scores.
template <class F>
class ScoreSlots {
 public:
  using Score = F;
  // An empty slot holds bits that hash elsewhere, so no score finds itself there.
  ScoreSlots() : table_(size()), filled_(size()) { table_[0] = 1; }

  static size_t size() { return size_t{1} << kBits; }

  void place(const Block& block, uint32_t* slots) {
    const F* const scores = scores_of<F>(block);

    const Bits<F>* const table = table_.data();
    const auto slot_of = [&](F score) {
      const auto bits = bit_cast<Bits<F>>(score);
      // Without the shift, float32 percentages collide ten times as often as by chance.
      const auto slot =
          uint32_t((bits ^ bits >> 15) * uint64_t{0x9e3779b97f4a7c15} >> (64 - kBits));
      return PM_UNLIKELY(table[slot] != bits) ? find(bits, slot) : slot;
    };
    const size_t n = block.size;
    if (std::memcmp(scores, scores + 1, (n - 1) * sizeof(F))) {
      for (size_t i = 0; i < n; ++i) slots[i] = slot_of(scores[i]);
    } else {  // one score throughout, as where tied rows come sorted
      std::fill_n(slots, n, slot_of(scores[0]));
    }
  }

  // Calls visit(slot, span) in ascending order of score.
  template <class Visit>
  void for_each(Visit visit) {
    const auto score = [&](uint32_t slot) { return double(bit_cast<F>(table_[slot])) + 0.0; };
    std::sort(used_.begin(), used_.end(),
              [&](uint32_t a, uint32_t b) { return score(a) < score(b); });
    for (const uint32_t slot : used_) visit(slot, Span{score(slot), score(slot)});
  }

  size_t used() const { return used_.size(); }

 private:
  static constexpr int kBits = 13;

  PM_NOINLINE uint32_t find(Bits<F> bits, uint32_t slot) {
    for (; filled_[slot]; slot = (slot + 1) % size()) {
      if (table_[slot] == bits) return slot;
    }
    if (used_.size() == kFewScores || !std::isfinite(bit_cast<F>(bits))) throw GiveUp{};
    table_[slot] = bits, filled_[slot] = true;
    used_.push_back(slot);
    return slot;
  }

  std::vector<Bits<F>> table_;
  std::vector<bool> filled_;
  std::vector<uint32_t> used_;
};

// Slots for the cells of one level. They are handed out in pages, since scores leave wide gaps
// between their keys, above all around 0.
template <class F>
class LevelSlots {
 public:
  using Score = F;

  LevelSlots(const BinPlan<double>& plan, size_t size)
      : plan_(plan),
        page_bits_(std::max(bit_width(plan.last) - 15, 6)),
        size_(size),
        first_slots_(((size_t{plan.last} + 1) >> page_bits_) + 1, kNoPage) {}

  size_t size() const { return size_; }
  size_t used() const { return spans_.size(); }

  void place(const Block& block, uint32_t* slots) {
    const size_t n = block.size;
    const F* const scores = scores_of<F>(block);
    alignas(64) double wide[kBlock];
    kernels().f64.convert(kDTypeOf<F>, scores, n, true, wide);
    kernels().f64.bins(plan_, wide, n, slots);
    const int page_bits = page_bits_;
    const uint32_t within_page = (1u << page_bits) - 1;
    uint32_t* const first_slots = first_slots_.data();
    spans_.reserve(size_);
    Ends* const spans = spans_.data();

    for (size_t i = 0; i < n; ++i) {
      uint32_t& first = first_slots[slots[i] >> page_bits];
      if (PM_UNLIKELY(first == kNoPage)) first = new_page();
      slots[i] = first + (slots[i] & within_page);
      prefetch(spans + slots[i]);
    }
    for (size_t i = 0; i < n; ++i) {
      Ends& ends = spans[slots[i]];
      ends = {std::min(ends.least, scores[i]), std::max(ends.greatest, scores[i])};
    }
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const uint32_t first : first_slots_) {
      for (uint32_t slot = first; first != kNoPage && slot < first + (1u << page_bits_); ++slot) {
        const Ends& ends = spans_[slot];
        if (ends.least <= ends.greatest) visit(slot, Span{ends.least + 0.0, ends.greatest + 0.0});
      }
    }
  }

 private:
  static constexpr uint32_t kNoPage = UINT32_MAX;

  struct Ends {
    F least, greatest;
  };

  PM_NOINLINE uint32_t new_page() {
    const size_t first = spans_.size(), count = size_t{1} << page_bits_;
    if (first + count > size_) throw GiveUp{};
    constexpr F kInfinity = std::numeric_limits<F>::infinity();
    std::fill_n(spans_.extend(count), count, Ends{kInfinity, -kInfinity});
    return uint32_t(first);
  }

  BinPlan<double> plan_;
  int page_bits_;
  size_t size_;
  std::vector<uint32_t> first_slots_;
  Buffer<Ends> spans_;
};

template <class Slots>
class alignas(128) SlotTally {
 public:
  explicit SlotTally(const Slots& slots)
      : slots_(slots), counts_(2 * slots.size()), weights_(2 * slots.size()) {}

  void add(const Block& block) {
    alignas(64) uint32_t cells[kBlock];
    slots_.place(block, cells);
    const uint8_t* const labels = block.labels;
    for (size_t i = 0, n = block.size; i < n; ++i) cells[i] = 2 * cells[i] + (labels[i] & 1);
    rows_ += block.size;
    if (!block.unit_weights()) return weights_.add<typename Slots::Score>(cells, block);
    counts_.add(cells, block.size, block.ahead);
    unit_rows_ += block.size;
  }

  Cells to_cells(size_t max_points, int level) {
    weights_.carry();
    Extent extent = Extent::of_count(unit_rows_);
    extent += weights_.sums().extent();
    Cells cells(max_points, level);
    cells.rows = rows_;
    cells.unit_weights = !weights_.sums().size();
    cells.make_room(slots_.used(), extent);
    cells.resize_uninitialised(slots_.used());
    cells.sums.clear(0, 2 * slots_.used());
    size_t size = 0;
    slots_.for_each([&](size_t slot, Span span) {
      const uint64_t key = cell_key(span.least, level);
      if (key != cell_key(span.greatest, level)) throw GiveUp{};  // scores beyond the last slot
      // 0.0 and -0.0, or the two signs, can have separate slots for one cell.
      if (!size || cells.keys[size - 1] != key) {
        if (max_points) cells.spans[size] = span;
        cells.keys[size++] = key;
      }
      if (max_points) cells.spans[size - 1].greatest = span.greatest;
      cells.sums.add(2 * (size - 1), weights_.sums(), 2 * slot, 2);
      for (size_t label = 0; label < 2 && unit_rows_; ++label)
        cells.sums.add_count(2 * (size - 1) + label, counts_[2 * slot + label]);
    });
    cells.resize_uninitialised(size);
    cells.fit();
    return cells;
  }

 private:
  Slots slots_;
  CountTable counts_;
  WeightTable weights_;
  uint64_t rows_ = 0, unit_rows_ = 0;
};

template <class Slots>
std::optional<Cells> count_in_slots(const Slots& slots, const Batch& batch, size_t max_points,
                                    int level, Job& job) {
  constexpr bool kWide = sizeof(typename Slots::Score) == 8;
  const Reader reader(batch, {kWide, kWide}, job);
  const size_t workers =
      std::min(Job::workers_for(reader.rows()), reader.rows() / (2 * slots.size()) + 1);
  std::vector<SlotTally<Slots>> tallies(workers, SlotTally<Slots>(slots));
  std::vector<Cells> cells(workers, Cells(max_points, level));
  try {
    reader.read_all(workers,
                    [&](const Block& block, size_t worker) { tallies[worker].add(block); });
    job.parallel(workers, workers,
                 [&](size_t i, size_t) { cells[i] = tallies[i].to_cells(max_points, level); });
  } catch (const GiveUp&) {
    return {};
  }
  for (size_t i = 1; i < workers; ++i) cells[0].absorb(cells[i], job);
  return std::move(cells[0]);
}

}  // namespace

std::optional<Cells> cells_of_few_scores(const Batch& batch, size_t max_points, Job& job) {
  if (batch.rows() < kMinRows) return {};
  if (needs_wide_items(batch))
    return count_in_slots(ScoreSlots<double>(), batch, max_points, 0, job);
  return count_in_slots(ScoreSlots<float>(), batch, max_points, 0, job);
}

std::optional<Cells> cells_like(const Cells& known, const Batch& batch, Job& job) {
  const int level = known.level;
  const size_t slots = 4 * known.max_points + 4096;
  if (level == 0 || level == kMaxLevel || batch.rows() < std::max(kMinRows, slots) ||
      slots > 1 << 26)
    return {};
  // Three times the known cells' range on each side, for scores that are new.
  const uint64_t first = known.keys[0] >> (level - 1),
                 last = known.keys[known.size() - 1] >> (level - 1);
  if (last - first > 1 << 28) return {};
  const uint64_t margin = 3 * (last - first) + 1024, low = first - std::min(first, margin);
  const BinPlan<double> plan{low << (level - 1), level - 1, uint32_t(last + margin - low)};
  if (needs_wide_items(batch))
    return count_in_slots(LevelSlots<double>(plan, slots), batch, known.max_points, level, job);
  return count_in_slots(LevelSlots<float>(plan, slots), batch, known.max_points, level, job);
}

}  // namespace pm

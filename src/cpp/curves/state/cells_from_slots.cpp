#include "curves/state/cells_from_slots.hpp"

#include <cmath>

#include "curves/sorting/items.hpp"
#include "sums/tables.hpp"

namespace pm {
namespace {

constexpr size_t kMinRows = size_t{1} << 16;  // fewer do not pay for the tables

struct GiveUp {};

// From slots to places, of which a slot has one for each group.
void split_by_group(const Block& block, uint32_t groups, uint32_t* slots) {
  if (groups > 1) kernels().number(slots, groups, block.groups, block.size, slots);
}

// From places to the places of their two labels.
void split_by_label(const Block& block, uint32_t* places) {
  const uint8_t* const labels = block.labels;
  for (size_t i = 0, n = block.size; i < n; ++i) places[i] = 2 * places[i] + (labels[i] & 1);
}

// Both kinds of slots can `place` rows, or `count` them, after which `counted` has those rows.

// An open hash table of scores.
template <class F>
class ScoreSlots {
 public:
  using Score = F;
  // An empty slot holds bits that hash elsewhere, so no score finds itself there.
  explicit ScoreSlots(size_t groups)
      : table_(size()), filled_(size()), counts_(2 * size() * groups) {
    table_[0] = 1;
  }

  static size_t size() { return size_t{1} << kBits; }

  void place(const Block& block, uint32_t groups, uint32_t* slots) {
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
    split_by_group(block, groups, slots);
  }

  void count(const Block& block, uint32_t groups) {
    alignas(64) uint32_t places[kBlock];
    place(block, groups, places);
    split_by_label(block, places);
    counts_.add(places, block.size, block.ahead);
  }
  uint64_t counted(size_t place, size_t label) const { return counts_[2 * place + label]; }

  // Calls visit(place, group, span) in ascending order of score.
  template <class Visit>
  void for_each(uint32_t groups, Visit visit) {
    const auto score = [&](uint32_t slot) { return double(bit_cast<F>(table_[slot])) + 0.0; };
    std::sort(used_.begin(), used_.end(),
              [&](uint32_t a, uint32_t b) { return score(a) < score(b); });
    for (const uint32_t slot : used_) {
      for (uint32_t group = 0; group < groups; ++group)
        visit(slot * groups + group, group, Span{score(slot), score(slot)});
    }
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
  CountTable counts_;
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
  size_t used() const { return used_; }

  void place(const Block& block, uint32_t groups, uint32_t* slots) {
    find_bins(block, groups, slots);
    add<false>(block, groups, slots);
  }

  void count(const Block& block, uint32_t groups) {
    alignas(64) uint32_t bins[kBlock];
    find_bins(block, groups, bins);
    uint32_t changes = 0;
    for (size_t i = 1, n = std::min<size_t>(block.size, 64); i < n; ++i)
      changes += bins[i] != bins[i - 1];
    groups == 1 && changes < 8 ? count_runs(block, bins) : add<true>(block, groups, bins);
  }
  uint64_t counted(size_t place, size_t label) const { return spans_[place].counts[label]; }

  template <class Visit>
  void for_each(uint32_t groups, Visit visit) const {
    for (const uint32_t first : first_slots_) {
      for (uint32_t slot = first; first != kNoPage && slot < first + (1u << page_bits_); ++slot) {
        for (uint32_t group = 0, place = slot * groups; group < groups; ++group, ++place) {
          const Ends& ends = spans_[place];
          if (ends.least <= ends.greatest)
            visit(place, group, Span{ends.least + 0.0, ends.greatest + 0.0});
        }
      }
    }
  }

 private:
  static constexpr uint32_t kNoPage = UINT32_MAX;

  struct Ends {
    F least, greatest;
    uint32_t counts[2];
  };

  void find_bins(const Block& block, uint32_t groups, uint32_t* bins) {
    alignas(64) double wide[kBlock];
    kernels().f64.convert(kDTypeOf<F>, block.scores, block.size, true, wide);
    kernels().f64.bins(plan_, wide, block.size, bins);
    spans_.reserve(size_ * groups);
  }

  // Turns `slots` from bins into places.
  template <bool kCounts>
  void add(const Block& block, uint32_t groups, uint32_t* slots) {
    const size_t n = block.size;
    const F* const scores = scores_of<F>(block);
    const uint8_t* const labels = block.labels;
    const int page_bits = page_bits_;
    const uint32_t within_page = (1u << page_bits) - 1;
    uint32_t* const first_slots = first_slots_.data();
    Ends* const spans = spans_.data();
    for (size_t i = 0; i < n; ++i) {
      uint32_t& first = first_slots[slots[i] >> page_bits];
      if (PM_UNLIKELY(first == kNoPage)) first = new_page(groups);
      slots[i] = first + (slots[i] & within_page);
      if (groups == 1) prefetch(spans + slots[i]);
    }
    split_by_group(block, groups, slots);
    for (size_t i = 0; i < n; ++i) {
      Ends& ends = spans[slots[i]];
      const F least = std::min(ends.least, scores[i]),
              greatest = std::max(ends.greatest, scores[i]);
      ends.least = least, ends.greatest = greatest;
      if (kCounts) ++ends.counts[labels[i] & 1];
    }
  }

  // For rows in order of score, each of which would wait for the last one's store.
  void count_runs(const Block& block, const uint32_t* bins) {
    const F* const scores = scores_of<F>(block);
    for (size_t i = 0, n = block.size; i < n;) {
      const uint32_t bin = bins[i], begin = uint32_t(i);
      uint32_t& first = first_slots_[bin >> page_bits_];
      if (first == kNoPage) first = new_page(1);
      Ends& ends = spans_[first + bin % (1u << page_bits_)];
      F least = ends.least, greatest = ends.greatest;
      uint32_t positives = 0;
      for (; i < n && bins[i] == bin; ++i) {
        least = std::min(least, scores[i]), greatest = std::max(greatest, scores[i]);
        positives += block.labels[i] & 1u;
      }
      ends = {least,
              greatest,
              {ends.counts[0] + (uint32_t(i) - begin - positives), ends.counts[1] + positives}};
    }
  }

  PM_NOINLINE uint32_t new_page(uint32_t groups) {
    const size_t first = used_, count = size_t{1} << page_bits_;
    if (first + count > size_) throw GiveUp{};
    std::fill_n(spans_.extend(count * groups), count * groups,
                Ends{kInfinity<F>, -kInfinity<F>, {}});
    used_ += count;
    return uint32_t(first);
  }

  BinPlan<double> plan_;
  int page_bits_;
  size_t size_, used_ = 0;
  std::vector<uint32_t> first_slots_;
  Buffer<Ends> spans_;
};

template <class Slots>
class alignas(128) SlotTally {
 public:
  SlotTally(const Slots& slots, uint32_t groups)
      : slots_(slots),
        groups_(groups),
        weighted_rows_(groups),
        weights_(2 * slots.size() * groups) {}

  void add(const Block& block) {
    if (block.unit_weights()) {
      unit_rows_ += block.size;
      return slots_.count(block, groups_);
    }
    alignas(64) uint32_t cells[kBlock];
    slots_.place(block, groups_, cells);
    split_by_label(block, cells);
    weights_.add<typename Slots::Score>(cells, block);
    if (groups_ == 1) {
      unlike_one_ = 1;
      return weighted_rows_.add_to(0, uint32_t(block.size));
    }
    weighted_rows_.add(block.groups, block.size, {});
    const auto* const weights = static_cast<const typename Slots::Score*>(block.weights);
    for (size_t i = 0; i < block.size; ++i)
      unlike_one_ |= uint64_t{weights[i] != 1} << block.groups[i];
  }

  std::vector<Cells> to_cells(size_t max_points, int level) {
    weights_.carry();
    const Sums& weights = weights_.sums();
    Extent extent = Extent::of_count(unit_rows_);
    extent += weights.extent();
    std::vector<Cells> by_group(groups_, Cells(max_points, level));
    std::vector<size_t> sizes(groups_);
    for (Cells& cells : by_group) {
      cells.make_room(slots_.used(), extent);
      cells.resize_uninitialised(slots_.used());
      cells.sums.clear(0, 2 * slots_.used());
    }
    slots_.for_each(groups_, [&](size_t place, size_t group, Span span) {
      const uint64_t counts[] = {unit_rows_ ? slots_.counted(place, 0) : 0,
                                 unit_rows_ ? slots_.counted(place, 1) : 0};
      if (groups_ > 1 && !counts[0] && !counts[1] &&
          !(weights.size() && weights.used(2 * place, 2)))
        return;
      const uint64_t key = cell_key(span.least, level);
      if (key != cell_key(span.greatest, level)) throw GiveUp{};  // scores beyond the last slot
      Cells& cells = by_group[group];
      size_t& size = sizes[group];
      // 0.0 and -0.0, or the two signs, can have separate slots for one cell.
      if (!size || cells.keys[size - 1] != key) {
        if (level) cells.spans[size] = span;
        cells.keys[size++] = key;
      }
      if (level) cells.spans[size - 1].greatest = span.greatest;
      cells.sums.add(2 * (size - 1), weights, 2 * place, 2);
      for (size_t label = 0; label < 2 && unit_rows_; ++label)
        cells.sums.add_count(2 * (size - 1) + label, counts[label]), cells.rows += counts[label];
    });
    for (uint32_t group = 0; group < groups_; ++group) {
      Cells& cells = by_group[group];
      cells.rows += weighted_rows_[group];
      cells.unit_weights = !(unlike_one_ >> group & 1);
      cells.resize_uninitialised(sizes[group]);
      cells.fit();
    }
    return by_group;
  }

 private:
  Slots slots_;
  uint32_t groups_;
  CountTable weighted_rows_;
  WeightTable weights_;
  uint64_t unit_rows_ = 0;
  uint64_t unlike_one_ = 0;  // a bit for each group that has such a weight
};

template <class Slots>
CellsByGroup count_in_slots(const Slots& slots, const Batch& batch, size_t max_points, int level,
                            Job& job) {
  constexpr bool kWide = sizeof(typename Slots::Score) == 8;
  const Reader reader(batch, {kWide, kWide}, job);
  const auto groups = uint32_t(batch.groups());
  const size_t workers = std::min(Job::workers_for(reader.rows()),
                                  reader.rows() / (2 * slots.size() * (groups / 4 + 1)) + 1);
  std::vector<SlotTally<Slots>> tallies(workers, SlotTally<Slots>(slots, groups));
  std::vector<std::vector<Cells>> cells(workers);
  try {
    reader.read_all(workers,
                    [&](const Block& block, size_t worker) { tallies[worker].add(block); });
    job.parallel(workers, workers,
                 [&](size_t i, size_t) { cells[i] = tallies[i].to_cells(max_points, level); });
  } catch (const GiveUp&) {
    return {};
  }
  job.parallel(groups, workers, [&](size_t group, size_t) {
    for (size_t i = 1; i < workers; ++i) cells[0][group].absorb(cells[i][group], job);
  });
  return std::move(cells[0]);
}

bool pays(const Batch& batch) {
  return batch.groups() && batch.groups() <= kFewGroups &&
         batch.rows() >= kMinRows * (batch.groups() / 4 + 1);
}

}  // namespace

CellsByGroup cells_of_few_scores(const Batch& batch, size_t max_points, Job& job) {
  if (!pays(batch)) return {};
  if (needs_wide_items(batch))
    return count_in_slots(ScoreSlots<double>(batch.groups()), batch, max_points, 0, job);
  return count_in_slots(ScoreSlots<float>(batch.groups()), batch, max_points, 0, job);
}

CellsByGroup cells_like(const std::vector<const Cells*>& known, const Batch& batch, Job& job) {
  int level = kMaxLevel;
  for (const Cells* cells : known) level = std::min(level, cells->level);
  const size_t max_points = known[0]->max_points, slots = 4 * max_points + 4096,
               places = slots * known.size();
  if (level == 0 || level == kMaxLevel || !pays(batch) || batch.rows() < places ||
      places > 1 << 26 || batch.rows() > UINT32_MAX)
    return {};
  uint64_t first = UINT64_MAX, last = 0;
  for (const Cells* cells : known) {
    first = std::min(first, cells->keys[0] >> (level - 1));
    last = std::max(last, cells->keys[cells->size() - 1] >> (level - 1));
  }
  if (last - first > 1 << 28) return {};
  // Three times the known cells' range on each side, for scores that are new.
  const uint64_t margin = 3 * (last - first) + 1024, low = first - std::min(first, margin);
  const BinPlan<double> plan{low << (level - 1), level - 1, uint32_t(last + margin - low)};
  if (needs_wide_items(batch))
    return count_in_slots(LevelSlots<double>(plan, slots), batch, max_points, level, job);
  return count_in_slots(LevelSlots<float>(plan, slots), batch, max_points, level, job);
}

}  // namespace pm

#include "classes/pair_state.hpp"

#include <cmath>

#include "curves/sorting/radix_sort.hpp"
#include "simd/dispatch.hpp"

namespace pm {
namespace {

constexpr size_t kMaxDensePlaces = size_t{1} << 21;
constexpr size_t kGuessedClasses = 250;  // not a power of two, whose rows would share cache sets

// The classes that each worker's dense table has. It must be cleared and read back, so it needs
// rows enough to pay for that.
uint32_t dense_classes(const Batch& batch, size_t workers, uint32_t greatest_known) {
  const size_t places = std::min(batch.rows() / workers / 2, kMaxDensePlaces) / batch.groups();
  const size_t likely = size_t{batch.id_limit} * batch.id_limit <= kMaxDensePlaces
                            ? batch.id_limit
                            : std::max<size_t>(kGuessedClasses, greatest_known + 1);
  return uint32_t(std::min(likely, size_t(std::sqrt(double(places)))));
}

class alignas(128) PairTally {
 public:
  PairTally(const Batch& batch, uint32_t side)
      : groups_(batch.groups()),
        side_(side),
        wide_(batch.wide_weights()),
        repeats_(batch.rules.repeats),
        rows_by_group_(groups_),
        counts_(groups_ * side * side),
        weights_(groups_ * side * side) {}

  void add(const Block& block) {
    const size_t n = block.size;
    count_rows(block);
    const auto* const predictions = static_cast<const uint32_t*>(block.scores);
    if (block.greatest_id >= side_) return add_sparse(block, predictions);
    alignas(64) uint32_t places[kBlock];
    kernels().number(block.ids, side_, predictions, n, places);
    if (groups_ > 1) kernels().number(block.groups, side_ * side_, places, n, places);
    if (!block.unit_weights())
      return wide_ ? weights_.add<double>(places, block) : weights_.add<float>(places, block);
    counts_.add(places, n, block.ahead);
  }

  // Call once all rows are added.
  void carry() { weights_.carry(); }

  // Takes these places of all the workers' dense tables into its own pairs, so that the state has
  // to find each only once.
  void drain(const std::vector<PairTally>& all, uint32_t begin, uint32_t end) {
    Extent extent;
    for (const PairTally& tally : all) {
      extent += tally.weights_.sums().extent();
      extent += Extent::of_count(tally.counts_.empty() ? 0 : tally.rows_);
    }
    if (extent.total == 0) return;
    pairs_.make_room(0, extent);
    for (uint32_t place = begin, area = side_ * side_; place < end; ++place) {
      uint64_t count = 0;
      bool weighted = false;
      for (const PairTally& tally : all) {
        count += tally.counts_[place];
        weighted |= tally.weights_.sums().size() && tally.weights_.sums().used(place, 1);
      }
      if (!count && !weighted) continue;
      const size_t to = pairs_.append({place / area, place % area / side_, place % side_});
      if (count) pairs_.sums().add_count(to, count);
      if (weighted)
        for (const PairTally& tally : all) pairs_.sums().add(to, tally.weights_.sums(), place, 1);
    }
  }

  const PairSums& pairs() const { return pairs_; }
  uint64_t rows() const { return rows_; }
  uint64_t rows(size_t group) const { return groups_ > 1 ? rows_by_group_[group] : rows_; }

 private:
  void count_rows(const Block& block) {
    if (!repeats_) {
      rows_ += block.size;
      if (groups_ > 1) rows_by_group_.add(block.groups, block.size, {});
      return;
    }
    for (size_t i = 0; i < block.size; ++i) {
      rows_ += block.repeats(i);
      if (groups_ > 1) rows_by_group_.add_to(block.groups[i], block.repeats(i));
    }
  }

  void add_sparse(const Block& block, const uint32_t* predictions) {
    const size_t n = block.size;
    const bool unit = block.unit_weights();
    pairs_.make_room(
        n, unit ? Extent::of_count(n)
                : Extent::of_weights(block.least_weight, block.greatest_weight, n, wide_));
    const auto pair = [&](size_t i) {
      return Pair{block.groups ? block.groups[i] : 0, block.ids[i], predictions[i]};
    };
    for (size_t i = 0; i < n; ++i) {
      pairs_.announce(pair(std::min(i + 16, n - 1)));
      const size_t place = pairs_.place_of(pair(i));
      if (unit) {
        pairs_.sums().add_count(place, 1);
      } else {
        pairs_.sums().add(place, wide_ ? decompose(static_cast<const double*>(block.weights)[i])
                                       : decompose(static_cast<const float*>(block.weights)[i]));
      }
    }
  }

  size_t groups_;
  uint32_t side_;
  bool wide_, repeats_;
  uint64_t rows_ = 0;
  CountTable rows_by_group_, counts_;
  WeightTable weights_;
  PairSums pairs_;
};

uint32_t looked_up(uint32_t id, const std::vector<uint32_t>& table, uint32_t first = 0) {
  return id - first < table.size() ? table[id - first] : id;
}

// Replaces each id by its place among the distinct ones, which it returns in ascending order.
Buffer<uint32_t> number_ids(Buffer<uint32_t>& ids) {
  Job job;
  struct Entry {
    uint32_t id, index;
  };
  Buffer<Entry> entries(ids.size()), scratch;
  for (size_t i = 0; i < ids.size(); ++i) entries[i] = {ids[i], uint32_t(i)};
  radix_sort(entries.data(), ids.size(), [](Entry entry) { return entry.id; }, scratch, job);
  Buffer<uint32_t> distinct;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!i || entries[i - 1].id != entries[i].id) *distinct.extend(1) = entries[i].id;
    ids[entries[i].index] = uint32_t(distinct.size() - 1);
  }
  return distinct;
}

// Sorts the places from `first` on by their pairs: by group, then by truth, then by prediction.
Buffer<uint32_t> sorted_places(const PairSums& pairs, size_t first) {
  Job job;  // never polls, since a signal handler could move the pairs
  struct Entry {
    Pair pair;
    uint32_t place;
  };
  const size_t size = pairs.size() - first;
  Buffer<Entry> entries(size), scratch;
  uint32_t greatest = 0;
  for (size_t i = 0; i < size; ++i) {
    entries[i] = {pairs.pair(first + i), uint32_t(first + i)};
    greatest = std::max(greatest, entries[i].pair.prediction);
  }
  radix_sort(
      entries.data(), size, [](const Entry& entry) { return entry.pair.group; }, scratch, job);
  const auto classes_of = [shift = bit_width(greatest)](const Entry& entry) {
    return uint64_t{entry.pair.truth} << shift | entry.pair.prediction;
  };
  Buffer<uint32_t> places(size);
  for (size_t begin = 0, end = 0; begin < size; begin = end) {
    while (end < size && entries[end].pair.group == entries[begin].pair.group) ++end;
    radix_sort(&entries[begin], end - begin, classes_of, scratch, job);
    for (size_t i = begin; i < end; ++i) places[i] = entries[i].place;
  }
  return places;
}

}  // namespace

PairState::PairState(size_t groups) { grow(groups, 0, {}); }

// The last step that can fail.
void PairState::grow(size_t groups, size_t pairs, const Extent& extent) {
  const size_t before = this->groups();
  check_group_count(groups = std::max(groups, before));
  rows_.reserve(groups);
  pairs_.make_room(pairs, extent);
  std::fill_n(rows_.extend(groups - before), groups - before, 0);
}

template <class Rename>
void PairState::add(const PairSums& more, const Destination& to, Rename rename) noexcept {
  constexpr size_t kAhead = 32;
  for (size_t first = 0; first < more.size(); first += kAhead) {
    const size_t n = std::min(kAhead, more.size() - first);
    Pair own[kAhead];
    for (size_t i = 0; i < n; ++i) {
      const Pair pair = more.pair(first + i);
      const auto [truth, prediction] = rename(pair);
      greatest_id_ = std::max({greatest_id_, truth, prediction});
      pairs_.announce(own[i] = {uint32_t(to[pair.group]), truth, prediction});
    }
    for (size_t i = 0; i < n; ++i)
      pairs_.sums().add(pairs_.place_of(own[i]), more.sums(), first + i, 1);
  }
}

void PairState::update(const Batch& batch, const Destination& to, Job& job, const CodedIds& coded) {
  require(batch.predicts_ids() && batch.rules.labels.mode == LabelMode::kTrueClass &&
              batch.labels.present,
          "a confusion matrix needs classes");
  check_group_count(std::max(to.groups, batch.groups()));
  const Reader reader(batch, BlockFormat::of(batch), job);
  add_rows(total_rows_, most_rows(batch));
  const size_t workers = Job::workers_for(batch.values());
  const uint32_t side = batch.groups() ? dense_classes(batch, workers, greatest_id_) : 0;
  std::vector<PairTally> tallies(workers, PairTally(batch, side));
  reader.read_all(workers, [&](const Block& block, size_t worker) { tallies[worker].add(block); });
  const size_t places = batch.groups() * side * side, helpers = Job::workers_for(workers * places);
  job.parallel(workers, helpers, [&](size_t worker, size_t) { tallies[worker].carry(); });
  job.parallel(workers, helpers, [&](size_t worker, size_t) {
    tallies[worker].drain(tallies, uint32_t(places * worker / workers),
                          uint32_t(places * (worker + 1) / workers));
  });

  size_t pairs = 0;
  Extent extent;
  for (const PairTally& tally : tallies)
    pairs += tally.pairs().size(), extent += tally.pairs().sums().extent();
  job.last_checkpoint();
  grow(to.groups, pairs, extent);
  for (const PairTally& tally : tallies) {
    add(tally.pairs(), to, [&](Pair pair) {
      return std::pair(looked_up(pair.truth, coded.truth),
                       looked_up(pair.prediction, coded.prediction));
    });
    for (size_t group = 0; group < batch.groups(); ++group) rows_[to[group]] += tally.rows(group);
    total_rows_ += tally.rows();
  }
}

void PairState::merge(const PairState& other, const Destination& to, Job& job,
                      const std::vector<uint32_t>& renamed) {
  if (&other == this) return merge(PairState(other), to, job, renamed);
  const uint64_t total_rows = add_rows(total_rows_, other.total_rows_);
  grow(to.groups, other.pairs_.size(), other.pairs_.sums().extent());
  add(other.pairs_, to, [&](Pair pair) {
    return std::pair(looked_up(pair.truth, renamed, kFirstNamedId),
                     looked_up(pair.prediction, renamed, kFirstNamedId));
  });
  for (size_t group = 0; group < other.groups(); ++group) rows_[to[group]] += other.rows_[group];
  total_rows_ = total_rows;
}

std::pair<const uint32_t*, const uint32_t*> PairState::sorted(uint32_t group) {
  const size_t known = order_.size();
  if (known < pairs_.size())
    order_.append(sorted_places(pairs_, known).data(), pairs_.size() - known);
  uint32_t *const first = order_.data(), *const end = first + order_.size();
  const auto precedes = [&](uint32_t a, uint32_t b) { return pairs_.pair(a) < pairs_.pair(b); };
  std::inplace_merge(first, first + known, end, precedes);
  const auto before = [&](uint32_t other) {
    return std::partition_point(first, end,
                                [&](uint32_t place) { return pairs_.pair(place).group < other; });
  };
  return {before(group), before(group + 1)};
}

Buffer<uint32_t> PairState::ids() const {
  Buffer<uint32_t> ids(2 * pairs_.size());
  for (size_t i = 0; i < pairs_.size(); ++i)
    ids[2 * i] = pairs_.pair(i).truth, ids[2 * i + 1] = pairs_.pair(i).prediction;
  return number_ids(ids);
}

ConfusionMatrix PairState::matrix(size_t group) {
  const auto [first, end] = sorted(uint32_t(group));
  const size_t size = size_t(end - first);
  ConfusionMatrix out{{}, Buffer<uint32_t>(2 * size), Buffer<double>(size), {}};
  for (size_t i = 0; i < size; ++i) {
    out.places[i] = pairs_.pair(first[i]).truth,
    out.places[size + i] = pairs_.pair(first[i]).prediction;
    out.weights[i] = pairs_.sums().rounded(first[i]);
  }
  out.ids = number_ids(out.places);

  enum { kTp, kFp, kFn, kTrue, kPredicted, kSums };
  Sums sums;
  sums.grow(kSums * out.ids.size(), pairs_.sums().extent());
  for (size_t i = 0; i < size; ++i) {
    const size_t truth = kSums * size_t{out.places[i]},
                 prediction = kSums * size_t{out.places[size + i]};
    const auto add_to = [&, place = first[i]](size_t sum) {
      sums.add(sum, pairs_.sums(), place, 1);
    };
    add_to(truth + kTrue), add_to(prediction + kPredicted);
    truth == prediction ? add_to(truth + kTp) : (add_to(truth + kFn), add_to(prediction + kFp));
  }
  for (size_t sum = 0; sum < sums.size(); ++sum) *out.by_class.extend(1) = sums.rounded(sum);
  return out;
}

void PairState::fill_square(double* square, size_t side) const {
  for (size_t place = 0; place < pairs_.size(); ++place) {
    const Pair pair = pairs_.pair(place);
    require(!pair.group && std::max(pair.truth, pair.prediction) < side, "a pair lies outside");
    square[pair.truth * side + pair.prediction] = pairs_.sums().rounded(place);
  }
}

Storing PairState::store(const std::vector<uint32_t>& groups, Job&) {
  Storing out;
  const Window window = out.window = pairs_.sums().used(0, pairs_.size()).value_or(Window{});
  // By index, which stays safe even if a signal handler counts more rows meanwhile.
  std::vector<std::pair<size_t, size_t>> spans;
  size_t total = 0;
  for (const uint32_t group : groups) {
    const auto [first, end] = sorted(group);
    spans.emplace_back(first - order_.data(), end - order_.data());
    *out.rows.extend(1) = rows_[group];
    total += *out.sizes.extend(1) = size_t(end - first);
  }
  const auto table = [this, spans](auto write_row) {
    return [=](Packer& packer) {
      for (const auto& [first, end] : spans)
        for (size_t i = first; i < end; ++i) {
          uint64_t* const row = packer.next_row();
          write_row(order_[i], row);
        }
    };
  };
  out.tables.push_back(
      {"limbs", {total, size_t(window.limbs)}, table([this, window](size_t place, uint64_t* row) {
         pairs_.sums().write(place, 1, window, row);
       })});
  out.tables.push_back({"pairs", {total, 2}, table([this](size_t place, uint64_t* row) {
                          row[0] = pairs_.pair(place).truth, row[1] = pairs_.pair(place).prediction;
                        })});
  return out;
}

void PairState::restore(const Stored& stored) {
  const size_t groups = stored.rows.size(), total = stored.checked_sums();
  const char* const mismatch = "its arrays differ in length";
  require(stored.sizes.size() == groups && stored.pairs.size() == 2 * total, mismatch);
  PairState restored(groups);
  size_t next = 0;
  for (uint32_t group = 0; group < groups; ++group) {
    require(stored.sizes[group] <= total - next, mismatch);
    const size_t size = size_t(stored.sizes[group]);
    const Sums sums(stored.limbs.data() + next * size_t(stored.window.limbs), size, stored.window,
                    stored.rows[group]);
    restored.total_rows_ =
        add_rows(restored.total_rows_, restored.rows_[group] = stored.rows[group]);
    restored.pairs_.make_room(size, sums.extent());
    for (size_t i = 0; i < size; ++i, ++next) {
      const uint64_t truth = stored.pairs[2 * next], prediction = stored.pairs[2 * next + 1];
      const Pair pair{group, uint32_t(truth), uint32_t(prediction)};
      require((truth | prediction) <= INT32_MAX &&
                  (!next || restored.pairs_.pair(next - 1) < pair) && sums.used(i, 1),
              "its pairs are out of order or empty");
      const size_t place = restored.pairs_.place_of(pair);
      restored.pairs_.sums().add(place, sums, i, 1);
    }
  }
  require(next == total, mismatch);
  *this = std::move(restored);
}

}  // namespace pm

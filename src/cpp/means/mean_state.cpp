#include "means/mean_state.hpp"

#include <cmath>

#include "simd/dispatch.hpp"

namespace pm {
namespace {

// Within these, no step of an exact product overflows or underflows, whatever the weight's size.
constexpr double kLeastFactor = 0x1p-400, kGreatestFactor = 0x1p500;

double copy_padded(bool wide, const void* values, size_t n, double* out) {
  return wide ? kernels().f64.copy_padded(static_cast<const double*>(values), n, out)
              : kernels().f32.copy_padded(static_cast<const float*>(values), n, out);
}

// A block as float64. It is a copy: a value's size decides where it is added, so it must not change
// once measured.
struct MeasuredRows {
  alignas(64) double values[kBlock], weights[kBlock];
  bool weighted;
  double greatest;

  MeasuredRows(const Block& block, BlockFormat format)
      : weighted(!block.unit_weights()),
        greatest(copy_padded(format.wide_scores, block.scores, block.size, values)) {
    if (weighted) copy_padded(format.wide_weights, block.weights, block.size, weights);
  }

  double least(const Block& block) const { return kernels().least_magnitude(values, block.size); }

  BitRange range(const Block& block, bool with_weights) const {
    double finite = greatest;
    if (std::isinf(finite)) {
      finite = 0;
      for (size_t i = 0; i < block.size; ++i)
        if (std::isfinite(values[i])) finite = std::max(finite, std::fabs(values[i]));
    }
    return BitRange::of_rows(least(block), finite, block.least_weight, block.greatest_weight,
                             with_weights);
  }
};

// Up to this many, a block's sums by group cost less than adding each row to the limbs.
constexpr size_t kFewGroups = kBlock / 8;

// Uses up `values`, which are padded, and none of which is larger than `greatest`. Any `rows` get
// the number of each group's.
void add_sum(double* values, const Block& block, double greatest, MeanSums::Place place,
             MeanSums& sums, size_t* rows = nullptr) {
  for (int unit = decompose(greatest).exponent + 2;; unit = std::max(unit - 52, -1074)) {
    bool more;
    if (block.groups) {
      Digits by_group[2 * kFewGroups];
      std::fill_n(by_group, 2 * sums.groups(), Digits{});
      const int high_unit = std::exchange(unit, std::max(unit - 40, -1074));
      more =
          kernels().extract_by_group(values, block.groups, block.size, high_unit, unit, by_group);
      for (size_t group = 0; group < sums.groups(); ++group) {
        // Unsigned, since a value may have become NaN.
        const Digits &even = by_group[2 * group], &odd = by_group[2 * group + 1];
        const uint64_t low = uint64_t(even.low) + uint64_t(odd.low);
        const uint64_t count = (low + (uint64_t{1} << (kRowBit - 1))) >> kRowBit;
        sums.add_digit(group, place, int64_t(uint64_t(even.high) + uint64_t(odd.high)), high_unit);
        sums.add_digit(group, place, int64_t(low - (count << kRowBit)), unit);
        if (rows) rows[group] = count;
      }
    } else {
      int64_t digit;
      more = kernels().extract_digit(values, block.size, unit, &digit);
      sums.add_digit(0, place, digit, unit);
      if (rows) rows[0] = block.size;
    }
    if (!more) return;
    if (unit == -1074) throw InputChanged{};  // to NaN
  }
}

void add_block(const Block& block, BlockFormat format, MeanSums& sums) {
  const size_t n = block.size;
  MeasuredRows rows(block, format);
  const bool has_many_groups = block.groups && sums.groups() > std::min(kFewGroups, n / 4);
  if (has_many_groups || rows.greatest > kGreatestFactor ||
      (rows.weighted && std::min(rows.least(block), block.least_weight) < kLeastFactor)) {
    sums.grow(0, rows.range(block, rows.weighted));
    return sums.add_rows(block.groups, rows.values, rows.weighted ? rows.weights : nullptr, n);
  }
  const double greatest = rows.greatest * block.greatest_weight;
  if (rows.weighted) {
    alignas(64) double errors[kBlock];
    const bool rounds = format.wide_scores || format.wide_weights;
    kernels().multiply_exactly(rows.values, rows.weights, n, rounds ? errors : nullptr);
    if (rounds) add_sum(errors, block, greatest * 0x1p-53, MeanSums::kAdded, sums);
    add_sum(rows.weights, block, block.greatest_weight, MeanSums::kWeight, sums);
  }
  size_t counts[kFewGroups];
  add_sum(rows.values, block, greatest, MeanSums::kAdded, sums, counts);
  for (size_t group = 0; group < (block.groups ? sums.groups() : 1); ++group) {
    sums.add_summed_rows(group, counts[group]);
    if (!rows.weighted) sums.add_digit(group, MeanSums::kWeight, int64_t(counts[group]), 0);
  }
}

}  // namespace

void MeanState::grow(size_t groups, const BitRange& more) {
  check_group_count(groups);
  sums_.grow(groups, more);
}

void MeanState::update(const Batch& batch, const Destination& to, Job& job) {
  require(!batch.rules.repeats, "a mean takes no repeats");
  check_group_count(std::max(to.groups, batch.groups()));
  const BlockFormat format = BlockFormat::of(batch);
  const Reader reader(batch, format, job);
  add_rows(total_rows_, reader.rows());
  // A worker's sums have to be cleared and read back, so they need rows enough to pay for that.
  const size_t tables = reader.rows() / (8 * std::max<size_t>(batch.groups(), 1));
  if (batch.grouped() && !tables) return update_few_rows(reader, format, to, job);

  struct alignas(128) Padded {  // workers must not write to one cache line
    MeanSums sums;
  };
  std::vector<Padded> tallies(std::clamp<size_t>(tables, 1, Job::workers_for(reader.rows())));
  reader.read_all(tallies.size(), [&](const Block& block, size_t worker) {
    MeanSums& sums = tallies[worker].sums;
    if (!sums.groups()) sums.grow(batch.groups(), {});
    add_block(block, format, sums);
  });

  BitRange range;
  for (const Padded& tally : tallies) range += tally.sums.range();
  job.last_checkpoint();
  grow(to.groups, range);
  for (const Padded& tally : tallies) {
    for (size_t group = 0; group < tally.sums.groups(); ++group) {
      sums_.add_group(to[group], tally.sums, group);
      total_rows_ += tally.sums.rows(group);
    }
  }
}

// Lists the rows until all are known to be good, so that the cost follows them and not the groups.
void MeanState::update_few_rows(const Reader& reader, BlockFormat format, const Destination& to,
                                Job& job) {
  Buffer<uint32_t> groups;
  Buffer<double> values, weights;
  BitRange range;
  reader.read_all(1, [&](const Block& block, size_t) {
    const size_t n = block.size;
    MeasuredRows rows(block, format);
    range += rows.range(block, block.weights);
    for (size_t i = 0; i < n; ++i) *groups.extend(1) = uint32_t(to[block.groups[i]]);
    values.append(rows.values, n);
    if (!block.weights) return;
    if (!rows.weighted) std::fill_n(rows.weights, n, 1.0);
    weights.append(rows.weights, n);
  });
  job.last_checkpoint();
  grow(to.groups, range);
  sums_.add_rows(groups.data(), values.data(), weights.size() ? weights.data() : nullptr,
                 values.size());
  total_rows_ += values.size();
}

void MeanState::merge(const MeanState& other, const Destination& to, Job& job) {
  if (&other == this) return merge(MeanState(other), to, job);
  const uint64_t total_rows = add_rows(total_rows_, other.total_rows_);
  grow(to.groups, other.sums_.range());
  total_rows_ = total_rows;
  for (size_t group = 0; group < other.groups(); ++group)
    sums_.add_group(to[group], other.sums_, group);
}

void MeanState::restore(const Stored& stored) {
  check_group_count(stored.rows.size());
  uint64_t total_rows = 0;
  for (size_t group = 0; group < stored.rows.size(); ++group)
    total_rows = add_rows(total_rows, stored.rows[group]);
  sums_ = MeanSums::restored(stored);
  total_rows_ = total_rows;
}

}  // namespace pm

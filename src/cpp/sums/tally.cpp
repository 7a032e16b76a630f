#include "sums/tally.hpp"

#include <cmath>

#include "simd/dispatch.hpp"

namespace pm {

Tally::Tally(const Batch& batch, const Layout& layout, bool listed)
    : groups_(batch.groups()),
      layout_(layout),
      listed_(listed),
      weighted_(batch.weights.present),
      wide_(batch.wide_weights()),
      repeats_(batch.rules.repeats),
      listed_terms_(listed ? layout.term_count : 0),
      counts_(2 * groups_ * layout.buckets),
      weighted_rows_by_group_(groups_),
      weights_(2 * groups_ * layout.buckets),
      terms_(listed ? 0 : layout.term_count, WeightTable(groups_ * layout.buckets)),
      unit_values_(terms_) {}

void Tally::add(const Block& block, uint32_t* places, const double* const* values) {
  if (block.groups)
    kernels().number(block.groups, uint32_t(2 * layout_.buckets), places, block.size, places);
  add_weights(block, places);
  if (layout_.term_count) add_terms(block, places, values);
}

void Tally::add_weights(const Block& block, const uint32_t* places) {
  const size_t n = block.size;
  if (repeats_) {
    for (size_t i = 0; i < n; ++i) add_counted(places[i], block.repeats(i));
    return;
  }
  if (listed_ ? !weighted_ : block.unit_weights()) {
    unit_rows_ += n;
    return listed_ ? listed_places_.append(places, n) : counts_.add(places, n, block.ahead);
  }
  weighted_rows_ += n;
  if (listed_) {
    listed_extent_ += Extent::of_weights(block.least_weight, block.greatest_weight, n, wide_);
    listed_places_.append(places, n);
    kernels().f64.convert(wide_ ? DType::kF64 : DType::kF32, block.weights, n, false,
                          listed_weights_.extend(n));
    return;
  }
  wide_ ? weights_.add<double>(places, block) : weights_.add<float>(places, block);
  if (groups_ > 1) weighted_rows_by_group_.add(block.groups, n, {});
}

void Tally::add_terms(const Block& block, uint32_t* places, const double* const* values) {
  const size_t n = block.size;
  uint32_t* const buckets = places;
  for (size_t i = 0; i < n; ++i) buckets[i] /= 2;
  alignas(64) uint32_t first_buckets[kBlock];
  for (size_t i = 0; i < n && groups_ > 1; ++i)
    first_buckets[i] = block.groups[i] * uint32_t(layout_.buckets);
  const auto buckets_for = [&](size_t term) -> const uint32_t* {
    return !layout_.terms[term].pooled ? buckets : groups_ > 1 ? first_buckets : nullptr;
  };
  if (block.unit_weights() && !listed_) {
    uint64_t added = 0;
    for (size_t term = 0; term < layout_.term_count; ++term) {
      const size_t value = layout_.terms[term].value;
      if (value == Term::kOne || !values[value] || added >> value & 1) continue;
      unit_values_[value].add_values(buckets_for(term), values[value], n);
      added |= uint64_t{1} << value;
    }
    return;
  }
  alignas(64) double weights[kBlock], products[kBlock];
  block.weights
      ? kernels().f64.convert(wide_ ? DType::kF64 : DType::kF32, block.weights, n, false, weights)
      : void(std::fill_n(weights, n, 1.0));
  for (uint32_t term = 0; term < layout_.term_count; ++term) {
    const Term own = layout_.terms[term];
    const double* const factors = own.value == Term::kOne ? nullptr : values[own.value];
    if (own.value != Term::kOne && !factors) continue;
    for (size_t i = 0; i < n; ++i)
      products[i] = own.power == 2 ? weights[i] * weights[i] : weights[i];
    for (size_t i = 0; i < n && factors; ++i) products[i] *= factors[i];
    listed_ ? list_term(term, products, n)
            : terms_[term].add_values(buckets_for(term), products, n);
  }
}

// Of the last n rows that were listed.
void Tally::list_term(size_t term, const double* products, size_t n) {
  Buffer<double>& listed = listed_terms_[term];
  const size_t skipped = listed_places_.size() - n - listed.size();
  std::fill_n(listed.extend(skipped), skipped, 0.0);
  double* const values = listed.extend(n);
  // Values that are not negative order like their bits, and less one, a zero is the greatest.
  uint64_t least = UINT64_MAX, greatest = 0;
  for (size_t i = 0; i < n; ++i) {
    const uint64_t bits = bit_cast<uint64_t>(values[i] = rounded_value(std::abs(products[i])));
    least = std::min(least, bits - 1), greatest = std::max(greatest, bits);
  }
  if (greatest)
    listed_extent_ +=
        Extent::of_weights(bit_cast<double>(least + 1), bit_cast<double>(greatest), n, true);
}

void Tally::add_counted(size_t place, uint32_t rows) {
  unit_rows_ += rows;
  counts_.add_to(place, rows);
}

Extent Tally::finish() {
  Extent extent = Extent::of_count(unit_rows_);
  extent += listed_extent_;
  const auto include = [&](WeightTable& table) {
    table.carry();
    extent += table.sums().extent();
  };
  include(weights_);
  for (size_t term = 0; term < terms_.size(); ++term)
    include(terms_[term]), include(unit_values_[term]);
  return extent;
}

void Tally::commit(Sums& sums, uint64_t* rows, Destination to) const noexcept {
  if (listed_) return commit_list(sums, rows, to);
  const size_t buckets = layout_.buckets, per_bucket = layout_.per_bucket();
  for (size_t group = 0; group < groups_; ++group) {
    const size_t target = to[group];
    for (size_t bucket = group * buckets, first = target * layout_.width();
         bucket < (group + 1) * buckets; ++bucket, first += per_bucket) {
      for (size_t label = 0; label < 2 && unit_rows_; ++label) {
        const uint64_t count = counts_[2 * bucket + label];
        sums.add_count(first + label, count);
        rows[target] += count;
      }
      if (weighted_rows_) sums.add(first, weights_.sums(), 2 * bucket, 2);
      if (layout_.term_count) commit_terms(sums, bucket, first + 2);
    }
    if (weighted_rows_)
      rows[target] += groups_ > 1 ? weighted_rows_by_group_[group] : weighted_rows_;
  }
}

void Tally::commit_terms(Sums& sums, size_t bucket, size_t first) const noexcept {
  for (size_t term = 0; term < layout_.term_count; ++term) {
    const size_t value = layout_.terms[term].value;
    sums.add(first + term, terms_[term].sums(), bucket, 1);
    if (value != Term::kOne) {
      sums.add(first + term, unit_values_[value].sums(), bucket, 1);
    } else if (unit_rows_) {
      sums.add_count(first + term, counts_[2 * bucket] + counts_[2 * bucket + 1]);
    }
  }
}

void Tally::commit_list(Sums& sums, uint64_t* rows, Destination to) const noexcept {
  const size_t n = listed_places_.size(), per_bucket = layout_.per_bucket();
  const auto buckets = uint32_t(layout_.buckets);
  const auto add = [&](size_t place, size_t i) {
    if (!weighted_) return sums.add_count(place, 1);
    sums.add(place, wide_ ? decompose(listed_weights_[i]) : decompose(float(listed_weights_[i])));
  };
  if (groups_ == 1 && !layout_.term_count) {
    rows[to[0]] += n;
    for (size_t i = 0, first = to[0] * layout_.width(); i < n; ++i)
      add(first + listed_places_[i], i);
    return;
  }
  // Finding a block's places first lets their cache misses overlap.
  for (size_t begin = 0; begin < n; begin += kBlock / 8) {
    size_t group_places[kBlock / 8], bucket_places[kBlock / 8];
    const size_t count = std::min(kBlock / 8, n - begin);
    const uint32_t* const listed = &listed_places_[begin];
    for (size_t i = 0; i < count; ++i) {
      const size_t target = to[listed[i] / 2 / buckets];
      ++rows[target];
      group_places[i] = target * buckets * per_bucket;
      bucket_places[i] = group_places[i] + listed[i] / 2 % buckets * per_bucket;
      prefetch(sums[bucket_places[i]]);
      if (!layout_.term_count) continue;
      prefetch(sums[bucket_places[i] + per_bucket / 2]),
          prefetch(sums[bucket_places[i] + per_bucket - 1]);
      prefetch(sums[group_places[i] + per_bucket / 2]);
    }
    for (size_t i = 0; i < count; ++i) add(bucket_places[i] + listed[i] % 2, begin + i);
    for (size_t term = 0; term < layout_.term_count; ++term) {
      const Buffer<double>& values = listed_terms_[term];
      const size_t* const places = layout_.terms[term].pooled ? group_places : bucket_places;
      for (size_t row = begin; row < std::min(begin + count, values.size()); ++row)
        if (values[row] > 0) sums.add(places[row - begin] + 2 + term, decompose(values[row]));
    }
  }
}

}  // namespace pm

#include "rows/reader.hpp"

#include <cmath>

#include "simd/dispatch.hpp"

namespace pm {
namespace {

// One block ahead is too late for the fastest loops, and more than two gains nothing.
constexpr size_t kFetchAhead = 2 * kBlock;

std::vector<uint32_t> make_class_cycle(const Batch& batch) {
  if (batch.class_axis < 0 || batch.group_count == 0) return {};
  std::vector<uint32_t> cycle(batch.group_count + std::min(kBlock, batch.rows()));
  for (uint32_t i = 0; i < cycle.size(); ++i)
    cycle[i] = i < batch.group_count ? i : cycle[i - batch.group_count];
  return cycle;
}

Column group_column(const Batch& batch, const uint32_t* classes, const AxisOrder& order) {
  if (batch.class_axis < 0) return {batch.groups, batch.shape, order};
  Operand operand;
  operand.set_flat(classes, DType::kU32);
  std::fill_n(operand.strides, batch.rank, 0);
  operand.strides[batch.class_axis] = sizeof(uint32_t);
  return {operand, batch.shape, order};
}

// Where a row of class scores shares one id, the ids are read once a row, not once a score.
Column label_column(const Batch& batch, bool classes_are_last, AxisOrder order) {
  if (classes_are_last && batch.rules.labels.mode == LabelMode::kClassId) --order.rank;
  return {batch.labels, batch.shape, order};
}

// `out` may be `values`, since `kept` ascends.
template <class T>
const T* take(const void* values, const uint16_t* kept, size_t count, void* out) {
  for (size_t i = 0; i < count; ++i)
    static_cast<T*>(out)[i] = static_cast<const T*>(values)[kept[i]];
  return static_cast<const T*>(out);
}

const void* take_floats(bool wide, const void* values, const uint16_t* kept, size_t count,
                        void* out) {
  if (wide) return take<double>(values, kept, count, out);
  return take<float>(values, kept, count, out);
}

template <class F>
void keep_weighted(const void* weights, size_t n, uint8_t* __restrict keep) {
  for (size_t i = 0; i < n; ++i) keep[i] &= static_cast<const F*>(weights)[i] != 0;
}

// Always copies: a weight's size decides where it is added, so it must not change once measured.
template <class F>
void measure(const void* weights, void* copy, Block& block) {
  F least, greatest;
  kernels_for<F>().extremes(static_cast<const F*>(weights), block.size, static_cast<F*>(copy),
                            &least, &greatest);
  block.weights = copy, block.least_weight = least, block.greatest_weight = greatest;
}

}  // namespace

Reader::Reader(const Batch& batch, BlockFormat format, Job& job, const AxisOrder& order)
    : batch_(batch),
      format_(format),
      job_(job),
      rows_(batch.rows()),
      classes_are_last_(order.rank && order.axes[order.rank - 1] == batch.class_axis),
      class_cycle_(make_class_cycle(batch)),
      labels_(label_column(batch, classes_are_last_, order)),
      scores_(batch.scores, batch.shape, order),
      weights_(batch.weights, batch.shape, order),
      groups_(group_column(batch, class_cycle_.data(), order)) {}

Argument Reader::load(size_t begin, size_t n, Scratch& scratch, Block& block) const {
  block.size = n;
  block.groups = format_.raw_keys ? nullptr : load_groups(begin, n, scratch);
  block.keys = format_.raw_keys ? scratch.keys : nullptr;
  if (block.keys)
    kernels().integers(batch_.groups.dtype, groups_.fetch(begin, n, scratch.raw), n, scratch.keys);
  uint8_t seen = load_labels(begin, scratch, block);
  block.weights = nullptr;
  block.least_weight = block.greatest_weight = 1;
  if (batch_.weights.present) {
    format_.wide_weights ? load_weights<double>(begin, scratch, block)
                         : load_weights<float>(begin, scratch, block);
  }
  if (format_.wide_scores) {
    block.scores = load_scores<double>(begin, n, scratch);
  } else {
    block.scores = load_scores<float>(begin, n, scratch);
  }

  block.ahead.streams = 0;
  if (const size_t later = begin + kFetchAhead; later + kBlock <= rows_) {
    if (batch_.rules.labels.mode != LabelMode::kClassId) labels_.announce(later, block.ahead);
    scores_.announce(later, block.ahead);
    weights_.announce(later, block.ahead);
    groups_.announce(later, block.ahead);
  }

  if ((seen & kIgnored) || !(block.least_weight > 0)) {
    seen = drop_skipped_rows(scratch, block);
    if (!block.size) return Argument::kNone;
    if (block.weights)
      (format_.wide_weights ? measure<double> : measure<float>)(block.weights, scratch.weights,
                                                                block);
  }
  if (!(block.least_weight > 0 && block.greatest_weight <= kMaxWeight)) return Argument::kWeights;
  if (seen & kBadLabel) return Argument::kLabels;
  if (batch_.checked) return Argument::kNone;
  const bool valid = format_.wide_scores
                         ? scores_are_valid(static_cast<const double*>(block.scores), block.size)
                         : scores_are_valid(static_cast<const float*>(block.scores), block.size);
  return valid ? Argument::kNone : Argument::kScores;
}

const uint32_t* Reader::load_groups(size_t begin, size_t n, Scratch& scratch) const {
  if (classes_are_last_) return class_cycle_.data() + begin % batch_.group_count;
  if (batch_.class_axis < 0 && !batch_.groups.present) return nullptr;
  if (!batch_.group_table)
    return static_cast<const uint32_t*>(groups_.fetch(begin, n, scratch.groups));
  kernels().look_up(batch_.groups.dtype, groups_.fetch(begin, n, scratch.raw), n,
                    batch_.group_table, scratch.groups);
  return scratch.groups;
}

// Returns the OR of the labels.
uint8_t Reader::load_labels(size_t begin, Scratch& scratch, Block& block) const {
  const size_t n = block.size;
  const LabelRule& rule = batch_.rules.labels;
  const DType dtype = batch_.labels.dtype;
  block.labels = scratch.labels;
  if (!batch_.labels.present) {
    std::fill_n(scratch.labels, n, uint8_t{0});
    return 0;
  }
  if (rule.mode == LabelMode::kClassId && classes_are_last_)
    return load_ids_of_class_rows(begin, n, scratch);
  const void* raw = labels_.fetch(begin, n, scratch.raw_labels);
  if (rule.mode == LabelMode::kClassId || rule.mode == LabelMode::kGroup) {
    kernels().class_ids(dtype, raw, n, batch_.group_count, rule.ignore, scratch.ids);
    if (rule.mode == LabelMode::kGroup) block.groups = scratch.ids;
    return kernels().match_ids(scratch.ids, block.groups, n, scratch.labels);
  }
  uint8_t seen;
  block.labels = kernels().labels(dtype, raw, n, rule, scratch.labels, &seen);
  return seen;
}

uint8_t Reader::load_ids_of_class_rows(size_t begin, size_t n, Scratch& scratch) const {
  const size_t classes = batch_.group_count;
  const size_t first = begin / classes, count = (begin + n - 1) / classes + 1 - first;
  kernels().class_ids(batch_.labels.dtype, labels_.fetch(first, count, scratch.raw), count,
                      batch_.group_count, batch_.rules.labels.ignore, scratch.ids);
  std::fill_n(scratch.labels, n, uint8_t{0});
  uint8_t seen = 1;
  int64_t start = int64_t(first * classes) - int64_t(begin);
  for (size_t row = 0; row < count; ++row, start += int64_t(classes)) {
    const uint32_t id = scratch.ids[row];
    if (id < classes) {
      if (size_t(start + id) < n) scratch.labels[start + id] = 1;
      continue;
    }
    const uint8_t code = id == kIgnoredId ? kIgnored : kBadLabel;
    std::fill(scratch.labels + std::max<int64_t>(start, 0),
              scratch.labels + std::min(start + int64_t(classes), int64_t(n)), code);
    seen |= code;
  }
  return seen;
}

template <class F>
const F* Reader::load_scores(size_t begin, size_t n, Scratch& scratch) const {
  const DType dtype = batch_.scores.dtype;
  const ScoreMode mode = batch_.rules.scores;
  F* out = reinterpret_cast<F*>(scratch.scores);
  if (mode == ScoreMode::kBinary || mode == ScoreMode::kTruthy) {
    // Read like labels. A bad one becomes a number above 1, which the range check refuses.
    const LabelRule rule{
        mode == ScoreMode::kBinary ? LabelMode::kBinary : LabelMode::kTruthy, {}, {}};
    uint8_t seen;
    const uint8_t* flags = kernels().labels(dtype, scores_.fetch(begin, n, scratch.raw), n, rule,
                                            scratch.flags, &seen);
    kernels_for<F>().convert(DType::kU8, flags, n, true, out);
    return out;
  }
  if (mode == ScoreMode::kClassId) {
    kernels().class_ids(dtype, scores_.fetch(begin, n, scratch.raw), n, batch_.group_count, {},
                        reinterpret_cast<uint32_t*>(out));
    return out;
  }
  if (dtype == kDTypeOf<F>) return static_cast<const F*>(scores_.fetch(begin, n, out));
  kernels_for<F>().convert(dtype, scores_.fetch(begin, n, scratch.raw), n, true, out);
  return out;
}

template <class F>
bool Reader::scores_are_valid(const F* scores, size_t n) const {
  const ScoreMode mode = batch_.rules.scores;
  if (mode == ScoreMode::kClassId) {
    static_assert(kBadId == UINT32_MAX, "as a float it is NaN, and any valid id is finite");
    return kernels_for<F>().all_finite(scores, n);
  }
  if (mode == ScoreMode::kWhole && batch_.scores.dtype >= DType::kF16 &&
      std::any_of(scores, scores + n,
                  [](F score) { return std::floor(score) != score || std::fabs(score) > 0x1p53; }))
    return false;
  if (mode == ScoreMode::kFinite || mode == ScoreMode::kWhole)
    return kernels_for<F>().all_finite(scores, n);
  return kernels_for<F>().all_in_unit_interval(scores, n);
}

template <class F>
void Reader::load_weights(size_t begin, Scratch& scratch, Block& block) const {
  const void* weights = weights_.fetch(begin, block.size, scratch.raw);
  if (batch_.weights.dtype != kDTypeOf<F>) {
    kernels_for<F>().convert(batch_.weights.dtype, weights, block.size, false,
                             reinterpret_cast<F*>(scratch.weights));
    weights = scratch.weights;
  }
  block.weights = weights;
  if (format_.weight_range || !batch_.checked) measure<F>(weights, scratch.weights, block);
}

// Returns the OR of the labels that remain.
uint8_t Reader::drop_skipped_rows(Scratch& scratch, Block& block) const {
  const size_t n = block.size;
  uint8_t keep[kBlock];
  for (size_t i = 0; i < n; ++i) keep[i] = !(block.labels[i] & kIgnored);
  if (block.weights)
    (format_.wide_weights ? keep_weighted<double> : keep_weighted<float>)(block.weights, n, keep);
  uint16_t kept[kBlock];
  size_t count = 0;
  for (size_t i = 0; i < n; ++i) {
    kept[count] = uint16_t(i);
    count += keep[i];
  }
  block.size = count;
  block.labels = take<uint8_t>(block.labels, kept, count, scratch.labels);
  block.scores = take_floats(format_.wide_scores, block.scores, kept, count, scratch.scores);
  if (block.weights) take_floats(format_.wide_weights, block.weights, kept, count, scratch.weights);
  if (block.groups) block.groups = take<uint32_t>(block.groups, kept, count, scratch.groups);
  if (block.keys) take<int64_t>(block.keys, kept, count, scratch.keys);
  uint8_t seen = 0;
  for (size_t i = 0; i < count; ++i) seen |= scratch.labels[i];
  return seen;
}

// Workers read in the order of memory and stop each other, so the first in C order takes a search.
void Reader::throw_first_bad_value() const {
  const Reader in_order(batch_, format_, job_, AxisOrder::as_indexed(batch_));
  Scratch scratch;
  Block block;
  for (size_t begin = 0; begin < rows_; begin += kBlock) {
    if (begin % kPiece == 0) job_.checkpoint();
    const size_t n = std::min(kBlock, rows_ - begin);
    if (in_order.load(begin, n, scratch, block) == Argument::kNone) continue;
    for (size_t row = begin; row < begin + n; ++row) {
      const Argument argument = in_order.load(row, 1, scratch, block);
      if (argument != Argument::kNone) throw BadValue{argument, row};
    }
  }
  throw InputChanged{};
}

void check(const Batch& batch, Job& job) {
  Reader(batch, BlockFormat::of(batch), job)
      .read_all(Job::workers_for(batch.rows()), [](const Block&, size_t) {});
}

}  // namespace pm

#include "rows/reader.hpp"

#include <cmath>

#include "rows/comparison.hpp"
#include "simd/dispatch.hpp"

namespace pm {
namespace {

// One block ahead is too late for the fastest loops, and more than two gains nothing.
constexpr size_t kFetchAhead = 2 * kBlock;

constexpr uint8_t kNoLabels[kBlock] = {};
alignas(64) constexpr float kNoScores[kBlock] = {};

std::vector<uint32_t> make_class_cycle(const Batch& batch) {
  const uint32_t classes = batch.axes.classes;
  if (batch.class_axis < 0 || classes == 0) return {};
  std::vector<uint32_t> cycle(classes + std::min(kBlock, batch.rows()));
  for (uint32_t i = 0; i < cycle.size(); ++i) cycle[i] = i < classes ? i : cycle[i - classes];
  return cycle;
}

uint32_t greatest_of(const uint32_t* ids, size_t n) {
  uint32_t greatest = 0;
  for (size_t i = 0; i < n; ++i) greatest = std::max(greatest, ids[i]);
  return greatest;
}

Column class_column(const Batch& batch, const uint32_t* classes, const AxisOrder& order) {
  Operand operand;
  if (batch.class_axis < 0) return {operand, batch.shape, order};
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
      keys_(batch.keys, batch.shape, order),
      classes_(class_column(batch, class_cycle_.data(), order)),
      units_(batch.units, batch.shape, order),
      argmax_(batch.rules.scores == ScoreMode::kArgmax ? std::make_unique<Argmax>(batch, order)
                                                       : nullptr) {}

Argument Reader::load(size_t begin, size_t n, Scratch& scratch, Block& block) const {
  block.size = n;
  const uint32_t* const classes = load_classes(begin, n, scratch);
  block.groups = format_.raw_keys ? nullptr : load_groups(begin, n, classes, scratch);
  block.ids = nullptr;
  block.keys = format_.raw_keys ? scratch.keys : nullptr;
  if (block.keys)
    kernels().integers(batch_.keys.dtype, keys_.fetch(begin, n, scratch.raw), n, scratch.keys);
  uint8_t seen = load_labels(begin, classes, scratch, block);
  block.weights = nullptr;
  block.least_weight = block.greatest_weight = 1;
  if (batch_.weights.present) {
    format_.wide_weights ? load_weights<double>(begin, scratch, block)
                         : load_weights<float>(begin, scratch, block);
  }
  if (batch_.predicts_ids()) {
    load_predicted_ids(begin, scratch, block);
  } else if (batch_.rules.scores == ScoreMode::kEqual) {
    block.scores = kNoScores;
  } else if (batch_.scores_errors()) {
    block.scores = load_errors(begin, n, scratch);
  } else if (format_.wide_scores) {
    block.scores = load_scores<double>(begin, n, scratch);
  } else {
    block.scores = load_scores<float>(begin, n, scratch);
  }

  block.ahead.streams = 0;
  // Matching takes longer than what follows it, so it does its own fetching.
  const bool matches = batch_.rules.scores == ScoreMode::kEqual;
  if (const size_t later = begin + kFetchAhead; later + kBlock <= rows_ && !matches) {
    if (batch_.rules.labels.mode != LabelMode::kClassId) labels_.announce(later, block.ahead);
    if (!argmax_) scores_.announce(later, block.ahead);
    weights_.announce(later, block.ahead);
    keys_.announce(later, block.ahead);
    units_.announce(later, block.ahead);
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
  if (batch_.checked || batch_.rules.scores == ScoreMode::kEqual) return Argument::kNone;
  if (batch_.predicts_ids())
    return block.greatest_id == kBadId ? Argument::kScores : Argument::kNone;
  const bool valid = format_.wide_scores
                         ? scores_are_valid(static_cast<const double*>(block.scores), block.size)
                         : scores_are_valid(static_cast<const float*>(block.scores), block.size);
  return valid ? Argument::kNone : Argument::kScores;
}

const uint32_t* Reader::load_classes(size_t begin, size_t n, Scratch& scratch) const {
  if (batch_.class_axis < 0) return nullptr;
  if (classes_are_last_) return class_cycle_.data() + begin % batch_.axes.classes;
  return static_cast<const uint32_t*>(classes_.fetch(begin, n, scratch.classes));
}

const uint32_t* Reader::load_groups(size_t begin, size_t n, const uint32_t* classes,
                                    Scratch& scratch) const {
  const uint32_t* groups = nullptr;
  if (batch_.key_table) {
    kernels().look_up(batch_.keys.dtype, keys_.fetch(begin, n, scratch.raw), n, batch_.key_table,
                      scratch.groups);
    groups = scratch.groups;
  } else if (batch_.keys.present) {
    groups = static_cast<const uint32_t*>(keys_.fetch(begin, n, scratch.groups));
  }
  const auto nest = [&](const uint32_t* inner, uint32_t size) {
    if (!groups) return void(groups = inner);
    kernels().number(groups, size, inner, n, scratch.groups);
    groups = scratch.groups;
  };
  if (classes) nest(classes, batch_.axes.classes);
  if (batch_.units.present) {
    uint32_t* const blocks = groups ? scratch.ids : scratch.groups;  // `ids` are loaded later
    kernels().unit_blocks(batch_.units.dtype, units_.fetch(begin, n, scratch.raw), n, blocks);
    nest(blocks, kUnitBlocks);
  }
  return groups;
}

// Returns the OR of the labels.
uint8_t Reader::load_labels(size_t begin, const uint32_t* classes, Scratch& scratch,
                            Block& block) const {
  const size_t n = block.size;
  const LabelRule& rule = batch_.rules.labels;
  const DType dtype = batch_.labels.dtype;
  block.labels = scratch.labels;
  if (!batch_.labels.present || batch_.scores_errors()) {
    std::fill_n(scratch.labels, n, uint8_t{0});
    return 0;
  }
  if (rule.mode == LabelMode::kClassId && classes_are_last_)
    return load_ids_of_class_rows(begin, n, scratch);
  const void* raw = labels_.fetch(begin, n, scratch.raw_labels);
  if (batch_.rules.scores == ScoreMode::kEqual) {
    const FlatValues scores{batch_.scores.dtype, scores_.fetch(begin, n, scratch.raw)};
    return write_matches({dtype, raw}, scores, n, scratch.labels);
  }
  if (rule.mode == LabelMode::kClassId) {
    kernels().class_ids(dtype, raw, n, batch_.axes.classes, rule.ignore, scratch.ids);
    return kernels().match_ids(scratch.ids, classes, n, scratch.labels);
  }
  if (rule.mode == LabelMode::kTrueClass) {
    block.ids = scratch.ids;
    block.greatest_id =
        kernels().class_ids(dtype, raw, n, batch_.id_limit, rule.ignore, scratch.ids);
    if (block.greatest_id >= kIgnoredId)
      return kernels().match_ids(scratch.ids, scratch.ids, n, scratch.labels);
    block.labels = kNoLabels;
    return 0;
  }
  uint8_t seen;
  block.labels = kernels().labels(dtype, raw, n, rule, scratch.labels, &seen);
  return seen;
}

uint8_t Reader::load_ids_of_class_rows(size_t begin, size_t n, Scratch& scratch) const {
  const size_t classes = batch_.axes.classes;
  const size_t first = begin / classes, count = (begin + n - 1) / classes + 1 - first;
  kernels().class_ids(batch_.labels.dtype, labels_.fetch(first, count, scratch.raw), count,
                      batch_.axes.classes, batch_.rules.labels.ignore, scratch.ids);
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

void Reader::load_predicted_ids(size_t begin, Scratch& scratch, Block& block) const {
  const size_t n = block.size;
  auto* const out = reinterpret_cast<uint32_t*>(scratch.scores);
  if (argmax_) argmax_->find(begin, n, out);
  const uint32_t greatest =
      argmax_ ? greatest_of(out, n)
              : kernels().class_ids(batch_.scores.dtype, scores_.fetch(begin, n, scratch.raw), n,
                                    batch_.id_limit, {}, out);
  block.scores = out, block.greatest_id = std::max(block.greatest_id, greatest);
}

const double* Reader::load_errors(size_t begin, size_t n, Scratch& scratch) const {
  auto* const out = reinterpret_cast<double*>(scratch.scores);
  write_errors({batch_.labels.dtype, labels_.fetch(begin, n, scratch.raw_labels)},
               {batch_.scores.dtype, scores_.fetch(begin, n, scratch.raw)}, n,
               batch_.rules.scores == ScoreMode::kSquaredError, out);
  return out;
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
  return scores_.fetch_as(begin, n, true, out);
}

template <class F>
bool Reader::scores_are_valid(const F* scores, size_t n) const {
  const ScoreMode mode = batch_.rules.scores;
  if (mode == ScoreMode::kWhole && batch_.scores.dtype >= DType::kF16 &&
      std::any_of(scores, scores + n,
                  [](F score) { return std::floor(score) != score || std::fabs(score) > 0x1p53; }))
    return false;
  if (mode == ScoreMode::kNumber) {
    return kernels_for<F>().all_finite(scores, n) ||
           std::none_of(scores, scores + n, [](F score) { return std::isnan(score); });
  }
  if (mode == ScoreMode::kFinite || mode == ScoreMode::kWhole || batch_.scores_errors())
    return kernels_for<F>().all_finite(scores, n);
  return kernels_for<F>().all_in_unit_interval(scores, n);
}

template <class F>
void Reader::load_weights(size_t begin, Scratch& scratch, Block& block) const {
  block.weights =
      weights_.fetch_as(begin, block.size, false, reinterpret_cast<F*>(scratch.weights));
  if (format_.weight_range || !batch_.checked) measure<F>(block.weights, scratch.weights, block);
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
  if (block.ids) {
    const uint32_t* const predicted = take<uint32_t>(block.scores, kept, count, scratch.scores);
    take<uint32_t>(block.ids, kept, count, scratch.ids);
    block.greatest_id = std::max(greatest_of(block.ids, count), greatest_of(predicted, count));
  } else {
    block.scores = take_floats(format_.wide_scores, block.scores, kept, count, scratch.scores);
  }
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

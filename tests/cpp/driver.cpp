// Checks the kernel without Python: for other compilers and processors, and for ThreadSanitizer.
//
// The last line is a digest of results for arbitrary weights, which must be the same everywhere.
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <set>
#include <string>

#include "classes/key_index.hpp"
#include "classes/pair_state.hpp"
#include "classes/ranked.hpp"
#include "curves/areas/areas.hpp"
#include "curves/areas/block_areas.hpp"
#include "curves/areas/placements.hpp"
#include "curves/refining/refined_curve.hpp"
#include "curves/refining/wide_cells.hpp"
#include "curves/state/cells.hpp"
#include "curves/state/curve_state.hpp"
#include "curves/stream/stream_summary.hpp"
#include "means/mean_state.hpp"
#include "ranking/scoring.hpp"
#include "text/texts.hpp"
#include "thresholds/calibration_state.hpp"

namespace {

using namespace pm;

constexpr size_t kRows = 600'011;  // enough for threads
constexpr uint32_t kGroups = 5;

int passed = 0, failed = 0;
uint64_t digest = 0;

void expect(bool condition, const char* what) {
  ++(condition ? passed : failed);
  if (!condition) std::printf("FAILED on %s: %s\n", kernels().name, what);
}

void record(const std::vector<double>& values) {
  for (const double value : values) digest = mix(digest + bit_cast<uint64_t>(value));
}

// Weights are eighths unless `arbitrary`, so that plain sums of them are exact.
template <class F>
struct Rows {
  std::vector<uint8_t> labels;
  std::vector<F> scores, weights;
  std::vector<uint32_t> groups;

  Rows(uint64_t distinct, bool weighted, bool arbitrary) {
    std::mt19937_64 random(distinct);
    for (size_t i = 0; i < kRows; ++i) {
      labels.push_back(random() % 2);
      scores.push_back(
          F(double(random() % distinct + labels[i] * distinct / 4) / double(distinct) - 0.25));
      groups.push_back(uint32_t(random() % kGroups));
      const F significand = F(random() % 1'000'000);
      const int exponent = int(random() % (i < kRows / 2 ? 9 : 200)) - 140;
      if (weighted)
        weights.push_back(arbitrary ? std::ldexp(significand, exponent) : F(random() % 9) / 8);
    }
  }

  double weight(size_t i) const { return weights.empty() ? 1 : weights[i]; }

  Batch batch(bool grouped = false) const {
    Batch made;
    made.rank = 1, made.shape[0] = kRows;
    made.labels.set_flat(labels.data(), DType::kBool);
    made.scores.set_flat(scores.data(), kDTypeOf<F>);
    if (!weights.empty()) made.weights.set_flat(weights.data(), kDTypeOf<F>);
    if (grouped) made.keys.set_flat(groups.data(), DType::kU32), made.axes.keys = kGroups;
    return made;
  }

  // tp, fp, fn and tn at ascending thresholds, of one group or with kGroups of all.
  std::vector<double> counts(const std::vector<double>& thresholds, uint32_t group) const {
    const size_t size = thresholds.size();
    const std::vector<F> cuts(thresholds.begin(), thresholds.end());
    std::vector<double> buckets(2 * size + 2), table(4 * size);
    double totals[2] = {}, below[2] = {};
    for (size_t i = 0; i < kRows; ++i) {
      if (group != kGroups && groups[i] != group) continue;
      const auto rank =
          size_t(std::lower_bound(cuts.begin(), cuts.end(), scores[i]) - cuts.begin());
      buckets[2 * rank + labels[i]] += weight(i), totals[labels[i]] += weight(i);
    }
    for (size_t k = 0; k < size; ++k) {
      below[0] += buckets[2 * k], below[1] += buckets[2 * k + 1];
      table[k] = totals[1] - below[1], table[size + k] = totals[0] - below[0];
      table[2 * size + k] = below[1], table[3 * size + k] = below[0];
    }
    return table;
  }
};

template <class F>
void check_thresholds(const Rows<F>& rows, bool summable, Job& job) {
  std::vector<double> even, uneven;
  for (int k = 0; k < 200; ++k) even.push_back(k / 199.0), uneven.push_back(k * k * k / 8e6);
  for (const auto& cuts : {std::vector<double>{0.5}, even, uneven}) {
    for (const bool grouped : {false, true}) {
      ThresholdState state(std::make_shared<Thresholds>(cuts.data(), cuts.size(), false), 1);
      state.update(rows.batch(grouped), {nullptr, grouped ? kGroups : 1}, job);
      std::vector<double> table(4 * cuts.size());
      state.counts(0, {table.data(), cuts.size()}, job);
      if (summable)
        expect(table == rows.counts(cuts, grouped ? 0 : kGroups), "counts at thresholds");
      record(table);
    }
  }
}

template <class F>
void check_curves(const Rows<F>& rows, bool summable, Job& job) {
  for (const size_t max_points : {0, 300}) {
    for (const bool grouped : {false, true}) {
      CurveState state(max_points, 1);
      for (int round = 0; round < 2; ++round)
        state.update(rows.batch(grouped), {nullptr, grouped ? kGroups : 1}, job);
      const Cells& cells = state.cells(0, job);
      const size_t points = cells.size() + 1;
      std::vector<double> cuts(points), table(4 * points);
      write_points(cells, false, cuts.data(), {table.data(), points}, job);
      for (double& count : table) count /= 2;
      if (summable) expect(table == rows.counts(cuts, grouped ? 0 : kGroups), "counts of a curve");
      const Area area = area_of_cells(AreaKind::kRoc, cells, job).area;
      const double exact = grouped ? group_roc_auc(rows.batch(true), job)[0].auc
                                   : direct_area(AreaKind::kRoc, rows.batch(), job).area.value;
      expect(area.low - 1e-14 <= exact && exact <= area.high + 1e-14, "areas agree");
      record(cuts), record(table), record({area.value, exact});
    }
  }
}

// Enough curves, with enough cells, that each thread pools some. Then they serve as blocks.
void check_pooling(Job& job) {
  constexpr uint32_t kCurves = 64;
  Rows<float> rows(1 << 20, true, true);
  for (size_t i = 0; i < kRows; ++i) rows.groups[i] = uint32_t(i % kCurves);
  Batch batch = rows.batch(true);
  batch.axes.keys = kCurves;
  // The curves have joined scores at the first limit, and none at the second.
  for (const size_t max_points : {4096, 16'384}) {
    CurveState apart(max_points, kCurves), pooled(max_points, 1), whole(max_points, 1);
    apart.update(batch, {nullptr, kCurves}, job);
    whole.update(rows.batch(), {}, job);
    const uint32_t targets[kCurves] = {};
    pooled.merge(apart, {targets, 1}, job);
    const auto table_of = [&](CurveState& state) {
      const size_t points = state.cells(0, job).size() + 1;
      std::vector<double> table(5 * points);
      write_points(state.cells(0, job), false, table.data(), {&table[points], points}, job);
      return table;
    };
    expect(table_of(pooled) == table_of(whole), "pooled curves");

    const std::vector<const Cells*> blocks = apart.all_cells(job);
    std::vector<double> areas(block_area_fields(kCurves));
    areas_without_each(BlockCurves(blocks.data(), kCurves, job), areas.data(), job);
    record(areas);
  }
}

void check_placements(Job& job) {
  const Rows<float> rows(1000, false, false);
  Rows<float> other = rows;
  std::reverse(other.scores.begin(), other.scores.end());
  Batch batch = rows.batch();
  batch.keys.set_flat(other.scores.data(), DType::kI32);
  const PlacementGains gains = placement_gains(batch, job);
  const double twice_pairs = 2 * double(gains.by_label[0].rows * gains.by_label[1].rows);
  for (const ClassGains& own : gains.by_label) {
    const auto gives_area = [&](uint64_t sum, const Batch& of) {
      return std::abs(double(sum) / twice_pairs - direct_area(AreaKind::kRoc, of, job).area.value) <
             1e-14;
    };
    expect(gives_area(own.first, rows.batch()) && gives_area(own.second, other.batch()),
           "placements add up to the areas");
    record({double(own.squares[0]), double(own.squares[1])});
  }
}

// One column, whose first half lies as Arrow has it and whose second as NumPy has.
void check_texts(Job& job) {
  constexpr size_t kWidth = 24, kHalf = kRows / 2;
  const std::string prefixes[] = {"", "user-", "a longer prefix-"};
  std::mt19937_64 random(1);
  std::vector<std::string> rows;
  TextList first_half;
  std::vector<uint32_t> second_half(kWidth * (kRows - kHalf));
  for (size_t i = 0; i < kRows; ++i) {
    const std::string ascii = prefixes[i % 3] + std::to_string(random() % 5000);
    const bool has_accent = i % 7001 == 0;
    rows.push_back(has_accent ? ascii + "\xc3\xa9" : ascii);
    if (i < kHalf) {
      first_half.add(rows[i]);
      continue;
    }
    *std::copy(ascii.begin(), ascii.end(), &second_half[kWidth * (i - kHalf)]) = has_accent * 0xe9u;
  }
  Texts texts;
  texts.add(first_half.chunk());
  texts.add({TextChunk::kPaddedCodePoints, kRows - kHalf, second_half.data(), nullptr, kWidth});

  std::vector<uint32_t> codes(kRows);
  for (const bool in_order : {false, true}) {
    const TextList distinct = encode_texts(texts, in_order, codes.data(), job);
    std::vector<Text> found;
    for (size_t code = 0; code < distinct.size(); ++code) found.push_back(distinct[code]);
    bool right = std::set<Text>(found.begin(), found.end()).size() == found.size() &&
                 std::is_sorted(found.begin(), found.end()) == in_order;
    for (size_t i = 0; i < kRows; ++i) right &= found[codes[i]] == rows[i];
    expect(right, "the codes of texts");
  }

  std::vector<uint8_t> marks(kRows), expected_marks;
  mark_texts(texts, {{rows[1], 1}, {rows[2], 2}}, marks.data(), job);
  for (const std::string& row : rows) expected_marks.push_back(row == rows[2] ? 2 : row == rows[1]);
  expect(marks == expected_marks, "marked texts");

  std::vector<int64_t> units(kRows), expected_units, expected_others;
  const OtherTexts others = units_of_texts(texts, units.data(), job);
  for (size_t i = 0; i < kRows; ++i) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : rows[i]) hash = (hash ^ uint8_t(byte)) * 0x100000001b3;
    if (i % 7001 == 0) expected_others.push_back(int64_t(i));
    expected_units.push_back(i % 3 || i % 7001 == 0 ? int64_t(hash) : std::stoll(rows[i]));
  }
  expect(units == expected_units &&
             std::equal(expected_others.begin(), expected_others.end(), others.rows.data(),
                        others.rows.data() + others.rows.size()),
         "the units of texts");
}

// One task fails while the other is within tasks of its own, which must not seem to have ended.
void check_nested_failure(Job& job) {
  std::atomic<bool> has_begun{false};
  bool went_on = false, was_told = false;
  try {
    job.parallel(2, 2, [&](size_t task, size_t) {
      if (task) {
        while (!has_begun) std::this_thread::yield();
        throw std::bad_alloc();
      }
      job.parallel(2, 2, [&](size_t, size_t) {
        for (has_begun = true;; std::this_thread::yield()) job.checkpoint();
      });
      went_on = true;
    });
  } catch (const std::bad_alloc&) {
    was_told = true;
  }
  expect(was_told && !went_on, "a failure stops nested tasks");
}

// Queries of 100 rows, in order and then dealt out in turns.
void check_ranking(Job& job) {
  const Rows<float> rows(50, false, false);
  const size_t count = kRows / 100, size = 100 * count;
  const std::vector<Measure> measures = {
      {Measure::kAuc, kAllRanks}, {Measure::kNdcg, 10}, {Measure::kAveragePrecision, kAllRanks}};
  const auto scored = [&](bool dealt) {
    std::vector<uint32_t> ids(size);
    std::vector<uint8_t> grades(size);
    std::vector<float> scores(size);
    for (size_t i = 0; i < size; ++i) {
      const size_t to = dealt ? i % 100 * count + i / 100 : i;
      ids[to] = uint32_t(i / 100), grades[to] = rows.labels[i], scores[to] = rows.scores[i];
    }
    std::vector<double> values(measures.size() * count);
    expect(score_queries(Queries({DType::kU32, ids.data()}, size, job), {DType::kU8, grades.data()},
                         {DType::kF32, scores.data()}, nullptr, measures, values.data(), job),
           "the items are good");
    return values;
  };
  const std::vector<double> values = scored(false);
  Batch first = rows.batch();
  first.shape[0] = 100;
  expect(values == scored(true), "queries in any order");
  expect(std::fabs(values[0] - direct_area(AreaKind::kRoc, first, job).area.value) < 1e-14,
         "a query's AUC");
  record(values);
}

// Nine rows in ten lie in one cell of a bounded curve.
void check_refining(Job& job) {
  Rows<double> rows(1 << 20, true, true);
  for (size_t i = 0; i < kRows; ++i)
    rows.scores[i] = i % 10 ? 0.3 + 1e-9 * rows.scores[i] : (rows.scores[i] + 0.25) / 1.25;
  const double exact = direct_area(AreaKind::kRoc, rows.batch(), job).area.value;
  CurveState bounded(4096, 1), whole(0, 1);
  StreamSummary summary(4096, {});
  summary.update(rows.batch(), job);
  expect(!summary.answer({Question::kRocArea}, job), "a table's cells are too wide");
  bounded.update(rows.batch(), {}, job);
  whole.update(rows.batch(), {}, job);
  expect(!is_fine_enough(bounded.cells(0, job)), "a cluster is found");
  const WideCells wide = wide_cells(bounded.cells(0, job));
  record({wide.shares.data(), wide.shares.data() + wide.shares.size()});

  const Area area =
      area_of_cells(AreaKind::kRoc, thinned(refined(whole.cells(0, job)), 4096), job).area;
  expect(area.low <= exact && exact <= area.high && area.high - area.low < 1e-3, "a thinned curve");
  record({area.low, area.high});
  for (const Outline& outline : summary.outlines(true, job)) {
    outline.check();
    record(outline.scores);
  }
}

void check_stream(Job& job) {
  Rows<float> rows(1 << 20, true, false);
  for (float& score : rows.scores) score = (score + 0.25f) / 1.25f;
  StreamSummary summary(4096, {});
  summary.update(rows.batch(), job);
  const double exact = direct_area(AreaKind::kRoc, rows.batch(), job).area.value;
  expect(std::abs(summary.answer({Question::kRocArea}, job).value_or(-1) - exact) < kRocTolerance,
         "a table's area");
  record({summary.answer({Question::kRocArea}, job).value_or(-1),
          summary.answer({Question::kSensitivity, 0.9}, job).value_or(-1)});
}

void check_refusal(Job& job) {
  Rows<float> rows(1000, true, false);
  rows.weights.back() = 1, rows.scores.back() = NAN;
  const double cut = 0.5;
  ThresholdState state(std::make_shared<Thresholds>(&cut, 1, false), 1);
  size_t index = 0;
  try {
    state.update(rows.batch(), {}, job);
  } catch (const BadValue& bad) {
    index = bad.index;
  }
  expect(index == kRows - 1 && state.total_rows() == 0, "a bad last row is refused");
}

void check_classes(Job& job) {
  const Rows<float> rows(1000, false, false);
  Batch batch = rows.batch();
  batch.scores.set_flat(rows.groups.data(), DType::kU32);
  expect(tabulate_integers(batch, job).value().keys.size() == kGroups, "distinct keys");
  batch.rules = {{LabelMode::kTrueClass, {}, {}}, ScoreMode::kClassId}, batch.id_limit = kGroups;
  PairState state(1);
  state.update(batch, {}, job);
  std::vector<double> expected(2 * kGroups);
  for (size_t i = 0; i < kRows; ++i) ++expected[rows.labels[i] * kGroups + rows.groups[i]];
  expect(std::equal(expected.begin(), expected.end(), state.matrix(0).weights.data()),
         "confusion matrix");

  batch = rows.batch();
  batch.rank = 2, batch.shape[0] = kRows / 10, batch.shape[1] = 10;
  batch.scores.strides[0] = 40, batch.scores.strides[1] = 4;
  std::vector<int64_t> best(kRows / 10), expected_best;
  top_k(batch, 1, best.data(), job);
  for (const float* row = rows.scores.data(); expected_best.size() < best.size(); row += 10)
    expected_best.push_back(std::max_element(row, row + 10) - row);
  expect(best == expected_best, "top class");
  std::vector<uint32_t> ranks(best.size(), 1);
  class_ranks(batch, best.data(), false, ranks.data(), job);
  expect(ranks == std::vector<uint32_t>(best.size()), "the top class ranks first");

  batch.rules = {{LabelMode::kTrueClass, {}, {}}, ScoreMode::kArgmax}, batch.id_limit = 10;
  batch.rank = 1, state = PairState(1), expected.assign(20, 0);
  state.update(batch, {}, job);
  for (size_t i = 0; i < best.size(); ++i)
    ++expected[rows.labels[i] * size_t{10} + size_t(best[i])];
  expect(std::equal(expected.begin(), expected.end(), state.matrix(0).weights.data()), "argmax");
}

void check_axes(Job& job) {
  constexpr uint32_t kClasses = 3, kBlocks = kUnitBlocks;
  const Rows<float> rows(1000, false, false);
  const std::vector<uint32_t> units(rows.labels.rbegin(), rows.labels.rend());
  const uint32_t block_of[] = {0xe220a8397b1dcdaf % kBlocks, 0x910a2dec89025cc1 % kBlocks};
  Batch batch = rows.batch(true);
  batch.units.set_flat(units.data(), DType::kU32);
  batch.rank = 2, batch.shape[0] = kRows / kClasses, batch.shape[1] = kClasses;
  for (Operand* operand : {&batch.labels, &batch.scores, &batch.keys, &batch.units})
    operand->strides[1] = operand->strides[0], operand->strides[0] *= kClasses;
  batch.class_axis = 1, batch.axes = {kGroups, kClasses, kBlocks};
  const double cut = 0.5;
  ThresholdState state(std::make_shared<Thresholds>(&cut, 1, false), 0);
  state.update(batch, {nullptr, batch.groups()}, job);
  std::vector<uint64_t> found, expected(batch.groups());
  for (size_t i = 0; i < batch.rows(); ++i)
    ++expected[(rows.groups[i] * kClasses + i % kClasses) * kBlocks + block_of[units[i]]];
  for (size_t group = 0; group < state.groups(); ++group) found.push_back(state.rows(group, job));
  expect(found == expected, "key, class and block");
}

template <class F>
void check_calibration(Rows<F> rows, Job& job) {
  double loss = 0;
  for (size_t i = 0; i < kRows; ++i) {
    const F score = rows.scores[i] =
        std::ldexp((rows.scores[i] + F(0.3)) / 2, -int(i % 3 * (i % 50)));
    loss -=
        rows.weight(i) * (rows.labels[i] ? std::log(double(score)) : std::log1p(-double(score)));
  }
  const double edges[] = {1e-9, 0.25};
  CalibrationState state(std::make_shared<Thresholds>(edges, 2, false), 1);
  state.update(rows.batch(), {}, job);
  std::vector<double> sums;
  for (size_t place = 0; place < state.sums().size(); ++place)
    sums.push_back(state.sums().rounded(place));
  expect(std::abs(sums[4] + sums[12] + sums[20] - loss) < 1e-10 * loss, "log loss");
  record(sums);
}

// Groups are summed row by row, and all rows together in vectors.
template <class F>
void check_means(const Rows<F>& rows, Job& job) {
  for (const ScoreMode mode : {ScoreMode::kNumber, ScoreMode::kSquaredError}) {
    Batch all = rows.batch(), grouped = rows.batch(true);
    all.rules.scores = grouped.rules.scores = mode;
    MeanState whole(1), pooled(1);
    const uint32_t targets[kGroups] = {};
    whole.update(all, {}, job), pooled.update(grouped, {targets, 1}, job);
    double total = 0;
    for (size_t i = 0; i < kRows; ++i) {
      const double score = rows.scores[i], error = score - rows.labels[i];
      total += rows.weight(i) * (mode == ScoreMode::kNumber ? score : error * error);
    }
    const Mean a = whole.sums().mean(0), b = pooled.sums().mean(0);
    expect(a.mean == b.mean && a.total == b.total && a.weight == b.weight, "means agree");
    expect(std::abs(a.total - total) < 1e-10 * total, "the total of a mean");
    record({a.mean, a.total, a.weight});
  }
}

// The vector operations that counting float32 and float64 scores does not reach.
void check_loops() {
  bool widened = true;
  for (uint32_t first = 0; first < 1 << 16; first += kBlock) {
    std::vector<uint16_t> halves(kBlock);
    std::iota(halves.begin(), halves.end(), uint16_t(first));
    float wide[kBlock];
    kernels().f32.convert(DType::kF16, halves.data(), kBlock, true, wide);
    for (size_t i = 0; i < kBlock; ++i) {
      const int exponent = halves[i] >> 10 & 31, fraction = halves[i] & 1023;
      const float size = exponent == 31 ? INFINITY
                                        : std::ldexp(float(fraction + 1024 * !!exponent),
                                                     std::max(exponent, 1) - 25);
      widened &= exponent == 31 && fraction ? std::isnan(wide[i])
                                            : wide[i] == (halves[i] >> 15 ? -size : size);
    }
  }
  expect(widened, "every float16");

  for (size_t at = 0; at < 37; ++at) {
    std::vector<int64_t> integers(37), found(37);
    std::iota(integers.begin(), integers.end(), 5);
    integers[at] <<= at % 2 * 32;
    kernels().integers(DType::kI64, integers.data(), 37, found.data());
    std::vector<double> scores(37, 0.5), copy(37);
    double highest, least, greatest;
    uint32_t place;
    scores[at] = 0.75;
    kernels().f64.argmax_of_rows(scores.data(), 1, 37, &highest, &place);
    const bool finds_highest = highest == 0.75 && place == at;
    scores[at] = NAN;
    kernels().f64.argmax_of_rows(scores.data(), 1, 37, &highest, &place);
    kernels().f64.extremes(scores.data(), 37, copy.data(), &least, &greatest);
    const bool finds_nan = std::isnan(highest) && std::isnan(greatest) &&
                           !kernels().f64.all_finite(scores.data(), 37) &&
                           !kernels().f64.all_in_unit_interval(scores.data(), 37);
    expect(found == integers && finds_highest && finds_nan, "an odd value in each lane");
  }
}

template <class F>
void check_counting(Job& job) {
  for (const auto& [distinct, weighted, arbitrary] : {std::tuple{1 << 20, false, false},
                                                      {100, true, false},
                                                      {1 << 20, true, false},
                                                      {1 << 20, true, true}}) {
    const Rows<F> rows(uint64_t(distinct), weighted, arbitrary);
    check_thresholds(rows, !arbitrary, job);
    check_curves(rows, !arbitrary, job);
    check_calibration(rows, job);
    check_means(rows, job);
  }
}

}  // namespace

int main() {
  set_thread_limit(3);
  Job job;
  std::vector<uint64_t> digests;
  for (const Kernels* path : available_kernels()) {
    select_kernels(path->name);
    std::printf("path: %s\n", kernels().name);
    digest = 0;
    check_counting<float>(job), check_counting<double>(job);
    check_pooling(job), check_placements(job), check_ranking(job), check_refining(job);
    check_stream(job), check_refusal(job), check_classes(job), check_axes(job), check_loops();
    digests.push_back(digest);
  }
  check_texts(job), check_nested_failure(job);
  for (const uint64_t own : digests) expect(own == digests[0], "the same bits on every path");
  std::printf("driver: %d passed, %d failed\ndigest: %016llx\n", passed, failed,
              static_cast<unsigned long long>(digest));
  return failed != 0;
}

#include "thresholds/threshold_state.hpp"

#include <limits>
#include <numeric>

namespace pm {
namespace {

// Up to this many thresholds, counting the scores above each beats adding row by row.
constexpr size_t kMaxCountedApart = 6;

template <class F>
void count_apart(const Ranker<F>& ranker, size_t thresholds, const Block& block, Tally& tally) {
  const uint32_t positives = kernels().count_positives(block.labels, block.size);
  uint32_t left[2] = {uint32_t(block.size) - positives, positives};
  for (size_t k = 0; k <= thresholds; ++k) {
    uint32_t above[2] = {0, 0};
    if (k < thresholds) {
      kernels_for<F>().count_above(static_cast<const F*>(block.scores), block.labels, block.size,
                                   ranker.cut(k), k ? Lookahead{} : block.ahead, above);
    }
    for (size_t label = 0; label < 2; ++label) {
      above[label] = std::min(above[label], left[label]);  // only matters if the arrays changed
      tally.add_counted(2 * k + label, left[label] - above[label]);
      left[label] = above[label];
    }
  }
}

// Rows in order of score mostly come a bucket at a time, and would each wait for the last one's
// sum.
template <class F>
bool count_in_one_bucket(const Ranker<F>& ranker, const Block& block, Tally& tally) {
  const F* const scores = static_cast<const F*>(block.scores);
  const size_t n = block.size;
  int direction = 0;
  for (size_t k = 0, step = (n - 1) / 8; k < 8; ++k) {
    const F a = scores[k * step], b = scores[(k + 1) * step];
    direction |= (a < b) | (a > b) << 1;
  }
  if (direction == 3) return false;
  const size_t rank = ranker.rank_of(scores[0]);
  const F low = rank ? ranker.cut(rank - 1) : std::numeric_limits<F>::lowest(),
          high = ranker.cut(rank);
  if (!(scores[n - 1] > low && scores[n - 1] <= high)) return false;
  uint32_t above_low[2], above_high[2];
  kernels_for<F>().count_above(scores, block.labels, n, high, {}, above_high);
  if (above_high[0] || above_high[1]) return false;
  kernels_for<F>().count_above(scores, block.labels, n, low, block.ahead, above_low);
  if (above_low[0] + above_low[1] != n) return false;
  tally.add_counted(2 * rank, above_low[0]), tally.add_counted(2 * rank + 1, above_low[1]);
  return true;
}

template <class F>
void add_block(Thresholds& thresholds, const Block& block, Tally& tally) {
  const Ranker<F>& ranker = thresholds.ranker<F>();
  const F* const scores = static_cast<const F*>(block.scores);
  if (!tally.listed() && !block.groups && block.unit_weights()) {
    if (thresholds.size() <= kMaxCountedApart)
      return count_apart(ranker, thresholds.size(), block, tally);
    if (count_in_one_bucket(ranker, block, tally)) return;
    if (tally.has_small_table() && block.size == kBlock && ranker.can_count()) {
      return tally.add_with(kBlock, [&](uint32_t copy_stride, uint32_t* counts) {
        ranker.count(scores, block.labels, copy_stride, counts, block.ahead);
      });
    }
  }
  alignas(64) uint32_t places[kBlock];
  ranker.rank(scores, block.labels, block.size, places);
  tally.add(block, places);
}

}  // namespace

Thresholds::Thresholds(const double* values, size_t size, bool inclusive)
    : inclusive_(inclusive), sorted_(values, values + size), positions_(size) {
  const StandardFloatMode float_mode;
  require(std::all_of(sorted_.begin(), sorted_.end(), [](double value) { return value == value; }),
          "thresholds must not be NaN");
  std::iota(positions_.begin(), positions_.end(), 0);
  if (std::is_sorted(sorted_.begin(), sorted_.end())) return;
  const std::vector<double> given = sorted_;
  std::sort(positions_.begin(), positions_.end(),
            [&](uint32_t a, uint32_t b) { return given[a] < given[b]; });
  for (size_t k = 0; k < size; ++k) sorted_[k] = given[positions_[k]];
}

void ThresholdState::update(const Batch& batch, const Destination& to, Job& job) {
  thresholds_->prepare_for(batch);
  const auto add_one = batch.wide_scores() ? add_block<double> : add_block<float>;
  add(batch, to, job,
      [&](const Block& block, Tally& tally) { add_one(*thresholds_, block, tally); });
}

void ThresholdState::counts(size_t group, CountsOut out, Job& job) const {
  const Sums& sums = this->sums();
  const size_t first = group * layout().width(), size = thresholds_->size();
  sweep(sums, first, size + 1, job, [&](size_t, size_t begin, size_t end, auto cut, const auto&) {
    for (size_t k = begin; k < std::min(end, size); ++k) {
      cut.pass(sums[first + 2 * k], sums.window().limbs);
      out.set(thresholds_->position(k), cut);
    }
  });
}

}  // namespace pm

#include "curves/stream/pages.hpp"

#include <cmath>

namespace pm {
namespace {

constexpr Area kUndefined{kNaN, kNaN, kNaN};

using Order = std::vector<uint16_t>;

Area roc_area(const std::vector<PageSums>& sums, const Order& order) {
  double negatives = 0, positives = 0, won = 0, lost = 0, unresolved = 0;
  for (const size_t index : order) {
    const PageSums& page = sums[index];
    won += page.twice_won + 2 * page.positives * negatives;
    lost += page.twice_lost + 2 * page.negatives * positives;
    unresolved += page.unresolved;
    negatives += page.negatives, positives += page.positives;
  }
  if (negatives == 0 || positives == 0) return kUndefined;
  const double whole = won + lost;
  return {won / whole, (won - unresolved) / whole, (won + unresolved) / whole};
}

// Sums precision over tp from the highest score down.
class PrecisionSweep {
 public:
  // Precision is taken as linear around the middle of the page, so that the order within shows only
  // in its pairs. False, with nothing added, if the error of that could exceed `allowed`.
  bool add_whole(const PageSums& page, double allowed) {
    if (page.positives > 0) {
      const double size = page.positives + page.negatives;
      const double per_row = 1 / (above_.tp + above_.fp + size / 2), growth = size * per_row;
      const double error = page.positives * growth * growth * (1. / 3);
      if (!(error <= allowed && growth <= 0.25)) return false;
      const double precision = 1 - (above_.fp + page.negatives / 2) * per_row;
      const double per_pair = precision * per_row / 2;
      area_ += page.positives * precision + per_pair * (page.twice_won - page.twice_lost) / 2;
      gap_ += 2 * (error + per_pair * page.unresolved);
    }
    above_.tp += page.positives, above_.fp += page.negatives;
    return true;
  }

  void add_cells(const Pages& pages, size_t page) {
    const Pages::Weights weights = pages.weights_of(page);
    for (size_t cell = weights.cells; cell--;) {
      const Point step{weights.by_cell[2 * cell + 1], weights.by_cell[2 * cell]};
      const Point through{above_.tp + step.tp, above_.fp + step.fp};
      if (step.tp > 0) area_ += precision_integral(above_, step);
      if (pages.is_wide(page, cell) && step.tp > 0 && step.fp > 0) {
        const double best = through.tp / (through.tp + above_.fp);
        const double worst =
            through.tp / (through.tp + through.fp) + above_.tp / (above_.tp + through.fp);
        gap_ += step.tp * (best - worst / 2);
      }
      above_ = through;
    }
  }

  Area result() const {
    const double value = area_ / above_.tp, reach = gap_ / above_.tp;
    return {value, value - reach, value + reach};
  }

 private:
  Point above_{0, 0};
  double area_ = 0, gap_ = 0;  // between the best order and the worst
};

Area precision_area(const Pages& pages, const std::vector<PageSums>& sums, const Order& order,
                    bool exactly) {
  double positives = 0;
  for (const size_t index : order) positives += sums[index].positives;
  if (positives == 0) return kUndefined;
  const double allowed = exactly ? -1 : positives * 0x1p-23;
  PrecisionSweep sweep;
  for (size_t k = order.size(); k--;) {
    if (!sweep.add_whole(sums[order[k]], allowed)) sweep.add_cells(pages, order[k]);
  }
  return sweep.result();
}

// Walks the way in which the target's rate rises: up the scores through the negatives for a
// specificity, and down through the positives for a sensitivity. The other rate falls from 1.
Area rate_at(const Pages& pages, const std::vector<PageSums>& sums, const Order& order,
             bool downwards, double target) {
  struct Passed {
    CompensatedSum along, other;
  };
  const auto page_at = [&](size_t k) { return order[downwards ? order.size() - 1 - k : k]; };
  const auto along_of = downwards ? &PageSums::positives : &PageSums::negatives;
  const auto other_of = downwards ? &PageSums::negatives : &PageSums::positives;
  const auto pass_page = [&](Passed& passed, size_t k) {
    passed.along += sums[page_at(k)].*along_of, passed.other += sums[page_at(k)].*other_of;
  };
  constexpr size_t kStride = 64;
  std::vector<Passed> marks;
  marks.reserve(order.size() / kStride + 1);
  Passed passed;
  for (size_t k = 0; k < order.size(); pass_page(passed, k++)) {
    if (k % kStride == 0) marks.push_back(passed);
  }
  const double all_along = passed.along.value(), all_other = passed.other.value();
  if (all_other == 0) return {0, 0, 0};
  Area best{1, 1, 1};
  if (all_along == 0) return best;

  // What only rounding tells apart counts as a tie, which the earlier point wins.
  constexpr double kRounding = 1e-15;
  const double rounding = kRounding * target * all_along, wanted = target * all_along - rounding;
  // Any nearest point lies after the last page that adds to the rate and stays short of the target.
  size_t mark = marks.size() - 1;
  while (mark && marks[mark].along.value() >= wanted) --mark;
  const double reached = marks[mark].along.value();
  while (mark && marks[mark].along.value() >= reached - 2 * rounding) --mark;
  size_t first = mark * kStride;
  Passed ahead = passed = marks[mark];
  for (size_t k = first; k < order.size(); ++k) {
    const Passed before = ahead;
    pass_page(ahead, k);
    if (ahead.along.value() >= wanted) break;
    if (sums[page_at(k)].*along_of > 2 * rounding) first = k, passed = before;
  }

  const auto other_rate = [&] {
    return std::max(all_other - passed.other.value(), 0.0) / all_other;
  };
  double distance = target;
  for (size_t k = first; k < order.size() && passed.along.value() < wanted; ++k) {
    const Pages::Weights weights = pages.weights_of(page_at(k));
    for (size_t i = 0; i < weights.cells && passed.along.value() < wanted; ++i) {
      const size_t cell = downwards ? weights.cells - 1 - i : i;
      const double before = other_rate(), along = weights.by_cell[2 * cell + downwards];
      passed.along += along, passed.other += weights.by_cell[2 * cell + !downwards];
      if (along == 0) continue;
      const double after = other_rate(), own = std::abs(passed.along.value() / all_along - target);
      const bool is_wide = pages.is_wide(page_at(k), cell);
      if (own + kRounding * (target + own) < distance) {
        distance = own, best = {after, after, is_wide ? before : after};
      } else if (is_wide) {
        best.low = after;  // a point within it may be nearer
      }
    }
  }
  return best;
}

}  // namespace

// The top of the window is at 2^500, where products of two weights neither overflow nor vanish.
Pages::Pages(const Cells& cells) : cells_(cells) {
  const int limbs = cells.sums.window().limbs;
  for (int k = 0; k < limbs; ++k) units_[k] = std::ldexp(1.0, 500 - 64 * (limbs - k));
}

// Limbs of zero add nothing, so the width of the window, which batching decides, does not show.
Pages::Weights Pages::weights_of(size_t page) const {
  Weights found;
  const size_t first = page * kPageCells;
  const size_t n = 2 * (found.cells = std::min(kPageCells, cells_.sums.size() / 2 - first));
  const uint64_t* const sums = cells_.sums[2 * first];
  double* const out = found.by_cell;
  with_limb_count(cells_.sums.window(), [&](auto limbs) {
    const auto count = size_t(limbs);
    for (size_t i = 0; i < n; ++i) {
      double sum = rounded_limb(sums[i * count]) * units_[0];
      for (size_t k = 1; k < count; ++k) sum += rounded_limb(sums[i * count + k]) * units_[k];
      out[i] = sum;
    }
  });
  return found;
}

PageSums Pages::sums_of(size_t page) const {
  const Weights weights = weights_of(page);
  double negatives = 0, positives = 0, won = 0, lost = 0, tied = 0, unresolved = 0;
  for (size_t cell = 0; cell < weights.cells; ++cell) {
    const double negative = weights.by_cell[2 * cell], positive = weights.by_cell[2 * cell + 1];
    const double pairs = negative * positive;
    won += positive * negatives, lost += negative * positives, tied += pairs;
    unresolved += bit_cast<double>(bit_cast<uint64_t>(pairs) & (0 - uint64_t{is_wide(page, cell)}));
    negatives += negative, positives += positive;
  }
  return {negatives, positives, 2 * won + tied, 2 * lost + tied, unresolved};
}

Area answer(Question question, const Pages& pages, const std::vector<PageSums>& sums,
            const Order& order, bool exactly) {
  if (question.kind == Question::kRocArea) return roc_area(sums, order);
  if (question.kind == Question::kPrecisionArea) return precision_area(pages, sums, order, exactly);
  return rate_at(pages, sums, order, question.kind == Question::kSpecificity, question.target);
}

Area answer(Question question, const Cells& cells) {
  const Pages pages(cells);
  std::vector<PageSums> sums(pages.size());
  Order order(pages.size());
  for (size_t page = 0; page < pages.size(); ++page)
    sums[page] = pages.sums_of(page), order[page] = uint16_t(page);
  return answer(question, pages, sums, order, /*exactly=*/true);
}

double precision_integral(Point above, Point step) {
  const double start = above.tp + above.fp, size = step.tp + step.fp;
  if (size == 0) return 0;
  const double slope = step.tp / size, x = size / start;
  // From a start of 0, or one too small to divide by, precision is the slope throughout.
  const double growth = x < 0x1p-10        ? x - x * x * (0.5 - x * (1. / 3 - x * (0.25 - x * 0.2)))
                        : std::isfinite(x) ? std::log1p(x)
                                           : 0;
  return slope * (step.tp + (above.tp - slope * start) * growth);
}

}  // namespace pm

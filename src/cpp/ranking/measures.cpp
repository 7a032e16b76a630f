#include "ranking/measures.hpp"

#include <array>
#include <cmath>

#include "base/score_keys.hpp"

namespace pm {
namespace {

// 1 / log2(rank + 2), for a rank from 0. The system's log2 differs in its last bit between systems.
double computed_discount(size_t rank) {
  int exponent;
  double fraction = std::frexp(double(rank + 2), &exponent);
  if (fraction < 0.7) fraction *= 2, --exponent;
  const double z = (fraction - 1) / (fraction + 1);
  double series = 0;  // of atanh(z) / z
  for (int odd = 23; odd > 0; odd -= 2) series = series * (z * z) + 1.0 / odd;
  return 1 / (exponent + 2.8853900817779268 * z * series);
}

const auto kDiscounts = [] {
  std::array<double, 1024> table{};
  for (size_t rank = 0; rank < table.size(); ++rank) table[rank] = computed_discount(rank);
  return table;
}();

double discount(size_t rank) {
  return rank < kDiscounts.size() ? kDiscounts[rank] : computed_discount(rank);
}

// Calls visit(tie, how many of its ranks count).
template <class Visit>
void for_each_tie(const RankedQuery& query, size_t k, Visit visit) {
  for (size_t i = 0; i < query.ties.size() && query.ties[i].above < k; ++i)
    visit(query.ties[i], std::min(query.ties[i].size, k - query.ties[i].above));
}

double dcg(const RankedQuery& query, size_t k) {
  double sum = 0;
  for_each_tie(query, k, [&](const Tie& tie, size_t ranks) {
    const double gain = tie.size == 1 ? tie.gain : tie.gain / double(tie.size);
    for (size_t i = 0; i < ranks; ++i) sum += gain * discount(tie.above + i);
  });
  return sum;
}

double ideal_dcg(const RankedQuery& query, size_t k) {
  double sum = 0;
  for (size_t i = 0; i < std::min(k, query.gains.size()); ++i) sum += query.gains[i] * discount(i);
  return sum;
}

// Each rank of a tie is relevant with one probability. If it is, the tie's other relevant items
// are spread evenly over its other ranks.
double sum_of_precisions(const RankedQuery& query, size_t k) {
  double sum = 0, before = 0;
  for_each_tie(query, k, [&](const Tie& tie, size_t ranks) {
    const auto relevant = double(tie.relevant), size = double(tie.size);
    if (tie.size == 1) {
      sum += (before + 1) / double(tie.above + 1);
    } else {
      const double others = (relevant - 1) / (size - 1);
      double own = 0;
      for (size_t i = 0; i < ranks; ++i)
        own += (before + 1 + double(i) * others) / double(tie.above + i + 1);
      sum += own * relevant / size;
    }
    before += relevant;
  });
  return sum;
}

double hits(const RankedQuery& query, size_t k) {
  double sum = 0;
  for_each_tie(query, k, [&](const Tie& tie, size_t ranks) {
    sum += double(tie.relevant) * double(ranks) / double(tie.size);
  });
  return sum;
}

struct FirstHit {
  double probability, reciprocal_rank;
};

FirstHit first_hit(const RankedQuery& query, size_t k) {
  if (!query.ties.size() || query.ties[0].above >= k) return {0, 0};
  const Tie& tie = query.ties[0];
  double none_yet = 1, sum = 0;
  for (size_t i = 0; i < k - tie.above && none_yet > 0; ++i) {
    const auto left = double(tie.size - i), relevant = double(tie.relevant);
    sum += none_yet * relevant / (left * double(tie.above + i + 1));
    none_yet *= (left - relevant) / left;
  }
  return {1 - none_yet, sum};
}

double auc(const RankedQuery& query) {
  uint64_t positives = 0, twice_lost = 0;
  for_each_tie(query, kAllRanks, [&](const Tie& tie, size_t) {
    twice_lost += tie.relevant * (2 * (tie.above - positives) + tie.size - tie.relevant);
    positives += tie.relevant;
  });
  const uint64_t twice_pairs = 2 * positives * (query.retrieved - positives);
  return twice_pairs ? double(twice_pairs - twice_lost) / double(twice_pairs) : kNaN;
}

}  // namespace

double value_of(const Measure& measure, const RankedQuery& query) {
  const size_t k = measure.k;
  const auto relevant = double(query.gains.size());
  if (!query.gains.size()) return measure.kind >= Measure::kDcg ? 0 : kNaN;
  switch (measure.kind) {
    case Measure::kNdcg:
      return std::min(dcg(query, k) / ideal_dcg(query, k), 1.0);
    case Measure::kAveragePrecision:
      return std::min(sum_of_precisions(query, k) / relevant, 1.0);
    case Measure::kReciprocalRank:
      return first_hit(query, k).reciprocal_rank;
    case Measure::kPrecision:
      return hits(query, k) / double(k);
    case Measure::kRecall:
      return hits(query, k) / relevant;
    case Measure::kHitRate:
      return first_hit(query, k).probability;
    case Measure::kAuc:
      return auc(query);
    case Measure::kDcg:
      return dcg(query, k);
    case Measure::kIdealDcg:
      return ideal_dcg(query, k);
    case Measure::kRetrieved:
      return double(query.retrieved);
    case Measure::kRelevant:
      break;
  }
  return relevant;
}

}  // namespace pm

#include "thresholds/ranker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pm {
namespace {

constexpr size_t kMaxCompared = 6;  // beyond this, comparing with each is slower than a table

}  // namespace

template <class F>
Ranker<F>::Ranker(const std::vector<double>& sorted, bool inclusive, const Kernels& kernels)
    : kernels_(kernels) {
  // A search may probe past the end by as many places as there are thresholds.
  cuts_.assign(2 * sorted.size() + 1, kInfinity<F>);
  for (size_t k = 0; k < sorted.size(); ++k)
    cuts_[k] = inclusive ? std::nextafter(F(sorted[k]), -kInfinity<F>) : F(sorted[k]);
  plan_.size = uint32_t(sorted.size());
  plan_.thresholds = cuts_.data();
  plan_.method = RankPlan<F>::kCompare;
  if (sorted.size() <= kMaxCompared) return;
  if (try_even(sorted, inclusive)) return;
  build_table(false);
  // Stretching a key costs less than one step of the search.
  const int plain_steps = plan_.steps;
  if (plain_steps > 1) build_table(true);
  if (plan_.steps >= plain_steps && plan_.stretch) build_table(false);
}

template <class F>
bool Ranker<F>::try_even(const std::vector<double>& sorted, bool inclusive) {
  const double step = (sorted.back() - sorted.front()) / double(sorted.size() - 1);
  const double origin = sorted.front() / step;
  plan_.scale = F(1 / step);
  plan_.offset = F(0.5 - origin);
  if (!std::isfinite(plan_.scale) || !std::isfinite(plan_.offset)) return false;
  plan_.origin = F(origin);
  plan_.inclusive = inclusive;
  plan_.method = RankPlan<F>::kEvenFormula;
  // Where a multiply-add rounds twice, a step with fewer bits keeps the first product exact.
  for (const int spare_bits : {0, bit_width(sorted.size())}) {
    plan_.step = bit_cast<F>(Bits<F>(bit_cast<Bits<F>>(F(step)) >> spare_bits << spare_bits));
    plan_.step_tail = F(step - double(plan_.step));
    if (sizeof(F) == 4 && ranks_every_score_right()) return true;
  }
  plan_.method = RankPlan<F>::kEven;
  return ranks_every_score_right();
}

// The even methods never give a higher score a lower rank. So one that is right on both sides of
// every threshold, and at both ends, is right everywhere.
template <class F>
bool Ranker<F>::ranks_every_score_right() const {
  const F* const end = cuts_.data() + plan_.size;
  const uint8_t labels[kBlock] = {};
  F probes[kBlock];
  uint32_t places[kBlock];
  const F* first_not_below = cuts_.data();
  for (size_t next = 0, total = 2 * size_t{plan_.size} + 2; next < total;) {
    const size_t n = std::min(kBlock, total - next);
    for (size_t i = 0; i < n; ++i, ++next) {
      const F cut = next ? cuts_[(next - 1) / 2] : -kInfinity<F>;
      const F probe = next % 2 ? cut : std::nextafter(cut, kInfinity<F>);
      probes[i] =
          std::clamp(probe, std::numeric_limits<F>::lowest(), std::numeric_limits<F>::max());
    }
    rank(probes, labels, n, places);
    for (size_t i = 0; i < n; ++i) {
      while (first_not_below < end && *first_not_below < probes[i]) ++first_not_below;
      if (places[i] / 2 != first_not_below - cuts_.data()) return false;
    }
  }
  return true;
}

template <class F>
void Ranker<F>::build_table(bool stretch) {
  using Key = Bits<F>;
  const size_t size = plan_.size;
  // The rank rises at these offsets from the lowest key that the table tells apart.
  // Two scores may share a stretched key, so the rank may rise within that of the threshold.
  const auto key = [&](size_t k) { return stretch ? stretched(cuts_[k]) : ordered(cuts_[k]); };
  plan_.stretch = stretch, plan_.low = key(0), plan_.high = key(size - 1) + !stretch;
  const auto rise = [&](size_t k) { return Key(key(k) + !stretch - plan_.low); };
  const Key span = plan_.high - plan_.low;
  const auto most_in_one_entry = [&](int shift) {
    size_t most = 1;
    for (size_t k = 1, run = 1; k < size; ++k) {
      run = rise(k) >> shift == rise(k - 1) >> shift ? run + 1 : 1;
      most = std::max(most, run);
    }
    return most;
  };

  // The finest table that is quick to build, then the coarsest that searches no longer.
  const int table_bits = std::clamp(bit_width(size) + 8, 12, 18);
  int shift = std::max(bit_width(span) - table_bits, 0);
  plan_.steps = bit_width(most_in_one_entry(shift));
  while (shift + 1 < bit_width(span) && bit_width(most_in_one_entry(shift + 1)) == plan_.steps)
    ++shift;
  const bool packed =
      sizeof(F) == 4 && !stretch && plan_.steps == 1 && bit_width(size) + shift <= 32;
  plan_.method = packed ? RankPlan<F>::kPacked : RankPlan<F>::kSearch;
  plan_.shift = shift;

  table_.resize(size_t(span >> shift) + 1);
  for (size_t entry = 0, k = 0; entry < table_.size(); ++entry) {
    while (rise(k) >> shift < entry) ++k;
    table_[entry] = uint32_t(k);
    if (!packed) continue;
    // Adding the row's offset carries into the rank from the entry's threshold on.
    const Key base = rise(k) >> shift == entry ? rise(k) - (Key{1} << shift) : Key(entry) << shift;
    table_[entry] = uint32_t((Key(k) << shift) - base);
  }
  plan_.table = table_.data();
}

template <class F>
const char* Ranker<F>::method() const {
  constexpr const char* kNames[] = {"compare", "even formula", "even", "packed", "search"};
  return kNames[plan_.method];
}

template class Ranker<float>;
template class Ranker<double>;

}  // namespace pm

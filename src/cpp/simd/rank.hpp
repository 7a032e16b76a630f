// Placing a block's scores: among thresholds, or in the bins and keys of a sort.
#pragma once

#include "simd/vector.hpp"

namespace pm::PM_TARGET {

template <class T>
PM_INLINE T clamp(T value, T low, T high) {
  value = value > low ? value : low;  // NaN becomes `low`
  return value < high ? value : high;
}

PM_INLINE uint32_t place(uint32_t rank, uint8_t label) { return 2 * rank + (label & 1u); }

// Computing the threshold takes a quarter of the time that gathering it does.
template <bool kInclusive>
void rank_even_formula(const RankPlan<float>& plan, const float* scores, const uint8_t* labels,
                       size_t n, uint32_t* places) {
  constexpr size_t kWidth = kLanes<float>;
  const Vector scale = splat(plan.scale), offset = splat(plan.offset), origin = splat(plan.origin);
  const Vector last = splat(float(plan.size - 1));
  const Vector step = splat(plan.step), step_tail = splat(plan.step_tail);
  const auto places_of = [&](const float* first_score, const uint8_t* first_label) {
    const Vector score = load(first_score);
    const Vector position = max<float>(multiply_add(score, scale, offset), splat(0.0f));
    const Vector guess = truncated(min<float>(position, last));
    const Vector k = add<float>(to_floats(guess), origin);
    const Vector threshold = multiply_add(k, step, multiply<float>(k, step_tail));
    const Vector rank = subtract<uint32_t>(
        guess, kInclusive ? at_least<float>(score, threshold) : greater<float>(score, threshold));
    return add<uint32_t>(add<uint32_t>(rank, rank), both(load_bytes(first_label), splat(1u)));
  };
  size_t i = 0;
  for (; i + kWidth <= n; i += kWidth) store(places + i, places_of(scores + i, labels + i));
  if (i == n) return;
  // The last few go through the same instructions, so that a verified plan holds for all rows.
  float last_scores[kWidth] = {};
  uint8_t last_labels[kWidth] = {};
  std::memcpy(last_scores, scores + i, (n - i) * sizeof(float));
  std::memcpy(last_labels, labels + i, n - i);
  const Lanes<uint32_t> last_places(places_of(last_scores, last_labels));
  std::memcpy(places + i, last_places.at, (n - i) * sizeof(uint32_t));
}

template <class T>
void gather(const T* __restrict table, const uint32_t* __restrict indexes, size_t n,
            T* __restrict out) {
  size_t i = 0;
  for (; i + kLanes<T> <= n; i += kLanes<T>) store(out + i, gathered(table, indexes + i));
  for (; i < n; ++i) out[i] = table[indexes[i]];
}

// In stages over the whole block, each of which is either all vector code or all lookups.
template <class F>
void rank(const RankPlan<F>& shared_plan, const F* __restrict scores,
          const uint8_t* __restrict labels, size_t n, uint32_t* __restrict places) {
  using Plan = RankPlan<F>;
  if (!n) return;
  const Plan plan = shared_plan;
  alignas(32) uint32_t indexes[kBlock];
  alignas(32) F cuts[kBlock];
  const auto key = [&](F score) { return clamp(ordered(score), plan.low, plan.high) - plan.low; };
  switch (plan.method) {
    case Plan::kCompare:
      for (size_t i = 0; i < n; ++i) places[i] = place(scores[i] > plan.thresholds[0], labels[i]);
      for (uint32_t k = 1; k < plan.size; ++k) {
        const F cut = plan.thresholds[k];
        for (size_t i = 0; i < n; ++i) places[i] += scores[i] > cut ? 2 : 0;
      }
      return;
    case Plan::kEvenFormula:
      if constexpr (sizeof(F) == 4) {
        if (plan.inclusive) return rank_even_formula<true>(plan, scores, labels, n, places);
        return rank_even_formula<false>(plan, scores, labels, n, places);
      }
      [[fallthrough]];
    case Plan::kEven:
      for (size_t i = 0; i < n; ++i)
        indexes[i] =
            uint32_t(int32_t(clamp(scores[i] * plan.scale + plan.offset, F(0), F(plan.size - 1))));
      gather(plan.thresholds, indexes, n, cuts);
      for (size_t i = 0; i < n; ++i)
        places[i] = place(indexes[i] + (scores[i] > cuts[i]), labels[i]);
      return;
    case Plan::kPacked: {
      alignas(32) uint32_t offsets[kBlock];
      for (size_t i = 0; i < n; ++i)
        indexes[i] = (offsets[i] = uint32_t(key(scores[i]))) >> plan.shift;
      gather(plan.table, indexes, n, places);
      for (size_t i = 0; i < n; ++i)
        places[i] = place((places[i] + offsets[i]) >> plan.shift, labels[i]);
      return;
    }
    case Plan::kSearch:
      if (plan.stretch) {
        for (size_t i = 0; i < n; ++i) {
          const Bits<F> own = stretched(scores[i]), raised = own > plan.low ? own : plan.low;
          indexes[i] =
              uint32_t(((raised < plan.high ? raised : plan.high) - plan.low) >> plan.shift);
        }
      } else {
        for (size_t i = 0; i < n; ++i) indexes[i] = uint32_t(key(scores[i]) >> plan.shift);
      }
      gather(plan.table, indexes, n, places);
      for (uint32_t half = 1u << plan.steps >> 1; half; half >>= 1) {
        gather(plan.thresholds + (half - 1), places, n, cuts);
        for (size_t i = 0; i < n; ++i) places[i] += half & (0u - (scores[i] > cuts[i]));
      }
      for (size_t i = 0; i < n; ++i) places[i] = place(places[i], labels[i]);
      return;
  }
}

template <class F>
void bins(const BinPlan<F>& shared_plan, const F* __restrict scores, size_t n,
          uint32_t* __restrict out) {
  const BinPlan<F> plan = shared_plan;
  for (size_t i = 0; i < n; ++i) {
    const Bits<F> key = stretched(scores[i]);
    const Bits<F> bin = ((key > plan.low ? key : plan.low) - plan.low) >> plan.shift;
    out[i] = uint32_t(bin < plan.last ? bin : plan.last) + (scores[i] >= 0);
  }
}

template <class F>
void pack(const F* __restrict scores, const uint8_t* __restrict labels, size_t n,
          Bits<F>* __restrict out) {
  for (size_t i = 0; i < n; ++i) out[i] = ordered(scores[i]) << 1 | (labels[i] & 1u);
}

template <class F>
void unpack(const Bits<F>* __restrict packed, size_t n, bool negative, bool stretch,
            double* __restrict scores, uint64_t* __restrict keys) {
  const Bits<F> top_bit = negative ? 0 : kSignBit<F>;
  for (size_t i = 0; i < n; ++i) scores[i] = from_ordered<F>(packed[i] >> 1 | top_bit);
  if (stretch) {
    for (size_t i = 0; i < n; ++i) keys[i] = stretched(scores[i]);
  } else {
    for (size_t i = 0; i < n; ++i) keys[i] = ordered(scores[i]);
  }
}

}  // namespace pm::PM_TARGET

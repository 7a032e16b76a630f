// Placing a block's scores: among thresholds, or in the bins and keys of a sort.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "simd/kernels.hpp"

namespace pm::PM_TARGET {

template <class T>
PM_INLINE T clamp(T value, T low, T high) {
  value = value > low ? value : low;  // NaN becomes `low`
  return value < high ? value : high;
}

PM_INLINE uint32_t place(uint32_t rank, uint8_t label) { return 2 * rank + (label & 1u); }

#ifdef __AVX2__
constexpr bool kHasEvenFormula = true;

// Eight rows at a time. The last few go through the same instructions, so that a plan that was
// verified on some rows holds for all.
template <class Ranks>
PM_INLINE void rank_by_eights(const float* scores, const uint8_t* labels, size_t n,
                              uint32_t* places, Ranks ranks) {
  const auto eight = [&](const float* s, const uint8_t* y, uint32_t* out) {
    const __m256i rank = ranks(_mm256_loadu_ps(s));
    const __m256i label =
        _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(y)));
    const __m256i bit = _mm256_and_si256(label, _mm256_set1_epi32(1));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_add_epi32(_mm256_add_epi32(rank, rank), bit));
  };
  size_t i = 0;
  for (; i + 8 <= n; i += 8) eight(scores + i, labels + i, places + i);
  if (i == n) return;
  float last_scores[8] = {};
  uint8_t last_labels[8] = {};
  uint32_t last_cells[8];
  std::memcpy(last_scores, scores + i, (n - i) * sizeof(float));
  std::memcpy(last_labels, labels + i, n - i);
  eight(last_scores, last_labels, last_cells);
  std::memcpy(places + i, last_cells, (n - i) * sizeof(uint32_t));
}

// Computing the threshold takes a quarter of the time that gathering it does.
template <int kComparison>
void rank_even_formula(const RankPlan<float>& plan, const float* scores, const uint8_t* labels,
                       size_t n, uint32_t* places) {
  const __m256 scale = _mm256_set1_ps(plan.scale), offset = _mm256_set1_ps(plan.offset);
  const __m256 last = _mm256_set1_ps(float(plan.size - 1)), origin = _mm256_set1_ps(plan.origin);
  const __m256 step = _mm256_set1_ps(plan.step), step_tail = _mm256_set1_ps(plan.step_tail);
  rank_by_eights(scores, labels, n, places, [&](__m256 score) {
    const __m256 position =
        _mm256_max_ps(_mm256_fmadd_ps(score, scale, offset), _mm256_setzero_ps());
    const __m256i guess = _mm256_cvttps_epi32(_mm256_min_ps(position, last));
    const __m256 k = _mm256_add_ps(_mm256_cvtepi32_ps(guess), origin);
    const __m256 threshold = _mm256_fmadd_ps(k, step, _mm256_mul_ps(k, step_tail));
    return _mm256_sub_epi32(guess,
                            _mm256_castps_si256(_mm256_cmp_ps(score, threshold, kComparison)));
  });
}
#else
constexpr bool kHasEvenFormula = false;
#endif

// Hardware gathers, and the compiler's stand-ins for them, take up to twice as long.
template <class T>
void gather(const T* __restrict table, const uint32_t* __restrict indexes, size_t n,
            T* __restrict out) {
  size_t i = 0;
#ifdef __AVX2__
  for (; i + 8 <= n; i += 8) {
    const auto at = [&](size_t k) { return table + indexes[i + k]; };
    if constexpr (sizeof(T) == 4) {
      const auto value = [&](size_t k) { return bit_cast<int32_t>(*at(k)); };
      auto* const halves = reinterpret_cast<__m128i*>(out + i);
      _mm_storeu_si128(halves, _mm_setr_epi32(value(0), value(1), value(2), value(3)));
      _mm_storeu_si128(halves + 1, _mm_setr_epi32(value(4), value(5), value(6), value(7)));
    } else {
      const auto two = [&](size_t k) {
        _mm_storeu_pd(out + i + k, _mm_loadh_pd(_mm_load_sd(at(k)), at(k + 1)));
      };
      two(0), two(2), two(4), two(6);
    }
  }
#endif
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
#ifdef __AVX2__
      if constexpr (sizeof(F) == 4) {
        if (plan.inclusive) return rank_even_formula<_CMP_GE_OQ>(plan, scores, labels, n, places);
        return rank_even_formula<_CMP_GT_OQ>(plan, scores, labels, n, places);
      }
#endif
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

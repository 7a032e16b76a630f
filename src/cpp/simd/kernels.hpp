// The loops that run on every row, as a table of functions with one copy per instruction set.
// Each takes one block of at most kBlock contiguous, aligned values, and stays within its outputs
// whatever bits it is given: the caller's arrays may change under it.
#pragma once

#include "base/score_keys.hpp"

namespace pm {

constexpr size_t kBlock = 1024;

// The jackknife's blocks, into which units are hashed. The hash is part of the saved format.
constexpr uint32_t kUnitBlocks = 32;

enum class DType : uint8_t {
  kBool,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64
};

// A label given as an option. Integers keep all 64 bits.
struct LabelValue {
  enum Kind : uint8_t { kAbsent, kReal, kUnsigned, kNegative } kind;
  uint64_t integer;
  double real;
};

enum class LabelMode : uint8_t {
  kBinary,     // 0 or 1
  kMatch,      // `positive` against all others
  kTruthy,     // nonzero is positive
  kClassId,    // positive where it is the id of the score's class
  kTrueClass,  // a class id, which is handed on as it is
};

struct LabelRule {
  LabelMode mode;
  LabelValue positive, ignore;
};

// Loaded labels are 0, 1 or one of these.
constexpr uint8_t kIgnored = 2, kBadLabel = 4;
constexpr uint32_t kIgnoredId = UINT32_MAX - 1, kBadId = UINT32_MAX;

// Input that a later block will need. Loops bound by arithmetic fetch it as they go.
struct Lookahead {
  const char* data[5];
  size_t item_size[5];
  size_t streams;
};

// How to find a score's rank: the number of thresholds that it exceeds.
template <class F>
struct RankPlan {
  enum Method : uint8_t {
    kCompare,      // with every threshold
    kEvenFormula,  // float32: guess by arithmetic, compute that threshold, compare
    kEven,         // guess by arithmetic, load that threshold, compare
    kPacked,       // float32: look up the top bits; adding the low bits carries past a threshold
    kSearch,       // look up the top bits, then bisect `steps` times
  } method;
  uint32_t size;
  const F* thresholds;        // ascending, padded with infinities
  F scale, offset;            // the guess is score * scale + offset, truncated
  F origin, step, step_tail;  // threshold k is (k + origin) * (step + step_tail)
  bool inclusive;             // for kEvenFormula; the others have it folded into `thresholds`
  const uint32_t* table;      // indexed by (clamp(ordered(score), low, high) - low) >> shift
  Bits<F> low, high;
  int shift, steps;
  bool stretch;  // for kSearch: the key is stretched(score), as thresholds that crowd near 1 need
};

// bin = min((max(stretched(score), low) - low) >> shift, last) + (score >= 0)
template <class F>
struct BinPlan {
  Bits<F> low;
  int shift;
  uint32_t last;
};

// A sum of weights as two digits: low * 2^unit + high * 2^(unit + kDigitBits). `low` may be
// negative. The spare bits let kDigitRows rows be added without a carry.
struct alignas(16) Digits {
  int64_t low, high;
};
constexpr int kDigitBits = 44;
constexpr size_t kDigitRows = size_t{1} << (62 - kDigitBits);

// A term's value for one row is rounded to this many bits before it is summed exactly. That costs
// 6e-14 of it at most, and lets values that lie far apart share one pair of digits.
constexpr int kValueBits = 44;

static PM_INLINE double rounded_value(double value) {
  constexpr uint64_t kDropped = uint64_t{1} << (53 - kValueBits);
  return bit_cast<double>((bit_cast<uint64_t>(value) + kDropped / 2) & (0 - kDropped));
}

// Rows take turns among this many copies of a table when they crowd into a few places, where each
// would wait for the last one's store.
constexpr uint32_t kCopies = 4, kSmallCopies = 8;

// The loops of exact sums take arrays that go on with zeros, up to a multiple of this.
constexpr size_t kPadding = 32;

template <class F>
struct FloatKernels {
  // Integers that F cannot hold exactly become NaN if `exact`, and are rounded otherwise.
  void (*convert)(DType, const void* in, size_t n, bool exact, F* out);
  bool (*all_finite)(const F*, size_t n);
  bool (*all_in_unit_interval)(const F*, size_t n);
  // Copies, and then looks; `in` may be `out`. If any value is NaN, `*greatest` is NaN and `*least`
  // is 0.
  void (*extremes)(const F* in, size_t n, F* out, F* least, F* greatest);
  // places = 2 * rank + label
  void (*rank)(const RankPlan<F>&, const F* scores, const uint8_t* labels, size_t n,
               uint32_t* places);
  // Counts the scores above `threshold` by label.
  void (*count_above)(const F* scores, const uint8_t* labels, size_t n, F threshold,
                      const Lookahead&, uint32_t* by_label);
  // Each weight is a multiple of 2^unit and below 2^(unit + 2 * kDigitBits).
  void (*add_weights)(const uint32_t* places, const F* weights, size_t n, int unit,
                      uint32_t copy_stride, Digits* sums, const Lookahead&);
  void (*bins)(const BinPlan<F>&, const F* scores, size_t n, uint32_t* out);
  // The stretched keys of the scores as float64, less the low `shift` bits.
  void (*cell_keys)(const F* scores, size_t n, int shift, uint64_t* keys);
  // ordered(score) << 1 | label
  void (*pack)(const F* scores, const uint8_t* labels, size_t n, Bits<F>* out);
  // Of any number of such keys.
  void (*key_range)(const Bits<F>* packed, size_t n, Bits<F>* least, Bits<F>* greatest);
  // Back to scores of one sign, and their float64 keys: `stretched` if asked, else `ordered`.
  void (*unpack)(const Bits<F>* packed, size_t n, bool negative, bool stretch, double* scores,
                 uint64_t* keys);
  // For any number of contiguous rows of `classes` scores.
  void (*argmax_of_rows)(const F* scores, size_t rows, size_t classes, F* highest,
                         uint32_t* places);
  // Offers each row the score of class `id`.
  void (*raise_highest)(const F* scores, size_t n, uint32_t id, F* highest, uint32_t* places);
  // True if a row is certain and wrong. What is written as its log loss is finite, and no use.
  bool (*losses)(const F* scores, const uint8_t* labels, size_t n, double* probabilities,
                 double* squared_errors, double* log_losses);
  // The absolute or squared differences; `out` may be `predictions`.
  void (*errors)(const F* labels, const F* predictions, size_t n, bool squared, double* out);
  // Returns the greatest magnitude in the copy.
  double (*copy_padded)(const F* in, size_t n, double* out);
};

constexpr int kRowBit = 52;

struct Kernels {
  const char* name;
  // Returns `out`, or `in` if it can serve as it is. `*seen` is the OR of the results.
  const uint8_t* (*labels)(DType, const void* in, size_t n, const LabelRule&, uint8_t* out,
                           uint8_t* seen);
  // Returns the greatest result.
  uint32_t (*class_ids)(DType, const void* in, size_t n, uint32_t classes, const LabelValue& ignore,
                        uint32_t* out);
  // Labels from ids and each score's class; returns their OR.
  uint8_t (*match_ids)(const uint32_t* ids, const uint32_t* classes, size_t n, uint8_t* out);
  void (*integers)(DType, const void* in, size_t n, int64_t* out);
  // seen[key % 2^16] = 1; false unless every key is in [low, low + 2^16)
  bool (*mark_keys)(DType, const void* keys, size_t n, uint64_t low, uint8_t* seen);
  // out = table[key % 2^16], for a table whose codes ascend with the keys
  void (*look_up)(DType, const void* keys, size_t n, const uint32_t* table, uint32_t* out);
  // SplitMix64's first output for each integer as its seed, modulo kUnitBlocks.
  void (*unit_blocks)(DType, const void* units, size_t n, uint32_t* out);
  // out = outer * size + inner; `out` may be either
  void (*number)(const uint32_t* outer, uint32_t size, const uint32_t* inner, size_t n,
                 uint32_t* out);
  // The top 32 bits of the greatest value. None is negative.
  uint32_t (*top_bits)(const double* values, size_t n);
  // Writes the rounded values from `cut` up, and 0 for others. Bit i of `small` marks those above
  // 0.
  void (*sift)(const double* values, size_t n, double cut, double* large, uint64_t* small);
  // The total of values that meet the conditions of `add_weights`.
  Digits (*sum_values)(const double* values, size_t n, int unit);
  uint32_t (*count_positives)(const uint8_t* labels, size_t n);
  bool (*crowded)(const uint32_t* places, size_t n);
  void (*add_ones)(const uint32_t* places, size_t n, uint32_t copy_stride, uint32_t* counts,
                   const Lookahead&);
  // `rank` and `add_ones` in one, for a whole block and a plan of kEvenFormula or kPacked.
  // It uses kSmallCopies.
  void (*count_ranks)(const RankPlan<float>&, const float* scores, const uint8_t* labels,
                      uint32_t copy_stride, uint32_t* counts, const Lookahead&);
  // 1 for equal values, and kBadLabel for a NaN, which the result then has too. No 16-bit floats.
  uint8_t (*match)(DType, const void* a, const void* b, size_t n, uint8_t* out);
  // The next four take padded arrays. This leaves out zeros, and is at most 2^1023.
  double (*least_magnitude)(const double* values, size_t n);
  // Takes its nearest multiple of 2^unit from each value, none of which exceeds 2^(unit + 51), and
  // sums those in `digit`. True if anything is left.
  bool (*extract_digit)(double* values, size_t n, int unit, int64_t* digit);
  // The same for two digits, at most 40 bits apart. A row adds them to one of its group's two
  // `sums`, and also 2^kRowBit to the low one, which so counts the rows.
  bool (*extract_by_group)(double* values, const uint32_t* groups, size_t n, int unit, int low_unit,
                           Digits* sums);
  // Replaces each value by its product, and writes what that rounds off to any `errors`.
  void (*multiply_exactly)(double* values, const double* factors, size_t n, double* errors);
  // Adds one step of the average precision without each of n blocks, whose own weights are given.
  void (*add_precisions)(double positives, double tp, double fp, const double* own_positives,
                         const double* own_tp, const double* own_fp, size_t n, double* sums);
  FloatKernels<float> f32;
  FloatKernels<double> f64;
};

namespace baseline {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

}  // namespace pm

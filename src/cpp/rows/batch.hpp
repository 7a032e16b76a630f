// What the caller hands over: arrays of one shape, and the rules that their values must meet.
#pragma once

#include "simd/kernels.hpp"

namespace pm {

constexpr int kMaxRank = 64;
constexpr double kMaxWeight = 1e100;

constexpr size_t item_size(DType dtype) {
  constexpr uint8_t kSizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return kSizes[size_t(dtype)];
}

template <class F>
constexpr DType kDTypeOf = sizeof(F) == 4 ? DType::kF32 : DType::kF64;

// One contiguous, aligned value for each row.
struct FlatValues {
  DType dtype;
  const void* data;
};

// An array over the batch's shape. A stride, in bytes, is 0 along an axis it is broadcast over.
struct Operand {
  bool present = false;
  DType dtype = DType::kU8;
  const char* data = nullptr;
  int64_t strides[kMaxRank];

  void set_flat(const void* values, DType type) {
    present = true, dtype = type, data = static_cast<const char*>(values);
    strides[0] = int64_t(item_size(type));
  }
};

enum class ScoreMode : uint8_t {
  kFinite,
  kUnitInterval,
  kBinary,   // 0 or 1
  kTruthy,   // nonzero becomes 1
  kWhole,    // any whole number
  kClassId,  // a whole number below the batch's `id_limit`, loaded as uint32 in place of a float
  kArgmax,   // likewise, the place of the highest score along the axis after the batch's last
  kNumber,   // anything but NaN
  // In the rest, a label is any number, and the reader compares the score with it.
  kAbsoluteError,  // the error, which must be finite, becomes the score
  kSquaredError,
  kEqual,  // a row is positive if the two are equal, and its score is 0
};

struct Rules {
  LabelRule labels{};
  ScoreMode scores = ScoreMode::kFinite;
  bool repeats = false;  // the weights are uint32, and each stands for that many unweighted rows
};

// A row's group is its key, class and block, numbered in that order: (key * classes + class) *
// blocks + block. An axis that a batch does not use has the size 1 and costs nothing.
struct Axes {
  uint32_t keys = 1, classes = 1, blocks = 1;
};

struct Batch {
  int rank = 0;
  int64_t shape[kMaxRank];
  Operand labels, scores, weights;
  Rules rules;
  bool checked = false;  // our own copy of rows that met the rules

  Axes axes;
  Operand keys;   // codes below the axis' size, by way of `key_table` if there is one
  Operand units;  // any integers, which are hashed into kUnitBlocks blocks
  const uint32_t* key_table = nullptr;
  int class_axis = -1;    // a row's class is its place on this axis
  uint32_t id_limit = 0;  // of labels and predictions that are class ids

  size_t groups() const { return size_t{axes.keys} * axes.classes * axes.blocks; }

  size_t rows() const {
    size_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= size_t(shape[axis]);
    return product;
  }

  // A measure of the work.
  size_t values() const {
    return rows() * size_t(rules.scores == ScoreMode::kArgmax ? shape[rank] : 1);
  }

  bool grouped() const { return keys.present || class_axis >= 0 || units.present; }
  bool predicts_ids() const {
    return rules.scores == ScoreMode::kClassId || rules.scores == ScoreMode::kArgmax;
  }

  bool scores_errors() const {
    return rules.scores == ScoreMode::kAbsoluteError || rules.scores == ScoreMode::kSquaredError;
  }

  // True if scores are compared as float64.
  bool wide_scores() const {
    if (rules.scores == ScoreMode::kBinary || rules.scores == ScoreMode::kTruthy) return false;
    if (predicts_ids() || rules.scores == ScoreMode::kEqual) return false;
    if (rules.scores == ScoreMode::kWhole || scores_errors()) return true;
    return scores.dtype < DType::kF16 || scores.dtype == DType::kF64;
  }

  // True if float32 cannot hold every weight.
  bool wide_weights() const {
    return weights.present && item_size(weights.dtype) >= 4 && weights.dtype != DType::kF32;
  }
};

}  // namespace pm

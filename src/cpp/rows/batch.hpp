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
  kClassId,  // a whole number below the class count, loaded as uint32 in place of a float
};

struct Rules {
  LabelRule labels{};
  ScoreMode scores = ScoreMode::kFinite;
};

struct Batch {
  int rank = 0;
  int64_t shape[kMaxRank];
  Operand labels, scores, weights;
  Rules rules;
  bool checked = false;  // our own copy of rows that met the rules

  // Each row is in one of `group_count` groups: its place on `class_axis`, its label
  // (LabelMode::kGroup), or its entry in `groups`, through `group_table` if there is one.
  uint32_t group_count = 1;
  int class_axis = -1;
  Operand groups;
  const uint32_t* group_table = nullptr;

  size_t rows() const {
    size_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= size_t(shape[axis]);
    return product;
  }

  bool grouped() const {
    return class_axis >= 0 || groups.present || rules.labels.mode == LabelMode::kGroup;
  }

  // True if scores are compared as float64.
  bool wide_scores() const {
    if (rules.scores == ScoreMode::kBinary || rules.scores == ScoreMode::kTruthy) return false;
    if (rules.scores == ScoreMode::kClassId) return false;
    if (rules.scores == ScoreMode::kWhole) return true;
    return scores.dtype < DType::kF16 || scores.dtype == DType::kF64;
  }

  // True if float32 cannot hold every weight.
  bool wide_weights() const {
    return weights.present && item_size(weights.dtype) >= 4 && weights.dtype != DType::kF32;
  }
};

}  // namespace pm

#include "classes/confusion_state.hpp"

#include "simd/dispatch.hpp"

namespace pm {

void ConfusionState::update(Batch batch, Job& job) {
  const auto classes = uint32_t(groups());
  batch.rules.scores = hits_only_ ? ScoreMode::kWhole : ScoreMode::kClassId;
  batch.rules.labels.mode = LabelMode::kGroup;
  batch.group_count = classes;
  cells_.add(batch, {nullptr, classes}, job, [&](const Block& block, Tally& tally) {
    alignas(64) uint32_t cells[kBlock];
    if (hits_only_) {
      kernels().class_ids(DType::kF64, block.scores, block.size, classes, {}, cells);
      for (size_t i = 0, n = block.size; i < n; ++i) cells[i] = cells[i] == block.groups[i];
    } else {
      std::memcpy(cells, block.scores, block.size * sizeof(uint32_t));
    }
    tally.add(block, cells);
  });
}

void ConfusionState::write(double* out) const {
  const Sums& sums = cells_.sums();
  with_exact_sum(sums.window(), [&](auto zero) {
    for (size_t cell = 0; cell < sums.size(); ++cell) {
      auto sum = zero;
      sum.add(sums[cell]);
      out[cell] = sum.rounded();
    }
  });
}

}  // namespace pm

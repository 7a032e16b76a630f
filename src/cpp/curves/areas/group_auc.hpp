// One ROC AUC for each of millions of groups: sort by group, then sort and sweep each in cache.
#pragma once

#include "base/buffer.hpp"
#include "base/job.hpp"
#include "rows/batch.hpp"

namespace pm {

struct GroupAuc {
  int64_t group;
  double auc, weight;
};

// `groups` are integer ids of any range. The result ascends by id, read as int64.
Buffer<GroupAuc> group_roc_auc(const Batch& batch, Job& job);

}  // namespace pm

#include "sums/histogram.hpp"

#include <stdexcept>
#include <string>

namespace pm {
namespace {

// A listed row is added to the state once for its weight and once for each term. With many groups,
// the tables miss the cache so often that this matters less.
bool worth_listing(size_t rows, size_t groups, const Layout& layout) {
  const size_t additions = groups == 1 ? rows * (1 + layout.term_count) : rows;
  return additions < kBlock + 2 * groups * layout.width();
}

}  // namespace

void check_group_count(size_t groups) {
  if (groups > kMaxGroups) {
    throw std::length_error(
        "a counter holds at most 10,000,000 classes or groups, but this needs " +
        std::to_string(groups) + "; for one ROC AUC per user, use group_roc_auc");
  }
}

Histogram::Histogram(const Layout& layout, size_t groups) : layout_(layout) { grow(groups, {}); }

void Histogram::check_size(size_t groups) const {
  check_group_count(groups);
  if (groups * layout_.width() <= kMaxSums) return;
  throw std::length_error(std::to_string(groups) + " classes or groups of " +
                          std::to_string(layout_.width()) +
                          " sums each exceed the limit of 2**29 sums; use fewer thresholds or "
                          "edges, or a CurveCounter");
}

// The last step that can fail.
void Histogram::grow(size_t groups, const Extent& more) {
  const size_t before = this->groups();
  groups = std::max(groups, before);
  check_size(groups);
  rows_.reserve(groups);
  sums_.grow(groups * layout_.width(), more);
  std::fill_n(rows_.extend(groups - before), groups - before, 0);
}

void Histogram::add(const Batch& batch, const Destination& to, Job& job,
                    const std::function<void(const Block&, Tally&)>& add_block) {
  check_size(std::max<size_t>(to.groups, batch.groups()));
  const Reader reader(batch, BlockFormat::of(batch), job);
  add_rows(total_rows_, most_rows(batch));
  require(!batch.rules.repeats || !layout_.term_count, "these sums take no repeats");
  const size_t places = batch.groups() * layout_.width();
  const bool listed = !batch.rules.repeats && worth_listing(reader.rows(), batch.groups(), layout_);
  size_t workers = Job::workers_for(reader.rows());
  // Each table has to be cleared and read back, so it needs rows enough to pay for that.
  if (!listed) workers = std::clamp<size_t>(reader.rows() / (2 * places), 1, workers);

  std::vector<Tally> others(workers - 1, Tally(batch, layout_, listed));
  Tally own(batch, layout_, listed);
  const auto tally = [&](size_t worker) -> Tally& { return worker ? others[worker - 1] : own; };
  reader.read_all(workers,
                  [&](const Block& block, size_t worker) { add_block(block, tally(worker)); });

  Extent extent;
  for (size_t worker = 0; worker < workers; ++worker) extent += tally(worker).finish();
  job.last_checkpoint();
  grow(to.groups, extent);
  for (size_t worker = 0; worker < workers; ++worker) {
    tally(worker).commit(sums_, rows_.data(), to);
    total_rows_ += tally(worker).rows();
  }
}

void Histogram::merge(const Histogram& other, const Destination& to, Job& job) {
  require(other.layout_.width() == layout_.width(), "the buckets differ");
  if (&other == this) return merge(Histogram(other), to, job);
  const uint64_t total_rows = add_rows(total_rows_, other.total_rows_);
  grow(to.groups, other.sums_.extent());
  total_rows_ = total_rows;
  for (size_t group = 0; group < other.groups(); ++group) {
    if (!other.rows_[group]) continue;
    sums_.add(to[group] * layout_.width(), other.sums_, group * layout_.width(), layout_.width());
    rows_[to[group]] += other.rows_[group];
  }
}

Storing Histogram::store(std::vector<uint32_t> groups, Job&) const {
  Storing out;
  const Window window = out.window = sums_.used(0, sums_.size()).value_or(Window{});
  for (const uint32_t group : groups) out.rows.append(&rows_[group], 1);
  const size_t together = layout_.per_bucket();
  const TableShape shape{groups.size() * layout_.width() / together,
                         together * size_t(window.limbs)};
  out.tables.push_back({"limbs", shape, [=, groups = std::move(groups)](Packer& packer) {
                          for (const size_t group : groups) {
                            for (size_t i = 0; i < layout_.width(); i += together)
                              sums_.write(group * layout_.width() + i, together, window,
                                          packer.next_row());
                          }
                        }});
  return out;
}

void Histogram::restore(const Stored& stored) {
  const size_t groups = stored.rows.size();
  check_size(groups);
  require(stored.checked_sums() == groups * layout_.width(),
          "its counts do not match its thresholds");
  Histogram restored(layout_, 0);
  for (size_t group = 0; group < groups; ++group)
    restored.total_rows_ = add_rows(restored.total_rows_, stored.rows[group]);
  restored.sums_ = Sums(stored.limbs.data(), groups * layout_.width(), stored.window,
                        restored.total_rows_, layout_.term_count);
  restored.rows_ = stored.rows;
  for (size_t group = 0; group < groups && groups > 1; ++group)
    check_sums(&stored.limbs[group * layout_.width() * size_t(stored.window.limbs)],
               layout_.width(), stored.window, stored.rows[group], layout_.term_count);
  *this = std::move(restored);
}

}  // namespace pm

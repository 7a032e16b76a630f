#include "curves/state/curve_state.hpp"

#include <memory>
#include <stdexcept>

#include "curves/state/cells_from_items.hpp"
#include "curves/state/cells_from_slots.hpp"

namespace pm {
namespace {

constexpr size_t kLeastPooled = 16;  // fewer curves are quicker to merge in pairs

const Cells& only_run(const Runs& settled) {
  static const Cells kNone(0, 0);
  return settled.all().empty() ? kNone : settled.all()[0];
}

}  // namespace

CurveState::CurveState(std::vector<size_t> limits) : CurveState(0, limits.size()) {
  require(groups() && !std::count(limits.begin(), limits.end(), size_t{0}), "a limit is missing");
  max_points_ = std::accumulate(limits.begin(), limits.end(), size_t{0}) / groups();
  limits_ = std::move(limits);
}

CurveState::CurveState(Cells cells) : CurveState(cells.max_points, 1) {
  total_rows_ = cells.rows, cells_ = cells.size();
  groups_[0] = Runs(std::move(cells));
}

CurveState CurveState::empty(size_t groups) const {
  require(limits_.empty() || groups == limits_.size(), "each group needs a limit");
  return limits_.empty() ? CurveState(max_points_, groups) : CurveState(limits_);
}

void CurveState::fill(std::vector<Cells>&& by_group) {
  for (size_t group = 0; group < groups(); ++group) {
    total_rows_ = add_rows(total_rows_, by_group[group].rows);
    groups_[group] = Runs(std::move(by_group[group]));
  }
  count_cells();
}

CurveState::Busy::Busy(bool& flag) : flag_(flag) {
  if (flag_)
    throw std::runtime_error("a signal handler cannot use a curve while that is being sorted");
  flag_ = true;
}

size_t CurveState::logged() const {
  size_t rows = unfinished_rows_;
  for (const RowLog& log : logs_) rows += log.rows();
  return rows;
}

// A fold passes over the cells, so it waits until the log is a few times their size. The first
// comes early: it shows how tied the scores are, and finds a bounded curve's level.
size_t CurveState::log_limit(size_t kind) const {
  constexpr size_t kMegabyte = size_t{1} << 20;
  const size_t row_bytes = RowLog::row_bytes(kind);
  if (!cells_ && groups() == 1 && !starts_distinct_) return size_t{1} << 18;
  if (max_points_) {
    const size_t until_full = std::min(40 * max_points_ * groups(), 112 * kMegabyte);
    return std::max({12 * kMegabyte, until_full, 40 * cells_}) / row_bytes;
  }
  // Folding distinct scores would save nothing.
  const bool mostly_distinct = cells_ ? 2 * cells_ > total_rows_ - logged() : starts_distinct_;
  return std::max((mostly_distinct ? 80 : 5) * kMegabyte, 80 * cells_) / row_bytes;
}

// An exact curve of distinct scores is spared the early fold, whose cells all the later ones would
// have to be moved for.
bool CurveState::is_fold_due(size_t kind, Job& job) {
  constexpr size_t kSample = size_t{1} << 16;
  if (logged() < log_limit(kind)) return false;
  if (max_points_ || cells_ || groups() > 1 || starts_distinct_ || logs_[kind].rows() < kSample)
    return true;
  const Batch sample = logs_[kind].as_batch(1, 0, kSample);
  starts_distinct_ = with_item_type(sample, [&](auto item) {
    return 8 * cells_by_sorting<decltype(item)>(sample, 0, 0, job).size() > 5 * kSample;
  });
  return logged() >= log_limit(kind);
}

void CurveState::reserve_groups(size_t groups) {
  if (groups > groups_.capacity()) groups_.reserve(std::max(groups, 2 * groups_.size()));
}

void CurveState::update(const Batch& batch, const Destination& to, Job& job) {
  require(limits_.empty() || to.groups == groups(), "each group needs a limit");
  require(!batch.rules.repeats, "a curve takes no repeats");
  check_group_count(std::max(to.groups, batch.groups()));
  const size_t rows = batch.rows(), kind = RowLog::kind_for(batch);
  add_rows(total_rows_, rows);
  if (limits_.empty() && cells_ <= kFewScores * batch.groups() && !logged()) {
    if (CellsByGroup found = cells_of_few_scores(batch, max_points_, job)) {
      CurveState delta(max_points_, found->size());
      delta.fill(std::move(*found));
      return add_runs(delta, /*consume=*/true, to, job);
    }
  }
  // A smaller curve soon has its slots, which are quicker still.
  const bool is_one_large_group =
      batch.groups() == 1 && to.groups > 1 && max_points_ >= kPiece && rows >= 4 * max_points_;
  if (is_one_large_group || rows > std::max(log_limit(kind), size_t{1} << 21)) {
    CurveState delta = folded_apart(batch, job);
    return add_runs(delta, /*consume=*/true, to, job);
  }
  const Busy busy(*this);
  if (is_fold_due(kind, job)) fold(job);
  reserve_groups(to.groups);
  RowLog& log = logs_[kind];
  const size_t before = log.rows();
  // Growing in steps would copy it each time; pages that stay unused cost nothing.
  if (before > kPiece) log.reserve(log_limit(kind) + rows);
  log.append(batch, 0, rows, to, job);
  try {
    job.last_checkpoint();
  } catch (...) {
    log.truncate(before);
    throw;
  }
  groups_.resize(std::max(groups(), to.groups));
  total_rows_ += log.rows() - before;
}

CurveState CurveState::folded_apart(const Batch& batch, Job& job) const {
  const size_t rows = batch.rows(), kind = RowLog::kind_for(batch);
  CurveState delta = empty(batch.groups());
  for (size_t begin = 0, end; begin < rows; begin = end) {
    const size_t before = delta.logged();
    end = begin + std::min(rows - begin, std::max(delta.log_limit(kind) - before, kPiece));
    job.checkpoint();
    delta.logs_[kind].append(batch, begin, end, {}, job);
    delta.total_rows_ += delta.logged() - before;
    if (end == rows || delta.is_fold_due(kind, job)) delta.fold(job);
  }
  delta.logs_ = {};
  return delta;
}

void CurveState::merge(CurveState& other, const Destination& to, Job& job) {
  require(other.max_points_ == max_points_ && other.limits_ == limits_, "max_points differs");
  std::optional<Busy> other_busy(other);
  other.fold(job, /*last=*/true);
  if (&other == this) other_busy.reset();
  add_runs(other, /*consume=*/false, to, job);
}

// `other` has empty logs.
void CurveState::add_runs(CurveState& other, bool consume, const Destination& to, Job& job) {
  const Busy busy(*this);
  check_group_count(to.groups);
  const uint64_t total_rows = add_rows(total_rows_, other.total_rows_);
  // Gathered by destination first, since several groups may share one.
  std::vector<std::pair<size_t, size_t>> routes;
  for (size_t group = 0; group < other.groups(); ++group) {
    if (other.groups_[group].rows()) routes.emplace_back(to[group], group);
  }
  std::sort(routes.begin(), routes.end());
  using Arrivals = std::vector<std::pair<size_t, Runs>>;
  const auto arrive = [&](Arrivals& arrived, size_t target, Runs source) {
    if (arrived.empty() || arrived.back().first != target)
      return void(arrived.emplace_back(target, std::move(source)));
    source.settle(job);  // a stack put on a stack would never be compacted
    arrived.back().second.make_room(job);
    arrived.back().second.take(source);
  };
  std::vector<Arrivals> by_worker(Job::workers_for(other.cells_));
  const size_t share = routes.size() / by_worker.size() + 1;
  job.parallel_ranges(routes.size(), share, by_worker.size(),
                      [&](size_t begin, size_t end, size_t) {
                        Arrivals& arrived = by_worker[begin / share];
                        for (size_t i = begin, next = begin; i < end; i = next) {
                          std::vector<const Cells*> curves;
                          for (; next < end && routes[next].first == routes[i].first; ++next) {
                            job.checkpoint();
                            Runs& source = other.groups_[routes[next].second];
                            source.settle(job);
                            curves.push_back(&only_run(source));
                          }
                          if (max_points_ && curves.size() >= kLeastPooled) {
                            arrive(arrived, routes[i].first, Runs(pooled_cells(curves, job)));
                            continue;
                          }
                          for (; i < next; ++i) {
                            Runs& source = other.groups_[routes[i].second];
                            arrive(arrived, routes[i].first, consume ? std::move(source) : source);
                          }
                        }
                      });
  Arrivals arrivals;
  for (Arrivals& own : by_worker) {
    for (auto& [target, group] : own) arrive(arrivals, target, std::move(group));
  }
  for (auto& [target, group] : arrivals) {
    job.checkpoint();
    group.settle(job);
    if (target >= groups()) continue;
    const size_t before = groups_[target].cells();
    groups_[target].make_room(job);
    cells_ -= std::min(cells_, before - groups_[target].cells());
  }
  reserve_groups(to.groups);
  job.last_checkpoint();

  groups_.resize(std::max(groups(), to.groups));
  for (auto& [target, group] : arrivals) {
    cells_ += group.cells();
    groups_[target].take(group);
  }
  total_rows_ = total_rows;
}

void CurveState::count_cells() noexcept {
  cells_ = 0;
  for (const Runs& group : groups_) cells_ += group.cells();
}

void CurveState::fold(Job& job, bool last) {
  const bool changes = logged();
  for (RowLog& log : logs_) {
    finish_fold(job);
    if (log.rows() && !fold_in_slots(log, job)) {
      with_item_type(log.as_batch(groups()), [&](auto item) {
        groups() == 1 ? fold_one<decltype(item)>(log, job)
                      : split_by_group<decltype(item)>(log, job);
      });
    }
    if (last) log = {};
  }
  finish_fold(job);
  if (changes) count_cells();
}

void CurveState::finish_fold(Job& job) {
  if (!unfinished_fold_) return;
  unfinished_fold_(*this, job);
  unfinished_fold_ = nullptr, unfinished_rows_ = 0;
}

bool CurveState::fold_in_slots(RowLog& log, Job& job) {
  if (groups() > kFewGroups || (groups() > 1 && !limits_.empty())) return false;
  const Batch batch = log.as_batch(groups());
  std::vector<const Cells*> known;
  for (Runs& runs : groups_) {
    runs.make_room(job);
    if (runs.level()) known.push_back(&runs.all()[0]);
  }
  CellsByGroup found = cells_of_few_scores(batch, max_points_, job);
  if (!found && known.size() == groups()) found = cells_like(known, batch, job);
  if (!found) return false;
  for (size_t group = 0; group < groups(); ++group) {
    if ((*found)[group].rows) groups_[group].push(std::move((*found)[group]));
  }
  slotted_rows_ += log.rows();
  log.truncate(0);
  return true;
}

template <class Item>
void CurveState::fold_one(RowLog& log, Job& job) {
  const Batch batch = log.as_batch(1);
  Runs& runs = groups_[0];
  runs.make_room(job);
  runs.push(cells_by_sorting<Item>(batch, max_points_of(0), runs.level(), job));
  log.truncate(0);
}

template <class Item>
void CurveState::split_by_group(RowLog& log, Job& job) {
  const Batch batch = log.as_batch(groups());
  const auto by_group_and_sign = [](const Block& block, uint32_t* bins) {
    const auto* scores = scores_of<typename Item::Score>(block);
    for (size_t i = 0, n = block.size; i < n; ++i) bins[i] = 2 * block.groups[i] + (scores[i] >= 0);
  };
  const auto split = std::make_shared<Partition<Item>>(partition<Item>(
      Reader(batch, format_for<Item>(), job), {2 * groups(), 0}, job, by_group_and_sign,
      [](const Block& block) { return BlockItems<Item>(block); }));
  // A group at a time, so that one's scratch memory serves the next.
  unfinished_fold_ = [split, folded = std::vector<uint8_t>(groups())](CurveState& state,
                                                                      Job& later) mutable {
    const std::vector<Part>& parts = split->parts;
    for_each_part(*split, later, [&](size_t index, Buffer<Item>& scratch) {
      const size_t target = parts[index].first_bin / 2;
      if (index && parts[index - 1].first_bin / 2 == target)
        return;  // goes with the negative scores
      if (folded[target]) return;
      std::vector<ItemRange<Item>> ranges;
      for (; index < parts.size() && parts[index].first_bin / 2 == target; ++index)
        ranges.push_back({&split->items[parts[index].begin], parts[index].size(),
                          parts[index].first_bin % 2 == 0});
      Runs& group = state.groups_[target];
      group.make_room(later);
      group.push(
          cells_of_ranges(ranges, state.max_points_of(target), group.level(), later, [&](auto run) {
            for (size_t i = 0; i < ranges.size(); ++i) run(i, scratch);
          }));
      folded[target] = true;
      for (const ItemRange<Item>& range : ranges)
        discard_pages(range.items, range.size * sizeof(Item));
      group.compact(later);
    });
  };
  unfinished_rows_ = log.rows();
  log.truncate(0);
}

uint64_t CurveState::rows(size_t group, Job& job) {
  const Busy busy(*this);
  fold(job);
  return groups_[group].rows();
}

const Cells& CurveState::cells(size_t group, Job& job) {
  const Busy busy(*this);
  fold(job, /*last=*/true);
  Runs& runs = groups_[group];
  const size_t before = runs.cells();
  runs.settle(job);
  cells_ -= std::min(cells_, before - runs.cells());
  return only_run(runs);
}

std::vector<const Cells*> CurveState::all_cells(Job& job) {
  const Busy busy(*this);
  fold(job, /*last=*/true);
  std::vector<const Cells*> curves(groups());
  job.parallel(groups(), Job::workers_for(cells_), [&](size_t group, size_t) {
    groups_[group].settle(job);
    curves[group] = &only_run(groups_[group]);
  });
  count_cells();
  return curves;
}

Storing CurveState::store(const std::vector<uint32_t>& groups, Job& job) {
  const std::vector<const Cells*> all = all_cells(job);
  std::vector<const Cells*> curves;
  for (const uint32_t group : groups) curves.push_back(all[group]);
  return store_cells(std::move(curves), max_points_);
}

void CurveState::restore(const Stored& stored) {
  check_group_count(stored.rows.size());
  CurveState restored = empty(stored.rows.size());
  std::vector<Cells> curves;
  for (size_t group = 0; group < restored.groups(); ++group)
    curves.emplace_back(max_points_of(group), 0);
  restore_cells(stored, curves);
  restored.fill(std::move(curves));
  *this = std::move(restored);
}

}  // namespace pm

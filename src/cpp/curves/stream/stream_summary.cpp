#include "curves/stream/stream_summary.hpp"

#include "curves/refining/wide_cells.hpp"

namespace pm {
namespace {

// Up to here the exact curve is read, which takes a pass over it.
constexpr uint64_t kFewRows = 10'000;
// The table takes about a millisecond for these, which is several times what a copy of it does.
constexpr size_t kManyRows = size_t{1} << 19;

Outlines outlines_of(const Cells& cells, Job& job) {
  Outlines made;
  job.parallel(2, Job::workers_for(4 * cells.size()),
               [&](size_t label, size_t) { made[label] = Outline::of(cells, int(label)); });
  return made;
}

}  // namespace

StreamSummary::StreamSummary(size_t size, Focus focus) : size_(size), focus_(focus) {
  require(size >= 16 && size <= 1 << 24, "an outline needs its two ends and its focus");
}

size_t StreamSummary::logged() const {
  size_t rows = 0;
  for (const Log& log : logs_) rows += log.rows.rows();
  return rows;
}

size_t StreamSummary::work_to_answer() const {
  size_t rows = 0;
  for (const Log& log : logs_) rows += log.rows.rows() - log.in_table;
  return rows;
}

CellTable& StreamSummary::table(Job& job) {
  for (Log& log : logs_) {
    if (log.in_table < log.rows.rows()) table_.add(log.rows.as_batch(1), log.in_table, job);
  }
  return table_;
}

// In pieces, since the first one mostly shows that the scores are too many.
const Cells* StreamSummary::exact_cells(Job& job) {
  const auto lasts = [&] {
    if (exact_ && exact_->cells(0, job).level) exact_.reset();
    return exact_.has_value();
  };
  for (Log& log : logs_) {
    while (log.in_exact < log.rows.rows() && lasts()) {
      const size_t end = std::min(log.rows.rows(), log.in_exact + 2 * CellTable::kMostCells);
      exact_->update(log.rows.as_batch(1, log.in_exact, end), {}, job);
      log.in_exact = end;
    }
  }
  return lasts() ? &exact_->cells(0, job) : nullptr;
}

Outlines StreamSummary::with(const Outlines& earlier, const Outlines& more, bool thin,
                             Job& job) const {
  Outlines sum;
  job.parallel(2, Job::workers_for(4 * (more[0].scores.size() + more[1].scores.size())),
               [&](size_t label, size_t) {
                 sum[label] = earlier[label] + more[label];
                 if (thin) sum[label].thin(size_, focus_[label]);
               });
  return sum;
}

Outlines StreamSummary::with(const Outlines& earlier, const RowLog& log, bool thin,
                             Job& job) const {
  return with(earlier, outlines_of(log.as_batch(1), 2 * size_, focus_, job), thin, job);
}

void StreamSummary::empty_logs(Job& job) {
  table(job);
  // A table that has joined no scores spares the exact curve its sort.
  if (exact_ && logged() > CellTable::kMostCells) {
    if (Cells cells = table_.cells(job); !cells.level) {
      exact_ = CurveState(std::move(cells));
      for (Log& log : logs_) log.in_exact = log.rows.rows();
    }
  }
  const Cells* const exact = exact_cells(job);
  if (exact) outlines_ = with({}, outlines_of(*exact, job), true, job);
  for (Log& log : logs_) {
    if (log.rows.rows() && !exact) outlines_ = with(outlines_, log.rows, true, job);
    log.rows.truncate(0), log.in_table = log.in_exact = 0;
  }
}

void StreamSummary::log(const Batch& batch, size_t begin, size_t end, Job& job) {
  if (logged() + (end - begin) > log_limit()) empty_logs(job);
  Log& log = logs_[RowLog::kind_for(batch)];
  const size_t before = log.rows.rows();
  // Growing in steps would copy it each time; pages that stay unused cost nothing.
  if (before > kPiece) log.rows.reserve(log_limit());
  log.rows.append(batch, begin, end, {}, job);
  try {
    // Many rows reach the table now, or Ctrl-C could strike in the reading, after they are counted.
    std::optional<CellTable> table;
    size_t in_table = log.in_table;
    if (end - begin > kManyRows) table.emplace(table_).add(log.rows.as_batch(1), in_table, job);
    job.last_checkpoint();
    if (table) table_ = std::move(*table), log.in_table = in_table;
  } catch (...) {
    log.rows.truncate(before);
    throw;
  }
  rows_ += log.rows.rows() - before;
}

void StreamSummary::update(Batch batch, Job& job) {
  const CurveState::Busy busy(busy_);
  require(!batch.rules.repeats && !batch.grouped(), "a summary takes no repeats or groups");
  batch.rules.scores = ScoreMode::kUnitInterval;
  const size_t rows = batch.rows();
  add_rows(rows_, rows);
  if (rows <= log_limit()) return log(batch, 0, rows, job);
  empty_logs(job);
  logs_ = {};
  StreamSummary changed = *this;
  for (size_t begin = 0; begin < rows; begin += log_limit())
    changed.log(batch, begin, std::min(rows, begin + log_limit()), job);
  *this = std::move(changed);
}

void StreamSummary::merge(CurveState& other, const std::optional<Outlines>& outlines, Job& job) {
  const CurveState::Busy busy(busy_);
  const Cells& cells = other.cells(0, job);
  const CurveState::Busy other_busy(other);
  if (!cells.size()) return;
  require(cells.max_points && (cells.level || cells.max_points == CellTable::kMostCells) &&
              cells.span(0).least >= 0 && cells.span(cells.size() - 1).greatest <= 1,
          "that is not the curve of a summary");
  const uint64_t rows = add_rows(rows_, cells.rows);
  Outlines all = with(outlines_, outlines ? *outlines : outlines_of(cells, job), true, job);
  std::optional<CurveState> exact;
  if (exact_ && !cells.level) {
    CurveState more(cells);
    (exact = exact_)->merge(more, {}, job);
  }
  job.last_checkpoint();
  table_.add(cells, job);
  outlines_ = std::move(all), exact_ = std::move(exact), rows_ = rows;
}

std::optional<double> StreamSummary::answer(Question question, Job& job) {
  const CurveState::Busy busy(busy_);
  const double tolerance = question.kind == Question::kRocArea ? kRocTolerance : kTolerance;
  const auto from_table = [&]() -> std::optional<double> {
    const auto [value, low, high] = table(job).answer(question, job);
    if (value - low > tolerance || high - value > tolerance) return {};
    return value;
  };
  if (const auto value = rows_ > kFewRows || !exact_ ? from_table() : std::nullopt) return value;
  if (const Cells* exact = exact_cells(job)) return pm::answer(question, *exact).value;
  return {};
}

CurveState StreamSummary::curve(Job& job) {
  const CurveState::Busy busy(busy_);
  return exact_cells(job) ? *exact_ : CurveState(table(job).cells(job));
}

Outlines StreamSummary::outlines(bool thin, Job& job) {
  const CurveState::Busy busy(busy_);
  // Where metrics are read after every batch, this keeps each reading short.
  if (logged() > size_ / 4) empty_logs(job);
  Outlines all = outlines_;
  for (const Log& log : logs_) {
    if (log.rows.rows()) all = with(all, log.rows, thin, job);
  }
  return all;
}

}  // namespace pm

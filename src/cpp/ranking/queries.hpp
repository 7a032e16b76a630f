// Which rows make up each query.
//
// A run is some neighbouring rows with one id. It is the runs that are sorted by id, so rows that
// come in order cost one pass over their ids, and shuffled rows are each a run.
#pragma once

#include <optional>

#include "base/buffer.hpp"
#include "base/job.hpp"
#include "rows/batch.hpp"

namespace pm {

// Two rows of one query.
struct Disagreement {
  size_t first, other;
};

class Queries {
 public:
  // By ascending id, read as int64.
  Queries(FlatValues ids, size_t rows, Job& job);
  // The rows of a matrix.
  Queries(size_t count, size_t width);

  size_t size() const { return offsets_.size() - 1; }
  size_t rows() const { return offsets_[size()]; }
  // The rows of all queries before this one.
  size_t offset(size_t query) const { return offsets_[query]; }
  size_t first_row(size_t query) const { return begin_of(runs_[first_run(query)]); }

  // Calls run(first, end, worker) for stretches of queries whose rows fit a cache, if they can.
  template <class Run>
  void in_stretches(size_t workers, Job& job, Run&& run) const {
    const auto first_from = [&](size_t row) {
      return size_t(std::lower_bound(&offsets_[0], &offsets_[size()], row) - &offsets_[0]);
    };
    job.parallel_ranges(rows() + 1, kStretchRows, workers,
                        [&](size_t begin, size_t end, size_t worker) {
                          const size_t first = first_from(begin), last = first_from(end);
                          if (first < last) run(first, last, worker);
                        });
  }

  // The values of the queries from `first` to `end`, one query after the other.
  const void* gather(FlatValues values, size_t first, size_t end, Buffer<uint64_t>& scratch) const;

  // Writes each query's first row among those that are `known`, which may be null for all; if it
  // has none, its first row. Gives the earliest known row whose value has other bits than that.
  std::optional<Disagreement> representatives(FlatValues values, const uint8_t* known, int64_t* out,
                                              Job& job) const;

 private:
  static constexpr size_t kStretchRows = 2048;

  struct Run {
    uint32_t low, high;  // of its group_key, apart so that a run takes 12 bytes
    uint32_t index;

    uint64_t group() const { return uint64_t{high} << 32 | low; }
  };

  size_t first_run(size_t query) const {
    return starts_.size() ? first_runs_[query] : offset(query);
  }
  size_t begin_of(const Run& run) const { return starts_.size() ? starts_[run.index] : run.index; }
  size_t end_of(const Run& run) const {
    return starts_.size() ? starts_[run.index + 1] : run.index + 1;
  }

  template <class T>
  void copy_rows(const T* values, size_t first, size_t end, T* out) const;
  template <class T>
  void compare_rows(const T* values, const uint8_t* known, size_t query, int64_t* out,
                    Disagreement& earliest) const;

  Buffer<Run> runs_;             // by query, and then in the order of their rows
  Buffer<uint32_t> starts_;      // each run's first row, and the end; empty if each row is a run
  Buffer<uint32_t> first_runs_;  // likewise; by query, and then the end
  Buffer<uint32_t> offsets_;
};

}  // namespace pm

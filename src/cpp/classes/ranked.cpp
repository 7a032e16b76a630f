#include "classes/ranked.hpp"

#include <algorithm>
#include <vector>

#include "base/buffer.hpp"
#include "ranking/best.hpp"
#include "rows/reader.hpp"
#include "simd/dispatch.hpp"

namespace pm {

void top_k(const Batch& batch, size_t k, int64_t* out, Job& job) {
  const size_t classes = size_t(batch.shape[batch.rank - 1]), size = batch.rows();
  if (!k || !size) return;
  const Column column(batch.scores, batch.shape, AxisOrder::as_indexed(batch));
  const size_t piece = (kPiece / classes + 1) * classes, workers = Job::workers_for(4 * size);
  job.parallel_ranges(size, piece, workers, [&](size_t begin, size_t end, size_t) {
    Best best(k);
    int64_t* next = out + begin / classes * k;
    for (size_t place = 0; begin < end; begin += kBlock) {
      const size_t n = std::min(kBlock, end - begin);
      alignas(64) double converted[kBlock];
      const double* const scores = column.fetch_as(begin, n, false, converted);
      for (size_t i = 0, run; i < n; i += run) {
        run = std::min(n - i, classes - place);
        best.offer(scores + i, run, place);
        if ((place += run) < classes) continue;
        best.drain(next);
        next += k, place = 0;
      }
    }
  });
}

static void match_rows(IdLists lists, IdLists among, size_t begin, size_t end, uint8_t* out) {
  std::vector<std::pair<int64_t, size_t>> own;
  std::vector<int64_t> others;
  const int64_t *row_ids = lists.ids + lists.start(begin),
                *row_among = among.ids + among.start(begin);
  uint8_t* codes = out + lists.start(begin);
  for (size_t row = begin; row < end; ++row) {
    const size_t width = lists.size(row), among_width = among.size(row);
    if (width <= 128 && width * among_width <= 4096) {  // comparing all pairs beats sorting
      for (size_t i = 0; i < width; ++i) {
        const bool repeat = std::count(row_ids, row_ids + i, row_ids[i]);
        codes[i] =
            repeat ? kIgnored : std::count(row_among, row_among + among_width, row_ids[i]) != 0;
      }
    } else {
      own.resize(width);
      for (size_t i = 0; i < width; ++i) own[i] = {row_ids[i], i};
      others.assign(row_among, row_among + among_width);
      std::sort(own.begin(), own.end());
      std::sort(others.begin(), others.end());
      for (size_t i = 0; i < width; ++i) {
        const bool repeat = i && own[i - 1].first == own[i].first;
        codes[own[i].second] =
            repeat ? kIgnored : std::binary_search(others.begin(), others.end(), own[i].first);
      }
    }
    row_ids += width, codes += width, row_among += among_width;
  }
}

void match_sets(IdLists lists, IdLists among, uint8_t* out, Job& job) {
  const size_t rows = lists.rows, work = lists.start(rows) + among.start(rows) + rows + 1;
  job.parallel_ranges(
      rows, kPiece * rows / work + 1, Job::workers_for(8 * work),
      [&](size_t begin, size_t end, size_t) { match_rows(lists, among, begin, end, out); });
}

void class_ranks(const Batch& batch, const int64_t* classes, bool higher_wins, uint32_t* out,
                 Job& job) {
  const size_t width = size_t(batch.shape[batch.rank - 1]), size = batch.rows();
  if (!size) return;
  const Column column(batch.scores, batch.shape, AxisOrder::as_indexed(batch));
  const size_t piece = (4 * kBlock / width + 1) * width, workers = Job::workers_for(size);
  std::vector<Buffer<double>> converted(workers, Buffer<double>(std::min(piece, size) + kBlock));
  job.parallel_ranges(size, piece, workers, [&](size_t begin, size_t end, size_t worker) {
    double* scores = converted[worker].data();
    for (size_t at = begin; at < end; at += kBlock) {
      const size_t n = std::min(kBlock, end - at);
      alignas(64) unsigned char raw[8 * kBlock];
      kernels().f64.convert(batch.scores.dtype, column.fetch(at, n, raw), n, false,
                            scores + (at - begin));
    }
    for (size_t row = begin / width, last = end / width; row < last; ++row, scores += width) {
      const size_t own = size_t(classes[row]);
      if (own >= width) {
        out[row] = UINT32_MAX;
        continue;
      }
      const double score = scores[own];
      uint32_t above = 0, not_below = 0;
      for (size_t i = 0; i < width; ++i)
        above += scores[i] > score, not_below += scores[i] >= score;
      if (not_below > above + 1)
        above += uint32_t(higher_wins ? std::count(scores + own + 1, scores + width, score)
                                      : std::count(scores, scores + own, score));
      out[row] = above;
    }
  });
}

}  // namespace pm

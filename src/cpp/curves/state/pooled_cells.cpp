// Cells are added up in a hash table. Whenever that holds twice as many as fit, they are sorted and
// rise to a higher level, which the whole would need as well.
#include "curves/state/cells.hpp"

#include "classes/key_index.hpp"
#include "curves/sorting/radix_sort.hpp"

namespace pm {
namespace {

Cells in_order(const Cells& cells, Job& job) {
  struct Entry {
    uint64_t key;
    size_t place;
  };
  Buffer<Entry> entries(cells.size()), scratch;
  for (size_t i = 0; i < cells.size(); ++i) entries[i] = {cells.keys[i], i};
  radix_sort(entries.data(), cells.size(), [](const Entry& own) { return own.key; }, scratch, job);
  Cells sorted(cells.max_points, cells.level);
  sorted.make_room(cells.size(), cells.sums.extent());
  sorted.resize_uninitialised(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t from = entries[i].place;
    sorted.keys[i] = cells.keys[from];
    if (cells.level) sorted.spans[i] = cells.spans[from];
    cells.sums.write(2 * from, 2, sorted.sums.window(), sorted.sums[2 * i]);
  }
  sorted.fit();
  return sorted;
}

class Pool {
 public:
  Pool(size_t max_points, int level, const Extent& extent) : cells_(max_points, level) {
    cells_.make_room(0, extent);
  }

  void add(const Cells& curve, Job& job) {
    for (size_t begin = 0; begin < curve.size(); begin += kBlock) {
      if (cells_.size() > 2 * cells_.max_points) rise(job);
      add_block(curve, begin, std::min(kBlock, curve.size() - begin));
    }
  }

  Cells finish(Job& job) const { return in_order(cells_, job); }

 private:
  void add_block(const Cells& curve, size_t begin, size_t n) {
    const int level = cells_.level;
    const size_t known = cells_.size();
    uint64_t keys[kBlock], hashes[kBlock];
    uint32_t places[kBlock];
    for (size_t i = 0; i < n; ++i) {
      keys[i] = level == curve.level ? curve.keys[begin + i]
                                     : cell_key(curve.span(begin + i).least, level);
      hashes[i] = mix(keys[i]);
    }
    cells_.make_room(known + n, {});
    places_.encode(
        hashes, n, places, [](size_t, size_t) { return true; },
        [&](size_t i) {
          *cells_.keys.extend(1) = keys[i];
          if (level) *cells_.spans.extend(1) = curve.span(begin + i);
        });
    cells_.sums.resize(2 * cells_.size());
    for (size_t i = 0; i < n; ++i) {
      if (level) cells_.spans[places[i]].include(curve.span(begin + i));
      cells_.sums.add(2 * size_t{places[i]}, curve.sums, 2 * (begin + i), 2);
    }
  }

  void rise(Job& job) {
    const Cells fitted = in_order(cells_, job);
    *this = Pool(fitted.max_points, fitted.level, fitted.sums.extent());
    add(fitted, job);
  }

  Cells cells_;  // in the order of their first appearance
  Encoder places_;
};

}  // namespace

Cells pooled_cells(const std::vector<const Cells*>& curves, Job& job) {
  int level = 0;
  Extent extent;
  for (const Cells* curve : curves)
    level = std::max(level, curve->level), extent += curve->sums.extent();
  Pool pool(curves[0]->max_points, level, extent);
  for (const Cells* curve : curves) job.checkpoint(), pool.add(*curve, job);
  Cells pooled = pool.finish(job);
  for (const Cells* curve : curves)
    pooled.rows += curve->rows, pooled.unit_weights &= curve->unit_weights;
  return pooled;
}

}  // namespace pm

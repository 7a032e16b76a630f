#include <numeric>

#include "curves/areas/block_areas.hpp"
#include "curves/areas/item_sweep.hpp"
#include "curves/areas/pair_count.hpp"
#include "curves/kept/kept_rows.hpp"

namespace pm {
namespace {

// A slice's rows have both signs, so this item keeps its whole key.
template <class F>
struct Row {
  using Score = F;
  static constexpr bool kWeighted = false;
  Bits<F> score_key;
  uint32_t tag;  // from the top: its block, its unit and its mark

  Bits<F> key() const { return score_key; }
  bool label() const { return tag & 1; }
  uint32_t block() const { return tag >> 24; }
  static double magnitude() { return 1; }
};

template <class F>
struct WeightedRow : Row<F> {
  static constexpr bool kWeighted = true;
  double stored_weight;

  double magnitude() const { return stored_weight; }
  Decomposed weight() const { return decompose(stored_weight); }
};

template <class Item>
struct alignas(128) Scratch {
  Buffer<Item> items, spare;
  BlockCurves curves{kUnitBlocks};
};

template <class Item>
void load_items(const RowColumns& rows, size_t start, size_t size, Buffer<Item>& items) {
  items.resize(size);
  for (size_t begin = 0; begin < size; begin += kBlock) {
    const size_t n = std::min(kBlock, size - begin), first = start + begin;
    alignas(64) uint32_t tags[kBlock];
    if (rows.units) {
      kernels().unit_blocks(DType::kU16, rows.units + first, n, tags);
      for (size_t i = 0; i < n; ++i) tags[i] = tags[i] << 24 | uint32_t{rows.units[first + i]} << 8;
    } else {
      std::fill_n(tags, n, 0);
    }
    const auto* const scores = static_cast<const typename Item::Score*>(rows.scores.data) + first;
    const uint8_t* const marks = rows.marks + first;
    Item* const out = &items[begin];
    for (size_t i = 0; i < n; ++i)
      out[i].score_key = ordered(scores[i]), out[i].tag = tags[i] | marks[i];
    if constexpr (Item::kWeighted) {
      rows.weights.visit([&](const auto* weights) {
        for (size_t i = 0; i < n; ++i) out[i].stored_weight = weights[first + i];
      });
    }
  }
}

template <class Item>
void store_items(const Item* items, size_t n, const RowColumns& rows, size_t start) {
  using F = typename Item::Score;
  F* const scores = static_cast<F*>(rows.scores.data) + start;
  uint8_t* const marks = rows.marks + start;
  for (size_t i = 0; i < n; ++i) scores[i] = from_ordered<F>(items[i].key());
  for (size_t i = 0; i < n; ++i) marks[i] = uint8_t(items[i].tag);
  for (size_t i = 0; i < n && rows.units; ++i) rows.units[start + i] = uint16_t(items[i].tag >> 8);
  rows.weights.visit([&](auto* weights) {
    using Weight = std::remove_pointer_t<decltype(weights)>;
    for (size_t i = 0; i < n; ++i) weights[start + i] = Weight(items[i].magnitude());
  });
}

// Calls visit(piece, scratch) with each piece's rows among the scratch's items.
template <class Visit>
void for_each_piece(const RowColumns& rows, Pieces pieces, Job& job, Visit visit) {
  const auto with = [&](auto item) {
    const int64_t size = std::accumulate(pieces.sizes, pieces.sizes + pieces.count, int64_t{0});
    std::vector<Scratch<decltype(item)>> scratch(Job::workers_for(8 * size_t(size)));
    job.parallel(
        pieces.count, scratch.size(),
        [&](size_t piece, size_t worker) {
          load_items(rows, size_t(pieces.starts[piece]), size_t(pieces.sizes[piece]),
                     scratch[worker].items);
          visit(piece, scratch[worker]);
        },
        /*in_stretches=*/true);
  };
  const bool wide = rows.scores.wide;
  if (rows.weights.data) return wide ? with(WeightedRow<double>{}) : with(WeightedRow<float>{});
  wide ? with(Row<double>{}) : with(Row<float>{});
}

// The unit comes last, so that saving, which may coarsen it, keeps the order in which weights add
// up.
template <class Item>
void order_ties(Item* items, size_t n, Buffer<Item>& spare, Job& job) {
  const auto by_tag = [](const Item& item) { return item.tag; };
  const auto by_weight = [](const Item& item) { return bit_cast<uint64_t>(item.magnitude()); };
  const auto by_block_and_mark = [](const Item& item) { return item.tag & 0xff0000ff; };
  for (size_t end = 1; end < n; ++end) {
    if (items[end].key() != items[end - 1].key()) continue;
    const size_t begin = end - 1;
    while (end < n && items[end].key() == items[begin].key()) ++end;
    radix_sort(items + begin, end - begin, by_tag, spare, job);
    if (!Item::kWeighted) continue;
    radix_sort(items + begin, end - begin, by_weight, spare, job);
    radix_sort(items + begin, end - begin, by_block_and_mark, spare, job);
  }
}

template <class Item>
void sweep_areas(const Item* items, size_t n, double* out) {
  if constexpr (Item::kWeighted) {
    with_label_sums(measure_weights(items, n).extent, [&](const auto& zero) {
      const Point all = sum_items(items, n, zero).rounded();
      out[0] = sweep_items(items, n, zero, RocArea(all)).result().value;
      out[1] = sweep_items(items, n, zero, PrecisionArea(all)).result().value;
    });
  } else {
    const PairCount pairs = count_pairs(items, n);
    const PrecisionArea precision({double(pairs.positives), double(pairs.negatives)});
    out[0] = pairs.area(), out[1] = sweep_items(items, n, LabelCounts(), precision).result().value;
  }
}

}  // namespace

void sort_pieces(const RowColumns& rows, Pieces pieces, Job& job) {
  for_each_piece(rows, pieces, job, [&](size_t piece, auto& own) {
    const size_t n = own.items.size();
    sort_by_score(own.items.data(), n, own.spare, job);
    order_ties(own.items.data(), n, own.spare, job);
    store_items(own.items.data(), n, rows, size_t(pieces.starts[piece]));
  });
}

void sweep_pieces(const RowColumns& rows, Pieces pieces, double* out, Job& job) {
  RowColumns without_units = rows;
  without_units.units = nullptr;
  for_each_piece(without_units, pieces, job, [&](size_t piece, auto& own) {
    sweep_areas(own.items.data(), own.items.size(), out + 2 * piece);
  });
}

void sweep_blocks(const RowColumns& rows, Pieces pieces, double* out, Job& job) {
  constexpr size_t kFields = block_area_fields(kUnitBlocks);
  for_each_piece(rows, pieces, job, [&](size_t piece, auto& own) {
    double* const fields = out + piece * (kFields + kUnitBlocks);
    uint32_t sizes[kUnitBlocks] = {};
    Buffer<BlockCell>& cells = own.curves.cells;
    cells.resize(own.items.size());
    size_t count = 0;
    for (size_t i = 0; i < own.items.size(); ++i) {
      const auto& item = own.items[i];
      if (!i || item.key() != own.items[i - 1].key() || item.block() != own.items[i - 1].block())
        cells[count++] = {item.key(), 0, 0, item.block(), 0, 0};
      const double positive = item.magnitude() * item.label();
      cells[count - 1].positives += positive;
      cells[count - 1].negatives += item.magnitude() - positive;
      ++sizes[item.block()];
    }
    cells.resize(count);
    areas_without_each(own.curves, fields, job);
    std::copy_n(sizes, kUnitBlocks, fields + kFields);
  });
}

}  // namespace pm

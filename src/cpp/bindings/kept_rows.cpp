// The rows that a job keeps. Python owns their arrays.
#include "curves/kept/kept_rows.hpp"

#include <numeric>

#include "bindings/states.hpp"
#include "curves/areas/block_areas.hpp"

namespace pm {
namespace {

using Offsets = Contiguous<int64_t>;
// Scores, marks, weights and units.
using Arrays = std::tuple<py::array, Contiguous<uint8_t>, std::optional<py::array>,
                          std::optional<Contiguous<uint16_t>>>;
// Some pieces of rows, by their starts and sizes, and the slice that each goes to.
using Source = std::tuple<Arrays, Offsets, Offsets, Indices>;

Reals reals_of(const py::array& array) {
  const bool wide = Contiguous<double>::check_(array);
  require(wide || Contiguous<float>::check_(array), "the columns do not fit");
  return {const_cast<void*>(array.data()), wide};
}

py::array array_like(Reals reals, py::ssize_t size) {
  return reals.wide ? py::array(Contiguous<double>(size)) : Contiguous<float>(size);
}

// Only arrays from `arrays_like` are written to.
RowColumns columns_of(const Arrays& arrays) {
  const auto& [scores, marks, weights, units] = arrays;
  require(marks.size() == scores.size() && (!weights || weights->size() == scores.size()) &&
              (!units || units->size() == scores.size()),
          "the columns do not fit");
  return {size_t(scores.size()), reals_of(scores), const_cast<uint8_t*>(marks.data()),
          weights ? reals_of(*weights) : Reals{},
          units ? const_cast<uint16_t*>(units->data()) : nullptr};
}

Arrays arrays_like(const RowColumns& rows, py::ssize_t size) {
  Arrays made{array_like(rows.scores, size), Contiguous<uint8_t>(size), std::nullopt, std::nullopt};
  if (rows.weights.data) std::get<2>(made) = array_like(rows.weights, size);
  if (rows.units) std::get<3>(made).emplace(size);
  return made;
}

Pieces pieces_of(const RowColumns& rows, const Offsets& starts, const Offsets& sizes) {
  require(starts.size() == sizes.size(), "each piece needs a size");
  const Pieces pieces{size_t(starts.size()), starts.data(), sizes.data()};
  for (size_t i = 0; i < pieces.count; ++i) {
    const size_t start = size_t(pieces.starts[i]);
    require(start <= rows.size && size_t(pieces.sizes[i]) <= rows.size - start,
            "a piece lies outside its rows");
  }
  return pieces;
}

py::tuple split_rows(const Arrays& arrays, const Indices& slices, uint32_t count) {
  const RowColumns rows = columns_of(arrays);
  require(size_t(slices.size()) == rows.size, "each row needs a slice");
  Offsets sizes(static_cast<py::ssize_t>(count));
  int64_t* const size = sizes.mutable_data();
  run(rows.size, [&](Job&) { count_by_slice(rows, slices.data(), count, size); });
  const Arrays split = arrays_like(rows, std::accumulate(size, size + count, int64_t{0}));
  const RowColumns to = columns_of(split);
  run(rows.size, [&](Job&) { split_by_slice(rows, slices.data(), count, size, to); });
  return py::make_tuple(sizes, split);
}

py::tuple gather_rows(const std::vector<Source>& sources, size_t count, bool sorts) {
  const RowColumns first = columns_of(std::get<0>(sources.at(0)));
  std::vector<std::tuple<RowColumns, Pieces, const uint32_t*>> parts;
  Buffer<int64_t> sizes = Buffer<int64_t>::zeros(count);
  for (const auto& [arrays, starts, lengths, slices] : sources) {
    const RowColumns rows = columns_of(arrays);
    require(rows.scores.wide == first.scores.wide && rows.weights.wide == first.weights.wide &&
                !rows.weights.data == !first.weights.data && !rows.units == !first.units &&
                slices.size() == starts.size() && destination(slices).groups <= count,
            "the parts do not fit");
    parts.emplace_back(rows, pieces_of(rows, starts, lengths), slices.data());
    for (py::ssize_t i = 0; i < slices.size(); ++i) sizes[slices.data()[i]] += lengths.data()[i];
  }
  std::vector<int64_t> starts(count + 1);
  std::partial_sum(sizes.data(), sizes.data() + count, starts.begin() + 1);
  const Arrays gathered = arrays_like(first, starts.back());
  const RowColumns to = columns_of(gathered);
  run(to.size, [&](Job& job) {
    std::vector<int64_t> next = starts;
    std::vector<std::vector<int64_t>> places(parts.size());
    for (size_t part = 0; part < parts.size(); ++part) {
      const auto& [rows, pieces, slices] = parts[part];
      for (size_t i = 0; i < pieces.count; ++i)
        places[part].push_back(std::exchange(next[slices[i]], next[slices[i]] + pieces.sizes[i]));
    }
    job.parallel(
        parts.size(), Job::workers_for(to.size),
        [&](size_t part, size_t) {
          copy_pieces(std::get<0>(parts[part]), std::get<1>(parts[part]), places[part].data(), to);
        },
        /*in_stretches=*/true);
    if (sorts) sort_pieces(to, {count, starts.data(), sizes.data()}, job);
  });
  return py::make_tuple(to_array(std::move(sizes)), gathered);
}

py::array_t<double> sweep_rows(const Arrays& arrays, const Offsets& starts, const Offsets& sizes,
                               bool by_block) {
  const RowColumns rows = columns_of(arrays);
  const Pieces pieces = pieces_of(rows, starts, sizes);
  py::array_t<double> table =
      new_table(pieces.count, by_block ? block_area_fields(kUnitBlocks) + kUnitBlocks : 2);
  double* const out = table.mutable_data();
  run(rows.size,
      [&](Job& job) { (by_block ? sweep_blocks : sweep_pieces)(rows, pieces, out, job); });
  return table;
}

}  // namespace

void bind_kept_rows(py::module_& module) {
  module.def("split_rows", split_rows);
  module.def("gather_rows", gather_rows);
  module.def("sweep_rows", sweep_rows);
}

}  // namespace pm

// The jackknife's units and blocks.
#include "bindings/states.hpp"
#include "classes/cell_sums.hpp"
#include "curves/areas/block_areas.hpp"
#include "simd/dispatch.hpp"

namespace pm {
namespace {

// Gives each unit the entry of `names` for its block, plus 32 times its block by a second hash.
py::array_t<uint16_t> finer_blocks_of(const Contiguous<int64_t>& units,
                                      const Contiguous<uint16_t>& names) {
  constexpr int64_t kSecondHash = 0x5851F42D4C957F2D;
  require(names.size() == kUnitBlocks * kUnitBlocks, "each block needs a name");
  Buffer<uint16_t> named(size_t(units.size()));
  run(named.size(), [&, units = units.data(), names = names.data()](Job&) {
    for (size_t begin = 0; begin < named.size(); begin += kBlock) {
      const size_t n = std::min(kBlock, named.size() - begin);
      int64_t others[kBlock];
      uint32_t first[kBlock], second[kBlock];
      for (size_t i = 0; i < n; ++i) others[i] = units[begin + i] ^ kSecondHash;
      kernels().unit_blocks(DType::kI64, units + begin, n, first);
      kernels().unit_blocks(DType::kI64, others, n, second);
      for (size_t i = 0; i < n; ++i) named[begin + i] = names[first[i] + kUnitBlocks * second[i]];
    }
  });
  return to_array(std::move(named));
}

// `groups` has a row for each curve, with the group of each of its blocks.
std::vector<const Cells*> cells_of(CurveState& state, const Indices& groups, Job& job) {
  std::vector<const Cells*> found;
  for (py::ssize_t i = 0; i < groups.size(); ++i)
    found.push_back(&state.cells(groups.data()[i], job));
  return found;
}

uint32_t blocks_in(const CurveState& state, const Indices& groups) {
  require(groups.ndim() == 2 && destination(groups).groups <= state.groups(), "no such group");
  return uint32_t(groups.shape(1));
}

// A row for each curve, as `areas_without_each` fills it.
py::array_t<double> block_areas(CurveState& state, const Indices& groups) {
  const uint32_t blocks = blocks_in(state, groups);
  const size_t curves = size_t(groups.shape(0)), fields = block_area_fields(blocks);
  py::array_t<double> table = new_table(curves, fields);
  double* const out = table.mutable_data();
  run(state.load(), [&](Job& job) {
    const std::vector<const Cells*> cells = cells_of(state, groups, job);
    const CurveState::Busy busy(state);
    size_t size = 0;
    for (const Cells* own : cells) size += own->size();
    job.parallel(curves, Job::workers_for(16 * size), [&](size_t curve, size_t) {
      areas_without_each(BlockCurves(cells.data() + curve * blocks, blocks, job),
                         out + curve * fields, job);
    });
  });
  return table;
}

// Of one curve: each entry's cell, block, negatives and positives; and each cell's span.
py::tuple block_cells(CurveState& state, const Indices& groups) {
  const uint32_t count = blocks_in(state, groups);
  require(groups.shape(0) == 1, "that is not one curve");
  Buffer<int64_t> cells, blocks;
  Buffer<double> negatives, positives, least, greatest;
  run(state.load(), [&](Job& job) {
    const std::vector<const Cells*> of_blocks = cells_of(state, groups, job);
    const CurveState::Busy busy(state);
    const BlockCurves curves(of_blocks.data(), count, job);
    for (size_t i = 0; i < curves.cells.size(); ++i) {
      const BlockCell& cell = curves.cells[i];
      const Span span = curves.span(cell);
      if (!i || cell.key != curves.cells[i - 1].key)
        *least.extend(1) = span.least, *greatest.extend(1) = span.greatest;
      const size_t last = least.size() - 1;
      least[last] = std::min(least[last], span.least);
      greatest[last] = std::max(greatest[last], span.greatest);
      *cells.extend(1) = int64_t(last), *blocks.extend(1) = cell.block;
      *negatives.extend(1) = cell.negatives, *positives.extend(1) = cell.positives;
    }
  });
  return py::make_tuple(to_array(std::move(cells)), to_array(std::move(blocks)),
                        to_array(std::move(negatives)), to_array(std::move(positives)),
                        to_array(std::move(least)), to_array(std::move(greatest)));
}

void add_to_cells(const Contiguous<uint8_t>& first, const Contiguous<uint8_t>& second,
                  uint16_t width, const Contiguous<uint16_t>& places,
                  const std::optional<Contiguous<int64_t>>& amounts, Contiguous<int64_t> table) {
  const py::ssize_t n = first.size();
  const py::ssize_t terms = amounts ? amounts->ndim() : 0;
  require(second.size() == n && places.size() == n && table.ndim() == 2 &&
              (!amounts || (terms <= 2 && amounts->size() == n * terms)),
          "the shapes do not fit");
  const CellRows rows{
      first.data(), second.data(), places.data(),          amounts ? amounts->data() : nullptr,
      size_t(n),    width,         size_t(table.shape(1)), size_t(terms)};
  int64_t* sums = table.mutable_data();
  const size_t size = size_t(table.size());
  require(run(rows.count, [&](Job&) { return add_by_cell(rows, sums, size); }),
          "a row lies outside the table");
}

}  // namespace

void bind_blocks(py::module_& module) {
  module.attr("BLOCKS") = kUnitBlocks;
  module.def("finer_blocks_of", finer_blocks_of);
  module.def("add_by_cell", add_to_cells, py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
             py::arg().noconvert());
  module.def("block_areas", block_areas);
  module.def("block_cells", block_cells);
}

}  // namespace pm

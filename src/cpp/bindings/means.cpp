// The state of means.
#include "bindings/states.hpp"
#include "means/mean_state.hpp"

namespace pm {
namespace {

// A row of mean, total and weight for each of `groups`, which write(means) fills.
template <class Write>
py::array_t<double> table_of(const MeanState& state, const Indices& groups, Write write) {
  require(destination(groups).groups <= state.groups(), "no such group");
  std::vector<Mean> means(size_t(groups.size()));
  run(means.size(), [&](Job&) { write(means); });
  py::array_t<double> table = new_table(means.size(), 3);
  double* out = table.mutable_data();
  for (const Mean& own : means) *out++ = own.mean, *out++ = own.total, *out++ = own.weight;
  return table;
}

}  // namespace

void bind_means(py::module_& module) {
  bind_scored_state<MeanState>(module, "MeanState")
      .def(py::init<size_t>())
      .def("read",
           [](const MeanState& state, size_t group) {
             check_group(group, state.groups());
             const StandardFloatMode float_mode;
             const Mean found = state.sums().mean(group);
             return py::make_tuple(found.mean, found.total, found.weight);
           })
      .def("rows_of",
           [](const MeanState& state, size_t group) {
             check_group(group, state.groups());
             return state.sums().rows(group);
           })
      .def("sums_of",
           [](const MeanState& state, const Indices& groups) {
             return table_of(state, groups, [&](std::vector<Mean>& means) {
               for (size_t i = 0; i < means.size(); ++i)
                 means[i] = state.sums().mean(groups.data()[i]);
             });
           })
      .def("without_each", [](const MeanState& state, const Indices& groups) {
        require(groups.ndim() == 2, "the groups need a row for each mean, with its blocks");
        const size_t blocks = size_t(groups.shape(1));
        return table_of(state, groups, [&](std::vector<Mean>& means) {
          for (size_t i = 0; i < means.size(); i += blocks)
            state.sums().without_each(groups.data() + i, blocks, &means[i]);
        });
      });
}

}  // namespace pm

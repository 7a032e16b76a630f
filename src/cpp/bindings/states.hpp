// What the bindings of all streaming states share. Python holds a lock around every call on one.
#pragma once

#include "bindings/bindings.hpp"
#include "classes/key_index.hpp"
#include "curves/state/curve_state.hpp"

namespace pm {

using Indices = Contiguous<uint32_t>;

Destination destination(const Indices& targets);
// For `groups` groups. Without targets, they keep their numbers.
Destination destination(const std::optional<Indices>& targets, size_t groups);
// Requires that the batch has one score to a row.
void check_scored(const Batch& batch);
void check_group(size_t group, size_t groups);
py::array_t<double> new_table(size_t rows, size_t columns);

// (low limb, limbs, arrays, {name: (rows, columns, write)}). write(sink) runs `guarded(task)`.
py::tuple to_python(Storing storing, std::function<void(const std::function<void()>&)> guarded);
Stored from_python(int low, int limbs, const py::dict& arrays);

// In rows, what a call may have to do besides its own batch.
template <class State>
size_t work(const State& state) {
  if constexpr (std::is_same_v<State, CurveState>) return state.load() / 8;
  return 0;
}

// The keys of a batch's rows, as codes or with a table of them, and the number of codes.
using Keys = std::tuple<py::array, std::optional<Indices>, uint32_t>;

// Sets the batch's axes. `targets` has the state's group for each of its groups; None is the same.
Destination set_axes(Batch& batch, int class_axis, const std::optional<Keys>& keys,
                     py::handle units, const std::optional<Indices>& targets);

template <class State>
py::class_<State> bind_state(py::module_& module, const char* name) {
  return py::class_<State>(module, name)
      .def_property_readonly("groups", [](const State& state) { return state.groups(); })
      .def_property_readonly("rows", [](const State& state) { return state.total_rows(); })
      .def_property_readonly("load", [](const State& state) { return state.load(); })
      .def("rows_by_group",
           [](State& state) {
             return to_array(run(work(state), [&](Job& job) {
               Buffer<uint64_t> rows(state.groups());
               for (size_t group = 0; group < rows.size(); ++group)
                 rows[group] = state.rows(group, job);
               return rows;
             }));
           })
      .def(
          "merge",
          [](State& state, State& other, const std::optional<Indices>& targets) {
            const Destination to = destination(targets, other.groups());
            run(work(state) + work(other), [&](Job& job) { state.merge(other, to, job); });
          },
          "other"_a, "targets"_a = py::none())
      .def("store",
           [](py::object self, const Indices& targets) {
             State& state = self.cast<State&>();
             require(destination(targets).groups <= state.groups(), "no such group");
             std::vector<uint32_t> groups(targets.data(), targets.data() + targets.size());
             Storing storing =
                 run(work(state), [&](Job& job) { return state.store(std::move(groups), job); });
             return to_python(std::move(storing), [self, &state, load = state.load(),
                                                   rows = state.total_rows()](const auto& task) {
               if (state.load() != load || state.total_rows() != rows)
                 throw std::runtime_error("a counter changed while it was being saved");
               if constexpr (std::is_same_v<State, CurveState>) {
                 const CurveState::Busy busy(state);
                 task();
               } else {
                 task();
               }
             });
           })
      .def("restore", [](State& state, int low, int limbs, const py::dict& arrays) {
        const StandardFloatMode float_mode;
        state.restore(from_python(low, limbs, arrays));
      });
}

// For states with one score to a row.
template <class State>
py::class_<State> bind_scored_state(py::module_& module, const char* name) {
  const auto update = [](State& state, const Batch& batch, const Destination& to) {
    check_scored(batch);
    // With the GIL, since other counters may share the thresholds.
    if constexpr (std::is_base_of_v<Histogram, State>) state.thresholds().prepare_for(batch);
    run(batch.rows() + work(state), [&](Job& job) { state.update(batch, to, job); });
  };
  return bind_state<State>(module, name)
      .def("update",
           [update](State& state, py::handle labels, py::handle scores, py::handle weights,
                    const Rules& rules) {
             require(state.groups() == 1, "this state has groups");
             update(state, make_batch(labels, scores, weights, rules), {});
           })
      .def("update_groups",
           [update](State& state, py::handle labels, py::handle scores, py::handle weights,
                    const Rules& rules, int class_axis, const std::optional<Keys>& keys,
                    const std::optional<Indices>& targets, py::handle units) {
             Batch batch = make_batch(labels, scores, weights, rules);
             const Destination to = set_axes(batch, class_axis, keys, units, targets);
             update(state, batch, to);
           });
}

}  // namespace pm

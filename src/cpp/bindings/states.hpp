// What the bindings of all streaming states share. Python holds a lock around every call on one.
#pragma once

#include "bindings/bindings.hpp"
#include "classes/key_index.hpp"
#include "curves/state/curve_state.hpp"

namespace pm {

using Slots = Contiguous<uint32_t>;

Destination destination(const Slots& slots);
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

template <class State>
py::class_<State> bind_state(py::module_& module, const char* name) {
  return py::class_<State>(module, name)
      .def_property_readonly("groups", &State::groups)
      .def(
          "merge",
          [](State& state, State& other, const std::optional<Slots>& slots) {
            require(!slots || size_t(slots->size()) == other.groups(), "each group needs a slot");
            const Destination to =
                slots ? destination(*slots) : Destination{nullptr, other.groups()};
            run(work(state) + work(other), [&](Job& job) { state.merge(other, to, job); });
          },
          "other"_a, "slots"_a = py::none())
      .def("store",
           [](py::object self, const Slots& slots) {
             State& state = self.cast<State&>();
             require(destination(slots).groups <= state.groups(), "no such group");
             std::vector<uint32_t> groups(slots.data(), slots.data() + slots.size());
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

// `prepare(state, batch)` runs with the GIL, for what other counters may share.
template <class State, class Prepare>
py::class_<State> bind_counter_state(py::module_& module, const char* name, Prepare prepare) {
  const auto update = [prepare](State& state, const Batch& batch, const Destination& to) {
    require(batch.class_axis >= 0 || batch.rules.labels.mode != LabelMode::kClassId,
            "class ids need a class axis");
    prepare(state, batch);
    run(batch.rows() + work(state), [&](Job& job) { state.update(batch, to, job); });
  };
  return bind_state<State>(module, name)
      .def_property_readonly("rows", &State::total_rows)
      .def_property_readonly("load", &State::load)
      .def("rows_by_group",
           [](State& state) {
             return to_array(run(work(state), [&](Job& job) {
               Buffer<uint64_t> rows(state.groups());
               for (size_t group = 0; group < rows.size(); ++group)
                 rows[group] = state.rows(group, job);
               return rows;
             }));
           })
      .def("update",
           [update](State& state, py::handle labels, py::handle scores, py::handle weights,
                    const Rules& rules) {
             require(state.groups() == 1, "this state has groups");
             update(state, make_batch(labels, scores, weights, rules), {});
           })
      .def("update_classes",
           [update](State& state, py::handle labels, py::handle scores, py::handle weights,
                    const Rules& rules, int axis) {
             Batch batch = make_batch(labels, scores, weights, rules);
             require(axis >= 0 && axis < batch.rank, "no such axis");
             check_group_count(size_t(batch.shape[axis]));
             batch.class_axis = axis;
             batch.group_count = uint32_t(batch.shape[axis]);
             update(state, batch, {nullptr, batch.group_count});
           })
      .def("update_groups", [update](State& state, py::handle labels, py::handle scores,
                                     py::handle weights, const Rules& rules, py::handle codes,
                                     const std::optional<Slots>& table, const Slots& slots) {
        Batch batch = make_batch(labels, scores, weights, rules);
        set_operand(batch.groups, codes, batch);
        require(table ? size_t(table->size()) == kKeyTableSize : batch.groups.dtype == DType::kU32,
                "the codes do not come from tabulate or encode");
        batch.group_table = table ? table->data() : nullptr;
        batch.group_count = uint32_t(slots.size());
        update(state, batch, destination(slots));
      });
}

}  // namespace pm

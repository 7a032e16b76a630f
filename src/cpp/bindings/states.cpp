// The streaming states. The Python side holds a lock around every call on one.
#include "bindings/bindings.hpp"
#include "classes/confusion_state.hpp"
#include "classes/key_index.hpp"
#include "curves/areas/cell_area.hpp"
#include "curves/state/curve_state.hpp"
#include "curves/state/points.hpp"
#include "thresholds/threshold_state.hpp"

namespace pm {
namespace {

using Slots = Contiguous<uint32_t>;

Destination destination(const Slots& slots) {
  const uint32_t *first = slots.data(), *end = first + slots.size();
  return {first, first == end ? 0 : size_t{*std::max_element(first, end)} + 1};
}

void check_group(size_t group, size_t groups) {
  if (group >= groups) throw py::index_error("no such group");
}

// `work(state)` estimates, in rows, what a call may have to do besides its own batch.
size_t work(const ThresholdState&) { return 0; }
size_t work(const ConfusionState&) { return 0; }
size_t work(const CurveState& state) { return state.load() / 8; }

void prepare(ThresholdState& state, const Batch& batch) { state.thresholds().prepare_for(batch); }
void prepare(CurveState&, const Batch&) {}

template <class State>
void update(State& state, const Batch& batch, const Destination& to) {
  require(batch.class_axis >= 0 || batch.rules.labels.mode != LabelMode::kClassId,
          "class ids need a class axis");
  prepare(state, batch);  // with the GIL, since other counters may share it
  run(batch.rows() + work(state), [&](Job& job) { state.update(batch, to, job); });
}

template <class T>
void read_stored(const py::dict& arrays, const char* name, Buffer<T>& into) {
  if (!arrays.contains(name)) return;
  require(py::isinstance<Contiguous<T>>(arrays[name]), "an array has the wrong type");
  const auto array = arrays[name].cast<Contiguous<T>>();
  into.append(array.data(), size_t(array.size()));
}

template <class Visit>
void for_each_array(Stored& stored, Visit visit) {
  visit("rows", stored.rows), visit("limbs", stored.limbs), visit("sizes", stored.sizes);
  visit("levels", stored.levels), visit("unit_weights", stored.unit_weights);
  visit("least", stored.least), visit("greatest", stored.greatest);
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
           [](State& state, const Slots& groups) {
             require(destination(groups).groups <= state.groups(), "no such group");
             Stored stored = run(work(state), [&](Job& job) {
               return state.store(groups.data(), size_t(groups.size()), job);
             });
             py::dict arrays;
             for_each_array(stored, [&](const char* key, auto& values) {
               if (values.size()) arrays[key] = to_array(std::move(values));
             });
             return py::make_tuple(stored.window.low, stored.window.limbs, arrays);
           })
      .def("restore", [](State& state, int low, int limbs, const py::dict& arrays) {
        const StandardFloatMode float_mode;
        Stored stored;
        stored.window = {low, limbs};
        for_each_array(stored,
                       [&](const char* key, auto& values) { read_stored(arrays, key, values); });
        state.restore(stored);
      });
}

template <class State>
py::class_<State> bind_counter_state(py::module_& module, const char* name) {
  return bind_state<State>(module, name)
      .def_property_readonly("rows", &State::total_rows)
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
           [](State& state, py::handle labels, py::handle scores, py::handle weights,
              const Rules& rules) {
             require(state.groups() == 1, "this state has groups");
             update(state, make_batch(labels, scores, weights, rules), {});
           })
      .def("update_classes",
           [](State& state, py::handle labels, py::handle scores, py::handle weights,
              const Rules& rules, int axis) {
             Batch batch = make_batch(labels, scores, weights, rules);
             require(axis >= 0 && axis < batch.rank, "no such axis");
             check_group_count(size_t(batch.shape[axis]));
             batch.class_axis = axis;
             batch.group_count = uint32_t(batch.shape[axis]);
             update(state, batch, {nullptr, batch.group_count});
           })
      .def("update_groups", [](State& state, py::handle labels, py::handle scores,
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

py::array_t<double> new_table(size_t rows, size_t columns) {
  return py::array_t<double>({py::ssize_t(rows), py::ssize_t(columns)});
}

py::array_t<double> threshold_counts(const ThresholdState& state, size_t group) {
  check_group(group, state.groups());
  const size_t size = state.thresholds().size();
  py::array_t<double> table = new_table(4, size);
  Job job;
  state.counts(group, {table.mutable_data(), size}, job);
  return table;
}

py::tuple curve_points(CurveState& state, size_t group, bool inclusive) {
  check_group(group, state.groups());
  const Cells& cells = *run(work(state), [&](Job& job) { return &state.cells(group, job); });
  const CurveState::Busy busy(state);
  const size_t points = cells.size() + 1;
  py::array_t<double> table = new_table(5, points);
  double* const data = table.mutable_data();
  run(points / 2,
      [&](Job& job) { write_points(cells, inclusive, data, {data + points, points}, job); });
  py::object resolved = py::none();
  if (cells.level) {
    py::array_t<bool> flags(py::ssize_t(cells.size()));
    std::transform(cells.spans.data(), cells.spans.data() + cells.size(), flags.mutable_data(),
                   [](const Span& span) { return ordered(span.least) == ordered(span.greatest); });
    resolved = flags;
  }
  return py::make_tuple(table, resolved, cells.unit_weights);
}

}  // namespace

void bind_states(py::module_& module) {
  py::class_<Thresholds, std::shared_ptr<Thresholds>>(module, "Thresholds")
      .def(py::init([](const Contiguous<double>& values, bool inclusive) {
        require(values.size() < 1 << 24, "too many thresholds");
        return std::make_shared<Thresholds>(values.data(), size_t(values.size()), inclusive);
      }))
      .def("method",
           [](Thresholds& thresholds, bool wide) {
             return wide ? thresholds.ranker<double>().method()
                         : thresholds.ranker<float>().method();
           })
      .def("count", [](const std::shared_ptr<Thresholds>& thresholds, py::handle labels,
                       py::handle scores, py::handle weights, const Rules& rules) {
        ThresholdState state(thresholds, 1);
        update(state, make_batch(labels, scores, weights, rules), {});
        return threshold_counts(state, 0);
      });

  bind_counter_state<ThresholdState>(module, "ThresholdState")
      .def(py::init<std::shared_ptr<Thresholds>, size_t>())
      .def("counts", threshold_counts);

  bind_counter_state<CurveState>(module, "CurveState")
      .def(py::init<size_t, size_t>())
      .def("points", curve_points)
      .def("roc_area", [](CurveState& state) {
        check_group(0, state.groups());
        const Area area = run(work(state), [&](Job& job) {
          const Cells& cells = state.cells(0, job);
          const CurveState::Busy busy(state);
          return area_of_cells(AreaKind::kRoc, cells, job).area;
        });
        return py::make_tuple(area.value, area.low, area.high);
      });

  bind_state<ConfusionState>(module, "ConfusionState")
      .def(py::init<size_t, bool>())
      .def("update",
           [](ConfusionState& state, py::handle labels, py::handle predictions, py::handle weights,
              const Rules& rules) {
             const Batch batch = make_batch(labels, predictions, weights, rules);
             require(batch.labels.present, "labels are needed");
             run(batch.rows(), [&](Job& job) { state.update(batch, job); });
           })
      .def("table", [](const ConfusionState& state) {
        const StandardFloatMode float_mode;
        py::array_t<double> table = new_table(state.groups(), state.width());
        state.write(table.mutable_data());
        return table;
      });
}

}  // namespace pm

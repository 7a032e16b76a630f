// The states with a fixed number of sums.
#include "bindings/states.hpp"

#include "classes/confusion_state.hpp"
#include "thresholds/threshold_state.hpp"

namespace pm {
namespace {

py::array_t<double> threshold_counts(const ThresholdState& state, size_t group) {
  check_group(group, state.groups());
  const size_t size = state.thresholds().size();
  py::array_t<double> table = new_table(4, size);
  Job job;
  state.counts(group, {table.mutable_data(), size}, job);
  return table;
}

}  // namespace

Destination destination(const Slots& slots) {
  const uint32_t *first = slots.data(), *end = first + slots.size();
  return {first, first == end ? 0 : size_t{*std::max_element(first, end)} + 1};
}

void check_group(size_t group, size_t groups) {
  if (group >= groups) throw py::index_error("no such group");
}

py::array_t<double> new_table(size_t rows, size_t columns) {
  return py::array_t<double>({py::ssize_t(rows), py::ssize_t(columns)});
}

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
        require(rules.labels.mode != LabelMode::kClassId, "class ids need a class axis");
        const Batch batch = make_batch(labels, scores, weights, rules);
        thresholds->prepare_for(batch);
        ThresholdState state(thresholds, 1);
        run(batch.rows(), [&](Job& job) { state.update(batch, {}, job); });
        return threshold_counts(state, 0);
      });

  bind_counter_state<ThresholdState>(
      module, "ThresholdState",
      [](ThresholdState& state, const Batch& batch) { state.thresholds().prepare_for(batch); })
      .def(py::init<std::shared_ptr<Thresholds>, size_t>())
      .def("counts", threshold_counts);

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

// The states with a fixed number of sums.
#include "bindings/states.hpp"

#include <cmath>
#include <limits>

#include "thresholds/calibration_state.hpp"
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

// Ascending edges that cut the valid scores into buckets, each of which holds its upper edge and
// is counted like that edge. The first is just below the valid scores, and the last is the highest.
template <class F>
py::array bucket_edges(Thresholds& thresholds, bool unit_interval) {
  const StandardFloatMode float_mode;
  const F high = unit_interval ? 1 : std::numeric_limits<F>::max(), low = unit_interval ? 0 : -high;
  Buffer<F> edges;
  *edges.extend(1) = std::nextafter(low, -kInfinity<F>);
  for (size_t k = 0; k < thresholds.size(); ++k) {
    const F cut = thresholds.ranker<F>().cut(k);
    if (cut > edges[edges.size() - 1] && cut < high) *edges.extend(1) = cut;
  }
  *edges.extend(1) = high;
  return to_array(std::move(edges));
}

// At each threshold, part / (part + rest), or 0 for neither. Both are places among tp, fp, fn, tn.
py::array_t<double> share(const ThresholdState& state, size_t part, size_t rest) {
  check_group(0, state.groups());
  require(part < 4 && rest < 4, "no such count");
  const size_t size = state.thresholds().size();
  py::array_t<double> shares(static_cast<py::ssize_t>(size));
  Buffer<double> table(4 * size);
  Job job;
  state.counts(0, {table.data(), size}, job);
  const double *const parts = table.data() + part * size, *const rests = table.data() + rest * size;
  double* const out = shares.mutable_data();
  for (size_t k = 0; k < size; ++k) out[k] = parts[k] / (parts[k] + rests[k] + (parts[k] == 0));
  return shares;
}

// A table of `rows` by `columns` for each of `groups`, which write(group, table, job) fills.
template <class State, class Write>
py::array_t<double> tables_of(const State& state, const Indices& groups, size_t rows,
                              size_t columns, Write write) {
  require(destination(groups).groups <= state.groups(), "no such group");
  py::array_t<double> tables({groups.size(), py::ssize_t(rows), py::ssize_t(columns)});
  Job job;
  for (py::ssize_t i = 0; i < groups.size(); ++i)
    write(groups.data()[i], tables.mutable_data() + size_t(i) * rows * columns, job);
  return tables;
}

py::array_t<double> counts_of_groups(const ThresholdState& state, const Indices& groups) {
  const size_t size = state.thresholds().size();
  return tables_of(state, groups, 4, size, [&](size_t group, double* table, Job& job) {
    state.counts(group, {table, size}, job);
  });
}

py::array_t<double> sums_of_groups(const CalibrationState& state, const Indices& groups) {
  const Layout& layout = state.layout();
  return tables_of(state, groups, layout.buckets, layout.per_bucket(),
                   [&](size_t group, double* table, Job&) {
                     for (size_t place = 0; place < layout.width(); ++place)
                       table[place] = state.sums().rounded(group * layout.width() + place);
                   });
}

// Over all buckets, so that each is rounded only once.
py::array_t<double> totals_of_groups(const CalibrationState& state, const Indices& groups) {
  const Layout& layout = state.layout();
  const size_t size = layout.per_bucket();
  Sums totals;
  totals.make_room(size, state.sums().extent());
  totals.use_window(state.sums().window(), size);
  totals.resize(size);
  return tables_of(state, groups, 1, size, [&](size_t group, double* table, Job&) {
    totals.clear(0, size);
    for (size_t bucket = 0; bucket < layout.buckets; ++bucket)
      totals.add(0, state.sums(), group * layout.width() + bucket * size, size);
    for (size_t place = 0; place < size; ++place) table[place] = totals.rounded(place);
  });
}

}  // namespace

Destination destination(const Indices& targets) {
  const uint32_t *first = targets.data(), *end = first + targets.size();
  return {first, first == end ? 0 : size_t{*std::max_element(first, end)} + 1};
}

Destination destination(const std::optional<Indices>& targets, size_t groups) {
  require(!targets || size_t(targets->size()) == groups, "each group needs a target");
  return targets ? destination(*targets) : Destination{nullptr, groups};
}

Destination set_axes(Batch& batch, int class_axis, const std::optional<Keys>& keys,
                     py::handle units, const std::optional<Indices>& targets) {
  require(class_axis < batch.rank, "no such axis");
  const size_t classes = class_axis < 0 ? 1 : size_t(batch.shape[class_axis]);
  check_group_count(classes);
  batch.class_axis = class_axis, batch.axes.classes = uint32_t(classes);
  if (keys) {
    const auto& [codes, table, count] = *keys;
    set_operand(batch.keys, codes, batch);
    require(table ? size_t(table->size()) == kKeyTableSize : batch.keys.dtype == DType::kU32,
            "the codes do not come from tabulate or encode");
    batch.key_table = table ? table->data() : nullptr, batch.axes.keys = count;
  }
  if (!units.is_none()) {
    set_operand(batch.units, units, batch);
    require(batch.units.dtype < DType::kF16, "the units must be integers");
    batch.axes.blocks = kUnitBlocks;
  }
  check_group_count(batch.groups());
  return destination(targets, batch.groups());
}

void check_scored(const Batch& batch) {
  const LabelMode mode = batch.rules.labels.mode;
  require(mode != LabelMode::kTrueClass && !batch.predicts_ids(),
          "predicted classes are no scores");
  require(mode != LabelMode::kClassId || batch.class_axis >= 0, "class ids need a class axis");
}

void check_group(size_t group, size_t groups) {
  if (group >= groups) throw py::index_error("no such group");
}

py::array_t<double> new_table(size_t rows, size_t columns) {
  return py::array_t<double>({py::ssize_t(rows), py::ssize_t(columns)});
}

void bind_states(py::module_& module) {
  module.def("check_group_count", check_group_count);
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
      .def("edges",
           [](Thresholds& thresholds, bool wide, bool unit_interval) {
             return (wide ? bucket_edges<double> : bucket_edges<float>)(thresholds, unit_interval);
           })
      .def("count", [](const std::shared_ptr<Thresholds>& thresholds, py::handle labels,
                       py::handle scores, py::handle weights, const Rules& rules) {
        const Batch batch = make_batch(labels, scores, weights, rules);
        check_scored(batch);
        thresholds->prepare_for(batch);
        ThresholdState state(thresholds, 1);
        run(batch.rows(), [&](Job& job) { state.update(batch, {}, job); });
        return threshold_counts(state, 0);
      });

  bind_scored_state<ThresholdState>(module, "ThresholdState")
      .def(py::init<std::shared_ptr<Thresholds>, size_t>())
      .def("counts", threshold_counts)
      .def("share", share)
      .def("counts_of", counts_of_groups);

  bind_scored_state<CalibrationState>(module, "CalibrationState")
      .def(py::init<std::shared_ptr<Thresholds>, size_t>())
      .def("sums_of", sums_of_groups)
      .def("totals_of", totals_of_groups);
}

}  // namespace pm

// Streaming curves, and what refines them.
#include "bindings/states.hpp"
#include "curves/areas/areas.hpp"
#include "curves/refining/refined_curve.hpp"
#include "curves/refining/wide_cells.hpp"
#include "curves/stream/stream_summary.hpp"

namespace pm {
namespace {

// Calls use(cells), while no signal handler can move them.
template <class Use>
auto with_cells(CurveState& state, size_t group, Use use) {
  check_group(group, state.groups());
  const Cells& cells = *run(work(state), [&](Job& job) { return &state.cells(group, job); });
  const CurveState::Busy busy(state);
  return use(cells);
}

py::tuple points_of(const Cells& cells, bool inclusive) {
  const size_t points = cells.size() + 1;
  py::array_t<double> table = new_table(5, points);
  double* const data = table.mutable_data();
  run(points / 2,
      [&](Job& job) { write_points(cells, inclusive, data, {data + points, points}, job); });
  py::object resolved = py::none();
  if (cells.level) {
    py::array_t<bool> flags(py::ssize_t(cells.size()));
    bool* const out = flags.mutable_data();
    const StandardFloatMode float_mode;
    for (size_t i = 0; i < cells.size(); ++i) out[i] = cells.resolved(i);
    resolved = flags;
  }
  return py::make_tuple(table, resolved, cells.unit_weights);
}

// Calls visit(group, cells, job) for each group, on any threads.
template <class Visit>
void for_each_curve(CurveState& state, Visit visit) {
  run(state.load(), [&](Job& job) {
    const std::vector<const Cells*> curves = state.all_cells(job);
    const CurveState::Busy busy(state);
    const auto visit_one = [&](size_t group, size_t) { visit(group, *curves[group], job); };
    job.parallel(curves.size(), Job::workers_for(state.load()), visit_one, /*in_stretches=*/true);
  });
}

py::array_t<bool> fine_enough(CurveState& state) {
  py::array_t<bool> fine(py::ssize_t(state.groups()));
  bool* const out = fine.mutable_data();
  for_each_curve(
      state, [&](size_t group, const Cells& cells, Job&) { out[group] = is_fine_enough(cells); });
  return fine;
}

// Of each group: its area, the weight of its positives, and the area's two bounds.
py::array_t<double> areas(CurveState& state, bool roc) {
  const size_t groups = state.groups();
  py::array_t<double> table = new_table(4, groups);
  double* const out = table.mutable_data();
  for_each_curve(state, [&](size_t group, const Cells& cells, Job& job) {
    const auto [area, totals] =
        area_of_cells(roc ? AreaKind::kRoc : AreaKind::kAveragePrecision, cells, job);
    out[group] = area.value, out[groups + group] = totals.tp;
    out[2 * groups + group] = area.low, out[3 * groups + group] = area.high;
  });
  return table;
}

void bind_curve_state(py::module_& module) {
  bind_scored_state<CurveState>(module, "CurveState")
      .def(py::init<size_t, size_t>())
      .def(py::init<std::vector<size_t>>())
      .def("points",
           [](CurveState& state, size_t group, bool inclusive) {
             return with_cells(state, group,
                               [&](const Cells& cells) { return points_of(cells, inclusive); });
           })
      .def("areas", areas)
      .def_property_readonly("max_points", &CurveState::max_points)
      .def_property_readonly("slotted_rows", &CurveState::slotted_rows)
      .def("fine_enough", fine_enough)
      .def("to_refine",
           [](CurveState& state, size_t group) { return with_cells(state, group, refined); });
}

// Calls work(cells) as a job.
template <class Work>
auto run_on(const Cells& cells, Work work) {
  return run(cells.size(), [&](Job&) { return work(cells); });
}

void bind_refined_curve(py::module_& module) {
  py::class_<Cells>(module, "RefinedCurve")
      .def(py::init([] { return Cells(SIZE_MAX, kRefinedLevel); }))
      .def_readonly("rows", &Cells::rows)
      .def("points", points_of)
      .def("fine_enough", [](const Cells& curve) { return run_on(curve, is_fine_enough); })
      .def("wide_cells",
           [](const Cells& curve) {
             WideCells wide = run_on(curve, wide_cells);
             py::array_t<double> spans = new_table(wide.cells.size(), 2);
             for (size_t k = 0; k < wide.cells.size(); ++k)
               std::memcpy(spans.mutable_data() + 2 * k, &curve.spans[wide.cells[k]], sizeof(Span));
             return py::make_tuple(to_array(std::move(wide.cells)), spans,
                                   to_array(std::move(wide.shares)));
           })
      .def("spliced",
           [](const Cells& curve, const Contiguous<uint64_t>& wide, CurveState& parts,
              size_t first) {
             const size_t count = size_t(wide.size());
             require(first <= parts.groups() && count <= parts.groups() - first, "no such group");
             return run(curve.size(), [&](Job& job) {
               std::vector<const Cells*> found;
               for (size_t k = 0; k < count; ++k) found.push_back(&parts.cells(first + k, job));
               return spliced(curve, wide.data(), found);
             });
           })
      .def("thinned",
           [](const Cells& curve, size_t size) {
             return run_on(curve, [&](const Cells&) { return thinned(curve, size); });
           })
      .def("store",
           [](py::object self) {
             return to_python(store_cells({&self.cast<Cells&>()}, true),
                              [self](const auto& task) { task(); });
           })
      .def("restore", [](Cells& curve, int low, int limbs, const py::dict& arrays) {
        const StandardFloatMode float_mode;
        curve = restore_refined(from_python(low, limbs, arrays));
      });

  py::class_<CellMap>(module, "CellMap")
      .def(py::init([](std::vector<uint64_t> starts, const Contiguous<double>& ends) {
        CellMap map{std::move(starts), std::vector<Span>(size_t(ends.size()) / 2)};
        require(!map.starts.empty() && std::is_sorted(map.starts.begin(), map.starts.end()) &&
                    map.starts.back() == map.spans.size(),
                "the starts do not match the cells");
        for (size_t k = 0; k < map.spans.size(); ++k)
          map.spans[k] = {ends.data()[2 * k], ends.data()[2 * k + 1]};
        return map;
      }))
      .def("locate",
           [](const CellMap& map, const Contiguous<double>& scores, const Indices& curves) {
             require(scores.size() == curves.size(), "the arrays differ in length");
             Buffer<uint32_t> cells(size_t(scores.size()));
             run(cells.size(), [&](Job& job) {
               locate(map, scores.data(), curves.data(), cells.size(), cells.data(), job);
             });
             return to_array(std::move(cells));
           });
}

// An outline is a table of three rows: where each band starts, its low and its high.
py::array_t<double> outline_to_table(const Outline& outline) {
  const size_t size = outline.bands.size();
  py::array_t<double> table = new_table(3, size);
  double* const out = table.mutable_data();
  for (size_t i = 0; i < size; ++i) {
    out[i] = i ? outline.scores[i - 1] : 0;
    out[size + i] = outline.bands[i].low, out[2 * size + i] = outline.bands[i].high;
  }
  return table;
}

Outline outline_from_table(const Contiguous<double>& table) {
  require(table.ndim() == 2 && table.shape(0) == 3 && table.shape(1), "an outline has three rows");
  const size_t size = size_t(table.shape(1));
  const double* const in = table.data();
  Outline outline{{in + 1, in + size}, {}};
  for (size_t i = 0; i < size; ++i) outline.bands.push_back({in[size + i], in[2 * size + i]});
  outline.check();
  return outline;
}

std::optional<double> answer(StreamSummary& summary, Question question) {
  return run(summary.work_to_answer(), [&](Job& job) { return summary.answer(question, job); });
}

void bind_stream_summary(py::module_& module) {
  using Tables = std::array<Contiguous<double>, 2>;
  py::class_<StreamSummary>(module, "StreamSummary")
      .def(py::init<size_t, Focus>())
      .def("update",
           [](StreamSummary& summary, py::handle labels, py::handle scores, py::handle weights,
              const Rules& rules) {
             const Batch batch = make_batch(labels, scores, weights, rules);
             check_scored(batch);
             run(summary.work_to_add(batch.rows()), [&](Job& job) { summary.update(batch, job); });
           })
      .def("merge",
           [](StreamSummary& summary, CurveState& other, const std::optional<Tables>& tables) {
             check_group(0, other.groups());
             const StandardFloatMode float_mode;
             std::optional<Outlines> outlines;
             if (tables)
               outlines = {outline_from_table((*tables)[0]), outline_from_table((*tables)[1])};
             run(summary.load() + other.load(),
                 [&](Job& job) { summary.merge(other, outlines, job); });
           })
      .def("area",
           [](StreamSummary& summary, bool roc) {
             return answer(summary, {roc ? Question::kRocArea : Question::kPrecisionArea});
           })
      .def("rate_at",
           [](StreamSummary& summary, bool of_specificity, double target) {
             return answer(
                 summary,
                 {of_specificity ? Question::kSensitivity : Question::kSpecificity, target});
           })
      .def("curve",
           [](StreamSummary& summary) {
             return run(summary.load(), [&](Job& job) { return summary.curve(job); });
           })
      .def("outlines",
           [](StreamSummary& summary) {
             const Outlines outlines =
                 run(summary.load(), [&](Job& job) { return summary.outlines(true, job); });
             return py::make_tuple(outline_to_table(outlines[0]), outline_to_table(outlines[1]));
           })
      .def("boxes", [](StreamSummary& summary) {
        const Outlines outlines =
            run(summary.load(), [&](Job& job) { return summary.outlines(false, job); });
        const size_t most = outlines[0].bands.size() + outlines[1].bands.size();
        py::array_t<double> table = new_table(4, most);
        double* const out = table.mutable_data();
        size_t size = 0;
        const auto visit = [&](Band tp, Band fp) {
          out[size] = tp.low, out[most + size] = tp.high;
          out[2 * most + size] = fp.low, out[3 * most + size] = fp.high;
          ++size;
        };
        const StandardFloatMode float_mode;
        overlay(outlines[1], outlines[0], visit, [](double) {});
        return py::object(
            table[py::make_tuple(py::ellipsis(), py::slice(0, py::ssize_t(size), 1))]);
      });
}

}  // namespace

void bind_curves(py::module_& module) {
  bind_curve_state(module);
  bind_refined_curve(module);
  bind_stream_summary(module);
}

}  // namespace pm

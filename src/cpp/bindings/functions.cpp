// The kernels that keep no state.
#include "bindings/bindings.hpp"
#include "classes/key_index.hpp"
#include "classes/ranked.hpp"
#include "curves/areas/areas.hpp"
#include "curves/areas/placements.hpp"
#include "curves/stream/pages.hpp"
#include "sums/sums.hpp"

namespace pm {
namespace {

AreaKind area_kind(bool roc) { return roc ? AreaKind::kRoc : AreaKind::kAveragePrecision; }

std::vector<py::ssize_t> shape_of(const py::array& array) {
  return {array.shape(), array.shape() + array.ndim()};
}

py::tuple area_of_points(const Contiguous<double>& tp, const Contiguous<double>& fp,
                         const std::optional<Contiguous<bool>>& resolved, bool roc) {
  const size_t points = size_t(tp.size());
  require(points && fp.size() == tp.size() && (!resolved || resolved->size() == tp.size() - 1),
          "the arrays differ in length");
  const auto* flags = resolved ? reinterpret_cast<const uint8_t*>(resolved->data()) : nullptr;
  const Area area = run(points, [&](Job& job) {
    return area_under(area_kind(roc), tp.data(), fp.data(), points, flags, job);
  });
  return py::make_tuple(area.value, area.low, area.high);
}

double interpolated_precision_area(const Contiguous<double>& tp, const Contiguous<double>& fp) {
  require(tp.size() && fp.size() == tp.size(), "the arrays differ in length");
  return run(size_t(tp.size()), [&, tps = tp.data(), fps = fp.data(), points = tp.size()](Job&) {
    CompensatedSum area;
    const double scale = std::min(normalising_scale(tps[0]), 0x1p500);
    for (py::ssize_t i = 1; i < points; ++i) {
      area += precision_integral({tps[i] * scale, fps[i] * scale},
                                 {(tps[i - 1] - tps[i]) * scale, (fps[i - 1] - fps[i]) * scale});
    }
    return area.value() / (tps[0] * scale);
  });
}

// For the negatives and the positives: (rows, first sum, second sum, sum of squared gains).
py::list gains_of_placements(py::handle labels, py::handle scores, py::handle weights,
                             const Rules& rules, const py::array& second_scores) {
  Batch batch = make_batch(labels, scores, weights, rules);
  set_operand(batch.keys, second_scores, batch);
  const PlacementGains gains =
      run(8 * batch.rows(), [&](Job& job) { return placement_gains(batch, job); });
  py::list found;
  for (const ClassGains& own : gains.by_label) {
    const py::object squares = py::int_(own.squares[1]) << py::int_(64) | py::int_(own.squares[0]);
    found.append(py::make_tuple(own.rows, own.first, own.second, squares));
  }
  return found;
}

py::tuple area_of_rows(py::handle labels, py::handle scores, py::handle weights, const Rules& rules,
                       bool roc) {
  const Batch batch = make_batch(labels, scores, weights, rules);
  const auto [area, totals] =
      run(8 * batch.rows(), [&](Job& job) { return direct_area(area_kind(roc), batch, job); });
  return py::make_tuple(area.value, totals.tp, totals.fp);
}

py::tuple areas_of_groups(py::handle labels, py::handle scores, py::handle weights,
                          const Rules& rules, const py::array& groups) {
  Batch batch = make_batch(labels, scores, weights, rules);
  set_operand(batch.keys, groups, batch);
  require(batch.keys.dtype < DType::kF16, "the groups must be integers");
  const Buffer<GroupAuc> found =
      run(8 * batch.rows(), [&](Job& job) { return group_roc_auc(batch, job); });
  Buffer<int64_t> ids(found.size());
  Buffer<double> auc(found.size()), weight(found.size());
  for (size_t i = 0; i < found.size(); ++i)
    ids[i] = found[i].group, auc[i] = found[i].auc, weight[i] = found[i].weight;
  return py::make_tuple(to_array(std::move(ids)), to_array(std::move(auc)),
                        to_array(std::move(weight)));
}

Batch batch_of_keys(const py::array& keys) {
  const Batch batch = make_batch(py::none(), keys, py::none(), {});
  require(batch.scores.dtype < DType::kF16, "the keys must be integers");
  return batch;
}

py::object tabulate(const py::array& keys) {
  const Batch batch = batch_of_keys(keys);
  std::optional<KeyTable> table =
      run(batch.rows(), [&](Job& job) { return tabulate_integers(batch, job); });
  if (!table) return py::none();
  return py::make_tuple(to_array(std::move(table->code_of)), to_array(std::move(table->keys)));
}

// Equal objects of different types, such as True and 1, stay apart.
Buffer<int64_t> encode_objects(PyObject* const* objects, size_t count, uint32_t* codes) {
  const auto held = [&](size_t row) {
    return objects[row] ? py::reinterpret_borrow<py::object>(objects[row]) : py::none();
  };
  const auto hash_block = [&](size_t begin, size_t n, uint64_t* hashes) {
    for (size_t i = 0; i < n; ++i) hashes[i] = mix(uint64_t(py::hash(held(begin + i))));
  };
  const auto same = [&](size_t a, size_t b) {
    return objects[a] == objects[b] ||
           (py::type::handle_of(held(a)).is(py::type::handle_of(held(b))) &&
            held(a).equal(held(b)));
  };
  Job job(raise_pending_signal);
  return Encoder::run(count, codes, job, hash_block, same);
}

py::tuple encode(const py::array& keys) {
  py::array_t<uint32_t> codes(shape_of(keys));
  uint32_t* const out = codes.mutable_data();
  const size_t count = size_t(keys.size());
  Buffer<int64_t> first_rows;
  if (keys.dtype().kind() == 'O') {
    require(keys.flags() & py::array::c_style, "an array of objects must be contiguous");
    first_rows = encode_objects(static_cast<PyObject* const*>(keys.data()), count, out);
  } else {
    const Batch batch = batch_of_keys(keys);
    first_rows = run(count, [&](Job& job) { return encode_integers(batch, out, job); });
  }
  return py::make_tuple(codes, to_array(std::move(first_rows)));
}

py::array_t<int64_t> best_places(const py::array& scores, size_t k) {
  const Batch batch = make_batch(py::none(), scores, py::none(), {});
  std::vector<py::ssize_t> shape = shape_of(scores);
  require(!shape.empty() && k <= size_t(shape.back()), "k exceeds the class count");
  shape.back() = py::ssize_t(k);
  py::array_t<int64_t> places(shape);
  int64_t* const out = places.mutable_data();
  run(batch.rows(), [&](Job& job) { top_k(batch, k, out, job); });
  return places;
}

using Starts = std::optional<Contiguous<int64_t>>;

IdLists lists_of(const Contiguous<int64_t>& ids, const Starts& starts) {
  if (!starts) {
    require(ids.ndim() == 2, "ids without starts need two axes");
    return {ids.data(), size_t(ids.shape(0)), nullptr, size_t(ids.shape(1))};
  }
  const int64_t *first = starts->data(), *end = first + starts->size();
  require(first < end && !*first && std::is_sorted(first, end) && end[-1] == ids.size(),
          "the lists do not fit their ids");
  return {ids.data(), size_t(starts->size() - 1), first, 0};
}

py::array_t<uint8_t> match(const Contiguous<int64_t>& ids, const Starts& starts,
                           const Contiguous<int64_t>& among, const Starts& among_starts) {
  const IdLists lists = lists_of(ids, starts), others = lists_of(among, among_starts);
  require(lists.rows == others.rows, "the sets differ in rows");
  py::array_t<uint8_t> codes(shape_of(ids));
  uint8_t* const out = codes.mutable_data();
  run(size_t(ids.size()), [&](Job& job) { match_sets(lists, others, out, job); });
  return codes;
}

}  // namespace

void bind_functions(py::module_& module) {
  module.def("check",
             [](py::handle labels, py::handle scores, py::handle weights, const Rules& rules) {
               const Batch batch = make_batch(labels, scores, weights, rules);
               require(rules.labels.mode < LabelMode::kClassId && !batch.predicts_ids(),
                       "classes need a counter");
               run(batch.rows(), [&](Job& job) { check(batch, job); });
             });
  module.def("area_of_points", area_of_points);
  module.def("interpolated_precision_area", interpolated_precision_area);
  module.def("placement_gains", gains_of_placements);
  module.def("area_of_rows", area_of_rows);
  module.def("areas_of_groups", areas_of_groups);
  module.def("tabulate", tabulate);
  module.def("encode", encode);
  module.def("top_k", best_places);
  module.def("match_sets", match);
}

}  // namespace pm

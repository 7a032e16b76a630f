// The state of a confusion matrix.
#include "bindings/states.hpp"
#include "classes/pair_state.hpp"
#include "classes/ranked.hpp"

namespace pm {
namespace {

// With ScoreMode::kArgmax, the last axis of `predictions` is that of the classes. The others have
// it too, with the size 1.
void update(PairState& state, py::handle labels, py::handle predictions, py::handle weights,
            const Rules& rules, uint32_t id_limit, const std::optional<Keys>& keys,
            const std::optional<Indices>& targets, py::handle units, std::vector<uint32_t> true_ids,
            std::vector<uint32_t> predicted_ids) {
  Batch batch = make_batch(labels, predictions, weights, rules);
  const Destination to = set_axes(batch, -1, keys, units, targets);
  require(id_limit <= INT32_MAX, "too many classes");
  batch.id_limit = id_limit;
  if (rules.scores == ScoreMode::kArgmax) {
    require(batch.rank && batch.shape[batch.rank - 1] && batch.shape[batch.rank - 1] <= id_limit,
            "the scores do not match the classes");
    --batch.rank;
  }
  const CodedIds coded{std::move(true_ids), std::move(predicted_ids)};
  run(batch.values(), [&](Job& job) { state.update(batch, to, job, coded); });
}

py::array_t<uint32_t> ranks(const py::array& scores, const Contiguous<int64_t>& classes,
                            bool higher_wins) {
  require(scores.ndim() == 2 && scores.shape(1) && scores.shape(0) == classes.size(),
          "each row needs a class and its scores");
  const Batch batch = make_batch(py::none(), scores, py::none(), {});
  Buffer<uint32_t> found(size_t(classes.size()));
  run(batch.rows(),
      [&](Job& job) { class_ranks(batch, classes.data(), higher_wins, found.data(), job); });
  return to_array(std::move(found));
}

}  // namespace

void bind_classes(py::module_& module) {
  module.def("class_ranks", ranks);
  module.attr("FIRST_NAMED_ID") = kFirstNamedId;
  bind_state<PairState>(module, "PairState")
      .def(py::init<size_t>())
      .def("update", update)
      .def("merge_renamed",
           [](PairState& state, const PairState& other, const std::optional<Indices>& targets,
              const std::vector<uint32_t>& renamed) {
             const Destination to = destination(targets, other.groups());
             run(other.load(), [&](Job& job) { state.merge(other, to, job, renamed); });
           })
      .def("ids",
           [](const PairState& state) {
             return to_array(run(state.load(), [&](Job&) { return state.ids(); }));
           })
      .def(
          "fill_square",
          [](const PairState& state, Contiguous<double>& square) {
            require(square.ndim() == 2 && square.shape(0) == square.shape(1), "it is no square");
            double* const out = square.mutable_data();
            const size_t side = size_t(square.shape(0));
            run(state.load(), [&](Job&) { state.fill_square(out, side); });
          },
          py::arg().noconvert())
      .def("matrix", [](PairState& state, size_t group) {
        check_group(group, state.groups());
        ConfusionMatrix found =
            run(state.load() / state.groups(), [&](Job&) { return state.matrix(group); });
        return py::make_tuple(to_array(std::move(found.ids)), to_array(std::move(found.places)),
                              to_array(std::move(found.weights)),
                              to_array(std::move(found.by_class)));
      });
}

}  // namespace pm

// The extension module: rules, errors, the GIL, threads and instruction sets.
#include "base/system_threads.hpp"
#include "bindings/bindings.hpp"
#include "rows/reader.hpp"
#include "simd/dispatch.hpp"

// How threadpoolctl tells this library from others named _core.
extern "C" PYBIND11_EXPORT int pymetrics_thread_limit() { return pm::thread_limit(); }

namespace pm {
namespace {

// `value` is None, an int that fits 64 bits, or a float.
LabelValue label_value(py::handle value) {
  if (value.is_none()) return {};
  const double real = value.cast<double>();
  if (!py::isinstance<py::int_>(value)) return {LabelValue::kReal, 0, real};
  if (real < 0) return {LabelValue::kNegative, uint64_t(value.cast<int64_t>()), real};
  return {LabelValue::kUnsigned, value.cast<uint64_t>(), real};
}

size_t place_of(const std::string& name, std::initializer_list<const char*> names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw py::value_error("unknown mode " + name);
  return size_t(found - names.begin());
}

Rules make_rules(const std::string& labels, const std::string& scores, py::handle positive,
                 py::handle ignore) {
  const auto label_mode =
      LabelMode(place_of(labels, {"binary", "match", "truthy", "class id", "true class"}));
  const auto score_mode = ScoreMode(
      place_of(scores, {"finite", "unit interval", "binary", "truthy", "whole", "class id",
                        "argmax", "number", "absolute error", "squared error", "equal"}));
  return {{label_mode, label_value(positive), label_value(ignore)}, score_mode};
}

PyObject* bad_value_type;

void translate(std::exception_ptr error) {
  try {
    std::rethrow_exception(error);
  } catch (const BadValue& bad) {
    PyErr_SetObject(bad_value_type, py::make_tuple(int(bad.argument), bad.index).ptr());
  } catch (const InputChanged&) {
    PyErr_SetString(PyExc_ValueError, "an input array changed while it was being counted");
  }
}

thread_local PyThreadState* released_state;

// At exit, Python ends a daemon thread here by unwinding it, which C++ would turn into an abort.
void take_gil() {
  try {
    PyEval_RestoreThread(released_state);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

void raise_pending_signal() {
  if (PyErr_CheckSignals()) throw py::error_already_set();
}

WithoutGil::WithoutGil() { released_state = PyEval_SaveThread(); }
WithoutGil::~WithoutGil() { take_gil(); }

void WithoutGil::poll() {
  struct WithGil {
    WithGil() { take_gil(); }
    ~WithGil() { released_state = PyEval_SaveThread(); }
  } held;
  raise_pending_signal();
}

}  // namespace pm

PYBIND11_MODULE(_core, module) {
  using namespace pm;
  reserve_stack();
  bad_value_type = py::exception<BadValue>(module, "BadValue", PyExc_ValueError).release().ptr();
  py::register_local_exception_translator(translate);
  py::class_<Rules>(module, "Rules").def(py::init(&make_rules)).def("repeated", [](Rules rules) {
    rules.repeats = true;
    return rules;
  });
  bind_states(module);
  bind_means(module);
  bind_ranking(module);
  bind_classes(module);
  bind_curves(module);
  bind_text(module);
  bind_blocks(module);
  bind_kept_rows(module);
  bind_saving(module);
  bind_functions(module);

  module.attr("version") = PM_VERSION;
  module.attr("compiler") = PM_COMPILER;
  module.def("thread_limit", thread_limit);
  module.def("set_thread_limit", set_thread_limit);
  module.def("simd", [] { return kernels().name; });
  module.def("select_simd", select_kernels);
  module.def("available_simd", [] {
    py::list names;
    for (const Kernels* available : available_kernels()) names.append(available->name);
    return names;
  });
}

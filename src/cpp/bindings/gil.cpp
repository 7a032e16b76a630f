#include "bindings/bindings.hpp"

namespace pm {
namespace {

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

// What the binding files share: arrays in and out, and running a job without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "base/buffer.hpp"
#include "base/job.hpp"
#include "rows/batch.hpp"

namespace pm {

namespace py = pybind11;
using namespace pybind11::literals;

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

// The batch has the shape of `scores`. The others are None, 0-d, or of its rank with axes that are
// equal or 1. The caller keeps the arrays alive.
Batch make_batch(py::handle labels, py::handle scores, py::handle weights, const Rules& rules);
void set_operand(Operand& operand, py::handle array, const Batch& batch);

// Needs the GIL.
void raise_pending_signal();

class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil();

  // Takes the GIL for a moment, to run signal handlers.
  static void poll();
};

// Calls work(job). Small jobs keep the GIL: getting it back can take longer than they do.
template <class Work>
auto run(size_t rows, Work&& work) {
  std::optional<WithoutGil> released;
  if (rows >= 1 << 15) released.emplace();
  Job job(released ? WithoutGil::poll : nullptr);
  return work(job);
}

template <class T>
py::array_t<T> to_array(Buffer<T>&& values) {
  auto owned = std::make_unique<Buffer<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* buffer) { delete static_cast<Buffer<T>*>(buffer); });
  const Buffer<T>* buffer = owned.release();
  return py::array_t<T>(py::ssize_t(buffer->size()), buffer->data(), owner);
}

void bind_states(py::module_& module);
void bind_means(py::module_& module);
void bind_ranking(py::module_& module);
void bind_classes(py::module_& module);
void bind_curves(py::module_& module);
void bind_text(py::module_& module);
void bind_blocks(py::module_& module);
void bind_kept_rows(py::module_& module);
void bind_saving(py::module_& module);
void bind_functions(py::module_& module);

}  // namespace pm

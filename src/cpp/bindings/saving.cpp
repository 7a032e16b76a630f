// States to and from Python's side of the saved format.
#include "bindings/states.hpp"

namespace pm {
namespace {

template <class Visit>
void for_each_array(GroupArrays& arrays, Visit visit) {
  visit("rows", arrays.rows), visit("sizes", arrays.sizes);
  visit("levels", arrays.levels), visit("unit_weights", arrays.unit_weights);
}

Packer packer_into(size_t columns, const py::function& sink) {
  return Packer(columns, [&sink](const uint8_t* bytes, size_t size) {
    raise_pending_signal();
    sink(py::bytes(reinterpret_cast<const char*>(bytes), size));
  });
}

}  // namespace

py::tuple to_python(Storing storing, std::function<void(const std::function<void()>&)> guarded) {
  py::dict arrays, tables;
  for_each_array(storing, [&](const char* name, auto& values) {
    if (values.size()) arrays[name] = to_array(std::move(values));
  });
  for (Storing::Table& table : storing.tables) {
    const auto [name, shape] = std::pair{table.name, table.shape};
    if (!shape.rows) continue;
    py::cpp_function write([guarded, table = std::move(table)](const py::function& sink) {
      guarded([&] {
        Packer packer = packer_into(table.shape.columns, sink);
        table.write(packer);
        packer.finish();
      });
    });
    tables[name] = py::make_tuple(shape.rows, shape.columns, write);
  }
  return py::make_tuple(storing.window.low, storing.window.limbs, arrays, tables);
}

Stored from_python(int low, int limbs, const py::dict& arrays) {
  Stored stored;
  stored.window = {low, limbs};
  const auto read = [&](const char* name, auto& into) {
    using Array = Contiguous<std::remove_pointer_t<decltype(into.data())>>;
    if (!arrays.contains(name)) return;
    require(py::isinstance<Array>(arrays[name]), "an array has the wrong type");
    const auto array = arrays[name].cast<Array>();
    into.append(array.data(), size_t(array.size()));
  };
  for_each_array(stored, read);
  read("limbs", stored.limbs), read("steps", stored.steps), read("pairs", stored.pairs);
  return stored;
}

void bind_saving(py::module_& module) {
  module.def("pack", [](const Contiguous<uint64_t>& values, const py::function& sink) {
    Packer packer = packer_into(1, sink);
    for (py::ssize_t i = 0; i < values.size(); ++i) *packer.next_row() = values.data()[i];
    packer.finish();
  });
  module.def("unpack", [](const Contiguous<uint8_t>& bytes, size_t rows, size_t columns) {
    Unpacked found = unpack_table(bytes.data(), size_t(bytes.size()), {rows, columns});
    return py::make_tuple(to_array(std::move(found.values)), found.bytes);
  });
}

}  // namespace pm

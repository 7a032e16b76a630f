// Columns of text: from NumPy's arrays, from Python's strings, and through Arrow's C interface.
#include <deque>

#include "bindings/bindings.hpp"
#include "sums/sums.hpp"
#include "text/texts.hpp"

namespace pm {
namespace {

// The three structures of Arrow's C stream interface, whose layout is frozen.
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

template <class Exported>
struct Released {
  Released() = default;
  Released(const Released&) = delete;
  ~Released() {
    if (value.release) value.release(&value);
  }

  Exported value{};
};

// The texts, with whatever holds their memory.
struct TextColumn {
  Texts texts;
  py::object array;
  std::deque<Released<ArrowArray>> chunks;
  TextList copies;
};

using Owned = std::unique_ptr<TextColumn>;

Owned of_list(TextList&& list) {
  auto column = std::make_unique<TextColumn>();
  column->copies = std::move(list);
  column->texts.add(column->copies.chunk());
  return column;
}

TextChunk chunk_of(const ArrowArray& array, const std::string& format) {
  const bool are_views = format == "vu" || format == "vz",
             is_large = format == "U" || format == "Z";
  require(are_views || is_large || format == "u" || format == "z", "the column is not text");
  const char* const rows = static_cast<const char*>(array.buffers[1]);
  const size_t size = size_t(array.length);
  if (are_views)
    return {TextChunk::kViews,
            size,
            rows + 16 * array.offset,
            nullptr,
            size_t(array.n_buffers - 3),
            array.buffers + 2,
            static_cast<const int64_t*>(array.buffers[array.n_buffers - 1])};
  return {is_large ? TextChunk::kOffsets64 : TextChunk::kOffsets32, size,
          rows + (is_large ? 8 : 4) * array.offset, static_cast<const char*>(array.buffers[2])};
}

// The column must have no nulls.
Owned of_arrow(const py::capsule& capsule) {
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (!stream) throw py::error_already_set();
  Released<ArrowSchema> schema;
  require(stream->release && !stream->get_schema(stream, &schema.value), "the column has no type");
  for (auto column = std::make_unique<TextColumn>();;) {
    ArrowArray& array = column->chunks.emplace_back().value;
    require(!stream->get_next(stream, &array), "the column could not be read");
    if (!array.release) return column;
    if (array.length) column->texts.add(chunk_of(array, schema.value.format));
  }
}

// Valid while the string and `scratch` stay as they are.
Text utf8_of(PyObject* string, Buffer<char>& scratch) {
  const size_t length = size_t(PyUnicode_GetLength(string));
  if (PyUnicode_IS_ASCII(string)) return {static_cast<const char*>(PyUnicode_DATA(string)), length};
  scratch.resize(4 * length);
  char* end = scratch.data();
  for (size_t i = 0; i < length; ++i)
    end = write_utf8(PyUnicode_READ_CHAR(string, py::ssize_t(i)), end);
  return {scratch.data(), size_t(end - scratch.data())};
}

// None if the array holds any object but a `str`.
Owned of_array(const py::array& array) {
  const char kind = array.dtype().kind();
  const size_t size = size_t(array.size()), width = size_t(array.itemsize());
  require(array.flags() & py::array::c_style, "an array of text must be contiguous");
  if (kind == 'O') {
    PyObject* const* objects = static_cast<PyObject* const*>(array.data());
    TextList list;
    Buffer<char> scratch;
    for (size_t i = 0; i < size; ++i) {
      prefetch(objects[std::min(i + 16, size - 1)]);
      if (!objects[i] || !PyUnicode_CheckExact(objects[i])) return nullptr;
      list.add(utf8_of(objects[i], scratch));
    }
    return of_list(std::move(list));
  }
  require(kind == 'U' || kind == 'S', "the array is not text");
  auto column = std::make_unique<TextColumn>();
  column->array = array;
  column->texts.add({kind == 'U' ? TextChunk::kPaddedCodePoints : TextChunk::kPaddedBytes, size,
                     array.data(), nullptr, kind == 'U' ? width / 4 : width});
  return column;
}

py::tuple encode(const TextColumn& column, bool in_order) {
  Buffer<uint32_t> codes(column.texts.size());
  const TextList distinct = run(codes.size(), [&](Job& job) {
    return encode_texts(column.texts, in_order, codes.data(), job);
  });
  py::list strings(distinct.size());
  for (size_t i = 0; i < distinct.size(); ++i) {
    const Text text = distinct[i];
    PyObject* string = PyUnicode_DecodeUTF8(text.data(), py::ssize_t(text.size()), "surrogatepass");
    if (!string) throw py::error_already_set();
    PyList_SET_ITEM(strings.ptr(), py::ssize_t(i), string);
  }
  return py::make_tuple(to_array(std::move(codes)), strings);
}

py::array_t<uint8_t> mark(const TextColumn& column,
                          const std::vector<std::pair<Text, uint8_t>>& marks) {
  Buffer<uint8_t> marked(column.texts.size());
  run(marked.size(), [&](Job& job) { mark_texts(column.texts, marks, marked.data(), job); });
  return to_array(std::move(marked));
}

py::tuple units(const TextColumn& column) {
  Buffer<int64_t> found(column.texts.size());
  OtherTexts others =
      run(found.size(), [&](Job& job) { return units_of_texts(column.texts, found.data(), job); });
  return py::make_tuple(to_array(std::move(found)), to_array(std::move(others.rows)),
                        of_list(std::move(others.texts)));
}

}  // namespace

void bind_text(py::module_& module) {
  py::class_<TextColumn>(module, "TextColumn")
      .def("encode", encode)
      .def("mark", mark)
      .def("units", units);
  module.def("text_of_array", of_array);
  module.def("text_of_arrow", of_arrow);
}

}  // namespace pm

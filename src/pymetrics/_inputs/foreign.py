"""Arrays of other libraries as NumPy's, without importing those libraries.

Nulls are looked for before converting, which would turn them into NaN, 0 or an object.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.categories import Categories, Text
from pymetrics._inputs.faults import refuse_missing

if TYPE_CHECKING:
    from torch import Tensor, dtype

# NumPy has no bfloat16. This stands in for it, and the kernel reads it as one.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

Values = NDArray[Any] | Categories

_TEXT_TYPES = ("string", "large_string", "string_view")
_WITHOUT_VIEWS = {"string_view": "large_string", "binary_view": "large_binary"}


def from_foreign(data: Any, name: str) -> Values:
    for kind in type(data).__mro__:
        reader = _READERS.get(kind.__module__.partition(".")[0])
        if reader:
            return reader(data, name)
    if hasattr(data, "__cuda_array_interface__") and hasattr(data, "get"):  # CuPy
        return np.asarray(data.get())
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        return np.asarray(np.from_dlpack(data))
    try:
        array: NDArray[Any] = np.asanyarray(data)  # keeps a mask
    except (NotImplementedError, TypeError, ValueError) as error:
        # TensorFlow and Keras have several such classes and errors, which all use this word.
        if "symbolic" not in str(error):
            raise
        raise TypeError(
            f"{name} is a symbolic tensor, which has no values; give pymetrics each batch's "
            f"values outside the graph, as docs/guide/training.md shows"
        ) from error
    return array


@cache
def dtypes_of_numpy(torch: ModuleType) -> frozenset[dtype]:
    names = "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"
    return frozenset(getattr(torch, name) for name in names)


def view_of_tensor(data: Any) -> NDArray[Any] | None:
    """The short way for a tensor that needs no conversion, as most in a training loop do not."""
    torch: Any = sys.modules.get("torch")
    if type(data) is not getattr(torch, "Tensor", None) or not data.is_cpu:
        return None
    if data.layout is not torch.strided or data.is_neg():
        return None
    return _memory_of(data) if data.dtype in dtypes_of_numpy(torch) else None


def _from_torch(tensor: Tensor, name: str) -> Values:
    torch = sys.modules["torch"]
    if not isinstance(tensor, torch.Tensor):
        return np.asarray(tensor)
    if hasattr(tensor, "get_mask"):
        refuse_missing(name, ~tensor.get_mask().to_dense().cpu().numpy())
        tensor = tensor.get_data()
    if type(tensor) is not torch.Tensor and not is_ordinary(tensor, torch.Tensor):
        tensor = _unwrapped(tensor, name)
    if not tensor.is_cpu or tensor.layout != torch.strided or tensor.is_neg():
        tensor = tensor.detach().cpu().to_dense().resolve_neg()
    if tensor.is_quantized:
        raise TypeError(f"{name} is a quantized tensor; call dequantize() first")
    kind = tensor.dtype
    if kind == torch.bfloat16:
        return _memory_of(tensor.view(torch.int16)).view(BFLOAT16)
    if kind == torch.bool:
        return _memory_of(tensor.view(torch.uint8)).view(bool)  # NumPy 1.24 imports no bool
    return _memory_of(tensor.float() if kind.is_floating_point and kind.itemsize == 1 else tensor)


def is_ordinary(tensor: Tensor, ordinary: type[Tensor]) -> bool:
    """False for a subclass that gives torch's operations a meaning of its own, as wrappers do."""
    return bool(type(tensor).__torch_dispatch__ == ordinary.__torch_dispatch__)


def _unwrapped(wrapper: Tensor, name: str) -> Tensor:
    """A wrapper's memory does not hold its values. Some give them up in a copy."""
    copy = wrapper.detach().to("cpu", copy=True)
    if is_ordinary(copy, sys.modules["torch"].Tensor):
        return copy
    remedy = "pass the plain tensor that holds its values"
    if hasattr(wrapper, "full_tensor"):
        remedy = "pass its to_local() for the rows of this process, or its full_tensor() for all"
    raise TypeError(f"{name} is a {type(wrapper).__name__}, which wraps other tensors; {remedy}")


def _memory_of(tensor: Tensor) -> NDArray[Any]:
    """Through DLPack: `Tensor.numpy()` marks the caller's storage as never again resizable."""
    if tensor.data_ptr() <= tensor.storage_offset() * tensor.itemsize:  # it has no memory
        tensor = tensor.detach().clone()
        if not tensor.numel():
            return np.asarray(tensor.numpy())
        if not tensor.data_ptr():
            raise TypeError(
                "a tensor has no values to read; count it outside torch.func transforms"
            )
    return np.from_dlpack(_Exported(sys.modules["torch"].to_dlpack(tensor)))


class _Exported:
    """Takes a third of the time of the tensor's own `__dlpack__`."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: object) -> Any:
        return self._capsule


def stack(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """One array with a new first axis. Integers that joining floats would round stay objects."""
    stacked = np.stack(arrays)
    rounds = stacked.dtype.kind == "f" and any(
        array.dtype.kind in "iu" and ((array > 2**53) | (array < -(2**53))).any()
        for array in arrays
        if array.itemsize == 8
    )
    return np.stack([array.astype(object) for array in arrays]) if rounds else stacked


def _from_columns(columns: Sequence[object], name: str) -> Values:
    read = (from_foreign(column, f"{name} (column {i})") for i, column in enumerate(columns))
    arrays = [values.decoded() if isinstance(values, Categories) else values for values in read]
    return stack(arrays).T if arrays else np.empty((0, 0))


def _from_pandas(data: Any, name: str) -> Values:
    if hasattr(data, "columns"):
        if len(set(data.dtypes)) == 1 and isinstance(data.dtypes.iloc[0], np.dtype):
            return np.asarray(data)
        return _from_columns([column for _, column in data.items()], name)
    if isinstance(getattr(data, "dtype", np.dtype(object)), np.dtype):
        return np.asarray(data)
    array = getattr(data, "array", data)
    if hasattr(array.dtype, "pyarrow_dtype") or hasattr(array, "_pa_array"):
        return _from_arrow(array.__arrow_array__(), name)
    if hasattr(array, "categories"):
        refuse_missing(name, array.codes < 0)
        return Categories.from_dictionary(array.codes, array.categories)
    if getattr(array, "_hasna", True):  # spares a copy of the mask
        refuse_missing(name, array.isna())
    return np.asarray(array, getattr(array.dtype, "numpy_dtype", None))


def _from_polars(data: Any, name: str) -> Values:
    polars = sys.modules["polars"]
    if isinstance(data, polars.DataFrame):
        return _from_columns(data.get_columns(), name)
    if not isinstance(data, polars.Series):
        raise TypeError(f"{name} must be an array, but is a Polars {type(data).__name__}")
    if data.null_count():
        refuse_missing(name, data.is_null().to_numpy())
    if data.dtype == polars.Struct:
        return _from_polars(data.struct.unnest(), name)
    if data.dtype == polars.List and data.list.len().n_unique() == 1:
        data = data.list.to_array(len(data[0]))
    if data.dtype == polars.Array:
        flat = _from_polars(data.reshape((-1,)), name)
        return _reshaped(flat, (len(data), *data.dtype.shape))
    if data.dtype == polars.String and hasattr(data, "__arrow_c_stream__"):
        return Text.of_arrow(data)
    if data.dtype in (polars.Categorical, polars.Enum):
        # Categories may be shared with other columns, so only those in use are listed.
        used = data.unique()
        codes = used.to_physical().to_numpy()
        values = np.full(int(codes.max(initial=0)) + 1, "", object)
        values[codes] = used.to_list()
        return Categories(data.to_physical().to_numpy(), values.tolist())
    return np.asarray(data.to_numpy())


def _from_arrow(data: Any, name: str) -> Values:
    arrow = sys.modules["pyarrow"]
    if isinstance(data, (arrow.Table, arrow.RecordBatch)):
        return _from_columns(data.columns, name)
    if isinstance(data, arrow.Scalar):
        return np.asarray(data.as_py())
    if not isinstance(data, arrow.Array | arrow.ChunkedArray):
        return np.asarray(data)
    if data.null_count:
        refuse_missing(name, data.is_null())
    chunks = data if isinstance(data, arrow.ChunkedArray) else arrow.chunked_array([data])
    if str(data.type) in _TEXT_TYPES and hasattr(chunks, "__arrow_c_stream__"):
        return Text.of_arrow(chunks)
    data = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    extension = getattr(data.type, "extension_name", "")
    if extension.startswith("pandas."):
        raise TypeError(f"{name} must hold real numbers, booleans or text, but holds {extension}")
    if extension == "arrow.bool8":
        return np.asarray(data.storage.to_numpy() != 0)
    if isinstance(data, arrow.RunEndEncodedArray):
        return _from_arrow(arrow.array(data.to_pylist(), data.type.value_type), name)
    lists = isinstance(data, (arrow.ListArray, arrow.LargeListArray))
    if lists and len(data.value_lengths().unique()) == 1 and len(data[0]):
        data = arrow.FixedSizeListArray.from_arrays(data.flatten(), len(data[0]))
    if isinstance(data, arrow.FixedSizeListArray):
        flat = _from_arrow(data.flatten(), name)
        return _reshaped(flat, (len(data), data.type.list_size, *flat.shape[1:]))
    if isinstance(data, arrow.DictionaryArray):
        if wider := _WITHOUT_VIEWS.get(str(data.type.value_type)):  # Arrow cannot take from views
            data = type(data).from_arrays(data.indices, data.dictionary.cast(wider), safe=False)
        if data.dictionary.null_count:
            refuse_missing(name, data.dictionary.is_null().take(data.indices))
            return _from_arrow(data.dictionary_decode(), name)
        return Categories.from_dictionary(data.indices.to_numpy(), data.dictionary)
    return np.asarray(data.to_numpy(zero_copy_only=False))


def _reshaped(values: Values, shape: tuple[int, ...]) -> Values:
    if isinstance(values, Categories):
        return Categories(values.codes.reshape(shape), values.values, values.dtype)
    return values.reshape(shape)


_READERS: dict[str, Callable[[Any, str], Values]] = {
    "torch": _from_torch,
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
}

"""The one way in for arrays: to numbers that the kernel reads in place, or to `Categories`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from numbers import Number
from typing import Any, Protocol, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pymetrics._inputs.categories import Categories, Text
from pymetrics._inputs.faults import BadValueError, first_index, refuse_missing
from pymetrics._inputs.foreign import BFLOAT16, Values, from_foreign, stack, view_of_tensor

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]  # of groups in the kernel


class _Indexable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> object: ...


class _Shaped(Protocol):
    @property
    def shape(self) -> object: ...


class _Exportable(Protocol):
    def __dlpack__(self) -> object: ...


# What users may pass as an array: a number, a sequence, or an array or table of any library.
Data: TypeAlias = ArrayLike | SupportsFloat | _Indexable | _Shaped | _Exportable

KERNEL_DTYPES = frozenset([*map(np.dtype, "?bBhHiIlLqQefd"), BFLOAT16])
_PLAIN_NUMBERS = frozenset([bool, int, float])
NULL_TYPES = ("NoneType", "NAType", "NaTType", "MaskedConstant")


class RaggedError(ValueError):
    def __init__(self, argument: str, rows: list[Array]) -> None:
        super().__init__(argument, rows)
        self.argument, self.rows = argument, rows

    def __str__(self) -> str:
        return f"{self.argument} must have rows of one shape"


def in_place(data: Data | None) -> Array | None:
    """An array or tensor that the kernel can read as it is, or else None."""
    if type(data) is np.ndarray:
        return data if data.dtype in KERNEL_DTYPES else None
    return view_of_tensor(data)


def as_numbers(data: Data | None, name: str) -> Array:
    if (array := in_place(data)) is not None:
        return array
    values = as_values(data, name)
    if isinstance(values, Categories):
        raise TypeError(f"{name} must be numbers, but holds text such as {values.values[0]!r}")
    return values


def as_values(data: Data | None, name: str) -> Values:
    """Numbers, or text as `Categories`."""
    if (array := in_place(data)) is not None:
        return array
    values = as_stored(data, name)
    if isinstance(values, Categories):
        if (kinds := values.kinds()) and all(issubclass(kind, str) for kind in kinds):
            return np.zeros(values.shape, bool) if 0 in values.shape else values
        values = values.decoded()
    return _from_objects(values, name) if values.dtype == object else values


def as_stored(data: Data | None, name: str, keeps_times: bool = False) -> Values:
    """Like `as_values`, but leaves mixed objects and dictionary-encoded numbers as they are."""
    if isinstance(data, Categories):
        return data
    if isinstance(data, (list, tuple)):
        values: Values = _from_sequence(data, name)
    elif data is None or isinstance(data, (dict, set, frozenset)) or hasattr(data, "__next__"):
        raise TypeError(f"{name} must be an array or a list, but is {type(data).__name__}")
    else:
        values = from_foreign(data, name)
    if isinstance(values, Categories) or (keeps_times and values.dtype.kind == "M"):
        return values
    return _readable(values, name)


def to_numpy(array: Array) -> Array:
    """In a dtype that NumPy itself can compute with."""
    if array.dtype != BFLOAT16:
        return array
    return np.asarray(array.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)


def _readable(array: Array, name: str) -> Values:
    if type(array) is not np.ndarray:
        if np.ma.is_masked(array):
            refuse_missing(name, np.ma.getmaskarray(array))
        array = np.asarray(array)
    dtype = array.dtype
    if dtype in KERNEL_DTYPES:
        return array
    if dtype.kind in "OUST":
        if text := Text.of_array(array):
            # Bytes are decoded at once, so that any that are not UTF-8 are always refused.
            return Categories(text.codes, text.values) if dtype.kind == "S" else text
        return array.astype(object, copy=False) if array.size else np.zeros(array.shape, bool)
    if dtype.type.__module__ == "ml_dtypes" and "complex" not in dtype.name:
        if not dtype.isnative:
            array = array.byteswap().view(dtype.newbyteorder())
        if dtype.name == "bfloat16":
            return array.view(BFLOAT16)
        return array.astype(np.float32 if "float" in dtype.name else np.int8)
    if dtype.kind == "f" and dtype.itemsize > 8:
        with np.errstate(over="ignore"):
            return array.astype(np.float64)
    if dtype.kind in "iuf":
        return array.astype(dtype.newbyteorder("="))
    raise TypeError(f"{name} must hold real numbers, booleans or text, but has the dtype {dtype}")


def _from_sequence(items: Sequence[Any], name: str) -> Array:
    kinds = set(map(type, items))
    if kinds and kinds <= {list, tuple} and len(set(map(len, items))) == 1:
        flat = list(chain.from_iterable(items))
        if (inner := set(map(type, flat))) and inner <= _PLAIN_NUMBERS:
            return _from_scalars(flat, inner).reshape(len(items), -1)
    if any(hasattr(kind, "__len__") and not issubclass(kind, (str, bytes)) for kind in kinds):
        # Each item goes through the same checks, or NumPy would drop its mask.
        rows = [as_stored(item, f"{name}[{i}]") for i, item in enumerate(items)]
        arrays = [row.decoded() if isinstance(row, Categories) else to_numpy(row) for row in rows]
        if len({array.shape for array in arrays}) > 1:
            raise RaggedError(name, arrays)
        return stack(arrays)
    return _from_scalars(items, kinds)


def _from_scalars(items: Sequence[Any], kinds: set[type]) -> Array:
    if len(kinds) == 1 and kinds <= _PLAIN_NUMBERS:
        with suppress(OverflowError):
            return np.fromiter(items, np.int64 if int in kinds else next(iter(kinds)), len(items))
    return np.array(items, dtype=object)


def refuse_null_objects(array: Array, name: str, kinds: set[type]) -> None:
    """`kinds` are the types in the array. Among text, pandas marks a null with NaN."""
    among_text = any(issubclass(kind, (str, bytes)) for kind in kinds)
    if any(kind.__name__ in NULL_TYPES or (among_text and kind is float) for kind in kinds):
        flags = [
            type(item).__name__ in NULL_TYPES or (among_text and item != item)
            for item in array.flat
        ]
        refuse_missing(name, np.reshape(flags, array.shape))


def _is_too_long_integer(number: Any) -> bool:
    """An int, or a Decimal that holds one, such as an SQL engine gives."""
    if isinstance(number, float | np.floating | complex) or number != number:
        return False
    return bool(2**53 < abs(number) < math.inf and number == int(number))


def _from_objects(array: Array, name: str) -> Values:
    items = array.ravel().tolist()
    kinds = set(map(type, items))
    refuse_null_objects(array, name, kinds)
    if array.ndim == 1 and kinds and kinds <= {list, tuple, np.ndarray}:  # a column of rows
        return as_values(items, name)
    if kinds and all(issubclass(kind, (str, bytes)) for kind in kinds):
        return Categories.encode(array)
    if not all(issubclass(kind, (Number, np.bool_)) for kind in kinds):
        kind_names = ", ".join(sorted(kind.__name__ for kind in kinds))
        raise TypeError(f"{name} must be all numbers or all text, but holds {kind_names}")
    numbers = np.array(items).reshape(array.shape)
    may_round = numbers.dtype == object or (
        numbers.dtype.kind == "f" and (np.abs(numbers) >= np.float64(2**53)).any()
    )
    if may_round and name != "weights" and kinds != {float}:
        rounded = list(map(_is_too_long_integer, items))
        if any(rounded):
            index = first_index(np.reshape(rounded, array.shape))
            raise BadValueError(name, index, array[index], "must hold no integer beyond 2**53")
    if numbers.dtype != object:
        return _readable(numbers, name)
    try:
        return numbers.astype(np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for float64") from None

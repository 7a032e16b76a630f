"""Values that repeat, such as text, as integer codes into a list."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pymetrics import _core
from pymetrics._runtime.caching import cached_property

Codes = NDArray[np.integer[Any]]


class Categories:
    """`values` may repeat, and may hold entries that no code uses."""

    def __init__(self, codes: Codes, values: list[Any], dtype: DTypeLike = object) -> None:
        self._encoded, self.dtype = (codes, values), dtype

    @classmethod
    def from_dictionary(cls, codes: Codes, dictionary: Any) -> Categories:
        """From a pandas index or Arrow array, of which a small batch decodes only its own part."""
        if codes.dtype == np.uint64:  # which `take` refuses in older versions of NumPy
            codes = codes.view(np.int64)
        if len(dictionary) > codes.size:
            used, codes = np.unique(codes, return_inverse=True)
            dictionary = dictionary.take(used)
        values = np.asarray(dictionary)
        if values.dtype.kind in "biuf":
            return cls(codes, values.tolist(), values.dtype)
        return cls(codes, _all_plain(values.tolist() if values.dtype == object else [*values]))

    @classmethod
    def encode(cls, array: NDArray[Any]) -> Categories:
        """From objects of any types. Equal ones of different types stay apart."""
        array = np.asarray(array, order="C")
        codes, first_rows = _core.encode(array)
        return cls(codes, _all_plain(array.reshape(-1)[first_rows].tolist()))

    @property
    def codes(self) -> Codes:
        return self._encoded[0]

    @property
    def values(self) -> list[Any]:
        return self._encoded[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.codes.shape)

    def kinds(self) -> set[type]:
        return set(map(type, self.values))

    def decoded(self) -> NDArray[Any]:
        return self.look_up(self.values, self.dtype)

    def look_up(self, by_value: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """An array with each row's entry of `by_value`, which runs parallel to `values`."""
        return np.asarray(np.asarray(by_value, dtype).take(self.codes), dtype)

    def marked(self, marks: Mapping[str, int]) -> NDArray[np.uint8]:
        """Each row's entry of `marks`, or 0."""
        return self.look_up([marks.get(value, 0) for value in self.values], np.uint8)

    def in_order(self) -> Categories:
        """The same rows, with values that ascend and so do not repeat."""
        values = np.array(self.values, object)
        if text := Text.of_array(values):
            ranks, distinct = text.column.encode(True)
            return Categories(self.look_up(ranks), distinct)
        ordered, places = np.unique(values, return_inverse=True)
        return Categories(self.look_up(places), ordered.tolist(), self.dtype)


class Text(Categories):
    """Text that the kernel reads where it lies. It is encoded only if its codes are asked for."""

    def __init__(self, column: _core.TextColumn, shape: tuple[int, ...]) -> None:
        self.column, self._shape, self.dtype = column, shape, object

    @staticmethod
    def of_array(array: NDArray[Any]) -> Text | None:
        """None if the array is empty, or has any object that is not a `str`."""
        if not array.size:
            return None
        dtype = array.dtype.newbyteorder("=") if array.dtype.kind in "US" else object
        column = _core.text_of_array(np.require(array, dtype, ("C", "A")))
        return None if column is None else Text(column, array.shape)

    @staticmethod
    def of_arrow(data: Any) -> Text:
        """From a column without nulls that has Arrow's C stream interface."""
        return Text(_core.text_of_arrow(data.__arrow_c_stream__()), (len(data),))

    def _encode(self, in_order: bool) -> tuple[Codes, list[str]]:
        codes, values = self.column.encode(in_order)
        return codes.reshape(self._shape), values

    @cached_property
    def _encoded(self) -> tuple[Codes, list[str]]:  # type: ignore[override]
        return self._encode(False)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def kinds(self) -> set[type]:
        return {str}

    def marked(self, marks: Mapping[str, int]) -> NDArray[np.uint8]:
        encoded = [(text.encode(errors="surrogatepass"), mark) for text, mark in marks.items()]
        return self.column.mark(encoded).reshape(self._shape)

    def in_order(self) -> Categories:
        return Categories(*self._encode(True))


def _all_plain(values: list[Any]) -> list[Any]:
    return values if set(map(type, values)) <= {str, int} else list(map(plain, values))


def plain(value: object) -> Any:
    """The Python value of a NumPy scalar, with bytes as text."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
        value = value.item()
    return value.decode() if isinstance(value, bytes) else value

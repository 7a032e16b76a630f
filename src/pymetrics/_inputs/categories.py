"""Values that repeat, such as text, as integer codes into a list."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core


class Categories:
    """`values` may repeat, and may hold entries that no code uses."""

    __slots__ = ("codes", "dtype", "values")

    def __init__(self, codes: NDArray[Any], values: list[Any], dtype: Any = object) -> None:
        self.codes, self.values, self.dtype = codes, values, dtype

    @classmethod
    def from_dictionary(cls, codes: NDArray[Any], dictionary: Any) -> Categories:
        """From a pandas index or Arrow array, of which a small batch decodes only its own part."""
        if len(dictionary) > codes.size:
            used, codes = np.unique(codes, return_inverse=True)
            dictionary = dictionary.take(used)
        values = np.asarray(dictionary)
        if values.dtype.kind in "biuf":
            return cls(codes, values.tolist(), values.dtype)
        return cls(codes, list(map(plain, values)))

    @classmethod
    def encode(cls, array: NDArray[Any]) -> Categories:
        """From text or objects, without making a Python object for each row."""
        if array.dtype.kind not in "USO":
            array = array.astype(object)
        array = np.asarray(array, order="C")
        codes, first_rows = _core.encode(array)
        values = array.reshape(-1)[first_rows].tolist()
        return cls(codes, [plain(value) for value in values] if array.dtype.kind != "U" else values)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.codes.shape)

    def is_text(self) -> bool:
        return any(isinstance(value, str) for value in self.values)

    def decoded(self) -> NDArray[Any]:
        return self.look_up(self.values, self.dtype)

    def look_up(self, by_value: Any, dtype: Any = None) -> NDArray[Any]:
        """An array with each row's entry of `by_value`, which runs parallel to `values`."""
        return np.asarray(np.asarray(by_value, dtype)[self.codes], dtype)


def plain(value: object) -> Any:
    """The Python value of a NumPy scalar, with bytes as text."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
        value = value.item()
    return value.decode() if isinstance(value, bytes) else value

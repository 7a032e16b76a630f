"""The error for a bad value: which argument, what it needs, what it holds and where."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray


class BadValueError(ValueError):
    def __init__(
        self, argument: str, index: tuple[int, ...], value: object, need: str, remedy: str = ""
    ) -> None:
        super().__init__(argument, index, value, need, remedy)
        self.argument, self.index, self.value = argument, index, value
        self.need, self.remedy = need, remedy

    @property
    def where(self) -> str:
        index = self.index[0] if len(self.index) == 1 else self.index
        return f" at index {index}" if self.index else ""

    def __str__(self) -> str:
        fault = f"{'has' if self.index else 'is'} {self.value!r}{self.where}"
        return f"{self.argument} {self.need}, but {fault}{self.remedy and '; '}{self.remedy}"


def unravel(flat: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(flat, shape))) if shape else ()


def first_index(flags: NDArray[np.bool_]) -> tuple[int, ...]:
    return unravel(int(np.argmax(flags)), flags.shape)


def refuse_missing(name: str, missing: ArrayLike, value: object = None) -> None:
    """Raise if any of the flags in `missing` is set."""
    flags = np.asarray(missing, dtype=bool)
    if flags.any():
        need = "must have no missing (null or masked) values"
        remedy = f"drop or fill them first ({flags.sum()} in all)"
        raise BadValueError(name, first_index(flags), value, need, remedy)

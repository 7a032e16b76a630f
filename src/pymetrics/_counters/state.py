"""What counters and reports share: they add up, save, load, copy and pickle."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, TypeVar

from pymetrics._counters.format import Saved, pack, unpack, verified_body
from pymetrics._runtime.atomic import atomic_write

S = TypeVar("S", bound="State")

# Public class names, looked up on loading so that `Report` is imported only when one is met.
_KINDS = ("ThresholdCounter", "CurveCounter", "PerClass", "PerGroup", "Report")


class State(ABC):
    @abstractmethod
    def empty(self: S) -> S:
        """A new one with the same settings and no rows."""

    @abstractmethod
    def merge(self: S, other: S) -> None:
        """Add the rows of `other`, which must have the same settings and is left unchanged."""

    @abstractmethod
    def _dump(self) -> Saved: ...

    @classmethod
    @abstractmethod
    def _restore(cls: type[S], saved: Saved) -> S:
        """The inverse of `_dump`. `saved` is untrusted, and its arrays are borrowed."""

    def to_bytes(self) -> bytes:
        """The whole state in the saved format, which `pymetrics.from_bytes` reads."""
        return pack(self._dump())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state for `pymetrics.load`. An existing file is replaced in one step."""
        data = self.to_bytes()
        with atomic_write(path) as file:
            file.write(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)

    def __add__(self: S, other: S) -> S:
        if not isinstance(other, State):
            return NotImplemented
        total = self.empty()
        total.merge(self)
        total.merge(other)
        return total

    def __radd__(self: S, other: int) -> S:
        # `sum` starts from 0.
        return self + self.empty() if type(other) is int and other == 0 else NotImplemented


def from_bytes(data: bytes | bytearray | memoryview) -> Any:
    """Rebuild the counter or report whose `to_bytes()` gave `data`.

    Damaged, cut or newer data is a `ValueError`. Nothing in it is ever executed.

    >>> import pymetrics as pm
    >>> counter = pm.ThresholdCounter([0.5])
    >>> counter.update([0, 1], [0.2, 0.9])
    >>> pm.from_bytes(counter.to_bytes()).rows
    2
    """
    body = verified_body(data)
    try:
        saved = unpack(body)
        if saved.kind not in _KINDS:
            raise ValueError(f"it holds the unknown kind {saved.kind!r}")
        return getattr(import_module("pymetrics"), saved.kind)._restore(saved)
    except (
        ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError
    ) as error:  # fmt: skip
        raise ValueError(f"the saved state is inconsistent: {error}") from error


from_bytes.__module__ = "pymetrics"  # pickles name it, and must outlive this module's path


def load(path: str | os.PathLike[str]) -> Any:
    """Read the counter or report that `save(path)` wrote."""
    with open(path, "rb") as file:
        data = file.read()
    try:
        return from_bytes(data)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None

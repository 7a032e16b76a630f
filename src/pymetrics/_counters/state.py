"""What counters and reports share: they add up, save, load, copy and pickle."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from typing import Any, BinaryIO, TypeVar

from pymetrics._counters.saved.format import MAGIC, Saved, pack, unpack, verified, write
from pymetrics._counters.saved.upgrade import upgrade
from pymetrics._inputs import options
from pymetrics._runtime.atomic import atomic_write, refuse_replacing

S = TypeVar("S", bound="State")
T = TypeVar("T")

# Public class names, looked up on loading so that `Report` is imported only when one is met.
_KINDS = (
    "ThresholdCounter",
    "CurveCounter",
    "ConfusionCounter",
    "CalibrationCounter",
    "MeanCounter",
    "RankingCounter",
    "Jackknife",
    "PerClass",
    "PerGroup",
    "Report",
)


class State(ABC):
    _lock: Any

    @abstractmethod
    def empty(self: S) -> S:
        """A new one with the same settings and no rows."""

    @abstractmethod
    def merge(self: S, other: S) -> None:
        """Add the rows of `other`, which must have the same settings and is left unchanged."""

    @abstractmethod
    def _dump(self) -> Saved:
        """Its arrays are read from the state as they are written, so hold `_lock` until then."""

    @classmethod
    @abstractmethod
    def _restore(cls: type[S], saved: Saved) -> S:
        """The inverse of `_dump`. `saved` is untrusted, and its arrays are borrowed."""

    def to_bytes(self) -> bytes:
        """The whole state in the saved format, which `pymetrics.from_bytes` reads."""
        with self._lock:
            return pack(self._dump())

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the state for `pymetrics.load`, in one step.

        It replaces an empty file or a saved state, and with `force` any other.
        """
        check_save_path(path, options.flag(force, "force"))
        with self._lock, atomic_write(path) as file:
            write(self._dump(), file.write)

    def __reduce__(self) -> tuple[Callable[[bytes], State], tuple[bytes]]:
        return from_bytes, (self.to_bytes(),)

    def _copy(self: S) -> S:
        copy = self.empty()
        copy.merge(self)
        return copy

    def __add__(self: S, other: S) -> S:
        if not isinstance(other, State):
            return NotImplemented
        total = self._copy()
        total.merge(other)
        return total

    def __radd__(self: S, other: int) -> S:
        # `sum` starts from 0.
        return self._copy() if type(other) is int and other == 0 else NotImplemented


def check_save_path(path: str | os.PathLike[str], force: bool) -> None:
    def is_state(file: BinaryIO) -> bool:
        return file.read(len(MAGIC)) == MAGIC

    if not force:
        refuse_replacing(path, is_state, "a saved state")


def kind_named(kind: str) -> type[State]:
    if kind not in _KINDS:
        raise ValueError(f"it holds the unknown kind {kind!r}")
    named: type[State] = getattr(import_module("pymetrics"), kind)
    return named


def restore(saved: Saved) -> State:
    return kind_named(saved.kind)._restore(saved)


def read_saved(data: bytes | bytearray | memoryview, build: Callable[[Saved], T]) -> T:
    """`build` of the data in the newest format. Any error in it becomes a `ValueError`."""
    version, body = verified(data)
    try:
        return build(upgrade(unpack(body), version, restore))
    except (
        ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError
    ) as error:  # fmt: skip
        raise ValueError(f"the saved state is inconsistent: {error}") from error


def from_bytes(data: bytes | bytearray | memoryview) -> State:
    """Rebuild the counter or report whose `to_bytes()` gave `data`.

    Damaged, cut or newer data is a `ValueError`. Nothing in it is ever executed.

    >>> import pymetrics as pm
    >>> counter = pm.ThresholdCounter([0.5])
    >>> counter.update([0, 1], [0.2, 0.9])
    >>> pm.from_bytes(counter.to_bytes()).rows
    2
    """
    return read_saved(data, restore)


from_bytes.__module__ = "pymetrics"  # pickles name it, and must outlive this module's path


def load(path: str | os.PathLike[str]) -> State:
    """Read the counter or report that `save(path)` wrote."""
    with open(path, "rb") as file:
        data = file.read()
    try:
        return from_bytes(data)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None

"""How the members of a `MetricCollection` share a counter, while each keeps its own rows.

A collection groups members whose states look equal. From then on it updates only the first of a
group, and hands that one's state to the others, whatever has become of theirs. So each set of rows
has a version. A member takes the state if it stands for the rows that it should have by now, and
else keeps its own and counts the batch itself.
"""

from __future__ import annotations

import hashlib
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pymetrics.torchmetrics._libraries import torch

DIGEST_SIZE = 16
NO_ROWS = bytes(DIGEST_SIZE)  # as a version, and as an origin


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=DIGEST_SIZE).digest()


def as_tensor(data: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


class Call:
    """The arguments of an update. A tensor is held weakly, or its whole graph would stay alive."""

    def __init__(self, args: Sequence[object], kwargs: Mapping[str, object]) -> None:
        values = *args, *kwargs.values()
        self.identity = *map(id, values), *kwargs
        self._names, self._references = list(kwargs), list(map(_reference, values))

    def arguments(self) -> tuple[list[object], dict[str, object]] | None:
        values = [reference() for reference in self._references]
        if (*map(id, values), *self._names) != self.identity:
            return None
        positional = len(values) - len(self._names)
        return values[:positional], dict(zip(self._names, values[positional:], strict=True))


def _reference(argument: object) -> Callable[[], object]:
    return weakref.ref(argument) if isinstance(argument, torch.Tensor) else lambda: argument


class SharedCounter(list["torch.Tensor"]):
    """To a collection this is a list of one tensor, equal for all counters that count alike."""

    def __init__(self, counter: Any, kind: bytes, version: bytes, origin: bytes = NO_ROWS) -> None:
        super().__init__([as_tensor(kind)])
        self.counter, self.kind, self.version = counter, kind, version
        self.origin = origin  # the digest of the checkpoint that it began from
        self.is_shared = False
        self.previous = version
        self.latest: Call | None = None  # that led from there, if a collection made it
        self.of_latest: SharedCounter | None = None  # that batch alone, if it was counted
        self.is_due = False  # the collection gave that batch to this counter alone

    def __deepcopy__(self, memo: dict[int, Any]) -> SharedCounter:
        twin = SharedCounter(self.counter._copy(), self.kind, self.version)
        twin.__dict__ = self.__dict__ | {"counter": twin.counter, "is_shared": False}
        return twin

    def detached(self) -> SharedCounter:
        """With the same rows, to change without another member seeing it."""
        counter = self.counter._copy() if self.is_shared else self.counter
        return SharedCounter(counter, self.kind, self.version, self.origin)

    def clear(self) -> None:
        """`Metric.reset` calls this, but other members may still need the counts."""

    def note_rows(self, call: Call | None = None, is_due: bool = False) -> None:
        self.previous, self.version = self.version, os.urandom(DIGEST_SIZE)
        self.latest, self.of_latest, self.is_due = call, None, is_due

    def came_from(self, version: bytes, call: Call | None) -> bool:
        if not (call and self.latest):
            return False
        return self.previous == version and self.latest.identity == call.identity

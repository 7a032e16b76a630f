"""A counter in the form in which the members of a `MetricCollection` can share it."""

from __future__ import annotations

import hashlib
import os
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from pymetrics.torchmetrics._libraries import torch

DIGEST_SIZE = 16
NOT_RESTORED = bytes(DIGEST_SIZE)


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=DIGEST_SIZE).digest()


def as_tensor(data: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


class SharedCounter(list["torch.Tensor"]):
    """A collection joins members whose states are equal lists of tensors after its first batch.

    So this is a list of one tensor, a fingerprint. Two are equal if the counters count alike, began
    from the same rows, and have had that one batch at most.
    """

    def __init__(
        self, counter: Any, kind: bytes, updates: int, origin: bytes = NOT_RESTORED
    ) -> None:
        super().__init__([as_tensor(digest(kind + origin))])
        self.counter, self.kind = counter, kind
        self.origin = origin  # the digest of the checkpoint that it began from
        self.updates = self._first_update = updates
        self.is_shared = False
        self.of_batch: SharedCounter | None = None  # the latest batch alone, if that was counted
        self._latest: list[Callable[[], object]] = []

    def __deepcopy__(self, memo: dict[int, Any]) -> SharedCounter:
        return SharedCounter(
            self.counter._copy(), self.kind, self.updates, self.origin
        ).make_unique()

    def clear(self) -> None:
        """`Metric.reset` calls this, but other members may still need the counts."""

    def make_unique(self) -> SharedCounter:
        self[0] = as_tensor(os.urandom(DIGEST_SIZE))
        return self

    def note_batch(self, arguments: Iterable[object]) -> None:
        self.updates += 1
        self.of_batch = None
        if self.updates == self._first_update + 2:
            self.make_unique()
        if self.is_shared:
            self._latest = list(map(_reference, arguments))

    def was_latest(self, arguments: Iterable[object]) -> bool:
        return [id(reference()) for reference in self._latest] == list(map(id, arguments))


def _reference(argument: object) -> Callable[[], object]:
    """A tensor would keep its whole graph alive."""
    return weakref.ref(argument) if isinstance(argument, torch.Tensor) else lambda: argument

"""A mapping that is never changed, yet grows at the cost of the new entries alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypeVar

from pymetrics._runtime.locks import new_lock

K = TypeVar("K")
V = TypeVar("V")

_extending = new_lock()


class GrowingMap(Mapping[K, V]):
    """The first entries of a dict, which it shares with the maps that it was extended to."""

    def __init__(self) -> None:
        self._shared: dict[K, tuple[int, V]] = {}
        self._size = 0

    def extended(self, more: Mapping[K, V]) -> GrowingMap[K, V]:
        """With the entries of `more` whose keys are new."""
        entries = [(key, value) for key, value in more.items() if key not in self]
        if not entries:
            return self
        grown: GrowingMap[K, V] = GrowingMap()
        with _extending:
            is_latest = self._size and len(self._shared) == self._size
            shared = self._shared if is_latest else dict(islice(self._shared.items(), self._size))
            for key, value in entries:
                shared[key] = len(shared), value
            grown._shared, grown._size = shared, len(shared)
        return grown

    def __getitem__(self, key: K) -> V:
        place, value = self._shared[key]
        if place >= self._size:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return key in self._shared and self._shared[key][0] < self._size

    def __iter__(self) -> Iterator[K]:
        with _extending:
            return iter(list(islice(self._shared, self._size)))

    def __len__(self) -> int:
        return self._size

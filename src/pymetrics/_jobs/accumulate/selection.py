"""Reading many slices of an accumulator at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from pymetrics._counters.groups import Groups
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._replicates.by_block import Align, Blocks
from pymetrics._runtime.caching import cached_property

T = TypeVar("T")


class Selection:
    """Every array has the slices as its first axis, and every method takes the locks it needs.

    The slices may lie in several counters. `places` then has, for those of each part in turn, their
    places among the slices that were asked for.
    """

    def __init__(self, *parts: Groups, places: Sequence[int] = (), finest: bool = False) -> None:
        self._parts, self._places, self._finest = parts, places, finest

    @property
    def columns(self) -> int:
        """The results in each slice: one for each class of a `PerClass`, and else one."""
        return int(self._parts[0].numbers.shape[1])

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._places) if self._places else np.arange(len(self._parts[0].numbers))

    @cached_property
    def _slices(self) -> list[Groups]:
        slices = [
            Groups(part.counter, row) for part in self._parts for row in part.numbers[:, None]
        ]
        return [slices[at] for at in self._order]

    def of_column(self, column: int) -> Selection:
        parts = (Groups(part.counter, part.numbers[:, [column]]) for part in self._parts)
        return Selection(*parts, places=self._places, finest=self._finest)

    def result(self, index: int = 0, column: int = 0) -> Any:
        """What `counts()` gives for the rows of one slice."""
        if self._parts[1:]:
            return self._slices[index].result(0, column)
        return self._parts[0].result(index, column)

    def totals(self) -> Floats:
        """The sums of a state with fixed buckets, as the kernel lays them out."""
        return np.asarray(np.concatenate([part.totals() for part in self._parts])[self._order])

    def from_blocks(self, read: Callable[[Blocks], Sequence[Array]], by_rows: bool) -> list[Array]:
        """The arrays that `read` gives for many slices at once, as it does for `Replicates`."""
        by_part = [part.from_blocks(read, by_rows, None, self._finest) for part in self._parts]
        return [np.concatenate(arrays)[self._order] for arrays in zip(*by_part, strict=True)]

    def from_each_slices_blocks(
        self, read: Callable[[Blocks], T], by_rows: bool, align: Align | None = None
    ) -> Iterator[T]:
        return (one.from_blocks(read, by_rows, align, self._finest) for one in self._slices)

    def plain_areas(self, name: str) -> Floats:
        """By slice and column: "roc_auc" or "average_precision" and its two certain bounds.

        They are NaN where it takes the `result` to tell.
        """
        return np.full((len(self._order), self.columns, 3), np.nan)

    def refined_blocks(self, index: int) -> Iterator[tuple[int, Selection]]:
        """Of one slice's curves: the columns that have blocks of their own, with those."""
        return iter(())

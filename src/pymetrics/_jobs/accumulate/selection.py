"""Reading many slices of an accumulator at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.groups import Groups
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._replicates.by_block import Align, Blocks

T = TypeVar("T")


class Selection:
    """Every array has the slices as its first axis, and every method takes the locks it needs."""

    def __init__(self, located: Groups) -> None:
        self._located = located

    @property
    def columns(self) -> int:
        """The results in each slice: one for each class of a `PerClass`, and else one."""
        return int(self._located.numbers.shape[1])

    def of_column(self, column: int) -> Selection:
        return Selection(self._located.among(np.s_[:, [column]]))

    def finer(self) -> Selection | None:
        """Of all rows: the same with the jackknife's finer blocks, if it has those."""
        return Selection(located) if (located := self._located.finer()) else None

    def result(self, index: int = 0, column: int = 0) -> Any:
        """What `counts()` gives for the rows of one slice."""
        return self._located.result(index, column)

    def totals(self) -> Floats:
        """Counts at thresholds, or the sums of a mean or of all bins, as the kernel has them."""
        return self._located.totals()

    def from_blocks(
        self, read: Callable[[Blocks], Sequence[Array]], by_rows: bool, align: Align | None = None
    ) -> list[Array]:
        """The arrays that `read` gives for many slices at once, as it does for `Replicates`."""
        return list(self._located.from_blocks(read, by_rows, align))

    def from_each_slices_blocks(self, read: Callable[[Blocks], T], by_rows: bool) -> Iterator[T]:
        slices = (np.s_[at : at + 1] for at in range(len(self._located.numbers)))
        return (one.from_blocks(read, by_rows) for one in map(self._located.among, slices))

    def plain_areas(self, name: str) -> Floats:
        """By slice and column: "roc_auc" or "average_precision" and its two certain bounds.

        They are NaN where it takes the `result` to tell.
        """
        return np.full((*self._located.numbers.shape, 3), np.nan)

    def refined_blocks(self, index: int) -> Iterator[tuple[int, Selection]]:
        """Of one slice's curves: the columns that have blocks of their own, with those."""
        return iter(())

    def to_refine(self) -> Iterator[tuple[int, int, _core.RefinedCurve]]:
        """The curves that are too coarse, each after its slice's index and its column."""
        return iter(())


class WithPooledColumn(Selection):
    """Several labels, and then all of them pooled. Read it a column at a time."""

    def __init__(self, labels: Selection, pooled: Selection) -> None:
        self._labels, self._pooled = labels, pooled

    @property
    def columns(self) -> int:
        return self._labels.columns + 1

    def of_column(self, column: int) -> Selection:
        return self._pooled if column == self._labels.columns else self._labels.of_column(column)

    def finer(self) -> Selection | None:
        labels, pooled = self._labels.finer(), self._pooled.finer()
        return labels and pooled and WithPooledColumn(labels, pooled)

    def result(self, index: int = 0, column: int = 0) -> Any:
        return self.of_column(column).result(index)

    def to_refine(self) -> Iterator[tuple[int, int, _core.RefinedCurve]]:
        return chain(self._labels.to_refine(), self._pooled.to_refine())


class Joined(Selection):
    """Slices of one column, of which those that `is_second` flags lie in the second part."""

    columns = 1

    def __init__(self, first: Selection, second: Selection, is_second: Array) -> None:
        self._parts = first, second
        self._owners = [self._parts[flag] for flag in is_second.tolist()]
        self._order = np.argsort(is_second, kind="stable").argsort()
        self._places = (self._order - is_second * np.count_nonzero(~is_second)).tolist()

    def _joined(self, arrays: Sequence[Array]) -> Array:
        return np.concatenate(arrays)[self._order]

    def result(self, index: int = 0, column: int = 0) -> Any:
        return self._owners[index].result(self._places[index], column)

    def totals(self) -> Floats:
        return self._joined([part.totals() for part in self._parts])

    def from_blocks(
        self, read: Callable[[Blocks], Sequence[Array]], by_rows: bool, align: Align | None = None
    ) -> list[Array]:
        by_part = (part.from_blocks(read, by_rows) for part in self._parts)
        return list(map(self._joined, zip(*by_part, strict=True)))

    def from_each_slices_blocks(self, read: Callable[[Blocks], T], by_rows: bool) -> Iterator[T]:
        each = {part: part.from_each_slices_blocks(read, by_rows) for part in self._parts}
        return (next(each[part]) for part in self._owners)

    def plain_areas(self, name: str) -> Floats:
        return self._joined([part.plain_areas(name) for part in self._parts])

    def refined_blocks(self, index: int) -> Iterator[tuple[int, Selection]]:
        return self._owners[index].refined_blocks(self._places[index])

"""Curves of one score a row. Those of the slices that keep their rows are swept, and not made."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter
from pymetrics._counters.groups import Groups, points_of
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.accumulate.curves import CURVE, Curves
from pymetrics._jobs.accumulate.kept_rows import KeptRows
from pymetrics._jobs.accumulate.rows_first import FEW_ROWS, Keeping, RowsFirst
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._replicates.by_block import Align, Blocks
from pymetrics._replicates.of_counts import SweptBlocks
from pymetrics._results.counts import Counts
from pymetrics._runtime.caching import cached_property

T = TypeVar("T")

CALIBRATION = "calibration"  # the counter's name
# A cell of a bounded curve takes the memory of four to eight rows. Part of the saved format.
MOST_KEPT_ROWS = 4 * DEFAULT_POINTS


class SweptCurves(Curves, RowsFirst):
    """With the `details` that a job counts of the same rows.

    `Curves` comes first: it hears of every change, and restores its refined curves last.
    """

    def __init__(
        self,
        curve: CurveCounter,
        details: Mapping[str, Any],
        sliced: bool,
        optional: Collection[str],
        weighted: bool,
    ) -> None:
        Curves.__init__(self, curve, sliced)
        most, self._curve_of_rows = MOST_KEPT_ROWS, curve
        if curve.max_points and curve.max_points != DEFAULT_POINTS:  # the user's own limit
            most = min(max(curve.max_points, FEW_ROWS), most)
        else:
            self._curve_of_rows = CurveCounter(
                inclusive=curve.inclusive, ignore_label=curve.ignore_label
            )
        RowsFirst.__init__(
            self, {CURVE: curve, **details}, sliced, optional, Keeping(most, weighted)
        )

    def _empty_total(self, name: str) -> Streaming:
        if name == CURVE and self._sizes.sum() <= self._keeping.most_rows:
            return self._curve_of_rows.empty()
        return super()._empty_total(name)

    def _counted_keys(self) -> list[str]:
        self._settled()
        return sorted(self._counted)

    def _kept_selection(self, name: str, keys: Sequence[str]) -> Selection:
        if name == CURVE:
            return _SweptAreas(*self._sorted(keys), self._curve_of_rows, self._curve)
        if name == f"{CURVE} blocks":
            rows = KeptRows.picked(*self._sorted(keys))
            return _SweptReplicates(rows, partial(self._counted_now, name, keys))
        if name == CALIBRATION:
            return _Losses(partial(self._counted_now, name, keys))
        return super()._kept_selection(name, keys)


class _Losses(Selection):
    """The bins are counted only if they are asked for."""

    columns = 1

    def __init__(self, count: Callable[[Streaming | None], Groups]) -> None:
        self._count = count

    @cached_property
    def _located(self) -> Groups:  # type: ignore[override]
        return self._count(None)

    def totals(self) -> Floats:
        return self._count(PerGroup(CalibrationCounter([0, 1]))).totals()


class _SweptAreas(Selection):
    columns = 1

    def __init__(
        self, rows: KeptRows, pieces: list[int], template: CurveCounter, of_job: CurveCounter
    ) -> None:
        self._rows, self._pieces, self._template = rows, pieces, template
        self._is_default = of_job.max_points == DEFAULT_POINTS

    @cached_property
    def _areas(self) -> Floats:
        areas = (rows := self._rows.picked(self._pieces)).swept(by_block=False)
        areas[rows.sizes > (self._template.max_points or np.inf)] = np.nan
        return areas

    def plain_areas(self, name: str) -> Floats:
        return self._areas[:, None, [int(name != "roc_auc")] * 3]

    def result(self, index: int = 0, column: int = 0) -> Counts:
        points, *facts = points_of(self._template, *self._rows.rows_of(self._pieces[index]))
        return Counts._of_curve(points, self._template.inclusive, (*facts, self._is_default, None))


class _SweptReplicates(Selection):
    """Whatever needs more than the two areas comes from counters, which are then filled."""

    columns = 1

    def __init__(self, rows: KeptRows, count: Callable[[], Groups]) -> None:
        self._rows, self._counted = rows, cache(count)
        self._blocks: SweptBlocks | None = None

    def from_blocks(
        self, read: Callable[[Blocks], Sequence[Array]], by_rows: bool, align: Align | None = None
    ) -> list[Array]:
        groups = self._counted  # the blocks must not refer back to this, or neither would be freed

        def counted() -> Blocks:
            return groups().from_blocks(lambda blocks: blocks, by_rows)

        if self._blocks is None:
            self._blocks = SweptBlocks(self._rows.swept(by_block=True), counted, by_rows)
        return list(read(self._blocks))

    def from_each_slices_blocks(self, read: Callable[[Blocks], T], by_rows: bool) -> Iterator[T]:
        return Selection(self._counted()).from_each_slices_blocks(read, by_rows)

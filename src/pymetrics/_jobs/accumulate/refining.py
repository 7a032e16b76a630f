"""Making bounded curves right by reading their rows again; `curves/refining` has the plan.

Scores may also cluster too tightly for the cells of the jackknife's blocks. A further pass then
counts each score's rank among cuts that the refined curve gives. Ranks order the rows as the scores
do, so the metrics of a curve vary between the blocks as they should.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.blocks import BLOCK_POINTS
from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter
from pymetrics._counters.jackknife import Jackknife
from pymetrics._counters.saved.format import Saved, pack
from pymetrics._counters.state import read_saved
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import IGNORED, Rules
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.options import Label
from pymetrics._jobs.accumulate.accumulator import Rows
from pymetrics._results.counts import Counts
from pymetrics._runtime import locks

CurveId = tuple[str | None, int]  # a slice's key or None for all rows, and a column of scores

_NO_CURVE = _NO_CELL = 2**32 - 1
# A pass shares this many points among a curve's wide cells, by each class's weight in them.
_POINTS_PER_PASS = 2 * DEFAULT_POINTS
_LEAST_POINTS = 16


class WideCells(NamedTuple):
    """Of several curves, one after the other. Those of curve c start at `starts[c]`."""

    starts: list[int]
    places: NDArray[np.uint64]  # within their curve
    spans: Floats
    points: list[int]

    @staticmethod
    def join(by_curve: Sequence[tuple[NDArray[np.uint64], Floats, Floats]]) -> WideCells:
        """From what `wide_cells()` gave for each curve, none of which is empty."""
        places, spans, shares = zip(*by_curve, strict=True)
        points = [_POINTS_PER_PASS * (share / share.sum()) for share in shares]
        return WideCells(
            np.cumsum([0, *map(len, places)]).tolist(),
            np.concatenate(places),
            np.concatenate(spans),
            np.concatenate(points).clip(_LEAST_POINTS).astype(int).tolist(),
        )


class WideRows:
    """What a further pass counts: a bounded curve for the rows of each wide cell of some curves."""

    def __init__(
        self, ids: Sequence[CurveId], cells: WideCells, ignore_label: Label | None
    ) -> None:
        self.ids, self._cells, self._ignore_label = ids, cells, ignore_label
        self._reading = Rules.for_labels(None, None if ignore_label is None else IGNORED)
        self._map = _core.CellMap(cells.starts, cells.spans)
        self._state = _core.CurveState(cells.points)
        self._lock = locks.new_lock()
        # A row is in the curve of its slice and in that of all rows, so those are counted apart.
        self._curves: dict[tuple[int, bool], dict[str | None, int]] = defaultdict(dict)
        for number, (key, column) in enumerate(ids):
            self._curves[column, key is None][key] = number

    def empty(self) -> WideRows:
        return WideRows(self.ids, self._cells, self._ignore_label)

    def update(self, given: Rows) -> None:
        for (column, of_all_rows), wanted in self._curves.items():
            rows = of_column(given, column, self._ignore_label)
            (labels, scores), keys = rows.arrays, rows.groups.values
            numbers = [wanted.get(None if of_all_rows else key, _NO_CURVE) for key in keys]
            curves = np.broadcast_to(rows.groups.look_up(numbers, np.uint32), len(scores))
            cells = self._map.locate(
                np.ascontiguousarray(scores, np.float64), np.ascontiguousarray(curves)
            )
            at = np.flatnonzero(cells != _NO_CELL)
            weights = None if rows.weights is None else rows.weights[at]
            batch = self._reading.read(labels[at], scores[at], weights)
            by_cell = cells[at], None, len(self._cells.points)
            with self._lock:
                batch.run(self._state.update_groups, -1, by_cell, None, None)

    def merge(self, other: WideRows) -> None:
        with locks.both(self._lock, other._lock):
            self._state.merge(other._state)

    def spliced_into(self, curve: _core.RefinedCurve, number: int) -> _core.RefinedCurve | None:
        """None unless these rows are those that the curve's wide cells hold."""
        first, end = self._cells.starts[number : number + 2]
        with self._lock:
            return curve.spliced(self._cells.places[first:end], self._state, first)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            stored = self._state.store(np.arange(self._state.groups, dtype=np.uint32))
            state = pack(Saved.of_core("CellCurves", stored))
        return WideRows, (self.ids, self._cells, self._ignore_label), state

    def __setstate__(self, state: bytes) -> None:
        read_saved(state, lambda saved: saved.restore_into(self._state))


def thinned(curve: _core.RefinedCurve) -> _core.RefinedCurve:
    """With as few points as keep it right."""
    fewer = (curve.thinned(points) for points in (DEFAULT_POINTS // 2, DEFAULT_POINTS))
    return next((thin for thin in fewer if thin.fine_enough()), curve)


def ranked_blocks() -> Jackknife:
    return Jackknife(CurveCounter(max_points=BLOCK_POINTS, ignore_label=IGNORED))


def cuts_of(counts: Counts) -> Floats:
    """Ascending, and evenly along each class's weight; also close together at the top, which
    decides the average precision."""
    each, places = BLOCK_POINTS // 4, []
    for above in (counts.tp, counts.fp):
        if total := above.max():
            shares = np.append(np.linspace(0, 1, each), np.geomspace(1e-7, 1, each - 1))
            places.append(np.searchsorted(-above, -total * shares).clip(max=len(above) - 1))
    return np.unique(counts.thresholds[np.concatenate(places)])


def of_column(rows: Rows, column: int, ignore_label: Label | None) -> Rows:
    """With one score a row: of one class against the rest, one label, or past those all labels."""
    labels, scores = rows.arrays
    if scores.ndim == 1:
        return rows
    if labels.ndim == 1:
        is_class = np.where(labels == ignore_label, IGNORED, labels == column)
        return rows._replace(labels=is_class, predictions=scores[:, column])
    if column < scores.shape[1]:
        return rows._replace(labels=labels[:, column], predictions=scores[:, column])

    def for_each_label(values: Array) -> Array:
        return np.tile(values, column) if values.ndim else values

    weights, units = (None if v is None else for_each_label(v) for v in (rows.weights, rows.units))
    groups = Categories(for_each_label(rows.groups.codes), rows.groups.values)
    return Rows(labels.ravel("F"), scores.ravel("F"), weights, groups, units)


class RankedRows:
    """What the pass for the blocks counts."""

    def __init__(
        self, cuts: Mapping[CurveId, Floats], inclusive: bool, ignore_label: Label | None
    ) -> None:
        self._cuts, self._inclusive, self._ignore_label = cuts, inclusive, ignore_label
        self.counters = {which: ranked_blocks() for which in cuts}

    def empty(self) -> RankedRows:
        return RankedRows(self._cuts, self._inclusive, self._ignore_label)

    def update(self, given: Rows) -> None:
        numbers = {key: number for number, key in enumerate(given.groups.values)}
        for (key, column), cuts in self._cuts.items():
            if key is None or key in numbers:
                rows = of_column(given, column, self._ignore_label)
                assert rows.units is not None
                labels, scores = rows.arrays
                codes = np.broadcast_to(rows.groups.codes, len(scores))
                at = slice(None) if key is None else np.flatnonzero(codes == numbers[key])
                weights = None if rows.weights is None else rows.weights[at]
                ranks = cuts.searchsorted(scores[at], "right" if self._inclusive else "left")
                self.counters[key, column].update(
                    labels[at], ranks.astype(np.float32), weights, rows.units[at]
                )

    def merge(self, other: RankedRows) -> None:
        for which, counter in self.counters.items():
            counter.merge(other.counters[which])

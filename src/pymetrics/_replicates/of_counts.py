"""The replicates of counts at thresholds, and of curves."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._replicates.by_block import Blocks
from pymetrics._results.bounded import Bounded
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import Replicates, without_each

# Past these, so much of an area lies within the blocks' cells that its variance looks too small.
_WIDEST_GAPS = {"roc_auc": 0.02, "average_precision": 0.1}
_MOST_CANDIDATES, _MOST_ROWS_OF_FINER_CURVES = 4096, 10_000


class ThresholdBlocks(Blocks):
    _state: _core.ThresholdState

    @cached_property
    def _table(self) -> Floats:
        """By count, group, threshold and block."""
        counts = self._state.counts_of(self._in_blocks.ravel())
        shape = len(self._groups), self.size, *counts.shape[1:]
        return np.ascontiguousarray(counts.reshape(shape).transpose(2, 0, 3, 1))

    @cached_property
    def _rest(self) -> Floats:
        return without_each(self._table)

    def class_weights(self) -> Floats:
        tp, fp, fn, tn = self._table[:, :, :1].sum(axis=2)
        return np.stack([fp + tn, tp + fn], axis=1)

    def without_each(self, index: int) -> Iterator[Counts]:
        for table in np.moveaxis(self._rest[:, index], -1, 0):
            yield _Quiet._of(self._options["thresholds"], table.copy(), self._options["inclusive"])

    def replicates(self, metric: Metric) -> Replicates:
        if "threshold" in metric.needs:
            return self.of_counts(metric, self._table, self._rest)
        return super().replicates(metric)

    def near(self, threshold: float) -> tuple[Floats, Array]:
        place = np.abs(self._options["thresholds"] - threshold).argmin()
        is_exact = self._options["thresholds"][place] == threshold
        return self._table[:, :, place], np.full(len(self._groups), is_exact)

    def candidates(self) -> tuple[Floats, Floats]:
        order = np.argsort(self._options["thresholds"], kind="stable")[::-1]
        return self._options["thresholds"][order], self._table[:, 0, order]


class _Quiet(Counts):
    """Only the metric of all rows should warn of its bounds."""

    __slots__ = ()

    def _reported(self, bounded: Bounded, name: str, widest_gap: float = 0) -> float:
        return float(bounded.value)

    def _hidden_corners(self) -> list[Counts]:
        return []


class CurveBlocks(Blocks):
    _state: _core.CurveState

    @cached_property
    def _areas(self) -> Floats:
        return _core.block_areas(self._state, self._in_blocks)

    def class_weights(self) -> Floats:
        return self._areas[:, 2 * self.size : 4 * self.size].reshape(-1, 2, self.size)

    def is_coarse(self, area: str = "roc_auc") -> Array:
        return self._areas[:, 4 * self.size + [*_WIDEST_GAPS].index(area)] > _WIDEST_GAPS[area]

    def near(self, threshold: float) -> tuple[Floats, Array]:
        tables, thresholds = [], []
        for index in range(len(self._groups)):
            cells, blocks, *weights, ends = self._cells(index)
            inclusive = self._options["inclusive"]
            place = ends.searchsorted(threshold, "left" if inclusive else "right") - (not inclusive)
            sides = (cells >= place) * self.size + blocks
            by_side = [np.bincount(sides, of_class, 2 * self.size) for of_class in weights]
            tables.append(_swept(np.reshape(by_side, (2, 2, self.size)))[:, 1])
            thresholds.append(ends[place])
        return np.stack(tables, axis=1), np.equal(thresholds, threshold)

    def _cells(self, index: int) -> tuple[Array, Array, Floats, Floats, Floats]:
        """Each entry's cell, block, negatives and positives, and the ascending thresholds."""
        cells, blocks, negatives, positives, least, greatest = _core.block_cells(
            self._state, self._in_blocks[index : index + 1]
        )
        ends = (
            np.append(least, np.inf) if self._options["inclusive"] else np.append(-np.inf, greatest)
        )
        return cells, blocks, negatives, positives, ends

    def without_each(self, index: int) -> Iterator[Counts]:
        cells, blocks, *weights, thresholds = self._cells(index)
        for block in range(self.size):
            by_cell = [
                np.bincount(cells, side * (blocks != block), len(thresholds) - 1)
                for side in weights
            ]
            yield _Quiet._of(
                thresholds, _swept(np.array(by_cell)), self._options["inclusive"], (None, False)
            )

    def replicates(self, metric: Metric) -> Replicates:
        if "threshold" in metric.needs:
            if len(self._groups) > 1:
                raise ValueError("each curve has its own thresholds; use a ThresholdCounter")
            return self.of_counts(metric, self._by_block()[1][:, None])
        if (name := metric.name) not in _WIDEST_GAPS:
            return super().replicates(metric)
        place = [*_WIDEST_GAPS].index(name)
        is_coarse = self.is_coarse(name)[:, None]
        others = np.where(
            is_coarse, np.nan, self._areas[:, place * self.size : (place + 1) * self.size]
        )
        return self.on_sample(others, metric.sample)

    def _by_block(self, most: int | None = None) -> tuple[Floats, Floats]:
        cells, blocks, *weights, thresholds = self._cells(0)
        last = len(thresholds) - 1
        if most and last > most:
            from_top = np.append(np.geomspace(1, last, most // 2), np.linspace(0, last, most // 2))
            kept = np.unique(last - np.rint(from_top).astype(np.intp))
            cells, thresholds = np.searchsorted(kept, cells, "right") - 1, thresholds[kept]
        size = (len(thresholds) - 1) * self.size
        by_cell = [np.bincount(cells * self.size + blocks, side, size) for side in weights]
        return thresholds, _swept(np.reshape(by_cell, (2, -1, self.size)))

    def candidates(self) -> tuple[Floats, Floats]:
        thresholds, table = self._by_block(_MOST_CANDIDATES)
        return thresholds[::-1], table[:, ::-1]


def _swept(by_cell: Floats) -> Floats:
    """tp, fp, fn and tn around each cell, from its negatives and positives."""
    table = np.zeros((4, by_cell.shape[1] + 1, *by_cell.shape[2:]))
    table[1::-1, :-1] = by_cell[:, ::-1].cumsum(axis=1)[:, ::-1]
    table[:1:-1, 1:] = by_cell.cumsum(axis=1)
    return table


class SweptBlocks(CurveBlocks):
    """From a sweep of kept rows, which gives only the areas. `counted` gives all else."""

    size = _core.BLOCKS

    def __init__(self, swept: Floats, counted: Callable[[], Blocks], by_rows: bool) -> None:
        self._areas, self._rows = np.split(swept, [-self.size], axis=1)
        self._counted, self._by_rows = counted, by_rows

    def near(self, threshold: float) -> tuple[Floats, Array]:
        return self._counted().near(threshold)

    def replicates(self, metric: Metric) -> Replicates:
        if metric.name in _WIDEST_GAPS:
            return super().replicates(metric)
        return self._counted().replicates(metric)


def pays_for_finer_blocks(metric: Metric | None, rows: int) -> bool:
    """Of a curve. Any metric but an area, and any function, takes a curve without each block."""
    return rows <= _MOST_ROWS_OF_FINER_CURVES or (
        metric is not None and metric.name in _WIDEST_GAPS
    )

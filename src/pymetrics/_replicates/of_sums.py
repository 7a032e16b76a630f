"""The replicates of calibration, means and rankings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Floats, Indices
from pymetrics._replicates.by_block import Blocks, Split
from pymetrics._results.calibration import Calibration, Sums
from pymetrics._results.mean import Mean
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import Replicates, most_bias_of_magnitudes, without_each


class CalibrationBlocks(Blocks):
    _state: _core.CalibrationState

    @cached_property
    def _table(self) -> Floats:
        """By sum, group, bin and block."""
        sums = self._state.sums_of(self._in_blocks.ravel())
        shape = len(self._groups), self.size, *sums.shape[1:]
        return np.ascontiguousarray(sums.reshape(shape).transpose(3, 0, 2, 1))

    @cached_property
    def _totals_without_each(self) -> Sums:
        return Sums(*without_each(self._table.sum(axis=2)))

    def class_weights(self) -> Floats:
        return np.asarray(self._table[:2].sum(axis=2).swapaxes(0, 1))

    def without_each(self, index: int) -> Iterator[Calibration]:
        for table in np.moveaxis(without_each(self._table[:, index]), -1, 0):
            yield Calibration._of(self._options["edges"], table.copy())

    def replicates(self, metric: Metric) -> Replicates:
        if not needs_bins(metric):
            replicates = self.on_sample(metric.of(self._totals_without_each), metric.sample)
            is_infinite = Sums(*self._table).certain_and_wrong.any(axis=1)
            return replicates._replace(infinite_blocks=is_infinite.sum(axis=1))
        sums = Sums(*without_each(self._table))
        with np.errstate(all="ignore"):
            by_bin = (sums.positives - sums.probability) / sums.weight.sum(axis=1, keepdims=True)
        return super().replicates(metric)._replace(bias=most_bias_of_magnitudes(by_bin))


def needs_bins(metric: Metric) -> bool:
    """Whether a metric of calibration needs more than the sums over all bins."""
    return not hasattr(Sums, str(metric.method))


class MeanBlocks(Blocks):
    _state: _core.MeanState

    @cached_property
    def _table(self) -> Floats:
        """Means, totals and weights, by group and block."""
        sums = self._state.sums_of(self._in_blocks.ravel())
        return np.ascontiguousarray(sums.T).reshape(3, -1, self.size)

    @cached_property
    def _without_each(self) -> Floats:
        """By group and block: the mean, total and weight of the other blocks."""
        return self._state.without_each(self._in_blocks).reshape(-1, self.size, 3)

    def class_weights(self) -> Floats:
        return self._table[2, :, None]

    def without_each(self, index: int) -> Iterator[Mean]:
        return (Mean._of(*sums) for sums in self._without_each[index].tolist())

    def replicates(self, metric: Metric) -> Replicates:
        others = metric.of(Mean._of(*np.moveaxis(self._without_each, -1, 0))).copy()
        replicates = self.on_sample(others, "all rows", is_proportion=bool(metric.denominator))
        return replicates._replace(infinite_blocks=np.isinf(self._table[0]).sum(axis=1))


class RankingBlocks(MeanBlocks):
    """Its sample is the queries for which one metric is defined: by default, the first."""

    def __init__(self, split: Split, groups: Indices, by_rows: bool, place: int = 1) -> None:
        """`place` is that of the metric among each block's means."""
        super().__init__(split, groups, by_rows)
        self._ranking, self._state = split.blocks, split.blocks.means
        self._in_blocks = self._in_blocks * np.uint32(self._ranking.width) + np.uint32(place)

    @cached_property
    def _rows(self) -> Floats:
        return np.asarray(self._state.rows_by_group()[self._in_blocks], np.float64)

    def without_each(self, index: int) -> Iterator[Any]:
        group, places = self._groups[index : index + 1], range(self._ranking.width)
        each = [RankingBlocks(self._split, group, self._by_rows, place) for place in places]
        means = np.transpose([one._without_each[0, :, 0] for one in each])
        rows = np.transpose([without_each(one._rows[0]) for one in each]).astype(np.int64)
        return map(self._ranking.result, means.tolist(), rows.tolist())

    def replicates(self, metric: Metric) -> Replicates:
        place = 1 + self._ranking.metrics.index(metric.name)
        of_metric = RankingBlocks(self._split, self._groups, self._by_rows, place)
        return of_metric.on_sample(
            of_metric._without_each[..., 0].copy(), "all rows", bool(metric.denominator)
        )

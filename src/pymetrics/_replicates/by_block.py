"""From a state's blocks to a metric's jackknife replicates, for many groups at once.

Hold the state's lock. In all arrays here, the group is the first axis and the block the last.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._results.bounded import Bounded
from pymetrics._results.by_threshold import OperatingPoint
from pymetrics._results.calibration import Calibration, Sums
from pymetrics._results.choosing import Goal
from pymetrics._results.confusion import Abstaining, Confusion
from pymetrics._results.counts import Counts
from pymetrics._results.mean import Mean
from pymetrics._results.metrics import Formula, Metric, metric_named
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import (
    MIN_UNITS,
    Measurement,
    Replicates,
    effective_sample_size,
    most_bias_of_magnitudes,
    sum_of_products,
    without_each,
)
from pymetrics._stats.safe_threshold import safe_thresholds

# Past these, so much of an area lies within the blocks' cells that its variance looks too small.
_WIDEST_GAPS = {"roc_auc": 0.02, "average_precision": 0.1}
_MOST_CANDIDATES, _MOST_ROWS_OF_FINER_CURVES = 4096, 10_000
# Leaving out a whole block removes whole small classes, which overstates their average's standard
# error by an eighth. With this part of it, that matched the spread among simulated samples.
_PART_LEFT_OUT = 0.75


Indices = NDArray[np.uint32]
Align = Callable[[Confusion], Confusion]


class Split(Protocol):
    """A counter's state with `size` blocks in each group. A place numbers a block among all."""

    kind: str
    sources: tuple[str, ...]
    size: int
    by_unit: bool | None
    blocks: Any  # the `KernelState` of that kind, with a group for each place

    @property
    def settings(self) -> Mapping[str, Any]: ...

    @property
    def finer(self) -> Split | None: ...

    def rows_by_block(self) -> NDArray[np.uint64]: ...

    def read(self, group: int) -> Any: ...

    def read_block(self, place: int) -> Any: ...

    def read_together(self, places: Indices) -> Any: ...


class Blocks:
    """Serves any kind of counter, where the subclasses are faster and know their weights.

    `by_rows` says that the units are the rows themselves.
    """

    def __init__(self, split: Split, groups: Indices, by_rows: bool) -> None:
        self._split, self._groups, self._by_rows = split, groups, by_rows
        self.size, self._state, self._options = split.size, split.blocks, split.settings
        self._in_blocks = groups[:, None] * np.uint32(self.size) + np.arange(self.size, dtype="u4")

    def class_weights(self) -> Floats:
        """By group, true class and block."""
        return self._rows[:, None]

    def without_each(self, index: int) -> Iterator[Any]:
        """The counts of one of the groups without each block."""
        places = self._in_blocks[index]
        return (self._split.read_together(places[places != place]) for place in places)

    def of_formula(self, formula: Formula) -> Floats:
        others = [list(map(formula, self.without_each(at))) for at in range(len(self._groups))]
        return np.moveaxis(np.array(others, np.float64), 1, -1)

    def replicates(self, metric: Metric) -> Replicates:
        others = self.of_formula(metric.of)
        others[self.is_coarse()] = np.nan
        return self.on_sample(others, metric.sample)

    def is_coarse(self, area: str = "roc_auc") -> Array:
        """By group."""
        return np.zeros(len(self._groups), bool)

    @cached_property
    def _rows(self) -> Floats:
        """By group and block."""
        return self._split.rows_by_block()[self._groups].astype(np.float64)

    @cached_property
    def _is_unweighted(self) -> Array:
        return np.asarray((self.class_weights().sum(axis=1) == self._rows).all(axis=1))

    @cached_property
    @np.errstate(all="ignore")
    def _of_all_rows(self) -> tuple[Floats, Floats]:
        """Σw, and an estimate of Σw² / (Σw)²."""
        weights = self.class_weights().sum(axis=1)
        whole, rows = weights.sum(axis=1), self._rows.sum(axis=1)
        excess = weights / whole[:, None] - self._rows / rows[:, None]
        return whole, 1 / rows + sum_of_products(excess, excess) * self.size / (self.size - 1)

    @np.errstate(all="ignore")
    def _row_weight(self, weights: Floats, effective_n: Floats) -> Floats:
        """Σw² / Σw over the rows that make up `weights`, or 0 if there are none.

        No state has Σw², so this is the lesser of two estimates that err upwards: the weight of a
        typical unit, and the Σw² of all rows, which shows in how the blocks' mean weights vary.
        """
        total = weights.sum(axis=-1)
        whole, squares, is_unweighted = (
            by_group.reshape(-1, *[1] * (total.ndim - 1))
            for by_group in (*self._of_all_rows, self._is_unweighted)
        )
        typical = np.minimum(total / effective_n, whole * (squares * whole / total))
        return np.where(total > 0, np.where(is_unweighted, 1, typical), 0)

    @cached_property
    def _class_sizes(self) -> tuple[Floats, Floats]:
        """By group and true class: the effective sample size, and a typical row's weight."""
        effective_n = effective_sample_size(self.class_weights())
        return effective_n, self._row_weight(self.class_weights(), effective_n)

    @np.errstate(all="ignore")
    def _with_sample_size(
        self,
        others: Floats,
        weights: Floats,
        heaviest: Floats | float = 0,
        is_proportion: bool = False,
    ) -> Replicates:
        """`heaviest` is the weight of a typical row of any class that could yet join `weights`."""
        effective_n = effective_sample_size(weights)
        total, typical = weights.sum(axis=-1), self._row_weight(weights, effective_n)
        kish = total / typical, total / np.maximum(typical, heaviest)
        is_binomial = self._is_unweighted & self._by_rows & is_proportion
        rows, is_binomial = (_for_each(fact, others) for fact in (self._rows.sum(1), is_binomial))
        return Replicates.of(others, weights, effective_n, *kish, rows, self._by_rows, is_binomial)

    def _sample(self, kind: str) -> Floats:
        """By group and block."""
        weights = self.class_weights()
        if kind == "all rows":
            return np.asarray(weights.sum(axis=1))
        if kind == "positives":
            return weights[:, -1]
        sizes = self._class_sizes[0] if kind == "each class" else weights.sum(axis=-1)
        return np.asarray(weights[np.arange(len(weights)), sizes.argmin(axis=1)])

    def on_sample(self, others: Floats, kind: str, is_proportion: bool = False) -> Replicates:
        """Of a metric that rests on the rows that `Metric.sample` names."""
        weights = self._sample(kind).reshape(-1, *[1] * (others.ndim - 2), self.size)
        heaviest = self._class_sizes[1].max(axis=1, initial=0) * (kind != "each class")
        return self._with_sample_size(others, weights, _for_each(heaviest, others), is_proportion)

    def _of_rate(
        self, metric: Metric, others: Floats, table: Floats, negative: Floats, positive: Floats
    ) -> Replicates:
        """`table` has tp, fp, fn and tn by block. The last two are the weights of typical rows."""
        times = metric.denominator or (0, 0, 0, 0)
        weights: Any = sum(n * counts for n, counts in zip(times, table, strict=True) if n)
        heaviest = np.maximum(positive * max(times[::2]), negative * max(times[1::2]))
        replicates = self._with_sample_size(
            others, weights, heaviest, is_proportion=max(times) == 1
        )
        # Only right answers improve it, and their class may have the lighter rows.
        right = np.maximum(positive * times[0], negative * times[3])
        with np.errstate(all="ignore"):
            of_right = np.where(right > 0, weights.sum(axis=-1) / right, 0)
        return replicates._replace(kish=np.maximum(replicates.kish, of_right))

    def of_counts(self, metric: Metric, table: Floats, rest: Floats | None = None) -> Replicates:
        """`table` is by count, group, threshold and block, and `rest` is that without each."""
        others = of_table(metric, without_each(table) if rest is None else rest)
        if not metric.denominator:
            return self.on_sample(others, metric.sample)
        return self._of_rate(metric, others, table, *self._class_sizes[1].T[..., None])

    def candidates(self) -> tuple[Floats, Floats]:
        """Of the one group: thresholds that fall, and the counts at them by block."""
        raise NotImplementedError

    def near(self, threshold: float) -> tuple[Floats, Array]:
        """The counts by group and block at the nearest known threshold, and whether that is it."""
        raise NotImplementedError

    def safest_point(self, goal: Goal, confidence: float) -> OperatingPoint | None:
        thresholds, by_block = self.candidates()
        if not len(thresholds):
            return None
        table = by_block.sum(axis=-1)

        def measure(name: str) -> Measurement:
            metric = metric_named(name, "threshold")
            replicates = self.of_counts(metric, by_block[:, None])
            return Measurement(of_table(metric, table)[None], metric.scale, replicates).at(0)

        safe = safe_thresholds(table, measure, goal[2:], confidence)
        counts = Counts._of(thresholds.copy(), table, self._options["inclusive"])
        return goal.best_point(counts, safe)


def of_table(metric: Metric, table: Floats) -> Floats:
    """From tp, fp, fn and tn along the first axis, in the shape of the other axes."""
    flat = table.reshape(4, -1)
    return np.reshape(metric.of(Counts._of(flat[0], flat, False)), table.shape[1:])


def _for_each(of_groups: Array, others: Floats) -> Array:
    return of_groups.reshape(-1, *[1] * (others.ndim - 2))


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


def pays_for_finer_blocks(metric: Metric | None, rows: int) -> bool:
    """Of a curve. Any metric but an area, and any function, takes a curve without each block."""
    return rows <= _MOST_ROWS_OF_FINER_CURVES or (
        metric is not None and metric.name in _WIDEST_GAPS
    )


def needs_bins(metric: Metric) -> bool:
    """Whether a metric of calibration needs more than the sums over all bins."""
    return not hasattr(Sums, str(metric.method))


class MeanBlocks(Blocks):
    @property
    def _means(self) -> tuple[_core.MeanState, Indices]:
        """With their places, by group and block."""
        return self._state, self._in_blocks

    @cached_property
    def _table(self) -> Floats:
        """Means, totals and weights, by group and block."""
        state, places = self._means
        sums = state.sums_of(places.ravel())
        return np.ascontiguousarray(sums.T).reshape(3, -1, self.size)

    @cached_property
    def _without_each(self) -> Floats:
        """By group and block: the mean, total and weight of the other blocks."""
        state, places = self._means
        return state.without_each(places).reshape(-1, self.size, 3)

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

    _place = 1  # among each block's means

    def _of_mean(self, place: int) -> RankingBlocks:
        twin = RankingBlocks(self._split, self._groups, self._by_rows)
        twin._place = place
        return twin

    @property
    def _means(self) -> tuple[_core.MeanState, Indices]:
        core = self._state
        return core.means, self._in_blocks * np.uint32(core.width) + np.uint32(self._place)

    @cached_property
    def _rows(self) -> Floats:
        state, places = self._means
        return state.rows_by_group()[places].astype(np.float64)

    def without_each(self, index: int) -> Iterator[Any]:
        group = RankingBlocks(self._split, self._groups[index : index + 1], self._by_rows)
        each = list(map(group._of_mean, range(self._state.width)))
        means = np.transpose([one._without_each[0, :, 0] for one in each])
        rows = np.transpose([without_each(one._rows[0]) for one in each]).astype(np.int64)
        return map(self._state.result, means.tolist(), rows.tolist())

    def replicates(self, metric: Metric) -> Replicates:
        of_metric = self._of_mean(1 + self._state.metrics.index(metric.name))
        return of_metric.on_sample(
            of_metric._without_each[..., 0].copy(), "all rows", bool(metric.denominator)
        )


class ConfusionBlocks(Blocks):
    """`align` gives a block's confusion the classes that the metrics should have."""

    def __init__(self, split: Split, groups: Indices, by_rows: bool, align: Align) -> None:
        super().__init__(split, groups, by_rows)
        self._confusions = [
            [align(split.read_block(at)) for at in places] for places in self._in_blocks.tolist()
        ]
        tables = np.array([[block._table for block in group] for group in self._confusions])
        self._table = np.ascontiguousarray(tables.transpose(2, 0, 3, 1))  # by sum, group and class
        self._classes = self._confusions[0][0].classes
        self._without_each: dict[int, list[Confusion]] = {}

    def class_weights(self) -> Floats:
        return np.asarray(self._table[3])

    def _sample(self, kind: str) -> Floats:
        weights = self.class_weights()
        if kind == "all rows" or weights.shape[1] < 2:
            return super()._sample("all rows")
        is_rarer = np.arange(weights.shape[1]) != weights.sum(axis=-1).argmax(axis=1)[:, None]
        return np.asarray((weights * is_rarer[..., None]).sum(axis=1))

    def on_sample(self, others: Floats, kind: str, is_proportion: bool = False) -> Replicates:
        if kind != "each class":
            return super().on_sample(others, kind, is_proportion)
        by_class = self._with_sample_size(self.class_weights(), self.class_weights())
        macro = average_of(others, by_class, self.class_weights(), "macro")
        # The error size of ½ is that of an average over two classes.
        return macro._replace(kish=macro.kish / 2, least_kish=macro.least_kish / 2)

    def _stack_without(self, part: float) -> Confusion:
        """By group and block: all rows but that part of the block."""
        table = without_each(self._table) + (1 - part) * self._table
        return Confusion._stack(self._classes, table.swapaxes(2, 3))

    @cached_property
    def _stack(self) -> Confusion:
        return self._stack_without(1)

    def without_each(self, index: int) -> Iterator[Confusion]:
        if index not in self._without_each:
            self._without_each[index] = self._with_pairs(index)
        return iter(self._without_each[index])

    def _with_pairs(self, index: int) -> list[Confusion]:
        classes, confusions = self._classes, self._confusions[index]
        keys = [truth * len(classes) + guess for truth, guess, _ in (c._pairs for c in confusions)]
        pairs = np.unique(np.concatenate(keys))
        by_block = np.zeros((len(pairs), self.size))
        for block, confusion in enumerate(confusions):
            by_block[pairs.searchsorted(keys[block]), block] = confusion._pairs[2]
        truth, predicted = np.divmod(pairs, max(len(classes), 1))
        kind = Abstaining if Abstaining in map(type, confusions) else Confusion
        tables, weights = self._stack._table[:, index], without_each(by_block)
        return [
            kind._of(classes, tables[:, block].copy(), (truth, predicted, weights[:, block]))
            for block in range(self.size)
        ]

    def averaged(self, metric: Metric, by_class: Replicates, average: str) -> Replicates:
        """Of a metric that has a value for each class."""

        def of(stack: Confusion) -> Floats:
            means: Floats = stack._average(metric.of(stack), average, metric.undefined_in_average)
            return means

        mean = average_of(of(self._stack), by_class, self.class_weights(), average)
        has_small_classes = (mean.class_n < MIN_UNITS) & (mean.effective_n >= MIN_UNITS)
        if not has_small_classes.any():
            return mean
        value = of(self._stack_without(0))[:, :1]
        damped = value + (of(self._stack_without(_PART_LEFT_OUT)) - value) / _PART_LEFT_OUT
        others = np.where(has_small_classes[:, None], damped, mean.leave_one_out)
        return mean._replace(leave_one_out=others)

    def replicates(self, metric: Metric) -> Replicates:
        if "class" not in metric.needs:
            is_accuracy = metric.method == "accuracy"
            others = metric.of(self._stack) if is_accuracy else self.of_formula(metric.of)
            kind = "all rows" if metric.denominator else metric.sample
            return self.on_sample(others, kind, is_proportion=bool(metric.denominator))
        others, weights = metric.of(self._stack).swapaxes(1, 2), self.class_weights()
        heaviest = self._class_sizes[1].max(axis=1, keepdims=True, initial=0)
        if not metric.denominator:
            return self._with_sample_size(others, weights, heaviest)
        true_negatives = weights.sum(axis=1, keepdims=True) - weights - self._table[1]
        table = np.stack([*self._table[:3], np.maximum(true_negatives, 0)])
        return self._of_rate(metric, others, table, heaviest, self._class_sizes[1])


@np.errstate(all="ignore")
def average_of(others: Floats, by_class: Replicates, support: Floats, average: str) -> Replicates:
    """Of each group's macro or weighted average. `support` is by group, class and block.

    A few rare classes widen a macro average's interval, and only if most are rare is there none.
    """
    weights, totals = support.sum(axis=1), support.sum(axis=2)
    is_defined = by_class.kish > 0
    shares = totals if average == "weighted" else is_defined
    scaled_by = shares.sum(axis=1, keepdims=True) / shares
    kish = [
        (size * scaled_by).min(axis=1, initial=np.inf, where=(totals > 0) & is_defined)
        for size in (by_class.kish, by_class.least_kish)
    ]
    effective_n = class_n = effective_sample_size(weights)
    if average == "macro" and totals.any():
        sizes = np.sort(np.where(totals > 0, effective_sample_size(support), np.inf))
        medians = sizes[np.arange(len(sizes)), np.count_nonzero(totals, axis=1) // 2]
        class_n = np.where(totals.any(axis=1), medians, effective_n)
    rows, infinite = (a.max(axis=1, initial=0) for a in (by_class.rows, by_class.infinite_blocks))
    sample = effective_n, *kish, rows, by_class.by_rows.any(axis=1), False
    return Replicates.of(others, weights, *sample, class_n=class_n, infinite_blocks=infinite)


_BY_KIND: dict[str, type[Blocks]] = {
    "ThresholdCounter": ThresholdBlocks,
    "CurveCounter": CurveBlocks,
    "CalibrationCounter": CalibrationBlocks,
    "MeanCounter": MeanBlocks,
    "RankingCounter": RankingBlocks,
}


def blocks_of(
    core: Split,
    groups: Sequence[int] | Indices,
    by_rows: bool,
    align: Align | None = None,
    finest: bool = False,
) -> Blocks:
    indices, split = np.asarray(groups, np.uint32), core.finer if finest and core.finer else core
    if core.kind != "ConfusionCounter":
        return _BY_KIND.get(core.kind, Blocks)(split, indices, by_rows)
    if align is None:
        classes = core.read(int(indices[0])).classes
        places = {name: place for place, name in enumerate(classes)}
        align = partial(Confusion._among, classes=classes, place_of=places.__getitem__)
    return ConfusionBlocks(split, indices, by_rows, align)

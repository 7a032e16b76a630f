"""From a state's blocks to a metric's jackknife replicates, for many groups at once.

Hold the state's lock. In this package, an array's first axis is the group and its last the block.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.arrays import Array, Floats, Indices
from pymetrics._results.by_threshold import OperatingPoint
from pymetrics._results.choosing import Goal
from pymetrics._results.confusion import Confusion
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import Formula, Metric, metric_named
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import (
    Measurement,
    Replicates,
    effective_sample_size,
    sum_of_products,
    without_each,
)
from pymetrics._stats.safe_threshold import safe_thresholds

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

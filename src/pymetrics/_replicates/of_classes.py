"""The replicates of confusions, and of averages over classes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pymetrics._inputs.arrays import Floats, Indices
from pymetrics._replicates.by_block import Align, Blocks, Split
from pymetrics._results.confusion import Abstaining, Confusion
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import MIN_UNITS, Replicates, effective_sample_size, without_each

# Leaving out a whole block removes whole small classes, which overstates their average's standard
# error by an eighth. With this part of it, that matched the spread among simulated samples.
_PART_LEFT_OUT = 0.75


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

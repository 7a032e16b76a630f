"""A binary metric of each label, then its macro, weighted and micro average."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence

import numpy as np

from pymetrics._core import BLOCKS
from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.averages import as_averaged, as_columns, averages_of, side_by_side
from pymetrics._jobs.tasks.measuring import THRESHOLD, blocks, threshold_table
from pymetrics._results.metrics import Metric
from pymetrics._stats.jackknife import Measurement, without_each

AVERAGES = ("macro", "weighted", "micro")

Measure = Callable[[Slices, Metric], Measurement | None]


class _OfColumn(Slices):
    """One label, or all of them pooled, as the slices of a binary job."""

    def __init__(self, whole: Slices, column: int, is_pooled: bool) -> None:
        super().__init__(whole.state, whole.model, whole.slicing, whole.keys)
        self._whole: Slices = weakref.proxy(whole)  # which remembers this one
        self._column = column
        self.by_rows = whole.by_rows and not is_pooled  # a row's labels are not independent

    def _of(self, selection: Selection) -> Selection:
        return self.remember(selection, lambda: selection.of_column(self._column))

    def __getitem__(self, name: str) -> Selection:
        return self._of(self._whole[name])

    def finest(self, name: str, *alike: str) -> Selection:
        return self._of(self._whole.finest(name, *alike))


def columns_of(slices: Slices) -> Sequence[Slices]:
    """Each label, and then all pooled."""

    def each() -> list[Slices]:
        count = slices[THRESHOLD].columns
        return [_OfColumn(slices, column, column == count - 1) for column in range(count)]

    return slices.remember("columns", each)


def count_table(slices: Slices) -> Floats:
    """By count, slice and column."""
    tables = list(map(threshold_table, columns_of(slices)))
    return np.concatenate(tables or [np.zeros((4, len(slices.keys), 1))], axis=2)


def class_weights(slices: Slices, finest: bool = False) -> Floats:
    """The negatives and the positives, each by slice, label and block."""

    def read(column: Slices) -> Floats:
        selection = column.finest(blocks(THRESHOLD)) if finest else column[blocks(THRESHOLD)]
        return selection.from_blocks(lambda sums: [sums.class_weights()], column.by_rows)[0]

    def stack() -> Floats:
        return np.moveaxis(np.stack(list(map(read, columns_of(slices)[:-1])), axis=2), 1, 0)

    return slices.remember(("class weights", finest), stack)


def of_each_label(measure: Measure, slices: Slices, metric: Metric) -> Measurement | None:
    each = []
    for column in columns_of(slices):
        column.wanted = slices.wanted
        if (measured := measure(column, metric)) is None:
            return None
        each.append(measured.at((slice(None), 0)) if measured.value.ndim > 1 else measured)
    if not each:  # without rows, there are no labels either
        return Measurement(np.full((len(slices.keys), len(AVERAGES)), np.nan), metric.scale)
    labels, micro = (Measurement.joined(part, as_columns) for part in (each[:-1], each[-1:]))
    return Measurement.joined([labels, _averages(slices, metric, labels), micro], side_by_side)


@np.errstate(all="ignore")
def _averages(slices: Slices, metric: Metric, labels: Measurement) -> Measurement:
    tp, fp, fn, tn = count_table(slices)[..., :-1]
    counted = labels._replace(value=as_averaged(metric, labels.value, fp + tn, tp + fn))
    if not labels.replicates:
        return averages_of(counted, tp + fn)
    by_block = class_weights(slices, finest=labels.blocks != BLOCKS)
    others = as_averaged(metric, labels.replicates.leave_one_out, *without_each(by_block))
    counted = counted._replace(replicates=labels.replicates._replace(leave_one_out=others))
    return averages_of(counted, tp + fn, by_block[1])

"""A binary metric of each label, then its macro, weighted and micro average."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.measuring import (
    THRESHOLD,
    as_averaged,
    averaged_replicates,
    averages,
    blocks,
    side_by_side,
    stacked,
    threshold_table,
)
from pymetrics._results.metrics import Metric
from pymetrics._stats.jackknife import Measurement, Replicates, without_each

AVERAGES = ("macro", "weighted", "micro")

Measure = Callable[[Slices, Metric], Measurement | None]


class _OfColumn(Slices):
    """One label, or all of them pooled, as the slices of a binary job."""

    def __init__(self, whole: Slices, column: int, is_pooled: bool) -> None:
        super().__init__(whole.state, whole.model, whole.slicing, whole.keys)
        self._whole, self._column = whole, column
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
    tp, fp, fn, tn = count_table(slices)[..., :-1]

    def with_averages(columns: Sequence[Floats], averaged: Floats | None = None) -> Floats:
        table = np.stack(columns, axis=1)
        means = averages(table[:, :-1] if averaged is None else averaged, tp + fn)
        return np.column_stack([table[:, :-1], *means, table[:, -1]])

    values = np.stack([column.value for column in each[:-1]], axis=1)
    values = as_averaged(metric, values, fp + tn, tp + fn)
    measured = Measurement(with_averages([column.value for column in each], values), each[0].scale)
    if each[0].bounds:
        low, high = zip(*(column.bounds for column in each if column.bounds), strict=True)
        measured = measured._replace(bounds=(with_averages(low), with_averages(high)))
    if each[0].withheld is not None:
        withheld = with_averages([np.asarray(column.withheld, float) for column in each]) > 0
        shown = np.where(withheld, np.nan, measured.value)
        measured = measured._replace(value=shown, withheld=withheld)
    if replicates := [column.replicates for column in each if column.replicates]:
        measured = measured._replace(replicates=_with_averages(slices, metric, replicates, values))
    return measured


@np.errstate(all="ignore")
def _with_averages(
    slices: Slices, metric: Metric, each: Sequence[Replicates], values: Floats
) -> Replicates:
    labels, weights = stacked(each[:-1]), class_weights(slices)
    if weights.shape[-1] != labels.weights.shape[-1]:
        weights = class_weights(slices, finest=True)
    others, is_defined = (
        as_averaged(metric, labels.leave_one_out, *without_each(weights)),
        ~np.isnan(values),
    )
    counted = labels._replace(leave_one_out=others)
    means = averaged_replicates(counted, weights[1], labels.weights, is_defined)
    bias = averages(np.where(is_defined, labels.bias, np.nan), weights[1].sum(axis=2))
    means = means._replace(bias=np.nan_to_num(np.stack(bias, axis=1)))
    return side_by_side(labels, means, stacked(each[-1:]))

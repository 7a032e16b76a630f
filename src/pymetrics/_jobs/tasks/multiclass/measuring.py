"""Metrics of classes. Most have a value for each class, and then one for each average."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._io.columns import listing
from pymetrics._io.spelling import number_in
from pymetrics._jobs.accumulate.curves import CURVE
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.averages import AVERAGES, as_columns, averages_of, side_by_side
from pymetrics._jobs.tasks.measuring import blocks, bounded, curve_values, with_refined
from pymetrics._jobs.tasks.multiclass.order import CONFUSION, class_order, confusions
from pymetrics._replicates.by_block import Blocks
from pymetrics._replicates.of_classes import ConfusionBlocks
from pymetrics._replicates.of_counts import pays_for_finer_blocks
from pymetrics._results.confusion import Confusion
from pymetrics._results.metrics import Metric
from pymetrics._stats.jackknife import Measurement, Replicates

OF_ORDERED_CLASSES = "quadratic_kappa"


def _from_blocks(
    slices: Slices, selection: Selection, read: Callable[[Blocks], Sequence[Array]]
) -> list[Array]:
    return selection.from_blocks(read, slices.by_rows, class_order(slices.state).aligned)


def _replicates(slices: Slices, read: Callable[[Blocks], Replicates]) -> Replicates | None:
    if not slices.has(name := blocks(CONFUSION)):
        return None
    return Replicates(*_from_blocks(slices, slices.finest(name), read))


def class_weights(slices: Slices, selection: Selection | None = None) -> Floats:
    selection = selection or slices[blocks(CONFUSION)]
    return _from_blocks(slices, selection, lambda sums: [sums.class_weights()])[0]


def _stack(slices: Slices) -> Confusion:
    def stack() -> Confusion:
        tables = np.stack([confusion._table for confusion in confusions(slices)], axis=1)
        return Confusion._stack(class_order(slices.state).classes, tables)

    return slices.remember("stack", stack)


def support(slices: Slices) -> Floats:
    by_class = _stack(slices).support
    return np.hstack([by_class, *[by_class.sum(axis=1, keepdims=True)] * len(AVERAGES)])


def of_confusion(slices: Slices, metric: Metric) -> Measurement:
    if metric.name == OF_ORDERED_CLASSES and not slices.state.job.classes:
        names = class_order(slices.state).names
        if any(number_in(name) is None for name in names):
            raise ValueError(
                f"{metric.name} needs the order of the classes {listing(names)}; list them from "
                "the lowest up as classes (--classes)"
            )
    values = np.array(list(map(metric.of, confusions(slices))), float)
    replicates = _replicates(slices, lambda sums: sums.replicates(metric))
    return Measurement(values, metric.scale, replicates)


def of_each_class(slices: Slices, metric: Metric) -> Measurement:
    values = metric.of(stack := _stack(slices))
    means = (stack._average(values, name, metric.undefined_in_average) for name in AVERAGES)

    def read(sums: Blocks) -> Replicates:
        assert isinstance(sums, ConfusionBlocks)
        by_class = sums.replicates(metric)
        averages = [sums.averaged(metric, by_class, name) for name in AVERAGES]
        return Replicates.joined([by_class, Replicates.joined(averages, as_columns)], side_by_side)

    return Measurement(np.column_stack([values, *means]), metric.scale, _replicates(slices, read))


def of_each_curve(slices: Slices, metric: Metric) -> Measurement | None:
    if not slices.has(CURVE):
        return None
    by_column, weights = curve_values(slices, metric), _stack(slices).support
    places = list(map(class_order(slices.state).place, range(by_column.shape[1])))

    def by_class(columns: Array, otherwise: Any = 0) -> Array:
        """Another model may know further classes."""
        table = np.full((*weights.shape, *columns.shape[2:]), otherwise, columns.dtype)
        table[:, places] = columns
        return table

    replicates = by_block = None
    if slices.has(blocks(CURVE)):
        names = blocks(CURVE), blocks(CONFUSION)
        if not pays_for_finer_blocks(metric, slices.state.rows):
            slices = slices.without_finer_blocks()
        fields = _from_blocks(slices, slices.finest(*names), lambda sums: sums.replicates(metric))
        columns = Replicates(*(a.reshape(len(weights), -1, *a.shape[1:]) for a in fields))
        others, *fields = with_refined(slices, metric, columns)
        replicates = Replicates(by_class(others, np.nan), *map(by_class, fields))
        by_block = class_weights(slices, slices.finest(*names[::-1]))
    classes = bounded(by_class(by_column, [np.nan, np.nan, np.nan, 0]), metric, replicates)
    averages = averages_of(classes, weights, by_block, by_block)
    return Measurement.joined([classes, averages], side_by_side)

"""Metrics of classes. Most have a value for each class, and then one for each average."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.accumulate.curves import CURVE
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.measuring import (
    averaged_replicates,
    averages,
    blocks,
    bounded,
    curve_values,
    stacked,
    with_refined,
)
from pymetrics._jobs.tasks.multiclass.order import CONFUSION, class_order, confusions
from pymetrics._replicates.by_block import Blocks, ConfusionBlocks
from pymetrics._results.metrics import Metric
from pymetrics._stats.jackknife import Measurement, Replicates

T = TypeVar("T")

AVERAGES = ("macro", "weighted")


def _from_blocks(slices: Slices, selection: Selection, read: Callable[[Blocks], T]) -> list[T]:
    align = class_order(slices.state).aligned
    return list(selection.from_each_slices_blocks(read, slices.by_rows, align))


def _replicates(slices: Slices, read: Callable[[Blocks], Replicates]) -> Replicates | None:
    if not slices.has(name := blocks(CONFUSION)):
        return None
    return stacked(_from_blocks(slices, slices.finest(name), read))


def class_weights(slices: Slices, selection: Selection | None = None) -> list[Floats]:
    selection = selection or slices[blocks(CONFUSION)]
    return _from_blocks(slices, selection, lambda sums: sums.class_weights()[0])


def support(slices: Slices) -> Floats:
    by_class = np.array([confusion.support for confusion in confusions(slices)])
    return np.hstack([by_class, *[by_class.sum(axis=1, keepdims=True)] * len(AVERAGES)])


def of_confusion(slices: Slices, metric: Metric) -> Measurement:
    values = np.array(list(map(metric.of, confusions(slices))), float)
    replicates = _replicates(
        slices, lambda sums: Replicates(*(a[0] for a in sums.replicates(metric)))
    )
    return Measurement(values, metric.scale, replicates)


def of_each_class(slices: Slices, metric: Metric) -> Measurement:
    values = []
    for confusion in confusions(slices):
        by_class = metric.of(confusion)
        means = [confusion._average(by_class, a, metric.undefined_in_average) for a in AVERAGES]
        values.append(np.append(by_class, means))

    def read(sums: Blocks) -> Replicates:
        assert isinstance(sums, ConfusionBlocks)
        by_class = sums.replicates(metric)
        return _side_by_side([by_class, *(sums.averaged(metric, by_class, a) for a in AVERAGES)])

    return Measurement(np.array(values), metric.scale, _replicates(slices, read))


def of_each_curve(slices: Slices, metric: Metric) -> Measurement | None:
    if not slices.has(CURVE):
        return None
    by_column, weights = curve_values(slices, metric), support(slices)[:, : -len(AVERAGES)]
    places = list(map(class_order(slices.state).place, range(by_column.shape[1])))
    by_class = np.full((*weights.shape, 4), [np.nan, np.nan, np.nan, 0])
    by_class[:, places] = by_column
    means = list(map(averages, by_class, weights[..., None]))
    replicates = None
    if slices.has(blocks(CURVE)):
        names = blocks(CURVE), blocks(CONFUSION)
        by_slice = _from_blocks(slices, slices.finest(*names), lambda sums: sums.replicates(metric))
        by_slice = [with_refined(slices, metric, one, at) for at, one in enumerate(by_slice)]
        by_block = class_weights(slices, slices.finest(*names[::-1]))
        each = zip(by_slice, by_block, ~np.isnan(by_class[..., 0]), strict=True)
        replicates = stacked([_with_averages(places, *of_slice) for of_slice in each])
    return bounded(np.concatenate([by_class, means], axis=1), metric, replicates)


def _with_averages(
    places: list[int], by_column: Replicates, weights: Floats, defined: Array
) -> Replicates:
    by_class = Replicates(*(np.zeros((len(weights), *a.shape[1:]), a.dtype) for a in by_column))
    by_class.leave_one_out[:] = np.nan
    for field, values in zip(by_class, by_column, strict=True):
        field[places] = values
    some, weights = Replicates(*(field[defined] for field in by_class)), weights[defined]
    return _side_by_side([by_class, *averaged_replicates(some, weights, weights)])


def _side_by_side(parts: Sequence[Replicates]) -> Replicates:
    others, weights, *fields = zip(*parts, strict=True)
    return Replicates(
        *(np.vstack([part.reshape(-1, part.shape[-1]) for part in f]) for f in (others, weights)),
        *(np.hstack([part.ravel() for part in field]) for field in fields),
    )

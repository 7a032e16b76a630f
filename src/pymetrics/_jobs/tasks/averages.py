"""A metric's average over classes, labels or slices, with its bounds and replicates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._replicates.by_block import of_table
from pymetrics._replicates.of_classes import average_of
from pymetrics._results.metrics import Metric
from pymetrics._results.rates import mean_of_defined
from pymetrics._stats.jackknife import Measurement, Replicates, without_each

AVERAGES = ("macro", "weighted")
# These join arrays that are by slice, and arrays that are by slice and column.
as_columns, side_by_side = partial(np.stack, axis=1), partial(np.concatenate, axis=1)


def as_averaged(metric: Metric, values: Floats, negatives: Floats, positives: Floats) -> Floats:
    """Leaving out a rate that only the model's predictions leave undefined would flatter it."""
    if "threshold" not in metric.needs:
        return values
    perfect = np.stack(np.broadcast_arrays(positives, 0, 0, negatives))
    is_models_fault = np.isnan(values) & ~np.isnan(of_table(metric, perfect))
    return np.where(is_models_fault, metric.undefined_in_average, values)


def averages_of(
    members: Measurement,
    support: Floats,
    support_by_block: Floats | None = None,
    sample: Floats | None = None,
) -> Measurement:
    """The `AVERAGES` along the second axis, leaving out what is undefined.

    The macro average rests on `sample`. By default, that and the support by block are the members'
    own samples.
    """
    means = partial(_means, support=support)
    averages = Measurement(means(members.value), members.scale)
    if members.bounds:
        averages = averages._replace(bounds=(means(members.bounds[0]), means(members.bounds[1])))
    if members.withheld is not None:
        withheld = means(members.withheld.astype(np.float64)) > 0
        shown = np.where(withheld, np.nan, averages.value)
        averages = averages._replace(value=shown, withheld=withheld)
    if not (each := members.replicates):
        return averages
    by_block = (each.weights if given is None else given for given in (support_by_block, sample))
    return averages._replace(replicates=_replicates(each, ~np.isnan(members.value), *by_block))


def _means(members: Floats, support: Floats) -> Floats:
    values, support = (np.moveaxis(each, 1, -1) for each in (members, support))
    return as_columns([mean_of_defined(values, weights) for weights in (np.ones(1), support)])


def _replicates(each: Replicates, is_defined: Array, support: Floats, sample: Floats) -> Replicates:
    def defined(field: Array, otherwise: float = 0) -> Array:
        flags = is_defined.reshape(*is_defined.shape, *[1] * (field.ndim - 2))
        return np.where(flags, field, otherwise)

    others, support = defined(each.leave_one_out, np.nan), defined(support)
    means = _means(others, without_each(support))
    # A member whose curve is too coarse has no replicates, and then neither has an average.
    means[(np.isnan(others).all(axis=2) & is_defined).any(axis=1)] = np.nan
    bias = np.nan_to_num(_means(defined(each.bias, np.nan), support.sum(axis=2)))
    each = Replicates(*map(defined, each))
    both = [
        average_of(means[:, 0], each, defined(sample), "macro"),
        average_of(means[:, 1], each, support, "weighted"),
    ]
    return Replicates.joined(both, as_columns)._replace(bias=bias)


def counted_in_mean(measured: Measurement, metric: Metric, counts: Mapping[str, Floats]) -> Floats:
    """Its values by slice, of which NaN is left out. `counts` are the task's own columns."""
    if measured.value.ndim < 2 or not np.isnan(measured.value).any():
        return measured.value
    if "tn" not in counts:  # of classes
        return as_averaged(metric, measured.value, np.ones(1), counts["support"])
    tp, fp, fn, tn = (np.ma.getdata(counts[name]) for name in ("tp", "fp", "fn", "tn"))
    return as_averaged(metric, measured.value, fp + tn, tp + fn)


def mean_of_slices(runs: Sequence[Measurement]) -> Measurement:
    """Of one slice that stands for all. A unit has one block in all slices, so they share those."""
    has_positions = runs[0].value.ndim > 1

    def by_position(parts: Sequence[Array]) -> Array:
        joined = np.concatenate(parts)
        return joined.swapaxes(0, 1) if has_positions else joined[None]

    slices = Measurement.joined(runs, by_position)
    macro = averages_of(slices, np.ones(slices.value.shape)).at((slice(None), 0))
    return macro.at(None) if has_positions else macro

"""A metric of all rows as the plain mean over the slices of one column, such as benchmarks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.tasks.measuring import as_averaged, averaged_replicates
from pymetrics._results.metrics import Metric
from pymetrics._results.rates import mean_of_defined
from pymetrics._stats.jackknife import Measurement, Replicates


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
    shape = runs[0].value.shape[1:]

    def by_position(parts: Sequence[Array]) -> Array:
        joined = np.concatenate(parts)
        return joined.reshape(len(joined), -1, *joined.shape[1 + len(shape) :]).swapaxes(0, 1)

    def as_one_slice(means: Array) -> Array:
        return means.reshape(1, *shape, *means.shape[1:])

    def mean(parts: Sequence[Array]) -> Floats:
        return as_one_slice(mean_of_defined(by_position(parts), np.ones(1)))

    total = Measurement(mean([run.value for run in runs]), runs[0].scale)
    if bounds := [run.bounds for run in runs if run.bounds]:
        low, high = map(mean, zip(*bounds, strict=True))
        total = total._replace(bounds=(low, high))
    if flags := [run.withheld for run in runs if run.withheld is not None]:
        withheld = mean(flags) > 0
        total = total._replace(value=np.where(withheld, np.nan, total.value), withheld=withheld)
    if not (replicates := [run.replicates for run in runs if run.replicates]):
        return total
    each = Replicates(*map(by_position, zip(*replicates, strict=True)))
    values = by_position([run.value for run in runs])
    means = averaged_replicates(each, each.weights, each.weights, ~np.isnan(values))
    macro = Replicates(*(as_one_slice(field[:, 0]) for field in means))
    bias = np.nan_to_num(mean([part.bias for part in replicates]))
    return total._replace(replicates=macro._replace(bias=bias))

"""What is amiss with a model by itself, in sentences."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pymetrics._jobs.render.parts import listed
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.metrics import LOWER, find_metric
from pymetrics._runtime.escaping import shortened
from pymetrics._stats.intervals import estimate
from pymetrics._stats.jackknife import Measurement, effective_sample_size

# Predicted and actual positives differ by the first factor, and by the second beyond noise.
_BAD_RATIO, _CLEAR_RATIO = 1.25, 1.1
_BAD_ECE = 0.05
_ECE_OF_NOISE = 3  # over the root of the units: the most that noise adds in the default bins


def _overall(task: Task, slices: Slices, name: str) -> Measurement | None:
    metric = find_metric(name, task.sources)
    if metric is None or not task.has_sums(slices.state, slices.model, metric):
        return None
    return summary(task, slices, metric)[0].at((0, 0))


def miscalibration(state: JobState, model: str, called: str) -> Iterator[str]:
    """It needs intervals."""
    task = task_of(state.job)
    [slices] = runs(task, state, model, ())
    if (found := _overall(task, slices, "calibration_ratio")) and found.replicates:
        ratio, low, high, _ = map(float, estimate(found, state.job.level))
        is_high = ratio >= _BAD_RATIO and low > _CLEAR_RATIO
        if is_high or (ratio <= 1 / _BAD_RATIO and high < 1 / _CLEAR_RATIO):
            yield f"{called} is badly calibrated: it predicts {ratio:.3g} times the real rate."
            return
    if (found := _overall(task, slices, "ece")) and found.value > _BAD_ECE:
        [weights] = task.class_weights(slices)
        if found.value > _BAD_ECE + _ECE_OF_NOISE / effective_sample_size(weights.sum(0)) ** 0.5:
            yield (
                f"{called} is badly calibrated: its probabilities are off by {found.value:.2g} on "
                "average (ECE)."
            )


def infinite_losses(state: JobState, model: str, called: str | None = None) -> Iterator[str]:
    """For each metric that is shown, which rows make it infinite, and where they are."""
    task = task_of(state.job)
    [slices] = runs(task, state, model, ())
    for metric in map(task.metric, state.job.metrics or task.default_metrics):
        if np.isfinite(metric.bounds[1]) or (metric.direction != LOWER and metric.bounds[0] == 0):
            continue
        if not (found := _overall(task, slices, metric.name)) or not np.isinf(found.value):
            continue
        names = [
            slice_name(slicing, run.keys[at])
            for slicing in state.job.by[:1]
            for run in runs(task, state, model, slicing)
            for at in np.flatnonzero(np.isinf(summary(task, run, metric)[0].value[:, 0])).tolist()
        ]
        yield (
            f"The {metric.label} of {called or shortened(model)} is infinite, since "
            f"{task.why_infinite(slices, metric)}{f' (within {listed(names)})' if names else ''}."
        )

"""The notes on what is amiss with a model by itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pymetrics._jobs.note import WITHHELD, Note
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.measuring import has_hard_scores, why_infinite, withheld_remedy
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.metrics import Metric, find_metric
from pymetrics._results.text import listed
from pymetrics._runtime.escaping import shortened
from pymetrics._stats.intervals import estimate
from pymetrics._stats.jackknife import Measurement, effective_sample_size

# Predicted and actual positives differ by the first factor, and by the second beyond noise.
_BAD_RATIO, _CLEAR_RATIO = 1.25, 1.1
_BAD_ECE = 0.05
_ECE_OF_NOISE = 3  # over the root of the units: the most that noise adds in the default bins


def withheld_text(task: Task) -> str:
    remedy = withheld_remedy(task.job)
    return f"metrics that are only known within wide bounds are withheld; {remedy}"


def model_notes(state: JobState, model: str) -> Iterator[Note]:
    task = task_of(state.job)
    [slices] = runs(task, state, model, ())
    slices.wanted = shown = list(map(task.metric, state.job.metrics or task.default_metrics))
    yield from task.model_notes(slices)
    yield from _lacking_values(task, slices, shown)
    if has_hard_scores(state, model):
        return
    if fault := state.job.intervals and _miscalibration(task, slices):
        yield Note("calibration", model, f"{shortened(model)} is badly calibrated: {fault}")
    for metric in shown:
        if (total := _overall(task, slices, metric.name)) and np.isinf(total.value):
            yield Note("infinite loss", model, _infinite(task, slices, metric))


def _overall(task: Task, slices: Slices, name: str) -> Measurement | None:
    metric = find_metric(name, task.sources)
    if metric is None or not task.has_sums(slices.state, slices.model, metric):
        return None
    return summary(task, slices, metric)[0].at((0, 0))


def _lacking_values(task: Task, slices: Slices, shown: Sequence[Metric]) -> Iterator[Note]:
    job, model, reasons = task.job, slices.model, []
    for metric in shown:
        measured = task.measure(slices, metric)
        if measured and measured.withheld is not None and measured.withheld.any():
            reasons.append(withheld_text(task))
        is_lacking = measured is None or (job.intervals and not measured.replicates)
        if is_lacking and job.metrics:
            what = metric.name if measured is None else f"interval of {metric.name}"
            reasons.append(f"there is no {what}; {task.why_no_sums(slices.state, model, metric)}")
    for reason in dict.fromkeys(reasons):
        yield Note(WITHHELD, model, f"for {model} on all rows, {reason}")


def _miscalibration(task: Task, slices: Slices) -> str | None:
    if (measured := _overall(task, slices, "calibration_ratio")) and measured.replicates:
        ratio, low, high, _ = map(float, estimate(measured, task.job.level))
        is_high = ratio >= _BAD_RATIO and low > _CLEAR_RATIO
        if is_high or (ratio <= 1 / _BAD_RATIO and high < 1 / _CLEAR_RATIO):
            return f"it predicts {ratio:.3g} times the real rate"
    if (ece := _overall(task, slices, "ece")) and ece.value > _BAD_ECE:
        [weights] = task.class_weights(slices)
        if (ece.value - _BAD_ECE) * effective_sample_size(weights.sum(0)) ** 0.5 > _ECE_OF_NOISE:
            return f"its probabilities are off by {ece.value:.2g} on average (ECE)"
    return None


def _infinite(task: Task, slices: Slices, metric: Metric) -> str:
    """Which rows make it so, and where they are."""
    state, model = slices.state, slices.model
    names = [
        slice_name(slicing, run.keys[at])
        for slicing in state.job.by[:1]
        for run in runs(task, state, model, slicing)
        for at in np.flatnonzero(np.isinf(summary(task, run, metric)[0].value[:, 0])).tolist()
    ]
    return (
        f"the {metric.label} of {shortened(model)} is infinite, since "
        f"{why_infinite(slices, metric)}{f' (within {listed(names)})' if names else ''}"
    )

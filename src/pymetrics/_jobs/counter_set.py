"""The counters that a job fills: one for each model, slicing and kind of count."""

from __future__ import annotations

from typing import Any, NamedTuple

from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.per_group import PerGroup
from pymetrics._inputs.batch import IGNORED
from pymetrics._jobs.job import JobSpec, Slicing

# However the source spells them, labels reach the counters as 0, 1 or IGNORED beside scores; as
# positions or IGNORED_POSITION beside class scores; and as names or IGNORED_NAME beside classes.
IGNORED_POSITION, IGNORED_NAME = -1, ""


class CounterKey(NamedTuple):
    score: str  # or any other model
    slicing: Slicing
    curve: bool


CounterSet = dict[CounterKey, Any]


def counter_keys(job: JobSpec) -> list[CounterKey]:
    return [
        CounterKey(model, slicing, curve)
        for model in job.models
        for slicing in job.counted_slicings
        for curve in ([False, True] if job.has_curves(model) else [False])
    ]


def new_counters(job: JobSpec) -> CounterSet:
    templates = {key: template(job, key.score, key.curve) for key in counter_keys(job)}
    return {key: PerGroup(plain) if key.slicing else plain for key, plain in templates.items()}


def ignored_code(job: JobSpec, model: str) -> int | str | None:
    if job.ignore_label is None:
        return None
    return IGNORED if job.scores else IGNORED_NAME if model in job.predicted else IGNORED_POSITION


def template(job: JobSpec, model: str, curve: bool) -> Any:
    ignored = ignored_code(job, model)
    if curve:
        plain = CurveCounter(
            max_points=job.max_points, inclusive=job.inclusive, ignore_label=ignored
        )
        return plain if job.scores else PerClass(plain)
    if job.scores:
        thresholds = job.thresholds[model]
        return ThresholdCounter(thresholds, inclusive=job.inclusive, ignore_label=ignored)
    classes = job.classes if model in job.predicted else job.classes and len(job.classes)
    return ConfusionCounter(classes, ignore_label=ignored)

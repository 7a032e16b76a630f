"""The counters that a job fills: one for each score, slicing and kind of count."""

from __future__ import annotations

from typing import Any, NamedTuple

from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.per_group import PerGroup
from pymetrics._inputs.batch import IGNORED
from pymetrics._jobs.job import JobSpec, Slicing


class CounterKey(NamedTuple):
    score: str
    slicing: Slicing
    curve: bool


CounterSet = dict[CounterKey, Any]


def new_counters(job: JobSpec) -> CounterSet:
    # Labels reach the counters as 0, 1 or IGNORED, however the source spells them.
    options: dict[str, Any] = {
        "inclusive": job.inclusive,
        "ignore_label": None if job.ignore_label is None else IGNORED,
    }

    def counter(slicing: Slicing, curve: bool) -> Any:
        plain: Any = (
            CurveCounter(max_points=job.max_points, **options)
            if curve
            else ThresholdCounter(job.thresholds, **options)
        )
        return PerGroup(plain) if slicing else plain

    return {
        CounterKey(score, slicing, curve): counter(slicing, curve)
        for score in job.scores
        for slicing in job.by or [()]
        for curve in ([False, True] if job.curves else [False])
    }

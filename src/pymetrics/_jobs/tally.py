"""The counters that a job fills: one for each score, slicing and kind of count."""

from __future__ import annotations

from typing import Any, NamedTuple

import pymetrics as pm
from pymetrics._jobs.job import Job, Slicing

# Labels reach the counters as 0, 1 or this, however the source spells them.
IGNORED = -1


class Slot(NamedTuple):
    score: str
    slicing: Slicing
    curve: bool


Tally = dict[Slot, Any]


def new_tally(job: Job) -> Tally:
    options: dict[str, Any] = {
        "inclusive": job.inclusive,
        "ignore_label": None if job.ignore_label is None else IGNORED,
    }

    def counter(slicing: Slicing, curve: bool) -> Any:
        plain: Any = (
            pm.CurveCounter(max_points=job.max_points, **options)
            if curve
            else pm.ThresholdCounter(job.thresholds, **options)
        )
        return pm.PerGroup(plain) if slicing else plain

    return {
        Slot(score, slicing, curve): counter(slicing, curve)
        for score in job.scores
        for slicing in job.by or [()]
        for curve in ([False, True] if job.curves else [False])
    }

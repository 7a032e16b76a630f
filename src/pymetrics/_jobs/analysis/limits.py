"""Whether a model keeps the limit that its threshold was chosen for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pymetrics._jobs.analysis.criteria import margins
from pymetrics._jobs.choice import Choice
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.metrics import Metric
from pymetrics._stats.intervals import Uncertainty


class Shortfall(NamedTuple):
    model: str
    metric: Metric
    label: str | None  # of several, each of which has its own threshold
    value: float
    limit: float
    size: float  # in margins; below 0 if it keeps the limit
    p_value: float  # two-sided


def shortfalls(state: JobState, model: str) -> Iterator[Shortfall]:
    """By label, if there are several. It needs intervals."""
    if not state.job.choose or not (choice := Choice.of(state.job.choose)).limited:
        return
    task, sign = task_of(state.job), choice.sign
    metric, [slices] = task.metric(choice.limited), runs(task, state, model, ())
    labels = list(task.class_support(state)) if task.has_class_values(metric) else None
    measured, positions = summary(task, slices, metric, labels)
    margin = margins(state, metric, np.array(choice.limit), measured.scale)
    # The threshold was set at the very limit, so other rows miss that about half of the time.
    p_values = 2 * Uncertainty(measured).p_value(sign, choice.limit - sign * margin)
    with np.errstate(all="ignore"):
        sizes = sign * (choice.limit - measured.value) / margin
    for position, value, *test in zip(positions, measured.value[0], *sizes, *p_values, strict=True):
        yield Shortfall(model, metric, position.class_name, value, choice.limit, *test)

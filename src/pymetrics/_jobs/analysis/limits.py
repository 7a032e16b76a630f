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
    p_value: float  # two-sided, against the noise of these rows and of those it was chosen on
    is_clear_here: bool  # beyond the noise of these rows alone


def shortfalls(state: JobState, model: str) -> Iterator[Shortfall]:
    """By label, if there are several. It needs intervals."""
    if not state.job.choose or not (choice := Choice.of(state.job.choose)).limited:
        return
    task, sign = task_of(state.job), choice.sign
    metric, [slices] = task.metric(choice.limited), runs(task, state, model, ())
    labels = list(task.class_support(state)) if task.has_class_values(metric) else None
    measured, positions = summary(task, slices, metric, labels)
    margin = margins(state, metric, np.array(choice.limit), measured.scale)
    uncertainty, value = Uncertainty(measured), measured.value
    # The threshold was set at the very limit, so other rows miss that about half of the time.
    allowed = choice.limit - sign * margin
    growth = np.sqrt(1 + state.rows / (state.job.chosen_on_rows or state.rows))
    p_values = 2 * uncertainty.p_value(sign, value + (allowed - value) / growth)
    are_clear = uncertainty.p_value(sign, allowed) <= (1 - state.job.level) / 2 / len(positions)
    with np.errstate(all="ignore"):
        sizes = sign * (choice.limit - value) / margin
    for position, achieved, *test in zip(
        positions, *value, *sizes, *p_values, *are_clear, strict=True
    ):
        yield Shortfall(model, metric, position.class_name, achieved, choice.limit, *test)

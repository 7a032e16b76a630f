"""A report's metrics as one flat mapping, as experiment trackers take them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

import numpy as np

from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._stats.intervals import estimate


def flat_metrics(state: JobState, where: Mapping[str, object] | None) -> dict[str, float]:
    task, flat, models = task_of(state.job), dict[str, float](), dict[str, str]()
    for model in state.job.models:
        # MLflow refuses other characters, and names that read as a path out of its folder.
        prefix = re.sub(r"[^\w.\- ]|^\.", "_", model)[:160]
        if models.setdefault(prefix, model) != model:
            raise ValueError(
                f"the models {models[prefix][:200]!r} and {model[:200]!r} would share their keys, "
                "which hold only letters, digits, spaces and _-.; rename one"
            )
        values = _slice_metrics(task, state.slice_named(model, where))
        flat |= {f"{prefix}/{name}": value for name, value in values}
    return flat


def _slice_metrics(task: Task, slices: Slices) -> Iterator[tuple[str, float]]:
    job, state, model = task.job, slices.state, slices.model
    thresholds = job.thresholds.get(model, ())
    yield "rows", float(task.rows(slices)[0])
    if job.skip_missing and not slices.slicing:
        yield "skipped_rows", float(state.skipped)
    if len(thresholds) == 1 and model not in job.label_thresholds:
        yield "threshold", thresholds[0]
    slices.wanted = [*map(task.metric, job.metrics or task.default_metrics)]
    for metric in slices.wanted:
        if (measured := task.measure(slices, metric)) is None:
            continue
        columns = {"": measured.value}
        if measured.replicates:
            _, columns["_ci_low"], columns["_ci_high"], _ = estimate(measured, job.level)
        positions = (
            task.positions(state, model) if task.source(metric).by_position else [Position()]
        )
        for at, position in enumerate(positions):
            name = metric.name.replace("@", "_at_")
            if position.average not in (None, "macro"):
                name += f"_{position.average}"
            if position.threshold is not None and len(thresholds) > 1:
                name += f"_at_{position.threshold!r}".replace("+", "")
            if position.class_name is None:
                yield from ((name + end, float(np.ravel(v)[at])) for end, v in columns.items())

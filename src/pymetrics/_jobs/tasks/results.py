"""A model's results, for one run of slices after the other. Every output is made from these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pymetrics._io.columns import SQL_RECIPES
from pymetrics._jobs.accumulate.curves import CURVE
from pymetrics._jobs.note import BEYOND_NOISE, REVERSED, Note
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.measuring import THRESHOLD
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._results.metrics import Metric
from pymetrics._stats import delong
from pymetrics._stats.jackknife import Measurement


def runs(task: Task, state: JobState, model: str, slicing: Slicing) -> Iterator[Slices]:
    return state.runs(model, slicing, task.slices_at_once(state))


def summary(
    task: Task, slices: Slices, metric: Metric, classes: Sequence[str] | None = None
) -> tuple[Measurement, list[Position]]:
    """What is compared and checked, by slice and position: these classes, or the macro average."""
    measured = task.measure(slices, metric)
    assert measured is not None
    if not task.source(metric).by_position:
        return measured.at((slice(None), None)), [Position()]
    positions = task.positions(slices.state, slices.model)
    if classes is None:
        places = [
            place
            for place, position in enumerate(positions)
            if position.class_name is None and position.average in (None, "macro")
        ]
    else:
        by_name = {position.class_name: place for place, position in enumerate(positions)}
        places = [by_name[name] for name in classes]
    summarized = [positions[at] for at in places]
    if task.source(metric).counter != THRESHOLD:
        summarized = [position._replace(threshold=None) for position in summarized]
    return measured.at((slice(None), places)), summarized


def reversed_class_scores(task: Task, slices: Slices) -> Iterator[Note]:
    """Notices those that rank backwards, as distances and losses do."""
    if _are_reversed(task, slices):
        text = (
            f"for {slices.model}, the rows that have a {task.class_noun} score lower for it than "
            "the others, beyond noise. If the scores are distances or losses, negate them: in "
            f"their file, or for a single source with {SQL_RECIPES}"
        )
        yield Note(REVERSED, slices.model, text, blocks=True)


def _are_reversed(task: Task, slices: Slices) -> bool:
    rows, support = slices.state.rows, task.class_support(slices.state)
    if slices.model not in task.job.class_scores or not support:
        return False
    if not slices.has(CURVE):
        correlation = summary(task, slices, task.metric("mcc"))[0].value[0, 0]
        return bool(correlation < -BEYOND_NOISE / rows**0.5)
    areas = summary(task, slices, task.metric("roc_auc"), list(support))[0].value[0]
    if not (is_known := ~np.isnan(areas)).any() or areas[is_known].mean() >= 0.5:
        return False
    positives = np.array(list(support.values()))
    if task.job.weight is not None:  # as if each row had one class
        positives *= rows / positives.sum()
    sizes = zip(positives[is_known], np.maximum(rows - positives[is_known], 1), strict=True)
    # The classes share their rows, so their errors may add up in full.
    noise = np.mean([delong.null_error(*each) for each in sizes])
    return bool(areas[is_known].mean() < 0.5 - BEYOND_NOISE * noise)

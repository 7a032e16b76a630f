"""Noticing class scores that rank backwards, as distances and losses do."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pymetrics._counters.curves import CURVE
from pymetrics._io.columns import SQL_RECIPES
from pymetrics._jobs.note import BEYOND_NOISE, REVERSED, Note
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.results import summary
from pymetrics._stats import delong


def reversed_class_scores(task: Task, slices: Slices) -> Iterator[Note]:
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

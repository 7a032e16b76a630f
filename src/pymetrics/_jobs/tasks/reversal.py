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
    state, model = slices.state, slices.model
    if not slices.has(CURVE) or not (support := task.class_support(state)):
        return
    areas = summary(task, slices, task.metric("roc_auc"), list(support))[0].value[0]
    if not (is_known := ~np.isnan(areas)).any() or areas[is_known].mean() >= 0.5:
        return
    positives = np.array(list(support.values()))
    if task.job.weight is not None:  # as if each row had one class
        positives *= state.rows / positives.sum()
    sizes = zip(positives[is_known], np.maximum(state.rows - positives[is_known], 1), strict=True)
    # The classes share their rows, so their errors may add up in full.
    noise = np.mean([delong.null_error(*each) for each in sizes])
    if areas[is_known].mean() < 0.5 - BEYOND_NOISE * noise:
        text = (
            f"for {model}, the rows that have a {task.class_noun} score lower for it than the "
            f"others, beyond noise. If the scores are distances or losses, negate them with "
            f"{SQL_RECIPES}"
        )
        yield Note(REVERSED, model, text, blocks=True)

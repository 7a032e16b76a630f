"""The table's columns that people see of each task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.measuring import AREAS, CALIBRATION, RATES
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.by_threshold import COLUMNS

_LOSSES = ("log_loss", "brier")


class Layout(NamedTuple):
    terminal: Sequence[str]
    summary: Sequence[str]
    by_slice: Sequence[str]  # the first orders the slices
    charted: Sequence[str]
    shared: Sequence[str] = ()  # by slice, and the same for all models
    terminal_totals: Sequence[str] = ()  # in a second table, for all rows alone


def layout_of(state: JobState) -> Layout:
    task = task_of(state.job)
    if state.job.metrics or task.name not in _DEFAULTS:
        return _of_metrics(task, state.job.metrics or task.default_metrics)
    return _DEFAULTS[task.name](task, state)


def _of_metrics(task: Task, names: Sequence[str]) -> Layout:
    has_positions = any(task.source(task.metric(name)).by_position for name in names)
    keys = task.key_columns[:1] if has_positions else ()
    # To the right of a class, a value for the whole slice would read as that class's.
    whole = [n for n in names if "class" in keys and not task.has_class_values(task.metric(n))]
    essential = task.essential_columns if keys or not task.key_columns else ()
    columns = [*whole, *keys, *essential, *(name for name in names if name not in whole)]
    shared = () if task.key_columns else essential
    return Layout(columns, [*shared, *names], names, names, shared)


def _binary(task: Task, state: JobState) -> Layout:
    losses = (*_LOSSES, "calibration_ratio") if _has_losses(state) else ()
    first, cost = task.deciding_metric, _if_default(task, "cost")
    return Layout(
        terminal=["threshold", *COLUMNS, *RATES, *cost, *AREAS],
        summary=[*AREAS, *cost, *losses, "base_rate"],
        by_slice=[*dict.fromkeys([first, *cost, "selection_rate", "recall", "fpr", "precision"])],
        charted=[first, "selection_rate", "recall"],
        shared=["base_rate"],
        terminal_totals=["base_rate", *losses] if losses else (),
    )


def _multiclass(task: Task, state: JobState) -> Layout:
    areas, coverage = AREAS if state.job.curves else (), _if_default(task, "coverage")
    return Layout(
        terminal=["accuracy", *coverage, "class", "support", *RATES, *areas],
        summary=["rows", "accuracy", *coverage, *RATES, *areas],
        by_slice=["accuracy", *coverage, "f1", "precision", "recall"],
        charted=["accuracy", "f1"],
    )


def _multilabel(task: Task, state: JobState) -> Layout:
    metrics = [*RATES, *_if_default(task, "cost"), *(AREAS if state.job.curves else ())]
    by_slice = list(dict.fromkeys([task.deciding_metric, *RATES[::-1]]))
    return Layout(
        terminal=["class", "threshold", "support", *metrics],
        summary=["rows", *metrics, *(_LOSSES if _has_losses(state) else ())],
        by_slice=by_slice,
        charted=by_slice[:2],
    )


def _has_losses(state: JobState) -> bool:
    return any(Slices(state, model).has(CALIBRATION) for model in state.job.models)


def _if_default(task: Task, name: str) -> list[str]:
    return [name] if name in task.default_metrics else []


_DEFAULTS = {"binary": _binary, "multiclass": _multiclass, "multilabel": _multilabel}

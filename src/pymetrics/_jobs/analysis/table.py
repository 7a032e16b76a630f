"""The report's table: a row for each model, slice and position, such as a threshold or class."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, product
from numbers import Real
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.analysis.model_notes import withheld_text
from pymetrics._jobs.analysis.notes import notes_of
from pymetrics._jobs.analysis.rows import TableRows, position_columns, with_notes
from pymetrics._jobs.note import WITHHELD, Note
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.spec import JobSpec, Slicing
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs
from pymetrics._jobs.tasks.thresholds import Remarks, best_columns
from pymetrics._results.metrics import Metric
from pymetrics._stats.intervals import estimate


class Table(NamedTuple):
    rows: pa.Table
    notes: Sequence[Note]  # the report's, and those on cells that only this table has
    parts: Mapping[tuple[str, Slicing], pa.Table]  # by model and slicing, with the slices' keys


def check_min_precision(min_precision: object, job: JobSpec | None = None) -> None:
    if min_precision is None:
        return
    if not isinstance(min_precision, Real):
        raise TypeError(f"min_precision must be a number, not {type(min_precision).__name__}")
    if not 0 <= float(min_precision) <= 1:
        raise ValueError(f"min_precision must be between 0 and 1, but is {min_precision}")
    if job and "threshold" not in task_of(job).key_columns:
        raise ValueError("min_precision (--min-precision) is only for a job of scores")


def make_table(state: JobState, min_precision: float | None, in_full: bool = False) -> Table:
    """With the job's metrics, or else the task's counts and defaults. `in_full` gives all those."""
    job, task, rows = state.job, task_of(state.job), TableRows()
    check_min_precision(min_precision, job)
    has_defaults = in_full or not job.metrics
    names = [*(job.metrics or ()), *(task.default_metrics if has_defaults else ())]
    metrics = list(map(task.metric, dict.fromkeys(names)))
    notes = notes_of(state)
    remarked: dict[str, list[tuple[str, Slicing, str]]] = defaultdict(list)
    spans, end = dict[tuple[str, Slicing], slice](), 0
    for model, slicing in product(job.models, [(), *job.by]):
        positions = task.positions(state, model)
        start, end = end, end + len(positions) * len(state.keys(slicing))
        spans[model, slicing] = slice(start, end)
        for slices in runs(task, state, model, slicing):
            columns: dict[str, Array | pa.Array] = position_columns(positions, task.key_columns)
            if has_defaults or task.essential_columns:
                counts = task.count_columns(slices)
                kept = counts if has_defaults else task.essential_columns
                columns |= {name: counts[name] for name in kept}
            remarks: Remarks = []
            values, intervals, withheld = _metric_columns(task, slices, metrics)
            best = {} if min_precision is None else best_columns(slices, min_precision, remarks)
            rows.add(slices, len(positions), columns | values | best | intervals)
            for column in best.values():
                withheld |= np.ma.getmaskarray(column)
            if not any(note.model == model and withheld_text(task) in note.text for note in notes):
                remarks.append((withheld_text(task), withheld))
            for text, flags in remarks:
                for key in compress(slices.keys, flags):
                    remarked[text].append((model, slicing, key))
    notes += [_note(remark, places) for remark, places in remarked.items()]
    whole = rows.table()
    parts = {place: whole[span] for place, span in spans.items()}
    return Table(with_notes(whole, notes, state), notes, parts)


def _metric_columns(
    task: Task, slices: Slices, metrics: Sequence[Metric]
) -> tuple[dict[str, Array], dict[str, Array], Array]:
    """The values with any certain bounds, the intervals, and the slices where any is withheld."""
    job, count, slices.wanted = task.job, len(slices.keys), metrics
    null = np.ma.array(np.full(count, np.nan), mask=True)
    values, intervals, any_withheld = dict[str, Array](), dict[str, Array](), np.zeros(count, bool)
    for metric in metrics:
        name, measured = metric.name, task.measure(slices, metric)
        bounds: tuple[Array, Array] = null, null
        ends = bounds
        values[name] = null
        if measured is not None:
            withheld = np.zeros(measured.value.shape, bool)
            if measured.withheld is not None:
                withheld = measured.withheld
            any_withheld |= withheld.reshape(count, -1).any(axis=1)
            values[name] = np.ma.array(measured.value, mask=withheld)
            bounds = measured.bounds or bounds
            if measured.replicates:
                _, low, high, _ = estimate(measured, job.level)
                ends = np.ma.array(low, mask=withheld), np.ma.array(high, mask=withheld)
        if metric.certain_bounds:
            values[f"{name}_low"], values[f"{name}_high"] = bounds
        if job.intervals:
            intervals[f"{name}_ci_low"], intervals[f"{name}_ci_high"] = ends
    return values, intervals, any_withheld


def _note(remark: str, places: list[tuple[str, Slicing, str]]) -> Note:
    model, slicing, key = places[0]
    more = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
    return Note(WITHHELD, model, f"for {model} on {slice_name(slicing, key)}{more}, {remark}")

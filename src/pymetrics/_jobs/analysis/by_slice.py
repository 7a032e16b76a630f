"""The report's table with one row for each slice, and the times of slices that are dates."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.analysis.rows import select
from pymetrics._jobs.analysis.table import Table
from pymetrics._jobs.slicing.keys import from_keys
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs
from pymetrics._jobs.tasks.thresholds import cost_metric, rates_at
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import names_from
from pymetrics._stats.intervals import estimate

_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d(:\d\d){1,2})?)?(\+00:00)?")


def floats(table: pa.Table, column: str) -> Floats:
    return np.asarray(table[column].fill_null(np.nan).to_numpy())


def times_of(keys: Sequence[str], column: int = 0) -> Floats | None:
    """In seconds, with NaN for a missing one. None unless that column holds several dates."""
    texts = [values[column] for values in from_keys(keys)]
    dates = set(filter(None, texts))
    if len(dates) < 2 or not all(map(_DATE.fullmatch, dates)):
        return None
    try:
        times = np.array([(text or "NaT").removesuffix("+00:00") for text in texts], "M8[s]")
    except ValueError:  # only shaped like dates
        return None
    return np.where(np.isnat(times), np.nan, times.astype(np.float64))


def is_by_date(state: JobState, slicing: Slicing) -> bool:
    return any(times_of(state.keys(slicing), at) is not None for at in range(len(slicing)))


def by_slice_in(state: JobState, table: Table) -> dict[Slicing, list[pa.Table]]:
    """For each model, the macro averages or the rows at the threshold that would ship."""
    return {
        slicing: [_row_for_each_slice(state, table, model, slicing) for model in state.job.models]
        for slicing in [(), *state.job.by]
    }


def _row_for_each_slice(state: JobState, table: Table, model: str, slicing: Slicing) -> pa.Table:
    """At the best threshold if there is one, and else at the given one nearest 0.5.

    At the best one, `is_exact` says whether a slice's curve has a point there.
    """
    task, job, rows = task_of(state.job), state.job, table.parts[model, slicing]
    if "average" in rows.column_names:
        return select(rows, average="macro")
    if len(given := np.array(job.thresholds.get(model, ()))) > 1:
        rows = rows.take(np.arange(np.abs(given - 0.5).argmin(), len(rows), len(given)))
    chosen = table.parts[model, ()][:1].to_pylist()[0].get("best_threshold")
    if chosen is None or math.isnan(chosen):
        return rows

    metrics = [task.metric(n) for n in names_from("threshold") if n in rows.column_names]
    if "cost" in rows.column_names:
        metrics += filter(None, [cost_metric(job)])
    parts: list[dict[str, Array]] = []
    for slices in runs(task, state, model, slicing):
        counts, is_exact, rates = rates_at(slices, chosen, metrics)
        part = dict(zip(COLUMNS, counts, strict=True), is_exact=is_exact)
        part["threshold"] = np.full(len(is_exact), chosen)
        for metric, rate in zip(metrics, rates, strict=True):
            part[metric.name] = rate.value
            if job.intervals:
                _, low, high, _ = estimate(rate, job.level)
                part |= {f"{metric.name}_ci_low": low, f"{metric.name}_ci_high": high}
        parts.append(part)
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    columns |= {name: np.hstack([part[name] for part in parts]) for name in (parts or [{}])[0]}
    return pa.table(columns)

"""A model at one threshold, which is chosen on all rows: the one that would ship."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics._jobs.render.texts import select
from pymetrics._jobs.render.views.base import Headline
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.binary.thresholds import cost_metric, rates_at
from pymetrics._jobs.tasks.results import runs
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import names_from
from pymetrics._stats.intervals import estimate


def at_operating_point(task: Task, state: JobState, table: pa.Table, model: str) -> Headline:
    """At the best threshold if there is one, and else at the given one nearest 0.5.

    At the best one, `is_exact` says whether a slice's curve has a point there.
    """
    job, own = task.job, select(table, score=model)
    given = job.thresholds[model]
    own = own.take(np.arange(np.abs(np.array(given) - 0.5).argmin(), len(own), len(given)))
    tables = {slicing: select(own, slice_by=as_record(slicing)) for slicing in [(), *job.by]}
    chosen = own[:1].to_pylist()[0].get("best_threshold")
    if chosen is None or math.isnan(chosen):
        return tables

    metrics = [task.metric(name) for name in names_from("threshold") if name in own.column_names]
    if "cost" in own.column_names:
        metrics += filter(None, [cost_metric(job)])
    for slicing, rows in tables.items():
        parts: list[dict[str, Any]] = []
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
        tables[slicing] = pa.table(columns)
    return tables

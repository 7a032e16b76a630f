"""What the page of a multi-label job shows."""

from __future__ import annotations

import pyarrow as pa

from pymetrics._jobs.render.grid import grid_of, weakest
from pymetrics._jobs.render.parts import Cell, Section
from pymetrics._jobs.render.texts import select
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.multilabel.measuring import AVERAGES


def sections(task: Task, state: JobState, table: pa.Table) -> list[Section]:
    found = []
    for model in task.job.models:
        names = dict.fromkeys([*(task.job.metrics or ()), *task.default_metrics])
        columns = [name for name in names if task.has_sums(state, model, task.metric(name))]
        first = task.deciding_metric if task.deciding_metric in columns else columns[0]
        own = select(table, score=model, slice_by="")
        labels, means = own[: -len(AVERAGES)], own[len(own) - len(AVERAGES) :].to_pylist()
        rows = labels.take(weakest(labels, task.metric(first), "support")).to_pylist()
        cells = [Cell(row["class"]) for row in rows]
        shown = ["support", "threshold", *columns]
        by_label = grid_of(task, "label", cells, rows, shown, len(labels), first)
        averages = grid_of(task, "average", list(map(Cell, AVERAGES)), means, columns)
        found += [
            Section(model, grid=averages),
            Section("By label", grid=by_label, kind="listing", level=3, noun="label"),
        ]
    return found

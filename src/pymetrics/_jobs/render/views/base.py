"""`View`: the columns and sections that people see of a task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from pymetrics._jobs.render.parts import Section
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task

Headline = Mapping[Slicing, pa.Table]  # of one model, with one row for each slice


class Layout(NamedTuple):
    """The table's columns that people see."""

    terminal: Sequence[str]
    terminal_totals: Sequence[str]  # in a second table, for all rows alone
    summary: Sequence[str]
    shared: Sequence[str]  # by slice, and the same for all models
    by_slice: Sequence[str]  # the first orders the slices
    charted: Sequence[str]


class View:
    def __init__(self, task: Task) -> None:
        self.task = task

    def layout(self, state: JobState) -> Layout:
        """If the job names no metrics."""
        return self._plain_layout(self.task.default_metrics)

    def shown(self, state: JobState) -> Layout:
        return (
            self._plain_layout(self.task.job.metrics)
            if self.task.job.metrics
            else self.layout(state)
        )

    def _plain_layout(self, names: Sequence[str]) -> Layout:
        has_positions = any(self.task.source(self.task.metric(name)).by_position for name in names)
        keys = self.task.key_columns[:1] if has_positions else ()
        # To the right of a class, a value for the whole slice would read as that class's.
        whole = [
            n
            for n in names
            if "class" in keys and not self.task.has_class_values(self.task.metric(n))
        ]
        essential = self.task.essential_columns if keys or not self.task.key_columns else ()
        columns = [*whole, *keys, *essential, *(name for name in names if name not in whole)]
        shared = () if self.task.key_columns else essential
        return Layout(columns, (), [*shared, *names], shared, names, names)

    def headline(self, state: JobState, table: pa.Table, model: str) -> Headline | None:
        """Each slice's row on the page, if that is not the macro average or its only row."""
        return None

    def sections(
        self,
        state: JobState,
        table: pa.Table,
        rows: Sequence[Headline],
        min_precision: float | None,
    ) -> list[Section]:
        """What only this task shows on the page. `rows` are by model."""
        return []

    def slicing_sections(self, state: JobState, tables: Sequence[pa.Table]) -> list[Section]:
        """The same, below one slicing. `tables` are by model."""
        return []

    def _among_defaults(self, name: str) -> list[str]:
        return [name] if name in self.task.default_metrics else []

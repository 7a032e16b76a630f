"""`View`: what a page shows of a report's table."""

from __future__ import annotations

from collections.abc import Iterable

from pymetrics._jobs.analysis.by_slice import by_slice_in
from pymetrics._jobs.analysis.findings import findings_in
from pymetrics._jobs.analysis.rows import KEY
from pymetrics._jobs.analysis.table import Table
from pymetrics._jobs.analysis.texts import share_text
from pymetrics._jobs.document.blocks import Block, Cell, Grid, Section
from pymetrics._jobs.render.grids import Row, worst
from pymetrics._jobs.slicing.names import Slice
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.metrics import Metric


class View:
    """A task that has sections of its own subclasses it."""

    def __init__(self, state: JobState, table: Table, min_precision: float | None) -> None:
        self.state, self.parts, self.min_precision = state, table.parts, min_precision
        self.job, self.task = state.job, task_of(state.job)
        self.by_slice = by_slice_in(state, table)
        self.totals = [rows.to_pylist()[0] for rows in self.by_slice[()]]
        self.findings = findings_in(state, self.by_slice)

    def on_all_rows(self) -> Iterable[Block]:
        """What follows the summary."""
        return ()

    def below_slices(self, slicing: Slicing) -> Iterable[Block]:
        return ()


def slice_cell(slicing: Slicing, row: Row) -> Cell:
    where = Slice(slicing, row[KEY])
    return Cell(where.short_name, kind="missing" if where.values == (None,) else "")


def ranked(
    title: str, grid: Grid, total: int, noun: str, metric: Metric, whose: str = ""
) -> Section:
    """Of a grid with the `weakest` of `total` rows, which ascend unless lower is better."""
    order = f"{worst(metric)} {metric.label}{whose} first"
    text = f"{share_text(len(grid.lines), total, noun)}, {order}."
    grid = grid._replace(ascending=None) if metric.direction < 0 else grid
    return Section(title, [text, grid], level=3, is_searchable=True)

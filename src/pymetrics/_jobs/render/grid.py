"""A table as a page shows it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.render.parts import Cell, Grid
from pymetrics._jobs.render.texts import (
    Row,
    heading,
    interval_text,
    is_range,
    slice_of_row,
    value_text,
)
from pymetrics._jobs.slicing.keys import from_record
from pymetrics._jobs.slicing.names import is_range_text, slice_text
from pymetrics._jobs.tasks.base import Task
from pymetrics._results.metrics import Metric

MOST_ROWS = 1000  # in any one table; the other formats hold them all

_COUNTS = {
    "tp": "true positives",
    "fp": "false positives",
    "fn": "false negatives",
    "tn": "true negatives",
}


def full_heading(task: Task, column: str) -> str:
    return _COUNTS.get(column) or heading(task, column)


def floats(table: pa.Table, column: str) -> Any:
    return table[column].fill_null(math.nan).to_numpy()


def slice_cell(row: Row) -> Cell:
    """Under a heading that names its one column, a plain value is enough."""
    value, is_plain = row["slice_value"], len(from_record(row["slice_by"])) == 1
    text = slice_text(value) if is_plain and not is_range_text(value) else slice_of_row(row)
    return Cell(text, kind="missing" if value is None else "")


def value_cell(task: Task, row: Row, column: str, with_bar: bool = False) -> Cell:
    value, text = row[column], value_text(task, row, column)
    if is_range(task, row, column):
        return Cell(text.replace("-", " to "), kind="bounds", note="for certain")
    has_bar = with_bar and value is not None and 0 <= value <= 1
    return Cell(text, value if has_bar else None, note=interval_text(row, column))


def grid_of(
    task: Task,
    first: str,
    names: Sequence[Cell],
    rows: Sequence[Row],
    columns: Sequence[str],
    total: int | None = None,
    ranked_by: str = "",
) -> Grid:
    grid = Grid(
        [first, *(full_heading(task, column) for column in columns)],
        [
            [name, *(value_cell(task, row, c, c == ranked_by) for c in columns)]
            for name, row in zip(names, rows, strict=True)
        ],
        len(rows) if total is None else total,
    )
    return ranked(grid, task.metric(ranked_by), 1 + columns.index(ranked_by)) if ranked_by else grid


def ranked(grid: Grid, metric: Metric, column: int, whose: str = "") -> Grid:
    """It says that its rows are in the order of `weakest`."""
    if metric.direction < 0:
        return grid._replace(order=f"highest {metric.label}{whose} first")
    return grid._replace(order=f"lowest {metric.label}{whose} first", sorted_by=column)


def weakest(table: pa.Table, metric: Metric, size: str) -> Any:
    """The places of the rows that fit a page: the worst first, and among equals the largest."""
    end, order = ("high", "descending") if metric.direction < 0 else ("low", "ascending")
    # A withheld value may be the worst.
    names = [name for name in (metric.name, f"{metric.name}_{end}") if name in table.schema.names]
    keys = pa.table({"value": pc.coalesce(*(table[name] for name in names)), size: table[size]})
    return pc.sort_indices(keys, [("value", order), (size, "descending")])[:MOST_ROWS]

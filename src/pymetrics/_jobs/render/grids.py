"""The report's table as grids, for every output."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.analysis.rows import NAME_COLUMNS
from pymetrics._jobs.analysis.texts import count_text, interval_text, share_text, value_text
from pymetrics._jobs.document.blocks import Cell, Grid, Line
from pymetrics._jobs.document.notebook import as_html
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.thresholds import BEST_COLUMNS
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric, find_metric
from pymetrics._runtime.escaping import shortened

Row = Mapping[str, Any]  # of the report's table, whose columns depend on the job

SCREEN_ROWS, PAGE_ROWS = 20, 1000  # the most in any one table; the other formats hold them all
PICTURE_ROWS = 8  # which fit the page's first screen
_NOTEBOOK_ROWS = 60
_OUR_FIRST_COLUMNS = NAME_COLUMNS, ("rank", "score", "value"), ("score", "kind", "count")

_HEADINGS = {
    **{name: name.upper() for name in COLUMNS},
    "best_threshold": "best threshold",
    "best_precision": "its precision",
    "best_recall": "its recall",
    "best_flagged": "it flags",
}


def heading(task: Task, column: str) -> str:
    metric = find_metric(column, task.sources)
    return metric.label if metric else _HEADINGS.get(column, column)


def worst(metric: Metric) -> str:
    return "highest" if metric.direction < 0 else "lowest"


def weakest(table: pa.Table, metric: Metric, size: str) -> pa.Array:
    """The places of the rows that fit a page: the worst first, and among equals the largest."""
    end, order = ("high", "descending") if metric.direction < 0 else ("low", "ascending")
    # A withheld value may be the worst.
    names = [name for name in (metric.name, f"{metric.name}_{end}") if name in table.schema.names]
    keys = pa.table({"value": pc.coalesce(*(table[name] for name in names)), size: table[size]})
    return pc.sort_indices(keys, [("value", order), (size, "descending")])[:PAGE_ROWS]


def value_cell(task: Task, row: Row, column: str, with_bar: bool = False) -> Cell:
    """With any confidence interval as its note."""
    value, note, noise = row[column], "", 0
    if (low := row.get(f"{column}_ci_low")) is not None:
        high = row[f"{column}_ci_high"]
        note, noise = interval_text(task.metric(column), value, low, high), high - low
    if (least := row.get(f"{column}_low")) is not None:
        most = row[f"{column}_high"]
        # Certain bounds take the value's place if they are wide enough to matter.
        if value is None or most - least > max(task.metric(column).widest_gap / 5, noise / 2):
            least, most = math.floor(least * 1e4) / 1e4, math.ceil(most * 1e4) / 1e4
            return Cell(f"{least:.4f}-{min(most, 1):.4f}", kind="bounds", note=note)
    has_bar = with_bar and value is not None and 0 <= value <= 1
    return Cell(_value_text(task, row, column), value if has_bar else None, note=note)


def _value_text(task: Task, row: Row, column: str) -> str:
    value = row[column]
    if column == "class":
        return f"({row['average']} average)" if value is None else shortened(value)
    if value is None:
        return "withheld" if column in BEST_COLUMNS else ""
    if math.isnan(value):
        return "-"
    if column in ("rows", "queries", "support", "best_flagged", *COLUMNS):
        return count_text(value)
    if column == "best_threshold":
        return repr(value)  # rounded, it would no longer deliver its precision
    if column == "threshold":
        return f"{value:.12g}"
    return value_text(task.metric(column.removeprefix("best_")), value)


def value_cells(task: Task, row: Row, columns: Sequence[str], with_bar: str = "") -> Line:
    return {column: value_cell(task, row, column, column == with_bar) for column in columns}


def grid_of(
    task: Task,
    first: str,
    names: Iterable[Cell],
    rows: Sequence[Row],
    columns: Sequence[str],
    with_bar: str = "",
) -> Grid:
    """`first` is the column of the names."""
    lines = [
        {first: name, **value_cells(task, row, columns, with_bar)}
        for name, row in zip(names, rows, strict=True)
    ]
    return Grid({column: heading(task, column) for column in (first, *columns)}, lines)


def table_as_html(table: pa.Table) -> str | None:
    """None for a table that is not ours, which then displays as it did."""
    if not any(tuple(table.column_names[: len(names)]) == names for names in _OUR_FIRST_COLUMNS):
        return None
    lines = [
        {n: _plain_cell(v) for n, v in row.items()} for row in table[:_NOTEBOOK_ROWS].to_pylist()
    ]
    grid = Grid({name: name for name in table.column_names}, lines)
    return as_html([grid, f"{share_text(len(lines), len(table), 'row')}."])


def _plain_cell(value: object) -> Cell:
    return Cell("" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value))

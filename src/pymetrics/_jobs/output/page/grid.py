"""A table as a page shows it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._counts.bounded import WIDEST_GAP
from pymetrics._jobs.measuring import AREA_COLUMNS
from pymetrics._jobs.output.texts import HEADINGS, Row, figure, interval_text, is_range, slice_text

MOST_ROWS = 1000  # in any one table; the other formats hold them all

PLAIN_HEADINGS = HEADINGS | {
    "tp": "caught",
    "fp": "false alarms",
    "fn": "missed",
    "tn": "rightly passed",
    "average_precision": "average precision",
    "support": "labels",
}


class Whisker(NamedTuple):
    """In percent of the cell's width."""

    low: float
    dot: float
    high: float
    zero: float


class Cell(NamedTuple):
    text: str
    share: float | None = None  # drawn as a bar or a shade
    kind: str = ""
    title: str = ""
    note: str = ""  # small, on a line of its own
    whisker: Whisker | None = None


class Grid(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    total: int  # of rows, shown or not
    order: str = ""  # in words
    sorted_by: int = 0  # the column, if one ascends
    groups: Sequence[tuple[str, int]] = ()  # headings above the headings, with their widths


def slice_cell(value: str | None) -> Cell:
    return Cell(slice_text(value), kind="missing" if value is None else "")


def figure_cell(row: Row, column: str, with_bar: bool = False) -> Cell:
    value, text = row[column], figure(row, column)
    if column in AREA_COLUMNS and is_range(row, column):
        if value is None or row[f"{column}_high"] - row[f"{column}_low"] > WIDEST_GAP:
            return Cell(text.replace("-", " to "), kind="bounds", note="for certain")
        text = f"{value:.4f}"
    has_bar = with_bar and value is not None and not math.isnan(value)
    return Cell(text, value if has_bar else None, note=interval_text(row, column))


def grid_of(
    heading: str,
    names: Sequence[Cell],
    rows: Sequence[Row],
    columns: Sequence[str],
    total: int | None = None,
    ranked_by: str = "",
) -> Grid:
    return Grid(
        [heading, *(PLAIN_HEADINGS.get(column, column) for column in columns)],
        [
            [name, *(figure_cell(row, c, c == ranked_by) for c in columns)]
            for name, row in zip(names, rows, strict=True)
        ],
        len(rows) if total is None else total,
        ranked_by and f"lowest {PLAIN_HEADINGS[ranked_by]} first",
        columns.index(ranked_by) + 1 if ranked_by else 0,
    )


def weakest(table: pa.Table, rank: str, size: str) -> Any:
    """The places of the rows that fit a page, lowest `rank` first, and of those the largest."""
    # A withheld area may be the lowest.
    ranked = pc.coalesce(
        *(table[name] for name in (rank, f"{rank}_low") if name in table.schema.names)
    )
    order = [("ranked", "ascending"), (size, "descending")]
    return pc.sort_indices(pa.table({"ranked": ranked, size: table[size]}), order)[:MOST_ROWS]

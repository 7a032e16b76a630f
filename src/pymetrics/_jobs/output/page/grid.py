"""A table as a page shows it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.output.texts import HEADINGS, figure, slice_text

Row = Mapping[str, Any]

MOST_ROWS = 1000  # in any one table; the other formats hold them all


class Cell(NamedTuple):
    text: str
    share: float | None = None  # drawn as a bar or a shade
    kind: str = ""
    title: str = ""


class Grid(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    total: int  # of rows, shown or not
    sorted_by: str = ""


def select(table: pa.Table, **wanted: str) -> pa.Table:
    for column, value in wanted.items():
        table = table.filter(pc.equal(table[column], value))
    return table


def slice_cell(value: str | None) -> Cell:
    return Cell(slice_text(value), kind="missing" if value is None else "")


def grid_of(
    heading: str,
    names: Sequence[Cell],
    rows: Sequence[Row],
    columns: Sequence[str],
    total: int | None = None,
    ranked_by: str = "",
) -> Grid:
    def cell(row: Row, column: str) -> Cell:
        has_bar = column == ranked_by and row[column] is not None and not math.isnan(row[column])
        return Cell(figure(row, column), row[column] if has_bar else None)

    return Grid(
        [heading, *(HEADINGS.get(column, column) for column in columns)],
        [[name, *(cell(row, c) for c in columns)] for name, row in zip(names, rows, strict=True)],
        len(rows) if total is None else total,
        HEADINGS.get(ranked_by, ""),
    )


def weakest(table: pa.Table, rank: str, size: str) -> list[Row]:
    """The rows that fit a page, lowest `rank` first, and of those the largest."""
    # A withheld area may be the lowest.
    ranked = pc.coalesce(
        *(table[name] for name in (rank, f"{rank}_low") if name in table.schema.names)
    )
    order = [("ranked", "ascending"), (size, "descending")]
    places = pc.sort_indices(table.append_column("ranked", ranked), order)
    rows: list[Row] = table.take(places[:MOST_ROWS]).to_pylist()
    return rows

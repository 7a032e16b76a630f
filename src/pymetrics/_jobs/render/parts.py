"""What a page is made of, as plain data for its template."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pymetrics._jobs.render.plots import Plot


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


class Section(NamedTuple):
    """A heading and a paragraph, above any grid and plots."""

    heading: str
    text: str = ""
    grid: Grid | None = None
    # A listing may be long, and its second column is each row's size.
    kind: Literal["table", "listing", "folded"] = "table"
    plots: Sequence[Plot] = ()
    level: int = 2
    noun: str = "slice"  # what a listing's rows are
    keys: Sequence[str] = ()  # what the plots' lines stand for, if not the models
    matrices: Sequence[tuple[str, Grid]] = ()  # side by side, each with its caption

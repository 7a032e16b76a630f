"""A document as plain data, which the terminal, Markdown, a notebook and the page each lay out.

Each layout escapes text in its own way, but the terminal needs cells that are already printable.
Only the page can draw: the others leave out figures, and show only a cell's text and note.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pymetrics._jobs.note import Note


class Whisker(NamedTuple):
    """In percent of the cell's width."""

    low: float
    dot: float
    high: float
    line: float  # the upright one, which it is read against


class Cell(NamedTuple):
    text: str
    share: float | None = None  # drawn as a bar or a shade
    kind: str = ""  # its classes on the page
    title: str = ""
    note: str = ""  # small, on a line of its own
    whisker: Whisker | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.note}".rstrip()

    @staticmethod
    def of_whisker(span: Sequence[float], places: Sequence[float], tone: str = "") -> Cell:
        """`places` are a `Whisker`'s, on a scale that holds the values in `span`."""
        start, end = min(span, default=0), max(span, default=0)
        percents = [5 + 90 * (place - start) / (end - start or 1) for place in places]
        whisker = Whisker(*(round(min(max(at, -9), 109), 1) for at in percents))
        is_known = not any(map(math.isnan, percents))
        return Cell("", kind=f"whisker {tone}", whisker=whisker if is_known else None)


Line = Mapping[str, Cell]  # by column; an empty one sets two groups apart


class Grid(NamedTuple):
    headings: Mapping[str, str]  # by column; only these columns of the lines are shown
    lines: Sequence[Line]
    spare: Sequence[Collection[str]] = ()  # columns that a narrow screen leaves out, in order
    ascending: str | None = None  # the column that orders the lines, if it ascends
    groups: Sequence[tuple[str, int]] = ()  # headings above the headings, with their widths
    texts: Collection[str] = ("model", "slice", "class", "metric", "verdict", "tied")  # no numbers

    @staticmethod
    def of(lines: Sequence[Line]) -> Grid:
        """Of lines whose columns are named by their headings."""
        return Grid({name: name for name in lines[0]}, lines)


class Lead(NamedTuple):
    headline: str
    sentences: Sequence[str] = ()
    outcome: str = ""  # which colours it on the page


class Plot(NamedTuple):
    title: str
    x_name: str
    y_name: str
    x_ticks: list[tuple[float, str]]  # in percent of the axis
    y_ticks: list[tuple[float, str]]
    paths: list[tuple[int, str, str]]  # the model, the kind and the SVG path
    diagonal: bool
    width: int
    height: int


class Plots(NamedTuple):
    plots: Sequence[Plot]
    keys: Sequence[str]  # what their lines stand for


class Matrices(NamedTuple):
    grids: Mapping[str, Grid]  # side by side, by their captions


class Section(NamedTuple):
    title: str  # which may be empty
    blocks: list[Block]
    level: int = 2
    is_folded: bool = False
    is_searchable: bool = False  # then it holds a sentence, and a grid of names, sizes and more


Block = Section | Lead | Grid | Plots | Matrices | str


def note_blocks(notes: Iterable[Note]) -> list[str]:
    return [f"{'Blocking note' if note.blocks else 'Note'}: {note}." for note in notes]

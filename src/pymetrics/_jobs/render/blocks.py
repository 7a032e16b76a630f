"""A short text as plain data, which the terminal, Markdown and a notebook each lay out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pymetrics._jobs.note import Note
from pymetrics._jobs.render.parts import Cell

Line = Mapping[str, Cell]  # by column; an empty one sets two groups apart


class Lead(NamedTuple):
    headline: str
    sentences: Sequence[str] = ()


class Listing(NamedTuple):
    title: str
    headings: Mapping[str, str]  # by column
    lines: Sequence[Line]
    names: Collection[str]  # the columns of text, and not of numbers
    keys: Collection[str]  # those that say what a line is about
    spare: Sequence[Collection[str]] = ()  # that a narrow terminal leaves out, in this order
    footnotes: Sequence[str] = ()
    is_detail: bool = False  # so it may be folded away


Block = Lead | Listing | str


def note_blocks(notes: Iterable[Note]) -> list[str]:
    return [f"{'Blocking note' if note.blocks else 'Note'}: {note}." for note in notes]


def cell_text(line: Line, column: str) -> str:
    cell = line.get(column, Cell(""))
    return f"{cell.text} {cell.note}".rstrip()

"""Blocks as plain text that fits a terminal's width."""

from __future__ import annotations

import math
import os
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TextIO

from pymetrics._jobs.document.blocks import Block, Cell, Grid, Lead, Line, Section
from pymetrics._runtime.escaping import printable
from pymetrics._runtime.extras import require

Widths = dict[str, int]

_KEYS = ("rank", "model", "slice", "class", "threshold", "metric", "row")  # name a line
_GAP = "  "
_ROOMY, _NARROWEST = 18, 14  # for a column of names, which wrap


def width_of(stream: TextIO) -> float:
    """A file or pipe has no width, unless COLUMNS gives one."""
    with suppress(KeyError, ValueError):
        if (columns := int(os.environ["COLUMNS"])) > 0:
            return columns
    with suppress(OSError, ValueError):
        return os.get_terminal_size(stream.fileno()).columns or math.inf
    return math.inf


def as_text(blocks: Iterable[Block], width: float = math.inf) -> str:
    return "\n\n".join("\n".join(_lines(block, width)) for block in blocks)


def _lines(block: Block, width: float) -> list[str]:
    match block:
        case Section(title, blocks):
            return [line for part in (title, *blocks) for line in _lines(part, width)]
        case Lead(headline, sentences):
            return wrapped([f"{headline}.", *sentences], width)
        case Grid() if block.lines:
            return _tables(block, width)
        case str() if block:
            return wrapped([block], width)
    return []


def wrapped(sentences: Iterable[str], width: float) -> list[str]:
    return [line for text in sentences for line in _wrap(printable(text), width, indent="  ")]


def _cell_width(text: str) -> int:
    return len(text) if text.isascii() else require("rich.cells", "files").cell_len(text)


def _wrap(text: str, width: float, indent: str = "") -> list[str]:
    lines, limit = [text], min(width, len(text))
    # Wide characters take two cells, which textwrap does not know.
    while max(map(_cell_width, lines)) > width and limit > len(indent):
        lines = textwrap.wrap(text, int(limit), subsequent_indent=indent, break_on_hyphens=False)
        lines, limit = lines or [""], limit - 1
    return lines


def _tables(grid: Grid, width: float) -> list[str]:
    """One, or if it is too wide even with names and intervals wrapped, several with like keys."""
    widths = {name: _widest(grid, name) for name in grid.headings}

    def least(cap: int) -> Widths:
        return {n: min(size, cap) if n in grid.texts else size for n, size in widths.items()}

    for spare in grid.spare:
        if _total(least(_ROOMY)) > width:
            widths = {name: size for name, size in widths.items() if name not in spare}
    if _total(widths) > width and "model" in widths and "slice" in widths:
        del widths["model"]  # it gets a line of its own
    lines = []
    thresholds = {line["threshold"].text for line in grid.lines if "threshold" in line}
    if _total(least(_ROOMY)) > width and len(thresholds) == 1:
        del widths["threshold"]
        lines += wrapped([f"At the threshold {thresholds.pop()}:"], width)
    if _total(least(_NARROWEST)) > width:
        widths = {name: _widest(grid, name, wraps_notes=True) for name in widths}
    is_split = _total(least(_NARROWEST)) > width
    for part in _split(least(_ROOMY), width) if is_split else [widths]:
        fit = {name: size for name, size in widths.items() if name in part}
        names = [name for name in fit if name in grid.texts]
        while _total(fit) > width and fit[widest := max(names, key=fit.__getitem__)] > _NARROWEST:
            fit[widest] -= 1
        lines += [*_table(grid, fit, width), ""]
    return lines[:-1]


def _widest(grid: Grid, column: str, wraps_notes: bool = False) -> int:
    heading, cells = grid.headings[column], [line.get(column) for line in grid.lines]
    texts = [heading] if heading.isupper() else heading.split()  # all but a short one wrap
    for cell in filter(None, cells):
        texts += [cell.text, *(cell.note.split() if wraps_notes else [cell.note])]
    return max(map(_cell_width, texts))


def _total(widths: Widths) -> int:
    return sum(widths.values()) + len(_GAP) * (len(widths) - 1)


def _split(widths: Widths, width: float) -> list[Widths]:
    keys = {name: size for name, size in widths.items() if name in _KEYS}
    parts = [dict(keys)]
    for name in (name for name in widths if name not in keys):
        if parts[-1] != keys and _total(parts[-1] | {name: widths[name]}) > width:
            parts.append(dict(keys))
        parts[-1][name] = widths[name]
    return parts


def _table(grid: Grid, widths: Widths, width: float) -> Iterator[str]:
    def joined(entries: Sequence[str]) -> str:
        cells = []
        for entry, (name, size) in zip(entries, widths.items(), strict=True):
            padding = " " * (size - _cell_width(entry))
            cells.append(entry + padding if name in grid.texts else padding + entry)
        return _GAP.join(cells).rstrip()

    def stacked(line: Line, column: str) -> list[str]:
        cell = line.get(column, Cell(""))
        return [*_wrap(cell.text, widths[column]), *filter(None, _wrap(cell.note, widths[column]))]

    headings = (_wrap(grid.headings[name], size)[::-1] for name, size in widths.items())
    yield from reversed([joined(entries) for entries in zip_longest(*headings, fillvalue="")])
    yield "\u2500" * _total(widths)
    for line in grid.lines:
        if "model" in line and "model" not in widths:
            yield from wrapped([f"{line['model'].text}:"], width)
        yield from map(joined, zip_longest(*(stacked(line, n) for n in widths), fillvalue=""))

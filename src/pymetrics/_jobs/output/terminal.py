"""The table as people read it in a terminal."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, TextIO

import pyarrow as pa
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.output.score_table import LOSS_COLUMNS
from pymetrics._jobs.output.table_rows import (
    AREA_COLUMNS,
    BEST_COLUMNS,
    COUNT_COLUMNS,
    RATE_COLUMNS,
)
from pymetrics._jobs.output.texts import HEADINGS, figure, slice_text
from pymetrics._runtime.escaping import printable

Row = dict[str, Any]
Line = dict[str, str]

_NAMES = ("score", "model", "slice", "class")
_PER_THRESHOLD = ("threshold", *COUNT_COLUMNS, *RATE_COLUMNS)
_GAP = "  "
_WIDEST = 60  # a longer name pushes its own line out, and no other
_MOST_CLASSES, _WEAKEST_CLASSES = 40, 20


def print_table(table: pa.Table, job: JobSpec, stream: TextIO) -> None:
    if job.scores:
        _print_scores(table, stream)
    else:
        _print_classes(table, job, stream)


def _slices(table: pa.Table, heading: str, lines: list[Line]) -> Iterator[tuple[Line, list[Row]]]:
    """Each slice's names and rows. Models are set apart by an empty line in `lines`."""
    for model, of_model in groupby(table.to_pylist(), itemgetter("score")):
        lines += [{}] if lines else []
        names = {heading: printable(model)}
        for _, group in groupby(of_model, itemgetter("slice_by", "slice_value")):
            rows = list(group)
            yield names | {"slice": _slice(rows[0])}, rows
            names = {}


def _figures(row: Row, columns: Sequence[str]) -> Line:
    return {name: figure(row, name) for name in columns}


def _print_scores(table: pa.Table, stream: TextIO) -> None:
    best = [name for name in BEST_COLUMNS if name in table.column_names]
    columns = ["rows", *_PER_THRESHOLD, *AREA_COLUMNS, *best]
    lines: list[Line] = []
    losses = []
    for names, (first, *others) in _slices(table, "score", lines):
        lines += [names | _figures(first, columns), *(_figures(r, _PER_THRESHOLD) for r in others)]
        if not first["slice_by"] and first.get("brier") is not None:
            losses.append(names | _figures(first, ["base_rate", *LOSS_COLUMNS]))
    _print(lines, ["score", "slice", *columns], stream)
    if losses:
        stream.write("\n")
        _print(losses, list(losses[0]), stream)


def _print_classes(table: pa.Table, job: JobSpec, stream: TextIO) -> None:
    columns = ["support", *RATE_COLUMNS, *(AREA_COLUMNS if job.curves else ())]
    lines: list[Line] = []
    is_cut = False
    for names, rows in _slices(table, "model", lines):
        classes = [row for row in rows if row["average"] is None and not math.isnan(row["f1"])]
        if len(classes) > _MOST_CLASSES:
            weakest = sorted(classes, key=lambda row: (row["f1"], -row["support"]))
            classes, is_cut = weakest[: 0 if rows[0]["slice_by"] else _WEAKEST_CLASSES], True
        names |= _figures(rows[0], ["rows", "accuracy"])
        for row in classes + [row for row in rows if row["average"]]:
            name = f"({row['average']} average)" if row["average"] else printable(row["class"])
            lines.append(names | {"class": name} | _figures(row, columns))
            names = {}
    _print(lines, ["model", "slice", "rows", "accuracy", "class", *columns], stream)
    if is_cut:
        stream.write(
            f"\nPast {_MOST_CLASSES} classes, only the {_WEAKEST_CLASSES} with the lowest F1 on "
            "all rows are shown. --format csv and --out give every one.\n"
        )


def _print(lines: Sequence[Line], columns: Sequence[str], stream: TextIO) -> None:
    widths = {
        name: max(
            [
                _heading_width(name),
                *(width for line in lines if (width := cell_len(line.get(name, ""))) <= _WIDEST),
            ]
        )
        for name in columns
    }
    # Given the stream itself, Rich would end the process at a closed pipe.
    console = Console(file=io.StringIO(), force_terminal=stream.isatty() or None)
    if stream.isatty() and _total(widths) > console.width:
        widths = {name: width for name, width in widths.items() if name not in COUNT_COLUMNS}
    stream.write(_heading(console, widths))
    # Rich takes 4 s to lay out 10,000 rows, far longer than most jobs, so they follow it directly.
    for line in lines:
        entries = (_padded(name, line.get(name, ""), width) for name, width in widths.items())
        stream.write(_GAP.join(entries).rstrip() + "\n")


def _slice(row: dict[str, Any]) -> str:
    if not row["slice_by"]:
        return "all rows"
    return f"{printable(row['slice_by'])}={slice_text(row['slice_value'])}"


def _heading_width(name: str) -> int:
    heading = HEADINGS.get(name, name)
    return len(heading) if name == "roc_auc" else max(map(len, heading.split()))


def _total(widths: dict[str, int]) -> int:
    return sum(widths.values()) + len(_GAP) * (len(widths) - 1)


def _heading(console: Console, widths: dict[str, int]) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name, width in widths.items():
        side: Any = "left" if name in _NAMES else "right"
        table.add_column(HEADINGS.get(name, name), justify=side, width=width)
    # A line that wraps is better than a figure cut short.
    console.size = _total(widths), console.height
    with console.capture() as captured:
        console.print(table)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _padded(name: str, entry: str, width: int) -> str:
    return entry + " " * (width - cell_len(entry)) if name in _NAMES else entry.rjust(width)

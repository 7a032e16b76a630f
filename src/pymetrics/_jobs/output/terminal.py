"""The table as people read it in a terminal."""

from __future__ import annotations

from typing import Any, TextIO

import pyarrow as pa
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from pymetrics._jobs.output.table import AREA_COLUMNS, BEST_COLUMNS, COUNT_COLUMNS, RATE_COLUMNS
from pymetrics._jobs.output.texts import HEADINGS, figure, slice_text
from pymetrics._runtime.escaping import printable

_NAMES = ("score", "slice")
_PER_THRESHOLD = ("threshold", *COUNT_COLUMNS, *RATE_COLUMNS)
_GAP = "  "
_WIDEST = 60  # a longer name pushes its own line out, and no other


def print_table(table: pa.Table, thresholds: int, stream: TextIO) -> None:
    best = [name for name in BEST_COLUMNS if name in table.column_names]
    columns = ["rows", *_PER_THRESHOLD, *AREA_COLUMNS, *best]
    lines: list[dict[str, str]] = []
    score = None
    for index, row in enumerate(table.to_pylist()):
        if index % thresholds:
            lines.append({name: figure(row, name) for name in _PER_THRESHOLD})
            continue
        line = {"slice": _slice(row)} | {name: figure(row, name) for name in columns}
        if row["score"] != score:
            lines += [{}] if lines else []
            score = row["score"]
            line["score"] = printable(score)
        lines.append(line)

    widths = {
        name: max(
            [
                _heading_width(name),
                *(width for line in lines if (width := cell_len(line.get(name, ""))) <= _WIDEST),
            ]
        )
        for name in [*_NAMES, *columns]
    }
    console = Console(file=stream)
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

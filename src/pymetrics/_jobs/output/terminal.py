"""The table as people read it in a terminal."""

from __future__ import annotations

from itertools import groupby
from typing import Any, TextIO

import pyarrow as pa
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pymetrics._jobs.output.cells import HEADINGS, figure, slice_text
from pymetrics._jobs.output.escaping import printable
from pymetrics._jobs.output.table import AREA_COLUMNS, BEST_COLUMNS, COUNT_COLUMNS, RATE_COLUMNS

_PER_THRESHOLD = ("threshold", *COUNT_COLUMNS, *RATE_COLUMNS)
_GAP = 2


def print_table(table: pa.Table, thresholds: int, stream: TextIO) -> None:
    names = ["rows", *_PER_THRESHOLD, *AREA_COLUMNS]
    names += [name for name in BEST_COLUMNS if name in table.column_names]
    rows = table.to_pylist()
    columns = {
        "score": [printable(row["score"]) for row in rows],
        "slice": [_slice(row) for row in rows],
        **{name: [figure(row, name) for row in rows] for name in names},
    }
    for name in columns.keys() - _PER_THRESHOLD:
        columns[name] = ["" if at % thresholds else cell for at, cell in enumerate(columns[name])]
    widths = {
        name: max(map(cell_len, [*HEADINGS.get(name, name).split(" ", 1), *cells]))
        for name, cells in columns.items()
    }
    widths["roc_auc"] = max(widths["roc_auc"], len(HEADINGS["roc_auc"]))

    console = Console(file=stream, highlight=False)
    if stream.isatty() and sum(widths.values()) + _GAP * len(widths) > console.width:
        widths = {name: width for name, width in widths.items() if name not in COUNT_COLUMNS}
    # A line that wraps is better than a figure cut short.
    console.size = sum(widths.values()) + _GAP * (len(widths) - 1), console.height

    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name, width in widths.items():
        is_name = name in ("score", "slice")
        shown.add_column(
            HEADINGS.get(name, name), justify="left" if is_name else "right", width=width
        )
    # One tall row for each score: rich lays that out many times faster than a row for each line.
    start = 0
    for _, group in groupby(rows, lambda row: row["score"]):
        end = start + len(list(group))
        columns["score"][start + 1 : end] = [""] * (end - start - 1)
        cells = [Text("\n".join(columns[name][start:end]), no_wrap=True) for name in widths]
        shown.add_row(*cells, end_section=True)
        start = end
    with console.capture() as captured:
        console.print(shown)
    stream.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _slice(row: dict[str, Any]) -> str:
    if not row["slice_by"]:
        return "all rows"
    return f"{printable(row['slice_by'])}={slice_text(row['slice_value'])}"

"""Our tables' rows in a notebook. A `pyarrow.Table` takes no new method, so IPython gets one."""

import sys

import pyarrow as pa

from pymetrics._jobs.analysis.rows import NAME_COLUMNS
from pymetrics._jobs.analysis.texts import share_text
from pymetrics._jobs.document.blocks import Cell, Grid
from pymetrics._jobs.document.notebook import as_html

_MOST_ROWS = 60
_OUR_FIRST_COLUMNS = NAME_COLUMNS, ("rank", "score", "value"), ("score", "kind", "count")


def displayed(table: pa.Table) -> pa.Table:
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        formatter = shell.display_formatter.formatters["text/html"]
        if pa.Table not in formatter:
            formatter.for_type(pa.Table, _as_html)
    return table


def _as_html(table: pa.Table) -> str | None:
    """None for a table that is not ours, which then displays as it did."""
    if not any(tuple(table.column_names[: len(names)]) == names for names in _OUR_FIRST_COLUMNS):
        return None
    lines = [{n: _cell(v) for n, v in row.items()} for row in table[:_MOST_ROWS].to_pylist()]
    grid = Grid({name: name for name in table.column_names}, lines)
    return as_html([grid, f"{share_text(len(lines), len(table), 'row')}."])


def _cell(value: object) -> Cell:
    return Cell("" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value))

"""The table's values as short text for people, the same in the terminal and on the page."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from pymetrics._counts.figures import FIGURES
from pymetrics._counts.text import figure_text
from pymetrics._jobs.output.score_table import LOSS_COLUMNS
from pymetrics._jobs.output.table_rows import AREA_COLUMNS, BEST_COLUMNS, COUNT_COLUMNS
from pymetrics._runtime.escaping import printable

# Bounds further apart than this show in the digits printed, so the range is given instead.
_NEGLIGIBLE = 1e-4

HEADINGS = {
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "tn": "TN",
    **{name: record.heading for name, record in FIGURES.items()},
    **{column: FIGURES[name].heading for column, name in LOSS_COLUMNS.items()},
    "best_threshold": "best threshold",
    "best_precision": "its precision",
    "best_recall": "its recall",
}


def slice_text(value: str | None) -> str:
    return "(missing)" if value is None else printable(value) or '""'


def is_range(row: Mapping[str, Any], area: str) -> bool:
    low, high = row[f"{area}_low"], row[f"{area}_high"]
    return low is not None and high - low > _NEGLIGIBLE


def count_text(value: float) -> str:
    if value == 0 or 1 <= value < 1e15:
        return f"{value:,.0f}" if value >= 1e4 or value == int(value) else f"{value:,.2f}"
    return f"{value:.3g}"


def figure(row: Mapping[str, Any], column: str) -> str:
    value = row[column]
    if (
        column in AREA_COLUMNS
        and row[f"{column}_low"] is not None
        and (value is None or is_range(row, column))
    ):
        low = math.floor(row[f"{column}_low"] * 1e4) / 1e4
        high = math.ceil(row[f"{column}_high"] * 1e4) / 1e4
        return f"{low:.4f}-{min(high, 1):.4f}"
    if value is None:
        return "withheld" if column in BEST_COLUMNS else ""
    if math.isnan(value):
        return "-"
    if column in ("rows", "support", *COUNT_COLUMNS):
        return count_text(value)
    if column == "best_threshold":
        return repr(value)  # rounded, it would no longer deliver its precision
    if column == "threshold":
        return f"{value:.12g}"
    return figure_text(LOSS_COLUMNS.get(column, column.removeprefix("best_")), value)

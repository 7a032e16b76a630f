"""The table's values as short text for people, the same in the terminal and on the page."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from pymetrics._counts.figures import FIGURES
from pymetrics._counts.text import figure_text
from pymetrics._jobs.output.table import AREA_COLUMNS, COUNT_COLUMNS
from pymetrics._runtime.escaping import printable

# Bounds further apart than this show in the digits printed, so the range is given instead.
_NEGLIGIBLE = 1e-4

HEADINGS = {
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "tn": "TN",
    **{name: record.heading for name, record in FIGURES.items()},
    "best_threshold": "best threshold",
    "best_precision": "its precision",
    "best_recall": "its recall",
}


def slice_text(value: str | None) -> str:
    return "(missing)" if value is None else printable(value) or '""'


def is_range(row: Mapping[str, Any], area: str) -> bool:
    return bool(row[f"{area}_high"] - row[f"{area}_low"] > _NEGLIGIBLE)


def figure(row: Mapping[str, Any], column: str) -> str:
    value = row[column]
    if column in AREA_COLUMNS and is_range(row, column):
        low = math.floor(row[f"{column}_low"] * 1e4) / 1e4
        high = math.ceil(row[f"{column}_high"] * 1e4) / 1e4
        return f"{low:.4f}-{min(high, 1):.4f}"
    if value is None:
        return "withheld"
    if math.isnan(value):
        return "-"
    if column == "rows" or column in COUNT_COLUMNS:
        if value == 0 or 1 <= value < 1e15:
            return f"{value:,.0f}" if value >= 1e4 or value == int(value) else f"{value:,.2f}"
        return f"{value:.3g}"
    if column == "best_threshold":
        return repr(value)  # rounded, it would no longer deliver its precision
    if column == "threshold":
        return f"{value:.12g}"
    return figure_text(column.removeprefix("best_"), value)

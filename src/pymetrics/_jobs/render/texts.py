"""The table's values as short text for people, the same in the terminal and on the page."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.slicing.keys import from_record
from pymetrics._jobs.slicing.names import conditions
from pymetrics._jobs.tasks.base import BEST_COLUMNS, Task
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import METRICS, Metric, find_metric
from pymetrics._results.text import metric_text
from pymetrics._runtime.escaping import printable, shortened

Row = Mapping[str, Any]

_LARGE = 1e6

_SAMPLES = {  # by a proportion's denominator, or else by the metric's sample
    (1, 0, 1, 0): "positives",
    (1, 1, 0, 0): "flagged rows",
    (0, 1, 0, 1): "negatives",
    (2, 1, 1, 0): "positives",
    "positives": "positives",
    "each class": "rows of a class",
    "rarer class": "rows of a class",
}
_HEADINGS = {
    **{name: name.upper() for name in COLUMNS},
    "best_threshold": "best threshold",
    "best_precision": "its precision",
    "best_recall": "its recall",
    "best_flagged": "it flags",
}


def heading(task: Task, column: str) -> str:
    metric = find_metric(column, task.sources)
    return metric.label if metric else _HEADINGS.get(column, column)


def select(table: pa.Table, **wanted: str) -> pa.Table:
    for column, value in wanted.items():
        table = table.filter(pc.equal(table[column], value))
    return table


def slice_of_row(row: Row) -> str:
    if not row["slice_by"]:
        return "all rows"
    columns = [column or "" for column in from_record(row["slice_by"])]
    values = from_record(row["slice_value"]) if len(columns) > 1 else [row["slice_value"]]
    return conditions(columns, values)


def is_range(task: Task, row: Row, column: str) -> bool:
    """Whether it has certain bounds that are wide enough to matter."""
    if (low := row.get(f"{column}_low")) is None:
        return False
    if row[column] is None:
        return True
    noise = (row.get(f"{column}_ci_high") or 0) - (row.get(f"{column}_ci_low") or 0)
    return bool(row[f"{column}_high"] - low > max(task.metric(column).widest_gap / 5, noise / 2))


def count_text(value: float) -> str:
    if value == 0 or 1 <= value < 1e15:
        return f"{value:,.0f}" if value >= 1e4 or value == int(value) else f"{value:,.2f}"
    return f"{value:.3g}"


def value_text(task: Task, row: Row, column: str) -> str:
    value = row[column]
    if column == "class":
        return f"({row['average']} average)" if value is None else printable(value)
    if is_range(task, row, column):
        low = math.floor(row[f"{column}_low"] * 1e4) / 1e4
        high = math.ceil(row[f"{column}_high"] * 1e4) / 1e4
        return f"{low:.4f}-{min(high, 1):.4f}"
    if value is None:
        return "withheld" if column in BEST_COLUMNS else ""
    if math.isnan(value):
        return "-"
    if column in ("rows", "queries", "support", "best_flagged", *COLUMNS):
        return count_text(value)
    if column == "best_threshold":
        return repr(value)  # rounded, it would no longer deliver its precision
    if column == "threshold":
        return f"{value:.12g}"
    return metric_text(task.metric(column.removeprefix("best_")), value)


def level_text(task: Task) -> str:
    return f"{100 * task.job.level:g}%"


def metric_name(task: Task, row: Row, with_class: bool = True) -> str:
    """Of a row of the comparison."""
    metric = task.metric(row["metric"])
    name = metric.label
    if row["class"] is None and task.has_class_values(metric):
        name = f"macro {name}"
    if row["threshold"] is not None:
        if task.job.choose and {*map(len, task.job.thresholds.values())} == {1}:
            return name  # a note gives them once
        ours, theirs = row["threshold"], row.get("baseline_threshold", row["threshold"])
        return f"{name} at {ours:.4g}" + ("" if ours == theirs else f" (baseline at {theirs:.4g})")
    if row["class"] is not None and with_class:
        return f"{name} of {shortened(row['class'], 40)}"
    return name


def too_few(task: Task, metric: Metric) -> str:
    """It says of what."""
    job, rows = task.job, task.counts_what
    kind = "each class" if task.has_class_values(metric) else metric.denominator or metric.sample
    sample = rows if metric.per_row else _SAMPLES.get(kind, rows)
    if job.unit is not None:
        units = f"units of {shortened(job.unit)}"
        sample = units if sample == rows else f"{units} with {sample}"
    return f"too few {sample}{'' if job.weight is None else ' that carry weight'}"


def verdict_text(task: Task, row: Row) -> str:
    """Of a row of the comparison."""
    if row["verdict"] != "too few":
        return str(row["verdict"])
    return too_few(task, task.metric(row["metric"])) if row["class"] is None else "too few rows"


def _metric_of(name: str) -> Metric:
    """Records that share a name share their format."""
    metric = find_metric(name, {need for own in METRICS for need in own.needs})
    assert metric is not None
    return metric


def _decimals(low: float, high: float) -> int:
    """Enough to tell an interval's ends apart."""
    return min(1 - math.floor(math.log10(high - low)), 9) if 0 < high - low < math.inf else 0


def _number_text(metric: Metric, value: float, decimals: int, sign: str = "") -> str:
    """With that many decimals, or in the metric's format if it is too large for those."""
    if math.isnan(value):
        return "-"
    return format(value, sign + (f".{decimals}f" if abs(value) < _LARGE else metric.format))


def interval_text(row: Row, column: str) -> str:
    """The confidence interval; empty if the job or the metric has none."""
    low, high = row.get(f"{column}_ci_low"), row.get(f"{column}_ci_high")
    if low is None or high is None or not math.isfinite(row[column]):
        return ""
    if math.isnan(low):
        return "too few"
    metric, decimals = _metric_of(column), max(_decimals(low, high), 2)
    return f"[{_number_text(metric, low, decimals)}, {_number_text(metric, high, decimals)}]"


def change_texts(row: Row) -> tuple[str, str, str, str]:
    """The value, the baseline's, the difference and its interval, for a row of the comparison.

    The first two read as in the table, unless that would hide their difference.
    """
    metric, sides = _metric_of(row["metric"]), (row["value"], row["baseline"])
    decimals = max(_decimals(row["ci_low"], row["ci_high"]), 4)
    value, baseline = (metric_text(metric, own) for own in sides)
    if value == baseline and sides[0] != sides[1]:
        value, baseline = (_number_text(metric, own, decimals) for own in sides)
    change, low, high = (
        _number_text(metric, row[name], decimals, "+")
        for name in ("difference", "ci_low", "ci_high")
    )
    return value, baseline, change, "-" if math.isnan(row["ci_low"]) else f"{low} to {high}"


def p_value_text(p_value: float) -> str:
    return "-" if math.isnan(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"

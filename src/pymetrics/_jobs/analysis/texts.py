"""Numbers and names as short text for people, the same in every output and in the verdict."""

from __future__ import annotations

import math

from pymetrics._jobs.analysis.rows import ComparedRow
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._results.metrics import Metric
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import shortened

_TINY, _HUGE = 1e-9, 1e15  # beyond these, a number has an exponent

_SAMPLES = {  # by a proportion's denominator, or else by the metric's sample
    (1, 0, 1, 0): "positives",
    (1, 1, 0, 0): "flagged rows",
    (0, 1, 0, 1): "negatives",
    (2, 1, 1, 0): "positives",
    "positives": "positives",
    "each class": "rows of a class",
    "rarer class": "rows of a class",
}


def share_text(shown: int, total: int, noun: str) -> str:
    return (f"{shown:,} of " if shown < total else "") + counted(total, noun)


def slicing_text(slicing: Slicing) -> str:
    return " and ".join(map(shortened, slicing))


def overall_text(state: JobState, rows: str) -> str:
    """What a metric of all `rows` is of."""
    if (column := state.job.mean_over) is None:
        return f"on all {rows}"
    return (
        f"averaged over the {counted(len(state.keys((column,))), 'slice')} by {shortened(column)}"
    )


def count_text(value: float) -> str:
    if value == 0 or 1 <= value < 1e15:
        return f"{value:,.0f}" if value >= 1e4 or value == int(value) else f"{value:,.2f}"
    return f"{value:.3g}"


def level_text(task: Task) -> str:
    return f"{100 * task.job.level:g}%"


def summary_label(task: Task, metric: Metric) -> str:
    """Of the one value that stands for all classes."""
    return f"macro {metric.label}" if task.has_class_values(metric) else metric.label


def metric_name(task: Task, row: ComparedRow, with_class: bool = True) -> str:
    name = summary_label(task, row.metric) if row.class_name is None else row.metric.label
    ours, theirs = row.threshold, row.baseline_threshold
    if ours is not None:
        if task.job.choose and {*map(len, task.job.thresholds.values())} == {1}:
            return name  # a note gives them once
        return f"{name} at {ours:.4g}" + ("" if ours == theirs else f" (baseline at {theirs:.4g})")
    if row.class_name is not None and with_class:
        return f"{name} of {shortened(row.class_name, 40)}"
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


def _decimals(metric: Metric, *values: float) -> int:
    """Four, unless the metric has units in which the largest value is far from 1."""
    size = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if metric.format.endswith("f") or size == 0 or 0.001 <= size < 10:
        return 4
    return max((3 if size < 1 else 4) - math.floor(math.log10(size)), 0)


def _decimals_between(low: float, high: float) -> int:
    """Enough to tell the two apart."""
    return min(-math.floor(math.log10(high - low)), 8) if 0 < high - low < math.inf else -1


def _number_text(value: float, decimals: int, sign: str = "") -> str:
    if math.isnan(value):
        return "-"
    is_plain = _TINY < abs(value) < _HUGE or 10.0**-decimals > max(abs(value), _TINY)
    return format(value, f"{sign},.{decimals}f" if is_plain else f"{sign}.4g")


def value_text(metric: Metric, value: float) -> str:
    return _number_text(value, _decimals(metric, value))


def interval_text(metric: Metric, value: float, low: float, high: float) -> str:
    if not math.isfinite(value):
        return ""
    if math.isnan(low):
        return "too few"
    decimals = max(_decimals_between(low, high), _decimals(metric, value) - 1, 0)
    return f"[{_number_text(low, decimals)}, {_number_text(high, decimals)}]"


def change_texts(row: ComparedRow) -> tuple[str, str, str, str]:
    """The value, the baseline's, the difference and its interval, all with the same decimals."""
    sides = row.value, row.baseline
    decimals = max(_decimals(row.metric, *sides), _decimals_between(row.ci_low, row.ci_high) + 1)
    value, baseline = (_number_text(side, decimals) for side in sides)
    change, low, high = (
        _number_text(number, decimals, "+") for number in (row.change, row.ci_low, row.ci_high)
    )
    return value, baseline, change, "-" if math.isnan(row.ci_low) else f"{low} to {high}"

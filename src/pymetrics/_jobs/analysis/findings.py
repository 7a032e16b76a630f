"""What stands out in a model's own slices: a gap between two, or a turn for the worse in time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._jobs.analysis.by_slice import floats, times_of
from pymetrics._jobs.analysis.criteria import deciding_metric, margins
from pymetrics._jobs.analysis.rows import KEY
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric
from pymetrics._stats import student
from pymetrics._stats.gaps import gap_interval

AUDITED = ("selection_rate", "recall", "fpr")  # in a job with thresholds
LEAST_ROWS = 30  # behind a value, for its slice to be judged
_LEAST_DATES = 3  # on each side of a turn


class Finding(NamedTuple):
    model: str
    slicing: Slicing
    metric: Metric
    name: str  # of the metric, with any threshold or average
    judged: pa.Table  # a row for each slice that has enough rows
    ends: Sequence[Mapping[str, Any]] = ()  # a gap's low and high row, or the first after a turn
    values: Sequence[float] = ()  # at those ends, or the averages before and after a turn
    size: float = 0  # which only orders those of one kind
    is_clear: bool = False  # beyond noise, among all that was looked at, and beyond the margin
    interval: tuple[float, float] | None = None  # of a gap
    is_turn: bool = False


@np.errstate(all="ignore")
def findings_in(state: JobState, by_slice: Mapping[Slicing, Sequence[pa.Table]]) -> list[Finding]:
    """The most notable first. `by_slice` has a row for each slice, in a table for each model."""
    task, job, deciding = task_of(state.job), state.job, deciding_metric(state)
    has_thresholds = task.key_columns == ("threshold",)
    names = [deciding.name, *(AUDITED if has_thresholds else ())]
    names = [name for name in dict.fromkeys(names) if name in by_slice[()][0].column_names]
    places, findings = list(product(job.by, names, enumerate(job.models))), list[Finding]()
    for slicing, name, (at, model) in places:
        metric, total = task.metric(name), floats(by_slice[()][at], name)
        margin = margins(state, metric, total, metric.scale)[0]
        if len(judged := _large_enough(by_slice[slicing][at], metric)) >= 2:
            label = f"macro {metric.label}" if task.has_class_values(metric) else metric.label
            if has_thresholds and task.is_rate(metric):
                label += f" at {judged['threshold'][0].as_py():.4g}"
            blank = Finding(model, slicing, metric, label, judged)
            findings += _turn(blank, margin, (1 - job.level) / len(places))
            findings += _gap(blank, margin, job.level, len(places))

    def order(finding: Finding) -> tuple[bool, bool, bool, float]:
        decides = (finding.is_clear or job.intervals) and finding.metric.name == deciding.name
        return finding.is_clear, finding.is_turn, decides, np.nan_to_num(finding.size)

    return sorted(findings, key=order, reverse=True)


def _large_enough(rows: pa.Table, metric: Metric) -> pa.Table:
    behind = rows["queries" if "queries" in rows.column_names else "rows"].to_numpy()
    if metric.denominator and {*COLUMNS} <= {*rows.column_names}:
        counts = np.array([floats(rows, column) for column in COLUMNS])
        behind = np.rint(behind * np.dot(metric.denominator, counts) / counts.sum(axis=0))
    column = f"{metric.name}_ci_low"
    is_known = np.isfinite(floats(rows, column if column in rows.column_names else metric.name))
    return rows.filter(is_known & (behind >= LEAST_ROWS))


def _gap(blank: Finding, margin: float, level: float, tests: int) -> Iterator[Finding]:
    """The widest, unless a clear one hides behind the extremes of small slices."""
    rows, name = blank.judged, blank.metric.name
    values = floats(rows, name)

    def between(*ends: Any) -> Finding:
        sides, pair = values[[*ends]], rows.take([*ends]).to_pylist()
        # A margin grows as a rate's variance does, so this is roughly in standard errors.
        size = np.ptp(sides) * np.sqrt(min(row["rows"] for row in pair) / margin)
        return blank._replace(ends=pair, values=sides.tolist(), size=size)

    widest = np.argsort(values, kind="stable")[[0, -1]]
    if f"{name}_ci_low" not in rows.column_names:
        yield between(*widest)
        return
    sides = np.stack([values, *(floats(rows, f"{name}_ci_{end}") for end in ("low", "high"))], 1)
    clearest = np.argmin(2 * sides[:, 2] - values), np.argmax(2 * sides[:, 1] - values)
    slices = math.ceil(len(rows) * tests**0.5)  # which have as many pairs as all tests together
    gaps = []
    for low, high in (widest, clearest):
        interval = gap_interval(sides[low], sides[high], slices, level)
        gaps.append(between(low, high)._replace(interval=interval, is_clear=interval[0] > margin))
    yield max(gaps, key=lambda gap: gap.is_clear)


def _turn(blank: Finding, margin: float, risk: float) -> Iterator[Finding]:
    """By Student's test of the dates before against those after, corrected over all splits.

    The noise is how the dates themselves scatter. So it needs no intervals, and it allows for what
    the rows of one date share, such as a weekday.
    """
    rows, metric = blank.judged, blank.metric
    if blank.slicing[1:] or (times := times_of(rows[KEY].to_pylist())) is None:
        return
    rows = rows.take(np.argsort(times)[: np.count_nonzero(~np.isnan(times))])
    if not len(splits := np.arange(_LEAST_DATES, len(rows) - _LEAST_DATES + 1)):
        return
    values, weights = floats(rows, metric.name), rows["rows"].to_numpy().astype(float)
    total, mean = weights.sum(), np.average(values, weights=weights)
    early, excess = (np.cumsum(part)[splits - 1] for part in (weights, weights * (values - mean)))
    before, after = mean + excess / early, mean - excess / (total - early)
    explained = (before - after) * excess  # of the sum of squares
    scatter = np.maximum(np.dot(weights, (values - mean) ** 2) - explained, 0) / (len(rows) - 2)
    loss = metric.direction * (before - after) if metric.direction else np.abs(before - after)
    at = int(np.argmax(np.sign(loss) * explained))
    score = np.sqrt(explained[at] / scatter[at]) * (1 - margin / loss[at])
    if loss[at] > margin and score > student.quantile(risk / 2 / len(splits), len(rows) - 2):
        ends, sides = rows.slice(splits[at], 1).to_pylist(), (before[at], after[at])
        size = loss[at] / margin
        yield blank._replace(ends=ends, values=sides, size=size, is_clear=True, is_turn=True)

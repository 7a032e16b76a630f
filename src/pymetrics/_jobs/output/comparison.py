"""The comparison's table: a row for each model, slice, metric and threshold."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pymetrics._counts.intervals import MIN_UNITS, Contrast, holm
from pymetrics._jobs.contents import Contents
from pymetrics._jobs.job import DEFAULT_THRESHOLDS
from pymetrics._jobs.measuring import AREA_COLUMNS, RATE_COLUMNS, record_of
from pymetrics._jobs.output.table_rows import TableRows, with_notes
from pymetrics._jobs.pairing import Pair, paired, pairs_of

BETTER, WORSE, UNCLEAR, TOO_FEW = "better", "worse", "unclear", "too few"
AT_DEFAULT = DEFAULT_THRESHOLDS * 2  # a threshold and its counterpart

_OF_SCORES = (*AREA_COLUMNS, "log_loss", "brier", *RATE_COLUMNS, "fpr")
_OF_CLASSES = ("accuracy", *RATE_COLUMNS, *AREA_COLUMNS)
_UNPAIRED = (
    "the two reports do not hold the same rows in the same order, so the intervals are valid, but "
    "wider than a unit (--unit) that names each row would make them"
)
_AT_DEFAULT = (
    "rates at the default threshold of 0.5 say how well that threshold suits each model, and not "
    "which model is better"
)


def make_comparison(new: Contents, old: Contents | None) -> pa.Table:
    pairs = pairs_of(new, old)
    if not (new.job.intervals and (old or new).job.intervals):
        raise ValueError("a comparison needs reports that were made with intervals (--intervals)")
    if not pairs:
        raise ValueError(f"the older report has none of the models {list(new.job.models)}")
    matched = [both for pair in pairs for both in pair.thresholds().items()]
    notes = [_AT_DEFAULT] * (AT_DEFAULT in matched)
    if unlike := [
        f"{ours:.12g} against {theirs:.12g}" for ours, theirs in matched if ours != theirs
    ]:
        listed = ", ".join(unlike[:4]) + ", ..." * (len(unlike) > 4)
        notes.append(f"rates are compared at each side's own thresholds: {listed}")
    if left_out := [
        m for m in new.job.models if m not in (new.job.baseline, *(p.model for p in pairs))
    ]:
        notes.append(f"models that the older report lacks are left out: {', '.join(left_out)}")
    if appeared := pairs[0].appeared():
        notes.append(f"slices that the older report lacks are left out: {len(appeared):,}")
    if old is not None and new.job.unit is None:
        weights = [figures.class_weights()[0] for figures in next(pairs[0].runs())]
        present = [own[own.any(axis=1)] for own in weights]
        notes += [_UNPAIRED] * (not np.array_equal(present[0], present[1]))
    return with_notes(pa.concat_tables(map(_compared, pairs)), notes, new.job)


def _compared(pair: Pair) -> pa.Table:
    job, rows = pair.new.job, TableRows(pair.new)
    metrics = [
        name for name in (_OF_SCORES if job.scores else _OF_CLASSES) if name in pair.metrics()
    ]
    is_few = []
    for new, old in pair.runs():
        sides = [paired(new, old, metric) for metric in metrics]
        contrasts = [Contrast(*both) for both in sides]
        differences = [contrast.difference(job.level) for contrast in contrasts]
        names, thresholds = list[str](), list[float | None]()
        for metric, (ours, _) in zip(metrics, sides, strict=True):
            width, is_rate = ours.value.shape[1], new.summary(metric).value.ndim > 1
            names += [metric] * width
            thresholds += job.thresholds[pair.model][:width] if is_rate else [None]
        value, low, high, _, p_value = map(np.hstack, zip(*differences, strict=True))
        columns = {
            "metric": pa.array(names),
            "threshold": pa.array(thresholds, pa.float64()),
            "baseline": np.hstack([theirs.value for _, theirs in sides]),
            "value": np.hstack([ours.value for ours, _ in sides]),
            "difference": value,
            "ci_low": low,
            "ci_high": high,
            "p_value": p_value,
        }
        rows.add(new.parts, len(names), columns)
        is_few.append(np.hstack([contrast.units < MIN_UNITS for contrast in contrasts]))

    table = rows.table()
    p_values, changes = (
        table[name].to_numpy().reshape(-1, len(names)) for name in ("p_value", "difference")
    )
    adjusted = np.vstack([p_values[:1], np.transpose([holm(column) for column in p_values[1:].T])])
    is_gain = (changes > 0) == [record_of(name).higher_is_better for name in names]
    verdicts = np.select([np.vstack(is_few), ~(adjusted <= 1 - job.level), is_gain], [3, 2, 0], 1)
    table = table.append_column("p_adjusted", pa.array(adjusted.ravel()))
    return table.append_column(
        "verdict", pa.array([BETTER, WORSE, UNCLEAR, TOO_FEW]).take(verdicts.ravel())
    )

"""The comparison's table: a row for each model, slice, metric, and threshold or class."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from pymetrics._jobs.analysis.pairing import (
    UNLIKE_SCORES,
    UNLIKE_THRESHOLDS,
    Pair,
    Sides,
    pairs_of,
    row_counts,
)
from pymetrics._jobs.analysis.rows import TableRows, position_columns, with_notes
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Position, Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.metrics import Metric
from pymetrics._stats.differences import coincide
from pymetrics._stats.intervals import holm
from pymetrics._stats.jackknife import Measurement

BETTER, WORSE, UNCLEAR, TOO_FEW = "better", "worse", "unclear", "too few"
HIGHER, LOWER = "higher", "lower"  # for a metric of which neither is better
IDENTICAL = "identical"
VERDICTS = (WORSE, BETTER, LOWER, HIGHER, UNCLEAR, IDENTICAL, TOO_FEW)

Run = tuple[Slices, Slices, list[Sides]]

_UNPAIRED = (
    "the two reports do not hold the same rows in the same order, so the intervals are valid, but "
    "wider than a unit (--unit) that names each row would make them"
)
_AT_DEFAULT = (
    "rates at the default threshold of 0.5 decide nothing, since it may suit one model better "
    "than the other; to compare them, set thresholds (--thresholds)"
)


def make_comparison(new: JobState, old: JobState | None, other_rows: bool = False) -> pa.Table:
    pairs = pairs_of(new, old, other_rows)
    if not (new.job.intervals and (old or new).job.intervals):
        raise ValueError("a comparison needs reports that were made with intervals (--intervals)")
    if not pairs:
        raise ValueError(f"the older report has none of the models {list(new.job.models)}")
    notes = [] if old is None else _notes_on_older(pairs)
    tables = [table for pair in pairs for table in _compared(pair, notes)]
    if not tables:
        raise ValueError(f"no metric can be compared: {'; '.join(notes)}")
    table = pa.concat_tables(tables)
    if table["threshold"].null_count < len(table) or not new.job.metrics:
        notes = _notes_on_thresholds(pairs) + notes
    return with_notes(table, list(dict.fromkeys(notes)), new)


def _notes_on_thresholds(pairs: Sequence[Pair]) -> list[str]:
    notes = [] if all(pair.has_chosen_thresholds() for pair in pairs) else [_AT_DEFAULT]
    paired = (both for pair in pairs for both in pair.thresholds().items())
    unequal = [f"{a:.12g} against {b:.12g}" for a, b in paired if a != b]
    if unequal and not (pairs[0].new.job.choose and pairs[0].old is pairs[0].new):
        notes.append(f"rates are compared at each side's own thresholds: {_some(unequal)}")
    sides = (side for pair in pairs for side in (pair, pair.reversed()))
    if unpaired := [f"{own:.12g}" for side in sides for own in side.unpaired_thresholds()]:
        notes.append(f"thresholds without a counterpart are left out: {_some(unpaired)}")
    return notes


def _notes_on_older(pairs: Sequence[Pair]) -> list[str]:
    first = pairs[0]
    notes = [row_counts(first.new, first.old)]
    for side, own in (("older", pairs), ("new", [pair.reversed() for pair in pairs])):
        state, compared = own[0].new, [pair.model for pair in own]
        ours, theirs = own[0].tasks
        lacking = {
            "models": [model for model in state.job.candidates if model not in compared],
            "classes": sorted(ours.class_support(state).keys() - theirs.class_support(own[0].old)),
        }
        for kind, names in lacking.items():
            if names:
                notes.append(f"{kind} that the {side} report lacks are left out: {_some(names)}")
        if slices := sum(len(own[0].appeared(slicing)) for slicing in state.job.by):
            notes.append(f"slices that the {side} report lacks are left out: {slices:,}")
    if first.new.job.unit is None:
        weights = [
            own
            for task, slices in zip(first.tasks, next(first.runs(())), strict=True)
            for own in task.class_weights(slices)
        ]
        present = [own[own.any(axis=1)] for own in weights]
        if not np.array_equal(present[0], present[1]):
            notes.append(_UNPAIRED)
    return notes


def _some(texts: Sequence[str]) -> str:
    return ", ".join(text[:60] for text in texts[:4]) + (", ..." if len(texts) > 4 else "")


def _compared(pair: Pair, notes: list[str]) -> list[pa.Table]:
    """A table for each family of tests. It adds a note on each metric that is missed."""
    job, task, totals, metrics = pair.new.job, pair.tasks[0], next(pair.runs(())), []
    wanted = totals[0].wanted = totals[1].wanted = [
        *map(task.metric, job.metrics or task.compared_metrics)
    ]
    for metric in wanted:
        obstacle = pair.obstacle(metric)
        if not obstacle and not pair.sides(*totals, metric).have_replicates():
            obstacle = f"it has no intervals; {task.why_no_sums(pair.new, pair.model, metric)}"
        if not obstacle:
            metrics.append(metric)
        elif job.metrics or obstacle in (UNLIKE_SCORES, UNLIKE_THRESHOLDS):
            notes.append(f"{metric.name} is left out, since {obstacle}")

    def run(new: Slices, old: Slices) -> Run:
        new.wanted = old.wanted = metrics
        sides = (pair.sides(new, old, metric) for metric in metrics)
        return new, old, [own for own in sides if own.positions]

    if not (overall := run(*totals))[2]:
        return []
    of_classes = [task.metric(task.class_metric)] if task.class_metric else []
    by_class = [_by_class(pair, *totals, m) for m in of_classes if m in metrics or m not in wanted]
    by_slice = (run(*both) for slicing in job.by for both in pair.runs(slicing))
    families = (
        _family([overall], job.level, across_slices=True),
        _family([(*totals, [own]) for own in by_class if own.positions], job.level, False),
        _family(by_slice, job.level, across_slices=True),
    )
    return [table for table in families if table is not None]


def _by_class(pair: Pair, new: Slices, old: Slices, metric: Metric) -> Sides:
    ours, theirs = pair.tasks
    known = theirs.class_support(pair.old)
    shared = [Position(class_name=name) for name in ours.class_support(pair.new) if name in known]

    def of(task: Task, slices: Slices) -> Measurement:
        places = {own: at for at, own in enumerate(task.positions(slices.state, slices.model))}
        found = task.measure(slices, metric)
        assert found is not None
        return found.at((slice(None), [places[position] for position in shared]))

    if of(ours, new).blocks != of(theirs, old).blocks:
        new, old = new.without_finer_blocks(), old.without_finer_blocks()
    return Sides(metric, of(ours, new), of(theirs, old), shared)


def _family(runs: Iterable[Run], level: float, across_slices: bool) -> pa.Table | None:
    """With Holm's correction across the slices of each metric, or else across the classes."""
    rows, is_few, is_identical = TableRows(), [], []
    for new, old, sides in runs:
        are_equal = np.hstack([coincide(own.ours, own.theirs) for own in sides])
        contrasts = [own.contrast(are_equal.all(axis=1, keepdims=True)) for own in sides]
        differences = [contrast.difference(level) for contrast in contrasts]
        value, low, high, _, p_value = map(np.hstack, zip(*differences, strict=True))
        metrics = [own.metric for own in sides for _ in own.positions]
        columns = {
            "baseline_rows": np.array(task_of(old.state.job).rows(old), np.int64),
            "metric": pa.array([metric.name for metric in metrics]),
            **position_columns([p for own in sides for p in own.positions], ["threshold", "class"]),
            "baseline": np.hstack([own.theirs.value for own in sides]),
            "value": np.hstack([own.ours.value for own in sides]),
            "difference": value,
            "ci_low": low,
            "ci_high": high,
            "p_value": p_value,
        }
        rows.add(new, len(metrics), columns)
        is_few.append(np.hstack([contrast.has_too_few for contrast in contrasts]))
        is_identical.append(np.hstack([contrast.is_identical for contrast in contrasts]))
    if not is_few:
        return None

    table = rows.table()
    p_values, changes = (
        table[name].to_numpy().reshape(-1, len(metrics)) for name in ("p_value", "difference")
    )
    adjusted = np.apply_along_axis(holm, 0 if across_slices else 1, p_values)
    gains = np.sign(changes) * [metric.direction for metric in metrics]
    cases = {
        TOO_FEW: np.vstack(is_few),
        IDENTICAL: np.vstack(is_identical),
        UNCLEAR: ~(adjusted <= 1 - level),
        BETTER: gains > 0,
        WORSE: gains < 0,
        HIGHER: changes > 0,
    }
    verdicts = np.select([*cases.values()], [*map(VERDICTS.index, cases)], VERDICTS.index(LOWER))
    table = table.append_column("p_adjusted", pa.array(adjusted.ravel()))
    return table.append_column("verdict", pa.array(VERDICTS).take(verdicts.ravel()))

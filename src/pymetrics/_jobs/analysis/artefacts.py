"""Differences that are real on these rows, but say nothing of the models.

Each cause has a second difference that is free of it, which must be clear in the same direction.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.accumulate.curves import CURVE
from pymetrics._jobs.analysis.pairing import Pair, Sides
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.measuring import THRESHOLD
from pymetrics._results.metrics import Metric
from pymetrics._stats.jackknife import Measurement, Scale

_HITS = Metric(
    "hits",
    "true positives per row",
    ("threshold",),
    lambda counts: np.nan_to_num(counts.precision()) * counts.selection_rate(),
    denominator=(1, 1, 1, 1),
)
_WINDOW = 0.15  # of the flagged rows, on each side of the two thresholds


def p_values_without_artefacts(pair: Pair, sides: Sides) -> Floats | float:
    """Two-sided, by slice and position. They are 0 where there can be no artefact."""
    task, metric = pair.tasks[0], sides.metric
    if task.source(metric).counter == THRESHOLD or "costs" in metric.needs:
        free = _net_of_trading(pair, sides) if pair.has_rule_chosen_both() else None
        sign = metric.direction
    else:
        is_macro = task.is_rate(metric) and sides.positions[0].class_name is None
        free, sign = _over_true_classes(pair, sides) if is_macro else None, 1
    if free is None or not sign:
        return 0.0
    gains = np.sign(sign * (sides.ours.value - sides.theirs.value))
    contrast = free.contrast()
    p_values = np.where(gains > 0, contrast.p_value(-1, 0), contrast.p_value(1, 0))
    return np.asarray(np.nan_to_num(2 * p_values, nan=1))


def _combined(template: Measurement, *terms: tuple[Floats, Measurement]) -> Measurement:
    """The sum of these factors times these values, on the sample of `template`."""
    assert template.replicates is not None
    values = others = np.zeros(())
    for factor, term in terms:
        assert term.replicates is not None
        value, without_each = np.nan_to_num(term.value), term.replicates.leave_one_out
        values = values + factor * value
        without_each = np.where(np.isnan(without_each), value[..., None], without_each)
        others = others + factor[..., None] * without_each
    if template.value.shape != values.shape:  # an average over the classes
        values, others = (np.sum(each, axis=1, keepdims=True) for each in (values, others))
    replicates = template.replicates._replace(leave_one_out=others)
    return Measurement(values, Scale(), replicates)


def _net_of_trading(pair: Pair, sides: Sides) -> Sides | None:
    """True positives, less those that flagging more rows would bring either model.

    A rule picks two thresholds with noise, which moves even equal models along their one curve.
    """
    task, totals = pair.tasks[0], next(pair.runs(()))
    if not all(slices.has(CURVE) for slices in totals):
        return None
    labels = pair.shared_classes() if task.has_class_values(sides.metric) else None
    hits, flagged = (
        pair.sides(sides.new, sides.old, metric, labels)
        for metric in (_HITS, task.metric("selection_rate"))
    )

    def of_all_rows() -> Floats:
        overall = pair.sides(*totals, task.metric("selection_rate"), labels)
        names: Sequence[str | None] = labels or [None]
        shares = zip(names, overall.ours.value[0], overall.theirs.value[0], strict=True)
        return np.transpose([_along_curves(pair, totals, *each) for each in shares])

    # The other side's slices are made anew when its rows change, and must not be kept alive here.
    yields, base_rates = totals[0].remember(("yields", weakref.ref(totals[1])), of_all_rows)
    ours, theirs = (
        _combined(side, (1 / base_rates, side_hits), (-yields / base_rates, side_flagged))
        for side, side_hits, side_flagged in (
            (sides.ours, hits.ours, flagged.ours),
            (sides.theirs, hits.theirs, flagged.theirs),
        )
    )
    return sides._replace(ours=ours, theirs=theirs)


def _along_curves(
    pair: Pair, totals: tuple[Slices, Slices], label: str | None, *flagged: float
) -> Floats:
    """The share of positives among the rows near the two thresholds, and among all."""
    window, shares = [(1 - _WINDOW) * min(flagged), min((1 + _WINDOW) * max(flagged), 1)], []
    for task, slices in zip(pair.tasks, totals, strict=True):
        names = [position.class_name for position in task.positions(slices.state, slices.model)]
        curve = slices[CURVE].result(0, names.index(label))
        low, high = np.interp(window, curve.selection_rate()[::-1], _HITS.of(curve)[::-1])
        shares.append([(high - low) / (window[1] - window[0] or 1), curve.base_rate()[0] or 1])
    return np.asarray(np.mean(shares, axis=0))


def _over_true_classes(pair: Pair, sides: Sides) -> Sides | None:
    """A macro average over the classes that both sides have rows of.

    The usual one also has a 0 for any class that is only predicted, even in a single row.
    """
    task, classes = pair.tasks[0], pair.shared_classes()
    recalls = pair.sides(sides.new, sides.old, task.metric("recall"), classes)
    is_shared = ~np.isnan(recalls.ours.value + recalls.theirs.value)
    averaged = []  # by side and slice, how many classes the macro average has
    for own_task, slices in zip(pair.tasks, (sides.new, sides.old), strict=True):
        f1 = own_task.measure(slices, task.metric("f1"))
        is_class = [at.average is None for at in own_task.positions(slices.state, slices.model)]
        averaged.append(f1 and np.sum(~np.isnan(f1.value[:, is_class]), axis=1))
    if all(np.array_equal(count, is_shared.sum(axis=1)) for count in averaged if count is not None):
        return None
    by_class = pair.sides(sides.new, sides.old, sides.metric, classes)
    shares = is_shared / np.maximum(is_shared.sum(axis=1, keepdims=True), 1)
    ours = _combined(sides.ours, (shares, by_class.ours))
    return sides._replace(ours=ours, theirs=_combined(sides.theirs, (shares, by_class.theirs)))

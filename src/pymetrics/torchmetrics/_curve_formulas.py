"""Whole curves and their best points, in torchmetrics' order and with its ends."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pymetrics._counters.direct import counts_by_class, points_by_class, pool
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._results.counts import Counts
from pymetrics._runtime.warnings import warn
from pymetrics.torchmetrics._arguments import BINARY, MULTICLASS, Options

T = TypeVar("T")
Curve = tuple[Floats, Floats, Floats]  # two rates and the thresholds
_ByClass = tuple[list[Floats], list[Floats], list[Floats]]
_NO_ROC_THRESHOLD = 1e6  # what torchmetrics gives if no point qualifies


def _is_one_curve(options: Options) -> bool:
    return options.task == BINARY or options.average == "micro"


def _of_each_curve(
    read: Callable[[Counts, Options], T], counter: Any, options: Options, is_roc: bool
) -> list[T]:
    """The counts of an exact curve end in a point at which no row is positive."""
    copies = 1
    if options.task != BINARY and (options.average == "micro" or not counter.rows):
        counter = pool(counter)  # without rows, it may have no classes yet
        copies = 1 if _is_one_curve(options) else options.classes or 1
    if options.thresholds is not None:
        thresholds = np.array(options.thresholds, np.float32).astype(np.float64)
        tables = counts_by_class(counter)
        return [read(Counts._of(thresholds, table, True), options) for table in tables] * copies
    results, lacks_positives, lacks_negatives = [], False, False
    for points in points_by_class(counter):
        results.append(read(Counts._of(points[0], points[1:], True), options))
        lacks_positives |= not points[1, 0]
        lacks_negatives |= not points[2, 0]
    if lacks_positives:
        value = 0 if is_roc else _undefined_recall(options)
        warn(f"a curve has no positives, so its recall is undefined and given as {value}")
    if is_roc and lacks_negatives:
        warn("a curve has no negatives, so its false positive rate is undefined and given as 0")
    return results * copies


def _undefined_recall(options: Options) -> float:
    """Along an exact precision-recall curve."""
    return math.nan if options.task == MULTICLASS and not _is_one_curve(options) else 1


def _or(rate: Floats, undefined: float) -> Floats:
    """For a rate whose denominator is the same at every threshold."""
    return np.full(len(rate), float(undefined)) if math.isnan(rate[0]) else rate


def _roc_thresholds(counts: Counts, options: Options) -> Floats:
    thresholds = counts.thresholds[::-1].copy()
    if options.thresholds is None:
        thresholds[0] = 1
    return thresholds


def _roc(counts: Counts, options: Options) -> Curve:
    fpr, tpr = _or(counts.fpr(), 0), _or(counts.recall(), 0)
    return fpr[::-1], tpr[::-1], _roc_thresholds(counts, options)


def _precision_recall(counts: Counts, options: Options) -> Curve:
    precision, recall, thresholds = counts.precision(), counts.recall(), counts.thresholds
    if options.thresholds is not None:
        return np.concatenate([precision, [1.0]]), np.concatenate([recall, [0.0]]), thresholds
    recall = _or(recall, _undefined_recall(options))
    precision[-1], recall[-1] = 1, 0
    return precision, recall, thresholds[:-1].copy()  # a view would keep all the counts alive


def _on_lines(at: Floats, x: Floats, y: Floats) -> Floats:
    """torchmetrics' interpolation, which takes `x` to ascend and extends the outer segments."""
    if len(x) < 2:
        return np.full(len(at), y[0])
    widths = np.diff(x)
    slopes = np.divide(np.diff(y), widths, out=np.zeros(len(widths)), where=widths != 0)
    segment = np.clip(np.searchsorted(np.sort(x), at, "right") - 1, 0, len(widths) - 1)
    return np.asarray(y[segment] + slopes[segment] * (at - x[segment]))


def whole_curves(is_roc: bool, counter: Any, options: Options) -> Curve | _ByClass:
    by_class = _of_each_curve(_roc if is_roc else _precision_recall, counter, options, is_roc)
    x, y, thresholds = map(list, zip(*by_class, strict=True))
    if _is_one_curve(options):
        return x[0], y[0], thresholds[0]
    if options.average == "macro":
        grid, joined = np.sort(np.concatenate(x)), np.sort(np.concatenate(thresholds))
        total: Any = sum(_on_lines(grid, *points) for points in zip(x, y, strict=True))
        return grid, total / len(x), joined[::-1] if is_roc else joined
    if options.thresholds is None:
        return x, y, thresholds
    return np.array(x), np.array(y), thresholds[0]


def _first_highest(is_allowed: Array, keys: Sequence[Floats]) -> int | None:
    """Among the allowed places. Each further key breaks the ties of those before."""
    places = is_allowed.nonzero()[0]
    for key in keys:
        if len(places) > 1:
            values = key[places]
            places = places[values == values.max()]
    return int(places[0]) if len(places) else None


def _best_of_roc(highest: str, counts: Counts, options: Options) -> tuple[float, float]:
    rates = _or(counts.recall(), 0)[::-1], _or(counts.specificity(), 1)[::-1]
    values, held = rates if highest == "sensitivity" else rates[::-1]
    at = _first_highest(held >= options.floor, [values])
    if at is None:
        return 0, _NO_ROC_THRESHOLD
    return values[at], _roc_thresholds(counts, options)[at]


def _best_of_precision_recall(
    highest: str, counts: Counts, options: Options
) -> tuple[float, float]:
    precision, recall, thresholds = _precision_recall(counts, options)
    rates = precision[:-1], recall[:-1]
    values, held = rates if highest == "precision" else rates[::-1]
    at = _first_highest((held >= options.floor) & (values > 0), [values, held, thresholds])
    return (0, math.nan) if at is None else (values[at], thresholds[at])


def best_point(highest: str, counter: Any, options: Options) -> tuple[Floats, Floats]:
    """The highest value of one rate where its counterpart reaches the floor, and the threshold."""
    is_roc = highest in ("sensitivity", "specificity")
    best = partial(_best_of_roc if is_roc else _best_of_precision_recall, highest)
    points = np.array(_of_each_curve(best, counter, options, is_roc), np.float64)
    if options.thresholds is None and not counter.rows:  # where torchmetrics raises
        points[:] = math.nan
    values, thresholds = points[0] if options.task == BINARY else points.T
    return values, thresholds

"""Metrics from counters, with torchmetrics' averages and its values for what is undefined."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pymetrics._counters.direct import areas_by_class, counts_by_class, pool
from pymetrics._counters.per_class import PerClass
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._results import areas
from pymetrics._results.confusion import zero_matrix
from pymetrics._results.counts import Counts
from pymetrics._results.kappa import weighted_kappa
from pymetrics._results.rates import ratio
from pymetrics._results.steps import Steps, steps_of_each
from pymetrics._runtime.warnings import warn
from pymetrics.torchmetrics._arguments import BINARY, MULTICLASS, MULTILABEL, Options

_ROWS_OF_TWO, _COLUMNS_OF_TWO = np.divmod(np.arange(4), 2)


def _table(counter: Any, options: Options) -> Floats:
    """tp, fp, fn and tn, by class."""
    if options.task == MULTICLASS:
        table: Floats = counter.counts()._table[:4].copy()
        true = table[3]
        np.maximum(true.sum() - true - table[1], 0.0, out=true)
        return table
    by_class = counts_by_class(counter)
    return np.asarray(by_class[..., 0].T) if len(by_class) else np.zeros((4, options.classes or 1))


def _metric(name: str, table: Floats, undefined: float, *arguments: float) -> Floats:
    values: Floats = getattr(Counts._of(table[0], table, False), name)(*arguments)
    values[np.isnan(values)] = undefined
    return values


def _mean(values: Floats, weights: Array) -> float:
    total = weights.sum()
    return np.dot(weights, values) / total if total else 0.0


def _whole_if_exact(counts: Floats) -> Array:
    whole = np.minimum(counts, 2.0**53).astype(np.int64)
    return counts if np.count_nonzero(whole != counts) else whole


def _rates(name: str, table: Floats, options: Options) -> Floats:
    if name == "hamming":
        return 1 - _rates("accuracy", table, options)
    if name == "f_beta":
        return _metric(name, table, options.zero_division, options.beta)
    is_recall = name == "accuracy" and options.task == MULTICLASS
    return _metric("recall" if is_recall else name, table, options.zero_division)


def rate(name: str, counter: Any, options: Options) -> Any:
    table, average = _table(counter, options), options.average
    if options.task == BINARY:
        return _rates(name, table, options)[0]
    is_kept: Any = True
    if name == "iou" and options.task == MULTICLASS and options.ignore_index is not None:
        is_kept = np.arange(table.shape[1]) != options.ignore_index
    if average == "micro":
        return _rates(name, table.sum(axis=1, keepdims=True, where=is_kept), options)[0]
    values = _rates(name, table, options)
    if average is None:
        return values
    if average == "macro" and options.task == MULTILABEL:
        return values.sum() / len(values)
    support = table[0] + table[2]
    if average == "weighted":
        return _mean(values, support)
    needs_labels = options.top_k > 1 and name in ("accuracy", "precision", "recall", "npv")
    occurs = np.sign(support if needs_labels else support + table[1])
    return _mean(values, occurs if is_kept is True else occurs * is_kept)


def stat_scores(counter: Any, options: Options) -> Array | float:
    tp, fp, fn, tn = _table(counter, options)
    support = tp + fn
    table = np.array([tp, fp, tn, fn, support])
    if options.task == BINARY or options.average == "micro":
        return _whole_if_exact(table.sum(axis=1))
    if options.average is None:
        return _whole_if_exact(table.T.copy())
    weights = support if options.average == "weighted" else np.ones(len(support))
    return ratio(table @ weights, weights.sum())


def matthews(counter: Any, options: Options) -> Any:
    if options.task == MULTICLASS and options.classes != 2:
        value = counter.counts().mcc()
        return 0.0 if math.isnan(value) else value
    table = _table(counter, options)
    table = table[:, 1:] if options.task == MULTICLASS else table.sum(axis=1, keepdims=True)
    tp, fp, fn, tn = table[:, 0] > 0
    return _metric("mcc", table, int(tp or tn) - int(fp or fn))[0]  # 1 if all are right


def _matrices(counter: Any, options: Options) -> Floats:
    """Two by two, for each label or the one."""
    matrices = _table(counter, options).T.take([3, 1, 2, 0], axis=1).reshape(-1, 2, 2)
    return matrices[0] if options.task == BINARY else matrices


def cohen_kappa(counter: Any, options: Options) -> Array | float:
    if options.task == BINARY:
        cells = _matrices(counter, options).ravel()
        return weighted_kappa(_ROWS_OF_TWO, _COLUMNS_OF_TWO, cells, 2, None)  # all costs are 1
    true, predicted, cells = counter.counts()._pairs
    return weighted_kappa(true, predicted, cells, options.classes or 0, options.costs)


def confusion_matrix(counter: Any, options: Options) -> Array | float:
    if options.task != MULTICLASS:
        matrix = _matrices(counter, options)
        if options.normalize is None:
            return _whole_if_exact(matrix)
        axis: Any = {"true": -1, "pred": -2, "all": (-2, -1)}[options.normalize]
        totals = matrix.sum(axis=axis, keepdims=True)
        return matrix / np.where(totals, totals, 1)
    # Only the pairs that occur are worked on, since most of a large matrix is zeros.
    true, predicted, cells = counter.counts()._pairs
    if options.normalize is None:
        cells = _whole_if_exact(cells)
    else:
        line = {"true": true, "pred": predicted, "all": np.zeros_like(true)}[options.normalize]
        cells = cells / np.bincount(line, cells)[line]
    square = zero_matrix(options.classes or 0, cells.dtype)
    square[true, predicted] = cells
    return square


def exact_match(counter: Any, options: Options) -> Array | float:
    counts = counter.counts()
    right, total = counts.tp.sum(), counts.support.sum()
    return right / total if total else 0.0


def _steps(counter: Any, options: Options) -> list[Steps]:
    if options.thresholds is None:
        return [counter.counts()._steps()]  # only a binary area has a `max_fpr`
    return steps_of_each(np.array(options.thresholds), counts_by_class(counter))


def _areas(counter: Any, is_roc: bool, options: Options) -> Floats:
    """Each curve's area, and the weight of its positives."""
    if isinstance(counter, PerClass) and not counter.rows:  # it may have no classes yet
        return np.array([[np.nan], [0]]).repeat(options.classes or 1, axis=1)
    if options.thresholds is None and options.max_fpr is None:
        return areas_by_class(counter, is_roc)
    by_class = []
    for steps in _steps(counter, options):
        if options.max_fpr is None:
            area = (areas.roc_area if is_roc else areas.average_precision_area)(steps)
        else:
            area = areas.partial_roc_area(steps, options.max_fpr, standardize=True)
        by_class.append((area.value, steps.tp[0]))
    return np.transpose(by_class)


def area(is_roc: bool, counter: Any, options: Options) -> Any:
    is_one = options.task == BINARY or options.average == "micro"
    if options.thresholds is None and not counter.rows:  # where torchmetrics raises
        return np.full(() if is_one or options.average else options.classes or 1, math.nan)
    pooled = pool(counter) if is_one and options.task != BINARY else counter
    values, positives = _areas(pooled, is_roc, options)
    if (undefined := np.isnan(values)).any():
        is_skipped = not is_roc and options.task == MULTICLASS and options.thresholds is None
        warn(
            (
                "AUROC needs positives and negatives"
                if is_roc
                else "average precision needs positives"
            )
            + ("; without them it is " if is_one else "; a class without them is ")
            + ("NaN, and left out of averages" if is_skipped else "taken as 0, as in torchmetrics")
        )
        if not is_skipped:
            values, undefined = np.fmax(values, 0), np.zeros(len(values), bool)
    if is_one or options.average is None:
        return values[0] if is_one else values
    weights = positives if options.average == "weighted" else ~undefined
    return _mean(np.fmax(values, 0), weights)


def calibration_error(counter: Any, options: Options) -> Any:
    if not counter.rows:  # where torchmetrics raises
        return math.nan
    bins = counter.counts().to_dict()
    gaps = np.fmax(np.abs(bins["observed"] - bins["predicted"]), 0)  # an empty bin has none
    if options.norm == "max":
        return gaps.max()
    power = 1 if options.norm == "l1" else 2
    return _mean(gaps**power, bins["weight"]) ** (1 / power)

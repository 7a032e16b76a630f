"""The curves: an exact curve's counts, in scikit-learn's order and with its end points."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics._counters.counters import CurveCounter
from pymetrics._counters.direct import add_batch
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, Floats, to_numpy
from pymetrics._inputs.batch import Batch
from pymetrics._results.counts import Counts
from pymetrics.sklearn import _rows
from pymetrics.sklearn._target import PosLabel, Target
from pymetrics.sklearn._undefined import warn_undefined


def exact_curve(batch: Batch) -> Counts:
    """At every distinct score, ascending, and then at infinity."""
    counter = CurveCounter(inclusive=True)
    add_batch(counter, batch)
    return counter.counts()


def _curve(
    y_true: Data, y_score: Data, pos_label: PosLabel, sample_weight: Data | None
) -> tuple[Counts, np.dtype[Any]]:
    """The curve, and the dtype of the scores."""
    positive = options.label(pos_label, "pos_label")
    truth = _rows.read_labels(y_true, "y_true")
    scores = _rows.read_scores(y_score, truth.shape[0])
    dtype = to_numpy(scores[:0]).dtype
    if positive in (None, 1):
        counts = _rows.try_as_binary(exact_curve, truth, scores, sample_weight)
        if counts is not None:
            return counts, dtype

    target = Target(truth)
    if target.multilabel:
        raise ValueError(
            f"y_true must have one label per row, but has the shape {target.shape}; "
            f"a multi-label target has a curve for each column"
        )
    if positive is None and not target.positive_is_one():
        fault = "is multi-class" if target.multiclass else "is neither 0/1 nor -1/1"
        raise ValueError(
            f"y_true {fault} ({target.listing()}), so pos_label must name the positive class"
        )
    positives = target.equals(1 if positive is None else positive)
    return exact_curve(_rows.binary_batch(positives, scores, sample_weight)), dtype


def confusion_matrix_at_thresholds(
    y_true: Data, y_score: Data, pos_label: PosLabel = None, sample_weight: Data | None = None
) -> tuple[Floats, Floats, Floats, Floats, Array]:
    """`(tn, fp, fn, tp, thresholds)` for `score >= threshold`, at each distinct score, descending.

    >>> tn, fp, fn, tp, thresholds = confusion_matrix_at_thresholds([0, 1, 1], [0.4, 0.4, 0.7])
    >>> thresholds, tp, fp
    (array([0.7, 0.4]), array([1., 2.]), array([0., 1.]))
    """
    counts, dtype = _curve(y_true, y_score, pos_label, sample_weight)
    tn, fp, fn, tp = (c[-2::-1].copy() for c in (counts.tn, counts.fp, counts.fn, counts.tp))
    return tn, fp, fn, tp, counts.thresholds[-2::-1].astype(dtype)


def _rate(counts: Floats, total: float, name: str, side: str) -> Floats:
    if total > 0:
        return counts / total
    warn_undefined(
        f"y_true has no {side} rows with any weight, so the {name} is undefined and given as NaN"
    )
    return np.full(len(counts), np.nan)


def _bends(counts: Floats) -> Array:
    steps = np.diff(counts)
    return np.asarray(steps[1:] != steps[:-1])


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """`(fpr, tpr, thresholds)` for `score >= threshold`, from infinity down to the lowest score.

    `drop_intermediate` leaves out each point that lies midway between its neighbours.

    >>> roc_curve([0, 1, 1], [0.4, 0.4, 0.7])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf, 0.7, 0.4]))
    """
    drop_intermediate = options.flag(drop_intermediate, "drop_intermediate")
    counts, _ = _curve(y_true, y_score, pos_label, sample_weight)
    columns = counts.fp, counts.tp, counts.thresholds
    if drop_intermediate:
        kept = np.ones(len(counts.tp), bool)
        kept[1:-2] = _bends(counts.fp[:-1]) | _bends(counts.tp[:-1])
        places = np.flatnonzero(kept)[::-1].copy()
        fp, tp, thresholds = (column.take(places) for column in columns)
    else:
        fp, tp, thresholds = (column[::-1] for column in columns)
    fpr = _rate(fp, fp[-1], "false positive rate", "negative")
    tpr = _rate(tp, tp[-1], "true positive rate", "positive")
    return fpr, tpr, np.require(thresholds, requirements=["C", "W"])


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """`(precision, recall, thresholds)` for `score >= threshold`, at each score, ascending.

    Precision and recall end with one more point, (1, 0), which has no threshold.
    `drop_intermediate` leaves out each point whose neighbours both have its recall.

    >>> precision_recall_curve([0, 1], [0.4, 0.7])
    (array([0.5, 1. , 1. ]), array([1., 1., 0.]), array([0.4, 0.7]))
    """
    drop_intermediate = options.flag(drop_intermediate, "drop_intermediate")
    counts, dtype = _curve(y_true, y_score, pos_label, sample_weight)
    precision, thresholds = counts.precision(), counts.thresholds
    if counts.tp[0] > 0:
        recall = counts.tp / counts.tp[0]
    else:
        warn_undefined(
            "y_true has no positive rows with any weight, so recall is undefined and given as 1"
        )
        recall = np.ones(len(precision))
    precision[-1], recall[-1] = 1, 0
    if drop_intermediate:
        kept = np.ones(len(precision), bool)
        kept[1:-2] = counts.tp[:-3] != counts.tp[2:-1]
        precision, recall, thresholds = precision[kept], recall[kept], thresholds[kept]
    return precision, recall, thresholds[:-1].astype(dtype)


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """`(fpr, fnr, thresholds)` for `score >= threshold`, at ascending scores.

    The curve runs from the last threshold with no false negative to the first with no false
    positive. `drop_intermediate` leaves out each point whose neighbours both have its `fnr`.

    >>> det_curve([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    (array([0.5, 0.5, 0. ]), array([0. , 0.5, 0.5]), array([0.3, 0.6, 0.9]))
    """
    drop_intermediate = options.flag(drop_intermediate, "drop_intermediate")
    truth = _rows.read_labels(y_true, "y_true")
    counts, _ = _curve(truth, y_score, pos_label, sample_weight)
    if len((target := Target(truth)).classes) != 2:
        raise ValueError(
            f"y_true must have exactly two classes for a DET curve, but has [{target.listing()}]"
        )
    fp, fn, thresholds = counts.fp, counts.fn, counts.thresholds
    if drop_intermediate:
        kept = np.ones(len(fn), bool)
        kept[1:-1] = fn[:-2] != fn[2:]
        fp, fn, thresholds = fp[kept], fn[kept], thresholds[kept]
    span = slice(np.count_nonzero(fn == 0) - 1, np.count_nonzero(fp) + 1)
    fpr = _rate(fp[span], fp[0], "false positive rate", "negative")
    fnr = _rate(fn[span], fn[-1], "false negative rate", "positive")
    return fpr, fnr, thresholds[span].copy()

"""The losses of predicted probabilities: log loss and the Brier score."""

from __future__ import annotations

import math

import numpy as np

from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.direct import add_batch
from pymetrics._counters.mean import MeanCounter
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, to_numpy
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._inputs.options import Label
from pymetrics._runtime.warnings import warn
from pymetrics.sklearn import _rows
from pymetrics.sklearn._target import PosLabel, Target, classes_of_columns, listing, require_columns

_PROBABILITIES = Rules(score_mode="unit interval", names=("y_true", "y_proba"))
_SQUARED_ERRORS = Rules(score_mode="squared error")


def _read(
    y_true: Data, y_proba: Data | None, sample_weight: Data | None
) -> tuple[Target, Array, Array | None]:
    truth = _rows.read_labels(y_true, "y_true")
    probabilities = to_numpy(_rows.read_scores(y_proba, truth.shape[0], "y_proba"))
    try:
        Batch(_PROBABILITIES, (None, probabilities, None)).check()
    except BadValueError as bad:
        raise BadValueError("y_proba", bad.index, bad.value, bad.need) from None
    if probabilities.dtype.kind != "f":
        probabilities = probabilities.astype(np.float64)
    return Target(truth), probabilities, _rows.read_weights(sample_weight, len(probabilities))


def _warn_unless_rows_sum_to_one(probabilities: Array) -> None:
    if probabilities.ndim == 1:
        return
    sums = np.einsum("ij->i", probabilities)  # several times as fast as `sum` on short rows
    if (off := np.abs(sums - 1) > 1e-8 + math.sqrt(np.finfo(sums.dtype).eps)).any():
        (row,) = first_index(off)
        warn(
            f"each row of y_proba should sum to 1, but the one at index {row} sums to {sums[row]!s}"
        )


def _classes(target: Target, probabilities: Array, labels: Data | None) -> list[Label]:
    """One for each column. A vector is the second of two columns."""
    if target.multilabel:
        if labels is not None:
            raise ValueError("labels does not go with a y_true that has a column for each class")
        target.require_indicators()
        require_columns(probabilities, target.shape[1], "columns of y_true", name="y_proba")
        classes: list[Label] = list(range(target.shape[1]))
    else:
        listed = None if labels is None else _rows.read_class_list(labels)
        ascending = listed and sorted(listed)
        if ascending and ascending != listed:
            warn(
                f"labels does not ascend, but y_proba's columns are read in ascending order: "
                f"{listing(ascending)}"
            )
        classes = classes_of_columns(
            target, probabilities, ascending, "y_proba", vector_is_two=True
        )
    _warn_unless_rows_sum_to_one(probabilities)
    return classes


def log_loss(
    y_true: Data,
    y_proba: Data | None = None,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    y_pred: Data | None = None,
) -> float:
    """The mean of -log(the true class's probability), or with `normalize=False` the sum.

    The columns follow the sorted classes, and a vector is for the greater of two. Probabilities
    are clipped to [eps, 1 - eps] of their dtype, so the loss is finite. `y_pred` is an older name
    for `y_proba`.

    >>> round(log_loss(["ham", "spam"], [0.5, 0.5]), 4)
    0.6931
    """
    normalize = options.flag(normalize, "normalize")
    if y_pred is not None:
        if y_proba is not None:
            raise ValueError("y_pred is an older name for y_proba, so pass only one of them")
        y_proba = y_pred
    target, probabilities, weights = _read(y_true, y_proba, sample_weight)
    classes = _classes(target, probabilities, labels)
    total = _rows.total_weight(weights, len(probabilities))
    if probabilities.ndim == 1:
        positives = target.equals(classes[1])
    else:
        if target.multilabel:
            rows, columns = np.nonzero(target.equals(1))
            weights = None if weights is None else weights[rows]
        else:
            rows, columns = np.arange(len(probabilities)), target.places(classes)
        probabilities = probabilities[rows, columns]
        positives = np.broadcast_to(True, probabilities.shape)
    eps = np.finfo(probabilities.dtype).eps
    counter = CalibrationCounter([0, 1])
    counter.update(positives, np.clip(probabilities, eps, 1 - eps), weights)
    counts = counter.counts()
    # A multi-label row has a term for each of its labels, so this may differ from the total.
    counted = float(counts.to_dict()["weight"].sum())
    if not counted:
        return 0.0
    return float(counts.log_loss()) * (counted / total if normalize else counted)


def _positives(target: Target, positive: Label | None) -> Array:
    if target.multilabel or target.multiclass:
        content = f"the shape {target.shape}" if target.multilabel else target.listing()
        raise ValueError(
            f"y_proba has one probability per row, so y_true must be a vector of at most two "
            f"classes, but has {content}"
        )
    if positive is None:
        if isinstance(target.classes[0], str):
            raise ValueError(
                f"y_true is text ({target.listing()}), so pos_label must name the positive class"
            )
        positive = 1 if target.positive_is_one() else target.classes[-1]
    return target.equals(positive)


def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: PosLabel = None,
    labels: Data | None = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean of each row's squared errors, summed over the classes and by default halved for two.

    A vector is the probability of `pos_label`. A matrix's columns follow the sorted classes.

    >>> brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    if isinstance(scale_by_half, str):
        options.one_of(scale_by_half, "scale_by_half", ("auto",))
    else:
        options.flag(scale_by_half, "scale_by_half")
    positive = options.label(pos_label, "pos_label")
    target, probabilities, weights = _read(y_true, y_proba, sample_weight)
    if probabilities.ndim == 1:
        columns, positives = 2, _positives(target, positive)
    else:
        classes = _classes(target, probabilities, labels)
        columns, weights = len(classes), None if weights is None else weights[:, None]
        if target.multilabel:
            positives = target.equals(1)
        else:
            positives = np.zeros(probabilities.shape, bool)
            positives[np.arange(len(positives)), target.places(classes)] = True
    halved = columns == 2 if scale_by_half == "auto" else scale_by_half
    errors = MeanCounter()
    add_batch(errors, _SQUARED_ERRORS.read(positives, probabilities, weights))
    return float(errors.counts().mean()) * columns / (2 if halved else 1)

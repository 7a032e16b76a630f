"""The counts themselves, laid out as scikit-learn's two kinds of confusion matrix."""

from __future__ import annotations

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, to_numpy
from pymetrics._runtime.warnings import warn
from pymetrics.sklearn import _decisions

_SUMMED_AXIS = {"true": 1, "pred": 0, "all": None}


def _dtype_for(counts: Array, weights: Array | None) -> type:
    """Counts that float64 may have rounded stay floats, rather than pass for exact."""
    whole = weights is None or weights.dtype.kind in "biu"
    return np.int64 if whole and counts.max(initial=0) < 2**53 else np.float64


def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    normalize: str | None = None,
) -> Array:
    """True classes down and predicted ones across: all of them, sorted, or those in `labels`.

    `normalize` makes each row ("true"), each column ("pred") or the whole ("all") sum to 1.

    >>> confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"]).tolist()
    [[1, 0], [1, 1]]
    """
    if normalize is not None:
        options.one_of(normalize, "normalize", tuple(_SUMMED_AXIS))
    decisions = _decisions.read_single_label(y_true, y_pred, sample_weight)
    classes = decisions.listed(labels)
    rows, columns, cells = decisions.cells(classes)
    if len(classes) == 1:
        warn("the confusion matrix has only one class; to give it more, list them all in labels")
    dtype = np.float64 if normalize else _dtype_for(cells, decisions.weights)
    matrix: Array = np.zeros((len(classes), len(classes)), dtype)
    matrix[rows, columns] = cells
    if normalize:
        sums = matrix.sum(axis=_SUMMED_AXIS[normalize], keepdims=True)
        matrix /= np.where(sums > 0, sums, 1)
    return matrix


def multilabel_confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    samplewise: bool = False,
) -> Array:
    """`[[tn, fp], [fn, tp]]` for each class, or with `samplewise` for each multi-label row.

    >>> multilabel_confusion_matrix([0, 1, 2, 2], [0, 2, 2, 2], labels=[2]).tolist()
    [[[1, 1], [0, 2]]]
    """
    samplewise = options.flag(samplewise, "samplewise")
    decisions = _decisions.read(y_true, y_pred, sample_weight)
    classes, weights = decisions.listed(labels), decisions.weights
    if samplewise:
        tp, fp, fn = _decisions.require_multilabel(decisions, "samplewise=True").by_row(classes)
        total = float(len(classes))
    else:
        tp, fp, fn = decisions.by_class(classes)
        total = decisions.total()
    tn = np.maximum(total - tp - fp - fn, 0)  # fractional weights may round it below 0
    matrices = np.stack([tn, fp, fn, tp], axis=1)
    if samplewise and weights is not None:
        matrices *= to_numpy(weights)[:, None]
    dtype = _dtype_for(matrices, weights) if samplewise else decisions.count_dtype()
    return matrices.reshape(-1, 2, 2).astype(dtype)

"""scikit-learn's shapes and checks. Unlike the rest of pymetrics, they cover rows of weight 0."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Data, as_numbers, as_values, to_numpy
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._inputs.foreign import Values
from pymetrics._inputs.options import Label
from pymetrics._inputs.queries import refuse_bad_weights

T = TypeVar("T")

RULES = Rules(names=("y_true", "y_score"))
_ALL_BELOW = _core.Thresholds(np.ones(1), False)


def _without_single_column(array: Array) -> Array:
    return array[:, 0] if array.shape[1:] == (1,) else array


def read_labels(labels: Data, name: str) -> Values:
    """A vector, or a matrix of two or more columns."""
    values = as_values(labels, name)
    if len(values.shape) not in (1, 2) or 0 in values.shape:
        raise ValueError(
            f"{name} must have one or two axes and not be empty, but has the shape {values.shape}"
        )
    if not isinstance(values, Categories):
        return _without_single_column(values)
    if isinstance(labels, (list, tuple, np.ndarray)) and isinstance(labels[0], bytes):
        raise TypeError(f"{name} must be numbers or str, but holds bytes; decode them first")
    return Categories(_without_single_column(values.codes), values.values)


def require_one_label_per_row(labels: Values, name: str = "y_true") -> None:
    if len(labels.shape) != 1:
        raise ValueError(f"{name} must have one label per row, but has the shape {labels.shape}")


def whole_numbers(values: Array, name: str) -> Array:
    if values.dtype.kind != "f":
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (bad := whole != values).any():
        index = first_index(bad)
        need = "must hold classes, which are whole numbers or text"
        raise BadValueError(name, index, float(str(values[index])), need)
    return whole


def read_class_list(labels: Data) -> list[Label]:
    """The `labels` option, in its own order and type."""
    values = as_values(labels, "labels")
    listed = _without_single_column(
        values.decoded() if isinstance(values, Categories) else to_numpy(values)
    )
    if listed.ndim != 1:
        raise ValueError(f"labels must be a list of classes, but has the shape {values.shape}")
    whole_numbers(listed, "labels")
    return list(listed.tolist())


def read_scores(y_score: Data | None, rows: int, name: str = "y_score") -> Array:
    """A vector, or a matrix that has not just one column."""
    scores = as_numbers(y_score, name)
    if scores.ndim not in (1, 2) or len(scores) != rows:
        raise ValueError(
            f"{name} must have one or two axes and y_true's {rows} rows, "
            f"but has the shape {scores.shape}"
        )
    # scikit-learn tells long doubles apart, so rounding them could make ties that it does not see.
    longs = y_score if isinstance(y_score, np.ndarray) and y_score.dtype == np.longdouble else None
    if longs is not None and not np.array_equal(scores, longs, equal_nan=True):
        raise ValueError(f"{name} has long doubles that float64 would round; convert them first")
    return _without_single_column(scores)


def read_weights(sample_weight: Data | None, rows: int, source: str = "y_true") -> Array | None:
    if sample_weight is None:
        return None
    weights = _without_single_column(as_numbers(sample_weight, "sample_weight"))
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight must have one weight for each of {source}'s {rows} rows, "
            f"but has the shape {weights.shape}"
        )
    try:
        refuse_bad_weights(weights)
    except BadValueError as bad:
        raise BadValueError("sample_weight", bad.index, bad.value, bad.need) from None
    # The first weight nearly always settles it, which saves a pass.
    if not (to_numpy(weights[:1]).any() or to_numpy(weights).any()):
        raise ValueError("sample_weight must not be 0 in every row")
    return weights


def total_weight(weights: Array | None, rows: int) -> float:
    """Added by the kernel, so that it has the bits of the counts in any order."""
    if weights is None:
        return float(rows)
    arrays = None, np.broadcast_to(np.float32(0), weights.shape), weights
    return float(Batch(RULES, arrays).run(_ALL_BELOW.count).sum())


def check_scores(scores: Array) -> None:
    Batch(RULES, (None, scores, None)).check()


def try_as_binary(
    measure: Callable[[Batch], T], truth: Values, scores: Array, sample_weight: Data | None
) -> T | None:
    """`measure` of the rows as they are, or None unless they are vectors with 0/1 labels.

    The kernel checks labels as it reads them, so the usual ones need no pass of their own.
    """
    if isinstance(truth, Categories) or truth.ndim != 1 or scores.ndim != 1:
        return None
    weights = read_weights(sample_weight, len(scores))
    try:
        if weights is not None:
            RULES.read(truth, scores).check()
        return measure(RULES.read(truth, scores, weights))
    except BadValueError as bad:
        if bad.argument != "y_true":
            raise
        return None


def require_one_score_per_row(scores: Array) -> None:
    if scores.ndim != 1:
        raise ValueError(
            f"y_score must have one score per row, that of the positive class, but has the shape "
            f"{scores.shape}; from a binary predict_proba, take [:, 1]"
        )


def binary_batch(positives: Array, scores: Array, sample_weight: Data | None) -> Batch:
    require_one_score_per_row(scores)
    weights = read_weights(sample_weight, len(scores))
    if weights is not None:
        check_scores(scores)
    return RULES.read(positives, scores, weights)

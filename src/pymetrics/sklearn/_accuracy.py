"""The share of rows that are right: plain, balanced over the classes, and among the best k."""

from __future__ import annotations

import math

import numpy as np

from pymetrics import _core
from pymetrics._counters.counters import ThresholdCounter
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, to_numpy
from pymetrics._runtime.warnings import warn
from pymetrics.sklearn import _decisions, _rows
from pymetrics.sklearn._target import Target, classes_of_columns
from pymetrics.sklearn._undefined import warn_undefined


def _weigh(hits: Array, weights: Array | None, normalize: bool) -> float:
    counter = ThresholdCounter([0.5])
    counter.update(hits, hits, weights)
    counts = counter.counts()
    right, wrong = counts.tp[0], counts.tn[0]
    return float(right / (right + wrong) if normalize else right)


def accuracy_score(
    y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data | None = None
) -> float:
    """The share of rows that are right, or with `normalize=False` their weight.

    A multi-label row is right only if all of its labels are.

    >>> accuracy_score([0, 1, 2, 2], [0, 2, 2, 2])
    0.75
    """
    normalize = options.flag(normalize, "normalize")
    decisions = _decisions.read(y_true, y_pred, sample_weight)
    if isinstance(decisions, _decisions.MultiLabel):
        _, fp, fn = decisions.by_row(decisions.classes)
        return _weigh(fp + fn == 0, decisions.weights, normalize)
    if normalize:
        return float(decisions.confusion.accuracy())
    return float(decisions.by_class(decisions.classes).tp.sum())


def balanced_accuracy_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes in `y_true`. `adjusted` rescales it so that chance is 0.

    >>> balanced_accuracy_score([0, 0, 1], [0, 1, 1])
    0.75
    """
    adjusted = options.flag(adjusted, "adjusted")
    decisions = _decisions.read_single_label(y_true, y_pred, sample_weight)
    score = float(decisions.confusion.balanced_accuracy())
    classes = int(np.count_nonzero(decisions.confusion.support))
    if left_out := len(decisions.classes) - classes:
        warn(
            f"balanced accuracy leaves out {left_out:,} of {len(decisions.classes):,} classes, "
            f"which have no rows with any weight in y_true"
        )
    elif classes == 1:
        warn("y_true and y_pred have only one class, so balanced accuracy says nothing")
    if not adjusted:
        return score
    if classes == 1:  # chance is already perfect
        return math.nan if score == 1 else -math.inf
    return (score - 1 / classes) / (1 - 1 / classes)


def _among_best(places: Array, scores: Array, k: int) -> Array:
    if scores.ndim == 1:
        scores = to_numpy(scores)
        probabilities = scores.min() >= 0 and scores.max() <= 1
        return np.asarray((scores > (0.5 if probabilities else 0)) == places)
    return _core.class_ranks(scores, places, True) < k


def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
) -> float:
    """The share of rows whose class is among the `k` best scored. Ties go to the higher class.

    The columns follow the sorted classes, or `labels`. Two classes take one score per row, that of
    the greater, which wins above 0.5 if all scores lie in [0, 1] and otherwise above 0.

    >>> top_k_accuracy_score([0, 2], [[0.3, 0.3, 0.4], [0.5, 0.1, 0.4]], labels=[0, 1, 2])
    0.5
    """
    k, normalize = options.whole_number(k, "k", 1), options.flag(normalize, "normalize")
    truth = _rows.read_labels(y_true, "y_true")
    _rows.require_one_label_per_row(truth)
    scores = _rows.read_scores(y_score, truth.shape[0])
    weights = _rows.read_weights(sample_weight, len(scores))
    _rows.check_scores(scores)
    target = Target(truth)
    classes = classes_of_columns(target, scores, labels, vector_is_two=True)
    if len(classes) == 2:
        _rows.require_one_score_per_row(scores)
    if k < len(classes):
        return _weigh(_among_best(target.places(classes), scores, k), weights, normalize)
    warn_undefined(f"k={k} takes in all {len(classes)} classes, so every row counts as right")
    return _weigh(np.ones(len(scores), bool), weights, normalize)

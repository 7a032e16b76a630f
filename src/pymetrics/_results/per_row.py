"""Metrics that are the mean of a value for each row. Labels are positions among the columns."""

from __future__ import annotations

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array


def _of_true_class(labels: Array, scores: Array) -> Array:
    return np.asarray(scores[np.arange(len(labels)), labels])


def is_in_top(labels: Array, scores: Array, k: int) -> Array:
    """As with the argmax, the first among equal scores ranks highest."""
    return _core.class_ranks(scores, labels.astype(np.int64, copy=False), False) < k


def log_loss(labels: Array, probabilities: Array) -> Array:
    of_truth = np.minimum(_of_true_class(labels, probabilities), 1)  # rounding may exceed it
    return np.asarray(-np.log(of_truth, dtype=np.float64))


def brier(labels: Array, probabilities: Array) -> Array:
    errors = probabilities.astype(np.float64, order="C")
    errors[np.arange(len(labels)), labels] -= 1
    return np.asarray(np.square(errors, out=errors).sum(axis=1))

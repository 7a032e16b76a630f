"""Metrics that are the mean of a value for each row. Labels are positions among the columns."""

from __future__ import annotations

import math

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array


def _of_true_class(labels: Array, scores: Array) -> Array:
    return np.asarray(scores[np.arange(len(labels)), labels])


def is_in_top(labels: Array, scores: Array, k: int) -> Array:
    """As with the argmax, the first among equal scores ranks highest."""
    return _core.class_ranks(scores, labels.astype(np.int64, copy=False), False) < k


def passes(samples: Array, right: Array, k: int) -> Array:
    """The chance that any of `k` of a question's samples is right. Each has at least so many."""
    width = int(samples.max()) + 1
    pairs, places = np.unique(samples * width + right.astype(np.int64), return_inverse=True)
    cases = (divmod(pair, width) for pair in pairs.tolist())
    chances = [1 - math.comb(n - hits, k) / max(math.comb(n, k), 1) for n, hits in cases]
    return np.array(chances)[places]


def log_loss(labels: Array, probabilities: Array) -> Array:
    of_truth = np.minimum(_of_true_class(labels, probabilities), 1)  # rounding may exceed it
    return np.asarray(-np.log(of_truth, dtype=np.float64))


def brier(labels: Array, probabilities: Array) -> Array:
    errors = probabilities.astype(np.float64, order="C")
    errors[np.arange(len(labels)), labels] -= 1
    return np.asarray(np.square(errors, out=errors).sum(axis=1))

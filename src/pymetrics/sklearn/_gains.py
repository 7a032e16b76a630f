"""Discounted cumulative gain. Each row is a query."""

from __future__ import annotations

import math

import numpy as np

from pymetrics._counters.mean import MeanCounter
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, Floats, as_numbers, to_numpy
from pymetrics._inputs.queries import Queries
from pymetrics.sklearn._rows import check_scores, read_weights


def _read(
    y_true: Data, y_score: Data, k: int | None, ignore_ties: bool
) -> tuple[Array, Array, str]:
    """With the end of the metric's name."""
    gains, scores = as_numbers(y_true, "y_true"), as_numbers(y_score, "y_score")
    options.flag(ignore_ties, "ignore_ties")
    if gains.ndim != 2 or not len(gains) or gains.shape[1] < 2:
        raise ValueError(
            "y_true must have a row for each query, of two or more items, but has the shape "
            f"{gains.shape}"
        )
    if scores.shape != gains.shape:
        raise ValueError(f"y_score must have y_true's shape {gains.shape}, but has {scores.shape}")
    check_scores(scores)
    cut = "" if k is None else f"@{min(options.whole_number(k, 'k', 1), gains.shape[1])}"
    return gains, scores, cut


def _of_each_row(gains: Array, scores: Array, metric: str) -> Floats:
    values: Floats = Queries(scores.shape).measure(
        gains, scores, [metric], names=("y_true", "y_score")
    )[0]
    return values


def _mean(values: Floats, sample_weight: Data | None) -> float:
    counter = MeanCounter()
    counter.update(values, read_weights(sample_weight, len(values)))
    return counter.counts().mean()


def dcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> float:
    """The mean over rows of the gains among the `k` best, each over the log of its rank plus 1.

    Tied scores share their gains, even with `ignore_ties`, which would save no time here.

    >>> dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
    4.0
    """
    gains, scores, cut = _read(y_true, y_score, k, ignore_ties)
    if not 0 < options.real_number(log_base, "log_base") < math.inf:
        raise ValueError(f"log_base must be positive and finite, but is {log_base}")
    if (gains := to_numpy(gains)).min() < 0:  # the kernel takes none, and the sum is linear
        parts = np.maximum(gains, 0), np.maximum(np.negative(gains, dtype=np.float64), 0)
        values = np.subtract(*(_of_each_row(part, scores, f"dcg{cut}") for part in parts))
    else:
        values = _of_each_row(gains, scores, f"dcg{cut}")
    return _mean(values, sample_weight) * math.log2(log_base)


def ndcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> float:
    """The mean over rows of `dcg_score` over its highest possible value, or 0 without any gain.

    >>> ndcg_score([[1, 0, 0], [0, 0, 0]], [[0.1, 0.5, 0.9], [0.3, 0.2, 0.1]])
    0.25
    """
    gains, scores, cut = _read(y_true, y_score, k, ignore_ties)
    return _mean(np.fmax(_of_each_row(gains, scores, f"ndcg{cut}"), 0), sample_weight)

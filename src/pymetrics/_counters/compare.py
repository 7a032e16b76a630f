"""DeLong's paired test: do two models' ROC AUCs differ on the same rows?"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._inputs.arrays import Data, to_numpy
from pymetrics._inputs.batch import IGNORED, Batch, Rules
from pymetrics._inputs.options import Label
from pymetrics._stats import delong


class RocComparison(NamedTuple):
    """The first AUC minus the second, its confidence interval, and the two-sided test."""

    difference: float
    interval: tuple[float, float]
    z: float
    p_value: float


def _gains(first: Batch, second: Batch) -> list[delong.Gains]:
    """Of the negatives and of the positives."""
    for batch in (first, second):
        batch.check()
    a, b = (to_numpy(batch.arrays[1]) for batch in (first, second))
    size = 4 if all(array.dtype.kind == "f" and array.itemsize <= 4 for array in (a, b)) else 8
    a, b = (array.astype(f"f{size}", copy=False) for array in (a, b.reshape(a.shape)))
    batch = Batch(first.rules, (first.arrays[0], a, None), first.given)
    return [delong.Gains(*sums) for sums in batch.run(_core.placement_gains, b.view(f"i{size}"))]


def _ranks(batch: Batch) -> NDArray[np.intp]:
    labels, scores = (to_numpy(array).ravel() for array in batch.arrays[:2] if array is not None)
    labels = labels.astype(np.promote_types(labels.dtype, "f4")) if labels.dtype == "f2" else labels
    counted = labels != (IGNORED if batch.rules.text else batch.rules.ignore)
    return np.unique(scores[counted], return_inverse=True)[1]


def compare_roc_auc(
    labels: Data,
    scores_a: Data,
    scores_b: Data,
    level: float = 0.95,
    *,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
) -> RocComparison:
    """Test whether two models, scored on the same rows, differ in ROC AUC.

    >>> result = compare_roc_auc([0, 0, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6], [1, 5, 3, 4, 2, 6])
    >>> round(result.difference, 3), round(result.p_value, 3)
    (0.333, 0.221)
    """
    quantile = delong.normal_quantile(level)
    given = Rules.for_labels(positive_label, ignore_label)
    a, b = (
        given.with_scores("finite", name).read(labels, scores)
        for name, scores in (("scores_a", scores_a), ("scores_b", scores_b))
    )
    negatives, positives = classes = _gains(a, b)
    twice_pairs = 2 * negatives.rows * positives.rows or math.nan
    difference = positives.first / twice_pairs - positives.second / twice_pairs
    unknown = RocComparison(difference, (math.nan, math.nan), math.nan, math.nan)
    if min(negatives.rows, positives.rows) < 2:
        return unknown
    if not any(gains.spread for gains in classes):
        rank_alike = not difference and np.array_equal(_ranks(a), _ranks(b))
        return RocComparison(0.0, (0.0, 0.0), 0.0, 1.0) if rank_alike else unknown
    return RocComparison(difference, *delong.paired_test(difference, classes, quantile))

"""DeLong's paired test: do two models' ROC AUCs differ on the same rows?"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pymetrics._counters.counters import CurveCounter
from pymetrics._counts import delong
from pymetrics._counts.rates import Floats
from pymetrics._inputs.arrays import to_numpy
from pymetrics._inputs.batch import IGNORED, Batch, Rules
from pymetrics._inputs.options import Label


class RocComparison(NamedTuple):
    """The first AUC minus the second, its confidence interval, and the two-sided test."""

    difference: float
    interval: tuple[float, float]
    z: float
    p_value: float


def _auc_and_placements(batch: Batch) -> tuple[float, list[Floats]]:
    """The placements are those of the positive rows, then of the negative rows, in row order."""
    counter = CurveCounter()
    counter._add(batch)
    counts = counter.counts()
    steps = counts._steps()
    if not steps.has_both_classes():
        return math.nan, []
    labels, scores = (to_numpy(array).ravel() for array in batch.arrays[:2] if array is not None)
    labels = labels.astype(np.promote_types(labels.dtype, "f4")) if labels.dtype == "f2" else labels
    rules = batch.rules
    positive, ignore = (1, IGNORED) if rules.text else (rules.positive, rules.ignore)
    is_positive = labels == (1 if positive is None else positive)
    counted = labels != ignore
    by_row = []
    classes = is_positive & counted, ~is_positive & counted
    for rows, above, placement in zip(classes, steps[:2], delong.placements(steps), strict=True):
        values = np.empty(int(above[0]))
        values[np.argsort(scores[rows])] = np.repeat(placement, -np.diff(above).astype(np.intp))
        by_row.append(values)
    return counts.roc_auc(), by_row


def compare_roc_auc(
    labels: Any,
    scores_a: Any,
    scores_b: Any,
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
    (auc_a, rows_a), (auc_b, rows_b) = (
        _auc_and_placements(
            Rules(given.label_mode, "finite", given.positive, given.ignore, ("labels", name)).read(
                labels, scores
            )
        )
        for name, scores in (("scores_a", scores_a), ("scores_b", scores_b))
    )
    difference = auc_a - auc_b
    if min(map(len, rows_a), default=0) < 2:
        return RocComparison(difference, (math.nan, math.nan), math.nan, math.nan)
    error = math.sqrt(
        sum(np.var(a - b, ddof=1) / len(a) for a, b in zip(rows_a, rows_b, strict=True))
    )
    # Without any spread, the models either rank alike or one wins on every row.
    z = difference / error if error else difference and math.copysign(math.inf, difference)
    interval = difference - quantile * error, difference + quantile * error
    return RocComparison(difference, interval, z, math.erfc(abs(z) / math.sqrt(2)))

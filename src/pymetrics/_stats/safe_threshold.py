"""Thresholds that keep their limits on new rows, with a given confidence.

Fixed-sequence testing controls the family-wise error rate: thresholds are tested in a fixed order,
from where a limit is easiest to meet, up to the first that fails.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.arrays import Floats
from pymetrics._stats.intervals import Uncertainty
from pymetrics._stats.jackknife import Measurement

# Precision is hard to show on few rows, so its main run starts where the flagged rows reach a
# quarter of the positives. Earlier runs, for models that are precise only at the top, get half of
# the risk; a run that reaches the next start hands its risk on.
_STARTS = (1 / 1024, 1 / 256, 1 / 64, 1 / 16, 1 / 4)
_SHARES_OF_RISK = (1 / 8, 1 / 8, 1 / 8, 1 / 8, 1 / 2)


def safe_thresholds(
    table: Floats,
    measure: Callable[[str], Measurement],
    limits: Sequence[float | None],
    confidence: float,
) -> NDArray[np.bool_]:
    """`table` has tp, fp, fn and tn by falling threshold. `measure` gives a rate at those."""
    min_precision, min_recall, max_fpr = limits
    risk = (1 - confidence) / max(sum(limit is not None for limit in limits), 1)
    safe = np.ones(table.shape[1], bool)
    if min_precision is not None:
        safe &= _precise(measure("precision"), table, min_precision, risk)
    if min_recall is not None:
        reached = Uncertainty(measure("recall")).end(-1, risk) >= min_recall
        safe &= np.logical_and.accumulate(reached[::-1])[::-1]
    if max_fpr is not None:
        safe &= np.logical_and.accumulate(Uncertainty(measure("fpr")).end(1, risk) <= max_fpr)
    return safe


def _precise(precision: Measurement, table: Floats, least: float, risk: float) -> NDArray[np.bool_]:
    assert precision.replicates is not None
    (tp, fp, fn, _), bound, size = table, Uncertainty(precision), table.shape[1]
    trials = np.maximum.accumulate(np.where(bound.error >= 0, precision.replicates.least_kish, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        # Fewer rows could not show it without a single miss.
        fewest = (
            np.log(risk * np.array(_SHARES_OF_RISK)) / np.log(least) if least < 1 else np.zeros(5)
        )
    starts = np.searchsorted(tp + fp, (tp[0] + fn[0]) * np.array(_STARTS))
    main = min(max(starts[-1], np.searchsorted(trials, fewest[-1])), size - 1)
    risks = {int(main): risk}
    early = np.maximum(starts, np.searchsorted(trials, 2 * fewest))[:-1]
    for start, share in zip(early.tolist(), _SHARES_OF_RISK, strict=False):
        if start < main:
            risks[start] = risks.get(start, 0) + share * risk
            risks[int(main)] -= share * risk

    safe, handed_on, firsts = np.zeros(size, bool), 0.0, sorted(risks)
    for start, end in zip(firsts, [*firsts[1:], size], strict=True):
        available = handed_on + risks[start]
        safe[start:end] = np.logical_and.accumulate(bound.end(-1, available)[start:end] >= least)
        handed_on = available if safe[end - 1] else 0
    return safe

"""DeLong's variance of the ROC AUC, from each row's placement among the other class."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Floats


def normal_quantile(level: float) -> float:
    """How many standard errors a two-sided interval at `level` reaches."""
    from statistics import NormalDist  # slow to import

    if not 0 < options.real_number(level, "level") < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, but is {level}")
    return -NormalDist().inv_cdf((1 - level) / 2)


def placements(tp: Floats, fp: Floats) -> tuple[Floats, Floats]:
    """By distinct score: the share of negatives that a positive beats, and the reverse."""
    return 1 - (fp[:-1] + fp[1:]) / (2 * fp[0]), (tp[:-1] + tp[1:]) / (2 * tp[0])


def varies(placements: Floats) -> bool:
    """Without any variance beyond rounding, the rows say nothing about their error."""
    return bool(np.ptp(placements) > 1e-15)


def interval(tp: Floats, fp: Floats, auc: float, level: float) -> tuple[float, float]:
    quantile = normal_quantile(level)
    if tp[0] < 2 or fp[0] < 2:
        return math.nan, math.nan
    classes = list(zip((tp, fp), placements(tp, fp), strict=True))
    if not any(varies(placement[np.diff(count) < 0]) for count, placement in classes):
        return math.nan, math.nan
    variance = sum(
        float((-np.diff(count) * (placement - auc) ** 2).sum() / (count[0] * (count[0] - 1)))
        for count, placement in classes
    )
    reach = quantile * math.sqrt(variance)
    return max(auc - reach, 0.0), min(auc + reach, 1.0)


class Gains(NamedTuple):
    """Sums over one class's rows. A placement here is twice the pairs won, plus those tied."""

    rows: int
    first: int  # the first model's placements
    second: int
    squares: int  # of the differences between the two

    @property
    def spread(self) -> int:
        """The variance of those differences, times rows * (rows - 1)."""
        return self.rows * self.squares - (self.first - self.second) ** 2


def paired_test(
    difference: float, classes: Sequence[Gains], quantile: float
) -> tuple[tuple[float, float], float, float]:
    """The interval, z and two-sided p-value."""
    twice_pairs = 2 * math.prod(side.rows for side in classes)
    error = math.sqrt(sum(side.spread / (side.rows - 1) for side in classes)) / twice_pairs
    z = difference / error
    interval = difference - quantile * error, difference + quantile * error
    return interval, z, math.erfc(abs(z) / math.sqrt(2))


def null_error(positives: float, negatives: float) -> float:
    """The standard error of the ROC AUC of random scores, as in the Mann-Whitney test."""
    return math.sqrt((positives + negatives + 1) / (12 * positives * negatives))

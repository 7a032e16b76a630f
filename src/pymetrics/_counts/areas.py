"""Figures of the whole curve, and the bounds that hold where scores share a step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counts.rates import Floats
from pymetrics._runtime.warnings import warn

if TYPE_CHECKING:
    from pymetrics._counts.counts import Counts

WIDEST_QUIET_GAP = 0.01


class Area(NamedTuple):
    value: float
    low: float
    high: float

    def checked(self, name: str) -> float:
        """The value, with a warning if the exact figure may be far from it."""
        if self.high - self.low > WIDEST_QUIET_GAP:
            warn(
                f"{name} is only known to lie between {self.low:.6g} and {self.high:.6g}, because "
                f"too many scores fall between the same thresholds; use more, or a CurveCounter()"
            )
        return self.value


class Steps(NamedTuple):
    """A curve from all rows predicted positive down to none.

    `resolved[i]` says that the rows between points i and i + 1 share one score; None says it of
    all steps.
    """

    tp: Floats
    fp: Floats
    resolved: NDArray[np.bool_] | None

    def has_both_classes(self) -> bool:
        return bool(self.tp[0] > 0 and self.fp[0] > 0)


def steps_at_thresholds(counts: Counts) -> Steps:
    order = np.argsort(counts.thresholds, kind="stable")

    def with_ends(above: Floats, below: Floats) -> Floats:
        totals, above = (above + below)[order], above[order]
        # Totals kept elsewhere may have been summed in float32.
        if (np.diff(above) > 1e-4 * totals[1:]).any() or not np.allclose(
            totals, totals[:1], 1e-4, 0
        ):
            raise ValueError(
                "these counts are not one curve: tp + fn and fp + tn must be the same at every "
                "threshold, and tp and fp must not rise with it"
            )
        return np.minimum.accumulate(np.concatenate([totals[:1], above, [0.0]]))

    tp, fp = with_ends(counts.tp, counts.fn), with_ends(counts.fp, counts.tn)
    return Steps(tp, fp, np.zeros(len(tp) - 1, bool))


def roc_area(counts: Counts) -> Area:
    return Area(*_core.area_of_points(*counts._steps(), True))


def average_precision_area(counts: Counts) -> Area:
    return Area(*_core.area_of_points(*counts._steps(), False))


def ks(steps: Steps) -> float:
    if not steps.has_both_classes():
        return math.nan
    return float(np.abs(steps.tp / steps.tp[0] - steps.fp / steps.fp[0]).max())


def partial_roc_area(steps: Steps, max_fpr: float, standardize: bool) -> Area:
    if not steps.has_both_classes():
        return Area(math.nan, math.nan, math.nan)
    tpr, fpr = steps.tp / steps.tp[0], steps.fp / steps.fp[0]
    inside = (fpr[1:] < max_fpr) & (fpr[1:] < fpr[:-1])
    left, right = fpr[1:][inside], fpr[:-1][inside]
    bottom, top = tpr[1:][inside], tpr[:-1][inside]
    width = np.minimum(right, max_fpr) - left
    middle = bottom + (top - bottom) * (width / (right - left)) / 2
    resolved = True if steps.resolved is None else steps.resolved[inside]
    heights = middle, np.where(resolved, middle, bottom), np.where(resolved, middle, top)
    areas = [float((width * height).sum()) for height in heights]
    if standardize:  # McClish: chance becomes 0.5, and a perfect ranking 1
        chance = max_fpr**2 / 2
        areas = [(1 + (area - chance) / (max_fpr - chance)) / 2 for area in areas]
    return Area(*areas)

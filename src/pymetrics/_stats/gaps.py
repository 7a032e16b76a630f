"""The widest gap between any two of many slices, allowing for the number of pairs."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._stats import student
from pymetrics._stats.intervals import Uncertainty
from pymetrics._stats.jackknife import MIN_UNITS, Measurement

_STEPS = 200  # at which the likelihood of two slices is profiled


class Gap(NamedTuple):
    low: int
    high: int
    p_value: float


class Extremes:
    """Of slices that come run by run, it keeps the most clearly low and the most clearly high."""

    def __init__(self, slices: int) -> None:
        self._tail, self._seen, self._judged = 0.05 / max(slices, 1), 0, 0
        self._kept: dict[int, tuple[float, int, Measurement]] = {}  # by the side of its far end

    def add(self, run: Measurement) -> Any:
        """Returns which of them have enough rows to judge."""
        uncertainty = Uncertainty(run)
        is_known = (run.effective_n >= MIN_UNITS) & ~np.isnan(uncertainty.error)
        for sign in (1, -1) if is_known.any() else ():
            ends = np.where(is_known, sign * uncertainty.end(sign, self._tail), np.nan)
            at = int(np.nanargmin(ends))
            if sign not in self._kept or ends[at] < self._kept[sign][0]:
                self._kept[sign] = ends[at], self._seen + at, run.at([at])
        self._seen, self._judged = self._seen + len(is_known), self._judged + int(is_known.sum())
        return is_known

    def clearest_gap(self, limit: float, ratio: float = 1) -> Gap | None:
        """With the p-value against high = `ratio` * low + `limit`, corrected for all pairs.

        The correction is Bonferroni's. The test is the profile likelihood ratio of two independent
        slices, since the sign-flip test has no p-values small enough for thousands of pairs.
        """
        if self._judged < 2:
            return None
        (_, at_low, low), (_, at_high, high) = self._kept[1], self._kept[-1]
        # Hauck and Anderson's continuity correction: half of the larger step that one row makes.
        limit += max(Uncertainty(end).step.item() for end in (low, high)) / 2
        if not high.value[0] - ratio * low.value[0] > limit:
            return Gap(at_low, at_high, 1.0)
        truths: Any = np.linspace(low.value, (high.value - limit) / ratio, _STEPS)
        tails = (
            Uncertainty(low).p_value(1, truths),
            Uncertainty(high).p_value(-1, ratio * truths + limit),
        )
        scores = np.vectorize(NormalDist().inv_cdf)(np.clip(tails, 1e-300, 0.5))
        p_value = float(student.normal_tail(np.hypot(*scores).min()))
        return Gap(at_low, at_high, min(p_value * self._judged * (self._judged - 1), 1))


def gap_interval(low: Floats, high: Floats, slices: int, level: float) -> tuple[float, float]:
    """Newcombe's, from each side's value and interval, and widened for the number of pairs."""
    tail = (1 - level) / 2
    pairs = slices * (slices - 1) / 2
    wider = student.quantile(tail / pairs, np.inf) / student.quantile(tail, np.inf)
    down = np.hypot(high[0] - high[1], low[2] - low[0])
    up = np.hypot(high[2] - high[0], low[0] - low[1])
    gap = high[0] - low[0]
    return float(max(gap - wider * down, 0)), float(min(gap + wider * up, 1))

"""A metric's generalised Wilson interval, and its test against a limit.

Both rest on one variance function. Were the truth x away from the value, towards a bound that is g
away, the metric would have the variance (1 - x / g) (v + s x). For a binomial proportion that is
exact, and the interval is Wilson's. docs/internals/statistics.md has the method.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pymetrics._core import BLOCKS
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Floats
from pymetrics._stats import student
from pymetrics._stats.jackknife import MIN_UNITS, Measurement, standard_error


class Estimate(NamedTuple):
    """A metric and its confidence interval, which is NaN if the data are too few."""

    value: Any
    low: Any
    high: Any
    standard_error: Any


class Difference(NamedTuple):
    """One metric minus another, with its confidence interval and the two-sided test against 0."""

    value: Any
    low: Any
    high: Any
    standard_error: Any
    p_value: Any


def checked_level(level: float, name: str = "level") -> float:
    if not 0 < options.real_number(level, name) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, but is {level}")
    return float(level)


class Uncertainty:
    """Of one metric. A `sign` of 1 looks above its value, and -1 below."""

    @np.errstate(all="ignore")
    def __init__(self, metric: Measurement) -> None:
        assert metric.replicates is not None
        self._metric, value, replicates = metric, metric.value, metric.replicates
        error, freedom = standard_error(replicates.leave_one_out, value)
        is_known = (metric.effective_n >= MIN_UNITS) & np.isfinite(value + error)
        is_known &= (error > 0) | (metric.error_size > 0)
        binomial = np.sqrt(value * (1 - value) / replicates.least_kish)
        self.error = np.where(replicates.is_binomial, binomial, np.where(is_known, error, np.nan))
        self._class_bias = metric.class_bias
        self._freedom = np.where(replicates.is_binomial, np.inf, freedom)
        # Where no unit has shown an error, nothing says that its rows would not all fail together.
        is_blind = (error == 0) & ~replicates.by_rows
        most = np.where(is_blind, replicates.effective_n, np.inf)
        self._kish, self._least_kish = np.minimum([replicates.kish, replicates.least_kish], most)

    @property
    def step(self) -> Floats:
        """By how much one more wrong row moves it."""
        return np.asarray(self._metric.error_size * self._metric.scale.span / self._kish)

    def _shape(self, sign: int) -> tuple[Floats, Floats, Floats]:
        """The g and s of the variance function, and the part of s that follows from v."""
        value, (low, high, direction, *_) = self._metric.value, self._metric.scale
        ahead, behind = np.maximum([value - low, high - value][::-sign], 0)
        share = ahead if math.isfinite(high) else sign > 0
        seen = np.where(behind > 0, self.error**2 / behind, 0)
        kish = self._kish if sign == direction else self._least_kish
        return ahead, np.maximum(seen, self._metric.error_size * share / kish), seen

    def _margin(self, sign: int) -> Floats:
        return np.asarray(self._metric.margin(sign) + np.maximum(-sign * self._class_bias, 0))

    def _freedom_at(self, x: Floats, slope: Floats, seen: Floats) -> Floats:
        """Satterthwaite's, since only the part of the variance that was seen is an estimate."""
        ratio = (self.error**2 + slope * x) / (self.error**2 + seen * x)
        return np.asarray(np.fmax(np.minimum(self._freedom * ratio**2, BLOCKS - 1), self._freedom))

    @np.errstate(all="ignore")
    def end(self, sign: int, tail: float) -> Floats:
        """The one-sided confidence bound that is passed with the probability `tail`."""
        ahead, slope, seen = self._shape(sign)

        def root(freedom: Any) -> Floats:  # of x² = t² (1 - x / g) (v + s x)
            t = student.quantile(tail, freedom) if tail < 0.5 else 0
            a, b = 1 + t**2 * slope / ahead, t**2 * (slope - self.error**2 / ahead)
            x = (b + np.hypot(b, 2 * t * self.error * np.sqrt(a))) / (2 * a)
            return np.where(ahead > 0, x, 0 * self.error)

        reach = root(self._freedom_at(root(np.inf), slope, seen)) + self._margin(sign)
        return np.asarray(np.clip(self._metric.value + sign * reach, *self._metric.scale[:2]))

    @np.errstate(all="ignore")
    def p_value(self, sign: int, limit: float | Floats) -> Floats:
        """Against the hypothesis that the metric is truly at `limit` or beyond it."""
        (ahead, slope, seen), variance = self._shape(sign), self.error**2
        short = sign * (limit - self._metric.value) - self._margin(sign)
        x = np.clip(short, 0, ahead)
        score = x**2 / ((1 - x / ahead) * (variance + slope * x))
        # Far into the tail, where Holm's correction goes, the score statistic makes too much of two
        # or three rare errors. The quasi-likelihood ratio does not.
        gain = _log1p_ratio(-x / ahead) - _log1p_ratio(slope * x / variance)
        ratio = 2 * x * gain / (slope + variance / ahead)
        t = np.where(short > 0, np.sqrt(np.fmin(score, np.where(gain > 1e-9, ratio, np.nan))), 0)
        t = np.where((short > 0) & (short >= ahead), np.inf, t)
        is_known = (self._metric.effective_n >= MIN_UNITS) & ~np.isnan(self.error + short)
        # There, too, few units leave the variance less certain than their blocks show.
        most = 1 / (1 / (BLOCKS - 1) + 1 / np.maximum(self._metric.effective_n, MIN_UNITS))
        freedom = self._freedom_at(x, slope, seen)
        freedom = np.where(np.isinf(freedom), np.inf, np.minimum(freedom, most))
        return np.where(is_known, student.upper_tail(t, freedom), np.nan)


def _log1p_ratio(x: Floats) -> Floats:
    return np.select([x == 0, np.isposinf(x)], [1, 0], np.log1p(x) / x)


def estimate(metric: Measurement, level: float) -> Estimate:
    uncertainty, tail = Uncertainty(metric), (1 - level) / 2
    return Estimate(
        metric.value, uncertainty.end(-1, tail), uncertainty.end(1, tail), uncertainty.error
    )


def holm(p_values: Floats) -> Floats:
    """Adjusted for their number. Those that are NaN are no tests."""
    order = np.argsort(p_values, kind="stable")[: np.count_nonzero(~np.isnan(p_values))]
    adjusted, numbers = np.full(len(p_values), np.nan), np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(p_values[order] * numbers).clip(max=1)
    return adjusted

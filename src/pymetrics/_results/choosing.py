"""Choosing a threshold: the best one for a goal, or the one that stands for a given value."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Floats
from pymetrics._results.by_threshold import ByThreshold, OperatingPoint
from pymetrics._results.metrics import HIGHER, LOWER, NEITHER, Formula, metric_named, resolve_metric


class Goal(NamedTuple):
    """What `best` looks for."""

    formula: Formula
    sign: int  # the metric times this is to be as high as possible
    min_precision: float | None
    min_recall: float | None
    max_fpr: float | None

    @staticmethod
    def of(metric: str | Formula, *limits: float | None) -> Goal:
        min_precision, min_recall, max_fpr = (
            None if limit is None else options.real_number(limit, name, 0, 1)
            for name, limit in zip(Goal._fields[2:], limits, strict=True)
        )
        formula = resolve_metric(metric, ["threshold"])
        direction = HIGHER if callable(metric) else metric_named(metric, "threshold").direction
        # The most that a limit on false positives allows is a fair question. Flagging all is not.
        if direction == NEITHER and min_precision is None and max_fpr is None:
            raise ValueError(
                f"neither a higher nor a lower {metric} is better; pass a function to maximise, "
                f"such as lambda counts: -counts.{metric}() for the lowest"
            )
        return Goal(formula, direction or HIGHER, min_precision, min_recall, max_fpr)

    @property
    def _worst(self) -> float:
        """Of a rate times the sign."""
        return -1.0 if self.sign == LOWER else 0.0

    def _values(self, counts: ByThreshold) -> tuple[Floats, NDArray[np.bool_]]:
        """The metric times the sign at each threshold, and where the limits are met."""
        values = self.sign * np.asarray(self.formula(counts), np.float64)
        if values.shape != counts.thresholds.shape:
            raise ValueError(f"metric must give one value per threshold, not shape {values.shape}")
        within = np.ones(values.shape, bool)
        if self.min_precision is not None:
            within &= counts.precision() >= self.min_precision
        if self.min_recall is not None:
            within &= counts.recall() >= self.min_recall
        if self.max_fpr is not None:
            within &= counts.fpr() <= self.max_fpr
        return values, within

    def best_point(
        self, counts: ByThreshold, among: NDArray[np.bool_] | bool = True
    ) -> OperatingPoint | None:
        values, within = self._values(counts)
        within &= among
        allowed = within & ~np.isnan(values)
        if not allowed.any():
            return None
        highest = values[allowed].max()
        winners = allowed & (values == highest)
        if highest == self._worst and not (counts.tp + counts.fn).any():
            # With nothing to find, flagging nothing is right, though its F1 is undefined.
            winners |= within & np.isnan(values) & (counts.fp == 0)
        places = np.flatnonzero(winners)
        at = int(places[np.argmax(counts.thresholds[places])])
        return counts._point(at, self.sign * float(values[at]))

    def much_better_than(
        self, point: OperatingPoint | None, corners: Iterable[ByThreshold], gap: float
    ) -> float | None:
        """The best that the rows between two thresholds could reach, if that is far better."""
        known = self._worst if point is None else self.sign * point.value
        most = known
        for hidden in corners:
            values, within = self._values(hidden)
            most = float(values.max(initial=most, where=within & ~np.isnan(values)))
        return self.sign * most if most - known > gap * max(1, abs(known)) else None


def among_thresholds(counts: ByThreshold, threshold: float) -> int:
    """The place of given thresholds whose counts are certain to be those at `threshold`."""
    given = counts.thresholds
    if threshold in given:
        return int(np.argmax(given == threshold))
    lower, higher = np.flatnonzero(given < threshold), np.flatnonzero(given > threshold)
    below = [int(lower[given[lower].argmax()])] if len(lower) else []
    above = [int(higher[given[higher].argmin()])] if len(higher) else []
    table = counts._table
    if below and (np.array_equal(table[:, below], table[:, above]) or not table[:2, below].any()):
        return below[0]
    if above and not table[2:, above].any():
        return above[0]
    raise _unknown(threshold, given[below + above])


def along_curve(
    counts: ByThreshold, resolved: NDArray[np.bool_] | None, threshold: float
) -> tuple[int, float]:
    """The place of the curve's point for `threshold`, and one that gives it at any width."""
    known = counts.thresholds
    rounded = _as_float32(threshold)
    # A float32 score that is written 0.1 meets the threshold 0.1 as its equal.
    if rounded in known and float(str(np.float32(rounded))) == threshold and _are_float32(known):
        threshold = rounded
    if counts.inclusive:
        place = int(np.searchsorted(known, threshold))
        step = place - 1
    else:
        step = place = int(np.searchsorted(known, threshold, "right")) - 1
    if (
        known[place] == threshold
        or resolved is None
        or not 0 <= step < len(resolved)
        or resolved[step]
    ):
        return place, threshold
    raise _unknown(threshold, known[step : step + 2])


def _as_float32(threshold: float) -> float:
    with np.errstate(over="ignore", under="ignore"):
        return float(np.float32(threshold))


def _are_float32(values: Floats) -> bool:
    with np.errstate(over="ignore", under="ignore"):
        return np.array_equal(values.astype(np.float32), values)


def _unknown(threshold: float, nearest: Floats) -> ValueError:
    known = " and ".join(map(repr, nearest.tolist())) or "none"
    return ValueError(
        f"these counts cannot tell what the threshold {threshold!r} gives; "
        f"the nearest known: {known}"
    )

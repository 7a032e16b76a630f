"""Edges at a column's quantiles, which depend on neither the order nor the shards of its rows."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk
from pymetrics._jobs.tasks.base import Task


class Quantiles:
    """It is a bounded curve of the values. Several threads may add to it at once."""

    def __init__(self, points: int = DEFAULT_POINTS) -> None:
        self._curve = CurveCounter(max_points=points, inclusive=True)

    def add(self, values: Array, repeats: Array | None = None) -> None:
        if values.dtype.kind != "f":
            values = values.astype(np.float64)
        elif not (is_finite := np.isfinite(values)).all():
            values, repeats = values[is_finite], None if repeats is None else repeats[is_finite]
        self._curve.update(np.ones(len(values), bool), values, repeats)

    def merge(self, other: Quantiles) -> None:
        self._curve.merge(other._curve)

    def edges(self, shares: Floats, slack: float, are_times: bool = False) -> tuple[float, ...]:
        """Round numbers near these quantiles. Tied values may leave fewer.

        `slack` is the share of its smaller bin by which each may miss. Times are in seconds, and
        a round one starts a year, a month, a day and so on.
        """
        counts = self._curve.counts()
        values, below, rows = counts.thresholds[:-1], counts.fn[1:-1], counts.fn[-1]
        if len(values) < 2:
            return (float(values[0]) if len(values) else 0.0,)
        with np.errstate(over="ignore", under="ignore"):
            narrow = values.astype(np.float32)
        digits = narrow if np.array_equal(narrow, values) and not are_times else values
        roundest = _roundest_time if are_times else _roundest
        edges, sizes = set(), rows * np.diff([0, *shares, 1])
        for target, size in zip(rows * shares, np.minimum(sizes[1:], sizes[:-1]), strict=True):
            misses = np.abs(below - target)
            near = np.flatnonzero(misses <= slack * size)
            first, last = near[[0, -1]] if len(near) else [misses.argmin()] * 2
            edges.add(roundest(Decimal(str(digits[first])), Decimal(str(digits[last + 1]))))
        return tuple(sorted(edges))


def _roundest(low: Decimal, high: Decimal) -> float:
    """The number with the fewest digits above `low`, and at most `high`."""
    power = max(low.adjusted(), high.adjusted()) + 1
    while (edge := high.scaleb(-power).to_integral_value(ROUND_FLOOR).scaleb(power)) <= low:
        power -= 1
    return float(edge) + 0.0


def _roundest_time(low: Decimal, high: Decimal) -> float:
    time = np.datetime64(int(high), "s")
    starts = (int(time.astype(f"M8[{unit}]").astype("M8[s]").astype(int)) for unit in "YMDhm")
    return float(next((start for start in starts if start > low), high))


class QuantileSurvey:
    """The pass that precedes a job with bins such as "q5"."""

    def __init__(self, columns: Iterable[str]) -> None:
        self.columns = {name: Quantiles() for name in columns}

    def empty(self) -> QuantileSurvey:
        return QuantileSurvey(self.columns)

    def add(self, chunk: Chunk, task: Task, weights: Array | None) -> None:
        for name, quantiles in self.columns.items():
            values, rows = arrays.present_numbers(chunk.numbers[name], chunk.place, name)
            quantiles.add(values if weights is None else values[weights[rows] != 0])

    def merge(self, other: QuantileSurvey) -> None:
        for name, quantiles in self.columns.items():
            quantiles.merge(other.columns[name])

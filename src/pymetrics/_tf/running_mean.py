"""Weighted means that keep their digits over any number of batches and any scale of weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pymetrics._counters import unlocked
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.saved.old_pickles import mean_from_2
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import Rules
from pymetrics._tf.counted import CounterBacked, divide
from pymetrics._tf.stream import Reading

OVERFLOW = "the inputs are so large that a row's error overflows float64"
_FINITE = Rules()
_NO_EXPONENT = -3400  # far below that of any product of two float64


class MeanBacked(CounterBacked):
    def __init__(self) -> None:
        super().__init__(MeanCounter())

    def add_terms(self, terms: Array, weights: Array | None) -> None:
        """Add values that come from checked inputs, with their checked weights."""
        if not unlocked.try_count(self.counter, (None, terms, weights), _FINITE):
            raise ValueError(OVERFLOW)

    def result(self) -> Reading:
        return np.float64(unlocked.mean_or_zero(self.counter))

    def variables(self) -> dict[str, Reading]:
        counts = self.counter.counts()
        return {"total": np.float64(counts.total), "count": np.float64(counts.weight)}

    def absorb(self, dumped: bytes | tuple[int, int]) -> None:
        if isinstance(dumped, bytes):
            super().absorb(dumped)
        else:
            self.counter.merge(mean_from_2(*dumped))


class TensorMean(NamedTuple):
    """For each element, (total, count) = (high + low) * 2^exponent, with the count below 1.

    Only the high total must have the tensor's shape. The rest broadcasts, so weights that are the
    same for all elements cost nothing for each.
    """

    high: Sequence[Any]
    low: Sequence[Any]
    exponent: Array

    @staticmethod
    def of(values: Array, weights: Array) -> TensorMean:
        count, exponent = np.frexp(weights.astype(np.float64))
        total = np.multiply(values, count, np.zeros(values.shape), where=count != 0, dtype="f8")
        return TensorMean((total, count), (0.0, 0.0), np.where(count != 0, exponent, _NO_EXPONENT))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.high[0]))

    def _scaled(self, place: int, exponent: Array) -> tuple[Array, Array]:
        shift = self.exponent - exponent
        return np.ldexp(self.high[place], shift), np.ldexp(self.low[place], shift)

    @np.errstate(under="ignore")
    def plus(self, other: TensorMean) -> TensorMean:
        if other.shape != self.shape:
            raise ValueError(f"values must keep the shape {self.shape}, but has {other.shape}")
        exponent = np.maximum(self.exponent, other.exponent) + 1
        high, low = zip(
            *(_sum(*self._scaled(at, exponent), *other._scaled(at, exponent)) for at in (0, 1)),
            strict=True,
        )
        shift = np.frexp(high[1])[1]
        return TensorMean(
            [np.ldexp(part, -shift) for part in high],
            [np.ldexp(part, -shift) for part in low],
            np.where(high[1] != 0, exponent + shift, _NO_EXPONENT),
        )

    def mean(self) -> Reading:
        return divide(self.high[0] + self.low[0], self.high[1] + self.low[1])[()]

    @np.errstate(over="ignore", under="ignore")
    def sums(self) -> Floats:
        sums = (np.ldexp(self.high[at] + self.low[at], self.exponent) for at in (0, 1))
        return np.stack(np.broadcast_arrays(*sums))


def _sum(a: Array, a_low: Array, b: Array, b_low: Array) -> tuple[Array, Array]:
    """The low part takes what the sum of the high ones rounds off."""
    high = a + b
    b_part = high - a
    return high, a_low + b_low + ((a - (high - b_part)) + (b - b_part))

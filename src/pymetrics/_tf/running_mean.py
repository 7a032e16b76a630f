"""Weighted means that keep their digits over any number of batches and any scale of weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Array, to_numpy
from pymetrics._tf.counted import divide
from pymetrics._tf.stream import Metric

# Totals are whole multiples of 2^-_UNIT_BITS, far below any product of two float64.
_UNIT_BITS = 3400
_CHUNK = 1 << 15


def _units(value: float, exponent: int = 0) -> int:
    numerator, denominator = value.as_integer_ratio()
    return (numerator << (_UNIT_BITS + exponent)) // denominator


def _dot(terms: Array, weights: Array) -> int:
    total = float((terms * weights).sum())
    if 1e-280 < abs(total) < math.inf:
        return _units(total)
    # Zero, out of range, or spoilt by the padding of rows of weight 0.
    counted = (weights != 0) & (terms != 0)
    if not np.isfinite(terms[counted]).all():
        raise ValueError("the inputs are so large that a row's error overflows float64")
    if not counted.any():
        return 0
    fractions, exponents = np.frexp([terms[counted], weights[counted]])
    exponents = exponents.sum(axis=0, dtype=np.intc)
    top = exponents.max()
    return _units(float(np.ldexp(fractions.prod(axis=0), exponents - top).sum()), int(top))


def _quotient(numerator: int, denominator: int) -> np.float64:
    try:
        return np.float64(numerator / denominator if denominator else 0)
    except OverflowError:
        return np.float64(math.inf if numerator > 0 else -math.inf)


class MeanBacked(Metric):
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._sums = 0, 0

    def add_terms(
        self, term: Callable[..., Array], arrays: list[Array], weights: Array | None
    ) -> None:
        """Add term(*arrays) with its weights, a float64 chunk at a time."""
        operands = [*arrays, np.ones(()) if weights is None else to_numpy(weights)]
        chunks = np.nditer(
            operands,
            ["external_loop", "buffered", "zerosize_ok"],
            op_dtypes=[np.float64] * len(operands),
            buffersize=_CHUNK,
        )
        total = count = 0
        with np.errstate(all="ignore"):
            for *values, chunk_weights in chunks:
                total += _dot(term(*values), chunk_weights)
                count += _units(float(chunk_weights.sum()))
        self.absorb((total, count))

    def result(self) -> Any:
        return _quotient(*self._sums)

    def variables(self) -> dict[str, Any]:
        total, count = (_quotient(units, 1 << _UNIT_BITS) for units in self._sums)
        return {"total": total, "count": count}

    def dump(self) -> tuple[int, int]:
        return self._sums

    def absorb(self, dumped: tuple[int, int]) -> None:
        self._sums = self._sums[0] + dumped[0], self._sums[1] + dumped[1]


class TensorMean(NamedTuple):
    """For each element, (total, count) = (high + low) * 2^exponent, with the count below 1."""

    high: Array
    low: Array
    exponent: Array

    @staticmethod
    def of(values: Array, weights: Array) -> TensorMean:
        count, exponent = np.frexp(np.broadcast_to(weights.astype(np.float64), values.shape))
        high = np.stack([np.where(count != 0, values, 0) * count, count])
        return TensorMean(high, np.zeros_like(high), np.where(count != 0, exponent, -_UNIT_BITS))

    def plus(self, other: TensorMean) -> TensorMean:
        if other.exponent.shape != self.exponent.shape:
            raise ValueError(
                f"values must keep the shape {self.exponent.shape}, but has {other.exponent.shape}"
            )
        exponent = np.maximum(self.exponent, other.exponent) + 1
        with np.errstate(under="ignore"):
            (a, a_low), (b, b_low) = (
                np.ldexp(side[:2], side.exponent - exponent) for side in (self, other)
            )
            high = a + b
            b_part = high - a
            low = a_low + b_low + ((a - (high - b_part)) + (b - b_part))  # what the sum rounded off
            shift = np.frexp(high[1])[1]
            exponent = np.where(high[1] != 0, exponent + shift, -_UNIT_BITS)
            return TensorMean(np.ldexp(high, -shift), np.ldexp(low, -shift), exponent)

    def mean(self) -> Any:
        return divide(*(self.high + self.low))[()]

    def sums(self) -> Any:
        with np.errstate(over="ignore", under="ignore"):
            return np.ldexp(self.high + self.low, self.exponent)

"""The delete-a-group jackknife: what a metric's values without each block say of its error.

In all arrays of blocks, the block is the last axis.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.arrays import Array, Floats

MIN_UNITS = 10  # the least effective sample size that gives an interval or a test
# The jackknife estimates a bias that falls as 1 / n. That of average precision falls more slowly.
_BIAS_FACTOR = 1.5
ROUNDING = 1e-13  # relative to the metric
Join = Callable[[Sequence[Array]], Array]  # makes one array of the same field of several parts


class Scale(NamedTuple):
    """What holds of a metric whatever the data. The default knows nothing."""

    low: float = -math.inf
    high: float = math.inf
    direction: int = 0  # 1 if higher is better, -1 if lower is
    error_size: float = 0  # what one more wrong row adds, in the sum of which it is the mean
    is_continuous: bool = False  # so that two models are not equal in every block by luck
    span: float = 1  # the unit of `error_size`, for a mean of values on a scale of their own

    @property
    def has_long_tail(self) -> bool:
        """As a loss has, in which a single row can outweigh all others."""
        return self.is_continuous and math.isfinite(self.low) and math.isinf(self.high)


class Replicates(NamedTuple):
    leave_one_out: Floats  # the metric without each block
    weights: Floats  # by block, of the sample that the metric rests on, such as its denominator
    effective_n: Floats  # that sample's effective size, in units
    kish: Floats  # its weight over that of a typical row that could improve the metric
    least_kish: Floats  # the same for the heaviest class that could make it worse
    rows: Floats  # of all classes
    by_rows: Any  # whether the units are the rows themselves
    is_binomial: Any  # whether the metric is a proportion of `kish` independent rows
    bias: Any = 0.0  # the most that noise is expected to add to the metric
    class_n: Any = math.inf  # of an average over classes: the effective size of a typical one
    infinite_blocks: Any = 0  # how many hold a row whose own loss is infinite

    @staticmethod
    def of(leave_one_out: Floats, weights: Floats, *rest: Any, **named: Any) -> Replicates:
        """From fields that broadcast."""
        shape, given = leave_one_out.shape, Replicates(leave_one_out, weights, *rest, **named)
        fields = (np.broadcast_to(field, shape[:-1]) for field in given[2:])
        return Replicates(leave_one_out, np.broadcast_to(weights, shape), *fields)

    @staticmethod
    def joined(parts: Sequence[Replicates], join: Join) -> Replicates:
        return Replicates(*map(join, zip(*parts, strict=True)))


class Measurement(NamedTuple):
    """A metric's values with all that is known of their error."""

    value: Floats
    scale: Scale
    replicates: Replicates | None = None
    bounds: tuple[Floats, Floats] | None = None  # that are certain to hold it
    withheld: NDArray[np.bool_] | None = None  # where the value is NaN for its wide bounds

    def at(self, index: Any) -> Measurement:
        return Measurement(
            self.value[index],
            self.scale,
            self.replicates and Replicates(*(part[index] for part in self.replicates)),
            self.bounds and (self.bounds[0][index], self.bounds[1][index]),
            None if self.withheld is None else self.withheld[index],
        )

    @staticmethod
    def joined(parts: Sequence[Measurement], join: Join) -> Measurement:
        replicates = [part.replicates for part in parts if part.replicates]
        ends = [*zip(*(part.bounds for part in parts if part.bounds), strict=True)]
        withheld = [part.withheld for part in parts if part.withheld is not None]
        return Measurement(
            join([part.value for part in parts]),
            parts[0].scale,
            Replicates.joined(replicates, join) if replicates else None,
            (join(ends[0]), join(ends[1])) if ends else None,
            join(withheld) if withheld else None,
        )

    @property
    def blocks(self) -> int:
        return self.replicates.weights.shape[-1] if self.replicates else 0

    @property
    def effective_n(self) -> Floats:
        if not self.replicates:
            return np.zeros(self.value.shape)
        return np.asarray(np.minimum(self.replicates.effective_n, self.replicates.class_n))

    @property
    def error_size(self) -> Any:
        """Where none is known, a positive metric's own size stands for it."""
        scale = self.scale
        return scale.error_size or (self.value - scale.low if math.isfinite(scale.low) else 0.0)

    @property
    @np.errstate(all="ignore")
    def class_bias(self) -> Any:
        """Of an average over classes, which shrinks their noise but not their bias."""
        assert self.replicates is not None
        others, weights = self.replicates[:2]
        if not (is_average := np.isfinite(self.replicates.class_n)).any():
            return 0.0
        kept = 1 - weights / weights.sum(axis=-1, keepdims=True)
        estimate = sum_of_products(kept, others - self.value[..., None])
        return np.where(is_average, _BIAS_FACTOR * estimate, 0)

    def margin(self, sign: int) -> Floats:
        """How far up or down a value that is free of binning and bias may lie."""
        assert self.replicates is not None
        bias: Floats = self.replicates.bias
        if sign > 0:  # a value within its noise says no more than the noise does
            bias = np.where(bias > 0, np.maximum(bias - self.value, 0), 0)
        return bias + sign * (self.bounds[sign > 0] - self.value) if self.bounds else bias


def without_each(by_block: Floats) -> Floats:
    """The sums of all other blocks. Subtracting would cancel."""
    others = np.zeros(by_block.shape)
    others[..., 1:] = by_block[..., :-1].cumsum(axis=-1)
    others[..., :-1] += by_block[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return others


def sum_of_products(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...b,...b->...", first, second))


@np.errstate(all="ignore")
def effective_sample_size(by_block: Floats) -> Floats:
    """Kish's number of the units, from how unevenly hashing has shared out their weight."""
    blocks, filled = by_block.shape[-1], np.count_nonzero(by_block, axis=-1)
    excess = by_block / by_block.sum(axis=-1, keepdims=True) - 1 / blocks
    unevenness = sum_of_products(excess, excess) * blocks / (blocks - 1)
    most = -blocks * np.log1p(-filled / blocks)  # that would leave so many blocks empty
    return np.asarray(np.where(unevenness > ROUNDING**2, np.minimum(1 / unevenness, most), filled))


@np.errstate(all="ignore")
def standard_error(others: Floats, size: Any) -> tuple[Floats, Floats]:
    """With its degrees of freedom, which fall when a few blocks dominate."""
    blocks = others.shape[-1]
    deviations = others - others.mean(axis=-1, keepdims=True)
    largest = np.abs(deviations).max(axis=-1)
    squares = (deviations / largest[..., None]) ** 2
    total = squares.sum(axis=-1)
    excess = sum_of_products(squares, squares) / total**2 - 1 / blocks
    is_flat = largest <= ROUNDING * np.abs(size)
    error = np.where(is_flat, 0, largest * np.sqrt(total * (blocks - 1) / blocks))
    return error, 2 / np.fmax(np.where(is_flat, 0, excess), 2 / (blocks - 1))


def most_bias_of_magnitudes(others: Floats) -> Floats:
    """What noise adds on average to a sum of absolute values, if each is truly 0.

    The terms are the last axis but one.
    """
    return np.asarray(math.sqrt(2 / math.pi) * standard_error(others, 0)[0].sum(axis=-1))

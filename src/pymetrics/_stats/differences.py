"""A difference's sign-flip test, and the interval that inverts it.

docs/internals/statistics.md has the method.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._stats import student
from pymetrics._stats.intervals import Difference, Uncertainty
from pymetrics._stats.jackknife import (
    MIN_UNITS,
    ROUNDING,
    Measurement,
    Replicates,
    Scale,
    standard_error,
    sum_of_products,
)
from pymetrics._stats.sign_flip import sign_flip_tail

_MOST_STEPS, _TOLERANCE = 40, 3e-4
# Fewer signs cannot give a p-value of 0.05.
_LEAST_PAIRED_BLOCKS, _LEAST_PAIRED_UNITS = 6, 5
_NOTABLE_TERM = 0.02  # of the largest
_UNLIKE_STEP = 10  # times the largest term


class _Tests(NamedTuple):
    """Each row is one difference. Its `gap` is its value minus what the null hypothesis says.

    Each has a unit of its own, so that no square overflows or vanishes.
    """

    value: Floats
    residuals: Floats  # by block, if the gap is 0
    variance_seen: Floats  # their sum of squares
    shares: Floats  # of a gap, by block
    # For the sample with more rows and then the other: its own terms' sum of squares, as the three
    # coefficients of a polynomial in the gap.
    squares: Floats
    row_ratio: Floats
    asymmetry: Floats  # 0 if both samples share out their weight alike, up to 1 / their units
    error_step: Floats  # by which one more wrong row would move it
    width: Floats  # of the metric's range
    least_variance: Floats

    def take(self, which: Any) -> _Tests:
        return _Tests(*(field[which] for field in self))

    def variance(self, gap: Floats) -> tuple[Floats, Floats]:
        """What a smaller sample must have more than it shows, and the least that the sum has."""
        large, small = (a + gap * (b + gap * c) for a, b, c in self.squares.transpose(1, 2, 0))
        # A null hypothesis that needs more errors than were seen brings their variance with it.
        size, x = np.abs(self.value), np.abs(gap)
        step = self.error_step * np.maximum(1 - x / self.width, 0)  # as in Wilson's interval
        seen = np.minimum(step * size, self.variance_seen)
        unseen = step * np.maximum(np.abs(self.value - gap) - size, 0)
        return (
            np.maximum(self.row_ratio * large - np.maximum(large, small), 0),
            np.maximum(np.maximum(seen + unseen, step * x), self.least_variance),
        )

    def tail(self, gap: Floats) -> Floats:
        terms = self.residuals + gap[:, None] * self.shares
        extra, least = self.variance(gap)
        variance = sum_of_products(terms, terms)
        # Each sample's terms are scaled by its own weights, so where those differ the terms are not
        # quite symmetric. This allowance keeps the far tail at its level.
        extra += variance * self.asymmetry
        return sign_flip_tail(terms, np.maximum(extra, least - variance))

    def reach(self, signs: Floats, tail: float) -> Floats:
        """The gaps of these signs that have that tail, by the secant method on logarithms."""

        def miss(reached: Floats) -> Floats:
            return np.asarray(np.log(np.log(np.maximum(reached, 1e-300)) / np.log(tail)) / 2)

        z, seen = student.quantile(tail, np.inf), self.variance_seen
        gap = z * np.sqrt(seen) + 1 / (1 / (z * z * self.error_step) + 2 / self.width)
        for _ in range(3):  # the normal approximation, to start from
            extra, least = self.variance(signs * gap)
            gap = z * np.sqrt(np.maximum(seen + extra + gap**2 / self.shares.shape[1], least))
        logs, places, tests = np.log(gap), np.arange(len(gap)), self
        off, slope = miss(tests.tail(signs * gap)), np.full(len(gap), 0.7)
        for _ in range(_MOST_STEPS):
            step = np.clip(-off / slope, -1, 1)
            logs[places] += step
            if not (is_open := np.abs(step) > _TOLERANCE).all():
                places, step, off = places[is_open], step[is_open], off[is_open]
                tests = tests.take(is_open)
            if not len(places):
                break
            before, off = off, miss(tests.tail(signs[places] * np.exp(logs[places])))
            slope = np.maximum((off - before) / step, 0.01)
        logs[places] = np.inf  # so few blocks carry the weight that no gap reaches that tail
        return np.asarray(np.exp(logs))


def _shares(side: Replicates) -> Floats:
    return np.asarray(side.weights / side.weights.sum(axis=-1, keepdims=True))


def _terms(others: Floats, shares: Floats, part: Floats) -> tuple[Floats, Floats, Floats]:
    """One sample's residuals, its blocks' shares of the gap, and the sums of their products."""
    centre = sum_of_products(1 - shares, others) / (shares.shape[1] - 1)
    residuals, shares = (1 - shares) * (centre[:, None] - others), part[:, None] * shares
    pairs = (residuals, residuals), (residuals, 2 * shares), (shares, shares)
    return residuals, shares, np.stack([sum_of_products(*pair) for pair in pairs], axis=1)


def _largest_unseen_error(
    step: Floats, terms: Floats, filled: Floats, side: Replicates, at: Any, scale: Scale
) -> Floats:
    """At most `step`, which is what one more wrong row could add.

    Where the models differ in many blocks, their terms under the null hypothesis show how large
    one more difference would be.
    """
    sizes = np.abs(terms)
    largest = sizes.max(axis=1, initial=0)
    notable = (sizes > _NOTABLE_TERM * largest[:, None]).sum(axis=1)
    is_shown = notable >= np.minimum(MIN_UNITS, 0.75 * filled)
    # A heavy row may hold an error like no other. Among equal rows, the largest term matters only
    # as far as it dominates the variance.
    is_average = np.isfinite(side.class_n[at])
    has_equal_rows = (side.least_kish == side.weights.sum(axis=-1))[at]
    dominance = np.minimum(2 * largest**2 / sum_of_products(terms, terms), 1)
    of_average = dominance
    if not scale.is_continuous:  # a rare class's rate moves by whole rows, unlike any that was seen
        of_average = np.where(step > _UNLIKE_STEP * largest, np.inf, 1)
    factor = np.select([is_average, has_equal_rows], [of_average, dominance], 2)
    return np.where(is_shown, np.minimum(factor * largest, step), step)


def coincide(new: Measurement, old: Measurement) -> Any:
    """Where the two are equal on all rows and without each block."""
    assert new.replicates is not None and old.replicates is not None
    ours, theirs = new.replicates.leave_one_out, old.replicates.leave_one_out
    same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return same.all(axis=-1) & ((new.value == old.value) | np.isnan(new.value + old.value))


class Contrast:
    """`new` minus `old`. A unit has one block in both, so their rows may overlap in any way.

    `are_alike` says where nothing else tells the two apart either. `among` says that the values are
    those of one metric in different slices or classes.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        new: Measurement,
        old: Measurement,
        are_alike: Any = False,
        among: Literal["slices", "classes"] | None = None,
    ) -> None:
        ours, theirs = new.replicates, old.replicates
        # The means of two reports may have been seen on other ranges.
        self._scale = scale = new.scale._replace(
            low=min(new.scale.low, old.scale.low), high=max(new.scale.high, old.scale.high)
        )
        assert ours is not None and theirs is not None
        self.value, self._sides = np.asarray(new.value - old.value), (new, old)
        shares, filled = (_shares(ours), _shares(theirs)), np.count_nonzero(ours.weights, axis=-1)
        units, unlike = np.minimum(ours.effective_n, theirs.effective_n), shares[0] - shares[1]
        asymmetry = np.minimum(sum_of_products(unlike, unlike), 1 / units)
        # Two models on one sample have symmetric terms, and the bias of small classes in common.
        is_paired = asymmetry * units < 0.5
        has_enough = np.minimum(new.effective_n, old.effective_n) >= MIN_UNITS
        least_units = MIN_UNITS if among else _LEAST_PAIRED_UNITS
        has_enough |= is_paired & (units >= least_units) & (filled >= _LEAST_PAIRED_BLOCKS)
        self.has_too_few = ~has_enough
        size = np.maximum(np.abs(new.value), np.abs(old.value))
        error = standard_error(ours.leave_one_out - theirs.leave_one_out, size)[0]
        is_known = has_enough & np.isfinite(self.value + error)
        varies = np.ptp(ours.leave_one_out, axis=-1) > ROUNDING * size
        are_alike = are_alike | (varies & scale.is_continuous)
        self.is_identical = is_known & are_alike & coincide(new, old)
        step = np.maximum(new.error_size * new.scale.span, old.error_size * old.scale.span)
        step = step / np.minimum(ours.least_kish, theirs.least_kish)
        self._is_tested = at = is_known & ~self.is_identical & ((error > 0) | (step > 0))
        self._error = np.where(at | self.is_identical, error, np.nan)
        bias = np.where(is_paired, 0, new.class_bias - old.class_bias)
        self._margins = {
            sign: (new.margin(sign) + old.margin(-sign) + np.maximum(-sign * bias, 0))[at]
            for sign in (-1, 1)
        }

        self._unit = unit = (error + np.abs(self.value) + step)[at]
        ratio, least = (ours.rows / theirs.rows)[at], np.zeros(len(unit))
        if among == "slices" and scale.has_long_tail and len(unit):
            # A slice may have met none of the rare large losses that most slices show.
            root = np.sqrt(np.minimum(ours.rows, theirs.rows))
            typical = np.quantile((error * root)[is_known], 0.5, method="lower")
            least = (typical / root[at] / unit) ** 2
        # The smaller sample is the one that is more likely to be off, so it takes more of a gap.
        parts = 1 / (1 + ratio), -ratio / (1 + ratio)
        first, second = (
            _terms((others - others[:, :1]) / unit[:, None], side_shares[at], part)
            for others, side_shares, part in zip(
                (ours.leave_one_out[at], theirs.leave_one_out[at]), shares, parts, strict=True
            )
        )
        squares = np.stack([first[2], second[2]], axis=1)
        residuals = np.where(error[at, None] > 0, first[0] - second[0], 0)
        value, gap_shares = self.value[at] / unit, first[1] - second[1]
        terms = residuals + value[:, None] * gap_shares
        self._tests = _Tests(
            value,
            residuals,
            sum_of_products(residuals, residuals),
            gap_shares,
            np.where(ratio[:, None, None] > 1, squares, squares[:, ::-1]),
            np.maximum(ratio, 1 / ratio),
            asymmetry[at],
            _largest_unseen_error(step[at] / unit, terms, filled[at], ours, at, scale),
            (scale.high - scale.low) / unit,
            least,
        )

    def _filled(self, where_tested: Floats, where_identical: Any) -> Floats:
        values = np.where(self.is_identical, where_identical, np.nan)
        values[self._is_tested] = where_tested
        return values

    def _tails(self, signs: Any, limit: Any) -> Floats:
        margins = np.where(signs > 0, self._margins[1], self._margins[-1])
        short = np.maximum(signs * (limit - self.value)[self._is_tested] - margins, 0)
        return self._tests.tail(-signs * short / self._unit)

    @np.errstate(all="ignore")
    def p_value(self, sign: int, limit: float | Floats) -> Floats:
        """Against the hypothesis that it is truly at `limit`, or for a `sign` of 1 above it."""
        return self._filled(self._tails(sign, limit), sign * limit <= 0)

    @np.errstate(all="ignore")
    def difference(self, level: float) -> Difference:
        tests, count, tail = self._tests, len(self._tests.value), (1 - level) / 2
        both = tests.take(np.tile(np.arange(count), 2))
        down, up = both.reach(np.repeat([1.0, -1.0], count), tail).reshape(2, count)
        low = self._filled((tests.value - down) * self._unit - self._margins[-1], 0)
        high = self._filled((tests.value + up) * self._unit + self._margins[1], 0)
        # Neither side can pass the metric's bounds, however few its rows.
        (new, old), (least, most) = self._sides, self._scale[:2]
        at = (low < np.maximum(new.value - most, least - old.value)) | (
            high > np.minimum(new.value - least, most - old.value)
        )
        if np.isfinite(most - least) and at.any():
            ours, theirs = Uncertainty(new.at(at)), Uncertainty(old.at(at))
            lowest = np.fmax(ours.end(-1, tail) - most, least - theirs.end(1, tail))
            highest = np.fmin(ours.end(1, tail) - least, most - theirs.end(-1, tail))
            lowest = np.where(np.isnan(lowest), least - most, lowest)
            highest = np.where(np.isnan(highest), most - least, highest)
            low[at], high[at] = np.maximum(low[at], lowest), np.minimum(high[at], highest)
        p_value = self._filled(2 * self._tails(np.where(tests.value > 0, -1, 1), 0), 1)
        # An infinite loss has only the sign test of the blocks that make it so.
        infinite = sum(side.replicates.infinite_blocks for side in self._sides if side.replicates)
        p_value = np.where(np.isinf(self.value) & (infinite > 0), 2.0 ** (1 - infinite), p_value)
        return Difference(self.value, low, high, self._error, p_value)

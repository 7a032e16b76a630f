"""The sign-flip test's p-value by the saddlepoint approximation, which needs no random numbers."""

from __future__ import annotations

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._stats import student
from pymetrics._stats.jackknife import sum_of_products

_MOST_STEPS, _HIGHEST_TILT = 20, 500
_CENTRE = 0.01  # standard errors; nearer to 0 the formula is 0 / 0


@np.errstate(all="ignore")
def sign_flip_tail(terms: Floats, extra: Floats) -> Floats:
    """The probability that the terms with random signs reach the magnitude of their own sum.

    `terms` has a row for each test, and `extra` is the variance of a normal term that is added.
    """
    variance = sum_of_products(terms, terms) + extra
    terms, extra = terms / np.sqrt(variance)[:, None], extra / variance
    total = np.abs(terms.sum(axis=1))
    terms = np.abs(terms)
    tilt = _saddlepoint(terms, extra, total)
    tilted = tilt[:, None] * terms
    decay = np.exp(-2 * tilted)
    # With cosh x = exp(x) (1 + exp(-2x)) / 2, nothing overflows.
    half = (1 + decay) / 2
    cumulant = tilted.sum(axis=1) + np.log(half).sum(axis=1) + extra * tilt**2 / 2
    slopes = terms / half
    w = np.sqrt(2 * (tilt * total - cumulant))
    q = tilt * np.sqrt(sum_of_products(slopes * decay, slopes) + extra)
    # Barndorff-Nielsen's formula fails where all terms have one sign; Chernoff's bound holds there.
    tail = np.fmin(student.normal_tail(w + np.log(q / w) / w), np.exp(-(w**2) / 2))
    near_centre = 0.5 - np.nan_to_num(total) / np.sqrt(2 * np.pi)
    return np.asarray(np.where(total > _CENTRE, np.minimum(tail, 0.5), near_centre))


def _saddlepoint(terms: Floats, extra: Floats, total: Floats) -> Floats:
    """Where the cumulant generating function has the slope `total`, by Newton's method."""
    squares = terms * terms
    # The series of tanh gives the start.
    tilts = total * np.minimum(1 + sum_of_products(squares, squares) * total**2 / 3, 1.25)
    places = np.arange(len(total))
    for _ in range(_MOST_STEPS):
        tilt = tilts[places]
        means = terms * np.tanh(tilt[:, None] * terms)
        # The variances add up to 1.
        step = (total - means.sum(axis=1) - extra * tilt) / (1 - sum_of_products(means, means))
        # Only rounding gives a long step back, where all terms have one sign and there is no root.
        tilts[places] = np.fmin(np.where(step < -tilt / 2, np.inf, tilt + step), _HIGHEST_TILT)
        is_open = (np.abs(step) > 1e-3 * tilt) & (tilts[places] < _HIGHEST_TILT)
        if not is_open.any():
            break
        if not is_open.all():
            places, terms, extra, total = (
                array[is_open] for array in (places, terms, extra, total)
            )
    return tilts

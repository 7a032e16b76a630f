"""Formulas with one value per threshold. Undefined is NaN, and the weights' scale is no matter.

Each is one division of sums and products that are exact for whole counts, so rates that are equal
as fractions are equal as floats, and `best` sees true ties.
"""

from __future__ import annotations

import numpy as np

from pymetrics._inputs.arrays import Floats


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    with np.errstate(invalid="ignore", under="ignore"):
        return numerator / denominator


def mean_of_defined(values: Floats, weights: Floats) -> Floats:
    """Along the last axis, leaving out NaN and what has no weight."""
    weights = np.where(np.isnan(values), 0.0, weights)
    with np.errstate(under="ignore"):
        weights = np.ldexp(weights, -np.frexp(weights.max(axis=-1, keepdims=True, initial=0))[1])
        return ratio((np.where(weights, values, 0) * weights).sum(axis=-1), weights.sum(axis=-1))


def _near_one(*counts: Floats) -> list[Floats]:
    """Scaled by the power of two that brings their sum near 1, so products keep their digits."""
    exponent = np.frexp(sum(counts))[1]
    with np.errstate(under="ignore"):
        return [np.ldexp(count, -exponent) for count in counts]


def balanced_accuracy(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    (tp, fn), (tn, fp) = _near_one(tp, fn), _near_one(tn, fp)
    return ratio(tp * (tn + fp) + tn * (tp + fn), 2 * (tp + fn) * (tn + fp))


def youden(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    (tp, fn), (tn, fp) = _near_one(tp, fn), _near_one(tn, fp)
    return ratio(tp * tn - fp * fn, (tp + fn) * (tn + fp))


def f_beta(tp: Floats, fp: Floats, fn: Floats, beta: float) -> Floats:
    tp, fp, fn = _near_one(tp, fp, fn * (beta > 0))
    return ratio((1 + beta**2) * tp, (1 + beta**2) * tp + beta**2 * fn + fp)


def mcc(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    # Exponents are kept apart, since a product of four counts can leave float64's range.
    margins, exponents = np.frexp([tp + fp, tp + fn, tn + fp, tn + fn])
    half, odd = np.divmod(exponents.sum(axis=0), 2)

    def product(a: Floats, b: Floats) -> Floats:
        (first, second), powers = np.frexp([a, b])
        scaled: Floats = np.ldexp(first * second, (powers.sum(axis=0) - half).astype(np.intc))
        return scaled

    with np.errstate(under="ignore"):
        scale = np.sqrt(margins.prod(axis=0) * (1 + odd))
        return np.clip(ratio(product(tp, tn) - product(fp, fn), scale), -1, 1)

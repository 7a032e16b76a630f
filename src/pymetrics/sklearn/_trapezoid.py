"""The area under points that the caller already has."""

from __future__ import annotations

import numpy as np

from pymetrics._inputs.arrays import Data, Floats, as_numbers, to_numpy


def _coordinates(values: Data, name: str) -> Floats:
    array = to_numpy(as_numbers(values, name))
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)) or len(array) < 2:
        raise ValueError(
            f"{name} must be a vector of at least 2 points, but has the shape {array.shape}"
        )
    return array.reshape(-1).astype(np.float64, copy=False)


def auc(x: Data, y: Data) -> float:
    """The area under a curve by the trapezoidal rule. `x` must only rise or only fall.

    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = _coordinates(x, "x"), _coordinates(y, "y")
    if len(x) != len(y):
        raise ValueError(f"x and y must have the same length, but have {len(x)} and {len(y)}")
    widths = x[1:] - x[:-1]
    falls = widths < 0
    if (is_falling := falls.any()) and not (widths <= 0).all():
        raise ValueError(
            f"x is neither increasing nor decreasing: it falls after index {falls.argmax()}, "
            f"but not after index {(widths <= 0).argmin()}"
        )
    widths *= y[1:] + y[:-1]
    return float(widths.sum()) / (-2 if is_falling else 2)

"""Checks on arguments that are settings rather than data."""

from __future__ import annotations

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.arrays import Data, as_numbers, to_numpy
from pymetrics._inputs.categories import plain
from pymetrics._inputs.faults import BadValueError, first_index

MAX_THRESHOLDS = 10_000_000

Label = int | float | str


def flag(value: object, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def whole_number(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, but is {value!r}")
    if not low <= int(value) <= high:
        limits = f"at least {low:,}" if int(value) < low else f"at most {high:,}"
        raise ValueError(f"{name} must be {limits}, but is {value}")
    return int(value)


def real_number(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, but is {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must lie in [{low}, {high}], but is {value}")
    return float(value)


def max_fpr(value: object) -> float:
    if not 0 < (rate := real_number(value, "max_fpr")) <= 1:
        raise ValueError(f"max_fpr must lie in (0, 1], but is {value}")
    return rate


def one_of(value: object, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}")
    return value


def label(value: object, name: str) -> Label | None:
    """Equal labels get one form, so that True, 1 and 1.0 are the same setting."""
    value = plain(value)
    if value is None or isinstance(value, str):
        return value
    if not isinstance(value, (int, float)):
        raise TypeError(f"{name} must be one number or string, but is {value!r}")
    fits_64_bits = -(2**63) <= value < 2**64
    if not (fits_64_bits or (isinstance(value, float) and math.isfinite(value))):
        raise ValueError(f"{name} must be finite and fit 64 bits, but is {value}")
    return int(value) if fits_64_bits and value == int(value) else value


def threshold_array(values: Data | None, name: str = "thresholds") -> NDArray[np.float64]:
    """A float64 vector, which may be the caller's own. `refuse_nan` is the remaining check."""
    array = None if values is None else as_numbers(values, name)
    if array is None or array.ndim == 0:
        raise TypeError(f"{name} must be a list, tuple or array, such as [0.5], not {values!r}")
    if array.ndim > 1:
        raise ValueError(f"{name} must have one axis, but has the shape {array.shape}")
    return array if array.dtype == np.float64 else to_numpy(array).astype(np.float64)


def refuse_nan(thresholds: NDArray[np.float64]) -> None:
    is_nan = np.isnan(thresholds)
    if is_nan.any():
        raise BadValueError("thresholds", first_index(is_nan), math.nan, "must not be NaN")

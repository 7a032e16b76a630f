"""Units as integers, of which 7, 7.0 and "7" give the same. The kernel hashes those into blocks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._inputs.arrays import NULL_TYPES, Array, Data, as_stored, to_numpy
from pymetrics._inputs.categories import Categories, Text
from pymetrics._inputs.faults import refuse_missing

_ODD = np.uint64(0x9E3779B97F4A7C15)


def read_units(units: Data) -> Array:
    values = as_stored(units, "units")
    if isinstance(values, Text):
        return units_of_text(values.column).reshape(values.shape)
    if not isinstance(values, Categories) and values.dtype == object:
        values = Categories.encode(values)
    if not isinstance(values, Categories):
        numbers = to_numpy(values)
        refuse_missing("units", numbers.dtype.kind == "f" and np.isnan(numbers), np.nan)
        return units_of_numbers(numbers)
    if values.kinds() != {str}:
        missing = [type(value).__name__ in NULL_TYPES or value != value for value in values.values]
        refuse_missing("units", values.look_up(missing))
    return values.look_up(units_of_values(values.values))


def units_of_numbers(numbers: Array) -> Array:
    """None may be NaN."""
    if numbers.dtype.kind != "f":
        return numbers
    whole = (numbers == np.floor(numbers)) & (np.abs(numbers.astype(np.float64)) < 2**63)
    units = np.array(np.where(whole, numbers, 0), np.int64)
    if not whole.all():
        distinct, codes = np.unique(numbers[~whole], return_inverse=True)
        units[~whole] = units_of_values(distinct)[codes]
    return units


def units_of_values(values: Iterable[object]) -> NDArray[np.int64]:
    return units_of_text(_column([v if type(v) is str else _text(v) for v in values]))


def units_of_text(column: _core.TextColumn) -> NDArray[np.int64]:
    """An accent can be stored in two ways, so text that is not ASCII is normalised."""
    units, rows, others = column.units()
    if rows.size:
        codes, texts = others.encode(False)
        units[rows] = _column([normalize("NFC", text) for text in texts]).units()[0].take(codes)
    return units


def mixed(hashes: Array, units: Array) -> Array:
    """Each 64-bit hash with one more value in it."""
    hashes = (hashes ^ units.view(np.uint64)) * _ODD
    hashes = (hashes ^ hashes >> np.uint64(32)) * _ODD
    return np.asarray(hashes ^ hashes >> np.uint64(32))


def _column(texts: list[str]) -> _core.TextColumn:
    column = _core.text_of_array(np.array(texts, object))
    assert column is not None
    return column


def _text(value: Any) -> str:
    has_point = isinstance(value, float | np.floating | Decimal) and math.isfinite(value)
    return (
        str(int(value))
        if isinstance(value, bool) or (has_point and value == int(value))
        else str.__str__(str(value))  # a plain `str`, whatever `__str__` gave
    )

"""Which rows of a column have no value, however a file writes that."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pymetrics._io.arrays import is_bytes, is_text
from pymetrics._io.casting import without_missing
from pymetrics._io.nested import is_list


def missing_rows(column: pa.Array, meant: Collection[str] = ()) -> NDArray[np.bool_]:
    """Null, NaN, text such as `NA` that is not among the `meant` values, or a list with any."""
    if pa.types.is_dictionary(column.type):
        by_value = pa.array(missing_rows(column.dictionary, meant), pa.bool_())
        return _flags(by_value.take(column.indices).fill_null(True))
    if pa.types.is_floating(column.type):
        return np.asarray(np.isnan(column.to_numpy(zero_copy_only=False)))
    if is_bytes(column.type):
        column = _as_lossy_text(column)
    if is_text(column.type):
        is_meant = pc.is_in(column, pa.array(meant, column.type))
        return _flags(
            pc.and_not(without_missing(pc.utf8_trim_whitespace(column)).is_null(), is_meant)
        )
    missing = _flags(column.is_null()) if column.null_count else np.zeros(len(column), bool)
    if is_list(column.type) and (items := missing_rows(column.flatten(), meant)).any():
        ends = pc.list_value_length(column).fill_null(0).to_numpy().cumsum()
        missing[ends.searchsorted(np.flatnonzero(items), "right")] = True
    return missing


def _as_lossy_text(column: pa.Array) -> pa.Array:
    """A value that is not UTF-8, such as a hash, must not change how the others are read."""
    try:
        return column.cast(pa.large_string())
    except pa.ArrowInvalid:
        values = column.to_numpy(zero_copy_only=False)
        texts = [value and value.decode(errors="replace") for value in values]
        return pa.array(texts, pa.large_string())


def _flags(mask: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(mask.to_numpy(zero_copy_only=False, writable=True))

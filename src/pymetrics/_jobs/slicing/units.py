"""Which of the jackknife's blocks each row of a chunk is in."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.blocks import finer_blocks_of
from pymetrics._inputs.arrays import Array
from pymetrics._inputs.categories import Text
from pymetrics._inputs.units import units_of_numbers, units_of_text, units_of_values
from pymetrics._io import arrays
from pymetrics._io.casting import first_true
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.values import as_text

_NO_UNIT = "the unit is missing; fill it in, with a value of its own if the row stands alone"


def blocks_of_rows(chunk: Chunk, unit: str | None, names: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Each row's entry of `names`, by its finer block."""
    if unit is None:
        return finer_blocks_of(chunk.positions, names)
    units, codes = _encoded_units(chunk.categories[unit], chunk.place, unit, _NO_UNIT)
    blocks = finer_blocks_of(units, names)
    return blocks if codes is None else blocks.take(codes)


def units_of_rows(column: pa.Array, place: Place, name: str, if_missing: str = _NO_UNIT) -> Array:
    units, codes = _encoded_units(column, place, name, if_missing)
    return units if codes is None else units.take(codes)


def _encoded_units(
    column: pa.Array, place: Place, name: str, if_missing: str
) -> tuple[NDArray[np.int64], Array | None]:
    """With each row's place among them, if they are those of a dictionary."""
    arrays.refuse_nested(column, place, name)
    is_encoded = pa.types.is_dictionary(column.type)
    values = column.dictionary if is_encoded else column
    missing = values.is_null(nan_is_null=True)
    if arrays.is_text(values.type) or arrays.is_bytes(values.type):
        missing = pc.or_kleene(missing, pc.equal(pc.binary_length(values), 0))
    if missing.true_count or column.null_count:
        by_row = missing.take(column.indices).fill_null(True) if is_encoded else missing
        if (index := first_true(by_row)) is not None:
            raise place.error(index, name, if_missing)
    units = units_of_column(values)
    return units, column.indices.to_numpy() if is_encoded else None


def units_of_column(values: pa.Array) -> NDArray[np.int64]:
    return np.ascontiguousarray(_units(values)).astype(np.int64, copy=False)


def _units(values: pa.Array) -> NDArray[Any]:
    """The same for a value and for the text that a CSV file has for it."""
    if pa.types.is_integer(values.type):
        return np.asarray((values.fill_null(0) if values.null_count else values).to_numpy())
    if pa.types.is_floating(values.type):
        return units_of_numbers(
            np.nan_to_num(values.to_numpy(zero_copy_only=False), posinf=np.inf, neginf=-np.inf)
        )
    if arrays.is_text(values.type):
        return units_of_text(_column(values))
    if arrays.is_bytes(values.type):
        return _column(values.cast(pa.large_binary())).units()[0]
    encoded = values.dictionary_encode(null_encoding="encode")
    units = units_of_values(map(as_text, arrays.python_values(encoded.dictionary)))
    return np.asarray(units[encoded.indices.to_numpy()])


def _column(values: pa.Array) -> _core.TextColumn:
    present = values.fill_null("") if values.null_count else values
    return Text.of_arrow(pa.chunked_array([present])).column

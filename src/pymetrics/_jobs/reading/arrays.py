"""From a chunk's Arrow columns to NumPy arrays, in place where the layouts agree."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pymetrics._jobs.reading.casting import first_true, parse_floats, refuse_rounded_integers
from pymetrics._jobs.reading.chunk import Place

MISSING = "the value is missing; fill it in or remove the row"
_FEW_VALUES = 4096


def value_type(column: pa.Array) -> pa.DataType:
    return column.type.value_type if pa.types.is_dictionary(column.type) else column.type


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def numbers(column: pa.Array, place: Place, name: str, exact: bool = True) -> NDArray[Any]:
    """The column at its own width, which decides how a score meets a threshold.

    With `exact`, a whole number that is written out must not be rounded.
    """
    if pa.types.is_dictionary(column.type):
        column = column.dictionary.take(column.indices)
    if column.null_count:
        raise place.error(first_true(column.is_null()) or 0, name, MISSING)
    kind = column.type
    if pa.types.is_boolean(kind):
        # Arrow's own conversion goes bit by bit, and is ten times slower.
        bits = np.frombuffer(column.buffers()[1], np.uint8)[column.offset // 8 :]
        skipped = column.offset % 8
        return np.unpackbits(bits, count=skipped + len(column), bitorder="little")[skipped:].view(
            "?"
        )
    # Decimals go through text because that way they are rounded correctly.
    if is_text(kind) or pa.types.is_decimal(kind):
        text = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
        column = parse_floats(text, text, place, name)
        if exact:
            refuse_rounded_integers(column, text, place, name)
    elif not pa.types.is_floating(kind) and not pa.types.is_integer(kind):
        raise TypeError(f"{place.origin}, column {name!r}: it holds {kind}, not numbers")
    return np.asarray(column.to_numpy())


def categories(column: pa.Array, place: Place, name: str) -> tuple[NDArray[Any], list[Any]]:
    """Codes, and the values that they index, with None for a missing one. Values may repeat."""
    where, kind = f"{place.origin}, column {name!r}", value_type(column)
    if pa.types.is_nested(kind):
        raise TypeError(f"{where}: it holds {kind}, not single values")
    try:
        return _encoded(column, kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OverflowError, UnicodeError) as error:
        raise ValueError(f"{where}: cannot read its {kind} values ({error})") from error


def _encoded(column: pa.Array, kind: pa.DataType) -> tuple[NDArray[Any], list[Any]]:
    if not pa.types.is_dictionary(column.type):
        column = _dictionary_encoded(column)
    indices, dictionary = column.indices, column.dictionary
    if len(dictionary) > _FEW_VALUES:
        # A filtered or sliced column keeps the whole of its dictionary.
        used = indices.dictionary_encode()
        indices, dictionary = used.indices, dictionary.take(used.dictionary)
    if pa.types.is_floating(kind):
        values = list(dictionary.to_numpy(zero_copy_only=False))  # float32 keeps its short spelling
    else:
        values = dictionary.to_pylist()
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(values))
        values.append(None)
    return indices.to_numpy(), values


def _dictionary_encoded(column: pa.Array) -> pa.DictionaryArray:
    if column.type != pa.float16():
        return column.dictionary_encode()
    bits = column.view(pa.uint16()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(bits.indices, bits.dictionary.view(pa.float16()))

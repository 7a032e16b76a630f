"""From a chunk's Arrow columns to NumPy arrays, in place where the layouts agree."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._inputs.arrays import Array
from pymetrics._io.casting import (
    first_refused,
    first_true,
    parse_floats,
    quoted,
    refuse_rounded_integers,
    without_missing,
    words_as_digits,
)
from pymetrics._io.chunk import Place
from pymetrics._io.columns import IF_MISSING, SQL_RECIPES, not_single
from pymetrics._io.nested import is_list
from pymetrics._io.values import after

MISSING = f"the value is missing; {IF_MISSING}"
_FEW_VALUES = 4096
_TO_ISO_IN_UTC = (
    (r"^(\d{4})/(\d\d)/", r"\1-\2-"),
    (r"^(.{10})$", r"\1T00Z"),
    (r"^(.{10}[ T][\d:]+)(?:[.,]\d+)? ?(?:(?:UTC|Z)?$|([+-].*))", r"\1\2Z"),
    (r"^(.{11,}[+-].*)Z$", r"\1"),
)
# In a replacement, Arrow reads `\10` as group 1 and a zero.
_ZERO_PADDING = (
    (r"^(\d{4})[-/.](\d\d?)[-/.]", r"\1-\2-"),
    (r"^(\d{4}-)(\d-)", r"\10\2"),
    (r"^(\d{4}-\d\d-)(\d(?:$|[ T]))", r"\10\2"),
    (r"^(.{10}[ T])(\d:)", r"\10\2"),
)
_SECONDS_IN_UTC = pa.timestamp("s", "UTC")


def value_type(column: pa.Array) -> pa.DataType:
    return column.type.value_type if pa.types.is_dictionary(column.type) else column.type


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def is_bytes(kind: pa.DataType) -> bool:
    """As some writers of Parquet store text."""
    return kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind)


def without_dictionary(column: pa.Array) -> pa.Array:
    if not pa.types.is_dictionary(column.type):
        return column
    values = column.dictionary  # whose repeats may pass the 2 GiB of plain `string`
    return (values.cast(pa.large_string()) if is_text(values.type) else values).take(column.indices)


def numbers(column: pa.Array, place: Place, name: str, exact: bool = True) -> Array:
    """The column at its own width, which decides how a score meets a threshold.

    With `exact`, a whole number that is written out must not be rounded.
    """
    column = without_dictionary(column)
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
        cause = f"it holds {kind}, not numbers"
        if is_list(kind):
            cause += f"; name an item, as in '{name}[1]', "
            cause += "or give it as class_scores (--class-scores)"
        raise TypeError(f"{place.origin}, column {name!r}: {cause}")
    return np.asarray(column.to_numpy())


def grades(column: pa.Array, place: Place, name: str) -> Array:
    """Numbers, among which `true` and `false` are 1 and 0."""
    if is_text(value_type(column)):
        column = words_as_digits(pc.utf8_trim_whitespace(column.cast(pa.large_string())))
    return numbers(column, place, name)


def present_numbers(
    column: pa.Array, place: Place, name: str
) -> tuple[Array, NDArray[np.bool_] | slice]:
    """The values that are not missing, and their rows."""
    column = without_dictionary(column)
    if is_text(column.type):
        column = without_missing(pc.utf8_trim_whitespace(column))
    if not column.null_count:
        return numbers(column, place, name, exact=False), slice(None)
    present = column.is_valid().to_numpy(zero_copy_only=False)
    if not present.any():
        return np.zeros(0), present
    among = place.picked(len(column) - column.null_count, np.flatnonzero(present).__getitem__)
    return numbers(column.drop_null(), among, name, exact=False), present


def lists(column: pa.Array, place: Place, name: str, width: int | None) -> Array:
    """A row of numbers for each list. All must be `width` long, or as long as the first."""
    if column.null_count:
        raise place.error(first_true(column.is_null()) or 0, name, MISSING)
    if not is_list(column.type):
        if is_text(value_type(column)):
            numbers(column, place, name)  # says what to do about lists written as text
        raise TypeError(
            f"{place.origin}, column {name!r}: it holds {column.type}, but class_scores "
            "(--class-scores) takes one column of lists, or a column for each class"
        )
    lengths = pc.list_value_length(column).to_numpy()
    size = width or int(lengths[0])
    if (wrong := (lengths != size) | (lengths < 2)).any():
        index = int(wrong.argmax())
        need = f"there are {size} classes" if size > 1 else "each class needs one"
        raise place.error(index, name, f"the list has {lengths[index]} scores, but {need}")
    return numbers(column.flatten(), place.of_items(lengths), name).reshape(-1, size)


def times(column: pa.Array, place: Place, name: str) -> NDArray[np.datetime64]:
    """In UTC if they have a zone, with NaT for a missing one."""
    column = without_dictionary(column)
    kind = column.type
    if is_text(kind):
        column = _parsed_times(column, place, name)
    elif column.null_count == len(column):
        return np.full(len(column), "NaT", "M8[s]")
    elif not pa.types.is_timestamp(kind) and not pa.types.is_date(kind):
        raise TypeError(
            f"{place.origin}, column {name!r}: it holds {kind}, not times; convert it with "
            f"{SQL_RECIPES}"
        )
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _parsed_times(column: pa.Array, place: Place, name: str) -> pa.Array:
    written = without_missing(pc.utf8_trim_whitespace(column))
    # Each rule is a pass over the text, which is padded only if it needs to be.
    for rules in (_TO_ISO_IN_UTC, _ZERO_PADDING + _TO_ISO_IN_UTC):
        text = written
        for pattern, replacement in rules:
            text = pc.replace_substring_regex(text, pattern, replacement)
        with suppress(pa.ArrowInvalid):
            return text.cast(_SECONDS_IN_UTC)
    index = first_refused(text, _SECONDS_IN_UTC)
    cause = f"{quoted(column[index].as_py())} is not a time like 2024-01-31 14:05"
    raise place.error(index, name, f"{cause}; convert it with {SQL_RECIPES}")


def refuse_nested(column: pa.Array, place: Place, name: str) -> None:
    if pa.types.is_nested(kind := value_type(column)):
        raise TypeError(f"{place.origin}, column {name!r}: {not_single(kind, name)}")


def categories(column: pa.Array, place: Place, name: str) -> tuple[Array, list[Any]]:
    """Codes, and the values that they index, with None for a missing one.

    Values may repeat, or be those of no row.
    """
    where, kind = f"{place.origin}, column {name!r}", value_type(column)
    refuse_nested(column, place, name)
    try:
        return _encoded(column, kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OverflowError, UnicodeError) as error:
        raise ValueError(f"{where}: cannot read its {kind} values ({error})") from error


def _encoded(column: pa.Array, kind: pa.DataType) -> tuple[Array, list[Any]]:
    if pa.types.is_integer(column.type) and len(column) and not column.null_count:
        codes = column.to_numpy()
        # As unsigned, a negative number is a large one.
        most = int(codes.view(f"u{codes.itemsize}").max())
        if most < 2 ** (8 * codes.itemsize - 1) and (
            most < _FEW_VALUES or _uses_all(column, most + 1)
        ):
            return codes, list(range(most + 1))
    if not pa.types.is_dictionary(column.type):
        column = _dictionary_encoded(column)
    indices, dictionary = column.indices, column.dictionary
    if len(dictionary) > _FEW_VALUES and not _uses_all(indices, len(dictionary)):
        # A filtered or sliced column keeps the whole of its dictionary.
        used = indices.dictionary_encode()
        indices, dictionary = used.indices, dictionary.take(used.dictionary)
    if pa.types.is_floating(kind):
        values = list(dictionary.to_numpy(zero_copy_only=False))  # float32 keeps its short spelling
    else:
        values = python_values(dictionary)
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(values))
        values.append(None)
    return indices.to_numpy(), values


def _uses_all(indices: pa.Array, size: int) -> bool:
    """False where that is not quick to tell."""
    tabulated = None if indices.null_count or size > 1 << 16 else _core.tabulate(indices.to_numpy())
    return tabulated is not None and len(tabulated[1]) == size


def python_values(column: pa.Array) -> list[Any]:
    """Like `to_pylist`, which needs pandas for nanoseconds and a database for time zones."""
    kind = column.type
    if not (pa.types.is_timestamp(kind) or pa.types.is_duration(kind)):
        return list(column.to_pylist())
    start: datetime | timedelta = timedelta()
    if pa.types.is_timestamp(kind):
        start = datetime(1970, 1, 1, tzinfo=timezone.utc if kind.tz else None)
    step = 1000 ** ("ns", "us", "ms", "s").index(kind.unit)
    ticks = column.view(pa.int64()).to_pylist()
    return [None if tick is None else after(start, tick * step) for tick in ticks]


def _dictionary_encoded(column: pa.Array) -> pa.DictionaryArray:
    if column.type != pa.float16():
        return column.dictionary_encode()
    bits = column.view(pa.uint16()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(bits.indices, bits.dictionary.view(pa.float16()))

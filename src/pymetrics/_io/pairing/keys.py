"""Keys pair as slices are spelled: 7 with "7", but never `007` with 7."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._io import arrays
from pymetrics._io.casting import first_true, quoted
from pymetrics._io.chunk import Place
from pymetrics._io.values import as_text

# A chunked column is joined for `take`, and the offsets of plain `string` end at 2 GiB.
_TEXT, _BYTES = pa.large_string(), pa.large_binary()
# A number's leading zeros and `.0`, and spaces that do not show or that look like the usual one.
_RESPELLINGS = (
    (r"[\x{200b}\x{feff}]", ""),
    (r"[\s\pZ]+", " "),
    (r"^ | $", ""),
    (r"^0*(\d+)(\.0)?$", r"\1"),
)


def key_column(column: pa.Array, place: Place, name: str) -> pa.Array:
    """As int64 if every value is spelled as one, since those join fastest; else text or bytes."""
    arrays.refuse_nested(column, place, name)
    column = arrays.without_dictionary(column)
    keys = _as_integers(column)
    if keys is None:
        keys = _as_text(column, place, name)
    missing = keys.is_null()
    if keys.type != pa.int64():
        missing = pc.or_kleene(missing, pc.equal(pc.binary_length(keys), 0))
    if (index := first_true(missing)) is not None:
        raise place.error(index, name, "the key is missing; fill it in or remove the row")
    return keys


def _as_integers(column: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        if pa.types.is_integer(column.type) or column.type == pa.float64():
            return column.cast(pa.int64())
        if arrays.is_text(column.type):
            column[:1].cast(pa.int64())  # Arrow fails slowly, with a message for every value
            numbers = column.cast(pa.int64())
            return numbers if numbers.cast(column.type).equals(column) else None
    return None


def _as_text(column: pa.Array, place: Place, name: str) -> pa.Array:
    if pa.types.is_integer(column.type) or (
        arrays.is_text(column.type) and not pc.string_is_ascii(column).false_count
    ):
        return column.cast(_TEXT)
    codes, values = arrays.categories(column, place, name)
    try:
        return pa.array(list(map(as_text, values)), _TEXT).take(codes)
    except UnicodeDecodeError:  # as with hashes and UUIDs
        return column.cast(_BYTES)


def of_one_type(by_side: Sequence[Sequence[pa.RecordBatch]]) -> list[pa.Table]:
    """Each side's keys. A column that is text or bytes in any of the batches becomes so in all."""
    schemas = [batch.schema for batches in by_side for batch in batches]
    widths = [pa.int64(), _TEXT, _BYTES]
    schema = pa.schema(
        (name, max((each.types[at] for each in schemas), key=widths.index))
        for at, name in enumerate(schemas[0].names)
    )

    def widened(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = (  # Arrow casts no integer straight to bytes
            column if column.type == kind else column.cast(_TEXT).cast(kind)
            for column, kind in zip(batch.columns, schema.types, strict=True)
        )
        return pa.record_batch([*columns], schema=schema)

    return [pa.Table.from_batches(map(widened, batches), schema) for batches in by_side]


def plainly_spelled(keys: pa.Table) -> pa.Table:
    """With `007` and `7.0` as `7`, and a no-break space as a space."""
    columns = [
        pa.chunked_array(map(_plainly_spelled, column.chunks), column.type)
        if column.type == _TEXT
        else column
        for column in keys.columns
    ]
    return pa.table(columns, keys.column_names)


def _plainly_spelled(keys: pa.Array) -> pa.Array:
    suspects = pc.match_substring_regex(keys, r"^[0 ]|(\.0| )$|  |[^ -~]")
    plain = written = keys.filter(suspects)
    for pattern, replacement in _RESPELLINGS:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return keys if plain.equals(written) else pc.replace_with_mask(keys, suspects, plain)


def key_text(keys: pa.Table, row: int) -> str:
    values = [quoted(column[row].as_py()) for column in keys.columns]
    return values[0] if len(values) == 1 else f"({', '.join(values)})"

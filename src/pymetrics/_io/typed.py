"""Chunks from Arrow data, whose columns have types of their own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from pymetrics._io.chunk import Chunk, Chunks, Place
from pymetrics._io.columns import Wanted, locate
from pymetrics._io.nested import follow, is_list, one_of_copies, steps_into
from pymetrics._io.types import plain_column, without_views

CHUNK_ROWS = 1 << 20  # counters are fastest at about this many
_VALUES_PER_ROW = 8  # wider rows make for shorter chunks
_CHUNK_BYTES = 32 << 20


def chunk_rows(values_per_row: float) -> int:
    return max(int(CHUNK_ROWS * _VALUES_PER_ROW / max(values_per_row, _VALUES_PER_ROW)), 1)


def range_indexes(schema: pa.Schema, count_rows: Callable[[], int]) -> dict[str, range]:
    """By name. pandas stores an index of evenly spaced numbers only in the schema's metadata."""
    indexes = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] not in (None, *schema.names)
    }
    # The metadata outlives a filter, after which the index is no longer that of the rows.
    return {name: index for name, index in indexes.items() if len(index) == count_rows()}


def with_indexes(
    record_batches: Iterable[pa.RecordBatch], indexes: Mapping[str, range], start: int = 0
) -> Iterator[pa.RecordBatch]:
    for records in record_batches:
        for name, index in indexes.items():
            part = index[start : start + len(records)]
            records = records.append_column(name, np.arange(part.start, part.stop, part.step))
        start += len(records)
        yield records


def typed_chunks(
    record_batches: Iterable[pa.RecordBatch],
    wanted: Wanted,
    origin: str,
    partition: Mapping[str, str | None] | None = None,
    first_row: int = 1,
    most_rows: int = 0,
) -> Chunks:
    """The batches should have few columns but the wanted ones, since short ones are joined."""
    for records in _rebatched(record_batches, most_rows):
        place = Place(origin, range(first_row, first_row + len(records)))
        layout = locate(origin, wanted.names, records.schema.names, partition)
        stored = {at: (records.field(at), without_views(records[at])) for at in layout.positions}
        columns = {
            name: one_of_copies(
                [_column(*stored[at], rest, origin, name) for at in positions], place, name
            )
            for name, (positions, rest) in layout.matches.items()
        }
        chunk = Chunk.of(place, columns, layout, wanted)
        chunk.first_row = first_row - 1
        yield chunk
        first_row += len(records)


def _column(field: pa.Field, column: pa.Array, rest: str, origin: str, name: str) -> pa.Array:
    column = follow(column, steps_into(field.type, rest, origin, name))
    return plain_column(origin, column, pa.field(name, column.type) if rest else field)


def _values_per_row(column: pa.Array) -> int:
    """Estimated from the first row."""
    column = getattr(column, "storage", column)[:1]
    if pa.types.is_struct(column.type):
        return sum(map(_values_per_row, column.flatten()))
    return len(column.flatten()) if is_list(column.type) else 1


def _rebatched(record_batches: Iterable[pa.RecordBatch], most: int) -> Iterator[pa.RecordBatch]:
    """Cut long record batches and join short ones. Unless it is given, `most` suits their width."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for records in filter(len, record_batches):
        most = most or chunk_rows(sum(map(_values_per_row, records.columns)))
        for start in range(0, len(records), most):
            held.append(records.slice(start, most))
            rows += len(held[-1])
            size += records.get_total_buffer_size()
            if size >= _CHUNK_BYTES:  # a buffer that several share then counts once
                size = pa.Table.from_batches(held).get_total_buffer_size()
            if rows >= most * 3 // 4 or size >= _CHUNK_BYTES:
                yield from _joined(held)
                held, rows, size = [], 0, 0
    yield from _joined(held)


def _joined(parts: list[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
    if len(parts) < 2:
        return parts
    try:
        return list(pa.Table.from_batches(parts).combine_chunks().to_batches())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return parts  # Arrow cannot join dictionaries that hold nulls or outgrow their index type

"""Parquet, in runs of row groups that threads and workers can read side by side."""

from __future__ import annotations

from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from pymetrics._io.chunk import Chunks, Piece
from pymetrics._io.columns import Match, locate
from pymetrics._io.nested import steps_into
from pymetrics._io.refusals import refuse_joined_files
from pymetrics._io.schema import Types, types_in
from pymetrics._io.source import FileSource
from pymetrics._io.typed import CHUNK_ROWS, chunk_rows, range_indexes, typed_chunks, with_indexes

# Spark's INT96 times are in microseconds, and as nanoseconds would wrap outside 1677 to 2262.
_open = partial(pq.ParquetFile, coerce_int96_timestamp_unit="us")


def types(source: FileSource) -> Types:
    with source.open() as raw:
        footer = _open(raw)
    indexes = range_indexes(footer.schema_arrow, lambda: footer.metadata.num_rows)
    return types_in(footer.schema_arrow, indexes)


def pieces(source: FileSource) -> list[Piece]:
    file, wanted = source.file, source.wanted
    with source.open() as raw:
        footer = _open(raw)
        metadata, schema = footer.metadata, footer.schema_arrow
        refuse_joined_files(file, raw, _end_of_data(metadata), metadata.serialized_size, b"PAR1")
    indexes = range_indexes(schema, lambda: metadata.num_rows)
    matches = locate(file.name, wanted.names, [*schema.names, *indexes], file.partition).matches
    paths = {
        name: _paths(schema, match, file.name, name)
        for name, match in matches.items()
        if match.positions[0] < len(schema)
    }
    read = sorted(set().union(*paths.values()))
    leaves = {metadata.schema.column(index).path: index for index in range(metadata.num_columns)}
    repeating = [name for name in wanted.categories if name not in wanted.keys]
    categories = [p for name in repeating for p in paths.get(name, []) if p in leaves]
    rows_at_once = chunk_rows(_values_per_row(metadata, leaves, read))
    # Rows of more than 64 values lose more by short chunks than they gain.
    if metadata.num_row_groups == 1 and CHUNK_ROWS // 8 <= rows_at_once < CHUNK_ROWS:
        rows_at_once = rows_at_once // 2 + 1  # one thread reads it, so counting should start soon

    def chunks(row_groups: list[int], first_row: int) -> Chunks:
        # Arrow cannot read the DELTA encodings straight into a dictionary.
        encoded = [
            path
            for path in categories
            if not any(
                "DELTA" in str(metadata.row_group(group).column(leaves[path]).encodings)
                for group in row_groups
            )
        ]
        with (
            source.open() as raw,
            _open(
                raw,
                metadata=metadata,
                read_dictionary=encoded,
                # Page by page, so that memory does not depend on the size of a row group.
                pre_buffer=False,
                buffer_size=source.read_bytes,
                page_checksum_verification=True,
            ) as reader,
        ):
            batches = reader.iter_batches(rows_at_once, row_groups, read, use_threads=False)
            batches = with_indexes(batches, indexes, first_row - 1)
            for chunk in typed_chunks(
                batches, wanted, file.name, file.partition, first_row, rows_at_once
            ):
                chunk.file_bytes = file.size * len(chunk) / metadata.num_rows
                yield chunk

    runs: list[Piece] = []
    run: list[int] = []
    start = end = 0
    for index in range(metadata.num_row_groups):
        run.append(index)
        end += metadata.row_group(index).num_rows
        if end - start >= rows_at_once * 3 // 4 or index == metadata.num_row_groups - 1:
            runs.append(partial(chunks, run, start + 1))
            run, start = [], end
    return runs


def _paths(schema: pa.Schema, match: Match, origin: str, name: str) -> set[str]:
    """What Parquet calls the least that holds `name`. Lists and maps are read whole."""
    paths = set()
    for field in map(schema.field, match.positions):
        path = field.name
        for step in steps_into(field.type, match.rest, origin, name):
            if not pa.types.is_struct(field.type):
                break
            field = field.type.field(step)
            path += f".{step}"
        paths.add(path)
    return paths


def _values_per_row(metadata: pq.FileMetaData, leaves: dict[str, int], read: list[str]) -> float:
    if not metadata.num_rows:
        return 1
    group = max(map(metadata.row_group, range(metadata.num_row_groups)), key=lambda g: g.num_rows)
    whole, starts = set(read), tuple(f"{path}." for path in read if path not in leaves)
    used = (index for path, index in leaves.items() if path in whole or path.startswith(starts))
    return float(sum(group.column(index).num_values for index in used) / group.num_rows)


def _end_of_data(metadata: pq.FileMetaData) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    last_columns = (group.column(metadata.num_columns - 1) for group in groups if group.num_rows)
    return max(
        (
            (last.dictionary_page_offset or last.data_page_offset) + last.total_compressed_size
            for last in last_columns
        ),
        default=0,
    )

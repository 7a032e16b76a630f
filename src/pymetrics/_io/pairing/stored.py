"""All rows of one source, from which any can be picked. Past a limit they lie on disk."""

from __future__ import annotations

import mmap
import tempfile
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import ExitStack
from typing import IO

import numpy as np
import pyarrow as pa

from pymetrics._io.arrays import is_text, without_dictionary
from pymetrics._io.chunk import Chunk, Place, Spot
from pymetrics._io.pairing.joins import NO_ROW, RowIds

MOST_HELD_BYTES = 256 << 20  # of a source's keys, and as much again of its other columns
_FEW_VALUES = 4096


class Shelf:
    """Record batches, of which the later ones go to a file that is then mapped into memory."""

    def __init__(self, files: ExitStack) -> None:
        self._files, self._bytes = files, 0
        self._held: list[pa.RecordBatch] = []
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []

    def put(self, batch: pa.RecordBatch) -> None:
        self._bytes += batch.nbytes
        if self._bytes <= MOST_HELD_BYTES:
            self._held.append(batch)
            return
        try:
            # A file without a name, which no signal can leave behind.
            self._file = self._file or self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._starts.append(self._file.tell())
            with pa.ipc.new_stream(self._file, batch.schema) as writer:
                writer.write_batch(batch)
            self._file.flush()
        except OSError as error:
            error.filename = f"the rows that wait to be paired in {tempfile.gettempdir()}"
            raise

    def batches(self) -> list[pa.RecordBatch]:
        if self._file is None:
            return self._held
        mapped = pa.py_buffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        readers = (pa.ipc.open_stream(mapped.slice(start)) for start in self._starts)
        return self._held + [reader.read_next_batch() for reader in readers]


class Stored:
    """A segment is a run of rows of one file and one set of types, which lie together."""

    def __init__(self, files: ExitStack) -> None:
        self.rows = self.bytes = 0
        self.starts, self.origins = [0], list[str]()  # of the segments, and the end of the last
        self._shelf = Shelf(files)
        self._waiting: list[pa.RecordBatch] = []
        self._places: list[tuple[int, Place]] = []

    def add(self, chunk: Chunk, columns: Mapping[str, pa.Array]) -> None:
        batch = pa.record_batch({name: _joinable(column) for name, column in columns.items()})
        if self._waiting and (
            batch.schema != self._waiting[0].schema
            or chunk.place.origin != self._places[-1][1].origin
            or sum(part.nbytes for part in (*self._waiting, batch)) > MOST_HELD_BYTES
        ):
            self._end_segment()
        self._waiting.append(batch)
        self._places.append((self.rows, chunk.place.compact()))
        self.rows, self.bytes = self.rows + len(chunk), self.bytes + batch.nbytes

    def _end_segment(self) -> None:
        [segment] = pa.Table.from_batches(self._waiting).combine_chunks().to_batches()
        self._shelf.put(segment)
        self.starts.append(self.rows)
        self.origins.append(self._places[-1][1].origin)
        self._waiting = []

    def finish(self) -> None:
        self._end_segment()
        self._segments = self._shelf.batches()
        schemas = [segment.schema for segment in self._segments]
        kinds = {schema: kind for kind, schema in enumerate(dict.fromkeys(schemas))}
        self._kinds = np.array([kinds[schema] for schema in schemas])
        self.has_kinds = len(kinds) > 1

    def source_of(self, row: int, column: str | None = None) -> Spot:
        start, place = self._places[bisect_right(self._places, row, key=lambda entry: entry[0]) - 1]
        return place.source_of(row - start, column)

    def kinds_of(self, rows: RowIds) -> RowIds:
        """A number for each row's set of types."""
        return np.asarray(self._kinds[self._segments_of(rows)])

    def _segments_of(self, rows: RowIds) -> RowIds:
        return np.searchsorted(self.starts[1:], rows, "right")

    def pick(self, rows: RowIds | range) -> pa.RecordBatch:
        """The rows must be of one kind. `NO_ROW` gives nulls, and is of the first row's kind."""
        ends = (rows[0], rows[-1]) if isinstance(rows, range) else (rows.min(), rows.max())
        first, last = self._segments_of(np.array(ends))
        if first == last:
            return self._within(first, rows, ends[0] == NO_ROW)
        rows = np.asarray(rows)
        segments = self._segments_of(rows).astype(np.min_scalar_type(last))
        order = segments.argsort(kind="stable")
        runs = np.split(rows[order], np.bincount(segments).cumsum()[:-1])
        parts = [self._within(at, run, at == 0) for at, run in enumerate(runs) if len(run)]
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        [picked] = pa.Table.from_batches(parts).combine_chunks().take(back).to_batches()
        return picked

    def _within(self, segment: int, rows: RowIds | range, has_gaps: bool) -> pa.RecordBatch:
        start = self.starts[segment]
        if isinstance(rows, range):
            return self._segments[segment].slice(rows.start - start, len(rows))
        indices = pa.array(
            rows - start if start else rows, mask=rows == NO_ROW if has_gaps else None
        )
        return self._segments[segment].take(indices)


def _joinable(column: pa.Array) -> pa.Array:
    """Arrow cannot join dictionaries that hold nulls or outgrow their index type."""
    values = getattr(column, "dictionary", None)
    if values is not None and is_text(values.type) and len(values) <= _FEW_VALUES:
        return values.dictionary_encode().take(column.indices)
    return without_dictionary(column)

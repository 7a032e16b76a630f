"""The unit of work: some rows of the named columns, and where they came from."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.reading.columns import Layout
from pymetrics._jobs.reading.types import plain_column

CHUNK_ROWS = 1 << 20
_CHUNK_BYTES = 32 << 20


class Place(NamedTuple):
    """Where a chunk's rows stand in their source, counted from 1."""

    origin: str
    numbers: range | NDArray[np.int64]
    unit: str = "row"

    def describe(self, index: int, column: str | None = None) -> str:
        where = f"{self.origin}, {self.unit} {self.numbers[index]}"
        return where if column is None else f"{where}, column {column!r}"

    def error(self, index: int, column: str | None, cause: str) -> ValueError:
        return ValueError(f"{self.describe(index, column)}: {cause}")


@dataclass
class Chunk:
    place: Place
    numbers: dict[str, pa.Array]  # scores and weights
    categories: dict[str, pa.Array]  # labels and slice values
    file_bytes: float = 0  # its share of the file, for showing progress

    def __len__(self) -> int:
        return len(self.place.numbers)


# Whoever starts these closes them. They hold files and threads, and the garbage collector can
# deadlock if joining a thread is left to it.
Chunks = Generator[Chunk, None, None]
# A part of a source that can be read apart from the others.
Piece = Callable[[], Chunks]
Open = Callable[[], pa.NativeFile]


def constant_columns(layout: Layout, rows: int) -> dict[str, pa.Array]:
    return {
        name: pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), pa.array([text], pa.string()))
        for name, text in layout.constants.items()
    }


def typed_chunks(
    record_batches: Iterable[pa.RecordBatch],
    job: JobSpec,
    layout: Layout,
    origin: str,
    first_row: int = 1,
) -> Chunks:
    """Chunks from Arrow data that has the columns `layout.positions` names, in that order."""
    for records in evened(record_batches):
        plain = map(partial(plain_column, origin), records.columns, records.schema)
        columns = dict(zip(layout.positions, plain, strict=True))
        columns |= constant_columns(layout, len(records))
        yield Chunk(
            Place(origin, range(first_row, first_row + len(records))),
            {name: columns[name] for name in job.number_columns},
            {name: columns[name] for name in job.category_columns},
        )
        first_row += len(records)


def evened(record_batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Cut long record batches and join short ones: counters are fastest at about a million rows."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for records in record_batches:
        for start in range(0, len(records), CHUNK_ROWS):
            held.append(records.slice(start, CHUNK_ROWS))
            rows += len(held[-1])
            size += records.get_total_buffer_size()
            if rows >= CHUNK_ROWS * 3 // 4 or size >= _CHUNK_BYTES:
                yield from _joined(held)
                held, rows, size = [], 0, 0
    yield from _joined(held)


def _joined(parts: list[pa.RecordBatch]) -> Any:
    if len(parts) < 2:
        return parts
    try:
        return pa.Table.from_batches(parts).combine_chunks().to_batches()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return parts  # Arrow cannot join dictionaries that hold nulls or outgrow their index type

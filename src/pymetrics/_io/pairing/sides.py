"""Reading the sources that are to be paired."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import NamedTuple

import pyarrow as pa

from pymetrics._io.chunk import Chunk, Chunks
from pymetrics._io.columns import Wanted
from pymetrics._io.inputs import Input
from pymetrics._io.pairing.keys import key_column
from pymetrics._io.pairing.stored import Shelf, Stored

NUMBERS, CATEGORIES = "n", "c"  # a stored column's name starts with how it was read


class Side(NamedTuple):
    input: Input
    wanted: Wanted  # under the source's own names, with the keys
    names: Mapping[str, str]  # of the columns that it gives: the job's, and its own
    keys: Sequence[str]  # under its own names
    model: str = ""


class Read(NamedTuple):
    side: Side
    stored: Stored
    keys: list[pa.RecordBatch]


class NoRowsError(ValueError):
    pass


def read_sides(
    sides: Sequence[Side], threads: int, kept_of: Callable[[Side, Chunk], Chunk]
) -> list[Read]:
    """Files side by side. A table is read on the calling thread, as a database may insist."""
    stopped = threading.Event()

    def chunks(side: Side) -> Chunks:
        with closing(side.input.chunks(side.wanted, max(threads // len(sides), 1))) as unread:
            for chunk in unread:
                if stopped.is_set():
                    raise InterruptedError
                if len(kept := kept_of(side, chunk)):
                    yield kept

    pool = ThreadPoolExecutor(threads, "pymetrics")
    try:
        started = [pool.submit(_read, s, chunks(s)) if s.input.files else None for s in sides]
        return [
            future.result() if future else _read(side, chunks(side))
            for side, future in zip(sides, started, strict=True)
        ]
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def _read(side: Side, chunks: Chunks) -> Read:
    given, on = {*side.names.values()}, side.keys
    absent: dict[str, str] | None = None
    with ExitStack() as temporary, closing(chunks):
        stored, keys = Stored(temporary), Shelf(temporary)
        for chunk in chunks:
            absent = {n: why for n, why in chunk.absent.items() if absent is None or n in absent}
            columns = {NUMBERS + n: array for n, array in chunk.numbers.items() if n in given}
            columns |= {
                CATEGORIES + n: array for n, array in chunk.categories.items() if n in given
            }
            # Arrow keeps no length without a column.
            stored.add(chunk, columns or {"": pa.nulls(len(chunk))})
            if on:
                key_columns = [key_column(chunk.categories[name], chunk.place, name) for name in on]
                keys.put(pa.record_batch(key_columns, [f"k{at}" for at in range(len(on))]))
        if not stored.rows:
            raise NoRowsError(f"{side.input.origin}: there are no rows")
        if absent:
            raise ValueError(min(absent.values()))
        stored.finish()
        return Read(side, stored, keys.batches())

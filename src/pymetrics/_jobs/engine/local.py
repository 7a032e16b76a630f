"""One pass on this machine, with reading and counting overlapped."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain, islice

from pymetrics._io import files, tables
from pymetrics._io.chunk import Chunk, Chunks, Piece, numbered
from pymetrics._io.inputs import Input
from pymetrics._io.stores.input_file import InputFile
from pymetrics._jobs.engine.scan import Pass, Plan, advising
from pymetrics._runtime.threads import get_num_threads

# Told the rows and the bytes of input that were just counted; called from any thread.
Progress = Callable[[int, float], None]

# Each reader holds a chunk or two, so this bounds memory on a machine with many cores.
_MOST_READERS = 8


def readers() -> int:
    return min(get_num_threads(), _MOST_READERS)


def read_files(inputs: Sequence[InputFile], plan: Plan, progress: Progress | None = None) -> Pass:
    # A text file is one piece, and gets its share of the threads to parse it.
    wanted = plan.columns
    share = readers() / max(sum(file.size for file in inputs), 1)
    pieces = (
        partial(numbered, piece, number)
        for number, file in enumerate(inputs)
        for piece in files.pieces(file, wanted, max(round(share * file.size), 1))
    )
    return read_pieces(pieces, plan, progress)


def read_table(table: object, plan: Plan, origin: str = "the table", number: int = 0) -> Pass:
    piece = partial(tables.chunks, table, plan.columns, origin)
    return read_pieces([partial(numbered, piece, number)], plan)


def read_input(source: Input, plan: Plan) -> Pass:
    return read_pieces([lambda: source.chunks(plan.columns)], plan)


def read_pieces(pieces: Iterable[Piece], plan: Plan, progress: Progress | None = None) -> Pass:
    counted = Pass(plan)

    def count(chunk: Chunk) -> None:
        counted.count(chunk)
        if progress:
            progress(len(chunk), chunk.file_bytes)

    pieces = iter(pieces)
    first = list(islice(pieces, 2))
    with advising(counted.task):
        if len(first) == 1:
            with closing(first[0]()) as chunks:
                _count_behind(chunks, count)
        else:
            _count_side_by_side(chain(first, pieces), count)
    return counted


def _count_behind(chunks: Chunks, count: Callable[[Chunk], None]) -> None:
    """Read on the calling thread, which a database cursor may insist on, and count on another."""
    with ThreadPoolExecutor(1, "pymetrics") as pool:
        counting = None
        try:
            for chunk in chunks:
                if counting:
                    counting.result()
                counting = pool.submit(count, chunk)
        finally:
            if counting:
                counting.result()  # its error is about an earlier row than the reader's


def _count_side_by_side(pieces: Iterator[Piece], count: Callable[[Chunk], None]) -> None:
    """Each thread counts what it has just read, while that is still in its cache."""
    stopped = threading.Event()

    def run(piece: Piece) -> None:
        with closing(piece()) as chunks:
            for chunk in chunks:
                if stopped.is_set():
                    return
                count(chunk)

    threads = readers()
    pool = ThreadPoolExecutor(threads, "pymetrics")
    # Waiting in order reports the first bad row, whichever thread meets one first.
    pending: deque[Future[None]] = deque()
    try:
        for piece in pieces:
            pending.append(pool.submit(run, piece))
            if len(pending) > 4 * threads:
                pending.popleft().result()
        for future in pending:
            future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)

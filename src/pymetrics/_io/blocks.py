"""Text in blocks of whole rows, which threads parse side by side in bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

T = TypeVar("T")

BLOCK_BYTES = 8 << 20
MOST_ROW_BYTES = 256 << 20


class TextBlock(NamedTuple):
    data: bytes
    first_line: int
    file_bytes: int
    is_last: bool


def line_end(data: bytes | bytearray, before: int | None = None) -> int:
    """Just past the last line break, or 0. A last carriage return may be half of one."""
    end = len(data) if before is None else before
    return data.rfind(b"\n", 0, end) + 1 or data.rfind(b"\r", 0, min(end, len(data) - 1)) + 1


def count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    feeds = codes == ord("\n")
    lone_returns = np.count_nonzero((codes[:-1] == ord("\r")) > feeds[1:]) if b"\r" in data else 0
    return int(np.count_nonzero(feeds) + lone_returns + data.endswith(b"\r"))


def blocks(
    opened: tuple[pa.NativeFile, pa.NativeFile],
    start: bytes,
    line: int,
    row_end: Callable[[bytearray], int],
    too_long: Callable[[int], Exception],
) -> Iterator[TextBlock]:
    """`start` has been read already, and begins on `line`. `too_long` is told the line."""
    (stream, raw), held, shown = opened, bytearray(start), 0
    while more := stream.read_buffer(BLOCK_BYTES):
        # A short end stays with the rows before it, so that the last block has the last row.
        if min(len(held), len(more)) > BLOCK_BYTES // 8 and (end := row_end(held)):
            with memoryview(held) as view:
                data = bytes(view[:end])
            del held[:end]
            yield TextBlock(data, line, raw.tell() - shown, False)
            line, shown = line + count_lines(data), raw.tell()
        held += more
        if len(held) > MOST_ROW_BYTES and not row_end(held):
            raise too_long(line)
    yield TextBlock(bytes(held), line, raw.tell() - shown, True)


def parsed(
    parse: Callable[[TextBlock], T], text_blocks: Iterable[TextBlock], threads: int
) -> Generator[T, None, None]:
    """Yields the results in the order of the blocks."""
    if threads == 1:
        for block in text_blocks:  # `map` would take a stray StopIteration for the file's end
            yield parse(block)
        return
    pool = ThreadPoolExecutor(threads, "pymetrics")
    pending: deque[Future[T]] = deque()
    try:
        for block in text_blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

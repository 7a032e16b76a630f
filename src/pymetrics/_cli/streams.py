"""Standard output and standard error."""

from __future__ import annotations

import io
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from pymetrics._runtime.credentials import without_credentials
from pymetrics._runtime.escaping import printable


def say(message: str) -> None:
    print(f"pymetrics: {printable(without_credentials(message))}", file=sys.stderr)


def share_a_file() -> bool:
    """Whether standard output and error go to one place, such as a terminal."""
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except (OSError, ValueError):
        return False


@contextmanager
def whole_stdout() -> Iterator[TextIO]:
    """Standard output, which takes every byte or raises."""
    stream = sys.stdout
    if isinstance(getattr(stream, "buffer", None), io.RawIOBase):
        # Unbuffered, as under PYTHONUNBUFFERED, it reports a short write only by its return value.
        stream = open(stream.fileno(), "w", encoding=stream.encoding, closefd=False)  # noqa: SIM115
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    try:
        yield stream
        stream.flush()
    except OSError as error:
        # What is still buffered must not fail again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        error.filename = "standard output"
        raise


@contextmanager
def progress_bar(total_bytes: int) -> Iterator[Callable[[int, float], None] | None]:
    """Only a terminal gets one."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("starting", total=total_bytes)
    lock, start, rows_so_far, bytes_so_far = threading.Lock(), time.perf_counter(), 0, 0.0

    def advance(rows: int, file_bytes: float) -> None:
        nonlocal rows_so_far, bytes_so_far
        with lock:
            rows_so_far += rows
            rate = rows_so_far / (time.perf_counter() - start)
            bytes_so_far += file_bytes
            earlier_passes, read = divmod(max(bytes_so_far - 1, 0), total_bytes)
            again = f"pass {earlier_passes + 1:.0f}, " * bool(earlier_passes)
            bar.update(
                task, completed=read, description=f"{again}{rows_so_far:,} rows, {rate:,.0f} rows/s"
            )

    with bar:
        yield advance

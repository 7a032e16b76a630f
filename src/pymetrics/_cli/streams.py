"""Standard output and standard error."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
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

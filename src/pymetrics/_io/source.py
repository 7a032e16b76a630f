"""A file as a format's reader gets it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import pyarrow as pa

from pymetrics._io.columns import Wanted
from pymetrics._io.stores.input_file import InputFile

# A request to a store takes as long as several megabytes do.
_LOCAL_READ_BYTES, _REMOTE_READ_BYTES = 1 << 20, 8 << 20


class FileSource(NamedTuple):
    file: InputFile
    wanted: Wanted
    codec: str | None = None
    threads: int = 1  # that may parse it side by side
    unpacked: int | None = None  # the descriptor of a file that stands in for it
    encoding: str | None = None  # of a text file that is not in UTF-8
    sheet: bytes | None = None  # a workbook's sheet as CSV, which stands in for it

    @property
    def read_bytes(self) -> int:
        return _REMOTE_READ_BYTES if self.file.remote else _LOCAL_READ_BYTES

    def open(self) -> pa.NativeFile:
        """For random access."""
        if self.sheet is not None:
            return pa.BufferReader(self.sheet)
        if self.unpacked is not None:
            return pa.PythonFile(open(self.unpacked, "rb", closefd=False), "r")
        return (
            pa.PythonFile(self.file.open(), "r") if self.file.remote else pa.OSFile(self.file.path)
        )

    @contextmanager
    def stream(self, buffer: int | None = None) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
        """Its content, unpacked; and the file itself, which tells how far that has come."""
        with self.open() as raw:
            stream = (
                pa.BufferedInputStream(raw, buffer or self.read_bytes) if self.file.remote else raw
            )
            if self.codec:
                stream = pa.CompressedInputStream(stream, self.codec)
            if self.encoding:
                stream = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
            yield stream, raw

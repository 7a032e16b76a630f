"""Telling a file's format by its first bytes, since Hive and Spark outputs often have no suffix."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

import pyarrow as pa

from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.reading import csv, ipc, parquet
from pymetrics._jobs.reading.chunk import Chunks, Open, Piece
from pymetrics._jobs.reading.finding import InputFile

_CODECS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
}
# Each goes on in bytes that no text has, since a CSV file's first column may be called PAR1.
_FORMATS = {
    "Parquet": rb"(?s)PAR1.*[\0-\x08\x15]",
    "Arrow": rb"ARROW1\0",
    "Arrow stream": rb"\xff\xff\xff\xff",
}
_NOT_READ = {
    "a ZIP archive or a workbook": rb"PK\x03\x04",
    "an Excel workbook": rb"\xd0\xcf\x11\xe0",
    "compressed with xz": rb"\xfd7zXZ",
    "a saved state, for `pymetrics merge` or pymetrics.load": rb"\x89PYMETR",
}
_WITH_FOOTER = {"Parquet": parquet.pieces, "Arrow": ipc.file_pieces}


def pieces(file: InputFile, job: JobSpec) -> list[Piece]:
    with _blamed_on(file):
        if not file.size:
            raise ValueError(f"{file.name}: the file is empty")
        codec = _recognise(_CODECS, _first_bytes(file, None))
        start = _first_bytes(file, codec)
        if unread := _recognise(_NOT_READ, start):
            raise ValueError(
                f"{file.name}: this is {unread}; the formats read are Parquet, Arrow and CSV, "
                "plain or compressed with gzip, bzip2, zstd or lz4"
            )
        kind = _recognise(_FORMATS, start)
        found: list[Piece]
        if kind is None and file.name.endswith(".parquet"):
            raise ValueError(f"{file.name}: this does not begin as a Parquet file does")
        if kind is None:
            found = [partial(csv.chunks, file, job, codec)]
        elif kind == "Arrow stream":
            found = [partial(ipc.stream_chunks, file, job, codec)]
        elif codec:
            found = [partial(_unpacked_chunks, file, job, codec, _WITH_FOOTER[kind])]
        else:
            found = _WITH_FOOTER[kind](file, job, partial(pa.OSFile, file.path))
    return [partial(_blamed_chunks, file, piece) for piece in found]


def has_rows(file: InputFile, job: JobSpec) -> bool:
    for piece in pieces(file, job):
        with closing(piece()) as chunks:
            if any(map(len, chunks)):
                return True
    return False


def can_split(file: InputFile) -> bool:
    return _recognise(_FORMATS, _first_bytes(file, None)) == "Parquet"


def _first_bytes(file: InputFile, codec: str | None) -> bytes:
    with pa.input_stream(file.path, compression=codec) as stream:
        return bytes(stream.read(16))


def _recognise(signatures: dict[str, bytes], start: bytes) -> str | None:
    return next((name for name, pattern in signatures.items() if re.match(pattern, start)), None)


def _unpacked_chunks(
    file: InputFile,
    job: JobSpec,
    codec: str,
    split: Callable[[InputFile, JobSpec, Open], list[Piece]],
) -> Chunks:
    """Formats with a footer need random access, which a compressed stream lacks."""
    # A file without a name, which no signal can leave behind.
    with tempfile.TemporaryFile(buffering=0) as plain:

        def reopen() -> pa.NativeFile:
            return pa.PythonFile(open(plain.fileno(), "rb", closefd=False), "r")

        try:
            with (
                pa.input_stream(file.path, compression=codec) as packed,
                open(plain.fileno(), "wb", closefd=False) as writer,
            ):
                shutil.copyfileobj(packed, writer)
        except OSError as error:
            if error.errno and not error.filename:
                error.filename = f"{file.name}, unpacked in {tempfile.gettempdir()}"
            raise
        for piece in split(file, job, reopen):
            yield from piece()


def _blamed_chunks(file: InputFile, piece: Piece) -> Chunks:
    with _blamed_on(file):
        yield from piece()


@contextmanager
def _blamed_on(file: InputFile) -> Iterator[None]:
    """Arrow's errors do not say which file they are about."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        detail = " ".join(str(error).split())
        unsupported = isinstance(error, NotImplementedError) or "Not yet implemented" in detail
        cause = (
            "pyarrow cannot read this kind of file"
            if unsupported
            else "the file is damaged or cut short"
        )
        raise ValueError(f"{file.name}: {cause} ({detail})") from error

"""Detects a file's format by its first bytes, since Hive and Spark output often has no suffix."""

from __future__ import annotations

import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from types import ModuleType
from typing import NamedTuple, TypeVar
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from pymetrics._io import excel, ipc, npy
from pymetrics._io.chunk import Chunks, Piece
from pymetrics._io.columns import Wanted
from pymetrics._io.csv import reader as csv
from pymetrics._io.json import reader as json
from pymetrics._io.refusals import refuse_by_content, refuse_by_name
from pymetrics._io.schema import Schema, Types
from pymetrics._io.source import FileSource
from pymetrics._io.stores.input_file import InputFile
from pymetrics._io.stores.remote import StoreError

T = TypeVar("T")

_SIGNATURE_BYTES = 1 << 10
_CODECS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
    rb"\x28\xb5\x2f\xfd": "zstd",
    rb"\x04\x22\x4d\x18": "lz4",
}


class _Format(NamedTuple):
    types: Callable[[FileSource], Types]
    pieces: Callable[[FileSource], list[Piece]]
    has_footer: bool = False


def _in_one_piece(
    types: Callable[[FileSource], Types],
    chunks: Callable[[FileSource], Chunks],
    has_footer: bool = False,
) -> _Format:
    return _Format(types, lambda source: [partial(chunks, source)], has_footer)


def _parquet() -> ModuleType:
    from pymetrics._io import parquet  # which takes longer to import than a small CSV file to read

    return parquet


def _numpy(opener: npy.Opener) -> _Format:
    return _in_one_piece(partial(npy.types, opener), partial(npy.chunks, opener))


def _in_archive(source: FileSource) -> _Format:
    name = source.file.name
    try:
        with source.open() as raw, ZipFile(raw) as archive:
            for member in (members := archive.namelist()):
                archive.open(member).close()
    except RuntimeError as error:  # zipfile's word for a password or an unknown compression
        raise ValueError(f"{name}: cannot unpack it ({error!s:.200})") from error
    if "xl/workbook.xml" in members:
        return _WORKBOOK
    if all(member.endswith(".npy") for member in members):
        return _numpy(npy.open_npz)
    refuse_by_name(name)
    raise ValueError(f"{name}: this is a ZIP archive; unpack it")


_PARQUET = _Format(lambda s: _parquet().types(s), lambda s: _parquet().pieces(s), has_footer=True)
_ARCHIVE = _Format(lambda s: _in_archive(s).types(s), lambda s: _in_archive(s).pieces(s), True)
_CSV, _JSON, _WORKBOOK = (_in_one_piece(each.types, each.chunks) for each in (csv, json, excel))
# Each pattern goes past the magic bytes, since a CSV header may start with PAR1 or [id].
_FORMATS = {
    rb"(?s)PAR1.{0,11}[\0-\x08\x15]": _PARQUET,
    rb"ARROW1\0": _in_one_piece(ipc.file_types, ipc.file_chunks, has_footer=True),
    rb"\xff\xff\xff\xff": _in_one_piece(ipc.stream_types, ipc.stream_chunks),
    rb"\x93NUMPY": _numpy(npy.open_npy),
    rb"PK\x03\x04": _ARCHIVE,
}
_JSON_START = rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[{]|\[\s*\]\s*$)'
_JSON_AS_TITLE = rb"(\xef\xbb\xbf)?\s*\{.*\}[ \t\r]*\n\s*[^\s{}\[\],]"


def schema(file: InputFile, wanted: Wanted) -> Schema:
    with blamed_on(file):
        source, kind = _recognised(FileSource(file, wanted))
        is_packed = source.codec and kind.has_footer
        with _unpacked(source) if is_packed else nullcontext(source) as plain:
            types = kind.types(plain)
    return Schema(file.name, {**dict.fromkeys(file.partition, pa.string()), **types})


def pieces(file: InputFile, wanted: Wanted, threads: int = 1) -> list[Piece]:
    with blamed_on(file):
        source, kind = _recognised(FileSource(file, wanted, threads=threads))
        if source.codec and kind.has_footer:
            parts: list[Piece] = [partial(_unpacked_chunks, source, kind)]
        else:
            parts = kind.pieces(source)
    return [partial(_blamed_chunks, file, piece) for piece in parts]


def has_rows(file: InputFile, wanted: Wanted) -> bool:
    for piece in pieces(file, wanted):
        with closing(piece()) as chunks:
            if any(map(len, chunks)):
                return True
    return False


def can_split(file: InputFile, wanted: Wanted) -> bool:
    with blamed_on(file):
        source, kind = _recognised(FileSource(file, wanted))
    return kind is _PARQUET and not source.codec


def text_source(
    file: InputFile, wanted: Wanted, known: Set[str], threads: int
) -> tuple[FileSource, bool]:
    """The file as a text format's reader gets it, and whether that format is JSON."""
    source, kind = _recognised(FileSource(file, wanted, threads=threads))
    if kind is _ARCHIVE and not source.codec and _in_archive(source) is _WORKBOOK:
        # A sheet may have only some of the job's columns, or only those that the query names.
        names = (*wanted.names, *known)
        sought = wanted._replace(categories=names, optional=frozenset(names))
        if not (sheet := excel.sheet_of(source._replace(wanted=sought))):
            raise ValueError(f"{file.name}: there are no rows")
        return sheet._replace(wanted=wanted), False
    if kind not in (_CSV, _JSON):
        raise ValueError(
            f"{file.name}: this is not CSV, JSON or a plain workbook; give it as a file of the job"
        )
    return source, kind is _JSON


def _recognised(source: FileSource) -> tuple[FileSource, _Format]:
    name = source.file.name
    if not source.file.size:
        raise ValueError(f"{name}: the file is empty")
    start = _first_bytes(source)
    if codec := _matching_signature(_CODECS, start):
        start = _first_bytes(source := source._replace(codec=codec))
    refuse_by_content(name, start)
    if kind := _matching_signature(_FORMATS, start):
        return source, kind
    if source.wanted.encoding:
        start = _first_bytes(source := source._replace(encoding=source.wanted.encoding))
    if re.match(_JSON_START, start) and not re.match(_JSON_AS_TITLE, start):
        return source, _JSON
    if name.endswith(".parquet"):
        raise ValueError(f"{name}: this does not begin as a Parquet file does")
    is_json = re.search(r"\.(nd)?jsonl?(\.\w+)?$", name) and start.lstrip()[:1] in (b"[", b"{")
    return source, _JSON if is_json else _CSV


def _first_bytes(source: FileSource) -> bytes:
    with source.stream(buffer=_SIGNATURE_BYTES) as (stream, _):
        return bytes(stream.read(_SIGNATURE_BYTES))


def _matching_signature(signatures: Mapping[bytes, T], start: bytes) -> T | None:
    return next((kind for pattern, kind in signatures.items() if re.match(pattern, start)), None)


def _unpacked_chunks(source: FileSource, kind: _Format) -> Chunks:
    with _unpacked(source) as plain:
        for piece in kind.pieces(plain):
            yield from piece()


@contextmanager
def _unpacked(source: FileSource) -> Iterator[FileSource]:
    """Formats with a footer need random access, which a compressed stream lacks."""
    # A file without a name, which no signal can leave behind.
    with tempfile.TemporaryFile(buffering=0) as plain:
        try:
            with (
                source.stream() as (packed, _),
                open(plain.fileno(), "wb", closefd=False) as writer,
            ):
                shutil.copyfileobj(packed, writer)
        except OSError as error:
            if error.errno and not error.filename:
                error.filename = f"{source.file.name}, unpacked in {tempfile.gettempdir()}"
            raise
        yield source._replace(codec=None, unpacked=plain.fileno())


def _blamed_chunks(file: InputFile, piece: Piece) -> Chunks:
    with blamed_on(file):
        yield from piece()


@contextmanager
def blamed_on(file: InputFile) -> Iterator[None]:
    """Arrow's errors do not say which file they are about."""
    try:
        yield
    except UnicodeError as error:
        raise ValueError(
            f"{file.name}: the file is damaged, or its text has another encoding ({error})"
        ) from error
    except (pa.ArrowException, OSError, EOFError, BadZipFile, zlib.error) as error:
        if isinstance(error, MemoryError | StoreError) or getattr(error, "errno", None):
            raise
        detail = " ".join(str(error).split())
        unsupported = isinstance(error, NotImplementedError) or "Not yet implemented" in detail
        cause = (
            "pyarrow cannot read this kind of file"
            if unsupported
            else "the file is damaged or cut short"
        )
        raise ValueError(f"{file.name}: {cause} ({detail})") from error

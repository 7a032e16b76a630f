"""NumPy's files, streamed. An `.npy` file is a column named by its stem, and an `.npz` has several.

Only an array's header and bytes are read, so a pickle in it is never loaded.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy_format

from pymetrics._inputs.arrays import Array
from pymetrics._io.chunk import Chunks
from pymetrics._io.columns import ELSEWHERE, locate
from pymetrics._io.refusals import joined_error
from pymetrics._io.schema import Types
from pymetrics._io.source import FileSource
from pymetrics._io.stores.finding import without_format
from pymetrics._io.typed import chunk_rows, typed_chunks

_READ_BYTES = 64 << 20


class _OpenArray(NamedTuple):
    stream: IO[bytes]  # just past the header
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]


class _Column(NamedTuple):
    name: str
    array: str
    part: str | int | None = None  # a field, or a place along the second axis


class _Content(NamedTuple):
    arrays: dict[str, _OpenArray]
    columns: list[_Column]
    hint: str = ""  # for a missing column


Opener = Callable[[FileSource], AbstractContextManager[_Content]]


@contextmanager
def open_npy(source: FileSource) -> Iterator[_Content]:
    file, header = source.file, source.wanted.header
    stem = without_format(os.path.basename(file.name))
    with source.stream() as (stream, _):
        array = _opened(stream, file.name)
        columns = [_Column(field, stem, field) for field in array.dtype.names or ()]
        if header and not columns:
            if len(header) > 1 and array.shape[1:] != (len(header),):
                raise ValueError(
                    f"{file.name}: {source.wanted.header_option} has {len(header)} names, but the "
                    f"array has the shape {array.shape}"
                )
            columns = [_Column(n, stem, at if header[1:] else None) for at, n in enumerate(header)]
        hint = (
            f"To give an array another name than its file's, use {source.wanted.header_option}. "
            f"{ELSEWHERE}"
        )
        yield _Content({stem: array}, columns or [_Column(stem, stem)], hint)


@contextmanager
def open_npz(source: FileSource) -> Iterator[_Content]:
    with source.open() as raw, ZipFile(raw) as archive, ExitStack() as members:
        arrays = {
            name.removesuffix(".npy"): _opened(
                members.enter_context(archive.open(name)), source.file.name
            )
            for name in archive.namelist()
        }
        columns = [
            _Column(name if field is None else f"{name}.{field}", name, field)
            for name, array in arrays.items()
            for field in array.dtype.names or [None]
        ]
        yield _Content(arrays, columns)


def _opened(stream: IO[bytes], origin: str) -> _OpenArray:
    try:
        is_first_version = npy_format.read_magic(stream) == (1, 0)
        read = (
            npy_format.read_array_header_1_0
            if is_first_version
            else npy_format.read_array_header_2_0
        )
        array = _OpenArray(stream, *read(stream))
    except Exception as error:  # the header is Python's syntax, and has any of its errors
        if isinstance(error, OSError | MemoryError):
            raise
        raise ValueError(f"{origin}: the header of an array is damaged ({error!s:.200})") from None
    if min(array.shape, default=0) < 0:
        raise ValueError(f"{origin}: the header of an array is damaged (shape {array.shape})")
    return array


def types(opener: Opener, source: FileSource) -> Types:
    """They tell only lists from single values."""

    def width(array: _OpenArray, part: str | int | None) -> int:
        shape = array.shape[1:] + (array.dtype[part].shape if isinstance(part, str) else ())
        return 1 if isinstance(part, int) else math.prod(shape)

    with opener(source) as (arrays, columns, _):
        return {
            name: pa.list_(pa.null()) if width(arrays[array], part) > 1 else pa.null()
            for name, array, part in columns
        }


def chunks(opener: Opener, source: FileSource) -> Chunks:
    with opener(source) as content:
        yield from _chunks(source, content)


def _chunks(source: FileSource, content: _Content) -> Chunks:
    file, wanted, (arrays, columns, hint) = source.file, source.wanted, content
    layout = locate(file.name, wanted.names, [c.name for c in columns], file.partition, hint)
    columns = [columns[at] for at in layout.positions]
    used = {column.array: arrays[column.array] for column in columns}
    for name, array in used.items():
        _check(array, f"{file.name}, array {name!r}")
    if len(lengths := {array.shape[0]: name for name, array in used.items()}) > 1:
        sizes = " and ".join(f"{name!r} has {rows:,}" for rows, name in lengths.items())
        raise ValueError(f"{file.name}: the arrays differ in their number of rows: {sizes}")
    [rows] = lengths
    step = chunk_rows(sum(math.prod(array.shape[1:]) for array in used.values()))

    def records() -> Iterator[pa.RecordBatch]:
        for runs in zip(*(_runs(array, step) for array in used.values()), strict=True):
            run = dict(zip(used, runs, strict=True))
            values = [_as_arrow(run[c.array], c, file.name) for c in columns]
            yield pa.record_batch(values, [column.name for column in columns])
        if any(array.stream.read(1) for array in used.values()):
            raise joined_error(file)

    for chunk in typed_chunks(records(), wanted, file.name, file.partition):
        chunk.file_bytes = file.size * len(chunk) / rows
        yield chunk


def _check(array: _OpenArray, where: str) -> None:
    if array.dtype.hasobject:
        raise ValueError(
            f"{where}: it holds Python objects as a pickle, which can run any code as it loads; "
            "save it as numbers or text, as with array.astype(str)"
        )
    if len(array.shape) not in (1, 2) or 0 in array.shape[1:] or not array.dtype.itemsize:
        raise ValueError(
            f"{where}: it has the shape {array.shape}, but must have a value or a list for each row"
        )


def _runs(array: _OpenArray, step: int) -> Iterator[Array]:
    def read(shape: tuple[int, ...]) -> Array:
        size, parts = math.prod(shape) * array.dtype.itemsize, []
        while size and (part := array.stream.read(min(size, _READ_BYTES))):
            parts.append(part)
            size -= len(part)
        if size:
            raise pa.ArrowInvalid("an array has fewer values than its header says")
        return np.frombuffer(b"".join(parts), array.dtype).reshape(shape)

    rows, *rest = array.shape
    whole = read(array.shape[::-1]).T if array.is_fortran else None
    for start in range(0, rows, step):
        yield read((min(step, rows - start), *rest)) if whole is None else whole[start:][:step]


def _as_arrow(values: Array, column: _Column, origin: str) -> pa.Array:
    if column.part is not None:
        values = values[column.part] if isinstance(column.part, str) else values[:, column.part]
    flat = values.astype(values.dtype.newbyteorder("="), copy=False).ravel()
    try:
        items = pa.array(flat)
        items = items.cast(pa.string()) if flat.dtype.kind == "S" else items
    except (pa.ArrowException, UnicodeError):
        raise TypeError(
            f"{origin}, column {column.name!r}: cannot read its {values.dtype} values; save them "
            "as numbers of up to 64 bits, or as text"
        ) from None
    items = items.combine_chunks() if isinstance(items, pa.ChunkedArray) else items
    # A model with one output gives the shape (rows, 1).
    width = len(flat) // len(values)
    return items if width == 1 else pa.FixedSizeListArray.from_arrays(items, width)

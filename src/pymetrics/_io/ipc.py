"""Arrow IPC, in its file form (also called Feather) and its stream form."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from operator import length_hint

import pyarrow as pa

from pymetrics._io.chunk import Chunks
from pymetrics._io.columns import locate
from pymetrics._io.refusals import joined_error, refuse_joined_files
from pymetrics._io.schema import Types, types_in
from pymetrics._io.source import FileSource
from pymetrics._io.typed import range_indexes, typed_chunks, with_indexes

_END_MARK_BYTES = 8
_MOST_PADDING = 128  # around the footer; no file is as short as that


def file_types(source: FileSource) -> Types:
    with source.open() as raw:
        return types_in((reader := pa.ipc.open_file(raw)).schema, _indexes(reader))


def stream_types(source: FileSource) -> Types:
    with source.stream() as (content, _):
        return types_in(pa.ipc.open_stream(content).schema)


def _indexes(reader: pa.ipc.RecordBatchFileReader) -> dict[str, range]:
    batches = map(reader.get_batch, range(reader.num_record_batches))
    return range_indexes(reader.schema, lambda: sum(map(len, batches)))


def file_chunks(source: FileSource) -> Chunks:
    file, wanted = source.file, source.wanted
    with source.open() as raw:
        names, indexes = (reader := pa.ipc.open_file(raw)).schema.names, _indexes(reader)
        layout = locate(file.name, wanted.names, [*names, *indexes], file.partition)
        data_end, footer_bytes = _data_end_and_footer_bytes(raw)
        if data_end and raw.size() - footer_bytes - data_end > _MOST_PADDING:
            raise joined_error(file)
        refuse_joined_files(file, raw, data_end, footer_bytes, b"ARROW1")
        options = pa.ipc.IpcReadOptions(
            included_fields=[p for p in layout.positions if p < len(names)]
        )
        reader = pa.ipc.open_file(raw, options=options)
        count = reader.num_record_batches
        numbers, shown = iter(range(count)), 0
        batches = with_indexes(_validated(map(reader.get_batch, numbers)), indexes)
        for chunk in typed_chunks(batches, wanted, file.name, file.partition):
            read = count - length_hint(numbers)
            chunk.file_bytes, shown = file.size * (read - shown) / count, read
            yield chunk


def _data_end_and_footer_bytes(raw: pa.NativeFile) -> tuple[int, int]:
    """pyarrow has checked the footer, a FlatBuffer, but does not tell where its batches lie."""
    size = int.from_bytes(raw.read_at(4, raw.size() - 10), "little")
    footer = raw.read_at(size, raw.size() - 10 - size)

    def at(offset: int, layout: str = "<i") -> int:
        return int(struct.unpack_from(layout, footer, offset)[0])

    table = at(0)
    fields = table - at(table)
    end = 0
    for place in (8, 10):  # the lists of dictionaries and of record batches
        if field := at(fields + place, "<H") if at(fields, "<H") > place else 0:
            first = table + field + at(table + field) + 4
            blocks = struct.iter_unpack("<qi4xq", footer[first : first + 24 * at(first - 4)])
            end = max([end, *map(sum, blocks)])
    return end, size


def stream_chunks(source: FileSource) -> Chunks:
    """Of every stream in the file, since a logger may append one after the other."""
    file, wanted = source.file, source.wanted
    with source.stream() as (content, raw):
        stream = content if content is raw else pa.PythonFile(_PositionTracker(content), "r")
        shown, first_row = 0, 1
        while reader := _next_stream(stream):
            layout = locate(file.name, wanted.names, reader.schema.names, file.partition)
            whole = _until_end_mark(reader, stream)
            selected = _validated(records.select(layout.positions) for records in whole)
            for chunk in typed_chunks(selected, wanted, file.name, file.partition, first_row):
                chunk.file_bytes, shown = raw.tell() - shown, raw.tell()
                first_row += len(chunk)
                yield chunk


class _PositionTracker:
    """A stream that can tell how far it has been read."""

    closed = False

    def __init__(self, stream: pa.NativeFile) -> None:
        self._stream, self._position = stream, 0

    def read(self, size: int) -> pa.Buffer:
        data = self._stream.read_buffer(size)
        self._position += data.size
        return data

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._stream.close()


def _next_stream(stream: pa.NativeFile) -> pa.RecordBatchReader | None:
    start = stream.tell()
    try:
        return pa.ipc.open_stream(stream)
    except pa.ArrowInvalid:
        if stream.tell() == start:
            return None
        raise


def _until_end_mark(
    reader: pa.RecordBatchReader, stream: pa.NativeFile
) -> Iterator[pa.RecordBatch]:
    end = stream.tell()
    for records in reader:
        end = stream.tell()
        yield records
    if stream.tell() - end != _END_MARK_BYTES:
        raise pa.ArrowInvalid("its stream has no end mark, so its writer has not finished")


def _validated(record_batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    # Arrow takes an IPC file's offsets and dictionary indices on trust.
    for records in record_batches:
        records.validate(full=True)
        yield records

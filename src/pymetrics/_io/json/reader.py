"""JSON: an object on each line, which is streamed, or one document, which is loaded whole."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from pymetrics._io.blocks import TextBlock, blocks, count_lines, parsed
from pymetrics._io.chunk import Chunk, Chunks, Place
from pymetrics._io.json import objects as json_objects
from pymetrics._io.json.document import rows_of
from pymetrics._io.json.objects import Fields, Json
from pymetrics._io.nested import follow, is_list
from pymetrics._io.schema import Types
from pymetrics._io.source import FileSource
from pymetrics._runtime.caching import cached_property

MOST_DOCUMENT_BYTES = 256 << 20
_SAMPLE_LINES = 64
_NAMED_AS_LINES = re.compile(r"\.(jsonl|ndjson)(\.\w+)?$")
_ONE_LINE = re.compile(rb"\s*\{.*\}\s*")
_LINES = re.compile(rb"\s*(\{.*\}|\[.*\])[ \t\r]*\n\s*[^\s,\]}]")


def types(source: FileSource) -> Types:
    with source.stream() as opened:
        body, is_lines = blocks_of(opened, source.file.name)
        if not is_lines:
            rows, place = rows_of(*document_in(body, source.file.name), source)
            return json_objects.types_of(rows, place, source)
        block = next(body)
    fields = json_objects.types_of(*_first_rows(block, source, json_objects.SAMPLE_ROWS), source)
    # A slice's key may first show further down, and a search is cheaper than decoding.
    for name in source.wanted.optional - fields.keys():
        key = re.search(rf'"{re.escape(name.rpartition(".")[2])}"\s*:'.encode(), block.data)
        if key and block.data.count(b"\n", 0, key.start()) >= json_objects.SAMPLE_ROWS:
            fields[name] = pa.null()
    return fields


def chunks(source: FileSource) -> Chunks:
    with source.stream() as opened:
        body, is_lines = blocks_of(opened, source.file.name)
        if is_lines:
            yield from _line_chunks(source, body)
            return
        values, place = document_in(body, source.file.name)
    rows, place = rows_of(values, place, source)
    if rows:
        fields = Fields.among(rows, place, source)
        chunk = fields.with_absent(fields.chunk(rows, place))
        chunk.file_bytes = source.file.size
        yield chunk


def blocks_of(
    opened: tuple[pa.NativeFile, pa.NativeFile], origin: str
) -> tuple[Iterator[TextBlock], bool]:
    """The file's blocks, and whether it has a row on each line."""
    start = opened[0].read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
    body = blocks(
        opened, start, 1, lambda data: data.rfind(b"\n") + 1, lambda _: _too_large(origin)
    )
    first = list(islice(body, 2))
    start = first[0].data
    if len(first) > 1:
        start += first[1].data[:1024]
    is_lines = _LINES.match(start) or (
        _NAMED_AS_LINES.search(origin) and _ONE_LINE.fullmatch(start)
    )
    return _put_back(first, body), bool(is_lines)


def document_in(body: Iterator[TextBlock], origin: str) -> tuple[list[Json], Place]:
    document = bytearray()
    for block in body:
        document += block.data
        if len(document) > MOST_DOCUMENT_BYTES:
            raise _too_large(origin)
    return json_objects.decode(document, origin, 1)


def _too_large(origin: str) -> ValueError:
    return ValueError(
        f"{origin}: a JSON document or line may have at most {MOST_DOCUMENT_BYTES >> 20} MB; "
        "write an object on each line (JSONL), which may be of any size"
    )


def _put_back(first: list[TextBlock], later: Iterator[TextBlock]) -> Iterator[TextBlock]:
    """Empties `first` as it goes, so that those blocks can be freed."""
    return chain((first.pop(0) for _ in range(len(first))), later)


def _line_chunks(source: FileSource, body: Iterator[TextBlock]) -> Chunks:
    first = [next(body)]
    fields = Fields.among(*_first_rows(first[0], source, json_objects.SAMPLE_ROWS), source)
    body, rows = _put_back(first, body), 0
    with closing(parsed(partial(_parse, fields), body, source.threads)) as results:
        for chunk in filter(len, results):
            chunk.first_row, rows = rows, rows + len(chunk)
            yield fields.with_absent(chunk)


def _first_rows(block: TextBlock, source: FileSource, lines: int) -> tuple[list[Json], Place]:
    start = b"".join(islice(io.BytesIO(block.data), lines))
    if not start.strip():
        start = block.data
    try:
        return json_objects.decode(start, source.file.name, block.first_line)
    except ValueError:  # an object may go on in the next line
        return json_objects.decode(block.data, source.file.name, block.first_line)


def _parse(fields: Fields, block: TextBlock) -> Chunk:
    """Uses Arrow if each field keeps one type, and else Python, which takes mixed types."""
    try:
        chunk = _by_arrow(fields, block)
    except (pa.ArrowInvalid, TypeError):
        chunk = fields.chunk(*json_objects.decode(block.data, fields.origin, block.first_line))
    chunk.file_bytes = block.file_bytes
    return chunk


def _by_arrow(fields: Fields, block: TextBlock) -> Chunk:
    sample, _ = _first_rows(block, fields.source, _SAMPLE_LINES)
    if not sample or not isinstance(sample[0], dict):  # pyarrow 18 crashes on a leading null
        raise TypeError
    tree: dict[Any, Any] = {}
    for name, steps in fields.steps.items():
        values = (json_objects.value_at(row, steps) for row in sample)
        example = next((value for value in values if value not in (None, [])), None)
        node = tree
        for step in steps:
            node = node.setdefault(0 if isinstance(step, int) else step, {})
        node[None] = _leaf_type(example, name in fields.source.wanted.numbers)
        if isinstance(example, list) and name in fields.source.wanted.nested:
            node[None] = pa.list_(pa.string() if isinstance(example[0], str) else pa.int64())
    table = arrow_table(block, pa.schema(_type_of(tree)), other_fields="ignore")
    table.validate(full=True)
    columns = {
        name: follow(table[first].combine_chunks(), tuple(steps))
        for name, (first, *steps) in fields.steps.items()
    }
    for column in columns.values():
        numbers = column.flatten() if is_list(column.type) else column
        if numbers.type == pa.float64() and is_beyond_doubles(numbers):
            raise TypeError  # it may have been an integer, and have been rounded
    place = Place(fields.origin, _Lines(block, fields.origin, len(table)), "line", "field")
    return Chunk.of(place, columns, fields.layout, fields.source.wanted)


def arrow_table(
    block: TextBlock, schema: pa.Schema | None, other_fields: str = "infer"
) -> pa.Table:
    return pyarrow.json.read_json(
        pa.BufferReader(block.data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
        pyarrow.json.ParseOptions(schema, unexpected_field_behavior=other_fields),
    )


def is_beyond_doubles(numbers: pa.Array) -> bool:
    low, high = pc.min_max(numbers).as_py().values()
    return low is not None and max(high, -low) >= 2**53


def _leaf_type(example: object, is_number: bool) -> pa.DataType:
    """A number that starts as 0 may be 0.75 later."""
    if isinstance(example, list) and is_number:
        return pa.list_(_leaf_type(example[0] if isinstance(example[0], bool | str) else 0, True))
    if isinstance(example, bool):
        return pa.bool_()
    if isinstance(example, int) and abs(example) >= 2**32 and not is_number:
        return pa.int64()
    is_number = is_number if example is None else isinstance(example, int | float)
    return pa.float64() if is_number else pa.string()


def _type_of(node: dict[Any, Any]) -> pa.DataType:
    """`node` has a leaf's type under None, a list's items under 0, or else fields."""
    if len(node) > 1 and (None in node or 0 in node):
        raise TypeError
    if None in node:
        return node[None]
    if 0 in node:
        return pa.list_(_type_of(node[0]))
    return pa.struct({name: _type_of(child) for name, child in node.items()})


class _Lines:
    """Each row's line, which Arrow does not tell. Only an error asks for one."""

    def __init__(self, block: TextBlock, origin: str, rows: int) -> None:
        self._block, self._origin, self._rows = block, origin, rows

    def __len__(self) -> int:
        return self._rows

    @property
    def as_range(self) -> range | None:
        data, first = self._block.data, self._block.first_line
        lines = count_lines(data.rstrip()) + 1
        return range(first, first + lines) if lines == self._rows else None

    @cached_property
    def _numbers(self) -> Sequence[int]:
        _, place = json_objects.decode(self._block.data, self._origin, self._block.first_line)
        return list(place.numbers)

    def __getitem__(self, index: int) -> int:
        return self._numbers[index]

"""Every field of a JSON file's rows, with the type that JSON gives it."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from json import dumps
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics._io.blocks import TextBlock, parsed
from pymetrics._io.chunk import Place
from pymetrics._io.columns import match
from pymetrics._io.json import objects as json_objects
from pymetrics._io.json import reader as json
from pymetrics._io.json.document import rows_of
from pymetrics._io.json.objects import Json
from pymetrics._io.source import FileSource


def tables(source: FileSource, whole_documents: bool) -> Generator[pa.Table, None, None]:
    """With `whole_documents`, a document that is an object is one row, for a query to unnest."""
    with source.stream() as opened:
        body, is_lines = json.blocks_of(opened, source.file.name)
        if is_lines:
            yield from parsed(partial(_of_lines, source), body, source.threads)
            return
        rows, place = json.document_in(body, source.file.name)
    if not (whole_documents and rows and isinstance(rows[0], dict)):
        rows, place = rows_of(rows, place, source)
    yield _of_objects(rows, place, source)


def leaves(column: pa.Array, path: str) -> Iterator[tuple[str, pa.Array]]:
    if pa.types.is_struct(column.type):
        for field, values in zip(column.type, column.flatten(), strict=True):
            yield from leaves(values, f"{path}.{field.name}")
    elif pa.types.is_list(column.type):
        yield from leaves(column.flatten(), path)
    else:
        yield path, column


def _of_lines(source: FileSource, block: TextBlock) -> pa.Table:
    """Uses Arrow if each field keeps one type, and else Python, which takes mixed types."""
    if block.data.lstrip().startswith(b"{"):  # pyarrow 18 crashes on a leading null
        with suppress(pa.ArrowInvalid):
            table = json.arrow_table(block, None)
            # Arrow takes text for times.
            if (plain := pa.schema(_as_written(pa.struct(table.schema)))) != table.schema:
                table = json.arrow_table(block, plain)
            table.validate(full=True)
            # Parquet has no type for an empty object.
            if "struct<>" not in str(pa.struct(plain)) and not any(
                values.type == pa.float64() and json.is_beyond_doubles(values)
                for column in table.columns
                for _, values in leaves(column.combine_chunks(), "")
            ):
                return table
    return _of_objects(*json_objects.decode(block.data, source.file.name, block.first_line), source)


def _as_written(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _as_written(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_as_written(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _of_objects(rows: list[Json], place: Place, source: FileSource) -> pa.Table:
    objects = json_objects.as_objects(rows, place, source)
    names = dict.fromkeys(name for row in objects for name in row)
    wanted = source.wanted.names
    return pa.table(
        {name: _array([row.get(name) for row in objects], place, name, wanted) for name in names}
    )


def _array(cells: list[Any], place: Place, name: str, wanted: list[str]) -> pa.Array:
    """Values of several types become text, as they do in a job."""
    values = [None if value == {} else value for value in cells]
    kinds = {dict if isinstance(v, dict) else type(v) for v in values if v is not None}
    absent = pa.array([value is None for value in values], pa.bool_())
    if kinds == {dict}:
        keys = list(dict.fromkeys(key for value in values for key in value or ()))
        fields = [
            _array([(value or {}).get(key) for value in values], place, f"{name}.{key}", wanted)
            for key in keys
        ]
        return pa.StructArray.from_arrays(fields, keys, mask=absent)
    if kinds == {list}:
        sizes = np.array([len(value or ()) for value in values])
        flat = [item for value in values for item in value or ()]
        items = _array(flat, place.of_items(sizes), name, wanted)
        return pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), items, mask=absent)
    if kinds <= {int, float} or kinds == {bool}:
        with suppress(pa.ArrowInvalid, OverflowError):  # an integer would be rounded
            return pa.array(values)
    # Other fields may hold anything, but the job's are refused as they are in a file.
    is_strict = match(name, wanted) is not None
    texts = [
        dumps(value)
        if isinstance(value, list | dict) and not is_strict
        else json_objects.text_of(value, at, place, name)
        for at, value in enumerate(cells)
    ]
    return pa.array(texts, pa.string())

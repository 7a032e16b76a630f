"""JSON as Python's objects: decoding them, finding the wanted fields, and making columns."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from pymetrics._io.casting import quoted
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.columns import (
    ITEM,
    NOT_UTF8,
    ColumnMap,
    is_pattern,
    match,
    missing_error,
    not_single,
)
from pymetrics._io.nested import Steps
from pymetrics._io.source import FileSource
from pymetrics._io.values import as_text

Json: TypeAlias = "dict[str, Json] | list[Json] | str | float | None"

MOST_NESTING = 500
SAMPLE_ROWS = 1024  # The fields are looked for in this many rows.
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SPACE = re.compile(r"[ \t\r\n]*")


class _Unusable(str):
    """Stands in for a value, and says why that cannot be used."""


class WithRepeatedKeys(dict[str, Json]):
    pass


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    twice = _Unusable("the object has this key twice, with two values")
    return WithRepeatedKeys(fields | {key: twice for key, value in pairs if value != fields[key]})


def decode(data: bytes | bytearray, origin: str, line: int) -> tuple[list[Json], Place]:
    """The values that follow each other in `data`, which begins on `line`."""
    if _nesting(data) > MOST_NESTING:
        raise ValueError(f"{origin}: JSON may be nested at most {MOST_NESTING} levels deep")
    # Bytes that are not UTF-8 matter only in a field that is used.
    text, decoder = (
        data.decode(errors="surrogateescape"),
        json.JSONDecoder(object_pairs_hook=_object),
    )
    values, lines, first_line, counted, end = [], [], line, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that is cut short fails further down, where another object starts a line.
            is_cut = error.pos > start and text[error.pos - error.colno + 1 :][:1] in "{"
            where = f"{origin}, line {line if is_cut else first_line + error.lineno - 1}"
            raise ValueError(f"{where}: this is not valid JSON ({error.msg})") from None
        except ValueError:
            raise ValueError(f"{origin}, line {line}: a number has too many digits") from None
        values.append(value)
        lines.append(line)
    return values, Place(origin, lines, "line", "field")


def _nesting(data: bytes | bytearray) -> int:
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    in_text = (quotes.cumsum(dtype=np.uint8) & 1).view(bool)
    opens = np.isin(marks[~(quotes | in_text)], list(b"[{"))
    return int(np.cumsum(2 * opens.view(np.int8) - 1, dtype=np.int32).max(initial=0))


def steps_to(value: Json, rest: str) -> Steps | None:
    """The keys and indices that a path such as `.a.b[0]` stands for, if `value` has them."""
    if not rest:
        return ()
    if (item := ITEM.match(rest)) and isinstance(value, list) and int(item[1]) < len(value):
        step, rest = int(item[1]), rest[item.end() :]
        return None if (inner := steps_to(value[step], rest)) is None else (step, *inner)
    if rest[0] == "." and isinstance(value, dict) and rest[1:] in value:
        return (rest[1:],)  # without a look at every other key
    if rest[0] == "." and isinstance(value, dict) and (field := match(rest[1:], keys := [*value])):
        key = keys[field.positions[0]]
        return None if (inner := steps_to(value[key], field.rest)) is None else (key, *inner)
    return None


def value_at(value: Any, steps: Steps) -> Any:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            if value is None or isinstance(value, _Unusable):
                return value
            is_short = isinstance(value, list) and isinstance(step, int)
            return None if is_short else _Unusable(f"{quoted(value)} has no field or item {step!r}")
    return value


def names_in(value: Json, path: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from names_in(inner, f"{path}.{key}")
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from names_in(value[0], f"{path}[0]")
    else:
        yield path[1:]


def types_of(rows: Sequence[Json], place: Place, source: FileSource) -> dict[str, pa.DataType]:
    """Of the first rows' fields, by their paths. They tell only lists from single values."""
    objects = as_objects(rows[:SAMPLE_ROWS], place, source)
    types = dict.fromkeys((path for row in objects for path in names_in(row)), pa.null())
    for name in filterfalse(is_pattern, source.wanted.names):
        values = [value_at(row, steps) for row in objects if (steps := steps_to(row, f".{name}"))]
        if values:
            has_lists = any(isinstance(value, list) for value in values)
            types[name] = pa.list_(pa.null()) if has_lists else pa.null()
    return types


class Fields(NamedTuple):
    """Where the wanted columns are in each of a file's rows."""

    source: FileSource
    steps: dict[str, Steps]
    layout: ColumnMap
    unseen: list[str]  # slice columns that the first rows lack, which are taken as written
    available: list[str]

    @property
    def origin(self) -> str:
        return self.source.file.name

    @staticmethod
    def among(rows: Sequence[Json], place: Place, source: FileSource) -> Fields:
        wanted, partition = source.wanted, source.file.partition
        objects = as_objects(rows, place, source)
        available = [*names_in(objects[0]), *partition]
        fields = Fields(source, {}, ColumnMap({}, {}), [], available)
        for name in wanted.names:
            parts = re.findall(rf"{ITEM.pattern}|([^.\[]+)", name)
            as_written = tuple(int(item) if item else key for item, key in parts)
            spellings = dict.fromkeys(
                filter(None, (steps_to(row, f".{name}") for row in objects[:SAMPLE_ROWS]))
            )
            if len(spellings) > 1:
                first, second, *_ = (".".join(map(str, steps)) for steps in spellings)
                raise ValueError(
                    f"{fields.origin}: some rows spell the field {name!r} as {first!r} and others "
                    f"as {second!r}; spell it one way"
                )
            if spellings:
                [fields.steps[name]] = spellings
            elif (key := match(name, list(partition))) and not key.rest:
                fields.layout.constants[name] = [*partition.values()][key.positions[-1]]
            else:
                fields.steps[name] = as_written
                fields.unseen.append(name)
        if missing := [name for name in fields.unseen if name not in wanted.optional]:
            raise missing_error(fields.origin, missing, available)
        return fields

    def with_absent(self, chunk: Chunk) -> Chunk:
        for name in self.unseen:
            if (chunk.numbers | chunk.categories)[name].null_count == len(chunk):
                chunk.absent[name] = str(missing_error(self.origin, [name], self.available))
        return chunk

    def chunk(self, rows: Sequence[Json], place: Place) -> Chunk:
        """Every value becomes text, so that numbers and words can share a column."""
        wanted, objects = self.source.wanted, as_objects(rows, place, self.source)
        chunk = Chunk.of(place, dict.fromkeys(self.steps), self.layout, wanted)
        for name, steps in self.steps.items():
            values = [value_at(row, steps) for row in objects]
            if name in wanted.numbers:
                chunk.numbers[name] = _numbers(values, place, name)
            if name in wanted.nested:
                chunk.categories[name] = _nested(values, place, name)
            elif name in wanted.categories:
                texts = [text_of(value, index, place, name) for index, value in enumerate(values)]
                chunk.categories[name] = pa.array(texts, pa.string())
        return chunk


def as_objects(rows: Sequence[Json], place: Place, source: FileSource) -> list[dict[str, Json]]:
    header, option = source.wanted.header, source.wanted.header_option

    def named(index: int, row: Json) -> dict[str, Json]:
        if not isinstance(row, list):
            raise place.error(index, None, f"a row must be an object, but this is {quoted(row)}")
        if not header or len(header) != len(row):
            cause = f"this row is a list; name its {len(row)} items with {option}"
            raise place.error(index, None, cause)
        return dict(zip(header, row, strict=True))

    return [row if isinstance(row, dict) else named(index, row) for index, row in enumerate(rows)]


def _numbers(values: list[Json], place: Place, name: str) -> pa.Array:
    if set(map(type, values)) == {float}:
        return pa.array(values, pa.float64())

    def digits(value: Json, index: int) -> str | None:
        return (
            repr(+value) if isinstance(value, int | float) else text_of(value, index, place, name)
        )

    if not isinstance(next((value for value in values if value is not None), None), list):
        return pa.array(map(digits, values, range(len(values))), pa.string())
    lists: list[list[str | None] | None] = []
    for index, value in enumerate(values):
        if value is not None and not isinstance(value, list):
            raise place.error(index, name, f"{quoted(value)} is not a list, as in other rows")
        lists.append(None if value is None else [digits(item, index) for item in value])
    return pa.array(lists, pa.list_(pa.string()))


def _nested(values: list[Json], place: Place, name: str) -> pa.Array:
    """Lists of single values stay lists. Beside anything else, lists and objects become JSON."""

    def text(value: Json, index: int) -> str | None:
        is_single = not isinstance(value, list | dict)
        return (
            text_of(value, index, place, name)
            if is_single
            else json.dumps(value, ensure_ascii=False)
        )

    items = (item for value in values if isinstance(value, list) for item in value)
    if {*map(type, values)} - {type(None)} != {list} or any(
        isinstance(i, list | dict) for i in items
    ):
        return pa.array(map(text, values, range(len(values))), pa.string())
    lists = [
        [text(item, index) for item in value] if isinstance(value, list) else None
        for index, value in enumerate(values)
    ]
    return pa.array(lists, pa.list_(pa.string()))


def text_of(value: Json, index: int, place: Place, name: str) -> str | None:
    if isinstance(value, _Unusable):
        raise place.error(index, name, value)
    if isinstance(value, list):
        raise place.error(index, name, not_single("a list", name))
    if isinstance(value, dict):
        raise place.error(index, name, not_single("an object", name))
    if isinstance(value, str) and not value.isascii() and re.search("[\ud800-\udfff]", value):
        raise place.error(index, name, f"the text is not UTF-8; {NOT_UTF8}")
    return as_text(value)

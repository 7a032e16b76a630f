"""Where the rows are in a JSON document."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from pymetrics._io.chunk import Place
from pymetrics._io.columns import SQL_RECIPES, NameIndex, listing, match, matching
from pymetrics._io.json.objects import Json, WithRepeatedKeys, names_in, steps_to, value_at
from pymetrics._io.source import FileSource

_SAMPLE_ROWS = 100
_BY_KEY = "the values under its keys"


def rows_of(values: list[Json], place: Place, source: FileSource) -> tuple[list[Json], Place]:
    """`values` are all that the file holds. If there are several, each is a row."""
    if len(values) != 1:
        return values, place
    wanted, partition = source.wanted, list(source.file.partition)
    needed = [n for n in wanted.names if n not in wanted.optional and not match(n, partition)]
    single = {wanted.label, *wanted.grades}

    def fits(rows: list[Json]) -> bool:
        def has(name: str) -> bool:
            paths = ((row, steps_to(row, f".{name}")) for row in rows[:_SAMPLE_ROWS])
            return any(
                steps and not (name in single and isinstance(value_at(row, steps), list | dict))
                for row, steps in paths
            ) or any(matching(name, [*names_in(row)]) for row in rows[:1])

        return all(map(has, needed))

    document = values[0]
    if not isinstance(document, dict):
        rows = document if isinstance(document, list) else values
    else:
        lists = dict(_lists_of_rows(document, "", bool(wanted.header)))
        layouts = chain(lists.items(), _other_layouts(document, needed, place.origin))
        fitting = {name: rows for name, rows in layouts if fits(rows)}
        if len(fitting) > 1:
            raise ValueError(
                f"{place.origin}: the rows could be {listing([*fitting])}; "
                f"choose with {SQL_RECIPES}"
            )
        if _BY_KEY in fitting and isinstance(document, WithRepeatedKeys):
            raise ValueError(f"{place.origin}: two rows stand under one key; give each its own")
        # If none fits, take the longest, so that an error lists the fields that do exist.
        rows = next(iter(fitting.values()), max(lists.values(), key=len, default=values))
    return rows, Place(place.origin, range(1, len(rows) + 1), "row", "field")


def _lists_of_rows(
    node: dict[str, Json], path: str, of_lists: bool
) -> Iterator[tuple[str, list[Json]]]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _lists_of_rows(value, f"{path}{key}.", of_lists)
        elif (
            isinstance(value, list)
            and value
            and isinstance(value[0], dict | list if of_lists else dict)
        ):
            yield path + key, value


def _other_layouts(
    document: dict[str, Any], needed: list[str], origin: str
) -> Iterator[tuple[str, list[Json]]]:
    """One row; a row under each key; a column under each key; and pandas' `orient="split"`."""
    keys = list(document)
    matches = list(filter(None, map(NameIndex(keys).match, needed)))
    columns = [document[keys[key_match.positions[0]]] for key_match in matches]
    if any(m.rest for m in matches) or not all(isinstance(part, list | dict) for part in columns):
        yield "the object itself", [document]
    yield _BY_KEY, list(document.values())
    if columns and all(isinstance(column, list) for column in columns):
        if len(set(map(len, columns))) > 1:
            raise ValueError(f"{origin}: the lists {listing(needed)} differ in length")
        size = len(columns[0])
        table = {k: v for k, v in document.items() if isinstance(v, list) and len(v) == size}
        yield (
            "its lists",
            [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)],
        )
    elif columns and all(isinstance(column, dict) for column in columns):
        nested = {key: value for key, value in document.items() if isinstance(value, dict)}
        ids = dict.fromkeys(row for column in columns for row in column)
        yield (
            "its columns",
            [{key: column.get(row) for key, column in nested.items()} for row in ids],
        )
    elif isinstance(names := document.get("columns"), list) and isinstance(
        document.get("data"), list
    ):
        yield (
            "data",
            [
                dict(zip(map(str, names), row, strict=True))
                if isinstance(row, list) and len(row) == len(names)
                else row
                for row in document["data"]
            ],
        )

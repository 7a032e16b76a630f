"""The columns that a file or table has, which is known before any of its rows is counted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import pyarrow as pa

from pymetrics._io.columns import NameIndex, matching
from pymetrics._io.nested import descend, is_list

Types = Mapping[str, pa.DataType]  # by column


class Schema:
    def __init__(self, origin: str, types: Types) -> None:
        self.origin, self.names = origin, list(types)
        self._types, self._index = list(types.values()), NameIndex(types)

    def type_of(self, name: str) -> pa.DataType | None:
        """Of a column, field or item; None if there is no such thing."""
        if not (match := self._index.match(name)):
            return None
        _, kind, rest = descend(self._types[match.positions[0]], match.rest)
        return None if rest else kind

    def has(self, name: str) -> bool:
        return self.type_of(name) is not None

    def holds_lists(self, name: str) -> bool:
        return (kind := self.type_of(name)) is not None and is_list(kind)

    def matching(self, pattern: str) -> dict[str, str]:
        """The columns that fit it, or with `a.*` the fields, each with what `*` stands for."""
        parent = pattern.partition("*")[0].rpartition(".")[0]
        kind = self.type_of(parent)
        fields = kind if kind is not None and pa.types.is_struct(kind) else ()
        return matching(pattern, [*self.names, *(f"{parent}.{field.name}" for field in fields)])


def types_in(schema: pa.Schema, indexes: Iterable[str] = ()) -> Types:
    return dict(zip(schema.names, schema.types, strict=True)) | dict.fromkeys(indexes, pa.int64())

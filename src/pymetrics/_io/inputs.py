"""What the user gives as a source: some files, or else a table."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from pymetrics._io import files, tables
from pymetrics._io.chunk import Chunks
from pymetrics._io.columns import Wanted
from pymetrics._io.schema import Schema
from pymetrics._io.stores.finding import as_paths, find_files, origin_of
from pymetrics._io.stores.input_file import InputFile, ask_each
from pymetrics._runtime.caching import cached_property


class Input:
    def __init__(self, source: object, name_of_table: str = "the table") -> None:
        self._paths, self._name_of_table = as_paths(source), name_of_table
        self.table = self._unread = source

    @cached_property
    def files(self) -> list[InputFile]:
        return [] if self._paths is None else find_files(self._paths)

    @property
    def origin(self) -> str:
        return origin_of(self.files) if self.files else self._name_of_table

    def schemas(self, wanted: Wanted) -> Iterator[Schema]:
        """One for each file, or the table's. In text, `wanted` tells where the header is."""
        if not self.files:
            # A stream may open only once, so its rows will come from this same reader.
            self._unread = tables.opened(self._unread)
            yield tables.schema(self._unread, wanted, self.origin)
            return
        first, *others = self.files
        yield files.schema(first, wanted)  # which is often enough
        yield from ask_each(partial(files.schema, wanted=wanted), others, bool(first.remote))

    def chunks(self, wanted: Wanted, threads: int = 1) -> Chunks:
        if not self.files:
            table, self._unread = self._unread, self.table
            yield from tables.chunks(table, wanted, self.origin)
        for file in self.files:
            for piece in files.pieces(file, wanted, threads):
                yield from piece()

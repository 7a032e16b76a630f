"""The unit of work: some rows of the wanted columns, and where they came from."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pymetrics._io.columns import ColumnMap, Wanted, scored_against_itself

_FEW_ROWS = 1024  # more fill the jackknife's blocks


@dataclass
class Elsewhere:
    """In place of the numbers of rows that were picked or joined, which only an error asks for."""

    size: int
    source_of: Callable[[int, str | None], Spot]
    picked_from: tuple[Place, Callable[[Any], Any]] | None = None  # and the way to its rows

    def __len__(self) -> int:
        return self.size


class RowError(ValueError):
    column: str | None = None


class Place(NamedTuple):
    """Where a chunk's rows stand in their source."""

    origin: str
    numbers: Any  # a sequence of each row's number, counted from 1
    unit: str = "row"
    noun: str = "column"

    def source_of(self, index: int, column: str | None = None) -> Spot:
        if isinstance(self.numbers, Elsewhere):
            return self.numbers.source_of(index, column)
        return Spot(self, index, column)

    def describe(self, index: int, column: str | None = None) -> str:
        return str(self.source_of(index, column))

    def error(self, index: int, column: str | None, cause: str) -> ValueError:
        error = RowError(f"{self.describe(index, column)}: {cause}")
        error.column = column
        return error

    def compact(self) -> Place:
        """To be kept after its chunk, without the text that it would count lines in."""
        return self._replace(numbers=getattr(self.numbers, "as_range", None) or self.numbers)

    def portable(self, rows: NDArray[np.intp]) -> Place:
        """Of some of these rows, to be sent to another machine."""
        numbers = self.numbers
        if isinstance(numbers, Elsewhere) and numbers.picked_from:
            source, row_of = numbers.picked_from
            return source.portable(row_of(rows))
        is_range = isinstance(numbers, range)
        return self._replace(numbers=rows + numbers.start if is_range else np.array(numbers)[rows])

    def picked(self, size: int, row_of: Callable[[int], Any]) -> Place:
        """Of `size` values, each of which comes from one of these rows."""

        def source_of(index: int, column: str | None) -> Spot:
            return self.source_of(int(row_of(index)), column)

        return self._replace(numbers=Elsewhere(size, source_of, (self, row_of)))

    def of_items(self, sizes: NDArray[np.integer[Any]]) -> Place:
        """Of the items of lists of these sizes, so that an error about one names its list's row."""
        count = int(sizes.sum())
        return self.picked(count, lambda item: sizes.cumsum().searchsorted(item, "right"))


class Spot(NamedTuple):
    """A row of a place that has the rows' own numbers, and a column under its name there."""

    place: Place
    row: int
    column: str | None

    def __str__(self) -> str:
        where = f"{self.place.origin}, {self.place.unit} {self.place.numbers[self.row]}"
        return where if self.column is None else f"{where}, {self.place.noun} {self.column!r}"


@dataclass
class Chunk:
    place: Place
    numbers: dict[str, pa.Array] = field(default_factory=dict)
    categories: dict[str, pa.Array] = field(default_factory=dict)
    # Slice columns that no row here has, with the error in case no other has them either.
    absent: dict[str, str] = field(default_factory=dict)
    first_row: int = 0  # counted from 0 in its file
    doubts: list[str] = field(default_factory=list)  # for the report to keep as notes
    shift: int = 0  # of its rows' positions
    kept: NDArray[np.intp] | None = None  # counted from `first_row`, if some rows were left out
    # After an outer join: by column, the rows that its source lacks, which are null.
    unpaired: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    file_bytes: float = 0  # its share of the file, for showing progress

    @staticmethod
    def of(place: Place, columns: dict[str, pa.Array], layout: ColumnMap, wanted: Wanted) -> Chunk:
        """From the columns that are in the data. The others are a folder's keys."""
        places = {name: (*match.positions, match.rest) for name, match in layout.matches.items()}
        labels = {places[name]: name for name in wanted.label_columns if name in places}
        for name in wanted.predictions:
            if places.get(name) in labels:
                raise scored_against_itself(labels[places[name]], name)
        for name, text in layout.constants.items():
            codes = np.zeros(len(place.numbers), np.int8)
            columns[name] = pa.DictionaryArray.from_arrays(codes, pa.array([text], pa.string()))
        return Chunk(
            place,
            {name: columns[name] for name in wanted.numbers},
            {name: columns[name] for name in wanted.categories},
        )

    def __len__(self) -> int:
        return len(self.place.numbers)

    @property
    def positions(self) -> NDArray[np.intp]:
        """Without a unit, a row is known by this: its place in its file, counted from 0."""
        first = self.first_row + self.shift
        return np.arange(first, first + len(self)) if self.kept is None else first + self.kept

    def take(self, rows: NDArray[np.intp]) -> Chunk:
        return replace(
            self,
            place=self.place.compact().picked(len(rows), rows.__getitem__),
            numbers={name: column.take(rows) for name, column in self.numbers.items()},
            categories={name: column.take(rows) for name, column in self.categories.items()},
            kept=rows if self.kept is None else self.kept[rows],
            unpaired={name: flags[rows] for name, flags in self.unpaired.items()},
        )


# Whoever starts these closes them. They hold files and threads, and the garbage collector can
# deadlock if joining a thread is left to it.
Chunks = Generator[Chunk, None, None]
# A part of a source that can be read apart from the others.
Piece = Callable[[], Chunks]


def numbered(piece: Piece, number: int) -> Chunks:
    """Of the file or partition of this number. Small ones would else share their few positions."""
    with closing(piece()) as chunks:
        for chunk in chunks:
            if not chunk.first_row and len(chunk) < _FEW_ROWS:
                chunk.shift = number * _FEW_ROWS
            yield chunk

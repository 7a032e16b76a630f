"""Chunks whose columns come from several sides. An error names the file and row of its column."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pymetrics._io import arrays
from pymetrics._io.casting import quoted
from pymetrics._io.chunk import Chunk, Chunks, Elsewhere, Piece, Place, Spot
from pymetrics._io.missing import missing_rows
from pymetrics._io.nested import is_list
from pymetrics._io.pairing.joins import NO_ROW, RowIds
from pymetrics._io.pairing.matching import Matching
from pymetrics._io.pairing.sides import CATEGORIES, NUMBERS, Read
from pymetrics._io.spelling import WORDS, class_name
from pymetrics._io.typed import chunk_rows
from pymetrics._io.values import as_text


class _View(NamedTuple):
    """Some columns of a side, and its row for each of the job's."""

    read: Read
    names: Mapping[str, str]
    rows: RowIds | range

    def source_of(self, index: int, name: str | None) -> Spot:
        return self.read.stored.source_of(int(self.rows[index]), self.names.get(name or "", name))


class Paired:
    """A name that several sides give is a copy of a label, query or filter. The copies must agree.

    The column `listed`, if any, tells whether the first side has the row.
    """

    def __init__(
        self, sides: Sequence[Read], matching: Matching, on: Sequence[str] = (), listed: str = ""
    ) -> None:
        self._keys, self._on, self._listed = matching.keys, on, listed
        self._views = [
            _View(read, read.side.names, rows)
            for read, rows in zip(sides, matching.rows, strict=True)
        ]

    def pieces(self) -> list[Piece]:
        """Rows keep the order of the first side, so reports of one truth pair in a comparison."""
        first, *others = sides = [view.read for view in self._views]
        step = chunk_rows(sum(side.stored.bytes / side.stored.rows for side in sides) / 8)
        partners = ", ".join(dict.fromkeys(side.side.input.origin for side in others))
        bounds = pairwise([*first.stored.starts, len(self._views[0].rows)])
        origins = [*first.stored.origins, first.side.input.origin]
        return [
            partial(self._chunks, f"{origin} with {partners}" if others else origin, start, stop)
            for origin, (begin, end) in zip(origins, bounds, strict=True)
            for start, stop in pairwise([*range(begin, end, step), end])
        ]

    def _chunks(self, origin: str, start: int, stop: int) -> Chunks:
        views = [view._replace(rows=view.rows[start:stop]) for view in self._views]
        for kept in _of_one_kind(views):
            narrowed = (
                views if kept is None else [v._replace(rows=_array(v.rows)[kept]) for v in views]
            )
            place = Place(origin, Elsewhere(len(narrowed[0].rows), partial(_source_of, narrowed)))
            chunk = Chunk(place, first_row=start, kept=kept)
            for view in narrowed:
                _add_columns(chunk, view, has_truth=not narrowed[0].read.side.model)
            if self._keys is not None:
                self._fill_keys(chunk, self._keys[start:stop])
            if self._listed:
                chunk.numbers[self._listed] = pa.array(_array(narrowed[0].rows) != NO_ROW)
            yield chunk

    def _fill_keys(self, chunk: Chunk, keys: pa.Table) -> None:
        """Every row has its key, whichever side it comes from."""
        for name, column in zip(self._on, keys.columns, strict=True):
            if chunk.unpaired.pop(name, None) is not None:
                whole = (column if chunk.kept is None else column.take(chunk.kept)).combine_chunks()
                for columns in (chunk.numbers, chunk.categories):
                    columns.update({name: whole} if name in columns else {})


def _array(rows: RowIds | range) -> RowIds:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


def _of_one_kind(views: Sequence[_View]) -> Sequence[RowIds | None]:
    """Shards may differ in their types, and a score is compared at the width that it has."""
    kinds = [v.read.stored.kinds_of(_array(v.rows)) for v in views if v.read.stored.has_kinds]
    if not kinds:
        return [None]
    combined = np.ravel_multi_index(kinds, [of_side.max() + 1 for of_side in kinds])
    return [np.flatnonzero(combined == kind) for kind in np.unique(combined)]


def _source_of(views: Sequence[_View], index: int, name: str | None) -> Spot:
    present = [view for view in views if view.rows[index] != NO_ROW]
    of_name = [view for view in present if name in view.names]
    of_model = [view for view in present if name and view.read.side.model[:60] == name[:60]]
    return (of_name or of_model or present)[0].source_of(index, name)


def _add_columns(chunk: Chunk, view: _View, has_truth: bool) -> None:
    records = view.read.stored.pick(view.rows)
    picked = dict(zip(records.schema.names, records.columns, strict=True))
    lacks = None if isinstance(view.rows, range) else view.rows == NO_ROW
    lacks = lacks if lacks is not None and lacks.any() else None
    for form, columns in ((NUMBERS, chunk.numbers), (CATEGORIES, chunk.categories)):
        for name, stored_name in view.names.items():
            if form + stored_name not in picked:
                continue
            column = picked[form + stored_name]
            if name not in columns:
                columns[name] = column
                chunk.unpaired |= {} if lacks is None else {name: lacks}
                continue
            if name in chunk.unpaired or lacks is not None:
                columns[name], column = _filled_from_each_other(
                    chunk, name, columns[name], column, lacks
                )
            _refuse_other_copy(chunk.place, name, columns[name], column, view, has_truth)


def _filled_from_each_other(
    chunk: Chunk, name: str, ours: pa.Array, copy: pa.Array, lacks: NDArray[np.bool_] | None
) -> tuple[pa.Array, pa.Array]:
    if ours.type != copy.type or pa.types.is_dictionary(ours.type):
        ours, copy = (column.cast(pa.large_string()) for column in (ours, copy))
    if (gaps := chunk.unpaired.pop(name, None)) is not None:
        ours = pc.if_else(gaps, copy, ours)
        chunk.unpaired |= {} if lacks is None else {name: gaps & lacks}
    return ours, copy if lacks is None else pc.if_else(lacks, ours, copy)


def _refuse_other_copy(
    place: Place, name: str, ours: pa.Array, copy: pa.Array, view: _View, has_truth: bool
) -> None:
    if ours.equals(copy):
        return
    a, b = (_spellings(column, place, name) for column in (ours, copy))
    differ = a != b
    what, remedy = "value", "since it decides which rows count, and which of them together"
    if view.names[name] in view.read.side.wanted.label_columns:
        what, remedy = "label", "or else name the right file as truth (--truth)"
        if has_truth:
            differ &= ~(missing_rows(ours) | missing_rows(copy))  # a gap contradicts nothing
            remedy = (
                "or the rows may be in another order; pair them by a key with on (--on), or if "
                "that column is not the label, rename it"
            )
    if differ.any():
        index = int(differ.argmax())
        raise ValueError(
            f"{view.source_of(index, name)}: the {what} is {quoted(copy[index].as_py())}, but "
            f"{quoted(ours[index].as_py())} at {place.describe(index, name)}; the copies of a "
            f"{what} must agree, {remedy}"
        )


def _spellings(column: pa.Array, place: Place, name: str) -> NDArray[np.object_]:
    """Equal for `1`, `1.0` and `true`, as files of different formats have them."""
    if not is_list(column.type):
        codes, values = arrays.categories(column, place, name)
        names = (class_name(as_text(value) or "") for value in values)
        return np.array([str(WORDS.get(item, item)) for item in names], object).take(codes)
    ends = pc.list_value_length(column).fill_null(0).to_numpy().cumsum()
    items = np.split(_spellings(column.flatten(), place, name), ends[:-1])
    return np.array([repr(item.tolist()) for item in items], object)

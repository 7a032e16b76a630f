"""Ids of queries and items as integers, however a file writes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._inputs.arrays import Array
from pymetrics._io import arrays
from pymetrics._io.casting import first_true, quoted
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.columns import SQL_RECIPES
from pymetrics._io.missing import missing_rows
from pymetrics._io.nested import is_list
from pymetrics._jobs.slicing.units import units_of_rows

# Units take these for the number that they spell, but 007 is another id than 7.
_CODE = r"^(\+|-0|0\d|-?\d{21})"
_WRITTEN_LIST = r"^\s*[\[({]|[,;|]"


def read_ids(column: pa.Array, place: Place, name: str, if_missing: str) -> Array:
    """Whole numbers as they are, and a 64-bit hash of anything else."""
    if arrays.is_bytes(kind := arrays.value_type(column)):
        column = arrays.without_dictionary(column).cast(pa.large_binary())
    if arrays.is_text(kind) or arrays.is_bytes(kind):
        values = column.dictionary if pa.types.is_dictionary(column.type) else column
        if any(pc.starts_with(values, first).true_count for first in "+-0") or _are_long(values):
            encoded = column if values is not column else column.dictionary_encode()
            marked = pc.replace_substring_regex(encoded.dictionary, _CODE, "\x1f\\1")
            column = pa.DictionaryArray.from_arrays(encoded.indices, marked, safe=False)
    return units_of_rows(column, place, name, if_missing)


def _are_long(texts: pa.Array) -> bool:
    return bool((pc.max(pc.binary_length(texts)).as_py() or 0) > 20)


class IdLists(NamedTuple):
    ids: Array  # of all rows, one after the other
    sizes: Array

    @property
    def starts(self) -> Array:
        """With the end of the last."""
        return np.append(0, self.sizes.cumsum())


def read_lists(
    chunk: Chunk, name: str, weights: Array | None, may_be_missing: bool = False
) -> IdLists:
    """From lists, from text with spaces between the ids, or from one id a row."""
    column, place = arrays.without_dictionary(chunk.categories[name]), chunk.place
    if arrays.is_text(column.type):  # in which a blank is an empty list
        text = pc.utf8_trim_whitespace(column)
        is_missing = missing_rows(text.fill_null(""), [""])
        column = _split(pc.if_else(pc.or_(pc.equal(text, ""), is_missing), None, text), place, name)
    else:
        is_missing = column.is_null().to_numpy(zero_copy_only=False)
    is_missing = is_missing if weights is None else is_missing & (weights != 0)
    if not may_be_missing and is_missing.any():
        raise place.error(int(is_missing.argmax()), name, arrays.MISSING)
    if is_list(column.type):
        sizes, items = pc.list_value_length(column).fill_null(0).to_numpy(), column.flatten()
    else:
        sizes, items = column.is_valid().to_numpy(zero_copy_only=False), column.drop_null()
    sizes = sizes.astype(np.int64)
    if not len(items):
        return IdLists(np.zeros(0, np.int64), sizes)
    ids = read_ids(items, place.of_items(sizes), name, "an id of the list is missing")
    return IdLists(ids, sizes)


def refuse_spaces_beside_text(chunk: Chunk, names: Sequence[str]) -> None:
    """Text is split at spaces, so it could never match an id of a list that has one."""
    columns = {name: arrays.without_dictionary(chunk.categories[name]) for name in names}
    split = next((name for name, own in columns.items() if arrays.is_text(own.type)), None)
    for name, column in columns.items() if split else ():
        if not is_list(column.type):
            continue
        items = arrays.without_dictionary(column.flatten())
        if (
            arrays.is_text(items.type)
            and (item := first_true(pc.match_substring(items, " "))) is not None
        ):
            sizes = pc.list_value_length(column).fill_null(0).to_numpy()
            raise chunk.place.of_items(sizes).error(
                item,
                name,
                f"the id {quoted(items[item].as_py())} has a space, at which the text of "
                f"{split!r} is split; make that a column of lists, too",
            )


def _split(column: pa.Array, place: Place, name: str) -> pa.Array:
    if (row := first_true(pc.match_substring_regex(column, _WRITTEN_LIST))) is not None:
        cause = f"{quoted(column[row].as_py())} is not ids with only spaces between them"
        raise place.error(row, name, f"{cause}; write it so, or split it with {SQL_RECIPES}")
    return pc.utf8_split_whitespace(column)

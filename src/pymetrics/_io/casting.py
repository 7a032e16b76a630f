"""Arrow casts that say which value they failed on."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._io.chunk import Place
from pymetrics._io.columns import IF_MISSING, NOT_UTF8, SQL_RECIPES
from pymetrics._io.spelling import SPELLINGS_OF_MISSING


def first_true(mask: pa.Array) -> int | None:
    return int(pc.index(mask, True).as_py()) if mask.true_count else None


def first_refused(values: pa.Array, target: pa.DataType) -> int:
    """The index of the first of `values` that does not cast; there must be one."""
    low, high = 0, len(values)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            values[low:middle].cast(target)
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low


def quoted(value: object) -> str:
    return repr(value[:60] + "..." if isinstance(value, str) and len(value) > 60 else value)


def decoded(entries: pa.Array, place: Place, column: str) -> pa.Array:
    try:
        return entries.cast(pa.string())
    except pa.ArrowInvalid:
        index = first_refused(entries, pa.string())
    raise place.error(index, column, f"the text is not UTF-8; {NOT_UTF8}")


def without_missing(text: pa.Array) -> pa.Array:
    """Replaces `NA` and the like with null."""
    missing = pc.is_in(pc.utf8_lower(text), pa.array(SPELLINGS_OF_MISSING, text.type))
    return pc.if_else(missing, None, text)


def words_as_digits(text: pa.Array) -> pa.Array:
    """Replaces `true` and `false` with 1 and 0."""
    words = pc.index_in(pc.ascii_lower(text), pa.array(["false", "true"], text.type))
    return pc.coalesce(words.cast(text.type), text)


def parse_floats(text: pa.Array, written: pa.Array, place: Place, column: str) -> pa.Array:
    """`text` as float64. An error shows the value as it stands in `written`."""
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        index = first_refused(text, pa.float64())
    if value := written[index].as_py():
        raise place.error(index, column, f"{quoted(value)} is not a number{_remedy(value)}")
    raise place.error(index, column, f"the value is empty; {IF_MISSING}")


def _remedy(value: str) -> str:
    if re.fullmatch(r"-?\d{1,3}(\D\d{3})+([.,]\d+)?", value):
        return "; write it without thousands separators"
    if value.casefold() in SPELLINGS_OF_MISSING:
        return f"; {IF_MISSING}"
    if re.match(r"\w*[\[({]", value):
        return f"; to take apart lists written as text, use {SQL_RECIPES}"
    if value[0].isalpha():
        return (
            "; predicted classes go in as predicted (--predicted). For values (--value) in words, "
            f"name the one that is 1 as positive_label (--positive-label), or use {SQL_RECIPES}"
        )
    return ""


def refuse_rounded_integers(numbers: pa.Array, text: pa.Array, place: Place, column: str) -> None:
    """Integers such as times in nanoseconds would become ties. `numbers` come from `text`."""
    values = (numbers.fill_null(0) if numbers.null_count else numbers).to_numpy()
    if not len(values) or max(values.max(), -values.min()) < 2**53:
        return
    large = np.flatnonzero(np.abs(values) >= 2**53)
    for index, written in zip(large.tolist(), text.take(large).to_pylist(), strict=True):
        whole = re.fullmatch(r"\D?0*(\d{1,400})([.,]0*)?", written)
        if whole and int(whole[1]) != abs(float(values[index])):
            cause = "is an integer beyond 2**53, which would be rounded; subtract an offset"
            raise place.error(index, column, f"{quoted(written)} {cause}")

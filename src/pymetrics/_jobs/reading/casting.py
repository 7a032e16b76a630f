"""Arrow casts that say which value they failed on."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.reading.chunk import Place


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


def parse_floats(text: pa.Array, written: pa.Array, place: Place, column: str) -> pa.Array:
    """`text` as float64. An error shows the value as it stands in `written`."""
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        index = first_refused(text, pa.float64())
    if value := written[index].as_py():
        grouped = re.fullmatch(r"-?\d{1,3}(\D\d{3})+([.,]\d+)?", value)
        remedy = "; write it without thousands separators" if grouped else ""
        raise place.error(index, column, f"{quoted(value)} is not a number{remedy}")
    raise place.error(index, column, "the value is empty; fill it in or remove the row")


def refuse_rounded_integers(numbers: pa.Array, text: pa.Array, place: Place, column: str) -> None:
    """Integers such as times in nanoseconds would become ties. `numbers` come from `text`."""
    values = numbers.to_numpy()
    if not len(values) or max(values.max(), -values.min()) < 2**53:
        return
    large = np.flatnonzero(np.abs(values) >= 2**53)
    for index, written in zip(large.tolist(), text.take(large).to_pylist(), strict=True):
        whole = re.fullmatch(r"\D?0*(\d{1,400})([.,]0*)?", written)
        if whole and int(whole[1]) != abs(float(values[index])):
            cause = "is an integer beyond 2**53, which would be rounded; subtract an offset"
            raise place.error(index, column, f"{quoted(written)} {cause}")

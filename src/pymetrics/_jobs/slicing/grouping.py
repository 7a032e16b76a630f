"""Which slice each row of a chunk is in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.categories import Categories
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.values import as_text
from pymetrics._jobs.slicing.bins import binned
from pymetrics._jobs.slicing.keys import NO_SLICES, check_slice_count, key_part
from pymetrics._jobs.spec import JobSpec, Slicing

SliceCodes = tuple[NDArray[Any], list[str]]  # codes, and the slice keys that they index

_DENSE_COMBINATIONS = 1 << 22
_MOST_FRACTIONS = 2000
_FRACTION = re.compile(r"\s*[+-]?\d*(\.\d*[1-9]\d*|\.?\d*[eE]-\d+)\s*")


def groups_of(chunk: Chunk, job: JobSpec) -> dict[Slicing, Categories]:
    return groups_from({name: column_keys(chunk, name, job) for name in job.slice_columns}, job)


def groups_from(keys: Mapping[str, SliceCodes], job: JobSpec) -> dict[Slicing, Categories]:
    groups = {slicing: _groups(slicing, [keys[name] for name in slicing]) for slicing in job.by}
    return groups or {(): NO_SLICES}


def column_values(chunk: Chunk, name: str, job: JobSpec) -> tuple[NDArray[Any], Sequence[Any]]:
    """Codes, and the values that they index, or the names of the column's bins."""
    bins, place = job.bins.get(name), chunk.place
    if bins is None:
        return arrays.categories(chunk.categories[name], place, name)
    if isinstance(bins, str):
        return binned(arrays.times(chunk.categories[name], place, name), bins)
    numbers, rows = arrays.present_numbers(chunk.numbers[name], place, name)
    of_numbers, names = binned(numbers, bins)
    codes = np.full(len(chunk), names.index(None))
    codes[rows] = of_numbers
    return codes, names


def column_keys(chunk: Chunk, name: str, job: JobSpec) -> SliceCodes:
    codes, values = column_values(chunk, name, job)
    _refuse_measurements(name, values)
    check_slice_count([name], len(values))
    return codes, list(map(key_part, as_texts(values, chunk.place, name)))


def as_texts(values: Iterable[Any], place: Place, name: str) -> list[str | None]:
    try:
        return [v if type(v) is str and v.isascii() else as_text(v) for v in values]
    except UnicodeDecodeError:
        where = f"{place.origin}, column {name!r}"
        raise ValueError(f"{where}: it holds bytes that are not UTF-8 text") from None


def _refuse_measurements(name: str, values: Sequence[Any]) -> None:
    """Each would get a slice of its own, which takes long and tells nothing."""
    if len(values) <= _MOST_FRACTIONS:
        return
    some = [as_text(value) or "" for value in values[:: len(values) // 100]]
    if sum(bool(_FRACTION.fullmatch(text)) for text in some) > len(some) / 2:
        raise ValueError(
            f"column {name!r} holds over {_MOST_FRACTIONS:,} different fractional numbers; slice "
            f"it by ranges with bins, as in --bins {name}=q5. If they are codes, put a letter "
            "before each"
        )


def _groups(slicing: Slicing, columns: Sequence[SliceCodes]) -> Categories:
    codes, keys = columns[0]
    for more_codes, more_keys in columns[1:]:
        width, combinations = len(more_keys), len(keys) * len(more_keys)
        paired = np.multiply(codes, width, dtype=np.intp, casting="unsafe")
        np.add(paired, more_codes, out=paired, dtype=np.intp, casting="unsafe")
        if combinations <= _DENSE_COMBINATIONS:
            occurs = np.zeros(combinations, bool)
            occurs[paired] = True
            present = np.flatnonzero(occurs)
            codes = (occurs.cumsum(dtype=np.int32) - 1).take(paired)
        else:
            present, codes = np.unique(paired, return_inverse=True)
        check_slice_count(slicing, len(present))
        keys = [f"{keys[pair // width]},{more_keys[pair % width]}" for pair in present.tolist()]
    return Categories(codes, keys)

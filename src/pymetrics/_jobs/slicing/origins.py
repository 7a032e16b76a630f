"""What an example shows of the rows of a chunk."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.units import mixed
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.values import as_text
from pymetrics._jobs.slicing.units import units_of_column
from pymetrics._jobs.spec import JobSpec


class RowOrigins(NamedTuple):
    place: Place
    columns: Sequence[pa.Array]  # that are shown
    others: Sequence[pa.Array] = ()  # that also tell the rows apart

    @staticmethod
    def of(chunk: Chunk, job: JobSpec) -> RowOrigins:
        graded = [name for name in (job.label, *job.models) if name in chunk.categories]
        shown, others = ([chunk.categories[name] for name in each] for each in (job.show, graded))
        return RowOrigins(chunk.place, shown, others)

    def hashes(self, rows: Array) -> Array:
        hashes = np.zeros(len(rows), np.uint64)
        for column in _flat([*self.columns, *self.others]):
            picked = arrays.without_dictionary(column.take(rows))
            is_missing = picked.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
            hashes = mixed(hashes, np.where(is_missing, _MISSING, units_of_column(picked)))
        return hashes

    def locate(self, row: int, model: str) -> tuple[str, int, str]:
        place, index, _ = self.place.source_of(row, model)
        return place.origin, int(place.numbers[index]), place.unit

    def shown(self, row: int) -> tuple[str | None, ...]:
        return tuple(text_at(column, row) for column in self.columns)


_MISSING = units_of_column(pa.array([""]))[0]  # as a CSV file has it


def _flat(columns: Iterable[pa.Array]) -> Iterable[pa.Array]:
    return (column for column in columns if not pa.types.is_nested(arrays.value_type(column)))


def text_at(column: pa.Array, row: int) -> str | None:
    one = arrays.without_dictionary(column[row : row + 1])
    if pa.types.is_floating(one.type):
        return as_text(one.to_numpy(zero_copy_only=False)[0])  # float32 keeps its short spelling
    [value] = arrays.python_values(one)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return as_text(value.decode(errors="replace") if isinstance(value, bytes) else value)

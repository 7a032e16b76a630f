"""What the table and the comparison share: columns that are gathered run by run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics._jobs.note import Note
from pymetrics._jobs.slicing.keys import as_record, from_keys
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Position
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._runtime.escaping import printable

NAME_COLUMNS = ("score", "slice_by", "slice_value", "rows")


class TableRows:
    def __init__(self) -> None:
        self._columns: dict[str, list[pa.Array]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._columns)

    def add(self, slices: Slices, width: int, columns: Mapping[str, Any]) -> None:
        """`width` rows for each slice.

        An Arrow array has a value for each of those, and a NumPy array one for each slice or row.
        A value is null where that is masked.
        """
        count = len(slices.keys)
        values = [v[0] if len(v) == 1 else as_record(v) for v in from_keys(slices.keys)]
        names = (
            pa.array([slices.model] * count),
            pa.array([as_record(slices.slicing)] * count),
            pa.array(values, pa.string()),
            pa.array(task_of(slices.state.job).rows(slices), pa.int64()),
        )
        for name, column in zip(NAME_COLUMNS, names, strict=True):
            self._columns[name].append(column.take(np.arange(count).repeat(width)))
        for name, array in columns.items():
            if isinstance(array, pa.Array):
                self._columns[name].append(array.take(np.tile(np.arange(width), count)))
                continue
            data, mask = (
                np.broadcast_to(each.reshape(count, -1), (count, width)).ravel()
                for each in (np.ma.getdata(array), np.ma.getmaskarray(array))
            )
            self._columns[name].append(pa.array(data, mask=mask if mask.any() else None))

    def table(self) -> pa.Table:
        return pa.table({name: pa.concat_arrays(own) for name, own in self._columns.items()})


def position_columns(positions: Sequence[Position], names: Sequence[str]) -> dict[str, pa.Array]:
    kinds = {"threshold": pa.float64(), "class": pa.string(), "average": pa.string()}
    return {
        name: pa.array([position[at] for position in positions], kind)
        for at, (name, kind) in enumerate(kinds.items())
        if name in names
    }


def with_notes(table: pa.Table, notes: Sequence[Note], state: JobState) -> pa.Table:
    if state.job.skip_missing:  # CSV and JSON have no place for notes
        table = table.append_column("skipped", pa.repeat(state.skipped, len(table)))
    text = "\n".join(printable(note.text) for note in notes)
    return table.replace_schema_metadata({"notes": text} if text else None)

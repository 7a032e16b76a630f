"""The rows of the table and of the comparison: gathered run by run, and read back."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.analysis.pairing import Pair
from pymetrics._jobs.note import Note
from pymetrics._jobs.slicing.keys import as_record, from_keys
from pymetrics._jobs.slicing.names import Slice
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._results.metrics import Metric
from pymetrics._runtime.escaping import printable

NAME_COLUMNS = ("score", "slice_by", "slice_value", "rows")
KEY = "slice_key"  # a column that only our own outputs see


class ComparedRow(NamedTuple):
    """A row of the comparison."""

    where: Slice
    rows: int
    metric: Metric
    threshold: float | None
    baseline_threshold: float | None
    class_name: str | None
    baseline: float
    value: float
    change: float
    ci_low: float
    ci_high: float
    p_adjusted: float
    verdict: str
    margin: float
    size: float = math.nan  # of a side loss, in margins
    is_artefact: bool = False  # known only of the difference that decides


def differences_in(table: pa.Table, pair: Pair) -> list[ComparedRow]:
    """`table` has some of this pair's rows of the comparison."""
    slicings = {as_record(slicing): slicing for slicing in [(), *pair.new.job.by]}
    task, thresholds = pair.tasks[0], pair.thresholds()
    as_they_are = set(ComparedRow._fields).intersection(table.column_names) - {"metric"}
    return [
        ComparedRow(
            where=Slice(slicings[row["slice_by"]], row[KEY]),
            metric=task.metric(row["metric"]),
            baseline_threshold=thresholds.get(row["threshold"], row["threshold"]),
            class_name=row["class"],
            change=row["difference"],
            **{name: row[name] for name in as_they_are},
        )
        for row in table.to_pylist()
    ]


def select(table: pa.Table, **wanted: str) -> pa.Table:
    for column, value in wanted.items():
        table = table.filter(pc.equal(table[column], value))
    return table


class TableRows:
    def __init__(self) -> None:
        self._columns: dict[str, list[pa.Array]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._columns)

    def add(self, slices: Slices, width: int, columns: Mapping[str, Array | pa.Array]) -> None:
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
            pa.array(slices.keys, pa.string()),
        )
        for name, column in zip((*NAME_COLUMNS, KEY), names, strict=True):
            self._columns[name].append(column.take(np.arange(count).repeat(width)))
        for name, array in columns.items():
            if isinstance(array, pa.Array):
                self._columns[name].append(array.take(np.tile(np.arange(width), count)))
                continue
            data, mask = (
                np.broadcast_to(part.reshape(count, -1), (count, width)).ravel()
                for part in (np.ma.getdata(array), np.ma.getmaskarray(array))
            )
            self._columns[name].append(pa.array(data, mask=mask if mask.any() else None))

    def table(self) -> pa.Table:
        """It lets go of each column's runs once they are joined, so it is the last call."""
        return pa.table({n: pa.concat_arrays(self._columns.pop(n)) for n in list(self._columns)})


def position_columns(positions: Sequence[Position], names: Sequence[str]) -> dict[str, pa.Array]:
    kinds = {"threshold": pa.float64(), "class": pa.string(), "average": pa.string()}
    return {
        name: pa.array([position[at] for position in positions], kind)
        for at, (name, kind) in enumerate(kinds.items())
        if name in names
    }


def with_notes(table: pa.Table, notes: Sequence[Note], state: JobState) -> pa.Table:
    """The table as users get it."""
    table = table.select([name for name in table.column_names if name != KEY])
    if state.job.skip_missing:  # CSV and JSON have no place for notes
        table = table.append_column("skipped", pa.repeat(state.skipped, len(table)))
    text = "\n".join(printable(note.text) for note in notes)
    return table.replace_schema_metadata({"notes": text} if text else None)

"""What the tables share: rows that are gathered slice by slice, areas, and notes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics._counts.counts import Counts
from pymetrics._counts.figures import FIGURES
from pymetrics._jobs.contents import Part
from pymetrics._jobs.slices import as_record, from_key
from pymetrics._runtime.escaping import printable

NAME_COLUMNS = ("score", "slice_by", "slice_value", "rows")
COUNT_COLUMNS = ("tp", "fp", "fn", "tn")
RATE_COLUMNS = ("precision", "recall", "f1")
AREA_COLUMNS = ("roc_auc", "average_precision")
BEST_COLUMNS = ("best_threshold", "best_precision", "best_recall")
WITHHELD = "figures that are only known within wide bounds are withheld"


class TableRows:
    def __init__(self) -> None:
        self._names: list[tuple[str, str, str | None, int]] = []
        self._sizes: list[int] = []
        self._of_slices: dict[str, list[float | None]] = defaultdict(list)
        self._of_rows: dict[str, list[Any]] = defaultdict(list)
        self._remarks: dict[str, list[Part]] = defaultdict(list)

    def add(
        self,
        part: Part,
        rows: int,
        of_rows: Mapping[str, Any],
        of_slice: Mapping[str, float | None],
        remarks: Iterable[str] = (),
    ) -> None:
        """`of_rows` has an array for each column, and `of_slice` what all its rows repeat."""
        values = from_key(part.key)
        value = values[0] if len(values) == 1 else as_record(values)
        self._names.append((part.score, as_record(part.slicing), value, rows))
        self._sizes.append(len(next(iter(of_rows.values()))))
        for name, column in of_rows.items():
            self._of_rows[name].append(column)
        for name, figure in of_slice.items():
            self._of_slices[name].append(figure)
        for remark in remarks:
            self._remarks[remark].append(part)

    def columns(self) -> dict[str, Any]:
        """The names, then what differs by row, then the rest."""
        per_slice = np.arange(len(self._sizes)).repeat(self._sizes)
        names = zip(NAME_COLUMNS, zip(*self._names, strict=True), strict=True)
        return {
            **{
                n: pa.array(v, pa.int64() if n == "rows" else pa.string()).take(per_slice)
                for n, v in names
            },
            **{name: np.concatenate(parts) for name, parts in self._of_rows.items()},
            **{n: pa.array(v, pa.float64()).take(per_slice) for n, v in self._of_slices.items()},
        }

    def table(self, columns: Mapping[str, Any]) -> pa.Table:
        notes = "\n".join(_note(remark, parts) for remark, parts in self._remarks.items())
        return pa.table(columns, metadata={"notes": notes} if notes else None)


def _note(remark: str, parts: list[Part]) -> str:
    score, slicing, key, _ = parts[0]
    where = f"{as_record(slicing)}={as_record(from_key(key))[:60]}" if slicing else "all rows"
    more = f" and {len(parts) - 1:,} more" * (len(parts) > 1)
    return printable(f"for {score} on {where}{more}, {remark}")


def areas_of(counts: Counts, is_curve: bool) -> dict[str, float | None]:
    """Each area with its bounds; None if it is withheld."""
    steps, figures = counts._steps(), {}
    for figure in map(FIGURES.__getitem__, AREA_COLUMNS):
        assert figure.bounds is not None
        name, area = figure.name, figure.bounds(steps)
        withheld = (counts._remedy or not is_curve) and area.wider_than(figure.widest_gap)
        figures[name] = None if withheld else area.value
        figures |= {f"{name}_low": area.low, f"{name}_high": area.high}
    return figures

"""The report's table: a row for each score, slice and threshold."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import starmap
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics._counts.choosing import Goal
from pymetrics._counts.counts import Counts
from pymetrics._counts.figures import FIGURES
from pymetrics._jobs.contents import COARSE_REMEDY, Contents, Slice
from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.slices import as_record
from pymetrics._runtime.escaping import printable

NAME_COLUMNS = ("score", "slice_by", "slice_value", "rows")
COUNT_COLUMNS = ("tp", "fp", "fn", "tn")
RATE_COLUMNS = ("precision", "recall", "f1")
AREA_COLUMNS = ("roc_auc", "average_precision")
BEST_COLUMNS = ("best_threshold", "best_precision", "best_recall")


def check_min_precision(min_precision: object) -> None:
    if min_precision is None:
        return
    if not isinstance(min_precision, Real):
        raise TypeError(f"min_precision must be a number, not {type(min_precision).__name__}")
    if not 0 <= float(min_precision) <= 1:
        raise ValueError(f"min_precision must be between 0 and 1, but is {min_precision}")


def make_table(contents: Contents, min_precision: float | None) -> pa.Table:
    check_min_precision(min_precision)
    names: dict[str, list[Any]] = defaultdict(list)
    figures: dict[str, list[float | None]] = defaultdict(list)
    remarks: dict[str, list[str]] = defaultdict(list)
    counts: dict[str, list[Any]] = defaultdict(list)
    for part in contents.slices():
        names["score"].append(part.score)
        names["slice_by"].append(as_record(part.slicing))
        names["slice_value"].append(
            part.values[0] if len(part.values) == 1 else as_record(part.values)
        )
        names["rows"].append(part.rows)
        for name, values in part.counts.to_dict().items():
            counts[name].append(values)
        own_figures, remark = _figures(part, contents.job, min_precision)
        for name, figure in own_figures.items():
            figures[name].append(figure)
        for text in remark:
            remarks[text].append(_name(part))

    per_slice = np.arange(len(names["score"])).repeat(len(counts["threshold"][0]))
    flat = {name: np.concatenate(values) for name, values in counts.items()}
    everything = Counts(flat["threshold"], flat["tp"], flat["fp"], flat["fn"], flat["tn"])
    return pa.table(
        {
            **{
                name: pa.array(values, pa.int64() if name == "rows" else pa.string()).take(
                    per_slice
                )
                for name, values in names.items()
            },
            **flat,
            **{name: FIGURES[name].formula(everything) for name in RATE_COLUMNS},
            **{
                name: pa.array(values, pa.float64()).take(per_slice)
                for name, values in figures.items()
            },
        },
        metadata={"notes": "\n".join(starmap(_note, remarks.items()))} if remarks else None,
    )


def notes_of(table: pa.Table) -> list[str]:
    """What a reader must know about its figures."""
    notes: bytes = (table.schema.metadata or {}).get(b"notes", b"")
    return notes.decode().splitlines()


def _name(part: Slice) -> str:
    where = (
        f"{as_record(part.slicing)}={as_record(part.values)[:60]}" if part.slicing else "all rows"
    )
    return printable(f"{part.score} on {where}")


def _note(remark: str, names: list[str]) -> str:
    return f"for {names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}, {remark}"


def _figures(
    part: Slice, job: JobSpec, min_precision: float | None
) -> tuple[dict[str, float | None], list[str]]:
    """The figures of the whole curve, and remarks on them."""
    counts = part.counts if part.curve is None else part.curve
    steps, too_coarse = counts._steps(), bool(counts._remedy)
    figures: dict[str, float | None] = {}
    remarks = []
    for figure in map(FIGURES.__getitem__, AREA_COLUMNS):
        assert figure.bounds is not None
        name, area = figure.name, figure.bounds(steps)
        withheld = (too_coarse or not job.curves) and area.wider_than(figure.widest_gap)
        figures |= {
            name: None if withheld else area.value,
            f"{name}_low": area.low,
            f"{name}_high": area.high,
        }
    if min_precision is not None:
        best, hidden = counts._best(Goal.of("recall", min_precision, None, None))
        point = (math.nan,) * 3 if best is None else (best.threshold, best.precision, best.recall)
        figures |= zip(BEST_COLUMNS, point, strict=True)
        could_be_better = hidden is not None
        if could_be_better and too_coarse:
            figures |= dict.fromkeys(BEST_COLUMNS)
        elif could_be_better:
            remedy = "exact curves, max_points=None (--exact)" if job.curves else "curves"
            remarks.append(
                "a threshold between the known ones could have more recall at that precision; "
                f"to find it, keep {remedy}"
            )
    if None in figures.values():
        remedy = (
            COARSE_REMEDY if job.curves else "to get them, leave out curves=False (--no-curves)"
        )
        remarks.append(f"figures that are only known within wide bounds are withheld; {remedy}")
    return figures, remarks

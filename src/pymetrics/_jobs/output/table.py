"""The report's table: a row for each score, slice and threshold."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics import Counts
from pymetrics._counts.areas import average_precision_area, roc_area
from pymetrics._jobs.report import Slice
from pymetrics._jobs.slices import as_record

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


def make_table(slices: Iterable[Slice], min_precision: float | None) -> pa.Table:
    check_min_precision(min_precision)
    names: dict[str, list[Any]] = defaultdict(list)
    figures: dict[str, list[float]] = defaultdict(list)
    counts: dict[str, list[Any]] = defaultdict(list)
    for part in slices:
        names["score"].append(part.score)
        names["slice_by"].append(as_record(part.slicing))
        names["slice_value"].append(
            part.values[0] if len(part.values) == 1 else as_record(part.values)
        )
        names["rows"].append(part.rows)
        for name, values in part.counts.to_dict().items():
            counts[name].append(values)
        finest = part.counts if part.curve is None else part.curve
        for name, figure in _figures(finest, min_precision).items():
            figures[name].append(figure)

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
            **{name: getattr(everything, name)() for name in RATE_COLUMNS},
            **{
                name: pa.array(values, pa.float64()).take(per_slice)
                for name, values in figures.items()
            },
        }
    )


def _figures(counts: Counts, min_precision: float | None) -> dict[str, float]:
    figures: dict[str, float] = {}
    for name, area in zip(
        AREA_COLUMNS, (roc_area(counts), average_precision_area(counts)), strict=True
    ):
        figures |= {name: area.value, f"{name}_low": area.low, f"{name}_high": area.high}
    if min_precision is not None:
        best = counts.best("recall", min_precision=min_precision)
        point = (math.nan,) * 3 if best is None else (best.threshold, best.precision, best.recall)
        figures |= zip(BEST_COLUMNS, point, strict=True)
    return figures

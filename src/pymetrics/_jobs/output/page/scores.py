"""What the page of a job of scores shows."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from pymetrics._jobs.contents import Contents, Part
from pymetrics._jobs.output.page.grid import (
    MOST_ROWS,
    Cell,
    Grid,
    grid_of,
    select,
    slice_cell,
    weakest,
)
from pymetrics._jobs.output.page.plots import plots
from pymetrics._jobs.output.score_table import LOSS_COLUMNS
from pymetrics._jobs.output.table_rows import (
    AREA_COLUMNS,
    BEST_COLUMNS,
    COUNT_COLUMNS,
    RATE_COLUMNS,
)
from pymetrics._jobs.output.texts import figure
from pymetrics._jobs.slices import as_record


def score_view(contents: Contents, table: pa.Table, min_precision: float | None) -> dict[str, Any]:
    job, rule = contents.job, "score \u2265" if contents.job.inclusive else "score >"
    figures = [
        "rows",
        *AREA_COLUMNS,
        *RATE_COLUMNS,
        *(BEST_COLUMNS if min_precision is not None else ()),
    ]
    rank = "roc_auc" if job.curves else "f1"
    models, totals = [], []
    for score, thresholds in job.thresholds.items():
        own, shown = select(table, score=score), int(np.abs(np.array(thresholds) - 0.5).argmin())
        per_slice = own.take(np.arange(shown, len(own), len(thresholds)))
        totals += per_slice[:1].to_pylist()
        slicings = []
        for slicing in map(as_record, job.by):
            slices = select(per_slice, slice_by=slicing)
            rows = weakest(slices, rank, "rows")
            names = [slice_cell(row["slice_value"]) for row in rows]
            slicings.append(grid_of(slicing, names, rows, figures, len(slices), rank))
        finest = (contents.curve if job.curves else contents.counts)(Part(score))
        at_thresholds = _thresholds(own[: len(thresholds)], rule)
        models.append((score, Markup(plots(finest, job.curves)), at_thresholds, slicings))
    columns = ["threshold", *figures, *(LOSS_COLUMNS if job.curves else ())]
    summary = grid_of("score", list(map(Cell, job.scores)), totals, columns)
    return {"summary": summary, "models": models, "min_precision": min_precision}


def _thresholds(table: pa.Table, rule: str) -> Grid:
    rows = table.take(np.arange(0, len(table), math.ceil(len(table) / MOST_ROWS))).to_pylist()
    names = [Cell(f"{rule} {figure(row, 'threshold')}") for row in rows]
    return grid_of("positive if", names, rows, [*COUNT_COLUMNS, *RATE_COLUMNS], len(table))

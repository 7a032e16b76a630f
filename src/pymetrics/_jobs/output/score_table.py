"""The table of a job of scores: a row for each score, slice and threshold."""

from __future__ import annotations

import math
from itertools import product

import pyarrow as pa

from pymetrics._counts.choosing import Goal
from pymetrics._counts.counts import Counts
from pymetrics._counts.figures import FIGURES
from pymetrics._jobs.contents import COARSE_REMEDY, Contents, Part
from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.output.table_rows import (
    BEST_COLUMNS,
    COUNT_COLUMNS,
    NAME_COLUMNS,
    RATE_COLUMNS,
    WITHHELD,
    TableRows,
    areas_of,
)
from pymetrics._jobs.reading.columns import SQL_RECIPES

SHARE_COLUMNS = ("fpr", "selection_rate", "base_rate")
LOSS_COLUMNS = {
    "log_loss": "log_loss",
    "brier": "brier",
    "calibration_ratio": "ratio",
}  # of figures
_BEYOND_NOISE = 3  # standard errors


def score_table(contents: Contents, min_precision: float | None) -> pa.Table:
    job, rows = contents.job, TableRows()
    for score, slicing in product(job.scores, [(), *job.by]):
        keys, sizes = contents.keys(slicing), contents.rows_by_key(slicing)
        for key, calibration in zip(keys, contents.calibrations(score, slicing, keys), strict=True):
            part = Part(score, slicing, key)
            counts = contents.counts(part)
            figures, remarks = _figures(
                contents.curve(part) if job.curves else counts, job, min_precision
            )
            if not slicing and _ranks_backwards(counts, sizes[key], figures["roc_auc_high"]):
                remarks.append(
                    "positives score lower than negatives, beyond noise. If lower means positive, "
                    f'negate it with {SQL_RECIPES}: --sql "select *, -{score} as negated from ..."'
                )
            for column, name in LOSS_COLUMNS.items() if job.curves else ():
                figures[column] = FIGURES[name].formula(calibration) if calibration else None
            rows.add(part, sizes[key], counts.to_dict(), figures, remarks)

    columns = rows.columns()
    everything = Counts(*(columns[name] for name in ("threshold", *COUNT_COLUMNS)))
    columns |= {name: FIGURES[name].formula(everything) for name in (*RATE_COLUMNS, *SHARE_COLUMNS)}
    first, last = (
        (*NAME_COLUMNS, "threshold", *COUNT_COLUMNS, *RATE_COLUMNS),
        (*SHARE_COLUMNS, *LOSS_COLUMNS),
    )
    order = [*first, *(name for name in columns if name not in last), *last]
    return rows.table({name: columns[name] for name in order if name in columns})


def _ranks_backwards(counts: Counts, rows: int, highest_auc: float | None) -> bool:
    """By the spread that chance gives the ROC AUC of as many unweighted rows."""
    share = float(counts.base_rate()[0])
    if highest_auc is None or not 0 < share < 1:
        return False
    spread = math.sqrt((rows + 1) / (12 * rows**2 * share * (1 - share)))
    return highest_auc < 0.5 - _BEYOND_NOISE * spread


def _figures(
    counts: Counts, job: JobSpec, min_precision: float | None
) -> tuple[dict[str, float | None], list[str]]:
    """The figures of the whole curve, and remarks on them."""
    figures, remarks = areas_of(counts, job.curves), []
    if min_precision is not None:
        best, hidden = counts._best(Goal.of("recall", min_precision, None, None))
        point = (math.nan,) * 3 if best is None else (best.threshold, best.precision, best.recall)
        figures |= zip(BEST_COLUMNS, point, strict=True)
        could_be_better = hidden is not None
        if could_be_better and counts._remedy:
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
        remarks.append(f"{WITHHELD}; {remedy}")
    return figures, remarks

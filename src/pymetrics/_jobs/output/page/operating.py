"""Each model at one threshold, which is chosen on all rows: the one that would ship."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._counts.choosing import Goal
from pymetrics._counts.counts import Counts
from pymetrics._counts.intervals import estimate
from pymetrics._jobs.contents import Contents
from pymetrics._jobs.job import Slicing
from pymetrics._jobs.measuring import measured
from pymetrics._jobs.output.page.grid import PLAIN_HEADINGS, Cell, Grid, figure_cell
from pymetrics._jobs.output.table_rows import COUNT_COLUMNS
from pymetrics._jobs.output.texts import count_text, select
from pymetrics._jobs.slices import as_record

RATES = ("selection_rate", "recall", "fpr", "precision", "f1")


class Operating(NamedTuple):
    """A model's rows of the table, one for each slice, with counts and rates at `threshold`."""

    threshold: float
    is_chosen: bool  # for its precision, and not given
    by_slicing: dict[Slicing, pa.Table]
    inexact: int = 0  # slices whose curve has no point at the threshold


def operating(contents: Contents, table: pa.Table, score: str) -> Operating:
    job, own = contents.job, select(table, score=score)
    given = job.thresholds[score]
    nearest = int(np.abs(np.array(given) - 0.5).argmin())
    own = own.take(np.arange(nearest, len(own), len(given)))
    tables = {slicing: select(own, slice_by=as_record(slicing)) for slicing in [(), *job.by]}
    chosen = own[:1].to_pylist()[0].get("best_threshold")
    if chosen is None or math.isnan(chosen):
        return Operating(given[nearest], False, tables)

    inexact = 0
    for slicing, rows in tables.items():
        runs = []
        for figures in measured(contents, score, slicing, contents.keys(slicing)):
            by_count, is_exact, rates = figures.rates_at(chosen, RATES)
            inexact += int((~is_exact).sum())
            runs.append(dict(zip(COUNT_COLUMNS, by_count, strict=True)))
            for name, rate in rates.items():
                runs[-1][name] = rate.value
                if job.intervals:
                    _, low, high, _ = estimate(rate, job.level)
                    runs[-1] |= {f"{name}_ci_low": low, f"{name}_ci_high": high}
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        columns |= {name: np.hstack([r[name] for r in runs]) for name in (runs or [{}])[0]}
        tables[slicing] = pa.table(columns)
    return Operating(chosen, True, tables, inexact)


def threshold_cell(threshold: float, rule: str = "") -> Cell:
    """Few digits, and below them all."""
    digits = 3 + (max(-math.floor(math.log10(1 - threshold)) - 2, 0) if 0.9 < threshold < 1 else 0)
    short = f"{threshold:.{digits}g}" if abs(threshold) < 100 else f"{threshold:.5g}"
    return Cell(f"{rule}{short}", note="" if float(short) == threshold else repr(threshold))


def operating_grid(
    contents: Contents, models: Sequence[Operating], finest: Sequence[Counts]
) -> Grid:
    job, rows = contents.job, []
    rule = "score \u2265 " if job.inclusive else "score > "
    for score, model, counts in zip(job.scores, models, finest, strict=True):
        [row] = model.by_slicing[()].to_pylist()
        cells = [
            Cell(score),
            threshold_cell(model.threshold, rule),
            Cell(count_text(row["tp"] + row["fp"])),
        ]
        cells += [figure_cell(row, name) for name in RATES]
        if job.curves:
            best, hidden = counts._best(Goal.of("f1", None, None, None))
            text = "-" if best is None else f"{best.value:.4f}" + " or more" * (hidden is not None)
            cells += [Cell(text), Cell("-") if best is None else threshold_cell(best.threshold)]
        rows.append(cells)
    flagged = "rows flagged" if job.weight is None else "weight flagged"
    headings = ["model", "positive if", flagged, *map(PLAIN_HEADINGS.__getitem__, RATES)]
    return Grid(headings + ["its best F1", "at threshold"] * job.curves, rows, len(rows))

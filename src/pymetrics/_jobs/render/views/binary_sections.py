"""What only the page of a binary job shows."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pymetrics._jobs.render.grid import (
    MOST_ROWS,
    floats,
    full_heading,
    grid_of,
    slice_cell,
    value_cell,
)
from pymetrics._jobs.render.parts import Cell, Grid, Section
from pymetrics._jobs.render.texts import Row, count_text, level_text, select
from pymetrics._jobs.render.views.base import Headline
from pymetrics._jobs.render.views.binary_plots import curve_plots, reliability_plots
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.binary.thresholds import finest
from pymetrics._jobs.tasks.measuring import CALIBRATION
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.text import counted
from pymetrics._stats.gaps import gap_interval

_AUDITED = ("selection_rate", "recall", "fpr")
_RATES = (*_AUDITED, "precision", "f1")
_LEAST_ROWS = 30  # behind a rate, for its slice to count in a gap


def sections(
    task: Task,
    state: JobState,
    table: pa.Table,
    rows: Sequence[Headline],
    min_precision: float | None,
) -> list[Section]:
    models = [Slices(state, model) for model in task.job.models]
    curves = [own[finest(own)].result() for own in models]
    calibrations = [own[CALIBRATION].result() if own.has(CALIBRATION) else None for own in models]
    plots = curve_plots(curves, task.job.curves) + reliability_plots(calibrations, state.rows)
    totals = [own[()].to_pylist()[0] for own in rows]
    text = _about_thresholds(task, totals, min_precision)
    tables = (table for own in rows for table in own.values() if "is_exact" in table.column_names)
    if not all(table["is_exact"].to_numpy().all() for table in tables):
        text += " Where a slice's curve has no point there, they are at its nearest."
    return [
        Section("", plots=plots),
        Section("At the threshold", text, _operating_grid(task, totals, curves)),
        *(_given_thresholds(task, select(table, score=m, slice_by="")) for m in task.job.models),
    ]


def _about_thresholds(task: Task, totals: Sequence[Row], min_precision: float | None) -> str:
    job, sentences = task.job, []
    unchosen = [row["score"] for row in totals if "is_exact" not in row]
    if min_precision is not None:
        holds = (
            f", which it keeps on new rows with {level_text(task)} confidence."
            if job.intervals
            else " on these very rows. New rows may fall short; --intervals chooses one that holds."
        )
        sentences.append(
            "Each threshold is the one with the most recall at a precision of "
            f"{min_precision:g} or more{holds}"
        )
        if unchosen:
            sentences.append(
                f"None is known for {', '.join(unchosen)}, where the given one stands in."
            )
    if len(unchosen) == len(job.unthresholded) == len(totals) > 1:
        fairer = "; each one's best F1 is the fairer measure" if job.curves else ""
        sentences.append(
            "The threshold 0.5 is only the default. Rates there say how well it suits each model, "
            f"and not which is better{fairer}."
        )
    return " ".join([*sentences, "All other rates on this page are at these thresholds."])


def _operating_grid(task: Task, totals: Sequence[Row], curves: Sequence[Counts]) -> Grid:
    job, rows = task.job, []
    rule = "score \u2265 " if job.inclusive else "score > "
    for row, counts in zip(totals, curves, strict=True):
        cells = [Cell(row["score"]), _threshold_cell(row["threshold"], rule)]
        cells += [
            Cell(count_text(row["tp"] + row["fp"])),
            *(value_cell(task, row, n) for n in _RATES),
        ]
        if job.curves:
            best, hidden = counts._best(Goal.of("f1", None, None, None))
            text = (
                "-" if best is None else f"{best.value:.4f}{'' if hidden is None else ' or more'}"
            )
            cells += [Cell(text), Cell("-") if best is None else _threshold_cell(best.threshold)]
        rows.append(cells)
    flagged = "rows flagged" if job.weight is None else "weight flagged"
    headings = ["model", "positive if", flagged, *(full_heading(task, name) for name in _RATES)]
    return Grid(
        [*headings, *(["its best F1", "at threshold"] if job.curves else [])], rows, len(rows)
    )


def _given_thresholds(task: Task, table: pa.Table) -> Section:
    rows = table.take(np.arange(0, len(table), math.ceil(len(table) / MOST_ROWS))).to_pylist()
    names = [_threshold_cell(row["threshold"]) for row in rows]
    grid = grid_of(task, "threshold", names, rows, [*COLUMNS, "precision", "recall", "f1"])
    shown = f", of which {len(rows)} are shown" if len(rows) < len(table) else ""
    title = f"Counts of {rows[0]['score']} at {counted(len(table), 'given threshold')}{shown}"
    return Section(title, grid=grid, kind="folded")


def _threshold_cell(threshold: float, rule: str = "") -> Cell:
    """Few digits, and below them all."""
    digits = 3 + (max(-math.floor(math.log10(1 - threshold)) - 2, 0) if 0.9 < threshold < 1 else 0)
    short = f"{threshold:.{digits}g}" if abs(threshold) < 100 else f"{threshold:.5g}"
    return Cell(f"{rule}{short}", note="" if float(short) == threshold else repr(threshold))


def gap_sections(task: Task, tables: Sequence[pa.Table]) -> list[Section]:
    title, gaps = "The largest gaps between slices", _gaps(task, tables)
    if not gaps.rows:
        return [Section(title, "No two slices have enough rows to judge.", level=3)]
    text = (
        f"Among the slices with at least {_LEAST_ROWS} rows behind the rate. Chance alone makes "
        "some gap, the more so the more slices there are."
        + (" Each gap's interval allows for that." if task.job.intervals else "")
    )
    return [Section(title, text, gaps, level=3)]


def _gaps(task: Task, tables: Sequence[pa.Table]) -> Grid:
    job, rows = task.job, []
    for name in _AUDITED:
        for model, table in zip(job.models, tables, strict=True):
            counts, values = (
                np.array([floats(table, c) for c in COLUMNS]),
                floats(table, name),
            )
            behind = np.dot(task.metric(name).denominator or (), counts) / counts.sum(axis=0)
            is_large = np.rint(behind * table["rows"].to_numpy()) >= _LEAST_ROWS
            if job.intervals:
                is_large &= ~np.isnan(floats(table, f"{name}_ci_low"))
            if len(large := np.flatnonzero(is_large)) < 2:
                continue
            ends = table.take(large[np.argsort(values[large], kind="stable")[[0, -1]]]).to_pylist()
            cells = [
                Cell(full_heading(task, name)),
                Cell(model, kind="name"),
                Cell(f"{np.ptp(values[large]):.4f}", note=_gap_text(task, ends, name, len(large))),
            ]
            for row in ends:
                cells += [
                    slice_cell(row)._replace(kind="name"),
                    value_cell(task, row, name),
                ]
            rows.append([*cells, Cell(f"{len(large):,} of {len(table):,}")])
    headings = ["rate", "model", "largest gap", "lowest in", "at", "highest in", "at"]
    return Grid([*headings, "slices judged"], rows, len(rows))


def _gap_text(task: Task, ends: Sequence[Row], name: str, slices: int) -> str:
    if not task.job.intervals:
        return ""
    sides = np.array([[row[name + end] for end in ("", "_ci_low", "_ci_high")] for row in ends])
    return "[{:.3f}, {:.3f}]".format(*gap_interval(sides[0], sides[1], slices, task.job.level))

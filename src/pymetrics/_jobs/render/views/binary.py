"""What only the page of a binary job shows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.render.blocks import Block, Cell, Grid, Line, Plots, Section
from pymetrics._jobs.render.grids import PAGE_ROWS, Row, grid_of, heading, value_cell
from pymetrics._jobs.render.texts import count_text, level_text
from pymetrics._jobs.render.views.base import View, floats, slice_cell
from pymetrics._jobs.render.views.binary_plots import curve_plots, reliability_plots
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.measuring import CALIBRATION
from pymetrics._jobs.tasks.results import runs
from pymetrics._jobs.tasks.thresholds import cost_metric, finest, rates_at
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import names_from
from pymetrics._results.text import counted
from pymetrics._stats.gaps import gap_interval
from pymetrics._stats.intervals import estimate

_AUDITED = ("selection_rate", "recall", "fpr")
_RATES = (*_AUDITED, "precision", "f1")
_COUNTS = {
    "tp": "true positives",
    "fp": "false positives",
    "fn": "false negatives",
    "tn": "true negatives",
}
_LEAST_ROWS = 30  # behind a rate, for its slice to count in a gap


class BinaryView(View):
    """Each model is at one threshold, which is chosen on all rows: the one that would ship."""

    def row_for_each_slice(self, model: str, slicing: Slicing) -> pa.Table:
        """At the best threshold if there is one, and else at the given one nearest 0.5.

        At the best one, `is_exact` says whether a slice's curve has a point there.
        """
        task, job, rows = self.task, self.job, self.parts[model, slicing]
        if len(given := np.array(job.thresholds[model])) > 1:
            rows = rows.take(np.arange(np.abs(given - 0.5).argmin(), len(rows), len(given)))
        chosen = self.parts[model, ()][:1].to_pylist()[0].get("best_threshold")
        if chosen is None or math.isnan(chosen):
            return rows

        metrics = [task.metric(n) for n in names_from("threshold") if n in rows.column_names]
        if "cost" in rows.column_names:
            metrics += filter(None, [cost_metric(job)])
        parts: list[dict[str, Array]] = []
        for slices in runs(task, self.state, model, slicing):
            counts, is_exact, rates = rates_at(slices, chosen, metrics)
            part = dict(zip(COLUMNS, counts, strict=True), is_exact=is_exact)
            part["threshold"] = np.full(len(is_exact), chosen)
            for metric, rate in zip(metrics, rates, strict=True):
                part[metric.name] = rate.value
                if job.intervals:
                    _, low, high, _ = estimate(rate, job.level)
                    part |= {f"{metric.name}_ci_low": low, f"{metric.name}_ci_high": high}
            parts.append(part)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        columns |= {name: np.hstack([part[name] for part in parts]) for name in (parts or [{}])[0]}
        return pa.table(columns)

    def on_all_rows(self) -> Iterator[Block]:
        task, job = self.task, self.job
        models = [Slices(self.state, model) for model in job.models]
        curves = [model[finest(model)].result() for model in models]
        calibrations = [m[CALIBRATION].result() if m.has(CALIBRATION) else None for m in models]
        plots = curve_plots(curves, job.curves) + reliability_plots(calibrations, self.state.rows)
        yield Plots(plots, job.models)
        text = _about_thresholds(task, self.totals, self.min_precision)
        tables = (t for ts in self.by_slice.values() for t in ts if "is_exact" in t.column_names)
        if not all(table["is_exact"].to_numpy().all() for table in tables):
            text += " Where a slice's curve has no point there, they are at its nearest."
        lines = [_at_threshold(task, *model) for model in zip(self.totals, curves, strict=True)]
        yield Section("At the threshold", [text, Grid.of(lines)])
        yield from (_given_thresholds(task, self.parts[model, ()]) for model in job.models)

    def below_slices(self, slicing: Slicing) -> Iterator[Block]:
        title = "The largest gaps between slices"
        if not (lines := list(_gaps(self.task, slicing, self.by_slice[slicing]))):
            yield Section(title, ["No two slices have enough rows to judge."], level=3)
            return
        text = (
            f"Among the slices with at least {_LEAST_ROWS} rows behind the rate. Chance alone "
            "makes some gap, the more so the more slices there are."
            + (" Each gap's interval allows for that." if self.job.intervals else "")
        )
        headings = {name: "at" if name in ("lowest", "highest") else name for name in lines[0]}
        yield Section(title, [text, Grid(headings, lines)], level=3)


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


def _at_threshold(task: Task, row: Row, curve: Counts) -> Line:
    job, rule = task.job, "score \u2265 " if task.job.inclusive else "score > "
    flagged = "rows flagged" if job.weight is None else "weight flagged"
    line = {
        "model": Cell(row["score"]),
        "positive if": _threshold_cell(row["threshold"], rule),
        flagged: Cell(count_text(row["tp"] + row["fp"])),
        **{heading(task, name): value_cell(task, row, name) for name in _RATES},
    }
    if job.curves:
        best, hidden = curve._best(Goal.of("f1", None, None, None))
        text = "-" if best is None else f"{best.value:.4f}{'' if hidden is None else ' or more'}"
        line["its best F1"] = Cell(text)
        line["at threshold"] = Cell("-") if best is None else _threshold_cell(best.threshold)
    return line


def _given_thresholds(task: Task, table: pa.Table) -> Section:
    rows = table.take(np.arange(0, len(table), math.ceil(len(table) / PAGE_ROWS))).to_pylist()
    names = [_threshold_cell(row["threshold"]) for row in rows]
    grid = grid_of(task, "threshold", names, rows, [*COLUMNS, "precision", "recall", "f1"])
    grid = grid._replace(headings={**grid.headings, **_COUNTS})
    shown = f", of which {len(rows)} are shown" if len(rows) < len(table) else ""
    title = f"Counts of {rows[0]['score']} at {counted(len(table), 'given threshold')}{shown}"
    return Section(title, [grid], is_folded=True)


def _threshold_cell(threshold: float, rule: str = "") -> Cell:
    """Few digits, and below them all."""
    digits = 3 + (max(-math.floor(math.log10(1 - threshold)) - 2, 0) if 0.9 < threshold < 1 else 0)
    short = f"{threshold:.{digits}g}" if abs(threshold) < 100 else f"{threshold:.5g}"
    return Cell(f"{rule}{short}", note="" if float(short) == threshold else repr(threshold))


def _gaps(task: Task, slicing: Slicing, tables: Sequence[pa.Table]) -> Iterator[Line]:
    for name in _AUDITED:
        for model, table in zip(task.job.models, tables, strict=True):
            counts, values = np.array([floats(table, c) for c in COLUMNS]), floats(table, name)
            behind = np.dot(task.metric(name).denominator or (), counts) / counts.sum(axis=0)
            is_large = np.rint(behind * table["rows"].to_numpy()) >= _LEAST_ROWS
            if task.job.intervals:
                is_large &= ~np.isnan(floats(table, f"{name}_ci_low"))
            if len(large := np.flatnonzero(is_large)) < 2:
                continue
            ends = table.take(large[np.argsort(values[large], kind="stable")[[0, -1]]]).to_pylist()
            gap, interval = np.ptp(values[large]), _gap_text(task, ends, name, len(large))
            line = {
                "rate": Cell(heading(task, name)),
                "model": Cell(model, kind="name"),
                "largest gap": Cell(f"{gap:.4f}", note=interval),
            }
            for end, row in zip(("lowest", "highest"), ends, strict=True):
                line[f"{end} in"] = slice_cell(slicing, row)._replace(kind="name")
                line[end] = value_cell(task, row, name)
            yield {**line, "slices judged": Cell(f"{len(large):,} of {len(table):,}")}


def _gap_text(task: Task, ends: Sequence[Row], name: str, slices: int) -> str:
    if not task.job.intervals:
        return ""
    sides = np.array([[row[name + end] for end in ("", "_ci_low", "_ci_high")] for row in ends])
    return "[{:.3f}, {:.3f}]".format(*gap_interval(sides[0], sides[1], slices, task.job.level))

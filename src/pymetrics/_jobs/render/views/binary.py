"""What only the page of a binary job shows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from pymetrics._jobs.analysis.findings import AUDITED, Finding
from pymetrics._jobs.analysis.texts import count_text, level_text
from pymetrics._jobs.document.blocks import Block, Cell, Grid, Line, Plot, Plots, Section
from pymetrics._jobs.render.grids import PAGE_ROWS, Row, grid_of, heading, value_cell
from pymetrics._jobs.render.page.plots import Axis, Polyline, Trace, plot_of
from pymetrics._jobs.render.views.base import View, slice_cell
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.measuring import CALIBRATION
from pymetrics._jobs.tasks.thresholds import finest
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.calibration import Calibration
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.text import counted

_RATES = (*AUDITED, "precision", "f1")
_COUNTS = {
    "tp": "true positives",
    "fp": "false positives",
    "fn": "false negatives",
    "tn": "true negatives",
}
_LEAST_ROWS, _MOST_DOTS = 50, 25  # of a reliability diagram, whose dots would else be noise


class BinaryView(View):
    """Each model is at one threshold, which is chosen on all rows: the one that would ship."""

    def on_all_rows(self) -> Iterator[Block]:
        task, job = self.task, self.job
        models = [Slices(self.state, model) for model in job.models]
        curves = [model[finest(model)].result() for model in models]
        calibrations = [m[CALIBRATION].result() if m.has(CALIBRATION) else None for m in models]
        plots = _curve_plots(curves, job.curves) + _reliability_plots(calibrations, self.state.rows)
        yield Plots(plots, job.models)
        text = _about_thresholds(task, self.totals, self.min_precision)
        tables = (t for ts in self.by_slice.values() for t in ts if "is_exact" in t.column_names)
        if not all(table["is_exact"].to_numpy().all() for table in tables):
            text += " Where a slice's curve has no point there, they are at its nearest."
        lines = [_at_threshold(task, *model) for model in zip(self.totals, curves, strict=True)]
        yield Section("At the threshold", [text, Grid.of(lines)])
        yield from (_given_thresholds(task, self.parts[model, ()]) for model in job.models)

    def below_slices(self, slicing: Slicing) -> Iterator[Block]:
        gaps = [f for f in self.findings if f.slicing == slicing and f.metric.name in AUDITED]
        gaps.sort(key=lambda gap: (AUDITED.index(gap.metric.name), gap.model))
        title = "The largest gaps between slices"
        if not (lines := [_gap_line(self.task, gap) for gap in gaps]):
            yield Section(title, ["No two slices have enough rows to judge."], is_folded=True)
            return
        text = (
            "Among the slices with enough rows behind the rate. Chance alone "
            "makes some gap, the more so the more slices there are."
            + (" Each gap's interval allows for that." if self.job.intervals else "")
        )
        headings = {name: "at" if name in ("lowest", "highest") else name for name in lines[0]}
        is_clear = any(gap.is_clear for gap in gaps)
        yield Section(title, [text, Grid(headings, lines)], level=3, is_folded=not is_clear)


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


def _gap_line(task: Task, gap: Finding) -> Line:
    interval = "[{:.3f}, {:.3f}]".format(*gap.interval) if gap.interval else ""
    line = {
        "rate": Cell(gap.metric.label),
        "model": Cell(gap.model, kind="name"),
        "gap": Cell(f"{np.ptp(gap.values):.4f}", note=interval),
    }
    for end, row in zip(("lowest", "highest"), gap.ends, strict=True):
        line[f"{end} in"] = slice_cell(gap.slicing, row)._replace(kind="name")
        line[end] = value_cell(task, row, gap.metric.name)
    return {**line, "slices judged": Cell(f"{len(gap.judged):,} of {gap.slices:,}")}


def _curve_plots(finest: Sequence[Counts], is_curve: bool) -> list[Plot]:
    """ROC, precision against recall, and F1 against the threshold."""
    roc, precise, by_threshold = [], [], []
    kind = "line" if is_curve else "dots"
    for model, counts in enumerate(finest):
        order = np.argsort(counts.thresholds, kind="stable")[::-1]
        precision, recall = counts.precision()[order], counts.recall()[order]
        pr, f1 = (recall, precision), (counts.thresholds[order][::-1], counts.f1()[order][::-1])
        if is_curve:
            # Steps, as the metrics are defined: a straight line would overstate the precision.
            pr = np.append(0, recall).repeat(2)[1:-1], precision.repeat(2)
            f1 = _steps(f1, counts.inclusive)
        roc.append(Trace(model, kind, (counts.fpr()[order], recall)))
        precise.append(Trace(model, kind, pr))
        by_threshold.append(Trace(model, kind, f1))
    thresholds = np.concatenate([counts.thresholds for counts in finest])
    finite = thresholds[np.isfinite(thresholds)]
    across = Axis.around("threshold", *((finite.min(), finite.max()) if len(finite) else ()))
    recalls = Axis.around("recall")
    return [
        plot_of("ROC curve", Axis.around("false positive rate"), recalls, roc, diagonal=True),
        plot_of("Precision-recall curve", recalls, Axis.around("precision"), precise),
        plot_of("F1 at each threshold", across, Axis.around("F1"), by_threshold),
    ]


def _steps(line: Polyline, inclusive: bool) -> Polyline:
    """A rate holds up to the next threshold under `>`, and from the one before under `>=`."""
    x, y = line[0].repeat(2), line[1].repeat(2)
    return (x[:-1], y[1:]) if inclusive else (x[1:], y[:-1])


def _reliability_plots(calibrations: Sequence[Calibration | None], rows: int) -> list[Plot]:
    """One, or none if no model gives probabilities."""
    lines = {at: _pooled_bins(bins, rows) for at, bins in enumerate(calibrations) if bins and rows}
    if not lines:
        return []
    top = max(float(np.max(line)) for line in lines.values()) or 1
    traces = [
        Trace(model, kind, line) for model, line in lines.items() for kind in ("line", "dots")
    ]
    axes = Axis.around("predicted probability", 0, top), Axis.around("observed rate", 0, top)
    return [plot_of("Calibration", *axes, traces, True)]


def _pooled_bins(calibration: Calibration, rows: int) -> Polyline:
    bins = calibration.to_dict()
    weight = bins["weight"]
    dots = np.clip(rows // _LEAST_ROWS, 1, _MOST_DOTS)
    pools = ((weight.cumsum() - weight / 2) / weight.sum() * dots).astype(int)
    total = np.bincount(pools, weight)
    predicted, observed = (
        np.bincount(pools, np.nan_to_num(bins[name]) * weight)[total > 0] / total[total > 0]
        for name in ("predicted", "observed")
    )
    return predicted, observed

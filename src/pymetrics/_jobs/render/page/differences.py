"""A comparison as a verdict, and as dots with whiskers."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pymetrics._jobs.analysis.comparison import BETTER, WORSE
from pymetrics._jobs.analysis.results import Candidate
from pymetrics._jobs.render import texts
from pymetrics._jobs.render.grid import MOST_ROWS
from pymetrics._jobs.render.parts import Cell, Grid, Section, Whisker
from pymetrics._jobs.render.texts import Row
from pymetrics._jobs.tasks.base import Task

_SHORT_LISTING = 6


def difference_sections(task: Task, candidate: Candidate) -> list[Section]:
    verdict = candidate.verdict
    if not candidate.totals:
        return []
    level, baseline = texts.level_text(task), str(task.job.baseline)
    headings = [baseline, verdict.score, "difference", f"{level} interval"]
    headings += ["lower \u2190 \u2192 higher", "verdict"]

    def named(row: Row) -> Cell:
        where = f" in {texts.slice_of_row(row)}" if row["slice_by"] else ""
        return Cell(texts.metric_name(task, row) + where)

    rows = candidate.totals
    text = (
        f"The dot is the difference, and the whisker its {level} confidence interval. The upright "
        "line is no difference. Each metric has its own scale."
    )
    if len(rows) > MOST_ROWS:
        text += f" Only the first {MOST_ROWS} are shown."
    cells = [[named(row), *_cells(task, row, _span([row]))] for row in rows[:MOST_ROWS]]
    grid = Grid(["metric", *headings], cells, len(rows))
    found = [Section(f"How {verdict.score} differs from {baseline}", text, grid)]
    slices = candidate.slices
    # A long listing scrolls, so those that matter most also stand in the open.
    worse = texts.select(slices, verdict=WORSE) if len(slices) > _SHORT_LISTING else slices[:0]
    if rows := [*worse[:MOST_ROWS].to_pylist(), *candidate.other_losses][:MOST_ROWS]:
        spans = {
            name: _span([r for r in rows if r["metric"] == name])
            for name in {r["metric"] for r in rows}
        }
        cells = [[named(row), *_cells(task, row, spans[row["metric"]])] for row in rows]
        grid = Grid(["metric", *headings], cells, len(worse) + len(candidate.other_losses))
        text = f"Only the first {MOST_ROWS} are shown." if grid.total > MOST_ROWS else ""
        found.append(Section("Where it is worse", text, grid, level=3))
    if not (rows := slices[:MOST_ROWS].to_pylist()):
        return found
    span = _span(rows)
    cells = [
        [Cell(texts.slice_of_row(r)), Cell(f"{r['rows']:,}"), *_cells(task, r, span)] for r in rows
    ]
    grid = Grid(["slice", "rows", *headings], cells, len(slices), "clear differences first")
    title = f"In each slice, by {texts.metric_name(task, candidate.totals[0])}"
    text = "Among many slices, some whiskers miss the line by chance. The verdicts allow for that."
    return [*found, Section(title, text, grid, "listing", level=3)]


def _span(rows: Sequence[Row]) -> tuple[float, float]:
    """Holds 0 and every clear interval. A few far wider ones are cut, lest they dwarf the rest."""
    ends = np.array(
        [[row["ci_low"], row["ci_high"]] for row in rows if math.isfinite(row["ci_low"])]
    )
    if not len(ends):
        return -1, 1
    clear = [
        row[end]
        for row in rows
        if row["verdict"] in (BETTER, WORSE)
        for end in ("ci_low", "ci_high")
    ]
    usual = 2 * np.median(ends, axis=0) + np.array([-1, 1]) * np.median(np.diff(ends))
    low, high = min(0, max(ends.min(), usual[0]), *clear), max(0, min(ends.max(), usual[1]), *clear)
    margin = (high - low) / 20 or 1
    return low - margin, high + margin


def _cells(task: Task, row: Row, span: tuple[float, float]) -> list[Cell]:
    value, baseline, change, interval = texts.change_texts(row)
    places = np.array([row["ci_low"], row["difference"], row["ci_high"], 0])
    whisker = Whisker(
        *np.round(100 * (places - span[0]) / (span[1] - span[0]), 1).clip(-9, 109).tolist()
    )
    kind = row["verdict"].replace(" ", "-")
    return [
        *map(Cell, (baseline, value, change, interval)),
        Cell("", kind=f"whisker {kind}", whisker=None if math.isnan(whisker.low) else whisker),
        Cell(
            texts.verdict_text(task, row),
            kind=f"name {kind}",
            title=f"adjusted p: {texts.p_value_text(row['p_adjusted'])}",
        ),
    ]

"""A candidate's differences, as dots with whiskers."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pymetrics._jobs.analysis import texts
from pymetrics._jobs.analysis.comparison import BETTER, WORSE
from pymetrics._jobs.analysis.results import Candidate
from pymetrics._jobs.analysis.rows import ComparedRow, differences_in
from pymetrics._jobs.document.blocks import Block, Cell, Grid, Section
from pymetrics._jobs.render import differences
from pymetrics._jobs.render.differences import NUMBERS, difference_headings, difference_line, tone
from pymetrics._jobs.render.grids import PAGE_ROWS, PICTURE_ROWS
from pymetrics._jobs.render.page.over_time import over_time
from pymetrics._jobs.render.views.base import View

_CUT = f" Only the first {PAGE_ROWS} are shown."


def all_differences(view: View, candidate: Candidate) -> tuple[list[Block], ...]:
    """What the first screen shows, where it is worse, and the rest."""
    pair, totals, task = candidate.pair, candidate.totals[:PAGE_ROWS], view.task
    if not totals:
        return [], [], []
    slices = differences_in(candidate.slices[:PAGE_ROWS], pair)
    losses = [row for row in candidate.losses if row.where.slicing or row.class_name is not None]
    shown = [*totals, *slices, *losses[:PAGE_ROWS]]
    reaches = {name: _reach(shown, name) for name in {row.metric.name for row in shown}}

    def whisker(row: ComparedRow) -> Cell:
        """Zero is in the middle, and a metric has one scale in all of these tables."""
        reach = reaches[row.metric.name]
        return Cell.of_whisker([-reach, reach], [row.ci_low, row.change, row.ci_high, 0], tone(row))

    def grid(keys: list[str], rows: Sequence[ComparedRow]) -> Grid:
        lines = [{**difference_line(task, row), "whisker": whisker(row)} for row in rows]
        names = {"baseline": pair.old_model, "value": pair.model}
        headings = difference_headings(task, [*keys, *NUMBERS, "whisker", "verdict"], names)
        return Grid(headings, lines, [["rows", "baseline", "value", "interval"]])

    legend = (
        f"The dot is the difference, and the whisker its {texts.level_text(task)} confidence "
        "interval. The upright line is no difference. Each metric has its own scale."
    )
    text = legend + _CUT * (len(candidate.totals) > PAGE_ROWS)
    title = f"How {pair.model} differs from {pair.old_model}"
    overall = Section(title, [grid(["metric"], totals), text])

    text = "Each loss is beyond noise and its margin, and does not just repeat one on all rows."
    text += _CUT * (len(losses) > PAGE_ROWS)
    table = grid(["slice", "metric"], differences.dates_in_order(pair.new, losses[:PAGE_ROWS]))
    worse: list[Block] = [Section(differences.losses_title(losses), [table, text])] * bool(losses)

    text = (
        f"{texts.share_text(len(slices), len(candidate.slices), 'slice')}, clear differences "
        "first. Among many slices, some whiskers miss the line by chance. The verdicts allow for "
        "that."
    )
    title, table = f"by {texts.metric_name(task, totals[0])}", grid(["slice", "rows"], slices)
    listing = Section("", [text, table], is_searchable=True)
    rest: list[Block] = [Section(f"Each slice, {title}", [listing], is_folded=True)] * bool(slices)

    parts = [row for row in slices if row.where.slicing == (task.job.mean_over,)]
    if parts and not losses:
        table = grid(["slice", "metric"], [totals[0], *parts][:PICTURE_ROWS])
        return [table, legend], worse, [overall, *rest]
    if not losses or losses[0] is not candidate.losses[0]:
        return [overall], worse, rest
    if chart := _chart_of_loss(view, pair.model, losses):
        return [grid(["slice", "metric"], totals[:1]), *chart], worse, [overall, *rest]
    alike = [row for row in (*totals, *slices) if _is_beside(row, losses[0])]
    table = grid(["slice", "metric"], [totals[0], losses[0], *alike][:PICTURE_ROWS])
    return [table, legend], worse, [overall, *rest]


def _chart_of_loss(view: View, model: str, losses: Sequence[ComparedRow]) -> list[Block]:
    """If the largest is on a date, and at the threshold of the page's charts."""
    loss, slicing = losses[0], losses[0].where.slicing
    total = view.totals[view.job.models.index(model)]
    is_charted = loss.metric.name in total and loss.threshold in (None, total.get("threshold"))
    if len(slicing) != 1 or not is_charted:
        return []
    dates = [row.where.key for row in losses if row.where.slicing == slicing]
    return over_time(view, slicing, [loss.metric.name], dates)


def _is_beside(row: ComparedRow, loss: ComparedRow) -> bool:
    """Whether it is the same metric in another slice of that slicing, or for another class."""
    if row.metric.name != loss.metric.name or row.where.slicing != loss.where.slicing:
        return False
    return row.class_name not in (None, loss.class_name) or row.where != loss.where


def _reach(rows: Sequence[ComparedRow], metric: str) -> float:
    """Holds every clear interval. A few far wider ones are cut, lest they dwarf the rest."""
    rows = [r for r in rows if r.metric.name == metric and math.isfinite(r.ci_high - r.ci_low)]
    if not (ends := [max(-row.ci_low, row.ci_high) for row in rows]):
        return 1
    clear = [end for end, row in zip(ends, rows, strict=True) if row.verdict in (BETTER, WORSE)]
    return max([min(max(ends), 3 * float(np.median(ends))), *clear]) or 1

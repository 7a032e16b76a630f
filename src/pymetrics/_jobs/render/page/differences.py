"""All of a candidate's differences, as dots with whiskers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pymetrics._jobs.analysis.comparison import BETTER, WORSE
from pymetrics._jobs.analysis.results import Candidate
from pymetrics._jobs.analysis.rows import Difference, differences_in, select
from pymetrics._jobs.render import texts
from pymetrics._jobs.render.blocks import Cell, Grid, Section, Whisker
from pymetrics._jobs.render.differences import NUMBERS, difference_headings, difference_line, tone
from pymetrics._jobs.render.grids import PAGE_ROWS

Span = tuple[float, float]  # the differences at the two ends of a whisker's cell

_SHORT_LISTING = 6


def all_differences(candidate: Candidate) -> Iterator[Section]:
    pair, totals, slices = candidate.pair, candidate.totals, candidate.slices
    if not totals:
        return
    task, names = pair.tasks[0], {"baseline": pair.old_model, "value": pair.model}
    cut = f"Only the first {PAGE_ROWS} are shown."

    def grid(
        keys: list[str], rows: Sequence[Difference], span: Callable[[Difference], Span]
    ) -> Grid:
        lines = [
            {**difference_line(task, row), "whisker": _whisker(row, span(row))}
            for row in rows[:PAGE_ROWS]
        ]
        columns = [*keys, *NUMBERS, "whisker", "verdict"]
        return Grid(difference_headings(task, columns, names), lines)

    text = (
        f"The dot is the difference, and the whisker its {texts.level_text(task)} confidence "
        "interval. The upright line is no difference. Each metric has its own scale."
    )
    text += f" {cut}" if len(totals) > PAGE_ROWS else ""
    title = f"How {pair.model} differs from {pair.old_model}"
    yield Section(title, [text, grid(["metric"], totals, lambda row: _span([row]))])

    # A long listing scrolls, so those that matter most also stand in the open.
    worse = select(slices, verdict=WORSE) if len(slices) > _SHORT_LISTING else slices[:0]
    losses = [  # the baseline's threshold in the deciding metric is named above
        row._replace(baseline_threshold=row.threshold)
        for row in differences_in(worse[:PAGE_ROWS], pair)
    ]
    if losses := [*losses, *candidate.other_losses][:PAGE_ROWS]:
        spans = {
            name: _span([row for row in losses if row.metric.name == name])
            for name in {row.metric.name for row in losses}
        }
        text = cut if len(worse) + len(candidate.other_losses) > PAGE_ROWS else ""
        table = grid(["metric in slice"], losses, lambda row: spans[row.metric.name])
        yield Section("Where it is worse", [text, table], level=3)

    if rows := differences_in(slices[:PAGE_ROWS], pair):
        text = (
            f"{texts.share_text(len(rows), len(slices), 'slice')}, clear differences first. Among "
            "many slices, some whiskers miss the line by chance. The verdicts allow for that."
        )
        title, shared = f"In each slice, by {texts.metric_name(task, totals[0])}", _span(rows)
        table = grid(["slice", "rows"], rows, lambda _: shared)
        yield Section(title, [text, table], level=3, is_searchable=True)


def _span(rows: Sequence[Difference]) -> Span:
    """Holds 0 and every clear interval. A few far wider ones are cut, lest they dwarf the rest."""
    ends = np.array([[row.ci_low, row.ci_high] for row in rows if math.isfinite(row.ci_low)])
    if not len(ends):
        return -1, 1
    clear = [end for r in rows if r.verdict in (BETTER, WORSE) for end in (r.ci_low, r.ci_high)]
    usual = 2 * np.median(ends, axis=0) + np.array([-1, 1]) * np.median(np.diff(ends))
    low, high = min(0, max(ends.min(), usual[0]), *clear), max(0, min(ends.max(), usual[1]), *clear)
    margin = (high - low) / 20 or 1
    return low - margin, high + margin


def _whisker(row: Difference, span: Span) -> Cell:
    places = np.array([row.ci_low, row.change, row.ci_high, 0])
    percents = np.round(100 * (places - span[0]) / (span[1] - span[0]), 1).clip(-9, 109)
    whisker = None if math.isnan(percents[0]) else Whisker(*percents.tolist())
    return Cell("", kind=f"whisker {tone(row)}", whisker=whisker)

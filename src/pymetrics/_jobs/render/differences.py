"""A difference from the baseline as a line of any output, and the chief ones for a screen."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.analysis import texts
from pymetrics._jobs.analysis.by_slice import is_by_date
from pymetrics._jobs.analysis.comparison import EQUIVALENT, IDENTICAL, TOO_FEW, UNCLEAR, WORSE
from pymetrics._jobs.analysis.results import Candidate
from pymetrics._jobs.analysis.rows import KEY, ComparedRow, differences_in, select
from pymetrics._jobs.document.blocks import Cell, Grid, Line, Section
from pymetrics._jobs.render.grids import SCREEN_ROWS
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._results.text import counted, listed
from pymetrics._runtime.escaping import shortened

_UNDECIDED = (UNCLEAR, EQUIVALENT, IDENTICAL, TOO_FEW)
NUMBERS = ("baseline", "value", "difference", "interval")


def chief_differences(candidate: Candidate) -> Iterator[Section]:
    """Every metric on all rows, and then each slice once. Those without a side loss are folded."""
    pair, task, totals = candidate.pair, candidate.pair.tasks[0], candidate.totals
    whose = f"{shortened(pair.model)}: " if len(task.job.candidates) > 1 else ""
    names = {"baseline": shortened(pair.old_model, 14), "value": shortened(pair.model, 14)}

    def section(
        title: str, keys: list[str], shown: Sequence[ComparedRow], verdicts: list[str], spare: str
    ) -> Section:
        """`verdicts` has that of every row, shown or not."""
        headings = difference_headings(task, [*keys, *NUMBERS, "p"], names)
        lines = [difference_line(task, row) for row in dates_in_order(pair.new, shown)]
        rest = Counter(verdicts) - Counter(row.verdict for row in shown)
        more = [f"{count:,} {verdict}" for verdict, count in rest.items()]
        footnotes = [f"Not shown: {listed(more, most=len(more))}."] if more else []
        title = f"{whose}{title}" if whose else title[0].upper() + title[1:]
        return Section(title, [Grid(headings, lines, [["p"], [spare]]), *footnotes])

    if totals:
        title = texts.overall_text(pair.new, counted(totals[0].rows, "row"))
        verdicts = [row.verdict for row in totals]
        yield section(title, ["metric", "verdict"], _fewer_totals(totals), verdicts, "rows")
    if losses := [row for row in candidate.losses if row.where.slicing]:
        shown, verdicts = losses[:SCREEN_ROWS], [row.verdict for row in losses]
        yield section(
            losses_title(losses).lower(), ["slice", "metric"], shown, verdicts, "interval"
        )
    for slicing in task.job.by:
        slices = select(candidate.slices, slice_by=as_record(slicing))
        lost = pa.array([row.where.key for row in losses if row.where.slicing == slicing], "string")
        slices = slices.filter(~pc.field(KEY).isin(lost))
        if not (verdicts := slices["verdict"].to_pylist()):
            continue
        if len(slices) > SCREEN_ROWS:
            slices = slices.filter(~pc.field("verdict").isin(_UNDECIDED))[:SCREEN_ROWS]
        title = f"by {texts.slicing_text(slicing)}, in {texts.metric_name(task, totals[0])}"
        title, shown = "the rest " * bool(lost) + title, differences_in(slices, pair)
        rest = section(title, ["slice", "rows", "verdict"], shown, verdicts, "rows")
        yield rest._replace(is_folded=True)


def losses_title(losses: Sequence[ComparedRow]) -> str:
    return f"Where it {'is worse' if any(row.metric.direction for row in losses) else 'differs'}"


def dates_in_order(state: JobState, rows: Sequence[ComparedRow]) -> list[ComparedRow]:
    """The rows of a slicing stand together, where the first of them stood."""
    slicings = list(dict.fromkeys(row.where.slicing for row in rows))
    dated = [slicing for slicing in slicings if is_by_date(state, slicing)]
    times = {(by, key): at for by in dated for at, key in enumerate(state.keys(by))}
    return sorted(rows, key=lambda r: (slicings.index(r.where.slicing), times.get(r.where, 0)))


def _fewer_totals(totals: list[ComparedRow]) -> list[ComparedRow]:
    """Of many classes or thresholds, only those that clearly differ."""
    if len(totals) <= SCREEN_ROWS:
        return totals
    plain, clear = totals[:1], []
    for row in totals[1:]:
        if row.class_name is None and row.threshold is None:
            plain.append(row)
        elif row.verdict not in _UNDECIDED:
            clear.append(row)
    clear.sort(key=lambda row: (row.verdict != WORSE, -abs(row.change)))
    return plain + clear[:SCREEN_ROWS]


def difference_headings(
    task: Task, columns: Sequence[str], models: Mapping[str, str]
) -> dict[str, str]:
    headings = {
        **models,
        "interval": f"{texts.level_text(task)} interval",
        "p": "adjusted p",
        "whisker": "lower \u2190 \u2192 higher",
    }
    return {column: headings.get(column, column) for column in columns}


def difference_line(task: Task, row: ComparedRow) -> Line:
    value, baseline, change, interval = texts.change_texts(row)
    metric, where, p_value = texts.metric_name(task, row), row.where.name, _p_text(row.p_adjusted)
    verdict = row.verdict
    if verdict == TOO_FEW:
        verdict = texts.too_few(task, row.metric) if row.class_name is None else "too few rows"
    return {
        "slice": Cell("mean of slices" if task.job.mean_over and not row.where.slicing else where),
        "rows": Cell(f"{row.rows:,}"),
        "metric": Cell(metric, kind="name"),
        "verdict": Cell(verdict, kind=f"name {tone(row)}", title=f"adjusted p: {p_value}"),
        "baseline": Cell(baseline),
        "value": Cell(value),
        "difference": Cell(change),
        "interval": Cell(interval),
        "p": Cell(p_value),
    }


def _p_text(p_value: float) -> str:
    return "-" if math.isnan(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def tone(row: ComparedRow) -> str:
    return row.verdict.replace(" ", "-")

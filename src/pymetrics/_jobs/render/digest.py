"""A report in a screenful: the verdict, and then the rows that matter most."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.analysis import texts
from pymetrics._jobs.analysis.by_slice import by_slice_in, is_by_date
from pymetrics._jobs.analysis.criteria import deciding_metric
from pymetrics._jobs.analysis.findings import Finding, finding_lead, findings_in
from pymetrics._jobs.analysis.found_slices import search_leads
from pymetrics._jobs.analysis.results import JobResults
from pymetrics._jobs.analysis.rows import KEY, select
from pymetrics._jobs.analysis.table import Table
from pymetrics._jobs.analysis.texts import slicing_text
from pymetrics._jobs.document.blocks import Block, Cell, Grid, Lead, Line, Section, note_blocks
from pymetrics._jobs.render.differences import chief_differences
from pymetrics._jobs.render.examples import example_sections
from pymetrics._jobs.render.grids import SCREEN_ROWS, grid_of, heading, value_cells, weakest, worst
from pymetrics._jobs.render.views.layout import layout_of
from pymetrics._jobs.search.found import HARD
from pymetrics._jobs.slicing.names import Slice
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.thresholds import BEST_COLUMNS
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric, find_metric
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import shortened

_MOST_CLASSES = 40
_LONGEST_TEXT = 200  # of an example; the page has room for more
_TIED = {True: "yes", False: "no", None: "-"}


def digest(results: JobResults) -> list[Block]:
    """Of several candidates, only the best has its verdict and differences here."""
    state, table, candidates = results.state, results.table, results.candidates
    task, notes = task_of(state.job), results.beside_leads(results.notes)
    finding = None
    if table and state.job.by and not candidates:
        finding = results.most_notable(findings_in(state, by_slice_in(state, table)))
    blocks = [*opening(results, finding), *note_blocks(note for note in notes if note.blocks)]
    if candidates:
        sections = [_best(task, table)] if table else []
        sections += chief_differences(candidates[0])
    else:
        assert table
        sections = list(_table(task, state, table))
    blocks += [section for section in sections if not section.is_folded]
    blocks += example_sections(results, _LONGEST_TEXT)
    blocks += [section for section in sections if section.is_folded]
    if results.min_precision is not None and state.job.weight is not None:
        blocks.append("What a threshold flags is a sum of weights, not a number of rows.")
    if not candidates and state.job.intervals:
        blocks.append(f"In brackets are {texts.level_text(task)} confidence intervals.")
    has_footnotes = any(section.blocks[1:] for section in sections)  # on what is left out
    if candidates[1:] or has_footnotes:
        blocks.append("--format csv and --out give every row.")
    return [*blocks, *note_blocks(note for note in notes if not note.blocks)]


def opening(results: JobResults, finding: Finding | None, draws: bool = False) -> Iterator[Block]:
    """Any leaderboard, and the verdict or else what was found. The page opens with these too."""
    state = results.state
    if results.leaderboard is not None:
        yield _leaderboard(results, results.leaderboard, draws)
    if results.candidates:
        verdict = results.candidates[0].verdict
        yield Lead(verdict.headline, verdict.sentences, verdict.outcome)
        return
    is_weak = state.search and any(found.kind != HARD for found in state.search.found)
    yield from (lead._replace(outcome="mixed" if is_weak else "") for lead in search_leads(state))
    if finding and finding.is_clear:
        yield finding_lead(finding)


def _leaderboard(results: JobResults, board: pa.Table, draws: bool) -> Section:
    task, metric = task_of(results.state.job), deciding_metric(results.state)
    verdicts = [candidate.verdict for candidate in results.candidates]
    outcomes = {each.score: Cell(each.outcome, kind=f"name {each.outcome}") for each in verdicts}
    name = texts.summary_label(task, metric)
    headings = {"rank": "rank", "model": "model", "value": name}
    headings["interval"] = f"{texts.level_text(task)} interval"
    headings |= {"whisker": "lower \u2190 \u2192 higher"} if draws else {}
    headings["tied"] = f"tied with the {'best' if metric.direction else 'highest'}"
    if task.job.baseline is not None:
        headings["verdict"] = f"against {shortened(task.job.baseline, 14)}"
    lines, rows = [], board.to_pylist()
    ends = [row[end] for row in rows for end in ("ci_low", "ci_high") if np.isfinite(row[end])]
    for row in rows:
        value, low, high = row["value"], row["ci_low"], row["ci_high"]
        line = {
            "rank": Cell(str(row["rank"] or "-")),
            "model": Cell(shortened(row["score"]), kind="name"),
            "value": Cell(texts.value_text(metric, value)),
            "interval": Cell(texts.interval_text(metric, value, low, high)),
            "whisker": Cell.of_whisker(ends, [low, value, high, rows[0]["value"]]),
            "tied": Cell(
                "itself" if row is rows[0] and row["rank"] else _TIED[row["tied_with_best"]],
                kind="name",
            ),
            "verdict": outcomes.get(row["score"], Cell("", kind="name")),
        }
        lines.append(line)
    title = f"Leaderboard by {name}, the {'lowest' if metric.direction < 0 else 'highest'} first"
    return Section(title, [Grid(headings, lines, [["interval"]] if draws else ())])


def _section(task: Task, columns: Sequence[str], lines: Sequence[Line], *footnotes: str) -> Section:
    headings = {name: heading(task, name) for name in columns}
    return Section("", [Grid(headings, lines, [COLUMNS, ["support"]]), *footnotes])


def _table(task: Task, state: JobState, table: Table) -> Iterator[Section]:
    layout = layout_of(state)
    columns = ["rows", *layout.terminal, *(n for n in BEST_COLUMNS if n in table.rows.column_names)]
    varying = [name for name in columns if _varies(task, name)]
    lines: list[Line] = []
    totals, footnotes = list[Line](), list[str]()
    for model in state.job.models:
        lines += [{}] if lines else []
        names = {"model": Cell(shortened(model))}
        for slicing in [(), *state.job.by]:
            rows = _fewer_classes(task, table.parts[model, slicing], varying, slicing, footnotes)
            rows = _fewer_slices(state, task.metric(layout.by_slice[0]), rows, slicing, footnotes)
            for key, (first, *others) in groupby(rows.to_pylist(), itemgetter(KEY)):
                names["slice"] = Cell(Slice(slicing, key).name)
                lines.append({**names, **value_cells(task, first, columns)})
                lines += [value_cells(task, row, varying) for row in others if varying]
                if not slicing and all(first[name] is not None for name in layout.terminal_totals):
                    totals.append({**names, **value_cells(task, first, layout.terminal_totals)})
                names = {}
    yield _section(task, ["model", "slice", *columns], lines, *dict.fromkeys(footnotes))
    if totals and layout.terminal_totals and state.job.models[1:]:
        yield _section(task, ["model", "slice", *layout.terminal_totals], totals)
    elif totals and layout.terminal_totals:
        each = [f"{heading(task, name)} {totals[0][name]}" for name in layout.terminal_totals]
        yield Section(f"On all rows: {'; '.join(each)}.", [])


def _varies(task: Task, column: str) -> bool:
    """Among the rows of one slice."""
    metric = find_metric(column, task.sources)
    return task.source(metric).by_position if metric else column not in ("rows", *BEST_COLUMNS)


def _fewer_classes(
    task: Task, rows: pa.Table, varying: Sequence[str], slicing: Slicing, footnotes: list[str]
) -> pa.Table:
    """Without those that a slice lacks. Of many, the weakest on all rows, and none in slices."""
    if "class" not in varying:
        return rows
    metrics = [name for name in varying if find_metric(name, task.sources)]
    metric = task.metric("f1" if "f1" in metrics else metrics[0])
    is_average = rows["class"].is_null()
    has_rows = pc.greater(rows["support"], 0) if "support" in varying else not slicing
    is_present = pc.or_(pc.invert(pc.is_nan(rows[metric.name]).fill_null(False)), has_rows)
    classes, shown = rows.filter(pc.and_not(is_present, is_average)), pc.or_(is_present, is_average)
    if len(classes) <= (SCREEN_ROWS if slicing else _MOST_CLASSES):
        return rows.filter(shown)
    if slicing:
        footnotes.append(f"By {slicing_text(slicing)}, only the macro averages are shown.")
        return select(rows, average="macro")
    footnotes.append(
        f"Past {_MOST_CLASSES} classes, only the {SCREEN_ROWS} with the worst {metric.label} on "
        "all rows are shown."
    )
    places = weakest(classes, metric, "support" if "support" in varying else "rows")[:SCREEN_ROWS]
    return pa.concat_tables([classes.take(places), rows.filter(is_average)])


def _fewer_slices(
    state: JobState, metric: Metric, rows: pa.Table, slicing: Slicing, footnotes: list[str]
) -> pa.Table:
    """If they do not all fit, the weakest: dates in their order, and others worst first."""
    codes = rows[KEY].combine_chunks().dictionary_encode().indices.to_numpy()
    ranked = rows.append_column("code", pa.array(codes))
    if "average" in rows.column_names:
        ranked = select(ranked, average="macro")
    count = int(codes.max(initial=0)) + 1
    most = max(SCREEN_ROWS * count // max(len(ranked), 1), 1)
    if count <= most + 1:
        return rows
    shown = ranked["code"].take(weakest(ranked, metric, "rows")).unique().to_numpy()[:most]
    footnotes.append(
        f"By {slicing_text(slicing)}, {counted(len(shown), 'slice')} with the "
        f"{worst(metric)} {metric.label} "
        f"{'is' if len(shown) == 1 else 'are'} shown, and {count - len(shown):,} more are not."
    )
    shown = np.sort(shown) if is_by_date(state, slicing) else shown
    return rows.take(np.concatenate([np.flatnonzero(codes == code) for code in shown]))


def _best(task: Task, table: Table) -> Section:
    """The threshold that `--min-precision` chose for each model on all rows."""
    names = (Cell(shortened(model)) for model in task.job.models)
    totals = [table.parts[model, ()].to_pylist()[-1] for model in task.job.models]
    return Section("", [grid_of(task, "model", names, totals, BEST_COLUMNS)])

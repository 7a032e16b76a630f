"""The page: one file that needs no network and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib.resources import files

from pymetrics._jobs.analysis.criteria import deciding_metric
from pymetrics._jobs.analysis.findings import Finding, finding_lead
from pymetrics._jobs.analysis.results import JobResults
from pymetrics._jobs.analysis.rows import KEY
from pymetrics._jobs.analysis.table import make_table
from pymetrics._jobs.analysis.texts import level_text, share_text
from pymetrics._jobs.document.blocks import Block, Cell, Grid, Lead, Section, note_blocks
from pymetrics._jobs.render.digest import opening
from pymetrics._jobs.render.examples import example_sections
from pymetrics._jobs.render.grids import PICTURE_ROWS, grid_of, heading, value_cell, weakest
from pymetrics._jobs.render.page import OPENING
from pymetrics._jobs.render.page.differences import all_differences
from pymetrics._jobs.render.page.over_time import over_time
from pymetrics._jobs.render.views.base import View, ranked, slice_cell
from pymetrics._jobs.render.views.binary import BinaryView
from pymetrics._jobs.render.views.classes import MulticlassView, MultilabelView
from pymetrics._jobs.render.views.layout import layout_of
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.slicing.names import Slice
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.text import counted, listed
from pymetrics._runtime.escaping import printable
from pymetrics._runtime.extras import require

_VIEWS = {"binary": BinaryView, "multiclass": MulticlassView, "multilabel": MultilabelView}
# Across a page; further metrics go into another table.
_MOST_METRICS, _MOST_VALUES = 9, 12
_LONGEST_TEXT = 2000  # of an example


def make_page(results: JobResults) -> str:
    state, table = results.state, results.table
    jinja2, task = require("jinja2", "files"), task_of(state.job)
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters |= {"counted": counted, "type": lambda block: type(block).__name__}
    if table is None or state.job.metrics:
        table = make_table(state, results.min_precision, in_full=True)
    view = _VIEWS.get(task.name, View)(state, table, results.min_precision)
    finding = None if results.candidates else results.most_notable(view.findings)
    first, notes = [*opening(results, finding, draws=True)], results.beside_leads(table.notes)
    if not any(isinstance(block, Lead) for block in first):
        first.insert(0, _plain_lead(results, finding))
    first += [Lead("", [text], "worse") for text in note_blocks(n for n in notes if n.blocks)]
    blocks, summary = list[Block](example_sections(results, _LONGEST_TEXT)), list(_summary(view))
    for candidate in results.candidates:
        picture, worse, rest = all_differences(view, candidate)
        if candidate is results.candidates[0]:
            first, blocks = [*first, *picture], [*worse, *blocks, *rest]
        else:
            inner = [*candidate.verdict.sentences, *picture, *worse, *rest]
            blocks.append(Section(candidate.verdict.headline, inner, is_folded=True))
    if not results.candidates and results.leaderboard is None:
        first, summary = [*first, *summary], []
    first += _picture(view, finding) if finding else []
    overall = [*summary, *view.on_all_rows()]
    script = _template("page.js")
    page: str = templates.get_template("page.html").render(
        opening=OPENING,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        script=script,
        style=_template("page.css"),
        job=state.job,
        rows=task.all_rows(state),
        files=len(state.ledger.by_path),
        level=level_text(task),
        first=first,
        blocks=blocks,
        details=[Section("On all rows", overall)] * bool(overall) + [*_slicings(view)],
        notes=note_blocks(note for note in notes if not note.blocks),
    )
    return page


def _template(name: str) -> str:
    return (files("pymetrics._jobs.render.page") / "templates" / name).read_text("utf-8")


def _plain_lead(results: JobResults, finding: Finding | None) -> Lead:
    """For a page without a verdict or a clear finding."""
    job = results.state.job
    sentences = [*finding_lead(finding).sentences] if finding else []
    if (board := results.leaderboard) is not None and board["rank"][0].is_valid:
        may_be_best = board["tied_with_best"].fill_null(True)
        best, *tied = board.filter(may_be_best)["score"].to_pylist()
        how = f"but it is unclear whether it beats {listed(tied)}" if tied else "beyond noise"
        metric = deciding_metric(results.state).label
        return Lead(f"{best} comes first in {metric}, {how}", sentences)
    if job.models[1:] and board is None:
        ranking = " For a leaderboard, pass --intervals." * bool(job.models[2:])
        sentences.append(
            "There is no verdict, and any difference here may be noise. To get one, name a "
            f"baseline (--baseline).{ranking}"
        )
    return Lead(f"Evaluation of {listed(job.models)}", sentences)


def _picture(view: View, finding: Finding) -> list[Block]:
    """Its metric over time, or else as bars: for both ends of the gap and the weakest slices."""
    metric, slicing, rows = finding.metric, finding.slicing, finding.judged
    keys, ends = rows[KEY].to_pylist(), [row[KEY] for row in finding.ends]
    shaded = [keys[at] for at in finding.spell]
    if not slicing[1:] and (chart := over_time(view, slicing, [metric.name], shaded)):
        return chart
    places = dict.fromkeys([*map(keys.index, ends), *weakest(rows, metric, "rows").to_pylist()])
    rows = rows.take([*places][:PICTURE_ROWS])
    shown = rows.take(weakest(rows, metric, "rows")).to_pylist()
    names = (Cell(Slice(slicing, row[KEY]).name) for row in shown)
    grid = grid_of(view.task, "slice", names, shown, ["rows", metric.name], metric.name)
    slices = share_text(len(shown), finding.slices, "slice")
    return [grid, f"The {finding.name} of {finding.model} in {slices}."]


def _summary(view: View) -> Iterator[Block]:
    for columns in _in_parts(layout_of(view.state).summary, _MOST_METRICS):
        yield grid_of(view.task, "model", map(Cell, view.job.models), view.totals, columns)
    if "average" in view.totals[0]:
        yield "Where a metric has a value for each class, this is their macro average."


def _slicings(view: View) -> Iterator[Block]:
    models, layout = view.job.models, layout_of(view.state)
    for slicing in view.job.by:
        charts = over_time(view, slicing, layout.charted)
        yield Section(f"By {as_record(slicing)}", charts)
        for at, columns in enumerate(_in_parts(layout.by_slice, _MOST_VALUES // len(models) or 1)):
            title = "More metrics" if at else "Each slice"
            yield _side_by_side(view, title, slicing, ["rows", *layout.shared], columns)
        if not charts:  # a gap between two dates is a trend, which they show better
            yield from view.below_slices(slicing)


def _in_parts(columns: Sequence[str], size: int) -> list[Sequence[str]]:
    return [columns[at : at + size] for at in range(0, len(columns), size)]


def _side_by_side(
    view: View, title: str, slicing: Slicing, shared: list[str], columns: Sequence[str]
) -> Section:
    task, models, tables = view.task, view.job.models, view.by_slice[slicing]
    metric, candidate = task.metric(columns[0]), view.job.candidates[0]
    places = weakest(tables[models.index(candidate)], metric, "rows")
    rows = [table.take(places).to_pylist() for table in tables]
    names = (slice_cell(slicing, row) for row in rows[0])
    front = grid_of(task, "slice", names, rows[0], shared)
    headings = {**front.headings, "slice": as_record(slicing)}
    lines, groups = list(map(dict, front.lines)), [("", len(headings))]
    for column in columns:
        groups.append((heading(task, column), len(models)))
        for model, of_model in zip(models, rows, strict=True):
            name = f"{column} of {model}"
            headings[name] = model if models[1:] else heading(task, column)
            for line, row in zip(lines, of_model, strict=True):
                line[name] = value_cell(task, row, column, column == columns[0])
    grid = Grid(headings, lines, (), f"{columns[0]} of {candidate}", groups if models[1:] else ())
    whose = f" of {candidate}" if models[1:] else ""
    return ranked(title, grid, len(tables[0]), "slice", metric, whose)

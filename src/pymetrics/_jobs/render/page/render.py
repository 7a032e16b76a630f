"""The page: one file that needs no network and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files

import pyarrow as pa

from pymetrics._jobs.analysis.found_slices import search_leads
from pymetrics._jobs.analysis.results import Results
from pymetrics._jobs.analysis.table import make_table
from pymetrics._jobs.render.blocks import note_blocks
from pymetrics._jobs.render.grid import grid_of
from pymetrics._jobs.render.leaderboard import leaderboard_listing
from pymetrics._jobs.render.page.differences import difference_sections
from pymetrics._jobs.render.page.slicings import slicing_sections
from pymetrics._jobs.render.parts import Cell, Grid, Section
from pymetrics._jobs.render.texts import level_text, select
from pymetrics._jobs.render.views.base import Headline
from pymetrics._jobs.render.views.registry import view_of
from pymetrics._jobs.search.found import HARD
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import printable
from pymetrics._runtime.extras import require

# By this a page is known as ours, which may be replaced.
OPENING = (
    '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" content="'
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
)
_ACROSS = 9  # metrics in one table


def make_page(results: Results) -> str:
    state, min_precision = results.state, results.min_precision
    jinja2, task = require("jinja2", "files"), task_of(state.job)
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters["counted"] = counted
    sections = [own for each in results.candidates for own in difference_sections(task, each)]
    table = results.table
    if table is None or state.job.metrics:
        table = make_table(state, min_precision, in_full=True)
    sections += _sections(task, state, table.rows, min_precision)
    cells = (cell for own in sections if own.grid for row in own.grid.rows for cell in row)
    leaderboard = None
    if board := leaderboard_listing(results):
        rows = [[line["name"], *(line[c] for c in line if c != "name")] for line in board.lines]
        headings = ["model", *(text for c, text in board.headings.items() if c != "name")]
        leaderboard = Section(board.title, grid=Grid(headings, rows, len(rows)))
    script = _template("page.js")
    page: str = templates.get_template("page.html").render(
        opening=OPENING,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        script=script,
        style=_template("page.css"),
        job=state.job,
        rows=task.all_rows(state),
        files=len(state.ledger.by_path),
        notes=note_blocks(results.beside_leads(table.notes)),
        level=level_text(task),
        leaderboard=leaderboard,
        verdicts=[candidate.verdict for candidate in results.candidates[:1]],
        leads=[] if results.candidates else list(search_leads(state)),
        has_found=bool(state.search and any(own.kind != HARD for own in state.search.found)),
        sections=sections,
        has_bounds=any(cell.kind == "bounds" for cell in cells),
    )
    return page


def _sections(
    task: Task, state: JobState, table: pa.Table, min_precision: float | None
) -> list[Section]:
    job, layout = state.job, view_of(task).shown(state)
    rows = [_headline(task, state, table, model) for model in job.models]
    totals = [own[()].to_pylist()[0] for own in rows]
    summary, *more = (
        grid_of(
            task, "model", list(map(Cell, job.models)), totals, layout.summary[at : at + _ACROSS]
        )
        for at in range(0, len(layout.summary), _ACROSS)
    )
    text = "Where a metric has a value for each class, this is their macro average."
    sections = [Section("On all rows", text if "average" in totals[0] else "", summary)]
    sections += [Section("", grid=grid) for grid in more]
    sections += view_of(task).sections(state, table, rows, min_precision)
    for slicing in job.by:
        sections += slicing_sections(task, state, slicing, [own[slicing] for own in rows])
    return sections


def _headline(task: Task, state: JobState, table: pa.Table, model: str) -> Headline:
    if (found := view_of(task).headline(state, table, model)) is not None:
        return found
    own = select(table, average="macro") if "average" in table.column_names else table
    return {s: select(own, score=model, slice_by=as_record(s)) for s in [(), *state.job.by]}


def _template(name: str) -> str:
    return (files("pymetrics._jobs.render.page") / "templates" / name).read_text("utf-8")

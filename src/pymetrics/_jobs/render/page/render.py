"""The page: one file that needs no network and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib.resources import files

from pymetrics._jobs.analysis.found_slices import search_leads
from pymetrics._jobs.analysis.results import Results
from pymetrics._jobs.analysis.table import make_table
from pymetrics._jobs.render.blocks import Block, Cell, Grid, Section, note_blocks
from pymetrics._jobs.render.digest import opening
from pymetrics._jobs.render.grids import grid_of, heading, value_cell, weakest
from pymetrics._jobs.render.page import OPENING
from pymetrics._jobs.render.page.differences import all_differences
from pymetrics._jobs.render.page.over_time import over_time
from pymetrics._jobs.render.texts import level_text
from pymetrics._jobs.render.views.base import View, ranked, slice_cell
from pymetrics._jobs.render.views.binary import BinaryView
from pymetrics._jobs.render.views.classes import MulticlassView, MultilabelView
from pymetrics._jobs.render.views.layout import layout_of
from pymetrics._jobs.search.found import HARD
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import printable
from pymetrics._runtime.extras import require

_VIEWS = {"binary": BinaryView, "multiclass": MulticlassView, "multilabel": MultilabelView}
# Across a page; further metrics go into another table.
_MOST_METRICS, _MOST_VALUES = 9, 12


def make_page(results: Results) -> str:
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
    leads = list(opening(results))
    if state.search and not results.candidates:
        outcome = "mixed" if any(weak.kind != HARD for weak in state.search.found) else "unclear"
        leads += [lead._replace(outcome=outcome) for lead in search_leads(state)]
    blocks: list[Block] = [*note_blocks(results.beside_leads(table.notes))]
    for candidate in results.candidates:
        blocks += all_differences(candidate)
    blocks += _sections(_VIEWS.get(task.name, View)(state, table, results.min_precision))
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
        leads=leads,
        blocks=blocks,
        has_verdict=bool(results.candidates),
        has_leaderboard=results.leaderboard is not None,
        has_bounds=any(map(_has_bounds, blocks)),
    )
    return page


def _template(name: str) -> str:
    return (files("pymetrics._jobs.render.page") / "templates" / name).read_text("utf-8")


def _has_bounds(block: Block) -> bool:
    if isinstance(block, Grid):
        return any(cell.kind == "bounds" for line in block.lines for cell in line.values())
    return isinstance(block, Section) and any(map(_has_bounds, block.blocks))


def _sections(view: View) -> Iterator[Block]:
    task, models, layout = view.task, view.job.models, layout_of(view.state)
    text = "Where a metric has a value for each class, this is their macro average."
    yield Section("On all rows", [text] if "average" in view.totals[0] else [])
    for columns in _in_parts(layout.summary, _MOST_METRICS):
        yield grid_of(task, "model", map(Cell, models), view.totals, columns)
    yield from view.on_all_rows()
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

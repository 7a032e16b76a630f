"""One slicing, with the models side by side: its table, and charts if the slices are dates."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from pymetrics._jobs.render.grid import (
    full_heading,
    ranked,
    slice_cell,
    value_cell,
    weakest,
)
from pymetrics._jobs.render.page.over_time import over_time
from pymetrics._jobs.render.parts import Grid, Section
from pymetrics._jobs.render.views.registry import view_of
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task

_MOST_VALUES = 12  # across a page; further metrics go into another table


def slicing_sections(
    task: Task, state: JobState, slicing: Slicing, tables: Sequence[pa.Table]
) -> list[Section]:
    """`tables` has one for each model, with a row for each slice."""
    layout, name = view_of(task).shown(state), as_record(slicing)
    charts = over_time(task, slicing, tables, layout.charted)
    found, step = [Section(f"By {name}"), *charts], max(_MOST_VALUES // len(tables), 1)
    for first in range(0, len(layout.by_slice), step):
        columns = layout.by_slice[first : first + step]
        grid = _side_by_side(task, name, tables, ["rows", *layout.shared], columns)
        found.append(
            Section("More metrics" if first else "Each slice", grid=grid, kind="listing", level=3)
        )
    # A gap between two dates is a trend, which the charts show better.
    return found if charts else found + view_of(task).slicing_sections(state, tables)


def _side_by_side(
    task: Task, name: str, tables: Sequence[pa.Table], shared: list[str], columns: Sequence[str]
) -> Grid:
    models, metric = task.job.models, task.metric(columns[0])
    first = models.index(task.job.candidates[0])
    places = weakest(tables[first], metric, "rows")
    rows = [
        [
            slice_cell(of_slice[0]),
            *(value_cell(task, of_slice[0], column) for column in shared),
            *(value_cell(task, row, c, c == columns[0]) for c in columns for row in of_slice),
        ]
        for of_slice in zip(*(table.take(places).to_pylist() for table in tables), strict=True)
    ]
    front, metrics = ([full_heading(task, c) for c in own] for own in (shared, columns))
    grid, column = Grid([name, *front, *metrics], rows, len(tables[0])), 1 + len(shared) + first
    if len(tables) == 1:
        return ranked(grid, metric, column)
    groups = [("", 1 + len(shared)), *((heading, len(tables)) for heading in metrics)]
    grid = grid._replace(headings=[name, *front, *models * len(columns)], groups=groups)
    return ranked(grid, metric, column, f" of {models[first]}")

"""One slicing, with the models side by side: its table, largest gaps and charts over time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._counts.figures import FIGURES
from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.output.page.grid import (
    PLAIN_HEADINGS,
    Cell,
    Grid,
    figure_cell,
    slice_cell,
    weakest,
)
from pymetrics._jobs.output.page.plots import Axis, Plot, Trace, plot_of
from pymetrics._jobs.output.table_rows import COUNT_COLUMNS
from pymetrics._jobs.output.texts import slice_text

LEAST_ROWS = 30  # behind a rate, for its slice to count in a gap
_AUDITED = ("selection_rate", "recall", "fpr")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d(:\d\d){1,2})?)?")


class SlicingView(NamedTuple):
    name: str
    slices: Grid
    gaps: Grid | None
    charts: list[Plot]


def slicing_view(name: str, tables: Sequence[pa.Table], job: JobSpec) -> SlicingView:
    """`tables` has one for each model, with a row for each slice."""
    if job.scores:
        first, shared = "roc_auc" if job.curves else "f1", ["rows", "base_rate"]
        columns, charted = [first, *_AUDITED, "precision"], [first, "selection_rate", "recall"]
    else:
        shared, columns, charted = (
            ["rows"],
            ["accuracy", "f1", "precision", "recall"],
            ["accuracy", "f1"],
        )
    gaps = _gaps(tables, job) if job.scores else None
    return SlicingView(
        name, _side_by_side(name, tables, shared, columns, job), gaps, _charts(tables, charted)
    )


def _side_by_side(
    name: str, tables: Sequence[pa.Table], shared: list[str], columns: list[str], job: JobSpec
) -> Grid:
    ranked = next(at for at, model in enumerate(job.models) if model != job.baseline)
    places = weakest(tables[ranked], columns[0], "rows")
    rows = [
        [
            slice_cell(of_slice[0]["slice_value"]),
            *(figure_cell(of_slice[0], column) for column in shared),
            *(figure_cell(row, c, c == columns[0]) for c in columns for row in of_slice),
        ]
        for of_slice in zip(*(table.take(places).to_pylist() for table in tables), strict=True)
    ]
    front, metrics = ([PLAIN_HEADINGS.get(c, c) for c in own] for own in (shared, columns))
    order = f"lowest {metrics[0]}{f' of {job.models[ranked]}' * (len(tables) > 1)} first"
    grid = Grid([name, *front, *metrics], rows, len(tables[0]), order, 1 + len(shared) + ranked)
    if len(tables) == 1:
        return grid
    groups = [("", 1 + len(shared)), *((metric, len(tables)) for metric in metrics)]
    return grid._replace(headings=[name, *front, *job.models * len(columns)], groups=groups)


def _floats(table: pa.Table, column: str) -> Any:
    return table[column].fill_null(np.nan).to_numpy()


def _gaps(tables: Sequence[pa.Table], job: JobSpec) -> Grid:
    rows = []
    for name in _AUDITED:
        for model, table in zip(job.models, tables, strict=True):
            counts, values = (
                np.array([_floats(table, c) for c in COUNT_COLUMNS]),
                _floats(table, name),
            )
            behind = np.dot(FIGURES[name].denominator or (), counts) / counts.sum(axis=0)
            is_large = np.rint(behind * table["rows"].to_numpy()) >= LEAST_ROWS
            if job.intervals:
                is_large &= ~np.isnan(_floats(table, f"{name}_ci_low"))
            if len(large := np.flatnonzero(is_large)) < 2:
                continue
            ends = table.take(large[np.argsort(values[large], kind="stable")[[0, -1]]]).to_pylist()
            cells = [
                Cell(PLAIN_HEADINGS[name]),
                Cell(model, kind="name"),
                Cell(f"{np.ptp(values[large]):.4f}"),
            ]
            for row in ends:
                cells += [Cell(slice_text(row["slice_value"]), kind="name"), figure_cell(row, name)]
            rows.append([*cells, Cell(f"{len(large):,} of {len(table):,}")])
    headings = [
        "rate",
        "model",
        "largest gap",
        "lowest in",
        "at",
        "highest in",
        "at",
        "slices judged",
    ]
    return Grid(headings, rows, len(rows))


def _charts(tables: Sequence[pa.Table], columns: Sequence[str]) -> list[Plot]:
    """If the slices are dates."""
    values = [
        value and value.removesuffix("+00:00") for value in tables[0]["slice_value"].to_pylist()
    ]
    places = [at for at, value in enumerate(values) if value is not None]
    if len(places) < 2 or not all(_DATE.fullmatch(values[at]) for at in places):
        return []
    try:
        times = np.array([values[at] for at in places], "M8[s]").astype(np.float64)
    except ValueError:  # only shaped like dates
        return []
    order = np.argsort(times)
    times, places = times[order], np.take(places, order).tolist()
    marked = np.unique(
        np.searchsorted(times, np.linspace(times[0], times[-1], 3)).clip(max=len(times) - 1)
    )
    ticks = [(times[at], values[places[at]][:16]) for at in marked.tolist()]
    across = Axis("", times[0], max(times[-1], times[0] + 1), ticks)
    return [_chart(across, times, [table.take(places) for table in tables], c) for c in columns]


def _chart(across: Axis, times: Any, tables: Sequence[pa.Table], column: str) -> Plot:
    traces = []
    for model, table in enumerate(tables):
        if f"{column}_ci_low" in table.column_names:
            ends = np.stack(
                [_floats(table, f"{column}_ci_{end}") for end in ("low", "high")], axis=1
            )
            traces.append(Trace(model, "spans", (times.repeat(2), ends.ravel())))
        kinds = ("line", "dots") if len(times) <= 60 else ("line",)
        traces += [Trace(model, kind, (times, _floats(table, column))) for kind in kinds]
    heights = np.concatenate([trace.line[1] for trace in traces])
    heights = heights[np.isfinite(heights)]
    name = PLAIN_HEADINGS[column]
    up = Axis.around("", *((heights.min(), heights.max()) if len(heights) else ()))
    return plot_of(f"{name[0].upper()}{name[1:]} over time", across, up, traces)

"""The HTML report: one file that needs no network and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
import math
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.contents import Contents, Part
from pymetrics._jobs.output.plots import plots
from pymetrics._jobs.output.table import (
    AREA_COLUMNS,
    BEST_COLUMNS,
    COUNT_COLUMNS,
    RATE_COLUMNS,
    notes_of,
)
from pymetrics._jobs.output.texts import HEADINGS, figure, is_range, slice_text
from pymetrics._jobs.slices import as_record
from pymetrics._runtime.escaping import printable

Row = Mapping[str, Any]

MOST_ROWS = 1000  # in any one table; the other formats hold them all
# By this a page is known as ours, which may be replaced.
OPENING = (
    '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" content="'
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
)


def make_page(contents: Contents, table: pa.Table, min_precision: float | None) -> str:
    job = contents.job
    best = [name for name in BEST_COLUMNS if name in table.column_names]
    shown = int(np.abs(np.array(job.thresholds) - 0.5).argmin())
    per_slice = table.take(np.arange(shown, len(table), len(job.thresholds)))
    figures = ["rows", *AREA_COLUMNS, *RATE_COLUMNS, *best]
    rule = f"score {'&ge;' if job.inclusive else '&gt;'}"

    note = f"Precision, recall and F1 are at {rule} {job.thresholds[shown]:.12g}."
    if min_precision is not None:
        note += f" The best threshold has the most recall at a precision of {min_precision:g}."
    title = _text(f"Evaluation of {', '.join(job.scores)}")
    totals = _select(per_slice, slice_by="")
    body = [
        f"<h1>{title}</h1><p>{_facts(contents)}</p>",
        f"<h2>Summary</h2><p>{note}</p>",
        *(f"<p><strong>Note:</strong> {_text(text)}.</p>" for text in notes_of(table)),
        _table("score", [_text(score) for score in job.scores], totals.to_pylist(), figures),
    ]
    for score in job.scores:
        finest = (contents.curve if job.curves else contents.counts)(Part(score))
        body.append(f'<h2>{_text(score)}</h2><div class="plots">{plots(finest, job.curves)}</div>')
        body.append(_thresholds(_select(table, score=score, slice_by=""), rule))
        for slicing in job.by:
            rows = _select(per_slice, score=score, slice_by=as_record(slicing))
            body.append(_slices(as_record(slicing), rows, figures, job.curves))

    style, script = _asset("page.css"), _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return "\n".join(
        [
            f"{OPENING}{digest}'\">",
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{style}</style></head><body>",
            *body,
            f"<script>{script}</script></body></html>\n",
        ]
    )


def _asset(name: str) -> str:
    return files("pymetrics._jobs.output").joinpath(name).read_text("utf-8")


def _text(text: str) -> str:
    return escape(printable(text))


def _select(table: pa.Table, **wanted: str) -> pa.Table:
    for column, value in wanted.items():
        table = table.filter(pc.equal(table[column], value))
    return table


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _facts(contents: Contents) -> str:
    job = contents.job
    facts = _counted(contents.rows, "row")
    if paths := contents.ledger.by_path:
        facts += f" from {_counted(len(paths), 'file')}"
    facts += f", labelled by {_text(job.label)}"
    if job.weight is not None:
        facts += f", weighted by {_text(job.weight)}"
    if job.positive_label is not None:
        facts += f"; the positive label is {_text(str(job.positive_label))}"
    if job.ignore_label is not None:
        facts += f"; rows labelled {_text(str(job.ignore_label))} are left out"
    return f"{facts}. A dash is an undefined figure; a range is certain to hold the exact one."


def _thresholds(table: pa.Table, rule: str) -> str:
    rows = table.take(np.arange(0, len(table), math.ceil(len(table) / MOST_ROWS))).to_pylist()
    title = _counted(len(table), "threshold")
    if len(rows) < len(table):
        title += f", of which {len(rows):,} are shown"
    names = [f"{rule} {figure(row, 'threshold')}" for row in rows]
    counts = _table("positive if", names, rows, [*COUNT_COLUMNS, *RATE_COLUMNS])
    return f"<details{' open' * (len(rows) <= 5)}><summary>{title}</summary>{counts}</details>"


def _slices(slicing: str, table: pa.Table, figures: Sequence[str], has_curves: bool) -> str:
    # Without curves the areas are only bounded, too loosely to rank by.
    rank = "roc_auc" if has_curves else "f1"
    ranked = pc.coalesce(table[rank], table["roc_auc_low"])  # a withheld area may be the lowest
    order = [("ranked", "ascending"), ("rows", "descending")]
    weakest = pc.sort_indices(table.append_column("ranked", ranked), order)
    rows = table.take(weakest[:MOST_ROWS]).to_pylist()
    title = _counted(len(table), "slice")
    if len(rows) < len(table):
        title = f"{len(rows):,} of {title}"
    names = [
        "<i>(missing)</i>" if row["slice_value"] is None else escape(slice_text(row["slice_value"]))
        for row in rows
    ]
    controls = (
        '<label>Find <input type="search"></label>'
        '<label>Rows at least <input type="number" min="0"></label>'
    )
    return (
        f'<section><h3>By {_text(slicing)}</h3><p class="controls"><span>{title}, lowest '
        f"{HEADINGS[rank]} first. Click a heading to sort.</span>{controls * (len(rows) > 10)}</p>"
        f"{_table(_text(slicing), names, rows, figures, rank)}</section>"
    )


def _table(
    heading: str,
    names: Sequence[str],
    rows: Sequence[Row],
    columns: Sequence[str],
    ranked_by: str | None = None,
) -> str:
    """`heading` and `names` are HTML already."""
    head = "".join(
        f"<th{' aria-sort=ascending' * (column == ranked_by)}>{HEADINGS.get(column, column)}"
        for column in columns
    )
    lines = [
        f"<tr><td>{name}" + "".join(_entry(row, column, column == ranked_by) for column in columns)
        for name, row in zip(names, rows, strict=True)
    ]
    body = "\n".join(lines)
    return f'<div class="scroll"><table><thead><tr><th>{heading}{head}<tbody>\n{body}</table></div>'


def _entry(row: Row, column: str, with_bar: bool) -> str:
    value = row[column]
    if not with_bar or (column in AREA_COLUMNS and is_range(row, column)) or math.isnan(value):
        return f"<td>{figure(row, column)}"
    return f'<td class="bar" style="--v:{value:.0%}">{figure(row, column)}'

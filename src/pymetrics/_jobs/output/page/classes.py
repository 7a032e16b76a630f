"""What the page of a job of classes shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._counts.confusion import Confusion
from pymetrics._jobs.contents import Contents, Part
from pymetrics._jobs.measuring import AREA_COLUMNS, RATE_COLUMNS
from pymetrics._jobs.output.page.grid import Cell, Grid, grid_of, weakest
from pymetrics._jobs.output.page.slicings import slicing_view
from pymetrics._jobs.output.texts import count_text, select
from pymetrics._jobs.slices import as_record

_MATRIX_CLASSES, _CONFUSIONS = 20, 20


class ClassModel(NamedTuple):
    name: str
    matrix: Grid
    confusions: Grid
    classes: Grid


def class_view(contents: Contents, table: pa.Table) -> dict[str, Any]:
    job, names = contents.job, contents.class_order.names
    macro = select(table, average="macro")
    models = []
    for model in job.models:
        areas = AREA_COLUMNS if job.has_curves(model) else ()
        confusion = contents.confusion(Part(model))
        by_class = select(table, score=model, slice_by="")[: len(names)]
        rows = by_class.take(weakest(by_class, "f1", "support")).to_pylist()
        cells = [Cell(row["class"]) for row in rows]
        classes = grid_of(
            "class", cells, rows, ["support", *RATE_COLUMNS, *areas], len(names), "f1"
        )
        matrix, confusions = _matrix(confusion, names), _confusions(confusion, names)
        models.append(ClassModel(model, matrix, confusions, classes))
    columns = ["rows", "accuracy", *RATE_COLUMNS, *(AREA_COLUMNS if job.curves else ())]
    totals = select(macro, slice_by="").to_pylist()
    return {
        "summary": grid_of("model", list(map(Cell, job.models)), totals, columns),
        "models": models,
        "slicings": [
            slicing_view(name, [select(macro, score=m, slice_by=name) for m in job.models], job)
            for name in map(as_record, job.by)
        ],
    }


def _mistakes(confusion: Confusion) -> Any:
    """The true class, predicted class and weight of each, heaviest first."""
    truth, prediction, weights = confusion._pairs
    wrong = np.flatnonzero(truth != prediction)
    order = wrong[np.argsort(-weights[wrong], kind="stable")]
    return truth[order], prediction[order], weights[order]


def _confusions(confusion: Confusion, names: Sequence[str]) -> Grid:
    truth, prediction, weights = _mistakes(confusion)
    rows, total = [], weights.sum()
    for true, predicted, weight in zip(truth[:_CONFUSIONS], prediction, weights, strict=False):
        share = weight / confusion.support[true]
        rows.append(
            [
                Cell(names[true]),
                Cell(names[predicted], kind="name"),
                Cell(count_text(weight)),
                Cell(f"{share:.1%}", share),
                Cell(f"{weight / total:.1%}"),
            ]
        )
    headings = ["true class", "taken for", "how often", "of the true class", "of all mistakes"]
    return Grid(headings, rows, len(weights))


def _matrix(confusion: Confusion, names: Sequence[str]) -> Grid:
    """Of many classes, those of the heaviest mistakes, each beside the one it is taken for."""
    shown = list(range(len(names)))
    if len(names) > _MATRIX_CLASSES:
        confused = np.stack(_mistakes(confusion)[:2], axis=1).ravel()[: _MATRIX_CLASSES**2 * 2]
        commonest = np.argsort(-confusion.support, kind="stable")[:_MATRIX_CLASSES]
        shown = list(dict.fromkeys([*confused.tolist(), *commonest.tolist()]))[:_MATRIX_CLASSES]
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    truth, prediction, weights = confusion._pairs
    matrix = np.zeros((len(shown) + 1, len(shown) + 1))
    np.add.at(matrix, (place[truth], place[prediction]), weights)
    headings = [names[at] for at in shown] + ["(any other)"] * (len(names) > len(shown))

    def cell(row: int, column: int) -> Cell:
        if not (weight := matrix[row, column]):
            return Cell("")
        share = weight / confusion.support[shown[row]]
        title = f"{share:.1%} of {headings[row]}, predicted as {headings[column]}"
        return Cell(count_text(weight), share, "right" if row == column else "wrong", title)

    columns = range(len(headings))
    rows = [[Cell(headings[row]), *(cell(row, c) for c in columns)] for row in range(len(shown))]
    return Grid(headings, rows, len(names))

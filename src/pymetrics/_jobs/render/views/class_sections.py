"""What the page of a job of classes shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pymetrics._jobs.render.grid import grid_of, weakest
from pymetrics._jobs.render.parts import Cell, Grid, Section
from pymetrics._jobs.render.texts import count_text, select
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.multiclass.order import class_order, confusions
from pymetrics._results.confusion import Confusion
from pymetrics._results.text import counted

_MATRIX_CLASSES, _CONFUSIONS = 20, 20


def sections(task: Task, state: JobState, table: pa.Table) -> list[Section]:
    names = class_order(state).names
    each = {model: confusions(Slices(state, model))[0] for model in task.job.models}
    shown = _most_confused(each[task.job.candidates[0]], len(names))
    text = "True classes run down, and predicted ones across. The shade is the row's share."
    if any(own.coverage() < 1 for own in each.values()):
        text += " Rows on which a model abstained are misses, and have no column."
    if len(shown) < len(names):
        text += (
            f" These are the {len(shown)} of {counted(len(names), 'class')} that are confused most "
            "often."
        )
    matrices = [(model, _matrix(own, names, shown)) for model, own in each.items()]
    found = [Section("Confusion matrix", text, matrices=matrices)]
    for model, confusion in each.items():
        mistakes = _confusions(confusion, names)
        metrics = map(
            task.metric, dict.fromkeys([*task.default_metrics, *(task.job.metrics or ())])
        )
        columns = [
            m.name for m in metrics if task.source(m).by_position and task.has_sums(state, model, m)
        ]
        by_class = select(table, score=model, slice_by="")[: len(names)]
        rows = by_class.take(weakest(by_class, task.metric("f1"), "support")).to_pylist()
        cells = [Cell(row["class"]) for row in rows]
        classes = grid_of(task, "class", cells, rows, ["support", *columns], len(names), "f1")
        found += [
            Section(model),
            Section("The most frequent mistakes", grid=mistakes, level=3)
            if mistakes.rows
            else Section("The most frequent mistakes", "There are none.", level=3),
            Section("By class", grid=classes, kind="listing", level=3, noun="class"),
        ]
    return found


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
    headings = [
        "true class",
        "predicted class",
        "how often",
        "of the true class",
        "of all mistakes",
    ]
    return Grid(headings, rows, len(weights))


def _most_confused(confusion: Confusion, classes: int) -> list[int]:
    """Of many classes, those of the heaviest mistakes, each beside the one it is taken for."""
    if classes <= _MATRIX_CLASSES:
        return list(range(classes))
    confused = np.stack(_mistakes(confusion)[:2], axis=1).ravel()[: _MATRIX_CLASSES**2 * 2]
    commonest = np.argsort(-confusion.support, kind="stable")[:_MATRIX_CLASSES]
    return list(dict.fromkeys([*confused.tolist(), *commonest.tolist()]))[:_MATRIX_CLASSES]


def _matrix(confusion: Confusion, names: Sequence[str], shown: list[int]) -> Grid:
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    truth, prediction, weights = confusion._pairs
    matrix = np.zeros((len(shown) + 1, len(shown) + 1))
    np.add.at(matrix, (place[truth], place[prediction]), weights)
    headings = [names[at] for at in shown] + (["(any other)"] if len(names) > len(shown) else [])

    def cell(row: int, column: int) -> Cell:
        if not (weight := matrix[row, column]):
            return Cell("")
        share = weight / confusion.support[shown[row]]
        title = f"{share:.1%} of {headings[row]}, predicted as {headings[column]}"
        return Cell(count_text(weight), share, "right" if row == column else "wrong", title)

    columns = range(len(headings))
    rows = [[Cell(headings[row]), *(cell(row, c) for c in columns)] for row in range(len(shown))]
    return Grid(headings, rows, len(names))

"""What only the pages of jobs with classes or several labels show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.analysis.texts import count_text
from pymetrics._jobs.document.blocks import Block, Cell, Grid, Line, Matrices, Section
from pymetrics._jobs.render.grids import grid_of, weakest
from pymetrics._jobs.render.views.base import View, ranked
from pymetrics._jobs.state.store import Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.multiclass.order import class_order, confusions
from pymetrics._jobs.tasks.multilabel.measuring import AVERAGES
from pymetrics._results.confusion import Confusion
from pymetrics._results.text import counted

_MATRIX_CLASSES, _CONFUSIONS = 20, 20


class MulticlassView(View):
    def on_all_rows(self) -> Iterator[Block]:
        task, job, names = self.task, self.job, class_order(self.state).names
        by_model = {model: confusions(Slices(self.state, model))[0] for model in job.models}
        shown = _most_confused(by_model[job.candidates[0]], len(names))
        text = "True classes run down, and predicted ones across. The shade is the row's share."
        if any(confusion.coverage() < 1 for confusion in by_model.values()):
            text += " Rows on which a model abstained are misses, and have no column."
        if len(shown) < len(names):
            text += (
                f" These are the {len(shown)} of {counted(len(names), 'class')} that are confused "
                "most often."
            )
        matrices = {model: _matrix(by_model[model], names, shown) for model in job.models}
        yield Section("Confusion matrix", [text, Matrices(matrices)])
        metrics = map(task.metric, dict.fromkeys([*task.default_metrics, *(job.metrics or ())]))
        of_classes = [metric for metric in metrics if task.source(metric).by_position]
        for model, confusion in by_model.items():
            lines = list(_most_frequent(confusion, names))
            mistakes = Grid.of(lines) if lines else "There are none."
            columns = [m.name for m in of_classes if task.has_sums(self.state, model, m)]
            classes = self.parts[model, ()][: len(names)]
            yield Section(model, [Section("The most frequent mistakes", [mistakes], level=3)])
            yield _by_class(task, "class", classes, ["support", *columns], "f1")


class MultilabelView(View):
    def on_all_rows(self) -> Iterator[Block]:
        task = self.task
        names = dict.fromkeys([*(self.job.metrics or ()), *task.default_metrics])
        for model in self.job.models:
            columns = [n for n in names if task.has_sums(self.state, model, task.metric(n))]
            first = task.deciding_metric if task.deciding_metric in columns else columns[0]
            rows = self.parts[model, ()]
            labels, averages = rows[: -len(AVERAGES)], rows[-len(AVERAGES) :].to_pylist()
            grid = grid_of(task, "average", map(Cell, AVERAGES), averages, columns)
            yield Section(model, [grid])
            yield _by_class(task, "label", labels, ["support", "threshold", *columns], first)


def _by_class(
    task: Task, noun: str, table: pa.Table, columns: list[str], ranked_by: str
) -> Section:
    metric = task.metric(ranked_by)
    rows = table.take(weakest(table, metric, "support")).to_pylist()
    grid = grid_of(task, noun, (Cell(row["class"]) for row in rows), rows, columns, ranked_by)
    return ranked(f"By {noun}", grid._replace(ascending=ranked_by), len(table), noun, metric)


def _mistakes(confusion: Confusion) -> tuple[Array, Array, Array]:
    """The true class, predicted class and weight of each, heaviest first."""
    truth, prediction, weights = confusion._pairs
    wrong = np.flatnonzero(truth != prediction)
    order = wrong[np.argsort(-weights[wrong], kind="stable")]
    return truth[order], prediction[order], weights[order]


def _most_frequent(confusion: Confusion, names: Sequence[str]) -> Iterator[Line]:
    truth, prediction, weights = _mistakes(confusion)
    total = weights.sum()
    for true, predicted, weight in zip(truth[:_CONFUSIONS], prediction, weights, strict=False):
        share = weight / confusion.support[true]
        yield {
            "true class": Cell(names[true]),
            "predicted class": Cell(names[predicted], kind="name"),
            "how often": Cell(count_text(weight)),
            "of the true class": Cell(f"{share:.1%}", share),
            "of all mistakes": Cell(f"{weight / total:.1%}"),
        }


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

    lines = [
        {"class": Cell(headings[row]), **{str(at): cell(row, at) for at in range(len(headings))}}
        for row in range(len(shown))
    ]
    return Grid({"class": "", **{str(at): name for at, name in enumerate(headings)}}, lines)

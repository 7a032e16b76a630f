"""The view of each task that has one of its own."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from pymetrics._jobs.render.parts import Section
from pymetrics._jobs.render.views import binary_sections, class_sections, label_sections
from pymetrics._jobs.render.views.base import Headline, Layout, View
from pymetrics._jobs.render.views.operating import at_operating_point
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.measuring import CALIBRATION
from pymetrics._results.by_threshold import COLUMNS

_RATES, _AREAS = ("precision", "recall", "f1"), ("roc_auc", "average_precision")
_LOSSES = ("log_loss", "brier", "calibration_ratio")


class BinaryView(View):
    def layout(self, state: JobState) -> Layout:
        has_losses = any(Slices(state, model).has(CALIBRATION) for model in self.task.job.models)
        losses, first = _LOSSES if has_losses else (), self.task.deciding_metric
        return Layout(
            terminal=["threshold", *COLUMNS, *_RATES, *self._among_defaults("cost"), *_AREAS],
            terminal_totals=["base_rate", *losses] if losses else (),
            summary=[*_AREAS, *self._among_defaults("cost"), *losses, "base_rate"],
            shared=["base_rate"],
            by_slice=[
                first,
                *self._among_defaults("cost"),
                "selection_rate",
                "recall",
                "fpr",
                "precision",
            ],
            charted=[first, "selection_rate", "recall"],
        )

    def headline(self, state: JobState, table: pa.Table, model: str) -> Headline:
        return at_operating_point(self.task, state, table, model)

    def sections(
        self,
        state: JobState,
        table: pa.Table,
        rows: Sequence[Headline],
        min_precision: float | None,
    ) -> list[Section]:
        return binary_sections.sections(self.task, state, table, rows, min_precision)

    def slicing_sections(self, state: JobState, tables: Sequence[pa.Table]) -> list[Section]:
        return binary_sections.gap_sections(self.task, tables)


class MulticlassView(View):
    def layout(self, state: JobState) -> Layout:
        areas = _AREAS if self.task.job.curves else ()
        return Layout(
            terminal=[
                "accuracy",
                *self._among_defaults("coverage"),
                "class",
                "support",
                *_RATES,
                *areas,
            ],
            terminal_totals=(),
            summary=["rows", "accuracy", *self._among_defaults("coverage"), *_RATES, *areas],
            shared=(),
            by_slice=["accuracy", *self._among_defaults("coverage"), "f1", "precision", "recall"],
            charted=["accuracy", "f1"],
        )

    def sections(
        self,
        state: JobState,
        table: pa.Table,
        rows: Sequence[Headline],
        min_precision: float | None,
    ) -> list[Section]:
        return class_sections.sections(self.task, state, table)


class MultilabelView(View):
    def layout(self, state: JobState) -> Layout:
        areas = _AREAS if self.task.job.curves else ()
        has_losses = any(Slices(state, model).has(CALIBRATION) for model in self.task.job.models)
        by_slice = list(dict.fromkeys([self.task.deciding_metric, *_RATES[::-1]]))
        return Layout(
            terminal=[
                "class",
                "threshold",
                "support",
                *_RATES,
                *self._among_defaults("cost"),
                *areas,
            ],
            terminal_totals=(),
            summary=[
                "rows",
                *_RATES,
                *self._among_defaults("cost"),
                *areas,
                *(_LOSSES[:2] if has_losses else ()),
            ],
            shared=(),
            by_slice=by_slice,
            charted=by_slice[:2],
        )

    def sections(
        self,
        state: JobState,
        table: pa.Table,
        rows: Sequence[Headline],
        min_precision: float | None,
    ) -> list[Section]:
        return label_sections.sections(self.task, state, table)


_VIEWS = {"binary": BinaryView, "multiclass": MulticlassView, "multilabel": MultilabelView}


def view_of(task: Task) -> View:
    return _VIEWS.get(task.name, View)(task)

"""The mean task: rows that are already graded, and so have no label."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._io.columns import Wanted
from pymetrics._jobs.accumulate.accumulator import Arguments, Column, Rows
from pymetrics._jobs.examples import Mistakes
from pymetrics._jobs.note import LABELS, Note
from pymetrics._jobs.spec import MISSING_CLASS
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import SKIP_MISSING, Decoded, Task, finite_numbers
from pymetrics._jobs.tasks.facts import QueryFacts, Seen, ValueRange
from pymetrics._jobs.tasks.measuring import mean_name, means
from pymetrics._jobs.tasks.reporting import Source
from pymetrics._results.metrics import HIGHER, LOWER, NEITHER, UNIT, Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import Measurement, Scale

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk

_DIRECTIONS = {"higher": HIGHER, "lower": LOWER, None: NEITHER}


def _value_range(state: JobState) -> ValueRange | None:
    """Of the rows' values, or of the means of questions that have several samples."""
    if isinstance(facts := state.facts, QueryFacts):
        return ValueRange(facts.least_grade, facts.greatest_grade, False)
    return facts if isinstance(facts, ValueRange) else None


def _on_its_scale(slices: Slices, metric: Metric) -> Measurement | None:
    """The values' range says how far a row that is yet unseen could move the mean."""
    measured, values = means(slices, metric), _value_range(slices.state)
    if measured is None or measured.replicates is None or values is None:
        return measured
    if not values.is_binary:
        low, high = UNIT if 0 <= values.low <= values.high <= 1 else (values.low, values.high)
        scale = Scale(low, high, HIGHER, 0.5 * (high > low), True, high - low)
        return measured._replace(scale=scale)
    job = slices.state.job
    is_binomial = np.full(measured.value.shape, job.weight is None and job.unit is None)
    replicates = measured.replicates._replace(is_binomial=is_binomial)
    return measured._replace(scale=Scale(0, 1, HIGHER, 1), replicates=replicates)


class Graded(Task):
    name, takes = "mean", "graded values"
    options = ("values", "scores", "better", "positive_label", "abstain", "find_slices")
    searched_metric, facts_type = "mean", ValueRange
    sources: ClassVar[Mapping[str, Source]] = {"mean": Source(_on_its_scale)}

    def check_settings(self) -> None:
        if self.job.label:
            raise ValueError(
                "values (--value) are already graded, so the job takes no label (--label); to "
                "grade predictions against a label, give them as scores (--score) or predicted "
                "(--predicted)"
            )
        if self.job.abstain is not None and self.job.better == "lower":
            raise ValueError(
                "abstain (--abstain) counts a grade as 0, which would flatter a model where lower "
                "is better; fill in the worst grade in its place"
            )

    def metric(self, name: str) -> Metric:
        return replace(super().metric(name), direction=_DIRECTIONS[self.job.better])

    @property
    def _has_words(self) -> bool:
        return self.job.positive_label is not None or self.job.abstain not in (None, MISSING_CLASS)

    @property
    def category_columns(self) -> Sequence[str]:
        return self.job.models if self._has_words else ()

    @property
    def skippable_columns(self) -> Sequence[str]:
        return () if self.job.abstain == MISSING_CLASS else self.job.models

    def if_missing(self, column: str | None) -> str:
        if self.job.better == "lower":
            return SKIP_MISSING
        return f"count it as 0 with abstain (--abstain null), or {SKIP_MISSING}"

    @cached_property
    def columns(self) -> Wanted:
        models = frozenset(self.job.models)
        may_be_missing = models if self.job.skip_missing or self.job.abstain else frozenset()
        wanted = super().columns
        return wanted._replace(grades=models, skippable=wanted.skippable | may_be_missing)

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        for model in self.job.models:
            values = self.values(chunk, model, weights)
            if len(counted := values if weights is None else values[weights != 0]):
                low, high = (float(end) + 0.0 for end in (counted.min(), counted.max()))
                is_binary = {low, high} <= {0, 1} and bool((counted == counted.astype(bool)).all())
                seen.add_facts(ValueRange(low, high, is_binary))
            yield model, values, values

    def values(self, chunk: Chunk, model: str, weights: Array | None) -> Array:
        from pymetrics._io.missing import missing_rows
        from pymetrics._jobs.tasks.labels import grade_of, meanings_of, spellings

        job = self.job
        if job.abstain is None and job.positive_label is None:
            return finite_numbers(chunk, model, weights)
        if not self._has_words:
            is_zero = missing_rows(column := chunk.numbers[model])
        else:
            texts = spellings(column := chunk.categories[model], chunk.place, model)
            grades = meanings_of(texts, chunk, model, partial(grade_of, job))
            if job.positive_label is not None:
                return grades.look_up(grades.values, bool)
            is_zero = grades.look_up([grade == 0 for grade in grades.values])
        values, rows = np.zeros(len(chunk)), np.flatnonzero(~is_zero)
        if len(rows):
            present = replace(chunk, numbers={model: column}, categories={}).take(rows)
            values[rows] = finite_numbers(
                present, model, None if weights is None else weights[rows]
            )
        return values

    def graded(self, labels: Column, predictions: Column) -> tuple[Array, Array]:
        return np.zeros(predictions.shape, np.int8), np.asarray(predictions)

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        return {mean_name(self.metric("mean")): (rows.arrays[1], rows.weights)}

    def mistakes(self, chunk: Chunk, model: str, rows: Rows) -> Mistakes:
        return self.mistakes_in(rows.arrays[1].astype(np.float64))

    def mistakes_in(self, grades: Floats) -> Mistakes:
        loss = grades if self.job.better == "lower" else -grades
        return Mistakes(loss, loss, lambda row: (None, float(grades[row])))

    def validate(self, state: JobState, seen: Seen) -> None:
        values = _value_range(state)
        if self.job.abstain is not None and values and values.low < values.high <= 0:
            raise ValueError(
                "abstain (--abstain) counts a grade as 0, which would flatter a model whose other "
                "grades are negative; fill in the worst grade in its place"
            )

    def doubts(self, state: JobState) -> Iterator[Note]:
        grade, values = self.job.positive_label, _value_range(state)
        if grade is not None and values and not values.high:
            yield Note(LABELS, None, f"no row has the positive label {grade!r}")

    def notes(self, state: JobState) -> Iterator[Note]:
        if (abstain := self.job.abstain) is not None:
            grade = "a missing grade" if abstain == MISSING_CLASS else f"the grade {abstain!r}"
            yield Note("abstentions", None, f"{grade} counts as 0")
        if self.job.better is None and (self.job.intervals or state.search):
            text = (
                "nothing says whether a higher or a lower mean is better, so a drop and a search "
                "look for a lower one; say which with better (--better)"
            )
            yield Note("direction", None, text)

    def how_rows_differ(self, new: JobState, old: JobState) -> str | None:
        """Without labels, only their slices and units tell two sets of questions apart."""
        if len(grades := {new.job.positive_label, old.job.positive_label} - {None}) > 1:
            return f"they count other grades as right: {' and '.join(sorted(map(repr, grades)))}"
        for slicing in set(new.job.by).intersection(old.job.by):
            if new.rows_by_key(slicing) != old.rows_by_key(slicing):
                return f"their slices by {', '.join(slicing)} differ in size"
        if new.job.unit is not None and old.job.unit is not None:
            ours, theirs = (
                Graded(state.job).class_weights(Slices(state, state.job.models[0]))
                for state in (new, old)
            )
            if not np.allclose(np.asarray(ours), np.asarray(theirs), rtol=1e-6, atol=0):
                return f"their values of {new.job.unit!r} differ"
        return None

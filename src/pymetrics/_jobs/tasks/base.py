"""`Task`: how a kind of job decodes and counts rows. The defaults are for a mean over numbers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from pymetrics._counters.jackknife import Jackknife
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.plain import Template
from pymetrics._inputs.arrays import Array
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError
from pymetrics._io.columns import IF_MISSING, Wanted, scored_against_itself
from pymetrics._jobs.accumulate.accumulator import Accumulator, Arguments, Column, Rows
from pymetrics._jobs.examples import Examples, Mistakes
from pymetrics._jobs.slicing.bins import PERIODS
from pymetrics._jobs.spec import MAX_CLASSES, MISSING_CLASS, Slicing
from pymetrics._jobs.state.store import AccumulatorKey, Facts, JobState
from pymetrics._jobs.tasks import logits
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.measuring import blocks, mean_name
from pymetrics._jobs.tasks.reporting import Reporting
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk

MODEL_OPTIONS = ("scores", "predicted", "class_scores", "values")
NEEDS_CURVES = "evaluate the rows without curves=False (--no-curves)"
SKIP_MISSING = "leave out such rows for every model with skip_missing (--skip-missing)"
MEANS = "means"  # the accumulator of the metrics that have a value for each row

# A model, and its labels and predictions as its counters take them.
Decoded = tuple[str, Column, Column]
# The same for rows that were held, with their slices in each slicing.
Released = tuple[str, Rows, Mapping[Slicing, Categories]]
Templates = dict[str, Template[object]]  # empty counters, by name


class Held(Protocol):
    """Rows that can be counted only together with all others that have their id."""

    ids: Array

    def take(self, rows: Array) -> Held: ...


def finite_numbers(chunk: Chunk, name: str, weights: Array | None) -> Array:
    from pymetrics._io.arrays import grades

    values = grades(chunk.numbers[name], chunk.place, name)
    if values.dtype.kind != "f" or (is_finite := np.isfinite(values)).all():
        return values
    if (bad := ~is_finite & (weights is None or weights != 0)).any():
        index = int(bad.argmax())
        advice = f"; {IF_MISSING}" if np.isnan(values[index]) else ""
        raise chunk.place.error(index, name, f"it must be finite, but is {values[index]}{advice}")
    return values


class Task(Reporting):
    takes: ClassVar[str] = "numbers"  # its models, in messages
    # Of `evaluate`'s options that only some tasks take, those that this one does.
    options: ClassVar[tuple[str, ...]] = ("scores",)
    default_thresholds: ClassVar[tuple[float, ...]] = ()
    first_derived: ClassVar[str] = MEANS  # the first accumulator that needs what `derived` gives
    facts_type: ClassVar[type[Facts] | None] = None  # of its state's `facts`
    has_several_labels: ClassVar[bool] = False  # in a row, each with a threshold of its own
    searched_metric: ClassVar[str | None] = None  # with the option find_slices

    # Settings

    def check_settings(self) -> None:
        """Those of any job, saved ones too."""
        if not self.job.label:
            raise ValueError(f"a {self.name} job needs a label (--label)")

    def check_columns(self) -> None:
        """Those of a new job."""
        if self.job.label in self.columns.predictions:
            raise scored_against_itself(self.job.label, self.job.label)

    def check_metrics(self) -> None:
        """Refuse those that no rows could give. In a comparison, every model needs the first."""
        job = self.job
        for place, metric in enumerate(map(self.metric, job.metrics or ())):
            reasons = {m: why for m in job.models if (why := self.why_impossible(m, metric))}
            decides = place == 0 and job.baseline is not None
            if len(reasons) == len(job.models) or (reasons and decides):
                model, why = next(iter(reasons.items()))
                role = ", which as the first metric decides the verdict" if decides else ""
                raise ValueError(f"{model[:60]!r} can have no {metric.name}{role}; {why}")

    # Counting

    @property
    def label_columns(self) -> Sequence[str]:
        return self.job.labels or ([self.job.label] if self.job.label else [])

    @property
    def category_columns(self) -> Sequence[str]:
        """Those of the label and the models that hold classes, and not numbers."""
        return ()

    @cached_property
    def columns(self) -> Wanted:
        job = self.job
        predictions = [name for model in job.models for name in job.columns_of(model)]
        categories = set(self.category_columns)
        exact = [name for name in (*self.label_columns, *predictions) if name not in categories]
        numbers = [*exact, *filter(None, [job.weight])]
        classes = [*self.category_columns, *filter(None, [job.unit])]
        ranged = [name for name, bins in job.bins.items() if bins not in PERIODS]
        keys = [*job.slice_columns, *job.where_columns]
        slicing = [*(name for name in keys if name not in ranged), *job.find_slices]
        only_shown = frozenset(job.show).difference(classes, slicing)
        return Wanted(
            "" if job.labels else job.label,
            tuple(dict.fromkeys([*numbers, *ranged])),
            tuple(dict.fromkeys([*classes, *slicing, *job.show])),
            frozenset(exact),
            frozenset([*keys, *job.find_slices, *job.show]) - {*numbers, *classes},
            job.columns,
            tuple(predictions),
            encoding=job.encoding,
            keys=only_shown,
            nested=only_shown,
            labels=job.labels,
            skippable=frozenset(self.skippable_columns if job.skip_missing else ()).union(
                numbers if job.where else ()
            ),
        )

    @property
    def skippable_columns(self) -> Sequence[str]:
        """Those in which a missing value leaves out the row, with `skip_missing`."""
        job = self.job
        predictions = (name for model in job.models for name in job.columns_of(model))
        return [*self.label_columns, *predictions]

    def if_missing(self, column: str | None) -> str:
        """What else a user can do than fill in a missing label or prediction."""
        return SKIP_MISSING

    @property
    def values_never_missing(self) -> Sequence[str]:
        """Those that the job names, even if they are spelled like `NA`."""
        job = self.job
        named = *(job.classes or ()), job.positive_label, job.ignore_label, job.abstain
        return [value for value in named if isinstance(value, str) and value != MISSING_CLASS]

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        def finite(name: str) -> Array:
            return finite_numbers(chunk, name, weights).astype(np.float64, copy=False)

        labels = finite(self.job.label)
        return ((model, labels, finite(model)) for model in self.job.models)

    def graded(self, labels: Column, predictions: Column) -> tuple[Array, Array]:
        """For the search for slices: by row, 1 for a positive, 0 or `IGNORED`, and a number.

        That is a score if `searched_metric` is the ROC AUC, and else what it is the mean of.
        """
        return np.asarray(labels), np.asarray(predictions)

    def mistakes(self, chunk: Chunk, model: str, rows: Rows) -> Mistakes:
        """For the examples."""
        labels, estimates = rows.arrays
        with np.errstate(all="ignore"):
            errors = np.abs(estimates - labels)
        return Mistakes(errors, errors, lambda row: (float(labels[row]), float(estimates[row])))

    @cached_property
    def _means(self) -> list[Metric]:
        names = dict.fromkeys([*self.default_metrics, *(self.job.metrics or ())])
        return [metric for metric in map(self.metric, names) if not self.source(metric).counter]

    def row_metrics(self, model: str) -> list[Metric]:
        """Those with a value for each row. They are counted only if they are asked for."""
        return [metric for metric in self._means if not self.why_impossible(model, metric)]

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        """The arguments of each counter of the accumulator `MEANS`, without their blocks."""
        with np.errstate(all="ignore"):  # in rows that are skipped
            return {
                mean_name(metric): (metric.per_row(*rows.arrays), rows.weights)
                for metric in self.row_metrics(model)
                if metric.per_row
            }

    def mean_counters(self, model: str) -> Templates:
        return {mean_name(metric): MeanCounter() for metric in self.row_metrics(model)}

    def with_blocks(self, templates: Templates) -> Templates:
        """If the job has intervals, a counter of each of these by block."""
        return {blocks(n): Jackknife(t) for n, t in templates.items()} if self.job.intervals else {}

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        """In the order in which they get the rows, so the first must refuse every bad one."""
        templates = self.mean_counters(model)
        templates |= self.with_blocks(templates)
        always = [mean_name(self.metric(name)) for name in self.default_metrics]
        optional = templates.keys() - {*always, *map(blocks, always)}
        return {MEANS: Accumulator(templates, sliced, optional, MAX_CLASSES)}

    def new_accumulators(self) -> dict[AccumulatorKey, Accumulator]:
        by_place: dict[AccumulatorKey, Accumulator] = {}
        for model, slicing in product(self.job.models, self.job.counted_slicings):
            for name, accumulator in self.accumulators(model, bool(slicing)).items():
                accumulator.has_totals = slicing == self.job.counted_slicings[0]
                by_place[model, slicing, name] = accumulator
        return by_place

    def explain(self, fault: BadValueError, chunk: Chunk, model: str) -> ValueError:
        """For a label or prediction that a counter refused."""
        columns = self.job.columns_of(model)
        column = columns[fault.index[-1]] if len(columns) > 1 else columns[0]
        cause = f"scores {fault.need}, but got {fault.value}"
        if str(fault.value) == "nan":
            cause += f"; {IF_MISSING}"
        return chunk.place.error(fault.index[0], column, cause)

    def validate(self, state: JobState, seen: Seen) -> None:
        """Checks that need the whole data set. It may set the state's `facts`."""
        for model in (*self.job.scores, *self.job.class_scores) if self.job.from_logits else ():
            logits.refuse_probabilities(seen, model, state.rows)

    def check_restored(self, state: JobState) -> None:
        """Refuse a saved state that counting could not have produced."""

    def check_merge(self, ours: JobState, theirs: JobState, force: bool) -> str | None:
        """Refuses two states that do not go together, or gives a note on a doubtful merge."""
        return None


class HoldingRows(Task, ABC):
    """A task whose rows count only together. `hold` and `release` take the place of `decode`."""

    @abstractmethod
    def hold(self, chunk: Chunk) -> Held: ...

    @abstractmethod
    def release(
        self, held: Sequence[Any], seen: Seen, examples: Examples | None
    ) -> Iterator[Released]:
        """`held` has all rows of each of its ids."""

"""The settings of a job. Its task says what they mean."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pymetrics._counters.counters import DEFAULT_POINTS
from pymetrics._inputs.options import Label
from pymetrics._jobs.slicing.bins import Bins

Slicing = tuple[str, ...]

MAX_CLASSES = 100_000
DEFAULT_LEVEL = 0.95
MISSING_CLASS = "null"
LISTED = "(listed in the truth)"  # the label, if the truth of a ranking holds only relevant items


class Condition(NamedTuple):
    column: str
    is_equal: bool
    value: str  # empty for a missing one

    def __str__(self) -> str:
        return f"{self.column}{'=' if self.is_equal else '!='}{self.value}"

    def __repr__(self) -> str:
        return repr(str(self))


@dataclass(frozen=True)
class JobSpec:
    task: str
    label: str  # empty if the task has none
    labels: tuple[str, ...]  # of a multi-label job: a column for each, or one of lists
    # Each of these three is a model.
    scores: tuple[str, ...]
    predicted: tuple[str, ...]
    class_scores: Mapping[str, tuple[str, ...]]
    query: str | None
    relevant_from: float | None  # by default, any grade above 0 is relevant
    ascending: bool
    skip_empty_queries: bool
    better: str | None  # "higher" or "lower", for graded values
    from_logits: bool
    classes: tuple[str, ...] | None
    weight: str | None
    where: tuple[Condition, ...]
    by: tuple[Slicing, ...]
    mean_over: str | None
    bins: Mapping[str, Bins]
    thresholds: Mapping[str, tuple[float, ...]]  # by model, for those that have any
    label_thresholds: Mapping[str, Mapping[str, float]]  # by model, for labels with their own
    curves: bool
    max_points: int | None
    inclusive: bool
    positive_label: Label | None
    ignore_label: Label | None
    skip_missing: bool
    abstain: str | None  # a class's name, or `MISSING_CLASS`
    intervals: bool
    level: float
    unit: str | None
    baseline: str | None
    # Reports that differ in these still merge, unless both name metrics.
    metrics: tuple[str, ...] | None = field(compare=False)
    margin: Mapping[str, float] = field(compare=False)  # by metric
    is_task_named: bool = field(compare=False)  # not saved
    unthresholded: tuple[str, ...] = field(compare=False)  # the models at the default threshold
    columns: tuple[str, ...] | None = field(compare=False)  # not saved
    encoding: str | None = field(compare=False)  # not saved
    examples: int | None = field(compare=False)  # not saved
    show: tuple[str, ...] = field(compare=False)  # not saved
    find_slices: tuple[str, ...] = field(default=(), compare=False)  # the state keeps its own
    choose: str | None = None  # the rule, as `Choice` writes it
    choose_on: object = field(default=None, compare=False)  # until the thresholds are chosen
    chosen_in_sample: bool = field(default=False, compare=False)
    chosen: tuple[str, ...] = field(default=(), compare=False)  # the models that it chose for
    chosen_on_rows: int = field(default=0, compare=False)  # how many; 0 if that is not known

    @property
    def models(self) -> tuple[str, ...]:
        return *self.scores, *self.predicted, *self.class_scores

    @property
    def candidates(self) -> tuple[str, ...]:
        """The models other than the baseline."""
        return tuple(model for model in self.models if model != self.baseline)

    def columns_of(self, model: str) -> tuple[str, ...]:
        return self.class_scores.get(model, (model,))

    @property
    def counted_slicings(self) -> tuple[Slicing, ...]:
        """Those that have accumulators. Pooling any one slicing gives the bits of all rows."""
        return self.by or ((),)

    @property
    def slice_columns(self) -> list[str]:
        return list(dict.fromkeys(name for slicing in self.by for name in slicing))

    @property
    def where_columns(self) -> list[str]:
        return list(dict.fromkeys(condition.column for condition in self.where))

    @property
    def default_curves(self) -> bool:
        """Whether the curves' metrics must be right or withheld."""
        return self.max_points == DEFAULT_POINTS


def too_many_classes(column: str) -> ValueError:
    return ValueError(f"column {column!r}: a job may have at most {MAX_CLASSES:,} classes")

"""The half of a task that reads a state: its metrics, their values, and what compares with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.note import Note
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.averages import counted_in_mean, mean_of_slices
from pymetrics._jobs.tasks.measuring import blocks, mean_name, means
from pymetrics._results.metrics import Metric, find_metric, names_from
from pymetrics._stats.jackknife import Measurement

_WEIGHT_ROUNDING = 1e-6  # as when float32 weights pass through a text file
# At once. The replicates of all slices together could fill the memory.
_MOST_SLICES, _MOST_VALUES = 1024, 1 << 15
ResultKind = Literal["counts", "curve", "calibration", "confusion"]


class Source(NamedTuple):
    """How a task gives the metrics that have one of their `needs`. The default is for `per_row`."""

    measure: Callable[[Slices, Metric], Measurement | None] = means
    counter: str | None = None  # that has its sums; by default, a mean of its own
    by_position: bool = False  # whether it has a value for each position, or one for the slice


class Position(NamedTuple):
    """What one of a slice's rows in the table stands for."""

    threshold: float | None = None
    class_name: str | None = None
    average: str | None = None


class Reporting:
    name: ClassVar[str]  # saved in reports, and given as `task`
    sources: ClassVar[Mapping[str, Source]]  # by what a metric `needs`
    key_columns: ClassVar[tuple[str, ...]] = ()  # of "threshold", "class" and "average"
    counts_what: ClassVar[str] = "rows"  # what its counters, and so its state, take for rows
    essential_columns: ClassVar[tuple[str, ...]] = ()  # of `count_columns`, beside any metrics
    class_noun: ClassVar[str] = "class"
    class_metrics: ClassVar[tuple[str, ...]] = ()  # compared for each class, whatever is named

    def __init__(self, job: JobSpec) -> None:
        self.job = job

    # Metrics

    @classmethod
    def metric_names(cls) -> tuple[str, ...]:
        return names_from(*cls.sources)

    @classmethod
    def metric_record(cls, name: str) -> Metric:
        if (metric := find_metric(name, cls.sources)) is None:
            known = ", ".join(cls.metric_names())
            if "@K" in known:
                known += ". In place of K, write a number from 1 up, as in @5"
            if find_metric(name, ["samples"]):
                known += f". {name} needs values (--value) with query (--query)"
            elif find_metric(name, ["estimates"]):
                known += f'. {name} needs task="regression" (--task regression)'
            raise ValueError(f"a {cls.name} job has no metric {name!r}; it has {known}")
        return metric

    def metric(self, name: str) -> Metric:
        """With what the job's settings add to its record."""
        return self.metric_record(name)

    @classmethod
    def checked_metrics(cls, names: object) -> tuple[str, ...] | None:
        if names is None:
            return None
        listed = (
            list(names) if isinstance(names, Sequence) and not isinstance(names, str) else [names]
        )
        if not all(isinstance(name, str) for name in listed):
            raise TypeError(f"metrics takes a list of names, not {names!r:.99}")
        if not listed:
            raise ValueError("metrics must name at least one metric")
        return tuple(dict.fromkeys(cls.metric_record(str(name)).name for name in listed))

    @property
    def default_metrics(self) -> Sequence[str]:
        """Those of the table, if the job names none."""
        return [name for name in self.metric_names() if not name.endswith("@K")]

    @property
    def compared_metrics(self) -> Sequence[str]:
        """Those of a comparison, if the job names none."""
        return self.default_metrics

    @property
    def deciding_metric(self) -> str:
        """Unless its scores turn out to be all 0 or 1."""
        return (self.job.metrics or self.compared_metrics)[0]

    def is_rate(self, metric: Metric) -> bool:
        """Whether it trades against others of its kind, at a threshold or among classes."""
        return not {"threshold", "class"}.isdisjoint({*metric.needs} & self.sources.keys())

    def has_class_values(self, metric: Metric) -> bool:
        return "class" in self.key_columns and self.source(metric).by_position

    def source(self, metric: Metric) -> Source:
        return next(self.sources[need] for need in metric.needs if need in self.sources)

    def _counter_name(self, metric: Metric) -> str:
        return self.source(metric).counter or mean_name(metric)

    def has_sums(self, state: JobState, model: str, metric: Metric) -> bool:
        is_counted = Slices(state, model).has(self._counter_name(metric))
        return is_counted and not self.why_impossible(model, metric)

    def why_impossible(self, model: str, metric: Metric) -> str | None:
        """Why the job's settings rule it out, whatever the rows are."""
        return None

    def why_no_sums(self, state: JobState, model: str, metric: Metric) -> str:
        return self.why_impossible(model, metric) or (
            f"some or all of the rows were evaluated without {metric.name} in metrics (--metrics)"
        )

    def why_constant(self, state: JobState, model: str, metric: Metric) -> str | None:
        """Why it would have the same value for any predictions."""
        return None

    def measure(self, slices: Slices, metric: Metric) -> Measurement | None:
        if self.job.mean_over and not slices.slicing and slices.state.rows:
            return slices.remember(metric, lambda: self._mean_over_slices(slices, metric))
        return slices.remember(metric, lambda: self.source(metric).measure(slices, metric))

    def _mean_over_slices(self, total: Slices, metric: Metric) -> Measurement | None:
        parts = []
        for slices in total.state.runs(
            total.model, (str(self.job.mean_over),), self.slices_at_once(total.state)
        ):
            slices.wanted = total.wanted
            if (measured := self.measure(slices, metric)) is None:
                return None
            values = counted_in_mean(measured, metric, self.count_columns(slices))
            parts.append(measured._replace(value=values))
        return mean_of_slices(parts)

    def slices_at_once(self, state: JobState) -> int:
        width = max(len(self.positions(state, model)) for model in state.job.models)
        return max(min(_MOST_SLICES, _MOST_VALUES // max(width, 1)), 1)

    # Results

    def result(self, kind: ResultKind, slices: Slices) -> Any:
        """What the report's method of that name gives, for one slice."""
        raise ValueError(f"a {self.name} report has no {kind}(); ask for its table()")

    def positions(self, state: JobState, model: str) -> Sequence[Position]:
        return [Position()]

    def rows(self, slices: Slices) -> list[int]:
        """How many of the source's rows each slice has."""
        return list(map(slices.state.rows_by_key(slices.slicing).__getitem__, slices.keys))

    def all_rows(self, state: JobState) -> int:
        return self.rows(Slices(state, self.job.models[0]))[0]

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        """Those that precede the default metrics in the table."""
        return {}

    def doubts(self, state: JobState) -> Iterable[Note]:
        """The notes that a job also warns of. They must be quick to work out."""
        return ()

    def model_notes(self, slices: Slices) -> Iterable[Note]:
        """On one model, from all rows."""
        return ()

    def notes(self, state: JobState) -> Iterable[Note]:
        """On how the job was set up."""
        return ()

    def class_weights(self, slices: Slices) -> Iterable[Floats]:
        """For each slice, by true class and block. All have the same shape."""
        selection = slices[blocks(self._counter_name(self.metric(self.default_metrics[0])))]
        return selection.from_blocks(lambda sums: [sums.class_weights()], slices.by_rows)[0]

    # Comparing

    def class_support(self, state: JobState) -> dict[str, float]:
        """The weight of each true class that has any."""
        return {}

    def how_rows_differ(self, new: JobState, old: JobState) -> str | None:
        """What shows that two states of equal size are of other rows. `new` is this task's."""
        ours, theirs = self.class_support(new), type(self)(old.job).class_support(old)
        rounding = 0 if self.job.weight is None else _WEIGHT_ROUNDING
        for name in ours | theirs:
            now, before = ours.get(name, 0), theirs.get(name, 0)
            if not math.isclose(now, before, rel_tol=rounding):
                return f"the class {name[:60]!r} has {now:,.12g} against {before:,.12g}"
        return None

    def meaning(self) -> dict[str, object]:
        """The task's settings in which two reports must agree to be compared."""
        return {"task": self.name}

    def has_unlike_scales(self, metric: Metric, ours: Slices, theirs: Slices) -> bool:
        """Whether one model's scores are probabilities and the other's not, where that matters."""
        return False

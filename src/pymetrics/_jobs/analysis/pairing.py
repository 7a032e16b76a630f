"""Which models, slices and thresholds of two reports, or of one with a baseline, are compared."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from pymetrics._jobs.options import alike
from pymetrics._jobs.slicing.keys import as_key, from_key
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.spec import JobSpec, Slicing
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._jobs.tasks.results import summary
from pymetrics._results.metrics import Metric
from pymetrics._runtime.escaping import shortened
from pymetrics._stats.differences import Contrast
from pymetrics._stats.jackknife import Measurement

UNLIKE_SCORES = (
    "one side's class scores are probabilities and the other's are not, and a softmax changes the "
    "areas; give both in one form"
)
UNLIKE_THRESHOLDS = (
    "one side's thresholds are probabilities, through from_logits (--from-logits), and the "
    "other's scores are not; use it for both, or give the other its own thresholds (--thresholds)"
)


class Sides(NamedTuple):
    """One metric of both models, by slice and by our positions."""

    metric: Metric
    ours: Measurement
    theirs: Measurement
    positions: Sequence[Position]
    new: Slices
    old: Slices

    def contrast(self, are_alike: Any = False) -> Contrast:
        if self.new.slicing:
            return Contrast(self.ours, self.theirs, are_alike, "slices")
        of_classes = self.positions[0].class_name is not None
        return Contrast(self.ours, self.theirs, are_alike, "classes" if of_classes else None)

    def have_replicates(self) -> bool:
        return bool(self.ours.replicates and self.theirs.replicates)


class Pair(NamedTuple):
    new: JobState
    model: str
    old: JobState
    old_model: str

    def reversed(self) -> Pair:
        return Pair(self.old, self.old_model, self.new, self.model)

    @property
    def tasks(self) -> tuple[Task, Task]:
        return task_of(self.new.job), task_of(self.old.job)

    @property
    def names(self) -> tuple[str, str]:
        """Of the two models, in sentences."""
        ours, theirs = shortened(self.model), shortened(self.old_model)
        return ours, f"the older {theirs}" if self.model == self.old_model else theirs

    def obstacle(self, metric: Metric) -> str | None:
        """Why the two cannot be compared in this metric."""
        sides = list(
            zip(self.tasks, (self.new, self.old), (self.model, self.old_model), strict=True)
        )
        for task, state, model in sides:
            if not task.has_sums(state, model, metric):
                where = "" if state is self.new else " in the older report"
                remedy = task.why_no_sums(state, model, metric)
                return f"{model!r}{where} has no {metric.name}; {remedy}"
        if "costs" in metric.needs and self.new.job.choose != self.old.job.choose:
            return f"the costs differ: {self.new.job.choose} and {self.old.job.choose}"
        task, both = self.tasks[0], (Slices(state, model) for _, state, model in sides)
        if not task.job.thresholds:
            return UNLIKE_SCORES if task.has_unlike_scales(metric, *both) else None
        shares_threshold = any(ours == theirs for ours, theirs in self.thresholds().items())
        if shares_threshold and task.has_unlike_scales(metric, *both):
            return UNLIKE_THRESHOLDS
        return None

    def old_slicing(self, slicing: Slicing) -> Slicing | None:
        """The one by these columns, in any order."""
        return next((s for s in [(), *self.old.job.by] if set(s) == set(slicing)), None)

    def old_keys(self, slicing: Slicing) -> dict[str, str]:
        """By ours."""
        if (old_slicing := self.old_slicing(slicing)) is None:
            return {}
        if old_slicing == slicing:
            return {key: key for key in self.old.rows_by_key(old_slicing)}
        places = list(map(old_slicing.index, slicing))
        return {
            as_key(from_key(k)[at] for at in places): k for k in self.old.rows_by_key(old_slicing)
        }

    def runs(
        self, slicing: Slicing, keys: Sequence[str] | None = None
    ) -> Iterator[tuple[Slices, Slices]]:
        """Of the slices that both have."""
        (ours, theirs), old_keys = self.tasks, self.old_keys(slicing)
        at_once = min(ours.slices_at_once(self.new), theirs.slices_at_once(self.old))
        keys = [key for key in keys or self.new.keys(slicing) if key in old_keys]
        new = self.new.runs(self.model, slicing, at_once, keys)
        old_slicing, keys = self.old_slicing(slicing) or (), [old_keys[key] for key in keys]
        return zip(new, self.old.runs(self.old_model, old_slicing, at_once, keys), strict=True)

    def appeared(self, slicing: Slicing) -> list[str]:
        """The keys that only the new side has."""
        known = self.old_keys(slicing)
        return [key for key in self.new.keys(slicing) if key not in known]

    def thresholds(self) -> dict[float, float]:
        """Each of ours that has a counterpart, with that."""
        ours = self.new.job.thresholds.get(self.model, ())
        theirs = self.old.job.thresholds.get(self.old_model, ())
        return {
            ours[our_place]: theirs[other]
            for our_place, other in _counterparts(ours, theirs).items()
        }

    def unpaired_thresholds(self) -> list[float]:
        ours, paired = self.new.job.thresholds.get(self.model, ()), self.thresholds()
        return [threshold for threshold in ours if threshold not in paired]

    def has_chosen_thresholds(self) -> bool:
        return (
            self.model not in self.new.job.unthresholded
            or self.old_model not in self.old.job.unthresholded
        )

    def has_rule_chosen_both(self) -> bool:
        return self.model in self.new.job.chosen and self.old_model in self.old.job.chosen

    def shared_classes(self) -> list[str]:
        ours, theirs = self.tasks
        known = theirs.class_support(self.old)
        return [name for name in ours.class_support(self.new) if name in known]

    def sides(
        self, new: Slices, old: Slices, metric: Metric, classes: Sequence[str] | None = None
    ) -> Sides:
        """At each of our positions that has a counterpart, or for each of these classes."""
        (ours, our_positions), (theirs, others) = (
            summary(task, slices, metric, classes)
            for task, slices in zip(self.tasks, (new, old), strict=True)
        )
        if ours.blocks and theirs.blocks and ours.blocks != theirs.blocks:
            new, old = new.without_finer_blocks(), old.without_finer_blocks()
            return self.sides(new, old, metric, classes)
        places = _counterparts(our_positions, others)
        ours = ours.at((slice(None), [*places]))
        theirs = theirs.at((slice(None), [*places.values()]))
        return Sides(metric, ours, theirs, [our_positions[place] for place in places], new, old)

    def differences(
        self, slicing: Slicing, metrics: Sequence[Metric], classes: Sequence[str] | None = None
    ) -> Iterator[list[Sides]]:
        """What the comparison, the leaderboard and the gate test, for each run of slices."""
        for new, old in self.runs(slicing):
            new.wanted = old.wanted = metrics
            each = (self.sides(new, old, metric, classes) for metric in metrics)
            yield [sides for sides in each if sides.positions]


def _counterparts(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> dict[int, int]:
    """Equal thresholds pair. Two others pair if they have the same place in their lists."""
    places, ours_held = {threshold: place for place, threshold in enumerate(theirs)}, set(ours)
    return {
        place: places.get(threshold, place)
        for place, threshold in enumerate(ours)
        if threshold in places or (place < len(theirs) and theirs[place] not in ours_held)
    }


def pairs_of(new: JobState, old: JobState | None, other_rows: bool = False) -> list[Pair]:
    job = new.job
    if old is None:
        if job.baseline is None:
            raise ValueError(
                "there is nothing to compare with; give the job a baseline (--baseline), or give "
                "an older report (--against)"
            )
        return [Pair(new, model, new, job.baseline) for model in job.candidates]
    _require_comparable(new, old)
    if not other_rows:
        _require_same_rows(new, old)
    ours, theirs = job.candidates, old.job.candidates
    if len(ours) == len(theirs) == 1 and ours[0] not in old.job.models:
        return [Pair(new, ours[0], old, theirs[0])]
    return [Pair(new, model, old, model) for model in job.models if model in old.job.models]


def row_counts(new: JobState, old: JobState) -> str:
    what = task_of(new.job).counts_what
    return f"the new report has {new.rows:,} {what}, and the older one {old.rows:,}"


def _require_same_rows(new: JobState, old: JobState) -> None:
    counts = row_counts(new, old)
    if new.rows == old.rows:
        if not (difference := task_of(new.job).how_rows_differ(new, old)):
            return
        counts += f", but {difference}"
    raise ValueError(
        f"{counts}. Leaving out hard rows flatters a model; if these are meant to be other rows, "
        "pass other_rows=True (--other-rows)"
    )


def _require_comparable(new: JobState, old: JobState) -> None:
    def facts(job: JobSpec) -> dict[str, object]:
        shared = set(new.job.slice_columns) & set(old.job.slice_columns)
        return {
            **task_of(job).meaning(),
            "whether they have weights": job.weight is not None,
            "mean_over": job.mean_over,
            "unit": job.unit if new.job.intervals and old.job.intervals else None,
            "bins": {name: bins for name, bins in job.bins.items() if name in shared},
        }

    for (name, ours), theirs in zip(facts(new.job).items(), facts(old.job).values(), strict=False):
        if ours != theirs:
            raise ValueError(
                f"cannot compare reports that differ in {name}: {ours!r} and {theirs!r}"
                f"{alike(name)}"
            )
    if column := new.job.mean_over:
        keys = (state.rows_by_key((column,)).keys() for state in (new, old))
        if unshared := sorted(next(keys) ^ next(keys)):
            raise ValueError(
                f"cannot compare means over {column!r}, since only one report has "
                f"{slice_name([column], unshared[0])}; leave that out with where (--where)"
            )

"""What the search gathers in a pass. Both pickle and merge, and take chunks from any thread."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._counters.per_group import PerGroup
from pymetrics._inputs.arrays import Array
from pymetrics._io.chunk import Chunk
from pymetrics._jobs.search.criteria import Criterion, LowAuc, ValuesProfile
from pymetrics._jobs.search.features import ColumnProfile, Feature, groups_of
from pymetrics._jobs.search.sample import Sample
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._runtime import locks
from pymetrics._stats.discovery import HALF

Group = tuple[int, ...]  # one feature or two

# A table takes one of these, so that threads seldom wait for each other.
_LOCKS = [locks.new_lock() for _ in range(64)]


class Suspect(NamedTuple):
    group: Group
    conditions: tuple[int, ...]  # one of each feature


class Profile:
    """It goes with the job's own pass."""

    def __init__(self, job: JobSpec) -> None:
        self._job, self.checksums = job, list[int]()
        self.values = ValuesProfile(job.models, task_of(job).searched_metric == "roc_auc")
        self.columns = [ColumnProfile(name, job.bins.get(name, ())) for name in job.find_slices]

    def empty(self) -> Profile:
        return Profile(self._job)

    def add(self, chunk: Chunk, task: Task, weights: Array | None) -> None:
        sample = Sample.of(chunk, task, weights)
        self.checksums.append(sample.checksum())
        self.values.add(sample)
        for column in self.columns:
            column.add(chunk, sample.rows)

    def merge(self, other: Profile) -> None:
        self.checksums = [sum(self.checksums + other.checksums)]
        self.values.merge(other.values)
        for ours, theirs in zip(self.columns, other.columns, strict=True):
            ours.merge(theirs)


class Round:
    """Sums by cell, block and slot, without the rows of the slices that were `taken` before.

    The first round has the seeking half of the blocks. A later one has the confirming half for
    the columns of its `candidate`, and the seeking half of that candidate's rows, to subtract.
    """

    def __init__(
        self,
        criterion: Criterion,
        features: Sequence[Feature],
        taken: Sequence[Suspect] = (),
        candidate: Suspect | None = None,
    ) -> None:
        self.criterion, self.features = criterion, features
        self._taken, self._candidate = taken, candidate
        self.checksums: list[int] = []
        self.seeking: dict[Group, Array] = {}
        self.confirming: dict[Group, Array] = {}
        # By model. A group is 1 in the candidate and 0 outside it; `LowAuc` adds twice the block.
        self.counters = {model: PerGroup(criterion.counter(model)) for model in criterion.models}

    def empty(self) -> Round:
        return Round(self.criterion, self.features, self._taken, self._candidate)

    def add(self, chunk: Chunk, task: Task, weights: Array | None) -> None:
        sample, models = Sample.of(chunk, task, weights), self.criterion.models
        self.checksums.append(sample.checksum())
        sample = sample._replace(values={model: sample.values[model] for model in models})
        if self._candidate:
            is_inside, *earlier = (
                self._holds(candidate, chunk, sample)
                for candidate in (self._candidate, *self._taken)
            )
            is_left = ~np.any(earlier, axis=0) if earlier else True
            groups = is_inside.astype(np.uint8)
            if isinstance(self.criterion, LowAuc):
                groups += 2 * np.where(is_left, sample.blocks, _core.BLOCKS).astype(np.uint8)
            # Against a baseline, no other rows are shown.
            shown = sample.where(is_inside) if models[1:] else sample
            groups = groups[is_inside] if models[1:] else groups
            for model, counter in self.counters.items():
                counter.update(*self.criterion.arguments(shown, model), groups=groups)
            confirming = sample.where(is_left & (sample.blocks >= HALF))
            self._sum(chunk, confirming, [self._candidate.group], self.confirming)
            sample = sample.where(is_inside & is_left)
        seeking = sample.where(sample.blocks < HALF)
        self._sum(chunk, seeking, groups_of(self.features), self.seeking)

    def _holds(self, candidate: Suspect, chunk: Chunk, sample: Sample) -> Array:
        each = ((self.features[at], member) for at, member in zip(*candidate, strict=True))
        tests = [one.members[member].take(one.codes(chunk, sample.rows)) for one, member in each]
        return np.asarray(tests[0] & tests[-1])

    def _sum(
        self, chunk: Chunk, sample: Sample, groups: Sequence[Group], tables: dict[Group, Array]
    ) -> None:
        if not len(sample.labels):
            return
        features, slots = self.features, self.criterion.slots
        codes = {at: features[at].codes(chunk, sample.rows) for at in {*sum(groups, ())}}
        starts = (sample.blocks % HALF).astype(np.uint16) * np.uint16(slots)
        entries = [(starts + slot, amounts) for slot, amounts in self.criterion.entries(sample)]
        for number, group in enumerate(groups):
            first, last = codes[group[0]], codes[group[-1]]
            widths = [features[at].width for at in group]
            with _LOCKS[number % len(_LOCKS)]:
                if group not in tables:
                    tables[group] = np.zeros((*widths, HALF, slots), np.int64)
                table = tables[group].reshape(-1, HALF * slots)
                for places, amounts in entries:
                    _core.add_by_cell(first, last, sum(widths[1:]), places, amounts, table)

    def merge(self, other: Round) -> None:
        self.checksums = [sum(self.checksums + other.checksums)]
        _add_tables(self.seeking, other.seeking)
        _add_tables(self.confirming, other.confirming)
        for model, counter in self.counters.items():
            counter.merge(other.counters[model])


def _add_tables(ours: dict[Group, Array], theirs: Mapping[Group, Array]) -> None:
    for group, table in theirs.items():
        ours[group] = ours[group] + table if group in ours else table

"""Feeding chunks to accumulators, with every complaint traced to its file, row and column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import numpy as np

from pymetrics._counters.blocks import LEAST_UNITS
from pymetrics._inputs.arrays import Array
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk, RowError
from pymetrics._io.columns import IF_MISSING, Wanted
from pymetrics._io.missing import missing_rows
from pymetrics._jobs.accumulate.accumulator import Accumulator, Arguments, Rows, TooManyError
from pymetrics._jobs.accumulate.refining import RankedRows, WideRows
from pymetrics._jobs.examples import Examples
from pymetrics._jobs.slicing.grouping import groups_of
from pymetrics._jobs.slicing.keys import too_many_slices
from pymetrics._jobs.slicing.origins import RowOrigins
from pymetrics._jobs.slicing.units import blocks_of_rows
from pymetrics._jobs.slicing.where import kept_rows
from pymetrics._jobs.spec import JobSpec, Slicing, too_many_classes
from pymetrics._jobs.state.store import AccumulatorKey, added
from pymetrics._jobs.tasks.base import Held, HoldingRows, Task
from pymetrics._jobs.tasks.facts import DOUBTS, Seen
from pymetrics._jobs.tasks.measuring import blocks
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._runtime import locks

_LOCK = locks.new_lock()


class Survey(Protocol):
    """What a pass gathers apart from the job's counts. Several threads may add to it at once."""

    def empty(self) -> Survey: ...

    def add(self, chunk: Chunk, task: Task, weights: Array | None) -> None: ...

    def merge(self, other: Any) -> None: ...


class Plan(NamedTuple):
    """What a pass counts. One that has `wide` cells refines the curves of an earlier one."""

    job: JobSpec
    wide: Mapping[AccumulatorKey, WideRows | RankedRows] = {}
    survey: Survey | None = None
    counts: bool = True  # or else it is only for the survey

    @property
    def columns(self) -> Wanted:
        return task_of(self.job).columns

    @property
    def holds_rows(self) -> bool:
        return isinstance(task_of(self.job), HoldingRows)


def _if_missing(task: Task, column: str | None) -> str | None:
    job = task.job
    is_other = column in (job.weight, job.unit, job.query, *job.slice_columns)
    is_graded = column in (*task.label_columns, *job.models)
    return None if is_other and not is_graded else task.if_missing(column)


@contextmanager
def advising(task: Task) -> Iterator[None]:
    """A reader can only advise filling in a missing value. The task knows what else would work."""
    try:
        yield
    except RowError as error:
        if IF_MISSING in str(error) and (advice := _if_missing(task, error.column)):
            error.args = (str(error).replace(IF_MISSING, f"{IF_MISSING}, or {advice}", 1),)
        raise


class Pass:
    """The accumulators of one pass over some of the rows. It pickles, and merges with others."""

    def __init__(self, plan: Plan) -> None:
        self.job, self.task, self.seen = plan.job, task_of(plan.job), Seen()
        self.skipped, self.missing = 0, Counter[str]()  # rows; and those that each model lacks
        self.held: list[Held] = []  # until `finish`
        self.wide: dict[AccumulatorKey, Any] = {
            place: sums.empty() for place, sums in plan.wide.items()
        }
        self.accumulators = self.task.new_accumulators()
        self.survey: Any = plan.survey and plan.survey.empty()
        self._counts = plan.counts
        self.examples = Examples(self.job) if self.job.examples and not self.wide else None
        if self.wide:  # the first of each is enough to show that the rows are the same
            first = {place[:2]: place for place in reversed(self.accumulators)}.values()
            self.accumulators = {p: sums for p, sums in self.accumulators.items() if p in first}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"task": task_of(self.job)}  # without what it has remembered

    @property
    def rows(self) -> int:
        first, held = next(iter(self.accumulators.values())), sum(len(h.ids) for h in self.held)
        return held + sum(first.rows_by_key(next(iter(first.names))).values())

    def count(self, chunk: Chunk) -> None:
        """Several threads may call this at once. After an error the pass is of no use."""
        job = self.job
        self.seen.add(DOUBTS, chunk.doubts)
        self.seen.add("absent", chunk.absent.items())
        self.seen.add("present", self.task.columns.optional - chunk.absent.keys())
        if job.where and not len(chunk := kept_rows(chunk, job, self.seen)):
            return
        if job.skip_missing and not len(chunk := self._complete_rows(chunk)):
            return
        if self._counts and isinstance(self.task, HoldingRows):
            self.held.append(self.task.hold(chunk))
        elif self._counts:
            self._count(chunk)
        if self.survey:
            self.survey.add(chunk, self.task, self._weights(chunk))

    def _weights(self, chunk: Chunk) -> Array | None:
        if (name := self.job.weight) is None:
            return None
        return arrays.numbers(chunk.numbers[name], chunk.place, name, exact=False)

    def _count(self, chunk: Chunk) -> None:
        job, weights = self.job, self._weights(chunk)
        units = blocks_of_rows(chunk, job.unit, LEAST_UNITS) if job.intervals else None
        groups, mistakes = groups_of(chunk, job), {}
        for model, labels, predictions in self.task.decode(chunk, weights, self.seen):
            rows = Rows(labels, predictions, weights, groups[job.counted_slicings[0]], units)
            try:
                self._feed(model, rows, groups, partial(self.task.derived, chunk, model))
            except BadValueError as fault:
                raise self._traced(fault, chunk, model) from None
            if self.examples:
                mistakes[model] = self.task.mistakes(chunk, model, rows)
        if self.examples:
            self.examples.add(RowOrigins.of(chunk, job), mistakes, weights)

    def finish(self) -> None:
        """Count the rows that were held, once no other pass has any with their ids."""
        held, self.held = self.held, []
        if held and isinstance(self.task, HoldingRows):
            for model, rows, groups in self.task.release(held, self.seen, self.examples):
                self._feed(model, rows, groups, attrgetter("derived"))

    def _feed(
        self,
        model: str,
        rows: Rows,
        groups: Mapping[Slicing, Categories],
        derive: Callable[[Rows], Mapping[str, Arguments]],
    ) -> None:
        fed: list[tuple[AccumulatorKey, Accumulator | WideRows | RankedRows]] = [
            *self.accumulators.items(),
            *self.wide.items(),
        ]
        derived: Mapping[str, Arguments] = {}
        for place, accumulator in fed:
            if place[0] != model:
                continue
            if (
                place[2] == self.task.first_derived
                and self.accumulators[place].names
                and not derived
            ):
                derived = derive(rows)
                rows = rows._replace(
                    derived={**derived, **{blocks(n): derived[n] for n in derived}}
                )
            try:
                accumulator.update(rows._replace(groups=groups[place[1]]))
            except TooManyError as error:
                of_slices = error.args == ("slices",)
                raise (
                    too_many_slices(place[1]) if of_slices else too_many_classes(model)
                ) from None

    def _complete_rows(self, chunk: Chunk) -> Chunk:
        by_column = {}
        for name in self.task.skippable_columns:
            column = chunk.numbers[name] if name in chunk.numbers else chunk.categories[name]
            is_missing = missing_rows(column, self.task.values_never_missing)
            if name in chunk.unpaired:
                is_missing = is_missing & ~chunk.unpaired[name]
            if is_missing.any():
                by_column[name] = is_missing

        def lacking(names: Iterable[str]) -> Array:
            masks = (by_column[name] for name in names if name in by_column)
            return reduce(np.logical_or, masks, np.zeros(len(chunk), bool))

        if not by_column:
            return chunk
        missing, has_label = lacking(by_column), ~lacking(self.task.label_columns)
        with _LOCK:
            self.skipped += int(missing.sum())
            for model in self.job.models:
                self.missing[model] += int((lacking(self.job.columns_of(model)) & has_label).sum())
        return chunk.take(np.flatnonzero(~missing))

    def _traced(self, fault: BadValueError, chunk: Chunk, model: str) -> ValueError:
        if fault.argument != "weights":
            return self.task.explain(fault, chunk, model)
        cause = f"weights {fault.need}, but got {fault.value}"
        return chunk.place.error(fault.index[0], self.job.weight, cause)

    def merge(self, other: Pass) -> None:
        self.accumulators = added(self.accumulators, other.accumulators)
        for place, wide in self.wide.items():
            wide.merge(other.wide[place])
        if self.survey:
            self.survey.merge(other.survey)
        if self.examples and other.examples:
            self.examples.merge(other.examples)
        self.seen.merge(other.seen)
        self.held += other.held
        self.skipped += other.skipped
        self.missing.update(other.missing)

"""The one store of a report: an accumulator for each model, slicing and purpose."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from pymetrics._io.stores.ledger import Ledger
from pymetrics._io.values import as_text, likeness
from pymetrics._jobs.accumulate.accumulator import Accumulator
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._jobs.examples import Examples, of_both
from pymetrics._jobs.note import INPUT, SPELLING, Note
from pymetrics._jobs.search.found import Search
from pymetrics._jobs.slicing.bins import slice_of
from pymetrics._jobs.slicing.keys import (
    Values,
    as_key,
    check_slice_count,
    from_key,
    from_keys,
    reading_order,
)
from pymetrics._jobs.slicing.look_alikes import Spellings, look_alikes, new_spellings
from pymetrics._jobs.spec import JobSpec, Slicing
from pymetrics._results.metrics import Metric
from pymetrics._runtime.warnings import warn

T = TypeVar("T")
F = TypeVar("F", bound="Facts")
AccumulatorKey = tuple[str, Slicing, str]


def added(
    ours: Mapping[AccumulatorKey, Accumulator], theirs: Mapping[AccumulatorKey, Accumulator]
) -> dict[AccumulatorKey, Accumulator]:
    return {place: accumulator.plus(theirs[place]) for place, accumulator in ours.items()}


class Remembering:
    def __init__(self) -> None:
        self._remembered: dict[object, Any] = {}

    def remember(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = make()
        value: T = self._remembered[key]
        return value


class Facts(ABC):
    """What a task knows of all rows beyond their sums. It is immutable, and saved as a list."""

    saved_as: ClassVar[str] = "facts"  # its key in the header

    @abstractmethod
    def merged(self: F, other: F) -> F: ...

    def dump(self) -> Sequence[object]:
        return list(vars(self).values())

    @classmethod
    @abstractmethod
    def restore(cls: type[F], saved: Any) -> F:
        """`saved` is untrusted."""


class JobState(Remembering):
    """The first counter of the first accumulator has every row."""

    def __init__(
        self, job: JobSpec, accumulators: dict[AccumulatorKey, Accumulator], ledger: Ledger
    ) -> None:
        super().__init__()
        self.job, self.accumulators, self.ledger = job, accumulators, ledger
        self.facts: Facts | None = None
        self.skipped = 0  # rows with a missing label or prediction
        self.missing: Mapping[
            str, int
        ] = {}  # by model, if known: those with a label that it caused
        self.noticed: frozenset[str] = frozenset()  # doubts on the input that no sum shows
        self.search: Search | None = None
        self.examples: Examples | None = None  # never saved
        self._sizes: dict[Slicing, dict[str, int]] = {}
        for (_, slicing, _), accumulator in accumulators.items():
            if slicing not in self._sizes:
                self._sizes[slicing] = accumulator.rows_by_key(next(iter(accumulator.names)))
        self.rows = sum(self._sizes[job.counted_slicings[0]].values())
        self._spellings: Spellings | None = None  # until they are needed

    def forget(self) -> None:
        """The slices that it remembers refer back to it, which would keep its memory in use."""
        self._remembered.clear()

    def rows_by_key(self, slicing: Slicing) -> dict[str, int]:
        return self._sizes[slicing] if slicing else {"": self.rows}

    def keys(self, slicing: Slicing) -> list[str]:
        """In the table's order."""

        def in_order() -> list[str]:
            keys = self.rows_by_key(slicing)
            ranks = dict(zip(keys, map(reading_order, from_keys(keys)), strict=True))
            return sorted(keys, key=ranks.__getitem__)

        return self.remember(("order", slicing), in_order)

    def runs(
        self, model: str, slicing: Slicing, size: int, keys: Sequence[str] | None = None
    ) -> Iterator[Slices]:
        """By default of all slices, in the table's order."""
        keys = self.keys(slicing) if keys is None else keys
        for first in range(0, len(keys), size):
            make = partial(Slices, self, model, slicing, some := tuple(keys[first : first + size]))
            # A page asks for the same results several times.
            yield (
                self.remember(("run", model, slicing, some), make) if len(keys) <= size else make()
            )

    def holding(self, model: str, slicing: Slicing, name: str) -> Accumulator | None:
        """The accumulator that has the counter of this name."""
        place = model, slicing or self.job.counted_slicings[0]
        for at, accumulator in self.accumulators.items():
            if at[:2] == place and name in accumulator.names:
                return accumulator
        return None

    def check_slices(self) -> None:
        for slicing in self.job.by:
            check_slice_count(slicing, len(self._sizes[slicing]))

    def _known_spellings(self) -> Spellings:
        if self._spellings is None:
            self._spellings = new_spellings({}, {s: self._sizes[s] for s in self.job.by})
        return self._spellings

    def doubts(self) -> list[Note]:
        """Those that any task may have."""
        notes = [Note(INPUT, None, text) for text in sorted(self.noticed)]
        return notes + [Note(SPELLING, None, text) for text in look_alikes(self._known_spellings())]

    def copy(self) -> JobState:
        twin = self.showing(None)
        twin.ledger, twin._remembered = self.ledger.copy(), {}
        twin._sizes = {slicing: sizes.copy() for slicing, sizes in self._sizes.items()}
        twin._spellings = None if self._spellings is None else self._spellings.copy()
        return twin

    def showing(
        self, metrics: tuple[str, ...] | None, margin: Mapping[str, float] = {}
    ) -> JobState:
        """A view to read from, whose job has these metrics and margins in place of its own."""
        view, job = copy.copy(self), self.job
        view.job = replace(job, metrics=metrics or job.metrics, margin={**job.margin, **margin})
        return view

    def counters_lacking(self, other: JobState) -> list[str]:
        """The names of those that only `other` has, which has the same settings."""
        ours, theirs = self.accumulators, other.accumulators
        return sorted({n for p in theirs for n in theirs[p].names if n not in ours[p].names})

    def merge(self, other: JobState, margins: Mapping[str, float], doubts: Sequence[str]) -> None:
        """In time that follows the size of `other`. If it is refused, nothing has changed."""
        job = self.job
        if job.metrics and other.job.metrics and job.metrics != other.job.metrics:
            raise ValueError(
                f"cannot merge reports that differ in metrics: {list(job.metrics)} and "
                f"{list(other.job.metrics)}; choose those of the result with --metrics, or give "
                "each report the same ones with its with_metrics()"
            )
        for name, margin in other.job.margin.items():
            if job.margin.get(name, margin) != margin and name not in margins:
                raise ValueError(
                    f"cannot merge reports that differ in the margin of {name}; give that of the "
                    "result as margin (--margin)"
                )
        twins = self.ledger.require_apart(other.ledger)
        new_keys = {s: [k for k in other._sizes[s] if k not in self._sizes[s]] for s in job.by}
        for slicing, keys in new_keys.items():
            check_slice_count(slicing, len(self._sizes[slicing]) + len(keys))
        spellings = new_spellings(self._known_spellings(), new_keys)
        for doubt in (*twins, *look_alikes(spellings if self.rows else {})):
            warn(doubt)
        # A state without rows need not have the other's optional counters.
        starts_from_other = not self.rows and (other.rows or not job.metrics)
        merged = (other if starts_from_other else self).accumulators
        if self.rows and other.rows:
            merged = added(merged, other.accumulators)
        self.job = replace(
            job,
            unthresholded=tuple(m for m in job.unthresholded if m in other.job.unthresholded),
            metrics=job.metrics or other.job.metrics,
            margin={**job.margin, **other.job.margin, **margins},
            chosen_in_sample=job.chosen_in_sample or other.job.chosen_in_sample,
            chosen=tuple(m for m in job.chosen if m in other.job.chosen),
            chosen_on_rows=max(job.chosen_on_rows, other.job.chosen_on_rows),
        )
        self.accumulators = merged
        self.forget()
        if not self.rows:
            self.facts, self.examples = other.facts, other.examples
        elif other.rows:
            self.examples = of_both(job, self.examples, other.examples)
            self.facts = self.facts and other.facts and self.facts.merged(other.facts)
        known = sorted({*self.missing, *other.missing})
        self.missing = {m: self.missing.get(m, 0) + other.missing.get(m, 0) for m in known}
        self.noticed |= {*other.noticed, *twins, *doubts}
        if other.rows and (search := other.search or self.search):
            self.search = search.merged() if self.rows else search
        self.rows += other.rows
        self.skipped += other.skipped
        self._known_spellings().update(spellings)
        self.ledger.add(list(other.ledger.by_path.values()), other.ledger.states)
        for slicing, sizes in self._sizes.items():
            sizes.update({key: sizes.get(key, 0) + n for key, n in other._sizes[slicing].items()})

    def slice_named(self, model: str, where: Mapping[str, object] | None) -> Slices:
        """The one that a user names."""
        if model not in self.job.models:
            raise KeyError(f"there is no score {model!r}; the scores are {list(self.job.models)}")
        slicing, key = self._find(where)
        return Slices(self, model, slicing, [key])

    def _find(self, where: Mapping[str, object] | None) -> tuple[Slicing, str]:
        job = self.job
        if where is not None and not isinstance(where, Mapping):
            raise TypeError(f"a slice is a dict of column and value, not {type(where).__name__}")
        if not where:
            return (), ""
        slicing = next((columns for columns in job.by if set(columns) == set(where)), None)
        if slicing is None:
            raise KeyError(f"the report is not sliced by {tuple(where)}, but by {list(job.by)}")
        values = [slice_of(where[n], job.bins[n]) if n in job.bins else where[n] for n in slicing]
        key = as_key(map(as_text, values))
        keys = [key] if key in self.rows_by_key(slicing) else self._keys_like(slicing, values)
        if len(keys) != 1:
            several = f", and {len(keys)} slices look like it; give the text of one" if keys else ""
            raise KeyError(f"no row that was counted has {dict(where)}{several}")
        return slicing, keys[0]

    def _keys_like(self, slicing: Slicing, values: Sequence[object]) -> list[str]:
        """A typed value, such as 1.0 or True, also finds the way that a text file spelled it."""

        def by_likeness() -> dict[Values, list[str]]:
            keys: dict[Values, list[str]] = {}
            for key in self.rows_by_key(slicing):
                keys.setdefault(tuple(map(likeness, from_key(key))), []).append(key)
            return keys

        alike = tuple(likeness(as_text(value)) for value in values)
        return [
            key
            for key in self.remember(("likeness", slicing), by_likeness).get(alike, [])
            if all(
                text == as_text(value)
                for text, value in zip(from_key(key), values, strict=True)
                if isinstance(value, str)
            )
        ]


class Slices(Remembering):
    """Some slices of one model, or by default all of its rows."""

    def __init__(
        self, state: JobState, model: str, slicing: Slicing = (), keys: Sequence[str] = ("",)
    ) -> None:
        super().__init__()
        self.state, self.model, self.slicing, self.keys = state, model, slicing, keys
        self.by_rows = state.job.unit is None  # whether the units are the rows themselves
        self.wanted: Sequence[Metric] = ()  # a hint, so that they can be worked out together
        self._may_be_finer = not slicing

    def has(self, name: str) -> bool:
        return self.state.holding(self.model, self.slicing, name) is not None

    def __getitem__(self, name: str) -> Selection:
        """Of the counter of that name."""

        def select() -> Selection:
            accumulator = self.state.holding(self.model, self.slicing, name)
            assert accumulator is not None
            return accumulator.select(name, self.keys if self.slicing else None)

        return self.remember(name, select)

    def finest(self, name: str, *alike: str) -> Selection:
        """That counter with as many jackknife blocks as it and the others all have."""
        has_finer = self._may_be_finer and all(map(self._finer, alike))
        return (has_finer and self._finer(name)) or self[name]

    def _finer(self, name: str) -> Selection | None:
        return self.remember(("finer", name), self[name].finer)

    def without_finer_blocks(self) -> Slices:
        """To be compared with rows that have none."""
        twin = Slices(self.state, self.model, self.slicing, self.keys)
        twin.wanted, twin._may_be_finer = self.wanted, False
        return self.remember("without finer blocks", lambda: twin)

"""What a report holds: its counters, its refined curves and its files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from pymetrics import _core
from pymetrics._counts.counts import Counts
from pymetrics._jobs.counter_set import CounterKey, CounterSet
from pymetrics._jobs.growing import GrowingMap
from pymetrics._jobs.job import JobSpec, Slicing
from pymetrics._jobs.ledger import Ledger
from pymetrics._jobs.slice_index import SliceIndex, warn_of
from pymetrics._jobs.slices import Values, as_key, as_text, from_key, likeness, reading_order

T = TypeVar("T")

COARSE_REMEDY = (
    "the scores cluster too tightly for one pass. Evaluate all the rows in one job, from files or "
    "a table that can be read again, or keep exact curves with max_points=None (--exact)"
)


class Part(NamedTuple):
    """One score on one slice, or on all rows if `slicing` and `key` are empty."""

    score: str
    slicing: Slicing = ()
    key: str = ""


class Slice(NamedTuple):
    score: str
    slicing: Slicing
    values: Values
    rows: int
    counts: Counts
    curve: Counts | None


class Contents:
    """Never changed, so reports may share it and readers need no lock.

    A refined curve stands for its slice only while it has all of that slice's rows. So merging
    needs no step that drops it: reports that both have rows there fall back on their fixed cells.
    """

    def __init__(
        self,
        job: JobSpec,
        counters: CounterSet,
        ledger: Ledger | None = None,
        refined: GrowingMap[Part, _core.RefinedCurve] | None = None,
    ) -> None:
        self.job, self.counters = job, counters
        self.ledger, self.refined = ledger or Ledger(), refined or GrowingMap()
        self._remembered: dict[object, Any] = {}

    def _once(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = make()
        found: T = self._remembered[key]
        return found

    def with_refined(self, refined: Mapping[Part, _core.RefinedCurve]) -> Contents:
        contents = Contents(self.job, self.counters, self.ledger, self.refined.extended(refined))
        contents._remembered = self._remembered
        return contents

    @property
    def rows(self) -> int:
        return int(next(iter(self.counters.values())).rows)

    def rows_by_key(self, slicing: Slicing) -> dict[str, int]:
        if not slicing:
            return {"": self.rows}
        counter = self.counters[CounterKey(self.job.scores[0], slicing, False)]
        rows: dict[str, int] = self._once(("rows", slicing), counter.rows_by_group)
        return rows

    def _keys(self) -> dict[Slicing, dict[str, int]]:
        return {slicing: self.rows_by_key(slicing) for slicing in self.job.by}

    def check_slices(self) -> None:
        """Refuse too many, and name those that look like one value."""
        self._remembered["index"], look_alikes = SliceIndex().extended(self._keys())
        warn_of(look_alikes)

    def merged(self, other: Contents) -> Contents:
        if not self.rows and not self.ledger.by_path:
            return other
        if other.rows > self.rows:  # only the side that is added is gone through
            return other.merged(self)
        ledger = self.ledger.joined(other.ledger)
        index = self._once("index", lambda: SliceIndex().extended(self._keys())[0])
        index, look_alikes = index.extended(other._keys())
        warn_of(look_alikes)
        counters = {
            which: counter + other.counters[which] for which, counter in self.counters.items()
        }
        total = Contents(self.job, counters, ledger, self.refined.extended(other.refined))
        total._remembered["index"] = index
        return total

    def part(self, score: str, where: Mapping[str, Any] | None) -> Part:
        """The part that a user names."""
        job = self.job
        if score not in job.scores:
            raise KeyError(f"there is no score {score!r}; the scores are {list(job.scores)}")
        if where is not None and not isinstance(where, Mapping):
            raise TypeError(f"a slice is a dict of column and value, not {type(where).__name__}")
        if not where:
            return Part(score)
        slicing = next((columns for columns in job.by if set(columns) == set(where)), None)
        if slicing is None:
            raise KeyError(f"the report is not sliced by {tuple(where)}, but by {list(job.by)}")
        values = [where[name] for name in slicing]
        key = as_key(map(as_text, values))
        keys = [key] if key in self.rows_by_key(slicing) else self._keys_like(slicing, values)
        if len(keys) != 1:
            several = f", and {len(keys)} slices look like it; give the text of one" * bool(keys)
            raise KeyError(f"no row that was counted has {dict(where)}{several}")
        return Part(score, slicing, keys[0])

    def _keys_like(self, slicing: Slicing, values: list[Any]) -> list[str]:
        """A typed value, such as 1.0 or True, also finds the way that a text file spelled it."""

        def by_likeness() -> dict[Values, list[str]]:
            keys: dict[Values, list[str]] = {}
            for key in self.rows_by_key(slicing):
                keys.setdefault(tuple(map(likeness, from_key(key))), []).append(key)
            return keys

        alike = tuple(likeness(as_text(value)) for value in values)
        return [
            key
            for key in self._once(("likeness", slicing), by_likeness).get(alike, [])
            if all(
                text == as_text(value)
                for text, value in zip(from_key(key), values, strict=True)
                if isinstance(value, str)
            )
        ]

    def _counter(self, which: CounterKey) -> Any:
        """With slices there is no counter for all rows: pooling any one slicing gives its bits."""
        if which in self.counters:
            return self.counters[which]
        fewest = min(self.job.by, key=lambda slicing: len(self.rows_by_key(slicing)))
        return self._once(which, self.counters[which._replace(slicing=fewest)]._pooled)

    def _place(self, part: Part, curve: bool) -> tuple[Any, int]:
        """The part's counter, and its group there."""
        counter = self._counter(CounterKey(part.score, part.slicing, curve))
        with counter._lock:
            return counter, counter._numbers[part.key] if part.slicing else 0

    def counts(self, part: Part) -> Counts:
        counter, group = self._place(part, curve=False)
        with counter._lock:
            counts: Counts = getattr(counter, "_template", counter)._read(counter._core, group)
        return counts

    def curve(self, part: Part) -> Counts:
        inclusive, remedy = self.job.inclusive, None
        if refined := self.refined_curve(part):
            points, *facts = refined.points(inclusive)
        else:
            counter, group = self._place(part, curve=True)
            remedy = COARSE_REMEDY if self.is_too_coarse(part) else None
            with counter._lock:
                points, *facts = counter._core.points(group, inclusive)
        return Counts._of_curve(points, inclusive, (*facts, self.job.default_curves, remedy))

    def refined_curve(self, part: Part) -> _core.RefinedCurve | None:
        curve = self.refined.get(part)
        return (
            curve if curve and curve.rows == self.rows_by_key(part.slicing).get(part.key) else None
        )

    def is_too_coarse(self, part: Part) -> bool:
        """Whether the part's fixed cells could make a default figure wrong."""
        if not self.job.default_curves:
            return False
        counter, group = self._place(part, curve=True)
        with counter._lock:
            return not self._once(("fine", *part[:2]), counter._core.fine_enough)[group]

    def to_refine(self, part: Part) -> _core.RefinedCurve:
        counter, group = self._place(part, curve=True)
        with counter._lock:
            curve: _core.RefinedCurve = counter._core.to_refine(group)
        return curve

    def parts(self) -> Iterator[Part]:
        for score in self.job.scores:
            for slicing in [(), *self.job.by]:
                yield from (Part(score, slicing, key) for key in self.rows_by_key(slicing))

    def slices(self) -> Iterator[Slice]:
        """In the table's order, one at a time, since curves are large."""
        for _, parts in groupby(self.parts(), lambda part: part[:2]):
            for part in sorted(parts, key=lambda part: reading_order(from_key(part.key))):
                rows = self.rows_by_key(part.slicing)[part.key]
                curve = self.curve(part) if self.job.curves else None
                yield Slice(
                    part.score, part.slicing, from_key(part.key), rows, self.counts(part), curve
                )

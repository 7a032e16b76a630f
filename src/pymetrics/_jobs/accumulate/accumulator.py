"""Named counters that take the same rows, by slice.

Outside this package, counters of a job are reached only through `Accumulator` and `Selection`.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pymetrics._counters import groups
from pymetrics._counters.direct import pool
from pymetrics._counters.groups import Groups
from pymetrics._counters.jackknife import Jackknife
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import Array
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError
from pymetrics._jobs.accumulate.selection import Selection, WithPooledColumn

A = TypeVar("A", bound="Accumulator")
Column = Array | Categories  # the latter for classes that are known by name
Arguments = tuple[Any, ...]  # of a counter's update


class Rows(NamedTuple):
    """One model's part of a chunk."""

    labels: Column
    predictions: Column
    weights: Array | None
    groups: Categories
    units: NDArray[np.uint16] | None = None  # among `LEAST_UNITS`
    # For a counter that takes something else than the first three, its arguments by its name.
    derived: Mapping[str, Arguments] = {}

    @property
    def arrays(self) -> tuple[Array, Array]:
        """The labels and predictions of a model that has scores."""
        assert not isinstance(self.labels, Categories)
        assert not isinstance(self.predictions, Categories)
        return self.labels, self.predictions

    def without_ignored(self, label: int) -> Rows:
        """With weight 0 in the rows of that label, for counters that take no labels."""
        if not (is_ignored := self.arrays[0] == label).any():
            return self
        return self._replace(
            weights=np.where(is_ignored, 0, 1 if self.weights is None else self.weights)
        )


def counted_rows(labels: Array, weights: Array | None) -> Array | slice:
    """Picks the rows that have weight, and not the label `IGNORED`."""
    counted = labels != IGNORED if weights is None else (labels != IGNORED) & (weights != 0)
    return slice(None) if counted.all() else counted


class TooManyError(ValueError):
    """Its one argument is "slices" or "classes"."""


class Accumulator:
    """It pickles. Several threads may update it at once.

    Once a report holds it, it must not be updated, because reports share it.

    `optional` counters may be absent from a saved state. `limit` stops an update that meets more
    slices or classes than that.
    """

    _is_tolerant = False  # whether a value that an optional counter refuses makes those drop out
    has_totals = False  # whether the results of all rows are read from it, and so its finer blocks

    def __init__(
        self,
        templates: Mapping[str, Any],
        sliced: bool,
        optional: Collection[str] = (),
        limit: int | None = None,
    ) -> None:
        self._counters: dict[str, Any] = {
            name: PerGroup(template) if sliced else template.empty()
            for name, template in templates.items()
        }
        self._sliced, self._optional, self._limit = sliced, frozenset(optional), limit
        self._with_blocks = {name for name, t in templates.items() if isinstance(t, Jackknife)}
        self._totals: dict[str, Streaming] = {}  # of all slices, once they are read

    @property
    def names(self) -> Collection[str]:
        return self._counters.keys()

    def drop_optional(self) -> None:
        self._counters = {n: c for n, c in self._counters.items() if n not in self._optional}

    def _holding(self, name: str, counter: Streaming) -> Accumulator:
        twin = Accumulator({}, isinstance(counter, PerGroup))
        twin._counters, twin._with_blocks = {name: counter}, self._with_blocks
        return twin

    def update(self, rows: Rows) -> None:
        self._totals = {}
        for name, counter in self._counters.items():
            more: dict[str, Column] = {"groups": rows.groups} if self._sliced else {}
            if rows.units is not None and name in self._with_blocks:
                more["units"] = rows.units
                if self._sliced and self.has_totals:
                    groups.keep_finer_blocks(counter)
            try:
                counter.update(*rows.derived.get(name, rows[:3]), **more)
            except BadValueError:
                if not self._is_tolerant or name not in self._optional:
                    raise
                self.drop_optional()
            if self._limit is not None and (too_many := groups.has_more_than(self._limit, counter)):
                raise TooManyError(too_many)

    def plus(self: A, other: A) -> A:
        """A counter that the other lacks is dropped, as it would lack those rows."""
        common = (name for name in self.names if name in other.names)
        # Unlike a copy and a merge, `+` keeps a long chain of sums linear.
        counters = {name: self._counters[name] + other._counters[name] for name in common}
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _counters=counters, _totals={})
        return twin

    def rows_by_key(self, name: str) -> dict[str, int]:
        """Without slices, the one key is empty."""
        return groups.rows_by_key(self._counters[name])

    def _pooled(self, name: str) -> Streaming:
        """A counter without slices that has all rows."""
        counter: Streaming = self._counters[name]
        return pool(counter) if isinstance(counter, PerGroup) else counter

    def locate(self, name: str, keys: Sequence[str] | None) -> Groups:
        if keys is not None:
            return Groups.of(self._counters[name], keys)
        if name not in self._totals:
            self._totals[name] = self._pooled(name)
        return Groups.of(self._totals[name])

    def select(self, name: str, keys: Sequence[str] | None) -> Selection:
        """The totals and replicates of these slices, or without `keys` of all rows."""
        return self._selection(name, keys)

    def _selection(self, name: str, keys: Sequence[str] | None) -> Selection:
        return self._reading(name, self.locate(name, keys), keys)

    def _reading(
        self, name: str, located: Groups, keys: Sequence[str] | None, first_column: int = 0
    ) -> Selection:
        return Selection(located)

    def dump(self) -> Saved:
        parts = list(map(groups.dump, self._counters.values()))
        return Saved("Accumulator", {"names": list(self._counters)}, {}, parts)

    def restore(self, saved: Saved) -> None:
        """Into an empty one. `saved` is untrusted."""
        names = saved.meta["names"]
        expected = [name for name in self._counters if name in names or name not in self._optional]
        if saved.kind != "Accumulator" or names != expected or len(saved.parts) != len(names):
            raise ValueError(f"expected the counters {expected}, found {names!r:.200}")
        parts = zip(names, saved.parts, strict=True)
        self._counters = {n: groups.restored_like(self._counters[n], part) for n, part in parts}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_totals": {}}


class LabelCounters(Accumulator):
    """Of a `PerClass` for several labels a row. When read, a last column pools those of the labels.

    Its optional counters are of probabilities, and drop out at a score outside [0, 1].
    """

    _is_tolerant = True

    def _selection(self, name: str, keys: Sequence[str] | None) -> Selection:
        located = self.locate(name, keys)
        if not (labels := self._reading(name, located, keys)).columns:
            return labels
        if (which := f"{name}, by slice: {keys is not None}") not in self._totals:
            self._totals[which] = groups.pooled_columns(located.counter, labels.columns)
        pooled = Groups.of(self._totals[which], keys)
        return WithPooledColumn(labels, self._reading(name, pooled, keys, labels.columns))

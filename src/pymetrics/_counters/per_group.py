"""A counter for each group."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.format import Saved
from pymetrics._counters.jackknife import (
    Jackknife,
    as_floats,
    difference_of,
    require_comparable,
)
from pymetrics._counters.per_class import PerClass, require_classes
from pymetrics._counters.plain import Counter, Indices, R, Template
from pymetrics._counters.sampling import sampled
from pymetrics._counters.wrapper import Axes, Results, Wrapper
from pymetrics._inputs.arrays import Floats
from pymetrics._inputs.keys import Key, index_keys, kind_of, read_keys
from pymetrics._inputs.units import read_units
from pymetrics._results.metrics import Formula, resolve_metric
from pymetrics._stats import intervals
from pymetrics._stats.intervals import Difference, Estimate
from pymetrics._stats.jackknife import Measurement


class PerGroup(Wrapper[Key, R]):
    """A counter for each group, such as a country or a day. Groups may appear in any batch.

    The template is any other counter, a `PerClass` or a `Jackknife` included.

    >>> import pymetrics as pm
    >>> groups = PerGroup(pm.CurveCounter())
    >>> groups.update([0, 1, 0, 1], [0.2, 0.7, 0.6, 0.3], groups=["DE", "DE", "FR", "FR"])
    >>> {key: counts.roc_auc() for key, counts in groups.counts().items()}
    {'DE': 1.0, 'FR': 0.0}
    """

    _kind = "PerGroup"

    def __init__(self, counter: Template[R]) -> None:
        if not isinstance(counter, Counter | PerClass | Jackknife):
            raise TypeError(
                f"the template must be any counter but a PerGroup, and is {type(counter).__name__}"
            )
        self._by_class = isinstance(getattr(counter, "_template", None), PerClass) or isinstance(
            counter, PerClass
        )
        super().__init__(counter)

    def _clear(self) -> None:
        super()._clear()
        # A key gets its number before its rows are counted, and shows only once it has some.
        self._numbers: dict[Key, int] = {}
        self._axes = Axes()

    @property
    def _classes(self) -> int:
        """0 until rows have fixed their number, or if the template has none."""
        return self._axes.classes if self._by_class and self._core.rows else 0

    def _pooled_groups(self) -> int:
        return self._axes.classes

    def _rows_by_number(self) -> NDArray[np.uint64]:
        with self._lock:
            rows: NDArray[np.uint64] = (
                self._core.rows_by_group().reshape(-1, self._axes.classes).sum(axis=1)
            )
            return rows

    def _sorted_keys(self) -> list[Key]:
        return sorted(itertools.compress(self._numbers, self._rows_by_number().astype(bool)))

    def _sorted_numbers(self) -> dict[Key, int]:
        return {key: self._numbers[key] for key in self._sorted_keys()}

    def _as_in_counts(self, by_group: Floats) -> Floats:
        by_key = by_group.reshape(-1, self._axes.classes) if self._by_class else by_group
        return by_key[list(map(self._numbers.__getitem__, self._sorted_keys()))]

    def _require_type(self, key: Key) -> None:
        known = next(iter(self._numbers), key)
        if type(key) is not type(known) and self._core.rows:
            raise TypeError(
                f"groups must keep one type, but has {key!r} after keys such as {known!r}"
            )

    def _require_same_keys(self, other: PerGroup) -> None:
        super()._require_same_keys(other)
        require_classes(self._classes, other._classes, "the other")
        if other._core.rows:
            self._require_type(next(iter(other._numbers)))

    def _targets_for(self, keys: list[Key], axes: Axes) -> Indices:
        if not self._core.rows:  # nothing is fixed yet
            self._clear()
            self._axes = axes
        while len(self._numbers) * axes.classes > self._core.groups:  # left by a refused batch
            self._numbers.popitem()
        self._require_type(keys[0])
        new = list(dict.fromkeys(itertools.filterfalse(self._numbers.__contains__, keys)))
        _core.check_group_count((len(self._numbers) + len(new)) * axes.classes)
        self._numbers.update(zip(new, itertools.count(len(self._numbers))))
        return axes.groups_of(
            np.fromiter(map(self._numbers.__getitem__, keys), np.uint32, len(keys))
        )

    def update(self, *arrays: Any, groups: Any, units: Any = None, **named: Any) -> None:
        """Count a batch: `labels, scores, weights=None`, or for a mean `values, weights=None`.

        It counts for all groups or none. `groups` broadcasts like `weights`, as do the `units` for
        a `Jackknife`.
        """
        if units is not None:
            self._require_blocks()
            units = read_units(units)
        batch = self._template._read_batch(*self._plain._by_position(arrays, named))
        codes, table, keys = index_keys(read_keys(groups, batch.fit))
        if not batch.size:
            return
        axes = Axes(batch.classes if self._by_class else 1)
        with self._lock:
            require_classes(self._classes, axes.classes, "scores")
            if isinstance(self._template, Jackknife):
                units = self._core.units_for(batch, units)
            targets = self._targets_for(keys, axes)
            self._plain._count(
                self._writable_core(), batch, (codes, table, len(keys)), targets, units
            )

    def _require_blocks(self) -> None:
        if not isinstance(self._template, Jackknife):
            raise TypeError(f"this needs a Jackknife as template, not a {self._template._kind}")

    def _sampled(self, key: Key, metric: str | Formula) -> Measurement:
        with self._lock:
            groups = self._axes.groups_of(np.array([self._numbers[key]], np.uint32))
            return sampled(self._core, groups.tolist(), self._by_class, metric)

    def estimate(self, metric: str | Formula, level: float = 0.95) -> dict[Key, Estimate]:
        """`Jackknife.estimate` for each key."""
        self._require_blocks()
        level = intervals.checked_level(level)
        measured = ((key, self._sampled(key, metric)) for key in self.rows_by_group())
        return {key: as_floats(intervals.estimate(own, level)) for key, own in measured}

    def difference(
        self, other: PerGroup, metric: str | Formula, level: float = 0.95
    ) -> dict[Key, Difference]:
        """`Jackknife.difference` for each key that both have. No p-value allows for the others."""
        if not isinstance(other, PerGroup):
            raise TypeError(f"the other must be a PerGroup too, not {type(other).__name__}")
        for counter in (self, other):
            counter._require_blocks()
        ours, theirs, differences = self.counts(), other.counts(), {}
        require_comparable(self._core, other._core)
        resolve_metric(metric, self._plain._sources)
        intervals.checked_level(level)
        kind_of([*ours, *theirs])  # 0 and "0" would silently have no key in common
        for key in filter(theirs.__contains__, ours):
            new, old = self._sampled(key, metric), other._sampled(key, metric)
            differences[key] = difference_of(new, old, (ours[key], theirs[key]), level)
        return differences

    def counts(self) -> Mapping[Key, R]:
        """Each key's counts, sorted by key and made when asked for. Later updates do not show."""
        with self._lock:
            snapshot = self._snapshot()
            read = partial(snapshot.by_class, self._axes) if self._by_class else snapshot.read
            return Results(self._sorted_numbers(), read)

    def rows_by_group(self) -> dict[Key, int]:
        """The rows counted for each key, sorted by key."""
        with self._lock:
            rows = self._rows_by_number().tolist()
            return {key: rows[number] for key, number in self._sorted_numbers().items()}

    def _absorb(self, other: PerGroup) -> None:
        if other._core.rows:
            keys = list(other._numbers)[: other._core.groups // other._axes.classes]
            targets = self._targets_for(keys, other._axes)
            self._writable_core().merge(other._core, targets)

    def _dump(self) -> Saved:
        meta, arrays = self._template._saved_settings()
        with self._lock:
            keys = self._sorted_keys()
            numbers = np.fromiter(map(self._numbers.__getitem__, keys), np.uint32, len(keys))
            return self._saved({**meta, "keys": keys}, arrays, self._axes.groups_of(numbers))

    @classmethod
    def _restore(cls, saved: Saved) -> PerGroup:
        template: Any = PerClass if "class_axis" in saved.meta else Counter
        template = Jackknife if "by_unit" in saved.meta else template
        groups, keys = cls(template._from_saved_settings(saved)), saved.meta["keys"]
        groups._plain._restore_core(groups._core, saved)
        kind_of(keys)
        if groups._by_class and keys:
            groups._axes = Axes(max(groups._core.groups // len(keys), 1))
        if keys != sorted(set(keys)) or len(keys) * groups._axes.classes != groups._core.groups:
            raise ValueError("its keys do not match its groups")
        if not groups._rows_by_number().all():
            raise ValueError("a group has no rows")
        groups._numbers = dict(zip(keys, itertools.count()))
        return groups

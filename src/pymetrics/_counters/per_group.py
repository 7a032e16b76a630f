"""A counter for each group."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.blocks import BlockCore
from pymetrics._counters.jackknife import Jackknife
from pymetrics._counters.per_class import PerClass, template_of
from pymetrics._counters.plain import Counter, R, Template, nested
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.wrapper import Keyed, Results, by_class
from pymetrics._inputs.arrays import Data, Floats, Indices
from pymetrics._inputs.group_keys import (
    GroupKey,
    as_json,
    form_of,
    from_json,
    read_group_keys,
    require_one_form,
)
from pymetrics._inputs.keys import index_keys, numbered
from pymetrics._inputs.units import read_units
from pymetrics._replicates.sampling import as_floats, difference_of, require_comparable, sampled
from pymetrics._results.metrics import Formula, resolve_metric
from pymetrics._stats import intervals
from pymetrics._stats.intervals import Difference, Estimate
from pymetrics._stats.jackknife import Measurement


class PerGroup(Keyed[GroupKey, R]):
    """A counter for each group, such as a country or a day. Groups may appear in any batch.

    The template is any other counter, a `PerClass` or a `Jackknife` included.

    >>> import pymetrics as pm
    >>> groups = PerGroup(pm.CurveCounter())
    >>> groups.update([0, 1, 0, 1], [0.2, 0.7, 0.6, 0.3], groups=["DE", "DE", "FR", "FR"])
    >>> {key: counts.roc_auc() for key, counts in groups.counts().items()}
    {'DE': 1.0, 'FR': 0.0}
    """

    _kind = "PerGroup"
    _keeps_finer = False  # the jackknife's finer blocks, of all groups together

    def __init__(self, counter: Template[R]) -> None:
        if not isinstance(counter, Counter | PerClass | Jackknife):
            raise TypeError(
                f"the template must be any counter but a PerGroup, and is {type(counter).__name__}"
            )
        super().__init__(counter)

    def _clear(self) -> None:
        super()._clear()
        # A key gets its number before its rows are counted, and shows only once it has some.
        self._numbers: dict[GroupKey, int] = {}
        self._groups_per_key = 1

    @property
    def _classes(self) -> int:
        return self._groups_per_key if self._by_class and self._core.rows else 0

    def _rows_by_number(self) -> NDArray[np.uint64]:
        with self._lock:
            return np.asarray(self._core.rows_by_group().reshape(-1, self._groups_per_key).sum(1))

    def _sorted_keys(self) -> list[GroupKey]:
        return sorted(itertools.compress(self._numbers, self._rows_by_number().astype(bool)))

    def _sorted_numbers(self) -> dict[GroupKey, int]:
        return {key: self._numbers[key] for key in self._sorted_keys()}

    def _as_in_counts(self, by_group: Floats) -> Floats:
        by_key = by_group.reshape(-1, self._groups_per_key) if self._by_class else by_group
        return by_key[list(map(self._numbers.__getitem__, self._sorted_keys()))]

    def _require_type(self, key: GroupKey) -> None:
        known = next(iter(self._numbers), key)
        if form_of(key) != form_of(known) and self._core.rows:
            raise TypeError(
                f"groups must keep one type, but has {key!r} after keys such as {known!r}"
            )

    def _require_same_keys(self, other: PerGroup) -> None:
        super()._require_same_keys(other)
        if other._core.rows:
            self._require_type(next(iter(other._numbers)))

    def _targets_for(self, keys: list[GroupKey], classes: int) -> Indices:
        if not self._core.rows:  # nothing is fixed yet
            self._clear()
            self._groups_per_key = classes
        while len(self._numbers) * classes > self._core.groups:  # left by a refused batch
            self._numbers.popitem()
        self._require_type(keys[0])
        numbers = numbered(keys, self._numbers)
        _core.check_group_count(len(self._numbers) * classes)
        return nested(numbers, classes)

    def _groups_of(self, keys: Sequence[GroupKey]) -> Indices:
        numbers = np.fromiter(map(self._numbers.__getitem__, keys), np.uint32, len(keys))
        return nested(numbers, self._groups_per_key)

    def update(
        self,
        *arrays: Data | None,
        groups: Data | Mapping[str, Data],
        units: Data | None = None,
        **named: Data | None,
    ) -> None:
        """Count a batch: `labels, scores, weights=None`, or for a mean `values, weights=None`.

        It counts for all groups or none. `groups` broadcasts like `weights`, as do the `units` for
        a `Jackknife`. A tuple, dict or table of several columns gives tuples as keys.
        """
        if units is not None:
            self._require_blocks()
        ids = None if units is None else read_units(units)
        batch = self._template._read_batch(*self._plain._by_position(arrays, named))
        codes, table, keys = index_keys(read_group_keys(groups, batch.fit, batch.row_shape))
        if not batch.size:
            return
        classes, key_codes = batch.classes if self._by_class else 1, (codes, table, len(keys))
        with self._lock:
            self._require_classes(classes, "scores")
            core = self._core
            in_blocks = core.units_for(batch, ids) if isinstance(core, BlockCore) else None
            targets = self._targets_for(keys, classes)
            if isinstance(core := self._writable_core(), BlockCore) and in_blocks:
                core.count(batch, key_codes, targets, in_blocks, self._keeps_finer)
            else:
                self._plain._count(core, batch, (key_codes, targets, None))

    def _require_blocks(self) -> BlockCore:
        with self._lock:
            if not isinstance(self._core, BlockCore):
                raise TypeError(f"this needs a Jackknife as template, not a {self._template._kind}")
            return self._core

    def _sampled(self, key: GroupKey, metric: str | Formula) -> Measurement:
        with self._lock:
            groups = self._groups_of([key]).tolist()
            return sampled(self._require_blocks(), groups, self._by_class, metric, finest=False)

    def estimate(self, metric: str | Formula, level: float = 0.95) -> dict[GroupKey, Estimate]:
        """`Jackknife.estimate` for each key."""
        self._require_blocks()
        level = intervals.checked_level(level)
        measured = ((key, self._sampled(key, metric)) for key in self.rows_by_group())
        return {key: as_floats(intervals.estimate(value, level)) for key, value in measured}

    def difference(
        self, other: PerGroup, metric: str | Formula, level: float = 0.95
    ) -> dict[GroupKey, Difference]:
        """`Jackknife.difference` for each key that both have. No p-value allows for the others."""
        if not isinstance(other, PerGroup):
            raise TypeError(f"the other must be a PerGroup too, not {type(other).__name__}")
        require_comparable(self._require_blocks(), other._require_blocks())
        ours, theirs, differences = self.counts(), other.counts(), {}
        resolve_metric(metric, self._plain._sources)
        intervals.checked_level(level)
        require_one_form([*ours, *theirs])  # 0 and "0" would silently have no key in common
        for key in filter(theirs.__contains__, ours):
            new, old = self._sampled(key, metric), other._sampled(key, metric)
            differences[key] = difference_of(new, old, (ours[key], theirs[key]), level)
        return differences

    def counts(self) -> Mapping[GroupKey, R]:
        """Each key's counts, sorted by key and made when asked for. Later updates do not show."""
        with self._lock:
            read = self._snapshot()
            if self._by_class:
                read = partial(by_class, read, self._groups_per_key)
            return Results(self._sorted_numbers(), read)

    def rows_by_group(self) -> dict[GroupKey, int]:
        """The rows counted for each key, sorted by key."""
        with self._lock:
            rows = self._rows_by_number().tolist()
            return {key: rows[number] for key, number in self._sorted_numbers().items()}

    def _absorb(self, other: PerGroup) -> None:
        if other._core.rows:
            keys = list(other._numbers)[: other._core.groups // other._groups_per_key]
            targets = self._targets_for(keys, other._groups_per_key)
            self._writable_core().merge(other._core, targets)

    def _dump(self) -> Saved:
        with self._lock:
            saved = self._saved(self._groups_of(keys := self._sorted_keys()))
            return saved._replace(meta=saved.meta | {"keys": list(map(as_json, keys))})

    @classmethod
    def _from_saved_settings(cls, saved: Saved) -> PerGroup:
        if "by_unit" in saved.meta:
            return cls(Jackknife._from_saved_settings(saved))
        return cls(template_of(saved))

    @classmethod
    def _restore(cls, saved: Saved) -> PerGroup:
        groups, keys = cls._from_saved_settings(saved), list(map(from_json, saved.meta["keys"]))
        groups._handler._restore_core(groups._core, saved)
        require_one_form(keys)
        if groups._by_class and keys:
            groups._groups_per_key = max(groups._core.groups // len(keys), 1)
        if keys != sorted(set(keys)) or len(keys) * groups._groups_per_key != groups._core.groups:
            raise ValueError("its keys do not match its groups")
        if not groups._rows_by_number().all():
            raise ValueError("a group has no rows")
        groups._numbers = dict(zip(keys, itertools.count()))
        return groups

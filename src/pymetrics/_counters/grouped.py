"""One counter for each class or group, all in one state that the kernel fills in a single pass."""

from __future__ import annotations

import itertools
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from pymetrics._counters.counters import Counter
from pymetrics._counters.format import Saved
from pymetrics._counters.streaming import Core, Streaming
from pymetrics._counts.counts import Counts, resolve_metric
from pymetrics._inputs import options
from pymetrics._inputs.classes import read_class_batch
from pymetrics._inputs.keys import Key, index_keys, kind_of, read_keys

K = TypeVar("K")
G = TypeVar("G", bound="Grouped[Any]")


class _Snapshot(Mapping[K, Counts]):
    """Counts by key. Before its counter next changes, that moves on to a copy of the state."""

    def __init__(self, template: Counter, core: Core, slots: dict[K, int], lock: Any) -> None:
        self._template, self._core, self._slots, self._lock = template, core, slots, lock

    def __getitem__(self, key: K) -> Counts:
        with self._lock:
            return self._template._read(self._core, self._slots[key])

    def __contains__(self, key: object) -> bool:
        return key in self._slots

    def __iter__(self) -> Iterator[K]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        keys = ", ".join(map(repr, itertools.islice(self, 5))) + ", ..." * (len(self) > 5)
        return f"<Counts for {len(self):,} keys: {keys}>"


class Grouped(Streaming, Generic[K]):
    def __init__(self, counter: Counter) -> None:
        if not isinstance(counter, Counter):
            raise TypeError(
                f"the template must be a ThresholdCounter or a CurveCounter, "
                f"but is {type(counter).__name__}"
            )
        if counter.rows:
            raise ValueError("the template must be empty; pass counter.empty()")
        self._template = counter.empty()
        super().__init__()

    @abstractmethod
    def _sorted_slots(self) -> dict[K, int]:
        """Each key's group in the kernel's state."""

    def _clear(self) -> None:
        self._core = self._template._new_core(0)
        self._snapshots: list[weakref.ref[_Snapshot[K]]] = []

    def _settings(self) -> dict[str, Any]:
        return {"counter": self._template}

    def _writable_core(self) -> Any:
        """The state, copied first if a result of `counts()` still reads it."""
        if self._snapshots:
            if any(snapshot() is not None for snapshot in self._snapshots):
                copy: Any = self._template._new_core(0)
                copy.merge(self._core)
                self._core = copy
            self._snapshots = []
        return self._core

    @property
    def template(self) -> Counter:
        """An empty counter with the settings that each class or group has."""
        return self._template.empty()

    def empty(self: G) -> G:
        """A new one with the same settings and no rows."""
        return type(self)(**self._settings())

    def counts(self) -> Mapping[K, Counts]:
        """A sorted mapping to `Counts`, each made when asked for. Later updates do not show."""
        with self._lock:
            snapshot = _Snapshot(self._template, self._core, self._sorted_slots(), self._lock)
            self._snapshots = [ref for ref in self._snapshots if ref() is not None]
            self._snapshots.append(weakref.ref(snapshot))
            return snapshot

    def pooled(self) -> Counts:
        """The counts of all rows together: the micro average."""
        return self._pooled().counts()

    def _pooled(self) -> Counter:
        total: Any = self._template.empty()
        with self._lock:
            total._core.merge(self._core, np.zeros(self._core.groups, np.uint32))
        return total  # type: ignore[no-any-return]

    def macro(self, metric: str | Callable[[Counts], Any]) -> Any:
        """The plain mean of a `Counts` method, or a function of the counts, skipping NaN.

        A class that has positives but is never predicted counts, with a precision of 0.
        """
        formula = resolve_metric(metric)
        at_own_scores = self._template._kind == "CurveCounter"
        values = []
        for counts in self.counts().values() or [self._template.counts()]:
            value = np.asarray(formula(counts._for_averaging()), np.float64)
            if at_own_scores and value.shape == counts.thresholds.shape:
                raise ValueError(
                    "each curve has its own thresholds, so a value per threshold has no mean; "
                    "use a ThresholdCounter as the template"
                )
            values.append(value)
        defined = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            mean = np.where(defined, values, 0).sum(axis=0) / defined.sum(axis=0)
        return mean if np.ndim(mean) else float(mean)


class PerClass(Grouped[int]):
    """A counter for each class along `class_axis` of the scores, against all the others.

    Labels have the scores' shape (multi-label), or are class ids without the class axis.
    `class_axis` may be left out for scores of shape (rows, classes). `rows` counts every score.

    >>> import pymetrics as pm
    >>> classes = PerClass(pm.ThresholdCounter([0.5]))
    >>> classes.update([0, 1, 1], [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]])
    >>> classes.counts()[1].recall(), classes.macro("recall")
    (array([0.5]), array([0.75]))
    """

    _kind = "PerClass"

    def __init__(self, counter: Counter, class_axis: int | None = None) -> None:
        if class_axis is not None:
            class_axis = options.whole_number(class_axis, "class_axis")
        self._class_axis = class_axis
        super().__init__(counter)

    @property
    def class_axis(self) -> int | None:
        return self._class_axis

    def _settings(self) -> dict[str, Any]:
        return {**super()._settings(), "class_axis": self._class_axis}

    def _sorted_slots(self) -> dict[int, int]:
        return {index: index for index in range(self._core.groups)}

    def _require_classes(self, classes: int, source: str) -> None:
        if classes and self._core.groups not in (0, classes):
            raise ValueError(
                f"this counter has {self._core.groups} classes, but {source} has {classes}"
            )

    def update(self, labels: Any, scores: Any, weights: Any = None) -> None:
        """Count a batch, for all classes or none. The first fixes the number of classes."""
        rules = self._template._rules
        batch, axis = read_class_batch(rules, labels, scores, weights, self._class_axis)
        with self._lock:
            self._require_classes(batch.classes, "scores")
            batch.run(self._writable_core().update_classes, axis)

    def _require_same_keys(self, other: PerClass) -> None:
        self._require_classes(other._core.groups, "the other")

    def _absorb(self, other: PerClass) -> None:
        self._writable_core().merge(other._core)

    def _dump(self) -> Saved:
        meta, arrays = self._template._saved_settings()
        meta["class_axis"] = self._class_axis
        with self._lock:
            return self._saved(meta, arrays, np.arange(self._core.groups))

    @classmethod
    def _restore(cls, saved: Saved) -> PerClass:
        classes = cls(Counter._from_saved_settings(saved), saved.meta["class_axis"])
        saved.restore_into(classes._core)
        return classes


class PerGroup(Grouped[Key]):
    """A counter for each group, such as a country or a day. Groups may appear in any batch.

    >>> import pymetrics as pm
    >>> groups = PerGroup(pm.CurveCounter())
    >>> groups.update([0, 1, 0, 1], [0.2, 0.7, 0.6, 0.3], groups=["DE", "DE", "FR", "FR"])
    >>> {key: counts.roc_auc() for key, counts in groups.counts().items()}
    {'DE': 1.0, 'FR': 0.0}
    """

    _kind = "PerGroup"

    def _clear(self) -> None:
        super()._clear()
        # A key gets its slot before its rows are counted, and shows only once it has some.
        self._slots: dict[Key, int] = {}

    def _sorted_slots(self) -> dict[Key, int]:
        counted = itertools.compress(self._slots.items(), self._core.rows_by_group().tolist())
        return dict(sorted(counted))

    def _takes(self, key: Key) -> bool:
        """Whether `key` is of the others' type. Once rows have been counted, it must be."""
        known = next(iter(self._slots), key)
        if type(key) is not type(known) and self._core.rows:
            raise TypeError(
                f"groups must keep one type, but has {key!r} after keys such as {known!r}"
            )
        return type(key) is type(known)

    def _require_same_keys(self, other: PerGroup) -> None:
        if other._core.rows:
            self._takes(next(iter(other._slots)))

    def _slots_for(self, keys: list[Key]) -> NDArray[np.uint32]:
        while len(self._slots) > self._core.groups:  # left by a refused batch
            self._slots.popitem()
        if keys and not self._takes(keys[0]):
            self._clear()
        new = list(dict.fromkeys(itertools.filterfalse(self._slots.__contains__, keys)))
        self._slots.update(zip(new, itertools.count(len(self._slots))))
        return np.fromiter(map(self._slots.__getitem__, keys), np.uint32, len(keys))

    def update(self, labels: Any, scores: Any, weights: Any = None, *, groups: Any) -> None:
        """Count a batch, for all groups or none. `groups` broadcasts like `weights`."""
        batch = self._template._rules.read(labels, scores, weights)
        codes, table, keys = index_keys(read_keys(groups, batch.arrays[1].shape))
        if not batch.arrays[1].size:
            return
        with self._lock:
            slots = self._slots_for(keys)
            batch.run(self._writable_core().update_groups, codes, table, slots)

    def _rows_by_slot(self) -> NDArray[np.uint64]:
        with self._lock:
            return self._core.rows_by_group()

    def rows_by_group(self) -> dict[Key, int]:
        """The rows counted for each key, sorted by key."""
        with self._lock:
            rows = self._core.rows_by_group().tolist()
            return {key: rows[slot] for key, slot in self._sorted_slots().items()}

    def _absorb(self, other: PerGroup) -> None:
        if other._core.rows:
            slots = self._slots_for(list(other._slots)[: other._core.groups])
            self._writable_core().merge(other._core, slots)

    def _dump(self) -> Saved:
        meta, arrays = self._template._saved_settings()
        with self._lock:
            slots = self._sorted_slots()
            return self._saved({**meta, "keys": list(slots)}, arrays, np.array([*slots.values()]))

    @classmethod
    def _restore(cls, saved: Saved) -> PerGroup:
        groups, keys = cls(Counter._from_saved_settings(saved)), saved.meta["keys"]
        saved.restore_into(groups._core)
        kind_of(keys)
        if keys != sorted(set(keys)) or len(keys) != groups._core.groups:
            raise ValueError("its keys do not match its groups")
        if not groups._core.rows_by_group().all():
            raise ValueError("a group has no rows")
        groups._slots = dict(zip(keys, itertools.count()))
        return groups

"""What `PerClass` and `PerGroup` share: many counters in one state, filled in a single pass."""

from __future__ import annotations

import itertools
import weakref
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.plain import Counter, Indices, R, nested
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import Floats
from pymetrics._results.bounded import WIDEST_QUIET_GAP
from pymetrics._results.metrics import Formula, metric_named, resolve_metric

K = TypeVar("K")
_AREAS = ("roc_auc", "average_precision")


class Axes(NamedTuple):
    """Numbers a state's groups by key and class, as the kernel numbers those of a batch."""

    classes: int = 1

    def group(self, key: int = 0, class_index: int = 0) -> int:
        return key * self.classes + class_index

    def groups_of(self, keys: Indices) -> Indices:
        """All the groups of each of these keys, by number."""
        return nested(keys, self.classes)


class Results(Mapping[K, Any]):
    """A result for each key, made by `read(number)` when it is asked for."""

    def __init__(self, numbers: Mapping[K, int], read: Callable[[int], Any]) -> None:
        self._numbers, self._read = numbers, read

    def __getitem__(self, key: K) -> Any:
        return self._read(self._numbers[key])

    def __contains__(self, key: object) -> bool:
        return key in self._numbers

    def __iter__(self) -> Iterator[K]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        keys = ", ".join(map(repr, itertools.islice(self, 5)))
        if len(self) > 5:
            keys += ", ..."
        return f"<Counts for {len(self):,} keys: {keys}>"


class Snapshot:
    """Reads a state. Before its counter next changes, that moves on to a copy."""

    def __init__(self, plain: Counter[Any], core: Any, lock: Any) -> None:
        self._plain, self._core, self._lock = plain, core, lock

    def read(self, group: int) -> Any:
        with self._lock:
            return self._plain._read(self._core, group)

    def by_class(self, axes: Axes, key: int = 0) -> Results[int]:
        return Results({index: axes.group(key, index) for index in range(axes.classes)}, self.read)


class Wrapper(Streaming, Generic[K, R]):
    """`_plain` is the innermost template, whose kind of state this has."""

    _plain: Counter[Any]

    def __init__(self, counter: Any) -> None:
        if counter.rows:
            raise ValueError("the template must be empty; pass counter.empty()")
        self._template = counter.empty()
        self._plain = getattr(self._template, "_plain", self._template)
        super().__init__()

    def _clear(self) -> None:
        self._core = self._plain._new_core(0)
        self._snapshots: list[weakref.ref[Snapshot]] = []

    def _settings(self) -> dict[str, Any]:
        return {"counter": self._template}

    def _snapshot(self) -> Snapshot:
        snapshot = Snapshot(self._plain, self._core, self._lock)
        self._snapshots = [ref for ref in self._snapshots if ref() is not None]
        self._snapshots.append(weakref.ref(snapshot))
        return snapshot

    def _writable_core(self) -> Any:
        """The state, copied first if a result of `counts()` still reads it."""
        if self._snapshots:
            if any(snapshot() is not None for snapshot in self._snapshots):
                copy = self._plain._new_core(0)
                copy.merge(self._core)
                self._core = copy
            self._snapshots = []
        return self._core

    @property
    def template(self) -> Any:
        """An empty counter with the settings that each class or group has."""
        return self._template.empty()

    @abstractmethod
    def counts(self) -> Mapping[K, R]: ...

    def pooled(self) -> R:
        """The template's counts of all rows together: the micro average."""
        counts: R = self._pooled().counts()
        return counts

    def _pooled(self) -> Any:
        total = self._template.empty()
        with self._lock:
            total._core.merge(
                self._core,
                np.arange(self._core.groups, dtype=np.uint32) % max(self._pooled_groups(), 1),
            )
        return total

    def _pooled_groups(self) -> int:
        return 1

    def macro(self, metric: str | Formula) -> Any:
        """The plain mean of a method of the counts, or a function of them, skipping NaN.

        A class that has positives but is never predicted counts, with a precision of 0. For groups
        of classes, a method gives each class's mean, and a function gets each group's mapping.
        """
        formula = resolve_metric(metric, self._plain._sources)
        if isinstance(metric, str):
            formula = metric_named(metric, *self._plain._sources).for_average
        values = self._areas(metric)
        if values is None:
            values = self._values(formula, callable(metric))
        defined = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            mean = np.where(defined, values, 0).sum(axis=0) / defined.sum(axis=0)
        return mean if np.ndim(mean) else float(mean)

    def _areas(self, metric: str | Formula) -> Any:
        """An area of every curve in one call, unless that needs a warning or is another metric."""
        with self._lock:
            core = self._core
            if metric not in _AREAS or not isinstance(core, _core.CurveState) or not core.rows:
                return None
            values, _, low, high = core.areas(metric == "roc_auc")
            return None if (high - low > WIDEST_QUIET_GAP / 2).any() else self._as_in_counts(values)

    def _as_in_counts(self, by_group: Floats) -> Floats:
        """From a value for each group of the state, to the order and nesting of `counts()`."""
        return by_group

    def _values(self, formula: Formula, is_function: bool) -> list[Any]:
        results: Collection[Any] = self.counts().values() or [self._template.counts()]
        values = [self._for_mean(formula, counts, is_function) for counts in results]
        per_class = "class" in self._plain._sources and np.ndim(values[0])
        if per_class and len({counts.classes for counts in results}) > 1:
            raise ValueError(
                "the groups differ in their classes, so a value per class has no mean; "
                "give the template its classes"
            )
        return values

    def _for_mean(self, formula: Formula, counts: Any, is_function: bool) -> Any:
        if isinstance(counts, Results):
            if is_function:
                return np.asarray(formula(counts), np.float64)
            return [self._for_mean(formula, of_class, False) for of_class in counts.values()]
        value = np.asarray(formula(counts._for_averaging()), np.float64)
        if self._plain._kind == "CurveCounter" and value.shape == counts.thresholds.shape:
            raise ValueError(
                "each curve has its own thresholds, so a value per threshold has no mean; "
                "use a ThresholdCounter as the template"
            )
        return value

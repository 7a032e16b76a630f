"""What the counters that are made from a template share."""

from __future__ import annotations

import itertools
import weakref
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.plain import Counter, R
from pymetrics._counters.streaming import Handler, SavedSettings, Settings, Streaming
from pymetrics._inputs.arrays import Floats
from pymetrics._results.bounded import WIDEST_QUIET_GAP
from pymetrics._results.confusion import Confusion
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import Formula, metric_named, resolve_metric

Key = TypeVar("Key")
W = TypeVar("W", bound="Wrapper")
_AREAS = ("roc_auc", "average_precision")


class Results(Mapping[Key, R]):
    """A result for each key, made by `read(number)` when it is asked for."""

    def __init__(self, numbers: Mapping[Key, int], read: Callable[[int], R]) -> None:
        self._numbers, self._read = numbers, read

    def __getitem__(self, key: Key) -> R:
        return self._read(self._numbers[key])

    def __contains__(self, key: object) -> bool:
        return key in self._numbers

    def __iter__(self) -> Iterator[Key]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __reduce__(self) -> tuple[type, tuple[dict[Key, R]]]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        keys = ", ".join(map(repr, itertools.islice(self, 5)))
        if len(self) > 5:
            keys += ", ..."
        return f"<Counts for {len(self):,} keys: {keys}>"


def by_class(read: Callable[[int], R], classes: int, key: int = 0) -> Results[int, R]:
    return Results({index: key * classes + index for index in range(classes)}, read)


class Wrapper(Streaming):
    """`_plain` is the innermost template, which says what a batch and the counts are."""

    def __init__(self, counter: Counter | Wrapper) -> None:
        if counter.rows:
            raise ValueError("the template must be empty; pass counter.empty()")
        self._template = counter.empty()
        self._plain: Counter = self._template._plain
        self._by_class |= counter._by_class
        super().__init__()

    @property
    def template(self) -> Any:
        """An empty counter with the settings of the one that this was made from."""
        return self._template.empty()

    def _settings(self) -> Settings:
        return {"counter": self._template}

    def _saved_settings(self) -> SavedSettings:
        return self._template._saved_settings()

    @property
    def _classes(self) -> int:
        """0 until rows have fixed their number, or if the template has none."""
        return self._core.groups if self._by_class else 0

    def _require_classes(self, classes: int, source: str) -> None:
        if classes and (known := self._classes) and known != classes:
            raise ValueError(f"this counter has {known} classes, but {source} has {classes}")

    def _require_same_keys(self: W, other: W) -> None:
        super()._require_same_keys(other)
        self._require_classes(other._classes, "the other")

    def _read_batch(self, *arrays: Any) -> Any:
        return self._template._read_batch(*arrays)

    @abstractmethod
    def counts(self) -> Any: ...


class Keyed(Wrapper, Generic[Key, R]):
    """Many counters in one state, filled in a single pass. Its groups go by key and then class."""

    _groups_per_key = 1

    @property
    def _handler(self) -> Handler[Any]:
        return self._template._handler

    def _clear(self) -> None:
        self._core = self._handler._new_core(0)
        self._reader: weakref.ref[Callable[[int], Any]] | None = None

    def _snapshot(self) -> Callable[[int], Any]:
        """Reads a group as it is now. While that lives, a change goes to a copy of the state."""
        handler, core, lock = self._handler, self._core, self._lock

        def read(group: int) -> Any:
            with lock:
                return handler._read(core, group)

        reader = (self._reader and self._reader()) or read
        self._reader = weakref.ref(reader)
        return reader

    def _writable_core(self) -> _core.KernelState:
        if self._reader and self._reader():
            copy = self._handler._new_core(0)
            copy.merge(self._core)
            self._core, self._reader = copy, None
        return self._core

    @abstractmethod
    def counts(self) -> Mapping[Key, R]: ...

    def pooled(self) -> R:
        """The template's counts of all rows together: the micro average."""
        counts: R = self._pooled().counts()
        return counts

    def _pooled(self) -> Counter | Wrapper:
        total = self._template.empty()
        with self._lock:
            groups = np.arange(self._core.groups, dtype=np.uint32)
            total._core.merge(self._core, groups % self._groups_per_key)
        return total

    def macro(self, metric: str | Formula) -> Any:
        """The plain mean of a method of the counts, or a function of them, skipping NaN.

        A class that has positives but is never predicted counts, with a precision of 0. For groups
        of classes, a method gives each class's mean, and a function gets each group's mapping.
        """
        formula: Formula
        if isinstance(metric, str):
            formula = metric_named(metric, *self._plain._sources).for_average
        else:
            formula = resolve_metric(metric, self._plain._sources)
        values = self._areas(metric)
        if values is None:
            values = self._values(formula, callable(metric))
        defined = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            mean = np.where(defined, values, 0).sum(axis=0) / defined.sum(axis=0)
        return mean if np.ndim(mean) else float(mean)

    def _areas(self, metric: str | Formula) -> Floats | None:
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

    def _values(self, formula: Formula, is_function: bool) -> Floats:
        results: Collection[Any] = self.counts().values() or [self._template.counts()]
        values = [self._for_mean(formula, counts, is_function) for counts in results]
        per_class = "class" in self._plain._sources and np.ndim(values[0])
        if per_class and len({counts.classes for counts in results}) > 1:
            raise ValueError(
                "the groups differ in their classes, so a value per class has no mean; "
                "give the template its classes"
            )
        return np.array(values)

    def _for_mean(self, formula: Formula, counts: Any, is_function: bool) -> Floats:
        if isinstance(counts, Results):
            if is_function:
                return np.asarray(formula(counts), np.float64)
            return np.array([self._for_mean(formula, each, False) for each in counts.values()])
        if isinstance(counts, (Counts, Confusion)):  # whose rates a model can leave undefined
            counts = counts._for_averaging()
        value = np.asarray(formula(counts), np.float64)
        if self._plain._kind == "CurveCounter" and value.shape == counts.thresholds.shape:
            raise ValueError(
                "each curve has its own thresholds, so a value per threshold has no mean; "
                "use a ThresholdCounter as the template"
            )
        return value

"""A counter that knows the uncertainty of its metrics."""

from __future__ import annotations

from typing import Any, Generic, TypeVar, cast

import numpy as np

from pymetrics._counters.blocks import Blocked
from pymetrics._counters.counters import CountsCounter
from pymetrics._counters.format import Saved
from pymetrics._counters.per_class import PerClass, require_classes
from pymetrics._counters.plain import Counter, R, Template
from pymetrics._counters.replicates import blocks_of
from pymetrics._counters.sampling import sampled
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.units import read_units
from pymetrics._results.by_threshold import OperatingPoint
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import Formula
from pymetrics._stats import intervals
from pymetrics._stats.differences import Contrast, coincide
from pymetrics._stats.intervals import Difference, Estimate, checked_level
from pymetrics._stats.jackknife import Measurement

Fields = TypeVar("Fields", Estimate, Difference)


class Jackknife(Streaming, Generic[R]):
    """Any empty counter but a `PerGroup`, with confidence intervals and paired comparisons.

    Rows that share a unit, such as a user, need not be independent. Without `units` each row is
    one, known by its position; two counters are then paired if their rows came in the same order.

    >>> import numpy as np
    >>> import pymetrics as pm
    >>> labels = np.arange(1000) % 2
    >>> scores = labels + np.arange(1000) * 37 % 101 / 50
    >>> counter = Jackknife(pm.CurveCounter())
    >>> counter.update(labels, scores, units=np.arange(1000) // 5)
    >>> auc = counter.estimate("roc_auc")
    >>> auc.low < counter.counts().roc_auc() < auc.high
    True
    """

    _kind = "Jackknife"

    def __init__(self, counter: Template[R]) -> None:
        if not isinstance(counter, Counter | PerClass):
            raise TypeError(
                "the template must be any counter but a PerGroup or a Jackknife, and is "
                f"{type(counter).__name__}; for groups, use PerGroup(Jackknife(counter))"
            )
        if counter.rows:
            raise ValueError("the template must be empty; pass counter.empty()")
        self._template: Any = counter.empty()
        self._by_class = isinstance(counter, PerClass)
        self._plain = Blocked(counter._plain if isinstance(counter, PerClass) else counter.empty())
        super().__init__()

    @property
    def template(self) -> Any:
        """An empty counter with the settings that this one has."""
        return self._template.empty()

    def _settings(self) -> dict[str, Any]:
        return {"counter": self._template}

    def _clear(self) -> None:
        self._core = self._plain._new_core(0 if self._by_class else 1)

    def _read_batch(self, *arrays: Any) -> Any:
        return self._template._read_batch(*arrays)

    def update(self, *arrays: Any, units: Any = None, **named: Any) -> None:
        """Count a batch: `labels, scores, weights=None`, or for a mean `values, weights=None`.

        `units` are numbers or text, and broadcast like `weights`. They may be the fourth argument,
        unless that is the `queries` of a `RankingCounter`.
        """
        if len(self._plain._arguments) < len(arrays) == 4 and units is None:
            units, arrays = arrays[-1], arrays[:-1]
        batch = self._read_batch(*self._plain._by_position(arrays, named))
        ids = None if units is None else read_units(units)
        with self._lock:
            if self._by_class:
                require_classes(self._core.groups, batch.classes, "scores")
            self._core.count(batch, None, None, self._core.units_for(batch, ids))

    def _require_same_keys(self, other: Jackknife) -> None:
        super()._require_same_keys(other)
        require_classes(self._core.groups, other._core.groups, "the other")

    def counts(self) -> R:
        """What the plain counter would give, bit for bit."""
        with self._lock:
            if not self._by_class:
                return cast(R, self._plain._read(self._core, 0))
            plain = self._template.empty()
            plain._core.merge(self._core.whole())
        return cast(R, plain.counts())

    def _sampled(self, metric: str | Formula, finest: bool = True) -> Measurement:
        with self._lock:
            if not self._core.groups:
                raise ValueError("this counter has no classes yet; give it a batch first")
            return sampled(self._core, range(self._core.groups), self._by_class, metric, finest)

    def estimate(self, metric: str | Formula, level: float = 0.95) -> Estimate:
        """A method of the counts, by name, or a function of them, with its confidence interval."""
        return as_floats(intervals.estimate(self._sampled(metric), checked_level(level)))

    def difference(
        self, other: Jackknife, metric: str | Formula, level: float = 0.95
    ) -> Difference:
        """This counter's metric minus the other's, on the same rows, other rows or some of each."""
        if not isinstance(other, Jackknife):
            raise TypeError(f"the other must be a Jackknife too, not {type(other).__name__}")
        new, old = self._sampled(metric), other._sampled(metric)
        if new.blocks != old.blocks:
            new, old = self._sampled(metric, False), other._sampled(metric, False)
        require_comparable(self._core, other._core)
        return difference_of(new, old, (self.counts(), other.counts()), level)

    def best(
        self,
        metric: str | Formula,
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        confidence: float = 0.95,
    ) -> OperatingPoint | None:
        """As `Counts.best`, among the thresholds that keep all limits with that `confidence`."""
        if not isinstance(self._template, CountsCounter):
            raise TypeError(f"a {type(self._template).__name__} has no one threshold to choose")
        goal = Goal.of(metric, min_precision, min_recall, max_fpr)
        confidence = checked_level(confidence, "confidence")
        if goal[2:] == (None, None, None):
            return cast(Counts, self.counts()).best(metric)
        with self._lock:
            blocks = blocks_of(self._core, [0], not self._core.by_unit)
            return blocks.safest_point(goal, confidence)

    def _saved_settings(self) -> tuple[dict[str, Any], dict[str, Any]]:
        settings: tuple[dict[str, Any], dict[str, Any]] = self._template._saved_settings()
        return settings

    @classmethod
    def _from_saved_settings(cls, saved: Saved) -> Jackknife:
        template: Any = PerClass if "class_axis" in saved.meta else Counter
        return cls(template._from_saved_settings(saved))

    def _dump(self) -> Saved:
        with self._lock:
            return self._saved(*self._saved_settings(), np.arange(self._core.groups))

    @classmethod
    def _restore(cls, saved: Saved) -> Jackknife:
        counter = cls._from_saved_settings(saved)
        counter._core.restore(saved)
        if not counter._by_class and counter._core.groups != 1:
            raise ValueError("it does not hold one Jackknife")
        return counter


def as_floats(result: Fields) -> Fields:
    return type(result)(*(np.array(field) if np.ndim(field) else float(field) for field in result))


def require_comparable(new: Any, old: Any) -> None:
    if {new.by_unit, old.by_unit} >= {True, False}:
        raise ValueError("cannot compare a counter that was given units with one that was not")


def _require_same_places(new: Any, old: Any) -> None:
    """Arrays of metrics are subtracted place by place. Given thresholds pair in their order."""
    if getattr(new, "classes", None) != getattr(old, "classes", None):
        raise ValueError("the two have other classes; give both templates the same ones")
    is_curve = any(getattr(counts, "_curve", None) for counts in (new, old))
    if is_curve and not np.array_equal(new.thresholds, old.thresholds):
        raise ValueError("each curve has its own thresholds; use a ThresholdCounter for both")


def difference_of(
    new: Measurement, old: Measurement, counts: tuple[Any, Any], level: float
) -> Difference:
    if new.value.ndim:
        _require_same_places(*counts)
    if new.value.shape != old.value.shape:
        raise ValueError(f"the two metrics have the shapes {new.value.shape} and {old.value.shape}")
    are_alike = coincide(new, old).any() and counts[0] == counts[1]
    return as_floats(Contrast(new, old, are_alike).difference(checked_level(level)))

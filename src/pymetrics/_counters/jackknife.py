"""A counter that knows the uncertainty of its metrics."""

from __future__ import annotations

from typing import Any, Generic, cast

from pymetrics._counters.blocks import BlockCore
from pymetrics._counters.counters import CountsCounter
from pymetrics._counters.per_class import PerClass, template_of
from pymetrics._counters.plain import Counter, R, Template
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import Handler
from pymetrics._counters.wrapper import Wrapper
from pymetrics._inputs.arrays import Data, Indices
from pymetrics._inputs.units import read_units
from pymetrics._replicates import sampling
from pymetrics._results.by_threshold import OperatingPoint
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import Formula
from pymetrics._stats import intervals
from pymetrics._stats.intervals import Difference, Estimate, checked_level
from pymetrics._stats.jackknife import Measurement


class Jackknife(Wrapper, Handler[BlockCore], Generic[R]):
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
        super().__init__(counter)

    def _new_core(self, groups: int) -> BlockCore:
        return BlockCore(self._plain, groups)

    def _read(self, core: BlockCore, group: int) -> Any:
        return core.read(group)

    def _saved_core(self, kind: str, core: BlockCore, groups: Indices) -> Saved:
        return core.saved(kind, groups)

    def _restore_core(self, core: BlockCore, saved: Saved) -> None:
        core.restore(saved)

    def _require_alike(self, core: BlockCore, other: BlockCore) -> None:
        if {core.by_unit, other.by_unit} >= {True, False}:
            raise ValueError("cannot merge a counter that was given units with one that was not")
        self._plain._require_alike(core.blocks, other.blocks)

    def update(self, *arrays: Data | None, units: Data | None = None, **named: Data | None) -> None:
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
                self._require_classes(batch.classes, "scores")
            self._core.count(batch, None, None, self._core.units_for(batch, ids))

    def counts(self) -> R:
        """What the plain counter would give, bit for bit."""
        with self._lock:
            if not self._by_class:
                return cast(R, self._core.read(0))
            plain = self._template.empty()
            plain._core.merge(self._core.whole())
        return cast(R, plain.counts())

    def _sampled(self, metric: str | Formula, finest: bool = True) -> Measurement:
        with self._lock:
            if not self._core.groups:
                raise ValueError("this counter has no classes yet; give it a batch first")
            groups = range(self._core.groups)
            return sampling.sampled(self._core, groups, self._by_class, metric, finest)

    def estimate(self, metric: str | Formula, level: float = 0.95) -> Estimate:
        """A method of the counts, by name, or a function of them, with its confidence interval."""
        return sampling.as_floats(intervals.estimate(self._sampled(metric), checked_level(level)))

    def difference(
        self, other: Jackknife, metric: str | Formula, level: float = 0.95
    ) -> Difference:
        """This counter's metric minus the other's, on the same rows, other rows or some of each."""
        if not isinstance(other, Jackknife):
            raise TypeError(f"the other must be a Jackknife too, not {type(other).__name__}")
        new, old = self._sampled(metric), other._sampled(metric)
        if new.blocks != old.blocks:
            new, old = self._sampled(metric, False), other._sampled(metric, False)
        sampling.require_comparable(self._core, other._core)
        return sampling.difference_of(new, old, (self.counts(), other.counts()), level)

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
            blocks = sampling.blocks_of(self._core, [0], not self._core.by_unit)
            return blocks.safest_point(goal, confidence)

    @classmethod
    def _from_saved_settings(cls, saved: Saved) -> Jackknife:
        return cls(template_of(saved))

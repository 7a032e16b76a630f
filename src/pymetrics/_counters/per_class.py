"""A counter for each class, against all the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.plain import Counter, R, ScoreCounter, Template
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import SavedSettings, Settings
from pymetrics._counters.wrapper import Keyed, by_class
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data
from pymetrics._inputs.batch import Batch
from pymetrics._inputs.classes import read_class_batch


class PerClass(Keyed[int, R]):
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
    _by_class = True
    _template: ScoreCounter[R]

    def __init__(self, counter: ScoreCounter[R], class_axis: int | None = None) -> None:
        if not isinstance(counter, ScoreCounter):
            raise TypeError(
                "the template must count one score for each row, as a ThresholdCounter, "
                f"CurveCounter or CalibrationCounter does, but is {type(counter).__name__}"
            )
        if class_axis is not None:
            class_axis = options.whole_number(class_axis, "class_axis")
        self._class_axis = class_axis
        self._prepared = counter._prepared if isinstance(counter, ThresholdCounter) else None
        super().__init__(counter)

    @property
    def class_axis(self) -> int | None:
        return self._class_axis

    def _settings(self) -> Settings:
        return {**super()._settings(), "class_axis": self._class_axis}

    def _read_batch(self, labels: Data, scores: Data, weights: Data | None) -> Batch:
        return read_class_batch(self._template._rules, labels, scores, weights, self._class_axis)

    def update(self, labels: Data, scores: Data, weights: Data | None = None) -> None:
        """Count a batch, for all classes or none. The first fixes the number of classes."""
        rules = self._template._rules
        self._add(
            read_class_batch(rules, labels, scores, weights, self._class_axis, self._prepared)
        )

    def _add(self, batch: Batch) -> None:
        with self._lock:
            if self._core.groups != batch.classes:  # the call would slow a small update by 5%
                self._require_classes(batch.classes, "scores")
            self._plain._count(self._writable_core(), batch)

    def counts(self) -> Mapping[int, R]:
        """Each class's counts, made when asked for. Later updates do not show."""
        with self._lock:
            return by_class(self._snapshot(), self._core.groups)

    def _require_same_keys(self, other: PerClass) -> None:
        self._require_classes(other._core.groups, "the other")

    def _saved_settings(self) -> SavedSettings:
        meta, arrays = self._plain._saved_settings()
        return {**meta, "class_axis": self._class_axis}, arrays

    @classmethod
    def _from_saved_settings(cls, saved: Saved) -> PerClass:
        plain: Any = Counter._from_saved_settings(saved)
        return cls(plain, saved.meta["class_axis"])


def template_of(saved: Saved) -> Template[Any]:
    """An empty counter with the saved settings, by class if those have an axis."""
    return (PerClass if "class_axis" in saved.meta else Counter)._from_saved_settings(saved)

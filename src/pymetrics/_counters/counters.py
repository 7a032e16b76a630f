"""The two counters of TP, FP, FN and TN: at given thresholds, and at the scores themselves."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from pymetrics import _core
from pymetrics._counters.plain import ScoreCounter, Scored
from pymetrics._counters.streaming import Settings
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data, Floats
from pymetrics._inputs.batch import Rules
from pymetrics._inputs.options import Label
from pymetrics._results.counts import Counts

MAX_POINTS = 2**31
DEFAULT_POINTS = 65_536  # of the curves of jobs and the TF-style functions
_MAX_REMEMBERED = 2**15  # thresholds in one set; with their tables, about 2 MB


def prepare_thresholds(thresholds: Data, inclusive: bool) -> tuple[Floats, _core.Thresholds]:
    """A read-only copy and the kernel's form of it, remembered for callers that repeat them."""
    values = options.threshold_array(thresholds)
    if len(values) > options.MAX_THRESHOLDS:
        raise ValueError(
            f"there may be at most {options.MAX_THRESHOLDS:,} thresholds, but there are "
            f"{len(values):,}; a CurveCounter counts at every score"
        )
    prepare = _prepare if len(values) <= _MAX_REMEMBERED else _prepare.__wrapped__
    return prepare(values.tobytes(), options.flag(inclusive, "inclusive"))


@lru_cache(maxsize=8)
def _prepare(content: bytes, inclusive: bool) -> tuple[Floats, _core.Thresholds]:
    values = np.frombuffer(content, np.float64)
    options.refuse_nan(values)
    return values, _core.Thresholds(values, inclusive)


class CountsCounter(ScoreCounter[Counts, Scored]):
    _sources = ("threshold", "curve")
    _prepared: _core.Thresholds | None = None

    def __init__(
        self, inclusive: bool, positive_label: Label | None, ignore_label: Label | None
    ) -> None:
        self._inclusive = options.flag(inclusive, "inclusive")
        super().__init__(Rules.for_labels(positive_label, ignore_label))

    def _settings(self) -> Settings:
        return {"inclusive": self.inclusive, **super()._settings()}

    @property
    def inclusive(self) -> bool:
        """True if positive means `score >= threshold`, False for `>`."""
        return self._inclusive

    def update(self, labels: Data, scores: Data, weights: Data | None = None) -> None:
        """Count a batch. If it is refused or interrupted, the counter stays as it was."""
        batch = self._rules.read(labels, scores, weights, self._prepared)
        with self._lock:
            batch.run(self._core.update)


class ThresholdCounter(CountsCounter[_core.ThresholdState]):
    """Streaming counts at given thresholds, in memory that does not depend on the rows.

    A score is positive if it exceeds the threshold, or with `inclusive` if it reaches it. Labels
    are bool or 0/1, unless `positive_label` names the positive one. Rows with `ignore_label` or
    weight 0 are skipped. The thresholds keep their order and duplicates.

    >>> counter = ThresholdCounter([0.3, 0.7])
    >>> counter.update([1, 0, 1], [0.9, 0.4, 0.5])
    >>> counter.update([0, 1], [0.1, 0.2], weights=[1, 2])
    >>> counter.counts()
    Counts at 2 thresholds
                 tp  fp  fn  tn
    score > 0.3   2   1   2   1
    score > 0.7   1   0   3   2
    """

    _kind = "ThresholdCounter"
    _prepared: _core.Thresholds

    def __init__(
        self,
        thresholds: Data,
        *,
        inclusive: bool = False,
        positive_label: Label | None = None,
        ignore_label: Label | None = None,
    ) -> None:
        self._thresholds, self._prepared = prepare_thresholds(thresholds, inclusive)
        super().__init__(inclusive, positive_label, ignore_label)

    @property
    def thresholds(self) -> Floats:
        return self._thresholds

    def _settings(self) -> Settings:
        return {"thresholds": self._thresholds, **super()._settings()}

    def _new_core(self, groups: int) -> _core.ThresholdState:
        return _core.ThresholdState(self._prepared, groups)

    def _read(self, core: _core.ThresholdState, group: int) -> Counts:
        return Counts._of(self._thresholds, core.counts(group), self._inclusive)


class CurveCounter(CountsCounter[_core.CurveState]):
    """Streaming counts at every distinct score: the whole ROC and precision-recall curve.

    It is exact, and its memory grows with the distinct scores. With `max_points`, it joins
    neighbouring scores once there are more than that, and areas come with certain bounds. The
    other options are those of `ThresholdCounter`.

    >>> counter = CurveCounter()
    >>> counter.update([0, 1, 0, 1], [-4, -2, 2, 4])
    >>> counter.counts().roc_auc()
    0.75
    """

    _kind = "CurveCounter"

    def __init__(
        self,
        *,
        max_points: int | None = None,
        inclusive: bool = False,
        positive_label: Label | None = None,
        ignore_label: Label | None = None,
    ) -> None:
        if max_points is not None:
            max_points = options.whole_number(max_points, "max_points", 1, MAX_POINTS)
        self._max_points = max_points
        super().__init__(inclusive, positive_label, ignore_label)

    @property
    def max_points(self) -> int | None:
        return self._max_points

    def _settings(self) -> Settings:
        return {"max_points": self._max_points, **super()._settings()}

    def _new_core(self, groups: int) -> _core.CurveState:
        return _core.CurveState(self._max_points or 0, groups)

    def _read(self, core: _core.CurveState, group: int) -> Counts:
        points, *facts = core.points(group, self._inclusive)
        return Counts._of_curve(points, self._inclusive, tuple(facts))

"""`Counts`: weighted TP, FP, FN and TN at each threshold, and every metric that follows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data, Floats, as_numbers, to_numpy
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._results import areas, choosing
from pymetrics._results.bounded import TOLERANCE, WIDEST_GAP, WIDEST_QUIET_GAP, Bounded
from pymetrics._results.by_threshold import COLUMNS, ByThreshold

# Pickles of format 1 look for OperatingPoint here.
from pymetrics._results.by_threshold import OperatingPoint as OperatingPoint
from pymetrics._results.metrics import Formula, metric_named
from pymetrics._results.plot import plot_curve
from pymetrics._results.steps import NotOneCurveError, Steps, corners, steps_at_thresholds
from pymetrics._runtime.warnings import warn
from pymetrics._stats import delong

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CurveFacts(NamedTuple):
    """Marks counts as a curve: they ascend, and run from all rows to none."""

    resolved: NDArray[np.bool_] | None
    unit_weights: bool
    by_default: bool = False  # made under default settings, so its metrics are right or withheld
    remedy: str | None = None  # if it is too coarse for all of them to be right


def _count_column(values: Data, name: str, size: int) -> Floats:
    column = to_numpy(as_numbers(values, name)).astype(np.float64)
    if column.shape != (size,):
        raise ValueError(f"{name} must have the thresholds' shape {(size,)}, not {column.shape}")
    bad = ~((column >= 0) & (column <= 1e300))
    if bad.any():
        index = first_index(bad)
        raise BadValueError(name, index, float(column[index]), "must lie in [0, 1e300]")
    return column


class Counts(ByThreshold):
    """Weighted counts at each threshold. Immutable; an undefined metric is NaN.

    Counters make these. A library that keeps its own totals passes them in:

    >>> counts = Counts([0.2, 0.6], tp=[4, 3], fp=[4, 1], fn=[0, 1], tn=[2, 5])
    >>> counts.precision()
    array([0.5 , 0.75])
    >>> counts.recall()
    array([1.  , 0.75])
    """

    __slots__ = ("_curve",)
    _curve: CurveFacts | None

    def __init__(
        self, thresholds: Data, tp: Data, fp: Data, fn: Data, tn: Data, inclusive: bool = False
    ) -> None:
        cuts = options.threshold_array(thresholds).copy()
        options.refuse_nan(cuts)
        columns = zip((tp, fp, fn, tn), COLUMNS, strict=True)
        table = np.array([_count_column(values, name, len(cuts)) for values, name in columns])
        self.__setstate__((cuts, table, options.flag(inclusive, "inclusive"), None))

    @classmethod
    def _of(
        cls,
        thresholds: Floats,
        table: Floats,
        inclusive: bool,
        curve: tuple[Any, ...] | None = None,
    ) -> Counts:
        """From the kernel's own arrays, which need neither a check nor a copy."""
        counts = cls.__new__(cls)
        counts.__setstate__((thresholds, table, inclusive, curve))
        return counts

    @classmethod
    def _of_curve(cls, points: Floats, inclusive: bool, facts: tuple[Any, ...]) -> Counts:
        points.setflags(write=False)
        return cls._of(points[0], points[1:], inclusive, facts)

    def _for_averaging(self) -> Counts:
        twin = _AveragedCounts.__new__(_AveragedCounts)  # quicker than `_of`, for many groups
        twin._thresholds, twin._table = self._thresholds, self._table
        twin._inclusive, twin._curve = self._inclusive, self._curve
        return twin

    def _if_perfect(self) -> Counts:
        none = np.zeros_like(self.tp)
        table = np.stack([self.tp + self.fn, none, none, self.tn + self.fp])
        return Counts._of(self._thresholds, table, self._inclusive)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._thresholds, self._table, self._inclusive, self._curve and tuple(self._curve)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._thresholds, self._table, self._inclusive, curve = state
        self._curve = curve and CurveFacts(*curve)
        self._thresholds.setflags(write=False)
        self._table.setflags(write=False)

    def _steps(self) -> Steps:
        if self._curve is None:
            return steps_at_thresholds(self._thresholds, self._table)
        return Steps(self.tp, self.fp, self._curve.resolved)

    def _reported(self, bounded: Bounded, name: str, widest_gap: float = WIDEST_GAP) -> float:
        if self._remedy:
            return bounded.or_withheld(name, widest_gap, self._remedy)
        return bounded.checked(name)

    def _bounded(self, name: str, called: str) -> float:
        metric = metric_named(name, "curve")
        assert metric.certain_bounds is not None
        return self._reported(metric.certain_bounds(self._steps()), called, metric.widest_gap)

    def roc_auc(self) -> float:
        """The area under the ROC curve; ties count half. Warns if its bounds are wide."""
        return self._bounded("roc_auc", "ROC AUC")

    def roc_auc_bounds(self) -> tuple[float, float]:
        """`(low, high)`, certain to hold the ROC AUC of the rows themselves."""
        return areas.roc_area(self._steps())[1:]

    def average_precision(self) -> float:
        """The sum of precision times the gain in recall. Warns if its bounds are wide."""
        return self._bounded("average_precision", "average precision")

    def average_precision_bounds(self) -> tuple[float, float]:
        """`(low, high)`, certain to hold the average precision of the rows themselves."""
        return areas.average_precision_area(self._steps())[1:]

    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest gap between recall and `fpr`.

        Warns if a much wider one could lie between two thresholds.
        """
        return self._bounded("ks", "KS")

    def eer(self) -> float:
        """The equal error rate: where `fpr` meets 1 - recall, on straight lines between points."""
        return self._bounded("eer", "the equal error rate")

    def partial_roc_auc(self, max_fpr: float, standardize: bool = False) -> float:
        """The ROC area up to `max_fpr`: raw, or rescaled so that chance is 0.5 (McClish)."""
        max_fpr, standardize = options.max_fpr(max_fpr), options.flag(standardize, "standardize")
        area = areas.partial_roc_area(self._steps(), max_fpr, standardize)
        return self._reported(area, "partial ROC AUC")

    def roc_auc_interval(self, level: float = 0.95) -> tuple[float, float]:
        """DeLong's confidence interval, cut to [0, 1]. Needs an exact curve without weights.

        It is NaN if the estimated variance is 0, as when the rows are perfectly ranked.
        """
        if self._curve is None or self._curve.resolved is not None:
            raise ValueError("roc_auc_interval needs an exact curve, as CurveCounter() gives")
        if not self._curve.unit_weights:
            raise ValueError("roc_auc_interval needs every counted weight to be 1")
        return delong.interval(self.tp, self.fp, self.roc_auc(), level)

    def best(
        self,
        metric: str | Formula,
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
    ) -> OperatingPoint | None:
        """The threshold with the best `metric` within the limits, or None if none is.

        `metric` names a per-threshold method, whose best may be its lowest, as for `fpr`; or it is
        a function of these counts to maximise. The limits are inclusive, and the highest threshold
        wins among equals. Warns if a much better point could lie between two thresholds.
        """
        point, hidden = self._best(choosing.Goal.of(metric, min_precision, min_recall, max_fpr))
        if hidden is None:
            return point
        remedy = self._remedy
        finding = "no threshold meets the limits"
        if point is not None:
            finding = (
                "the best value is withheld: this point has" if remedy else "the best value is"
            )
            finding += f" {point.value:.6g}"
        warn(
            f"{finding}, but a point between two thresholds could reach {hidden:.6g}; "
            + (remedy or "use more thresholds, or an exact curve")
        )
        return point._replace(value=math.nan) if point and remedy else point

    def _best(self, goal: choosing.Goal) -> tuple[OperatingPoint | None, float | None]:
        """The best known point, and what a hidden one could reach if that is much better."""
        point = goal.best_point(self)
        gap = TOLERANCE if self._curve and self._curve.by_default else WIDEST_QUIET_GAP
        return point, goal.much_better_than(point, self._hidden_corners(), gap)

    @property
    def _remedy(self) -> str | None:
        return self._curve.remedy if self._curve else None

    def at(self, threshold: float) -> OperatingPoint:
        """What `threshold` gives, with a `value` of NaN.

        If rows may lie between it and the nearest known thresholds, a `ValueError` names those.
        """
        threshold = options.real_number(threshold, "threshold")
        if self._curve is None:
            place = choosing.among_thresholds(self, threshold)
        else:
            place, threshold = choosing.along_curve(self, self._curve.resolved, threshold)
        return self._point(place, math.nan)._replace(threshold=threshold)

    def _hidden_corners(self) -> list[Counts]:
        """Counts of the same shape as these, which hold the best that each step could hide."""
        try:
            steps = self._steps()
        except NotOneCurveError:
            return []
        if steps.resolved is None or not self._thresholds.size:
            return []
        table = corners(steps)
        if self._curve:
            tables = [np.column_stack([table, self._table[:, -1]])]
        else:
            places = np.argsort(np.argsort(self._thresholds, kind="stable"))
            tables = [table[:, places], table[:, places + 1]]
        return [Counts._of(self._thresholds, each, self._inclusive) for each in tables]

    def plot(self, kind: str, ax: Axes | None = None) -> Axes:
        """Draw `"roc"`, `"pr"` or `"thresholds"` on Matplotlib axes, and return them."""
        return plot_curve(self, self._steps, kind, ax)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return NotImplemented
        return (
            self._inclusive == other._inclusive
            and np.array_equal(self._thresholds, other._thresholds)
            and np.array_equal(self._table, other._table)
        )


class _AveragedCounts(Counts):
    """Where a class was there to be found and nothing was predicted, NaN would flatter a mean."""

    __slots__ = ()

    def precision(self) -> Floats:
        return _zero_where(self.tp + self.fn > 0, super().precision())

    def npv(self) -> Floats:
        return _zero_where(self.tn + self.fp > 0, super().npv())

    def mcc(self) -> Floats:
        return _zero_where((self.tp + self.fn > 0) & (self.tn + self.fp > 0), super().mcc())

    def best(self, metric: str | Formula, **limits: float | None) -> OperatingPoint | None:
        return Counts._of(*self.__getstate__()).best(metric, **limits)


def _zero_where(present: NDArray[np.bool_], values: Floats) -> Floats:
    return np.where(present & np.isnan(values), 0.0, values)

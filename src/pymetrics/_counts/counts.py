"""`Counts`: weighted TP, FP, FN and TN at each threshold, and every metric that follows."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._counts import areas, delong, rates
from pymetrics._counts.bounded import WIDEST_GAP, WIDEST_PRECISION_GAP, WIDEST_QUIET_GAP, Bounded
from pymetrics._counts.plot import plot
from pymetrics._counts.rates import Floats, ratio
from pymetrics._counts.steps import NotOneCurveError, Steps, corners, steps_at_thresholds
from pymetrics._inputs import options
from pymetrics._inputs.arrays import as_numbers, to_numpy
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._runtime.warnings import warn

_COLUMNS = ("tp", "fp", "fn", "tn")
PER_THRESHOLD = (
    "precision", "recall", "specificity", "fpr", "npv", "accuracy", "balanced_accuracy", "f1",
    "mcc", "iou",
)  # fmt: skip
WHOLE_CURVE = ("roc_auc", "average_precision", "ks")


class OperatingPoint(NamedTuple):
    """A threshold, and what predicting `score > threshold` (`>=` if `inclusive`) gives."""

    threshold: float
    inclusive: bool
    tp: float
    fp: float
    fn: float
    tn: float
    precision: float
    recall: float
    value: float


class CurveFacts(NamedTuple):
    """Marks counts as a curve: they ascend, and run from all rows to none."""

    resolved: NDArray[np.bool_] | None
    unit_weights: bool
    remedy: str | None = None  # for a default curve that is too coarse, which withholds figures


def _count_column(values: Any, name: str, size: int) -> Floats:
    column = to_numpy(as_numbers(values, name)).astype(np.float64)
    if column.shape != (size,):
        raise ValueError(f"{name} must have the thresholds' shape {(size,)}, not {column.shape}")
    bad = ~((column >= 0) & (column <= 1e300))
    if bad.any():
        index = first_index(bad)
        raise BadValueError(name, index, float(column[index]), "must lie in [0, 1e300]")
    return column


class Counts:
    """Weighted counts at each threshold. Immutable; an undefined metric is NaN.

    Counters make these. A library that keeps its own totals passes them in:

    >>> counts = Counts([0.2, 0.6], tp=[4, 3], fp=[4, 1], fn=[0, 1], tn=[2, 5])
    >>> counts.precision()
    array([0.5 , 0.75])
    >>> counts.recall()
    array([1.  , 0.75])
    """

    __slots__ = ("_curve", "_inclusive", "_table", "_thresholds")
    _thresholds: Floats
    _table: Floats
    _inclusive: bool
    _curve: CurveFacts | None

    def __init__(
        self, thresholds: Any, tp: Any, fp: Any, fn: Any, tn: Any, inclusive: bool = False
    ) -> None:
        cuts = options.threshold_array(thresholds).copy()
        options.refuse_nan(cuts)
        columns = zip((tp, fp, fn, tn), _COLUMNS, strict=True)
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
    def _of_curve(
        cls,
        points: Floats,
        resolved: Any,
        unit_weights: bool,
        inclusive: bool,
        remedy: str | None = None,
    ) -> Counts:
        points.setflags(write=False)
        return cls._of(points[0], points[1:], inclusive, (resolved, unit_weights, remedy))

    def _for_averaging(self) -> Counts:
        return _Averaged._of(*self.__getstate__())

    def __getstate__(self) -> tuple[Any, ...]:
        return self._thresholds, self._table, self._inclusive, self._curve and tuple(self._curve)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._thresholds, self._table, self._inclusive, curve = state
        self._curve = curve and CurveFacts(*curve)
        self._thresholds.setflags(write=False)
        self._table.setflags(write=False)

    @property
    def thresholds(self) -> Floats:
        return self._thresholds

    @property
    def inclusive(self) -> bool:
        """True if positive means `score >= threshold`, False for `>`."""
        return self._inclusive

    @property
    def tp(self) -> Floats:
        return self._table[0, :]

    @property
    def fp(self) -> Floats:
        return self._table[1, :]

    @property
    def fn(self) -> Floats:
        return self._table[2, :]

    @property
    def tn(self) -> Floats:
        return self._table[3, :]

    def to_dict(self) -> dict[str, Floats]:
        """Copies of the columns `threshold`, `tp`, `fp`, `fn` and `tn`, for any DataFrame."""
        columns = zip(_COLUMNS, self._table.copy(), strict=True)
        return {"threshold": self._thresholds.copy(), **dict(columns)}

    def precision(self) -> Floats:
        """tp / (tp + fp)"""
        return ratio(self.tp, self.tp + self.fp)

    def recall(self) -> Floats:
        """tp / (tp + fn)"""
        return ratio(self.tp, self.tp + self.fn)

    def specificity(self) -> Floats:
        """tn / (tn + fp)"""
        return ratio(self.tn, self.tn + self.fp)

    def fpr(self) -> Floats:
        """fp / (fp + tn)"""
        return ratio(self.fp, self.tn + self.fp)

    def npv(self) -> Floats:
        """tn / (tn + fn)"""
        return ratio(self.tn, self.tn + self.fn)

    def accuracy(self) -> Floats:
        """(tp + tn) / (tp + fp + fn + tn)"""
        right = self.tp + self.tn
        return ratio(right, right + (self.fp + self.fn))

    def balanced_accuracy(self) -> Floats:
        """The mean of recall and specificity."""
        return rates.balanced_accuracy(*self._table)

    def f1(self) -> Floats:
        """2 tp / (2 tp + fp + fn)"""
        return ratio(2 * self.tp, 2 * self.tp + self.fn + self.fp)

    def f_beta(self, beta: float) -> Floats:
        """The F-score that weighs recall `beta` times as much as precision."""
        return rates.f_beta(self.tp, self.fp, self.fn, options.real_number(beta, "beta", 0, 1e100))

    def mcc(self) -> Floats:
        """Matthews' correlation coefficient."""
        return rates.mcc(*self._table)

    def iou(self) -> Floats:
        """tp / (tp + fp + fn), the Jaccard index."""
        return ratio(self.tp, self.tp + self.fp + self.fn)

    def _steps(self) -> Steps:
        if self._curve is None:
            return steps_at_thresholds(self._thresholds, self._table)
        return Steps(self.tp, self.fp, self._curve.resolved)

    def _reported(self, figure: Bounded, name: str, widest_gap: float = WIDEST_GAP) -> float:
        if self._curve and self._curve.remedy:
            return figure.or_withheld(name, widest_gap, self._curve.remedy)
        return figure.checked(name)

    def roc_auc(self) -> float:
        """The area under the ROC curve; ties count half. Warns if its bounds are wide."""
        return self._reported(areas.roc_area(self._steps()), "ROC AUC")

    def roc_auc_bounds(self) -> tuple[float, float]:
        """`(low, high)`, certain to hold the ROC AUC of the rows themselves."""
        return areas.roc_area(self._steps())[1:]

    def average_precision(self) -> float:
        """The sum of precision times the gain in recall. Warns if its bounds are wide."""
        area = areas.average_precision_area(self._steps())
        return self._reported(area, "average precision", WIDEST_PRECISION_GAP)

    def average_precision_bounds(self) -> tuple[float, float]:
        """`(low, high)`, certain to hold the average precision of the rows themselves."""
        return areas.average_precision_area(self._steps())[1:]

    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest gap between recall and `fpr`.

        Warns if a much wider one could lie between two thresholds.
        """
        return self._reported(areas.ks(self._steps()), "KS")

    def partial_roc_auc(self, max_fpr: float, standardize: bool = False) -> float:
        """The ROC area up to `max_fpr`: raw, or rescaled so that chance is 0.5 (McClish)."""
        if not 0 < options.real_number(max_fpr, "max_fpr") <= 1:
            raise ValueError(f"max_fpr must lie in (0, 1], but is {max_fpr}")
        standardize = options.flag(standardize, "standardize")
        area = areas.partial_roc_area(self._steps(), float(max_fpr), standardize)
        return self._reported(area, "partial ROC AUC")

    def roc_auc_interval(self, level: float = 0.95) -> tuple[float, float]:
        """DeLong's confidence interval, cut to [0, 1]. Needs an exact curve without weights.

        It is NaN if the rows show no spread, as when they are perfectly ranked.
        """
        if self._curve is None or self._curve.resolved is not None:
            raise ValueError("roc_auc_interval needs an exact curve, as CurveCounter() gives")
        if not self._curve.unit_weights:
            raise ValueError("roc_auc_interval needs every counted weight to be 1")
        return delong.interval(self._steps(), self.roc_auc(), level)

    def best(
        self,
        metric: str | Callable[[Counts], Any],
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
    ) -> OperatingPoint | None:
        """The threshold with the highest `metric` within the limits, or None if none is.

        `metric` names a per-threshold method, or is a function of these counts. The limits are
        inclusive, and the highest threshold wins among equals. Warns if a much better point could
        lie between two thresholds.
        """
        goal = Goal.of(metric, min_precision, min_recall, max_fpr)
        point = goal.best_point(self)
        if (hidden := goal.much_better_than(point, self)) is not None:
            found = (
                "no threshold meets the limits"
                if point is None
                else f"the best value is {point.value:.6g}"
            )
            remedy = self._curve and self._curve.remedy
            warn(
                f"{found}, but a point between two thresholds could reach {hidden:.6g}; "
                + (remedy or "use more thresholds, or an exact curve")
            )
        return point

    def _point(self, index: int, value: float) -> OperatingPoint:
        tp, fp, fn, tn = self._table[:, index].tolist()
        precision, recall = (tp / total if total else math.nan for total in (tp + fp, tp + fn))
        threshold = float(self._thresholds[index])
        return OperatingPoint(threshold, self._inclusive, tp, fp, fn, tn, precision, recall, value)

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

    def plot(self, kind: str, ax: Any = None) -> Any:
        """Draw `"roc"`, `"pr"` or `"thresholds"` on Matplotlib axes, and return them."""
        return plot(self, kind, ax)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return NotImplemented
        return (
            self._inclusive == other._inclusive
            and np.array_equal(self._thresholds, other._thresholds)
            and np.array_equal(self._table, other._table)
        )

    def __repr__(self) -> str:
        size, sign = len(self._thresholds), ">=" if self._inclusive else ">"
        shown = range(size) if size <= 10 else [*range(5), *range(size - 5, size)]
        rows = [["", *_COLUMNS]]
        for i in shown:
            counts = (
                f"{n:.0f}" if n % 1 == 0 and n < 1e15 else f"{n:.6g}" for n in self._table[:, i]
            )
            rows.append([f"score {sign} {float(self._thresholds[i])!r}", *counts])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([rule.ljust(widths[0]), *map(str.rjust, counts, widths[1:])])
            for rule, *counts in rows
        ]
        if size > 10:
            lines.insert(6, "...")
        return "\n".join([f"Counts at {size:,} threshold{'s' * (size != 1)}", *lines])


class _Averaged(Counts):
    """Where a class was there to be found and nothing was predicted, NaN would flatter a mean."""

    __slots__ = ()

    def precision(self) -> Floats:
        return _zero_where(self.tp + self.fn > 0, super().precision())

    def npv(self) -> Floats:
        return _zero_where(self.tn + self.fp > 0, super().npv())

    def mcc(self) -> Floats:
        return _zero_where((self.tp + self.fn > 0) & (self.tn + self.fp > 0), super().mcc())

    def best(self, metric: Metric, **limits: float | None) -> OperatingPoint | None:
        return Counts._of(*self.__getstate__()).best(metric, **limits)


def _zero_where(present: NDArray[np.bool_], values: Floats) -> Floats:
    return np.where(present & np.isnan(values), 0.0, values)


Metric = str | Callable[[Counts], Any]


def resolve_metric(
    metric: Metric, names: tuple[str, ...] = PER_THRESHOLD + WHOLE_CURVE
) -> Callable[[Counts], Any]:
    if callable(metric):
        return metric
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a method's name or a function, but is {metric!r}")
    return methodcaller(options.one_of(metric, "metric", names))


class Goal(NamedTuple):
    """What `best` looks for."""

    formula: Callable[[Counts], Any]
    min_precision: float | None
    min_recall: float | None
    max_fpr: float | None

    @staticmethod
    def of(metric: Metric, *limits: float | None) -> Goal:
        checked = (
            None if limit is None else options.real_number(limit, name, 0, 1)
            for name, limit in zip(Goal._fields[1:], limits, strict=True)
        )
        return Goal(resolve_metric(metric, PER_THRESHOLD), *checked)

    def _values(self, counts: Counts) -> tuple[Floats, NDArray[np.bool_]]:
        """The metric at each threshold, and where the limits are met."""
        values = np.asarray(self.formula(counts), np.float64)
        if values.shape != counts.thresholds.shape:
            raise ValueError(f"metric must give one value per threshold, not shape {values.shape}")
        within = np.ones(values.shape, bool)
        if self.min_precision is not None:
            within &= counts.precision() >= self.min_precision
        if self.min_recall is not None:
            within &= counts.recall() >= self.min_recall
        if self.max_fpr is not None:
            within &= counts.fpr() <= self.max_fpr
        return values, within

    def best_point(self, counts: Counts) -> OperatingPoint | None:
        values, within = self._values(counts)
        allowed = within & ~np.isnan(values)
        if not allowed.any():
            return None
        highest = values[allowed].max()
        winners = allowed & (values == highest)
        if highest == 0 and not (counts.tp + counts.fn).any():
            # With nothing to find, flagging nothing is right, though its F1 is undefined.
            winners |= within & np.isnan(values) & (counts.fp == 0)
        places = np.flatnonzero(winners)
        at = int(places[np.argmax(counts.thresholds[places])])
        return counts._point(at, float(values[at]))

    def much_better_than(self, point: OperatingPoint | None, counts: Counts) -> float | None:
        """The most that the rows between two thresholds could reach, if that is far more."""
        known = 0.0 if point is None else point.value
        most = known
        for hidden in counts._hidden_corners():
            values, within = self._values(hidden)
            most = float(values.max(initial=most, where=within & ~np.isnan(values)))
        return most if most - known > WIDEST_QUIET_GAP * max(1, abs(known)) else None

"""The area under a curve, and the rate at a target rate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pymetrics._counters.counters import Counter, CurveCounter, ThresholdCounter
from pymetrics._counts.areas import Area, average_precision_area, roc_area
from pymetrics._counts.counts import Counts
from pymetrics._counts.rates import Floats
from pymetrics._inputs import options
from pymetrics._inputs.batch import Batch
from pymetrics._tf.counted import Scored, divide
from pymetrics._tf.stream import Names, Pair, start

DEFAULT_POINTS = 65_536
_MARGIN = 1e-7  # TensorFlow's grid starts below 0 and ends above 1
_HEIGHTS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "trapezoidal": lambda a, b: (a + b) / 2,
    "careful_interpolation": lambda a, b: (a + b) / 2,
    "minoring": np.minimum,
    "majoring": np.maximum,
}


def _counter(num_thresholds: int | None, inner: Floats | None = None) -> Counter:
    if inner is None:
        if num_thresholds is None:
            return CurveCounter(max_points=DEFAULT_POINTS)
        size = options.whole_number(num_thresholds, "num_thresholds", 2, options.MAX_THRESHOLDS)
        inner = np.arange(1, size - 1) / (size - 1)
    return ThresholdCounter(np.concatenate([[-_MARGIN], inner, [1 + _MARGIN]]))


def _interpolated_pr_area(tp: Floats, fp: Floats) -> Any:
    """Integrates precision exactly, taking tp as linear in tp + fp between points."""
    gain, false_gain, start = -np.diff(tp), -np.diff(fp), (tp + fp)[1:]
    slope = divide(gain, gain + false_gain)
    with np.errstate(all="ignore"):
        growth = np.log1p((gain + false_gain) / start)
    # From a start of 0, or one too small to divide by, precision is the slope throughout.
    growth[~np.isfinite(growth)] = 0
    return (slope * (gain / tp[0] + (tp[1:] - slope * start) * growth / tp[0])).sum()


class _OnCurve(Scored):
    def _count(self, batch: Batch) -> None:
        if not isinstance(self.counter, CurveCounter) or batch.arrays[1].size < 2**15:
            return super()._count(batch)
        # Sorted before it is counted: Ctrl-C would otherwise strike after that, in the reading.
        apart = self.counter.empty()
        apart._add(batch)
        return self.counter.merge(apart)


class _Auc(_OnCurve):
    def __init__(self, counter: Counter, curve: str, method: str) -> None:
        super().__init__(counter, self._area)
        self._roc, self._method = curve == "ROC", method
        self._own_points = isinstance(counter, CurveCounter)

    def result(self) -> Any:
        if self._own_points and self._roc and self._method not in ("minoring", "majoring"):
            # Straight from the cells: making the curve's arrays would cost more than the update.
            return np.float64(Area(*self.counter._core.roc_area()).checked("auc"))  # type: ignore[union-attr]
        return super().result()

    def _area(self, counts: Counts) -> Any:
        tp, fp = counts.tp, counts.fp
        if tp[0] == 0 or (self._roc and fp[0] == 0):
            return np.float64(np.nan)
        if self._own_points:
            (roc_area if self._roc else average_precision_area)(counts).checked("auc")
        if not self._roc and self._method == "careful_interpolation":
            return _interpolated_pr_area(tp, fp)
        along, height = (fp, tp / tp[0]) if self._roc else (tp, divide(tp, tp + fp, undefined=1))
        widths = -np.diff(np.ldexp(along, -np.frexp(along[0])[1]))
        return (widths * _HEIGHTS[self._method](height[:-1], height[1:])).sum() / widths.sum()


def _nearest(rates: Floats, target: float) -> Any:
    """Where `rates` come nearest the target, counting as ties what only rounding tells apart."""
    distances = np.abs(rates - target)
    least = distances.min()
    return np.flatnonzero(distances <= least + 1e-15 * (target + least))


def _sensitivity(counts: Counts) -> Floats:
    return divide(counts.tp, counts.tp + counts.fn)


def _specificity(counts: Counts) -> Floats:
    return divide(counts.tn, counts.tn + counts.fp)


def auc(
    labels: Any = None,
    predictions: Any = None,
    weights: Any = None,
    num_thresholds: int | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "careful_interpolation",
    thresholds: Any = None,
) -> Pair:
    """The streaming area under the `"ROC"` or `"PR"` curve; NaN while a class it needs is missing.

    By default the curve has up to 65,536 points that follow the scores, which stays accurate for
    rare events. `num_thresholds` asks for an even grid, and `thresholds` for given inner points;
    `num_thresholds=200, summation_method="trapezoidal"` gives TensorFlow's default number. The
    other methods are `"minoring"` and `"majoring"`.

    >>> value, update_op = auc([0, 0, 1, 1], [0.001, 0.002, 0.003, 0.004])
    >>> float(update_op())
    1.0
    """
    options.one_of(curve, "curve", ("ROC", "PR"))
    options.one_of(summation_method, "summation_method", tuple(_HEIGHTS))
    if thresholds is not None:
        thresholds, num_thresholds = options.threshold_array(thresholds), None
        options.refuse_nan(thresholds)
        thresholds = np.sort(thresholds)
    metric = _Auc(_counter(num_thresholds, thresholds), curve, summation_method)
    return start(
        "auc",
        metric,
        (labels, predictions, weights),
        metrics_collections,
        updates_collections,
        name,
        num_thresholds=num_thresholds,
        curve=curve,
        summation_method=summation_method,
        thresholds=thresholds,
    )


def sensitivity_at_specificity(
    labels: Any = None,
    predictions: Any = None,
    specificity: float | None = None,
    weights: Any = None,
    num_thresholds: int | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The sensitivity at the threshold whose specificity is nearest the target, from either side.

    The lowest threshold wins among equals, and `num_thresholds` is as for `auc`. To require that
    a target be met, use `Counts.best`.
    """
    target = options.real_number(specificity, "specificity", 0, 1)
    metric = _OnCurve(
        _counter(num_thresholds),
        lambda counts: _sensitivity(counts)[_nearest(_specificity(counts), target)[0]],
    )
    return start(
        "sensitivity_at_specificity",
        metric,
        (labels, predictions, weights),
        metrics_collections,
        updates_collections,
        name,
        specificity=target,
        num_thresholds=num_thresholds,
    )


def specificity_at_sensitivity(
    labels: Any = None,
    predictions: Any = None,
    sensitivity: float | None = None,
    weights: Any = None,
    num_thresholds: int | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The specificity at the threshold whose sensitivity is nearest the target, from either side.

    The highest threshold wins among equals, and `num_thresholds` is as for `auc`. To require that
    a target be met, use `Counts.best`.
    """
    target = options.real_number(sensitivity, "sensitivity", 0, 1)
    metric = _OnCurve(
        _counter(num_thresholds),
        lambda counts: _specificity(counts)[_nearest(_sensitivity(counts), target)[-1]],
    )
    return start(
        "specificity_at_sensitivity",
        metric,
        (labels, predictions, weights),
        metrics_collections,
        updates_collections,
        name,
        sensitivity=target,
        num_thresholds=num_thresholds,
    )

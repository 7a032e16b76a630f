"""The area under a curve, and the rate at a target rate."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.summarized_curve import Focus, SummarizedCurve
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data, Floats
from pymetrics._results.areas import average_precision_area, roc_area
from pymetrics._results.bounded import (
    ROC_TOLERANCE,
    TOLERANCE,
    WIDEST_GAP,
    WIDEST_PRECISION_GAP,
    Bounded,
)
from pymetrics._results.boxes import Boxes, at_nearest, nearest
from pymetrics._results.counts import Counts
from pymetrics._tf.counted import AtThresholds, Scored, divide
from pymetrics._tf.stream import Names, Pair, Reading, StreamMetric, start

_MARGIN = 1e-7  # TensorFlow's grid starts below 0 and ends above 1
_HEIGHTS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "trapezoidal": lambda a, b: (a + b) / 2,
    "careful_interpolation": lambda a, b: (a + b) / 2,
    "minoring": np.minimum,
    "majoring": np.maximum,
}


def _grid(num_thresholds: int | None, inner: Floats | None = None) -> ThresholdCounter:
    if inner is None:
        size = options.whole_number(num_thresholds, "num_thresholds", 2, options.MAX_THRESHOLDS)
        inner = np.arange(1, size - 1) / (size - 1)
    return ThresholdCounter(np.concatenate([[-_MARGIN], inner, [1 + _MARGIN]]))


class _Area(NamedTuple):
    roc: bool
    method: str

    def is_plain_roc(self) -> bool:
        return self.roc and self.method not in ("minoring", "majoring")

    def under(self, tp: Floats, fp: Floats) -> Any:
        if tp[0] == 0 or (self.roc and fp[0] == 0):
            return np.float64(np.nan)
        if not self.roc and self.method == "careful_interpolation":
            return np.float64(_core.interpolated_precision_area(tp, fp))
        along, height = (fp, tp / tp[0]) if self.roc else (tp, divide(tp, tp + fp, undefined=1))
        widths = -np.diff(np.ldexp(along, -np.frexp(along[0])[1]))
        return (widths * _HEIGHTS[self.method](height[:-1], height[1:])).sum() / widths.sum()

    def bounds(self, counts: Counts) -> Bounded:
        return (roc_area if self.roc else average_precision_area)(counts._steps())

    def at_thresholds(self, counts: Counts) -> Reading:
        area: np.float64 = self.under(counts.tp, counts.fp)
        self.bounds(counts).checked("auc")
        return area


class _OnDefaultCurve(Scored):
    """The value comes from the curve's cells, or from its summary if they could make it wrong."""

    counter: SummarizedCurve

    def __init__(self, name: str, widest_gap: float, focus: Focus = (None, None)) -> None:
        self._name, self._widest_gap = name, widest_gap
        self.counter = SummarizedCurve(focus)
        self._count = self.counter.add

    @abstractmethod
    def _from_cells(self) -> float | None:
        """The value, if the cells guarantee that it is within the tolerance."""

    @abstractmethod
    def _from_boxes(self, boxes: Boxes) -> Bounded: ...

    def result(self) -> Reading:
        value = self._from_cells()
        if value is None:
            bounded = self._from_boxes(self.counter.boxes())
            remedy = "a CurveCounter() keeps every score"
            value = bounded.or_withheld(self._name, self._widest_gap, remedy)
        return np.float64(value)

    def absorb(self, dumped: bytes) -> None:
        self.counter.merge_bytes(dumped)


class _DefaultAuc(_OnDefaultCurve):
    def __init__(self, area: _Area) -> None:
        super().__init__("auc", WIDEST_GAP if area.roc else WIDEST_PRECISION_GAP)
        self._area = area
        self._is_interpolated = area.is_plain_roc() or area.method == "careful_interpolation"

    def _from_cells(self) -> float | None:
        area = self._area
        if self._is_interpolated:
            return self.counter.area(area.roc)
        counts = self.counter.counts()
        unsure = area.bounds(counts).wider_than(ROC_TOLERANCE if area.roc else TOLERANCE)
        return None if unsure else area.under(counts.tp, counts.fp)

    def _from_boxes(self, boxes: Boxes) -> Bounded:
        middle, worst, best = boxes.middle_worst_and_best()
        if self._area.is_plain_roc():
            return Bounded(*(roc_area(steps).value for steps in (middle, worst, best)))
        exactly = self._area._replace(method="careful_interpolation")
        return Bounded(
            self._area.under(*middle[:2]), exactly.under(*worst[:2]), exactly.under(*best[:2])
        )


class _Target(NamedTuple):
    """A target for one rate. Among equally near points, the other rate is at its highest."""

    of_specificity: bool
    rate: float

    def at_thresholds(self, counts: Counts) -> Any:
        sensitivity = divide(counts.tp, counts.tp + counts.fn)
        specificity = divide(counts.tn, counts.tn + counts.fp)
        if self.of_specificity:
            return sensitivity[nearest(specificity, self.rate)]
        return specificity[::-1][nearest(sensitivity[::-1], self.rate)]

    def within(self, boxes: Boxes, positives: float, negatives: float) -> Bounded:
        sensitivity = boxes.tp_low / positives, boxes.tp_high / positives
        specificity = (
            (negatives - boxes.fp_high) / negatives,
            (negatives - boxes.fp_low) / negatives,
        )
        if self.of_specificity:
            return at_nearest(specificity, sensitivity, self.rate)
        along, other = ((low[::-1], high[::-1]) for low, high in (sensitivity, specificity))
        return at_nearest(along, other, self.rate)


class _DefaultRate(_OnDefaultCurve):
    def __init__(self, function: str, target: _Target) -> None:
        focus = (1 - target.rate, None) if target.of_specificity else (None, target.rate)
        super().__init__(function, WIDEST_GAP, focus)
        self._target = target

    def _from_cells(self) -> float | None:
        return self.counter.rate_at(*self._target)

    def _from_boxes(self, boxes: Boxes) -> Bounded:
        value, low, high = self._target.within(boxes, boxes.tp_high[0], boxes.fp_high[0])
        return Bounded(min(max(value, high - TOLERANCE), low + TOLERANCE), low, high)


def _at_target(function: str, held: str, given: Mapping[str, Any]) -> Pair:
    rate, size = options.real_number(given[held], held, 0, 1), given["num_thresholds"]
    target = _Target(held == "specificity", rate)
    metric: StreamMetric
    if size is None:
        metric = _DefaultRate(function, target)
    else:
        metric = AtThresholds(_grid(size), target.at_thresholds)
    return start(function, metric, given, **{held: rate}, num_thresholds=size)


def auc(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    num_thresholds: int | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "careful_interpolation",
    thresholds: Data | None = None,
) -> Pair:
    """The streaming area under the `"ROC"` or `"PR"` curve; NaN while a class it needs is missing.

    By default it is within 1e-4 of the exact ROC area, or 1e-3 of the PR area, in bounded memory.
    `num_thresholds` asks for an even grid, and `thresholds` for given inner points;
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
    area = _Area(curve == "ROC", summation_method)
    metric: StreamMetric
    if num_thresholds is None and thresholds is None:
        metric = _DefaultAuc(area)
    else:
        metric = AtThresholds(_grid(num_thresholds, thresholds), area.at_thresholds)
    return start(
        "auc",
        metric,
        locals(),
        num_thresholds=num_thresholds,
        curve=curve,
        summation_method=summation_method,
        thresholds=thresholds,
    )


def sensitivity_at_specificity(
    labels: Data | None = None,
    predictions: Data | None = None,
    specificity: float | None = None,
    weights: Data | None = None,
    num_thresholds: int | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The sensitivity at the threshold whose specificity is nearest the target, from either side.

    The lowest threshold wins among equals, and `num_thresholds` is as for `auc`. To require that
    a target be met, use `Counts.best`.
    """
    return _at_target("sensitivity_at_specificity", "specificity", locals())


def specificity_at_sensitivity(
    labels: Data | None = None,
    predictions: Data | None = None,
    sensitivity: float | None = None,
    weights: Data | None = None,
    num_thresholds: int | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The specificity at the threshold whose sensitivity is nearest the target, from either side.

    The highest threshold wins among equals, and `num_thresholds` is as for `auc`. To require that
    a target be met, use `Counts.best`.
    """
    return _at_target("specificity_at_sensitivity", "sensitivity", locals())

"""The half of `Counts` that has one value for each threshold."""

from __future__ import annotations

import math
from typing import NamedTuple

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Floats
from pymetrics._results import rates
from pymetrics._results.rates import ratio
from pymetrics._results.text import aligned, counted, weight_text

COLUMNS = ("tp", "fp", "fn", "tn")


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


class ByThreshold:
    __slots__ = ("_inclusive", "_table", "_thresholds")
    _thresholds: Floats
    _table: Floats
    _inclusive: bool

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
        columns = zip(COLUMNS, self._table.copy(), strict=True)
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

    def youden(self) -> Floats:
        """Youden's J: recall minus the false positive rate."""
        return rates.youden(*self._table)

    def selection_rate(self) -> Floats:
        """(tp + fp) / (tp + fp + fn + tn): the share that is predicted positive."""
        selected = self.tp + self.fp
        return ratio(selected, selected + (self.fn + self.tn))

    def base_rate(self) -> Floats:
        """(tp + fn) / (tp + fp + fn + tn): the share that is positive, at any threshold."""
        positives = self.tp + self.fn
        return ratio(positives, positives + (self.fp + self.tn))

    def iou(self) -> Floats:
        """tp / (tp + fp + fn), the Jaccard index."""
        return ratio(self.tp, self.tp + self.fp + self.fn)

    def _point(self, index: int, value: float) -> OperatingPoint:
        tp, fp, fn, tn = self._table[:, index].tolist()
        precision, recall = (tp / total if total else math.nan for total in (tp + fp, tp + fn))
        threshold = float(self._thresholds[index])
        return OperatingPoint(threshold, self._inclusive, tp, fp, fn, tn, precision, recall, value)

    def __repr__(self) -> str:
        size, sign = len(self._thresholds), ">=" if self._inclusive else ">"
        shown = range(size) if size <= 10 else [*range(5), *range(size - 5, size)]
        rows = [
            [f"score {sign} {float(self._thresholds[i])!r}", *map(weight_text, self._table[:, i])]
            for i in shown
        ]
        lines = aligned([["", *COLUMNS], *rows])
        if size > 10:
            lines.insert(6, "...")
        return "\n".join([f"Counts at {counted(size, 'threshold')}", *lines])

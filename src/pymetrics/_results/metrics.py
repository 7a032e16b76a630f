"""The only list of metrics. Tables, pages, the gate and every look-up by name read it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array
from pymetrics._results import areas, per_row
from pymetrics._results.bounded import TOLERANCE, WIDEST_GAP, WIDEST_PRECISION_GAP, Bounded
from pymetrics._results.rates import ratio
from pymetrics._results.steps import Steps
from pymetrics._stats.jackknife import Scale

Formula = Callable[[Any], Any]

HIGHER, LOWER, NEITHER = 1, -1, 0  # which is better
UNIT, SIGNED, POSITIVE, REAL = (0, 1), (-1, 1), (0, math.inf), (-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    """`needs` names the results from any one of which `formula` gives the metric.

    | Need | The formula gets | And gives |
    |---|---|---|
    | `threshold` | `Counts` | A value for each threshold |
    | `curve` | `Counts` along a curve | One value |
    | `class` | `Confusion` | A value for each class, which jobs also average |
    | `confusion`, `abstentions` | `Confusion` | One value |
    | `calibration` | `Calibration` | One value |
    | `mean` | `Mean` | One value |
    | `ranking` | `Ranking` | One value; the kernel has the metric of one query, by this name |

    With `per_row`, `needs` names the predictions that this gets after the labels, such as `scores`
    or `class scores`. It gives each row's value, and the formula gets their `Mean`, whose sums may
    be arrays for many slices at once.
    """

    name: str
    label: str
    needs: tuple[str, ...]
    formula: Formula | None = None  # by default, the result's method of this name
    direction: int = HIGHER
    bounds: tuple[float, float] = UNIT  # of the values that it can take
    format: str = ".4f"
    # For a proportion of the counts: how often its denominator holds each of tp, fp, fn and tn.
    denominator: tuple[int, int, int, int] | None = None
    # For the others: the rows whose number limits how well it is known. Of "each class", an error
    # counts only against its own class's weight; else one of a heavier class can outweigh it.
    sample: Literal["rarer class", "each class", "positives", "all rows"] = "rarer class"
    error_size: float | None = None  # as in `Scale`; by default it follows from the bounds
    # For a curve: bounds that are certain to hold the exact value, and their widest default gap.
    certain_bounds: Callable[[Steps], Bounded] | None = None
    widest_gap: float = WIDEST_GAP
    is_side_test: bool = True  # whether a loss in it counts in a verdict, if it was not named
    per_row: Callable[..., Array] | None = None  # under a name that ends in @K, it also gets `k`

    @property
    def method(self) -> str | None:
        if self.formula:
            return None
        return "mean" if self.per_row else _METHODS.get(self.name, self.name)

    @property
    def scale(self) -> Scale:
        size = 1 if self.denominator else 0.5 if math.isfinite(self.bounds[1]) else 0
        is_discrete = self.denominator or {*_OF_COUNTS, "ranking"}.intersection(self.needs)
        return Scale(
            *self.bounds, self.direction, self.error_size or size, is_continuous=not is_discrete
        )

    @property
    def undefined_in_average(self) -> float:
        """What an undefined value counts as where leaving it out would flatter. NaN is left out."""
        return {HIGHER: 0.0, LOWER: self.bounds[1], NEITHER: math.nan}[self.direction]

    def for_average(self, result: Any) -> Any:
        """As `of`, but NaN only where a perfect model's value would be undefined too."""
        values = self.of(result)
        if _OF_COUNTS.isdisjoint(self.needs) or not np.count_nonzero(np.isnan(values)):
            return values
        is_models_fault = np.isnan(values) & ~np.isnan(self.of(result._if_perfect()))
        return np.where(is_models_fault, self.undefined_in_average, values)

    def of(self, result: Any) -> Any:
        if "ranking" in self.needs:
            return result[self.name]
        return self.formula(result) if self.formula else getattr(result, str(self.method))()


_METHODS = {"calibration_ratio": "ratio"}
_RATE, _AT_THRESHOLD, _OVERALL = ("threshold", "class"), ("threshold",), ("threshold", "confusion")
_OF_COUNTS = frozenset(["threshold", "class", "confusion"])
_ALL_ROWS = (1, 1, 1, 1)
_loss = partial(Metric, direction=LOWER, bounds=POSITIVE, sample="all rows", format=".4g")
_correlation = partial(Metric, bounds=SIGNED)
_of_curve = partial(Metric, needs=("curve",), sample="each class")
_of_query = partial(Metric, needs=("ranking",), sample="all rows")

# Two records may share a name if they need different things.
METRICS = [
    Metric("precision", "precision", _RATE, denominator=(1, 1, 0, 0)),
    Metric("recall", "recall", _RATE, denominator=(1, 0, 1, 0)),
    Metric("f1", "F1", _RATE, denominator=(2, 1, 1, 0)),
    Metric("iou", "IoU", _RATE, denominator=(1, 1, 1, 0)),
    Metric("specificity", "specificity", _AT_THRESHOLD, denominator=(0, 1, 0, 1)),
    Metric("fpr", "false positive rate", _AT_THRESHOLD, direction=LOWER, denominator=(0, 1, 0, 1)),
    Metric("npv", "NPV", _AT_THRESHOLD, denominator=(0, 0, 1, 1)),
    _correlation("youden", "Youden's J", _AT_THRESHOLD, sample="each class"),
    Metric(
        "selection_rate", "selection rate", _AT_THRESHOLD, direction=NEITHER, denominator=_ALL_ROWS
    ),
    Metric("base_rate", "base rate", _AT_THRESHOLD, direction=NEITHER, denominator=_ALL_ROWS),
    Metric("accuracy", "accuracy", _OVERALL, denominator=_ALL_ROWS),
    Metric("balanced_accuracy", "balanced accuracy", _OVERALL, sample="each class"),
    _correlation("mcc", "MCC", _OVERALL),
    _correlation("cohen_kappa", "Cohen's kappa", ("confusion",)),
    _correlation("quadratic_kappa", "quadratic kappa", ("confusion",)),
    Metric("coverage", "coverage", ("abstentions",), denominator=_ALL_ROWS),
    Metric(
        "lift",
        "lift",
        _AT_THRESHOLD,
        lambda counts: ratio(counts.precision(), counts.base_rate()),
        bounds=POSITIVE,
    ),
    _loss("cost", "cost per row", ("costs",)),  # a job's rule for `choose` has its formula
    _of_curve("roc_auc", "ROC AUC", certain_bounds=areas.roc_area),
    _of_curve(
        "average_precision",
        "average precision",
        sample="positives",
        certain_bounds=areas.average_precision_area,
        widest_gap=WIDEST_PRECISION_GAP,
    ),
    _of_curve("ks", "KS", certain_bounds=areas.ks, widest_gap=TOLERANCE),
    _of_curve("eer", "EER", direction=LOWER, certain_bounds=areas.equal_error_rate),
    _loss("log_loss", "log loss", ("calibration",), error_size=2),
    _loss("brier", "Brier score", ("calibration",), bounds=UNIT),
    _loss(
        "calibration_ratio",
        "predicted / actual",
        ("calibration",),
        direction=NEITHER,
        sample="positives",
    ),
    _loss("normalized_entropy", "normalized entropy", ("calibration",), sample="rarer class"),
    _loss("ece", "ECE", ("calibration", "top class"), bounds=UNIT),
    _loss("rms_error", "RMS error", ("calibration",), bounds=UNIT),
    Metric("mean", "mean", ("mean",), bounds=REAL, format=".6g", sample="all rows"),
    Metric(
        "accuracy@K",
        "top-K accuracy",
        ("class scores",),
        denominator=_ALL_ROWS,
        per_row=per_row.is_in_top,
    ),
    _loss("log_loss", "log loss", ("class probabilities",), error_size=2, per_row=per_row.log_loss),
    _loss("brier", "Brier score", ("class probabilities",), bounds=(0, 2), per_row=per_row.brier),
    _loss("mae", "MAE", ("estimates",), per_row=lambda y, estimate: abs(estimate - y)),
    _loss(
        "rmse",
        "RMSE",
        ("estimates",),
        lambda squares: np.sqrt(squares.mean()),
        per_row=lambda y, estimate: (estimate - y) ** 2,
    ),
    _loss(
        "bias",
        "bias",
        ("estimates",),
        direction=NEITHER,
        bounds=REAL,
        per_row=lambda y, estimate: estimate - y,
    ),
    Metric(
        "pass@K", "pass@K", ("samples",), sample="all rows", error_size=1, per_row=per_row.passes
    ),
    _of_query("ndcg", "NDCG"),
    _of_query("ndcg@K", "NDCG@K"),
    _of_query("map", "MAP"),
    _of_query("map@K", "MAP@K"),
    _of_query("mrr", "MRR"),
    _of_query("mrr@K", "MRR@K"),
    _of_query("precision@K", "precision@K"),
    _of_query("recall@K", "recall@K"),
    _of_query("hit_rate@K", "hit rate@K", denominator=_ALL_ROWS),
    _of_query("group_auc", "group AUC", is_side_test=False),  # finding more items can lower it
]


def metrics_from(*sources: str) -> list[Metric]:
    given = set(sources)
    return [metric for metric in METRICS if not given.isdisjoint(metric.needs)]


def names_from(*sources: str) -> tuple[str, ...]:
    return tuple(metric.name for metric in metrics_from(*sources))


def find_metric(name: str, sources: Collection[str]) -> Metric | None:
    """The record of that name that one of these sources can give."""
    stem, k = cut.groups() if (cut := re.fullmatch(r"(.*@)([1-9][0-9]{0,8})", name)) else ("", "")
    for metric in metrics_from(*sources):
        if metric.name == f"{stem}K":
            with_k = metric.per_row and partial(metric.per_row, k=int(k))
            return replace(metric, name=name, label=metric.label.replace("K", k), per_row=with_k)
        if name in (metric.name, _METHODS.get(metric.name)) and not name.endswith("@K"):
            return metric
    return None


def metric_named(name: str, *sources: str) -> Metric:
    if (metric := find_metric(name, sources)) is None:
        known = [each.replace("@K", "@10") for each in names_from(*sources)]  # or any other K
        options.one_of(name, "metric", tuple(known))
    assert metric is not None
    return metric


def resolve_metric(metric: str | Formula, sources: Collection[str]) -> Formula:
    if callable(metric):
        return metric
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a method's name or a function, but is {metric!r}")
    return metric_named(metric, *sources).of

"""One area for each binary problem that a target holds, and scikit-learn's ways to average them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Data, Floats, to_numpy
from pymetrics._inputs.batch import Batch
from pymetrics._inputs.options import Label
from pymetrics.sklearn import _rows
from pymetrics.sklearn._curves import exact_curve
from pymetrics.sklearn._target import Target
from pymetrics.sklearn._undefined import warn_undefined


class AreaMetric(NamedTuple):
    """`area` gives the area, NaN if it is undefined, and the total weight of the positives."""

    area: Callable[[Batch], tuple[float, float]]
    if_undefined: float
    warning: str

    def one(self, batch: Batch) -> float:
        return float(self.each([batch])[0][0])

    def each(self, batches: Iterable[Batch]) -> tuple[Floats, Floats]:
        """The areas and the positives' weights, with one warning for all that are undefined."""
        areas, positives = np.array([self.area(batch) for batch in batches]).T.copy()
        undefined = np.isnan(areas)
        if undefined.any():
            warn_undefined(self.warning)
            areas[undefined] = self.if_undefined
        return areas, positives


ROC_AUC = AreaMetric(
    lambda batch: batch.run(_core.area_of_rows, True)[:2],
    math.nan,
    "y_true has only one class with any weight, so ROC AUC is undefined and given as NaN",
)
AVERAGE_PRECISION = AreaMetric(
    lambda batch: batch.run(_core.area_of_rows, False)[:2],
    0.0,
    "y_true has no positive rows with any weight, so average precision is undefined and given as 0",
)


def partial_roc_auc(max_fpr: float) -> AreaMetric:
    def area(batch: Batch) -> tuple[float, float]:
        counts = exact_curve(batch)
        return counts.partial_roc_auc(max_fpr, standardize=True), float(counts.tp[0])

    return ROC_AUC._replace(area=area)


def _mean(areas: Floats, shares: Array | None) -> float:
    """An undefined area spoils the mean unless its share is 0. With no shares at all, it is 0."""
    if shares is None:
        return float(areas.mean())
    shares = to_numpy(shares).astype(np.float64)
    counted = shares > 0
    if not counted.any():
        return 0.0
    return float(np.average(areas[counted], weights=shares[counted] / shares.max()))


def over_columns(
    metric: AreaMetric,
    positives: Array,
    scores: Array,
    average: str | None,
    sample_weight: Data | None,
) -> float | Floats:
    """`positives` is a bool matrix in the shape of `scores`."""
    weights = _rows.read_weights(sample_weight, len(scores))
    _rows.check_scores(scores)
    read = _rows.RULES.read
    if average == "micro":
        return metric.one(read(positives, scores, weights))
    if average == "samples":
        return _mean(metric.each(map(read, positives, scores))[0], weights)
    areas, support = metric.each(map(read, positives.T, scores.T, itertools.repeat(weights)))
    return areas if average is None else _mean(areas, support if average == "weighted" else None)


def one_vs_rest(target: Target, classes: list[Label]) -> Array:
    """A bool matrix with a column for each class."""
    columns = np.empty((len(classes), *target.shape), bool)
    for column, label in zip(columns, classes, strict=True):
        column[:] = target.equals(label)
    return columns.T


def one_vs_one(target: Target, classes: list[Label], scores: Array, weighted: bool) -> float:
    """Hand and Till's mean ROC AUC, over the ordered pairs of the classes that have rows."""
    _rows.check_scores(scores)
    members = [np.flatnonzero(target.equals(label)) for label in classes]
    pairs = list(itertools.permutations([i for i, rows in enumerate(members) if len(rows)], 2))
    if not pairs:
        warn_undefined(ROC_AUC.warning)
        return math.nan

    def against(one: int, other: int) -> Batch:
        rows = np.concatenate([members[one], members[other]])
        return _rows.RULES.read(np.arange(len(rows)) < len(members[one]), scores[rows, one])

    sizes = np.array([len(members[one]) + len(members[other]) for one, other in pairs])
    return _mean(ROC_AUC.each(itertools.starmap(against, pairs))[0], sizes if weighted else None)

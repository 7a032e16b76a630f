"""Results for rows that are all at hand, in one call."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._counters.counters import CurveCounter, prepare_thresholds
from pymetrics._inputs.arrays import Array, Data, Floats
from pymetrics._inputs.batch import Rules
from pymetrics._inputs.keys import read_keys
from pymetrics._inputs.options import Label
from pymetrics._results.counts import Counts


def count(
    labels: Data,
    scores: Data,
    *,
    thresholds: Data | None = None,
    weights: Data | None = None,
    inclusive: bool = False,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
    max_points: int | None = None,
) -> Counts:
    """The counts at `thresholds` or, without them, the whole curve. Options as for the counters.

    >>> count([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], thresholds=[0.3, 0.5]).recall()
    array([1. , 0.5])
    >>> count([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1]).roc_auc()
    0.75
    """
    if thresholds is None:
        counter = CurveCounter(
            max_points=max_points,
            inclusive=inclusive,
            positive_label=positive_label,
            ignore_label=ignore_label,
        )
        counter.update(labels, scores, weights)
        return counter.counts()
    if max_points is not None:
        raise ValueError("max_points bounds a curve, so it cannot be combined with thresholds")
    values, prepared = prepare_thresholds(thresholds, inclusive)
    batch = Rules.for_labels(positive_label, ignore_label).read(labels, scores, weights, prepared)
    return Counts._of(values, batch.run(prepared.count), bool(inclusive))


class GroupRocAuc(NamedTuple):
    """By group, sorted: its ROC AUC (NaN if it has one class) and its total weight."""

    groups: Array
    auc: Floats
    weight: Floats

    def mean(self, weighted: bool = True) -> float:
        """The mean over the groups that have an AUC, by their weight or alike."""
        defined = ~np.isnan(self.auc)
        if not defined.any():
            return math.nan
        weights = self.weight[defined]
        shares = weights / weights.max() if weighted else None
        return float(np.average(self.auc[defined], weights=shares))


def group_roc_auc(
    labels: Data,
    scores: Data,
    groups: Data,
    weights: Data | None = None,
    *,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
) -> GroupRocAuc:
    """One exact ROC AUC for each group, such as a user. Made for millions of small groups.

    >>> result = group_roc_auc([0, 1, 1, 0, 1], [1, 2, 1, 2, 3], groups=[7, 7, 9, 9, 4])
    >>> result.groups.tolist(), result.auc.tolist(), result.mean()
    ([4, 7, 9], [nan, 1.0, 0.0], 0.5)
    """
    batch = Rules.for_labels(positive_label, ignore_label).read(labels, scores, weights)
    ids, names = read_keys(groups, batch.fit, in_order=True)
    keys, auc, weight = batch.run(_core.areas_of_groups, ids)
    if names is not None:
        wide = names and (isinstance(names[0], str) or names[-1] >= 2**63)  # type: ignore[operator]
        return GroupRocAuc(np.array(names, object if wide else None)[keys], auc, weight)
    # The kernel sorts as int64, which puts the upper half of uint64 first.
    shift = -np.count_nonzero(keys < 0) if ids.dtype == np.uint64 else 0
    return GroupRocAuc(
        *(np.roll(column, shift) for column in (keys.astype(ids.dtype), auc, weight))
    )

"""Agreement beyond chance: Matthews' correlation and Cohen's kappa."""

from __future__ import annotations

import math

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data
from pymetrics._results.kappa import weighted_kappa
from pymetrics._runtime.warnings import warn
from pymetrics.sklearn import _decisions
from pymetrics.sklearn._undefined import warn_undefined


def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """The correlation of true and predicted classes. It is 0 if either has only one class.

    >>> matthews_corrcoef([0, 0, 1], [0, 1, 1])
    0.5
    """
    decisions = _decisions.read_single_label(y_true, y_pred, sample_weight)
    if len(decisions.classes) == 1:
        warn("y_true and y_pred have only one class, so their correlation is given as 0")
    correlation = float(decisions.confusion.mcc())
    return 0.0 if math.isnan(correlation) else correlation


def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data | None = None,
    weights: str | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """How far two raters agree beyond chance, over the rows where both chose from `labels`.

    With "linear" or "quadratic" `weights`, a disagreement costs by the distance between the places
    of its classes. If no disagreement is expected, this warns and gives `replace_undefined_by`.

    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    if weights is not None:
        options.one_of(weights, "weights", ("linear", "quadratic"))
    if replace_undefined_by == replace_undefined_by:
        options.real_number(replace_undefined_by, "replace_undefined_by", -1, 1)
    decisions = _decisions.read_single_label(y1, y2, sample_weight, ("y1", "y2"))
    if labels is None and weights is None:
        kappa = float(decisions.confusion.cohen_kappa())
    else:
        classes = decisions.listed(labels)
        kappa = weighted_kappa(*decisions.cells(classes), len(classes), weights)
    if not math.isnan(kappa):
        return kappa
    warn_undefined(
        f"y1 and y2 have fewer than two classes in the rows that count, so Cohen's kappa is "
        f"undefined and given as replace_undefined_by={replace_undefined_by}"
    )
    return float(replace_undefined_by)

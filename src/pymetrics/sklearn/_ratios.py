"""Ratios of TP, FP and FN, with scikit-learn's rules for 0/0 and for averaging."""

from __future__ import annotations

import math
from collections.abc import Collection
from numbers import Real

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data, Floats, to_numpy
from pymetrics._inputs.options import Label
from pymetrics._results import rates
from pymetrics._results.rates import ratio
from pymetrics._runtime.warnings import warn
from pymetrics.sklearn import _decisions
from pymetrics.sklearn._decisions import Decisions, SingleLabel
from pymetrics.sklearn._target import listing
from pymetrics.sklearn._undefined import warn_undefined

ZeroDivision = float | str

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples")
_ALL_RATIOS = ("precision", "recall", "f-score", "jaccard")
_LARGEST_BETA = 1e150  # whose square is still finite


def check_zero_division(value: object, may_be_nan: bool = True) -> None:
    if isinstance(value, Real):
        known = float(value) in (0, 1) or (may_be_nan and math.isnan(value))
    else:
        known = isinstance(value, str) and value == "warn"
    if not known:
        choices = "'warn', 0, 1 or NaN" if may_be_nan else "'warn', 0 or 1"
        raise ValueError(f"zero_division must be {choices}, but is {value!r}")


def _positive_class(decisions: Decisions, pos_label: Label | None) -> Label:
    if not isinstance(decisions, SingleLabel):
        raise ValueError(
            "average='binary' does not go with multi-label matrices; "
            "pass 'micro', 'macro', 'weighted', 'samples' or None"
        )
    classes = decisions.classes
    if len(classes) > 2:
        raise ValueError(
            f"average='binary' needs at most two classes, but there are {len(classes):,} "
            f"({listing(classes)}); pass 'micro', 'macro', 'weighted' or None"
        )
    if pos_label is None or (len(classes) == 2 and pos_label not in classes):
        raise ValueError(
            f"pos_label must be one of the classes ({listing(classes)}), but is {pos_label!r}"
        )
    return pos_label


class Ratios:
    """Each ratio has a value per class, per row for "samples", or just one for "micro"."""

    def __init__(
        self,
        decisions: Decisions,
        classes: list[Label],
        average: str | None,
        zero_division: ZeroDivision,
        warn_for: Collection[str] = _ALL_RATIOS,
    ) -> None:
        self.decisions, self.average = decisions, average
        self._fill = 0.0 if isinstance(zero_division, str) else zero_division
        self._warn_for = warn_for if isinstance(zero_division, str) else ()
        self._shares: Floats | None = None
        if average != "samples":
            outcomes = decisions.by_class(classes)
            self.outcomes = outcomes.pooled() if average == "micro" else outcomes
            self._shares = self.support() if average == "weighted" else None
            return
        rows = _decisions.require_multilabel(decisions, "average='samples'")
        self.outcomes = rows.by_row(classes)
        if rows.weights is not None:
            weights = to_numpy(rows.weights).astype(np.float64)
            counted = np.flatnonzero(weights)
            self.outcomes, self._shares = self.outcomes.at(counted), weights[counted]

    @staticmethod
    def read(
        y_true: Data,
        y_pred: Data,
        labels: Data | None,
        pos_label: object,
        average: str | None,
        sample_weight: Data | None,
        zero_division: ZeroDivision,
        warn_for: Collection[str] = _ALL_RATIOS,
    ) -> Ratios:
        if average is not None:
            options.one_of(average, "average", _AVERAGES)
        check_zero_division(zero_division)
        positive = options.label(pos_label, "pos_label")
        decisions = _decisions.read(y_true, y_pred, sample_weight)
        if average == "binary":
            classes = [_positive_class(decisions, positive)]
        else:
            classes = decisions.listed(labels)
            if positive not in (None, 1):
                warn(
                    f"pos_label={pos_label!r} has no effect with average={average!r}; "
                    f"to score only that class, pass labels=[{pos_label!r}]"
                )
        return Ratios(decisions, classes, average, zero_division, warn_for)

    def _filled(self, values: Floats, name: str, lacking: str) -> Floats:
        undefined = np.isnan(values)
        if name in self._warn_for and (count := np.count_nonzero(undefined)):
            unit = "rows" if self.average == "samples" else "classes"
            where = f" for {count:,} of {len(values):,} {unit}" if len(values) > 1 else ""
            warn_undefined(
                f"{name} is undefined{where}, with no positives in {lacking}, and given as 0; "
                f"zero_division sets that value"
            )
        return np.where(undefined, self._fill, values)

    def precision(self) -> Floats:
        tp, fp, _ = self.outcomes
        return self._filled(ratio(tp, tp + fp), "precision", "y_pred")

    def recall(self) -> Floats:
        tp, _, fn = self.outcomes
        return self._filled(ratio(tp, tp + fn), "recall", "y_true")

    def f_score(self, beta: float) -> Floats:
        tp, fp, fn = self.outcomes
        if beta in (0, math.inf):
            # scikit-learn warns of these as precision and recall, not as an F-score.
            values = ratio(tp, tp + (fn if beta else fp))
            return np.where(np.isnan(values), self._fill, values)
        values = rates.f_beta(tp, fp, fn, min(beta, _LARGEST_BETA))
        return self._filled(values, "f-score", "y_true or y_pred")

    def precision_recall_f_score(self, beta: float = 1) -> tuple[Floats, Floats, Floats]:
        return self.precision(), self.recall(), self.f_score(beta)

    def jaccard(self) -> Floats:
        tp, fp, fn = self.outcomes
        return self._filled(ratio(tp, tp + fp + fn), "jaccard", "y_true or y_pred")

    def support(self) -> Floats:
        return self.outcomes.tp + self.outcomes.fn

    def averaged(self, values: Floats) -> float | Floats:
        return values if self.average is None else mean(values, self._shares)


def mean(values: Floats, shares: Floats | None) -> float:
    """Skips NaN, and is the plain mean if the other values have no shares."""
    defined = ~np.isnan(values)
    if not defined.any():
        return math.nan
    if shares is None or not shares[defined].any():
        return float(np.nanmean(values))
    return float(np.average(values[defined], weights=shares[defined]))

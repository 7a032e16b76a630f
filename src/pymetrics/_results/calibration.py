"""`Calibration`: how well probabilities match what happened, and what they cost."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._results.metrics import metric_named, names_from
from pymetrics._results.plot import plot_reliability
from pymetrics._results.rates import ratio
from pymetrics._results.text import aligned, counted, metric_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Sums(NamedTuple):
    """By bin, with w a row's weight and r its label minus its probability."""

    negatives: Floats
    positives: Floats
    probability: Floats  # times w, as are the next two
    squared_error: Floats
    finite_log_loss: Floats
    certain_and_wrong: Floats  # 2**53 w
    squared_weight: Floats
    squared_residual: Floats  # (w r) ** 2

    @property
    def weight(self) -> Floats:
        return self.negatives + self.positives

    # For sums over all bins, which may be arrays of many such.
    def log_loss(self) -> Floats:
        return np.where(
            self.certain_and_wrong > 0, np.inf, ratio(self.finite_log_loss, self.weight)
        )

    def brier(self) -> Floats:
        return ratio(self.squared_error, self.weight)

    def ratio(self) -> Floats:
        with np.errstate(over="ignore"):
            return ratio(self.probability, np.where(self.positives > 0, self.positives, np.nan))

    @np.errstate(all="ignore")
    def normalized_entropy(self) -> Floats:
        rarer = ratio(np.minimum(self.positives, self.negatives), self.weight)
        return self.log_loss() / (-rarer * np.log(rarer) - (1 - rarer) * np.log1p(-rarer))


class Calibration:
    """Probabilities against labels, in bins. Immutable; an undefined metric is NaN.

    Losses are summed row by row, so only `ece` and `rms_error` depend on the bins.

    >>> import pymetrics as pm
    >>> counter = pm.CalibrationCounter()
    >>> counter.update([0, 0, 0, 1], [0.25, 0.5, 0.5, 0.75])
    >>> counter.counts().brier(), counter.counts().ratio()
    (0.15625, 2.0)
    """

    __slots__ = ("_edges", "_sums", "_totals")
    _edges: Floats
    _sums: Sums
    _totals: Sums

    def __init__(self) -> None:
        raise TypeError("a Calibration comes from CalibrationCounter.counts()")

    @classmethod
    def _of(cls, edges: Floats, table: Floats, totals: Floats | None = None) -> Calibration:
        """`totals` were rounded once, and so do not depend on the bins."""
        calibration = cls.__new__(cls)
        calibration.__setstate__((edges, table) if totals is None else (edges, table, totals))
        return calibration

    def __getstate__(self) -> tuple[Floats, ...]:
        return self._edges, np.array(self._sums), np.array(self._totals)

    def __setstate__(self, state: tuple[Floats, ...]) -> None:
        for array in state:
            array.setflags(write=False)
        self._edges, self._sums = state[0], Sums(*state[1])
        self._totals = Sums(*(state[2] if state[2:] else state[1].sum(axis=1)))

    @property
    def edges(self) -> Floats:
        """From 0 to 1. A bin holds its upper edge, and the first one holds 0 too."""
        return self._edges

    def _certain_and_wrong(self) -> float:
        """The weight of the positives at a probability of 0, and of the negatives at 1."""
        return float(self._totals.certain_and_wrong) / 2**53

    def log_loss(self) -> float:
        """The mean of -log(the probability of what happened). Nothing is clipped: it may be inf."""
        return float(self._totals.log_loss())

    def brier(self) -> float:
        """The mean of (label - probability) ** 2."""
        return float(self._totals.brier())

    def ratio(self) -> float:
        """Predicted positives, the sum of the probabilities, over actual ones."""
        return float(self._totals.ratio())

    def normalized_entropy(self) -> float:
        """The log loss over that of always predicting the base rate: below 1 beats that."""
        return float(self._totals.normalized_entropy())

    def ece(self) -> float:
        """The expected calibration error: |observed - predicted| by bin, weighted by the bins.

        Noise alone makes it positive, the more so the fewer the rows; `rms_error` removes that.
        """
        errors = np.abs(self._sums.positives - self._sums.probability)
        return float(ratio(errors.sum(), self._sums.weight.sum()))

    def rms_error(self) -> float:
        """The root of the mean squared error of the bins, less what noise adds, and at least 0."""
        sums, weight = self._sums, self._sums.weight
        with np.errstate(under="ignore"):
            # Only pairs of rows can tell error from noise, and a bin of one row has none.
            of_pairs = weight**2 - sums.squared_weight
            paired = (of_pairs > 1e-12 * weight**2) & (sums.squared_weight > 1e-300)
            excess = (sums.positives - sums.probability) ** 2 - sums.squared_residual
            if not paired.any():
                return math.nan
            mean = np.average(excess[paired] / of_pairs[paired], weights=weight[paired])
        return math.sqrt(max(mean, 0))

    def to_dict(self) -> dict[str, Floats]:
        """For each bin: its edges `low` and `high`, its `weight` and `positives`, and the mean
        `predicted` and `observed` rates."""
        sums = self._sums
        return {
            "low": self._edges[:-1].copy(),
            "high": self._edges[1:].copy(),
            "weight": sums.weight,
            "positives": sums.positives.copy(),
            "predicted": ratio(np.where(sums.weight > 0, sums.probability, 0), sums.weight),
            "observed": ratio(sums.positives, sums.weight),
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the reliability diagram on Matplotlib axes, and return them."""
        bins = self.to_dict()
        predicted, observed, weight = (
            bins[name][bins["weight"] > 0] for name in ("predicted", "observed", "weight")
        )
        return plot_reliability(predicted, observed, weight, ax)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Calibration):
            return NotImplemented
        return all(map(np.array_equal, self.__getstate__()[:2], other.__getstate__()))

    def __repr__(self) -> str:
        metrics = [metric_named(name, "calibration") for name in names_from("calibration")]
        rows = [[metric.label, metric_text(metric, metric.of(self))] for metric in metrics]
        bins = len(self._edges) - 1
        return "\n".join([f"Calibration in {counted(bins, 'bin')}", *aligned(rows)])

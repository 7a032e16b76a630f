"""What sets a slice apart. No loss of single rows will do for scores: it follows the base rate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from pymetrics._core import BLOCKS
from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter, ThresholdCounter
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.per_group import PerGroup
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.search.calibration import Miscalibration
from pymetrics._jobs.search.sample import Sample
from pymetrics._jobs.slicing.bins import ranks_among
from pymetrics._results.metrics import HIGHER, Metric
from pymetrics._runtime import locks

# By row: its slot, and unless that is 1 what it adds from there on.
Addition = tuple[Array | int, Array | None]
_SCORE_BINS = 16
# The quantiles that cut a candidate's bins. They are finer towards both ends, where the scores of a
# slice with a very high or low base rate crowd.
_FINE_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, 4096))) / 2
# A root would rank by significance, and so favour the part of a fault that looks worst by chance.
_SIZE_POWER = 0.6
_AUC_MARGIN = 0.02  # for what those bins lose, and what is too little to matter
_LARGEST_LOSS = 16  # so that no row's is infinite
_LOCK = locks.new_lock()


class ValuesProfile:
    """What the criteria must know of all rows in advance."""

    def __init__(self, models: Sequence[str], of_scores: bool) -> None:
        self.rows, self.heaviest, self.low, self.high = 0, 0.0, np.inf, -np.inf
        self.curves = {m: CurveCounter(max_points=DEFAULT_POINTS) for m in models if of_scores}
        self.are_probabilities = dict.fromkeys(models, True)

    def add(self, sample: Sample) -> None:
        if not len(sample.labels):
            return
        other = ValuesProfile((), False)
        other.rows = len(sample.labels)
        other.heaviest = 1.0 if sample.weights is None else float(sample.weights.max())
        for model, values in sample.values.items():
            low, high = float(values.min()), float(values.max())
            other.low, other.high = min(other.low, low), max(other.high, high)
            other.are_probabilities[model] = 0 <= low <= high <= 1
        for model, curve in self.curves.items():
            curve.update(sample.labels, sample.values[model], sample.weights)
        self.merge(other)

    def merge(self, other: ValuesProfile) -> None:
        for model, curve in other.curves.items():
            self.curves[model].merge(curve)
        with _LOCK:
            self.rows, self.heaviest = self.rows + other.rows, max(self.heaviest, other.heaviest)
            self.low, self.high = min(self.low, other.low), max(self.high, other.high)
            for model, are in other.are_probabilities.items():
                self.are_probabilities[model] &= are


class Criterion:
    """Rows add whole numbers to slots, so any order gives the same sums.

    It is a `Measure` of `_stats/discovery`. `models` are the one that is searched, and then any
    baseline.
    """

    slots = 2  # unless it says otherwise, its badness is the first sum over the second
    least_null: ClassVar[float]  # the badness of a model that is no worse
    miscalibration: Miscalibration | None = None  # a second measure of the same sums
    metric_method: ClassVar[str]  # it reads the metric from the counts of a `counter`

    def __init__(self, metric: str, models: Sequence[str], profile: ValuesProfile) -> None:
        self.metric, self.models = metric, models
        self._heaviest, self._unit = (
            profile.heaviest,
            2.0 ** min(62 - profile.rows.bit_length(), 52),
        )

    def _amounts(self, sample: Sample, shares: Array | float) -> Array:
        """Of `shares` between -1 and 1, times the weights."""
        if sample.weights is not None:
            shares = shares * (sample.weights.astype(np.float64) / self._heaviest)
        return np.asarray(shares * self._unit, np.int64)

    def entries(self, sample: Sample) -> Iterator[Addition]:
        raise NotImplementedError

    def badness(self, sums: Floats, totals: Floats) -> tuple[Floats, Floats]:
        return sums[..., 0] / sums[..., 1], sums[..., 1]

    def null(self, cells: Floats) -> float:
        return max(float(cells[:, 0].sum() / cells[:, 1].sum()), self.least_null)

    def priority(self, sums: Floats, by_block: Floats, null: float) -> Floats:
        value, weight = self.badness(sums, by_block.sum(axis=0))
        return (value - null) * weight**_SIZE_POWER

    def event_share(self, sums: Floats, by_block: Floats) -> Floats | float:
        return 0.0

    def counter(self, model: str) -> Any:
        raise NotImplementedError

    def values(self, counter: PerGroup) -> Mapping[int, float]:
        """The metric outside a candidate and inside it, under 0 and 1."""
        return {
            int(side): getattr(sums, self.metric_method)()
            for side, sums in counter.counts().items()
        }

    def arguments(self, sample: Sample, model: str) -> tuple[Array | None, ...]:
        """Of the counter's update."""
        return sample.labels, sample.values[model], sample.weights


class LowAuc(Criterion):
    """The ROC AUC within the slice, which no base rate changes."""

    def __init__(self, metric: str, models: Sequence[str], profile: ValuesProfile) -> None:
        super().__init__(metric, models, profile)
        self.slots, self._cuts, self._fine_cuts = 2 * _SCORE_BINS * len(models), [], {}
        for model in models:
            counts = profile.curves[model].counts()
            below = np.nan_to_num(1 - (counts.recall() + counts.fpr()) / 2)  # in an even mixture
            # The edges of the coarse bins, with their medians between them.
            halves, fine = (
                counts.thresholds.take(np.searchsorted(below, quantiles), mode="clip")
                for quantiles in (
                    np.arange(1, 2 * _SCORE_BINS) / (2 * _SCORE_BINS),
                    _FINE_QUANTILES,
                )
            )
            self._cuts.append(halves[1::2])
            self._fine_cuts[model] = np.unique(fine)
        self.fine_middle = 1 + int(np.searchsorted(self._fine_cuts[model], halves[_SCORE_BINS - 1]))
        if not models[1:]:
            self.miscalibration = Miscalibration(
                upwards=-1 if counts.roc_auc() < 0.5 else 1,
                middle=_SCORE_BINS // 2,
                probabilities=halves[::2] if profile.are_probabilities[model] else None,
            )

    def entries(self, sample: Sample) -> Iterator[Addition]:
        amounts = None if sample.weights is None else self._amounts(sample, 1.0)
        first = sample.labels.view(np.uint8) * np.uint8(_SCORE_BINS)
        for at, (model, cuts) in enumerate(zip(self.models, self._cuts, strict=True)):
            bins = ranks_among(cuts, sample.values[model], "left")
            yield first + bins + np.uint8(2 * _SCORE_BINS * at), amounts

    def badness(self, sums: Floats, totals: Floats) -> tuple[Floats, Floats]:
        wrong, rarer = _misranked(sums.reshape(*sums.shape[:-1], len(self.models), 2, -1))
        return wrong[..., 0] - wrong[..., 1:].sum(axis=-1), rarer[..., 0]

    def null(self, cells: Floats) -> float:
        """The mean within the cells: telling slices apart is nothing that one of them can do."""
        values, weights = self.badness(cells, cells.sum(axis=0))
        return max(float(np.nansum(values * weights) / weights.sum()), 0) + _AUC_MARGIN

    def counter(self, model: str) -> Any:
        return ThresholdCounter(self._fine_cuts[model])

    @np.errstate(all="ignore")
    def values(self, counter: PerGroup) -> Mapping[int, float]:
        return dict(enumerate(1 - _misranked(self.in_fine_bins([counter]).sum(axis=0))[0][:, 0]))

    def in_fine_bins(self, counters: Sequence[PerGroup]) -> Floats:
        """A round's sums by block, side of its candidate, model, label and bin.

        After the blocks come the rows that were taken out before.
        """
        bins = max(map(len, self._fine_cuts.values())) + 1
        sums = np.zeros((2 * (BLOCKS + 1), len(counters), 2, bins))
        for at, counter in enumerate(counters):
            for group, counts in counter.counts().items():
                all_rows = [[counts.tn[0] + counts.fp[0]], [counts.fn[0] + counts.tp[0]]]
                by_bin = np.diff([counts.tn, counts.fn], prepend=0, append=all_rows)
                sums[int(group), at, :, : by_bin.shape[1]] = np.maximum(by_bin, 0) / self._heaviest
        return sums.reshape(BLOCKS + 1, 2, *sums.shape[1:])


def _misranked(sums: Floats) -> tuple[Floats, Floats]:
    """From sums by label and bin: one less the ROC AUC, and the weight of the rarer class."""
    negatives, positives = sums[..., 0, :], sums[..., 1, :]
    sizes = negatives.sum(axis=-1), positives.sum(axis=-1)
    wrong = (negatives * (positives.cumsum(-1) - positives / 2)).sum(-1) / (sizes[0] * sizes[1])
    return wrong, np.minimum(*sizes)


class MoreLogLoss(Criterion):
    """The log loss over the baseline's. Their difference would grow with the base rate."""

    least_null, metric_method = 1, "log_loss"

    def entries(self, sample: Sample) -> Iterator[Addition]:
        both = []
        for model in self.models:
            of_truth = np.abs(sample.values[model].astype(np.float64) - ~sample.labels)
            losses = np.log(np.maximum(of_truth, np.exp(-_LARGEST_LOSS))) / -_LARGEST_LOSS
            both.append(self._amounts(sample, losses))
        yield 0, np.stack(both, axis=1)

    def counter(self, model: str) -> Any:
        return CalibrationCounter([0, 1])


class LowMean(Criterion):
    """How far the mean of each row's value falls short of any baseline's, or of the best one."""

    least_null, metric_method = 0, "mean"

    def __init__(self, metric: Metric, models: Sequence[str], profile: ValuesProfile) -> None:
        super().__init__(metric.name, models, profile)
        self._sign = metric.direction or HIGHER
        self._best = profile.high if self._sign == HIGHER else profile.low
        self._half_range = profile.high / 2 - profile.low / 2 or 1.0

    def entries(self, sample: Sample) -> Iterator[Addition]:
        ours, *theirs = (sample.values[model].astype(np.float64) for model in self.models)
        shortfall = self._sign * ((theirs[0] if theirs else self._best) / 2 - ours / 2)
        both = shortfall / self._half_range, np.ones(len(ours))
        yield 0, np.stack([self._amounts(sample, model) for model in both], axis=1)

    def counter(self, model: str) -> Any:
        return MeanCounter()

    def arguments(self, sample: Sample, model: str) -> tuple[Array | None, ...]:
        return sample.values[model], sample.weights


def criterion_of(metric: Metric, models: Sequence[str], profile: ValuesProfile) -> Criterion:
    if not profile.curves:
        return LowMean(metric, models, profile)
    if models[1:] and all(profile.are_probabilities[model] for model in models):
        return MoreLogLoss("log_loss", models, profile)
    return LowAuc(metric.name, models, profile)

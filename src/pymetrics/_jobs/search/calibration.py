"""How far a slice's outcomes are from those of other rows with the same scores.

No test reads a score as a probability. The sums are those of `LowAuc` for one model: the negatives
by bin of the score, and then the positives. There may be any number of bins.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Floats

_BAD_RATIO = 1.25  # as in the verdict
_MOST_MATCHES = 16  # of one other row; more would let a few rows decide
_WINDOW_ROWS = 16  # a rate of fewer is biased where weights go with the label
# A slice and its complement differ from each other alike. This much favours the smaller one, and
# the one whose probabilities are further from its outcomes.
_TILT, _MOST_BLAME = 0.1, 20
_LEAST_Z = 3.2  # 0.3% of sound slices pass it, and only those are matched
_TINY = 1e-300  # in place of an empty bin's weight


class Miscalibration(NamedTuple):
    upwards: int  # the step towards bins with more positives: -1 if the scores rank backwards
    middle: int  # the first bin of the higher scores
    metric: str = "base_rate"  # of all bins, "precision" of the higher ones, "npv" of the lower
    probabilities: Floats | None = None  # a typical score of each bin, if they are such
    window: float = 0  # the least weight that a rate is taken from

    def parts(self) -> list[Miscalibration]:
        """Where scores say less than elsewhere, the errors of the high and the low ones cancel."""
        return [self._replace(metric=metric) for metric in ("base_rate", "precision", "npv")]

    @np.errstate(all="ignore")
    def for_fine_bins(self, middle: int, by_block: Floats) -> Miscalibration:
        window = _WINDOW_ROWS * float(_event_weights(by_block).max())
        return self._replace(middle=middle, window=window)

    @np.errstate(all="ignore")
    def outcomes(self, sums: Floats, totals: Floats) -> tuple[Floats, Floats, Floats]:
        """The weight of a slice's positives, of those that its scores mean, and of its rows.

        Where the same scores are lacking, higher ones give the most that they can mean, and lower
        ones the least. Whatever lies between the two is taken to be right.
        """
        bins = {"precision": slice(self.middle, None), "npv": slice(self.middle)}
        inside, others = (
            side[..., bins.get(self.metric, slice(None))] for side in _sides(sums, totals)
        )
        most, least = (
            self._matched(inside[..., ::step], others[..., ::step])
            for step in (self.upwards, -self.upwards)
        )
        positives = inside[..., 1, :].sum(axis=-1)
        expected = np.where(positives > most, most, np.maximum(positives, least))
        return positives, expected, inside.sum(axis=(-2, -1))

    def _matched(self, inside: Floats, others: Floats) -> Floats:
        """The positives of the other rows that stand for the slice's, from the same bin onwards.

        The slice's rows queue for them bin by bin. Those that are left stand for themselves.
        """
        sizes, (room, rates) = inside.sum(axis=-2), _rates_ahead(others, self.window)
        arrived, offered = sizes.cumsum(axis=-1), _MOST_MATCHES * room.cumsum(axis=-1)
        matched = offered + np.minimum.accumulate(np.minimum(arrived - offered, 0), axis=-1)
        left = np.clip(arrived - matched[..., -1:], 0, sizes)
        by_bin = np.diff(matched, prepend=0) * rates + left * _rates(inside)
        return np.asarray(by_bin.sum(axis=-1))

    def badness(self, sums: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """Of the rarer class's actual and expected weight: 1 - smaller / larger, and the larger."""
        positives, expected, rows = self.outcomes(sums, totals)
        fewer, more = np.minimum(positives, expected), np.maximum(positives, expected)
        weight = np.minimum(more, rows - fewer)
        return (more - fewer) / weight, weight

    def null(self, cells: Floats) -> float:
        return 1 - 1 / _BAD_RATIO

    def priority(self, sums: Floats, by_block: Floats, null: float) -> Floats:
        """Mantel and Haenszel's z, of all scores or of the lower against the higher.

        By its gap, the neighbour of a faulty slice might lead.
        """
        totals = by_block.sum(axis=0)
        of_all, inside = totals.reshape(2, -1), sums.reshape(*sums.shape[:-1], 2, -1)
        sizes, rates = inside.sum(axis=-2), _rates(of_all)
        outside = 1 - sizes / np.maximum(of_all.sum(axis=0), _TINY)
        halves = np.eye(2)[(np.arange(len(rates)) >= self.middle).astype(int)]
        excess = (inside[..., 1, :] - sizes * rates) @ halves
        variance = (sizes * outside * (rates * (1 - rates))) @ halves
        shift = excess.sum(axis=-1) ** 2 / variance.sum(axis=-1)
        contrast = (excess**2 / variance).sum(axis=-1) - shift
        z = np.sqrt(np.fmax(shift, contrast) / _event_weights(by_block).min())
        if not (is_clear := z > _LEAST_Z).any():
            return np.zeros(z.shape)
        gaps = [part.badness(sums[is_clear], totals)[0] - null for part in self.parts()]
        is_clear[is_clear] = np.fmax.reduce(gaps) > 0
        blame = totals.sum() - sizes.sum(axis=-1)
        if self.probabilities is not None:
            actual, predicted = inside[..., 1, :].sum(axis=-1), sizes @ self.probabilities
            odds = actual / predicted * (sizes.sum(axis=-1) - predicted) / inside[..., 0, :].sum(-1)
            blame *= np.fmin(np.maximum(odds, 1 / odds), _MOST_BLAME)
        return np.where(is_clear, z * blame**_TILT, 0)

    def event_share(self, sums: Floats, by_block: Floats) -> Floats | float:
        positives, expected, rows = self.outcomes(sums, by_block.sum(axis=0))
        events = _event_weights(by_block).take(positives + expected < rows)
        return events / self.badness(sums, by_block.sum(axis=0))[1]


def _event_weights(by_block: Floats) -> Floats:
    """What one independent negative and positive weigh: their sum's variance over its mean.

    The blocks' totals show whole units, but roughly. Their bins show the rows' weights well.
    """
    sums = by_block.reshape(len(by_block), 2, -1)
    variances = sums.sum(axis=-1).var(axis=0, ddof=1), sums.var(axis=0, ddof=1).sum(axis=-1)
    return np.asarray(np.maximum(*variances) / sums.sum(axis=-1).mean(axis=0))


def _sides(sums: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """The slice and the other rows, each by label and bin."""
    shape = (*sums.shape[:-1], 2, sums.shape[-1] // 2)
    return sums.reshape(shape), np.maximum(totals - sums, 0).reshape(shape)


def _rates_ahead(by_label: Floats, window: float) -> tuple[Floats, Floats]:
    """Each bin's weight, if a whole window lies ahead of its start, and the rate in that."""
    sizes = by_label.sum(axis=-2)
    if not window:
        return sizes, _rates(by_label)
    # One running sum goes through all slices, so that one call interpolates them.
    ends, positives = sizes.cumsum().reshape(sizes.shape), by_label[..., 1, :].cumsum()
    starts, widths = ends - sizes, np.maximum(sizes, window)
    reached = np.interp(starts + widths, ends.ravel(), positives)
    rates = (reached - positives.reshape(sizes.shape) + by_label[..., 1, :]) / widths
    return sizes * (starts + window <= ends[..., -1:]), rates


def _rates(by_label: Floats) -> Floats:
    return np.asarray(by_label[..., 1, :] / np.maximum(by_label.sum(axis=-2), _TINY))

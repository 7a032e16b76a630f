"""`Mean`: the weighted mean of some values."""

from __future__ import annotations

import numpy as np

from pymetrics._results.text import weight_text


class Mean:
    """A weighted mean with its sums, each of which is the float nearest to the exact value.

    It is immutable.

    >>> import pymetrics as pm
    >>> counter = pm.MeanCounter()
    >>> counter.update([1, 2, 4], weights=[2, 1, 1])
    >>> counter.counts().mean(), counter.counts().total, counter.counts().weight
    (2.0, 8.0, 4.0)
    """

    __slots__ = ("_mean", "_total", "_weight")

    def __init__(self) -> None:
        raise TypeError("a Mean comes from MeanCounter.counts()")

    @classmethod
    def _of(cls, mean: float, total: float, weight: float) -> Mean:
        result = cls.__new__(cls)
        result.__setstate__((mean, total, weight))
        return result

    def __getstate__(self) -> tuple[float, float, float]:
        return self._mean, self._total, self._weight

    def __setstate__(self, state: tuple[float, float, float]) -> None:
        self._mean, self._total, self._weight = state

    def mean(self) -> float:
        """NaN without rows, or if the values include both inf and -inf."""
        return self._mean

    @property
    def total(self) -> float:
        """The sum of each value times its weight. It may overflow where the mean does not."""
        return self._total

    @property
    def weight(self) -> float:
        """The sum of the weights; without any, the number of rows."""
        return self._weight

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mean):
            return NotImplemented
        return np.array_equal(self.__getstate__(), other.__getstate__(), equal_nan=True)

    def __repr__(self) -> str:
        return f"<Mean {self._mean:.6g} with weight {weight_text(self._weight)}>"

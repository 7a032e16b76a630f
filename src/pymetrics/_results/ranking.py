"""`Ranking`: the means of some metrics over queries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np


class Ranking(Mapping[str, float]):
    """Maps each metric to its weighted mean over the queries for which it is defined, or to NaN.

    It is immutable.

    >>> import pymetrics as pm
    >>> counter = pm.RankingCounter(["mrr"])
    >>> counter.update([[0, 1], [0, 0]], [[0.9, 0.4], [0.3, 0.2]])
    >>> ranking = counter.counts()
    >>> dict(ranking), ranking.queries, ranking.undefined("mrr")
    ({'mrr': 0.5}, 2, 1)
    """

    __slots__ = ("_metrics", "_queries")

    def __init__(self) -> None:
        raise TypeError("a Ranking comes from RankingCounter.counts()")

    @classmethod
    def _of(cls, queries: int, metrics: dict[str, tuple[float, int]]) -> Ranking:
        """Each metric has its mean, and the number of queries in that."""
        result = cls.__new__(cls)
        result.__setstate__((queries, metrics))
        return result

    @classmethod
    def _joined(cls, parts: Sequence[Ranking]) -> Ranking:
        """Of other metrics of the same queries."""
        return cls._of(parts[0].queries, {n: v for part in parts for n, v in part._metrics.items()})

    def _without(self, metrics: Sequence[str]) -> Ranking:
        """With these undefined for every query."""
        return self._of(self._queries, self._metrics | dict.fromkeys(metrics, (np.nan, 0)))

    def __getstate__(self) -> tuple[int, dict[str, tuple[float, int]]]:
        return self._queries, self._metrics

    def __setstate__(self, state: tuple[int, dict[str, tuple[float, int]]]) -> None:
        self._queries, self._metrics = state

    def _entry(self, metric: str) -> tuple[float, int]:
        if metric not in self._metrics:
            raise KeyError(f"{metric!r} was not counted; the metrics are {list(self._metrics)}")
        return self._metrics[metric]

    def __getitem__(self, metric: str) -> float:
        return self._entry(metric)[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    @property
    def queries(self) -> int:
        """Their number, without those of weight 0."""
        return self._queries

    def undefined(self, metric: str) -> int:
        """The number of queries that are left out of this metric's mean."""
        return self._queries - self._entry(metric)[1]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ranking):
            return super().__eq__(other)
        return (self._queries, [*self]) == (other._queries, [*other]) and np.array_equal(
            [*self._metrics.values()], [*other._metrics.values()], equal_nan=True
        )

    def __repr__(self) -> str:
        means = ", ".join(f"{name} {mean:.4f}" for name, mean in self.items())
        return f"<Ranking of {self._queries:,} queries: {means}>"

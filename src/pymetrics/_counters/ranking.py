"""The counter of ranking metrics: the exact means of the values that each query has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.plain import UNGROUPED, Counter, Grouping, nested
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import Settings
from pymetrics._inputs import shapes
from pymetrics._inputs.arrays import Array, Data, Floats, Indices, as_numbers, to_numpy
from pymetrics._inputs.batch import Rules
from pymetrics._inputs.keys import read_keys
from pymetrics._inputs.queries import Queries, refuse_bad_weights
from pymetrics._results.metrics import metric_named
from pymetrics._results.ranking import Ranking

DEFAULT_METRICS = ("ndcg@10", "map", "mrr", "group_auc")
_RULES = Rules()


def _as_it_is(array: Array, name: str) -> Array:
    return array


class MeasuredQueries(NamedTuple):
    """A batch as the wrappers take it, in which each query is a row."""

    values: Floats  # by metric and query; NaN where it is undefined
    weights: Array | None
    fit: Callable[[Array, str], Array] = _as_it_is  # from keys or units to those of each query

    @property
    def size(self) -> int:
        return int(self.values.shape[1])

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.size,)


class RankingCore:
    """A `KernelState` with `width` means in each group: of every query, then for each metric."""

    def __init__(self, metrics: Sequence[str], groups: int) -> None:
        self.metrics, self.width = metrics, len(metrics) + 1
        self.means = _core.MeanState(groups * self.width)
        self._known_rows = 0, 0  # those of the means, and the queries at that time

    @property
    def groups(self) -> int:
        return self.means.groups // self.width

    @property
    def rows(self) -> int:
        if self._known_rows[0] != self.means.rows:
            self._known_rows = self.means.rows, int(self.rows_by_group().sum())
        return self._known_rows[1]

    @property
    def load(self) -> int:
        return self.means.load

    def rows_by_mean(self) -> NDArray[np.uint64]:
        return self.means.rows_by_group().reshape(-1, self.width)

    def rows_by_group(self) -> NDArray[np.uint64]:
        return self.rows_by_mean()[:, 0]

    def update(self, batch: MeasuredQueries, by: Grouping) -> None:
        keys, targets, units = by
        values = np.zeros((self.width, batch.size))
        np.fmax(batch.values, 0, out=values[1:])
        weights: Array = np.ones(values.shape, bool)
        np.equal(batch.values, batch.values, out=weights[1:])
        if batch.weights is not None:
            weights = weights * to_numpy(batch.weights)
        if keys is not None:
            keys = keys[0].reshape(1, -1), *keys[1:]
        if units is not None:
            units = units.reshape(1, -1)
        # The kernel's groups go by key, mean and block, and ours by key, block and mean.
        shape = keys[2] if keys else 1, 1 if units is None else _core.BLOCKS
        targets = np.arange(np.prod(shape), dtype=np.uint32) if targets is None else targets
        targets = nested(targets, self.width).reshape(*shape, -1).swapaxes(1, 2).ravel()
        rows = self.rows + int(np.count_nonzero(weights[0]))
        self.means.update_groups(None, values, weights, _RULES.core, 0, keys, targets, units)
        self._known_rows = self.means.rows, rows

    def merge(self, other: RankingCore, targets: Indices | None = None) -> None:
        self.means.merge(other.means, None if targets is None else nested(targets, self.width))

    def result(self, means: Sequence[float], rows: Sequence[int]) -> Ranking:
        by_metric = zip(means[1:], rows[1:], strict=True)
        return Ranking._of(rows[0], dict(zip(self.metrics, by_metric, strict=True)))


class RankingCounter(Counter[Ranking, RankingCore]):
    """The streaming means of ranking metrics over queries, such as searches or users.

    The metrics are `ndcg`, `map` and `mrr`, each also with `@K`; `precision@K`, `recall@K` and
    `hit_rate@K`; and `group_auc`. Tied scores get the mean over all their orders. A query for which
    a metric is undefined is left out of that mean. `rows` counts queries.

    >>> counter = RankingCounter(["ndcg@10", "mrr"])
    >>> counter.update([[0, 2, 1], [1, 0, 0]], [[0.9, 0.5, 0.1], [0.8, 0.3, 0.2]])
    >>> counter.update([0, 1, 1], [0.5, 0.4, 0.7], queries=["a", "a", "b"])
    >>> counter.counts()["mrr"]
    0.75
    """

    _kind = "RankingCounter"
    _sources = ("ranking",)
    _arguments = ("labels", "scores", "weights", "queries")

    def __init__(self, metrics: str | Iterable[str] = DEFAULT_METRICS) -> None:
        names = [metrics] if isinstance(metrics, str) else metrics
        if not isinstance(names, Iterable) or isinstance(names, set | frozenset):
            raise TypeError(f"metrics must be a list of names, but is {type(names).__name__}")
        self._metrics = tuple(dict.fromkeys(map(_checked_name, names)))
        if not self._metrics:
            raise ValueError("metrics must name at least one metric")
        super().__init__()

    @property
    def metrics(self) -> tuple[str, ...]:
        return self._metrics

    def _settings(self) -> Settings:
        return {"metrics": self._metrics}

    def update(
        self, labels: Data, scores: Data, weights: Data | None = None, queries: Data | None = None
    ) -> None:
        """Count whole queries: each row of 2-D arrays, or the values that share one of `queries`.

        Labels are grades from 0 up, and those above 0 are relevant. A score of -inf marks an item
        that was not retrieved, or with the grade 0 pads a short row. A query has one weight. If the
        batch is refused or interrupted, the counter stays as it was.
        """
        self._add(self._read_batch(labels, scores, weights, queries))

    def _read_batch(
        self, labels: Data | MeasuredQueries, scores: Data, weights: Data | None, ids: Data | None
    ) -> MeasuredQueries:
        if isinstance(labels, MeasuredQueries):  # a job measures them once for all its counters
            return labels
        labels, scores = as_numbers(labels, "labels"), as_numbers(scores, "scores")
        if labels.shape != scores.shape:
            raise ValueError(
                f"labels and scores must have the same shape, with a grade for each score, but "
                f"have {labels.shape} and {scores.shape}"
            )
        queries = Queries(shape := scores.shape, _read_ids(ids, shape))
        if weights is not None:
            weights = as_numbers(weights, "weights")
            refuse_bad_weights(weights)
            weights = queries.shared(weights, "weights")
        values = queries.measure(labels, scores, self._metrics, weights)
        return MeasuredQueries(values, weights, queries.shared)

    def _new_core(self, groups: int) -> RankingCore:
        return RankingCore(self._metrics, groups)

    def _count(self, core: RankingCore, batch: MeasuredQueries, by: Grouping = UNGROUPED) -> None:
        if batch.size:
            core.update(batch, by)

    def _read(self, core: RankingCore, group: int) -> Ranking:
        places = range(group * core.width, (group + 1) * core.width)
        means = [core.means.read(place)[0] for place in places]
        return core.result(means, list(map(core.means.rows_of, places)))

    def _saved_core(self, kind: str, core: RankingCore, groups: Indices) -> Saved:
        return Saved.of_core(kind, core.means.store(nested(groups, core.width)))

    def _restore_core(self, core: RankingCore, saved: Saved) -> None:
        saved.restore_into(core.means)
        means = core.means.sums_of(np.arange(core.means.groups, dtype=np.uint32))[:, 0]
        if len(means) % core.width or ((means < 0) | (means > 1)).any():
            raise ValueError("its means are not those of its metrics")
        if (core.rows_by_group() < core.rows_by_mean().T).any():
            raise ValueError("a metric has more queries than there are")


def _checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"metrics must be a list of names, but holds {name!r:.99}")
    return metric_named(name, "ranking").name


def _read_ids(ids: Data | None, shape: tuple[int, ...]) -> Array | None:
    if ids is not None:
        return read_keys(
            ids, lambda keys, name: shapes.broadcast(keys, shape, name), True, "queries"
        ).ids
    if len(shape) < 2:
        raise ValueError(
            f"scores must have a row for each query, but has the shape {shape}; for flat arrays, "
            "give each item's query as queries"
        )
    return None

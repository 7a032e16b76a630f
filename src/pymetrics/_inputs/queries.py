"""Batches of whole queries, and the kernel's metrics of each."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pymetrics import _core
from pymetrics._inputs import shapes
from pymetrics._inputs.arrays import Array, Floats, to_numpy
from pymetrics._inputs.batch import Batch, Rules, value_at
from pymetrics._inputs.faults import BadValueError, first_index, unravel

NOT_RETRIEVED = -math.inf  # the score of an item that has no rank


def _refuse_outside(
    given: Array, least: float, beyond: float, counted: Array | None, name: str, need: str
) -> None:
    values = to_numpy(given)
    if values.dtype.kind != "f":
        least, beyond = max(least, -(2**53)), 2**53 + 1
    elif values.itemsize < 8:
        beyond = math.inf
    if not values.size or least <= values.min().item() <= values.max().item() < beyond:
        return
    bad = ~((values >= least) & (values < beyond))
    if (bad := bad if counted is None else bad & counted).any():
        index, value = value_at(given, given, first_index(bad))
        if isinstance(value, int) and abs(value) > 2**53:
            need = "must hold no integer beyond 2**53"
        raise BadValueError(name, index, value, need)


def refuse_bad_grades(grades: Array, counted: Array | None = None, name: str = "labels") -> None:
    """What the kernel refuses, with its place. `counted` flags the rows that are looked at."""
    beyond = math.nextafter(1e100, math.inf)
    _refuse_outside(grades, 0, beyond, counted, name, "must be grades from 0 to 1e100")


def refuse_bad_scores(scores: Array, counted: Array | None = None, name: str = "scores") -> None:
    need = "must be finite, or -inf for an item that was not retrieved"
    _refuse_outside(scores, NOT_RETRIEVED, math.inf, counted, name, need)


def refuse_bad_weights(weights: Array) -> None:
    Batch(Rules(), (None, np.broadcast_to(np.float32(0), weights.shape), weights)).check()


def _flat(array: Array, shape: tuple[int, ...]) -> Array:
    whole = array if array.shape == shape else np.broadcast_to(array, shape)
    flags = whole.flags
    return (whole if flags.c_contiguous and flags.aligned else whole.copy()).reshape(-1)


class Queries:
    """Of arrays of one shape: rows that share one of `ids`, or without those the last axis."""

    def __init__(self, shape: tuple[int, ...], ids: Array | None = None) -> None:
        self._shape, self._ids = shape, ids
        if ids is None:
            self._queries = _core.Queries(math.prod(shape[:-1]), shape[-1])
        else:
            self._queries = _core.Queries(_flat(ids, shape))
        self.count = self._queries.count

    def sizes(self) -> Array:
        return self._queries.sizes()

    def first_rows(self) -> Array:
        return self._queries.first_rows()

    def ids(self) -> Array:
        assert self._ids is not None
        return _flat(self._ids, self._shape).take(self.first_rows())

    def shared(self, array: Array, name: str, known: Array | None = None) -> Array:
        """Each query's value, from an array that broadcasts over its rows.

        A `DisagreementError` unless all those rows agree, or all that are `known`.
        """
        fitted, shape = shapes.broadcast(array, self._shape, name), self._shape
        if not fitted.ndim:
            return fitted
        if self._ids is None and fitted.shape[-1] == 1:
            return _flat(fitted, (*shape[:-1], 1))
        if not shape[-1] and self._ids is None:
            raise ValueError(f"{name} needs a value for each query, but has no columns")
        values = _flat(fitted, shape)
        rows, differing = self._queries.representatives(values, known)
        if differing and values[differing[0]] == values[differing[1]]:  # 0.0 and -0.0
            rows, differing = self._queries.representatives(values + 0, known)
        if differing:
            raise DisagreementError(name, *(unravel(row, shape) for row in differing))
        return values.take(rows)

    def measure(
        self,
        grades: Array,
        scores: Array,
        metrics: Sequence[str],
        weights: Array | None = None,
        names: tuple[str, str] = ("labels", "scores"),
    ) -> Floats:
        """By metric and query; NaN where it is undefined, or the query's weight is 0."""
        skipped = None if weights is None else _flat(to_numpy(weights) == 0, (self.count,))
        cuts = (metric.partition("@") for metric in metrics)
        measures = [(stem, int(k or 0)) for stem, _, k in cuts]
        arrays = _flat(grades, self._shape), _flat(scores, self._shape)
        if (values := self._queries.score(*arrays, skipped, measures)) is not None:
            return values
        counted = None if skipped is None else self.of_rows(~skipped)
        refuse_bad_grades(grades, counted, names[0])
        refuse_bad_scores(scores, counted, names[1])
        raise ValueError("an input array changed while it was being counted")

    def of_rows(self, flags: Array) -> Array:
        """Each row's flag, from each query's."""
        if self._ids is None:
            return flags.reshape(*self._shape[:-1], 1)
        return np.isin(self._ids, self.ids()[flags])


class DisagreementError(ValueError):
    def __init__(self, argument: str, first: tuple[int, ...], other: tuple[int, ...]) -> None:
        super().__init__(argument, first, other)
        self.argument, self.first, self.other = argument, first, other

    def __str__(self) -> str:
        places = [at[0] if len(at) == 1 else at for at in (self.first, self.other)]
        return (
            f"{self.argument} must be the same in all rows of a query, but differs between index "
            f"{places[0]} and index {places[1]}"
        )

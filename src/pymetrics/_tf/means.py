"""Weighted means of values and of errors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pymetrics._counters import unlocked
from pymetrics._counters.mean import read_values
from pymetrics._inputs import options, shapes
from pymetrics._inputs.arrays import Array, Data, as_numbers, to_numpy
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._tf.counted import NAMES, HitShare, divide
from pymetrics._tf.running_mean import OVERFLOW, MeanBacked, TensorMean
from pymetrics._tf.stream import BatchArrays, Names, Pair, Reading, StreamMetric, start

_FINITE_VALUES = Rules(names=("", "values"))


def _read(names: tuple[str, ...], arrays: BatchArrays) -> list[Batch]:
    """Arrays of one shape, each as a batch of its own with the weights, which come last."""
    given = list(map(as_numbers, arrays[:-1], names))
    weights = None if arrays[-1] is None else as_numbers(arrays[-1], "weights")
    matched = given.copy()
    for i in range(1, len(matched)):
        matched[i - 1], matched[i] = shapes.match(
            matched[i - 1], matched[i], (names[i - 1], names[i])
        )
    shape = matched[-1].shape
    fitted = None if weights is None else shapes.broadcast(weights, shape, "weights")
    return [
        Batch(Rules(names=("", name)), (None, array.reshape(shape), fitted), (None, array, weights))
        for name, array in zip(names, given, strict=False)
    ]


def _checked(batches: list[Batch]) -> tuple[list[Array], Array | None]:
    for batch in batches:
        batch.check()
    return [to_numpy(batch.arrays[1]) for batch in batches], batches[0].arrays[2]


class _OfValues(StreamMetric):
    arguments = ("values", "weights")

    def read(self, values: Data, weights: Data | None) -> Batch:
        return read_values(_FINITE_VALUES, values, weights)


class _Mean(_OfValues, MeanBacked):
    pass


class _Below(_OfValues, HitShare):
    _places = 3, 1  # every row is a negative, so those below the threshold are the true ones


class _MeanError(MeanBacked):
    """The kernel takes each row's error as it reads the two arrays."""

    def __init__(self, error: str) -> None:
        super().__init__()
        self._rules = Rules(score_mode=error, names=NAMES, casts=True)

    def read(self, labels: Data, predictions: Data, weights: Data | None) -> Batch:
        return self._rules.read(labels, predictions, weights)

    def add(self, batch: Batch) -> None:
        if not unlocked.try_count(self.counter, batch.arrays, self._rules):
            _checked(_read(NAMES, batch.given))  # which names any bad argument
            raise ValueError(OVERFLOW)


class _RootMeanError(_MeanError):
    def result(self) -> Reading:
        return np.sqrt(super().result())


class _RelativeError(MeanBacked):
    arguments = (*NAMES, "normalizer", "weights")

    def read(self, *arrays: Data | None) -> list[Batch]:
        return _read(self.arguments, arrays)

    def add(self, batch: list[Batch]) -> None:
        (labels, predictions, normalizer), weights = _checked(batch)
        with np.errstate(all="ignore"):
            errors = np.abs(np.subtract(predictions, labels, dtype=np.float64))
            self.add_terms(divide(errors, normalizer), weights)


class _CosineDistance(MeanBacked):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self._dim = dim

    def read(self, *arrays: Data | None) -> list[Batch]:
        batches = _read(NAMES, arrays)
        _, vectors, weights = batches[0].arrays
        if not -vectors.ndim <= self._dim < vectors.ndim:
            raise ValueError(f"dim is {self._dim}, but the data has the shape {vectors.shape}")
        if weights is not None and weights.ndim and weights.shape[self._dim] != 1:
            raise ValueError(
                f"weights apply to whole vectors, so they must have size 1 on axis {self._dim}, "
                f"but have the shape {weights.shape}"
            )
        return batches

    def add(self, batch: list[Batch]) -> None:
        vectors, weights = _checked(batch)
        pair = (np.moveaxis(side, self._dim, -1) for side in vectors)
        dots = np.einsum("...i,...i->...", *pair, dtype=np.float64)
        self.add_terms(np.expand_dims(dots, self._dim), weights)

    def result(self) -> Reading:
        return 1 - super().result()


class _MeanTensor(_OfValues):
    def __init__(self) -> None:
        self._mean: TensorMean | None = None

    def add(self, batch: Batch) -> None:
        (values,), weights = _checked([batch])
        if values.size:
            self.absorb(
                TensorMean.of(values, np.ones(()) if weights is None else to_numpy(weights))
            )

    def result(self) -> Reading:
        return np.float64(0) if self._mean is None else self._mean.mean()

    def variables(self) -> dict[str, Reading]:
        total, count = (np.float64(0),) * 2 if self._mean is None else self._mean.sums()
        return {"total_tensor": total, "count_tensor": count}

    def reset(self) -> None:
        if self._mean is not None:
            self._mean = TensorMean.of(np.zeros(self._mean.shape), np.zeros(()))

    def dump(self) -> object:
        return self._mean and tuple(self._mean)

    def absorb(self, dumped: tuple[Sequence[Array], Sequence[Array], Array] | None) -> None:
        if dumped is not None:
            other = TensorMean(*dumped)
            self._mean = other if self._mean is None else self._mean.plus(other)


def mean(
    values: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted mean of all values so far, or 0 without any.

    >>> float(mean([1, 2, 4], weights=[2, 1, 1])[1]())
    2.0
    """
    return start("mean", _Mean(), locals())


def mean_tensor(
    values: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted mean of each element across batches. The first batch fixes the shape."""
    return start("mean_tensor", _MeanTensor(), locals())


def percentage_below(
    values: Data | None = None,
    threshold: float | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted share, from 0 to 1, of values below `threshold`."""
    threshold = options.real_number(threshold, "threshold")
    metric = _Below(threshold, inclusive=True)
    return start("percentage_below", metric, locals(), threshold=threshold)


def mean_absolute_error(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted mean of |predictions - labels|."""
    return start("mean_absolute_error", _MeanError("absolute error"), locals())


def mean_squared_error(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted mean of (predictions - labels)^2."""
    return start("mean_squared_error", _MeanError("squared error"), locals())


def root_mean_squared_error(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The square root of `mean_squared_error`."""
    return start("root_mean_squared_error", _RootMeanError("squared error"), locals())


def mean_relative_error(
    labels: Data | None = None,
    predictions: Data | None = None,
    normalizer: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted mean of |predictions - labels| / normalizer, taken as 0 where that is 0."""
    return start("mean_relative_error", _RelativeError(), locals())


def mean_cosine_distance(
    labels: Data | None = None,
    predictions: Data | None = None,
    dim: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """1 minus the weighted mean dot product along `dim`. The vectors are not normalised."""
    dim = options.whole_number(dim, "dim")
    return start("mean_cosine_distance", _CosineDistance(dim), locals(), dim=dim)

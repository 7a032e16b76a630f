"""Metrics over one predicted class for each row."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics import _core
from pymetrics._counters.format import Saved, pack
from pymetrics._counters.state import read_saved
from pymetrics._inputs import options, shapes
from pymetrics._inputs.arrays import Array, as_numbers, as_values, to_numpy
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.categories import Categories
from pymetrics._tf.counted import NAMES, Share, divide
from pymetrics._tf.stream import Metric, Names, Pair, start

MAX_MATRIX_CLASSES = 20_000
MAX_CLASSES = 10_000_000


def _long_axes(array: Array) -> tuple[int, ...]:
    return tuple(size for size in array.shape if size != 1)


def _same_items(a: Array, b: Array) -> bool:
    """True if reshaping one to the other cannot pair the wrong items."""
    return a.size == b.size and (_long_axes(a) == _long_axes(b) or 1 in (a.ndim, b.ndim))


class _Accuracy(Share):
    _RULES = Rules("truthy", "truthy", names=NAMES, casts=True)

    def read(self, *arrays: Any) -> Batch:
        labels, predictions = map(as_values, arrays[:2], NAMES)
        if isinstance(labels, Categories) and isinstance(predictions, Categories):
            number = {text: i for i, text in enumerate(labels.values)}
            labels, predictions = (
                side.look_up([number.get(text, -1) for text in side.values], np.int32)
                for side in (labels, predictions)
            )
        elif isinstance(labels, Categories) or isinstance(predictions, Categories):
            raise TypeError("labels and predictions must both be numbers or both be text")
        return self._RULES.read(labels, predictions, arrays[2])

    def add(self, batch: Batch) -> None:
        batch.check()
        given_labels, predictions, weights = batch.arrays
        assert given_labels is not None
        labels, predictions = np.atleast_1d(to_numpy(given_labels), to_numpy(predictions))
        equal = labels == predictions
        if np.result_type(labels, predictions).kind == "f":
            for whole, other in ((labels, predictions), (predictions, labels)):
                if whole.dtype.kind in "iu" and whole.itemsize == 8:  # float64 has rounded these
                    with np.errstate(invalid="ignore"):
                        equal &= other.astype(whole.dtype) == whole
        self.add_flags(equal, weights)


class _Confusion(Metric):
    def __init__(self, classes: int, hits_only: bool) -> None:
        self._classes, self._hits_only = classes, hits_only
        self._rules = Rules("class id", "whole" if hits_only else "class id", names=NAMES)
        self.reset()

    def reset(self) -> None:
        self._state = _core.ConfusionState(self._classes, self._hits_only)

    def read(self, *arrays: Any) -> Batch:
        labels, predictions = map(as_numbers, arrays[:2], NAMES)
        weights = None if arrays[2] is None else as_numbers(arrays[2], "weights")
        given = labels, predictions, weights
        if (
            self._hits_only
            and labels.ndim
            and predictions.ndim
            and _same_items(labels, predictions)
        ):
            labels = labels.reshape(predictions.shape)
        if labels.shape != predictions.shape or not labels.ndim:
            raise ValueError(
                f"labels and predictions must have the same shape, of at least one axis, "
                f"but have {labels.shape} and {predictions.shape}"
            )
        if weights is not None and weights.size == 1:
            weights = weights.reshape(())
        elif weights is not None and _same_items(weights, labels):
            weights = weights.reshape(labels.shape)
        elif weights is not None:
            weights = shapes.broadcast(weights, labels.shape, "weights")
        return Batch(self._rules, (labels, predictions, weights), given, self._classes)

    def add(self, batch: Batch) -> None:
        batch.run(self._state.update)

    def dump(self) -> Any:
        stored = self._state.store(np.arange(self._classes, dtype=np.uint32))
        return pack(Saved.of_core("Confusion", stored))

    def absorb(self, dumped: Any) -> None:
        other = _core.ConfusionState(self._classes, self._hits_only)
        if isinstance(dumped, tuple):  # format 1
            other.restore(*dumped)
        else:
            read_saved(dumped, lambda saved: saved.restore_into(other))
        self._state.merge(other)


def _mean_of_present(hits: Array, totals: Array) -> Any:
    return divide(divide(hits, totals).sum(), np.count_nonzero(totals))[()]


class _MeanIou(_Confusion):
    def update_result(self) -> Any:
        return self._state.table()

    def result(self) -> Any:
        matrix = self._state.table()
        hits = matrix.diagonal()
        return _mean_of_present(hits, matrix.sum(axis=0) + matrix.sum(axis=1) - hits)

    def variables(self) -> dict[str, Any]:
        return {"total_confusion_matrix": self._state.table()}


class _MeanPerClassAccuracy(_Confusion):
    def variables(self) -> dict[str, Any]:
        wrong, right = self._state.table().T
        return {"count": right, "total": wrong + right}

    def update_result(self) -> Any:
        return divide(*self.variables().values())

    def result(self) -> Any:
        return _mean_of_present(*self.variables().values())


def accuracy(
    labels: Any = None,
    predictions: Any = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted share of predictions that equal their labels, as numbers or as text.

    >>> float(accuracy(["cat", "dog"], ["cat", "cat"], weights=[3, 1])[1]())
    0.75
    """
    return start(
        "accuracy",
        _Accuracy(),
        (labels, predictions, weights),
        metrics_collections,
        updates_collections,
        name,
    )


def mean_iou(
    labels: Any = None,
    predictions: Any = None,
    num_classes: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The mean intersection over union of the classes met as a label or a prediction.

    `update_op` returns the confusion matrix, with a row for each label.

    >>> value, update_op = mean_iou([0, 0, 1, 1], [0, 0, 0, 1], num_classes=2)
    >>> update_op().tolist(), round(float(value), 3)
    ([[2.0, 0.0], [1.0, 1.0]], 0.583)
    """
    classes = options.whole_number(num_classes, "num_classes", 1, MAX_MATRIX_CLASSES)
    return start(
        "mean_iou",
        _MeanIou(classes, hits_only=False),
        (labels, predictions, weights),
        metrics_collections,
        updates_collections,
        name,
        num_classes=classes,
    )


def mean_per_class_accuracy(
    labels: Any = None,
    predictions: Any = None,
    num_classes: int | None = None,
    weights: Any = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The mean recall of the classes met as a label. `update_op` returns each class's recall.

    A prediction outside the classes is wrong, not refused.
    """
    classes = options.whole_number(num_classes, "num_classes", 1, MAX_CLASSES)
    return start(
        "mean_per_class_accuracy",
        _MeanPerClassAccuracy(classes, hits_only=True),
        (labels, predictions, weights),
        metrics_collections,
        updates_collections,
        name,
        num_classes=classes,
    )

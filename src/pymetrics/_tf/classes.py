"""Metrics over one predicted class for each row."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics._counters import unlocked
from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.pairs import MAX_CLASSES
from pymetrics._counters.saved.old_pickles import confusion_from_1
from pymetrics._inputs import device, options
from pymetrics._inputs.arrays import Array, Data, Floats, as_numbers, as_values, to_numpy
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.device_counts import count_matches
from pymetrics._inputs.faults import BadValueError
from pymetrics._inputs.predictions import BatchPart, Pairing, PredictedBatch, pairs_on_device
from pymetrics._results.confusion import MAX_MATRIX_CLASSES
from pymetrics._tf.counted import NAMES, CounterBacked, HitShare, divide
from pymetrics._tf.stream import Names, Pair, Reading, start


def _long_axes(array: Array) -> tuple[int, ...]:
    return tuple(size for size in array.shape if size != 1)


def _same_items(a: Array, b: Array) -> bool:
    """True if reshaping one to the other cannot pair the wrong items."""
    return a.size == b.size and (_long_axes(a) == _long_axes(b) or 1 in (a.ndim, b.ndim))


class _Accuracy(HitShare):
    _EQUAL = Rules(score_mode="equal", names=NAMES, casts=True)
    _NOT_NAN = Rules("truthy", "truthy", names=NAMES, casts=True)

    def read(self, labels: Data, predictions: Data, weights: Data | None) -> Batch:
        if weights is None and (matches := count_matches(labels, predictions)):
            return Batch(Rules(repeats=True), matches)
        labels, predictions = as_values(labels, NAMES[0]), as_values(predictions, NAMES[1])
        if isinstance(labels, Categories) and isinstance(predictions, Categories):
            number = {text: i for i, text in enumerate(labels.values)}
            labels, predictions = (
                side.look_up([number.get(text, -1) for text in side.values], np.int32)
                for side in (labels, predictions)
            )
        elif isinstance(labels, Categories) or isinstance(predictions, Categories):
            raise TypeError("labels and predictions must both be numbers or both be text")
        return self._EQUAL.read(labels, predictions, weights)

    def add(self, batch: Batch) -> None:
        if not unlocked.try_count(self.counter, batch.arrays, batch.rules):
            batch.under(self._NOT_NAN).check()  # which names the argument
            raise ValueError("an input array changed while it was being counted")


class _OfClasses(CounterBacked):
    counter: ConfusionCounter
    _hits_only = False
    _pairing: Pairing

    def read(self, labels: Data, predictions: Data, weights: Data | None) -> PredictedBatch:
        may_shrink = weights is None and type(predictions) is not np.ndarray
        tensor = device.large(predictions) if may_shrink else None
        if tensor is not None and (pairs := pairs_on_device(labels, tensor, self._pairing)):
            return pairs
        given = as_numbers(labels, NAMES[0]), as_numbers(predictions, NAMES[1])
        labels, predictions = given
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
        batch = PredictedBatch(BatchPart(labels, given[0]), BatchPart(predictions, given[1]), None)
        if weights is None:
            return batch
        weights = as_numbers(weights, "weights")
        if weights.size == 1 or _same_items(weights, labels):
            fitted = weights.reshape(() if weights.size == 1 else labels.shape)
        else:
            fitted = batch.fit(weights, "weights")
        return batch._replace(weights=BatchPart(fitted, weights))

    def add(self, batch: PredictedBatch) -> None:
        unlocked.count_classes(self.counter, batch)

    def absorb(self, dumped: Any) -> None:
        if isinstance(dumped, tuple):
            self.counter.merge(confusion_from_1(dumped, self.counter, self._hits_only))
        else:
            super().absorb(dumped)


def _mean_of_present(hits: Array, totals: Array) -> Reading:
    return divide(divide(hits, totals).sum(), np.count_nonzero(totals))[()]


class _MeanIou(_OfClasses):
    def __init__(self, classes: int) -> None:
        super().__init__(ConfusionCounter(classes))
        self._classes, self._pairing = classes, Pairing(classes, None)

    def add(self, batch: PredictedBatch) -> None:
        arrays = batch.labels.array, batch.predictions.array
        if batch.weights or not unlocked.try_count_ids(self.counter, *arrays, self._classes):
            super().add(batch)

    def update_result(self) -> Floats:
        return unlocked.matrix_of_ids(self.counter, self._classes)

    def result(self) -> Reading:
        matrix = self.update_result()
        hits = matrix.diagonal()
        return _mean_of_present(hits, matrix.sum(axis=0) + matrix.sum(axis=1) - hits)

    def variables(self) -> dict[str, Reading]:
        return {"total_confusion_matrix": self.update_result()}


class _MeanPerClassAccuracy(_OfClasses):
    """A prediction outside the classes is counted as a wrong one of 0 and 1."""

    _hits_only = True
    _WHOLE = Rules("truthy", "whole", names=NAMES)

    def __init__(self, classes: int) -> None:
        super().__init__(ConfusionCounter())
        self._classes, self._strict = classes, ConfusionCounter(classes)
        self._pairing = Pairing(classes, None)

    def add(self, batch: PredictedBatch) -> None:
        try:
            return unlocked.count_classes_within(self.counter, batch, self._strict)
        except BadValueError as error:
            if error.argument != "predictions":
                raise
        labels, predictions, weights = batch[:3]
        unlocked.count_classes(self._strict.empty(), batch._replace(predictions=labels))  # a check
        arrays = None, predictions.array, weights and weights.array
        Batch(self._WHOLE, arrays, (None, predictions.given, weights and weights.given)).check()
        values = to_numpy(predictions.array).astype(np.float64)
        inside = np.where(
            (values >= 0) & (values < self._classes), values, to_numpy(labels.array) == 0
        )
        return super().add(batch._replace(predictions=predictions._replace(array=inside)))

    def _hits_and_totals(self) -> tuple[Floats, Floats]:
        confusion = self.counter.counts()
        right, wrong = np.zeros((2, self._classes + 1))
        places = np.array(confusion._classes, np.intp)
        right[places], wrong[places] = confusion._table[0], confusion._table[2]
        return right[:-1], (wrong + right)[:-1]

    def variables(self) -> dict[str, Reading]:
        return dict(zip(("count", "total"), self._hits_and_totals(), strict=True))

    def update_result(self) -> Floats:
        return divide(*self._hits_and_totals())

    def result(self) -> Reading:
        return _mean_of_present(*self._hits_and_totals())


def accuracy(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted share of predictions that equal their labels, as numbers or as text.

    >>> float(accuracy(["cat", "dog"], ["cat", "cat"], weights=[3, 1])[1]())
    0.75
    """
    return start("accuracy", _Accuracy(), locals())


def mean_iou(
    labels: Data | None = None,
    predictions: Data | None = None,
    num_classes: int | None = None,
    weights: Data | None = None,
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
    return start("mean_iou", _MeanIou(classes), locals(), num_classes=classes)


def mean_per_class_accuracy(
    labels: Data | None = None,
    predictions: Data | None = None,
    num_classes: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The mean recall of the classes met as a label. `update_op` returns each class's recall.

    A prediction outside the classes is wrong, not refused.
    """
    classes = options.whole_number(num_classes, "num_classes", 1, MAX_CLASSES)
    return start(
        "mean_per_class_accuracy", _MeanPerClassAccuracy(classes), locals(), num_classes=classes
    )

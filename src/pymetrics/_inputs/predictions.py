"""Batches of true classes with predicted ones, or with a score for each class."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._inputs import device, device_picks, shapes
from pymetrics._inputs.arrays import Array, Data, as_numbers, as_values, to_numpy
from pymetrics._inputs.batch import NEEDS, value_at
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.classes import resolve_class_axis
from pymetrics._inputs.device_counts import count_pairs
from pymetrics._inputs.faults import BadValueError, unravel

if TYPE_CHECKING:
    from torch import Tensor

NAMES = ("labels", "predictions", "weights")
_NARROW_RANGE = 1 << 16
_GUESSED_CLASSES = 256  # a batch with higher ones is copied
_MIN_PAIRED_ROWS = 1 << 15  # the picks of fewer rows are small enough to be copied


class BatchPart(NamedTuple):
    """Labels, predictions or weights. `array` has the batch's rank, and may index `texts`."""

    array: Array
    given: Array  # the same, in the caller's shape
    texts: list[str] | None = None

    @staticmethod
    def read(data: Data, name: str) -> BatchPart:
        values = as_values(data, name)
        if isinstance(values, Categories):
            return BatchPart(values.codes, values.codes, values.values)
        return BatchPart(values, values)

    def translated(self, id_of: Callable[[Any], int]) -> Array:
        """Each class's id. `id_of` gets text or an int, or None for a number that is not whole."""
        values = to_numpy(self.array)
        if self.texts is not None:
            return np.asarray(np.array(list(map(id_of, self.texts)), np.uint32).take(values))
        if values.dtype.kind == "f":
            whole = (values == np.floor(values)) & (np.abs(values.astype(np.float64)) <= 2**53)
            ids = self._replace(array=np.where(whole, values, 0).astype(np.int64)).translated(id_of)
            return np.where(whole, ids, np.uint32(id_of(None)))
        low, high = int(values.min()), int(values.max())
        if high - low < min(values.size, _NARROW_RANGE) and high < 2**63:
            codes = np.subtract(values, low, dtype=np.intp, casting="unsafe")
            keys = list(range(low, high + 1))
        else:
            codes, first_rows = _core.encode(values)
            keys = list(map(int, values.flat[first_rows].tolist()))
        return np.asarray(np.array(list(map(id_of, keys)), np.uint32)[codes])


class Pairing(NamedTuple):
    """From a caller who only counts pairs of class ids, and so can take a batch of `repeats`."""

    classes: int | None
    ignore: int | None


class PredictedBatch(NamedTuple):
    """With `class_axis`, the predictions are scores. That axis is then last in every array.

    If the scores have stayed on their device, the predictions are each row's best classes.
    """

    labels: BatchPart
    predictions: BatchPart
    weights: BatchPart | None
    class_axis: int | None = None  # in the caller's shape
    advice_on_scores: str = ""
    device_scores: Tensor | None = None
    repeats: bool = False  # each weight is a uint32 that stands for that many unweighted rows

    @property
    def size(self) -> int:
        return self.labels.array.size

    @property
    def row_shape(self) -> tuple[int, ...]:
        return self.labels.array.shape

    @property
    def columns(self) -> int:
        if self.class_axis is None:
            return 0
        scores = self.predictions.array if self.device_scores is None else self.device_scores
        return int(scores.shape[-1])

    @property
    def holds_scores(self) -> bool:
        return self.class_axis is not None and self.device_scores is None

    def top_k(self, k: int) -> Array:
        """Each row's best classes. `k` is that with which the batch was read."""
        return (
            _core.top_k(self.predictions.array, k) if self.holds_scores else self.predictions.given
        )

    def fit(self, array: Array, name: str) -> Array:
        """An array with a value for each row, broadcast to the labels."""
        shape, axis = self.labels.array.shape, self.class_axis
        if axis is None:
            return shapes.broadcast(array, shape, name)
        if array.ndim == len(shape) and array.shape[axis] == 1:
            array = array.squeeze(axis)
        fitted = shapes.broadcast(array, shape[:-1], name)
        return fitted[..., None] if fitted.ndim else fitted

    def explain(self, place: int, row: int, need: Callable[[BatchPart, Any], str]) -> BadValueError:
        """The kernel's refusal. `need(side, value)` says what a class must be."""
        side, at = self[place], unravel(row, self.labels.array.shape)
        assert isinstance(side, BatchPart)
        if place == 1 and self.class_axis is not None:
            return self._explain_scores(at[:-1], self.class_axis)
        index, value = value_at(side.array, side.given, at)
        if place == 2:
            return BadValueError("weights", index, value, NEEDS["weight"])
        value = value if side.texts is None else side.texts[value]
        is_score = place == 1 and isinstance(value, float) and math.isfinite(value) and value % 1
        remedy = self.advice_on_scores if is_score else ""
        return BadValueError(NAMES[place], index, value, need(side, value), remedy)

    def _explain_scores(self, row: tuple[int, ...], axis: int) -> BadValueError:
        of_all_rows = self.predictions.array if self.device_scores is None else self.device_scores
        scores = to_numpy(as_numbers(of_all_rows[row], "predictions"))
        if scores.dtype.kind == "f":
            column = int(scores.argmax())
            need = "must have no NaN, and a finite highest score in each row"
        else:
            column = int(np.abs(scores.astype(object)).argmax())
            need = "must hold no integer beyond 2**53"
        return BadValueError(
            "predictions", (*row[:axis], column, *row[axis:]), scores[column].item(), need
        )


def read_predictions(
    labels: Data,
    predictions: Data,
    weights: Data | None,
    class_axis: int | None,
    pairing: Pairing | None = None,
    k: int = 1,
) -> PredictedBatch:
    """`k` is for `PredictedBatch.top_k`."""
    if type(predictions) is not np.ndarray and (tensor := device.large(predictions)) is not None:
        pairing = pairing if weights is None else None
        shrunk = pairs_on_device(labels, tensor, pairing) or _picked_on_device(
            labels, tensor, weights, class_axis, pairing, k
        )
        if shrunk:
            return shrunk
    true, predicted = BatchPart.read(labels, "labels"), BatchPart.read(predictions, "predictions")
    true_shape, other = true.array.shape, predicted.array.shape
    one_more = (*true_shape, 1) == other and (class_axis is None or predicted.texts is not None)
    if true_shape in (other, (*other, 1)) or one_more or predicted.texts is not None:
        arrays = shapes.match(true.array, predicted.array, ("labels", "predictions"))
        batch = PredictedBatch(
            true._replace(array=arrays[0]),
            predicted._replace(array=arrays[1]),
            None,
            advice_on_scores="scores need a column for each class, or else a ThresholdCounter",
        )
    else:
        batch = _with_scores(true, predicted, class_axis)
    return _weighted(batch, weights)


def _weighted(batch: PredictedBatch, weights: Data | None) -> PredictedBatch:
    if weights is None:
        return batch
    weights = as_numbers(weights, "weights")
    return batch._replace(weights=BatchPart(batch.fit(weights, "weights"), weights))


def _with_scores(true: BatchPart, scores: BatchPart, class_axis: int | None) -> PredictedBatch:
    true_shape, shape = true.array.shape, scores.array.shape

    def mismatch() -> ValueError:
        return ValueError(
            f"predictions must be classes in the labels' shape {true_shape}, or scores with a "
            f"class axis besides, but has the shape {shape}"
        )

    if len(shape) < max(len(true_shape), 2 if class_axis is None else 1):
        raise mismatch()
    axis = resolve_class_axis(class_axis, shape, "predictions")
    rows, with_one = shapes.of_rows(shape, axis)
    if true_shape not in (rows, with_one):
        raise mismatch()
    if shape[axis] == 1:
        raise ValueError(
            f"predictions of shape {shape} has a single score column, which would always win; "
            "give a column for each class, or use a ThresholdCounter"
        )
    labels = true.array if true_shape == rows else true.array.squeeze(axis)
    if axis < len(rows):
        scores = scores._replace(array=np.moveaxis(scores.array, axis, -1))
    return PredictedBatch(BatchPart(labels[..., None], true.given, true.texts), scores, None, axis)


def pairs_on_device(
    labels: Any, predictions: Tensor, pairing: Pairing | None
) -> PredictedBatch | None:
    """The pairs of unweighted labels and predicted classes of one shape, if they can be counted."""
    if pairing is None or (labels := device.on(predictions.device, labels)) is None:
        return None
    if labels.shape != predictions.shape or not labels.ndim:
        return None
    arrays = count_pairs(labels, predictions, pairing.classes or _GUESSED_CLASSES, pairing.ignore)
    if arrays is None:
        return None
    true, predicted, repeats = (BatchPart(array, array) for array in arrays)
    return PredictedBatch(true, predicted, repeats, repeats=True)


def _picked_on_device(
    labels: Data,
    scores: Tensor,
    weights: Data | None,
    class_axis: int | None,
    pairing: Pairing | None,
    k: int,
) -> PredictedBatch | None:
    """A row with a bad score picks no class, so the kernel refuses it unless it is skipped."""
    axis, shape = 1 if class_axis is None else class_axis, tuple(scores.shape)
    has_axis = len(shape) == 2 if class_axis is None else -len(shape) <= axis < len(shape) > 1
    if not (has_axis and scores.is_floating_point() and shape[axis] >= max(k, 2)):
        return None
    axis %= len(shape)
    rows, with_one = shapes.of_rows(shape, axis)
    if not isinstance(labels, device.torch().Tensor):
        labels = as_values(labels, "labels")
    true_shape = tuple(labels.shape)
    if true_shape not in (rows, with_one):
        return None
    scores = scores.movedim(axis, -1)
    picks = device_picks.top_k(scores, k)
    if pairing and k == 1 and math.prod(rows) >= _MIN_PAIRED_ROWS:
        batch = pairs_on_device(
            labels, picks.view(true_shape), pairing._replace(classes=shape[axis])
        )
        if batch:
            return batch._replace(class_axis=axis, device_scores=scores)
    picks, labels, weights = device.fetch(picks, labels, weights)
    true, picks = BatchPart.read(labels, "labels"), as_numbers(picks, "predictions")
    true = true._replace(array=true.array.reshape(*rows, 1))
    batch = PredictedBatch(true, BatchPart(picks[..., :1], picks), None, axis, device_scores=scores)
    return _weighted(batch, weights)

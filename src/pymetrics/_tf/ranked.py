"""Metrics over each row's k best classes. A row's labels and its picks are both sets."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._inputs import device, device_picks, options, shapes
from pymetrics._inputs.arrays import Array, Data, RaggedError, as_numbers, to_numpy
from pymetrics._inputs.batch import IGNORED, Batch, Rules
from pymetrics._tf.counted import VARIABLES, HitShare, divide
from pymetrics._tf.running_mean import MeanBacked
from pymetrics._tf.stream import Names, Pair, Reading, start

_NO_LABEL = np.iinfo(np.int64).min  # fills a row without labels
_FLAGS = Rules(ignore=IGNORED)  # 1 is a hit, 0 a miss, and IGNORED neither


class _Ranked(NamedTuple):
    """Labels of shape (..., m), and scores or picks with the same leading axes."""

    labels: Batch
    predictions: Batch
    k: int | None  # None if the predictions are picks already
    unlabelled: Array | None  # of ragged labels, the empty rows
    classes: int  # the columns of the predictions as they were given

    def sets(self) -> tuple[Array, Array, Array | None]:
        """After checking them: label ids, picked ids and weights, each with a row per row."""
        self.labels.check()
        self.predictions.check()
        _, picks, weights = self.predictions.arrays
        rows = picks.shape[:-1]
        if self.k is not None:
            picks = _core.top_k(picks, self.k)

        def matrix(array: Array) -> Array:
            return array.reshape(math.prod(rows), array.shape[-1])

        with np.errstate(invalid="ignore"):  # rows of weight 0 may hold NaN
            labels, picks = (
                matrix(np.require(to_numpy(ids), np.int64, ["C", "A"]))
                for ids in (self.labels.arrays[1], picks)
            )
        if self.unlabelled is not None:
            labels[self.unlabelled] = _NO_LABEL
        return (
            labels,
            picks,
            None if weights is None else matrix(np.broadcast_to(weights, (*rows, 1))),
        )


def _padded(labels: Data) -> tuple[Array, Array | None]:
    """A row is a set, so a short one can repeat its last label. Also says which rows are empty."""
    try:
        return as_numbers(labels, "labels"), None
    except RaggedError as ragged:
        if ragged.argument != "labels" or any(row.ndim > 1 for row in ragged.rows):
            raise
        rows = ragged.rows
    sizes = np.array([row.size for row in rows])
    flat = as_numbers([label for row in rows for label in row.ravel().tolist()], "labels")
    places = (
        np.minimum(np.arange(sizes.max()), sizes[:, None] - 1) + (sizes.cumsum() - sizes)[:, None]
    )
    places[sizes == 0] = -1
    return np.append(flat, flat.dtype.type(0))[places], sizes == 0


def _picked_on_device(
    labels: Data, given: Data, weights: Data | None, k: int
) -> tuple[Data, Array, Data | None, int] | None:
    """The batch with each row's `k` best classes in place of its scores, if those are all good.

    The number of classes comes last.
    """
    scores = device.large(given)
    if scores is None or not scores.is_floating_point() or scores.ndim < 2 or k > scores.shape[-1]:
        return None
    picks = device_picks.top_k(scores, k, all_finite=True)
    picks, labels, weights = device.fetch(picks, labels, weights)
    picks = as_numbers(picks, "predictions")
    return None if (picks == device_picks.BAD).any() else (labels, picks, weights, scores.shape[-1])


def _refuse_relevance_matrix(labels: Array, classes: int) -> None:
    """Read as ids, it would say that every row's labels are the classes 0 and 1."""
    if labels.shape[-1] != classes or classes < 3 or not labels.size:
        return
    values = to_numpy(labels)
    if all(((part == 0) | (part == 1)).all() for part in (values.flat[:classes], values)):
        raise ValueError(
            f"labels must be class ids, but is a 0/1 matrix with a column for each of {classes} "
            "classes, which looks like relevance. For such a matrix, use pymetrics.RankingCounter, "
            'as in RankingCounter(["recall@10"]); if these are ids, leave out their repeats'
        )


def _read(
    labels: Data, predictions: Data, weights: Data | None, k: int | None, least_rank: int
) -> _Ranked:
    name = "predictions_idx" if k is None else "predictions"
    classes = 0
    if k and (picked := _picked_on_device(labels, predictions, weights, k)):
        (labels, predictions, weights, classes), k = picked, None
    (labels, unlabelled), predictions = _padded(labels), as_numbers(predictions, name)
    weights = None if weights is None else as_numbers(weights, "weights")
    if predictions.ndim < least_rank:
        raise ValueError(
            f"{name} must have the shape (rows, ..., classes), not {predictions.shape}"
        )
    rows = predictions.shape[:-1]
    if k is not None and k > predictions.shape[-1]:
        raise ValueError(f"k is {k}, but predictions has only {predictions.shape[-1]} classes")
    sets = labels[..., None] if labels.shape == rows and unlabelled is None else labels
    if sets.shape[:-1] != rows or not sets.ndim:
        raise ValueError(
            f"labels must have the shape {rows}, or that and one more axis, but has {labels.shape}"
        )
    if (k is not None or classes) and unlabelled is None:
        _refuse_relevance_matrix(sets, classes or predictions.shape[-1])
    if weights is not None and not shapes.fits(weights, rows):
        raise ValueError(
            f"weights must be a scalar or broadcast to the rows' shape {rows} with the same "
            f"number of axes, but has the shape {weights.shape}"
        )
    by_row = weights[..., None] if weights is not None and weights.ndim else weights

    def batch(array: Array, given: Array, mode: str, argument: str) -> Batch:
        if array.dtype.kind == "i":
            mode = mode.replace("whole", "truthy")  # any int64 will do
        rules = Rules(score_mode=mode, names=("", argument))
        return Batch(rules, (None, array, by_row), (None, given, weights))

    mode = "whole" if k is None else "finite"
    both = batch(sets, labels, "whole", "labels"), batch(predictions, predictions, mode, name)
    return _Ranked(*both, k, unlabelled, classes or predictions.shape[-1])


class _SetShare(HitShare):
    """Precision is the share of picks among the labels; recall, of labels among the picks."""

    def __init__(self, of_picks: bool, k: int | None, class_id: int | None) -> None:
        super().__init__()
        self._of_picks, self._k = of_picks, k
        self._class_id = None if class_id is None else options.whole_number(class_id, "class_id")
        if k is None:
            self.arguments = ("labels", "predictions_idx", "weights")

    def read(self, labels: Data, predictions: Data, weights: Data | None) -> _Ranked:
        return _read(labels, predictions, weights, self._k, least_rank=2)

    def add(self, batch: _Ranked) -> None:
        labels, picks, weights = batch.sets()
        ids, among = (picks, labels) if self._of_picks else (labels, picks)
        flags = _matches(ids, among)
        if batch.unlabelled is not None and not self._of_picks:
            flags[batch.unlabelled] = IGNORED
        if self._class_id is not None:
            flags[ids != self._class_id] = IGNORED
        arrays = flags, np.broadcast_to(np.float32(0), flags.shape), weights
        super().add(Batch(_FLAGS, arrays))

    def result(self) -> Reading:
        hits, misses = self.hits_and_misses()
        return divide(hits, hits + misses, undefined=math.nan)[()]

    def variables(self) -> dict[str, Reading]:
        hits, misses = self.hits_and_misses()
        return {VARIABLES["tp"]: hits, VARIABLES["fp" if self._of_picks else "fn"]: misses}


class _AveragePrecision(MeanBacked):
    def __init__(self, k: int) -> None:
        super().__init__()
        self._k = k

    def read(self, labels: Data, predictions: Data, weights: Data | None) -> _Ranked:
        return _read(labels, predictions, weights, self._k, least_rank=1)

    def add(self, batch: _Ranked) -> None:
        labels, picks, weights = batch.sets()
        distinct = _matches(labels, picks) != IGNORED
        relevant = (distinct & (labels >= 0) & (labels < batch.classes)).sum(axis=1, keepdims=True)
        hits = _matches(picks, labels)
        precisions = hits * hits.cumsum(axis=1) / np.arange(1, self._k + 1)
        by_row = divide(precisions.sum(axis=1, keepdims=True), np.minimum(relevant, self._k))
        self.add_terms(by_row, weights)


def _matches(ids: Array, among: Array) -> Array:
    return _core.match_sets(ids, None, among, None)


def precision_at_k(
    labels: Data | None = None,
    predictions: Data | None = None,
    k: int | None = None,
    class_id: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """Of each row's `k` highest-scored classes, the weighted share that is among its labels.

    `predictions` has the shape (..., classes) and `labels` (...) or (..., m). Ties go to the lower
    class. `class_id` keeps that one class on both sides. NaN while there is nothing to divide by.

    >>> float(precision_at_k([[0, 2]], [[0.5, 0.4, 0.1]], k=2)[1]())
    0.5
    """
    k = options.whole_number(k, "k", 0)
    metric = _SetShare(of_picks=True, k=k, class_id=class_id)
    return start("precision_at_k", metric, locals(), k=k, class_id=class_id)


def precision_at_top_k(
    labels: Data | None = None,
    predictions_idx: Data | None = None,
    k: int | None = None,
    class_id: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """`precision_at_k` for classes that are already picked, of shape (..., k). `k` is not used."""
    metric = _SetShare(of_picks=True, k=None, class_id=class_id)
    return start("precision_at_top_k", metric, locals(), class_id=class_id)


def recall_at_k(
    labels: Data | None = None,
    predictions: Data | None = None,
    k: int | None = None,
    class_id: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """Of each row's labels, the weighted share that is among its `k` highest-scored classes.

    `predictions` has the shape (..., classes) and `labels` (...) or (..., m). Ties go to the lower
    class. `class_id` keeps that one class on both sides. NaN while there is nothing to divide by.

    A label outside the classes, such as -1, is a miss. Rows of labels may differ in length.
    """
    k = options.whole_number(k, "k", 0)
    metric = _SetShare(of_picks=False, k=k, class_id=class_id)
    return start("recall_at_k", metric, locals(), k=k, class_id=class_id)


def recall_at_top_k(
    labels: Data | None = None,
    predictions_idx: Data | None = None,
    k: int | None = None,
    class_id: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """`recall_at_k` for classes that are already picked, of shape (..., k). `k` is not used."""
    metric = _SetShare(of_picks=False, k=None, class_id=class_id)
    return start("recall_at_top_k", metric, locals(), class_id=class_id)


def average_precision_at_k(
    labels: Data | None = None,
    predictions: Data | None = None,
    k: int | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weighted mean over rows of the average precision among the `k` highest-scored classes.

    A row's precisions at its hits are summed and divided by min(k, its distinct labels). Labels
    outside the classes are ignored, and a row without any scores 0.
    """
    k = options.whole_number(k, "k", 1)
    return start("average_precision_at_k", _AveragePrecision(k), locals(), k=k)

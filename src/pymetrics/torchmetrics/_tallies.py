"""How a batch in torchmetrics' layout reaches a counter."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.direct import add_batch, check_batch, device_thresholds, try_usual_classes
from pymetrics._counters.per_class import PerClass
from pymetrics._inputs import device, device_picks
from pymetrics._inputs.arrays import Array, Data, as_numbers, in_place, to_numpy
from pymetrics._inputs.batch import IGNORED, NEEDS, Batch, Rules
from pymetrics._inputs.classes import read_class_batch
from pymetrics._inputs.faults import BadValueError
from pymetrics._inputs.predictions import Pairing, PredictedBatch, read_predictions
from pymetrics._runtime.caching import cached_property
from pymetrics.torchmetrics._arguments import BINARY, MULTICLASS, MULTILABEL, Options
from pymetrics.torchmetrics._libraries import torch
from pymetrics.torchmetrics._logits import Spread, as_logits

C = TypeVar("C", ThresholdCounter, CurveCounter)
_Columns = tuple[Array, Array, Array | None]  # labels, what they are compared with, and weights

_CLASS_AXIS = 1
_MIN_MERGED_VALUES = 1 << 16
_NAMES = {"labels": "target", "predictions": "preds"}
_TOP_CLASSES = Rules(score_mode="unit interval", ignore=IGNORED)
_REMEDIES = {
    NEEDS["unit interval"]: "if these are logits, pass from_logits=True",
    NEEDS["binary"]: "to skip the rows of some label, pass it as ignore_index",
}


def _try_usual(counters: Sequence[ConfusionCounter], preds: Data, target: Data) -> bool:
    """The counters have the same settings, so either all take the batch or the first does not."""
    labels, predictions = in_place(target), in_place(preds)
    for counter in counters:  # noqa: SIM110, as a generator would add a tenth to the time
        if not try_usual_classes(counter, labels, predictions):
            return False
    return True


class Tally(ABC):
    def __init__(self, options: Options, needs_probabilities: bool = True) -> None:
        self._options, self._needs_probabilities = options, needs_probabilities
        self.task, self.classes = options.task, options.classes
        self.ignore_index, self.from_logits = options.ignore_index, options.from_logits
        # Empty counters that calls have left behind; making one costs as much as a small batch.
        self.spares: list[Any] = []

    @abstractmethod
    def new_counter(self) -> Any: ...

    def settings(self) -> str:
        """Those that give the counts their meaning. Checkpoints hold this text."""
        names = ["task", "classes", "top_k", "ignore_index"]
        if self.from_logits and not self._needs_probabilities:
            names.append("from_logits")
        return ", ".join(f"{name}={getattr(self._options, name)}" for name in names)

    def way_of_counting(self) -> object:
        """Tallies that agree in this, and whose counters are alike, can share their counts."""
        return type(self), self.settings(), self.from_logits, self._needs_probabilities

    def add(
        self, counters: Sequence[Any], preds: Data, target: Data, weights: Data | None = None
    ) -> None:
        """Read a batch once, and count it in each of the counters."""
        try:
            self._add(counters, preds, target, weights)
        except BadValueError as error:
            name, remedy = _NAMES.get(error.argument, error.argument), _REMEDIES.get(error.need, "")
            if self.from_logits and error.need == NEEDS["unit interval"]:
                remedy = "integers are taken as predicted labels, so give logits as floats"
            remedy = "" if error.value != error.value else remedy  # NaN is no logit either
            raise BadValueError(name, error.index, error.value, error.need, remedy) from None

    def _add(self, counters: Sequence[Any], preds: Any, target: Any, weights: Any) -> None:
        batch = self._read(preds, target, weights)
        for counter in counters:
            add_batch(counter, batch)

    def _read(self, preds: Data, target: Data, weights: Data | None) -> Batch | PredictedBatch:
        return self._scores(preds, target, weights, self._at)

    def spread_with(self, spread: Spread, preds: Data) -> Spread:
        """After a batch was counted. It is looked at only where probabilities would do harm."""
        if spread.low < 0 or not (self.from_logits and self._needs_probabilities):
            return spread
        return spread.with_batch(preds, _CLASS_AXIS if self.task == MULTICLASS else None)

    def is_quicker_to_merge(self, preds: Data) -> bool:
        """Whether merging this batch's counts takes less time than counting it again."""
        return isinstance(preds, torch.Tensor) and preds.numel() >= _MIN_MERGED_VALUES

    @cached_property
    def _rules(self) -> Rules:
        mode = "unit interval" if self._needs_probabilities else "finite"
        return Rules(score_mode=mode, ignore=self.ignore_index, names=("target", "preds"))

    @cached_property
    def _at(self) -> _core.Thresholds | None:
        return device_thresholds(self.new_counter())

    def _per_class(self, counter: C) -> C | PerClass:
        return counter if self.task == BINARY else PerClass(counter, _CLASS_AXIS)

    def _is_ignored(self, labels: Array) -> Array:
        if labels.dtype.kind == "f":  # a narrow type would round `ignore_index` to a class
            labels = labels.astype(np.float64)
        return np.asarray(labels == self.ignore_index)

    def _probabilities(self, preds: Data, class_axis: int = _CLASS_AXIS) -> torch.Tensor:
        logits = as_logits(preds)
        if not logits.is_floating_point():  # predicted labels
            return logits
        if self.task != MULTICLASS:
            return logits.sigmoid()
        return logits.softmax(class_axis) if logits.ndim > _CLASS_AXIS else logits

    def _scores(
        self, preds: Any, target: Any, weights: Data | None, at: _core.Thresholds | None = None
    ) -> Batch:
        """`at` is as for `Rules.read`."""
        if self.from_logits and self._needs_probabilities:
            preds = self._probabilities(preds)
        if self.task == BINARY:
            return self._rules.read(target, preds, weights, at)
        if device.large(preds) is None or not isinstance(target, torch.Tensor):
            preds, target = as_numbers(preds, "preds"), as_numbers(target, "target")
        shape = tuple(preds.shape)
        if shape[1:2] != (self.classes,):
            raise ValueError(f"preds must have the shape (N, {self.classes}, ...), but has {shape}")
        due = shape if self.task == MULTILABEL else shape[:1] + shape[2:]
        if target.shape != due:
            raise ValueError(f"target must have the shape {due}, but has {tuple(target.shape)}")
        return read_class_batch(self._rules, target, preds, weights, _CLASS_AXIS, at)


class AtThreshold(Tally):
    """Binary or multi-label."""

    def new_counter(self) -> ThresholdCounter | PerClass:
        counter = ThresholdCounter([self._options.threshold], ignore_label=self.ignore_index)
        return self._per_class(counter)

    def _read(self, preds: Data, target: Data, weights: Data | None) -> Batch:
        batch = self._scores(preds, target, weights, self._at)
        return _for_threshold(batch, self._options.threshold)


def _for_threshold(batch: Batch, threshold: float) -> Batch:
    if threshold == 1 and batch.arrays[1].dtype.kind in "biu":
        raise ValueError("no predicted label exceeds a threshold of 1; pass probabilities")
    return batch


class Predicted(Tally):
    """Multi-class. A row whose label is among its `top_k` scores predicts that label."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.top_k, self.from_logits = options.top_k, False  # logits have the same highest scores

    def new_counter(self) -> ConfusionCounter:
        return ConfusionCounter(
            self.classes, class_axis=_CLASS_AXIS, ignore_label=self.ignore_index
        )

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(self.classes, self.ignore_index)

    @cached_property
    def _checker(self) -> ConfusionCounter:
        return self.new_counter()

    def _add(self, counters: Sequence[Any], preds: Any, target: Any, weights: Any) -> None:
        if weights is not None or self.top_k > 1 or not _try_usual(counters, preds, target):
            super()._add(counters, preds, target, weights)

    def _read(self, preds: Data, target: Data, weights: Data | None) -> PredictedBatch:
        batch = read_predictions(target, preds, weights, _CLASS_AXIS, self._pairing, self.top_k)
        if self.top_k == 1:
            return batch
        if not batch.columns:
            raise ValueError("with top_k, preds must have a score for each class")
        check_batch(self._checker, batch)
        labels = to_numpy(batch.labels.array)
        picks = batch.top_k(self.top_k)
        picked = np.where((picks == labels).any(axis=-1, keepdims=True), labels, picks[..., :1])
        by_row = batch.predictions._replace(array=picked)
        return batch._replace(predictions=by_row, class_axis=None)


class Matches(Tally):
    """Whether all of a row is right: its labels, or for many classes its further axes.

    That is the accuracy of the counter. A row of one class counts as its pair of classes, and any
    other as a 0 that is predicted as 0 if it matches, or else as 1.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.threshold = options.threshold
        self.from_logits &= self.task != MULTICLASS  # as in `Predicted`

    def new_counter(self) -> ConfusionCounter:
        return ConfusionCounter(self.classes if self.task == MULTICLASS else 2)

    def settings(self) -> str:
        threshold = "" if self.task == MULTICLASS else f", threshold={self.threshold}"
        return super().settings() + threshold

    @cached_property
    def _checker(self) -> ConfusionCounter:
        return ConfusionCounter(self.classes, ignore_label=self.ignore_index)

    def _of_classes(self, preds: Data, target: Data, weights: Data | None) -> _Columns:
        batch = read_predictions(target, preds, weights, _CLASS_AXIS)
        check_batch(self._checker, batch)
        picks = batch.top_k(1) if batch.columns else to_numpy(batch.predictions.array)
        return to_numpy(batch.labels.array), picks, batch.weights and batch.weights.array

    def _of_labels(self, preds: Data, target: Data, weights: Data | None) -> _Columns:
        batch = _for_threshold(self._scores(preds, target, weights), self.threshold)
        batch.check()
        labels, scores, weights = batch.arrays
        assert labels is not None
        # As in the kernel, scores of up to 32 bits meet the threshold as a float32.
        narrow = scores.dtype.kind in "fV" and scores.itemsize <= 4
        scores = to_numpy(scores).astype(np.float32 if narrow else np.float64, copy=False)
        return to_numpy(labels), scores > scores.dtype.type(self.threshold), weights

    def _add(self, counters: Sequence[Any], preds: Any, target: Any, weights: Any) -> None:
        is_multiclass = self.task == MULTICLASS
        has_pairs = is_multiclass and weights is None and self.ignore_index is None
        if has_pairs and _try_usual(counters, preds, target):
            return
        read = self._of_classes if is_multiclass else self._of_labels
        labels, picks, weights = read(preds, target, weights)
        is_right = (labels if is_multiclass else labels != 0) == picks
        if self.ignore_index is not None:
            is_right |= self._is_ignored(labels)
        within = tuple(range(1, labels.ndim)) if is_multiclass else (_CLASS_AXIS,)
        if weights is not None and weights.ndim and any(weights.shape[at] > 1 for at in within):
            raise ValueError("weights must have one value for each row, which matches as a whole")
        is_wrong = ~is_right.all(axis=within, keepdims=True)
        if weights is not None:
            weights = np.broadcast_to(weights, is_wrong.shape).ravel()
        for counter in counters:
            counter.update(np.zeros(is_wrong.size, bool), is_wrong.ravel(), weights)


class CurvePoints(Tally):
    def is_quicker_to_merge(self, preds: Data) -> bool:
        return False  # a merge may cost as much as the whole state

    def new_counter(self) -> CurveCounter | ThresholdCounter | PerClass:
        if (thresholds := self._options.thresholds) is None:
            return self._per_class(CurveCounter(ignore_label=self.ignore_index))
        return self._per_class(
            ThresholdCounter(thresholds, inclusive=True, ignore_label=self.ignore_index)
        )


class Confidences(Tally):
    """For many classes, the highest probability against whether that class is right."""

    @cached_property
    def _edges(self) -> Array:
        """Their bins hold the lower edge and ours the upper, so each moves down by one float32."""
        edges = torch.linspace(0, 1, self._options.n_bins + 1, dtype=torch.float32, device="cpu")
        return np.asarray(np.nextafter(edges.numpy()[1:], np.float32(0)))

    def new_counter(self) -> CalibrationCounter:
        ignored = self.ignore_index if self.task == BINARY else IGNORED
        return CalibrationCounter(self._edges, ignore_label=ignored)

    @cached_property
    def _checker(self) -> PerClass:
        return PerClass(ThresholdCounter([]), _CLASS_AXIS)

    def _read(self, preds: Data, target: Data, weights: Data | None) -> Batch:
        if self.task == MULTICLASS and (rows := self._on_device(preds, target, weights)):
            with suppress(BadValueError):  # the whole batch tells which value is bad
                batch = _in_float32(_TOP_CLASSES, *rows)
                batch.check()
                return batch
        batch = self._scores(preds, target, weights)
        labels, scores, weights = batch.arrays
        assert labels is not None
        if self.task == BINARY:
            if scores.dtype != np.float64:
                return batch
            batch.check()
            return _in_float32(self._rules, labels, scores, weights)
        self._check_classes(batch, labels)
        scores = to_numpy(scores)
        picks = scores.argmax(_CLASS_AXIS, keepdims=True)
        if scores.ndim == 2:  # a look-up is quicker than a second pass
            highest = scores[np.arange(len(scores)), picks[:, 0]][:, None]
        else:
            highest = scores.max(_CLASS_AXIS, keepdims=True)
        return _in_float32(_TOP_CLASSES, self._hits(to_numpy(labels), picks), highest, weights)

    def _check_classes(self, batch: Batch, labels: Array) -> None:
        """If no value at all is bad, there is no need to find out which rows are skipped."""
        is_plain = labels.dtype.kind in "iu" and labels.size and batch.arrays[2] is None
        if is_plain and labels.astype(np.uint64).max() < batch.classes:
            with suppress(_core.BadValue):
                return _core.check(None, batch.arrays[1], None, self._rules.core)
        return check_batch(self._checker, batch)

    def _hits(self, labels: Array, picks: Array) -> Array:
        if self.ignore_index is None:
            return np.asarray(picks == labels)
        return np.where(self._is_ignored(labels), np.uint8(IGNORED), picks == labels)

    def _on_device(self, preds: Data, target: Data, weights: Data | None) -> _Columns | None:
        """Each row's hit, highest probability and weight. A bad row's probability is NaN."""
        scores = device.large(preds)
        if scores is None or not scores.is_floating_point() or scores.shape[1:2] != (self.classes,):
            return None
        rows = scores.shape[:1] + scores.shape[2:]
        if any(getattr(x, "shape", None) != rows for x in (target, weights) if x is not None):
            return None
        softmax = partial(self._probabilities, class_axis=-1) if self.from_logits else None
        best = device_picks.top_probability(scores.movedim(_CLASS_AXIS, -1), softmax)
        *best, target, weights = device.fetch(*best, target, weights)
        picks, highest = (to_numpy(as_numbers(x, "preds"))[..., 0] for x in best)
        labels = to_numpy(as_numbers(target, "target"))
        is_class = np.isin(labels, np.arange(scores.shape[_CLASS_AXIS]))
        return self._hits(labels, picks), np.where(is_class, highest, np.nan), weights


def _in_float32(rules: Rules, labels: Array, scores: Array, weights: Data | None) -> Batch:
    if scores.dtype == np.float64:
        with np.errstate(over="ignore"):  # in rows that are skipped
            scores = scores.astype(np.float32)
    return rules.read(labels, scores, weights)

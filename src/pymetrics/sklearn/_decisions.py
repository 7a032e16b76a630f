"""True and predicted labels, counted: TP, FP and FN by class, or for multi-label rows by row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._inputs.arrays import Array, Data, Floats, to_numpy
from pymetrics._inputs.batch import TextLabelsError
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError
from pymetrics._inputs.foreign import Values
from pymetrics._inputs.options import Label
from pymetrics._results.confusion import Confusion
from pymetrics.sklearn import _indicators, _rows

_NOWHERE = -1


class Outcomes(NamedTuple):
    tp: Floats
    fp: Floats
    fn: Floats

    def pooled(self) -> Outcomes:
        return Outcomes(*(counts.sum(keepdims=True) for counts in self))

    def at(self, places: Array) -> Outcomes:
        """All 0 where a place is `_NOWHERE`."""
        return Outcomes(*(np.append(counts, 0)[places] for counts in self))


def _count(truth: Values, predicted: Values, weights: Array | None = None) -> Confusion:
    counter = ConfusionCounter()
    counter.update(truth, predicted, weights)
    return counter.counts()


def _places(classes: Sequence[Label], among: Sequence[Label]) -> Array:
    place_of = {label: place for place, label in enumerate(among)}
    return np.array([place_of.get(label, _NOWHERE) for label in classes], np.intp)


class SingleLabel:
    """One true and one predicted class in each row."""

    def __init__(
        self, truth: Values, predicted: Values, weights: Array | None, names: tuple[str, str]
    ) -> None:
        self.weights, self.names, self._values = weights, names, (truth, predicted)
        self._text = isinstance(truth, Categories)
        if self._text != isinstance(predicted, Categories):
            text, numbers = names if self._text else names[::-1]
            raise TextLabelsError(
                f"{names[0]} and {names[1]} must both be numbers or both be text, "
                f"but {text} is text and {numbers} is numbers"
            )
        # The counter skips rows of weight 0, which scikit-learn checks and takes classes from.
        skips_rows = weights is not None and not to_numpy(weights).all()
        try:
            self._all_rows = _count(truth, predicted, None if skips_rows else weights)
        except BadValueError as bad:
            name = names[bad.argument == "predictions"]
            raise BadValueError(name, bad.index, bad.value, bad.need) from None
        self.confusion = _count(truth, predicted, weights) if skips_rows else self._all_rows
        self.classes: list[Label] = list(self._all_rows.classes)

    def listed(self, labels: Data | None) -> list[Label]:
        """The classes that the `labels` option asks for."""
        if labels is None:
            return self.classes
        classes = _rows.read_class_list(labels)
        if classes and isinstance(classes[0], str) != self._text:
            raise TextLabelsError(
                f"labels must be {'text' if self._text else 'numbers'}, as {self.names[0]} is, "
                f"but has {classes[0]!r} at index 0"
            )
        return classes

    def true_classes(self) -> set[Label]:
        support = self._all_rows.support
        return {label for label, weight in zip(self.classes, support, strict=True) if weight}

    def as_given(self) -> list[Label]:
        """`classes` in the type of the rows: the counter makes no difference between 1 and 1.0."""
        truth, predicted = self._values
        if isinstance(truth, Categories) or isinstance(predicted, Categories):
            return self.classes
        sources = [truth] if self._all_rows.support.all() else [truth, predicted]
        kinds = {to_numpy(source[:0]).dtype.kind for source in sources}
        return list(map(float if "f" in kinds else bool if kinds == {"b"} else int, self.classes))

    def total(self) -> float:
        return float(self.confusion.support.sum())

    def count_dtype(self) -> type[np.generic]:
        """scikit-learn's counts are floats if weighted, and also if no prediction is right."""
        whole = self.weights is None and self.confusion.tp.any()
        return np.int64 if whole else np.float64

    def by_class(self, classes: list[Label]) -> Outcomes:
        outcomes = Outcomes(self.confusion.tp, self.confusion.fp, self.confusion.fn)
        if classes == self.classes and self.confusion is self._all_rows:
            return outcomes
        return outcomes.at(_places(classes, self.confusion.classes))

    def cells(self, classes: list[Label]) -> tuple[Array, Array, Floats]:
        """The rows, columns and weights of the filled cells in the matrix of these classes."""
        if not classes:
            raise ValueError("labels must list at least one class, but is empty")
        if classes != self.classes and self.true_classes().isdisjoint(classes):
            raise ValueError(f"labels must list at least one class that {self.names[0]} has")
        true, predicted, weights = self.confusion._pairs
        places = _places(self.confusion.classes, classes)
        rows, columns = places[true], places[predicted]
        kept = (rows != _NOWHERE) & (columns != _NOWHERE)
        return rows[kept], columns[kept], weights[kept]


class MultiLabel:
    """Two 0/1 matrices, whose classes are the numbers of their columns."""

    def __init__(
        self, truth: Any, predicted: Any, weights: Array | None, names: tuple[str, str]
    ) -> None:
        self.weights, self.rows = weights, int(truth.shape[0])
        self.classes: list[Label] = list(range(truth.shape[1]))
        self._indicators = _indicators.Indicators(truth, predicted, names)

    def listed(self, labels: Data | None) -> list[Label]:
        if labels is None:
            return self.classes
        classes = _rows.read_class_list(labels)
        for index, label in enumerate(classes):
            if isinstance(label, str) or not 0 <= label < len(self.classes):
                need = f"must be column numbers from 0 to {len(self.classes) - 1}"
                raise BadValueError("labels", (index,), label, need)
        return classes

    def as_given(self) -> list[Label]:
        return self.classes

    def total(self) -> float:
        return _rows.total_weight(self.weights, self.rows)

    def count_dtype(self) -> type[np.generic]:
        return np.int64 if self.weights is None else np.float64

    def by_class(self, classes: list[Label]) -> Outcomes:
        return Outcomes(*self._indicators.by_column(self.weights)).at(np.array(classes, np.intp))

    def by_row(self, classes: list[Label]) -> Outcomes:
        """Unweighted, since a row's weight cancels in each of its own ratios."""
        columns = None if classes == self.classes else np.array(classes, np.intp)
        return Outcomes(*self._indicators.by_row(columns))


Decisions = SingleLabel | MultiLabel


def _read_both(y_true: Data, y_pred: Data, names: tuple[str, str]) -> tuple[Any, Any]:
    truth, predicted = map(_indicators.read_labels_or_sparse, (y_true, y_pred), names)
    if truth.shape != predicted.shape:
        remedy = ""
        if len(truth.shape) != len(predicted.shape):
            remedy = "; give both as one class per row, or both as multi-label matrices"
        raise ValueError(
            f"{names[1]} must have {names[0]}'s shape {truth.shape}, but has {predicted.shape}"
            + remedy
        )
    return truth, predicted


def read(y_true: Data, y_pred: Data, sample_weight: Data | None) -> Decisions:
    names = "y_true", "y_pred"
    truth, predicted = _read_both(y_true, y_pred, names)
    weights = _rows.read_weights(sample_weight, truth.shape[0])
    return (SingleLabel if len(truth.shape) == 1 else MultiLabel)(truth, predicted, weights, names)


def read_single_label(
    y_true: Data,
    y_pred: Data,
    sample_weight: Data | None,
    names: tuple[str, str] = ("y_true", "y_pred"),
) -> SingleLabel:
    truth, predicted = _read_both(y_true, y_pred, names)
    _rows.require_one_label_per_row(truth, names[0])
    weights = _rows.read_weights(sample_weight, truth.shape[0], names[0])
    return SingleLabel(truth, predicted, weights, names)


def require_multilabel(decisions: Decisions, option: str) -> MultiLabel:
    if isinstance(decisions, SingleLabel):
        raise ValueError(f"{option} needs multi-label matrices, but y_true has one class per row")
    return decisions

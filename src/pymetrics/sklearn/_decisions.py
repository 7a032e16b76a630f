"""True and predicted labels, counted: TP, FP and FN by class, or for multi-label rows by row.

Multi-label matrices are dense, or SciPy's sparse ones, which are read without importing SciPy.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.direct import counts_by_class
from pymetrics._counters.per_class import PerClass
from pymetrics._inputs.arrays import Array, Data, Floats, to_numpy
from pymetrics._inputs.batch import TextLabelsError
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._inputs.foreign import Values
from pymetrics._inputs.options import Label
from pymetrics._results.confusion import Confusion
from pymetrics.sklearn import _rows

_NOWHERE = -1
_NEED = "is a multi-label matrix, so it must hold 0 and 1"


class Outcomes(NamedTuple):
    tp: Floats
    fp: Floats
    fn: Floats

    def pooled(self) -> Outcomes:
        return Outcomes(*(counts.sum(keepdims=True) for counts in self))

    def at(self, places: Array) -> Outcomes:
        """All 0 where a place is `_NOWHERE`."""
        return Outcomes(*(np.append(counts, 0)[places] for counts in self))


def _count(
    truth: Values, predicted: Values, weights: Array | None, classes: int | None = None
) -> Confusion:
    counter = ConfusionCounter(classes)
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


def _is_sparse(matrix: object) -> bool:
    return hasattr(type(matrix), "tocsr")


def _read_labels_or_sparse(labels: Any, name: str) -> Any:
    if not _is_sparse(labels):
        return _rows.read_labels(labels, name)
    if len(labels.shape) != 2 or labels.shape[1] < 2:
        raise TypeError(
            f"{name} may be sparse only as a multi-label matrix of two or more columns, "
            f"but has the shape {labels.shape}"
        )
    if not labels.shape[0]:
        raise ValueError(f"{name} must not be empty, but has the shape {labels.shape}")
    return labels


def _sparse_flags(matrix: Any, name: str) -> Any:
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    if (bad := (matrix.data != 0) & (matrix.data != 1)).any():
        (entry,), cells = first_index(bad), matrix.tocoo()
        index = int(cells.row[entry]), int(cells.col[entry])
        raise BadValueError(name, index, cells.data[entry].item(), _NEED)
    return matrix.astype(np.uint8)


def _flags(matrix: Any, name: str) -> Any:
    if _is_sparse(matrix):
        return _sparse_flags(matrix, name)
    if isinstance(matrix, Categories):
        raise BadValueError(name, (0, 0), matrix.values[matrix.codes[0, 0]], _NEED)
    matrix = to_numpy(matrix)
    try:
        _rows.RULES.read(matrix, np.broadcast_to(np.float32(0), matrix.shape)).check()
    except BadValueError as bad:
        raise BadValueError(name, bad.index, bad.value, _NEED) from None
    return matrix.astype(bool).view(np.uint8)


def _row_sums(flags: Any) -> Array:
    if _is_sparse(flags):
        return np.asarray(flags.sum(axis=1)).ravel()
    # Several times as fast as `sum` on short rows.
    return np.asarray(np.einsum("ij->i", flags, dtype=np.min_scalar_type(flags.shape[1])))


class MultiLabel:
    """Two 0/1 matrices, both sparse if either is. Their classes are the columns' numbers."""

    def __init__(
        self, truth: Any, predicted: Any, weights: Array | None, names: tuple[str, str]
    ) -> None:
        self.weights, self.rows = weights, int(truth.shape[0])
        self.classes: list[Label] = list(range(truth.shape[1]))
        both = list(map(_flags, (truth, predicted), names))
        sparse = next((type(matrix) for matrix in both if _is_sparse(matrix)), None)
        self._truth, self._predicted = map(sparse, both) if sparse else both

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
        places = np.array(classes, np.intp)
        if not _is_sparse(self._truth):
            counter = PerClass(ThresholdCounter([0.5]))
            counter.update(self._truth, self._predicted, self.weights)
            return Outcomes(*counts_by_class(counter)[:, :3, 0].T).at(places)
        # Each marked cell is counted as a row whose class is its column or none.
        cells, none = (self._truth + 2 * self._predicted).tocoo(), len(self.classes)
        confusion = _count(
            np.where(cells.data & 1, cells.col, none),
            np.where(cells.data & 2, cells.col, none),
            None if self.weights is None else self.weights[cells.row],
            none + 1,
        )
        return Outcomes(confusion.tp, confusion.fp, confusion.fn).at(places)

    def by_row(self, classes: list[Label]) -> Outcomes:
        """Unweighted, since a row's weight cancels in each of its own ratios."""
        truth, predicted = self._truth, self._predicted
        if classes != self.classes:
            columns = np.array(classes, np.intp)
            truth, predicted = truth[:, columns], predicted[:, columns]
        both = truth.multiply(predicted) if _is_sparse(truth) else truth & predicted
        sums = np.array([_row_sums(flags) for flags in (both, predicted, truth)], np.float64)
        sums[1:] -= sums[0]
        return Outcomes(*sums)


Decisions = SingleLabel | MultiLabel


def _read_both(y_true: Data, y_pred: Data, names: tuple[str, str]) -> tuple[Any, Any]:
    truth, predicted = map(_read_labels_or_sparse, (y_true, y_pred), names)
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

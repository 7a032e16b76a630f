"""Multi-label matrices of 0 and 1, dense or SciPy's sparse ones, read without importing SciPy."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.direct import counts_by_class
from pymetrics._counters.per_class import PerClass
from pymetrics._inputs.arrays import Array, Floats, to_numpy
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics.sklearn import _rows

_NEED = "is a multi-label matrix, so it must hold 0 and 1"


def _is_sparse(matrix: object) -> bool:
    return hasattr(type(matrix), "tocsr")


def read_labels_or_sparse(labels: Any, name: str) -> Any:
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


class Indicators:
    """True and predicted 0/1 matrices, which are both sparse if either is."""

    def __init__(self, truth: Any, predicted: Any, names: tuple[str, str]) -> None:
        both = list(map(_flags, (truth, predicted), names))
        sparse = next((type(matrix) for matrix in both if _is_sparse(matrix)), None)
        self._truth, self._predicted = map(sparse, both) if sparse else both

    def by_column(self, weights: Array | None) -> Floats:
        """TP, FP and FN."""
        if not _is_sparse(self._truth):
            counter = PerClass(ThresholdCounter([0.5]))
            counter.update(self._truth, self._predicted, weights)
            return counts_by_class(counter)[:, :3, 0].T
        # Each marked cell is counted as a row whose class is its column or none.
        cells, none = (self._truth + 2 * self._predicted).tocoo(), self._truth.shape[1]
        confusion = ConfusionCounter(none + 1)
        confusion.update(
            np.where(cells.data & 1, cells.col, none),
            np.where(cells.data & 2, cells.col, none),
            None if weights is None else weights[cells.row],
        )
        counts = confusion.counts()
        return np.array([counts.tp[:none], counts.fp[:none], counts.fn[:none]])

    def by_row(self, columns: Array | None) -> Floats:
        """TP, FP and FN among these columns, or all."""
        truth, predicted = self._truth, self._predicted
        if columns is not None:
            truth, predicted = truth[:, columns], predicted[:, columns]
        both = truth.multiply(predicted) if _is_sparse(truth) else truth & predicted
        sums = np.array([_row_sums(flags) for flags in (both, predicted, truth)], np.float64)
        sums[1:] -= sums[0]
        return sums


def _row_sums(flags: Any) -> Array:
    if _is_sparse(flags):
        return np.asarray(flags.sum(axis=1)).ravel()
    # Several times as fast as `sum` on short rows.
    return np.asarray(np.einsum("ij->i", flags, dtype=np.min_scalar_type(flags.shape[1])))

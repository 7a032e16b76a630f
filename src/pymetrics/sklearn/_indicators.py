"""Multi-label matrices of 0 and 1, dense or SciPy's sparse ones, read without importing SciPy."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics._inputs.arrays import Array, to_numpy
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics.sklearn import _rows

_TRUE, _PREDICTED = 1, 2
_NEED = "is a multi-label matrix, so it must hold 0 and 1"


def _is_sparse(matrix: Any) -> bool:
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
    flags = matrix != 0
    if matrix.dtype != bool and (bad := matrix != flags).any():
        index = first_index(bad)
        raise BadValueError(name, index, matrix[index].item(), _NEED)
    return flags.view(np.uint8)


def overlay(truth: Any, predicted: Any, names: tuple[str, str]) -> Any:
    """One matrix with a bit for each of the two, which is sparse if either is."""
    truth, predicted = map(_flags, (truth, predicted), names)
    if sparse := [type(matrix) for matrix in (truth, predicted) if _is_sparse(matrix)]:
        truth, predicted = sparse[0](truth), sparse[0](predicted)
    return truth * _TRUE + predicted * _PREDICTED


def marked(overlay: Any) -> tuple[tuple[Array, Array], Array, Array]:
    """The rows and columns of the cells that are true or predicted, and which they are."""
    if _is_sparse(overlay):
        entries = overlay.tocoo()
        rows, columns, bits = entries.row, entries.col, entries.data
    else:
        flat = np.flatnonzero(overlay != 0)
        (rows, columns), bits = np.divmod(flat, overlay.shape[1]), overlay.ravel()[flat]
    return (rows, columns), bits & _TRUE, bits & _PREDICTED

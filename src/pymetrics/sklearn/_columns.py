"""Which class each column of a matrix of scores stands for."""

from __future__ import annotations

from pymetrics._inputs.arrays import Array, Data
from pymetrics._inputs.faults import first_index
from pymetrics._inputs.options import Label
from pymetrics.sklearn import _rows
from pymetrics.sklearn._target import Target


def require_columns(
    scores: Array, columns: int, source: str, remedy: str = "", name: str = "y_score"
) -> None:
    if scores.shape[1:] != (columns,):
        raise ValueError(
            f"{name} must have a column for each of the {columns} {source}, "
            f"but has the shape {scores.shape}{remedy}"
        )


def classes_of_columns(
    target: Target,
    scores: Array,
    labels: Data | None,
    name: str = "y_score",
    vector_is_two: bool = False,
) -> list[Label]:
    """The target's classes, or `labels`. With `vector_is_two`, one score serves two classes."""
    classes = target.classes if labels is None else _rows.read_class_list(labels)
    if labels is not None and len(set(classes)) != len(classes):
        raise ValueError(f"labels must list each class once, but is {classes}")
    if labels is not None and classes != sorted(classes):
        raise ValueError(f"labels must ascend, as {name}'s columns do, but is {classes}")
    if vector_is_two and len(classes) < 2:
        raise ValueError(
            f"{'y_true' if labels is None else 'labels'} must have at least two classes, "
            f"but has {classes}; list all classes in labels"
        )
    if not (vector_is_two and scores.ndim == 1 and len(classes) == 2):
        may_lack = labels is None and scores.ndim == 2
        remedy = "; if y_true lacks some classes, list them all in labels" if may_lack else ""
        source = "classes in y_true" if labels is None else "classes in labels"
        require_columns(scores, len(classes), source, remedy, name)
    if unlisted := sorted(set(target.classes) - set(classes)):
        (row,) = first_index(target.equals(unlisted[0]))
        raise ValueError(
            f"labels must list every class in y_true, but lacks {unlisted[0]!r}, "
            f"which y_true has at index {row}"
        )
    return classes

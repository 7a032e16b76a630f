"""scikit-learn's label rules: a target's classes, its task, and each class's column of scores."""

from __future__ import annotations

import numpy as np

from pymetrics._inputs.arrays import Array, Data, to_numpy
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import first_index
from pymetrics._inputs.foreign import Values
from pymetrics._inputs.keys import Keys, index_keys
from pymetrics._inputs.options import Label
from pymetrics.sklearn import _rows

PosLabel = Label | bool | None


def _distinct(ids: Array) -> list[Label]:
    return list(index_keys(Keys(ids, None)).keys)


def listing(classes: list[Label]) -> str:
    return ", ".join(map(repr, classes[:6])) + (", ..." if len(classes) > 6 else "")


class Target:
    """Labels with their sorted `classes`."""

    def __init__(self, values: Values) -> None:
        self.shape = values.shape
        self._id_of: dict[Label, Label]
        if isinstance(values, Categories):
            # Equal texts may have different codes, and some codes no rows.
            code_of = {text: code for code, text in enumerate(values.values)}
            self._ids = values.codes
            if len(code_of) < len(values.values):
                self._ids = values.look_up([code_of[text] for text in values.values])
            self._id_of = {values.values[int(code)]: code for code in _distinct(self._ids)}
        else:
            self._ids = _rows.whole_numbers(to_numpy(values), "y_true")
            self._id_of = {label: label for label in _distinct(self._ids)}
        self.classes = sorted(self._id_of)
        self.multilabel = len(self.shape) == 2
        self.multiclass = len(self.classes) > 2
        if self.multilabel and (self.multiclass or isinstance(values, Categories)):
            raise ValueError(
                f"y_true of shape {self.shape} must be a multi-label matrix of 0 and 1, "
                f"but holds {self.listing()}"
            )

    def listing(self) -> str:
        return listing(self.classes)

    def equals(self, label: Label) -> Array:
        if label not in self._id_of:
            return np.zeros(self.shape, bool)
        return np.asarray(self._ids == self._id_of[label])

    def places(self, classes: list[Label]) -> Array:
        """Each row's place in `classes`, which must include the target's own."""
        place_of = {label: place for place, label in enumerate(classes)}
        place_of_id = {class_id: place_of[label] for label, class_id in self._id_of.items()}
        codes, table, ids = index_keys(Keys(self._ids, None))
        places = np.array([place_of_id[class_id] for class_id in ids], np.intp)
        if table is not None:  # which the low 16 bits index
            codes = table.take(codes.astype(np.uint16))
        return np.asarray(places.take(codes))

    def require_indicators(self) -> None:
        if not self.positive_is_one():
            raise ValueError(f"a multi-label y_true must hold 0 and 1, not {self.listing()}")

    def positive_is_one(self) -> bool:
        """Whether the labels are those for which no positive class need be named."""
        return set(self.classes) <= {0, 1} or set(self.classes) <= {-1, 1}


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

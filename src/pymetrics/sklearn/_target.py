"""scikit-learn's label rules: which classes a target has, and what kind of task that makes it."""

from __future__ import annotations

import numpy as np

from pymetrics._inputs.arrays import Array, to_numpy
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._inputs.foreign import Values
from pymetrics._inputs.keys import Keys, index_keys
from pymetrics._inputs.options import Label

PosLabel = Label | bool | None


def whole_numbers(values: Array, name: str) -> Array:
    if values.dtype.kind != "f":
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (bad := whole != values).any():
        index = first_index(bad)
        need = "must hold classes, which are whole numbers or text"
        raise BadValueError(name, index, float(str(values[index])), need)
    return whole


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
            self._ids = whole_numbers(to_numpy(values), "y_true")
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

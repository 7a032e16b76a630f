"""Labels, scores and weights as the kernel takes them, and its refusals as clear errors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._inputs import device, options, shapes
from pymetrics._inputs.arrays import KERNEL_DTYPES, Array, Data, as_numbers, as_values, to_numpy
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.device_counts import count_buckets
from pymetrics._inputs.faults import BadValueError, unravel
from pymetrics._inputs.foreign import BFLOAT16
from pymetrics._inputs.options import Label
from pymetrics._runtime.caching import cached_property

T = TypeVar("T")

IGNORED = 2  # beside 0 and 1, in labels that Python has encoded; the kernel's kIgnored
_WAYS_OUT = (
    "pass positive_label=v to make v positive and all other labels negative, "
    "or ignore_label=v to skip the rows labelled v"
)
NEEDS = {
    "binary": "must be bool or 0/1",
    "match": "must not be NaN",
    "truthy": "must not be NaN",
    "class id": "must be whole numbers from 0 to {last_class}",
    "number": "must not be NaN",
    "finite": "must be finite",
    "whole": "must be whole numbers",
    "unit interval": "must lie in [0, 1]",
    "weight": "must lie in [0, 1e100]",
}


class TextLabelsError(TypeError, ValueError):
    """Text is both the wrong kind of label and a value other than 0 or 1."""


class Rules:
    """What labels and scores may be, and what errors call them.

    `casts` is for the TF-style functions, which have no options for labels. With `repeats`, each
    weight is a uint32 that stands for that many unweighted rows.
    """

    def __init__(
        self,
        label_mode: str = "binary",
        score_mode: str = "finite",
        positive: Label | None = None,
        ignore: Label | None = None,
        names: tuple[str, str] = ("labels", "scores"),
        casts: bool = False,
        repeats: bool = False,
    ) -> None:
        self.casts, self.repeats = casts, repeats
        self.label_mode, self.score_mode, self.names = label_mode, score_mode, names
        self.positive, self.ignore = positive, ignore
        self.text = isinstance(positive, str) or isinstance(ignore, str)
        self.fractional = isinstance(positive, float) or isinstance(ignore, float)
        self._takes_any_numbers = not (self.text or self.fractional)
        if self.text:
            self.core = _core.Rules("binary", score_mode, None, IGNORED)
        else:
            self.core = _core.Rules(label_mode, score_mode, positive, ignore)
        if repeats:
            self.core = self.core.repeated()

    @staticmethod
    def for_labels(positive_label: object, ignore_label: object) -> Rules:
        if positive_label is None and ignore_label is None:
            return _PLAIN
        positive = options.label(positive_label, "positive_label")
        ignore = options.label(ignore_label, "ignore_label")
        if positive == ignore:
            raise ValueError(
                f"positive_label and ignore_label must differ, but both are {ignore!r}"
            )
        if None not in (positive, ignore) and isinstance(positive, str) != isinstance(ignore, str):
            raise TypeError("positive_label and ignore_label must both be numbers or both be text")
        return Rules("binary" if positive is None else "match", "finite", positive, ignore)

    def with_scores(self, score_mode: str, name: str) -> Rules:
        return Rules(self.label_mode, score_mode, self.positive, self.ignore, (self.names[0], name))

    @cached_property
    def for_class_ids(self) -> Rules:
        return Rules("class id", self.score_mode, ignore=self.ignore, names=self.names)

    def read_labels(self, labels: Data) -> Array:
        if type(labels) is np.ndarray and labels.dtype in KERNEL_DTYPES and self._takes_any_numbers:
            return labels
        values = (as_numbers if self.casts else as_values)(labels, self.names[0])
        option = "ignore_label" if self.positive is None else "positive_label"
        given = self.ignore if self.positive is None else self.positive
        if not isinstance(values, Categories):
            if self.fractional and values.dtype in (np.float16, BFLOAT16):
                raise ValueError("labels must be float32 or wider to match a label with a fraction")
            if self.text and values.size:
                raise TypeError(f"{option} is the text {given!r}, but the labels are numbers")
            return values
        if isinstance(self.positive, str):
            ignored = {self.ignore: IGNORED} if isinstance(self.ignore, str) else {}
            return values.marked({self.positive: 1, **ignored})
        example = values.values[values.codes.flat[0]]
        if given is not None and not self.text:
            raise TypeError(f"{option} is the number {given}, but the labels are text: {example!r}")
        raise TextLabelsError(
            f"{self.names[0]} must be bool or 0/1, but holds text such as {example!r}; {_WAYS_OUT}"
        )

    def read(
        self,
        labels: Data,
        scores: Data,
        weights: Data | None = None,
        at: _core.Thresholds | None = None,
    ) -> Batch:
        """Convert and check shapes. Values are checked as the kernel reads them.

        Whoever only counts the rows `at` thresholds can say so, and may get a shrunk batch.
        """
        if type(scores) is not np.ndarray and (shrunk := self.shrunk(labels, scores, weights, at)):
            return shrunk
        labels, scores = self.read_labels(labels), as_numbers(scores, self.names[1])
        weights = None if weights is None else as_numbers(weights, "weights")
        given = labels, scores, weights
        if labels.shape != scores.shape:
            labels, scores = shapes.match(labels, scores, self.names)
        if weights is not None:
            weights = shapes.broadcast(weights, scores.shape, "weights")
        return Batch(self, (labels, scores, weights), given)

    def shrunk(
        self,
        labels: Any,
        scores: Any,
        weights: Data | None,
        at: _core.Thresholds | None,
        class_axis: int | None = None,
    ) -> Batch | None:
        """A small batch with the same counts `at` the thresholds, if a device can make one."""
        if at is None or weights is not None or (scores := device.large(scores)) is None:
            return None
        if not self._takes_any_numbers or (labels := device.on(scores.device, labels)) is None:
            return None
        shape, axis = scores.shape, -1
        if class_axis is None:
            fits = shape in (labels.shape, (*labels.shape, 1)) or labels.shape == (*shape, 1)
        elif fits := -len(shape) <= class_axis < len(shape) > 1:
            axis = class_axis % len(shape)
            if labels.shape != shape:
                rows, shape = shapes.of_rows(shape, axis)
                fits = labels.shape in (rows, shape) and shape != scores.shape
                fits = fits and self.positive is None
        if not fits or not shape:
            return None
        arrays = count_buckets(
            labels.reshape(shape), scores, at, self.score_mode, self.positive, self.ignore, axis
        )
        return arrays and Batch(Rules(repeats=True), arrays, arrays, -1 if axis < 0 else 0)


_PLAIN = Rules()


def value_at(array: Array, given: Array, row: tuple[int, ...]) -> tuple[tuple[int, ...], Any]:
    """What `array` holds for a row of the batch, and where that stands in the caller's shape."""
    flat_index = 0
    for size, index in zip(array.shape, row, strict=False):
        flat_index = flat_index * size + min(index, size - 1)
    element = to_numpy(array.flat[flat_index : flat_index + 1])[0]
    # By way of text, so that float32 1.1 does not show as 1.100000023841858.
    value = float(str(element)) if element.dtype.kind == "f" else element.item()
    return unravel(flat_index, given.shape), value


Arrays = tuple[Array | None, Array, Array | None]


class Batch:
    """`arrays` have one rank; `given` holds the same values in the shapes the caller knows."""

    __slots__ = ("arrays", "class_axis", "given", "rules")

    def __init__(
        self, rules: Rules, arrays: Arrays, given: Arrays | None = None, class_axis: int = -1
    ) -> None:
        self.rules, self.arrays, self.class_axis = rules, arrays, class_axis
        self.given = given or arrays

    @property
    def size(self) -> int:
        return self.arrays[1].size

    @property
    def classes(self) -> int:
        return self.arrays[1].shape[self.class_axis] if self.class_axis >= 0 else 1

    @property
    def row_shape(self) -> tuple[int, ...]:
        """With one place for all the classes of a row."""
        shape = self.arrays[1].shape
        return tuple(1 if axis == self.class_axis else size for axis, size in enumerate(shape))

    def fit(self, array: Array, name: str) -> Array:
        """An array such as the rows' keys, broadcast like the weights."""
        return shapes.broadcast(array, self.arrays[1].shape, name, self.class_axis)

    def run(self, kernel: Callable[..., T], *more: object) -> T:
        """Call kernel(labels, scores, weights, rules, *more)."""
        labels, scores, weights = self.arrays
        try:
            return kernel(labels, scores, weights, self.rules.core, *more)
        except _core.BadValue as bad:
            raise self._explain(*bad.args) from None

    def check(self) -> None:
        self.run(_core.check)

    def under(self, rules: Rules) -> Batch:
        return Batch(rules, self.arrays, self.given, self.class_axis)

    def _explain(self, place: int, row: int) -> BadValueError:
        array, given = self.arrays[place], self.given[place]
        assert array is not None and given is not None
        index, value = value_at(array, given, unravel(row, self.arrays[1].shape))

        mode = (self.rules.label_mode, self.rules.score_mode, "weight")[place]
        need, remedy = NEEDS[mode].format(last_class=self.classes - 1), ""
        if mode in ("number", "finite", "whole") and math.isfinite(value) and abs(value) > 2**53:
            need = "must hold no integer beyond 2**53"
        elif mode == "binary" and math.isnan(value):
            need = NEEDS["truthy"]
        elif mode == "binary":
            remedy = _WAYS_OUT
        elif mode == "unit interval" and math.isfinite(value):
            remedy = (
                "apply a sigmoid to logits first, or use pymetrics.count, which takes any scores"
            )
        name = (*self.rules.names, "weights")[place]
        return BadValueError(name, index, value, need, remedy)

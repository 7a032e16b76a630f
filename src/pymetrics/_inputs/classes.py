"""Batches whose scores have a class axis."""

from __future__ import annotations

from pymetrics import _core
from pymetrics._inputs import shapes
from pymetrics._inputs.arrays import Data, as_numbers, as_values
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.categories import Categories


def resolve_class_axis(class_axis: int | None, shape: tuple[int, ...], name: str) -> int:
    """Counted from the front."""
    if class_axis is None and len(shape) != 2:
        raise ValueError(
            f"class_axis may be left out only for scores of shape (rows, classes), "
            f"but {name} has the shape {shape}"
        )
    axis = 1 if class_axis is None else class_axis
    if not -len(shape) <= axis < len(shape):
        raise ValueError(f"class_axis is {axis}, but {name} has the shape {shape}")
    if shape[axis] == 0:
        raise ValueError(f"{name} must have at least one class, but has the shape {shape}")
    return axis % len(shape)


def read_class_batch(
    rules: Rules,
    labels: Data,
    scores: Data,
    weights: Data | None,
    class_axis: int | None,
    at: _core.Thresholds | None = None,
) -> Batch:
    """`at` is as for `Rules.read`."""
    if at is not None and (class_axis is not None or getattr(scores, "ndim", 0) == 2):
        axis = 1 if class_axis is None else class_axis
        if shrunk := rules.shrunk(labels, scores, weights, at, axis):
            return shrunk
    labels, scores = as_values(labels, "labels"), as_numbers(scores, rules.names[1])
    if isinstance(labels, Categories) and labels.shape[: scores.ndim] != scores.shape:
        raise TypeError("labels must be class ids, which number the scores' classes, not text")
    labels = rules.read_labels(labels)
    weights = None if weights is None else as_numbers(weights, "weights")
    given, shape = (labels, scores, weights), scores.shape
    axis = resolve_class_axis(class_axis, shape, rules.names[1])
    without, with_one = shapes.of_rows(shape, axis)
    if labels.shape in (shape, (*shape, 1)):
        labels = labels.reshape(shape)
    elif labels.shape in (without, with_one):
        if rules.positive is not None or rules.text:
            raise ValueError(
                f"labels of shape {labels.shape} are class ids, which take neither "
                f"positive_label nor text; multi-label rows need the scores' shape {shape}"
            )
        labels = labels.reshape(with_one)
        rules = rules.for_class_ids
    else:
        raise ValueError(
            f"labels must have the scores' shape {shape}, or be class ids of shape {without} "
            f"or {with_one}, but has the shape {labels.shape}"
        )
    if weights is not None:
        weights = shapes.broadcast(weights, shape, "weights", new_axis=axis)
    return Batch(rules, (labels, scores, weights), given, axis)

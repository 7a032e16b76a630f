"""TensorFlow's rules for matching shapes. Results are views that differ only by axes of size 1."""

from __future__ import annotations

import numpy as np

from pymetrics._inputs.arrays import Array


def match(a: Array, b: Array, names: tuple[str, str]) -> tuple[Array, Array]:
    """Drop a last axis of size 1 from whichever has one axis more; the shapes must then agree."""
    shapes = a.shape, b.shape
    if a.shape == (*b.shape, 1):
        a = a[..., 0]
    elif b.shape == (*a.shape, 1):
        b = b[..., 0]
    if a.shape != b.shape:
        raise ValueError(
            f"{names[0]} and {names[1]} must have the same shape, apart from one last axis of "
            f"size 1, but have {shapes[0]} and {shapes[1]}"
        )
    return a, b


def of_rows(shape: tuple[int, ...], axis: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shapes that class ids may have: without the class `axis`, and with a size of 1 there."""
    return shape[:axis] + shape[axis + 1 :], (*shape[:axis], 1, *shape[axis + 1 :])


def fits(array: Array, shape: tuple[int, ...]) -> bool:
    return array.ndim == 0 or (
        array.ndim == len(shape)
        and all(length in (1, size) for length, size in zip(array.shape, shape, strict=True))
    )


def broadcast(array: Array, shape: tuple[int, ...], name: str, new_axis: int = -1) -> Array:
    """Give weights or keys the data's rank. They gain `new_axis` if they have one axis less."""
    if array.shape == shape:
        return array
    fitted = array
    if array.ndim == len(shape) + 1 and array.shape[-1] == 1:
        fitted = array[..., 0]
    elif array.ndim == len(shape) - 1 > 0:
        fitted = np.expand_dims(array, new_axis)
    if not fits(fitted, shape):
        where = "last" if new_axis == -1 else "class"
        raise ValueError(
            f"{name} of shape {array.shape} cannot be broadcast to the data's shape {shape}: "
            f"give a scalar, or axes that each equal the data's or are 1 "
            f"(with one axis less than the data, they gain the {where} axis)"
        )
    return fitted

"""Unweighted rows that the kernel would count alike, counted on the device.

Each function returns one row for each kind, with the number of times that it occurs. It returns
None if the batch holds a bad value, or if there are too many kinds to gain anything.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pymetrics import _core
from pymetrics._inputs import device
from pymetrics._inputs.arrays import Array, as_numbers
from pymetrics._inputs.device import torch

if TYPE_CHECKING:
    from torch import Tensor

Repeated = tuple[Array, Array, Array]  # labels, scores or predictions, and repeats, of one shape

_ROWS_PER_KIND = 4  # with fewer, the counts are about as large as the rows
_MAX_KINDS = 1 << 23
_MAX_ROWS = 2**31 - 1  # counts are int32
# Adding to one count goes row by row. So a small table has copies, among which the rows take turns.
_MAX_COPIES, _COPIED_SIZE = 1024, 1 << 18


def count_buckets(
    labels: Tensor,
    scores: Tensor,
    thresholds: _core.Thresholds,
    score_mode: str,
    positive: Any,
    ignore: Any,
    class_axis: int = -1,
) -> Repeated | None:
    """Rows by class, label and bucket, in arrays with these three axes.

    Labels have the scores' shape, or are class ids with a `class_axis` of size 1.
    """
    are_decisions = score_mode == "binary" or not scores.is_floating_point()
    if are_decisions:
        edges = np.arange(-1, 2)
    else:
        edges = thresholds.edges(scores.itemsize == 8, score_mode == "unit interval")
    classes = scores.shape[class_axis] if class_axis >= 0 else 1
    buckets = len(edges) + 1  # the first and the last are for bad scores
    kinds = classes * 2 * buckets
    if not _is_worth_counting(kinds, scores.numel()):
        return None
    sent = None if are_decisions else device.send(edges, scores.device)
    if class_axis >= 0:
        class_ids = torch().arange(classes, dtype=torch().int32, device=scores.device)
        class_ids = class_ids.view(-1, *[1] * (scores.ndim - class_axis - 1))

    def places_of(labels: Tensor, scores: Tensor) -> Tensor:
        if are_decisions:
            decisions, is_bad = _as_ids(scores, 2)
            places = _marked(decisions.int() + 1, is_bad, 0)
        else:
            ordered = _widened(scores).nan_to_num(math.inf, math.inf, -math.inf).contiguous()
            places = torch().searchsorted(sent, ordered, out_int32=True)
        if labels.shape != scores.shape:
            ids, is_bad = _as_ids(labels, classes)
            is_positive = ids == class_ids
        elif positive is None:
            is_positive, is_bad = _as_ids(labels, 2)
        else:
            is_positive = _equal(labels, positive)
            is_bad = labels.isnan() if labels.is_floating_point() else None
        if is_positive is not None:
            places.add_(is_positive, alpha=buckets)
        if class_axis >= 0:
            places.add_(class_ids, alpha=2 * buckets)
        return _marked(_marked(places, is_bad, 0), _equal(labels, ignore), kinds)

    counts = _count(places_of, labels, scores, class_axis, kinds + 1)
    counts = counts[:kinds].reshape(classes, 2, buckets)
    if counts[..., 0].any() or counts[..., -1].any():
        return None
    repeats = counts[..., 1:-1]
    is_positive = np.broadcast_to(np.array([[False], [True]]), repeats.shape)
    return is_positive, np.broadcast_to(edges[1:], repeats.shape), repeats


def count_pairs(
    labels: Tensor, predictions: Tensor, classes: int, ignore: int | None
) -> Repeated | None:
    """Rows by true and predicted class, in flat arrays. Both are below `classes`."""
    kinds = classes * classes
    if not _is_worth_counting(kinds, labels.numel()):
        return None

    def places_of(labels: Tensor, predictions: Tensor) -> Tensor:
        (truth, bad_truth), (picks, bad_pick) = (_as_ids(x, classes) for x in (labels, predictions))
        places = picks.to(torch().int32, copy=picks is predictions).add_(truth, alpha=classes)
        places = _marked(_marked(places, bad_truth, kinds), bad_pick, kinds)
        return _marked(places, _equal(labels, ignore), kinds + 1)

    counts = _count(places_of, labels, predictions, -1, kinds + 2)
    if counts[kinds]:
        return None
    # Keeps the first pair anyway, since an empty batch would skip the checks of the counter.
    occurring = np.append(0, np.flatnonzero(counts[1:kinds]) + 1)
    truth, picks = np.divmod(occurring, classes)
    if labels.dtype == predictions.dtype == torch().bool:
        return truth.astype(bool), picks.astype(bool), counts[occurring]
    return truth, picks, counts[occurring]


def count_matches(labels: Any, predictions: Any) -> Repeated | None:
    """Rows labelled by whether two integers are equal, all with the score 0."""
    if (predictions := device.large(predictions)) is None:
        return None
    labels = device.on(predictions.device, labels)
    if labels is None or labels.shape != predictions.shape:
        return None
    has_floats = labels.is_floating_point() or predictions.is_floating_point()
    if has_floats or not _is_worth_counting(2, labels.numel()):
        return None
    counts = _count(lambda a, b: (a == b).int(), labels, predictions, -1, 2)
    return np.array([False, True]), np.zeros(2, np.float32), counts


def _is_worth_counting(kinds: int, rows: int) -> bool:
    return kinds <= _MAX_KINDS and kinds * _ROWS_PER_KIND <= rows <= _MAX_ROWS


def _count(
    places_of: Callable[[Tensor, Tensor], Tensor],
    labels: Tensor,
    values: Tensor,
    class_axis: int,
    size: int,
) -> Array:
    """How often each int32 place below `size` occurs. `torch.bincount` would wait twice."""
    as_counts = {"dtype": torch().int32, "device": values.device}
    copies = max(1, min(_MAX_COPIES, _COPIED_SIZE // size))
    table = torch().zeros(copies * size, **as_counts)
    starts, one = torch().arange(0, copies * size, size, **as_counts), torch().ones(1, **as_counts)
    axis, length = device.cut_axis(values.shape, values.numel(), class_axis)
    for piece in device.pieces([labels, values], axis, length):
        places = places_of(*piece).reshape(-1)
        places[: len(places) - len(places) % copies].view(-1, copies).add_(starts)
        table.index_add_(0, places, one.expand(len(places)))
    (counts,) = device.fetch(table.view(copies, size).sum(0, dtype=torch().int32))
    return as_numbers(counts, "counts").view(np.uint32)


def _widened(values: Tensor) -> Tensor:
    """The kernel compares 16-bit floats as float32."""
    return values.float() if values.itemsize < 4 else values


def _as_ids(values: Tensor, count: int) -> tuple[Tensor, Tensor | None]:
    """Integers from 0 up to `count`, and flags for the values that are none of those."""
    if values.dtype == torch().bool:
        return values, None if count > 1 else values
    if values.is_floating_point():
        values = _widened(values)
        ids = values.nan_to_num().clamp_(0, count - 1).int()
    else:
        ids = values.clamp(0, min(count - 1, torch().iinfo(values.dtype).max))
    return ids, ids != values


def _equal(labels: Tensor, label: int | None) -> Tensor | None:
    """None if no label can be equal. Torch would wrap a number that the dtype cannot hold."""
    if label is None:
        return None
    if labels.is_floating_point():
        return _widened(labels) == float(label)
    if labels.dtype == torch().bool:
        return labels == bool(label) if label in (0, 1) else None
    limits = torch().iinfo(labels.dtype)
    return labels == label if limits.min <= label <= limits.max else None


def _marked(places: Tensor, flags: Tensor | None, place: int) -> Tensor:
    return places if flags is None else places.masked_fill_(flags, place)

"""Counters from old pickles of the TF-style functions, which hold bare sums and no saved state."""

from __future__ import annotations

import math
import sys

import numpy as np

from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.saved.format import Saved, pack
from pymetrics._counters.state import read_saved
from pymetrics._inputs.arrays import Array


def confusion_from_1(
    dumped: tuple[int, int, dict[str, Array]], like: ConfusionCounter, hits_only: bool
) -> ConfusionCounter:
    """The dense state of `mean_iou` or `mean_per_class_accuracy`, as a counter like `like`.

    With `hits_only`, each class had its misses and its hits; a miss becomes a wrong one of 0 and 1.
    """
    low, limbs, arrays = dumped
    classes = len(arrays["rows"])
    sums = arrays["limbs"].reshape(classes, -1, limbs)
    truth, column = np.nonzero(sums.any(axis=2))
    prediction = np.where(column, truth, truth == 0) if hits_only else column
    order = np.lexsort((prediction, truth))
    sparse = {
        "rows": arrays["rows"].sum(keepdims=True),
        "sizes": np.array([len(order)], np.uint64),
        "limbs": sums[truth, column][order].ravel(),
        "pairs": np.stack([truth, prediction], axis=1)[order].ravel().astype(np.uint64),
    }
    seen = {"found": ["numbers", 0]} if hits_only and len(order) else {}
    empty = like.empty()._dump()
    saved = Saved(empty.kind, empty.meta | {"window": [low, limbs], **seen}, sparse)
    return read_saved(pack(saved), ConfusionCounter._restore)


def mean_from_2(total: int, weight: int) -> MeanCounter:
    """Pickles of formats 1 and 2 hold two multiples of 2^-3400, and no number of rows."""
    low, limbs = -34, 57  # the widest window of a mean
    rows = math.ceil(weight / (int(1e100) << 3400)) or int(weight > 0)
    size = min(abs(total), weight * int(sys.float_info.max))  # each batch's sums were rounded
    sums = weight, size if total > 0 else 0, size if total < 0 else 0, 0, 0
    data = b"".join((value >> 3400 + 64 * low).to_bytes(8 * limbs, "little") for value in sums)
    arrays = {"rows": np.array([rows], np.uint64), "limbs": np.frombuffer(data, np.uint64)}
    counter = MeanCounter()
    counter._core.restore(low, limbs, arrays)
    return counter

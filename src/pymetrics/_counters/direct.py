"""What the fronts ask of a counter beyond its public methods.

They read batches by another library's rules, and want results without a `Counts` for each class.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import CountsCounter, CurveCounter, ThresholdCounter
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.plain import Counter, R
from pymetrics._counters.streaming import Streaming
from pymetrics._counters.wrapper import Key, Keyed, Wrapper
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import Batch
from pymetrics._inputs.predictions import PredictedBatch


class Wrapping(NamedTuple):
    """What a counter is made of, however it is wrapped."""

    innermost: type[Counter]
    sources: tuple[str, ...]  # which say what metrics its counts have
    by_class: bool


def layout_of(counter: Streaming) -> Wrapping:
    assert isinstance(counter, Counter | Wrapper)
    return Wrapping(type(counter._plain), counter._plain._sources, counter._by_class)


def device_thresholds(counter: CountsCounter | PerClass) -> _core.Thresholds | None:
    """The `at` of `Rules.read`: counts at these are all that the counter needs from a device."""
    return counter._prepared


def add_batch(counter: Counter | PerClass, batch: Batch | PredictedBatch) -> None:
    """Like `update`, for a batch that the caller has read under its own rules."""
    counter._add(batch)  # type: ignore[arg-type]  # only a ConfusionCounter takes a PredictedBatch


def try_usual_classes(
    counter: ConfusionCounter, labels: Array | None, predictions: Array | None
) -> bool:
    """The short way of `update`, for what `in_place` gives. If False, nothing was counted."""
    return counter._try_usual(labels, predictions)


def check_batch(counter: PerClass | ConfusionCounter, batch: Batch | PredictedBatch) -> None:
    """Raise what `add_batch` would, and count nothing."""
    plain = counter._plain
    plain._count(plain._new_core(1 if plain is counter else 0), batch)


def _curves(counter: CurveCounter | PerClass) -> _core.CurveState:
    assert isinstance(counter._core, _core.CurveState)
    return counter._core


def points_by_class(counter: CurveCounter | PerClass) -> Iterator[Floats]:
    """For each class, five rows: its ascending scores and one above, then tp, fp, fn and tn.

    Each is made when it is asked for, so that the next can use the same memory.
    """
    for group in range(counter._core.groups):
        with counter._lock:
            points = _curves(counter).points(group, True)[0]
        yield points


def counts_by_class(counter: ThresholdCounter | PerClass) -> Floats:
    """By class, then tp, fp, fn and tn, then threshold. An empty `PerClass` has no classes."""
    with counter._lock:
        assert isinstance(counter._core, _core.ThresholdState)
        return counter._core.counts_of(np.arange(counter._core.groups, dtype=np.uint32))


def areas_by_class(counter: CurveCounter | PerClass, is_roc: bool) -> Floats:
    """Two rows: each class's ROC AUC or average precision, and the weight of its positives."""
    with counter._lock:
        return _curves(counter).areas(is_roc)[:2]


def pool(counter: Keyed[Key, R]) -> Counter | Wrapper:
    """Its template with the rows of all its classes or groups, as for a micro average."""
    return counter._pooled()

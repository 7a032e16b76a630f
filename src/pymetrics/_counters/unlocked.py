"""Counting and reading for a counter's only owner, who holds a lock of its own around each call.

The TF-style functions read a result after every batch. For a small one, taking the counter's lock
and making a result object would cost more than the counting.
"""

from __future__ import annotations

from collections.abc import Sequence

from pymetrics import _core
from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.pairs import SeenClasses
from pymetrics._counters.plain import BatchCounter
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.predictions import PredictedBatch
from pymetrics._results.confusion import zero_matrix

_CLASS_IDS = _core.Rules("true class", "class id", None, None)


def count(counter: BatchCounter, batch: Batch) -> None:
    batch.run(counter._core.update)


def try_count(counter: BatchCounter, arrays: Sequence[Array | None], rules: Rules) -> bool:
    """False, with nothing counted, if a value breaks the rules. The caller finds out which."""
    try:
        counter._core.update(*arrays, rules.core)
    except _core.BadValue:
        return False
    return True


def count_classes(counter: ConfusionCounter, batch: PredictedBatch) -> None:
    counter._count(counter._core, batch)


def try_count_ids(
    counter: ConfusionCounter, labels: Array, predictions: Array, classes: int
) -> bool:
    """Like `try_count`, for the unweighted ids of a counter that was given this many classes."""
    try:
        counter._core.pairs.update(
            labels, predictions, None, _CLASS_IDS, classes, None, None, None, (), ()
        )
    except _core.BadValue:
        return False
    return True


def matrix_of_ids(counter: ConfusionCounter, classes: int) -> Floats:
    matrix = zero_matrix(classes)
    counter._core.pairs.fill_square(matrix)
    return matrix


def count_classes_within(
    counter: ConfusionCounter, batch: PredictedBatch, allowed: ConfusionCounter
) -> None:
    """For a counter that finds its classes, when only those given to `allowed` may occur."""
    with counter._core.adding(SeenClasses("numbers")):
        allowed._count(counter._core, batch)


def count_or_share(counter: ThresholdCounter, cells: Sequence[int]) -> Floats:
    """By threshold, one of tp, fp, fn and tn (0 to 3), or the first one's share of two, or 0."""
    core = counter._core
    return core.share(*cells) if len(cells) == 2 else core.counts(0)[cells[0]]


def mean_or_zero(counter: MeanCounter) -> float:
    mean, _, weight = counter._core.read(0)
    return mean if weight else 0.0

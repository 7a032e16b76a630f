"""TF-style metrics whose state is a counter."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pymetrics import _core
from pymetrics._counters import unlocked
from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.direct import device_thresholds
from pymetrics._counters.state import from_bytes
from pymetrics._inputs.arrays import Array, Data, Floats
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.faults import BadValueError
from pymetrics._results.counts import Counts
from pymetrics._runtime.warnings import warn
from pymetrics._tf.stream import Reading, StreamMetric

NAMES = ("labels", "predictions")
VARIABLES = {
    "tp": "true_positives",
    "fp": "false_positives",
    "fn": "false_negatives",
    "tn": "true_negatives",
}


def divide(
    numerator: Reading, denominator: Array | np.number[Any] | int, undefined: float = 0.0
) -> Floats:
    quotient = np.full(np.shape(numerator), undefined, np.float64)
    with np.errstate(under="ignore"):
        np.divide(numerator, denominator, out=quotient, where=denominator != 0)
    return quotient


class CounterBacked(StreamMetric):
    def __init__(self, counter: Any) -> None:
        self.counter = counter

    def add(self, batch: Any) -> None:
        unlocked.count(self.counter, batch)

    def reset(self) -> None:
        self.counter.reset()

    def dump(self) -> bytes:
        return bytes(self.counter.to_bytes())

    def absorb(self, dumped: bytes) -> None:
        self.counter.merge(from_bytes(dumped))


class Scored(CounterBacked):
    """Labels cast to bool, and predictions in [0, 1] that meet thresholds."""

    expected = Rules("binary", "unit interval", names=NAMES, casts=True)
    accepted = Rules("truthy", "unit interval", names=NAMES, casts=True)

    _columns: tuple[str, ...] = tuple(VARIABLES)
    _at: _core.Thresholds | None = None

    def __init__(self, counter: ThresholdCounter) -> None:
        super().__init__(counter)
        self._at = device_thresholds(counter)
        self._count: Callable[[Batch], None] = partial(unlocked.count, counter)

    def read(self, labels: Data, predictions: Data, weights: Data | None) -> Batch:
        return self.expected.read(labels, predictions, weights, self._at)

    def add(self, batch: Batch) -> None:
        try:
            return self._count(batch)
        except BadValueError as error:
            cast = error
        batch = batch.under(self.accepted)
        batch.check()  # a batch that is refused anyway gets no warning
        advice = ""
        if cast.argument == "predictions":
            advice = "; for scores, use an *_at_thresholds function"
        warn(
            f"{cast.argument} has {cast.value!r}{cast.where}, which is cast to True like every "
            f"value but 0, as in TensorFlow{advice}"
        )
        return self._count(batch)

    def _shaped(self, values: Floats) -> Reading:
        return values

    def variables(self) -> dict[str, Reading]:
        counts = self.counter.counts()
        return {
            VARIABLES[name]: self._shaped(getattr(counts, name).copy()) for name in self._columns
        }


class AtThresholds(Scored):
    def __init__(self, counter: ThresholdCounter, formula: Callable[[Counts], Reading]) -> None:
        super().__init__(counter)
        self._formula = formula

    def result(self) -> Reading:
        return self._formula(self.counter.counts())


class FromCounts(Scored):
    """One count, or the first one's share of two."""

    def __init__(
        self, counter: ThresholdCounter, columns: tuple[str, ...], shown: tuple[str, ...]
    ) -> None:
        super().__init__(counter)
        self._places = [list(VARIABLES).index(name) for name in columns]
        self._columns = shown

    def result(self) -> Reading:
        return self._shaped(unlocked.count_or_share(self.counter, self._places))


class Decided(FromCounts):
    """Labels and predictions both cast to bool."""

    expected = Rules("binary", "binary", names=NAMES, casts=True)
    accepted = Rules("truthy", "truthy", names=NAMES, casts=True)

    def __init__(self, *columns: str) -> None:
        super().__init__(ThresholdCounter([0.5]), columns, columns)

    def _shaped(self, values: Floats) -> Any:
        return values[0]


class HitShare(CounterBacked):
    """The share of the weight whose rows are hits. By default, those are the rows labelled 1."""

    _places = 2, 3  # of the hits and the misses, among tp, fp, fn and tn

    def __init__(self, threshold: float = math.inf, inclusive: bool = False) -> None:
        super().__init__(ThresholdCounter([threshold], inclusive=inclusive))

    def hits_and_misses(self) -> list[np.float64]:
        return [unlocked.count_or_share(self.counter, [place])[0] for place in self._places]

    def result(self) -> Reading:
        share: np.float64 = unlocked.count_or_share(self.counter, self._places)[0]
        return share

    def variables(self) -> dict[str, Reading]:
        hits, misses = self.hits_and_misses()
        return {"total": hits, "count": hits + misses}

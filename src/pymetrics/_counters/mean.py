"""The counter of means."""

from __future__ import annotations

from pymetrics import _core
from pymetrics._counters.plain import BatchCounter
from pymetrics._inputs import shapes
from pymetrics._inputs.arrays import Data, as_numbers
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._results.mean import Mean

_RULES = Rules(score_mode="number", names=("", "values"))


def read_values(rules: Rules, values: Data, weights: Data | None) -> Batch:
    """A batch without labels."""
    values = as_numbers(values, rules.names[1])
    if weights is None:
        return Batch(rules, (None, values, None), (None, values, None))
    weights = as_numbers(weights, "weights")
    fitted = shapes.broadcast(weights, values.shape, "weights")
    return Batch(rules, (None, values, fitted), (None, values, weights))


class MeanCounter(BatchCounter[Mean, _core.MeanState]):
    """The streaming weighted mean of any numbers but NaN. Sums and products are exact.

    >>> counter = MeanCounter()
    >>> counter.update([1e100, 1, -1e100, 1])
    >>> counter.counts().mean()
    0.5
    """

    _kind = "MeanCounter"
    _sources = ("mean",)
    _arguments = ("values", "weights")

    def update(self, values: Data, weights: Data | None = None) -> None:
        """Count a batch. If it is refused or interrupted, the counter stays as it was."""
        self._add(self._read_batch(values, weights))

    def _read_batch(self, values: Data, weights: Data | None) -> Batch:
        return read_values(_RULES, values, weights)

    def _new_core(self, groups: int) -> _core.MeanState:
        return _core.MeanState(groups)

    def _read(self, core: _core.MeanState, group: int) -> Mean:
        return Mean._of(*core.read(group))

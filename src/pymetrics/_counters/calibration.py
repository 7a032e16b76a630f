"""The counter of probabilities."""

from __future__ import annotations

from decimal import Context
from functools import cache

import numpy as np

from pymetrics import _core
from pymetrics._counters.counters import prepare_thresholds
from pymetrics._counters.plain import ScoreCounter
from pymetrics._counters.streaming import Settings
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data, Floats
from pymetrics._inputs.batch import Rules
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._inputs.options import Label
from pymetrics._results.calibration import Calibration


@cache
def _default_edges() -> Floats:
    """Log-odds from -14 to 14 in steps of 0.5. libm's last bit could differ between machines."""
    exact = Context(prec=30)
    odds_against = (float(exact.exp(exact.divide(-half_steps, 2))) for half_steps in range(-28, 29))
    return np.array([0, *(1 / (1 + odds) for odds in odds_against), 1])


def _checked_edges(edges: Data) -> Floats:
    values = options.threshold_array(edges, "edges")
    for bad, need in (
        (~((values >= 0) & (values <= 1)), "must lie in [0, 1]"),
        (values <= np.append(-1, values[:-1]), "must ascend"),
    ):
        if bad.any():
            raise BadValueError("edges", first_index(bad), float(values[bad][0]), need)
    return np.concatenate([[0.0], values[(values > 0) & (values < 1)], [1.0]])


class CalibrationCounter(ScoreCounter[Calibration, _core.CalibrationState]):
    """Streaming losses and calibration of probabilities, in memory that the rows do not change.

    `edges` cut [0, 1] into bins, each of which holds its upper edge. By default they are even in
    log-odds, which resolves rare events and confident models. The other options are those of
    `ThresholdCounter`.

    >>> counter = CalibrationCounter(edges=[0, 0.5, 1])
    >>> counter.update([0, 1, 1, 1], [0.25, 0.25, 0.75, 1])
    >>> round(counter.counts().log_loss(), 4), counter.counts().to_dict()["observed"]
    (0.4904, array([0.5, 1. ]))
    """

    _kind = "CalibrationCounter"
    _sources = ("calibration",)

    def __init__(
        self,
        edges: Data | None = None,
        *,
        positive_label: Label | None = None,
        ignore_label: Label | None = None,
    ) -> None:
        self._edges = _default_edges() if edges is None else _checked_edges(edges)
        self._edges.setflags(write=False)
        _, self._prepared = prepare_thresholds(self._edges[1:-1], False)
        super().__init__(
            Rules.for_labels(positive_label, ignore_label).with_scores(
                "unit interval", "probabilities"
            )
        )

    @property
    def edges(self) -> Floats:
        """From 0 to 1."""
        return self._edges

    def _settings(self) -> Settings:
        return {"edges": self._edges, **super()._settings()}

    def update(self, labels: Data, probabilities: Data, weights: Data | None = None) -> None:
        """Count a batch. If it is refused or interrupted, the counter stays as it was."""
        self._add(self._read_batch(labels, probabilities, weights))

    def _new_core(self, groups: int) -> _core.CalibrationState:
        return _core.CalibrationState(self._prepared, groups)

    def _read(self, core: _core.CalibrationState, group: int) -> Calibration:
        groups = np.array([group], np.uint32)
        table, totals = core.sums_of(groups)[0].T.copy(), core.totals_of(groups)[0, 0]
        return Calibration._of(self._edges, table, totals)

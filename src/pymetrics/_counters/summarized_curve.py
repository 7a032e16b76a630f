"""A curve that stays accurate in one pass and in bounded memory, however the scores cluster.

The kernel's `stream_summary.hpp` has the plan. The owner holds a lock around every call.
"""

from __future__ import annotations

import numpy as np

from pymetrics import _core
from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter
from pymetrics._counters.saved.format import Saved, pack
from pymetrics._counters.state import State, read_saved, restore
from pymetrics._inputs.arrays import Floats
from pymetrics._inputs.batch import Batch
from pymetrics._results.boxes import Boxes
from pymetrics._results.counts import Counts

SUMMARY_SCORES = 65_536  # for each class
_CLASSES = ("negatives", "positives")
_DIRECTIONS = np.array([[1], [-1], [-1]])  # scores ascend, and the weight above them descends

Focus = tuple[float | None, float | None]


class SummarizedCurve:
    """`focus` is the share of negatives, or of positives, above the threshold that matters most."""

    def __init__(self, focus: Focus) -> None:
        self._focus = focus
        self.reset()

    def reset(self) -> None:
        self._summary = _core.StreamSummary(SUMMARY_SCORES, self._focus)

    def add(self, batch: Batch) -> None:
        batch.run(self._summary.update)

    def _curve(self) -> CurveCounter:
        core = self._summary.curve()
        curve = CurveCounter(max_points=core.max_points)
        curve._core = core
        return curve

    def counts(self) -> Counts:
        return self._curve().counts()

    def area(self, roc: bool) -> float | None:
        """Under the ROC or the interpolated PR curve; None if the cells could make it wrong."""
        return self._summary.area(roc)

    def rate_at(self, of_specificity: bool, target: float) -> float | None:
        """The other rate where this one is nearest the target; None as for `area`."""
        return self._summary.rate_at(of_specificity, target)

    def boxes(self) -> Boxes:
        """From the summary: where the exact curve is certain to lie."""
        return Boxes(*self._summary.boxes())

    def to_bytes(self) -> bytes:
        """A curve that has joined no scores is its own summary."""
        curve = self._curve()._dump()
        if not curve.arrays["levels"][0]:
            return pack(curve)
        # Neighbouring numbers have neighbouring bits, and small differences pack well.
        steps = (
            np.diff(outline.view(np.int64) * _DIRECTIONS, prepend=0).view(np.uint64)
            for outline in self._summary.outlines()
        )
        return pack(Saved("StreamSummary", {}, dict(zip(_CLASSES, steps, strict=True)), [curve]))

    def merge_bytes(self, data: bytes) -> None:
        """Add the rows of the curve whose `to_bytes()` gave `data`."""
        curve, outlines = read_saved(data, _curve_and_outlines)
        points = getattr(curve, "max_points", None) or DEFAULT_POINTS
        checked = CurveCounter(max_points=points)._require_same_settings(curve)
        self._summary.merge(checked._core, outlines)


def _curve_and_outlines(saved: Saved) -> tuple[State, list[Floats] | None]:
    if saved.kind != "StreamSummary":
        return restore(saved), None
    steps = (saved.array(name, np.uint64).view(np.int64).reshape(3, -1) for name in _CLASSES)
    outlines = [(each.cumsum(axis=1) * _DIRECTIONS).view(np.float64) for each in steps]
    return restore(saved.parts[0]), outlines

"""Counts as a curve: the steps from all rows predicted positive down to none."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.arrays import Floats


class Steps(NamedTuple):
    """`resolved[i]` says that the rows between points i and i + 1 share one score; None, of all."""

    tp: Floats
    fp: Floats
    resolved: NDArray[np.bool_] | None

    def has_both_classes(self) -> bool:
        return bool(self.tp[0] > 0 and self.fp[0] > 0)


class NotOneCurveError(ValueError):
    pass


def steps_at_thresholds(thresholds: Floats, table: Floats) -> Steps:
    order = np.argsort(thresholds, kind="stable")

    def with_ends(above: Floats, below: Floats) -> Floats:
        totals, above = (above + below)[order], above[order]
        # Totals kept elsewhere may have been summed in float32.
        if (np.diff(above) > 1e-4 * totals[1:]).any() or not np.allclose(
            totals, totals[:1], 1e-4, 0
        ):
            raise NotOneCurveError(
                "these counts are not one curve: tp + fn and fp + tn must be the same at every "
                "threshold, and tp and fp must not rise with it"
            )
        return np.minimum.accumulate(np.concatenate([totals[:1], above, [0.0]]))

    tp, fp, fn, tn = table
    tp, fp = with_ends(tp, fn), with_ends(fp, tn)
    return Steps(tp, fp, np.zeros(len(tp) - 1, bool))


def steps_of_each(thresholds: Floats, tables: Floats) -> list[Steps]:
    """Like `steps_at_thresholds` for a stack of the kernel's own tables, which need no check."""
    order = np.argsort(thresholds, kind="stable")
    above = np.zeros((len(tables), 2, len(order) + 2))
    above[..., 0] = tables[:, :2, order[0]] + tables[:, 2:, order[0]]
    above[..., 1:-1] = tables[:, :2, order]
    unresolved = np.zeros(len(order) + 1, bool)
    return [Steps(curve[0], curve[1], unresolved) for curve in above]


def corners(steps: Steps) -> Floats:
    """The best counts that each step could hide: with its positives, and without its negatives."""
    tp, fp, resolved = steps
    fp = np.where(resolved, fp[:-1], fp[1:]) if resolved is not None else fp[:-1]
    return np.array([tp[:-1], fp, tp[0] - tp[:-1], steps.fp[0] - fp])

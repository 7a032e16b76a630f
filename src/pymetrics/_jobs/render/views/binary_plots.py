"""The plots that all models of scores share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pymetrics._jobs.document.blocks import Plot
from pymetrics._jobs.render.page.plots import Axis, Polyline, Trace, plot_of
from pymetrics._results.calibration import Calibration
from pymetrics._results.counts import Counts

_LEAST_ROWS, _MOST_DOTS = 50, 25  # of a reliability diagram, whose dots would else be noise


def curve_plots(finest: Sequence[Counts], is_curve: bool) -> list[Plot]:
    """ROC, precision against recall, and F1 against the threshold."""
    roc, precise, by_threshold = [], [], []
    kind = "line" if is_curve else "dots"
    for model, counts in enumerate(finest):
        order = np.argsort(counts.thresholds, kind="stable")[::-1]
        precision, recall = counts.precision()[order], counts.recall()[order]
        pr, f1 = (recall, precision), (counts.thresholds[order][::-1], counts.f1()[order][::-1])
        if is_curve:
            # Steps, as the metrics are defined: a straight line would overstate the precision.
            pr = np.append(0, recall).repeat(2)[1:-1], precision.repeat(2)
            f1 = _steps(f1, counts.inclusive)
        roc.append(Trace(model, kind, (counts.fpr()[order], recall)))
        precise.append(Trace(model, kind, pr))
        by_threshold.append(Trace(model, kind, f1))
    thresholds = np.concatenate([counts.thresholds for counts in finest])
    finite = thresholds[np.isfinite(thresholds)]
    across = Axis.around("threshold", *((finite.min(), finite.max()) if len(finite) else ()))
    recalls = Axis.around("recall")
    return [
        plot_of("ROC curve", Axis.around("false positive rate"), recalls, roc, diagonal=True),
        plot_of("Precision-recall curve", recalls, Axis.around("precision"), precise),
        plot_of("F1 at each threshold", across, Axis.around("F1"), by_threshold),
    ]


def _steps(line: Polyline, inclusive: bool) -> Polyline:
    """A rate holds up to the next threshold under `>`, and from the one before under `>=`."""
    x, y = line[0].repeat(2), line[1].repeat(2)
    return (x[:-1], y[1:]) if inclusive else (x[1:], y[:-1])


def reliability_plots(calibrations: Sequence[Calibration | None], rows: int) -> list[Plot]:
    """One, or none if no model gives probabilities."""
    lines = {at: _pooled_bins(bins, rows) for at, bins in enumerate(calibrations) if bins and rows}
    if not lines:
        return []
    top = max(float(np.max(line)) for line in lines.values()) or 1
    traces = [
        Trace(model, kind, line) for model, line in lines.items() for kind in ("line", "dots")
    ]
    axes = Axis.around("predicted probability", 0, top), Axis.around("observed rate", 0, top)
    return [plot_of("Calibration", *axes, traces, True)]


def _pooled_bins(calibration: Calibration, rows: int) -> Polyline:
    bins = calibration.to_dict()
    weight = bins["weight"]
    dots = np.clip(rows // _LEAST_ROWS, 1, _MOST_DOTS)
    pools = ((weight.cumsum() - weight / 2) / weight.sum() * dots).astype(int)
    total = np.bincount(pools, weight)
    predicted, observed = (
        np.bincount(pools, np.nan_to_num(bins[name]) * weight)[total > 0] / total[total > 0]
        for name in ("predicted", "observed")
    )
    return predicted, observed

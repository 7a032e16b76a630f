"""Curves on Matplotlib axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics._counts import areas
from pymetrics._counts.bounded import Bounded
from pymetrics._counts.rates import Floats, ratio
from pymetrics._inputs import options
from pymetrics._runtime.extras import require

_PIXELS = 4096


def _visible(*coordinates: Floats) -> list[Floats]:
    """Drop the inner points of each run that stays within one pixel of a very large figure."""
    keep = np.zeros(len(coordinates[0]), bool)
    keep[:1] = keep[-1:] = True
    for values in coordinates:
        finite = values[np.isfinite(values)]
        if finite.size and finite.max() > finite.min():
            pixel = np.floor((values - finite.min()) / (finite.max() - finite.min()) * _PIXELS)
            moves = pixel[1:] != pixel[:-1]
            keep[1:] |= moves
            keep[:-1] |= moves
    return [values[keep] for values in coordinates]


def _caption(name: str, area: Bounded) -> str:
    unsure = area.high - area.low > 0.001
    return f"{name} {area.low:.3f} to {area.high:.3f}" if unsure else f"{name} {area.value:.3f}"


def plot(counts: Any, kind: str, ax: Any) -> Any:
    options.one_of(kind, "kind", ("roc", "pr", "thresholds"))
    if ax is None:
        ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    if kind == "thresholds":
        order = np.argsort(counts.thresholds, kind="stable")
        order = order[np.isfinite(counts.thresholds[order])]
        for name in ("precision", "recall", "f1"):
            ax.plot(*_visible(counts.thresholds[order], getattr(counts, name)()[order]), label=name)
        ax.set(xlabel=f"t, for score {'>=' if counts.inclusive else '>'} t", ylabel="Value")
    else:
        tp, fp, _ = steps = counts._steps()
        recall = ratio(tp, tp[0])
        if kind == "roc":
            caption = _caption("ROC AUC", areas.roc_area(steps))
            ax.plot(*_visible(ratio(fp, fp[0]), recall), label=caption)
            ax.plot([0, 1], [0, 1], color="0.6", linestyle=":", linewidth=1)
            ax.set(xlabel="False positive rate", ylabel="Recall")
        else:
            precision = ratio(tp, tp + fp)
            if len(precision) > 1:  # the last step has a width, but its end has no precision
                precision[np.isnan(precision)] = precision[np.count_nonzero(tp + fp) - 1]
            caption = _caption("Average precision", areas.average_precision_area(steps))
            ax.plot(*_visible(recall, precision), drawstyle="steps-post", label=caption)
            ax.set(xlabel="Recall", ylabel="Precision")
        ax.set_xlim(-0.02, 1.02)
    ax.set_ylim(-0.02, 1.02)
    ax.legend(loc={"roc": "lower right", "pr": "lower left", "thresholds": "lower center"}[kind])
    return ax

"""Curves as inline SVG, whose size depends on the plot's pixels and not on the curve's points."""

from __future__ import annotations

import math
from collections.abc import Mapping
from html import escape

import numpy as np
from numpy.typing import NDArray

from pymetrics._counts.counts import Counts

Floats = NDArray[np.float64]
Line = tuple[Floats, Floats]

_WIDTH, _HEIGHT = 600, 440  # of the axes, in half pixels
_LEFT, _TOP, _RIGHT, _BOTTOM = 90, 20, 40, 90


def plots(counts: Counts, is_curve: bool) -> str:
    """ROC, precision against recall, and the rates against the threshold."""
    order = np.argsort(counts.thresholds, kind="stable")[::-1]
    thresholds, fpr = counts.thresholds[order], counts.fpr()[order]
    precision, recall, f1 = counts.precision()[order], counts.recall()[order], counts.f1()[order]

    roc = fpr, recall
    pr = recall, precision
    rates = {"precision": precision, "recall": recall, "F1": f1}
    by_threshold = {name: (thresholds[::-1], rate[::-1]) for name, rate in rates.items()}
    if is_curve:
        # Steps, as the figures are defined: a straight line would overstate the precision.
        pr = np.append(0, recall).repeat(2)[1:-1], precision.repeat(2)
        by_threshold = {n: _steps(line, counts.inclusive) for n, line in by_threshold.items()}
    finite = thresholds[np.isfinite(thresholds)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    dots = not is_curve
    return "".join(
        [
            _plot("ROC", "false positive rate", "recall", {"": roc}, dots, diagonal=True),
            _plot("Precision and recall", "recall", "precision", {"": pr}, dots),
            _plot("By threshold", "threshold", "", by_threshold, dots, _axis(low, high)),
        ]
    )


def _steps(line: Line, inclusive: bool) -> Line:
    """A rate holds up to the next threshold under `>`, and from the one before under `>=`."""
    x, y = line[0].repeat(2), line[1].repeat(2)
    return (x[:-1], y[1:]) if inclusive else (x[1:], y[:-1])


def _axis(low: float, high: float) -> list[float]:
    """Round ticks that enclose the range."""
    low, high = np.clip([low, high], -1e300, 1e300).tolist()
    if high - low <= max(1e-9 * abs(high), 1e-300):
        margin = max(abs(high) / 100, 0.5)
        low, high = low - margin, high + margin
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * m for m in (1, 2, 5, 10, 20) if (high - low) / (unit * m) <= 5)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _plot(
    title: str,
    x_name: str,
    y_name: str,
    lines: Mapping[str, Line],
    dots: bool,
    ticks: list[float] | None = None,
    diagonal: bool = False,
) -> str:
    ticks = ticks or [n / 5 for n in range(6)]
    parts = []
    for index, tick in enumerate(ticks):
        x = round(_WIDTH * index / (len(ticks) - 1))
        parts.append(f'<path class="grid" d="M{x} 0V{_HEIGHT}"/>')
        parts.append(f'<text x="{x}" y="{_HEIGHT + 32}">{tick:.8g}</text>')
    for index in range(6):
        y = round(_HEIGHT * (1 - index / 5))
        parts.append(f'<path class="grid" d="M0 {y}H{_WIDTH}"/>')
        parts.append(f'<text class="end" x="-10" y="{y + 8}">{index / 5:g}</text>')
    parts.append(f'<text x="{_WIDTH // 2}" y="{_HEIGHT + 70}">{x_name}</text>')
    parts.append(f'<text transform="rotate(-90)" x="{-_HEIGHT // 2}" y="-62">{y_name}</text>')
    if diagonal:
        parts.append(f'<path class="chance" d="M0 {_HEIGHT}L{_WIDTH} 0"/>')
    legend = ""
    for index, (name, line) in enumerate(lines.items()):
        points = _pixels(line, ticks[0], ticks[-1])
        if points:
            path = "".join(f"M{p}h0" for p in points) if dots else "M" + " ".join(points)
            parts.append(f'<path class="{"dots" if dots else "line"} c{index}" d="{path}"/>')
        if name:
            legend += f'<span class="key c{index}">{escape(name)}</span>'
    view = f"{-_LEFT} {-_TOP} {_LEFT + _WIDTH + _RIGHT} {_TOP + _HEIGHT + _BOTTOM}"
    return (
        f"<figure><figcaption>{title}{legend}</figcaption>"
        f'<svg viewBox="{view}" role="img" aria-label="{title}">{"".join(parts)}</svg></figure>'
    )


def _pixels(line: Line, left: float, right: float) -> list[str]:
    """Each pixel column's first, lowest, highest and last point: all that a drawing can show."""
    x, y = line
    defined = ~np.isnan(x) & ~np.isnan(y)
    if not defined.any():
        return []
    columns = np.rint((x[defined].clip(left, right) - left) / (right - left) * _WIDTH).astype(int)
    rows = np.rint((1 - y[defined]) * _HEIGHT).astype(int)
    starts = np.flatnonzero(np.diff(columns, prepend=-1))
    first, last = rows[starts], rows[np.append(starts[1:], len(rows)) - 1]
    least, most = np.minimum.reduceat(rows, starts), np.maximum.reduceat(rows, starts)
    rising = first <= last
    kept = [first, np.where(rising, least, most), np.where(rising, most, least), last]
    points = np.stack([columns[starts].repeat(4), np.stack(kept, axis=1).ravel()], axis=1)
    moved = np.diff(points, axis=0, prepend=[[-1, -1]]).any(axis=1)
    return [f"{column},{row}" for column, row in points[moved].tolist()]

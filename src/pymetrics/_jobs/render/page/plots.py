"""Plots as lines of pixels, whose number depends on a plot's size and not on its points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.document.blocks import Plot

Polyline = tuple[Floats, Floats]

WIDTH, HEIGHT = 600, 440  # of the axes, which the page stretches to fit


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    shaded: Sequence[tuple[float, float]] = ()

    @staticmethod
    def around(name: str, low: float = 0, high: float = 1) -> Axis:
        """With round ticks that enclose the range."""
        low, high = np.clip([low, high], -1e300, 1e300).tolist()
        if high - low <= max(1e-9 * abs(high), 1e-300):
            margin = max(abs(high) / 100, 0.01)
            low, high = low - margin, high + margin
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * m for m in (1, 2, 5, 10, 20) if (high - low) / (unit * m) <= 5)
        ticks = [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        return Axis(name, ticks[0], ticks[-1], [(tick, f"{tick:.8g}") for tick in ticks])

    def share(self, values: Floats) -> Floats:
        return (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)


class Trace(NamedTuple):
    model: int
    kind: str  # "line", "dots", or "spans" between each two points
    line: Polyline


def plot_of(title: str, x: Axis, y: Axis, traces: Sequence[Trace], diagonal: bool = False) -> Plot:
    bands = np.rint(x.share(np.array(x.shaded)) * WIDTH).astype(int).tolist()
    shade = "".join(f"M{start} 0H{max(end, start + 1)}V{HEIGHT}H{start}Z" for start, end in bands)
    paths = [(0, "shade", shade)] * bool(shade)
    for model, kind, line in traces:
        columns, rows = _pixels(line, x, y)
        if kind == "spans":
            points = list(map("{},{}".format, columns, rows))
            starts, ends = points[::2], points[1::2]
        else:
            starts = ends = points = _thinned(columns, rows)
        if kind == "line":
            path = "M" + " ".join(points)
        else:
            path = "".join(dict.fromkeys(map("M{} {}".format, starts, ends)))
        paths += [(model, kind, path)] * bool(points)
    x_ticks, y_ticks = (
        [(round(100 * float(axis.share(np.array(at))), 1), text) for at, text in axis.ticks]
        for axis in (x, y)
    )
    return Plot(title, x.name, y.name, x_ticks, y_ticks, paths, diagonal, WIDTH, HEIGHT)


def _pixels(line: Polyline, x: Axis, y: Axis) -> tuple[Array, Array]:
    defined = ~np.isnan(line[0]) & ~np.isnan(line[1])
    columns, rows = x.share(line[0][defined]) * WIDTH, (1 - y.share(line[1][defined])) * HEIGHT
    return np.rint(columns).astype(int), np.rint(rows).astype(int)


def _thinned(columns: Array, rows: Array) -> list[str]:
    """Each pixel column's first, lowest, highest and last point: all that a drawing can show."""
    if not len(columns):
        return []
    starts = np.flatnonzero(np.diff(columns, prepend=-1))
    first, last = rows[starts], rows[np.append(starts[1:], len(rows)) - 1]
    least, most = np.minimum.reduceat(rows, starts), np.maximum.reduceat(rows, starts)
    rising = first <= last
    kept = [first, np.where(rising, least, most), np.where(rising, most, least), last]
    points = np.stack([columns[starts].repeat(4), np.stack(kept, axis=1).ravel()], axis=1)
    moved = np.diff(points, axis=0, prepend=[[-1, -1]]).any(axis=1)
    return [f"{column},{row}" for column, row in points[moved].tolist()]

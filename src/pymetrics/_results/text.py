"""Counts, lists and numbers as text for people."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pymetrics._results.metrics import Metric


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def listed(names: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """Such as `a, b and 7 more`. Of `total` names, the first `most` are enough."""
    total = total or len(names)
    if total > most:
        names = [*names[: most - 1], f"{total - most + 1:,} more"]
    if any(", " in name for name in names):
        return "; and ".join(filter(None, ["; ".join(names[:-1]), names[-1]]))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def weight_text(weight: float) -> str:
    return f"{weight:.0f}" if weight % 1 == 0 and weight < 1e15 else f"{weight:.6g}"


def metric_text(metric: Metric, value: float) -> str:
    return "-" if math.isnan(value) else format(value, metric.format)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for name, *rest in rows
    ]

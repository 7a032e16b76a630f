"""The data that is timed, and the yardsticks that it is timed against."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bench import harness

SHAPES = ("balanced", "rare", "crowded", "constant", "sorted", "tied")
EVEN = np.linspace(0, 1, 200)


class Rows(NamedTuple):
    labels: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None = None

    def unweighted(self) -> Rows:
        return self._replace(weights=None)

    def batches(self, size: int) -> Iterator[Rows]:
        for begin in range(0, len(self.labels), size):
            yield Rows(*(a if a is None else a[begin : begin + size] for a in self))

    def read(self) -> None:
        """The yardstick of one pass over the bytes, on one thread."""
        for array in self:
            if array is not None:
                (array.view("u1") if array.dtype == bool else array).max()


def make(shape: str, n: int, dtype: str = "f4") -> Rows:
    """Bool labels, with scores and lognormal weights of `dtype`."""
    rng = np.random.default_rng(7)
    labels = rng.random(n) < (0.01 if shape == "rare" else 0.5)
    z = rng.standard_normal(n) + 1.5 * labels - 0.75
    z = {"rare": z - 6, "crowded": z * 12}.get(shape, z)
    scores = z if shape == "logits" else 1 / (1 + np.exp(-z))
    if shape == "constant":
        scores[:] = 0.5
    if shape == "tied":
        scores = scores.round(2)
    if shape == "sorted":
        order = np.argsort(scores)
        labels, scores = labels[order], scores[order]
    return Rows(labels, scores.astype(dtype), rng.lognormal(size=n).astype(dtype))


def counts_by_numpy(rows: Rows, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """tp and fp at ascending thresholds."""
    ranks = np.searchsorted(np.asarray(thresholds, rows.scores.dtype), rows.scores)
    cells = np.bincount(2 * ranks + rows.labels, rows.weights, 2 * len(thresholds) + 2)
    above = cells.reshape(-1, 2)[::-1].cumsum(axis=0)[::-1][1:]
    return above[:, 1], above[:, 0]


class Worst:
    """Collects a workload's ratio to its yardstick on each score shape, and prints the worst."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, float, str], dict[str, tuple[float, float]]] = {}

    def add(self, name: str, limit: float, unit: str, shape: str, ns: float, ratio: float) -> None:
        self._found.setdefault((name, limit, unit), {})[shape] = ratio, ns

    def race(
        self, name: str, limit: float, unit: str, shape: str, n: int,
        job: Callable[[], object], yardstick: Callable[[], object], rounds: int = 15,
    ) -> None:  # fmt: skip
        times = harness.race({"job": job, "yardstick": yardstick}, rounds)
        self.add(
            name, limit, unit, shape, times["job"] / n * 1e9, times["job"] / times["yardstick"]
        )

    def report(self) -> None:
        for (name, limit, unit), by_shape in self._found.items():
            harness.target(name, max(by_shape.values())[0], limit, unit)
            shapes = (f"{shape} {r:.2f} ({ns:.2f} ns)" for shape, (r, ns) in by_shape.items())
            print("    " + ", ".join(shapes))

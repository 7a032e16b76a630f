"""Seeded jobs of every task, in which the right verdict is known."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

import pymetrics as pm

Rng = np.random.Generator
# By model, its skill: one number, or one for each part. The first is the baseline.
Skills = Mapping[str, Any]
PARTS = 8  # slices, classes or labels


def _noises(rng: Rng, shape: Any, models: int) -> np.ndarray:
    """Each model's, which correlate at 0.8."""
    return 0.8**0.5 * rng.normal(size=shape) + 0.2**0.5 * rng.normal(
        size=(models, *np.atleast_1d(shape))
    )


def _chance(y: np.ndarray, noise: np.ndarray, skill: Any, rate: float) -> np.ndarray:
    """A calibrated probability."""
    return 1 / (1 + (1 - rate) / rate * np.exp(skill * (skill / 2 - skill * y - noise)))


def _by_row(skill: Any, parts: np.ndarray) -> np.ndarray:
    return np.broadcast_to(skill, PARTS)[parts]


def _lists(matrix: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def binary(rng: Rng, skills: Skills, rows: int) -> dict[str, Any]:
    y, part = rng.random(rows) < 0.15, rng.integers(PARTS, size=rows)
    each = zip(skills.items(), _noises(rng, rows, len(skills)), strict=True)
    scores = {name: _chance(y, noise, _by_row(skill, part), 0.15) for (name, skill), noise in each}
    return {"y": y, "part": part, **scores}


def classes(rng: Rng, skills: Skills, rows: int) -> dict[str, Any]:
    """The parts are the classes; `part` is a column that goes with nothing."""
    y = rng.integers(PARTS, size=rows)
    each = zip(skills.items(), _noises(rng, (rows, PARTS), len(skills)), strict=True)
    predicted = {
        name: (noise + np.eye(PARTS)[y] * _by_row(skill, y)[:, None]).argmax(axis=1)
        for (name, skill), noise in each
    }
    return {"y": y, "part": rng.integers(PARTS, size=rows), **predicted}


def labels(rng: Rng, skills: Skills, rows: int) -> dict[str, Any]:
    """The parts are the labels."""
    y = rng.random((rows, PARTS)) < 0.15
    each = zip(skills.items(), _noises(rng, y.shape, len(skills)), strict=True)
    scores = {
        name: _lists(_chance(y, noise, np.array(skill), 0.15)) for (name, skill), noise in each
    }
    return {"y": _lists(y), "part": rng.integers(PARTS, size=rows), **scores}


def ranking(rng: Rng, skills: Skills, rows: int) -> dict[str, Any]:
    """Twenty items a query."""
    columns = binary(rng, dict.fromkeys(skills, 1), rows)
    columns["query"] = query = np.arange(rows) // 20
    columns["part"] = part = query % PARTS
    each = zip(skills.items(), _noises(rng, rows, len(skills)), strict=True)
    return columns | {
        name: noise + _by_row(own, part) * columns["y"] for (name, own), noise in each
    }


def grades(rng: Rng, skills: Skills, rows: int) -> dict[str, Any]:
    part = rng.integers(PARTS, size=rows)
    each = zip(skills.items(), _noises(rng, rows, len(skills)), strict=True)
    return {"part": part} | {name: noise + _by_row(own, part) > 1.5 for (name, own), noise in each}


class Job(NamedTuple):
    draw: Callable[[Rng, Skills, int], dict[str, Any]]
    options: Mapping[str, Any] = {}
    rows: int = 8000
    validation_rows: int = 8000  # with `choose`

    def settings(self, models: list[str]) -> dict[str, Any]:
        return {
            binary: {"label": "y", "scores": models},
            classes: {"label": "y", "predicted": models},
            labels: {"label": ["y"], "class_scores": {name: name for name in models}},
            ranking: {"label": "y", "scores": models, "query": "query"},
            grades: {"values": models, "better": "higher"},
        }[self.draw] | dict(self.options)

    def run(self, rng: Rng, skills: Skills, **more: Any) -> pm.Report:
        options = self.settings([*skills]) | (
            {"baseline": next(iter(skills))} if len(skills) > 1 else {}
        )
        if "choose" in options:
            options["choose_on"] = pa.table(self.draw(rng, skills, self.validation_rows))
        return pm.evaluate(pa.table(self.draw(rng, skills, self.rows)), **options | more)


SLICED = {"by": "part"}
JOBS = {
    "Binary": Job(binary),
    "Binary, slices and thresholds": Job(binary, SLICED | {"thresholds": [0.3, 0.5]}),
    "Binary, precision>=0.9": Job(binary, {"choose": "precision>=0.9"}),
    "The same, chosen on few rows": Job(binary, {"choose": "precision>=0.9"}, 20_000, 2000),
    "Binary, slices and recall>=0.8": Job(binary, SLICED | {"choose": "recall>=0.8"}),
    "Binary, slices and fpr<=0.02": Job(binary, SLICED | {"choose": "fpr<=0.02"}),
    "Binary, costs": Job(binary, {"choose": "cost:fn=20,fp=1"}),
    "Classes": Job(classes, rows=12_000),
    "Classes and slices": Job(classes, SLICED, 12_000),
    "Labels": Job(labels, rows=4000),
    "Labels, slices and a threshold": Job(labels, SLICED | {"thresholds": 0.4}, 4000),
    "Labels, the best F1": Job(labels, {"choose": "f1"}, 4000, 4000),
    "Labels, precision>=0.8": Job(labels, {"choose": "precision>=0.8"}, 4000, 4000),
    "Ranking": Job(ranking),
    "Ranking and slices": Job(ranking, SLICED),
    "Grades": Job(grades, rows=2000),
    "Grades and slices": Job(grades, SLICED, 2000),
}


@cache
def _bundled(name: str) -> tuple[np.ndarray, np.ndarray]:
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")(return_X_y=True)


def trained(name: str, kind: str, seed: int) -> tuple[pa.Table, dict[str, Any]]:
    """Two models that differ only in their seed, on half of one of scikit-learn's data sets."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    features, y = _bundled(name)
    train, test = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
    make = {"forest": RandomForestClassifier, "extra trees": ExtraTreesClassifier}[kind]
    columns = {"y": y[test], "part": features[test, 20] > np.median(features[:, 20])}
    for model, state in (("old", 2 * seed), ("new", 2 * seed + 1)):
        fitted = make(50, random_state=state).fit(features[train], y[train])
        chances = fitted.predict_proba(features[test])
        columns[model] = chances[:, 1] if y.max() == 1 else _lists(chances)
    models = {"scores": "new"} if y.max() == 1 else {"class_scores": {"new": "new", "old": "old"}}
    return pa.table(columns), {"label": "y", "baseline": "old", "by": "part", **models}

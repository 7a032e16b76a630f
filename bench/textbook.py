"""Seeded pairs of models, each with the test that a textbook would use on the same rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import stats

import pymetrics as pm

Rng = np.random.Generator
_FLIPS = 999


class Trial(NamedTuple):
    columns: dict[str, Any]  # with the models "new" and "old"
    options: dict[str, Any]
    p_value: float  # the textbook's, two-sided
    difference: float
    width: float = np.nan  # of the textbook's 95% interval


GRADED = {"values": "new", "better": "higher"}


def _t_test(gains: np.ndarray) -> tuple[float, float, float]:
    test = stats.ttest_1samp(gains, 0)
    return test.pvalue, gains.mean(), np.ptp(test.confidence_interval())


def _randomised(observed: float, shuffled: np.ndarray) -> float:
    return (1 + np.sum(np.abs(shuffled) >= abs(observed) - 1e-12)) / (1 + len(shuffled))


def _mcnemar(new: np.ndarray, old: np.ndarray) -> float:
    fixed, broken = np.sum(new & ~old), np.sum(old & ~new)
    return 2 * stats.norm.sf(abs(fixed - broken) / np.sqrt(max(fixed + broken, 1)))


def p_value_of_two_models(rows: pa.Table) -> float:
    """DeLong's for scores, and McNemar's for class scores."""
    y, new, old = (np.array(rows[name].to_pylist()) for name in ("y", "new", "old"))
    if new.ndim == 1:
        return pm.compare_roc_auc(y, new, old).p_value
    return _mcnemar(new.argmax(axis=1) == y, old.argmax(axis=1) == y)


def right_or_wrong(rng: Rng, gain: float, questions: int) -> Trial:
    """McNemar's test."""
    ease = 0.5 + 1.5 * rng.normal(size=questions)
    new, old = (ease + shift + rng.logistic(size=questions) > 0 for shift in (gain, 0))
    return Trial(
        {"new": new, "old": old}, GRADED, _mcnemar(new, old), *_t_test(1.0 * new - old)[1:]
    )


def clusters(rng: Rng, gain: float, units: int, size: int, spread: float = 0.3) -> Trial:
    """Student's t on the means of the units, in each of which the gain is another."""
    ease = 0.5 + rng.normal(size=(units, 1))
    shifts = gain + spread * rng.normal(size=(units, 1)), 0
    new, old = (ease + shift + rng.logistic(size=(units, size)) > 0 for shift in shifts)
    ids = rng.integers(2**40, size=units).repeat(size)
    columns = {"new": new.ravel(), "old": old.ravel(), "unit": ids}
    return Trial(columns, GRADED | {"unit": "unit"}, *_t_test(new.mean(1) - old.mean(1)))


def similarities(rng: Rng, gain: float, rows: int, scale: float = 1) -> Trial:
    """Student's t."""
    shared = rng.beta(8, 2, rows)
    new, old = (
        scale * (shared + own + 0.01 * rng.normal(size=rows)).clip(0, 1) for own in (gain, 0)
    )
    return Trial({"new": new, "old": old}, GRADED, *_t_test(new - old))


def rankings(rng: Rng, gain: float, queries: int, noise: float = 0.15) -> Trial:
    """The randomisation test of NDCG@10."""
    shape, discount = (queries, 30), 1 / np.log2(np.arange(2, 12))
    grades = rng.choice(4, shape, p=[0.55, 0.2, 0.15, 0.1])
    shared = grades * rng.gamma(3, 0.25, (queries, 1)) + rng.normal(size=shape)
    new, old = (shared + noise * rng.normal(size=shape) + own * grades for own in (gain, 0))
    ours, theirs, ideal = (
        np.take_along_axis(grades, np.argsort(-own)[:, :10], 1) @ discount
        for own in (new, old, grades)
    )
    gains = (ours - theirs) / ideal
    p_value = _randomised(gains.sum(), rng.choice([-1, 1], (_FLIPS, queries)) @ gains)
    columns = {"y": grades.ravel(), "new": new.ravel(), "old": old.ravel()}
    columns["query"] = rng.integers(2**40, size=queries).repeat(shape[1])
    options = {"label": "y", "query": "query", "scores": "new", "metrics": "ndcg@10"}
    return Trial(columns, options, p_value, *_t_test(gains)[1:])


def areas(rng: Rng, gain: float, positives: int, rows: int, noise: float) -> Trial:
    """DeLong's test."""
    y, shared = rng.permutation(rows) < positives, rng.normal(size=rows)
    new, old = (shared + noise * rng.normal(size=rows) + (1.5 + own) * y for own in (gain, 0))
    test = pm.compare_roc_auc(y, new, old)
    width = 2 * 1.96 * test.difference / test.z if test.z else 0
    options = {"label": "y", "scores": "new", "metrics": "roc_auc"}
    return Trial({"y": y, "new": new, "old": old}, options, test.p_value, test.difference, width)


def label_areas(rng: Rng, gain: float, labels: int, rows: int) -> Trial:
    """DeLong's test of each label, added up. The labels are independent."""
    rates = np.geomspace(0.2, 8 / rows, labels)
    columns, differences, variances = {}, [], []
    for at, rate in enumerate(rates):
        trial = areas(rng, gain, round(rate * rows), rows, 0.2)
        columns |= {f"{name}_{at}": column for name, column in trial.columns.items()}
        differences.append(trial.difference)
        variances.append((trial.width / 2 / 1.96) ** 2)
    difference, error = np.mean(differences), np.sqrt(np.sum(variances)) / labels
    models = {name: [f"{name}_{at}" for at in range(labels)] for name in ("y", "new", "old")}
    options = {"label": models.pop("y"), "class_scores": models, "metrics": "roc_auc"}
    p_value = 2 * stats.norm.sf(abs(difference) / error)
    return Trial(columns, options, p_value, difference, 2 * 1.96 * error)


def macro_f1(y: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """For each row of `predicted`, over the classes that it or the labels have."""
    places = predicted + classes * np.arange(len(predicted))[:, None]
    right, flagged = (
        np.bincount(own, minlength=classes * len(predicted)).reshape(-1, classes)
        for own in (places[predicted == y], places.ravel())
    )
    sizes = flagged + np.bincount(y, minlength=classes)
    return (2 * right / np.maximum(sizes, 1)).sum(axis=1) / (sizes > 0).sum(axis=1)


def long_tail(rng: Rng, gain: float, classes: int, rows: int) -> Trial:
    """The randomisation test of macro F1."""
    shares = 1 / np.arange(1, classes + 1)
    y, *wrong = rng.choice(classes, (3, rows), p=shares / shares.sum())
    ease = 0.7 + 1.5 * rng.normal(size=rows)
    new, old = (
        np.where(ease + shift + 0.5 * rng.logistic(size=rows) > 0, y, guess)
        for shift, guess in zip((gain, 0), wrong, strict=True)
    )
    swaps = np.vstack([np.zeros(rows, bool), rng.random((199, rows)) < 0.5])
    ours, theirs = (macro_f1(y, np.where(swaps, *own), classes) for own in ((old, new), (new, old)))
    observed, *shuffled = ours - theirs
    options = {"label": "y", "predicted": "new", "metrics": "f1"}
    columns = {"y": y, "new": new, "old": old}
    return Trial(columns, options, _randomised(observed, np.array(shuffled)), observed)


class Comparison(NamedTuple):
    draw: Callable[[Rng, float], Trial]
    gain: float  # that the textbook finds in about two runs of three
    textbook: str
    has_plain_rows: bool = True


def _of(draw: Callable[..., Trial], gain: float, test: str, **settings: Any) -> Comparison:
    return Comparison(partial(draw, **settings), gain, test, draw is not clusters)


# The method was chosen on these.
TUNED = {
    "Right or wrong, 2,000 questions": _of(right_or_wrong, 0.19, "McNemar", questions=2000),
    "200 questions of 5 samples": _of(clusters, 0.26, "t", units=200, size=5),
    "20 clusters": _of(clusters, 0.28, "t", units=20, size=100),
    "12 clusters": _of(clusters, 0.36, "t", units=12, size=100),
    "8 clusters": _of(clusters, 0.42, "t", units=8, size=100),
    "200 similarity scores": _of(similarities, 0.003, "t", rows=200),
    "NDCG@10, 43 queries": _of(rankings, 0.045, "randomisation", queries=43),
    "NDCG@10, 250 queries": _of(rankings, 0.018, "randomisation", queries=250),
    "ROC AUC, 30 positives": _of(areas, 0.3, "DeLong", positives=30, rows=1500, noise=0.4),
    "ROC AUC, 100 positives": _of(areas, 0.065, "DeLong", positives=100, rows=5000, noise=0.14),
    "ROC AUC, 1,000 positives": _of(areas, 0.06, "DeLong", positives=1000, rows=20_000, noise=0.4),
    "Macro ROC AUC, 20 labels": _of(label_areas, 0.04, "DeLong", labels=20, rows=2000),
    "Macro F1, 100 classes": _of(long_tail, 0.27, "randomisation", classes=100, rows=2000),
}
HELD_OUT = {
    "Right or wrong, 150 questions": _of(right_or_wrong, 0.75, "McNemar", questions=150),
    "10 clusters of 3,000 rows": _of(clusters, 0.27, "t", units=10, size=3000),
    "7 clusters": _of(clusters, 0.75, "t", units=7, size=300, spread=0.6),
    "60 scores in percent": _of(similarities, 0.005, "t", rows=60, scale=100),
    "NDCG@10, 25 queries": _of(rankings, 0.13, "randomisation", queries=25, noise=0.4),
    "ROC AUC, 60 of 200 rows": _of(areas, 0.18, "DeLong", positives=60, rows=200, noise=0.3),
    "ROC AUC, 300 of 50,000 rows": _of(
        areas, 0.03, "DeLong", positives=300, rows=50_000, noise=0.1
    ),
    "Macro ROC AUC, 6 labels": _of(label_areas, 0.09, "DeLong", labels=6, rows=1000),
    "Macro F1, 30 classes": _of(long_tail, 0.45, "randomisation", classes=30, rows=500),
}

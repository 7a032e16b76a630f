"""Classes and groups."""

from __future__ import annotations

from functools import partial

import numpy as np

import pymetrics as pm
from bench import harness
from bench.curves import auc_by_numpy
from bench.workloads import EVEN, SHAPES, Rows, Worst, make

SCORES = 10**7


def per_class(ids: np.ndarray, scores: np.ndarray, template: object = None) -> pm.PerClass:
    counter = pm.PerClass(template or pm.ThresholdCounter(EVEN))
    counter.update(ids, scores)
    return counter


def per_group(rows: Rows, groups: np.ndarray, template: object = None) -> pm.PerGroup:
    counter = pm.PerGroup(template or pm.ThresholdCounter(EVEN))
    counter.update(*rows, groups=groups)
    return counter


def speed() -> None:
    harness.heading("Classes and groups: ten million scores, two threads, worst score shape")
    rng, worst = np.random.default_rng(3), Worst()
    ids, slices = rng.integers(0, 20, SCORES // 20), rng.integers(0, 100, SCORES)
    users = rng.choice(rng.integers(-(2**63), 2**63, 10**6), SCORES)
    for shape in SHAPES:
        labels, scores, _ = rows = make(shape, SCORES).unweighted()
        matrix, count = scores.reshape(-1, 20), partial(pm.count, thresholds=EVEN)
        assert per_class(ids, matrix).counts()[3] == count(ids == 3, matrix[:, 3])
        assert per_group(rows, slices).counts()[3] == count(
            labels[slices == 3], scores[slices == 3]
        )
        result = pm.group_roc_auc(labels, scores, users)
        at = np.nanargmax(result.weight + result.auc)
        own = users == result.groups[at]
        assert abs(result.auc[at] - auc_by_numpy(Rows(labels[own], scores[own]))) < 1e-12

        plain = partial(count, labels, scores)
        job = partial(per_class, ids, matrix)
        worst.race("PerClass, 20 classes", 2, "x plain count", shape, SCORES, job, plain, 15)
        job = partial(per_group, rows, slices)
        worst.race("PerGroup, 100 groups", 4, "x plain count", shape, SCORES, job, plain, 15)
        job = partial(pm.group_roc_auc, labels, scores, users)
        sort = partial(np.sort, make("balanced", SCORES).scores)
        worst.race("group_roc_auc, a million groups", 5, "x sort", shape, SCORES, job, sort, 3)

    truth, guess = rng.integers(0, 20, (2, SCORES))
    jobs = (lambda: pm.mean_iou(truth, guess, 20)[1]()), (lambda: np.bincount(truth * 20 + guess))
    assert np.array_equal(jobs[0]().ravel(), jobs[1]())
    worst.race("mean_iou, 20 classes", 1 / 3, "x bincount", "uniform", SCORES, *jobs)
    worst.report()


def many() -> None:
    harness.heading("Many classes and groups: ten million scores, 200 thresholds or an exact curve")
    setup = f"""
from bench.classes import *
rng, rows = np.random.default_rng(0), make("balanced", {SCORES}).unweighted()
ids, groups = rng.integers(0, 1000, {SCORES} // 1000), rng.integers(0, 10**5, {SCORES})
matrix = rows.scores.reshape(-1, 1000)
"""
    names: dict[str, object] = {}
    exec(setup, names)
    for name, job in {
        "1,000 classes": "per_class(ids, matrix)",
        "1,000 classes, exact curves": "per_class(ids, matrix, pm.CurveCounter()).macro('roc_auc')",
        "100,000 groups": "per_group(rows, groups)",
        "100,000 groups, exact curves": "per_group(rows, groups, pm.CurveCounter())",
    }.items():
        seconds = harness.race({name: partial(exec, job, names)}, 3)[name]
        memory = harness.extra_memory(setup, job)
        harness.note(name, f"{seconds / SCORES * 1e9:7.2f} ns a score, {memory / 1e6:.0f} MB")
    rows, groups = names["rows"], names["groups"]
    counter, small = per_group(rows, groups), next(rows.batches(256))
    update = harness.repeated(lambda: counter.update(*small, groups=groups[:256]), 200)
    seconds = harness.race({"update": update})["update"] / 200
    harness.note("256 more rows into 100,000 groups", f"{seconds * 1e6:7.2f} us")


def segmentation() -> None:
    harness.heading("Segmentation: float16 (B, 20, H, W), uint8 ids, ignore_label=255")
    job = (
        "pm.PerClass(pm.ThresholdCounter(np.linspace(0, 1, 200), ignore_label=255), 1).update(y, s)"
    )
    for batch, side in [(2, 256), (8, 1024)]:
        setup = f"""
rng = np.random.default_rng(0)
s = np.tile(rng.random((1, 20, {side}, {side}), "f4").astype("f2"), ({batch}, 1, 1, 1))
y = rng.integers(0, 22, ({batch}, {side}, {side}), "u1"); y[y >= 20] = 255
"""
        names = {"np": np, "pm": pm}
        exec(setup, names)
        seconds = harness.race({"job": partial(exec, job, names)}, 3)["job"]
        memory, detail = (
            harness.extra_memory(setup, job),
            f"{seconds / names['s'].size * 1e9:.2f} ns a score",
        )
        harness.target(f"Extra memory, B={batch}, H=W={side}", memory / 1e6, 24, "MB", detail)


def run() -> None:
    speed()
    many()
    segmentation()

"""Parquet jobs of a ranking, of several labels and of a mean: ten million values beside a scan."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import pymetrics as pm
from bench import harness, ranking

VALUES, LABELS, SLICES = 10_000_000, 20, 50


class Workload(NamedTuple):
    name: str
    columns: dict[str, Any]
    options: dict[str, Any]
    expected: dict[str, float]  # among the report's metrics
    limit: float | None = None


def _ranking() -> Iterator[Workload]:
    grades, scores, queries = rows = ranking.make_rows(VALUES)
    options = {"label": "grade", "scores": "s", "query": "query"}
    expected = {"s/map": ranking.ours(*rows)["map"]}
    columns = {"grade": grades, "s": scores, "query": queries}
    yield Workload("Ranking, in order", columns, options, expected, 4)
    mixed = dict(zip(columns, ranking.shuffled(rows), strict=True))
    yield Workload("The same, shuffled", mixed, options, expected)
    names = pa.array([f"query-{number}" for number in range(queries[-1] + 1)])
    columns = columns | {"query": names.take(queries), "slice": queries % SLICES}
    options = options | {"by": "slice", "intervals": True}
    yield Workload("In order, text ids, slices and intervals", columns, options, expected)


def _labels() -> Iterator[Workload]:
    rng, shape = np.random.default_rng(0), (LABELS, VALUES // LABELS)
    labels = rng.random(shape) < np.geomspace(0.5, 0.01, LABELS)[:, None]
    scores = 1 / (1 + np.exp(1 - rng.standard_normal(shape, np.float32) - np.float32(1.5) * labels))
    columns = {f"y_{at}": own for at, own in enumerate(labels.astype(np.int8))}
    columns |= {f"p_{at}": own for at, own in enumerate(scores)}
    expected = {"p/roc_auc_micro": pm.sklearn.roc_auc_score(labels.ravel(), scores.ravel())}
    options = {"label": "y_*", "class_scores": {"p": "p_*"}}
    yield Workload("20 labels, with curves", columns, options, expected, 6)
    lists = {
        name: pa.FixedSizeListArray.from_arrays(own.T.ravel(), LABELS)
        for name, own in (("y", labels.astype(np.int8)), ("p", scores))
    }
    yield Workload("The same in two lists", lists, {"label": ["y"], "class_scores": "p"}, expected)


def _mean() -> Iterator[Workload]:
    rng = np.random.default_rng(0)
    names = pa.array([f"region-{number:02}" for number in range(SLICES)])
    slices, grades = names.take(rng.integers(SLICES, size=VALUES)), rng.random(VALUES)
    for name, values, limit in [
        ("A mean in 50 slices", grades.astype("f4"), 1.5),
        ("The same of float64", grades, None),
        ("The same of right and wrong", grades < 0.8, None),
    ]:
        expected = {"v/mean": values.mean(dtype="f8")}
        options = {"values": "v", "by": "slice"}
        yield Workload(name, {"v": values, "slice": slices}, options, expected, limit)


def _job(path: Path, options: dict[str, Any]) -> pa.Table:
    return pm.evaluate(path, **options).table()


def beside_a_scan(path: Path, workload: Workload) -> None:
    name, columns, options, expected, limit = workload
    pq.write_table(pa.table(columns), path)
    found = pm.evaluate(path, **options).metrics()
    assert all(math.isclose(found[m], v, abs_tol=1e-5) for m, v in expected.items())
    scan = partial(pq.read_table, path, read_dictionary=columns.keys() & {"slice"})
    jobs = {"ours": partial(_job, path, options), "scan": scan}
    if "slice" in columns:
        jobs["plain"] = partial(pq.read_table, path)
    best = harness.race(jobs, 5)
    ratio, detail = best["ours"] / best["scan"], f"{best['ours'] * 1e3:.0f} ms"
    if "plain" in best:
        detail += f"; {best['ours'] / best['plain']:.2f} x a scan without dictionaries"
    if limit:
        harness.target(name, ratio, limit, "x scan", detail)
    else:
        harness.note(name, f"{ratio:7.2f} x scan, {detail}")


def run() -> None:
    harness.heading("Jobs from Parquet to their table: ten million values, two threads")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.parquet"
        for kind in (_ranking, _labels, _mean):
            for workload in kind():
                beside_a_scan(path, workload)

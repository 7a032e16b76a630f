"""What examples, filters and means over slices add to a job, and three more kinds of job."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

import pymetrics as pm
from bench import harness, jobs
from bench.tasks import SLICES, VALUES, Workload, beside_a_scan

SAMPLES, RETRIEVED = 10, 10


def _options(path: Path) -> None:
    def job(**options: object) -> object:
        return lambda: str(pm.evaluate(path, **options))

    rows = jobs.make_rows()
    rows.with_columns(half=pl.col("user") % 2).write_parquet(path)
    sliced = jobs.MODEL | {"by": "in_50"}
    compared = jobs.COMPARISON | {"by": "in_50"}
    for name, plain, more, limit in [
        ("--examples 50", jobs.MODEL, {"examples": 50}, 1.3),
        ("The same in 50 slices, showing a column", sliced, {"examples": 50, "show": "user"}, 1.3),
        ("The same against a baseline", compared, {"examples": 50, "show": "user"}, 1.3),
        (
            "--where that keeps half, against --by",
            jobs.MODEL | {"by": "half"},
            {"by": None, "where": "half=1"},
            1,
        ),
        ("--mean-over, against --by", sliced, {"by": None, "mean_over": "in_50"}, 1.1),
        ("The same against a baseline", compared, {"by": None, "mean_over": "in_50"}, 1.1),
    ]:
        jobs.against(name, limit, "x without", job(**plain | more), job(**plain))


def _regression() -> Iterator[Workload]:
    rng = np.random.default_rng(0)
    names = pa.array([f"region-{number:02}" for number in range(SLICES)])
    truth = rng.lognormal(size=VALUES).astype("f4")
    guess = truth + rng.standard_normal(VALUES, np.float32)
    columns = {"y": truth, "p": guess, "slice": names.take(rng.integers(SLICES, size=VALUES))}
    options = {"label": "y", "scores": "p", "task": "regression", "by": "slice"}
    expected = {"p/mae": np.abs(guess - truth).mean(dtype="f8")}
    yield Workload("Regression in 50 slices", columns, options, expected, 3)


def _samples() -> Iterator[Workload]:
    rng, questions = np.random.default_rng(0), VALUES // SAMPLES
    solved = rng.random((questions, SAMPLES)) < rng.random((questions, 1))
    failed = SAMPLES - solved.sum(axis=1)
    expected = {"v/pass_at_2": 1 - np.mean(failed * (failed - 1)) / (SAMPLES * (SAMPLES - 1))}
    columns = {"v": solved.ravel(), "question": np.arange(questions).repeat(SAMPLES)}
    options = {"values": "v", "query": "question", "metrics": ["pass@2", "mean"]}
    yield Workload("pass@2 of ten samples a question", columns, options, expected, 5)


def _lists() -> Iterator[Workload]:
    rng, queries = np.random.default_rng(0), VALUES // RETRIEVED
    found = rng.integers(100_000, size=(queries, 1)) + np.arange(RETRIEVED)
    places = rng.integers(2 * RETRIEVED, size=(queries, 1))
    wanted = np.hstack([found[:, :1] + places, found[:, :1] + 2 * RETRIEVED])
    expected = {"found/mrr": np.mean((places < RETRIEVED) / (places + 1))}
    options = {"label": "wanted", "predicted": "found", "task": "ranking"}
    numbers = np.arange(wanted.max() + 1)
    for name, ids in [
        ("Lists of ten ids", pa.array(numbers)),
        ("The same of text", pa.array([f"page-{number}" for number in numbers])),
    ]:
        columns = {
            column: pa.ListArray.from_arrays(
                np.arange(0, own.size + 1, own.shape[1]), ids.take(own.ravel())
            )
            for column, own in (("found", found), ("wanted", wanted))
        }
        yield Workload(name, columns, options, expected, 5)


def run() -> None:
    harness.heading("Everyday jobs from Parquet: ten million values, two threads")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.parquet"
        _options(path)
        for kind in (_regression, _samples, _lists):
            for workload in kind():
                beside_a_scan(path, workload)

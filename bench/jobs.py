"""Whole jobs under default settings, from the file to the finished table or comparison."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

import pymetrics as pm
from bench import harness

ROWS, USERS = 10_000_000, 600_000
SLICES = (40, 50, 3000, 5000)
MODEL = {"label": "y", "scores": "new"}
COMPARISON = {**MODEL, "baseline": "old", "unit": "user"}


def make_rows(seed: int = 5) -> pl.DataFrame:
    """A tenth are positive. The column `in_N` has N slices, named by text."""
    rng = np.random.default_rng(seed)
    labels, users = (rng.random(ROWS) < 0.1).astype("i8"), rng.integers(0, USERS, ROWS)
    z = 1.5 * labels + rng.standard_normal(ROWS) - 2
    new, old = ((1 / (1 + np.exp(-x))).astype("f4") for x in (z, z + rng.normal(0, 0.1, ROWS)))
    rows = pl.DataFrame({"y": labels, "new": new, "old": old, "user": users})
    return rows.with_columns(**{f"in_{n}": "c" + (pl.col("user") % n).cast(str) for n in SLICES})


def _table(source: object, by: str) -> object:
    return pm.evaluate(source, **MODEL, by=by).table()


def _comparison(source: object, by: str) -> object:
    return pm.evaluate(source, **COMPARISON, by=by).comparison()


def _in_polars(path: Path, by: str) -> pl.DataFrame:
    positives = pl.col("y").sum()
    ranks = pl.col("new").rank().filter(pl.col("y") == 1).sum()
    auc = (ranks - positives * (positives + 1) / 2) / (positives * (pl.len() - positives))
    return pl.scan_parquet(path).group_by(by).agg(auc=auc).sort(by).collect()


def _beside_peers(path: Path, slices: int, limit: float) -> None:
    by = f"in_{slices}"
    jobs: dict[str, Callable[[], object]] = {
        "pymetrics": partial(_table, path, by),
        "Polars": partial(_in_polars, path, by),
    }
    ours = _table(path, by)[1:].sort_by("slice_value")["roc_auc"]
    np.testing.assert_allclose(ours, _in_polars(path, by)["auc"])
    if chdb := harness.peer("chdb"):
        query = (
            f"select arrayAUC(groupArray(new), groupArray(y)) from file('{path}') "
            f"group by {by} order by {by}"
        )
        jobs["ClickHouse"] = partial(chdb.query, query, "ArrowTable")
        np.testing.assert_allclose(ours, jobs["ClickHouse"]()[0])
    best = harness.race(jobs)
    detail = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in best.items())
    if chdb:
        ratio = best["pymetrics"] / best["ClickHouse"]
        harness.target(f"{slices:,} slices", ratio, limit, "x ClickHouse", detail)
    else:
        harness.note(f"{slices:,} slices", detail)


def _target(name: str, limit: float, unit: str, job: object, yardstick: object) -> None:
    best = harness.race({"job": job, "yardstick": yardstick}, rounds=5)
    detail = f"{best['job'] * 1e3:.0f} against {best['yardstick'] * 1e3:.0f} ms"
    harness.target(name, best["job"] / best["yardstick"], limit, unit, detail)


def run() -> None:
    harness.heading(f"Default jobs: {ROWS:,} rows of Parquet")
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "rows.parquet"), Path(folder, "small.csv")
        rows = make_rows()
        rows.write_parquet(path)
        rows[:1000, :4].write_csv(small)
        _beside_peers(path, 50, 0.5)
        _beside_peers(path, 5000, 0.8)
        for slices, limit in ((40, 6), (3000, 10)):
            by = f"in_{slices}"
            columns = ["y", "new", "old", "user", by]
            _target(
                f"a comparison with units, {slices:,} slices", limit, "x scan",
                partial(_comparison, path, by),
                partial(pq.read_table, path, columns=columns, read_dictionary=[by]),
            )  # fmt: skip
        size = len(pm.evaluate(path, **COMPARISON, by="in_3000").to_bytes())
        harness.target("its saved state", size / ROWS, 10, "bytes a row")

        def python(*line: str | Path) -> object:
            return partial(subprocess.run, [sys.executable, *line], check=True, capture_output=True)

        command = python("-m", "pymetrics", "evaluate", small, "--label", "y", "--score", "new")
        imports = python("-c", "import pyarrow.csv, numpy")
        _target("the command on 1,000 rows", 2.2, "x imports", command, imports)


def run_large() -> None:
    harness.heading(f"Default jobs: {10 * ROWS:,} rows of Parquet in 5,000 slices")
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{seed}.parquet")) for seed in range(10)]
        for seed, path in enumerate(paths):
            make_rows(seed).select("y", "new", "old", "user", "in_5000").write_parquet(path)
        for name, job, limit in (("one model", _table, 2), ("a comparison", _comparison, 4)):
            setup = f"from bench.jobs import {job.__name__}"
            memory = harness.extra_memory(setup, f"{job.__name__}({paths}, 'in_5000')")
            harness.target(f"{name}: peak memory", memory / 1e9, limit, "GB")
            best = harness.race(
                {"all": partial(job, paths, "in_5000"), "tenth": partial(job, paths[0], "in_5000")},
                rounds=3,
            )
            ratio, detail = best["all"] / best["tenth"] / 10, f"{best['all']:.1f} s"
            harness.target(f"{name}: time a row", ratio, 1.2, "x a tenth", detail)

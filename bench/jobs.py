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


def table_of(source: object, by: str) -> object:
    return pm.evaluate(source, **MODEL, by=by).table()


def comparison_of(source: object, by: str) -> object:
    return pm.evaluate(source, **COMPARISON, by=by).comparison()


def _in_polars(path: Path, by: str) -> pl.DataFrame:
    positives = pl.col("y").sum()
    ranks = pl.col("new").rank().filter(pl.col("y") == 1).sum()
    auc = (ranks - positives * (positives + 1) / 2) / (positives * (pl.len() - positives))
    return pl.scan_parquet(path).group_by(by).agg(auc=auc).sort(by).collect()


def _beside_peers(path: Path, slices: int, limit: float) -> None:
    by = f"in_{slices}"
    jobs: dict[str, Callable[[], object]] = {
        "pymetrics": partial(table_of, path, by),
        "Polars": partial(_in_polars, path, by),
    }
    ours = table_of(path, by)[1:].sort_by("slice_value")["roc_auc"]
    np.testing.assert_allclose(ours, _in_polars(path, by)["auc"])
    if chdb := harness.peer("chdb"):
        auc = "arrayAUC(groupArray(new), groupArray(y))"
        query = f"select {by}, {auc} from file('{path}') group by {by}"  # ordering would slow it
        jobs["ClickHouse"] = partial(chdb.query, query, "ArrowTable")
        np.testing.assert_allclose(ours, jobs["ClickHouse"]().sort_by(by)[1])
    best = harness.race(jobs)
    detail = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in best.items())
    if chdb:
        ratio = best["pymetrics"] / best["ClickHouse"]
        harness.target(f"{slices:,} slices", ratio, limit, "x ClickHouse", detail)
    else:
        harness.note(f"{slices:,} slices", detail)


def against(name: str, limit: float, unit: str, job: object, yardstick: object) -> None:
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
            against(
                f"a comparison with units, {slices:,} slices", limit, "x scan",
                partial(comparison_of, path, by),
                partial(pq.read_table, path, columns=columns, read_dictionary=[by]),
            )  # fmt: skip
        size = len(pm.evaluate(path, **COMPARISON, by="in_3000").to_bytes())
        harness.target("its saved state", size / ROWS, 10, "bytes a row")

        def python(*line: str | Path) -> object:
            return partial(subprocess.run, [sys.executable, *line], check=True, capture_output=True)

        command = python("-m", "pymetrics", "evaluate", small, "--label", "y", "--score", "new")
        imports = python("-c", "import pyarrow.csv, numpy")
        against("the command on 1,000 rows", 2.2, "x imports", command, imports)

"""Offline jobs, against a bare scan of the same columns and the same histogram in SQL.

Run alone with `python -m bench.files`.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

import pymetrics as pm
from bench import harness

ROWS, SHARDS, SLICES = 20_000_000, 4, 50
THRESHOLDS = np.arange(200) / 199
OPTIONS = {"label": "label", "scores": "score", "weight": "weight", "by": "slice"}
NAMES = [f"region-{number:02}" for number in range(SLICES)]


def make_rows(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    labels = rng.random(rows) < 0.5
    logits = rng.standard_normal(rows, np.float32) + np.float32(1.5) * labels - np.float32(0.75)
    return pa.table(
        {
            "label": labels,
            "score": 1 / (1 + np.exp(-logits)),
            "weight": np.exp(rng.standard_normal(rows, np.float32)),
            "slice": pa.array(NAMES).take(rng.integers(SLICES, size=rows)),
        }
    )


def evaluate(folder: Path, curves: bool) -> pm.Report:
    report = pm.evaluate(folder, **OPTIONS, thresholds=THRESHOLDS, curves=curves)
    if curves:
        report.curve("score", {"slice": NAMES[0]})  # curves put off sorting their last rows
    return report


def scan(folder: Path, encoded: Sequence[str] = ("slice",)) -> int:
    """Decode the columns on all cores, with text left dictionary-encoded, and do nothing."""
    parquet = pyarrow.dataset.ParquetFileFormat(dictionary_columns=list(encoded))
    batches = pyarrow.dataset.dataset(folder, format=parquet).to_batches(batch_size=1 << 20)
    return sum(map(len, batches))


def histogram_in_sql(database: object, folder: Path) -> pa.Table:
    query = f"""
        SELECT slice, label, ceil(score * 199)::INTEGER AS bucket, sum(weight) AS weight
        FROM read_parquet('{folder}/*.parquet') GROUP BY ALL
    """
    return pa.table(database.sql(query))


def check(report: pm.Report, rows: pa.Table, curves: bool) -> None:
    one_slice = rows.filter(pyarrow.dataset.field("slice") == NAMES[7])
    for where, part in [(None, rows), ({"slice": NAMES[7]}, one_slice)]:
        labels, scores, weights = (part[name].to_numpy() for name in ("label", "score", "weight"))
        pairs = [(report.counts("score", where), {"thresholds": THRESHOLDS})]
        if curves:
            pairs.append((report.curve("score", where), {"max_points": 65_536}))
        for found, options in pairs:
            for name, values in (
                pm.count(labels, scores, weights=weights, **options).to_dict().items()
            ):
                np.testing.assert_array_equal(found.to_dict()[name], values)


def check_sql(histogram: pa.Table, report: pm.Report) -> None:
    positives = histogram.filter(histogram["label"])
    buckets = np.bincount(positives["bucket"].to_numpy(), positives["weight"].to_numpy(), 201)
    above = buckets[::-1].cumsum()[::-1][1:]
    # SQL's buckets are rounded, so a few rows next to a threshold land on its other side.
    np.testing.assert_allclose(above, report.counts("score").tp, atol=1e-5 * above[0])


def in_fresh_process(folder: Path, curves: bool) -> tuple[float, int, int]:
    """The job's seconds and rows, and the whole process's peak bytes. Linux only."""
    program = f"""
import json, re, time
from bench.files import evaluate
start = time.perf_counter()
rows = evaluate({str(folder)!r}, {curves}).rows
seconds = time.perf_counter() - start
peak = re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([seconds, rows, 1024 * int(peak)]))
"""
    root = Path(__file__).parent.parent
    return tuple(json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=root)))


def race_parquet(folder: Path, rows: pa.Table) -> None:
    assert scan(folder) == ROWS
    for curves in (False, True):
        check(evaluate(folder, curves), rows, curves)
    jobs = {
        "scan": lambda: scan(folder),
        "thresholds": lambda: evaluate(folder, curves=False),
        "curves": lambda: evaluate(folder, curves=True),
    }
    if duckdb := harness.peer("duckdb"):
        database = duckdb.connect()
        check_sql(histogram_in_sql(database, folder), evaluate(folder, curves=False))
        jobs["sql"] = lambda: histogram_in_sql(database, folder)
    best = harness.race(jobs, rounds=5)

    def target(name: str, job: str, yardstick: str, limit: float, unit: str) -> None:
        detail = f"{best[job] / ROWS * 1e9:.1f} against {best[yardstick] / ROWS * 1e9:.1f} ns/row"
        harness.target(name, best[job] / best[yardstick], limit, unit, detail)

    target("Parquet, 200 thresholds, 50 slices", "thresholds", "scan", 2, "x scan")
    if duckdb:
        target("the same, against DuckDB", "thresholds", "sql", 1, "x DuckDB")
    target("the same, with curves and calibration", "curves", "scan", 5, "x scan")
    for curves in (False, True):
        report = evaluate(folder, curves)
        seconds = harness.race({"table": report.table}, rounds=1)["table"]
        harness.note(f"then table(), curves={curves}", f"{seconds:7.2f} s, however many the rows")


def race_tenfold(folder: Path) -> None:
    tenfold = folder.with_name("tenfold")
    tenfold.mkdir()
    for copy in range(10):
        for path in folder.iterdir():
            os.link(path, tenfold / f"{copy}-{path.name}")
    for curves in (False, True):
        seconds, rows, peak = min(in_fresh_process(folder, curves) for _ in range(2))
        more_seconds, more_rows, more_peak = in_fresh_process(tenfold, curves)
        assert (rows, more_rows) == (ROWS, 10 * ROWS)
        name = f"ten times the rows, curves={curves}"
        detail = f"{more_seconds:.2f} against {seconds:.2f} s"
        harness.target(f"{name}: time", more_seconds / seconds, 12, "x", detail)
        detail = f"{peak / 1e9:.2f} GB for a tenth"
        harness.target(f"{name}: peak memory", more_peak / 1e9, 1, "GB", detail)


def measure_states(rows: pa.Table) -> None:
    """The sizes in docs/reference/limits.md."""
    cases = {
        "200 thresholds": {"curves": False},
        "200 thresholds, 1,024 points": {"max_points": 1024},
        "200 thresholds, 65,536 points": {},
    }
    for by in (None, "slice"):
        for name, options in cases.items():
            sizes = []
            for weight in (None, "weight"):
                job = OPTIONS | {"by": by, "weight": weight, "thresholds": THRESHOLDS} | options
                sizes.append(len(pm.evaluate(rows, **job).to_bytes()) / 1e6)
            name = f"state, {SLICES if by else 'no'} slices, {name}"
            harness.note(name, f"{sizes[0]:7.3f} MB; weighted {sizes[1]:.3f} MB")


def run() -> None:
    harness.heading(f"Files: {ROWS:,} rows of label, score, weight and a text slice")
    rows = make_rows(ROWS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "parquet")
        folder.mkdir()
        size = ROWS // SHARDS
        for shard in range(SHARDS):
            pq.write_table(rows.slice(shard * size, size), folder / f"part-{shard}.parquet")
        race_parquet(folder, rows)
        if sys.platform == "linux":
            race_tenfold(folder)
    measure_states(rows)


if __name__ == "__main__":
    run()

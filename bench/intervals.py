"""What intervals cost, beside the same counting without them.

Run alone with `python -m bench.intervals`.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import pymetrics as pm
from bench import files, harness, workloads

ROWS, UNITS, RESAMPLES = 10_000_000, 1_000_000, 100


def race_counters(labels: np.ndarray, scores: np.ndarray, units: np.ndarray) -> dict[str, float]:
    def filled(counter: Any, **more: Any) -> Any:
        counter.update(labels, scores, **more)
        return counter

    def thresholds() -> Any:
        return filled(pm.Jackknife(pm.ThresholdCounter(files.THRESHOLDS)), units=units).estimate(
            "recall"
        )

    def area() -> Any:
        return filled(pm.Jackknife(pm.CurveCounter(max_points=65_536)), units=units).estimate(
            "roc_auc"
        )

    jobs = {
        "count": lambda: pm.count(labels, scores, thresholds=files.THRESHOLDS).recall(),
        "thresholds": thresholds,
        "curve": lambda: filled(pm.CurveCounter(max_points=65_536)).counts().roc_auc(),
        "area": area,
    }
    np.testing.assert_array_equal(thresholds().value, jobs["count"]())
    assert area().value == jobs["curve"]()
    return harness.race(jobs, rounds=5)


def compare(path: Path, by: str, intervals: bool) -> None:
    options = {"baseline": "old", "unit": "unit"} if intervals else {}
    report = pm.evaluate(path, label="label", scores=["old", "new"], by=by, **options)
    report.write(path.with_suffix(".html"))


def race_jobs(path: Path) -> None:
    best = harness.race(
        {
            "plain": lambda: compare(path, "slice", False),
            "with": lambda: compare(path, "slice", True),
        },
        rounds=3,
    )
    detail = f"{best['with']:.2f} against {best['plain']:.2f} s"
    harness.target(
        "two models in 50 slices, to the page",
        best["with"] / best["plain"],
        2.5,
        "x without",
        detail,
    )
    for by, name, limit in (
        (("slice", "50", 2), ("small", "100,000", 4)) if sys.platform == "linux" else ()
    ):
        start = time.perf_counter()
        job = f"from bench.intervals import *; compare(Path({str(path)!r}), {by!r}, True)"
        peak = harness.extra_memory("", job)
        harness.target(
            f"{name} slices: peak memory",
            peak / 1e9,
            limit,
            "GB",
            f"{time.perf_counter() - start:.0f} s",
        )


def run() -> None:
    harness.heading(f"Intervals: {ROWS:,} rows, int64 units")
    rng = np.random.default_rng(1)
    units = rng.integers(UNITS, size=ROWS)
    times = {
        shape: race_counters(*workloads.make(shape, ROWS)[:2], units) for shape in workloads.SHAPES
    }
    for name, job, plain, limit in (
        ("Jackknife at 200 thresholds", "thresholds", "count", 5),
        ("ROC AUC with its interval", "area", "curve", 4),
    ):
        shape = max(times, key=lambda shape: times[shape][job] / times[shape][plain])
        best = times[shape]
        detail = (
            f"{shape}: {best[job] / ROWS * 1e9:.1f} against {best[plain] / ROWS * 1e9:.1f} ns/row"
        )
        harness.target(name, best[job] / best[plain], limit, "x without", detail)
        harness.note("", ", ".join(f"{s} {t[job] / t[plain]:.1f}" for s, t in times.items()))

    rows = files.make_rows(ROWS)
    labels, old = rows["label"].to_numpy(), rows["score"].to_numpy()
    ours = race_counters(labels, old, units)["area"]
    if rapidstats := harness.peer("rapidstats"):
        # A few at a time, since all at once take over 20 GB.
        bootstrap = rapidstats.Bootstrap(iterations=10, seed=0)
        resample = harness.repeated(lambda: bootstrap.roc_auc(labels, old), RESAMPLES // 10)
        theirs = harness.race({"peer": resample}, rounds=1)["peer"]
        harness.target(
            f"the same, against {RESAMPLES} resamples",
            ours / theirs,
            0.01,
            "x rapidstats",
            f"{theirs / ours:.0f} times as fast",
        )

    logits = np.log(old / (1 - old)) + np.float32(0.2) * rng.standard_normal(ROWS, np.float32)
    columns = {"label": labels, "old": old, "new": 1 / (1 + np.exp(-logits)), "unit": units}
    columns |= {"slice": rows["slice"], "small": rng.integers(100_000, size=ROWS)}
    with tempfile.TemporaryDirectory() as scratch:
        pq.write_table(pa.table(columns), path := Path(scratch, "rows.parquet"))
        race_jobs(path)


if __name__ == "__main__":
    run()

"""The memory and time of jobs of a hundred million rows in thousands of slices."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

from bench import harness
from bench.jobs import ROWS, comparison_of, make_rows, table_of


def run() -> None:
    harness.heading(f"Default jobs: {10 * ROWS:,} rows of Parquet in 5,000 slices")
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{seed}.parquet")) for seed in range(10)]
        for seed, path in enumerate(paths):
            make_rows(seed).select("y", "new", "old", "user", "in_5000").write_parquet(path)
        for name, job, limit in (("one model", table_of, 2), ("a comparison", comparison_of, 4)):
            setup = f"from bench.jobs import {job.__name__}"
            memory = harness.extra_memory(setup, f"{job.__name__}({paths}, 'in_5000')")
            harness.target(f"{name}: peak memory", memory / 1e9, limit, "GB")
            best = harness.race(
                {"all": partial(job, paths, "in_5000"), "tenth": partial(job, paths[0], "in_5000")},
                rounds=3,
            )
            ratio, detail = best["all"] / best["tenth"] / 10, f"{best['all']:.1f} s"
            harness.target(f"{name}: time a row", ratio, 1.2, "x a tenth", detail)

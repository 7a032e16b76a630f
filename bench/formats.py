"""Jobs on text files and on predicted classes, against pyarrow's readers on all cores.

Run alone with `python -m bench.formats`.
"""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

import pymetrics as pm
from bench import files, harness

TEXT_ROWS, LARGE_BYTES, CLASSES = 5_000_000, 5_000_000_000, 20


def race(
    name: str,
    job: Callable[[], object],
    peer: Callable[[], object],
    rows: int,
    limit: float,
    unit: str,
) -> None:
    best = harness.race({"job": job, "peer": peer}, rounds=5)
    detail = f"{best['job'] / rows * 1e9:.1f} against {best['peer'] / rows * 1e9:.1f} ns/row"
    harness.target(name, best["job"] / best["peer"], limit, unit, detail)


def race_text(name: str, path: Path, read: Callable[[Path], pa.Table]) -> None:
    files.check(files.evaluate(path, curves=False), read(path), curves=False)
    unit = f"x {read.__name__}"
    race(name, lambda: files.evaluate(path, curves=False), lambda: read(path), TEXT_ROWS, 1.5, unit)


def measure_large(path: Path) -> None:
    text, large = path.read_bytes(), path.with_name("large.jsonl")
    copies = -(-LARGE_BYTES // len(text))
    with large.open("wb") as file:
        file.writelines([text] * copies)
    seconds, rows, peak = files.in_fresh_process(large, curves=False)
    assert rows == copies * TEXT_ROWS
    detail = f"{large.stat().st_size / 1e9:.1f} GB in {seconds:.0f} s"
    harness.target("a large JSONL file: peak memory", peak / 1e9, 1, "GB", detail)


def race_classes(folder: Path, rows: pa.Table) -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=len(rows))
    guess = np.where(rng.random(len(rows)) < 0.8, truth, rng.integers(CLASSES, size=len(rows)))
    expected = np.bincount(truth * CLASSES + guess).reshape(CLASSES, CLASSES)
    names = pa.array([f"class-{number:02}" for number in range(CLASSES)])
    folder.mkdir()
    for kind, spell in {"ids": pa.array, "names": names.take}.items():
        table = pa.table({"label": spell(truth), "guess": spell(guess), "slice": rows["slice"]})
        size = len(table) // files.SHARDS
        for shard in range(files.SHARDS):
            pq.write_table(table.slice(shard * size, size), folder / f"part-{shard}.parquet")

        def job() -> pm.Report:
            return pm.evaluate(folder, label="label", predicted="guess", by="slice", curves=False)

        def scan() -> int:
            return files.scan(folder, ["label", "guess", "slice"])

        np.testing.assert_array_equal(job().confusion("guess").matrix, expected)
        race(f"Parquet, {CLASSES} predicted classes as {kind}", job, scan, len(rows), 2, "x scan")


def run() -> None:
    harness.heading("Formats: 50 slices, no curves")
    rows = files.make_rows(files.ROWS)
    with tempfile.TemporaryDirectory() as scratch:
        race_classes(Path(scratch, "classes"), rows)
        rows = rows[:TEXT_ROWS]
        pyarrow.csv.write_csv(rows, path := Path(scratch, "rows.csv"))
        race_text("one CSV file", path, pyarrow.csv.read_csv)
        with (path := Path(scratch, "rows.jsonl")).open("w") as file:
            for records in rows.to_batches(100_000):
                file.writelines(f"{json.dumps(row)}\n" for row in records.to_pylist())
        race_text("one JSONL file", path, pyarrow.json.read_json)
        if sys.platform == "linux":
            measure_large(path)


if __name__ == "__main__":
    run()

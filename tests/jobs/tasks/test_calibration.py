"""Losses by slice, whether the slice keeps its rows or has sums."""

import numpy as np
import pyarrow as pa
import pytest
from jobs.samples import write_shards

import pymetrics as pm
from pymetrics._counters.saved.format import ordered_bits, pack, unpack, verified
from pymetrics._jobs.accumulate import rows_first, swept_curves

SIZES = [1, 40, 512, 513, 3000]
OPTIONS = {"label": "y", "scores": "p", "weight": "w", "by": "k", "ignore_label": 9}


@pytest.fixture(autouse=True)
def few_kept_rows(monkeypatch):
    monkeypatch.setattr(swept_curves, "MOST_KEPT_ROWS", 512)


@pytest.fixture
def rows(rng):
    keys = np.repeat(np.arange(len(SIZES)), SIZES)
    skipped = rng.integers(len(SIZES) + 1, size=2000)
    size = len(keys) + len(skipped)
    is_skipped, by_label = np.arange(size) >= len(keys), rng.random(size) < 0.5
    columns = {
        "y": np.where(is_skipped & by_label, 9, rng.random(size) < 0.4),
        "p": np.where(is_skipped, 7, rng.random(size)).astype(np.float32),
        "w": np.where(is_skipped & ~by_label, 0, rng.lognormal(size=size)),
        "k": np.append(keys, skipped),
    }
    return pa.table(columns).take(rng.permutation(size))


def test_each_slice_has_the_bits_of_a_counter(rows, tmp_path):
    report = pm.evaluate(write_shards(rows, tmp_path, 9), **OPTIONS)
    y, p, w, k = (column.to_numpy() for column in rows.columns)
    for key, row in zip([None, *range(len(SIZES))], report.table().to_pylist(), strict=True):
        counter, own = pm.CalibrationCounter(ignore_label=9), (k == key) | (key is None)
        counter.update(y[own], p[own], w[own])
        expected = counter.counts()
        assert report.calibration("p", None if key is None else {"k": key}) == expected
        np.testing.assert_equal(
            [row["log_loss"], row["brier"], row["calibration_ratio"]],
            [expected.log_loss(), expected.brier(), expected.ratio()],
        )
    unsliced = pm.evaluate(rows, **OPTIONS | {"by": None})
    assert unsliced.calibration("p") == report.calibration("p")


@pytest.mark.parametrize("shard", [150, 2500])
@pytest.mark.parametrize("least_load", [0, 1 << 20])
def test_any_sharding_saves_the_same_bytes(rows, shard, least_load, monkeypatch):
    whole = pm.evaluate(rows, **OPTIONS).to_bytes()
    monkeypatch.setattr(rows_first, "_LEAST_LOAD", least_load)
    parts = [pm.evaluate(rows[at : at + shard], **OPTIONS) for at in range(0, len(rows), shard)]
    before = parts[0].to_bytes()
    assert sum(parts).to_bytes() == whole
    assert sum(pm.from_bytes(part.to_bytes()) for part in parts[::-1]).to_bytes() == whole
    assert parts[0].to_bytes() == before


@pytest.mark.parametrize("key", [0, 4])
def test_one_score_outside_the_unit_interval_leaves_no_losses(rows, key):
    odd = pa.table({"y": [1], "p": [1.5], "w": [1.0], "k": [key]}).cast(rows.schema)
    whole = pm.evaluate(pa.concat_tables([rows, odd]), **OPTIONS)
    assert (
        whole.to_bytes() == (pm.evaluate(rows, **OPTIONS) + pm.evaluate(odd, **OPTIONS)).to_bytes()
    )
    assert whole.table()["log_loss"].null_count == len(whole.table())
    with pytest.raises(ValueError, match=r"outside \[0, 1\]"):
        whole.calibration("p")


def test_without_curves(rows):
    report = pm.evaluate(rows, **OPTIONS, curves=False)
    assert "brier" not in report.table().column_names
    with pytest.raises(ValueError, match="curves=False"):
        report.calibration("p")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("steps", 2.0),
        ("steps", np.nan),
        ("steps", 0.1),
        ("weights", 0.0),
        ("marks", 4),
        ("blocks", 1024),
        ("sizes", 2),
    ],
)
def test_forged_rows_are_refused(rows, name, value):
    saved = unpack(verified(pm.evaluate(rows, **OPTIONS, intervals=True).to_bytes())[1])
    array = saved.parts[1].parts[-1].arrays[name]
    if name == "steps":  # so that only the first score changes
        array[1:2] += array[:1]
        array[:1] = ordered_bits(np.array([value]))
        array[1:2] -= array[:1]
    else:
        array[0] = np.float64(value).view(np.uint64) if name == "weights" else value
    with pytest.raises(ValueError, match="inconsistent"):
        pm.from_bytes(pack(saved))

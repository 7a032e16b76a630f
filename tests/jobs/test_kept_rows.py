"""A slice that keeps its rows gives what counters would, and exact areas."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from jobs.samples import assert_close_tables, write_shards
from pymetrics._jobs.accumulate import rows_first, swept_curves

SAVED = Path(__file__).parents[1] / "saved" / "3"
METRICS = ["roc_auc", "average_precision", "ks", "f1", "log_loss", "brier", "ece"]


def table_of(rng, rows, shape="distinct", slices=6):
    labels = rng.random(rows) < 0.3
    z = rng.normal(size=(2, rows)) + labels
    p, q = {
        "distinct": 1 / (1 + np.exp(-z)),
        "float32": (1 / (1 + np.exp(-z))).astype("f4"),
        "tied": (1 / (1 + np.exp(-z))).round(1).clip(0.1, 0.9),
        "hard": (z > 0.5).astype("i1"),
        "logits": z.round(2) * [[1], [1e30]],
    }[shape]
    keys = (rng.random(rows) ** 3 * slices).astype(int)
    weights = rng.lognormal(sigma=2, size=rows) * (rng.random(rows) < 0.9)
    users = rng.integers(rows // 2, size=rows)
    return pa.table({"y": labels, "p": p, "q": q, "k": keys, "w": weights, "u": users})


@pytest.mark.filterwarnings("ignore::pymetrics.MetricsWarning")
@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("shape", ["distinct", "float32", "tied", "hard", "logits"])
def test_a_sweep_gives_what_the_counters_give(rng, shape, weight, monkeypatch):
    rows, results = table_of(rng, 5000, shape), []
    options = {"baseline": "q", "by": "k", "unit": "u", "weight": weight, "metrics": METRICS}
    for most in (0, 700, 5000):
        monkeypatch.setattr(swept_curves, "MOST_KEPT_ROWS", most)
        report = pm.evaluate(rows, label="y", scores="p", **options)
        results.append((report.table(0.5), report.comparison()))
        assert report.curve("p", {"k": 4}) == pm.count(
            *(rows.filter(pa.compute.field("k") == 4)[name] for name in "yp"),
            weights=weight and rows.filter(pa.compute.field("k") == 4)["w"],
        )
    for kept in results[1:]:
        for ours, theirs in zip(kept, results[0], strict=True):
            assert_close_tables(ours, theirs, rtol=1e-7)


@pytest.mark.parametrize("rows", [262_144, 262_145])
def test_areas_are_exact_up_to_the_limit(rng, rows):
    table = table_of(rng, rows, slices=1)
    report = pm.evaluate(table, label="y", scores="p", by="k")
    exact = pm.count(table["y"], table["p"])
    for row in report.table().to_pylist():
        assert row["roc_auc_low"] <= exact.roc_auc() <= row["roc_auc_high"]
        assert (row["roc_auc_low"] == row["roc_auc_high"]) == (rows == 262_144)
        assert (row["average_precision"] == exact.average_precision()) == (rows == 262_144)


def test_the_state_stops_growing_and_is_small_before(rng):
    options = {"label": "y", "scores": "p", "baseline": "q", "unit": "u"}
    rows = table_of(rng, 1_200_000, "float32", slices=600)
    assert len(pm.evaluate(rows, by="k", **options).to_bytes()) < 8 * len(rows)
    third, whole = (len(pm.evaluate(r, **options).to_bytes()) for r in (rows[:400_000], rows))
    assert whole < 1.3 * third


def test_a_users_limit_of_points_holds_for_kept_rows(rng):
    report = pm.evaluate(table_of(rng, 600), label="y", scores="p", by="k", max_points=50)
    with pytest.warns(pm.MetricsWarning):
        curve = report.curve("p", {"k": 0})
        assert len(curve.thresholds) <= 51
        assert report.table()["roc_auc_low"][1].as_py() < curve.roc_auc()


def test_scores_of_both_widths_meet_thresholds_in_their_own(tmp_path, rng):
    narrow = pa.table({"y": [1, 0] * 20, "p": np.full(40, 0.1, "f4"), "u": np.arange(40)})
    wide = narrow.set_column(1, "p", narrow["p"].cast("f8"))
    options = {"label": "y", "scores": "p", "thresholds": [0.1], "unit": "u"}
    total = pm.evaluate(narrow, **options) + pm.evaluate(wide, **options)
    counter = pm.Jackknife(pm.ThresholdCounter([0.1]))
    for rows in (narrow, wide):
        counter.update(rows["y"], rows["p"], units=rows["u"])
    for report in (total, pickle.loads(pickle.dumps(total))):
        [row] = report.table().to_pylist()
        assert (row["recall"], row["recall_ci_low"]) == (0.5, counter.estimate("recall").low[0])


def test_weights_of_both_widths_give_the_same_bits(rng):
    rows, options = table_of(rng, 900, "tied"), {"label": "y", "scores": "p", "weight": "w"}
    narrow = rows[:500].set_column(4, "w", rows["w"][:500].cast("f4", safe=False))
    widened = narrow.cast(rows.schema)
    assert pm.evaluate(narrow, **options).to_bytes() == pm.evaluate(widened, **options).to_bytes()
    total = pm.evaluate(narrow, **options) + pm.evaluate(rows[500:], **options)
    whole = pm.evaluate(pa.concat_tables([widened, rows[500:]]), **options)
    assert total.to_bytes() == whole.to_bytes()


def test_slices_that_outgrow_their_rows_get_the_curves_of_those_rows(rng):
    rows = table_of(rng, 900_000, "float32")
    rows = rows.set_column(3, "k", [rng.choice(4, len(rows), p=[0.1, 0.42, 0.42, 0.06])])
    rows = rows.set_column(4, "w", [1 + rng.random(len(rows))])  # so that no curve is refined
    options = {"label": "y", "scores": "p", "by": "k", "weight": "w"}
    report = sum(pm.evaluate(rows[at : at + 300_000], **options) for at in (0, 300_000, 600_000))
    assert report.to_bytes() == pm.evaluate(rows, **options).to_bytes()
    for key, max_points in enumerate([None, 65_536, 65_536, None]):
        y, p, w = rows.filter(rows["k"].to_numpy() == key).select(["y", "p", "w"]).columns
        assert report.curve("p", {"k": key}) == pm.count(y, p, weights=w, max_points=max_points)


def test_many_small_chunks_of_many_slices_are_gathered(tmp_path, rng, monkeypatch):
    rows, options = table_of(rng, 6000, slices=900), {"label": "y", "scores": "p", "by": "k"}
    whole = pm.evaluate(rows, **options)
    monkeypatch.setattr(rows_first, "_LEAST_LOAD", 0)
    report = pm.evaluate(write_shards(rows, tmp_path, 40), **options)
    assert str(report.table().to_pydict()) == str(whole.table().to_pydict())
    assert len(report._state.accumulators["p", ("k",), "details"]._kept) == 1


def test_an_intervals_width_hardly_depends_on_the_order_of_65536_rows(rng):
    new = np.arange(65_536) < 46_000
    rows = pa.table({"old": np.roll(np.arange(65_536) < 45_500, 4700), "new": new})
    widths = []
    for _ in range(20):
        report = pm.evaluate(rows.take(rng.permutation(len(rows))), values="new", baseline="old")
        [row] = report.comparison().to_pylist()
        widths.append(row["ci_high"] - row["ci_low"])
    assert max(widths) < 1.2 * min(widths)


def rows_of_format_3(count):
    i = np.arange(count)
    scores = (i * 37 % 601 / 601).astype("f4")
    columns = {"y": i * 7 % 11 < 3 + 3 * scores, "p": scores, "w": 1 + i % 3 / 4}
    return pa.table(columns | {"k": np.where(i < 900, i % 5, 9)})


@pytest.mark.parametrize("count", [12_000, 70_000])
def test_kept_rows_of_format_3_open_and_merge(count, monkeypatch):
    """Version 0.3 saved the same job. Its rows are too many for the finer blocks that it had."""
    old = pm.load(SAVED / f"kept-{count}-report.pym")
    monkeypatch.setattr("pymetrics._counters.blocks.MOST_FINER_ROWS", 0)
    fresh = pm.evaluate(
        rows_of_format_3(count), label="y", scores="p", weight="w", by="k", intervals=True
    )
    for ours, theirs in ((old, fresh), (pm.from_bytes((old + fresh).to_bytes()), fresh + fresh)):
        assert_close_tables(ours.table(), theirs.table())

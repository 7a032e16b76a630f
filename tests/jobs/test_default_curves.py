"""Under default settings, a job's metrics are right or withheld."""

import json
import math

import clusters
import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from jobs.samples import assert_same_bits, write_shards
from pymetrics.__main__ import main
from pymetrics._counters.saved.format import pack
from pymetrics._jobs.accumulate import swept_curves

JOB = {"label": "y", "scores": "p"}
METRICS = ["f1", "iou", "mcc", "accuracy", "balanced_accuracy", "precision", "npv"]
LIMITS = [
    ("recall", {"min_precision": 0.3}),
    ("recall", {"max_fpr": 0.2}),
    ("precision", {"min_recall": 0.5}),
    ("specificity", {"min_recall": 0.8}),
]


@pytest.fixture(autouse=True)
def fewer_kept_rows(monkeypatch):
    """Kept rows are exact, and the samples here are for the curves that are not."""
    monkeypatch.setattr(swept_curves, "MOST_KEPT_ROWS", 65_536)


def as_table(labels, scores, **more):
    return pa.table({"y": labels, "p": scores, **more})


class Rereadable:
    """A source that gives the next of its tables each time, and the last one for ever."""

    def __init__(self, *tables):
        self.tables, self.passes = tables, 0

    def __arrow_c_stream__(self, requested_schema=None):
        self.passes += 1
        return self.tables[min(self.passes, len(self.tables)) - 1].__arrow_c_stream__()


def assert_right(curve, labels, scores, weights=None):
    exact = pm.count(labels, scores, weights=weights)
    assert curve.roc_auc() == pytest.approx(exact.roc_auc(), abs=1e-4)
    assert curve.average_precision() == pytest.approx(exact.average_precision(), abs=1e-3)
    assert curve.ks() == pytest.approx(exact.ks(), abs=1e-3)
    for metric, limits in [*((metric, {}) for metric in METRICS), *LIMITS]:
        found, best = (getattr(c.best(metric, **limits), "value", 0) for c in (curve, exact))
        assert found == pytest.approx(best, abs=1e-3), (metric, limits)
    assert len(curve.thresholds) <= 65_537
    options = {"thresholds": curve.thresholds, "weights": weights, "inclusive": curve.inclusive}
    assert_same_bits(curve, pm.count(labels, scores, **options))


@pytest.mark.parametrize("seed", range(24))
def test_nested_clusters_at_any_scale(seed):
    labels, scores, weights = clusters.nested(seed)
    scores = (scores - [0, 0.5, 1][seed % 3]) * 10.0 ** (seed * 37 % 60 - 30)
    scores = scores.astype("f4") if seed % 5 == 4 else scores
    table = as_table(labels, scores, w=np.ones(len(labels)) if weights is None else weights)
    report = pm.evaluate(
        table, **JOB, weight=None if weights is None else "w", inclusive=seed % 2 == 1
    )
    assert_right(report.curve("p"), labels, scores, weights)


@pytest.mark.parametrize("shape", [clusters.in_percent, clusters.near_a_prior])
def test_the_table_is_right(shape):
    labels, scores = shape()
    exact = pm.count(labels, scores)
    row = pm.evaluate(as_table(labels, scores), **JOB).table(0.7).to_pylist()[0]
    assert row["roc_auc"] == pytest.approx(exact.roc_auc(), abs=1e-4)
    assert row["average_precision"] == pytest.approx(exact.average_precision(), abs=1e-3)
    assert row["best_recall"] == pytest.approx(
        exact.best("recall", min_precision=0.7).recall, abs=1e-3
    )
    assert row["best_precision"] >= 0.7


def test_every_slice_is_right_with_the_same_bits_for_any_sharding(tmp_path, rng):
    parts = [clusters.near_a_prior(1), clusters.nested(2)[:2], clusters.in_percent(3, 500)]
    labels, scores = map(np.concatenate, zip(*parts, strict=True))
    keys = np.repeat(["a", "b", "c"], [len(part[0]) for part in parts])
    labels = np.where(rng.random(len(labels)) < 0.01, 7, labels)
    table, options = as_table(labels, scores, k=keys), {"by": "k", "ignore_label": 7}
    report = pm.evaluate(table, **JOB, **options)
    for key in (None, "a", "b", "c"):
        rows = (labels != 7) & ((keys == key) | (key is None))
        assert_right(report.curve("p", key and {"k": key}), labels[rows], scores[rows])

    shuffled = table.take(rng.permutation(len(table)))
    assert pm.evaluate(shuffled, **JOB, **options).to_bytes() == report.to_bytes()
    from_files = pm.evaluate(write_shards(shuffled, tmp_path, 7), **JOB, **options)
    for other in (
        from_files,
        pm.from_bytes(report.to_bytes()),
        sum([report]),
        report + report.empty(),
    ):
        assert other.table() == report.table()


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    ("prevalence", "scale", "shift"), [(0.5, 1, 0), (0.01, 1, -6), (0.5, 12, 0), (0.5, None, 0)]
)
def test_ordinary_scores_take_one_pass(rng, prevalence, scale, shift, weight):
    labels = rng.random(1_000_000) < prevalence
    z = rng.normal(size=len(labels)) + 1.5 * labels - 0.75 + shift
    scores = (z if scale is None else 1 / (1 + np.exp(-scale * z))).astype("f4")
    source = Rereadable(
        as_table(labels, scores, w=rng.lognormal(size=len(z)), k=np.arange(len(z)) % 4)
    )
    pm.evaluate(source, **JOB, weight=weight, by="k")
    assert source.passes == 1


def assert_withheld(report, labels, scores):
    with pytest.warns(pm.MetricsWarning, match="withheld.*read again.*--exact"):
        row = report.table(0.7).to_pylist()[0]
    assert [row[name] for name in ("roc_auc", "average_precision", "best_recall")] == [None] * 3
    assert row["roc_auc_low"] < pm.count(labels, scores).roc_auc() < row["roc_auc_high"]
    for name in ("roc_auc", "average_precision", "ks"):
        with pytest.warns(pm.MetricsWarning, match="is withheld"):
            assert math.isnan(getattr(report.curve("p"), name)())


def test_a_stream_cannot_know():
    labels, scores = clusters.near_a_prior()
    assert_withheld(pm.evaluate(as_table(labels, scores).to_reader(), **JOB), labels, scores)


@pytest.mark.parametrize("change", ["no rows", "a row less", "a label", "a score", "no column"])
def test_a_source_that_changes_between_passes_cannot_know(change):
    labels, scores = clusters.near_a_prior()
    table, inside = as_table(labels, scores), np.arange(len(labels)) == np.argmin(abs(scores - 0.3))
    later = {
        "no rows": table[:0],
        "a row less": table[1:],
        "a label": as_table(labels ^ inside, scores),
        "a score": as_table(labels, np.where(inside, 0.4, scores)),
        "no column": table.drop_columns("p"),
    }
    with pytest.warns(pm.MetricsWarning, match="read again.*withheld"):
        report = pm.evaluate(Rereadable(table, later[change]), **JOB)
    assert_withheld(report, labels, scores)


def test_reports_refined_apart_keep_only_their_own_slices():
    days = [clusters.near_a_prior(seed) for seed in (1, 2)]
    first, second = (
        pm.evaluate(as_table(*day, k=[number] * len(day[0])), **JOB, by="k")
        for number, day in enumerate(days)
    )
    total = pm.from_bytes((first + second).to_bytes())
    assert total.to_bytes() == (second + first).to_bytes()
    assert_withheld(total, *map(np.concatenate, zip(*days, strict=True)))
    for number, day in enumerate(days):
        assert_right(total.curve("p", {"k": number}), *day)


def test_a_refined_curve_must_be_that_of_its_slice():
    saved = pm.evaluate(as_table(*clusters.near_a_prior()), **JOB)._dump()
    saved.parts[1].parts[-1].meta["key"] = '"other"'
    with pytest.raises(ValueError, match="not that of a slice"):
        pm.from_bytes(pack(saved))


def test_points_of_the_users_choosing_keep_their_name():
    source = Rereadable(as_table(*clusters.near_a_prior()))
    report = pm.evaluate(source, **JOB, max_points=1000)
    with pytest.warns(pm.MetricsWarning, match="only known to lie between"):
        assert report.table()["roc_auc"][0].as_py() == report.curve("p").roc_auc()
    assert source.passes == 1


def test_a_cell_at_the_limit_is_named():
    # Precision stays just under 0.9 until a cell whose order is unknown, far down the ranking.
    labels = np.arange(200_000) % 10 > 0
    scores = 0.25 - np.arange(200_000) / 1e6
    labels[0:20], scores[0:20] = [0, 0, 0] + [1] * 17, 0.9
    labels[100_000:100_010] = [1] * 9 + [0]
    report = pm.evaluate(as_table(labels, scores), **JOB)
    with pytest.warns(pm.MetricsWarning, match="could have more recall"):
        report.table(0.9)


def test_the_output_names_the_remedy(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("y,p\n0,.1\n0,.2\n1,.3\n1,.9\n")
    job = ["evaluate", str(tmp_path / "a.csv"), "--label", "y", "--score", "p", "--no-curves"]
    assert main([*job, "--format", "json", "--out", str(tmp_path / "a.html")]) == 0
    out, err = capsys.readouterr()
    row = json.loads(out)[0]
    assert (row["roc_auc"], row["roc_auc_low"], row["roc_auc_high"]) == (None, 0.5, 1)
    for text in (err, (tmp_path / "a.html").read_text()):
        assert "withheld; to get them, leave out curves=False (--no-curves)" in text


def test_a_file_that_cannot_hold_the_remedy_comes_with_a_warning(tmp_path):
    report = pm.evaluate(as_table([0, 1], [0.1, 0.2]), **JOB, curves=False)
    with pytest.warns(pm.MetricsWarning, match="leave out curves=False"):
        report.write(tmp_path / "a.csv")


def test_best_is_right_or_says_that_it_may_not_be(rng):
    labels = rng.random(200_000) < 0.01
    scores = 1 / (1 + np.exp(-rng.normal(size=len(labels)) - 2 * labels))
    # Too few rows to be worth a pass, but they hold 0.5% of the positives.
    labels[:20], scores[:20] = (
        np.arange(20) >= 10,
        np.quantile(scores, 0.98) + np.arange(20) * 1e-12,
    )
    limit = {"max_fpr": pm.count(labels, scores, thresholds=[scores[9]]).fpr()[0]}
    with pytest.warns(pm.MetricsWarning, match="a point between two thresholds"):
        assert (
            pm.evaluate(as_table(labels, scores), **JOB).curve("p").best("recall", **limit).value
            > 0
        )

    once = pm.evaluate(as_table(*clusters.near_a_prior()).to_reader(), **JOB)
    with pytest.warns(pm.MetricsWarning, match="best value is withheld"):
        assert math.isnan(once.curve("p").best("f1").value)

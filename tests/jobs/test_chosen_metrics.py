"""Choosing a job's metrics, and taking its scores as logits."""

import itertools
import math
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import pymetrics as pm
from pymetrics._jobs.analysis.rows import ComparedRow
from pymetrics._jobs.analysis.texts import change_texts, interval_text
from pymetrics._jobs.tasks import registry
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.reporting import Source

CLASSES = {"label": "k", "class_scores": {"m": ["p0", "p1", "p2"]}}
CLASS_OPTIONS = "--label k --class-scores m=p0,p1,p2"


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """They are also in `all.parquet`, and half each in `0.parquet` and `1.parquet`."""
    rng = np.random.default_rng(0)
    y, k = rng.integers(2, size=600), rng.integers(3, size=600)
    logit = 2 * y - 1 + rng.normal(size=600)
    odds = np.exp(2 * np.eye(3)[k] + rng.normal(size=(600, 3)))
    columns = {"y": y, "logit": logit, "p": 1 / (1 + np.exp(-logit)), "old": rng.random(600)}
    columns |= {"k": k, "guess": odds.argmax(axis=1), "g": rng.integers(2, size=600)}
    table = pa.table(columns | {f"p{at}": odds[:, at] / odds.sum(axis=1) for at in range(3)})
    monkeypatch.chdir(tmp_path)
    for name, part in (("all", table), (0, table[:300]), (1, table[300:])):
        pq.write_table(part, f"{name}.parquet")
    return table


def first_row(columns, **options):
    return pm.evaluate(pa.table(columns), label="y", **options).table().to_pylist()[0]


@pytest.mark.parametrize(
    ("job", "metric", "merge"),
    [
        (CLASS_OPTIONS, "log_loss", "plain named"),
        (CLASS_OPTIONS, "accuracy@2", "named --metrics mcc"),
        ("--label y --score p --intervals", "ece", "plain named"),
    ],
)
def test_a_merge_replaces_the_only_copy_of_some_sums_only_by_force(
    rows, command, job, metric, merge
):
    assert command(f"evaluate 0.parquet {job} --save plain")[0] == 0
    assert command(f"evaluate 1.parquet {job} --metrics {metric} --save named")[0] == 0
    before = Path("named").read_bytes()
    assert command("merge named --save named")[0] == 0
    status, _, error = command(f"merge {merge} --save named")
    assert (status, Path("named").read_bytes()) == (1, before)
    assert "holds sums that the merged one lacks" in error
    assert command(f"merge {merge} --save named --force")[0] == 0
    assert Path("named").read_bytes() != before


def test_the_note_after_a_merge_blames_the_rows_that_lack_the_metric(rows, command):
    command(f"evaluate 0.parquet {CLASS_OPTIONS} --save plain")
    command(f"evaluate 1.parquet {CLASS_OPTIONS} --metrics log_loss --save named")
    assert "rows were evaluated without log_loss" in command("merge plain named")[2]


@pytest.mark.parametrize("job", [CLASSES, {"label": "y", "scores": "p"}])
def test_no_order_of_merging_changes_the_bytes(rows, job):
    choices = [None, ["ece", "log_loss"], ["ece", "log_loss"]]
    parts = [
        pm.evaluate(rows[200 * at :][:200], **job, by="g", intervals=True, metrics=metrics)
        for at, metrics in enumerate(choices)
    ]
    for own in (parts, [part.empty() for part in parts], [parts[0].empty(), *parts[1:]]):
        sums = [(a + b + c, a + (b + c)) for a, b, c in itertools.permutations(own)]
        assert len({total.to_bytes() for total in itertools.chain(*sums)}) == 1


@pytest.mark.parametrize("job", [CLASSES, {"label": "y", "scores": "p"}])
def test_reports_that_name_other_metrics_merge_once_they_are_given_the_same(rows, job):
    job = job | {"by": "g", "intervals": True}
    a = pm.evaluate(rows[:300], **job, metrics=["log_loss", "brier", "ece"])
    b = pm.evaluate(rows[300:], **job, metrics=["brier", "log_loss"])
    before = a.to_bytes()
    for one, other in ((a, b), (b, a)):
        with pytest.raises(ValueError, match=r"differ in metrics.*--metrics.*with_metrics"):
            one.merge(other)
    wanted = ["brier", "mcc", "log_loss"]
    total = pm.from_bytes((a.with_metrics(wanted) + b.with_metrics(wanted)).to_bytes())
    assert (
        total.to_bytes()
        == (
            pm.evaluate(rows[:300], **job, metrics=wanted)
            + pm.evaluate(rows[300:], **job, metrics=wanted)
        ).to_bytes()
    )
    assert a.to_bytes() == before


def test_merge_saves_its_choice_of_metrics(rows, command):
    for at, metric in enumerate(["f1", "ks"]):
        command(f"evaluate {at}.parquet --label y --score p --metrics {metric} --save {at}.pym")
    assert command("merge 0.pym 1.pym")[0] == 1
    assert command("merge 0.pym 1.pym --metrics mcc --save both")[0] == 0
    assert pm.load("both").table().column_names[4:] == ["threshold", "mcc"]


def test_write_takes_metrics(rows):
    report = pm.evaluate(rows, label="y", scores="p", baseline="old")
    report.write("table.csv", metrics=["mcc"])
    assert (
        pyarrow.csv.read_csv("table.csv").column_names == report.table(metrics=["mcc"]).column_names
    )
    report.write("plain.html")
    report.write("chosen.html", metrics=["eer"])
    assert "EER" not in Path("plain.html").read_text("utf-8")
    assert "EER" in Path("chosen.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            "--label k --predicted guess --metrics log_loss",
            "no log_loss; it needs a score for each",
        ),
        ("--label k --predicted guess --metrics f1,roc_auc", "no roc_auc"),
        (f"{CLASS_OPTIONS} --no-curves --metrics ks", "no ks; evaluate the rows without"),
        (f"{CLASS_OPTIONS} --predicted guess --baseline guess --metrics ece,f1", "the verdict"),
        ("--label y --score p --no-curves --baseline old --metrics roc_auc", "no roc_auc"),
        ("--label y --score p --no-curves --metrics f1,brier", "no brier"),
        ("--label y --score logit --from-logits --thresholds 0.5,2", "but one is 2"),
        ("--label y --score logit --from-logits --thresholds 0", "but one is 0"),
        (f"{CLASS_OPTIONS} --metrics accuracy@K", "In place of K, write a number"),
    ],
)
def test_an_impossible_request_is_refused_before_a_file_is_opened(command, options, message):
    assert message in command.error(f"absent.csv {options}")


def test_a_metric_that_only_some_models_allow_is_null_for_the_others(rows):
    table = pm.evaluate(
        rows, **CLASSES, predicted="guess", metrics="log_loss", curves=False
    ).table()
    nulls = {(row["score"], row["log_loss"] is None) for row in table.to_pylist()}
    assert nulls == {("guess", True), ("m", False)}


def test_a_task_without_curves_refuses_their_options(monkeypatch, command):
    class Plain(Task):
        name = "plain"
        sources: ClassVar = {"plain": Source()}

    monkeypatch.setitem(registry.TASKS, "plain", Plain)
    for option in ("--exact", "--max-points 100"):
        error = command.error(f"absent.csv --label y --score p --task plain {option}")
        assert "--exact) is only for a job of" in error


@pytest.mark.parametrize("models", ["--label y --score logit --baseline p", CLASS_OPTIONS])
def test_probabilities_are_not_taken_as_logits(rows, command, models):
    error = command.error(f"0.parquet 1.parquet {models} --from-logits")
    assert "all 600 rows" in error
    assert "look like probabilities" in error


def test_a_probability_is_not_compared_with_the_same_number_as_a_logit(rows, command):
    jobs = {
        "sigmoid": "logit --from-logits",
        "raw": "logit",
        "at0": "logit --thresholds 0",
        "p": "p",
    }
    for name, job in jobs.items():
        command(f"evaluate all.parquet --label y --score {job} --intervals --save {name}")
    for sides in ("sigmoid --against raw", "raw --against sigmoid"):
        status, _, error = command(f"check {sides} --max-drop precision=0.01")
        assert (status, "thresholds are probabilities" in error) == (1, True)
        assert command(f"check {sides} --max-drop roc_auc=0.001")[0] == 0
    for other in ("p", "at0"):
        assert command(f"check sigmoid --against {other} --max-drop precision=0.001")[0] == 0
    comparison = pm.load("sigmoid").comparison(pm.load("raw"))
    assert set(comparison["metric"].to_pylist()) == {"roc_auc", "average_precision"}
    assert b"precision is left out" in comparison.schema.metadata[b"notes"]


@pytest.mark.parametrize(("score", "is_logit"), [("p", False), ("logit", True)])
def test_a_missing_metric_gets_the_one_cause_that_holds(rows, command, score, is_logit):
    command(f"evaluate all.parquet --label y --score {score} --baseline old --save both")
    error = command("merge both --metrics ece")[2]
    assert ("outside [0, 1]" in error, "without ece" in error) == (is_logit, not is_logit)


def test_only_a_counted_row_shows_that_scores_are_logits():
    columns = {"y": [0, 1] * 15, "s": [0.25] * 29 + [-1.0], "w": [1] * 29 + [0]}
    assert first_row(columns, scores="s", from_logits=True)["rows"] == 30
    with pytest.raises(ValueError, match="look like probabilities"):
        first_row(columns, scores="s", from_logits=True, weight="w")


@pytest.mark.parametrize(
    ("logits", "message"),
    [
        ([38.0, 39, 40, 41], "negative has the logit 38"),
        ([0, 22.5, 40, 41], "negative has the logit 22.5"),
        ([-900, -850, -800, 0], "positive has the logit -800"),
    ],
)
def test_a_wrong_and_saturated_logit_is_refused(logits, message):
    columns = {"y": [0, 0, 1, 1], "s": logits}
    with pytest.raises(ValueError, match=message):
        first_row(columns, scores="s", from_logits=True)
    assert first_row(columns, scores="s")["rows"] == 4
    assert first_row(columns, scores="s", from_logits=True, curves=False)["rows"] == 4


def test_saturated_logits_that_are_right_or_skipped_give_the_right_values():
    below = np.nextafter(np.float32(22), np.float32(0))
    logits = np.array([-900, -800, -700, below, 22, 40, 41, 50, 50], np.float32)
    columns = {"y": [0, 0, 1, 0, 1, 1, 1, 0, 9], "s": logits, "w": [1] * 7 + [0, 1]}
    row = first_row(
        columns, scores="s", from_logits=True, weight="w", ignore_label=9, max_points=None
    )
    assert row["roc_auc"] == pytest.approx(11 / 12)
    assert row["log_loss"] == pytest.approx((700 + float(below)) / 7, rel=1e-8)


@pytest.mark.parametrize(
    ("logits", "options", "message"),
    [
        ([0, 40.0], {}, "too near 1"),
        ([0, 800.0], {"curves": False, "metrics": "log_loss"}, "too near 0"),
        ([0, 800.0], {"curves": False, "metrics": "accuracy@2"}, "too near 0"),
        ([0, math.inf], {"curves": False}, "but got inf"),
        ([-math.inf, -math.inf], {}, "but got -inf"),
        ([0, math.nan], {}, "but got nan"),
    ],
)
def test_class_logits_that_a_softmax_would_spoil_are_refused(logits, options, message):
    columns = {"y": [1, 0], "m": [[0, 900.0], logits], "w": [1, 0]}
    options = options | {"class_scores": "m", "from_logits": True}
    with pytest.raises(ValueError, match=message):
        first_row(columns, **options)
    assert first_row(columns, **options, weight="w")["rows"] == 1


@pytest.mark.parametrize(("logit", "loss"), [(-600, 300), (-math.inf, math.inf)])
def test_the_loss_of_a_confident_mistake_among_classes(logit, loss):
    columns = {"y": [1, 0], "m": [[0, 900.0], [logit, 0]]}
    row = first_row(columns, class_scores="m", from_logits=True, curves=False, metrics="log_loss")
    assert row["log_loss"] == pytest.approx(loss)


def test_a_class_probability_above_1_gives_no_negative_loss():
    options = {"class_scores": "m", "metrics": "log_loss"}
    assert first_row({"y": [0], "m": [[1 + 1e-7, 0]]}, **options)["log_loss"] == 0
    with pytest.raises(ValueError, match=r"each in \[0, 1\]"):
        first_row({"y": [0], "m": [[1.04, 0]]}, **options)


def test_a_comparison_writes_values_as_the_table_does():
    metric = registry.TASKS["binary"].metric_record("log_loss")

    def texts(value, baseline):
        change = value - baseline
        ends = {"ci_low": change - abs(change) / 2, "ci_high": change + abs(change) / 2}
        row = {"metric": metric, "value": value, "baseline": baseline, "change": change}
        return change_texts(ComparedRow(**dict.fromkeys(ComparedRow._fields) | row | ends))

    assert texts(1.6109, 0.5)[:3] == ("1.6109", "0.5000", "+1.1109")
    assert texts(1.6109, 1.6107)[:2] == ("1.61090", "1.61070")
    assert texts(5e196, 1) == ("5e+196", "1", "+5e+196", "+2.5e+196 to +7.5e+196")
    assert interval_text(metric, 5e196, 1.0, 6e197) == "[1, 6e+197]"

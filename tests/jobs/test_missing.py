"""Rows without a label or prediction: refused, skipped for every model, or counted as misses."""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics as sklearn

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("cases")


def test_every_output_says_how_many_were_skipped(command):
    job = "gaps.txt --columns y,p --label y --score p"
    said = "2 rows were skipped for a missing label or prediction, and 8 counted"
    assert "line 9, column 'p'" in command.error(job)
    assert "--skip-missing" in command.error(job)
    status, out, err = command(f"evaluate {job} --skip-missing --save a --out a.html --format json")
    [row] = json.loads(out)
    assert [row[n] for n in ("tp", "fp", "fn", "tn", "roc_auc", "skipped")] == [
        3,
        1,
        1,
        3,
        0.8125,
        2,
    ]
    assert (status, said in err, said in Path("a.html").read_text()) == (0, True, True)
    assert said in "".join(command("merge a")[1:])
    assert said in command("check a --require recall>=0.5")[1]
    rows = pa.table({"y": [1, None], "p": [0.5, 0.5]})
    total = pm.load("a") + pm.evaluate(rows, label="y", scores="p", skip_missing=True)
    assert (total.rows, total.skipped, total.empty().skipped) == (9, 3, 0)
    assert pm.from_bytes(total.to_bytes()).skipped == 3
    with pytest.raises(ValueError, match="differ in skip_missing"):
        total.merge(pm.evaluate(rows[:1], label="y", scores="p"))


@pytest.mark.parametrize("gap", ["", "NA", "nan", " null ", "#N/A"])
def test_a_row_is_skipped_for_every_model(gap):
    lines = ["1,0.9,0.8", f"{gap},0.1,0.1", f"1,{gap},0.2", "0,0.6,0.3", f"0,0.7,{gap}"]
    Path("a.csv").write_text("\n".join(["y,a,b", *lines]))
    objects = [dict(zip("yab", line.split(","), strict=True)) for line in lines]
    Path("b.jsonl").write_text("\n".join(map(json.dumps, objects)))
    job = {"label": "y", "scores": ["a", "b"], "skip_missing": True}
    clean = pm.evaluate(pa.table({"y": [1, 0], "a": [0.9, 0.6], "b": [0.8, 0.3]}), **job)
    for source in ("a.csv", "b.jsonl", pa.Table.from_pylist(objects)):
        report = pm.evaluate(source, **job)
        assert report.skipped == 3
        assert [report.curve(m) for m in "ab"] == [clean.curve(m) for m in "ab"]


def test_lists_and_named_values():
    rows = {
        "y": ["NA", "EU", "EU", "EU", "n/a", "EU"],
        "p": [[0.9, 0.1], None, [0.1, None], [np.nan, 0.2], [0.5, 0.5], [0.2, 0.8]],
    }
    job = {"label": "y", "class_scores": "p", "classes": ["NA", "EU"], "skip_missing": True}
    report = pm.evaluate(pa.table(rows), **job)
    assert (report.skipped, report.confusion("p").matrix.tolist()) == (4, [[1, 0], [0, 1]])


@pytest.mark.parametrize("kind", [pa.string(), pa.binary(), pa.large_binary()])
@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ({"values": "word", "positive_label": "pass"}, "word/mean"),
        ({"label": "word", "predicted": "guess"}, "guess/accuracy"),
        ({"label": "word", "scores": "p", "positive_label": "pass"}, "p/precision"),
    ],
)
def test_text_that_is_stored_as_bytes_is_missing_alike(kind, options, metric):
    words = pa.array(["pass", "NA", "fail"]).cast(kind)
    rows = pa.table({"word": words, "guess": ["pass"] * 3, "p": [0.9, 0.8, 0.7]})
    with pytest.raises(ValueError, match=r"row 2.*missing.*skip_missing"):
        pm.evaluate(rows, **options)
    report = pm.evaluate(rows, **options, skip_missing=True)
    assert (report.skipped, report.metrics()[metric]) == (1, 0.5)
    with pytest.raises(ValueError, match="row 3, column 'word': the text is not UTF-8"):
        pm.evaluate(rows.set_column(0, "word", [[b"pass", b"fail", b"\xff"]]), **options)


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(2)])
def test_bytes_that_are_no_text_do_not_hide_a_missing_value_beside_them(kind):
    ids = pa.array([[b"ab"], [b"NA"], [b"\xff\xff"]], pa.list_(kind))
    rows, options = pa.table({"y": ids, "top": ids}), {"task": "ranking", "skip_missing": True}
    reports = [
        pm.evaluate(part, label="y", predicted="top", **options)
        for part in (rows, rows[:2], rows[2:])
    ]
    assert [report.skipped for report in reports] == [1, 1, 0]


def test_ids_that_are_stored_as_bytes_follow_the_rules_of_text():
    options = {"label": "y", "predicted": "top", "task": "ranking"}
    rows = pa.table({"y": [[b"7"], [b"\xff"]], "top": [[b"007", b"7"], [b"0\xff", b"\xff"]]})
    assert pm.evaluate(rows, **options).metrics()["top/mrr"] == 0.5
    with pytest.raises(ValueError, match=r"row 2.*an id of the list is missing"):
        pm.evaluate(pa.table({"y": [[b"a"], [b""]], "top": [[b"a"], [b"a"]]}), **options)


def test_a_label_in_a_list_that_is_no_text_is_refused_in_its_own_row():
    rows = pa.table({"y": [[b"a", b"b"], [b"a", b"\xff"]], "a": [0.9, 0.1], "b": [0.1, 0.9]})
    with pytest.raises(ValueError, match="row 2, column 'y': the text is not UTF-8"):
        pm.evaluate(rows, label="y", class_scores=["a", "b"], task="multilabel")


def test_skipping_hides_no_other_fault(command):
    job = "a.csv --label y --score p --weight w --skip-missing"
    for last, message in {"1,0.5,": "line 3, column 'w'", "7,0.5,1": "line 3, column 'y'"}.items():
        Path("a.csv").write_text(f"y,p,w\n1,,1\n{last}\n")
        assert message in command.error(job)
    Path("a.csv").write_text("y,p,w\n1,,1\n0,NA,1\n")
    assert "all 2 rows lack a label or a prediction" in command.error(job)


def test_skipped_rows_leave_the_others_in_their_blocks():
    rng = np.random.default_rng(0)
    y, p, gaps = rng.random(500) < 0.5, rng.random(500), rng.random(500) < 0.1
    rows = pa.table({"y": y, "p": p, "gappy": pa.array(p, mask=gaps), "w": 1.0 - gaps})
    job = {"label": "y", "intervals": True, "metrics": ["roc_auc"]}
    skipped = pm.evaluate(rows, scores="gappy", skip_missing=True, **job).table()
    weighted = pm.evaluate(rows, scores="p", weight="w", **job).table()
    assert skipped["roc_auc_ci_low"] == weighted["roc_auc_ci_low"]


@pytest.mark.parametrize("classes", [None, ["a", "b", "c"]])
@pytest.mark.parametrize(("written", "abstain"), [("?", "?"), (None, "null"), ("NA", "null")])
def test_abstentions_are_misses_and_no_class(classes, written, abstain):
    rng = np.random.default_rng(0)
    y, w, k = rng.integers(3, size=400), rng.random(400), np.arange(400) < 40
    guess = np.where(rng.random(400) < 0.6, y, rng.integers(3 + ~k))
    names = np.array([*"abc", written])
    rows = pa.table({"y": names[y], "guess": names[guess], "w": w, "k": k})
    report = pm.evaluate(
        rows, label="y", predicted="guess", weight="w", by="k", classes=classes, abstain=abstain
    )
    report = pm.from_bytes(report.to_bytes())
    assert report.confusion("guess").classes == ("a", "b", "c")
    assert report.confusion("guess", {"k": True}).coverage() == pytest.approx(1)
    macro = {"labels": [0, 1, 2], "average": "macro", "sample_weight": w}
    expected = {
        "coverage": np.average(guess < 3, weights=w),
        "accuracy": np.average(guess == y, weights=w),
        "precision": sklearn.precision_score(y, guess, **macro),
        "recall": sklearn.recall_score(y, guess, **macro),
        "f1": sklearn.f1_score(y, guess, **macro),
        "mcc": sklearn.matthews_corrcoef(y, guess, sample_weight=w),
        "cohen_kappa": sklearn.cohen_kappa_score(y, guess, sample_weight=w),
    }
    row = report.table(metrics=list(expected)).to_pylist()[3]
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert "coverage" in report.table().column_names


def test_a_judge_gains_nothing_by_abstaining(command):
    """`shy` is wrong less often where it answers, and answers far less often."""
    rng = np.random.default_rng(0)
    y, hard = rng.integers(2, size=1500), rng.random(1500)
    bold, shy = (np.where(hard < n, 2, np.where(hard < 0.14, 1 - y, y)) for n in (0.02, 0.17))
    lines = map(",".join, np.array(["fail", "pass", ""])[np.stack([y, bold, shy], 1)])
    Path("a.csv").write_text("\n".join(["y,bold,shy", *lines]))
    job = "a.csv --label y --predicted shy --baseline bold"
    assert re.search("--abstain.*--skip-missing", command.error(job))
    for options in ("--abstain null", "--abstain null --skip-missing"):
        out = command(f"evaluate {job} {options} --format json --out a.html")[1]
        verdicts = {row["metric"]: row["verdict"] for row in json.loads(out)}
        assert (verdicts["accuracy"], verdicts["coverage"]) == ("worse", "worse")


def test_the_interval_of_a_correlation_counts_abstentions():
    rng = np.random.default_rng(0)
    y, guess = rng.integers(3, size=(2, 600))
    rows = pa.table({"y": y, "guess": np.where(rng.random(600) < 0.7, y, guess - 1)})
    job = {"label": "y", "predicted": "guess", "intervals": True, "metrics": ["mcc"]}
    own, as_class = (pm.evaluate(rows, **job, abstain=v).table().to_pylist()[0] for v in (-1, None))
    for name in ("mcc", "mcc_ci_low", "mcc_ci_high"):
        assert own[name] == pytest.approx(as_class[name])


def test_a_word_abstains_among_numbers_or_booleans():
    for labels in (["1", "0", "1"], ["true", "false", "true"]):
        Path("a.csv").write_text("y,g\n{},1\n{},0\n".format(*labels))
        Path("b.csv").write_text(f"y,g\n{labels[2]},unsure\n")
        report = pm.evaluate(["a.csv", "b.csv"], label="y", predicted="g", abstain="unsure")
        assert report.confusion("g").recall().tolist() == [1, 0.5]
    report = pm.evaluate("b.csv", label="y", predicted="g", abstain="unsure")
    assert report.table()["coverage"][0].as_py() == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--predicted g --abstain b", "line 3, column 'y': the label 'b' is the value of abstain"),
        ("--predicted g --abstain unsure", "line 3, column 'g': 'Unsure.' is almost"),
        ("--predicted g --abstain b --classes a,b", "leave that out of classes"),
        ("--score g --abstain b", "only for a job of predicted classes"),
        ("--class-scores g --abstain b", "is for predicted classes"),
    ],
)
def test_misuses_of_abstain(command, options, message):
    Path("a.csv").write_text("y,g\na,a\nb,Unsure.\n")
    assert message in command.error(f"a.csv --label y {options}")

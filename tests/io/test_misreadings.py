"""Inputs that would give a plausible but wrong result."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("cases")


@pytest.mark.parametrize(
    "model",
    [
        "--predicted rust",
        "--score RUST",
        "--score dent --baseline rust",
        "--class-scores dent,rust",
    ],
)
def test_a_column_is_not_scored_against_itself(command, model):
    error = command.error(f"by_position_truth.csv by_position_guess.csv --label rust {model}")
    assert "scored against itself" in error


def test_numbered_columns_are_not_taken_out_of_order(command):
    columns = Path("text_order.csv").read_text().splitlines()[0].removeprefix("kind,")
    job = f"text_order.csv --label kind --class-scores {columns}"
    for more in ("", "--classes 12"):
        assert "--classes" in command.error(f"{job} {more}")
    assert command.rows(f"{job} --classes {columns.replace('p_', '')}")[0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("columns", "classes", "is_refused"),
    [
        (["s[1]", "s[0]"], None, True),
        (["v2_prob10", "v2_prob2"], None, True),
        (["v1_1", "v1_0"], None, True),
        (["p01", "p00"], [0, 1], True),
        (["p_Big_Dog", "p_cat"], ["cat", "big dog"], True),
        (["p_true", "p_false"], None, True),
        (["p_1", "p_2"], None, False),
        (["p_1", "p_0"], ["cat", "dog"], True),
        (["p_0", "p_1"], ["cat", "dog"], False),
        (["b", "a"], None, False),
    ],
)
def test_what_the_names_of_class_scores_tell(columns, classes, is_refused):
    rows = pa.table({"y": [0, 1], columns[0]: [1, 0], columns[1]: [0, 1]})
    options = {"label": "y", "class_scores": {"m": columns}, "classes": classes}
    if is_refused:
        with pytest.raises(ValueError, match="would be taken as"):
            pm.evaluate(rows, **options)
    else:
        assert pm.evaluate(rows, **options).confusion("m").accuracy() == 1


@pytest.mark.parametrize("with_ids", ["cat,0\ndog,1", "0,0\n1,1", "0,cat\n1,dog"])
def test_class_ids_in_one_shard_beside_names_in_another(with_ids):
    Path("a.csv").write_text("y,g\ncat,cat\ndog,dog\n")
    Path("b.csv").write_text(f"y,g\n{with_ids}\n")
    with pytest.raises(ValueError, match=r"b\.csv has only numbers.*--classes"):
        pm.evaluate(["a.csv", "b.csv"], label="y", predicted="g")
    report = pm.evaluate(["a.csv", "b.csv"], label="y", predicted="g", classes=["cat", "dog"])
    assert report.confusion("g").accuracy() == 1


def test_class_ids_beside_names_in_one_table_or_a_merge():
    def report(labels, predicted):
        return pm.evaluate(pa.table({"y": labels, "g": predicted}), label="y", predicted="g")

    with pytest.raises(ValueError, match="--classes"):
        report([*"abab"], [*"ab01"])
    with pytest.raises(ValueError, match="has only numbers"):
        report([*"ab"], [*"ab"]) + report([0, 1], [0, 1])
    assert (report([*"a1b2"], [*"a1b2"]) + report([1, 3], [1, 3])).rows == 6


@pytest.mark.parametrize("positive", ["spam", "1"])
def test_zeros_and_ones_in_one_shard_beside_words_in_another(positive):
    Path("a.csv").write_text("y,p\nspam,0.9\nham,0.1\n")
    Path("b.csv").write_text("y,p\n1,0.8\n0,0.2\n")
    for source in (["a.csv", "b.csv"], "a.csv" if positive == "1" else "b.csv"):
        with pytest.raises(ValueError, match=r"has only numbers.*has only names"):
            pm.evaluate(source, label="y", scores="p", positive_label=positive)


@pytest.mark.parametrize("gap", ["<NA>", "#VALUE!", "#DIV/0!", "None"])
def test_spellings_of_a_missing_label(gap):
    rows = pa.table({"y": ["spam", "ham", gap], "p": [0.9, 0.1, 0.9], "g": ["spam"] * 3})
    for options in ({"scores": "p", "positive_label": "spam"}, {"predicted": "g"}):
        with pytest.raises(ValueError, match=r"column 'y'.* is a missing value"):
            pm.evaluate(rows, label="y", **options)
        assert pm.evaluate(rows, label="y", **options, ignore_label=gap).rows == 2
    assert pm.evaluate(rows, label="y", predicted="g", classes=["spam", "ham", gap]).rows == 3
    assert pm.evaluate(rows, label="y", scores="p", positive_label=gap).rows == 3


def test_none_beside_one_label_is_the_negative_class():
    options = {"label": "y", "scores": "p", "positive_label": "spam"}
    first, second = (
        pm.evaluate(pa.table({"y": ["spam", other], "p": [0.9, 0.1]}), **options)
        for other in ("None", "ham")
    )
    assert first.counts("p").tn == 1
    with pytest.raises(ValueError, match="'None' beside two or more"):
        pm.from_bytes(first.to_bytes()) + second


def test_one_class_against_the_rest_is_called_that(command):
    job = "guess_sureness.csv --label tree --score sureness --positive-label 1 --save state"
    for line in (f"evaluate {job}", "merge state"):
        status, _, err = command(line)
        assert (status, "against the rest" in err, "--predicted" in err) == (0, True, True)


def test_a_score_that_is_named_for_the_other_class(command):
    job = "evaluate other_column.csv --label state --positive-label worn --score"
    assert "may belong to the other class" in command(f"{job} p_ok")[2]
    assert command(f"{job} p_worn")[2] == ""


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_state_without_curves_holds_no_single_score(rng, dtype, inclusive):
    thresholds = [0.7, 0.1, 0.1, np.nextafter(0.1, 1), 1e300, np.inf, -np.inf]
    y, k = rng.random(300) < 0.5, np.arange(300) % 2
    scores = np.append([0.1, 0.7] * 10, rng.random(280)).astype(dtype)

    def report(scores):
        rows = pa.table({"y": y, "p": scores, "k": k})
        options = {"curves": False, "intervals": True, "inclusive": inclusive}
        return pm.evaluate(rows, label="y", scores="p", by="k", thresholds=thresholds, **options)

    nudged = np.where(scores > 0.71, scores + 1, scores)
    assert report(scores).to_bytes() == report(nudged).to_bytes()
    counter = pm.Jackknife(pm.ThresholdCounter(thresholds, inclusive=inclusive))
    counter.update(y, scores)
    found = pm.from_bytes(report(scores).to_bytes()).table()["recall_ci_low"][: len(thresholds)]
    np.testing.assert_array_equal(found, counter.estimate("recall").low)


def test_classes_name_the_labels_of_a_binary_job():
    for name, label in {"a": "None", "b": "1", "c": "3+"}.items():
        Path(f"{name}.csv").write_text(f"y,p\n{label},0.9\n")
    files, options = (
        ["a.csv", "b.csv", "c.csv"],
        {"label": "y", "scores": "p", "positive_label": "3+"},
    )
    counts = pm.evaluate(files, **options, classes=["None", 1, "3+"]).counts("p")
    assert (counts.tp, counts.fp) == (1, 2)
    with pytest.raises(ValueError, match="'1' is not among the classes"):
        pm.evaluate(files, **options, classes=["None", "3+"])


def test_columns_that_differ_only_in_case_are_two():
    rows = pa.table({"Y": [0, 1], "y": [0.9, 0.1]})
    assert pm.evaluate(rows, label="Y", scores="y").curve("y").roc_auc() == 0

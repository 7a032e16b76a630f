"""Jobs of predicted classes and class scores."""

import re
from pathlib import Path

import clusters
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from jobs.samples import CLASS_OPTIONS, NAMES, class_predictions, write_shards
from sklearn import metrics

import pymetrics as pm

TABLE = class_predictions()


def test_the_table_agrees_with_scikit_learn():
    table = pm.evaluate(TABLE, **CLASS_OPTIONS).table().to_pylist()
    assert len(table) == 3 * 3 * (len(NAMES) + 2)
    for start in range(0, len(table), len(NAMES) + 2):
        rows = table[start : start + len(NAMES) + 2]
        model, country = rows[0]["score"], rows[0]["slice_value"]
        own = [r for r in TABLE.to_pylist() if country in ("", r["country"]) and r["y"] != "?"]
        y, w = np.array([r["y"] for r in own]), np.array([r["w"] for r in own])
        scores = np.array([r["logits"] for r in own])
        guess = [r["guess"] for r in own] if model == "guess" else np.take(NAMES, scores.argmax(1))
        assert [r["class"] or r["average"] for r in rows] == [*NAMES, "macro", "weighted"]
        assert rows[0]["rows"] == np.count_nonzero(w)
        assert rows[0]["accuracy"] == pytest.approx(
            metrics.accuracy_score(y, guess, sample_weight=w)
        )
        for name in ["precision", "recall", "f1", "roc_auc", "average_precision"]:
            score, found = getattr(metrics, f"{name}_score"), [row[name] for row in rows]
            if name in ("precision", "recall", "f1"):
                arguments, options = (y, guess), {"labels": NAMES}
            elif model == "guess":
                assert found == [None] * len(rows)
                continue
            else:
                arguments, options = (y[:, None] == NAMES, scores), {}
            averages = None, "macro", "weighted"
            expected = [score(*arguments, average=a, sample_weight=w, **options) for a in averages]
            assert found == pytest.approx(np.hstack(expected))


@pytest.mark.parametrize(
    "options", [CLASS_OPTIONS, {"label": "y", "predicted": "guess", "by": "country"}]
)
def test_shards_merge_and_save_with_the_same_bits(tmp_path, options):
    whole = pm.evaluate(TABLE, **options)
    total = sum(pm.evaluate(TABLE[at : at + 700], **options) for at in (1400, 0, 700))
    assert (whole.empty() + total).to_bytes() == whole.to_bytes()
    loaded = pm.from_bytes(whole.to_bytes())
    from_files = pm.evaluate(write_shards(TABLE, tmp_path, 7), **options)
    assert str(loaded.table().to_pylist()) == str(from_files.table().to_pylist())
    assert loaded.confusion("guess", {"country": "DE"}) == whole.confusion(
        "guess", {"country": "DE"}
    )
    assert len(pm.from_bytes(whole.empty().to_bytes()).table()) >= 2


def confusion(labels, predicted, **options):
    rows = pa.table({"y": labels, "p": predicted})
    return pm.evaluate(rows, label="y", predicted="p", **options).confusion("p")


@pytest.mark.parametrize(
    ("labels", "predicted", "options", "classes"),
    [
        ([10, 2, -1], ["10.0", "2e+00", "10"], {}, (-1, 2, 10)),
        ([1.0, 0.0, 0.0], np.int8([1, 0, 1]), {}, (0, 1)),
        ([True, False, False], ["TRUE", "false", "True"], {}, (False, True)),
        ([True, False, False], [1, 0, 1], {}, (0, 1)),
        (["true", "half", "10"], ["true", "half", "9"], {}, ("9", "10", "half", "true")),
        (["007", "7", "7"], ["007", "7", "007"], {}, ("007", "7")),
        (["b", "a", "a"], [0, 1, 0], {"classes": ["b", "a", "c"]}, ("b", "a", "c")),
        ([2, 1, 1], [2, 1, 2], {"classes": [2, 1]}, (2, 1)),
        ([True, False, False], [1, 0, 1], {"classes": [1, 0]}, (1, 0)),
        (["NA", "1.5", "NA"], ["NA", "1.5", "1.5"], {"classes": ["NA", 1.5]}, ("NA", "1.5")),
        ([0, 1, 1, -100], [0, 1, 0, None], {"ignore_label": "-100"}, (0, 1)),
        ([True, False, True], ["1", "0", "2"], {}, (0, 1, 2)),
        ([0, 1, 1, 2], [0, 1, 0, 0], {"classes": [*"abc"], "ignore_label": "c"}, (*"abc",)),
        ([".", "-", "-"], [".", "-", "."], {}, ("-", ".")),
        (np.int8([-128, 5, 0]), np.uint8([128, 5, 0]), {}, (-128, 0, 5, 128)),
    ],
)
def test_what_a_class_is(labels, predicted, options, classes):
    found = confusion(labels, predicted, **options)
    assert (found.classes, found.accuracy()) == (classes, 2 / 3)
    assert list(map(type, found.classes)) == list(map(type, classes))


@pytest.mark.parametrize(
    ("labels", "predicted", "options", "message"),
    [
        ([0, 1], [0, 0.9], {}, "row 2, column 'p': '0.9' is not a whole number.*--score"),
        ([0, 1], [0, None], {}, "row 2, column 'p': the value is missing"),
        (["a", "NA"], ["a", "a"], {}, "row 2, column 'y': 'NA' is a missing value"),
        (["a", "['a', 'b']"], ["a", "a"], {}, "row 2, column 'y': .*list written as text"),
        (["a", "b"], ["a", "c"], {"classes": ["a", "b"]}, "row 2, column 'p': 'c' is not among"),
        ([1, 2], [1, 0], {"classes": [1, 2]}, "row 2, column 'p': '0' is not among"),
        (["a", "b"], [0, 1], {}, "positions.*--classes"),
        (["0", "1", "total"], ["0", "1", "1"], {}, "the label 'total' is not"),
        (["a", "b", "#REF!"], ["a", "b", "b"], {}, "'#REF!' is a missing value"),
        (["yes", "no"], [True, False], {"classes": ["yes", "no"]}, "'true' is not among"),
        (["a", "Skip"], ["a", "a"], {"ignore_label": "skip"}, "almost, but not quite"),
        (
            ["01", "A", "B", "C"],
            ["1", "A", "B", "C"],
            {},
            "predicts '1' where the labels have '01'",
        ),
        (["cat", "dog"], ["Cat", "dog"], {}, "predicts 'Cat' where the labels have 'cat'"),
        ([0, 1], [0, 1], {"thresholds": [0.5]}, "only for a job of scores"),
        ([0, 1], [0, 1], {"positive_label": 1}, "only for a job of scores"),
        ([0, 1], [0, 1], {"scores": "p"}, "scores .* or else predicted"),
        (np.arange(100_001), np.arange(100_001), {}, "at most 100,000 classes"),
    ],
)
def test_refused(labels, predicted, options, message):
    with pytest.raises(ValueError, match=message):
        confusion(labels, predicted, **options)


@pytest.mark.parametrize(
    ("labels", "predicted", "message"),
    [
        ([1, 2, 3], [0, 1, 2], "from 0 and the other from 1"),
        (["pos", "neg"], ["LABEL_1", "LABEL_0"], "no prediction can be right"),
        ([0, 1, 1], ["0", "1", "unsure"], "also predicts 'unsure'"),
        ([-1, 1], [0, 1], "name a class in two ways"),
        (["a", "A"], ["a", "A"], "look like one"),
    ],
)
def test_likely_slips_warn(labels, predicted, message):
    with pytest.warns(pm.MetricsWarning, match=message):
        confusion(labels, predicted)


@pytest.mark.parametrize(
    ("label", "scores", "message"),
    [
        (2, [1, 0], "column 'y': '2' is not the position of a class score, from 0 to 1"),
        (1, [1, 0, 0], "column 's': the list has 3 scores, but there are 2"),
        (1, [1, None], "column 's': the value is missing"),
        (1, None, "column 's': the value is missing"),
        (1, [np.nan, 1], "column 's': scores .*nan"),
        (1, [-np.inf, -np.inf], "column 's': scores .*inf"),
    ],
)
def test_bad_class_scores_are_traced(label, scores, message):
    rows = pa.table({"y": [0, 1, label], "s": [[0.5, 0.1], [0.5, 0.1], scores]})
    with pytest.raises(ValueError, match=f"row 3, {message}"):
        pm.evaluate(rows, label="y", class_scores="s")


def test_a_masked_logit_ranks_lowest():
    rows = pa.table({"y": [0, 1], "p_a": [0, -1.0], "p_b": [-np.inf, 0]})
    report = pm.evaluate(rows, label="y", class_scores={"m": ["p_a", "p_b"]})
    assert report.curve("m")[1].roc_auc() == 1
    with pytest.raises(ValueError, match="named for the classes 'a', 'b', but"):
        pm.evaluate(rows, label="y", class_scores=["p_a", "p_b"], classes=["b", "a"])


def test_every_slice_has_all_classes():
    rows = pa.table({"y": list("abc"), "p": list("abb"), "k": [1, 1, 2]})
    report = pm.evaluate(rows, label="y", predicted="p", by="k")
    assert report.confusion("p", {"k": 2}).matrix.tolist() == [[0, 0, 0], [0, 0, 0], [0, 1, 0]]
    assert report.confusion("p", {"k": 1}).f1("macro") == 1
    for ask in (report.counts, report.curve, report.calibration):
        with pytest.raises(ValueError, match="classes"):
            ask("p")


def test_clustered_class_scores_are_refined_or_withheld():
    labels, scores = clusters.near_a_prior(rows=600_000)
    rows = pa.table({"y": labels, "no": -scores, "yes": scores, "k": np.arange(len(labels)) < 9})
    options = {"label": "y", "class_scores": {"m": ["no", "yes"]}, "by": "k"}
    report = pm.from_bytes(pm.evaluate(rows, **options).to_bytes())
    exact = pm.count(labels, scores).roc_auc()
    assert report.table()["roc_auc"][:4].to_pylist() == pytest.approx([exact] * 4, abs=1e-4)
    assert report.curve("m", {"k": False})[1].roc_auc() == pytest.approx(exact, abs=2e-4)
    with pytest.warns(pm.MetricsWarning, match="withheld"):
        assert pm.evaluate(rows.to_reader(), **options).table()["roc_auc"][:4].null_count == 4


@pytest.mark.usefixtures("cases")
@pytest.mark.filterwarnings("default::pymetrics.MetricsWarning")
def test_a_header_is_no_row_of_classes(command):
    job = "ids.csv --label truth --predicted guess"
    Path("words.csv").write_text("truth,guess\n" + "a,b\nb,b\na,a\n" * 2)
    status, _, err = command("evaluate words.csv --columns a,b --label a --predicted b")
    assert (status, "line 1: no other row has these classes" in err) == (0, True)
    Path("ids.csv").write_text(Path("ids.csv").read_text() * 2)
    assert "line 11: this is a second header" in command.error(job)
    for again in ["\ufefftruth,guess", "# truth,guess", "Guess,Truth"]:
        Path("ids.csv").write_text(f"truth,guess\na,a\n{again}\nb,b\n", "utf-8")
        assert "line 3: this is a second header" in command.error(job)
    Path("ids.csv").write_text('truth,guess,text\n正,正,a\n负,负,"b\n正,负,c\n', "utf-8")
    assert "line 3: a quote opens here" in command.error(job)
    Path("ids.csv").write_text('truth,guess\na,"a\nb,b\nb,a"\nb,b\n')
    assert "line 2: a quote opens here" in command.error(job)


@pytest.mark.usefixtures("cases")
def test_terminal_and_page(command):
    pyarrow.csv.write_csv(TABLE.drop_columns("logits"), "rows.csv")
    models = f"--predicted guess --class-scores wide={','.join(NAMES)} --classes {','.join(NAMES)}"
    status, out, err = command(
        f"evaluate rows.csv --label y {models} --ignore-label ? --out a.html"
    )
    assert (status, err) == (0, "")
    assert [line.split()[0] for line in out.splitlines() if "all rows" in line] == ["guess", "wide"]
    assert out.count("(macro average)") == out.count("<b>") == 2
    page = Path("a.html").read_text()
    assert ("<b>" in page, page.count('class="right"')) == (False, 2 * len(NAMES))


@pytest.mark.usefixtures("cases")
def test_a_thousand_classes_stay_readable(command):
    y = np.arange(20_000) % 1000
    pyarrow.csv.write_csv(
        pa.table({"y": y, "p": np.where(y == 700, 30, y), "k": y % 2}), "rows.csv"
    )
    status, out, _ = command("evaluate rows.csv --label y --predicted p --by k --out a.html")
    assert (status, len(out.splitlines()) < 40) == (0, True)
    assert re.search(r"all rows +20,000 +0.9990 +700 ", out)
    page = Path("a.html").read_text()
    assert page.count('class="right"') == 19
    assert "100.0% of 700, predicted as 30" in page
    assert len(page) < 150_000


def test_a_masked_logit_beside_an_ignored_row_of_nan():
    rows = pa.table({"y": [0, 1, -1], "s": [[1, -np.inf], [0, 1], [np.nan, np.nan]]})
    report = pm.evaluate(rows, label="y", class_scores={"m": "s"}, ignore_label=-1)
    assert (report.rows, report.confusion("m").accuracy()) == (2, 1)


def test_merging_names_classes_that_look_alike():
    tables = (pa.table({"y": [name, "dog"], "p": [name, "dog"]}) for name in ("cat", "Cat"))
    first, second = (pm.evaluate(rows, label="y", predicted="p") for rows in tables)
    with pytest.warns(pm.MetricsWarning, match="'Cat' and 'cat' look like one"):
        assert (first + second).rows == 4


def test_too_many_class_scores_are_refused_before_they_are_counted(monkeypatch):
    monkeypatch.delattr("pymetrics._jobs.engine.scan.Pass._feed")
    rows = pa.table({"y": [0], "p": [np.zeros(100_001)]})
    with pytest.raises(ValueError, match="at most 100,000 classes"):
        pm.evaluate(rows, label="y", class_scores="p")

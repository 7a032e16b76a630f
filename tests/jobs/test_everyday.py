"""Filters, means over slices, samples, lists of ids, regression and predicted labels."""

import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from sklearn import metrics as sklearn

import pymetrics as pm
from jobs.samples import write_shards


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_row(source, **options):
    return pm.evaluate(source, **options).table().to_pylist()[0]


def write_lines(name, rows):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


GRADES = pa.table(
    {
        "v": [1, 2, 4, 8, 16],
        "s": ["a", "b", "a", None, "c"],
        "n": [1.0, 2, 1, 1, 3],
        "t": [True] * 5,
    }
)


@pytest.mark.parametrize(
    ("where", "total"),
    [
        ({"s": "a"}, 5),
        ({"s": ["a", "c"]}, 21),
        ({"s": None}, 8),
        ("s!=a", 26),
        (["s!=a", "s != ", "n!=3"], 2),
        (["s=a", "s=b", "n=1.0"], 5),
        ({"n": 1, "t": True}, 13),
        ("t=TRUE", 31),
    ],
)
def test_where(where, total):
    pyarrow.csv.write_csv(GRADES, "rows.csv")
    for source in (GRADES, "rows.csv", write_lines("rows.jsonl", GRADES.to_pylist())):
        report = pm.from_bytes(pm.evaluate(source, values="v", where=where).to_bytes())
        assert report.table()["mean"][0].as_py() * report.rows == pytest.approx(total)


def test_where_names_slices_of_bins_and_does_not_look_at_other_rows():
    rows = pa.table({"v": [1, None, 3], "x": [5, 50, 7]})
    assert first_row(rows, values="v", bins={"x": [10]}, where={"x": "[-inf, 10)"})["mean"] == 2
    with pytest.raises(ValueError, match="row 2, column 'v'"):
        pm.evaluate(rows, values="v", where="x!=5")


def test_a_typo_in_where_is_not_silent():
    with pytest.raises(ValueError, match=r"no row that counts has s=d; 's' has .*'a', 'b', 'c'"):
        pm.evaluate(GRADES, values="v", where="s=d")
    with pytest.warns(pm.MetricsWarning, match="names s!=d, but no row has that value"):
        pm.evaluate(GRADES, values="v", where="s!=d")
    with pytest.warns(pm.MetricsWarning, match="takes 'Test ' in 's' for another value"):
        pm.evaluate(pa.table({"v": [1, 0], "s": ["test", "Test "]}), values="v", where="s=test")
    with pytest.raises(ValueError, match="differ in where"):
        pm.evaluate(GRADES, values="v", where="s=a") + pm.evaluate(GRADES, values="v")


def test_where_holds_before_pairing_if_every_source_has_its_column():
    logs = {
        name: pa.table({"id": [0, 1, 0, 1], "filter": list("aabb"), "hit": hits})
        for name, hits in (("x", [1, 0, 1, 1]), ("y", [0, 0, 1, 1]))
    }
    table = pm.evaluate(logs, values="hit", on="id", where="filter=a").table()
    assert table["mean"].to_pylist() == [0.5, 0]
    truth = pa.table({"key": [0, 1, 2], "y": [1, 0, 1], "split": list("aab")})
    scores = pa.table({"id": [2, 1, 0], "p": [0.1, 0.2, 0.9]})
    options = {"label": "y", "scores": "p", "truth": truth, "on": {"id": "key"}}
    assert [first_row(scores, **options, where=w)["recall"] for w in (None, "split=a")] == [0.5, 1]
    with pytest.raises(ValueError, match="cannot tell whether to keep it"):
        pm.evaluate(
            scores.append_column("q", [[0, 0, 7]]),
            **options
            | {"truth": truth.append_column("q", [[0] * 3]), "on": {"q": "q", "id": "key"}},
            query="q",
            where="split=a",
        )


def benchmarks(rng, gains=(0, 0, 0), sizes=(3000, 200, 60)):
    """The first is large and easy."""
    keys = np.repeat(np.arange(3), sizes)
    skill, ease = rng.normal(size=len(keys)), np.array([1.5, 0, -0.5])[keys]
    old, new = (
        skill + ease + g + rng.normal(size=len(keys)) > 0 for g in (0, np.take(gains, keys))
    )
    return pa.table({"k": keys, "old": old, "new": new})


def test_the_mean_over_slices_decides_where_pooling_would_not(rng):
    rows = benchmarks(rng, gains=(0.4, -1.5, -1.5))
    options = {"values": "new", "baseline": "old", "better": "higher"}
    pooled, report = pm.evaluate(rows, **options), pm.evaluate(rows, **options, mean_over="k")
    assert (pooled.verdict().outcome, report.verdict().outcome) == ("better", "worse")
    assert report.leaderboard()["score"].to_pylist() == ["old", "new"]
    assert not report.check(max_drop={"mean": 0.05}, by=[]).passed
    total, *slices = report.table()["mean"].to_pylist()[:4]
    assert total == pytest.approx(np.mean(slices))
    with pytest.raises(ValueError, match="only one report has k=2"):
        report.comparison(pm.evaluate(rows[:3200], **options, mean_over="k"), other_rows=True)


def test_the_interval_of_a_mean_over_slices_covers_and_equal_models_get_no_verdict(rng):
    truth = np.mean([(1 + math.erf(ease / 2)) / 2 for ease in (1.5, 0, -0.5)])
    covers, verdicts, widths = 0, 0, []
    for _ in range(150):
        rows = benchmarks(rng, sizes=(600, 200, 60))
        report = pm.evaluate(rows, values="new", baseline="old", mean_over="k")
        row = report.table().to_pylist()[0]
        covers += row["mean_ci_low"] <= truth <= row["mean_ci_high"]
        widths.append(row["mean_ci_high"] - row["mean_ci_low"])
        verdicts += report.comparison()["p_value"][0].as_py() <= 0.05
    assert covers >= 138 and verdicts <= 13
    assert np.mean(widths) < 1.25 * 2 * 1.96 * math.sqrt(0.124 / 600 + 0.25 / 200 + 0.231 / 60) / 3


def test_a_slice_in_which_nothing_is_flagged_does_not_flatter_the_mean():
    rows = pa.table({"y": [1, 0, 1, 0, 0], "p": [0.9, 0.1, 0.2, 0.1, 0.1], "k": list("aabbc")})
    report = pm.evaluate(rows, label="y", scores="p", mean_over="k")
    row = report.table().to_pylist()[0]
    assert (row["precision"], row["roc_auc"]) == (0.5, 1)
    assert any("undefined in 1 of those slices" in note.text for note in report.notes)


def test_pass_at_k_is_the_unbiased_estimate(rng):
    questions = rng.integers(40, size=600)
    rows = pa.table(
        {"q": questions, "ok": rng.random(600) < questions / 50, "part": rng.random(600)}
    )
    counts = [
        ((questions == q).sum(), rows["ok"].to_numpy()[questions == q].sum()) for q in range(40)
    ]
    report = pm.evaluate(
        write_shards(rows, Path(), 3), values="ok", query="q", metrics=["pass@3", "mean"]
    )
    [row] = report.table().to_pylist()
    assert (row["rows"], row["queries"]) == (600, 40)
    assert row["pass@3"] == pytest.approx(
        np.mean([1 - math.comb(n - c, 3) / math.comb(n, 3) for n, c in counts])
    )
    assert row["mean"] == pytest.approx(np.mean([c / n for n, c in counts]))
    by_question = rows.group_by("q").aggregate([("part", "mean")])["part_mean"]
    assert first_row(rows, values="part", query="q")["mean"] == pytest.approx(np.mean(by_question))
    with pytest.raises(ValueError, match=r"row \d+, column 'q': pass@30 needs 30 samples"):
        pm.evaluate(rows, values="ok", query="q", metrics="pass@30")
    with pytest.raises(ValueError, match="row 1, column 'part': pass@2 needs grades of 0 or 1"):
        pm.evaluate(rows, values="part", query="q", metrics="pass@2")
    with pytest.raises(ValueError, match="both reports have some values of 'q'"):
        sum(pm.evaluate(half, values="ok", query="q") for half in (rows[:300], rows[300:]))


RANKED = {"task": "ranking", "label": "wanted", "predicted": "found"}
OF_LISTS = ["ndcg@5", "map", "mrr", "recall@3", "precision@2", "hit_rate@1", "group_auc"]


@pytest.mark.parametrize("spelled", [int, "p{}".format, "{:03}".format])
def test_lists_of_ids_give_what_their_items_give(rng, spelled):
    lists = [
        {
            name: [*map(spelled, rng.permutation(12)[: rng.integers(most)].tolist())]
            for name, most in (("wanted", 4), ("found", 9))
        }
        for _ in range(200)
    ]
    items = [
        {
            "q": q,
            "y": item in row["wanted"],
            "s": -row["found"].index(item) if item in row["found"] else -math.inf,
        }
        for q, row in enumerate(lists)
        for item in {*row["wanted"], *row["found"], None}
    ]
    expected = first_row(
        pa.Table.from_pylist(items), label="y", scores="s", query="q", metrics=OF_LISTS
    )
    texts = pa.Table.from_pylist(
        [{n: " ".join(map(str, ids)) for n, ids in row.items()} | {"x": 1} for row in lists]
    )
    pyarrow.csv.write_csv(texts, "rows.csv")
    pq.write_table(pa.Table.from_pylist(lists), "rows.parquet")
    for source in (write_lines("rows.jsonl", lists), "rows.csv", "rows.parquet"):
        row = first_row(source, **RANKED, metrics=OF_LISTS)
        assert [row[name] for name in OF_LISTS] == [expected[name] for name in OF_LISTS]


def test_lists_with_repeats_single_ids_and_codes():
    rows = pa.table({"wanted": ["7", "007"], "found": [["1", "1", "7", "7"], ["7"]]})
    row = first_row(rows, **RANKED, metrics=["mrr", "precision@4"])
    assert (row["mrr"], row["precision@4"]) == (1 / 6, 1 / 8)


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (["a", "['a', 'b']"], "is not ids with only spaces"),
        (["a", "a,b"], "is not ids with only spaces"),
        ([["a"], None], "missing; fill it in, or take nothing as retrieved"),
        ([["a"], ["b", None]], "an id of the list is missing"),
    ],
)
def test_bad_lists(found, cause):
    with pytest.raises(ValueError, match=f"row 2, column 'found': .*{cause}"):
        pm.evaluate(pa.table({"wanted": ["a", "a"], "found": found}), **RANKED)


def test_a_missing_list_retrieves_nothing_with_skip_missing():
    rows = pa.table({"wanted": [["a"], ["a"], None], "found": [["a"], None, ["a"]]})
    assert first_row(rows, **RANKED, skip_missing=True)["mrr"] == 0.5


def test_regression_is_scikit_learns(rng):
    y, w = rng.normal(50, 10, 500), rng.random(500)
    rows = pa.table(
        {"y": y, "w": w, "new": y + rng.normal(1, 2, 500), "old": y + rng.normal(0, 4, 500)}
    )
    report = pm.evaluate(
        rows, label="y", scores="new", baseline="old", weight="w", task="regression"
    )
    row = report.table().to_pylist()[1]
    assert [row["mae"], row["rmse"], row["bias"]] == pytest.approx([
        sklearn.mean_absolute_error(y, rows["new"], sample_weight=w),
        sklearn.mean_squared_error(y, rows["new"], sample_weight=w) ** 0.5,
        np.average(rows["new"].to_numpy() - y, weights=w),
    ])  # fmt: skip
    assert report.verdict().outcome == "better"
    with pytest.raises(ValueError, match="--task regression"):
        pm.evaluate(rows, label="y", scores="new")


def test_quadratic_kappa_is_scikit_learns_and_needs_an_order(rng):
    y, w = rng.integers(11, size=300), rng.random(300)
    guess = (y + rng.integers(-1, 3, size=300)).clip(0, 10)
    options = {"label": "y", "predicted": "guess", "weight": "w", "metrics": "quadratic_kappa"}
    expected = sklearn.cohen_kappa_score(y, guess, weights="quadratic", sample_weight=w)
    row = first_row(pa.table({"y": y, "guess": guess, "w": w}), **options)
    assert row["quadratic_kappa"] == pytest.approx(expected)
    names = np.array(list("kbjcidhegfa"))
    rows = pa.table({"y": names[y], "guess": names[guess], "w": w})
    assert first_row(rows, **options, classes=[*names])["quadratic_kappa"] == pytest.approx(
        expected
    )
    with pytest.raises(ValueError, match="needs the order of the classes"):
        first_row(rows, **options)


def test_predicted_labels_as_flags_or_names(rng):
    y, guess = rng.random((2, 200, 3)) < 0.4
    names = np.array(["fog", "rain", "wind"])
    flags = pa.table({"y": y.astype(int).tolist(), "guess": guess.astype(int).tolist()})
    named = pa.table({"y": [[*names[r]] for r in y], "guess": [[*names[r]] for r in guess]})
    for rows, classes in ((flags, None), (named, [*names])):
        report = pm.evaluate(rows, label="y", predicted="guess", classes=classes)
        *_, macro, _, micro = pm.from_bytes(report.to_bytes()).table()["f1"].to_pylist()
        assert [macro, micro] == pytest.approx(
            [sklearn.f1_score(y, guess, average=a) for a in ("macro", "micro")]
        )
    with pytest.raises(ValueError, match=r"'fog', 'rain', 'wind'; name all labels as classes"):
        pm.evaluate(named, label="y", predicted="guess")


@pytest.mark.parametrize(("sizes", "unit"), [([40] * 30, "k"), ([1] * 40 + [400], None)])
def test_a_slice_of_one_unit_adds_its_noise_to_the_mean(rng, sizes, unit):
    def outcome(gain):
        keys = np.repeat(np.arange(len(sizes)), sizes)
        old, new = rng.random((2, len(keys))) < [[0.4], [0.4 + gain]]
        rows = pa.table({"k": keys, "old": old, "new": new})
        options = {"values": "new", "baseline": "old", "better": "higher", "unit": unit}
        return pm.evaluate(rows, **options, mean_over="k").verdict().outcome

    assert sum(outcome(0) != "unclear" for _ in range(60)) <= 7
    assert sum(outcome(0.5) == "better" for _ in range(20)) >= 17


def test_where_takes_slices_as_they_are_printed():
    rows = pa.table({"v": [1, 2, 4, 8], "u": [5, 10, 99, 100], "s": ["a,b", None, "c", "c"]})
    for where, mean in [
        ("u<10", 1), ("10<=u<100", 3), ("u >= 100", 8), ("s=(missing)", 2), ('s="a,b"', 1),
    ]:  # fmt: skip
        assert first_row(rows, values="v", bins={"u": [10, 100]}, where=where)["mean"] == mean
    with pytest.raises(ValueError, match="must be a bin"):
        pm.evaluate(rows, values="v", where="u>=100")
    with pytest.raises(ValueError, match="takes A=X"):
        pm.evaluate(rows, values="v", where="u<=100")


def test_a_row_that_is_left_out_of_a_csv_may_lack_its_score():
    Path("rows.csv").write_text("y,p,s\n1,,train\n1,0.9,test\n0,0.2,test\n")
    assert first_row("rows.csv", label="y", scores="p", where="s=test")["roc_auc"] == 1
    with pytest.raises(ValueError, match=r"line 2, column 'p'.*missing"):
        pm.evaluate("rows.csv", label="y", scores="p", where="s=train")


@pytest.mark.parametrize("pairing", [{"on": "id"}, {"in_order": True}])
def test_only_rows_that_are_kept_need_a_partner(pairing):
    truth = pa.table({"id": [0, 1, 2], "y": [1, 0, 1], "split": list("abb")})
    options = {"label": "y", "scores": "p", "truth": truth, **pairing}
    of_test = pa.table({"id": [1, 2], "p": [0.2, 0.9]})
    assert first_row(of_test, **options, where="split=b")["tp"] == 1
    twice = pa.table({"id": [0, 1, 2] * 2, "p": [0.9] * 3 + [0.1] * 3, "f": list("xxxzzz")})
    assert [first_row(twice, **options, where=w)["tp"] for w in ("f=x", "f=z")] == [2, 0]


@pytest.mark.parametrize("pairing", [{"on": "id"}, {"in_order": True}])
def test_models_must_agree_on_which_rows_are_kept(pairing):
    truth = pa.table({"id": [0, 1, 2], "y": [1, 0, 1]})
    models = {
        name: pa.table({"id": [0, 1, 2], "p": [0.9, 0.1, 0.8], "status": list(status)})
        for name, status in (("a", "kke"), ("b", "kek"))
    }
    with pytest.raises(ValueError, match="must agree"):
        pm.evaluate(models, label="y", scores="p", truth=truth, **pairing, where="status=k")


def test_thresholds_are_chosen_on_one_split_of_a_file_for_another(rng):
    y = rng.random(400) < 0.5
    pq.write_table(pa.table({"y": y, "p": rng.random(400) + y, "s": ["dev", "test"] * 200}), "all")
    options = {"label": "y", "scores": "p"}

    def flatters(where):
        other = pm.evaluate("all", **options, where=where)
        report = pm.evaluate("all", **options, where="s=test", choose="f1", choose_on=other)
        return any("flatters" in note.text for note in report.notes)

    assert [*map(flatters, ["s=dev", "s!=test", "s!=dev", None])] == [False, False, True, True]
    with pytest.raises(ValueError, match=r"no column 's'.*filtered by where"):
        lacking = pq.read_table("all", columns=["y", "p"])
        pm.evaluate("all", **options, where="s=test", choose="f1", choose_on=lacking)


def test_grades_that_would_be_counted_wrongly_are_refused():
    with pytest.raises(ValueError, match=r"row 2.*'c' is almost, but not quite, 'C'"):
        pm.evaluate(pa.table({"v": ["C", "c", "I"]}), values="v", positive_label="C")
    with pytest.raises(ValueError, match="other grades are negative"):
        pm.evaluate(pa.table({"v": [-5, -4.5, None]}), values="v", abstain="null")
    assert first_row(pa.table({"v": [1, 1, -1, None]}), values="v", abstain="null")["mean"] == 0.25


def test_the_gate_knows_other_labels_samples_and_grades():
    rows = pa.table({"y": np.arange(40) / 7, "p": [1.0] * 40, "q": np.arange(40) // 4})
    rows = rows.append_column("v", [["C", "I"] * 20])

    def check(new, old, metric, other=(), **options):
        older = pm.evaluate(old, **options | dict(other))
        return pm.evaluate(new, **options).check(max_drop={metric: 0.1}, against=older)

    regression = {"label": "y", "scores": "p", "task": "regression"}
    narrow = rows.set_column(0, "y", rows["y"].cast(pa.float32())).take(np.arange(40)[::-1])
    assert check(rows, narrow, "mae", **regression)
    with pytest.raises(ValueError, match="their labels differ"):
        check(rows[:20], rows[20:], "mae", **regression)
    with pytest.raises(ValueError, match="have 20 and 40 samples"):
        check(rows[::2], rows, "mean", values="v", query="q", positive_label="C")
    with pytest.raises(ValueError, match="other grades as right"):
        check(rows, rows, "mean", {"positive_label": "I"}, values="v", positive_label="C")


def test_ids_that_can_never_match_are_not_silent():
    options = {"label": "a", "predicted": "b", "task": "ranking"}
    with pytest.raises(ValueError, match=r"row 2, column 'b'.*'x y' has a space"):
        pm.evaluate(pa.table({"a": ["x", "x y"], "b": [["x"], ["z", "x y"]]}), **options)
    with pytest.raises(ValueError, match=r"row 2, column 'a'.*missing"):
        pm.evaluate(pa.table({"a": ["x", "nan"], "b": ["x", "nan"]}), **options)
    with pytest.warns(UserWarning, match="no list of b has a relevant id"):
        pm.evaluate(pa.table({"a": [["007"]], "b": [[7, 8]]}), **options)


def test_a_models_quadratic_kappa_does_not_depend_on_the_others():
    rows = pa.table({"y": [1, 2, 5, 5, 2], "a": [1, 5, 5, 2, 2], "b": [3, 2, 5, 5, 1]})
    expected = sklearn.cohen_kappa_score(rows["y"], rows["a"], labels=range(6), weights="quadratic")
    for models in (["a"], ["a", "b"]):
        report = pm.evaluate(rows, label="y", predicted=models, metrics="quadratic_kappa")
        assert report.metrics()["a/quadratic_kappa"] == pytest.approx(expected)


def test_a_sample_that_one_model_lacks_is_named_as_such():
    new, old = (pa.table({"q": [0] * n, "n": range(n), "v": [1] * n}) for n in (3, 2))
    with pytest.raises(ValueError, match="no partner"):
        pm.evaluate({"new": new, "old": old}, values="v", query="q", on=["q", "n"])


def test_a_range_must_be_one_of_the_bins():
    rows = pa.table({"v": [1, 2, 4], "u": [5, 50, 500], "<b>": [1, 1, 0]})
    for where in ("u<100.0", "u<1e2", {"<b>": 1}):
        assert first_row(rows, values="v", bins={"u": [100]}, where=where)["mean"] == 1.5
    with pytest.raises(ValueError, match="one of the bins, 'u<100', 'u>=100'"):
        pm.evaluate(rows, values="v", bins={"u": [100]}, where=["u>=10", "u<100"])


def test_a_key_with_two_names_can_be_filtered():
    truth, scores = pa.table({"key": [0, 1], "y": [1, 1]}), pa.table({"id": [1, 0], "p": [0.9, 0]})
    options = {"label": "y", "scores": "p", "truth": truth, "on": {"id": "key"}}
    assert first_row(scores, **options, where="id!=0")["recall"] == 1


def test_bins_that_overlap_are_not_taken_for_other_rows(rng):
    y = rng.random(200) < 0.5
    pq.write_table(pa.table({"y": y, "p": rng.random(200) + y, "x": range(200)}), "all")
    options = {"label": "y", "scores": "p"}
    other = pm.evaluate("all", **options, where="x<150", bins={"x": [150]})
    options |= {"where": "x<100", "bins": {"x": [100]}, "choose": "f1", "choose_on": other}
    assert any("flatters" in note.text for note in pm.evaluate("all", **options).notes)

"""The verdict's five rules, the leaderboard, and the gate's rules on classes and ratios."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import pymetrics as pm
from bench.scenarios import Job, binary

JOB = {"label": "y", "scores": "new", "baseline": "old"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def chance(y, noise, skill):
    """Calibrated if half of the rows are positive."""
    return 1 / (1 + np.exp(skill * (skill / 2 - skill * y - noise)))


def scored(rng, new=2, old=1.5, rows=20_000):
    y, noise = rng.random(rows) < 0.5, rng.normal(size=rows)
    return {"y": y, "old": chance(y, noise, old), "new": chance(y, noise, new)}


def verdict_of(rows, **options):
    verdict = pm.evaluate(pa.table(rows), **JOB | options).verdict()
    assert len(verdict.sentences) <= 3
    return verdict


@pytest.mark.parametrize(
    ("options", "deciding"),
    [
        ({}, "ROC AUC"),
        ({"choose": "precision>=0.9"}, "recall"),
        ({"choose": "fpr<=0.1"}, "recall"),
        ({"choose": "selection_rate<=0.3"}, "recall"),
        ({"choose": "recall>=0.9"}, "precision"),
        ({"choose": "f1"}, "F1"),
        ({"choose": "cost:fn=5,fp=1"}, "cost per row"),
        ({"choose": "f1", "metrics": ["brier", "recall"]}, "Brier score"),
    ],
)
def test_one_metric_decides(rng, options, deciding):
    assert verdict_of(scored(rng), **options).headline == f"new is better than old in {deciding}"


def test_f1_decides_between_scores_of_0_and_1(rng):
    rows = {name: column > 0.5 for name, column in scored(rng).items()}
    verdict = verdict_of(rows)
    assert verdict.headline == "new is better than old in F1 at 0.5"
    assert [note.kind for note in verdict.notes] == ["independence"]


def test_equivalence_needs_the_users_margin_around_the_whole_interval(rng, command):
    rows = scored(rng, 1.52, 1.5)
    report = pm.evaluate(pa.table(rows), **JOB)
    high = report.comparison()["ci_high"][0].as_py()
    assert report.verdict().outcome == "better"
    assert report.verdict(margin={"roc_auc": 0.99 * high}).outcome == "better"
    assert report.verdict(margin={"roc_auc": 1.01 * high}).outcome == "equivalent"
    pm.evaluate(pa.table(rows), **JOB, margin={"roc_auc": 0.01}).save("state")
    assert command("merge state")[1].startswith("new is equivalent to old in ROC AUC, within 0.01.")
    assert command("merge state --margin roc_auc=0.001")[1].startswith("new is better")
    for margin in ({"auc": 0.1}, {"roc_auc": 1}, {"roc_auc": -0.1}):
        with pytest.raises(ValueError, match="auc"):
            report.verdict(margin=margin)


def test_reports_with_unlike_margins_merge_once_one_is_given(rng):
    one, other = (
        pm.evaluate(pa.table(scored(rng)), **JOB, margin={"roc_auc": size}) for size in (0.1, 0.2)
    )
    with pytest.raises(ValueError, match="differ in the margin of roc_auc"):
        one.merge(other)
    one.merge(other, margin={"roc_auc": 0.3})
    assert one.verdict().headline.endswith("within 0.3")


def test_rows_needed_give_a_power_of_80_percent():
    gains = np.tile([1.0, -1.0], 500) + 0.03  # a standard deviation of 1
    rows = pa.table({"new": np.random.default_rng(0).permutation(gains), "old": 0 * gains})
    verdict = pm.evaluate(rows, values="new", baseline="old", better="higher").verdict()
    assert verdict.outcome == "unclear"
    assert verdict.rows_needed == pytest.approx((2.8 / 0.03) ** 2, rel=0.2)
    assert f"about {verdict.rows_needed:,} rows" in verdict.sentences[0]


def test_a_loss_counts_only_if_it_is_larger_than_its_margin(rng):
    k = np.arange(100_000) % 10
    rows = scored(rng, np.where(k == 0, 1.47, 2), rows=len(k)) | {"k": k}
    report = pm.evaluate(pa.table(rows), **JOB, by="k", metrics=["roc_auc"])
    [row] = (row for row in report.comparison().to_pylist() if row["verdict"] == "worse")
    assert row["margin"] == pytest.approx(0.05 * (1 - row["baseline"]))
    assert (row["side_loss"], report.verdict().outcome) == (False, "better")
    assert report.verdict(margin={"roc_auc": -0.9 * row["difference"]}).outcome == "mixed"


def test_a_slice_repeats_a_loss_of_all_rows_only_if_its_own_is_larger(rng):
    k = np.arange(60_000) % 6
    for skills, named in (([1] * 6, []), ([0.3] + [1] * 5, ["0"])):
        rows = scored(rng, np.take(skills, k), rows=len(k)) | {"k": k}
        report = pm.evaluate(pa.table(rows), **JOB, by="k", metrics=["roc_auc"])
        table = report.comparison().to_pylist()
        assert {row["verdict"] for row in table} == {report.verdict().outcome} == {"worse"}
        assert [row["slice_value"] for row in table if row["side_loss"]] == named


def test_f1_speaks_for_the_rates_and_the_one_that_fell_is_named(command, rng):
    rows = scored(rng)
    pq.write_table(pa.table(rows | {"new": rows["new"] * 0.55}), "rows")
    job = "evaluate rows --label y --score new --baseline old --metrics roc_auc"
    out = command(f"{job} --thresholds 0.5 --save state --out page.html")[1]
    before, after = (np.mean(own[rows["y"]] > 0.5) for own in (rows["old"], rows["new"] * 0.55))
    assert out.splitlines()[0] == (
        "Mixed: new is better than old in ROC AUC, but it has a lower recall at 0.5 on all rows."
    )
    assert f"recall at 0.5 of new fell from {before:.4f} to {after:.4f}, and with it F1" in out
    assert command("merge state")[1] == out
    assert 'class="verdict mixed">\n<h1>Mixed: new is' in Path("page.html").read_text()
    assert command(job)[1].startswith("new is better")


def test_a_rate_that_was_traded_for_another_counts_only_if_it_is_named(rng):
    rows = scored(rng, 2.5)
    rows["new"] = rows["new"] ** 3  # far more precise at the threshold, and with less recall
    options = {"thresholds": [0.5], "metrics": ["roc_auc"]}
    assert verdict_of(rows, **options).outcome == "better"
    assert verdict_of(rows, **options | {"metrics": ["roc_auc", "recall"]}).outcome == "mixed"


def test_a_collapse_at_a_threshold_in_one_slice_is_named_once(rng):
    rows, k = scored(rng), np.arange(20_000) < 300
    rows |= {"new": np.where(k, 0.45 * rows["old"], rows["new"]), "k": k}
    verdict = verdict_of(rows, by="k", thresholds=[0.5])
    assert re.match(
        r"In k=true, the recall at 0.5 of new fell .* to 0.0000,", verdict.sentences[-1]
    )


def test_a_class_that_is_never_predicted_again_is_named(command, rng):
    y = rng.choice(["cat", "dog", "owl"], 6000, p=[0.49, 0.49, 0.02])
    old = np.where(rng.random(6000) < 0.2, "cat", y)
    pq.write_table(pa.table({"y": y, "old": old, "new": np.where(y == "owl", "cat", y)}), "rows")
    out = command("evaluate rows --label y --predicted new --baseline old --save state")[1]
    assert out.startswith("Mixed: new is better than old in accuracy, but it has a lower recall")
    assert re.search(r"For the class owl, the recall of new fell from 0\.\d+ to 0\.0000", out)
    table = pm.load("state").comparison().to_pylist()
    rows = [row for row in table if row["class"] and row["metric"] == "recall"]
    assert [(row["class"], row["verdict"]) for row in rows] == [
        ("cat", "unclear"),
        ("dog", "better"),
        ("owl", "worse"),
    ]
    assert rows[2]["baseline"] == np.mean(old[y == "owl"] == "owl")


@pytest.mark.parametrize(("certain", "outcome"), [(1, "better"), (20, "mixed")])
def test_an_infinite_loss_counts_if_it_is_beyond_noise(rng, certain, outcome):
    rows = scored(rng)
    rows["new"][np.flatnonzero(rows["y"])[:certain]] = 0
    verdict = verdict_of(rows)
    assert verdict.outcome == outcome
    assert ("log loss of new rose" in str(verdict)) == (outcome == "mixed")
    assert "infinite loss" in [note.kind for note in verdict.notes]


def test_missing_the_limit_of_the_rule_is_a_side_loss(rng):
    validation, test = scored(rng, 3, 2), scored(rng, 3, 2)
    options = {"choose": "precision>=0.95", "choose_on": pa.table(validation)}
    assert verdict_of(test, **options).outcome == "better"
    verdict = verdict_of(test | {"new": test["new"] ** 0.4}, **options)
    assert verdict.headline.endswith("in recall, but it misses the limit on precision on all rows")


def test_group_auc_counts_only_if_it_is_named():
    query, place = np.divmod(np.arange(400 * 20), 20)
    # The new model puts the same page higher, and also finds two more, far down.
    new = (place == query % 3) | (place == 14) | (place == 18)
    rows = {"q": query, "y": new, "new": -1.0 * place}
    rows["old"] = np.where(place >= 14, -np.inf, -place - 1.5 * new)
    verdict = verdict_of(rows, query="q")
    assert (verdict.outcome, [note for note in verdict.notes if note.blocks]) == ("better", [])
    assert verdict_of(rows, query="q", metrics=["map", "group_auc"]).outcome == "mixed"


@pytest.mark.parametrize(
    ("units", "headline"),
    [(8, "new is better than old"), (4, "There are too few units of task to compare new")],
)
def test_few_units(rng, units, headline):
    rows = {"task": np.arange(units).repeat(2000)}
    rows |= {"old": rng.random(2000 * units) < 0.5, "new": rng.random(2000 * units) < 0.9}
    report = pm.evaluate(pa.table(rows), values="new", baseline="old", unit="task", better="higher")
    assert report.verdict().headline.startswith(headline)


def test_too_few_says_of_what(rng):
    rows = scored(rng, rows=2000) | {"y": np.arange(2000) < 3}
    assert verdict_of(rows, metrics="average_precision").headline.startswith(
        "There are too few positives to compare"
    )


def test_rows_in_many_small_files_get_the_interval_that_they_get_in_one(rng):
    rows = pa.table({"old": rng.random(1200) < 0.6, "new": rng.random(1200) < 0.66})
    Path("parts").mkdir()
    for start in range(0, 1200, 4):
        pyarrow.csv.write_csv(rows.slice(start, 4), f"parts/{start}.csv")
    whole, split = (
        pm.evaluate(source, values="new", baseline="old").comparison().to_pylist()[0]
        for source in (rows, "parts")
    )
    assert split["verdict"] == whole["verdict"] == "higher"
    assert split["ci_high"] == pytest.approx(whole["ci_high"], abs=0.004)


def test_the_leaderboard(command, rng):
    y, noise = rng.random(4000) < 0.5, rng.normal(size=4000)
    skills = {"weak": 1, "twin": 2, "old": 1.5, "best": 2.01}
    rows = {name: chance(y, noise + 0.3 * rng.normal(size=4000), d) for name, d in skills.items()}
    rows["twin"] = np.where(np.arange(4000) < 200, rows["twin"], rows["best"])
    report = pm.evaluate(pa.table(rows | {"y": y}), label="y", scores=[*skills], intervals=True)
    board = report.leaderboard().to_pydict()
    areas = {name: pm.count(y, scores).roc_auc() for name, scores in rows.items()}
    assert [*board] == ["rank", "score", "value", "ci_low", "ci_high", "tied_with_best"]
    assert board["score"] == sorted(areas, key=areas.get, reverse=True)
    assert board["value"] == [areas[name] for name in board["score"]]
    assert (board["rank"], board["tied_with_best"]) == ([1, 2, 3, 4], [True, True, False, False])
    assert report.with_metrics(["brier"]).leaderboard()["score"][-1].as_py() == "weak"
    assert str(report).startswith("Leaderboard by ROC AUC")

    pq.write_table(pa.table(rows | {"y": y}), "rows")
    job = "evaluate rows --label y --score weak --score twin --score best --baseline old"
    out = command(f"{job} --out page.html")[1]
    assert out.startswith("Leaderboard") and re.search(r"4  weak .* no +worse", out)
    assert re.findall(r"^(\w+) is better than old", out, re.M) == board["score"][:1]
    assert command(f"{job} --format markdown")[1].split("\n\n")[1].startswith("Leaderboard")
    assert "<body>\n<main>\n<h2>Leaderboard" in Path("page.html").read_text()
    with pytest.raises(ValueError, match="--intervals"):
        pm.evaluate("rows", label="y", scores=[*skills]).leaderboard()


@pytest.fixture
def classes(rng):
    y = rng.choice(["cat", "dog", "owl", "yak"], 4000, p=[0.48, 0.48, 0.039, 0.001])
    old = np.where(rng.random(4000) < 0.2, "cat", y)
    rows = pa.table({"y": y, "old": old, "new": np.where(y == "owl", "cat", y)})
    return pm.evaluate(rows, label="y", predicted="new", baseline="old")


def test_rules_on_each_class(classes):
    [failure] = classes.check("min(recall)>=0.2").failures
    assert failure.slices == ("the class owl",) and "beyond noise" in failure.message
    passed = classes.check("min(recall)>=0.2", scores="old")
    assert passed and "on 3 of 4 classes" in str(passed)
    assert classes.check("recall[dog]>=0.99") and not classes.check("recall[owl]>=0.01")
    for rule, message in [
        ("recall[emu]>=0.5", "no row has the class"),
        ("min(accuracy)>=0.5", "a value for each class"),
        ("min(recall)<=0.5", "takes > or >="),
    ]:
        with pytest.raises(ValueError, match=message):
            classes.check(rule)


def test_a_drop_is_judged_in_each_class_unless_only_all_rows_are(classes):
    [failure] = classes.check(max_drop={"recall": 0.3}).failures
    assert failure.slices == ("the class owl",)
    assert classes.check(max_drop={"recall": 0.3}, by=[])


def test_the_ratio_of_two_slices(rng):
    k, y = np.arange(40_000) % 2, rng.random(40_000) < 0.5
    rows = {"y": y, "k": k, "p": rng.random(40_000) < np.where(y, 0.9, 0.05 + 0.05 * k)}
    report = pm.evaluate(pa.table(rows), label="y", scores="p", by="k", intervals=True)
    low, high = (report.counts("p", {"k": at}).fpr()[0] for at in (0, 1))
    assert f"that ratio of {high / low:.3g} must be <= 1.25" in str(
        report.check("ratio(fpr)<=1.25")
    )
    assert report.check(["ratio(fpr)<=2", "ratio(recall)<=1.01", "gap(fpr)<=0.06"])
    for rule in ("ratio(fpr)<=0.8", "ratio(fpr)>=0.8", "ratio(mcc)<=2"):
        with pytest.raises(ValueError, match="higher value"):
            report.check(rule)


def test_an_undefined_metric_fails_a_slice_only_if_the_model_made_it_so(rng):
    rows, k = scored(rng, rows=6000), np.arange(6000) % 3
    rows["y"] = rows["y"] & (k != 2)
    rows |= {"k": k, "new": np.where(k == 1, 0.4 * rows["new"], rows["new"])}
    rows["new"][k == 2] = 0.1

    def failed(options, *rules, **drops):
        report = pm.evaluate(pa.table(rows), **options, by="k", intervals=True)
        return [own.slices for own in report.check(rules, drops).failures]

    assert failed({"label": "y", "scores": "new"}, "precision>=0.5", "roc_auc>=0.5") == []
    assert failed(JOB, "precision>=0.5") == failed(JOB, precision=0.5) == [("k=1",)]


def test_a_pass_beyond_noise_says_what_it_could_have_seen(rng):
    new, old = (
        pm.evaluate(pa.table(scored(rng, rows=rows)), label="y", scores="new", intervals=True)
        for rows in (1000, 7000)
    )
    check = new.check(max_drop={"roc_auc": 0.01}, against=old, other_rows=True, beyond_noise=True)
    seen = float(re.search(r"smallest drop on all rows that it could see is (\S+)", str(check))[1])
    [row] = new.comparison(old, metrics=["roc_auc"], other_rows=True).to_pylist()
    expected = 0.01 + (row["ci_high"] - row["difference"]) * 1.645 / 1.96
    assert check.passed and seen == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("choose", ["precision>=0.8", "fpr<=0.05", "recall>=0.9", "f1"])
def test_the_noise_of_choosing_gives_equal_models_no_verdict(choose):
    job = Job(binary, {"choose": choose, "by": "part"}, rows=20_000, validation_rows=2000)
    reports = [job.run(np.random.default_rng(run), {"old": 2, "new": 2}) for run in range(25)]
    assert sum(report.verdict().outcome != "unclear" for report in reports) <= 3
    assert any("noise in choosing their thresholds" in str(report.verdict()) for report in reports)


def test_a_threshold_that_was_given_is_compared_as_it_would_run(rng):
    rows = scored(rng, 2, 2)
    verdict = verdict_of(rows, choose="cost:fn=9,fp=1", thresholds={"old": [0.5]})
    assert "new is better than old in cost per row" in verdict.headline


def test_missing_the_limit_earns_no_rank_and_makes_no_other_model_worse(rng):
    validation, test = scored(rng, 2.4, 2), scored(rng, 2.4, 2)
    options = {"choose": "precision>=0.9", "choose_on": pa.table(validation)}
    report = pm.evaluate(pa.table(test | {"old": test["old"] ** 0.2}), **JOB, **options)
    assert report.leaderboard()["rank"].to_pylist() == [1, None]
    assert report.verdict().outcome != "worse"


@pytest.mark.parametrize("margin_first", [True, False])
def test_the_margin_of_one_verdict_leaves_the_notes_of_others_alone(rng, margin_first):
    options = {"choose": "precision>=0.9", "choose_on": pa.table(scored(rng, 2, 2))}
    report = pm.evaluate(pa.table(scored(rng, 1, 1)), **JOB, **options)
    margins = [{"precision": 0.5}, None]
    for margin in margins if margin_first else margins[::-1]:
        kinds = {note.kind for note in report.verdict(margin=margin).notes}
        assert ("missed limit" in kinds) == (margin is None)


def test_an_older_report_that_has_grown_is_compared_as_it_is_now(rng):
    options = {"choose": "precision>=0.8", "choose_on": pa.table(scored(rng)), "intervals": True}
    new, old, more = (
        pm.evaluate(pa.table(scored(rng, skill, rows=2000)), label="y", scores="new", **options)
        for skill in (2, 1, 2)
    )
    twin = new + new.empty()
    new.comparison(old, other_rows=True)
    old.merge(more)
    again, fresh = (report.comparison(old, other_rows=True) for report in (new, twin))
    assert again["p_adjusted"].to_pylist() == fresh["p_adjusted"].to_pylist()


@pytest.mark.parametrize("strays", [1, 2])
def test_a_stray_prediction_is_no_side_loss(rng, strays):
    y = rng.integers(10, size=20_000)
    old = np.where(rng.random(20_000) < 0.8, y, rng.integers(10, size=20_000))
    rows = pa.table({"y": y, "old": old, "new": np.where(np.arange(20_000) < strays, 77, old)})
    report = pm.evaluate(rows, label="y", predicted="new", baseline="old")
    assert report.verdict().outcome == report.with_metrics(["f1"]).verdict().outcome == "unclear"


def test_a_label_that_is_lost_at_the_default_threshold_is_named(rng):
    labels = {name: scored(rng) for name in ("fog", "rain", "snow", "storm")}
    labels["storm"]["new"] = 0.52 * labels["storm"]["new"]
    rows = {f"{column}_{name}": own[column] for name, own in labels.items() for column in own}
    models = {"class_scores": {"new": "new_*", "old": "old_*"}, "metrics": ["roc_auc"]}
    verdict = pm.evaluate(pa.table(rows), label="y_*", baseline="old", **models).verdict()
    assert verdict.headline.endswith("but it has a lower recall for the label storm")


def test_a_rule_on_each_label_needs_one(rng):
    rows = pa.table({"y": [[0, 0]] * 30, "p": rng.random((30, 2)).tolist()})
    report = pm.evaluate(rows, label=["y"], class_scores="p", intervals=True)
    with pytest.raises(ValueError, match="nothing to judge"):
        report.check("min(recall)>=0.3")

"""Intervals and comparisons in jobs have the values of a `Jackknife` on the same rows."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from jobs.samples import CLASS_OPTIONS, NAMES, class_predictions, two_models, write_shards

import pymetrics as pm
from pymetrics._io import blocks
from pymetrics._jobs.render.grids import value_cell
from pymetrics._stats.intervals import holm

TABLE = two_models()
OPTIONS = {
    "label": "y",
    "scores": "new",
    "baseline": "old",
    "weight": "w",
    "by": "k",
    "unit": "user",
}
TEMPLATES = {
    **dict.fromkeys(["precision", "recall", "f1", "fpr"], pm.ThresholdCounter([0.3])),
    **dict.fromkeys(["roc_auc", "average_precision"], pm.CurveCounter()),
    **dict.fromkeys(["log_loss", "brier"], pm.CalibrationCounter([0, 1])),
}


def counter_of(model, key, metric, unit=True, by_key=False):
    y, scores, w, k, user = (TABLE[name].to_numpy() for name in ("y", model, "w", "k", "user"))
    counter, weights = (
        pm.Jackknife(TEMPLATES[metric]),
        ((k == key) | (key == "")) * (w if unit else 1),
    )
    if by_key:  # as for a slice, whose blocks are never the finer ones
        counter = pm.PerGroup(counter)
    counter.update(
        y, scores, weights, units=user if unit else None, **{"groups": key} if by_key else {}
    )
    return counter


@pytest.mark.parametrize("unit", [True, False])
def test_the_table(unit):
    options = OPTIONS | ({} if unit else {"unit": None, "weight": None})
    table = pm.evaluate(TABLE, **options, thresholds=[0.3], level=0.9).table(min_precision=0.6)
    assert (b"rows as independent" in (table.schema.metadata or {}).get(b"notes", b"")) != unit
    for row in table.to_pylist():
        for metric in TEMPLATES:
            key = row["slice_value"]
            expected = counter_of(row["score"], key, metric, unit, bool(key)).estimate(metric, 0.9)
            expected = expected[key] if key else expected
            found = [row[metric + end] for end in ("", "_ci_low", "_ci_high")]
            np.testing.assert_allclose(found, np.ravel(expected[:3]), rtol=1e-12)
        point = counter_of(row["score"], row["slice_value"], "roc_auc", unit).best(
            "recall", min_precision=0.6, confidence=0.9
        )
        np.testing.assert_equal(
            [row["best_threshold"], row["best_flagged"]],
            [point.threshold, point.tp + point.fp] if point else [np.nan] * 2,
        )


def test_the_comparison():
    rows = pm.evaluate(TABLE, **OPTIONS, thresholds=[0.3]).comparison().to_pylist()
    assert len(rows) == 5 * len(TEMPLATES)
    for row in rows:
        key, metric = row["slice_value"], row["metric"]
        new, old = (counter_of(model, key, metric, by_key=bool(key)) for model in ("new", "old"))
        expected = new.difference(old, metric)
        value, low, high, _, p_value = np.ravel(expected[key] if key else expected)
        found = [row[name] for name in ("difference", "ci_low", "ci_high", "p_value")]
        if key and metric == "log_loss":  # which varies at least as in the median slice
            assert found[0] == pytest.approx(value, rel=1e-9)
            assert not (found[1] > low + 1e-6 or found[2] < high - 1e-6)
        else:
            np.testing.assert_allclose(found, [value, low, high, p_value], rtol=1e-9)
        is_rate = isinstance(TEMPLATES[metric], pm.ThresholdCounter)
        assert row["threshold"] == (0.3 if is_rate else None)
    deciding, *others = rows
    assert (deciding["metric"], deciding["p_adjusted"]) == ("roc_auc", deciding["p_value"])
    for is_side_test in (True, False):  # F1 speaks for the other rates
        family = [
            r for r in others if (r["metric"] in ("precision", "recall", "fpr")) != is_side_test
        ]
        np.testing.assert_equal(
            [r["p_adjusted"] for r in family], holm(np.array([r["p_value"] for r in family]))
        )
    for metric in ("roc_auc", "log_loss"):
        own = [row for row in rows if row["metric"] == metric]
        assert [row["verdict"] for row in own] == [
            "better",
            "better",
            "worse",
            "unclear",
            "too few",
        ]


def test_with_a_unit_any_sharding_has_the_same_bits(tmp_path, rng):
    whole = pm.evaluate(TABLE, **OPTIONS)
    shuffled = TABLE.take(rng.permutation(len(TABLE)))
    total = sum(pm.evaluate(shuffled[at : at + 900], **OPTIONS) for at in range(0, len(TABLE), 900))
    assert total.to_bytes() == whole.to_bytes()
    write_shards(shuffled[1000:], tmp_path, 3)
    as_floats = shuffled[:1000].set_column(
        TABLE.column_names.index("user"), "user", shuffled["user"][:1000].cast(pa.float64())
    )
    pyarrow.csv.write_csv(as_floats, tmp_path / "a.csv")
    for other in (pm.from_bytes(total.to_bytes()), pm.evaluate(tmp_path, **OPTIONS)):
        assert str(other.comparison().to_pylist()) == str(whole.comparison().to_pylist())


def test_without_a_unit_a_row_is_known_by_its_place_in_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr("pymetrics._io.csv.reader.SEARCHED_BYTES", 100)
    monkeypatch.setattr("pymetrics._io.typed.CHUNK_ROWS", 700)
    options = OPTIONS | {"unit": None}
    pyarrow.csv.write_csv(TABLE, tmp_path / "a.csv")
    pq.write_table(TABLE, tmp_path / "b", row_group_size=1000)
    (tmp_path / "c").write_text(
        "".join(f"{row}\n" for row in TABLE.to_pylist()).replace("'", '"').lower()
    )
    tables = [pm.evaluate(s, **options).table() for s in (TABLE, *sorted(tmp_path.iterdir()))]
    assert len({str(table["roc_auc_ci_low"].to_pylist()) for table in tables}) == 1


def test_against_an_older_report():
    options = {"label": "y", "by": ("k", "y"), "intervals": True}
    old = pm.evaluate(TABLE, scores="old", **options | {"by": [("y", "k")]})
    new = pm.evaluate(TABLE, scores="new", **options | {"by": [("k", "y")]})
    together = pm.evaluate(TABLE, scores="new", baseline="old", **options | {"by": [("k", "y")]})
    assert str(new.comparison(old).to_pylist()) == str(together.comparison().to_pylist())
    assert b"same order" not in new.comparison(old).schema.metadata[b"notes"]
    unpaired = new.comparison(pm.evaluate(TABLE[::-1], scores="old", **options))
    assert b"same order" in unpaired.schema.metadata[b"notes"]
    assert unpaired["ci_low"][0].as_py() < new.comparison(old)["ci_low"][0].as_py()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unit": None}, "differ in unit"),
        ({"unit": "k"}, "differ in unit"),
        (
            {"unit": None, "baseline": None, "scores": ["old", "new"]},
            "differ in intervals|made with intervals",
        ),
    ],
)
def test_other_blocks_neither_merge_nor_compare(change, message):
    ours, theirs = pm.evaluate(TABLE, **OPTIONS), pm.evaluate(TABLE, **OPTIONS | change)
    for mistake in (ours.merge, ours.comparison):
        with pytest.raises(ValueError, match=message):
            mistake(theirs)


@pytest.mark.parametrize(
    "units", [[1, None], [1.5, np.nan], ["a", ""], pa.array(["a", None]).dictionary_encode()]
)
def test_a_missing_unit_is_an_error(units):
    with pytest.raises(ValueError, match="row 2, column 'u': the unit is missing"):
        pm.evaluate(
            pa.table({"y": [0, 1], "p": [0.1, 0.2], "u": units}), label="y", scores="p", unit="u"
        )


def test_a_model_without_losses_and_thresholds_of_its_own():
    rows = TABLE.append_column("logit", pa.array(np.log(TABLE["new"].to_numpy())))
    thresholds = {"logit": [-1, -2], "old": [0.3]}
    report = pm.evaluate(rows, **OPTIONS | {"scores": "logit"}, thresholds=thresholds)
    report = pm.from_bytes(report.to_bytes())
    found = {(row["metric"], row["threshold"]) for row in report.comparison().to_pylist()}
    assert found == {("roc_auc", None), ("average_precision", None)} | {
        (m, -1) for m in ("precision", "recall", "f1", "fpr")
    }
    assert report.table()["brier_ci_low"].null_count == 10


def test_classes(tmp_path):
    table = class_predictions().append_column("user", pa.array(np.arange(2000) // 2))
    options = CLASS_OPTIONS | {"unit": "user", "baseline": "guess"}
    report = pm.from_bytes(pm.evaluate(write_shards(table, tmp_path, 3), **options).to_bytes())
    kept = [row for row in table.to_pylist() if row["y"] != "?" and row["country"] == "FR"]
    y, logits, w, user = (
        np.array([row[name] for row in kept]) for name in ("y", "logits", "w", "user")
    )
    confusion, curves = (
        pm.PerGroup(pm.Jackknife(template))
        for template in (pm.ConfusionCounter(NAMES), pm.PerClass(pm.CurveCounter()))
    )
    confusion.update(y, logits, w, groups=0, units=user)
    curves.update(list(map(NAMES.index, y)), logits, w, groups=0, units=user)
    rows = report.table()[-len(NAMES) - 2 :].to_pydict()
    for name, counter in {"f1": confusion, "accuracy": confusion, "roc_auc": curves}.items():
        np.testing.assert_allclose(rows[f"{name}_ci_low"][:-2], counter.estimate(name)[0].low)
    for name, macro in {
        "f1": confusion.estimate(lambda c: c.f1("macro"))[0],
        "roc_auc": curves.estimate(lambda c: np.mean([own.roc_auc() for own in c.values()]))[0],
    }.items():
        # Only a metric that is known by name allows for errors that were not seen.
        width = rows[f"{name}_ci_high"][-2] - rows[f"{name}_ci_low"][-2]
        assert 1 <= width / (macro.high - macro.low) < 1.3
    first = report.comparison().to_pylist()[0]
    assert (first["score"], first["metric"], first["verdict"]) == ("listed", "accuracy", "better")
    report.write(tmp_path / "a.html")
    assert "<h1>listed is better than guess" in (page := (tmp_path / "a.html").read_text())
    assert "How wide differs from guess" in page


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyarrow.csv.write_csv(TABLE, "rows.csv")
    return "rows.csv --label y --score new --baseline old --by k"


def test_the_command_gives_the_comparison(command, job):
    status, out, err = command(f"evaluate {job} --min-precision 0.6 --out a.csv --save a.pym")
    assert status == 0
    assert re.match(r"Mixed: new is better than old in ROC AUC, but .* ROC AUC in k=b\.", out)
    assert re.search(r"In k=b, the ROC AUC of new fell from 0\.\d+ to 0\.\d+\.", out)
    assert "at 0.5" not in out and "flags" in out
    assert "rows as independent" in err and "default threshold" in err
    assert pyarrow.csv.read_csv("a.csv")["verdict"] == pm.load("a.pym").comparison()["verdict"]
    assert command("merge a.pym --min-precision 0.6 --out a.csv")[1] == out


def test_f1_decides_without_curves_and_a_note_names_the_default_threshold(command, job):
    out = command(f"evaluate {job} --no-curves --out a.html")[1]
    assert "than old in F1 at 0.5" in out and "compared at the default threshold" in out
    out = command(f"evaluate {job} --no-curves --thresholds 0.3")[1]
    assert "new is better than old" in out and "default threshold" not in out


def test_the_page_has_every_slice_at_the_threshold_that_ships(tmp_path):
    report = pm.evaluate(TABLE, **OPTIONS)
    report.write(tmp_path / "a.html", min_precision=0.6)
    page = (tmp_path / "a.html").read_text()
    chosen = report.table(0.6)["best_threshold"][5].as_py()
    assert f"score &gt; {chosen:.3g} <small>{chosen!r}</small>" in page
    recalls = [report.curve("new", {"k": key}).at(chosen).recall for key in "abc"]
    assert all(f"<td>{recall:.4f}" in page for recall in recalls)
    assert f'<td>recall<td class="name">new<td>{np.ptp(recalls):.4f}' in page


def test_plain_thresholds_are_the_baselines_too(command, job):
    assert "baseline at" not in command(f"evaluate {job} --thresholds 0.2 --save a.pym")[1]
    assert set(pm.load("a.pym").table()["threshold"].to_pylist()) == {0.2}
    assert "F1 at 0.2 (baseline at 0.5)" in command(f"evaluate {job} --thresholds new=0.2")[1]


def test_many_thresholds_do_not_put_noise_into_the_verdict():
    claims = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        labels = rng.random(2000) < 0.5
        rows = {name: 1 / (1 + np.exp(0.5 - labels - rng.normal(size=2000))) for name in "ab"}
        options = {"scores": "a", "baseline": "b", "thresholds": np.arange(1, 10) / 10}
        report = pm.evaluate(pa.table({"y": labels, **rows}), label="y", **options)
        claims += "\nIt is " in str(report.verdict())
    assert claims <= 2


@pytest.mark.parametrize("more", [{"max_points": 8}, {}, {"inclusive": True}])
def test_the_page_has_the_chosen_thresholds_own_values_and_intervals(tmp_path, more):
    report = pm.evaluate(TABLE, **OPTIONS | more)
    report.write(tmp_path / "a.html", min_precision=0.6)
    chosen = report.table(0.6)["best_threshold"][5].as_py()
    given = pm.evaluate(TABLE, **OPTIONS | more | {"thresholds": [chosen]}).table().to_pylist()
    for row in given[5 : 6 if more else 9]:
        interval = value_cell(report._task, row, "precision").note
        assert f"{row['precision']:.4f} <small>{interval}" in (tmp_path / "a.html").read_text()


def test_a_model_that_the_older_report_lacks_is_named():
    new, old = (
        pm.evaluate(two_models(), label="y", scores=s, unit="user") for s in (["old", "new"], "old")
    )
    assert "older report lacks are left out: new" in str(new.comparison(old).schema.metadata)
    assert "new report lacks are left out: new" in str(old.comparison(new).schema.metadata)


def test_identical_scores_get_the_verdict_identical():
    rows = TABLE.append_column("same", TABLE["old"])
    rows = rows.append_column("squared", pa.array(TABLE["old"].to_numpy() ** 2))
    report = pm.evaluate(rows, **OPTIONS | {"scores": ["same", "squared"]})
    for row in report.comparison().to_pylist():
        if row["verdict"] != "too few":
            is_identical = row["score"] == "same" or row["metric"] in (
                "roc_auc",
                "average_precision",
            )
            assert (row["verdict"] == "identical") == is_identical
            assert (row["ci_low"] == row["ci_high"] == 0) == is_identical
    same, squared = map(report.verdict, ["same", "squared"])
    assert (same.outcome, same.headline) == ("identical", "same is identical to old in ROC AUC")
    assert squared.outcome == "mixed" and "is identical to old in ROC AUC, but" in squared.headline


@pytest.mark.parametrize("of_classes", [False, True])
def test_blocks_follow_a_refined_curve(rng, of_classes):
    labels = rng.integers(2, size=300_000)
    z = rng.normal(size=len(labels)) + labels
    old, new = (100 / (1 + np.exp(10 - 10 * own)) for own in (z, z + rng.normal(size=len(z))))
    rows = {"y": labels, "old": old, "new": new, "k": np.arange(len(z)) % 50 == 0}
    options = {"label": "y", "by": "k", "baseline": "old", "metrics": ["roc_auc"]}
    if of_classes:
        rows |= {"not_old": -old, "not_new": -new}
        options["class_scores"] = {name: [f"not_{name}", name] for name in ("new", "old")}
    else:
        options["scores"] = "new"
    report = pm.from_bytes(pm.evaluate(pa.table(rows), **options).to_bytes())
    exact = pm.evaluate(pa.table(rows), **options, max_points=None)
    found, expected = (
        [row for row in own.comparison().to_pylist() if row["metric"] == "roc_auc"]
        for own in (report, exact)
    )
    assert [row["verdict"] for row in found] == ["worse"] * (5 if of_classes else 3)
    for end in ("ci_low", "ci_high"):
        assert [r[end] for r in found] == pytest.approx([r[end] for r in expected], abs=3e-4)
    # Ranks among one report's cuts say nothing of another's rows.
    with pytest.warns(pm.MetricsWarning, match="withheld"):
        assert (report + report).table()["roc_auc_ci_low"][0].as_py() is None


def test_a_rare_class_does_not_shield_a_slice(command, rng, job):
    labels, keys = rng.integers(10, size=8000), np.arange(8000) % 8 == 0
    labels[:24] = 10
    good = np.where(rng.random(8000) < 0.9, labels, rng.integers(10, size=8000))
    rows = {"y": labels, "k": keys, "old": good, "new": np.where(keys, labels[::-1], good)}
    pm.evaluate(pa.table(rows), label="y", predicted="new", baseline="old", by="k").save("state")
    for rule in ("--max-drop f1=0.3", "--require f1>=0.5"):
        status, out, _ = command(f"check state {rule}")
        assert status == 3 and "k=true" in out


def test_a_slice_of_one_predicted_class_is_judged(command, rng, job):
    labels, keys = rng.integers(3, size=6000), np.arange(6000) < 300
    rows = pa.table({"y": labels, "k": keys, "guess": np.where(keys, 0, labels)})
    pm.evaluate(rows, label="y", predicted="guess", by="k", intervals=True).save("state")
    status, out, _ = command("check state --require cohen_kappa>=0.5")
    assert status == 3 and "k=true" in out


def test_a_class_that_is_only_predicted_does_not_widen_a_macro_average(rng):
    labels, noise = rng.integers(2, size=1500), rng.random(1500)
    old = np.where(rng.random(1500) < 0.02, 2, labels ^ (noise < 0.14))
    new = np.where(rng.random(1500) < 0.17, 2, labels ^ (noise < 0.16))
    rows = pa.table({"y": labels, "old": old, "new": new})
    table = pm.evaluate(rows, label="y", predicted="new", baseline="old").comparison()
    found = next(row for row in table.to_pylist() if row["metric"] == "f1")

    def macro_f1(guess, at):
        counter = pm.ConfusionCounter()
        counter.update(labels[at], guess[at])
        return counter.counts().f1("macro")

    resampled = [
        macro_f1(new, at) - macro_f1(old, at) for at in rng.integers(1500, size=(400, 1500))
    ]
    width = np.ptp(np.percentile(resampled, [2.5, 97.5]))
    assert found["ci_high"] - found["ci_low"] == pytest.approx(width, rel=0.2)


def test_heavy_negatives_do_not_shield_an_inverted_slice(command, rng, job):
    labels, keys = np.arange(4000) % 2, np.arange(4000) // 100
    old = rng.normal(size=4000) + 4 * labels
    rows = {"y": labels, "k": keys, "w": np.where(labels, 1, 100), "old": old}
    rows["new"] = np.where(keys == 7, 4 - old, old)
    options = {"scores": "new", "baseline": "old", "weight": "w", "thresholds": [2]}
    pm.evaluate(pa.table(rows), label="y", by="k", **options).save("state")
    for rule in ("average_precision>=0.3", "precision>=0.15"):
        assert "new on k=7" in command(f"check state --require {rule}")[1]


def test_one_slices_large_losses_do_not_shield_another(command, rng, job):
    labels, keys = rng.integers(2, size=6000), np.arange(6000) // 100
    logits = (4 * labels - 2 + rng.normal(size=6000)).clip(-9, 9)
    old, new = np.where(keys < 3, -15 * logits, logits), np.where(keys == 7, -logits, logits)
    rows = {"y": labels, "k": keys, "old": 1 / (1 + np.exp(-old.clip(-30, 30)))}
    rows["new"] = 1 / (1 + np.exp(-new))
    pm.evaluate(pa.table(rows), label="y", by="k", scores="new", baseline="old").save("state")
    status, out, _ = command("check state --max-drop log_loss=0.1")
    assert status == 3 and "new on k=7" in out

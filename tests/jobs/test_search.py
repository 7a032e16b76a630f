"""The search for slices."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from sklearn import metrics as sklearn

import pymetrics as pm
from bench.search import WORLDS, Design, World, is_first, rows_in
from jobs.samples import write_shards
from pymetrics import _core

DESIGN = Design(-1, is_clustered=True)
TABLE, PLANTED = DESIGN.sample(60_000, 3)
JOB = {"label": "y", "scores": "new", "weight": "w", "unit": "user", "find_slices": DESIGN.searched}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def found_in(source, **options):
    return pm.evaluate(source, **options).found_slices().to_pylist()


@pytest.mark.parametrize("baseline", [None, "old"])
def test_the_planted_slice_comes_first_with_its_own_values(baseline):
    first = found_in(TABLE, **JOB, baseline=baseline)[0]
    assert is_first([first["slice"]], TABLE, PLANTED)
    inside = rows_in(first["slice"], TABLE)

    def value(model, rows):
        y, p, w = (TABLE[name].to_numpy()[rows] for name in ("y", model, "w"))
        return (sklearn.log_loss if baseline else sklearn.roc_auc_score)(y, p, sample_weight=w)

    expected = [value("new", inside), value("old", inside) if baseline else value("new", ~inside)]
    assert [first["value"], first["reference"]] == pytest.approx(expected, abs=1e-4)
    assert (first["rows"], first["metric"]) == (inside.sum(), "log_loss" if baseline else "roc_auc")
    assert first["p_value"] < 0.025 and first["kind"] == ("worse" if baseline else "hard")


def test_base_rates_alone_give_no_slices():
    samples = [DESIGN.sample(20_000, seed)[0] for seed in range(8)]
    reports = [DESIGN.found(own, "same", baseline) for own in samples for baseline in (None, "old")]
    assert sum(map(bool, reports)) <= 1


@pytest.mark.parametrize("has_fault", [False, True])
def test_a_slice_whose_scores_crowd_together_is_not_reported_and_hides_none(rng, has_fault):
    risky, shop = rng.random(300_000) < 0.006, rng.integers(50, size=300_000)
    log_odds = 5 * risky - 2.5 + rng.normal(0, 0.001, len(shop))
    y = rng.random(len(shop)) < 1 / (1 + np.exp(-log_odds))
    distance = np.where(has_fault & (shop == 7) & ~risky, 1, 1.65)
    p = log_odds + 3 * risky + distance * (rng.normal(size=len(y)) + distance * (y - 0.5))
    rows = pa.table({"y": y, "p": p, "risky": risky, "shop": shop})
    found = found_in(rows, label="y", scores="p", find_slices=["risky", "shop"])
    assert [row["slice"] for row in found] == ["shop=7"] * has_fault


def test_a_slice_with_one_score_for_all_rows_is_hard_if_that_score_is_right(rng):
    shop, y = rng.integers(20, size=20_000), rng.random(20_000) < 0.3
    scores = rng.normal(size=len(y)) + 2 * y  # 1 means the base rate
    options = {"label": "y", "scores": "p", "find_slices": "shop"}
    [right], [wrong] = (
        found_in(
            pa.table({"y": y, "p": np.where(shop == 7, score, scores), "shop": shop}), **options
        )
        for score in (1, 0)
    )
    assert (right["slice"], right["kind"], right["value"]) == ("shop=7", "hard", 0.5)
    assert (wrong["slice"], wrong["kind"]) == ("shop=7", "miscalibrated")


@pytest.mark.parametrize(
    "name",
    ["21% positive", "weights, clusters", "a strong model, logits", "overconfident everywhere"],
)
def test_only_a_shifted_slice_is_miscalibrated(name):
    world = WORLDS[name]
    assert world.false_share(20, seed=0, rows=20_000) <= 0.05
    for odds_off in (1 / 20, 20):
        assert world.found_share(10, seed=0, rows=20_000, odds_off=odds_off) >= 0.9


def test_a_slice_of_noise_is_named_whole_though_its_base_rate_is_right():
    assert World().found_share(10, seed=0, is_noise=True) >= 0.9


def test_a_ratio_below_the_margin_is_not_reported_however_clear():
    assert World(-5).false_share(3, rows=1_000_000, odds_off=1.15) == 0
    assert World(-5).found_share(3, rows=1_000_000, odds_off=1.6) == 1


@pytest.mark.parametrize("negative_weight", [1, 20])
def test_a_column_that_decides_the_score_is_not_miscalibrated(rng, negative_weight):
    """Its ranges crowd into single bins, and few other rows have their scores."""
    kinds = []
    for _ in range(20):
        x, shop = rng.normal(size=100_000), rng.integers(8, size=100_000)
        p = 1 / (1 + np.exp(5 - 2 * x - 0.3 * rng.normal(size=len(x))))
        y = rng.random(len(x)) < p
        w = np.where(y, 1, negative_weight)
        rows = pa.table({"y": y, "p": p, "w": w, "x": x, "shop": shop})
        rows = rows.filter(rng.random(len(x)) * w < 1)
        found = found_in(rows, label="y", scores="p", weight="w", find_slices=["x", "shop"])
        kinds += [row["kind"] for row in found]
    assert kinds.count("miscalibrated") <= 1


def three_shops(rng, rows=200_000):
    """The model is right but knows little in `dull`, guesses in `noisy`, and is low in `low`."""
    shop = rng.choice(["dull", "noisy", "low", "fine"], rows, p=[0.3, 0.05, 0.05, 0.6])
    log_odds = rng.normal(-2, np.where(shop == "dull", 0.5, 1.5))
    y = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    scores = np.where(shop == "noisy", rng.normal(-2, 1.5, rows), log_odds - 1.5 * (shop == "low"))
    return pa.table({"y": y, "p": 1 / (1 + np.exp(-scores)), "shop": shop, "id": np.arange(rows)})


def test_each_kind_has_its_values_and_sentence_and_a_hard_slice_comes_last(rng):
    rows = three_shops(rng)
    report = pm.evaluate(rows, label="y", scores="p", find_slices="shop")
    low, noisy, dull = report.found_slices().to_pylist()
    assert [(row["slice"], row["kind"]) for row in (low, noisy, dull)] == [
        ("shop=low", "miscalibrated"),
        ("shop=noisy", "miscalibrated"),
        ("shop=dull", "hard"),
    ]
    y, p = (rows[name].to_numpy()[rows["shop"].to_numpy() == "low"] for name in "yp")
    assert (low["metric"], low["rows"]) == ("base_rate", len(y))
    assert low["value"] == pytest.approx(y.mean())
    assert low["reference"] == pytest.approx(p.mean(), rel=0.25)  # `noisy` is among the others
    assert noisy["metric"] in ("precision", "npv") and noisy["value"] < noisy["reference"]
    text = " ".join(str(report).split())
    assert text.startswith("p is miscalibrated in shop=low.") and "weak" not in text
    assert f"the base rate is {y.mean():.4f}, but on the other rows the same scores of p" in text
    assert "which is harder to predict, the ROC AUC of p is" in text
    report.save("saved")
    assert pm.load("saved").found_slices() == report.found_slices()


def test_nothing_found_says_what_was_sought(rng):
    rows = three_shops(rng, 20_000)
    rows = rows.filter(rows["shop"].to_numpy() == "fine")
    text = str(pm.evaluate(rows, label="y", scores="p", find_slices="id"))
    assert text.startswith("No slice was found in which p is miscalibrated or has a lower ROC AUC.")


@pytest.mark.parametrize("share", [0.1, 0.5, 0.7])
@pytest.mark.parametrize("shift", [-3, 3])
def test_of_two_sides_the_one_with_wrong_probabilities_is_named(rng, share, shift):
    log_odds, is_new = rng.normal(-2, 1.4, 30_000), rng.random(30_000) < share
    y = rng.random(len(is_new)) < 1 / (1 + np.exp(-log_odds))
    rows = pa.table({"y": y, "p": 1 / (1 + np.exp(-log_odds - shift * is_new)), "is_new": is_new})
    found = found_in(rows, label="y", scores="p", find_slices="is_new")
    assert [(row["slice"], row["kind"]) for row in found] == [("is_new=true", "miscalibrated")]


def test_any_order_and_shards_give_the_same_kinds_and_times(tmp_path, rng):
    rows = three_shops(rng, 60_000)
    times = np.datetime64("2026-01-01T00:00:00") + rng.integers(10**7, size=len(rows))
    is_late = times >= np.datetime64("2026-04-12")
    rows = pa.table(
        {"y": rows["y"], "shop": rows["shop"], "id": rows["id"], "time": times}
        | {"p": rows["p"].to_numpy() / (1 + 9 * is_late), "w": rng.lognormal(size=len(rows))}
    )
    job = {
        "label": "y",
        "scores": "p",
        "weight": "w",
        "unit": "id",
        "find_slices": ["shop", "time"],
    }
    expected = found_in(rows, **job)
    assert expected[0]["slice"].startswith("time>=2026-04-1")
    assert {row["kind"] for row in expected} == {"miscalibrated", "hard"}
    shards = write_shards(rows.take(rng.permutation(len(rows))), tmp_path / "shards", 3)
    assert found_in(shards, **job) == expected


def test_any_order_shards_and_format_give_the_same(tmp_path, rng):
    shards = write_shards(TABLE.take(rng.permutation(len(TABLE))), tmp_path / "shards", 3)
    expected = found_in(TABLE, **JOB, baseline="old")
    assert found_in(shards, **JOB, baseline="old") == expected
    pyarrow.csv.write_csv(TABLE, "rows.csv")
    assert found_in("rows.csv", **JOB, baseline="old")[0] == pytest.approx(expected[0])


def test_scores_that_are_no_probabilities_are_compared_by_auc():
    rows = TABLE.append_column("margin", pa.array(np.log(TABLE["old"].to_numpy())))
    first = found_in(rows, **JOB, baseline="margin")[0]
    assert first["metric"] == "roc_auc" and is_first([first["slice"]], TABLE, PLANTED)


def graded(rng, rows=30_000):
    shop, age = rng.integers(100, size=rows), rng.integers(18, 80, size=rows)
    columns = {
        "shop": shop,
        "city": np.char.add("c", shop.astype(str)),
        "age": pa.array(age, mask=age == 40),
        "stars": rng.integers(1, 7, size=rows),
        "is_new": rng.random(rows) < 0.1,
        "time": np.datetime64("2024-01-01T00:00:00") + rng.integers(20 * 86400, size=rows),
    }
    return pa.table(columns)


@pytest.mark.parametrize(
    ("columns", "where", "name"),
    [
        (["shop", "stars"], lambda c: c["shop"] == 57, "shop=57"),
        (["city", "stars"], lambda c: c["shop"] == 57, "city=c57"),
        (["is_new", "age"], lambda c: np.isnan(c["age"]), "age=(missing)"),
        (["is_new", "stars"], lambda c: c["is_new"] & (c["stars"] > 4), "is_new=true, stars>=5"),
        (
            ["time"],
            lambda c: c["time"].astype("M8[D]") == np.datetime64("2024-01-09"),
            "time=2024-01-09",
        ),
    ],
)
def test_each_kind_of_column(rng, columns, where, name):
    rows = graded(rng)
    is_weak = where({n: rows[n].to_numpy() for n in rows.column_names})
    rows = rows.append_column("v", pa.array(rng.normal(size=len(rows)) - is_weak))
    first = found_in(rows, values="v", find_slices=columns, bins={"time": "day"})[0]
    assert (first["slice"], first["rows"]) == (name, is_weak.sum())
    assert first["value"] == pytest.approx(rows["v"].to_numpy()[is_weak].mean())


@pytest.mark.parametrize("period", [None, "day", "week"])
@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("ns"), pa.timestamp("ms", "UTC")])
def test_times_are_searched_as_ranges(rng, kind, is_text, period):
    times = np.datetime64("2026-09-02T00:00:00") + rng.integers(120 * 86400, size=20_000)
    is_missing = rng.random(len(times)) < 0.01
    is_late = (times >= np.datetime64("2026-12-01")) & ~is_missing
    day = pa.array(times, mask=is_missing).cast(kind)
    source = pa.table({"v": rng.normal(size=len(times)) - is_late, "day": day})
    if is_text:
        pyarrow.csv.write_csv(source, source := "rows.csv")
    first = found_in(source, values="v", find_slices="day", bins=period and {"day": period})[0]
    assert (first["slice"], first["rows"]) == ("day>=2026-12-01", is_late.sum())


def test_a_range_within_a_day_is_named_by_the_clock(rng):
    seconds = rng.integers(8 * 3600, size=20_000)
    times = np.datetime64("2026-11-30T09:00:00") + seconds
    rows = pa.table({"v": rng.normal(size=len(times)) - (seconds // 3600 == 3), "t": times})
    first = found_in(rows, values="v", find_slices="t")[0]
    assert first["slice"] == "2026-11-30 12:00<=t<2026-11-30 13:00"


def test_numbers_in_one_file_and_dates_in_another_are_only_levels(rng):
    for name, levels in (("a", [*map(str, range(20))]), ("b", ["2026-01-01", "2026-01-02"])):
        codes = rng.choice(levels, 5000)
        rows = pa.table({"v": rng.normal(size=5000) - (codes == "7"), "code": codes})
        pyarrow.parquet.write_table(rows, f"{name}.parquet")
    for paths in (["a.parquet", "b.parquet"], ["b.parquet", "a.parquet"]):
        assert found_in(paths, values="v", find_slices="code")[0]["slice"] == "code=7"


def test_two_faults_in_a_job_of_classes(rng):
    rows = graded(rng)
    shop, stars = rows["shop"].to_numpy(), rows["stars"].to_numpy()
    y, chance = rng.integers(3, size=len(rows)), np.select([stars == 3, shop == 7], [0.5, 0.4], 0.9)
    guess = np.where(rng.random(len(y)) < chance, y, (y + 1) % 3)
    y = np.where(shop == 9, 5, y)
    columns = {
        "y": y,
        "guess": guess,
        "scores": np.eye(3)[guess].tolist(),
        "shop": shop,
        "stars": stars,
    }
    options = {"predicted": "guess", "class_scores": "scores", "ignore_label": 5}
    found = found_in(pa.table(columns), label="y", **options, find_slices=["shop", "stars"])
    assert [(row["score"], row["slice"]) for row in found] == [
        (model, name) for model in ("guess", "scores") for name in ("stars=3", "shop=7")
    ]


def test_a_found_slice_leads_and_is_saved_but_not_merged(command, tmp_path):
    write_shards(TABLE, tmp_path / "a", 1), write_shards(TABLE[:9000], tmp_path / "b", 1)
    job = f"--label y --score new --unit user --find-slices {','.join(DESIGN.searched)}"
    for more, start in (("", " is harder to predict."), ("--baseline old", "new is worse ")):
        out = command(f"evaluate a {job} {more} --save one --out a.html")[1]
        name = pm.load("one").found_slices()["slice"][0].as_py()
        assert start in out.splitlines()[0] and name in out.splitlines()[0]
        assert name.split(", ")[0] in re.search("<h1>.*", Path("a.html").read_text())[0]
        assert command("merge one")[1] == out
        assert name in command("merge one --format csv")[2]
    command(f"evaluate b {job} {more} --save two")
    assert (
        "No slices could be searched for new, since reports were merged"
        in command("merge one two")[1]
    )
    with pytest.raises(ValueError, match="merged"):
        (pm.load("one") + pm.load("two")).found_slices()


def test_a_found_slice_leads_without_curves_and_is_named_by_the_gate():
    report = pm.evaluate(TABLE, **JOB, baseline="old", curves=False)
    name, verdict = report.found_slices()["slice"][0].as_py(), report.verdict()
    assert verdict.headline.endswith(f"most of all in {name}")
    assert f"note: In {name} (" in str(report.check("recall>0.01"))


def test_what_cannot_be_searched_is_not_called_sound(rng):
    with pytest.raises(ValueError, match="too few rows"):
        found_in(TABLE[:20], **JOB)
    with pytest.raises(ValueError, match="evaluate with find_slices"):
        found_in(TABLE[:20], label="y", scores="new")
    for columns, message in (
        ("y", "label or a prediction"),
        ([*map(str, range(25))], "at most 24"),
    ):
        with pytest.raises(ValueError, match=message):
            found_in(TABLE, **JOB | {"find_slices": columns})
    with pytest.raises(ValueError, match="too many values to search"):
        names = np.char.add("user ", np.arange(20_000).astype(str))
        found_in(pa.table({"v": rng.random(20_000), "name": names}), values="v", find_slices="name")


def test_rows_that_change_their_order_are_refused_without_a_unit(rng):
    class Shuffling:
        def __arrow_c_stream__(self, requested_schema=None):
            return TABLE.take(rng.permutation(len(TABLE))).__arrow_c_stream__()

    assert found_in(Shuffling(), **JOB) == found_in(TABLE, **JOB)
    with pytest.raises(ValueError, match="another order"):
        found_in(Shuffling(), **JOB | {"unit": None})


def test_the_kernel_stays_within_its_table():
    table, codes = np.zeros((4, 2), np.int64), np.uint8([1, 1, 0])
    _core.add_by_cell(codes, codes, 2, np.uint16([1, 1, 0]), np.int64([5, -7, 1]), table)
    assert table.tolist() == [[1, 0], [0, 0], [0, 0], [0, -2]]
    _core.add_by_cell(codes, codes, 1, np.uint16([0, 0, 0]), np.int64([[1, 2]] * 3), table)
    assert table.tolist() == [[2, 2], [0, 0], [2, 4], [0, -2]]
    with pytest.raises(ValueError, match="outside"):
        _core.add_by_cell(codes, codes, 3, np.uint16([0, 0, 0]), None, table)

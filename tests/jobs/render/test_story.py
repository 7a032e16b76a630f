"""What leads an output, and in what order the rest follows."""

import re
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from jobs import stories

import pymetrics as pm
from pymetrics._jobs.analysis.texts import interval_text, value_text
from pymetrics._jobs.report import _displayed
from pymetrics._jobs.tasks.registry import TASKS


def report_of(story, **more):
    rows, options = story
    return pm.evaluate(rows, **options | more)


def page_of(report, folder):
    report.write(folder / "a.html")
    return (folder / "a.html").read_text("utf-8")


def first_screen(report, folder):
    return re.search("<main>(.*)</main>", page_of(report, folder), re.S)[1]


def grades(rng, shares, sizes):
    """The group of each number has that share of right answers."""
    group = np.arange(len(sizes)).repeat(sizes)
    rows = pa.table({"right": rng.random(len(group)) < np.take(shares, group), "group": group})
    return rows, {"values": "right", "better": "higher", "by": "group", "intervals": True}


@pytest.mark.parametrize("intervals", [True, False])
def test_a_fall_over_time_leads_and_the_dates_stay_in_order(intervals):
    text = str(report_of(stories.drift(), intervals=intervals))
    assert text.startswith("The ROC AUC of churn fell over time, most clearly from day=2026-03-02.")
    days = re.findall(r"^ *(day=\S+)  ", text, re.M)
    assert (len(days), days) == (20, sorted(days))


def test_a_worse_slice_shows_the_loss_that_the_verdict_names(rng):
    group, y = rng.integers(8, size=8000), rng.integers(2, size=8000)
    old = (0.25 + 0.5 * y + rng.normal(0, 0.15, 8000)).clip(0, 1)
    rows = pa.table({"group": group, "y": y, "old": old, "new": old * np.where(group, 1, 0.6)})
    options = {"by": "group", "thresholds": [0.3, 0.5], "metrics": "recall"}
    report = pm.evaluate(rows, label="y", scores="new", baseline="old", **options)
    assert sum(report.comparison()["side_loss"].to_pylist()) > 2  # also that at 0.3
    assert "In group=0, the recall at 0.5 of new fell" in str(report.verdict())
    assert re.findall(r"^group=0 +(recall at \S+)", str(report), re.M) == ["recall at 0.5"]


def test_healthy_jobs_seldom_get_a_headline():
    texts = [str(report_of(stories.drift(seed, False, 18_000))) for seed in range(30)]
    assert sum(text.startswith("The ") for text in texts) <= 1


def test_a_gap_leads_only_if_it_was_tested(rng, tmp_path):
    story = grades(rng, [0.8, 0.6, 0.7], [2000] * 3)
    headline = "The mean of right is lower in group=1 than in group=0"
    assert str(report_of(story)).startswith(headline)
    assert f"<h1>{headline}" in first_screen(report_of(story), tmp_path)
    untested = report_of(story, intervals=False)
    assert "lower in" not in str(untested)
    assert re.search(r"in group=1, against .* not tested", first_screen(untested, tmp_path))
    assert str(report_of(story, better="lower")).startswith(
        "The mean of right is higher in group=0"
    )


def test_small_slices_do_not_hide_a_gap_and_a_tiny_gap_does_not_lead(rng):
    hidden = grades(rng, [0.75, 0.65, *[0.7] * 40], [20_000, 20_000, *[35] * 40])
    assert "is lower in group=1 than in group=0" in str(report_of(hidden))
    assert "lower in" not in str(report_of(grades(rng, [0.8, 0.79], [200_000] * 2)))


def test_each_slice_is_listed_once_and_dates_in_order(tmp_path):
    report = report_of(stories.launch())
    lost = [*(f"day=2026-03-{day}" for day in range(18, 22)), "country=br"]
    worse, rest = str(report).split("Where it is worse")[1].split("\n\n", 1)
    assert re.findall(r"^(\w+=\S+)", worse, re.M) == lost
    assert not any(name in rest for name in lost)
    days = re.findall(r"^(day=\S+)", rest, re.M)
    assert (len(days), days) == (20, sorted(days))
    page = page_of(report, tmp_path)
    assert re.findall(r"<tr><td>(\w+=[^<]+)", page.split("<h2>")[1]) == lost
    assert set(re.findall(r'class="zero" x1="(.*?)"', page)) == {"50.0%"}
    gaps = re.findall(r"<(\w+)>The largest gaps", page)
    assert gaps == ["h3", "summary"]  # countries differ, and channels do not


def test_a_lost_class_is_drawn_beside_the_others(rng, tmp_path):
    y = rng.choice(["cat", "dog", "owl"], 4000, p=[0.48, 0.48, 0.04])
    old = np.where(rng.random(4000) < 0.2, "cat", y)
    rows = pa.table({"y": y, "old": old, "new": np.where(y == "owl", "cat", y)})
    shown = first_screen(pm.evaluate(rows, label="y", predicted="new", baseline="old"), tmp_path)
    assert re.findall(r'"name">\w+ of (\w+)', shown) == ["owl", "cat", "dog"]


@pytest.mark.parametrize("intervals", [True, False])
def test_one_model_in_eight_slices_is_one_table(monkeypatch, intervals):
    monkeypatch.setenv("COLUMNS", "80")
    rows, options = stories.drift(has_fault=False)
    rows = rows.append_column("region", pa.array(np.arange(len(rows)) % 8))
    text = str(pm.evaluate(rows, **options | {"by": "region", "intervals": intervals}))
    assert len(re.findall("^\u2500+$", text, re.M)) == text.count("region=7") == 1
    assert max(map(len, text.splitlines())) <= 80
    assert all(word in text for word in ("threshold", "precision", "ROC AUC", "Brier"))


def test_numbers_have_even_digits_that_suit_their_size():
    mean = TASKS["mean"].metric_record("mean")
    values = [0.261, 0.07657, 0, 1.5, 23.456, 35_012.7, 0.000123456, 1e-30, -np.inf]
    texts = ["0.2610", "0.0766", "0.0000", "1.5000", "23.456", "35,013", "0.0001235", "1e-30"]
    assert [value_text(mean, value) for value in values] == [*texts, "-inf"]
    assert interval_text(mean, 0.4, 0.33, 0.48) == "[0.330, 0.480]"
    assert interval_text(mean, 0.4, 0.39992, 0.40011) == "[0.3999, 0.4001]"


def test_a_notebook_shows_the_rows_of_our_tables_alone(monkeypatch):
    class Formatter(dict):
        for_type = dict.__setitem__

    formatters = {"text/html": Formatter()}
    shell = SimpleNamespace(display_formatter=SimpleNamespace(formatters=formatters))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    rows = pa.table({"y": [0, 1] * 50, "p": [0.25] * 100, "k": [f"<b>{n}" for n in range(100)]})
    table = _displayed(pm.evaluate(rows, label="y", scores="p", by="k").table())
    show = formatters["text/html"][pa.Table]
    assert type(table) is pa.Table
    assert "&lt;b&gt;1<" in show(table) and "60 of 101 rows" in show(table)
    assert show(rows) is None


def by_day(rng, shares, **more):
    """Each day has 400 graded rows, with that share of right ones."""
    day = np.arange(len(shares)).repeat(400)
    columns = {"right": rng.random(len(day)) < np.take(shares, day)}
    rows = pa.table(columns | {"day": np.datetime64("2026-01-01") + day})
    return str(pm.evaluate(rows, values="right", better="higher", by="day", **more))


@pytest.mark.parametrize("intervals", [True, False])
@pytest.mark.parametrize(
    ("shares", "headline"),
    [
        ([0.9] * 29 + [0.6], "fell over time, most clearly from day=2026-01-30"),
        (
            [0.9] * 20 + [0.6] * 3 + [0.9] * 7,
            "was lower from day=2026-01-21 to day=2026-01-23, and",
        ),
        ([0.9] * 20 + [0.6] + [0.9] * 9, "was lower in day=2026-01-21, and has come back"),
        ([0.6] * 10 + [0.8] * 20, "improved over time, most clearly from day=2026-01-11"),
    ],
)
def test_a_spell_is_named_by_its_dates(rng, shares, headline, intervals):
    assert by_day(rng, shares, intervals=intervals).startswith(f"The mean of right {headline}")


def test_rare_errors_and_long_tails_make_no_spell(rng):
    assert not any(by_day(rng, [0.9997] * 60).startswith("The ") for _ in range(30))
    day = np.datetime64("2026-01-01") + np.arange(6000) % 60
    tables = (pa.table({"v": rng.lognormal(0, 2, 6000), "day": day}) for _ in range(60))
    texts = (str(pm.evaluate(rows, values="v", better="lower", by="day")) for rows in tables)
    assert sum(text.startswith("The ") for text in texts) <= 4


def scored(rng, skill, scale=1, **columns):
    y = rng.random(30_000) < 0.2
    p = scale / (1 + np.exp(1.4 + skill**2 / 2 - skill * (rng.normal(size=len(y)) + skill * y)))
    rows = pa.table({"y": y, "p": p.clip(0, 1), **columns})
    return str(pm.evaluate(rows, label="y", scores="p", by=[*columns], intervals=True))


def test_the_deciding_metric_leads_a_rate_that_moves_over_time(rng):
    day, group = rng.integers(30, size=30_000), rng.integers(5, size=30_000)
    dates, is_late = np.datetime64("2026-01-01") + day, day >= 15
    text = scored(rng, np.where(group, 1.5, 0.05), 1 + 0.5 * is_late, day=dates, group=group)
    assert text.startswith("The ROC AUC of p is lower in group=0")
    assert "Also, the false positive rate at 0.5 of p rose over time" in text
    assert scored(rng, 0.8 + 0.8 * is_late, day=dates).startswith("The ROC AUC of p improved")


def test_a_small_slice_is_judged_by_its_interval_or_counted_as_not_judged(rng, tmp_path):
    assert "is lower in group=1" in str(report_of(grades(rng, [0.9, 0], [2000, 15])))
    story = grades(rng, [0.8, 0.8, 0], [20_000, 20_000, 4])
    assert "1 of 3 had too few rows to judge" in first_screen(report_of(story), tmp_path)


def test_a_leaderboard_without_a_baseline_names_the_first(rng, tmp_path):
    right = rng.random((3, 3000)) < [[0.5], [0.8], [0.6]]
    for second, how in ((right[2], "beyond noise"), (right[1][::-1], "but it is unclear")):
        rows = pa.table({"a": right[0], "b": right[1], "c": second})
        report = pm.evaluate(rows, values=[*"abc"], better="higher", intervals=True)
        assert f"<h1>b comes first in mean, {how}" in first_screen(report, tmp_path)


def test_a_mean_over_slices_says_so_and_shows_them(rng, tmp_path):
    old, new = rng.random((2, 3000)) < [[0.5], [0.7]]
    rows = pa.table({"old": old, "new": new, "k": np.arange(3000) % 3})
    report = pm.evaluate(rows, values="new", baseline="old", better="higher", mean_over="k")
    assert report.verdict().sentences[0].startswith("Averaged over the 3 slices by k, the mean")
    assert len(re.findall("<td>k=", first_screen(report, tmp_path))) == 3


def test_the_verdict_names_an_outage_by_its_dates():
    verdict = report_of(stories.launch()).verdict()
    assert verdict.headline.endswith("a lower ROC AUC from day=2026-03-18 to day=2026-03-21")
    assert verdict.sentences[-1].endswith("1 other side loss: ROC AUC in country=br.")


@pytest.mark.parametrize("first", [0, 4])
def test_an_outage_that_lasts_leads_a_longer_one_that_is_over(rng, first):
    shares = [0.5 if first <= day < first + 7 or day >= 28 else 0.9 for day in range(30)]
    assert "fell over time, most clearly from day=2026-01-29" in by_day(rng, shares)


def test_few_dates_or_one_large_row_make_no_spell(rng):
    def leads(values, dates):
        day = np.datetime64("2026-01-01") + np.arange(len(values)) % dates
        rows = pa.table({"v": values, "day": day})
        return str(pm.evaluate(rows, values="v", better="lower", by="day")).startswith("The ")

    assert sum(leads(rng.normal(size=240), 6) for _ in range(100)) <= 5
    assert not any(leads(np.where(np.arange(1200) == row, 5000, 3), 20) for row in (1, 18))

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
from pymetrics._jobs.render.notebook_tables import displayed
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
    table = displayed(pm.evaluate(rows, label="y", scores="p", by="k").table())
    show = formatters["text/html"][pa.Table]
    assert type(table) is pa.Table
    assert "&lt;b&gt;1<" in show(table) and "60 of 101 rows" in show(table)
    assert show(rows) is None

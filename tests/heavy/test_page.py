"""The page in Debian's Chromium, which can resolve no name."""

import re
import shutil
import warnings

import numpy as np
import pyarrow as pa
import pytest
from jobs import stories
from jobs.samples import CLASS_OPTIONS, class_predictions, two_models
from playwright.sync_api import sync_playwright

import pymetrics as pm

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def opened(tmp_path):
    events = []
    with sync_playwright() as playwright:
        options = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        page = browser.new_page()
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda what: events.append(getattr(what, "url", what)))

        def open_page(report):
            report.write(tmp_path / "a.html")
            page.goto((tmp_path / "a.html").as_uri())
            return page

        yield open_page
        browser.close()
    assert events == [(tmp_path / "a.html").as_uri()]


def report_of(models):
    rows = two_models()
    rows = rows.append_column(
        "day", pa.array(np.datetime64("2024-01-01") + np.arange(len(rows)) % 9)
    )
    rows = rows.append_column("odd", pa.array([MARKUP * 4] * len(rows)))
    for name in models[1:]:
        rows = rows.append_column(name, rows["new"])
    return pm.evaluate(
        rows, label="y", scores=models, baseline="old", by=["k", "day", "odd"], unit="user"
    )


def test_it_opens_with_the_verdict_and_sorts_and_filters(opened):
    page = opened(report_of(["new"]))
    assert page.inner_text("h1") == (
        "Mixed: new is better than old in ROC AUC, but it has a lower ROC AUC in k=b"
    )
    assert "fell from 0.8477 to 0.6899" in page.inner_text("header")
    assert page.locator("figcaption", has_text="over time").count() == 3
    assert MARKUP in page.inner_text("body")

    def names(section):
        return section.locator("tbody tr:visible td:first-child").all_inner_texts()

    page.click("summary:text('Each slice, by ROC AUC')")
    differences, by_k = (page.locator("section").nth(place) for place in (0, 1))
    assert (names(differences)[0], names(differences)[-1]) == ("k=b", "k=d")
    assert names(by_k)[0] == "b"
    for expected in ("dcba", "abcd"):
        by_k.locator("th", has_text="rows").click()
        assert names(by_k) == list(expected)
    by_k.locator("input[type=number]").fill("1000")
    assert names(by_k) == ["a", "b"]
    by_k.locator("input[type=search]").fill("B")
    assert names(by_k) == ["b"]
    differences.locator("th", has_text="higher").click()
    assert names(differences)[0] == "k=b"


@pytest.mark.parametrize("kind", ["one model", "five models", "classes"])
def test_it_prints_without_cutting_columns(opened, kind):
    if kind == "classes":
        page = opened(pm.evaluate(class_predictions(), **CLASS_OPTIONS, baseline="guess"))
    else:
        page = opened(
            report_of(["new"] + [f"another model {n}" for n in range(4) if "five" in kind])
        )
    page.emulate_media(media="print")
    for width in (1030, 700):  # A4 within its margins, on its side and upright
        page.set_viewport_size({"width": width, "height": 700})
        rights = page.eval_on_selector_all(
            "table", "all => all.map(t => t.getBoundingClientRect().right)"
        )
        assert 0 < max(rights) <= width


@pytest.mark.parametrize("kind", ["one model", "five models", "classes"])
def test_no_column_is_cut_off_on_a_laptop(opened, kind):
    if kind == "classes":
        page = opened(pm.evaluate(class_predictions(), **CLASS_OPTIONS, baseline="guess"))
    else:
        page = opened(
            report_of(["new"] + [f"model_number_{n}" for n in range(4) if "five" in kind])
        )
    page.set_viewport_size({"width": 1280, "height": 800})
    boxes = "html, .scroll, .wide"
    assert not any(
        page.eval_on_selector_all(boxes, "all => all.map(e => e.scrollWidth > e.clientWidth)")
    )
    if kind == "classes":
        assert len({own.bounding_box()["y"] for own in page.locator(".matrix").all()[:2]}) == 1
    else:
        table = page.locator("h2:text('Where it is worse') + .scroll").first
        assert "k=b\tROC AUC" in table.inner_text()
        assert table.evaluate("e => e.scrollHeight == e.clientHeight")


# Texts with their elements, which must lie wholly within the first screen.
FIRST_SCREENS = {
    "launch": [
        ("h1", "Mixed: candidate is better than current in ROC AUC, but"),
        ("tr", r"all rows\s+ROC AUC.*better"),
        ("figure:has(.shade)", "ROC AUC over time"),
        *(("tr", rf"day=2026-03-{day}\s.*worse") for day in range(18, 22)),
        ("tr", r"country=br\s.*worse"),
    ],
    "leaderboard": [
        ("tr:has(circle)", r"1\s+tuned\s.*itself\s+mixed"),
        ("tr:has(circle)", r"2\s+large\s.*yes\s+better"),
        ("tr:has(circle)", r"5\s+small\s.*no\s+worse"),
        ("h1", "Mixed: tuned .* subject=maths"),
        ("tr:has(circle)", r"subject=maths\s.*worse"),
    ],
    "ranker": [
        ("h1", "Mixed: neural is better than bm25 in NDCG@10, but .* language=ja"),
        ("tr:has(circle)", r"language=ja\s.*worse"),
        ("tr:has(circle)", r"language=en\s.*better"),
    ],
    "drift": [
        ("h1", "The ROC AUC of churn fell over time, most clearly from day=2026-03-02"),
        ("table", r"ROC AUC.*churn\s+0\.79"),
        ("figure:has(.shade)", "ROC AUC over time"),
    ],
}


def above_the_fold(page, selector):
    return page.eval_on_selector_all(
        selector,
        """all => all.filter(e => e.checkVisibility())
            .filter(e => e.getBoundingClientRect().bottom <= innerHeight).map(e => e.innerText)""",
    )


@pytest.mark.parametrize("story", FIRST_SCREENS)
def test_the_first_screen_gives_the_planted_fault(opened, story):
    rows, options = getattr(stories, story)()
    page = opened(pm.evaluate(rows, **options))
    page.set_viewport_size({"width": 1280, "height": 800})
    for selector, pattern in FIRST_SCREENS[story]:
        assert any(re.search(pattern, text, re.S) for text in above_the_fold(page, selector)), (
            pattern
        )

    page.set_viewport_size({"width": 390, "height": 844})
    assert above_the_fold(page, "h1")
    overflows = "all => all.some(e => e.scrollWidth > e.clientWidth)"
    assert not page.eval_on_selector_all("html, .scroll:has(.whisker)", overflows)

    page.emulate_media(media="print")
    assert page.eval_on_selector_all("table", "all => all.every(e => e.checkVisibility())")


def test_a_blocking_note_is_on_the_first_screen(opened):
    rows, options = stories.launch()
    rows = rows.append_column("reversed", pa.array(1 - rows["current"].to_numpy()))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        page = opened(pm.evaluate(rows, **options | {"baseline": "reversed"}))
    page.set_viewport_size({"width": 1280, "height": 800})
    verdict, note = above_the_fold(page, "header")
    assert verdict.startswith("There is no verdict") and note.startswith("Blocking note")

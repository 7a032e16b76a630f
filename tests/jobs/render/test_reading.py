"""What people read: the terminal, Markdown, a notebook, and the verdict in Python."""

import html
import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from doc_examples import PAGES, ROOT
from jobs.samples import CLASS_OPTIONS, class_predictions, two_models
from markdown_it import MarkdownIt
from rich.cells import cell_len

import pymetrics as pm

TABLE = two_models()
COMPARED = {"label": "y", "scores": "new", "baseline": "old", "by": "k"}
MARKUP = [
    *("<img src=x>", "[a](http://b)", "![a](b)", "a|b", "a\\|b", "`a`", "``", "*a* _b_ ~~c~~"),
    *("@all", "#1", ":smile:", "www.a.com", "a@b.com", "$x$", "&amp;", "</details>", "1. a", "- a"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_shops(names):
    """`new` is useless in the last shop."""
    rng = np.random.default_rng(0)
    y, shop = rng.random(12_000) < 0.4, rng.integers(len(names), size=12_000)
    old = 1 / (1 + np.exp(2.4 - 4 * y - 2 * rng.normal(size=len(y))))
    new = np.where(shop == len(names) - 1, rng.random(len(y)), old)
    columns = {"y": y, "old": old, "new": new, "shop": np.take(names, shop)}
    pq.write_table(pa.table(columns), "rows")


@pytest.mark.parametrize("width", [80, 100])
@pytest.mark.parametrize("more", ["", "--intervals --min-precision 0.8", "--baseline old"])
def test_the_terminal_fits_its_width_and_counts_the_rest(command, monkeypatch, width, more):
    monkeypatch.setenv("COLUMNS", str(width))
    with_shops([*map(str, range(57)), "x" * 5000, "\u6f22" * 90, "worst"])
    out = command(f"evaluate rows --label y --score new --by shop --thresholds 0.4 {more}")[1]
    assert max(map(cell_len, out.splitlines())) <= width
    assert re.search(r"^\s*shop=(\w+)  ", out, re.M)[1] == "worst"
    if "baseline" in more:
        assert out.startswith("new is worse than old in ROC AUC")
        assert "Not shown: 59 identical." in out
    else:
        assert "and 40 more" in " ".join(out.split())
        assert f"{pm.evaluate('rows', label='y', scores='new').curve('new').roc_auc():.4f}" in out


@pytest.mark.parametrize("more", ["", "--baseline old"])
def test_markdown_keeps_text_as_text(command, more):
    with_shops(MARKUP)
    job = f"evaluate rows --label y --score new --by shop {more}"
    out = command(f"{job} --format markdown --out a.md")[1]
    assert out == Path("a.md").read_text()
    assert command(f"{job} --out a.md")[0] == 0
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(out)
    tags = {"h3", "ul", "li", "p", "code", "table", "thead", "tbody", "tr", "th", "td"}
    folds = re.findall("</?(?:details|summary)>", page)
    assert folds == (["<details>", "<summary>", "</summary>", "</details>"] if more else [])
    assert set(re.findall(r"</?(\w+)", page)) - {"details", "summary"} <= tags
    text = html.unescape(re.sub("<.*?>", "", page))
    assert [name for name in MARKUP if f"shop={name}" not in text] == []
    assert not re.search(r"[@#$]|:smile|www", re.sub("<code>.*?</code>", "", page))


def test_markdown_fits_a_comment():
    rows = {"y": np.arange(80) % 2, "p": np.arange(80) / 80}
    rows |= {f"{'k' * 50}{n}": [f"{'v' * 50}{k // 4}" for k in range(80)] for n in range(30)}
    pm.evaluate(pa.table(rows), label="y", scores="p", by=list(rows)[2:]).write("a.md")
    text = Path("a.md").read_text()
    assert 15_000 < len(text) < 65_536 / 2
    assert "left out to fit a comment" in text


def test_a_notebook_shows_the_verdict_and_no_markup():
    with_shops(MARKUP)
    report = pm.evaluate("rows", label="y", scores="new", baseline="old", by="shop")
    shown = report._repr_html_()
    assert "<h4>new is worse than old in ROC AUC, most of all in shop=- a</h4>" in shown
    assert "shop=&lt;img src=x&gt;" in shown
    assert str(report).startswith(str(report.verdict()).partition("\n\n")[0])
    assert "In shop=- a, the ROC AUC of new fell" in report.verdict()._repr_html_()
    assert "<h4>1 check failed</h4>" in report.check("roc_auc>0.7")._repr_html_()
    assert "all rows" in report.empty()._repr_html_()


def test_the_verdict_in_python():
    report = pm.evaluate(TABLE, **COMPARED)
    assert report.verdict().outcome == report.verdict("new").outcome == "mixed"
    assert report.verdict().headline.endswith("but it has a lower ROC AUC in k=b")
    older, newer = (
        pm.evaluate(
            pa.table({"y": TABLE["y"], "p": TABLE[name]}),
            label="y",
            scores="p",
            level=0.9,
            intervals=True,
        )
        for name in ("old", "new")
    )
    assert str(newer.verdict(older=older)).startswith("p is better than the older p in ROC AUC.")
    assert older.verdict(older=newer).outcome == "worse"
    assert older.verdict(older=older).outcome == "identical"
    with pytest.raises(ValueError, match="nothing to compare"):
        newer.verdict()
    with pytest.raises(ValueError, match=r"one of the compared models, \['new', 'w'\]"):
        pm.evaluate(TABLE, **COMPARED | {"scores": ["new", "w"]}).verdict()


def test_the_verdict_names_a_model_that_is_badly_calibrated(rng):
    true = rng.random(20_000)
    rows = {"y": rng.random(20_000) < true, "true": true, "half": true / 2}
    rows["sure"] = true**3 / (true**3 + (1 - true) ** 3)
    options = {"label": "y", "scores": ["half", "sure"], "baseline": "true"}
    report = pm.evaluate(pa.table(rows), **options)
    assert re.findall("(.*) is badly calibrated: it predicts (0.[45])", str(report.verdict("half")))
    assert re.findall("Note: (.*) is badly calibrated: its", str(report.verdict("sure"))) == [
        "sure"
    ]
    few = pm.evaluate(pa.table(rows)[:200], **options)
    assert "true is badly" not in str(few.verdict("half"))


def test_an_infinite_loss_comes_with_its_cause(command):
    y, p, k = (TABLE[name].to_numpy().copy() for name in ("y", "new", "k"))
    p[np.flatnonzero(y & (k == "b"))[:3]], p[np.flatnonzero(~y & (k == "c"))[0]] = 0, 1
    pq.write_table(TABLE.append_column("p", pa.array(p)), "rows")
    cause = "a positive exactly 0, or a negative exactly 1, in 4 rows"
    for more in ("", "--baseline old"):
        out = command(f"evaluate rows --label y --score p --by k {more} --out a.html --save s")[1]
        assert f"{cause} (within k=b and k=c)." in out
        assert cause in Path("a.html").read_text()
    assert cause in command("check s --require log_loss<1")[1]


def test_flat_metrics():
    report = pm.evaluate(TABLE, **COMPARED)
    flat, rows = report.metrics(), report.table().to_pylist()
    assert {type(value) for value in flat.values()} == {float}
    for name in ("rows", "threshold", "recall", "roc_auc", "roc_auc_ci_low", "log_loss"):
        assert (flat[f"old/{name}"], flat[f"new/{name}"]) == (rows[0][name], rows[5][name])
    assert report.metrics({"k": "b"})["new/f1"] == rows[7]["f1"]
    two = pm.evaluate(TABLE, label="y", scores="new", thresholds=[0.25, 0.5]).metrics()
    assert two["new/recall_at_0.25"] > two["new/recall_at_0.5"] == flat["new/recall"]

    report = pm.evaluate(class_predictions(), **CLASS_OPTIONS, metrics=["f1", "accuracy@2"])
    flat, confusion = report.metrics(), report.confusion("guess")
    assert flat["guess/f1"] == pytest.approx(confusion.f1().mean())
    assert {"wide/accuracy_at_2", "wide/f1_weighted"} <= flat.keys()
    assert "guess/accuracy_at_2" not in flat
    alike = pa.table({"y": [0, 1], "a:b": [0, 1], "a;b": [1, 0.0]})
    with pytest.raises(ValueError, match="would share their keys"):
        pm.evaluate(alike, label="y", scores=["a:b", "a;b"]).metrics()


def test_dates_with_another_column_get_charts_and_no_gaps():
    day = np.datetime64("2024-01-01") + np.arange(len(TABLE)) % 9
    rows = TABLE.append_column("day", pa.array(day))
    pm.evaluate(rows, **COMPARED | {"by": [("k", "day"), "day", "k"]}).write("a.html")
    by_both, by_day, by_k = Path("a.html").read_text().split("<h2>By ")[1:]
    assert [part.count("over time</figcaption>") for part in (by_both, by_day, by_k)] == [6, 3, 0]
    assert "</svg>k=a</span>" in by_both
    assert "largest gaps" not in by_both + by_day
    gap, low, high = map(float, re.search(r">new<td>(\S+) <small>\[(.*?), (.*?)\]", by_k).groups())
    assert 0 <= low <= gap < high


def test_the_commands_in_the_docs(command):
    shutil.copytree(ROOT / "examples", "examples")
    pages = "".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    shown = re.findall(r"```console\n\$ pymetrics (.*?)\n(.*?)```", pages, re.S)
    assert len(shown) >= 4
    for line, out in shown:
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", out)))  # "..." skips lines
        printed = command(line)[1]
        assert re.fullmatch(pattern, printed, re.S), printed
    [workflow] = re.findall(r"```yaml\n(.*?)```", pages, re.S)
    steps = map(command, re.findall(r"pymetrics ((?:evaluate|check) [^>]*)>", workflow))
    assert [(status, "\n### " in out) for status, out, _ in steps] == [(0, True)] * 2


def test_a_class_that_is_never_predicted_keeps_its_row():
    rows = pa.table({"y": ["ant", "bee", "cat"] * 30, "p": ["ant", "bee", "bee"] * 30})
    report = pm.evaluate(rows, label="y", predicted="p", metrics=["precision"])
    assert re.search(r"^ *cat +(30 +)?-", str(report), re.MULTILINE)

import csv
import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from jobs.samples import OPTIONS, predictions, write_shards

import pymetrics as pm
from pymetrics._jobs.render import files
from pymetrics._jobs.render.page import plots


def sliced_by(values, name="k", **options):
    rows = pa.table({"y": [1] * len(values), "p": [0.75] * len(values), name: values})
    return pm.evaluate(rows, label="y", scores="p", by=name, **options)


class Page(HTMLParser):
    def __init__(self, report, folder):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        report.write(folder / "report.html", min_precision=0.9)
        self.source = (folder / "report.html").read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


def test_files_hold_the_table_to_the_last_bit(tmp_path):
    report = pm.evaluate(predictions(), **OPTIONS)
    for suffix in ["csv", "json", "parquet"]:
        report.write(tmp_path / f"table.{suffix}")
    rows = report.table().to_pylist()
    assert pq.read_table(tmp_path / "table.parquet").to_pylist() == rows
    assert json.loads((tmp_path / "table.json").read_text()) == rows
    with open(tmp_path / "table.csv", newline="") as file:
        written = list(csv.DictReader(file))
    assert [{n: type(rows[0][n])(text) for n, text in row.items()} for row in written] == rows


def test_json_has_no_bare_nan_or_infinity(tmp_path):
    sliced_by([None], thresholds=[np.inf, -np.inf]).write(tmp_path / "table.json")
    rows = json.loads((tmp_path / "table.json").read_text(), parse_constant=pytest.fail)
    assert [row["threshold"] for row in rows] == ["inf", "-inf"] * 2
    assert (rows[2]["slice_value"], rows[2]["precision"]) == (None, None)


def test_csv_holds_no_formula(tmp_path):
    risky = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =2", "'quoted"]
    safe = ["-5", "007", "a=b"]
    sliced_by(risky + safe, name="=k").write(tmp_path / "table.csv")
    with open(tmp_path / "table.csv", newline="") as file:
        rows = list(csv.DictReader(file))[1:]
    assert {row["slice_value"] for row in rows} == {*safe, *(f"'{text}" for text in risky)}
    assert {row["slice_by"] for row in rows} == {"'=k"}


def test_page_shows_markup_as_text_and_loads_nothing(tmp_path):
    markup = '</table><script>alert(1)</script><img src=x onerror="alert(1)">&amp;'
    rows = pa.table({"<u>y": ["<u>"], "<u>p": [0.5], "<u>w": [1], "<u>k": [markup]})
    names = {"label": "<u>y", "scores": "<u>p", "weight": "<u>w", "by": "<u>k"}
    page = Page(pm.evaluate(rows, **names, positive_label="<u>", ignore_label="<u>!"), tmp_path)
    assert markup in page.texts
    assert page.tags.count("script") == 1
    assert not {"img", "u", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes


def test_page_stays_small_and_lists_the_weakest_slice_first(tmp_path):
    rng = np.random.default_rng(0)
    y, shop = rng.random(100_000) < 0.5, rng.integers(500, size=100_000)
    score = rng.normal(size=len(y)) + y * np.where(shop == 321, -1, 2)
    rows = pa.table({"y": y, "p": score, "shop": [f"shop {n}" for n in shop]})
    report = pm.evaluate(rows, label="y", scores="p", by="shop")
    page = Page(report, tmp_path)
    shops = [text for text in page.texts if re.fullmatch(r"shop \d+", text)]
    assert (len(set(shops)), shops[0]) == (500, "shop 321")
    assert len(report.curve("p").thresholds) > 30_000
    assert page.tags.count("svg") == 3
    assert len(page.source) < 150_000


@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize("scores", [[0.5, 0.5], [-1.7e308, 1.7e308], [0, 5e-324], [1e305, 1e306]])
def test_page_copes_with_any_range_of_scores(tmp_path, scores, curves):
    rows = pa.table({"y": [0, 1], "p": scores})
    report = pm.evaluate(rows, label="y", scores="p", thresholds=[*scores, np.inf], curves=curves)
    for page in [Page(report, tmp_path), Page(report.empty(), tmp_path)]:
        assert page.tags.count("svg") == 3 + ("<figcaption>Calibration" in page.source)
        assert not re.search(r' d="[^"]*(nan|-|\d{4})', page.source)


def test_the_command_imports_the_page_only_to_write_one(tmp_path):
    (tmp_path / "a.csv").write_text("y,p\n0,0.1\n1,0.9\n")
    command = [sys.executable, "-X", "importtime", "-m", "pymetrics", "evaluate", "a.csv"]
    for options in ([], ["--out=a.html"]):
        arguments = [*command, "--label=y", "--score=p", *options]
        imports = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True).stderr
        for module in ("render.page.", "render.views.binary", "jinja2"):
            assert (module in imports) == bool(options)


def test_a_metric_that_decides_has_one_column_in_each_slice(tmp_path):
    rows = pa.table({"y": [0, 1] * 4, "p": np.linspace(0, 1, 8), "k": list("aabbaabb")})
    report = pm.evaluate(rows, label="y", scores="p", by="k", choose="cost:fp=1,fn=5")
    with pytest.warns(UserWarning, match="threshold"):
        report.write(tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text("utf-8").split("<h2>By k")[1].count("<th>cost") == 1


def test_thinning_a_line_keeps_a_spike():
    x, y = np.linspace(0, 1, 65_536), np.zeros(65_536)
    y[32_768] = 1
    axis = plots.Axis.around("")
    [(_, _, path)] = plots.plot_of("", axis, axis, [plots.Trace(0, "line", (x, y))]).paths
    points = path.split()
    assert "300,0" in points
    assert len(points) < 700


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail_midway(table, stream):
        stream.write(b"half")
        raise OSError("the disk is full")

    monkeypatch.setitem(files._TABLE_WRITERS, ".csv", fail_midway)
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match="full"):
        sliced_by(["a"]).write(tmp_path / "table.csv", force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_write_refuses_its_own_input_and_unknown_formats(tmp_path):
    report = pm.evaluate(write_shards(predictions(), tmp_path, 1), **OPTIONS)
    with pytest.raises(ValueError, match="counted from this file"):
        report.write(tmp_path / "part-0.parquet")
    with pytest.raises(ValueError, match=r"must end in \.html"):
        report.write(tmp_path / "report.xlsx")

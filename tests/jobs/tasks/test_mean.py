"""Jobs of rows that are already graded."""

import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import binomtest

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("cases")


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("v\n1\n\n0\n", 1),
        ('v\r\n1\r\n0\r\n""\r\n\r\n', 1),
        ("v\n\n1\n \n0", 2),
        ("v\n1\n0\n\n \n", 0),
    ],
)
def test_in_a_file_of_one_column_a_blank_row_is_a_missing_value(command, text, skipped):
    Path("v.csv").write_bytes(text.encode())
    report = pm.evaluate("v.csv", values="v", skip_missing=True)
    assert (report.rows, report.skipped) == (2, skipped)
    if skipped:
        assert "--skip-missing" in command.error("v.csv --value v")


def test_a_graded_log(command):
    rows = command.rows("graded.jsonl --value right --by item.topic")
    assert [list(row.values())[2:] for row in rows] == [
        ["", 6, 0.5],
        ["shapes", 3, 1 / 3],
        ["sums", 3, 2 / 3],
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("words.csv", "n,v\n1,True\n2,FALSE\n3, true\n4,0.5\n"),
        ("alone.csv", "v\n1\n0\n1\n0.5\n"),
        ("mixed.jsonl", '{"v": true}\n{"v": 0}\n{"v": 1}\n{"v": 0.5}\n'),
        ("whole.json", '{"v": [1, 0, 1, 0.5]}'),
    ],
)
def test_grades_as_files_spell_them(command, name, text):
    Path(name).write_text(text)
    assert command.rows(f"{name} --value v")[0]["mean"] == 0.625
    if name.endswith(".csv"):
        assert command.rows(f"--sql \"from '{name}' limit 2\" --value v")[0]["mean"] == 0.5


def test_any_sharding_gives_the_exact_mean_and_the_same_bytes():
    rng = np.random.default_rng(0)
    v, w = rng.normal(size=900) * 10.0 ** rng.integers(-8, 8, 900), rng.integers(3, size=900)
    rows = pa.table({"v": np.where(w, v, np.nan), "w": w, "k": np.arange(900) % 4, "u": range(900)})
    options = {"values": "v", "weight": "w", "by": "k", "unit": "u"}
    whole = pm.evaluate(rows, **options)
    assert whole.table()["mean"][0].as_py() == pytest.approx(math.fsum(v * w) / w.sum(), rel=3e-16)
    shards = [pm.evaluate(rows.take(np.arange(at, 900, 3)), **options) for at in (2, 0, 1)]
    assert pm.from_bytes(sum(shards).to_bytes()).to_bytes() == whole.to_bytes()


def interval(values):
    [row] = pm.evaluate(pa.table({"v": values}), values="v", intervals=True).table().to_pylist()
    return row["mean_ci_low"], row["mean_ci_high"]


@pytest.mark.parametrize("right", [100, 97, 50])
def test_right_and_wrong_answers_get_wilsons_interval(right):
    wilson = binomtest(right, 100).proportion_ci(method="wilson")
    assert interval(np.arange(100) < right) == pytest.approx(tuple(wilson))


def test_the_unit_of_the_grades_changes_no_interval_or_test():
    rng = np.random.default_rng(1)
    old = np.minimum(rng.integers(1, 30, 400), 5)
    new = np.where(rng.random(400) < 0.03, 5, old)

    def compared(factor):
        rows = pa.table({"new": new * factor, "old": old * factor})
        return pm.evaluate(rows, values="new", baseline="old").comparison().to_pylist()[0]

    assert np.multiply(interval(old), 20) == pytest.approx(interval(old * 20))
    assert compared(1)["p_value"] == pytest.approx(compared(20)["p_value"])
    assert 20 * compared(1)["ci_high"] == pytest.approx(compared(20)["ci_high"], rel=1e-3)


def test_reports_on_other_scales_get_an_interval_around_their_difference():
    grades = np.arange(200) % 5
    new, old = (
        pm.evaluate(pa.table({"v": own}), values="v", intervals=True)
        for own in (grades / 4, grades + 1)
    )
    [row] = new.comparison(old).to_pylist()
    assert -2.8 < row["ci_low"] < row["difference"] == -2.5 < row["ci_high"] < -2.2


@pytest.mark.parametrize("value", ["nan", "inf", "", "maybe"])
def test_a_bad_grade_is_refused_with_its_place(command, value):
    Path("bad.csv").write_text(f"n,v\n1,1\n2,{value}\n")
    error = command.error("bad.csv --value v")
    assert "bad.csv, line 3, column 'v'" in error
    assert ("--positive-label" in error) == (value == "maybe")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": "v", "label": "y"}, "takes no label"),
        ({"values": "v", "scores": "p"}, "but not both"),
        ({"values": "v", "thresholds": [0.5]}, "only for a job of scores"),
        ({"scores": "p"}, "needs a label"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(ValueError, match=message):
        pm.evaluate("unread.csv", **options)

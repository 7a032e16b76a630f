"""`pymetrics check`."""

import re

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from jobs.samples import two_models

TABLE = two_models()


@pytest.fixture(autouse=True)
def states(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("both", TABLE, scores="new", baseline="old")


def save(path, rows, **options):
    pm.evaluate(rows, **{"label": "y", "by": "k", "unit": "user"} | options).save(path)


def failures(command, line):
    status, out, _ = command(f"check {line}")
    found = re.findall(r"^FAIL (\S+) on ([^:]+): (\w+)", out, re.M)
    assert (status, out.splitlines()[-1][:6]) == ((3, "failed") if found else (0, "passed"))
    return [" ".join(each) for each in found]


def test_on_all_rows_the_plain_figure_decides(command):
    auc = pm.load("both").curve("new").roc_auc()
    save("plain", TABLE, scores="new", unit=None)
    assert failures(command, f"plain --require roc_auc>={auc!r}") == []
    assert failures(command, f"plain --require roc_auc>{auc!r}") == ["new all rows roc_auc"]
    assert "slices are not judged" in command("check plain --require roc_auc>0")[1]
    save("undefined", TABLE, scores="new", thresholds=[2, 0.5], by=None)
    assert failures(command, "undefined --require precision>0") == ["new all rows precision"]
    assert failures(command, "undefined --require precision>0 --threshold 0.5") == []


def test_a_slice_fails_only_beyond_noise(command):
    in_c = pm.load("both").curve("new", {"k": "c"}).roc_auc()
    assert failures(command, f"both --require roc_auc>={in_c + 0.01}") == ["new k=b roc_auc"]
    assert failures(command, "both --require log_loss<=0.45") == ["new k=b log_loss"]
    assert failures(command, "both --require roc_auc>=0.8 --score old") == []
    assert "1 of 4 slices had too few rows" in command("check both --require roc_auc>=0.5")[1]


def test_drops(command):
    rules = "--max-drop roc_auc=0.01 --max-drop log_loss=0"
    assert failures(command, f"both {rules}") == ["new k=b roc_auc", "new k=b log_loss"]
    assert failures(command, "both --max-drop roc_auc=0.2") == []
    save("old", TABLE, scores="old")
    save("new", TABLE[:6600], scores="new")
    assert failures(command, f"new --against old {rules}") == failures(command, f"both {rules}")
    assert "vanished: k=d" in command(f"check new --against old {rules}")[1]
    assert failures(command, "old --against new --max-drop brier=0.01") == [
        "old all rows brier",
        "old k=a brier",
    ]


def test_a_figure_that_has_become_undefined_or_infinite(command):
    k, y, old = (TABLE[name].to_numpy() for name in ("k", "y", "old"))
    broken = TABLE.append_column("silent", pa.array(np.where(k > "b", 0, old)))
    save("broken", broken, scores="silent", baseline="old")
    for rule in ("--max-drop precision=1", "--require precision>=0"):
        assert failures(command, f"broken {rule}") == ["silent k=c precision"]
    assert "silent k=c log_loss" in failures(command, "broken --max-drop log_loss=9")
    assert "silent k=c recall" in failures(command, "broken --max-drop recall=0.1")
    save("negatives", TABLE.filter((k != "c") | ~y), scores="old")
    assert failures(command, "negatives --require recall>=0.1") == []


def test_unchanged_slices_seldom_fail(command):
    failed = 0
    for seed in range(10):
        for name in ("old", "new"):
            rng = np.random.default_rng([seed, name == "old"])
            y = rng.random(30_000) < 0.3
            rows = {"y": y, "p": rng.normal(size=len(y)) + y, "k": np.arange(len(y)) % 200}
            save(name, pa.table(rows), scores="p", unit=None, intervals=True, curves=False)
        failed += any("k=" in f for f in failures(command, "new --against old --max-drop recall=0"))
    assert failed <= 2


def test_classes_are_checked_by_their_macro_average(command):
    guess = np.where(TABLE["new"].to_numpy() > 0.3, True, False)
    save("classes", TABLE.append_column("guess", pa.array(guess)), predicted="guess")
    assert failures(command, "classes --require f1>=0.7 --require accuracy>0.5") == ["guess k=b f1"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("both", 2, "needs a rule"),
        ("both --require recall", 2, "quotes"),
        ("both --max-drop recall=-1", 2, "not like"),
        ("both --require auc>0", 1, "no figure 'auc'.*roc_auc"),
        ("both --max-drop base_rate=0", 1, "no figure 'base_rate'"),
        ("both --require f1>0 --score other", 1, "no score 'other'"),
        ("both --require f1>0 --threshold 0.4", 1, "threshold 0.4"),
        ("alone --max-drop f1=0", 1, "nothing to compare with"),
        ("pair --against alone --max-drop f1=0", 1, "nothing with which to compare 'new'"),
    ],
)
def test_a_rule_that_could_not_fail_is_a_mistake(command, line, status, message):
    save("alone", TABLE, scores="old")
    save("pair", TABLE, scores=["old", "new"])
    found, out, err = command(f"check {line}")
    assert (found, out) == (status, "")
    assert re.search(message, err)


def test_what_has_no_counterpart_is_never_passed_over(command):
    save("unsliced", TABLE, scores="old", by=None)
    save("fewer", TABLE[:6600], scores="old")
    save("new", TABLE, scores="new", thresholds=[0.5])
    assert "not sliced by k" in command("check new --against unsliced --max-drop roc_auc=1")[2]
    out = command("check new --against fewer --max-drop roc_auc=1")[1]
    assert "new, so no drop was judged: k=d" in out
    assert "lacks are left out: 1" in str(
        pm.load("new").comparison(pm.load("fewer")).schema.metadata
    )
    save("two", TABLE, scores=["new", "old"], thresholds={"new": [0.2], "old": [0.7]})
    assert "'old' was counted at none" in command("check two --require recall>0 --threshold 0.2")[2]


def test_a_threshold_meets_itself_or_names_its_counterpart(command):
    for name, thresholds in {"two": [0.5, 0.7], "high": [0.7], "low": [0.3]}.items():
        save(name, TABLE, scores="new", thresholds=thresholds)
    assert failures(command, "high --against two --max-drop recall=0") == []
    assert "at 0.7 (before, at 0.3)" in command("check high --against low --max-drop recall=0")[1]


def test_an_unchanged_slice_is_judged(command):
    out = command("check both --against both --max-drop log_loss=0")[1]
    assert "1 of 4 slices had too few rows" in out


def test_a_limit_within_wide_bounds_is_not_met(command):
    save("coarse", TABLE, scores="new", max_points=8, by=None)
    low, high = pm.load("coarse").curve("new").roc_auc_bounds()
    assert failures(command, f"coarse --require roc_auc>={low}") == []
    for rule in (f"--require roc_auc>={low + 0.001}", "--against coarse --max-drop roc_auc=0.001"):
        status, out, _ = command(f"check coarse {rule}")
        assert (status, "only known to lie between" in out) == (3, True)
    assert high - low > 0.01


def test_a_slice_whose_scores_are_constant_is_judged_by_its_plain_figure(command):
    k, old = (TABLE[name].to_numpy() for name in ("k", "old"))
    save(
        "stuck",
        TABLE.append_column("stuck", pa.array(np.where(k == "c", 0.5, old))),
        scores="stuck",
    )
    for rule in ("log_loss<=0.6", "brier<=0.2", "roc_auc>=0.6"):
        assert failures(command, f"stuck --require {rule}") == [
            f"stuck k=c {re.split('[<>]', rule)[0]}"
        ]
    assert failures(command, "stuck --require log_loss<=0.7") == []
    assert "1 of 4 slices had too few rows" in command("check stuck --require log_loss<=0.7")[1]
    y = np.arange(600) % 2
    rows = pa.table(
        {"y": y, "k": ["a"] * 600, "user": range(600), "b": 0.25 + y / 2, "a": 0.75 - y / 2}
    )
    save("flat", rows, scores="a", baseline="b")
    assert failures(command, "flat --max-drop brier=0.5") == []
    assert failures(command, "flat --max-drop brier=0.4") == ["a all rows brier", "a k=a brier"]


def test_a_slice_that_flags_no_row_by_chance_does_not_fail(command):
    y, k = np.arange(4000) % 2, np.arange(4000) // 200
    p = np.where((y == 1) & (np.arange(4000) % 100 == 1) & (k > 0), 0.9, 0.1)
    save("rare", pa.table({"y": y, "k": k, "user": range(4000), "p": p}), scores="p")
    assert failures(command, "rare --require youden>=0.005") == []


def test_a_large_slice_that_flags_no_row_fails_a_limit_far_above(command):
    y, k = np.arange(20_000) % 2, np.arange(20_000) < 2000
    rows = {"y": y, "k": k, "user": range(20_000), "p": np.where(k, 0.3, y)}
    save("stuck", pa.table(rows), scores="p")
    assert failures(command, "stuck --require youden>=0.5") == ["p k=true youden"]

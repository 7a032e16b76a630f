"""`pymetrics check`."""

import itertools
import math
import re
import shutil

import numpy as np
import pyarrow as pa
import pytest
from jobs.samples import two_models

import pymetrics as pm
from pymetrics._stats.gaps import Extremes
from pymetrics._stats.jackknife import Measurement, Replicates, Scale

TABLE = two_models()


@pytest.fixture(autouse=True)
def states(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("both", TABLE, scores="new", baseline="old")


def save(path, rows, **options):
    pm.evaluate(rows, **{"label": "y", "by": "k", "unit": "user"} | options).save(path)


def failures(command, line):
    status, out, _ = command(f"check {line}")
    found = [
        (model, place, metric)
        for model, first, metric, rest in re.findall(
            r"^FAIL (\S+) on ([^:]+): (\w+)(.*)", out, re.M
        )
        for place in [first, *re.findall(r"\w+=\w+", rest.partition("; also in")[2])]
    ]
    assert (status, out.splitlines()[-1][:6]) == ((3, "failed") if found else (0, "passed"))
    return [" ".join(each) for each in found]


def test_on_all_rows_the_plain_figure_decides(command):
    auc = pm.load("both").curve("new").roc_auc()
    save("plain", TABLE, scores="new", unit=None, by=None)
    assert failures(command, f"plain --require roc_auc>={auc!r}") == []
    assert failures(command, f"plain --require roc_auc>{auc!r}") == ["new all rows roc_auc"]
    save("undefined", TABLE, scores="new", thresholds=[2, 0.5], by=None)
    assert failures(command, "undefined --require precision>0") == ["new all rows precision"]
    assert failures(command, "undefined --require precision>0 --threshold 0.5") == []


def test_a_slice_fails_only_beyond_noise(command):
    in_c = pm.load("both").curve("new", {"k": "c"}).roc_auc()
    assert failures(command, f"both --require roc_auc>={in_c + 0.01}") == ["new k=b roc_auc"]
    assert failures(command, "both --require log_loss<=0.45") == ["new k=b log_loss"]
    assert failures(command, "both --require roc_auc>=0.8 --score old") == []
    assert "1 of 4 slices were not judged" in command("check both --require roc_auc>=0.5")[1]


def test_drops(command):
    rules = "--max-drop roc_auc=0.01 --max-drop log_loss=0"
    assert failures(command, f"both {rules}") == ["new k=b roc_auc", "new k=b log_loss"]
    assert failures(command, "both --max-drop roc_auc=0.2") == []
    save("old", TABLE, scores="old")
    save("new", TABLE[:6600], scores="new")
    line = f"new --against old --other-rows {rules}"
    assert failures(command, line) == failures(command, f"both {rules}")
    assert "vanished, with too few rows to judge: k=d" in command(f"check {line}")[1]
    assert failures(command, "old --against new --other-rows --max-drop brier=0.01") == [
        "old all rows brier",
        "old k=a brier",
    ]


def test_a_figure_that_has_become_undefined_or_infinite(command):
    k, y, old = (TABLE[name].to_numpy() for name in ("k", "y", "old"))
    broken = TABLE.append_column("silent", pa.array(np.where(k > "b", 0, old)))
    save("broken", broken, scores="silent", baseline="old")
    for rule in ("--max-drop precision=0.99", "--require precision>0"):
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
        found = failures(command, "new --against old --other-rows --max-drop recall=0")
        failed += any("k=" in failure for failure in found)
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
        ("both --require auc>0", 1, "no metric 'auc'.*roc_auc"),
        ("both --max-drop base_rate=0", 1, "base_rate has no better and worse side"),
        ("both --require f1>0 --score other", 1, "no score 'other'"),
        ("both --require f1>0 --threshold 0.4", 1, "threshold 0.4"),
        ("alone --max-drop f1=0", 1, "nothing to compare with"),
        ("pair --against alone --max-drop f1=0", 1, "nothing with which to compare 'new'"),
        ("both --require fpr<=5", 1, "cannot tell one model from another.*fraction"),
        ("both --require recall>=80", 1, "cannot tell one model from another"),
        ("both --require fpr<1", 1, "cannot tell one model from another"),
        ("both --require recall>=0", 1, "cannot tell one model from another"),
        ("both --require mcc>=-1", 1, "cannot tell one model from another"),
        ("both --require log_loss<=1e999", 1, "cannot tell one model from another"),
        ("both --max-drop roc_auc=1", 1, "cannot tell one model from another"),
        ("both --require f1>0 --by y", 1, "not sliced by y"),
        ("both --require f1>0 --by k --overall-only", 2, "not allowed with"),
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
    assert "not sliced by k" in command("check new --against unsliced --max-drop roc_auc=0.5")[2]
    out = command("check new --against fewer --other-rows --max-drop roc_auc=0.5")[1]
    assert "new, so no drop was judged: k=d" in out
    assert "lacks are left out: 1" in str(
        pm.load("new").comparison(pm.load("fewer"), other_rows=True).schema.metadata
    )
    save("two", TABLE, scores=["new", "old"], thresholds={"new": [0.2], "old": [0.7]})
    assert "'old' was counted at none" in command("check two --require recall>0 --threshold 0.2")[2]


def test_a_threshold_meets_itself_or_names_its_counterpart(command):
    for name, thresholds in {"two": [0.5, 0.7], "high": [0.7], "low": [0.3]}.items():
        save(name, TABLE, scores="new", thresholds=thresholds)
    assert failures(command, "high --against two --max-drop recall=0") == []
    assert "at 0.7 (before, at 0.3)" in command("check high --against low --max-drop recall=0")[1]


def test_an_unchanged_slice_is_judged(command):
    shutil.copy("both", "copy")
    out = command("check both --against copy --max-drop log_loss=0")[1]
    assert "1 of 4 slices were not judged" in out


def test_a_limit_within_wide_bounds_is_not_met(command):
    save("coarse", TABLE, scores="new", max_points=8, by=None)
    low, high = pm.load("coarse").curve("new").roc_auc_bounds()
    assert failures(command, f"coarse --require roc_auc>={low}") == []
    shutil.copy("coarse", "copy")
    for rule in (f"--require roc_auc>={low + 0.001}", "--against copy --max-drop roc_auc=0.001"):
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
    assert "1 of 4 slices were not judged" in command("check stuck --require log_loss<=0.7")[1]
    y = np.arange(600) % 2
    rows = pa.table(
        {"y": y, "k": ["a"] * 600, "user": range(600), "b": 1 / 8 + 0.75 * y, "a": 3 / 8 + y / 4}
    )
    save("flat", rows, scores="a", baseline="b")
    assert failures(command, "flat --max-drop brier=0.125") == []
    assert failures(command, "flat --max-drop brier=0.1") == ["a all rows brier", "a k=a brier"]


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


def refusal(command, line):
    status, out, err = command(f"check {line}")
    assert (status, out) == (1, "")
    return err


def test_states_of_other_rows_are_refused(command):
    save("all", TABLE, scores="old")
    save("half", TABLE[::2], scores="old")
    save(
        "relabelled",
        TABLE.set_column(0, "y", pa.array(TABLE["old"].to_numpy() > 0.3)),
        scores="old",
    )
    for state, cause in (("half", "3,304 rows, and the older one 6,608"), ("relabelled", "class")):
        line = f"{state} --against all --max-drop roc_auc=0.1"
        assert re.search(f"{cause}.*--other-rows", refusal(command, line))
        with pytest.raises(ValueError, match=f"{cause}.*other_rows=True"):
            pm.load(state).comparison(pm.load("all"))
        assert "and the older one 6,608" in command(f"check {line} --other-rows")[1]
    first = pm.load("half").comparison(pm.load("all"), other_rows=True).to_pylist()[0]
    assert (first["rows"], first["baseline_rows"]) == (3304, 6608)


def test_what_has_vanished_fails(command):
    def output(line):
        status, out, _ = command(f"check {line} --other-rows")
        return status, re.findall("FAIL (.*) has vanished", out)

    save("two", TABLE, scores=["old", "new"])
    save("one", TABLE, scores="old")
    save("without_b", TABLE.filter(TABLE["k"].to_numpy() != "b"), scores="old")
    assert output("one --against two --max-drop f1=0.1") == (3, ["the model new"])
    assert output("one --against two --max-drop f1=0.1 --score old") == (0, [])
    assert output("without_b --against one --max-drop f1=0.1") == (3, ["k=b"])
    assert output("without_b --against one --max-drop f1=0.1 --overall-only") == (0, [])
    y = np.append(np.arange(600) % 3, 3)
    rows = pa.table({"y": y, "p": y, "user": range(601)})
    save("four", rows, predicted="p", by=None)
    save("two", rows.filter(y < 2), predicted="p", by=None)
    assert output("two --against four --max-drop accuracy=0") == (3, ["the class 2"])


def test_a_slicing_that_cannot_be_judged_is_refused(command):
    k = TABLE["k"].to_numpy().astype(str)
    rows = TABLE.append_column("half", pa.array(np.arange(len(k)) // 2 % 2))
    options = {"scores": "old", "unit": None, "intervals": True, "by": ["k", "half"]}
    save("old", rows, **options)
    save("lacking", rows, **options | {"by": "half"})
    save("respelled", rows.set_column(3, "k", pa.array(np.char.upper(k))), **options)
    save("plain", rows, **options | {"intervals": False})
    causes = {"lacking": "not sliced by k", "respelled": "no slice by k", "plain": "no intervals"}
    for state, cause in causes.items():
        for line in (f"{state} --against old", f"old --against {state}"):
            assert cause in refusal(command, f"{line} --max-drop roc_auc=0.01")
            assert failures(command, f"{line} --max-drop roc_auc=0.01 --overall-only") == []
    assert failures(command, "respelled --against old --max-drop roc_auc=0.01 --by half") == []
    assert "no intervals" in refusal(command, "plain --require roc_auc>0.5")
    save("tiny", TABLE[:600], scores="old", by="user")
    assert "no slice by user" in refusal(command, "tiny --require roc_auc>0.5")


def test_thresholds_that_both_hold_pair_by_value(command):
    shrunk = TABLE.append_column("shrunk", pa.array(TABLE["old"].to_numpy() * 0.8))
    save("old", TABLE, scores="old", thresholds=[0.5, 0.7, 0.9], by=None)
    save("new", shrunk, scores="shrunk", thresholds=[0.3, 0.5, 0.7], by=None)
    line = "new --against old --max-drop recall=0.01"
    assert failures(command, f"{line} --threshold 0.5") == ["shrunk all rows recall"]
    assert "threshold 0.3 of 'shrunk' has no counterpart" in refusal(command, line)
    comparison = pm.load("new").comparison(pm.load("old"))
    assert set(comparison["threshold"].to_pylist()) == {None, 0.5, 0.7}
    assert b"without a counterpart are left out: 0.3" in comparison.schema.metadata[b"notes"]


def test_areas_of_logits_are_not_set_against_those_of_probabilities(command, rng):
    y = np.arange(900) % 3
    logits = rng.normal(size=(900, 3)) + np.eye(3)[y] + 2 * rng.normal(size=(900, 1))
    forms = {"logits": logits, "softmax": np.exp(logits) / np.exp(logits).sum(1, keepdims=True)}
    for name, scores in forms.items():
        rows = pa.table({"y": y, "m": scores.tolist(), "user": range(900)})
        save(name, rows, class_scores="m", by=None)
    assert "softmax" in refusal(command, "logits --against softmax --max-drop roc_auc=0.01")
    shutil.copy("logits", "copy")
    assert failures(command, "logits --against copy --max-drop roc_auc=0") == []
    assert "roc_auc" not in pm.load("softmax").comparison(pm.load("logits"))["metric"].to_pylist()
    assert command("check logits --against softmax --max-drop f1=0")[1].splitlines()[:2] == [
        "the new report has 900 rows, and the older one 900",
        "judged m: f1 worse by at most 0 (macro average), on all rows, 3 of 3 classes",
    ]
    assert failures(command, "logits --against softmax --max-drop f1=0") == []


def test_a_pass_lists_what_was_judged(command):
    assert command("check both --require recall>=0.01")[1].splitlines() == [
        "the report has 6,608 rows",
        "judged new: recall >= 0.01 at 0.5, on all rows, 3 of 4 slices by k",
        "1 of 4 slices were not judged, for too few units of user with positives: k=d",
        *(f"note: {note}" for note in pm.load("both").notes),
        "passed",
    ]


def test_a_few_rows_that_are_left_do_not_shield_a_slice(command):
    k = TABLE["k"].to_numpy()
    moved = np.where((k == "c") & (np.arange(len(k)) % 100 > 0), "a", k)
    save("old", TABLE, scores="old")
    save("new", TABLE.set_column(3, "k", pa.array(moved)), scores="old")
    status, out, _ = command("check new --against old --max-drop roc_auc=0.1")
    assert (status, "FAIL k=c, apart from a few rows, has vanished" in out) == (3, True)


def test_a_candidate_that_became_the_baseline_is_not_passed_over(command):
    save("swapped", TABLE, scores="old", baseline="new")
    status, out, _ = command("check swapped --against both --max-drop roc_auc=0.01")
    assert (status, "FAIL the model new has vanished" in out) == (3, True)


def test_a_threshold_that_only_the_older_state_has_is_named(command):
    save("old", TABLE, scores="new", thresholds=[0.5, 0.9])
    assert "but not at 0.9" in command("check both --against old --max-drop recall=0")[1]


def test_one_cause_is_one_failure(command):
    rows = TABLE.append_column("shop", pa.array(np.arange(len(TABLE)) // 2 % 45))
    save("shops", rows, scores="new", by="shop", thresholds=[0.5, 0.6])
    status, out, _ = command("check shops --require recall>=0.99")
    [line] = re.findall("^FAIL new on all rows: recall at 0.6 .*", out, re.M)
    assert re.search("also at 1 other threshold; also in 45 slices: .* and 41 more$", line)
    assert (status, out.count("FAIL"), out.splitlines()[-1]) == (3, 1, "failed: 1 check")
    status, out, _ = command("check shops --require recall>=0.99 --format markdown")
    assert (status, "### 1 check failed\n\n- new on all rows: recall" in out) == (3, True)


def test_the_gate_in_python(command):
    report = pm.load("both")
    result = report.check(require=["recall>=0.01"], max_drop={"roc_auc": 0.01})
    assert (result.passed, bool(result)) == (False, False)
    [failure] = result.failures
    assert failure[:3] == ("new", "roc_auc worse by at most 0.01", ("k=b",))
    assert f"{result}\n" == command("check both --require recall>=0.01 --max-drop roc_auc=0.01")[1]
    assert report.check(max_drop={"roc_auc": 0.01}, by=[]).passed
    assert report.check("roc_auc>=0.8", scores="old", by="k", thresholds=[0.5])
    assert report.check(max_drop={"f1": 0}, against=pm.load("both")).failures == []
    for arguments in ({}, {"require": "recall"}, {"max_drop": {"f1": np.nan}}):
        with pytest.raises(ValueError, match=r"needs a rule|not like|0 or more"):
            report.check(**arguments)


def test_all_rows_beyond_noise(command):
    auc = pm.load("both").curve("new").roc_auc()
    line = "both --overall-only --require roc_auc>="
    assert failures(command, f"{line}{auc + 0.002}") == ["new all rows roc_auc"]
    assert failures(command, f"{line}{auc + 0.002} --beyond-noise") == []
    assert failures(command, f"{line}{auc + 0.03} --beyond-noise") == ["new all rows roc_auc"]
    save("swapped", TABLE, scores="old", baseline="new", by=None)
    drop = auc - pm.load("both").curve("old").roc_auc()
    assert failures(command, f"swapped --max-drop roc_auc={drop - 0.001} --beyond-noise") == []
    assert failures(command, "swapped --max-drop roc_auc=0 --beyond-noise") != []
    save("plain", TABLE, scores="new", unit=None, by=None)
    assert "no intervals" in refusal(command, "plain --require f1>0.1 --beyond-noise")
    save("tiny", TABLE[:12], scores="new", by=None)
    assert "too few rows" in refusal(command, "tiny --require roc_auc>0.99 --beyond-noise")


def test_gaps(command):
    report = pm.load("both")
    a, b = (report.curve("new", {"k": k}).roc_auc() for k in "ab")
    [failure] = report.check("gap(roc_auc)<=0.1").failures
    assert f"on k=b: roc_auc is {b:.6g}, and {a:.6g} on k=a; that gap of {a - b:.3g}" in str(
        failure
    )
    assert report.check(f"gap(roc_auc)<={a - b - 0.01}")
    assert report.check("gap(roc_auc)<=0", scores="old")
    assert "needs a slicing" in refusal(command, "both --require gap(f1)<=0.1 --overall-only")
    assert "cannot tell" in refusal(command, "both --require gap(f1)<=10")
    assert command("check both --require gap(f1)>=0.1")[0] == 2
    save("one", TABLE[:5000], scores="new")
    assert "no two slices by k" in refusal(command, "one --require gap(f1)<=0.1")
    assert f"(the widest gap is {a - b:.3g}, from k=b to k=a)" in str(
        report.check("gap(roc_auc)<=0.9")
    )


def test_a_gap_is_judged_at_every_threshold_or_refused():
    n = np.arange(200)
    rows = pa.table({"y": n % 3 == 0, "p": n / 2 + 2, "k": n % 2})
    report = pm.evaluate(rows, label="y", scores="p", by="k", intervals=True, thresholds=[0.5, 99])
    with pytest.raises(ValueError, match=r"no two slices by k .* at 99;"):
        report.check("gap(precision)<=0.9")
    assert report.check("gap(precision)<=0.9", thresholds=[0.5])
    with pytest.raises(ValueError, match="no rows"):
        report.empty().check("gap(precision)<=0.9")


def test_gaps_among_many_slices():
    failed = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        k = np.arange(60_000) % (1200 if seed == 0 else 100)
        p = rng.random(len(k)) + 0.7 * ((seed == 0) & (k == 1150))
        rows = pa.table({"y": np.ones(len(k)), "p": p, "k": k})
        options = {"by": "k", "intervals": True, "curves": False, "thresholds": [0.7]}
        failed.append(pm.evaluate(rows, label="y", scores="p", **options).check("gap(recall)<=0"))
    assert sum(not own for own in failed[1:]) <= 1
    assert "on k=1150;" in str(failed[0])


def test_a_top_k_that_holds_every_class_is_refused(command, rng):
    rows = pa.table({"y": np.arange(90) % 3, "m": rng.random((90, 3)).tolist(), "user": range(90)})
    save("top", rows, class_scores="m", by=None, metrics=["accuracy@2", "accuracy@3"])
    assert "only 3 classes" in refusal(command, "top --require accuracy@3>=0.9")
    assert failures(command, "top --require accuracy@2>=0.9") == ["m all rows accuracy"]


@pytest.mark.parametrize(("sizes", "rate"), [((95, 104), 0.66), ((20, 20), 0.5), ((12, 60), 0.8)])
def test_the_exact_risk_of_a_false_gap_between_two_rates(sizes, rate):
    def likely(n):
        chances = ((k, math.comb(n, k) * rate**k * (1 - rate) ** (n - k)) for k in range(n + 1))
        return [(k / n, chance) for k, chance in chances if chance > 3e-4]

    replicates = Replicates.of(np.zeros((2, 32)), np.ones(32), *[sizes] * 4, True, True, 0.0)
    passes = 0
    for (a, one), (b, other) in itertools.product(*map(likely, sizes)):
        extremes = Extremes(2)
        extremes.add(Measurement(np.array([a, b]), Scale(0, 1, 1, 1), replicates))
        passes += one * other * (extremes.clearest_gap(0).p_value > 0.05)
    assert 0.95 <= passes < 0.99

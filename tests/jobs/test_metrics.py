"""Every metric works in the table, its interval, the comparison, the gate and the page."""

import gc
import html
import json
import re
import weakref
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics as sklearn

import pymetrics as pm
from pymetrics._jobs.analysis.texts import value_text
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import TASKS
from pymetrics._jobs.tasks.reporting import Source
from pymetrics._results import metrics as records
from pymetrics._results.metrics import METRICS

rng = np.random.default_rng(0)
N = 3000
Y, KIND = rng.random(N) < 0.4, rng.integers(4, size=N)
LOGITS = {
    "good": 2 * (2 * (Y - 0.5) + rng.normal(size=N)) - 0.4,
    "bad": 3 * (0.4 * Y + rng.normal(size=N)),
}
CLASS_LOGITS = {
    "goods": 2 * (2 * np.eye(4)[KIND] + rng.normal(size=(N, 4))),
    "bads": 4 * (0.5 * np.eye(4)[KIND] + rng.normal(size=(N, 4))),
}
PROBABILITIES = {name: 1 / (1 + np.exp(-own)) for name, own in LOGITS.items()}
PROBABILITIES |= {
    name: np.exp(own) / np.exp(own).sum(1, keepdims=True) for name, own in CLASS_LOGITS.items()
}
W, K = rng.integers(4, size=N) / 2, np.arange(N) % 10 == 0


def table_of(scores):
    columns = {name: own.tolist() for name, own in scores.items()}
    return pa.table({"y": Y, "kind": KIND, "w": W, "k": K, **columns})


# For each task: the options of a job in which `bad` is set against `good`.
JOBS = {
    "binary": "--label y --score bad --baseline good --thresholds 0.5",
    "multiclass": "--label kind --class-scores bad=bads --class-scores good=goods --baseline good",
    "multilabel": "--label tags --class-scores bad=bad --class-scores good=good --baseline good "
    "--thresholds 0.5",
    "ranking": "--label y --score bad --baseline good --query q",
    "lists": "--label kind --predicted bad --baseline good",
    "mean": "--value bad --baseline good",
    "samples": "--value bad --baseline good --query q",
    "regression": "--label y --score bad --baseline good",
}
# Where the columns differ from those of `table_of(PROBABILITIES)`.
OWN_COLUMNS = {
    "mean": {name: (own > 0) == Y for name, own in LOGITS.items()},
    "multilabel": {
        "tags": np.stack([Y, np.roll(Y, 1)], 1),
        **{n: np.stack([PROBABILITIES[n], np.roll(PROBABILITIES[n], 1)], 1) for n in LOGITS},
    },
    "ranking": {"q": np.arange(N) // 80 * 10 + np.arange(N) % 10},
    "lists": {name: PROBABILITIES[f"{name}s"].argsort()[:, :0:-1] for name in LOGITS},
    "regression": {name: own + 0.2 for name, own in PROBABILITIES.items() if name in LOGITS},
}
OWN_COLUMNS["samples"] = OWN_COLUMNS["mean"] | {"q": np.arange(N) // 20 * 10 + np.arange(N) % 10}
CASES = [
    (task, name.replace("@K", "@2"))
    for task, own in TASKS.items()
    for name in own.metric_names()
    if name != "cost"  # it needs a rule, and has a test of its own
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore::pymetrics.MetricsWarning")
@pytest.mark.parametrize("task", JOBS)
def test_a_report_that_was_read_is_freed_without_the_garbage_collector(command, task):
    rows = table_of(PROBABILITIES | OWN_COLUMNS.get(task, {}))
    for name, part in (("state", rows[:1600]), ("other", rows[1600:])):
        pq.write_table(part, f"{name}.parquet")
        command(f"evaluate {name}.parquet {JOBS[task]} --task {task} --by k --save {name}")
    report = pm.load("state")
    held = list(map(weakref.ref, report._state.accumulators.values()))
    gc.disable()
    try:
        report.write("page.html"), report.table(), report.comparison(), str(report)
        assert all(accumulator() is not None for accumulator in held)
        report.merge(pm.load("other"), force=True)
        assert all(accumulator() is None for accumulator in held)
        held = list(map(weakref.ref, report._state.accumulators.values()))
        report.table()
        del report
        assert all(accumulator() is None for accumulator in held)
    finally:
        gc.enable()


def test_every_metric_belongs_to_a_task():
    needs = {need for task in TASKS.values() for need in task.sources}
    assert all(needs.intersection(metric.needs) for metric in METRICS)


@pytest.mark.parametrize(("task", "name"), CASES)
def test_a_metric_works_everywhere(command, task, name):
    rows, options = table_of(PROBABILITIES | OWN_COLUMNS.get(task, {})), JOBS[task]
    if name == "coverage":
        sure = {
            m: pa.array(KIND, mask=np.arange(N) % n == 0) for m, n in (("good", 17), ("bad", 3))
        }
        rows = table_of({}).append_column("good", sure["good"]).append_column("bad", sure["bad"])
        options = "--label kind --predicted bad --baseline good --abstain null"
    pq.write_table(rows, "rows")
    metric = TASKS[task].metric_record(name)
    job = f"rows {options} --task {task} --by k --metrics {name}"
    job += " --better higher" if task in ("mean", "samples") else ""
    status, out, _ = command(f"evaluate {job} --save state --out page.html")
    report, page = pm.load("state"), Path("page.html").read_text()

    table = report.table()
    assert (
        table.column_names[4 + len(TASKS[task].key_columns + TASKS[task].essential_columns)] == name
    )
    rows = [row for row in table.to_pylist() if row.get("average", "macro") == "macro"]
    for row in rows:
        assert row[f"{name}_ci_low"] <= row[name] <= row[f"{name}_ci_high"]
        assert row[f"{name}_ci_low"] < row[f"{name}_ci_high"]
    bad, good = ([row[name] for row in rows if row["score"] == model] for model in ("bad", "good"))

    compared = [row for row in report.comparison().to_pylist() if row["class"] is None]
    compared = [row for row in compared if row["metric"] != "f1" or name == "f1"]
    assert [(r["metric"], r["value"], r["baseline"]) for r in compared] == [
        (name, *both) for both in zip(bad, good, strict=True)
    ]
    if metric.direction:
        assert compared[0]["verdict"] == "worse"
        assert (status, out.startswith("bad is worse than good in ")) == (0, True)
        assert "<h1>bad is worse than good" in page
        assert "k=false" in report.check(max_drop={name: 0}).failures[0].slices
    assert f"<th>{html.escape(metric.label).replace('&#x27;', '&#39;')}" in page
    assert f">{value_text(metric, bad[1])} <small>" in page

    for relation, status in ((">=", 0), (">", 3)):
        assert (
            command(f"check state --overall-only --require {name}{relation}{bad[0]!r}")[0] == status
        )
    assert "2 of 2 slices by k" in command(f"check state --require {name}<={bad[0]!r}")[1]


def from_the_guide(request, heading):
    """Adds the metric that ends that section's example, and gives what precedes it."""
    guide = (Path(__file__).parents[2] / "docs/internals/architecture.md").read_text("utf-8")
    example = re.search(f"(?s)## {heading}\n.*?```text\n(.*?)(Metric\\(.*?)```", guide)
    names = vars(records) | {"Task": Task, "Source": Source}
    exec(example[1], names)
    METRICS.append(eval(example[2], names))
    request.addfinalizer(METRICS.pop)
    return names


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_the_guides_metric_works_everywhere(request, command, task):
    from_the_guide(request, "Adding a metric")
    test_a_metric_works_everywhere(command, task, "fdr")


@pytest.mark.parametrize("label", ["kind", ["tags"]])
def test_a_class_that_is_never_predicted_does_not_flatter_the_guides_metric(request, label):
    from_the_guide(request, "Adding a metric")
    scores, tags = PROBABILITIES["goods"] * [1, 1, 1, 0], np.eye(4, dtype=int)[KIND]
    tags[::7, 0] = 1
    rows = table_of({"m": scores, "tags": tags})
    report = pm.evaluate(
        rows, label=label, class_scores="m", metrics=["fdr", "precision"], intervals=True
    )
    *_, never, macro, weighted = [r for r in report.table().to_pylist() if r["average"] != "micro"]
    assert np.isnan(never["fdr"])
    for row in (macro, weighted):
        assert row["fdr"] == pytest.approx(1 - row["precision"])
        assert row["fdr_ci_low"] == pytest.approx(1 - row["precision_ci_high"])
    assert macro["fdr"] > 0.25


def test_the_guides_task_works_everywhere(request, monkeypatch, command):
    task = from_the_guide(request, "Adding a task")["Forecast"]
    monkeypatch.setitem(TASKS, task.name, task)
    monkeypatch.setitem(JOBS, task.name, "--label y --score bad --baseline good")
    test_a_metric_works_everywhere(command, task.name, "shortfall")


def test_values_of_scores():
    names = ["mcc", "lift", "ks", "eer", "ece", "rms_error", "normalized_entropy"]
    report = pm.evaluate(table_of(PROBABILITIES), label="y", scores="good", weight="w")
    [row] = report.table(metrics=names).to_pylist()
    p, calibration = PROBABILITIES["good"], report.calibration("good")
    fpr, tpr, _ = sklearn.roc_curve(Y, p, sample_weight=W)
    base = np.average(Y, weights=W)
    entropy = sklearn.log_loss(Y, np.full(N, base), sample_weight=W)
    assert [row[name] for name in names] == pytest.approx(
        [
            sklearn.matthews_corrcoef(Y, p > 0.5, sample_weight=W),
            sklearn.precision_score(Y, p > 0.5, sample_weight=W) / base,
            np.max(tpr - fpr),
            np.interp(0, fpr + tpr - 1, fpr),
            calibration.ece(),
            calibration.rms_error(),
            sklearn.log_loss(Y, p, sample_weight=W) / entropy,
        ]
    )


@pytest.mark.parametrize("from_logits", [False, True])
def test_values_of_classes(from_logits):
    rows = table_of(CLASS_LOGITS if from_logits else PROBABILITIES)
    is_kept, p = KIND != 3, PROBABILITIES["goods"]
    w, guess, top = W * is_kept, p.argmax(1), pm.CalibrationCounter()
    top.update(guess == KIND, p.max(1), w)
    expected = {
        "accuracy@1": sklearn.accuracy_score(KIND, guess, sample_weight=w),
        "accuracy@2": sklearn.top_k_accuracy_score(KIND, p, k=2, sample_weight=w),
        "accuracy@9": 1,
        "log_loss": sklearn.log_loss(KIND, p, sample_weight=w),
        "brier": np.average(((p - np.eye(4)[KIND]) ** 2).sum(1), weights=w),
        "ece": top.counts().ece(),
        "mcc": sklearn.matthews_corrcoef(KIND, guess, sample_weight=w),
        "cohen_kappa": sklearn.cohen_kappa_score(KIND, guess, sample_weight=w),
    }
    options = {
        "label": "kind",
        "class_scores": "goods",
        "weight": "w",
        "ignore_label": 3,
        "by": "k",
    }
    options |= {"metrics": list(expected), "from_logits": from_logits}
    report = pm.evaluate(rows, **options)
    row = report.table().to_pylist()[0]
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    shards = [pm.evaluate(rows.take(np.arange(at, N, 3)), **options) for at in (2, 0, 1)]
    assert pm.from_bytes(sum(shards).to_bytes()).to_bytes() == report.to_bytes()


def test_top_1_accuracy_is_the_accuracy_even_among_ties():
    rows = table_of({"m": CLASS_LOGITS["bads"].round(-1)})
    options = {"label": "kind", "class_scores": "m", "intervals": True}
    row = pm.evaluate(rows, **options, metrics=["accuracy", "accuracy@1"]).table().to_pylist()[0]
    for end in ("", "_ci_low", "_ci_high"):
        assert row[f"accuracy@1{end}"] == pytest.approx(row[f"accuracy{end}"], rel=1e-12)


def test_a_class_that_was_given_no_chance_makes_the_log_loss_infinite():
    rows = pa.table({"y": [0, 1], "m": [[1.0, 0], [1, 0]]})
    table = pm.evaluate(rows, label="y", class_scores="m", metrics=["log_loss", "brier"]).table()
    assert (table["log_loss"][0].as_py(), table["brier"][0].as_py()) == (np.inf, 1)


def test_logits_give_the_table_of_their_probabilities():
    options = {"label": "y", "scores": "good", "by": "k"}
    of_logits = pm.evaluate(table_of(LOGITS), **options, from_logits=True)
    of_probabilities = pm.evaluate(table_of(PROBABILITIES), **options)
    assert of_logits.table().to_pylist() == [
        pytest.approx(r) for r in of_probabilities.table().to_pylist()
    ]
    with pytest.raises(ValueError, match="differ in from_logits"):
        of_logits.merge(of_probabilities)


def test_logits_are_not_taken_for_probabilities():
    with pytest.raises(ValueError, match=r"row \d, column 'goods': .*--from-logits"):
        pm.evaluate(table_of(CLASS_LOGITS), label="kind", class_scores="goods", metrics=["brier"])
    report = pm.evaluate(table_of(LOGITS), label="y", scores="good", metrics=["brier"])
    with pytest.warns(pm.MetricsWarning, match="there is no brier.*--from-logits"):
        assert report.table()["brier"].null_count == 1


def test_a_metric_without_sums_is_null_and_cannot_pass_the_gate(command):
    options = {"label": "kind", "class_scores": "goods"}
    counted = pm.evaluate(table_of(PROBABILITIES), **options, metrics=["log_loss"])
    total = counted + pm.evaluate(table_of(PROBABILITIES), **options)
    with pytest.warns(pm.MetricsWarning, match="there is no log_loss.*--metrics"):
        assert set(total.table()["log_loss"].to_pylist()) == {None}
    total.save("state")
    assert command("check state --require log_loss<=9")[0] == 1
    pm.evaluate(table_of(PROBABILITIES), label="y", scores="good", by="k", intervals=True).save(
        "state"
    )
    assert "no slice or class can be judged" in command("check state --require ece<=0.5")[2]


def test_the_first_metric_decides(command):
    pq.write_table(
        table_of({"old": PROBABILITIES["good"], "new": PROBABILITIES["good"] / 2}), "rows"
    )
    command("evaluate rows --label y --score new --baseline old --save state")
    assert "new is worse than old" in command("merge state --metrics brier,roc_auc")[1]
    assert "but it has a higher Brier score" in command("merge state --metrics roc_auc,brier")[1]
    assert "than old in MCC at 0.5" in command("merge state --metrics mcc,roc_auc")[1]
    undefined = command("merge state --metrics mcc,brier")[1]
    assert "and it has a lower recall at 0.5" in undefined
    assert "1 other side loss: Brier score on all rows" in undefined
    undirected = command("merge state --metrics calibration_ratio")[1]
    assert "new has a lower predicted / actual than old" in undirected


def test_chosen_metrics_are_the_columns_after_the_keys(command):
    pq.write_table(table_of(PROBABILITIES), "rows")
    job = "rows --label y --score good --metrics mcc,brier"
    [row] = command.rows(job)
    assert list(row) == ["score", "slice_by", "slice_value", "rows", "threshold", "mcc", "brier"]
    assert command(f"evaluate {job}")[1].split()[-2:] == [
        f"{row['mcc']:.4f}",
        f"{row['brier']:.4g}",
    ]
    out = command("evaluate rows --label kind --class-scores goods --metrics mcc --save s")[1]
    assert len(out.splitlines()) == 3
    assert "iou" in json.loads(command("merge s --metrics iou --format json")[1])[0]


@pytest.mark.parametrize("name", ["auc", "cohen_kappa", "accuracy@2", "accuracy@K", ""])
def test_an_unknown_name_gets_the_known_ones(name):
    with pytest.raises(ValueError, match=f"no metric '{name}'; it has precision, .*rms_error"):
        pm.evaluate("unread.csv", label="y", scores="p", metrics=[name])


def test_the_command_lists_every_metric(command):
    status, out, _ = command("metrics")
    listed = [sorted(line.split()[0] for line in own.splitlines()[1:]) for own in out.split("\n\n")]
    assert (status, listed) == (0, [sorted(task.metric_names()) for task in TASKS.values()])


def test_a_named_rate_is_judged_at_the_default_threshold_with_a_note(command):
    pq.write_table(table_of(PROBABILITIES), "rows")
    job = "evaluate rows --label y --score bad --baseline good --metrics"
    for names in ("roc_auc,mcc", "mcc"):
        _, out, err = command(f"{job} {names} --out page.html")
        assert re.search(r"MCC at 0.5 +worse", out) and "default threshold" in err
        assert "default threshold" in Path("page.html").read_text()
    assert "default threshold" not in command(f"{job} roc_auc")[2]

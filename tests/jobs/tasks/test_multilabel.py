"""Jobs with several labels a row, and patterns that name columns."""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from sklearn import metrics as sklearn

import pymetrics as pm
from pymetrics._jobs.tasks.registry import TASKS

pytestmark = pytest.mark.usefixtures("cases")

NAMES = ["rain", "wind", "fog"]
TAGS = "tags.csv --label '*_is' --class-scores '*_p'"
rng = np.random.default_rng(0)
Y = rng.random((1500, 3)) < [0.5, 0.2, 0.05]
P, OLD = (1 / (1 + np.exp(1 - gain * Y - rng.normal(size=Y.shape))) for gain in (2, 1))
W, K = rng.integers(4, size=len(Y)) / 2, np.arange(len(Y)) % 3


def table_of(labels=Y, **scores):
    columns = {"y": labels, **(scores or {"p": P, "old": OLD})}
    named = {
        f"{n}_{label}": own[:, at] for n, own in columns.items() for at, label in enumerate(NAMES)
    }
    rows = np.arange(len(labels))
    return pa.table(named | {"w": np.resize(W, len(rows)), "k": rows % 3, "id": rows})


def by_name(rows, metric):
    return {row["class"] or row["average"]: row[metric] for row in rows if not row["slice_by"]}


def test_a_column_for_each_label(command):
    rows = command.rows(TAGS)
    areas = by_name(rows, "roc_auc")
    assert [areas[name] for name in (*NAMES, "macro", "micro")] == pytest.approx(
        [0.8125, 0.933333, 0.916667, 0.8875, 0.718519], abs=1e-6
    )
    assert by_name(rows, "f1")["macro"] == pytest.approx(0.383333, abs=1e-6)
    rows = command.rows(f"{TAGS} --thresholds wind=0.18 --thresholds fog=0.8")
    assert by_name(rows, "f1")["macro"] == pytest.approx(0.802381, abs=1e-6)
    assert list(by_name(rows, "threshold").values()) == [0.5, 0.18, 0.8, None, None, None]


def test_patterns_beside_a_truth_that_is_read_once():
    for name, label, pattern in (("tags", "*_is", "*_p"), ("wide", "tree", "p_*")):
        rows = pa.csv.read_csv(f"{name}.csv")
        scores = [column for column in rows.column_names if pattern.strip("*") in column]
        rows = rows.append_column("id", pa.array(range(len(rows))))
        truth, guesses = rows.drop_columns(scores), rows.select(["id", *scores])[::-1]
        job = {"label": label, "class_scores": pattern, "metrics": ["f1", "roc_auc"]}
        expected = pm.evaluate(f"{name}.csv", **job).table()
        pq.write_table(guesses, "guesses")
        for source in ("guesses", guesses.to_reader()):
            found = pm.evaluate(source, truth=truth.to_reader(), on="id", **job)
            assert found.table() == expected


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("option", ["--metrics fpr", "--inclusive"])
def test_lists_tell_the_task_whatever_the_options(command, form, option):
    rows = [{"y": ["a"], "one": "a", "a": 0.5, "b": 0.6}, {"y": [], "one": "b", "a": 0.1, "b": 0.2}]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pq.write_table(pa.Table.from_pylist(rows), "rows.parquet")
    Path("rows.csv").write_text("one,a,b\na,0.5,0.6\n")
    job = f"rows.{form} --class-scores a,b {option}"
    assert re.search("a multiclass (job|one)", command.error(f"{job} --label one"))
    if form != "csv":
        assert command.rows(f"{job} --label y") == command.rows(
            f"{job} --label y --task multilabel"
        )


def test_each_label_meets_its_threshold_at_its_own_width():
    scores = {"narrow": np.float32([0.9, 0.1]), "wide": [0.9, 0.1 + 1e-10]}
    rows = pa.table({"a": [1, 0], "b": [1, 0], **scores})
    report = pm.evaluate(rows, label=["a", "b"], class_scores=[*scores], thresholds=0.1)
    assert report.table()["fp"].to_pylist()[:2] == [0, 1]


def test_a_label_named_like_a_missing_value_is_not_skipped():
    rows = pa.table({"y": [["EU"], ["NA"], None], "EU": [0.9, 0.1, 0.2], "NA": [0.1, 0.8, 0.3]})
    report = pm.evaluate(rows, label="y", class_scores=["EU", "NA"], skip_missing=True)
    assert (report.rows, report.skipped) == (2, 1)


def test_labels_of_the_same_names_in_another_file(command):
    job = "by_position_guess.csv --truth by_position_truth.csv --in-order"
    found = by_name(command.rows(f"{job} --label rust,dent --class-scores rust,dent"), "f1")
    assert [found[name] for name in ("rust", "dent", "macro")] == pytest.approx([0.75, 0.8, 0.775])
    rows = table_of()
    truth, scores = rows.select([0, 1, 2, 11]), rows.select([5, 4, 3, 11])[::-1]
    truth, scores = (
        own.rename_columns([n.rpartition("_")[2] for n in own.column_names])
        for own in (truth, scores)
    )
    paired = pm.evaluate(scores, truth=truth, on="id", label="*", class_scores={"p_*": "*"})
    assert (
        paired.table().to_pylist()
        == pm.evaluate(rows, label="y_*", class_scores="p_*").table().to_pylist()
    )


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_averages_are_scikit_learns(average):
    thresholds = {"rain": 0.4, "fog": 0.999}  # so that fog is never predicted
    report = pm.evaluate(
        table_of(), label="y_*", class_scores="p_*", weight="w", by="k", thresholds=thresholds
    )
    rows = [row for row in report.table().to_pylist() if row["average"] == average]
    for row, kept in zip(rows, [K >= 0, K == 0, K == 1, K == 2], strict=True):
        y, p, options = Y[kept], P[kept], {"average": average, "sample_weight": W[kept]}
        rates = sklearn.precision_recall_fscore_support(
            y, p > [0.4, 0.5, 0.999], zero_division=0, **options
        )
        areas = (
            sklearn.roc_auc_score(y, p, **options),
            sklearn.average_precision_score(y, p, **options),
        )
        names = "precision", "recall", "f1", "roc_auc", "average_precision"
        assert [row[name] for name in names] == pytest.approx([*rates[:3], *areas], abs=1e-4)


def test_each_label_has_the_values_and_intervals_of_a_binary_job():
    names = [
        name for name in TASKS["multilabel"].metric_names() if name not in ("ks", "eer", "cost")
    ]
    options = {"weight": "w", "by": "k", "unit": "id", "metrics": names, "inclusive": True}
    report = pm.evaluate(
        table_of(), label="y_*", class_scores="p_*", thresholds={"wind": 0.3}, **options
    )
    binary = pm.evaluate(table_of(), label="y_wind", scores="p_wind", thresholds=[0.3], **options)
    columns = binary.table().column_names[5:]
    ours = report.table().filter(pa.compute.field("class") == "wind").select(columns)
    assert ours.to_pylist() == [
        pytest.approx(r) for r in binary.table().select(columns).to_pylist()
    ]
    assert report.counts("p_*", {"k": 1})["wind"] == binary.counts("p_wind", {"k": 1})
    assert report.curve("p_*")["wind"] == binary.curve("p_wind")
    assert report.calibration("p_*")["wind"] == binary.calibration("p_wind")


def test_copies_of_one_label_do_not_narrow_an_averages_interval():
    labels, scores = (own[:, :1].repeat(3, axis=1) for own in (Y, P))
    table = pm.evaluate(
        table_of(labels, p=scores), label="y_*", class_scores="p_*", intervals=True
    ).table()
    for name in ("recall", "roc_auc", "log_loss"):
        widths = table[f"{name}_ci_high"].to_numpy() - table[f"{name}_ci_low"].to_numpy()
        assert widths == pytest.approx([widths[0]] * 6, rel=0.1)


def test_any_sharding_gives_the_same_bytes():
    options = {"label": "y_*", "class_scores": {"new": "p_*", "old": "old_*"}, "baseline": "old"}
    options |= {"by": "k", "unit": "id", "thresholds": {"wind": 0.3, "new:wind": 0.35, "old": 0.4}}
    whole = pm.evaluate(table_of(), **options)
    shards = [pm.evaluate(table_of()[at : at + 500], **options) for at in (1000, 0, 500)]
    loaded = pm.from_bytes((whole.empty() + sum(shards)).to_bytes())
    assert loaded.to_bytes() == whole.to_bytes()
    assert whole.empty().table()["support"].to_pylist() == [0] * 6
    assert [c.thresholds[0] for m in loaded.scores for c in loaded.counts(m).values()] == [
        *(0.5, 0.35, 0.5),
        *(0.4, 0.3, 0.4),
    ]


def test_clustered_scores_are_refined_for_each_label_and_the_micro_average():
    own = np.random.default_rng(1)
    labels = own.random((70_000, 3)) < 0.3
    scores = 0.3 + 1e-9 * (labels + own.normal(size=labels.shape) + [0, 1, 2])
    scores[::10] = own.random((7000, 3))
    options = {"label": "y_*", "class_scores": "p_*", "intervals": True, "metrics": ["roc_auc"]}
    report = pm.from_bytes(pm.evaluate(table_of(labels, p=scores), **options).to_bytes())
    rows = report.table().to_pylist()
    exact = [*pm.sklearn.roc_auc_score(labels, scores, average=None)]
    exact += [
        pm.sklearn.roc_auc_score(labels, scores, average=a) for a in ("macro", "weighted", "micro")
    ]
    assert [row["roc_auc"] for row in rows] == pytest.approx(exact, abs=1e-4)
    assert all(0.002 < row["roc_auc_ci_high"] - row["roc_auc_ci_low"] < 0.02 for row in rows)


def test_a_label_that_is_clearly_worse_makes_the_verdict_mixed(command):
    worse_in_one = np.column_stack(
        [P[:, 0], (OLD[:, 1] + P[:, 0]) / 2, Y[:, 2] * 0.8 + P[:, 2] / 9]
    )
    pq.write_table(table_of(p=worse_in_one, old=OLD), "rows")
    job = "evaluate rows --label 'y_*' --class-scores 'new=p_*' --class-scores 'old=old_*'"
    _, out, err = command(f"{job} --baseline old --metrics roc_auc,f1 --out page.html")
    assert (
        out.startswith("Mixed")
        and "For the label wind, the ROC AUC of new fell" in out
        and "better than old" in out
    )
    assert "F1 at 0.5" in out and "default threshold" in err
    assert "By label" in Path("page.html").read_text()
    assert "in macro F1 at 0.5" in command(f"{job} --baseline old --no-curves")[1]
    assert "No verdict" not in command(f"{job} --baseline old --no-curves --thresholds fog=0.3")[1]


@pytest.mark.parametrize(
    "form",
    [
        lambda flags: flags.tolist(),
        lambda flags: flags.astype(int).tolist(),
        lambda flags: np.flatnonzero(flags).tolist(),
        lambda flags: np.compress(flags, NAMES)[::-1].tolist(),
    ],
)
def test_labels_in_lists(command, form):
    expected = pm.evaluate(table_of(), label="y_*", class_scores={"p": "p_*"}).table().to_pylist()
    rows = pa.table({"tags": list(map(form, Y)), "p": P.tolist()})
    options = {"label": "tags", "class_scores": "p", "classes": NAMES}
    assert pm.evaluate(rows.to_reader(100), **options).table().to_pylist() == expected
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows.to_pylist())))
    Path("rows.json").write_text(json.dumps(rows.to_pylist()))
    pq.write_table(rows, "rows.parquet")
    for source in ("rows.jsonl", "rows.json", "rows.parquet", "--sql \"from 'rows.parquet'\""):
        found = command.rows(f"{source} --label tags --class-scores p --classes rain,wind,fog")
        assert by_name(found, "f1") == by_name(expected, "f1")


def test_patterns_of_nested_fields_use_up_no_row_of_a_stream():
    rows = pa.table({n: pa.StructArray.from_arrays([*a.T], NAMES) for n, a in (("y", Y), ("p", P))})
    report = pm.evaluate(rows.to_reader(100), label="y.*", class_scores="p.*")
    assert (report.rows, [*report.counts("p.*")]) == (len(Y), NAMES)


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ([[0, 1, 1], [1, 0]], "line 2, field 'y': the list .* for each of the 3 labels"),
        ([[0, 1, 1], [1, 0, 2]], "line 2, field 'y': .* other values than 0 and 1"),
        ([[0, 1], [1, 0]], "hold only 0 and 1, but not one for each label"),
        ([[0, 0], [1, 2]], "line 1, field 'y': .* has a label twice"),
        ([["a"], ["d"]], "line 2, field 'y': .* not among the labels, which are 'a', 'b', 'c'"),
        ([["a"], None], "line 2, field 'y': the value is missing"),
    ],
)
def test_bad_lists(lists, message):
    Path("bad.jsonl").write_text("\n".join(json.dumps({"y": y, "p": [1, 0, 0]}) for y in lists))
    with pytest.raises(ValueError, match=message):
        pm.evaluate("bad.jsonl", label="y", class_scores="p", classes=[*"abc"])


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("1,2,.1,.2", "", "line 3, column 'y_b': the label '2' is not 0, 1"),
        ("1,,.1,.2", "", "line 3, column 'y_b': the label is missing"),
        ("1,0,.1,nan", "", "line 3, column 'p_b': scores must be finite"),
        ("1,0,.1,.2", "--thresholds c=0.1", "thresholds names 'c', but the labels are 'a', 'b'"),
        ("1,0,.1,.2", "--thresholds 0.1,0.2", "one threshold for each label"),
        ("1,0,.1,.2", "--class-scores p_b,p_a", "put them in the labels' order"),
        ("1,0,.1,.2", "--class-scores 'y_*'", "scored against itself"),
        ("1,0,.1,.2", "--class-scores 'q_*'", "there is no column 'q_*'"),
        ("1,0,.1,.2", "--classes a,c", "names the classes 'a', 'b', but the job's are 'a', 'c'"),
        ("1,0,.1,.2", "--positive-label 1", "only for a job of scores"),
    ],
)
def test_bad_input(command, row, options, message):
    Path("bad.csv").write_text(f"y_a,y_b,p_a,p_b\ntrue,0,.5,.5\n{row}\n")
    assert message in command.error(f"bad.csv --label 'y_*' --class-scores 'p_*' {options}")


@pytest.mark.parametrize("source", ["wide.csv", "--sql \"from 'wide.csv'\""])
def test_thresholds_beside_one_class_a_row(command, source):
    job = f"{source} --label tree --class-scores 'p_*' --thresholds 0.3"
    assert "With one class a row, thresholds" in command.error(job)


def test_missing_labels_and_logits(command):
    Path("rows.csv").write_text("y_a;y_b;y_a_p;y_b_p\n1;0;2,5;-0,5\n0;1;-1,5;0,5\nNA;1;1,5;1,5\n")
    job = "rows.csv --label 'y_*' --class-scores 'y_*_p' --skip-missing --from-logits --format json"
    rows = json.loads(command(f"evaluate {job}")[1])
    assert (rows[0]["rows"], by_name(rows, "f1")["macro"]) == (2, 1)
    assert by_name(rows, "log_loss")["b"] == pytest.approx(np.log1p(np.exp(-0.5)))


def test_a_pattern_names_the_classes_of_a_multiclass_job(command):
    [row, *_] = command.rows(
        "wide.csv --label tree --class-scores 'p_*' --metrics accuracy,accuracy@2,log_loss"
    )
    assert list(row.values())[-3:] == pytest.approx([7 / 9, 8 / 9, 0.709279], abs=1e-6)
    for job in ("--classes ash,oak,elm", ""):
        assert (
            command.rows(f"wide.csv --label tree --class-scores 'p_*' {job}")[0]["accuracy"]
            == 7 / 9
        )
    assert command.rows("text_order.csv --label kind --class-scores 'p_*'")[0]["accuracy"] == 1


def test_a_column_that_is_named_like_a_pattern_is_that_column():
    rows = pa.table({"y": [0, 1], "p*": [[0.9, 0.1], [0.2, 0.8]], "p0": [0, 1], "p1": [1, 0]})
    assert pm.evaluate(rows, label="y", class_scores="p*").confusion("p*").accuracy() == 1


@pytest.mark.parametrize("rule", ["f1", "recall>=1", "cost:fn=5,fp=1"])
def test_each_label_gets_the_threshold_that_a_binary_job_chooses(rule):
    rows, options = table_of()[:700], {"choose": rule, "choose_on": table_of()[700:]}
    report = pm.evaluate(rows, label="y_*", class_scores="p_*", thresholds={"fog": 0.4}, **options)
    report = pm.from_bytes(report.to_bytes())
    assert report.counts("p_*")["fog"].thresholds == [0.4]
    for name, row in zip(NAMES[:2], report.table().to_pylist(), strict=False):
        [binary] = (
            pm.evaluate(rows, label=f"y_{name}", scores=f"p_{name}", **options).table().to_pylist()
        )
        shared = row.keys() & {"threshold", "tp", "fp", "cost"}
        assert {n: row[n] for n in shared} == {n: binary[n] for n in shared}
        assert ("cost" in shared) == rule.startswith("cost")


def test_a_pattern_drops_no_class_of_a_later_file(command):
    Path("old.csv").write_text("id,y,p_a,p_b\n1,a,0.6,0.4\n2,b,0.3,0.7\n")
    Path("new.csv").write_text("id,y,p_a,p_b,p_c\n1,a,0.3,0.2,0.5\n2,b,0.3,0.6,0.1\n")
    job, models = (
        "--label y --class-scores 'p_*'",
        "--model old=old.csv --model new=new.csv --on id",
    )
    for sources in (models, "old.csv new.csv", "new.csv old.csv"):
        assert "matches 'p_c' in only one of " in command.error(f"{sources} {job}")
    Path("old.csv").write_text("id,y,p_c,p_a,p_b\n1,a,0,0.6,0.4\n2,b,0,0.3,0.7\n")
    rows = json.loads(command(f"evaluate {models} {job} --format json")[1])
    assert {row["score"]: row["accuracy"] for row in rows if row["accuracy"]} == {
        "old": 1,
        "new": 0.5,
    }


@pytest.mark.parametrize("models", [("old", "new"), ("new", "old")])
def test_any_model_may_hold_the_labels_of_a_pattern(models):
    rows = table_of()
    sources = {"old": rows, "new": rows.drop_columns([f"y_{name}" for name in NAMES])}
    report = pm.evaluate({n: sources[n] for n in models}, on="id", label="y_*", class_scores="p_*")
    assert report.counts("new") == pm.evaluate(rows, label="y_*", class_scores="p_*").counts("p_*")


@pytest.mark.parametrize("label", ["y_*", "flags"])
@pytest.mark.parametrize(
    "form",
    ["arrow", "arrows", "npz", "parquet.gz", "json", "pandas", "polars", "duckdb", "one use"],
)
def test_every_source_gives_its_schema(form, label):
    rows = table_of()[:100].append_column("flags", pa.array(Y[:100].tolist()))
    source = "rows"
    if form in ("arrow", "arrows"):
        with (pa.ipc.new_file if form == "arrow" else pa.ipc.new_stream)(
            source, rows.schema
        ) as out:
            out.write_table(rows)
    elif form == "npz":
        np.savez(source := "rows.npz", **rows.to_pydict())
    elif form == "parquet.gz":
        with pa.CompressedOutputStream(source, "gzip") as out:
            pq.write_table(rows, out)
    elif form == "json":
        Path(source).write_text(json.dumps({"run": 7, "rows": rows.to_pylist()}))
    elif form == "one use":
        streams = [rows.__arrow_c_stream__()]
        source = type("Stream", (), {"__arrow_c_stream__": lambda *_, **__: streams.pop()})()
    else:
        library = pytest.importorskip(form)
        source = rows.to_pandas() if form == "pandas" else library.from_arrow(rows)
    job = {"label": label, "class_scores": "p_*"}
    assert pm.evaluate(source, **job).counts("p_*") == pm.evaluate(rows, **job).counts("p_*")


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_the_work_on_names_grows_with_the_columns_and_no_faster(form, monkeypatch):
    rows = pa.table({"y": [0, 1]} | {f"p_{at}": [0.002] * 2 for at in range(500)})
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows.to_pylist())))
    pq.write_table(rows, "rows.parquet")
    pa.csv.write_csv(rows, "rows.csv")
    looked_at = []
    monkeypatch.setattr("pymetrics._io.columns.caseless", lambda n: looked_at.append(n) or n)
    assert pm.evaluate(f"rows.{form}", label="y", class_scores="p_*", curves=False).rows == 2
    assert 500 <= len(looked_at) < 50 * 500

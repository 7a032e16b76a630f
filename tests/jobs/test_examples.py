"""The rows that a model got most wrong, broke or fixed."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import pymetrics as pm
from jobs.samples import JOB_OF_EACH_TASK as JOBS
from jobs.samples import SECRET, rows_of_every_task, write_shards


@pytest.fixture
def rows(rng):
    return rows_of_every_task(rng)


def log_losses(rows, model):
    return -np.log(np.where(rows["y"], rows[model], 1 - rows[model].to_numpy()))


def test_the_worst_rows_have_the_highest_loss(rows, tmp_path):
    pyarrow.csv.write_csv(rows.drop_columns("found"), path := tmp_path / "rows.csv")
    found = pm.evaluate(
        path, **JOBS["binary"], weight="w", examples=7, show=["id", "text"]
    ).examples()
    is_counted = rows["w"].to_numpy() > 0
    worst = np.argsort(-log_losses(rows, "p") * is_counted)[:7]
    wrong = ((rows["p"].to_numpy() > 0.5) != rows["y"].to_numpy()) & is_counted
    assert found.to_pylist() == [
        {
            "score": "p", "kind": "worst", "count": wrong.sum(), "file": str(path), "row": at + 2,
            "label": str(rows["y"][at]).lower(), "prediction": rows["p"][at].as_py(),
            "id": str(at), "text": SECRET,
        }
        for at in worst.tolist()
    ]  # fmt: skip


@pytest.mark.parametrize("options", [{"weight": "w"}, {"ignore_label": 2}])
def test_a_missing_score_in_a_row_that_does_not_count_changes_no_order(options):
    scores = [-1, -2, -5, -3, -4, np.nan]
    rows = pa.table({"y": [1, 1, 1, 1, 1, 2], "z": scores, "w": [1, 1, 1, 1, 1, 0]})
    report = pm.evaluate(rows, label="y", scores="z", thresholds=[0], examples=2, **options)
    assert report.examples()["prediction"].to_pylist() == [-5, -4]


def test_broken_and_fixed_rows(rows):
    found = pm.evaluate(
        rows, **JOBS["binary"], baseline="q", examples=4, where="kind!=1"
    ).examples()
    new, old = ((rows[m].to_numpy() > 0.5) != rows["y"].to_numpy() for m in "pq")
    change, is_kept = log_losses(rows, "p") - log_losses(rows, "q"), rows["kind"].to_numpy() != 1
    for kind, flags, sign in (("broken", new & ~old, 1), ("fixed", old & ~new, -1)):
        some = found.filter(pa.compute.field("kind") == kind)
        expected = np.argsort(-sign * change * (flags & is_kept))[:4]
        assert some["row"].to_pylist() == (expected + 1).tolist()
        assert some["baseline"].to_pylist() == rows["q"].take(expected).to_pylist()
        assert {*some["count"].to_pylist()} == {(flags & is_kept).sum()}


@pytest.mark.parametrize("job", JOBS)
def test_any_sharding_or_merge_gives_the_same_rows(rows, job, tmp_path, rng):
    options = JOBS[job] | {"examples": 6, "show": [] if "query" in JOBS[job] else ["id"]}
    whole = pm.evaluate(rows, **options).examples().drop_columns(["file", "row"])
    assert len(whole) == 6
    shards = write_shards(rows.take(rng.permutation(900)), tmp_path, 4)
    merged = sum(pm.evaluate(rows[at : at + 300], **options) for at in (600, 0, 300))
    for report in (pm.evaluate(shards, **options), merged):
        assert report.examples().drop_columns(["file", "row"]) == whole


def test_the_rows_of_each_task(rows):
    def worst(job):
        return pm.evaluate(rows, **JOBS[job], examples=900, show="id").examples().to_pylist()

    guess, kind, p, r = (rows[name].to_numpy() for name in ("guess", "kind", "p", "r"))
    assert {int(row["id"]) for row in worst("classes")} == {*np.flatnonzero(guess != kind)}
    assert int(worst("regression")[0]["id"]) == np.abs(p - r).argmax()
    assert [row["prediction"] for row in worst("mean")] == sorted(rows["hit"].to_pylist())
    by_query = [row["prediction"] for row in worst("ranking")]
    assert by_query == sorted(by_query)
    assert np.mean(by_query) == pytest.approx(
        pm.evaluate(rows, **JOBS["ranking"]).counts("p")["ndcg@10"]
    )


def test_a_paired_row_is_named_in_its_models_file(rows, tmp_path):
    pyarrow.csv.write_csv(rows.select(["id", "p"]).take(np.arange(900)[::-1]), tmp_path / "p.csv")
    truth = rows.select(["id", "y", "text"])
    report = pm.evaluate(
        tmp_path / "p.csv", **JOBS["binary"], truth=truth, on="id", examples=1, show=["id", "text"]
    )
    [row] = report.examples().to_pylist()
    assert (Path(row["file"]).name, row["row"], row["text"]) == (
        "p.csv",
        901 - int(row["id"]),
        SECRET,
    )


def test_nested_values_are_shown_as_json(tmp_path):
    lines = (
        '{"v": 0, "doc": {"q": "2+2?"}, "tries": ["5", "3"]}\n{"v": 1, "doc": {}, "tries": []}\n'
    )
    (path := tmp_path / "log.jsonl").write_text(lines)
    [row] = pm.evaluate(path, values="v", examples=1, show=["doc", "tries"]).examples().to_pylist()
    assert (row["doc"], row["tries"]) == ('{"q": "2+2?"}', '["5", "3"]')


@pytest.mark.parametrize("job", JOBS)
def test_no_state_holds_them(rows, job):
    report = pm.evaluate(rows, **JOBS[job], examples=3, show="text")
    assert report.to_bytes() == pm.evaluate(rows, **JOBS[job]).to_bytes()
    pickled = pickle.dumps(report)
    assert b"secret" not in pickled
    with pytest.raises(ValueError, match="has no examples"):
        pickle.loads(pickled).examples()


@pytest.mark.parametrize("job", JOBS)
def test_shown_columns_stay_text_in_every_output(rows, job, tmp_path):
    report = pm.evaluate(rows, **JOBS[job], examples=3, show="text")
    report.write(page := tmp_path / "page.html")
    report.write(summary := tmp_path / "summary.md")
    assert str(report).count(r"=<b>secret</b>\x1b[31m") == 3
    assert summary.read_text("utf-8").count(r"| `=<b>secret</b>\x1b[31m` |") == 3
    for html in (page.read_text("utf-8"), report._repr_html_()):
        assert html.count(r"=&lt;b&gt;secret&lt;/b&gt;\x1b[31m") == 3


def test_the_text_counts_broken_and_fixed_rows_and_names_their_files(rows, tmp_path):
    shards = write_shards(rows, tmp_path, 2)
    report = pm.evaluate(shards, **JOBS["binary"], baseline="q", examples=2)
    lines = [line.split() for line in str(report).splitlines()]
    for row in report.examples().to_pylist():
        verb = {"broken": "broke", "fixed": "fixed"}[row["kind"]]
        assert f"Against q, p {verb} {row['count']} of 900 rows" in str(report)
        scores = (f"{row[name]:.4f}" for name in ("baseline", "prediction"))
        assert [Path(row["file"]).name, str(row["row"]), row["label"], *scores] in lines


def test_each_models_file_gives_its_own_shown_column():
    logs = {
        name: pa.table({"id": [0, 1], "hit": hits, "said": [f"{name}-0", f"{name}-1"]})
        for name, hits in (("a", [0, 1]), ("b", [1, 0]), ("c", [1, 1]))
    }
    report = pm.evaluate(logs, values="hit", on="id", baseline="c", examples=1, show=["id", "said"])
    of_a, of_b = report.examples().to_pylist()
    assert (of_a["id"], of_a["a: said"], of_a["c: said"]) == ("0", "a-0", "c-0")
    assert (of_b["id"], of_b["b: said"]) == ("1", "b-1")
    shown = {word for word in str(report).split() if word[1:] in ("-0", "-1")}
    assert shown == {"a-0", "c-0", "b-1", "c-1"}

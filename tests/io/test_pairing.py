"""Labels and models in several sources give the bits of the same rows in one table."""

import asyncio
import json
import re
import signal
import sys
import tempfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import pymetrics as pm
from pymetrics._io import typed
from pymetrics._io.chunk import Place
from pymetrics._io.pairing import joins, stored
from pymetrics._io.pairing.keys import key_column

pytestmark = pytest.mark.usefixtures("cases")

N = 600
rng = np.random.default_rng(0)
KIND = rng.integers(3, size=N)
ROWS = pa.table(
    {
        "id": rng.permutation(N) * 3,
        "y": rng.random(N) < 0.5,
        "kind": KIND,
        "v1": rng.random(N),
        "v2": rng.random(N),
        "guess": np.where(rng.random(N) < 0.7, KIND, 0),
        "chances": rng.random((N, 3)).tolist(),
        "w": rng.random(N),
        "city": rng.choice(np.array(["A", "B", None]), N),
        "shop": rng.integers(4, size=N),
    }
)


@pytest.fixture(params=["pyarrow", "duckdb", "on disk"])
def engine(request, monkeypatch):
    if request.param == "duckdb":
        pytest.importorskip("duckdb")
        monkeypatch.setattr(joins, "DUCKDB_ROWS", 0)
    if request.param == "on disk":
        monkeypatch.setattr(typed, "CHUNK_ROWS", 50)
        monkeypatch.setattr(stored, "MOST_HELD_BYTES", 1000)


def shuffled(table):
    return table.take(np.random.default_rng(1).permutation(len(table)))


def write(path, table):
    Path(path).parent.mkdir(exist_ok=True)
    if path.endswith(".jsonl"):
        Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in table.to_pylist()))
    elif path.endswith(".json"):
        Path(path).write_text(json.dumps(table.to_pydict()))
    else:
        (pyarrow.csv.write_csv if path.endswith(".csv") else pq.write_table)(table, path)
    return path


def results(report):
    return repr(report.table().to_pylist())


@pytest.mark.parametrize(
    ("of_truth", "of_scores"),
    [("csv", "parquet"), ("parquet", "jsonl"), ("jsonl", "csv"), ("json", "json"), (None, None)],
)
def test_the_truth_in_a_second_source(engine, of_truth, of_scores):
    truth = ROWS.select(["id", "y", "city"])
    scores = shuffled(ROWS.select(["id", "v1", "v2", "w", "shop"]))
    decoys = {"y": pa.repeat(True, N), "city": pa.repeat("elsewhere", N)}
    for name, column in decoys.items():
        scores = scores.append_column(name, column)
    if of_truth:
        truth, scores = write(f"y.{of_truth}", truth), write(f"p.{of_scores}", scores)
    else:
        truth, scores = truth.to_reader(), scores.to_reader()
    job = {"label": "y", "scores": "v2", "baseline": "v1", "weight": "w", "by": ["city", "shop"]}
    report = pm.evaluate(scores, truth=truth, on="id", **job)
    assert results(report) == results(pm.evaluate(ROWS, **job))
    assert len(report.files) == (2 if of_truth else 0)


@pytest.mark.parametrize("pairing", [{"on": ["shop", "id"]}, {"in_order": True}])
@pytest.mark.parametrize(
    ("option", "label", "column"),
    [("scores", "y", "v1"), ("predicted", "kind", "guess"), ("class_scores", "kind", "chances")],
)
def test_a_label_named_like_its_prediction(pairing, option, label, column):
    truth, other = (
        ROWS.select(["id", "shop", own]).rename_columns(["id", "shop", column])
        for own in (label, column)
    )
    other = shuffled(other) if "on" in pairing else other
    job = {option: column, "unit": "id"}
    report = pm.evaluate(other, truth=write("y.csv", truth), label=column, **pairing, **job)
    assert results(pm.from_bytes(report.to_bytes())) == results(
        pm.evaluate(ROWS, label=label, **job)
    )


@pytest.mark.parametrize("kind", ["pandas index", "polars", "duckdb", "stream", "generator"])
def test_looking_for_a_column_uses_up_no_table(kind):
    def converted(table):
        if kind == "pandas index":
            return table.to_pandas().set_index("id")
        if kind == "polars":
            return pytest.importorskip("polars").from_arrow(table).lazy()
        if kind == "duckdb":
            return pytest.importorskip("duckdb").from_arrow(table)
        if kind == "stream":
            return pa.RecordBatchReader.from_stream(table)
        return pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(100)))

    truth, scores = ROWS.select(["id", "y", "city"]), shuffled(ROWS).select(["id", "v1", "shop"])
    job = {"label": "y", "scores": "v1", "by": ["city", "shop"]}
    report = pm.evaluate(converted(scores), truth=converted(truth), on="id", **job)
    assert results(report) == results(pm.evaluate(ROWS, **job))


def test_the_label_and_a_key_in_the_names_of_folders():
    for path in ("y/y=1/day=1", "y/y=0/day=2"):
        Path(path).mkdir(parents=True)
        Path(path, "a.csv").write_text("id\n1\n2\n")
    scores = pa.table({"day": [2, 2, 1, 1], "id": [1, 2, 1, 2], "p": [0.1, 0.6, 0.4, 0.9]})
    report = pm.evaluate(scores, truth="y", on=["day", "id"], label="y", scores="p", by="day")
    assert (report.curve("p").roc_auc(), report.counts("p", {"day": 1}).tp[0]) == (0.75, 1)


def test_a_model_in_each_source():
    job = {"label": "y", "baseline": "v1", "by": "city", "thresholds": {"v2": [0.3]}}
    expected = pm.evaluate(ROWS, scores=["v1", "v2"], **job)
    first = write("a.jsonl", ROWS.select(["id", "v1", "y"]).rename_columns(["id", "p", "y"]))
    second = shuffled(ROWS).select(["id", "v2", "city"]).rename_columns(["id", "p", "city"])
    with_copy = second.append_column("y", shuffled(ROWS)["y"].cast("int8"))
    for own, truth in ((second, None), (write("b.csv", with_copy), None), (second, ROWS)):
        report = pm.evaluate({"v1": first, "v2": own}, truth=truth, on="id", scores="p", **job)
        assert results(report) == results(expected)
        assert repr(report.comparison().to_pylist()) == repr(expected.comparison().to_pylist())


def test_other_kinds_of_model_in_each_source():
    sources = {"a": ROWS.drop_columns("kind"), "b": shuffled(ROWS)}
    for option, column in (("class_scores", "chances"), ("predicted", "guess")):
        report = pm.evaluate(sources, on="id", label="kind", **{option: column})
        expected = pm.evaluate(ROWS, label="kind", **{option: column}).confusion(column)
        assert [report.confusion(model) for model in "ab"] == [expected] * 2
    means = pm.evaluate(sources, on="id", values="y").table().to_pydict()
    assert (means["score"], means["mean"]) == (["a", "b"], [np.mean(ROWS["y"])] * 2)
    assert pm.evaluate({"named": ROWS}, label="y", scores="v1").scores == ("named",)


def test_shards_keep_their_types(engine):
    """As float64, the float32 0.1 would exceed the threshold."""
    ids = np.arange(90)
    for at, (form, kind) in enumerate([("parquet", "f4"), ("csv", "f8"), ("parquet", "f2")]):
        scores = np.where(ids[at::3] < 30, 0.9, 0.1).astype(kind)
        write(f"p/{at}.{form}", pa.table({"id": ids[at::3], "p": scores}))
        own = ids[at * 30 :][:30]
        labels = pa.array(own % 2).cast(["bool", "string", "int8"][at])
        write(f"y/{at}.parquet", pa.table({"id": own.astype(["u2", "U2", "f8"][at]), "y": labels}))
    counts = pm.evaluate("p", truth="y", on="id", label="y", scores="p", thresholds=[0.1]).counts(
        "p"
    )
    assert (counts.tp[0], counts.fp[0], counts.fn[0], counts.tn[0]) == (15, 15, 30, 30)


def paired_keys(ours, theirs):
    truth = pa.table({"id": ours, "y": [1, 0]})
    scores = pa.table({"id": theirs, "p": [0.9, 0.1]}).take([1, 0])
    return pm.evaluate(scores, truth=truth, on="id", label="y", scores="p").curve("p").roc_auc()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([7, -8], ["7", "-8"]),
        ([7.0, 0.5], ["7", "0.5"]),
        (np.array([7, 0.1], "f4"), [7, 0.1]),
        (["007", "7"], ["007", "7"]),
        (np.array([2**64 - 1, 2**64 - 2], "u8"), [str(2**64 - 1), str(2**64 - 2)]),
        ([2**53 + 1, 2**53], [str(2**53 + 1), str(2**53)]),
        (["\u00e9", "e"], ["e\u0301", "e"]),
        ([date(2024, 1, 2), date(2024, 1, 3)], ["2024-01-02", "2024-01-03"]),
        (pa.array(["a", "b"]).dictionary_encode(), [b"a", b"b"]),
        (pa.array([b"\xff\0", b"\xfe\0"], pa.binary(2)), [b"\xff\0", b"\xfe\0"]),
    ],
)
def test_keys_that_pair(engine, ours, theirs):
    assert paired_keys(ours, theirs) == 1


@pytest.mark.parametrize("spelling", ["007", "+7", "7.0", "0x7", " 7"])
def test_keys_that_do_not_pair(spelling):
    with pytest.raises(ValueError, match=f"1 row has no partner.*'7'.*'{re.escape(spelling)}'"):
        paired_keys([7, 8], [spelling, "8"])


JOB = "p.csv --truth y.csv --on id --label y --score p"


@pytest.mark.parametrize(
    ("truth", "scores", "message"),
    [
        ("a b a", "b a", "y.csv, line 4: the key 'a' is also at y.csv, line 2. 1 key is repeated"),
        ("a b", "b a b", "p.csv, line 4: the key 'b' is also at p.csv, line 2"),
        ("a a b", "b a a", "y.csv, line 3: the key 'a'"),
        ("1 1", "1 1", "y.csv, line 3: the key 1"),
        ("a b", "a a", "p.csv, line 3: the key 'a'"),
        ("a a", "b a", "y.csv, line 3: the key 'a'"),
        ("1 2 3 4 " * 2, "1", r"4 keys are repeated: 1, 2, 3 and 1 more"),
        ("a b c", "c", "y.csv, line 2: 2 rows have no partner in p.csv: 'a', 'b'. Every 'id'"),
        ("a", "a b", "^pymetrics: error: p.csv, line 3: 1 row has no partner in y.csv: 'b'"),
        ("a b", "a c", "y.csv, line 3: 1 row .*'b'. p.csv, line 3: 1 row .*'c'"),
        ('a ""', "a b", "y.csv, line 3, column 'id': the key is missing"),
        ("1.0 2.0", "2 1", "The keys '1.0' and '1' look alike"),
        ("a", "", "p.csv: there are no rows"),
    ],
)
def test_bad_keys(engine, command, truth, scores, message):
    Path("y.csv").write_text("id,y\n" + "".join(f"{key},1\n" for key in truth.split()))
    Path("p.csv").write_text("id,p\n" + "".join(f"{key},0.5\n" for key in scores.split()))
    assert re.search(message, command.error(JOB))


def test_one_key_in_all_rows_is_not_joined_with_itself(engine, monkeypatch):
    monkeypatch.setattr(typed, "CHUNK_ROWS", 1 << 20)
    rows = pa.table({"id": np.arange(200_000) < 1, "y": np.ones(200_000), "p": np.ones(200_000)})
    with pytest.raises(ValueError, match="1 key is repeated"):
        pm.evaluate(shuffled(rows), truth=rows, on="id", label="y", scores="p")


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("side", "column", "value"), [("y", "y", 7), ("y", "w", -1), ("p", "y", None), ("p", "u", None)]
)
def test_a_bad_value_is_traced_to_its_own_file(command, form, side, column, value):
    tables = {
        "y": {"id": range(200), "y": [None] + [1] * 199, "w": [1] * 200},
        "p": {"id": range(200)[::-1], "y": [0.5] * 200, "u": [1] * 200},
    }
    tables[side][column][150] = value
    for name, columns in tables.items():
        write(f"{name}.{form}", pa.table(columns))
    job = f"p.{form} --truth y.{form} --on id --label y --score y --weight w --unit u"
    if (side, column) == ("p", "y"):
        [row] = json.loads(command(f"evaluate {job} --skip-missing --format json")[1])
        assert row["skipped"] == 2
        tables["y"]["y"][0] = 1
        write(f"y.{form}", pa.table(tables["y"]))
    else:
        job += " --skip-missing"
    where = {"csv": "line 152, column", "jsonl": "line 151, field", "parquet": "row 151, column"}
    assert f"error: {side}.{form}, {where[form]} '{column}'" in command.error(job)


def test_copies_of_the_label_must_agree(command):
    Path("a.csv").write_text("id,y,p\n1,1,0.5\n2,0,0.5\n")
    Path("b.csv").write_text("id,y,p\n2,1,0.5\n1,true,0.5\n")
    error = command.error("--model a=a.csv --model b=b.csv --on id --label y --score p")
    assert "b.csv, line 2, column 'y': the label is '1', but '0' at a.csv, line 3" in error


def test_a_ranker_that_finds_nothing():
    truth = pa.table({"q": [1], "item": [7], "y": [1]})
    job = {"truth": truth, "on": ["q", "item"], "query": "q", "label": "y", "scores": "p"}
    with pytest.warns(match="no key pairs"):
        report = pm.evaluate(pa.table({"q": [1], "item": [8], "p": [0.5]}), **job)
    assert report.table()["map"].to_pylist() == [0]
    with pytest.raises(ValueError, match="look alike"):
        pm.evaluate(pa.table({"q": [1], "item": ["7.0"], "p": [0.5]}), **job)


def test_a_class_named_like_its_column(command):
    job = "p.csv --truth y.csv --in-order --label spam --predicted guess"
    Path("p.csv").write_text("guess\nspam\nham\nham\n")
    Path("y.csv").write_text("spam\nspam\nham\nspam\n")
    assert command.rows(job)[0]["accuracy"] == 2 / 3
    Path("y.csv").write_text("spam\nyes\nspam\nno\n")
    assert "y.csv, line 3: this is a second header" in command.error(job)
    Path("y.csv").write_text("id,spam\n1,yes\nid,spam\n2,no\n")
    Path("p.csv").write_text("id,guess\n1,yes\nid,guess\n2,no\n")
    assert "y.csv, line 3: this is a second" in command.error(job.replace("in-order", "on id"))


def test_numbered_files_pair_by_position_only_in_a_clear_order(command):
    for folder, header in (("p", "p"), ("y", "y")):
        Path(folder).mkdir()
        for at in range(12):
            value = at / 12 if header == "p" else at // 6
            Path(f"{folder}/part-{at}.csv").write_text(f"{header}\n{value}\n")
    Path("y.csv").write_text("y\n" + "0\n" * 6 + "1\n" * 6)
    job, names = "--in-order --label y --score p", [f"p/part-{at}.csv" for at in range(12)]
    for source in ("p", " ".join(sorted(names))):
        error = command.error(f"{source} --truth y.csv {job}")
        assert re.search("would read .*part-11.csv before .*part-2.csv", error)
    for sources in (f"{' '.join(names)} --truth y.csv", "p --truth y"):
        assert command.rows(f"{sources} {job}")[0]["roc_auc"] == 1


def test_a_blank_line_keeps_its_position(command):
    Path("y.csv").write_text("y\n1\n\n0\n1\n\n")
    Path("p.csv").write_text("p\n0.9\n0.8\n0.1\n\n")
    job = "p.csv --truth y.csv --in-order --label y --score p"
    assert "y.csv has 4, p.csv has 3" in command.error(f"{job} --skip-missing")
    Path("p.csv").write_text('p\n0.9\n0.8\n""\n0.7\n')
    assert "p.csv, line 4, column 'p'" in command.error(job)
    [row] = json.loads(command(f"evaluate {job} --skip-missing --format json")[1])
    assert (row["tp"], row["fp"], row["skipped"]) == (2, 0, 2)
    Path("p.csv").write_text('p\n0.9\n0.8\n0.1\n""\n')
    [row] = json.loads(command(f"evaluate {job} --skip-missing --format json")[1])
    assert (row["tp"], row["tn"], row["skipped"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{p} --truth {y} --label rust --score rust", "either their key as on"),
        ("{p} --truth {y} --on part --in-order --label rust --score rust", "either their key"),
        ("{p} --on part --label rust --score p", "pair the rows of several sources"),
        ("{p} --truth-columns a,b --label a --score b", "needs truth"),
        ("{y} --truth {y} --on part --label rust --score Rust", "scored against itself"),
        ("--model a={y} --model b={p} --on part --label rust --score rust", "against itself"),
        ("{p} --truth {y} --on part --label rust --score rust --by rust", "could mean either"),
        (
            "{p} --truth {y} --on part --label rust --score rust --by city",
            "Nor is it in same_name_t",
        ),
        ("{p} --truth {y} --on id --label rust --score rust", "truth.csv: there is no column 'id'"),
        ("{p} --truth same.txt --in-order --label y --score rust", "--truth-columns"),
        ("--model a={p} --model b={p} --on part --label y --score rust", "no column 'y'"),
        ("--model a={p} --model a={y} --on part --label y --score rust", "given twice for 'a'"),
        ("--model a={p} --label y --score p --score q", "name one column"),
        ("--model a={p} --label y --score p --baseline q", "the models are"),
        ("{p} --truth {y} --on part --label rust --score rust --out {y} --force", "also an input"),
    ],
)
def test_misuses(command, line, message):
    assert message in command.error(line.format(y="same_name_truth.csv", p="same_name_scores.csv"))


def test_the_same_truth_does_not_merge_twice():
    job = {"truth": write("y.csv", ROWS.select(["id", "y"])), "on": "id", "label": "y"}
    first, second = (pm.evaluate(own, scores="v1", **job) for own in (ROWS, shuffled(ROWS)))
    with pytest.raises(ValueError, match=r"both reports read .*y\.csv"):
        first.merge(second)


def test_a_join_larger_than_memory_spills_and_leaves_nothing(monkeypatch, tmp_path):
    pytest.importorskip("duckdb")
    from pymetrics._io.sql import query

    @contextmanager
    def small_database(usual=query.temporary_database):
        with usual() as (duckdb, database, folder):
            database.execute("set memory_limit = '80MB'")
            yield duckdb, database, folder
            spilled.append(Path(folder, "spill").exists())

    spilled, temporary = [], tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(query, "temporary_database", small_database)
    monkeypatch.setattr(joins, "get_num_threads", lambda: 1)
    monkeypatch.setattr(stored, "MOST_HELD_BYTES", 1 << 20)
    ids = np.arange(3_000_000)
    rows = pa.table({"id": ids, "y": ids % 3 == 0, "p": (ids % 3 == 0).astype("f4")})
    job = {"on": "id", "label": "y", "scores": "p", "curves": False}
    counts = pm.evaluate(shuffled(rows), truth=rows, **job).counts("p")
    assert (counts.tp[0], counts.tn[0]) == (1_000_000, 2_000_000)
    assert (spilled, list(temporary.iterdir())) == ([True], [])


RANKING = {"on": ["q", "item"], "query": "q", "scores": "p"}


@pytest.mark.parametrize("key", ["q", "item"])
@pytest.mark.parametrize("spelling", ["a\u00a0b", "a b\u00a0", "\u200ba b", "a\u202fb", "a b "])
def test_an_unusual_space_does_not_pass_for_a_miss(key, spelling):
    keys = {"q": ["a b", "c"], "item": ["a b", "c"]}
    run = pa.table(keys | {key: [spelling, "c"], "p": [0.5, 0.5]})
    with pytest.raises(ValueError, match="look alike"):
        pm.evaluate(run, truth=pa.table(keys), **RANKING)


def test_a_ranking_with_keys_of_bytes(engine):
    run = pa.table({"q": [b"\xff"] * 2, "item": [b"\xfe", b"\xfd"], "p": [0.9, 0.1]})
    report = pm.evaluate(run, truth=run.select(["q", "item"])[1:], **RANKING)
    assert report.counts("p")["mrr"] == 0.5


def test_the_text_of_keys_may_pass_2_gib():
    """A join of that size is too slow for a test, so this checks the width of the offsets."""
    texts = pa.array(["a", "\u00e9"])
    for column in (texts[:1], texts, texts.dictionary_encode()):
        assert key_column(column, Place("", range(2)), "id").type == pa.large_string()


def test_a_truth_of_pairs_has_no_header_to_warn_of(command):
    Path("y.txt").write_text("".join(f"{name}1 {name}2\n" for name in "abcde"))
    Path("p.txt").write_text("".join(f"{name}1 {name}2 0.5\n" for name in "abcde"))
    job = "p.txt --columns a,b,s --truth y.txt --truth-columns a,b --on a,b --query a --score s"
    _, out, err = command(f"evaluate {job} --format json")
    assert (json.loads(out)[0]["mrr"], "header" in err) == (1, False)


@pytest.mark.parametrize("kind", ["String", "Categorical"])
def test_polars_lists_of_names(kind):
    pl = pytest.importorskip("polars")
    columns = {
        "id": [1, 2, 3],
        "tags": [["a"], ["b", "a"], []],
        "p": [[0.9, 0.2], [0.3, 0.8], None],
    }
    rows = pl.DataFrame(columns).cast({"tags": pl.List(getattr(pl, kind))})
    job = {"label": "tags", "class_scores": "p", "classes": ["a", "b"], "skip_missing": True}
    job |= {"by": "tags[0]"}
    expected = results(pm.evaluate(pa.table(columns), **job))
    assert results(pm.evaluate(rows, **job)) == expected
    assert results(pm.evaluate(rows.reverse(), truth=rows, on="id", **job)) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="asyncio has no signal handlers there")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_join_reaches_asyncio(monkeypatch, number):
    pytest.importorskip("duckdb")

    def signalled(*arguments, usual=joins._DuckDB.partners):
        signal.raise_signal(number)
        return usual(*arguments)

    async def host():
        handled = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(number, handled.set)
        assert paired_keys([1, 2], [1, 2]) == 1
        await asyncio.wait_for(handled.wait(), 10)

    monkeypatch.setattr(joins, "DUCKDB_ROWS", 0)
    monkeypatch.setattr(joins._DuckDB, "partners", signalled)
    asyncio.run(host())


@pytest.mark.parametrize(
    ("job", "advice"),
    [("--on id", "split all files alike"), ("--on q,id --query q", "split the files by query")],
)
def test_advice_when_a_join_runs_out_of_memory(command, monkeypatch, job, advice):
    pytest.importorskip("duckdb")

    def starved(self, database):
        database.execute("set memory_limit = '1MB'")
        database.execute("select list(range) from range(10000000)").fetchall()

    monkeypatch.setattr(joins, "DUCKDB_ROWS", 0)
    monkeypatch.setattr(joins._DuckDB, "__init__", starved)
    Path("a.csv").write_text("q,id,y,p\n1,1,1,0.5\n")
    assert advice in command.error(f"a.csv --truth a.csv --label y --score p {job}")


def test_a_copy_of_the_label_shows_rows_in_another_order(command):
    Path("y.csv").write_text("y\n1\n0\n1\n")
    job = "p.csv --truth y.csv --in-order --label y --score p"
    Path("p.csv").write_text("y,p\n1,0.9\n1,0.8\n0,0.1\n")
    assert re.search("p.csv, line 3, .* y.csv, line 3, .* another order", command.error(job))
    for header, copies in (("y", ["true", "", "1.0"]), ("renamed", "110")):
        Path("p.csv").write_text("{},p\n{},0.9\n{},0.1\n{},0.8\n".format(header, *copies))
        assert command.rows(job)[0]["roc_auc"] == 1


def test_a_slice_that_shows_late_in_the_truth():
    rows = [{"y": 1}] * 2000 + [{"y": 0, "city": "A"}]
    Path("y.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scores = pa.table({"p": [0.75] * len(rows)})
    report = pm.evaluate(scores, truth="y.jsonl", in_order=True, label="y", scores="p", by="city")
    assert report.counts("p", {"city": "A"}).fp[0] == 1

"""A text file in a query gives what it gives as a file, or the query is refused."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pymetrics as pm
from pymetrics._io import blocks
from pymetrics._io.columns import Wanted
from pymetrics._io.sql import result_of

duckdb = pytest.importorskip("duckdb")
pytestmark = pytest.mark.usefixtures("cases")

SCORES = "--label y --score p"
CODES = "y,g,p\n250.1,250.10,0.10\n250.10,250.1,0.90\n250.1,250.1,10.00\n"
CLASSES = "--label y --predicted g --classes 250.1,250.10"


def sql(query):
    return "--sql '" + query.replace("'", "'\"'\"'") + "'"


@pytest.mark.parametrize(
    "query",
    [
        "from 'a.csv' where p is not null",
        "from a.csv",
        "from 'a*.csv'",
        """from "READ_CSV" /* ( */ (['a.csv'], header=true, sample_size=-1, delim => ',')""",
        "from read_csv('a' || '.csv') -- ;",
        "from query('from read_csv(''a.csv'')')",
        "from query_table('a.csv')",
        "create view v as from 'a.csv'; from v;",
        "create table t as from 'a.csv'; from t",
        "create macro m(f) as table select y, p from read_csv(f); from m('a.csv')",
        "set variable f = 'a.csv'; from read_csv(getvariable('f'))",
        "copy (from 'a.csv') to 'b.parquet'; from 'b.parquet'",
        "select y, p from 'a.csv' where p > -1 order by p",
        "create view imports as from 'a.csv'; from imports",
        "(from 'a.csv' where y = 0) union all (from 'a.csv' where y = 1)",
        "with t as (select *, row_number() over () as n from 'a.csv') "
        "select y, fine as p from (pivot (select n, y, p, 'fine' as k from t) on k using max(p))",
        "from read_csv('a.csv', header = true, names = ['a', 'b', 'c']) t(y, p)",
        "from read_csv('a.csv', columns = {y: 'int', p: 'double', text: 'text'})",
    ],
)
def test_every_way_to_a_file_gives_its_rows(command, query):
    texts = ["fine"] * 500
    texts[50], texts[250] = "'tis the season", "just chillin'"
    rows = [f"{i % 2},{i * 37 % 101 / 101:.2f},{text}\n" for i, text in enumerate(texts)]
    Path("a.csv").write_text("y,p,text\n" + "".join(rows))
    [row] = command.rows(f"{sql(query)} {SCORES}")
    assert row["rows"] == 500
    assert [row] == command.rows(f"a.csv {SCORES}")


@pytest.mark.parametrize(
    "query",
    [
        "from system.main.read_csv('base.csv')",
        "from system.main.read_json('flat.jsonl')",
        "from read_json_objects('flat.jsonl')",
        "drop macro table read_csv; from read_csv('base.csv')",
        "create view v as from system.main.read_csv('base.csv'); from v",
        "create macro m() as table from system.main.read_csv('base.csv'); from m()",
        "from query('from system.main.read_' || 'csv(''base.csv'')')",
        "create table t as from 'base.csv' limit 0; copy t from 'base.csv'; from t",
        "set variable n = (select max(p) from system.main.read_csv('base.csv')); from 'base.csv'",
    ],
)
def test_duckdb_parses_no_text_file(command, query):
    assert "has DuckDB parse a text file" in command.error(f"{sql(query)} --label truth --score p")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("import database 'folder'; from t", "cannot use import"),
        ("from read_csv('base.csv', ignore_errors = true)", "cannot take 'ignore_errors'"),
        ("from read_csv('base.csv', delim = ';')", "its separator is ','"),
        ("from read_csv('base.csv', header = false)", "name the columns"),
        ("from read_csv('headless.csv', names = ['truth', 'p', 'q'])", "`names` has 3 names"),
        ("from 'cut.csv.gz'", "cut.csv.gz: the file is damaged or cut short"),
        ("from 'short.csv'", "short.csv, line 3: the header has 2 fields"),
        ("from 'headless.csv' t(truth, p)", "no line names a column"),
        ("from read_csv(['base.csv', 'join_labels.csv'])", "join_labels.csv: there is no column"),
        ("from 'absent.csv'", "absent.csv: no such file"),
        ("from 'twice.jsonl'", "this key twice"),
    ],
)
def test_refusals(command, query, cause):
    packed = gzip.compress(b"truth,p\n" + b"".join(b"1,0.%d\n" % i for i in range(50_000)))
    Path("cut.csv.gz").write_bytes(packed[: len(packed) // 2])
    duckdb.connect().execute("create table t as select 1 as truth; export database 'folder'")
    Path("short.csv").write_text("truth,p\n1,0.5\n0\n")
    Path("headless.csv").write_text("1,0.5\n0,0.2\n")
    Path("twice.jsonl").write_text('{"truth":1,"p":0.5,"p":0.1}\n{"truth":0,"p":0.5}\n')
    assert cause in command.error(f"{sql(query)} --label truth --score p")


@pytest.mark.parametrize(
    "query",
    [
        "from 'a.csv' where p > 0.05",
        "select a as y, b as g from 'b.csv'",
        "select #1 as y, #2 as g from 'b.csv'",
        "from 'b.csv' t(y, g)",
        "select a::varchar as y, b || '' as g from 'b.csv'",
        "create view v as select a as c, b as d from 'b.csv'; select c as y, d as g from v",
        "create table t as from 'a.csv'; from t",
        "select max(a) as y, max(b) as g from 'b.csv' group by p",
        "select c::text as y, cast(d as varchar) as g from (select a as c, b as d from 'b.csv')",
        "select format('{}', c) as y, d || '' as g from 'b.csv' t(c, d)",
        "select max(a)::varchar as y, concat(max(b)) as g from 'b.csv' group by p",
        "select c::varchar(9) as y, ([d]::varchar[])[1] as g from 'b.csv' t(c, d)",
        "select lower(c::varchar) as y, lower(d::varchar) as g from 'b.csv' t(c, d)",
        "create view v as select c::text as y, d::text as g from 'b.csv' t(c, d); from v",
    ],
)
def test_classes_keep_their_spelling(command, query):
    Path("a.csv").write_text(CODES)
    Path("b.csv").write_text(CODES.replace("y,g", "a,b"))
    rows = command.rows(f"{sql(query)} {CLASSES}")
    assert rows[0]["accuracy"] == 1 / 3
    assert rows == command.rows(f"a.csv {CLASSES}")


@pytest.mark.parametrize("alias", ["k", "other"])
@pytest.mark.parametrize(
    "values",
    [
        ["007", "8"],
        ["1.50", "2.50"],
        ["1.0", "2.5"],
        ["0.25", "0.00001"],
        ["12E3", "1"],
        ["+1", "2"],
        ["Yes", "No"],
        ["True", "FALSE"],
        ["true", "false"],
        ["NA", "1"],
        ["", "1.5"],
        ["2024-01-05", "2024-01-06"],
        ["01/02/2024", "03/02/2024"],
        ["2024-01-05T10:00", "2024-01-05 11:00:00"],
        ["2024-01-05 10:00:00", "2024-01-05 11:00:00"],
        ["2024-01-05T10:00:00+01:00", "2024-01-05T11:00:00Z"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["9007199254740993", "0.5"],
    ],
)
def test_slices_keep_their_spelling(command, values, alias):
    rows = "".join(f"{y},0.{y + 3}0,{value}\n" for value in values for y in (0, 1))
    Path("a.csv").write_text(f"y,p,k\n{rows}")
    Path("b.csv").write_text(f"y,p,{alias}\n{rows}")
    query = f"select y, p, {alias} as k from 'b.csv' where p > 0.1"
    assert command.rows(f"{sql(query)} {SCORES} --by k") == command.rows(f"a.csv {SCORES} --by k")


def test_other_columns_have_types(command):
    Path("a.csv").write_text(
        "y;p;cost;day;at;test\n1;0,90;9,50;2024-01-05;2024-01-05T09:00;True\n"
        "0;0,20;10,00;2024-02-05;2024-01-05T11:00;False\n1;0,10;NA;2024-02-06;2024-01-05T12:00;True\n"
    )

    def cells(rest):
        [row] = command.rows(f"{sql(rest)} {SCORES}")
        return row["tp"], row["tn"], row["fn"]

    assert cells("from 'a.csv' order by cost limit 1") == (1, 0, 0)
    Path("b.csv").write_text("y,p,cost\n1,0.9,9.5\n1,0.9,9.50\n0,0.2,10\n")
    assert cells("from 'b.csv' order by cost desc limit 1") == (0, 1, 0)
    assert cells("from 'b.csv' where cost = '9.50'") == (1, 0, 0)
    assert cells("from 'a.csv' where cost * 2 > 19.5") == (0, 1, 0)
    assert cells("from 'a.csv' where cost is null") == (0, 0, 1)
    assert cells("from 'a.csv' where month(day) = 2") == (0, 1, 1)
    assert cells("""from 'a.csv' where "at" > '2024-01-05 10:00'""") == (0, 1, 1)
    assert cells("from 'a.csv' where test") == (1, 0, 1)
    assert cells("select cost > 9.7 as y, p from 'a.csv' where cost > 0") == (0, 0, 1)
    query = "select y, p, round(cost) as cost from 'a.csv' where cost > 0"
    rows = command.rows(f"{sql(query)} {SCORES} --by cost")
    assert [row["slice_value"] for row in rows] == ["", "10"]


def test_a_spelling_that_cannot_be_kept_is_refused(command):
    Path("a.csv").write_text(CODES)
    Path("b.csv").write_text(CODES.replace("y,g", "a,b").replace("250.1,", "3.5,"))
    query = "from 'a.csv' where y > 250"
    assert "to keep their spelling: 'g', 'y'" in command.error(f"{sql(query)} {CLASSES}")
    query = "from 'a.csv' where y::double > 250"
    assert command.rows(f"{sql(query)} {CLASSES}")[0]["accuracy"] == 1 / 3
    query = "create table t as select a as y, b as g from 'b.csv'; from t"
    assert "use a view" in command.error(f"{sql(query)} {CLASSES}")
    query = "select c::varchar as y, d::varchar as g from 'b.csv' t(c, d) where c > 3"
    assert "to keep their spelling" in command.error(f"{sql(query)} {CLASSES}")
    query = "select printf('%g', c) as y, printf('%g', d) as g from 'b.csv' t(c, d)"
    assert "of type string" in command.error(f"{sql(query)} {CLASSES}")


@pytest.mark.parametrize(
    ("value", "expected"),
    [("c || ''", "1.50"), ("printf('%.1f', c)", "1.5"), ("round(c)::int::varchar", "2")],
)
def test_text_is_the_spelling_unless_the_query_rounds(command, value, expected):
    Path("a.csv").write_text("y,p,dose\n1,0.90,1.50\n")
    query = f"select y, p, {value} as k from 'a.csv' t(y, p, c) where p > 0.5"
    assert command.rows(f"{sql(query)} {SCORES} --by k")[1]["slice_value"] == expected


def test_json_dates_can_be_computed_with(command):
    rows = [{"y": 1, "p": 0.9, "t": f"2024-0{month}-05T10:00:00"} for month in (1, 2)]
    Path("a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    query = sql("from read_json('a.jsonl', records = true) where month(t) = 2")
    assert command.rows(f"{query} {SCORES}")[0]["rows"] == 1


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_files_of_a_glob_are_checked_for_copies(suffix):
    wanted = Wanted("y", ("p",), ("y",), frozenset(), frozenset())

    def count(rows):
        for name in ("copy", "copy (1)"):
            duckdb.sql(f"copy (select 1 as y, 0.9 as p limit {rows}) to '{name}.{suffix}'")
        with result_of(f"from 'copy*.{suffix}'", wanted) as relation:
            return len(relation.fetchall())

    assert count(0) == 0
    with pytest.raises(ValueError, match="the same file in two places"):
        count(1)


@pytest.mark.parametrize(
    ("left", "right"), [(["007", "7"], ["8", "7"]), (["1.10", "1.1"], ["1.2", "1.1"])]
)
def test_keys_pair_as_they_are_spelled(command, left, right):
    Path("a.csv").write_text("id,y\n{},0\n{},1\n".format(*left))
    Path("b.csv").write_text("id,p\n{},0.1\n{},0.9\n".format(*right))
    [row] = command.rows(f"""{sql("from 'a.csv' join 'b.csv' using (id)")} {SCORES}""")
    assert (row["rows"], row["tp"]) == (1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Scores of March\n\ny;p\n1;0,9\n\n0;0,2\n",
        "\ufeffY , P\r\n1 , 0.9\r\n0 , 0.2\r\n",
        "# y p\n1  0.9\n0  0.2\n",
        ",y,p,p\n0,1,0.9,0.9\n1,0,0.2,0.2\n",
        'y,p,note\n1,0.9,"two\nlines"\n0,0.2,#1\n',
        '{"rows": [{"y": 1, "p": 0.9}, {"y": 0, "p": 0.2}]}',
        '{"y": [1, 0], "p": [0.9, 0.2]}',
        '{"y": 1, "p": 0.9, "x": {}, "z": [1]}\n{"y": "0", "p": 0.2, "z": 2}\n',
        '{"y": 1, "p": 0.9, "x": {}, "z": []}\n{"y": 0, "p": 0.2}\n',
    ],
)
def test_layouts(command, text):
    Path("a.csv.gz").write_bytes(gzip.compress(text.encode()))
    [row] = command.rows(f"""{sql("from 'a.csv.gz'")} {SCORES}""")
    assert (row["tp"], row["tn"], row["rows"]) == (1, 1, 2)


def test_json_of_many_blocks_keeps_its_values(command, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1024)
    early = {"y": 0, "m": {"p": 0}, "k": "2024-01-05T10:00:00", "n": None}
    late = {"y": 1, "m": {"p": 0.75, "q": 1}, "k": "007", "n": 2}
    Path("a.jsonl").write_text("".join(json.dumps(r) + "\n" for r in [early] * 99 + [late] * 99))
    job = "--label y --score m.p --by k --by n"
    assert command.rows(f"""{sql("from 'a.jsonl'")} {job}""") == command.rows(f"a.jsonl {job}")


@pytest.mark.parametrize("values", [(True, 1), (1.0, "a"), (2**53 + 1, 0.5)])
def test_json_types_that_cannot_share_a_column_are_refused(command, values):
    for name, value in zip(("k1.jsonl", "k2.jsonl"), values, strict=True):
        Path(name).write_text(json.dumps({"y": 1, "p": 0.5, "k": value}) + "\n")
    query = sql("from 'k?.jsonl'")
    assert command.rows(f"{query} {SCORES}")[0]["rows"] == 2
    assert "one type" in command.error(f"{query} {SCORES} --by k")


def test_a_row_with_words_of_the_query_is_no_header(command):
    Path("a.csv").write_text("y,p,a,b,c\n1,0.9,x,x,x\n0,0.2,one,two,three\n")
    query = "select y, p, 1 as one, 2 as two, 3 as three from 'a.csv'"
    assert command.rows(f"{sql(query)} {SCORES}")[0]["rows"] == 2


def test_folders_give_their_keys_as_spelled(command):
    for code in ("007", "8"):
        Path(f"data/code={code}").mkdir(parents=True)
        Path(f"data/code={code}/a.csv").write_text(f"y,p\n1,0.{code}\n")
    job = f"{SCORES} --by code"
    assert command.rows(f"""{sql("from 'data/*/*.csv'")} {job}""") == command.rows(f"data {job}")


def test_a_second_pass(command):
    random = np.random.default_rng(0)
    scores = np.append(0.5 + random.random(60_000) * 1e-9, random.random(20_000))
    rows = "".join(f"{int(random.random() < 0.4)},{score!r}\n" for score in scores.tolist())
    Path("a.csv").write_text(f"y,p\n{rows}")
    assert command.rows(f"""{sql("from 'a.csv'")} {SCORES}""") == command.rows(f"a.csv {SCORES}")


JOINED = "from 'two_models_a.csv' join 'two_models_b.csv' using (part)"


@pytest.mark.parametrize(
    "query",
    [
        JOINED,
        f"with t as ({JOINED}) from t",
        f"with t as ({JOINED}) select rust, p from t",
        f"select t.rust, t.p + 0 as p from ({JOINED}) t",
    ],
)
def test_copies_of_a_name_must_agree(command, query):
    job = "--label rust --score p"
    assert "2 columns are named 'p'" in command.error(f"{sql(query)} {job}")
    Path("two_models_a.csv").write_text("part,rust,p\n1,1,0.9\n")
    Path("two_models_b.csv").write_text("part,p\n1,0.9\n")
    assert command.rows(f"{sql(query)} {job}")[0]["tp"] == 1


def test_copies_in_a_relation_must_agree():
    with duckdb.connect() as database, pytest.raises(ValueError, match="2 columns are named 'p'"):
        pm.evaluate(database.sql(JOINED), label="rust", scores="p")


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_numbered_column_is_no_copy(command, name):
    duckdb.sql(f"copy (select 1 as y, 0.9 as p, 0.1 as p_1) to '{name}'")
    for query in (f"from '{name}'", f"select y, p from '{name}'"):
        assert command.rows(f"{sql(query)} {SCORES}")[0]["tp"] == 1


@pytest.mark.parametrize(
    "source",
    [
        "'t/*.parquet'",
        "read_parquet(['t/a.parquet'], filename = true)",
        "query('from read_parquet(''t/a.parquet'')')",
        "'t/a.csv'",
    ],
)
def test_the_files_of_a_table_format_are_refused(command, source):
    Path("t").mkdir()
    for name in ("a.parquet", "a.csv"):
        duckdb.sql(f"copy (select 1 as y, 0.9 as p) to 't/{name}'")
    assert command.rows(f"{sql(f'from {source}')} {SCORES}")[0]["tp"] == 1
    Path("t/_delta_log").mkdir()
    assert "a Delta Lake table" in command.error(f"{sql(f'from {source}')} {SCORES}")


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_query_and_leaves_no_rows(number):
    Path("tmp").mkdir()
    query = (
        "set memory_limit = '100MB'; set threads = 1; "
        "select truth as y, random() as p from 'base.csv', range(2000000000) order by 2"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "pymetrics", "evaluate", "--sql", query, *SCORES.split()],
        env=os.environ | {"TMPDIR": os.path.abspath("tmp")},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        try:
            deadline = time.monotonic() + 60
            while not list(Path("tmp").glob("*/spill/*")):
                assert job.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            job.send_signal(number)
            errors = job.communicate(timeout=20)[1]
        finally:
            job.kill()
    assert (job.returncode, "Traceback" in errors) == (128 + number, False)
    assert not list(Path("tmp").iterdir())


@pytest.mark.parametrize("call", ["{}", "read_parquet({})", "parquet_scan([{}], filename = true)"])
def test_a_parquet_glob_names_the_files_that_it_does_in_a_job(command, call):
    for name, rows in {"day=1/a[1]": 1, "day=1/a1": 2, "_temporary/0/day=1/a": 4}.items():
        (path := Path("out", f"{name}.parquet")).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"y": [0, 1] * rows, "p": [0.2, 0.7] * rows}), path)
    query = "from " + call.format("'out/**/*.parquet'")
    rows = command.rows(f"{sql(query)} {SCORES} --by day")
    assert rows[0]["rows"] == 6
    assert rows == command.rows(f"'out/**/*.parquet' {SCORES} --by day")


@pytest.mark.parametrize(
    "query",
    [
        "create table t (y int, p double); copy t from '*.parquet'; from t",
        "select 1 as y, length(content) as p from read_text('*.csv')",
    ],
)
def test_duckdb_finds_no_files_by_itself(command, query):
    pq.write_table(pa.table({"y": [0, 1], "p": [0.2, 0.7]}), "a.parquet")
    assert "find or read files in another way" in command.error(f"{sql(query)} {SCORES}")


def test_days_are_in_utc_on_every_machine():
    Path("a.csv").write_text(
        "y,p,t\n" + "".join(f"1,0.5,2024-03-02T0{h}:00:00Z\n" for h in range(8))
    )
    query = "from 'a.csv' where t::date = '2024-03-02' and year(t) = 2024"
    job = [sys.executable, "-m", "pymetrics", "evaluate", "--sql", query, *SCORES.split()]
    elsewhere = os.environ | {"TZ": "America/New_York", "LC_ALL": "th_TH.UTF-8"}
    [row] = json.loads(subprocess.check_output([*job, "--format", "json"], env=elsewhere))
    assert row["rows"] == 8


def test_a_json_field_of_lists_of_text(command):
    for number, tags in enumerate([None, ["news", "2024-01-01"], [], None, ["sport"]]):
        row = {"y": number % 2, "p": 0.3, "tags": tags}
        Path(f"tags-{number}.jsonl").write_text(json.dumps(row) + "\n")
    Path("plain.csv").write_text("y,p,g\n0,0.3,\n1,0.3,news\n0,0.3,\n1,0.3,\n0,0.3,sport\n")
    job = f"""{sql("select y, p, tags[1] as g from 'tags-*.jsonl'")} {SCORES} --by g"""
    assert command.rows(job) == command.rows(f"{sql('from plain.csv')} {SCORES} --by g")

    Path("tags-5.jsonl").write_text('{"y": 0, "p": 0.3, "tags": "[news]"}\n')
    status, _, error = command(f"evaluate {job}")
    assert status == 1
    assert "tags-5.jsonl, field 'tags': it holds both lists and single values" in error

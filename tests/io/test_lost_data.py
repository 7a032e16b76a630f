"""No row is lost or counted twice, and no file is written over."""

import gzip
import os
import shutil
import subprocess
import sys
import time
import zipfile
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pymetrics as pm
from pymetrics.__main__ import main
from pymetrics._jobs.engine.scan import Pass

JOB = {"label": "y", "scores": "p"}
OPTIONS = ["--label", "y", "--score", "p"]
ROWS = "y,p\n0,0.1\n1,0.9\n"
TABLE = pa.table({"y": [0, 1], "p": [0.1, 0.9]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(ROWS)


def test_an_input_is_never_replaced():
    report = pm.evaluate("a.csv", **JOB)
    os.link("a.csv", "linked.csv")
    for write in (report.save, report.write):
        for path in ("a.csv", "./a.csv", "linked.csv"):
            with pytest.raises(ValueError, match="counted from this file"):
                write(path, force=True)
    assert main(["evaluate", "a.csv", *OPTIONS, "--out", "a.csv", "--force"]) == 1
    assert Path("a.csv").read_text() == ROWS


@pytest.mark.parametrize("option", ["--out", "--save"])
def test_a_forgotten_name_does_not_cost_the_first_shard(option, capsys):
    Path("b.csv").write_text(ROWS)
    assert main(["evaluate", *OPTIONS, option, "a.csv", "b.csv"]) == 1
    assert "a.csv: this file exists" in capsys.readouterr().err
    assert Path("a.csv").read_text() == ROWS
    assert main(["evaluate", *OPTIONS, "--force", option, "a.csv", "b.csv"]) == 0
    assert Path("a.csv").read_bytes() != ROWS.encode()


@pytest.mark.parametrize("name", ["out.csv", "out.json", "out.parquet", "out.html"])
def test_only_an_empty_file_or_our_own_output_is_replaced(name):
    report, path = pm.evaluate(TABLE, **JOB), Path(name)
    path.touch()
    report.write(path)
    report.write(path, min_precision=0.5)
    pq.write_table(TABLE.rename_columns(["score", "y"]), "theirs")
    for content in (
        Path("theirs").read_bytes(),
        b'"score","y"\n',
        b'[\n{"score": 1}]',
        b"<!DOCTYPE html>",
    ):
        path.write_bytes(content)
        with pytest.raises(FileExistsError, match="force=True"):
            report.write(path)
        assert path.read_bytes() == content


@pytest.mark.parametrize("change", ["replace", "cut", "append", "rewrite", "remove"])
def test_a_file_that_changes_while_it_is_read_is_refused(monkeypatch, change):
    count, before = Pass.count, os.stat("a.csv")

    def change_and_count(counted, batch):
        if change == "remove":
            os.remove("a.csv")
        else:
            name = "new" if change == "replace" else "a.csv"
            Path(name).write_text(
                {"cut": "y,p\n", "append": ROWS + "1,1\n"}.get(change, ROWS[::-1])
            )
            os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
            os.replace(name, "a.csv")
        count(counted, batch)

    time.sleep(0.02)  # a file's times move in ticks
    monkeypatch.setattr(Pass, "count", change_and_count)
    with pytest.raises(ValueError, match=r"a\.csv: the file changed while it was read"):
        pm.evaluate("a.csv", **JOB)


@pytest.mark.parametrize(
    "name", ["backup/a.csv", "a (1).csv", "Copy of a.csv", "a.csv.bak", "a.csv~", "backup/A.txt"]
)
def test_a_copy_within_one_run_is_refused(name):
    os.mkdir("backup")
    shutil.copy("a.csv", name)
    with pytest.raises(ValueError, match="the same file in two places"):
        pm.evaluate(".", **JOB)
    with pytest.raises(ValueError, match="the same file in two places"):
        pm.evaluate("a.csv", **JOB) + pm.evaluate(name, **JOB)


def test_states_without_files_cannot_be_merged_twice(capsys):
    for name, rows in (("a.pym", TABLE), ("copy.pym", TABLE), ("b.pym", TABLE[1:])):
        pm.evaluate(rows, **JOB).save(name)
    assert main(["merge", "a.pym", "copy.pym"]) == 1
    assert main(["merge", "a.pym", "b.pym", "--save", "total.pym"]) == 0
    for part in ("a.pym", "b.pym", "total.pym"):
        assert main(["merge", "total.pym", part]) == main(["merge", part, "total.pym"]) == 1
        assert "already holds it" in capsys.readouterr().err
    running_total = ["merge", "a.pym", "b.pym", "--save", "a.pym"]
    assert (main(running_total), main(running_total), pm.load("a.pym").rows) == (0, 1, 3)


@pytest.mark.parametrize("from_files", [True, False])
def test_a_merge_replaces_only_a_state_whose_rows_it_holds(from_files, capsys):
    for day in "123":
        Path(f"{day}.csv").write_text(f"y,p\n1,0.{day}\n")
        source = f"{day}.csv" if from_files else pa.table({"y": [1], "p": [int(day) / 10]})
        pm.evaluate(source, **JOB).save(day)
    first = Path("1").read_bytes()
    assert main(["merge", "--save", "1", "2", "3"]) == 1
    assert "holds rows that the merged one lacks" in capsys.readouterr().err
    assert Path("1").read_bytes() == first
    for states, status in (("12", 0), ("123", 0), ("23", 1)):
        assert main(["merge", *states, "--save", "total"]) == status
    assert pm.load("total").rows == 3
    assert main(["merge", "--save", "1", "2", "3", "--force"]) == 0


def test_a_copy_is_found_in_a_merge_as_in_one_run():
    for name in ("day.csv", "export.csv", "day (1).csv"):
        Path(name).write_text(ROWS + "1,0.5\n" * 1000)
    day, export, copy = (pm.evaluate(f"{n}.csv", **JOB) for n in ("day", "export", "day (1)"))
    with pytest.warns(pm.MetricsWarning, match="hold the same bytes"):
        total = export + pm.from_bytes(day.to_bytes())
    with pytest.raises(ValueError, match="the same file in two places"):
        total.merge(copy)


def test_one_data_set_in_two_formats_is_found_in_a_merge():
    pq.write_table(TABLE, "a.parquet")
    with pytest.raises(ValueError, match="the same rows in two formats"):
        pm.evaluate("a.csv", **JOB) + pm.evaluate("a.parquet", **JOB)


def test_equal_members_of_an_archive_are_told_apart_by_their_names():
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name in ("1.csv", "2.csv"):
            archive.writestr(name, ROWS)
    assert pm.evaluate(f"zip://*.csv::file://{os.path.abspath('all.zip')}", **JOB).rows == 4


def test_shards_that_are_only_alike_all_count():
    long = ROWS + "1,0.5\n" * 30_000
    for day, middle in (("monday", "0,0.5\n"), ("tuesday", "1,0.5\n")):
        os.mkdir(day)
        Path(day, "empty.csv").write_text("y,p\n")
        Path(day, "long.csv").write_text(long + middle + long[4:])
    shutil.copy("a.csv", "b.csv")
    assert pm.evaluate(".", **JOB).rows == 4 + 2 * 60_005
    shutil.copy("monday/long.csv", "other.csv")
    with pytest.warns(pm.MetricsWarning, match="hold the same bytes"):
        assert pm.evaluate(["monday", "other.csv"], **JOB).rows == 2 * 60_005


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/x", "metadata/v1.metadata.json"])
@pytest.mark.parametrize(
    "source", ["t", "t/day=1", "t/d*", "t/*/*.parquet", "t/day=1/a.parquet", "link"]
)
def test_a_table_with_a_log_is_refused_however_it_is_reached(log, source):
    for path in (Path("t", log), Path("t/day=1/a.parquet")):
        path.parent.mkdir(parents=True)
        pq.write_table(TABLE, path)
    os.symlink("t/day=1", "link")
    with pytest.raises(ValueError, match="may hold deleted rows"):
        pm.evaluate(source, **JOB)


def in_arrow(new_writer, batches=1):
    sink = pa.BufferOutputStream()
    with new_writer(sink, TABLE.schema) as writer:
        for _ in range(batches):
            writer.write(TABLE)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arrow_streams_are_read_to_the_end_of_the_file(pack):
    stream = in_arrow(pa.ipc.new_stream)
    Path("a").write_bytes(pack(stream * 3))
    assert pm.evaluate("a", **JOB).rows == 6
    for damaged in (
        stream[:-8],
        stream[:-8] + stream,
        stream + stream[:3],
        stream + b"trailing text",
    ):
        Path("a").write_bytes(pack(damaged))
        with pytest.raises(ValueError, match="a: the file is damaged or cut short"):
            pm.evaluate("a", **JOB)


def test_files_with_a_footer_that_were_joined_are_refused():
    pq.write_table(TABLE, "a")
    for whole in (Path("a").read_bytes(), in_arrow(pa.ipc.new_file)):
        Path("a").write_bytes(whole * 2)
        with pytest.raises(ValueError, match="several files joined"):
            pm.evaluate("a", **JOB)
    for batches in (0, 3):
        Path("a").write_bytes(whole + in_arrow(pa.ipc.new_file, batches))
        with pytest.raises(ValueError, match="several files joined"):
            pm.evaluate("a", **JOB)


@pytest.mark.parametrize("text", [str(2**53 + 1), f"-{2**60 + 1}", f"{2**60 + 1}.0"])
def test_integer_scores_are_never_rounded(text):
    Path("a.csv").write_text(f"y,p\n0,{2**60}.0\n0,1e300\n1,{text}\n")
    for source in (
        "a.csv",
        *(
            pa.table({"y": [0, 0, 1], "p": list(map(kind, ["1", "2", text]))})
            for kind in (str, Decimal)
        ),
    ):
        with pytest.raises(ValueError, match=r"(line 4|row 3), column 'p': .* beyond 2\*\*53"):
            pm.evaluate(source, **JOB)
    Path("a.csv").write_text(f"y,p,w\n1,0.9,{2**60 + 1}\n")
    assert pm.evaluate("a.csv", **JOB, weight="w").counts("p").tp == 2**60


def test_a_mistyped_ignore_label_is_named():
    rows = pa.table({"y": ["spam", "ham", "unsure"], "p": [0.9, 0.1, 0.95]})
    with pytest.warns(pm.MetricsWarning, match="no row of 'y' has the ignored label 'unsrue'"):
        pm.evaluate(rows, **JOB, positive_label="spam", ignore_label="unsrue")
    for quiet in (rows, rows[:2]):
        assert pm.evaluate(quiet, **JOB, positive_label="spam", ignore_label="unsure").rows == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on a file's size")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_output_that_is_cut_short_fails(form, unbuffered):
    import resource

    with open("out", "wb") as out:
        done = subprocess.run(
            [sys.executable, "-m", "pymetrics", "evaluate", "a.csv", *OPTIONS, "--format", form],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        )
    assert (done.returncode, done.stderr) == (
        1,
        b"pymetrics: error: standard output: File too large\n",
    )


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("top", ["", "y,prob\n"])
def test_rows_above_the_header_are_no_title(tmp_path, separator, top):
    path, rows = tmp_path / "shuffled.txt", "1,0.9\n0,0.2\n"
    path.write_text((top + rows + "y,p\n" + rows).replace(",", separator))
    with pytest.raises(ValueError, match=f"line {1 + bool(top)}: this looks like a row, but the"):
        pm.evaluate(path, label="y", scores="p")
    path.write_text(("seed,42\n# 1,2\ny,p\n" + rows).replace(",", separator))
    assert pm.evaluate(path, label="y", scores="p").rows == 2


def test_empty_shards_of_one_name_merge(tmp_path):
    for folder, row in {"a": "1,0.9", "b": "0,0.2"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part-0.csv").write_text(f"y,p\n{row}\n")
        (tmp_path / folder / "part-1.csv").write_text("y,p\n")
    a, b = (pm.evaluate(tmp_path / folder, label="y", scores="p") for folder in "ab")
    assert (pm.from_bytes(a.to_bytes()) + b).rows == 2


@pytest.mark.parametrize(
    "text",
    [
        "1,0.9,a\ny,p,note\n1,0.7,\n0,0.1,c\n",
        "1,0.9,a3f\ny,p,id\n1,0.7,123\n0,0.1,c9d\n",
        "1;0,9\ny;p\n1;1\n0;0,1\n",
        "ham,0.1\ny,p\nspam,0.9\n",
        "0,0.1\n1,0.9\ny,p\n",
    ],
)
def test_a_row_above_the_header_is_known_by_the_wanted_columns(tmp_path, text):
    (path := tmp_path / "rows.csv").write_text(text)
    with pytest.raises(ValueError, match="line 1: this looks like a row"):
        pm.evaluate(path, label="y", scores="p")


def test_a_title_as_wide_as_rows_of_words_is_a_title(tmp_path):
    (path := tmp_path / "rows.csv").write_text("Run,seven\ny,p\nspam,0.9\nham,0.1\n")
    assert pm.evaluate(path, label="y", scores="p", positive_label="spam").rows == 2
    path.write_text("Model results\ny p\ncat cat\ndog dog\n")
    assert pm.evaluate(path, label="y", predicted="p").rows == 2
    for text in ("dog cat\ny p\ncat cat\ndog dog\n", "cat dog\ndog ant\ny p\nzebra zebra\n"):
        path.write_text(text)
        with pytest.raises(ValueError, match="line 1: this looks like a row"):
            pm.evaluate(path, label="y", predicted="p")

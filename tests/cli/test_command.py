import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pymetrics as pm
from pymetrics.__main__ import main

ROWS = "y,p,k\n1,0.875,a\n0,0.75,a\n1,0.625,b\n1,0.5,b\n0,0.375,b\n0,0.25,c\n"
JOB = "evaluate rows.csv --label y --score p"
COMMAND = [sys.executable, "-m", "pymetrics"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs terminals and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(ROWS)


@pytest.fixture
def run(capsys):
    def run_line(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run_line


def test_table(run):
    status, out, err = run(f"{JOB} --by k --min-precision 0.75")
    assert (status, err) == (0, "")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (
        "p all rows 6 0.5 2 1 1 2 0.6667 0.6667 0.6667 0.7778 0.8056 0.375 0.7500 1.0000 4" in lines
    )
    assert "k=c 1 0.5 0 0 0 1 - - - - - - - - -" in lines


def test_an_area_that_is_only_bounded_shows_as_a_range(run):
    assert "0.4444-0.8889" in run(f"{JOB} --no-curves")[1]


def test_options_reach_the_job(run):
    flags = "--by k,y --by k --thresholds -1,0.5 --inclusive --exact --positive-label 0 --weight p"
    status, out, _ = run(f"{JOB} {flags} --ignore-label 9 --format json --save state --out t.json")
    expected = pm.evaluate(
        "rows.csv", label="y", scores="p", weight="p", by=[("k", "y"), "k"], thresholds=[-1, 0.5],
        inclusive=True, max_points=None, positive_label="0", ignore_label="9",
    )  # fmt: skip
    assert status == 0
    assert Path("state").read_bytes() == expected.to_bytes()
    assert out == Path("t.json").read_text()
    assert [row["tp"] for row in json.loads(out)] == expected.table()["tp"].to_pylist()


def test_merge(run):
    Path("more.csv").write_text("y,p\n1,0.125\n")
    run(f"{JOB} --save one")
    run("evaluate more.csv --label y --score p --save two")
    whole = run("evaluate rows.csv more.csv --label y --score p --format csv")
    assert run("merge one two --format csv --save one") == whole
    status, _, err = run("merge one two")
    assert status == 1
    assert "two: both reports read" in err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "COMMAND"),
        (f"{JOB} --thresholds high", 2, "not a list like 0.1,0.5"),
        (f"{JOB} --exact --no-curves", 2, "not allowed with"),
        (f"{JOB} --out a.html --out a.csv", 2, "only once"),
        (f"{JOB} --by town", 1, "no column 'town'; the columns are 'y', 'p', 'k'"),
        (f"{JOB} --positive-label spam --max-points 0", 1, "max_points"),
        ("evaluate none.csv --label y --score p", 1, "none.csv: no such file"),
        ("merge rows.csv", 1, "rows.csv: this is not a saved pymetrics state"),
        ("merge none", 1, "none: No such file"),
        # With a column that does not exist, to show that these come before any reading.
        (f"{JOB} --by town --out none/a.html", 1, "none/a.html: cannot write"),
        (f"{JOB} --by town --save .", 1, "this is a folder"),
        (f"{JOB} --by town --out a.pdf", 1, "must end in"),
        (f"{JOB} --by town --out rows.csv", 1, "also an input"),
        (f"{JOB} --by town --save ./rows.csv", 1, "also an input"),
        (f"{JOB} --by town --save a.csv --out a.csv", 1, "also --save"),
        (f"{JOB} --by town --min-precision 90", 1, "between 0 and 1"),
    ],
)
def test_mistakes(run, line, status, message):
    found, out, err = run(line)
    assert (found, out) == (status, "")
    assert message in err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"rows.csv": ROWS}


def test_a_short_row_that_is_not_utf8(run):
    Path("rows.csv").write_text(ROWS + "Gr\xfc\xdfe\n", "latin-1")
    status, _, err = run(JOB)
    assert status == 1
    assert err.startswith("pymetrics: error: rows.csv, line 8: the header has 3 fields")


def test_text_cannot_drive_the_terminal(run):
    Path("rows.csv").write_text("y,p,k\n1,1,\x1b[2J[red]:smile:\u202e\n", "utf-8")
    assert r"k=\x1b[2J[red]:smile:\u202e" in run(f"{JOB} --by k")[1]
    assert r"\x1b[2J" in run("evaluate \x1b[2J --label y --score p")[2]


def test_without_the_extra():
    script = "import sys; sys.modules['pyarrow'] = None; import pymetrics.__main__ as m; "
    script += "import pymetrics as pm; pm.evaluate, pm.Report; sys.exit(m.main())"
    done = subprocess.run([sys.executable, "-c", script, *JOB.split()], capture_output=True)
    assert done.returncode == 1
    assert done.stderr.count(b"\n") == 1
    assert b"'files' extra" in done.stderr


@posix_only
def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        [*COMMAND, *JOB.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


@posix_only
def test_progress_on_a_terminal_and_ctrl_c():
    Path("rows.csv").write_text(ROWS + "1,0.5,a\n" * 300_000)
    for number in range(2000):
        os.link("rows.csv", f"{number}.csv")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "evaluate", ".", "--label", "y", "--score", "p", "--save", "state"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"rows/s" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(screen, 4096)
        assert process.stdout.read() == b""
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert not Path("state").exists()


def test_version(run):
    assert run("--version") == (0, f"pymetrics {pm.__version__}\n", "")


def test_no_line_grows_with_a_value(run):
    Path("rows.csv").write_text(ROWS + f"1,0.5,{'x' * 5000}\n")
    out = run(f"{JOB} --by k")[1]
    assert f"k={'x' * 37}...{'x' * 20} " in out
    assert max(map(len, out.splitlines())) < 160

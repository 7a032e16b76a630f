"""CSV as people save it: the clean file's result, or a message that names the cause."""

import bz2
import csv as csv_module
import gzip
import threading

import numpy as np
import pytest

import pymetrics as pm
from pymetrics._io import blocks
from pymetrics._io.csv import raw as csv_bytes
from pymetrics._io.csv import reader as csv

CLEAN = "y,p,w,city\n1,0.75,2,NA\n0,0.5,1.5,007\n1,0.25,1,007\n0,0.625,1,\n"
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def evaluate(tmp_path):
    def run(content, name="rows.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pm.evaluate(
            path, **{"label": "y", "scores": "p", "weight": "w", "by": "city"} | options
        )

    return run


def summary(report):
    columns = ["slice_value", "rows", "tp", "fp", "fn", "tn"]
    return [tuple(row.values()) for row in report.table().select(columns).to_pylist()]


EXPECTED = [
    ("", 4, 2, 1, 1, 1.5),
    ("007", 2, 0, 0, 1, 1.5),
    ("NA", 1, 2, 0, 0, 0),
    (None, 1, 0, 1, 0, 0),
]


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
    ),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", ", "),
    "spaces around": CLEAN.replace(",", " , "),
    "spaces before quotes": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n  \n,\n , , , \n"),
    "title": 'Results, "final\nsep=,\n\ny and p\n' + CLEAN,
    "JSON as a title": '{"model": "a"}\n' + CLEAN,
    "other case": "\n".join([" Y,P ,W,City", *ROWS]),
    "numpy header": "# " + CLEAN,
    "words": CLEAN.replace("\n1,", "\ntrue,").replace("\n0,", "\nFALSE,"),
    "float labels": CLEAN.replace("\n1,", "\n1.0,").replace("\n0,", "\n0.000e+00,"),
    "exponents": CLEAN.replace("0.75", "7.5E-01").replace("0.25", "+.25"),
    "minus sign": CLEAN.replace("0.25", "\u22120.25"),
    "more columns": each_line(lambda line: f'x,{line},"two\nlines, ""quoted""",'),
    "other column not UTF-8": each_line(lambda line: line + ",é").encode("latin-1"),
    "runs of spaces": each_line(
        lambda line: "  " + line.replace(",", "   ") + '"" ' * (line[-1] == ",")
    ),
    "a title above spaces": "y and p by w city\n\n# "
    + each_line(lambda line: line.replace(",", " ") + '""' * (line[-1] == ",")),
    "aligned with tabs": 'y\tp\tw\tcity\n1\t\t0.75\t2\tNA\n0 0.5 1.5 007\n1 .25 1 007\n0 .625 1 ""',
    "a column twice": each_line(lambda line: f"{line},{line.split(',')[1]}"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_same_result_as_the_clean_file(evaluate, content):
    assert summary(evaluate(content)) == EXPECTED


REFUSED = {
    "empty score": (CLEAN + "1,,1,NA\n", r"rows.csv, line 6, column 'p': the value is empty"),
    "empty label": (CLEAN + ",0.5,1,NA\n", r"line 6, column 'y': the value is missing"),
    "text score": (CLEAN + "1,NA,1,NA\n", r"line 6, column 'p': 'NA' is not a number"),
    "NaN score": (CLEAN + "1,nan,1,NA\n", r"line 6, column 'p': .*finite.*nan"),
    "negative weight": (CLEAN + "1,0.5,-1,NA\n", r"line 6, column 'w': .*-1"),
    "other label": (CLEAN + "yes,0.5,1,NA\n", r"line 6, column 'y': .*'yes'.*--positive-label"),
    "soft label": (CLEAN + "0.9,0.5,1,NA\n", r"line 6, column 'y': .*'0.9'"),
    "totals": (CLEAN + "Total,2.125,5.5,\n", r"line 6: this is a totals row"),
    "totals that look like data": (
        "id,y,p,w,city\na,1,0.5,1,X\nb,0,0.25,1,X\nTOTAL,1,0.75,2,\n\n",
        r"line 4: this is a totals row",
    ),
    "header again": (CLEAN + CLEAN, r"line 6, column 'p': 'p' is not a number"),
    "values only in another column": (
        "id,y,p,w,city\na,1,0.5,1,X\nb,,,,\n",
        r"line 3, column 'p': the value is empty",
    ),
    "short row": (CLEAN + "\n1,0.5\n", r"line 7: the header has 4 fields, but this row has 2"),
    "missing column": (
        "Title\n" + CLEAN.replace("y,p", "y,prob"),
        r"no column 'p'; the columns are 'y', 'prob', 'w', 'city'",
    ),
    "twice the column": (
        "y,p,p,w,city\n1,0,1,1,X\n",
        r"line 2: 2 columns are named 'p'.*'0' and '1'",
    ),
    "stray quote": (CLEAN.replace("NA", '"NA'), r"line 2: a quote opens here"),
    "two stray quotes": (
        CLEAN.replace("NA", '"NA').replace("1,007", '1,007"'),
        r"line 2: a quote opens here",
    ),
    "a lost quote that joins two rows": (
        'y,city,p,w\n1,"X, Z,0.5,1\n0,"Y",0.25,1\n',
        r"line 2: a quote opens here",
    ),
    "a quote in indented text": (
        '  y p w city\n  1 .9 1 "b \n  0 .2 1 c \n',
        "line 2: a quote opens",
    ),
    "cut inside a quote": (CLEAN + '1,0.5,1,"New', "line 6: a quote opens here"),
    "thousands": (CLEAN + '1,0.5,"2,500.5",X\n', r"line 6, column 'w': .*thousands separators"),
    "both decimal marks": ("y;p;w;city\n1;0,5;1.234;X\n", r"'0,5' has a comma.*'1.234'"),
    "comma of either meaning": (
        "y\tp\tw\tcity\n1\t3\t1,234\tX\n",
        r"line 2, column 'w': '1,234' could have a decimal comma or a thousands",
    ),
    "UTF-16": (CLEAN.encode("utf-16"), r"save it as UTF-8"),
    "Latin-1": ((CLEAN + "1,0,1,Köln\n").encode("latin-1"), r"line 6, column 'city': .*UTF-8"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], r"rows.csv: the file is damaged or cut"),
    "workbook": (b"PK\x03\x04" + bytes(30), r"damaged or cut short.*zip"),
    "no bytes": ("", r"rows.csv: the file is empty"),
    "only a header": (HEADER, r"rows.csv: there are no rows"),
    "only blank rows": (HEADER + "\n\n,,,\n", r"rows.csv: there are no rows"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_refused_with_the_cause(evaluate, content, message):
    with pytest.raises(ValueError, match=message):
        evaluate(content)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 256)
    monkeypatch.setattr(csv, "SEARCHED_BYTES", 64)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(10))
def test_error_names_the_line_among_blank_and_multiline_rows(evaluate, seed):
    rng = np.random.default_rng(seed)
    kinds = ["1,0.5,1,X\n", '0,0.5,1,"two\nlines"\n', "\n", ",,,\n", " \n", ",\n"]
    before = f"Title\n\n{HEADER}\n" + "".join(rng.choice(kinds, 200))
    line = before.count("\n") + 1
    with pytest.raises(ValueError, match=f"line {line}, column 'w'"):
        evaluate(before + "1,0.5,-1,X\n" + "".join(rng.choice(kinds, 50)))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.filterwarnings("ignore:some slices look like one value")
def test_types_do_not_depend_on_the_first_rows(evaluate):
    report = evaluate(f"{HEADER}\n" + "0,0,1,7\n" * 500 + "1,0.75,0.5,007\n")
    assert summary(report) == [
        ("", 501, 0.5, 0, 0, 500),
        ("007", 1, 0.5, 0, 0, 0),
        ("7", 500, 0, 0, 0, 500),
    ]


@pytest.mark.usefixtures("small_blocks")
def test_decimal_marks_are_judged_over_the_whole_file(evaluate):
    start = "y\tp\tw\tcity\n1\t1\t1,250\tX\n" + "0\t0\t1\tX\n" * 200
    assert evaluate(start + "0\t0,5\t1\tX\n").counts("p").tp[0] == 1.25
    with pytest.raises(ValueError, match="use one decimal mark"):
        evaluate(start + "0\t0.5\t1\tX\n")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("bad_row", ["1,x,1,X\n", "1,0.5,-1,X\n", "1,0.5\n"])
def test_a_refused_file_leaves_no_thread_behind(tmp_path, bad_row, files):
    for number in range(files):
        (tmp_path / f"{number}.csv").write_text(CLEAN + bad_row + f"1,0.5,1,{number}\n" * 500)
    with pytest.raises(ValueError) as kept:
        pm.evaluate(tmp_path, label="y", scores="p", weight="w")
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("pymetrics")]
    assert "0.csv" in str(kept.value)


def test_scores_keep_every_digit(evaluate):
    scores = np.random.default_rng(0).random(200).tolist()
    report = evaluate(f"{HEADER}\n" + "".join(f"1,{score!r},1,X\n" for score in scores))
    assert report.curve("p").thresholds[1:].tolist() == sorted(scores)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("start", ["", "\ufeff\n", HEADER + "\n"])
def test_names_for_a_file_without_a_header(evaluate, start, separator):
    content = (start + "\n".join(ROWS)).replace(",", separator)
    content = content.replace(".", ",") if separator == ";" else content
    assert summary(evaluate(content, columns=HEADER.split(","))) == EXPECTED


def test_a_row_that_spells_the_given_names_is_data(evaluate):
    options = {"label": "0", "scores": "1", "weight": None, "by": None}
    assert evaluate("0,1\n1,0.5\n", columns=["0", "1"], **options).rows == 2


def test_given_names_skip_no_row(evaluate):
    with pytest.raises(ValueError, match="line 3, column 'p': 'p' is not a number"):
        evaluate("\n".join([*ROWS[:2], HEADER, *ROWS[2:]]), columns=HEADER.split(","))


def test_spaces_in_quotes_are_text(evaluate):
    report = evaluate('id y p w city\ntv5"  1 1 1 "a  b"\nx  1 1 1 "a b"\n')
    assert report.table()["slice_value"].to_pylist() == ["", "a  b", "a b"]


@pytest.mark.parametrize("seed", range(20))
def test_a_block_ends_where_the_parser_ends_a_row(seed, monkeypatch):
    monkeypatch.setattr(csv_bytes, "_NEAR_BYTES", 12)
    rng = np.random.default_rng(seed)
    text = "".join(rng.choice(['"', '"', '""', ",", "\n", "a"], 200))
    reader = csv_module.reader(lines := text.splitlines(keepends=True))
    ends = [0, *(len("".join(lines[: reader.line_num])) for _ in reader)]
    for size in range(len(text) - len(lines[-1])):
        expected = max(end for end in ends if end <= size)
        assert csv_bytes.row_end(bytearray(text[:size].encode()), ",") == expected


def test_a_ragged_row_that_is_not_utf_8_gets_its_line_and_no_traceback(tmp_path, capfd):
    (path := tmp_path / "rows.csv").write_bytes(b"y,p\n1,0.9\n  \n0,0.2,caf\xe9\n")
    with pytest.raises(ValueError, match="line 4: the header has 2 fields, but this row has 3"):
        pm.evaluate(path, label="y", scores="p")
    assert capfd.readouterr().err == ""

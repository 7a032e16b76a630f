"""JSON in the shapes that programs write it, and nested fields in every format that has them."""

import bz2
import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from jobs.samples import OPTIONS, assert_matches_count, predictions

import pymetrics as pm
from pymetrics._io import blocks
from pymetrics._io.json import objects as json_objects
from pymetrics._io.json import reader as json_reader

ROWS = [
    {"y": 1, "p": 0.75, "city": "Köln"},
    {"y": 0, "p": 0.625, "city": 7},
    {"y": 1, "p": 0, "city": 7},
    {"y": 0, "p": 0.25, "city": None},
]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
EXPECTED = [("", 1, 1, 1, 1), ("7", 0, 1, 1, 0), ("Köln", 1, 0, 0, 0), (None, 0, 0, 0, 1)]


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


CLEAN = lines(ROWS)


@pytest.fixture(params=[1 << 23, 64], ids=["one block", "many blocks"])
def evaluate(request, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)

    def run(content, **options):
        path = tmp_path / "rows"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pm.evaluate(path, **{"label": "y", "scores": "p", "by": "city"} | options)

    return run


def summary(report):
    table = report.table().select(["slice_value", "tp", "fp", "fn", "tn"])
    return [tuple(row.values()) for row in table.to_pylist()]


ANYTHING = [[1, "a", {"p": 9}], {"y": [[]]}, "text", float("nan")]
SAME_AS_CLEAN = {
    "lines": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n\n").rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "unused fields of any kind": lines(r | {"x": x} for r, x in zip(ROWS, ANYTHING, strict=True)),
    "unused bytes that are no text": CLEAN.encode().replace(b"{", b'{"x": "\xff", "x": 1e999, '),
    "a key left out": CLEAN.replace(', "city": null', ""),
    "types that change": CLEAN.replace('1, "p": 0,', 'true, "p": "0",').replace("7}", "7.0}", 1),
    "other case": CLEAN.replace('"city"', '"City"'),
    "indented objects": "".join(json.dumps(row, indent=1) for row in ROWS),
    "a list": json.dumps(ROWS),
    "an indented list": bz2.compress(json.dumps(ROWS, indent=2).encode()),
    "a list in an object": json.dumps({"y": "a run", "tags": [{"a": 1}], "in": {"rows": ROWS}}),
    "a row under each key": json.dumps(dict(zip("abcd", ROWS, strict=True))),
    "a list under each name": json.dumps(COLUMNS | {"classes": [0, 1]}),
    "as pandas writes it": json.dumps({n: dict(enumerate(c)) for n, c in COLUMNS.items()}),
    "pandas' split": json.dumps({"columns": [*COLUMNS], "data": [[*r.values()] for r in ROWS]}),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_same_result_as_the_clean_file(evaluate, content):
    assert summary(evaluate(content)) == EXPECTED


def test_rows_that_are_lists(evaluate):
    rows = [list(row.values()) for row in ROWS]
    assert summary(evaluate(json.dumps(rows), columns=list(COLUMNS))) == EXPECTED
    with pytest.raises(ValueError, match=r"row 1: .*name its 3 items.*--columns"):
        evaluate(json.dumps(rows))


def test_shards_of_one_row_and_without_a_key(tmp_path):
    (tmp_path / "a.jsonl").write_text(lines([{"y": 1, "p": 1, "history": ROWS}]))
    (tmp_path / "b.jsonl").write_text(lines([{"y": 1, "p": 1, "town": "?"}, *ROWS]))
    table = pm.evaluate(tmp_path, label="y", scores="p", by="city").table()
    assert table["rows"].to_pylist() == [6, 2, 1, 3]


def test_a_field_of_what_is_no_object(evaluate):
    with pytest.raises(ValueError, match=r"line 2, field 'm.c': .* has no field or item 'c'"):
        evaluate(lines([ROWS[0] | {"m": {"c": 1}}, ROWS[0] | {"m": '{"c": 1}'}]), by="m.c")


def test_a_file_that_only_its_name_calls_json(tmp_path):
    (tmp_path / "a.jsonl").write_text("// results\n" + CLEAN)
    with pytest.raises(ValueError, match="not valid JSON; remove what stands before"):
        pm.evaluate(tmp_path, label="y", scores="p")


def test_a_single_row(evaluate):
    assert evaluate(lines([ROWS[0] | {"tokens": [{"p": 0}, {"p": 0}]}])).rows == 1


LONG = '{"y": 1, "p": 0, "city": "a"}\n' * 1100 + "\n"
REFUSED = {
    "no score": (LONG + '{"y": 1}\n', "line 1102, field 'p': the value is missing"),
    "null label": (LONG + '{"y": null, "p": 1}', "line 1102, field 'y': the value is missing"),
    "NaN": (LONG + '{"y": 1, "p": NaN}\n' + LONG, "line 1102, field 'p': .*finite"),
    "text": (LONG + '{"y": 1, "p": "high"}\n', "line 1102, field 'p': 'high' is not a number"),
    "a list": (LONG + '{"y": 1, "p": [1]}\n', "line 1102, field 'p': it holds a list"),
    "another label": (LONG + '{"y": 2, "p": 1}\n', "line 1102, field 'y': the label"),
    "two scores": (LONG + '{"y": 1, "p": 1, "p": 0}\n', "line 1102, field 'p': .*twice"),
    "a rounded integer": (LONG + '{"y": 1, "p": 9007199254740993}', r"line 1102.*2\*\*53"),
    "not UTF-8": (LONG.encode() + b'{"y":1,"p":1,"city":"K\xf6ln"}', "line 1102.*UTF-8"),
    "cut short": (LONG + '{"y": 1, "p": 0.', "line 1102: this is not valid JSON"),
    "cut in the middle": (LONG + '{"y": 1, "p": 0\n' + LONG, "line 1102: this is not valid JSON"),
    # To pyarrow 18, that is a row without values.
    "null rows": (
        LONG + "null\n" * 50,
        "line 1102(: a row must be an object|, field 'p': .*missing)",
    ),
    "a slice that no row has": (LONG.replace("city", "town"), "no column 'city'.*'town'"),
    "a bad row of a document": (json.dumps([*ROWS, {"y": 1}]), "row 5, field 'p': .*missing"),
    "two lists": (json.dumps({"a": ROWS, "b": ROWS}), "could be 'a', 'b'; .*--sql"),
    "lists and rows": (json.dumps(COLUMNS | {"examples": ROWS[:2]}), "could be 'examples', 'its"),
    "one key twice": ('{"a": {"y": 1, "p": 1}, "a": {"y": 1, "p": 1}}', "under one key"),
    "cut after a colon": (LONG + '{"y": 1, "p":\n' + LONG, "line 1102: this is not valid JSON"),
    "uneven lists": (json.dumps(COLUMNS | {"p": [1]}), "differ in length"),
    "no rows": ("[]", "there are no rows"),
    "too deep": ("[" * 1_000_000, "at most 500 levels"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_refused_with_the_cause(evaluate, content, message):
    with pytest.raises(ValueError, match=message):
        evaluate(content)


def test_only_a_document_is_limited_in_size(evaluate, monkeypatch):
    monkeypatch.setattr(json_reader, "MOST_DOCUMENT_BYTES", 1000)
    assert evaluate(CLEAN * 50).rows == 200
    with pytest.raises(ValueError, match=r"may have at most .*JSONL"):
        evaluate(json.dumps(ROWS * 50, indent=1))


def test_fields_that_change_late(evaluate):
    early = '{"y": 1, "p": 0}\n' * 1100
    report = evaluate(early + '{"y": true, "p": 0.75, "city": 12345678901234567891}\n')
    assert summary(report)[1:] == [("12345678901234567891", 1, 0, 0, 0), (None, 0, 0, 1100, 0)]


def test_arrow_and_python_give_the_bits_of_count(tmp_path, monkeypatch):
    table = predictions()
    table = table.set_column(1, "a", table["a"].cast(pa.float64()))
    (tmp_path / "a").write_text(lines(table.to_pylist()))
    (tmp_path / "b").write_text(json.dumps(table.to_pylist()))
    assert_matches_count(pm.evaluate(tmp_path / "b", **OPTIONS), table)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    monkeypatch.delattr(json_objects.Fields, "chunk")
    assert_matches_count(pm.evaluate(tmp_path / "a", **OPTIONS), table)


NESTED = [
    {
        "t": {"y": y, "other": "x"},
        "out": [{"p": [1 - p, p]}, {"p": []}],
        "t.y": 1 - y,
        "m": {"a.b": {"c": p}},
        "tags": tags,
    }
    for y, p, tags in [(0, 0.125, ["a"]), (1, 0.375, []), (0, 0.625, None), (1, 0.875, ["b", "c"])]
]
WRITERS = {
    "jsonl": lambda path: path.write_text(lines(NESTED)),
    "json": lambda path: path.write_text(json.dumps(NESTED)),
    "parquet": lambda path: pq.write_table(pa.Table.from_pylist(NESTED), path),
}


def write_arrow(path):
    table = pa.Table.from_pylist(NESTED)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, 3)


@pytest.mark.parametrize("write", [*WRITERS.values(), write_arrow], ids=[*WRITERS, "arrow"])
def test_nested_fields_and_items(tmp_path, write):
    write(path := tmp_path / "rows")
    report = pm.evaluate(path, label="T.Y", scores=["out[0].p[0]"], by="tags[1]")
    assert report.curve("out[0].p[0]").roc_auc() == 0.75  # the column of that very name
    assert report.table()["slice_value"].to_pylist() == ["", "c", None]
    report = pm.evaluate(path, label="t.y", scores=["m.a.b.c"], by="t.other")
    assert report.curve("m.a.b.c", {"t.other": "x"}).roc_auc() == 0.25
    assert pm.evaluate(path, label="t.y", class_scores="out[0].p").rows == 4
    with pytest.raises(ValueError, match=r"no column 't.z'.*other"):
        pm.evaluate(path, label="t.z", scores="m.a.b.c")
    with pytest.raises(ValueError, match=r"out\[0\].p\[2\]"):
        pm.evaluate(path, label="t.y", scores="out[0].p[2]")


def test_every_kind_of_arrow_list_and_map():
    scores = np.array([[0.5, 0.25], [0.125, 0.75], [0.25, 0.5]])
    pairs = [list(zip("ab", row, strict=True)) for row in scores.tolist()]
    kinds = pa.list_, pa.large_list, pa.list_view, lambda item: pa.list_(item, 2)
    columns = [pa.array(scores.tolist(), kind(pa.float32())) for kind in kinds]
    for column in [*columns, pa.FixedShapeTensorArray.from_numpy_ndarray(scores)]:
        rows = pa.table({"y": [0, 1, 0], "s": column})[1:]
        assert pm.evaluate(rows, label="y", scores="s[1]").curve("s[1]").roc_auc() == 1
        assert pm.evaluate(rows, label="y", class_scores="s").confusion("s").accuracy() == 0.5
    rows = pa.table({"y": [0, 1, 0], "s": pa.array(pairs, pa.map_(pa.string(), pa.float64()))})
    assert pm.evaluate(rows, label="y", scores="s.b").curve("s.b").roc_auc() == 1


def test_a_field_that_rows_spell_in_two_ways_is_refused(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"y": 1, "p": 0.9, "Group": "a"}\n{"y": 0, "p": 0.2, "group": "b"}\n')
    with pytest.raises(ValueError, match="'Group' and others as 'group'"):
        pm.evaluate(path, label="y", scores="p", by="group")

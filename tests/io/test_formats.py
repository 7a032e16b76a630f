"""NumPy's files, workbooks, R's row names and other encodings give the results of a plain table."""

import gzip
import io
import json
import re
import zipfile
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pymetrics as pm
from pymetrics._io import excel, typed

pytestmark = pytest.mark.usefixtures("cases")

Y = np.array([1, 1, 1, 1, 0, 0, 0, 0])
P = np.array([0.91, 0.78, 0.62, 0.27, 0.66, 0.41, 0.18, 0.09])
ROWS = list(zip(Y.tolist(), P.tolist(), strict=True))


def is_base(source, **options):
    report = pm.evaluate(source, **{"label": "y", "scores": "p"} | options)
    [row, *_] = report.table().to_pylist()
    return [row[name] for name in ("tp", "fp", "fn", "tn", "roc_auc")] == [3, 1, 1, 3, 0.8125]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    ("labels", "scores", "options"),
    [
        (Y, P, {}),
        (Y > 0, P.astype("f2"), {}),
        (Y.astype(">i4"), P.astype(">f4"), {}),
        (Y[:, None], P[:, None], {}),
        (np.where(Y, "é", "no"), P, {"positive_label": "é"}),
        (np.where(Y, b"yes", b"no"), P, {"positive_label": "yes"}),
        (Y, np.stack([1 - P, P], 1), {"scores": "p[1]"}),
        (Y, np.stack([1 - P, P]).T, {"scores": "p[1]"}),
        (Y, np.rec.fromarrays([P, Y], names="new,old"), {"scores": "p.new"}),
    ],
)
def test_arrays(save, labels, scores, options, monkeypatch):
    monkeypatch.setattr(typed, "CHUNK_ROWS", 3)
    save("run.npz", y=labels, p=scores, unused=np.array([{}, None]), epoch=3)
    assert is_base("run.npz", **options)


def test_one_array():
    np.save("both.v2.npy", np.stack([Y, P], 1))
    np.save("records.npy", np.rec.fromarrays([Y, P], names="y,p"))
    Path("packed.npy.gz").write_bytes(gzip.compress(Path("both.v2.npy").read_bytes()))
    assert is_base("both.v2.npy", columns=["y", "p"])
    assert is_base("both.v2.npy", label="both.v2[0]", scores="both.v2[1]")
    assert is_base("packed.npy.gz", label="packed[0]", scores="packed[1]")
    assert is_base("records.npy")
    with pytest.raises(ValueError, match=r"3 names, but the array has the shape \(8, 2\)"):
        is_base("both.v2.npy", columns=["y", "p", "w"])


class Planted:
    def __reduce__(self):
        return open, ("planted", "w")


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (np.array([Planted()] * 8), "array 'p': it holds Python objects as a pickle"),
        (P[:7], "'y' has 8 and 'p' has 7"),
        (np.zeros((8, 2, 2)), r"array 'p': it has the shape \(8, 2, 2\)"),
        (0.5, r"shape \(\)"),
        (P + 1j, "cannot read its complex128 values"),
        (np.where(P == 0.62, np.nan, P), "row 3, column 'p'"),
    ],
)
def test_bad_arrays(command, scores, message):
    np.savez("run.npz", y=Y, p=scores)
    assert re.search(f"run.npz.*{message}", command.error("run.npz --label y --score p"))
    assert not Path("planted").exists()


def test_damaged_arrays(command):
    np.save("one.npy", np.stack([Y, P], 1))
    np.savez_compressed("two.npz", y=Y, p=P)
    one, two = Path("one.npy").read_bytes(), Path("two.npz").read_bytes()
    job = "bad --columns y,p --label y --score p"
    for content in [*(one[:n] for n in (7, 40, 128, -16, -1)), one.replace(b"(", b"["), two[:-30]]:
        Path("bad").write_bytes(content)
        assert "damaged" in command.error(job)
    method = two.index(b"PK\x01\x02") + 10
    Path("bad").write_bytes(two[:method] + b"\x63" + two[method + 1 :])
    assert "bad: cannot unpack it" in command.error(job)
    Path("bad").write_bytes(one * 2)
    assert "several files joined into one" in command.error(job)


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def test_a_sheet_as_people_keep_it():
    rows = [[None, y > 0, p, 'a,\n"b', date(2024, 1, 2 + y), 7, "007"] for y, p in ROWS]
    header = [None, "Y", "p", "note", "day", "n", "code"]
    path = workbook(
        about=[["Notes"], ["y", "is the truth"]], run=[[], ["Title"], header, *rows, []]
    )
    assert is_base(path)
    table = pm.evaluate(path, label="y", scores="p", by=["day", "n", "code", "note"]).table()
    assert table["slice_value"].to_pylist()[1:] == ["2024-01-02", "2024-01-03", "7", "007", 'a, "b']
    assert is_base(workbook(run=ROWS), columns=["y", "p"])


def test_files_that_are_packed_or_in_a_store():
    pytest.importorskip("fsspec")
    np.savez("run.npz", y=Y, p=P)
    np.save("one.npy", np.stack([Y, P], 1))
    for name in (workbook(run=[["y", "p"], *ROWS]), "run.npz", "one.npy"):
        Path("packed").write_bytes(gzip.compress(Path(name).read_bytes()))
        with zipfile.ZipFile(f"{name}.zip", "w") as archive:
            archive.write(name)
        assert is_base("packed", columns=["y", "p"])
        assert is_base(f"zip://{name}::{Path(f'{name}.zip').resolve()}", columns=["y", "p"])


@pytest.mark.parametrize("cell", ["XFD1048576", "Z1048576"])
def test_a_stray_cell_far_away_does_not_fill_the_memory(command, cell):
    book = pytest.importorskip("openpyxl").load_workbook(workbook(run=[["y", "p"], *ROWS]))
    book["run"][cell] = " "
    book["run"][cell].number_format = "0.00"
    book.save("book.xlsx")
    assert f"reaches out to {cell}, " in command.error("book.xlsx --label y --score p")
    book["run"][cell] = None  # as after the Delete key, it keeps its format
    book.save("book.xlsx")
    assert is_base("book.xlsx")


def test_merged_cells_give_their_value_to_each_row():
    rows = [[None, "north" if y else "south", y, p] for y, p in ROWS]
    path = workbook(run=[[], [None, "Title"], [None, "site", "y", "p"], [], *rows])
    book = pytest.importorskip("openpyxl").load_workbook(path)
    for cells in (
        "B2:D2",
        "B3:B4",
        "C3:C4",
        "D3:D4",
        "B5:B8",
        "C5:C8",
        "B9:B12",
        "A1:A9",
        "F5:G20",
    ):
        book["run"].merge_cells(cells)
    book.save(path)
    assert is_base(path)
    table = pm.evaluate(path, label="y", scores="p", by="site").table().to_pydict()
    assert (table["slice_value"], table["rows"]) == (["", "north", "south"], [8, 4, 4])


@pytest.mark.parametrize("note", ["Each y is a truth and each p a score", "y;p", "y|p"])
def test_a_sheet_of_notes_is_no_table(note):
    assert is_base(workbook(notes=[[note]], run=[["y", "p"], *ROWS]))
    assert is_base(workbook(notes=[[note]], run=ROWS), columns=["y", "p"])


def test_the_truth_on_another_sheet():
    path = workbook(truth=[["y"], *Y[:, None].tolist()], run=[["p"], *P[:, None].tolist()])
    assert is_base(path, truth=path, in_order=True)


def test_times_are_those_that_a_sheet_shows():
    hours = [datetime(2024, 1, 2, hour) for hour in range(8)]
    drifted = [time - timedelta(milliseconds=time.hour // 2) for time in hours]
    precise = [hours[1] + timedelta(milliseconds=time.hour * 5) for time in hours]
    for stored, meant in ((drifted, hours), (precise, precise)):
        path = workbook(run=[["t", "y"], *zip(stored, Y.tolist(), strict=True)])
        assert is_base(pa.table({"t": meant, "p": P}), truth=path, on="t")


@pytest.mark.parametrize(
    "source", ["'book.xlsx'", "read_xlsx('book.xlsx')", "read_csv('book.xlsx')"]
)
def test_a_workbook_in_a_query(command, source):
    pytest.importorskip("duckdb")
    workbook(notes=[["Notes"]], run=[["Title"], ["y", "p"], *ROWS[:3], [], *ROWS[3:]])
    query = f"set autoinstall_known_extensions = false; select y, p as s from {source}"
    [row] = command.rows(f'--sql "{query}" --label y --score s')
    assert (row["rows"], row["roc_auc"]) == (8, 0.8125)


@pytest.mark.parametrize("form", ["parquet", "feather", "table"])
def test_an_index_that_pandas_keeps_as_a_range(form, monkeypatch):
    pd = pytest.importorskip("pandas")
    monkeypatch.setattr(typed, "CHUNK_ROWS", 3)

    def stored(table):
        if form == "parquet":
            pq.write_table(table, "truth", row_group_size=3)
        with pa.ipc.new_file("truth" if form == "feather" else "unused", table.schema) as writer:
            writer.write_table(table, 3)
        return table if form == "table" else "truth"

    truth = pa.Table.from_pandas(pd.DataFrame({"y": Y}, pd.RangeIndex(20, 4, -2, name="id")))
    scores = pa.table({"id": range(6, 22, 2), "p": P[::-1]})
    assert is_base(scores, truth=stored(truth), on="id")
    ranked = pm.evaluate(scores, truth=stored(truth), on="id", query="id", scores="p")
    assert ranked.rows == 8  # the index was the only column to read
    with pytest.raises(ValueError, match="there is no column 'id'"):
        is_base(scores, truth=stored(truth[1:]), on="id")


def test_bad_workbooks(command, monkeypatch):
    job, good = "book.xlsx --label y --score p", [["y", "p"], *ROWS]
    workbook(old=good, new=good)
    assert "several sheets have these columns: 'old', 'new'" in command.error(job)
    workbook(about=[["Notes"]], run=[["y", "q"], *ROWS])
    assert "sheet 'run': there is no column 'p'; the columns are 'y', 'q'" in command.error(job)
    for gap in ("#N/A", None, "=A1"):
        workbook(run=[[], *good, [], [1, gap]])
        assert "book.xlsx, sheet 'run', row 12, column 'p'" in command.error(job)
        assert is_base("book.xlsx", skip_missing=True)
    workbook()
    assert "there are no rows" in command.error(job)
    with zipfile.ZipFile("book.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<")
    assert "cannot read this workbook" in command.error(job)
    workbook(run=good)
    monkeypatch.setattr(excel, "MOST_UNPACKED_BYTES", Path("book.xlsx").stat().st_size)
    assert "when it is unpacked; save the sheet as CSV" in command.error(job)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"y" "p"', '"r{n}" {y} {p}'),
        ('"y","p"', '"{n}",{y},{p}'),
        ('"y";"p"', '"{n}";{y};{p}'),
        ("y\tp", "gene{n}\t{y}\t{p}"),
        ("y p", "{n} {y} {p}"),
        ('"","y","p"', '"{n}",{y},{p}'),
    ],
)
def test_row_names(header, row):
    lines = [row.format(n=n + 1, y=y, p=p) for n, (y, p) in enumerate(ROWS)]
    Path("r.txt").write_text("\n".join([header, *lines]))
    assert is_base("r.txt")


@pytest.mark.parametrize(
    "text",
    [
        "id,y,p\n1,1,0,91\n2,0,0,41\n",
        "id;y;p\n1;1;0;\n2;0;1;\n",
        "y\tp\n1\t0\t0.5\n1\t1\t0.7\n",
    ],
)
def test_other_rows_with_one_more_field(command, text):
    Path("r.txt").write_text(text)
    assert re.search("line 2: the header has . fields", command.error("r.txt --label y --score p"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
@pytest.mark.parametrize("form", ["csv", "csv.gz", "jsonl"])
def test_encodings(encoding, form):
    text = io.StringIO("région,y,p\n" if "csv" in form else "")
    text.seek(0, io.SEEK_END)
    for at, (y, p) in enumerate(ROWS):
        row = {"région": ["forêt", "côte"][at % 2], "y": y, "p": p}
        as_json = json.dumps(row, ensure_ascii=False)
        print(",".join(map(str, row.values())) if "csv" in form else as_json, file=text)
    content = text.getvalue().encode(encoding)
    Path("rows").write_bytes(gzip.compress(content) if "gz" in form else content)
    table = pm.evaluate("rows", label="y", scores="p", by="région", encoding=encoding).table()
    assert table.select(["slice_value", "roc_auc"]) == pa.table(
        {"slice_value": ["", "côte", "forêt"], "roc_auc": [0.8125, 0.75, 0.75]}
    )


def test_wrong_encodings(command):
    job = "latin1.csv --label vrai --score p --by région"
    assert "--encoding" in command.error(job)
    assert "latin1.csv: the file is damaged, or its text has" in command.error(
        f"{job} --encoding ascii"
    )
    for name in ("klingon", "zlib"):
        assert "is not an encoding" in command.error(f"{job} --encoding {name}")
    np.savez("run.npz", y=Y, p=P)
    assert is_base("run.npz", encoding="utf-16")


def test_an_encoding_in_a_query(command):
    pytest.importorskip("duckdb")
    job = "--encoding cp1252 --label vrai --score p --by région"
    assert command.rows(f"--sql \"from 'latin1.csv'\" {job}") == command.rows(f"latin1.csv {job}")


def test_labels_that_are_signs(command):
    assert is_base(pa.table({"y": 2 * Y - 1, "p": P}))
    for name, labels in {
        "signs": "+1 -1",
        "bits": "1 0",
        "hidden": "-1 -1",
        "all": "1 0 -1",
    }.items():
        Path(name).write_text("y,p\n" + "".join(f"{y},0.5\n" for y in labels.split()))
    assert command.rows("signs --label y --score p")[0]["tn"] == 1
    for files, line in {"signs bits": 3, "bits signs": 3, "hidden": 2, "all": 4}.items():
        error = command.error(f"{files} --label y --score p")
        assert re.search(f"line {line}, column 'y': the label '?-1'? is not 0, 1", error)
    Path("unused").write_text("y,p,w\n1,0.5,1\n-1,0.5,0\n")
    Path("used").write_text("y,p,w\n0,0.5,1\n")
    assert command.rows("unused used --label y --score p --weight w")[0]["rows"] == 2

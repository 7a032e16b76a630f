"""Every kind of source gives the bits of `count` on its rows, or says what is wrong and where."""

import gzip
import os
import subprocess
import sys
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from jobs.samples import OPTIONS, assert_matches_count, predictions, write_shards

import pymetrics as pm
from pymetrics._io import typed

TABLE = predictions()


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(typed, "CHUNK_ROWS", 500)


def write_ipc(path, new, **options):
    with new(path, TABLE.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(TABLE, 77)


def gzipped(write):
    def write_gzipped(path):
        write(path)
        path.write_bytes(gzip.compress(path.read_bytes()))

    return write_gzipped


WRITERS = {
    "parquet": lambda path: pq.write_table(TABLE, path),
    "small row groups": lambda path: pq.write_table(TABLE, path, row_group_size=77),
    "gzipped parquet": gzipped(lambda path: pq.write_table(TABLE, path)),
    "arrow": lambda path: write_ipc(path, pa.ipc.new_file, compression="zstd"),
    "arrow stream": lambda path: write_ipc(path, pa.ipc.new_stream),
    "gzipped arrow stream": gzipped(lambda path: write_ipc(path, pa.ipc.new_stream)),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_formats(tmp_path, write):
    write(tmp_path / "000000_0")
    assert_matches_count(pm.evaluate(tmp_path, **OPTIONS), TABLE)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_cut_file_is_named(tmp_path, write):
    path = tmp_path / "cut"
    write(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="cut: the file is damaged or cut short"):
        pm.evaluate(path, **OPTIONS)


def test_folders_globs_and_lists(tmp_path):
    folder = write_shards(TABLE, tmp_path / "logs [old]", 5)
    for marker in ["_SUCCESS", ".part-0.parquet.crc", "_common_metadata"]:
        (folder / marker).write_text("not data")
    write_shards(TABLE, folder / "_temporary", 1)
    by_shell = [path for path in folder.iterdir() if not path.name.startswith(".")]
    reports = [
        pm.evaluate(source, **OPTIONS)
        for source in [
            folder,
            f"{tmp_path}/*/*",
            f"{tmp_path}/**/*.parquet",
            f"{tmp_path}/**",
            by_shell,
            folder.glob("*.parquet"),
            [folder, folder / "part-1.parquet"],
        ]
    ]
    assert_matches_count(reports[0], TABLE)
    assert len(reports[0].files) == 5
    assert len({report.to_bytes() for report in reports}) == 1


@pytest.mark.parametrize("kind", ["parquet", "ipc"])
def test_hive_partitions(tmp_path, kind):
    pyarrow.dataset.write_dataset(
        TABLE, tmp_path, format=kind, partitioning=["country", "y"], partitioning_flavor="hive"
    )
    assert_matches_count(pm.evaluate(tmp_path, **OPTIONS), TABLE)


def test_hive_partitions_of_csv_with_a_missing_key(tmp_path):
    for value in ["007", "__HIVE_DEFAULT_PARTITION__"]:
        (tmp_path / f"city={value}").mkdir()
        (tmp_path / f"city={value}" / "0.csv").write_text("y,p\n1,0.75\n")
    report = pm.evaluate(tmp_path, label="y", scores="p", by="city")
    assert report.table()["slice_value"].to_pylist() == ["", "007", None]


def test_shards_may_differ_in_order_case_and_width(tmp_path):
    first, second = TABLE[:1000], TABLE[1000:]
    for name, kind in {"y": pa.int8(), "day": pa.float32(), "country": pa.large_string()}.items():
        second = second.set_column(second.column_names.index(name), name, second[name].cast(kind))
    second = second.select(second.column_names[::-1])
    second = second.rename_columns([name.upper() for name in second.column_names])
    pq.write_table(first, tmp_path / "0.parquet")
    pq.write_table(second, tmp_path / "1.parquet")
    pq.write_table(first[:0], tmp_path / "2.parquet")
    assert_matches_count(pm.evaluate(tmp_path, **OPTIONS), TABLE)


def test_a_score_meets_the_threshold_at_its_own_width(tmp_path):
    for kind in ["float32", "float64"]:
        rows = pa.table({"y": [1, 1], "p": np.array([0.1, 0.2], kind)})
        pq.write_table(rows, tmp_path / f"{kind}.parquet")
    assert pm.evaluate(tmp_path, label="y", scores="p", thresholds=[0.1]).counts("p").tp[0] == 2


@pytest.mark.parametrize(
    "scores", [[Decimal("0.3"), Decimal("0.7")], ["0.3", " 0.7"], [0, 1], np.float16([0.3, 0.7])]
)
def test_other_types_of_score(scores):
    rows = pa.table({"y": [1, 1], "p": scores})
    assert pm.evaluate(rows, label="y", scores="p", thresholds=[0.3]).counts("p").tp[0] == (
        2 if isinstance(scores, np.ndarray) else 1  # float16 0.3 is 0.30005
    )


def test_pandas():
    pytest.importorskip("pandas")
    frame = TABLE.to_pandas().astype({"country": "category"}).set_index("day")
    frame["unconvertible"] = [object()] * len(frame)
    frame.loc[frame.w == 0, "b"] = np.nan
    assert_matches_count(pm.evaluate(frame, **OPTIONS), TABLE)


def test_polars():
    frame = pytest.importorskip("polars").from_arrow(TABLE)
    for source in [
        frame,
        frame.lazy(),
        frame.cast({"country": pytest.importorskip("polars").Categorical}),
    ]:
        assert_matches_count(pm.evaluate(source, **OPTIONS), TABLE)


def test_duckdb():
    with pytest.importorskip("duckdb").connect() as database:
        relation = database.from_arrow(TABLE).project("error('read') AS unused, *")
        assert_matches_count(pm.evaluate(relation, **OPTIONS), TABLE)


def test_a_stream_of_uneven_batches():
    cuts = [0, 0, 3, 10, 1700, 1701, len(TABLE)]
    batches = [TABLE.to_batches()[0][start:end] for start, end in pairwise(cuts)]
    reader = pa.RecordBatchReader.from_batches(TABLE.schema, batches)
    assert_matches_count(pm.evaluate(reader, **OPTIONS), TABLE)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [("b", None, "missing"), ("b", np.inf, "finite"), ("w", -2.0, "-2"), ("y", None, "missing")],
)
def test_the_first_bad_value_is_traced(tmp_path, column, value, cause):
    columns = TABLE.to_pydict() | {"w": [1.0] * len(TABLE)}
    columns[column][1234] = columns[column][2900] = value
    pq.write_table(pa.table(columns), tmp_path / "bad.parquet", row_group_size=200)
    with pytest.raises(ValueError, match=f"bad.parquet, row 1235, column '{column}': .*{cause}"):
        pm.evaluate(tmp_path, **OPTIONS)
    with pytest.raises(ValueError, match=f"the table, row 1235, column '{column}': .*{cause}"):
        pm.evaluate(pa.table(columns), **OPTIONS)


def test_a_shard_that_lacks_a_column_is_named(tmp_path):
    write_shards(TABLE, tmp_path, 2)
    pq.write_table(TABLE.drop_columns("w"), tmp_path / "x.parquet")
    with pytest.raises(ValueError, match=r"x.parquet: there is no column 'w'; the columns are 'y'"):
        pm.evaluate(tmp_path, **OPTIONS)


def test_sources_without_data(tmp_path):
    (tmp_path / "_SUCCESS").touch()
    for source, message in [
        (tmp_path, "holds no data files"),
        (tmp_path / "*.csv", "no file matches"),
        (tmp_path / "a.csv", "no such file"),
        ([], "no data files"),
    ]:
        with pytest.raises(FileNotFoundError, match=message):
            pm.evaluate(source, **OPTIONS)
    with pytest.raises(ValueError, match="there are no rows"):
        pm.evaluate(TABLE[:0], **OPTIONS)


def test_sources_that_would_be_misread(tmp_path):
    (write_shards(TABLE, tmp_path, 1) / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="Delta Lake"):
        pm.evaluate(tmp_path, **OPTIONS)
    with pytest.raises(ValueError, match="pipe or device"):
        pm.evaluate(os.devnull, **OPTIONS)
    with pytest.raises(TypeError, match="Arrow stream, not int"):
        pm.evaluate(3, **OPTIONS)
    with pytest.raises(TypeError, match=r"column 'p': it holds list<.*>, not numbers"):
        pm.evaluate(pa.table({"y": [1], "p": [[0.1, 0.9]]}), label="y", scores="p")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"scores": []}, ValueError),
        ({"scores": [1]}, TypeError),
        ({"by": [()]}, ValueError),
        ({"thresholds": []}, ValueError),
        ({"thresholds": [np.nan]}, ValueError),
        ({"max_points": 0}, ValueError),
        ({"curves": "no"}, TypeError),
        ({"positive_label": 1, "ignore_label": 1.0}, ValueError),
    ],
)
def test_settings_are_checked_before_the_source(change, error):
    with pytest.raises(error, match=next(iter(change))):
        pm.evaluate("no such file", **OPTIONS | change)


SMALL = {"y": [0, 1, 0, 1], "p": [0.125, 0.375, 0.625, 0.875], "g": list("aabb")}


def assert_reads_small(source):
    table = pm.evaluate(source, label="y", scores="p", by="g").table()
    assert table["roc_auc"].to_pylist() == [0.75, 1, 1]
    return table["slice_value"].to_pylist()[1:]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_with_delta_encoded_text(tmp_path, encoding):
    table = pa.table(SMALL | {"y": list("0101")})
    pq.write_table(
        table, tmp_path / "a", use_dictionary=False, column_encoding=dict.fromkeys("yg", encoding)
    )
    assert assert_reads_small(tmp_path) == ["a", "b"]


@pytest.mark.parametrize("first", ["PAR1", "ARROW1"])
def test_a_csv_file_may_start_like_another_format_and_end_with_a_slice_called_total(
    tmp_path, first
):
    (tmp_path / "a").write_text(f"{first},y,p\npartial,0,.1\ntotal,1,.9\n")
    assert pm.evaluate(tmp_path, label="y", scores="p", by=first).rows == 2
    with pytest.raises(ValueError, match="totals row"):
        pm.evaluate(tmp_path, label="y", scores="p")


def test_less_usual_arrow_types(tmp_path):
    views = pa.DictionaryArray.from_arrays(
        pa.array([0, 0, 1, 1], pa.uint32()), pa.array(list("abcdef"), pa.string_view())
    )
    labels = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 1, 0, 7], pa.int8()))
    assert assert_reads_small(pa.table(SMALL | {"y": labels, "g": views})) == ["a", "b"]
    groups = pm.PerGroup(pm.CurveCounter())
    groups.update(labels, SMALL["p"], groups=views)
    assert groups.pooled().roc_auc() == 0.75
    assert list(groups.counts()) == ["a", "b"]
    for name in {"decimal32", "decimal64", "decimal256"} & set(dir(pa)):
        scores, keys = (
            pa.array(map(Decimal, v), getattr(pa, name)(5, 3))
            for v in (SMALL["p"], [1, 1, 2.5, 2.5])
        )
        pq.write_table(table := pa.table({"y": labels, "p": scores, "g": keys}), tmp_path / "a")
        assert assert_reads_small(table) == assert_reads_small(tmp_path) == ["1", "2.5"]


def test_a_bad_value_in_a_lazy_frame_ends_the_process():
    pytest.importorskip("polars")
    program = """if True:
        import polars, pymetrics as pm
        frame = polars.select(y=polars.int_range(3_000_000), p=0.5).lazy()
        pm.evaluate(frame, label="y", scores="p")
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert b"the label 2 is not 0, 1" in done.stderr

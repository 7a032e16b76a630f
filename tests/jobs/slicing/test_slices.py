import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from jobs.samples import OPTIONS, assert_matches_count, predictions

import pymetrics as pm
from pymetrics._jobs.slicing import grouping
from pymetrics._jobs.slicing.keys import MAX_SLICES

NOON = datetime(2024, 1, 2, 12, tzinfo=timezone.utc)


def sliced(by="k", **columns):
    rows = len(columns["k"])
    table = pa.table({"y": np.ones(rows, bool), "p": np.ones(rows), **columns})
    return pm.evaluate(table, label="y", scores="p", by=by, curves=False)


@pytest.mark.filterwarnings("ignore:some slices look like one value")
@pytest.mark.parametrize(
    ("keys", "texts"),
    [
        (["b", None, "", "null", "10", "9"], ["9", "10", "", "b", "null", None]),
        (["a\0", "a", '"'], ['"', "a", "a\0"]),
        ([2**63 - 1, -3, None], ["-3", str(2**63 - 1), None]),
        (["caf\xe9", "cafe\u0301", "Cafe", "cafe"], ["Cafe", "cafe", "caf\xe9"]),
        ([True, False], ["false", "true"]),
        ([1e15, 0.0, -0.0, np.nan, None], ["0", "1000000000000000", None]),
        (np.float32([0.1]), ["0.1"]),
        ([Decimal("1.50"), Decimal("10.00")], ["1.5", "10"]),
        ([date(2024, 1, 2)], ["2024-01-02"]),
        (pa.array([NOON], pa.timestamp("ms", "+09:00")), ["2024-01-02 12:00:00+00:00"]),
        ([b"bytes"], ["bytes"]),
        (pa.nulls(2), [None]),
        (pa.DictionaryArray.from_arrays([0, 2, None, 3], ["a", "unused", "a", None]), ["a", None]),
    ],
)
def test_values_become_text(keys, texts):
    report = sliced(k=keys)
    table = report.table()[1:]
    assert table["slice_value"].to_pylist() == texts
    assert sum(table["rows"].to_pylist()) == len(keys)
    assert [report.counts("p", {"k": text}).tp[0] for text in texts] == table["rows"].to_pylist()


@pytest.mark.parametrize(
    "keys", [pa.array([1, 2], pa.time64("ns")), pa.array([2**31 - 1], pa.date32()), [b"\xff"]]
)
def test_values_without_a_spelling_are_refused(keys):
    with pytest.raises(ValueError, match="column 'k'"):
        sliced(k=keys)


def test_several_values_are_one_csv_record():
    report = sliced([("k", "m")], k=["a,b", "a", None, ""], m=["c", "b,c", "c", "c"])
    assert report.table()["slice_by"].to_pylist() == ["", *["k,m"] * 4]
    assert report.table()["slice_value"].to_pylist() == ["", '"",c', 'a,"b,c"', '"a,b",c', ",c"]
    assert report.counts("p", {"m": "c", "k": None}).tp[0] == 1


def test_sparse_combinations(monkeypatch):
    monkeypatch.setattr(grouping, "_DENSE_COMBINATIONS", 0)
    assert_matches_count(pm.evaluate(predictions(), **OPTIONS), predictions())


def test_too_many_slices_are_refused():
    ids = np.arange(MAX_SLICES + 1)
    with pytest.raises(ValueError, match=r"'k' gives more than 100,000 slices.*group_roc_auc"):
        sliced(k=ids)
    with pytest.raises(ValueError, match="'k,m' gives more than"):
        sliced([("k", "m")], k=ids // 1000, m=ids % 1000)
    first = sliced(k=ids[:60_000])
    with pytest.raises(ValueError, match="gives more than"):
        first.merge(sliced(k=ids[60_000:]))
    assert first.rows == 60_000


def test_too_many_slices_stop_a_stream_early():
    def endless():
        for start in range(0, 10**9, 60_000):
            assert start < 10 * MAX_SLICES
            keys = start + np.arange(1 << 20) % 60_000
            yield pa.record_batch({"k": keys, "y": keys < 0})

    reader = pa.RecordBatchReader.from_batches(next(endless()).schema, endless())
    with pytest.raises(ValueError, match="gives more than"):
        pm.evaluate(reader, label="y", scores="k", by="k", curves=False)


def test_unused_categories_do_not_count_towards_the_limit():
    keys = pa.DictionaryArray.from_arrays([5, None], np.arange(MAX_SLICES + 1))
    assert sliced(k=keys).table()["slice_value"].to_pylist() == ["", "5", None]


@pytest.mark.parametrize(
    ("value", "types", "text"),
    [
        (0.0001, [pa.float32(), pa.float64()], "0.0001"),
        (1e20, [pa.float32(), pa.float64()], "100000000000000000000"),
        (2**30, [pa.float64(), pa.int32(), pa.decimal128(12, 2)], "1073741824"),
        (
            timedelta(days=1, seconds=5),
            [pa.duration(unit) for unit in ("s", "us", "ns")],
            "1 day, 0:00:05",
        ),
        (
            datetime(2024, 1, 2, 3),
            [pa.timestamp(unit) for unit in ("s", "ms", "ns")],
            "2024-01-02 03:00:00",
        ),
        (date(2024, 1, 2), [pa.date32(), pa.date64()], "2024-01-02"),
    ],
)
def test_one_typed_value_is_one_slice(value, types, text):
    total = sum(sliced(k=pa.array([value], kind)) for kind in types)
    assert total.table()["slice_value"].to_pylist() == ["", text]
    assert total.counts("p", {"k": value}).tp == len(types)


def test_half_floats_keep_their_short_spelling():
    assert (sliced(k=np.float16([0.1])) + sliced(k=[0.1])).counts("p", {"k": 0.1}).tp == 2


@pytest.mark.parametrize(
    "pair",
    [
        ("1", "1.0"),
        ("1.1", "1.10"),
        ("True", "true"),
        ("DE", "de"),
        ("7", "007"),
        ("1 days 00:00:05", "1 day, 0:00:05"),
        ("a", "a "),
        ("2024-01-02", "2024-01-02 00:00:00"),
        ("0.1", "0.10000000149011612"),
    ],
)
def test_slices_that_look_alike_stay_apart_and_are_named(pair):
    for make in (lambda: sliced(k=list(pair)), lambda: sliced(k=[pair[0]]) + sliced(k=[pair[1]])):
        with pytest.warns(pm.MetricsWarning, match="look like one value") as caught:
            report = make()
        assert all(repr(text) in str(caught[0].message) for text in pair)
        assert [report.counts("p", {"k": text}).tp[0] for text in pair] == [1, 1]


def test_long_numbers_that_differ_do_not_look_alike():
    assert len(sliced(k=[str(10**30), str(10**30 + 1), "1e999", "2e999"]).table()) == 5


def test_look_ups_take_the_value_as_well_as_its_text():
    pd = pytest.importorskip("pandas")
    times = sliced(k=pa.array([datetime(2024, 1, 2), None], pa.timestamp("ns")))
    for value in (
        np.datetime64("2024-01-02"),
        np.datetime64("2024-01-02", "ns"),
        pd.Timestamp("2024-01-02"),
        date(2024, 1, 2),
        pd.NA,
        pd.NaT,
        np.datetime64("NaT", "s"),
        np.nan,
    ):
        assert times.counts("p", {"k": value}).tp == 1
    assert sliced(k=[timedelta(seconds=5)]).counts("p", {"k": np.timedelta64(5, "s")}).tp == 1
    written = sliced(k=["1.0", "True"])
    assert written.counts("p", {"k": 1.0}).tp == written.counts("p", {"k": True}).tp == 1
    with pytest.raises(KeyError):
        written.counts("p", {"k": "true"})


@pytest.mark.parametrize("kind", ["int8", "uint8", "uint32", "int64", "uint64"])
def test_a_dictionary_may_have_codes_of_any_type(kind):
    coded = pa.DictionaryArray.from_arrays(pa.array([1, 0, 0, 1], kind), ["a", "b"])
    table = pa.table({"y": coded, "p": [0.1, 0.2, 0.4, 0.3], "k": coded})
    options = {"label": "y", "scores": "p", "positive_label": "a", "by": "k", "unit": "k"}
    assert pm.evaluate(table, intervals=True, **options).table()["roc_auc"][0].as_py() == 0.75
    assert pm.count(coded, table["p"], positive_label="a").roc_auc() == 0.75


def test_periods_and_intervals_read_as_pandas_prints_them(tmp_path):
    pd = pytest.importorskip("pandas")
    columns = {
        "cut": pd.cut([20, 40, 70], [0, 30, 60]),
        "span": pd.IntervalIndex.from_tuples([(0.5, 1), None, (0.5, 2)], closed="left"),
        "month": pd.PeriodIndex(["2024-01", None, "2024-02"], freq="M"),
        "days": pd.interval_range(pd.Timestamp("2024-01-01"), periods=3),
    }
    frame = pd.DataFrame({"y": 1, "p": 0.5, **columns})
    pq.write_table(pa.table(frame.drop(columns="cut")), tmp_path / "a.parquet")
    for name, values in columns.items():
        expected = {
            None if pd.isna(value) else str(value) for value in map(values.__getitem__, range(3))
        }
        for source in [frame, tmp_path][: 1 + (name != "cut")]:
            report = pm.evaluate(source, label="y", scores="p", by=name)
            assert set(report.table()["slice_value"].to_pylist()[1:]) == expected
            assert report.counts("p", {name: values[0]}).fn == 1
    # A process that has not imported pandas gets their storage from Arrow.
    command = [
        sys.executable,
        "-m",
        "pymetrics",
        "evaluate",
        tmp_path,
        "--label",
        "y",
        "--score",
        "p",
    ]
    printed = subprocess.check_output([*command, "--by", "month", "--by", "span"], text=True)
    assert "month=2024-02 " in printed
    assert "0.5<=span<2.0 " in printed


def test_a_slice_with_a_stray_full_stop_is_named():
    rows = pa.table({"y": [0, 1], "p": [0.1, 0.9], "k": ["large", "large."]})
    with pytest.warns(pm.MetricsWarning, match="look like one value"):
        pm.evaluate(rows, label="y", scores="p", by="k")


@pytest.mark.parametrize("options", [{"by": "b"}, {"where": "b=a"}, {"find_slices": ["b"]}])
def test_bytes_that_are_no_text_are_refused_by_their_column(options):
    rows = pa.table({"y": [0, 1], "p": [0.1, 0.9], "b": [b"a", b"\xff"]})
    with pytest.raises(ValueError, match="column 'b': it holds bytes that are not UTF-8"):
        pm.evaluate(rows, label="y", scores="p", **options)

from datetime import date, datetime, timezone
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from jobs.samples import OPTIONS, assert_matches_count, predictions
from pymetrics._jobs import counting
from pymetrics._jobs.slices import MAX_SLICES

NOON = datetime(2024, 1, 2, 12, tzinfo=timezone.utc)


def sliced(by="k", **columns):
    rows = len(columns["k"])
    table = pa.table({"y": np.ones(rows, bool), "p": np.ones(rows), **columns})
    return pm.evaluate(table, label="y", scores="p", by=by, curves=False)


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
    monkeypatch.setattr(counting, "_DENSE_COMBINATIONS", 0)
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

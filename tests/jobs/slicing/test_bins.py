from datetime import date, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pymetrics as pm


def sliced(values, bins, **options):
    rows = pa.table({"y": [1] * len(values), "p": [0.75] * len(values), "k": values})
    return pm.evaluate(rows, label="y", scores="p", bins={"k": bins}, **options)


def sizes(report):
    return [
        tuple(row.values())
        for row in report.table()[1:].select(["slice_value", "rows"]).to_pylist()
    ]


AMOUNTS = [1000, 100, 99.5, 10, 2, 0.1, -5, None]


@pytest.mark.parametrize(
    "values", [AMOUNTS, pa.array(AMOUNTS, pa.float32()), [str(v or "NA") for v in AMOUNTS]]
)
def test_ranges_are_closed_on_the_left_and_sort_by_size(values):
    report = sliced(values, [0.1, 10, 100, np.inf])
    ranges = "[-inf, 0.1)", "[0.1, 10)", "[10, 100)", "[100, inf)", None
    assert sizes(report) == list(zip(ranges, [1, 2, 2, 2, 1], strict=True))
    for value in (10, 50.5, "99", "[10, 100)"):
        assert report.counts("p", {"k": value}).tp == [2]
    assert pm.from_bytes(report.to_bytes()).counts("p", {"k": None}).tp == [1]
    with pytest.raises(ValueError, match="differ in bins"):
        report + sliced(values, [10])


TIMES = [datetime(2024, 12, 29, 23, 59), datetime(2024, 12, 30), datetime(2025, 1, 5, 7, 30), None]
EAST = timezone(timedelta(hours=2))
SPELLINGS = {
    "naive": TIMES,
    "nanoseconds": pa.array(TIMES, pa.timestamp("ns")),
    "zoned": [t and t.replace(tzinfo=timezone.utc).astimezone(EAST) for t in TIMES],
    "text": ["2024-12-29 23:59:00.123456789", "2024-12-30", "2025/01/05 07:30", ""],
    "unpadded": ["2024.12.29 23:59", "2024/12/30 0:00", "2025-1-5T7:30:00+00:00", "NA"],
    "zoned text": [
        "2024-12-30T01:59:00.5+02:00",
        "2024-12-30T00:00Z",
        "2025-01-05 07:30:00 UTC",
        None,
    ],
}


@pytest.mark.parametrize("values", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("hour", {"2024-12-29 23:00": 1, "2024-12-30 00:00": 1, "2025-01-05 07:00": 1}),
        ("day", {"2024-12-29": 1, "2024-12-30": 1, "2025-01-05": 1}),
        ("week", {"2024-12-23": 1, "2024-12-30": 2}),
        ("month", {"2024-12": 2, "2025-01": 1}),
    ],
)
def test_periods(values, period, expected):
    report = sliced(values, period)
    assert sizes(report) == [*expected.items(), (None, 1)]
    name, rows = [*expected.items()][-1]
    assert report.counts("p", {"k": TIMES[2]}).tp == report.counts("p", {"k": name}).tp == [rows]


def test_integers_are_not_rounded():
    assert len(sizes(sliced([17 * 10**17 - 1, 17 * 10**17], [17e17]))) == 2


def test_the_month_comes_before_the_day_without_padding():
    report = sliced(["2024/1/5", "2024/1/12", "2024/12/1", "2024-01-05 9:05"], "day")
    assert sizes(report) == [("2024-01-05", 2), ("2024-01-12", 1), ("2024-12-01", 1)]
    with pytest.raises(ValueError, match="row 2, column 'k': '2024/1/5 9:05 PM' is not a time"):
        sliced(["2024/1/5", "2024/1/5 9:05 PM"], "hour")


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_times_beyond_the_range_of_nanoseconds(tmp_path, store_schema):
    times = [datetime(1, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1), datetime(9999, 12, 31)]
    rows, path = pa.table({"y": [0, 1, 1], "p": [0.1, 0.2, 0.3], "t": times}), tmp_path / "a"
    pq.write_table(rows, path, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert sizes(pm.evaluate(path, label="y", scores="p", by="t")) == [(str(t), 1) for t in times]
    by_day = pm.evaluate(path, label="y", scores="p", bins={"t": "day"})
    assert sizes(by_day) == [("0001-01-01", 1), ("2024-01-01", 1), ("9999-12-31", 1)]


def test_zoned_times_need_no_time_zone_database():
    times = pa.array([0, None], pa.timestamp("s", "In/No_Database"))
    assert sizes(sliced(times, "day")) == [("1970-01-01", 1), (None, 1)]
    rows = pa.table({"y": [0, 1], "p": [0.1, 0.9], "t": times})
    report = pm.evaluate(rows, label="y", scores="p", by="t")
    assert sizes(report) == [("1970-01-01 00:00:00+00:00", 1), (None, 1)]


def test_dates_before_1970():
    assert sizes(sliced([date(1969, 12, 28), date(1969, 12, 31)], "week")) == [
        ("1969-12-22", 1),
        ("1969-12-29", 1),
    ]


@pytest.mark.parametrize(
    ("values", "bins", "message"),
    [
        (
            ["2024-01-02", "01/02/2024"],
            "day",
            "row 2, column 'k': '01/02/2024' is not a time.*--sql",
        ),
        ([1700000000], "day", "not times.*--sql"),
        ([None, "1", "many"], [1], "row 3, column 'k': 'many' is not a number"),
        ([1], [2, 1], "ascend"),
        ([1], [], "ascend"),
        ([1], "year", "one of 'hour'"),
    ],
)
def test_refused(values, bins, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sliced(values, bins)


def test_from_a_text_file(command, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "y;p;amount;t\n1;0,75;9,5;2024-01-02\n0;0,25;;2024-01-09\n"
    )
    rows = command.rows(
        f"{path} --label y --score p --by t,amount --bins t=month --bins amount=-1,10 --bins p=0.5"
    )
    assert [row["slice_value"] for row in rows] == [
        "", '2024-01,"[-1, 10)"', "2024-01,", "[-inf, 0.5)", "[0.5, inf)"
    ]  # fmt: skip


def test_a_missing_value_does_not_round_the_integers_beside_it():
    edge = 1_700_000_000_000_000_000
    rows = pa.table({"y": [0, 1, 1], "p": [0.1, 0.9, 0.8], "t": [edge - 1, edge, None]})
    assert pm.evaluate(rows, label="y", scores="p", bins={"t": [edge]}).table()[
        "rows"
    ].to_pylist() == [3, 1, 1, 1]

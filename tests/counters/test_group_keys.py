"""A `PerGroup` takes dates, times and several columns."""

import pickle
from datetime import date, datetime, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymetrics as pm

DAYS = [date(2026, 3, day) for day in (2, 1, 2, 2)]
CITIES, VALUES = ["a", "b", "b", "a"], [1.0, 2.0, 4.0, 8.0]


def totals(groups):
    counter = pm.PerGroup(pm.MeanCounter())
    counter.update(VALUES, groups=groups)
    again = pickle.loads(pickle.dumps(counter + counter))
    return {key: mean.total / 2 for key, mean in again.counts().items()}


@pytest.mark.parametrize(
    "days", [DAYS, np.array(DAYS, "M8[D]"), pa.array(DAYS), pl.Series(DAYS), pd.Series(DAYS)]
)
def test_dates(days):
    assert list(totals(days).items()) == [(date(2026, 3, 1), 2), (date(2026, 3, 2), 13)]


def test_times_are_keys_in_any_unit_and_zone():
    naive = pd.Series(pd.to_datetime(DAYS))
    assert totals(naive) == totals(np.array(DAYS, "M8[s]"))
    assert totals(naive)[datetime(2026, 3, 1)] == 2
    in_tokyo = [time.tz_localize("UTC").tz_convert(timezone.max) for time in naive]
    assert totals(in_tokyo)[datetime(2026, 3, 1, tzinfo=timezone.utc)] == 2


@pytest.mark.parametrize(
    "column",
    [
        pd.Series,
        pa.array,
        pl.Series,
        lambda times: pa.array(times).dictionary_encode(),
        lambda times: pa.table({"time": times}),
        lambda times: pl.DataFrame({"time": times}),
    ],
)
def test_zoned_times_are_the_same_keys_from_any_library(column):
    times = pd.Series(pd.to_datetime(DAYS)).dt.tz_localize("Asia/Tokyo")
    assert totals(column(times)) == {
        datetime(2026, 2, 28, 15, tzinfo=timezone.utc): 2,
        datetime(2026, 3, 1, 15, tzinfo=timezone.utc): 13,
    }


@pytest.mark.parametrize(
    "table", [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda columns: tuple(columns.values())]
)
def test_several_columns(table):
    assert totals(table({"city": CITIES, "day": DAYS})) == {
        ("a", date(2026, 3, 2)): 9,
        ("b", date(2026, 3, 1)): 2,
        ("b", date(2026, 3, 2)): 4,
    }


def test_a_tuple_of_keys_is_still_one_column():
    assert totals(tuple(CITIES)) == {"a": 9, "b": 6}


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        (np.array(["2026-01-01", "NaT"] * 2, "M8[D]"), "missing"),
        (np.full(4, 1772323200 * 10**9, "M8[s]"), "in no year from 1 to 9999"),
        (np.arange(4).astype("M8[ns]"), "finer than microseconds"),
        ([*DAYS[:3], datetime(2026, 1, 1)], "all times, not date, datetime"),
        ((CITIES, VALUES), "not floats"),
    ],
)
def test_bad_keys(groups, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        totals(groups)


def test_keys_keep_their_form():
    counter = pm.PerGroup(pm.MeanCounter())
    counter.update(VALUES, groups=(CITIES, DAYS))
    with pytest.raises(TypeError, match="keep one type"):
        counter.update(VALUES, groups=(DAYS, CITIES))


def test_a_batch_of_one_row_may_have_several_columns():
    counter = pm.PerGroup(pm.MeanCounter())
    counter.update([3], groups=(["a"], ["x"]))
    assert list(counter.counts()) == [("a", "x")]

"""The keys of a `PerGroup`: plain ones, dates and times, and tuples for several columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timezone
from typing import Any

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Data, as_stored, in_place
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import refuse_missing
from pymetrics._inputs.keys import Keys, read_keys

GroupKey = Any  # which of those it is, only the batches tell
Fit = Callable[[Array, str], Array]


def read_group_keys(groups: Any, fit: Fit, row_shape: tuple[int, ...]) -> Keys:
    if in_place(groups) is not None:  # looking for columns and times would slow a small batch
        return read_keys(groups, fit)
    if not (columns := _columns(groups, row_shape)):
        return _read_column(groups, fit)
    each = [_read_column(column, fit) for column in columns]
    ids = np.broadcast_arrays(*(keys.ids for keys in each))
    joined: Array = np.zeros(ids[0].shape, np.int64)
    for column in ids:
        codes, distinct = _core.encode(np.ascontiguousarray(column))
        joined, first_rows = _core.encode(joined.astype(np.int64) * len(distinct) + codes)
    names = (keys.decode(column.flat[first_rows]) for keys, column in zip(each, ids, strict=True))
    tuples: list[GroupKey] = list(zip(*names, strict=True))
    return Keys(joined, tuples)


def _columns(groups: Any, row_shape: tuple[int, ...]) -> Sequence[Data]:
    """None unless it is a dict or tuple of columns, or a table with several."""
    if isinstance(groups, Mapping):
        return list(groups.values())
    if any(size != 1 for size in row_shape[1:]):  # then the keys themselves may have two axes
        return ()
    if isinstance(groups, tuple):
        least = 1 if row_shape[:1] == (1,) and groups[1:] else 2  # else they may be rows of one key
        is_of_columns = any(np.ndim(column) == 1 and len(column) >= least for column in groups[:8])
        return groups if is_of_columns else ()
    return columns if len(columns := _columns_of_table(groups)) > 1 else ()


def _columns_of_table(table: Any) -> list[Data]:
    if len(getattr(table, "shape", None) or ()) == 1:  # a Polars series is slow to deny columns
        return []
    return [table[name] for name in getattr(table, "column_names", getattr(table, "columns", ()))]


def _read_column(column: Data, fit: Fit) -> Keys:
    values = as_stored(column, "groups", keeps_times=True)
    if not isinstance(values, Categories) and values.dtype == object:
        values = Categories.encode(values)
    if not isinstance(values, Categories) and values.dtype.kind == "M":
        codes, first_rows = _core.encode(np.asarray(values, order="C").view(np.int64))
        values = Categories(codes, list(values.flat[first_rows]))
    if not isinstance(values, Categories) or not any(
        issubclass(kind, date | np.datetime64) for kind in values.kinds()
    ):
        return read_keys(values, fit)
    refuse_missing("groups", values.look_up([v is None or v != v for v in values.values], bool))
    zone = timezone.utc if _is_zoned(column) else None
    times = [_time(value, zone) for value in values.values]
    require_one_form(times)
    return Keys(read_keys(values.codes, fit).ids, times)


def _is_zoned(column: Any) -> bool:
    """Arrow and Polars hand such times to NumPy in UTC, without saying so."""
    column = next(iter(_columns_of_table(column)), column)
    kind = getattr(column, "type", getattr(column, "dtype", None))
    for inner in ("pyarrow_dtype", "value_type", "inner"):
        kind = getattr(kind, inner, kind)
    return bool(getattr(kind, "tz", None) or getattr(kind, "time_zone", None))


def _time(value: Any, zone: timezone | None) -> Any:
    """A date, or a time without a zone or in UTC. `zone` is that of NumPy's times."""
    if isinstance(value, np.datetime64):
        if not isinstance(value.astype("M8[D]").item(), date):
            raise ValueError(
                f"groups has the time {value}, in no year from 1 to 9999; check its unit"
            )
        is_day = np.datetime_data(value.dtype)[0] in "YMWD"
        time = value.astype("M8[D]" if is_day else "M8[us]")
    elif isinstance(value, datetime):
        time = datetime.combine(value.date(), value.timetz())  # without a subclass's nanoseconds
    else:
        return value
    if time != value:
        raise ValueError(f"groups has the time {value}, which is finer than microseconds; round it")
    if isinstance(time, datetime):
        return time.astimezone(timezone.utc) if time.tzinfo else time
    return time.item().replace(tzinfo=zone) if zone else time.item()


def form_of(key: object) -> object:
    """Keys of one form can be sorted together."""
    if isinstance(key, tuple):
        return tuple(map(form_of, key))
    return "time in UTC" if getattr(key, "tzinfo", None) else type(key)


def require_one_form(keys: Sequence[object]) -> None:
    kinds = set(map(type, keys))
    forms = kinds if kinds <= {int, bool, str} else set(map(form_of, keys))
    parts = {part for form in forms for part in (form if isinstance(form, tuple) else [form])}
    if len(forms) > 1 or not parts <= {int, bool, str, date, datetime, "time in UTC"}:
        names = ", ".join(sorted(str(getattr(form, "__name__", form)) for form in forms))
        raise TypeError(
            f"groups must be all integers, all booleans, all strings or all times, not {names}"
        )


def as_json(key: object) -> object:
    if isinstance(key, date):
        return {"time" if isinstance(key, datetime) else "date": key.isoformat()}
    return list(map(as_json, key)) if isinstance(key, tuple) else key


def from_json(saved: Any) -> Any:
    if isinstance(saved, dict):
        [(kind, text)] = saved.items()
        return {"time": datetime, "date": date}[kind].fromisoformat(text)
    return tuple(map(from_json, saved)) if isinstance(saved, list) else saved

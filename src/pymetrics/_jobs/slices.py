"""Slice values as text, and the keys under which counters keep them.

A key is the JSON of its values without the brackets, such as `"DE",null`, so a missing value, an
empty one and one that holds a comma all stay apart.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, timezone
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from json.encoder import encode_basestring
from typing import Any
from unicodedata import normalize

import numpy as np

from pymetrics._inputs.arrays import NULL_TYPES

Values = tuple[str | None, ...]

MAX_SLICES = 100_000

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_TIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)([ t](?P<time>\d\d:\d\d:\d\d)(?P<part>\.\d+)?(z|\+00:00)?)?"
)
_DURATION = re.compile(
    r"((?P<days>-?\d+) days?,? \+?)?(?P<hours>\d\d?)(?P<rest>:\d\d:\d\d(\.\d+)?)"
)
_PLAIN_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?"
_SORTED_BY_SIZE = re.compile(rf"({_PLAIN_NUMBER})|[\[(]({_PLAIN_NUMBER}|-inf), .*[\])]")
_EVERY_DIGIT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def check_slice_count(columns: Sequence[str], count: int) -> None:
    if count > MAX_SLICES:
        raise ValueError(
            f"slicing by {as_record(columns)!r} gives more than {MAX_SLICES:,} slices; slice by "
            "something coarser, or use pymetrics.group_roc_auc for an AUC per user or query"
        )


def as_text(value: object) -> str | None:
    """A value's one spelling, whichever width, time unit or time zone a shard stored it in."""
    if isinstance(value, str | bytes):
        # An accent can be stored in two ways that look the same.
        return normalize("NFC", value.decode() if isinstance(value, bytes) else value)
    if type(value).__name__ in NULL_TYPES:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return _float_text(value)
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, np.datetime64 | np.timedelta64):
        return _numpy_time_text(value)
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(timezone.utc))
    if isinstance(value, timedelta) and not getattr(value, "nanoseconds", 0):
        return timedelta.__str__(
            value
        )  # pandas, which reads nanoseconds, has a spelling of its own
    return str(value)


def _float_text(value: float | np.floating[Any]) -> str | None:
    if math.isnan(value):
        return None
    if not (float(value).is_integer() and abs(float(value)) < 2**64):
        value = float(str(value))  # the digits that its own width needs
    # pandas stores an integer column with gaps as floats.
    return str(int(value)) if float(value).is_integer() else str(value)


def _numpy_time_text(value: np.datetime64 | np.timedelta64) -> str | None:
    if np.isnat(value):
        return None
    is_date = value.dtype.kind == "M" and np.datetime_data(value.dtype)[0] in "YMWD"
    in_microseconds = value.astype(f"{value.dtype.kind}8[us]")
    if is_date or in_microseconds != value:
        return str(value).replace("T", " ")
    return str(in_microseconds.item())


def likeness(text: str | None) -> str | None:
    """What spellings that may well be one value have in common."""
    if text is None:
        return None
    text = normalize("NFKC", text).strip(" ").casefold()
    if time := _TIME.fullmatch(text):
        fraction = (time["part"] or "").rstrip("0").rstrip(".")
        return f"{time['day']} {time['time'] or '00:00:00'}{fraction}"
    if span := _DURATION.fullmatch(text):
        return f"{span['days'] or 0} days {int(span['hours'])}{span['rest']}"
    if not _NUMBER.fullmatch(text):
        return text.rstrip(".") or text
    number = float(text)
    if (
        len(text) > 12
        and not number.is_integer()
        and 1e-37 < abs(number) < 1e38
        and float(np.float32(number)) == number
    ):
        text = str(np.float32(number))  # a float32 that was widened
    return str(_EVERY_DIGIT.plus(Decimal(text)).normalize(_EVERY_DIGIT))


def key_part(text: str | None) -> str:
    return "null" if text is None else encode_basestring(text)


def as_key(values: Iterable[str | None]) -> str:
    return ",".join(map(key_part, values))


def from_key(key: str) -> Values:
    return tuple(json.loads(f"[{key}]"))


def as_record(values: Iterable[str | None]) -> str:
    """One CSV record, in which a missing value is an empty field and empty text is `""`."""
    return ",".join(map(_field, values))


def _field(value: str | None) -> str:
    if value is None:
        return ""
    return value if re.fullmatch(r'[^,"\r\n]+', value) else '"' + value.replace('"', '""') + '"'


def reading_order(values: Values) -> list[tuple[int, float, str]]:
    """A sort key: numbers and ranges by size, then other text, as ISO dates, then the missing."""
    return [_rank(value) for value in values]


def _rank(value: str | None) -> tuple[int, float, str]:
    if value is None:
        return 2, 0, ""
    number = _SORTED_BY_SIZE.fullmatch(value)
    return (0, float(number[1] or number[2]), value) if number else (1, 0, value)

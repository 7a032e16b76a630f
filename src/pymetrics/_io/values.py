"""Typed values as text, and what the spellings of one value have in common."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta, timezone
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any
from unicodedata import normalize

import numpy as np

from pymetrics._inputs.arrays import NULL_TYPES
from pymetrics._io.spelling import folded

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_TIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)([ t](?P<time>\d\d:\d\d:\d\d)(?P<part>\.\d+)?(z|\+00:00)?)?"
)
_DURATION = re.compile(
    r"((?P<days>-?\d+) days?,? \+?)?(?P<hours>\d\d?)(?P<rest>:\d\d:\d\d(\.\d+)?)"
)
_EVERY_DIGIT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def as_text(value: object) -> str | None:
    """A value's one spelling, whichever width, time unit or time zone a shard stored it in."""
    if type(value) is int:  # as most slices are, so it comes first
        return str(value)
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
        return timedelta.__str__(value)  # The subclass in pandas has a spelling of its own.
    return str(value)


def after(start: datetime | timedelta, nanoseconds: int) -> datetime | timedelta | str:
    """Past Python's microseconds it is text, spelled as pandas does."""
    microseconds, rest = divmod(nanoseconds, 1000)
    time = start + timedelta(microseconds=microseconds)
    if not rest:
        return time
    if isinstance(time, datetime):
        text = time.isoformat(" ", "microseconds")
        return f"{text[:26]}{rest:03}{text[26:]}"
    clock = datetime.min + time % timedelta(days=1)
    return f"{time.days} days {'+' if time.days < 0 else ''}{clock:%H:%M:%S.%f}{rest:03}"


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
    if text.isdigit() and text.isascii():  # which needs none of the patterns
        return _number_likeness(text)
    text = folded(text) or text
    if time := _TIME.fullmatch(text):
        fraction = (time["part"] or "").rstrip("0").rstrip(".")
        return f"{time['day']} {time['time'] or '00:00:00'}{fraction}"
    if span := _DURATION.fullmatch(text):
        return f"{span['days'] or 0} days {int(span['hours'])}{span['rest']}"
    if not _NUMBER.fullmatch(text):
        return text
    number = float(text)
    if (
        len(text) > 12
        and not number.is_integer()
        and 1e-37 < abs(number) < 1e38
        and float(np.float32(number)) == number
    ):
        text = str(np.float32(number))  # a float32 that was widened
    return _number_likeness(text)


def _number_likeness(text: str) -> str:
    return str(_EVERY_DIGIT.plus(Decimal(text)).normalize(_EVERY_DIGIT))

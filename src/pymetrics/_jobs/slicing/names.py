"""What people see a slice called, such as `channel=app, tenure<30`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pymetrics._jobs.slicing.keys import PLAIN_NUMBER, from_key
from pymetrics._runtime.escaping import printable, shortened

_RANGE = re.compile(rf"\[({PLAIN_NUMBER}|-inf), ({PLAIN_NUMBER}|inf)\)")


def slice_text(value: str | None) -> str:
    return "(missing)" if value is None else printable(value) or '""'


def is_range_text(value: str | None) -> bool:
    return bool(_RANGE.fullmatch(value or ""))


def condition(column: str, value: str | None) -> str:
    if ends := _RANGE.fullmatch(value or ""):
        return range_condition(column, *ends.groups())
    column, text = shortened(column), shortened(slice_text(value))
    return f'{column}="{text}"' if "," in text else f"{column}={text}"


def range_condition(column: str, low: str, high: str) -> str:
    column = shortened(column)
    if high == "inf":
        return f"{column}>={low}"
    return f"{column}<{high}" if low == "-inf" else f"{low}<={column}<{high}"


def conditions(columns: Iterable[str], values: Iterable[str | None]) -> str:
    return ", ".join(condition(*own) for own in zip(columns, values, strict=True)) or "all rows"


def slice_name(slicing: Iterable[str], key: str) -> str:
    return conditions(slicing, from_key(key))

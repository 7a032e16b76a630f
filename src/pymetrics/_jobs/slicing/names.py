"""A slice, and what people see it called, such as `channel=app, tenure<30`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

from pymetrics._io.values import as_text
from pymetrics._jobs.slicing.keys import PLAIN_NUMBER, Values, from_key
from pymetrics._runtime.escaping import printable, shortened

_RANGE = re.compile(rf"\[({PLAIN_NUMBER}|-inf), ({PLAIN_NUMBER}|inf)\)")


class Slice(NamedTuple):
    slicing: tuple[str, ...]  # empty for all rows
    key: str

    @property
    def values(self) -> Values:
        return from_key(self.key)

    @property
    def name(self) -> str:
        return conditions(self.slicing, self.values)

    @property
    def short_name(self) -> str:
        """Under a heading that names its one column, a plain value is enough."""
        value, *others = self.values
        return self.name if others or _RANGE.fullmatch(value or "") else _value_text(value)


def _value_text(value: str | None) -> str:
    return "(missing)" if value is None else printable(value) or '""'


def condition(column: str, value: str | None) -> str:
    if ends := _RANGE.fullmatch(value or ""):
        return range_condition(column, *ends.groups())
    column, text = shortened(column), shortened(_value_text(value))
    return f'{column}="{text}"' if "," in text else f"{column}={text}"


def range_condition(column: str, low: str, high: str) -> str:
    column = shortened(column)
    if high == "inf":
        return f"{column}>={low}"
    return f"{column}<{high}" if low == "-inf" else f"{low}<={column}<{high}"


def condition_in(text: str) -> tuple[str, bool, str]:
    """The column, whether it must be equal, and the value, of what `condition` writes or `a!=x`."""
    number = r"\s*([-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*"
    ends = re.fullmatch(rf"(?:{number}<=)?\s*([^=]+?)\s*(?:<{number}|>={number})", text)
    if ends and not (ends[1] and ends[4]):
        low, high = float(ends[1] or ends[4] or "-inf"), float(ends[3] or "inf")
        return ends[2], True, f"[{as_text(low)}, {as_text(high)})"
    parts = re.fullmatch(r"(?s)\s*(.+?)\s*(!=|==?)\s*(.*?)\s*", text)
    if not parts or parts[1].endswith(("<", ">")):
        raise ValueError(f"where (--where) takes A=X or A!=X, or the name of a bin, not {text!r}")
    value = re.sub(r'^(?:"(.*,.*)"|\(missing\))$', r"\1", parts[3])
    return parts[1], parts[2] != "!=", value


def conditions(columns: Iterable[str], values: Iterable[str | None]) -> str:
    return ", ".join(starmap(condition, zip(columns, values, strict=True))) or "all rows"


def slice_name(slicing: Iterable[str], key: str) -> str:
    return conditions(slicing, from_key(key))

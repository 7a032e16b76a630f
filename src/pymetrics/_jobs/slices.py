"""Slice values as text, and the keys under which counters keep them.

A key is the JSON of its values without the brackets, such as `"DE",null`, so a missing value, an
empty one and one that holds a comma all stay apart.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from decimal import Decimal
from json.encoder import encode_basestring
from unicodedata import normalize

import numpy as np

Values = tuple[str | None, ...]

MAX_SLICES = 100_000


def check_slice_count(columns: Sequence[str], count: int) -> None:
    if count > MAX_SLICES:
        raise ValueError(
            f"slicing by {as_record(columns)!r} gives more than {MAX_SLICES:,} slices; slice by "
            "something coarser, or use pymetrics.group_roc_auc for an AUC per user or query"
        )


def as_text(value: object) -> str | None:
    """A value's one spelling, whichever width or time zone a shard stored it in."""
    if value is None:
        return None
    if isinstance(value, str | bytes):
        # An accent can be stored in two ways that look the same.
        return normalize("NFC", value.decode() if isinstance(value, bytes) else value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return None
        # pandas stores an integer column with gaps as floats.
        return str(int(value)) if float(value).is_integer() else str(value)
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(timezone.utc))
    return str(value)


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
    """A sort key: numbers by size, then other text, then the missing value."""
    return [_rank(value) for value in values]


def _rank(value: str | None) -> tuple[int, float, str]:
    if value is None:
        return 2, 0, ""
    return (0, float(value), value) if re.fullmatch(r"-?\d+(\.\d+)?", value) else (1, 0, value)

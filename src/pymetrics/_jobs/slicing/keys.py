"""The keys under which accumulators keep slices.

A key is the JSON of its values without the brackets, such as `"DE",null`, so a missing value, an
empty one and one that holds a comma all stay apart.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from json.encoder import encode_basestring

import numpy as np

from pymetrics._inputs.categories import Categories

Values = tuple[str | None, ...]

MAX_SLICES = 100_000
NO_SLICES = Categories(np.zeros((), np.uint8), [""])  # every row has the empty key

PLAIN_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?"
_SORTED_BY_SIZE = re.compile(rf"({PLAIN_NUMBER})|[\[(]({PLAIN_NUMBER}|-inf), .*[\])]")


def too_many_slices(columns: Sequence[str]) -> ValueError:
    return ValueError(
        f"slicing by {as_record(columns)!r} gives more than {MAX_SLICES:,} slices; slice by "
        "something coarser, or for a mean over users or queries use query (--query), or for each "
        "one's AUC pymetrics.group_roc_auc"
    )


def check_slice_count(columns: Sequence[str], count: int) -> None:
    if count > MAX_SLICES:
        raise too_many_slices(columns)


def key_part(text: str | None) -> str:
    return "null" if text is None else encode_basestring(text)


def as_key(values: Iterable[str | None]) -> str:
    return ",".join(map(key_part, values))


def from_key(key: str) -> Values:
    return tuple(json.loads(f"[{key}]"))


def from_keys(keys: Iterable[str]) -> list[Values]:
    return list(map(tuple, json.loads("[" + ",".join(f"[{key}]" for key in keys) + "]")))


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

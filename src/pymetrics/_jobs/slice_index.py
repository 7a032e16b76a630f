"""The slices that a report has, kept so that a merge need look only at those that it adds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import cycle, islice
from typing import NamedTuple

from pymetrics._jobs.growing import GrowingMap
from pymetrics._jobs.job import Slicing
from pymetrics._jobs.slices import check_slice_count, from_key, likeness
from pymetrics._runtime.warnings import warn

_MOST_NAMED = 5

LookAlikes = dict[tuple[str, str, str], None]  # a column and two of its values, in order


class SliceIndex(NamedTuple):
    keys: Mapping[Slicing, GrowingMap[str, None]] = {}
    spellings: GrowingMap[tuple[str, str | None], str] = GrowingMap()  # by column and likeness
    values: GrowingMap[tuple[str, str], None] = GrowingMap()  # by column

    def extended(self, keys: Mapping[Slicing, Iterable[str]]) -> tuple[SliceIndex, LookAlikes]:
        """With these keys, and the values among them that look like another."""
        grown = {}
        values: dict[tuple[str, str], None] = {}
        for slicing, more in keys.items():
            known = self.keys.get(slicing, GrowingMap())
            new = {key: None for key in more if key not in known}
            check_slice_count(slicing, len(known) + len(new))
            grown[slicing] = known.extended(new)
            pairs = zip(cycle(slicing), from_key(",".join(new)))
            values |= {
                (column, text): None
                for column, text in pairs
                if text is not None and (column, text) not in self.values
            }
        spellings: dict[tuple[str, str | None], str] = {}
        look_alikes: LookAlikes = {}
        for column, text in values:
            alike = column, likeness(text)
            first = (
                self.spellings[alike]
                if alike in self.spellings
                else spellings.setdefault(alike, text)
            )
            if first != text:
                look_alikes[column, first, text] = None
        return SliceIndex(
            grown, self.spellings.extended(spellings), self.values.extended(values)
        ), look_alikes


def warn_of(look_alikes: LookAlikes) -> None:
    if not look_alikes:
        return
    named = [
        f"{a[:60]!r} and {b[:60]!r} in {column!r}"
        for column, a, b in islice(look_alikes, _MOST_NAMED)
    ]
    more = len(look_alikes) - len(named)
    warn(
        f"some slices look like one value, but are counted apart: {'; '.join(named)}"
        f"{f'; and {more:,} more' * bool(more)}. If they are one, spell it one way"
    )

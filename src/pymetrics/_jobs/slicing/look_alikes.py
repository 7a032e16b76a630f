"""Slices that are counted apart, but may be spellings of one value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle

from pymetrics._io.values import likeness
from pymetrics._jobs.slicing.keys import from_key

_MOST_NAMED = 5

Spellings = dict[tuple[str, str | None], tuple[str, ...]]  # by column and likeness


def new_spellings(known: Spellings, keys: Mapping[tuple[str, ...], Iterable[str]]) -> Spellings:
    """What these keys of each slicing change in `known`."""
    changed: Spellings = {}
    for slicing, slice_keys in keys.items():
        for column, text in dict.fromkeys(zip(cycle(slicing), from_key(",".join(slice_keys)))):
            alike = column, likeness(text)
            earlier = changed.get(alike) or known.get(alike, ())
            if text is not None and text not in earlier:
                changed[alike] = *earlier, text
    return changed


def look_alikes(spellings: Spellings) -> Iterator[str]:
    """A sentence, if there are any."""
    groups = ((column, sorted(texts)) for (column, _), texts in spellings.items() if texts[1:])
    named = sorted(
        f"{first[:60]!r} and {text[:60]!r} in {column!r}"
        for column, (first, *others) in groups
        for text in others
    )
    if named:
        more = f"; and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
        yield (
            "some slices look like one value, but are counted apart: "
            f"{'; '.join(named[:_MOST_NAMED])}{more}. If they are one, spell it one way"
        )

"""Checks on the distinct labels of a whole job, which no single row can fail."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import lru_cache

from pymetrics._io.spelling import number_in
from pymetrics._jobs.spec import MAX_CLASSES

NONE = "None"  # as Python writes a missing value

ShardLabel = tuple[str, str, bool]  # a shard, one of its values, and whether that is a word


@lru_cache(MAX_CLASSES)
def _is_word(text: str) -> bool:
    return number_in(text) is None


def examples(shard: str, values: Iterable[str]) -> list[ShardLabel]:
    """A number and a word, as far as there are any among the values."""
    by_kind = {_is_word(value): value for value in values if value}
    return [(shard, value, is_word) for is_word, value in by_kind.items()]


def refuse_ids_beside_names(met: Collection[ShardLabel], column: str, remedy: str) -> None:
    """A shard that has both shows that the classes really are of both kinds."""
    numbered, named = ({s: v for s, v, is_word in met if is_word == kind} for kind in (False, True))
    if numbered and named and numbered.keys().isdisjoint(named):
        (first, number), (second, word) = min(numbered.items()), min(named.items())
        raise ValueError(
            f"column {column!r}: {first} has only numbers, such as {number[:60]!r}, and {second} "
            f"has only names, such as {word[:60]!r}; {remedy}"
        )


def has_stray_none(labels: Collection[str]) -> bool:
    """Beside one other label it is the negative class. Beside two, it is likely a gap."""
    return NONE in labels and len(labels) > 2


def stray_none_error(column: str) -> ValueError:
    return ValueError(
        f"column {column!r}: {NONE!r} beside two or more other labels is a missing value; fill it "
        "in, leave such labels out as ignore_label (--ignore-label), or if it is a class, list all "
        "of them in classes (--classes)"
    )


def refuse_new_none(ours: frozenset[str], theirs: frozenset[str], column: str) -> None:
    """For a merge. What either report holds already was accepted when that was made."""
    if has_stray_none(ours | theirs) and not (has_stray_none(ours) or has_stray_none(theirs)):
        raise stray_none_error(column)

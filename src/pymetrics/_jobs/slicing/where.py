"""Which rows a job keeps."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pymetrics._io.chunk import Chunk
from pymetrics._io.columns import listing
from pymetrics._io.spelling import class_name, spells
from pymetrics._io.values import likeness
from pymetrics._jobs.slicing.grouping import as_texts, column_values
from pymetrics._jobs.slicing.names import condition as condition_name
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.facts import DOUBTS, Seen

_MET, _OTHERS, _MOST_LISTED = "where: met", "where: others", 12


def kept_rows(chunk: Chunk, job: JobSpec, seen: Seen) -> Chunk:
    """A row needs one of the values that its column must equal, and none that it must not."""
    is_kept = np.ones(len(chunk), bool)
    for column in job.where_columns:
        if (lacks := chunk.unpaired.get(column)) is not None:
            raise chunk.place.error(
                int(lacks.argmax()),
                None,
                f"this item is not in the source of {column!r}, so where (--where) cannot tell "
                "whether to keep it; give every source that column, or filter the files first",
            )
        codes, values = column_values(chunk, column, job)
        texts = [text or "" for text in as_texts(values, chunk.place, column)]  # "" is missing
        conditions = [condition for condition in job.where if condition.column == column]
        passes = np.full(len(texts), not any(condition.is_equal for condition in conditions))
        for condition in sorted(conditions, key=lambda one: not one.is_equal):
            matches = _matching(texts, condition.value, column, seen)
            if not matches and isinstance(job.bins.get(column), tuple):
                bins = [condition_name(column, text) for text in texts if text]
                raise ValueError(f"where (--where) must name one of the bins, {listing(bins)}")
            passes[matches] = condition.is_equal
            if condition not in seen[_MET] and np.isin(codes, matches).any():
                seen.add(_MET, [condition])
        if len(seen[_OTHERS, column]) < _MOST_LISTED:
            seen.add((_OTHERS, column), map(texts.__getitem__, codes[:256].tolist()))
        is_kept &= passes.take(codes)
    return chunk if is_kept.all() else chunk.take(np.flatnonzero(is_kept))


def _matching(texts: list[str], value: str, column: str, seen: Seen) -> list[int]:
    alike, name, matches = likeness(value), class_name(value), []
    for place, text in enumerate(texts):
        if text == value or (likeness(text) == alike and spells(text, name)):
            matches.append(place)
        elif likeness(text) == alike:
            doubt = f"where (--where) takes {text[:60]!r} in {column!r} for another value than"
            seen.add(DOUBTS, [f"{doubt} {value[:60]!r}; if they are one, name both"])
    return matches


def unmet(job: JobSpec, seen: Seen) -> Iterator[str]:
    """A sentence for each value that no row has, which may be a typo."""
    for condition in job.where:
        if condition not in seen[_MET]:
            yield f"where (--where) names {condition}, but no row has that value"


def why_none_kept(job: JobSpec, seen: Seen) -> str:
    held = (
        f"{column!r} has values such as {listing(sorted(seen[_OTHERS, column])[:_MOST_LISTED])}"
        for column in job.where_columns
    )
    text = f"no row that counts has {' and '.join(map(str, job.where))}; {'; '.join(held)}"
    is_range = any(condition.value.startswith("[") for condition in job.where)
    return text + (". A range must be a bin, with its ends as edges (--bins)" if is_range else "")


def are_disjoint(ours: JobSpec, theirs: JobSpec) -> bool:
    """Whether the two jobs' conditions show that no row can count in both."""

    def rules_out(job: JobSpec, column: str, needed: set[str]) -> bool:
        conditions = [one for one in job.where if one.column == column]
        allowed = {likeness(one.value) for one in conditions if one.is_equal}
        left = needed - {one.value for one in conditions if not one.is_equal}
        return not left or (bool(allowed) and allowed.isdisjoint(map(likeness, left)))

    return any(
        rules_out(one, column, needed)
        for one, other in ((ours, theirs), (theirs, ours))
        for column in other.where_columns
        if (needed := {own.value for own in other.where if own[:2] == (column, True)})
        and one.bins.get(column) == other.bins.get(column)
    )

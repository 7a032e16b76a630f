"""What each label in a column means, whether the file spells it as a number or as text."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import Categories
from pymetrics._io import arrays
from pymetrics._io.casting import quoted
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.columns import IF_MISSING, SQL_RECIPES
from pymetrics._io.spelling import (
    SPELLINGS_OF_MISSING,
    Label,
    class_name,
    folded,
    number_in,
    spells,
)
from pymetrics._io.values import as_text
from pymetrics._jobs.spec import JobSpec

# Left for the counters to refuse, since they know which rows have weight 0 and are not looked at.
REFUSED = IGNORED + 1


def spellings(column: pa.Array, place: Place, name: str) -> Categories:
    """The values as text, with None for a missing one. Only the distinct ones are looked at."""
    codes, values = arrays.categories(column, place, name)
    return Categories(codes, list(map(as_text, values)))


def class_names(column: pa.Array, place: Place, name: str) -> Categories:
    """With one spelling for each number, and an empty one for a missing value."""
    texts = spellings(column, place, name)
    return Categories(texts.codes, [class_name(text or "") for text in texts.values])


def read_labels(chunk: Chunk, name: str, job: JobSpec) -> Array:
    """1 for a positive, 0 for a negative, `IGNORED`, or something that the counters refuse."""
    column, place = chunk.categories[name], chunk.place
    if arrays.is_text(arrays.value_type(column)):
        texts = spellings(column, place, name)
        if None in texts.values and not job.labels:
            missing = texts.look_up([text is None for text in texts.values])
            if missing.any():
                raise place.error(int(missing.argmax()), name, arrays.MISSING)
        meanings = [REFUSED if text is None else _meaning(text, job) for text in texts.values]
        return texts.look_up(meanings, np.int8)

    arrays.refuse_nested(column, place, name)
    numbers = arrays.numbers(column, place, name)
    if job.positive_label is None and job.ignore_label is None:
        return numbers
    if job.positive_label is None:
        labels = np.asarray(numbers == 1).view(np.int8)
        labels[(numbers != 0) & (numbers != 1)] = REFUSED
    else:
        labels = np.asarray(numbers == _as_number("positive_label", chunk, job)).view(np.int8)
        if numbers.dtype.kind == "f":
            labels[np.isnan(numbers)] = REFUSED
    if job.ignore_label is not None:
        labels[numbers == _as_number("ignore_label", chunk, job)] = IGNORED
    return labels


def read_label_columns(chunk: Chunk, job: JobSpec) -> Array:
    """Each column stays in one piece, which is how the kernel reads fastest."""
    return np.stack([read_labels(chunk, name, job) for name in job.labels]).T


def why_refused(value: object, job: JobSpec) -> str:
    ignore = "ignore_label (--ignore-label)"
    is_missing = value is None or folded(str(value)) in SPELLINGS_OF_MISSING
    if job.labels and is_missing:
        return f"the label is missing; {IF_MISSING}"
    if job.labels:
        return (
            f"the label {quoted(value)} is not 0, 1, true or false; convert it with {SQL_RECIPES}"
        )
    if is_missing:
        remedy = f". Or name it as {ignore}" if isinstance(value, str) else ""
        return f"the label {quoted(value)} is a missing value; {IF_MISSING}{remedy}"
    if job.positive_label is None:
        needs_query = isinstance(number_in(str(value)), float) or str(value)[:1] in "[({"
        query = (
            '. If it estimates a number, pass task="regression" (--task regression); if a row has '
            "several labels, give a column for each as class_scores (--class-scores). For a "
            f"cut-off on the truth, use {SQL_RECIPES}"
        )
        return (
            f"the label {quoted(value)} is not 0, 1, true or false; name the positive class as "
            f"positive_label (--positive-label), or a label to leave out as {ignore}. If the model "
            f"predicts classes, give them as predicted (--predicted) in place of scores"
            f"{query if needs_query else ''}"
        )
    if not isinstance(job.positive_label, str):
        return f"the label {quoted(value)} is text, but positive_label is {job.positive_label}"
    return (
        f"the label {quoted(value)} is almost, but not quite, the positive or ignored "
        "label; spell each label one way"
    )


def _meaning(text: str, job: JobSpec) -> int:
    if spells(text, job.ignore_label):
        return IGNORED
    if job.positive_label is None:
        number = number_in(text)
        allowed = (0, 1, -1) if job.ignore_label is None else (0, 1)
        return int(number or 0) if number in allowed else REFUSED
    if spells(text, job.positive_label):
        return 1
    if class_name(text) in (job.classes or ()):
        return 0
    named = [label for label in (job.positive_label, job.ignore_label) if isinstance(label, str)]
    if folded(text) in (*SPELLINGS_OF_MISSING, *map(folded, named)):
        return REFUSED
    return 0 if isinstance(job.positive_label, str) or number_in(text) is not None else REFUSED


def _as_number(argument: str, chunk: Chunk, job: JobSpec) -> float:
    label: Label = getattr(job, argument)
    number = number_in(label) if isinstance(label, str) else label
    if number is None:
        raise TypeError(
            f"{chunk.place.origin}, column {job.label!r}: the labels are numbers, but {argument} "
            f"is the text {label!r}"
        )
    return number

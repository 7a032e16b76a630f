"""What each label in a column means, whether the file spells it as a number or as text."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.options import Label
from pymetrics._io import arrays
from pymetrics._io.casting import decoded, quoted
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.columns import IF_MISSING, SQL_RECIPES
from pymetrics._io.spelling import SPELLINGS_OF_MISSING, class_name, folded, number_in, spells
from pymetrics._io.values import as_text
from pymetrics._jobs.spec import MISSING_CLASS, JobSpec

# Left for the counters to refuse, since they know which rows have weight 0 and are not looked at.
BAD_LABEL = IGNORED + 1


class Refused(str):
    """Why a value is no label, class or grade."""


def meanings_of(
    texts: Categories,
    chunk: Chunk,
    name: str,
    meaning: Callable[[str | None], object],
    is_counted: Callable[[], Array | bool] = lambda: True,
    filler: object = 0,
) -> Categories:
    """The `meaning` of a column's spellings. In a row that is not counted, any will do."""
    meanings = list(map(meaning, texts.values))
    if any(are_refused := [isinstance(each, Refused) for each in meanings]):
        if (bad := texts.look_up(are_refused) & is_counted()).any():
            row = int(bad.argmax())
            raise chunk.place.error(row, name, str(meanings[texts.codes[row]]))
        meanings = [filler if isinstance(each, Refused) else each for each in meanings]
    return Categories(texts.codes, meanings)


def misspelled(text: str, *labels: Label | None) -> str | None:
    """The one of these that it is almost, but not quite."""
    alike = (label for label in labels if label is not None and folded(str(label)) == folded(text))
    return next((str(label) for label in alike if not spells(text, label)), None)


def spellings(column: pa.Array, place: Place, name: str) -> Categories:
    """The values as text, with None for a missing one. Only the distinct ones are looked at."""
    if arrays.is_bytes(arrays.value_type(column)):
        column = decoded(arrays.without_dictionary(column), place, name)
    codes, values = arrays.categories(column, place, name)
    return Categories(codes, list(map(as_text, values)))


def class_names(column: pa.Array, place: Place, name: str) -> Categories:
    """With one spelling for each number, and an empty one for a missing value."""
    texts = spellings(column, place, name)
    return Categories(texts.codes, [class_name(text or "") for text in texts.values])


def read_labels(chunk: Chunk, name: str, job: JobSpec) -> Array:
    """1 for a positive, 0 for a negative, `IGNORED`, or something that the counters refuse."""
    column, place = chunk.categories[name], chunk.place
    if arrays.is_text(kind := arrays.value_type(column)) or arrays.is_bytes(kind):
        meanings = meanings_of(spellings(column, place, name), chunk, name, partial(_meaning, job))
        return meanings.look_up(meanings.values, np.int8)

    arrays.refuse_nested(column, place, name)
    numbers = arrays.numbers(column, place, name)
    if job.positive_label is None and job.ignore_label is None:
        return numbers
    if job.positive_label is None:
        labels = np.asarray(numbers == 1).view(np.int8)
        labels[(numbers != 0) & (numbers != 1)] = BAD_LABEL
    else:
        labels = np.asarray(numbers == _as_number("positive_label", chunk, job)).view(np.int8)
        if numbers.dtype.kind == "f":
            labels[np.isnan(numbers)] = BAD_LABEL
    if job.ignore_label is not None:
        labels[numbers == _as_number("ignore_label", chunk, job)] = IGNORED
    return labels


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


def _meaning(job: JobSpec, text: str | None) -> int | Refused:
    if text is None:
        return BAD_LABEL if job.labels else Refused(arrays.MISSING)
    if spells(text, job.ignore_label):
        return IGNORED
    if job.positive_label is None:
        number = number_in(text)
        allowed = (0, 1, -1) if job.ignore_label is None else (0, 1)
        return int(number or 0) if number in allowed else BAD_LABEL
    if spells(text, job.positive_label):
        return 1
    if class_name(text) in (job.classes or ()):
        return 0
    is_missing = folded(text) in SPELLINGS_OF_MISSING
    if is_missing or misspelled(text, job.positive_label, job.ignore_label):
        return BAD_LABEL
    return 0 if isinstance(job.positive_label, str) or number_in(text) is not None else BAD_LABEL


def grade_of(job: JobSpec, text: str | None) -> float | Refused:
    """In a job that names some grades. NaN means that it is to be read as a number."""
    is_named = text in {job.positive_label, job.abstain} - {MISSING_CLASS}
    if text is None or (text.strip().lower() in SPELLINGS_OF_MISSING and not is_named):
        if job.abstain == MISSING_CLASS:
            return 0
        return math.nan if job.positive_label is None else Refused(arrays.MISSING)
    if word := misspelled(name := class_name(text), job.positive_label, job.abstain):
        return Refused(
            f"the grade {name!r} is almost, but not quite, {word!r}; spell each grade one way"
        )
    if job.positive_label is None:
        return 0 if name == job.abstain else math.nan
    return spells(name, job.positive_label)


def _as_number(argument: str, chunk: Chunk, job: JobSpec) -> float:
    label: Label = getattr(job, argument)
    number = number_in(label) if isinstance(label, str) else label
    if number is None:
        raise TypeError(
            f"{chunk.place.origin}, column {job.label!r}: the labels are numbers, but {argument} "
            f"is the text {label!r}"
        )
    return number

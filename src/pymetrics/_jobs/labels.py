"""What each label in a column means, whether the file spells it as a number or as text."""

from __future__ import annotations

import math
import re
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.batch import IGNORED
from pymetrics._jobs.job import JobSpec, Label
from pymetrics._jobs.reading import arrays
from pymetrics._jobs.reading.casting import quoted
from pymetrics._jobs.reading.chunk import Chunk
from pymetrics._jobs.slices import as_text, likeness

# Left for the counters to refuse, since they know which rows have weight 0 and are not looked at.
_REFUSED = IGNORED + 1
_SPELLINGS_OF_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "\\n"}
_WORDS = {"true": 1, "false": 0}


def read_labels(chunk: Chunk, job: JobSpec) -> NDArray[Any]:
    """1 for a positive, 0 for a negative, `IGNORED`, or something that the counters refuse."""
    column, place = chunk.categories[job.label], chunk.place
    if arrays.is_text(arrays.value_type(column)):
        codes, values = arrays.categories(column, place, job.label)
        if None in values:
            missing = np.array([text is None for text in values]).take(codes)
            if missing.any():
                raise place.error(int(missing.argmax()), job.label, arrays.MISSING)
        meanings = [
            _REFUSED if text is None else _meaning(normalize("NFC", text), job) for text in values
        ]
        return np.array(meanings, np.int8).take(codes)

    numbers = arrays.numbers(column, place, job.label)
    if job.positive_label is None and job.ignore_label is None:
        return numbers
    if job.positive_label is None:
        labels = np.asarray(numbers == 1).view(np.int8)
        labels[(numbers != 0) & (numbers != 1)] = _REFUSED
    else:
        labels = np.asarray(numbers == _as_number("positive_label", chunk, job)).view(np.int8)
        if numbers.dtype.kind == "f":
            labels[np.isnan(numbers)] = _REFUSED
    if job.ignore_label is not None:
        labels[numbers == _as_number("ignore_label", chunk, job)] = IGNORED
    return labels


class LabelCensus:
    """Tells whether a mistyped `ignore_label` may have left rows among the negatives.

    Without a `positive_label` it cannot have, since any third label is refused.
    """

    def __init__(self) -> None:
        self._met_ignored = False
        self._negatives: set[str | None] = set()

    def add(self, chunk: Chunk, labels: NDArray[Any], job: JobSpec) -> None:
        if job.positive_label is None or job.ignore_label is None or self._met_ignored:
            return
        if (labels == IGNORED).any():
            self._met_ignored = True
        elif len(self._negatives) < 2:
            codes, values = arrays.categories(chunk.categories[job.label], chunk.place, job.label)
            met = np.flatnonzero(np.bincount(codes[labels == 0].astype(np.intp)))
            self._negatives.update(likeness(as_text(values[code])) for code in met[:100])

    def merge(self, other: LabelCensus) -> None:
        self._met_ignored |= other._met_ignored
        self._negatives |= other._negatives

    def is_suspect(self) -> bool:
        return not self._met_ignored and len(self._negatives) > 1


def why_refused(value: object, job: JobSpec) -> str:
    ignore = "ignore_label (--ignore-label)"
    if _folded(str(value)) in _SPELLINGS_OF_MISSING:
        remedy = f", or name it as {ignore}" if isinstance(value, str) else ""
        return f"the label {quoted(value)} is a missing value; fill it in or remove the row{remedy}"
    if job.positive_label is None:
        return (
            f"the label {quoted(value)} is not 0, 1, true or false; name the positive class as "
            f"positive_label (--positive-label), or a label to leave out as {ignore}"
        )
    if not isinstance(job.positive_label, str):
        return f"the label {quoted(value)} is text, but positive_label is {job.positive_label}"
    return (
        f"the label {quoted(value)} is almost, but not quite, the positive or ignored "
        "label; spell each label one way"
    )


def _meaning(text: str, job: JobSpec) -> int:
    if _spells(text, job.ignore_label):
        return IGNORED
    if job.positive_label is None:
        number = _number(text)
        return int(number) if number in (0, 1) else _REFUSED
    if _spells(text, job.positive_label):
        return 1
    folded = _folded(text)
    named = [label for label in (job.positive_label, job.ignore_label) if isinstance(label, str)]
    if folded in _SPELLINGS_OF_MISSING or folded in map(_folded, named):
        return _REFUSED
    return 0 if isinstance(job.positive_label, str) or _number(text) is not None else _REFUSED


def _folded(text: str) -> str:
    """Without the differences that are more likely slips than classes of their own."""
    return normalize("NFKC", text).casefold().strip(" \t\r\n\u200b\ufeff").rstrip(".")


def _spells(text: str, label: Label | None) -> bool:
    if label is None or text == label:
        return label is not None
    if not isinstance(label, str):
        return _number(text) == label
    # `1.0` and `TRUE` are the label `1`; codes such as `007` and `250.10` are only themselves.
    number = _number(label)
    padded = any(re.match(r"\s*0\d", each) for each in (text, label))
    return isinstance(number, int) and not padded and _number(text) == number


def _number(text: str) -> float | None:
    text = text.strip().casefold()
    if text in _WORDS:
        return _WORDS[text]
    if whole := re.fullmatch(r"([+-]?\d{1,20})(\.0*|,00?)?", text):
        return int(whole[1])
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", text):
        return None
    number = float(text)
    return int(number) if math.isfinite(number) and number.is_integer() else number


def _as_number(argument: str, chunk: Chunk, job: JobSpec) -> float:
    label: Label = getattr(job, argument)
    number = _number(label) if isinstance(label, str) else label
    if number is None:
        raise TypeError(
            f"{chunk.place.origin}, column {job.label!r}: the labels are numbers, but {argument} "
            f"is the text {label!r}"
        )
    return number

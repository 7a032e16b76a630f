"""A chunk's true and predicted classes, whether its file spells them as numbers or as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.categories import Categories
from pymetrics._jobs.counter_set import IGNORED_NAME, IGNORED_POSITION
from pymetrics._jobs.job import MAX_CLASSES, JobSpec
from pymetrics._jobs.reading import arrays
from pymetrics._jobs.reading.casting import quoted
from pymetrics._jobs.reading.chunk import Chunk
from pymetrics._jobs.reading.columns import SQL_RECIPES, listing
from pymetrics._jobs.slices import as_text
from pymetrics._jobs.spelling import (
    SPELLINGS_OF_MISSING,
    WORDS,
    class_name,
    folded,
    is_whole,
    number_in,
    spells,
)

_AS_SCORE = "if the column holds a model's scores, give it as scores (--score)"


class _Refused(str):
    """Why a value is no class. That matters only in a row that is counted."""


class ClassReader:
    """Remembers what each spelling means. Several threads may use it at once."""

    def __init__(self, job: JobSpec) -> None:
        self._job = job
        self._positions = _positions_of(job.classes or ())
        self._widths: dict[str, int] = {}
        self._meanings: dict[tuple[int | None, bool], dict[str | None, Any]] = {}

    def read(self, chunk: Chunk, model: str, weights: NDArray[Any] | None) -> tuple[Any, Any]:
        """The labels, and the model's classes or its scores, as its counters take them."""
        job = self._job
        scores = self._scores(chunk, model) if model in job.class_scores else None
        width = None if scores is None else scores.shape[1]

        def has_weight() -> NDArray[np.bool_]:
            return np.ones(len(chunk), bool) if weights is None else weights != 0

        def is_counted() -> NDArray[np.bool_]:
            ignored = [meaning in (IGNORED_NAME, IGNORED_POSITION) for meaning in labels.values]
            return np.asarray(has_weight() & ~labels.look_up(ignored))

        labels = self._classes(chunk, job.label, width, has_weight, is_label=True)
        if scores is not None:
            return _positions(labels), scores
        predicted = self._classes(chunk, model, width, is_counted, is_label=False)
        return labels, predicted

    def _scores(self, chunk: Chunk, model: str) -> NDArray[Any]:
        names, place = self._job.class_scores[model], chunk.place
        if len(names) > 1:
            return np.stack([arrays.numbers(chunk.numbers[n], place, n) for n in names], axis=1)
        width = len(self._job.classes or ()) or self._widths.get(model)
        scores = arrays.lists(chunk.numbers[names[0]], place, names[0], width)
        if self._widths.setdefault(model, scores.shape[1]) != scores.shape[1]:
            return self._scores(chunk, model)  # another thread came first, with another width
        return scores

    def _classes(
        self,
        chunk: Chunk,
        column: str,
        width: int | None,
        counted: Callable[[], NDArray[np.bool_]],
        is_label: bool,
    ) -> Categories:
        """Positions below `width`, or without that, names."""
        codes, values = arrays.categories(chunk.categories[column], chunk.place, column)
        known = self._meanings.setdefault((width, is_label), {})
        if len(known) > 2 * MAX_CLASSES:
            known.clear()
        meanings = []
        for text in map(as_text, values):
            if (meaning := known.get(text)) is None:
                meaning = known[text] = self._meaning(text, width, is_label)
            meanings.append(meaning)
        refused = [isinstance(meaning, _Refused) for meaning in meanings]
        if any(refused):
            if (bad := np.array(refused)[codes] & counted()).any():
                index = int(bad.argmax())
                raise chunk.place.error(index, column, meanings[codes[index]])
            harmless = 0 if width else (self._job.classes or ["0"])[0]
            meanings = [harmless if no else m for m, no in zip(meanings, refused, strict=True)]
        if len(values) > MAX_CLASSES + 2:
            raise too_many_classes(column)
        return Categories(codes, meanings)

    def _meaning(self, text: str | None, width: int | None, is_label: bool) -> int | str:
        job = self._job
        if text is None:
            return _Refused(arrays.MISSING)
        if is_label and spells(text, job.ignore_label):
            return IGNORED_NAME if width is None else IGNORED_POSITION
        name, shown = class_name(text), quoted(text)
        if job.classes and name in self._positions:
            return self._positions[name] if width else job.classes[self._positions[name]]
        if folded(text) in SPELLINGS_OF_MISSING:
            leave_out = "as ignore_label (--ignore-label)" if is_label else f"with {SQL_RECIPES}"
            return _Refused(
                f"{shown} is a missing value; fill it in, leave such rows out {leave_out}, or if "
                "it is a class, list it in classes (--classes)"
            )
        if job.classes:
            return _Refused(f"{shown} is not among the classes, which are {listing(job.classes)}")
        if width is not None:
            position = WORDS.get(name, int(name) if is_whole(name) else -1)
            return (
                position
                if 0 <= position < width
                else _Refused(
                    f"{shown} is not the position of a class score, from 0 to {width - 1}; name "
                    "the classes in the order of their scores with classes (--classes)"
                )
            )
        if isinstance(number_in(name.replace(",", ".")), float):
            remedy = f"for a cut-off on the truth, use {SQL_RECIPES}" if is_label else _AS_SCORE
            return _Refused(
                f"{shown} is not a whole number; {remedy}; if it is a class, list it in classes "
                "(--classes)"
            )
        if re.fullmatch(r"""(?s)\[\s*(["'\d-].*)?\]""", name):
            return _Refused(f"{shown} is a list written as text; take it apart with {SQL_RECIPES}")
        return name


def too_many_classes(column: str) -> ValueError:
    return ValueError(f"column {column!r}: a job may have at most {MAX_CLASSES:,} classes")


def _positions_of(classes: tuple[str, ...]) -> dict[str, int]:
    """Where no class is a number, numbers are positions. `true` stands for 1, and the reverse."""
    positions = {name: place for place, name in enumerate(classes)}
    for word, number in WORDS.items():
        if word in positions and len(classes) == 2:
            positions.setdefault(str(number), positions[word])
    if not any(number_in(name) is not None for name in classes if name not in WORDS):
        positions = {str(place): place for place in range(len(classes))} | positions
    for word, number in WORDS.items():
        if str(number) in positions and len(classes) == 2:
            positions.setdefault(word, positions[str(number)])
    return positions


def _positions(classes: Categories) -> NDArray[Any]:
    if classes.values == list(range(len(classes.values))):
        return classes.codes
    return np.array(classes.values, np.int32).take(classes.codes)

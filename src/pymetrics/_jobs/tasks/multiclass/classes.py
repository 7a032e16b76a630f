"""A chunk's true and predicted classes, whether its file spells them as numbers or as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.categories import Categories
from pymetrics._io import arrays
from pymetrics._io.casting import quoted
from pymetrics._io.chunk import Chunk
from pymetrics._io.columns import IF_MISSING, SQL_RECIPES, listing
from pymetrics._io.nested import is_list
from pymetrics._io.spelling import (
    SPELLINGS_OF_MISSING,
    WORDS,
    class_name,
    is_whole,
    number_in,
    spells,
)
from pymetrics._jobs.spec import MAX_CLASSES, MISSING_CLASS, JobSpec, too_many_classes
from pymetrics._jobs.tasks import logits
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.labels import Refused, meanings_of, misspelled, spellings
from pymetrics._jobs.tasks.multiclass.order import IGNORED_NAME, IGNORED_POSITION
from pymetrics._jobs.tasks.multilabel.labels import has_weight, read_flags

_AS_SCORE = "if the column holds a model's scores, give it as scores (--score)"


class ClassReader:
    """Remembers what each spelling means. Several threads may use it at once."""

    def __init__(self, job: JobSpec) -> None:
        self._job = job
        self._positions = _positions_of(job.classes or ())
        self._widths: dict[str, int] = {}
        self._meaning = lru_cache(2 * MAX_CLASSES)(self._meaning_of)

    def read_scores(
        self, chunk: Chunk, model: str, weights: Array | None, seen: Seen, has_losses: bool
    ) -> tuple[Array, Array]:
        """The labels as positions, and the model's scores, or from logits its probabilities."""
        scores = self._scores(chunk, model)
        if scores.shape[1] > MAX_CLASSES:
            raise too_many_classes(model)
        job, width, counted = self._job, scores.shape[1], partial(has_weight, chunk, weights)
        if job.labels:
            positions = self._one_hot(chunk, width, counted())
        else:
            positions = _positions(self._classes(chunk, job.label, width, counted, is_label=True))
        if not job.from_logits:
            return positions, _with_lowest(scores)
        rows, probabilities = counted() & (positions != IGNORED_POSITION), logits.softmax(scores)
        logits.note_form(seen, model, scores, rows)
        if fault := logits.class_fault(
            positions, scores, probabilities, rows, job.curves, has_losses
        ):
            raise chunk.place.error(fault[0], model[:60], fault[1])
        return positions, probabilities

    def _one_hot(self, chunk: Chunk, width: int, counted: NDArray[np.bool_]) -> Array:
        if (columns := len(self._job.labels)) not in (1, width):
            raise ValueError(f"label has {columns} columns, but there are {width} class scores")
        classes = self._job.classes or list(map(str, range(width)))
        flags = read_flags(chunk, self._job, classes, counted, Seen())
        is_one_hot = ((flags == 1).sum(axis=1) == 1) & ((flags != 0).sum(axis=1) == 1)
        if (bad := counted & ~is_one_hot).any():
            raise chunk.place.error(
                int(bad.argmax()),
                None,
                "one-hot labels have a single 1 and else only 0; if a row can have several labels "
                'or none, pass task="multilabel" (--task multilabel)',
            )
        return np.asarray(flags.argmax(axis=1))

    def read_classes(
        self, chunk: Chunk, model: str, weights: Array | None
    ) -> tuple[Categories, Categories]:
        """The true and the predicted ones, by name."""
        counted = partial(has_weight, chunk, weights)
        labels = self._classes(chunk, self._job.label, None, counted, is_label=True)

        def is_counted() -> NDArray[np.bool_]:
            ignored = [meaning in (IGNORED_NAME, IGNORED_POSITION) for meaning in labels.values]
            return np.asarray(counted() & ~labels.look_up(ignored))

        return labels, self._classes(chunk, model, None, is_counted, is_label=False)

    def _scores(self, chunk: Chunk, model: str) -> Array:
        names, place = self._job.class_scores[model], chunk.place
        if len(names) > 1:
            if is_list(chunk.numbers[names[0]].type):
                raise TypeError(
                    f"{place.origin}, column {names[0]!r}: it holds lists, so it is a model of its "
                    "own; repeat --class-scores for each, or give class_scores a dict"
                )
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
        texts = spellings(chunk.categories[column], chunk.place, column)
        if len(texts.values) > MAX_CLASSES + 2:
            raise too_many_classes(column)
        filler = 0 if width else (self._job.classes or [IGNORED_NAME])[0]
        meaning = partial(self._meaning, width, is_label)
        return meanings_of(texts, chunk, column, meaning, counted, filler)

    def _abstains(self, text: str | None) -> bool:
        if self._job.abstain != MISSING_CLASS:
            return text is not None and spells(text, self._job.abstain)
        return text is None or (
            text.strip().casefold() in SPELLINGS_OF_MISSING and text not in self._positions
        )

    def _meaning_of(self, width: int | None, is_label: bool, text: str | None) -> int | str:
        job = self._job
        if not is_label and job.abstain is not None and self._abstains(text):
            return job.abstain
        if text is None:
            return Refused(arrays.MISSING)
        name, shown = class_name(text), quoted(text)
        position = self._positions.get(name)
        if job.classes and position is not None:
            name = job.classes[position]
        if is_label and (spells(text, job.ignore_label) or spells(name, job.ignore_label)):
            return IGNORED_NAME if width is None else IGNORED_POSITION
        if job.abstain not in (None, MISSING_CLASS) and self._abstains(text):
            return Refused(
                f"the label {shown} is the value of abstain (--abstain), which is no class; to "
                "leave such rows out, name it as ignore_label (--ignore-label)"
            )
        if position is not None:
            return position if width else name
        if job.abstain != MISSING_CLASS and misspelled(text, job.abstain):
            return Refused(
                f"{shown} is almost, but not quite, the value of abstain; spell it one way"
            )
        if is_label and misspelled(text, job.ignore_label):
            return Refused(f"{shown} is almost, but not quite, the ignored label; spell it one way")
        if text.strip().casefold() in SPELLINGS_OF_MISSING:
            ignore = "To leave out only this label, name it as ignore_label (--ignore-label). "
            return Refused(
                f"{shown} is a missing value; {IF_MISSING}. {ignore if is_label else ''}If it is "
                "a class, list it in classes (--classes)"
            )
        if job.classes:
            return Refused(f"{shown} is not among the classes, which are {listing(job.classes)}")
        if width is not None:
            position = WORDS.get(name, int(name) if is_whole(name) else -1)
            return (
                position
                if 0 <= position < width
                else Refused(
                    f"{shown} is not the position of a class score, from 0 to {width - 1}; name "
                    "the classes in the order of their scores with classes (--classes)"
                )
            )
        if isinstance(number_in(name.replace(",", ".")), float):
            remedy = f"for a cut-off on the truth, use {SQL_RECIPES}" if is_label else _AS_SCORE
            return Refused(
                f"{shown} is not a whole number; {remedy}; if it is a class, list it in classes "
                "(--classes)"
            )
        if re.fullmatch(r"""(?s)\[\s*(["'\d-].*)?\]""", name):
            return Refused(f"{shown} is a list written as text; take it apart with {SQL_RECIPES}")
        if re.fullmatch(r":?-{3,}:?", name):
            return Refused(f"{shown} is a rule under a header; remove its line")
        return name


def _with_lowest(scores: Array) -> Array:
    """In place of -inf, as for a masked logit. A row of nothing else is left to be refused."""
    if scores.dtype.kind != "f" or np.fmin.reduce(scores, axis=None) != -np.inf:
        return scores
    lowest = np.where(scores.max(axis=1) > -np.inf, np.finfo(scores.dtype).min, -np.inf)
    return np.asarray(np.maximum(scores, lowest[:, None].astype(scores.dtype)))


def _positions_of(classes: tuple[str, ...]) -> dict[str, int]:
    """Where no class is a number, numbers are positions. `true` stands for 1, and the reverse."""
    positions = {name: place for place, name in enumerate(classes)}
    alike = {word: str(number) for word, number in WORDS.items()}
    alike |= {number: word for word, number in alike.items()}
    if any(number_in(name) is not None for name in classes):
        return {
            alike[name]: place for name, place in positions.items() if name in alike
        } | positions
    return {str(place): place for place in range(len(classes))} | positions


def _positions(classes: Categories) -> Array:
    if classes.values == list(range(len(classes.values))):
        return classes.codes
    return classes.look_up(classes.values, np.int32)

"""Checks that a class is one class, however the columns and rows spell it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import numpy as np

from pymetrics._io.columns import listing, scored_against_itself
from pymetrics._io.spelling import WORDS, folded, is_whole, words_in
from pymetrics._io.values import likeness
from pymetrics._jobs.spec import JobSpec
from pymetrics._results.confusion import Confusion

_IN_ORDER = (
    "put them in order, give their order as classes (--classes), or name them by a pattern such as "
    "'p_*'"
)


def check_column_order(
    model: str, columns: Sequence[str], classes: Sequence[str] | None, remedy: str = _IN_ORDER
) -> None:
    """Columns are taken by position, so their names must not tell of another order."""
    positions = list(map(str, range(len(columns))))
    given, named = _telling_parts(classes or positions), _telling_parts(columns)
    if len(columns) < 2 or len(set(named)) < len(named):
        return
    if sorted(named) == sorted(given):
        is_misplaced = named != given
    else:
        is_misplaced = all(map(str.isdecimal, named)) and named != sorted(named, key=int)
    if is_misplaced:
        raise ValueError(
            f"the columns of {model[:60]!r} are named for the classes {listing(named[:12])}, but "
            f"would be taken as {listing(given[:12])}; {remedy}"
        )


def check_label_columns(job: JobSpec, predictions: Sequence[str]) -> None:
    """Of a job that has a column of labels for each class."""
    for name in set(job.labels).intersection(predictions):
        raise scored_against_itself(name, name)
    if job.classes:
        check_column_order("label", job.labels, job.classes)
    for model, columns in job.class_scores.items():
        for order in (job.labels, job.classes or ()):
            if len(order) == len(columns):
                check_column_order(model, columns, order, "put them in the labels' order")


def _telling_parts(names: Sequence[str]) -> list[str]:
    """Without the words that all begin or end with, and with one spelling for each number."""
    words = [
        [str(WORDS.get(word, word)).lstrip("0") or "0" for word in words_in(name)] for name in names
    ]

    def shared(lists: Iterable[Iterable[str]]) -> int:
        return len(list(takewhile(lambda nth: len(set(nth)) == 1, zip(*lists, strict=False))))

    start, end = shared(words), shared(map(reversed, words))
    return [" ".join(of_name[start : len(of_name) - end]) for of_name in words]


def _sides(
    model: str, confusion: Confusion, names: Sequence[str]
) -> tuple[set[str], set[str], str]:
    """The classes of the labels and of the predictions, and some of each in words."""
    labels, predicted = (
        {names[place] for place in np.flatnonzero(weights).tolist()}
        for weights in confusion._table[3:]
    )
    some_labels, some_predicted = (listing(sorted(side)[:5]) for side in (labels, predicted))
    both = f"the labels are {some_labels}, and {model!r} predicts {some_predicted}"
    return labels, predicted, both


def _stray_words(classes: set[str]) -> set[str]:
    """Those among classes that are mostly numbers."""
    words = {name for name in classes if not is_whole(name)}
    return words if len(words) < len(classes) / 2 else set()


def check_spelled_alike(model: str, confusion: Confusion, names: Sequence[str]) -> None:
    """A class that is spelled in two ways would count as wrong in every row."""
    labels, predicted, both = _sides(model, confusion, names)
    only_labels, only_predicted = sorted(labels - predicted), sorted(predicted - labels)
    numbers = [{is_whole(name) for name in side} for side in (labels, predicted)]
    has_ids_for_names = numbers[0] == {False} and sum(map(is_whole, predicted)) > 1
    if has_ids_for_names or numbers in ([{True}, {False}], [{False}, {True}]):
        raise ValueError(
            f"{both}; if the numbers are positions, name the classes in that order with classes "
            "(--classes)"
        )
    if words := _stray_words(labels | predicted):
        never_right = {names[place] for place in np.flatnonzero(confusion._table[0] == 0).tolist()}
        if stray := sorted(words & labels & never_right):
            raise ValueError(
                f"most classes are numbers, but the label {stray[0][:60]!r} is not, and "
                f"{model!r} never gets it right; remove its rows, or if it is a class, list "
                "it in classes (--classes)"
            )
    by_fold = {likeness(name): name for name in only_labels}
    if name := next((name for name in only_predicted if likeness(name) in by_fold), None):
        raise ValueError(
            f"{model!r} predicts {name!r} where the labels have {by_fold[likeness(name)]!r}; "
            "spell each class one way, or if they differ, list both in classes (--classes)"
        )


def doubts_on_spelling(model: str, confusion: Confusion, names: Sequence[str]) -> Iterator[str]:
    labels, predicted, both = _sides(model, confusion, names)
    if odd := sorted(_stray_words(labels | predicted) - labels):
        yield f"most classes are numbers, but {model!r} also predicts {listing(odd[:5])}"
    if doubt := look_alikes(labels | predicted):
        yield doubt
    elif min(len(labels), len(predicted)) > 1 and not labels & predicted:
        yield f"no prediction can be right: {both}"
    elif len(labels) == len(predicted) == 2 and labels != predicted:
        yield f"the two sides may name a class in two ways: {both}"
    elif len(labels) > 1 and all(map(is_whole, labels | predicted)):
        for shift in (-1, 1):
            if {str(int(name) + shift) for name in labels} == predicted:
                yield f"one side may number the classes from 0 and the other from 1: {both}"


def look_alikes(names: Iterable[str]) -> str | None:
    first: dict[str, str] = {}
    for name in sorted(names):
        if (twin := first.setdefault(folded(name), name)) != name:
            return f"the classes {twin!r} and {name!r} look like one, but are counted apart"
    return None

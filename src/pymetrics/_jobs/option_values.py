"""Each option's value in the one form in which jobs compare."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.categories import plain
from pymetrics._inputs.options import Label
from pymetrics._io.spelling import class_name
from pymetrics._io.values import as_text
from pymetrics._jobs.slicing.bins import Bins, checked_bins
from pymetrics._jobs.slicing.names import condition_in
from pymetrics._jobs.spec import MAX_CLASSES, MISSING_CLASS, Condition, Slicing

Names = str | Sequence[str]
By = str | Sequence[Names] | None


def checked_name(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} takes column names, not {type(value).__name__}")
    if not value:
        raise ValueError(f"{argument} has an empty column name")
    return str(value)


def as_list(argument: str, value: object) -> list[Any]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable):
        raise TypeError(f"{argument} takes column names, not {type(value).__name__}")
    return list(value)


def checked_names(argument: str, value: object) -> tuple[str, ...]:
    listed = [] if value is None else as_list(argument, value)
    return tuple(dict.fromkeys(checked_name(argument, name) for name in listed))


def class_models(given: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, Mapping):
        listed = [] if given is None else as_list("class_scores", given)
        given = {",".join(checked_names("class_scores", listed)): listed} if listed else {}
    models = {
        checked_name("class_scores", name): checked_names("class_scores", v)
        for name, v in given.items()
    }
    for name, columns in models.items():
        if not columns or len(columns) < len(as_list("class_scores", given[name])):
            raise ValueError(f"class_scores must name each column of {name!r} once")
    return models


def checked_classes(given: Any) -> tuple[str, ...]:
    if isinstance(given, Integral):
        given = range(options.whole_number(given, "classes", 2, MAX_CLASSES))
    if isinstance(given, str | set | frozenset | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"classes takes a list of the classes in order, not {type(given).__name__}")
    names = tuple(class_name(as_text(plain(value)) or "") for value in given)
    if len(set(names)) < len(names) or "" in names:
        raise ValueError("classes must name each class once, and none as empty")
    options.whole_number(len(names), "the number of classes", 2, MAX_CLASSES)
    return names


def column_bins(argument: str, given: object) -> dict[str, Bins]:
    if not isinstance(given, Mapping):
        raise TypeError(f"{argument} takes a dict of column and edges, not {type(given).__name__}")
    return {checked_name(argument, name): checked_bins(name, bins) for name, bins in given.items()}


def slicings(by: By, binned: Iterable[str]) -> tuple[Slicing, ...]:
    """A binned column that is in no slicing makes one of its own."""
    slicings: dict[frozenset[str], Slicing] = {}
    for entry in [] if by is None else as_list("by", by):
        if not (slicing := checked_names("by", entry)):
            raise ValueError("by needs at least one column name in each entry")
        slicings.setdefault(frozenset(slicing), slicing)
    return *slicings.values(), *((name,) for name in binned if not any(name in s for s in slicings))


def conditions(argument: str, given: Any) -> tuple[Condition, ...]:
    """From a dict of column and values, or from texts such as `a=x` and `a!=x`."""
    if isinstance(given, Mapping):
        many = list, tuple, set, np.ndarray
        by_column = {name: own if isinstance(own, many) else [own] for name, own in given.items()}
        if not all(map(len, [by_column, *by_column.values()])):
            raise ValueError(f"{argument} needs a value for each of its columns")
        given = [(column, True, one) for column, each in by_column.items() for one in each]
    checked = set()
    for entry in as_list(argument, given):
        if isinstance(entry, str):
            entry = condition_in(entry)
        column, is_equal, value = entry
        text = as_text(plain(value)) or ""
        checked.add(
            Condition(checked_name(argument, column), options.flag(is_equal, argument), text)
        )
    return tuple(sorted(checked))


def label_value(argument: str, value: object) -> Label | None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None:
        return None
    if isinstance(value, str):
        return as_text(value)
    if not isinstance(value, int | float):
        raise TypeError(f"{argument} must be text or a number, not {type(value).__name__}")
    if not math.isfinite(value):
        raise ValueError(f"{argument} must be finite, not {value}")
    return int(value) if value == int(value) else value


def least_relevant(argument: str, grade: object) -> float:
    if not 0 < (least := options.real_number(grade, argument)) < math.inf:
        raise ValueError(f"relevant_from (--relevant-from) must be a grade above 0, not {grade}")
    return least


def encoding(argument: str, name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{argument} takes a name, not {type(name).__name__}")
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding, such as cp1252 or utf-16") from None
    return name


def abstained_class(argument: str, value: object) -> str:
    return class_name(str(label_value(argument, value)) or MISSING_CLASS)


def header(argument: str, value: object) -> tuple[str, ...]:
    return tuple(map(str, as_list(argument, value)))

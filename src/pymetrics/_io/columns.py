"""Finding the wanted columns among those that a source has."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pymetrics._io.spelling import caseless

SQL_RECIPES = "a query (--sql; docs/reference/sql.md has recipes)"
NOT_UTF8 = "save it as UTF-8, or name a text file's encoding (--encoding)"
IF_MISSING = "fill it in"  # to which a job adds what else its task allows
ELSEWHERE = (
    f"Labels in another file go in as truth (--truth); to compute a column, use {SQL_RECIPES}"
)
ITEM = re.compile(r"\[(\d{1,9})\]")
_STEP = re.compile(rf"\.|{ITEM.pattern}")
_MOST_LISTED = 60


class Wanted(NamedTuple):
    """The columns of a job. One may be wanted both as numbers and as categories."""

    label: str  # empty if there is none
    numbers: tuple[str, ...]  # or lists of them
    categories: tuple[str, ...]
    scores: frozenset[str]  # in which no integer may be rounded
    optional: frozenset[str]  # that only slice the rows, so a value may be missing
    header: tuple[str, ...] | None = None  # for files without one
    predictions: tuple[str, ...] = ()  # none of which may be the label
    header_option: str = "columns (--columns)"  # what messages call `header`
    grades: frozenset[str] = frozenset()  # numbers in which `true` and `false` are 1 and 0
    encoding: str | None = None  # of text files
    skippable: frozenset[str] = frozenset()  # in which a row that is left out may lack its value
    keys: frozenset[str] = frozenset()  # categories that tell the rows apart
    labels: tuple[str, ...] = ()  # in place of `label`: several columns, or one of lists
    nested: frozenset[str] = frozenset()  # categories that may hold lists or objects
    keeps_blank_rows: bool = False  # as rows of missing values, where a row's position matters

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.label, *self.numbers, *self.categories])))

    @property
    def label_columns(self) -> tuple[str, ...]:
        return (self.label,) if self.label else self.labels

    def renamed(self, names: Mapping[str, str]) -> Wanted:
        """Only the columns among `names`, each under its new one."""
        changes: dict[str, Any] = {
            field: type(columns)(dict.fromkeys(names[name] for name in columns if name in names))
            for field, columns in self._asdict().items()
            if isinstance(columns, tuple | frozenset) and field != "header"
        }
        return self._replace(label=names.get(self.label, ""), **changes)


class MissingColumnsError(ValueError):
    missing: Sequence[str] = ()


class Match(NamedTuple):
    positions: list[int]  # several if the name is repeated
    rest: str = ""  # the path inside that column, such as `.b[0]`


class ColumnMap(NamedTuple):
    matches: dict[str, Match]
    constants: dict[str, str | None]  # from `key=value` folders

    @property
    def positions(self) -> list[int]:
        return sorted({at for match in self.matches.values() for at in match.positions})


class NameIndex:
    """A source's column names, in which to look up many."""

    def __init__(self, available: Iterable[str]) -> None:
        self._as_written: dict[str, list[int]] = {}
        self._caseless: dict[str, list[int]] = {}
        for at, name in enumerate(available):
            self._as_written.setdefault(name, []).append(at)
            self._caseless.setdefault(caseless(name), []).append(at)

    def match(self, name: str) -> Match | None:
        """The whole name, or else the longest start of it that a field or an item follows.

        It is taken as written if it stands there so, else in any letter case and padding.
        """
        cuts = [step.start() for step in _STEP.finditer(name) if step.start()]
        for cut in [len(name), *reversed(cuts)]:
            head = name[:cut]
            if positions := self._as_written.get(head) or self._caseless.get(caseless(head)):
                return Match(positions, name[cut:])
        return None


def match(name: str, available: Iterable[str]) -> Match | None:
    return NameIndex(available).match(name)


def is_pattern(name: str) -> bool:
    return name.count("*") == 1


def matching(pattern: str, available: Collection[str]) -> dict[str, str]:
    """The columns that fit it, each with what `*` stands for; if none does, in any letter case."""
    if not is_pattern(pattern):
        return {}
    expression = "(.+)".join(map(re.escape, pattern.split("*")))
    for flags in (re.DOTALL, re.DOTALL | re.IGNORECASE):
        fits = ((name, re.fullmatch(expression, name, flags)) for name in available)
        if stems := {name: fit[1] for name, fit in fits if fit}:
            return stems
    return {}


def locate(
    origin: str,
    names: Sequence[str],
    available: Sequence[str],
    partition: Mapping[str, str | None] | None = None,
    hint: str = "",
) -> ColumnMap:
    layout = ColumnMap({}, {})
    keys, values = list(partition or {}), list((partition or {}).values())
    columns, folders, missing = NameIndex(available), NameIndex(keys), []
    for name in names:
        in_data, key = columns.match(name), folders.match(name)
        if key and not key.rest and (not in_data or in_data.rest):
            layout.constants[name] = values[key.positions[-1]]
        elif in_data:
            layout.matches[name] = in_data
        else:
            missing.append(name)
    if missing:
        raise missing_error(origin, missing, [*available, *keys], hint)
    if not layout.matches:
        raise ValueError(f"{origin}: every named column is a folder's key, and none is in the file")
    return layout


def missing_error(
    origin: str, missing: Sequence[str], available: Sequence[str], hint: str = ""
) -> MissingColumnsError:
    error = MissingColumnsError(
        f"{origin}: there is no column {' or '.join(map(repr, missing))}; the columns are "
        f"{listing(available)}. {hint or ELSEWHERE}"
    )
    error.missing = missing
    return error


def scored_against_itself(label: str, prediction: str) -> ValueError:
    return ValueError(
        f"the label {label!r} and the prediction {prediction!r} are one column, which would be "
        "scored against itself; if they are in two files, give the labels as truth (--truth)"
    )


def not_single(holds: object, name: str) -> str:
    return (
        f"it holds {holds}, not single values; name a field or an item, as in '{name}.a' or "
        f"'{name}[1]', or use {SQL_RECIPES}"
    )


def no_lists_error(origin: str, name: str) -> TypeError:
    return TypeError(
        f"{origin}, column {name!r}: it holds single values, but a multi-label job needs one "
        "column of lists, or a column for each label. With one class a row, thresholds "
        "(--thresholds) are only for a job of scores; to take apart lists written as text, use "
        f"{SQL_RECIPES}"
    )


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:_MOST_LISTED]) or "none"
    return shown + (f" and {len(names) - _MOST_LISTED} more" if names[_MOST_LISTED:] else "")

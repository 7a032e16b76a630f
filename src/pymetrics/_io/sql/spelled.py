"""Which CSV columns stay text in a query, so that the job gets them as they are spelled.

`0.10` must be a number for `where p > 0.5`, and `250.10` must not be one if it is a class. Only its
use tells which a column is. Where its name does not show that, the statement is bound with the
column in another type: if the job's label, classes, unit or slices change type too, it is one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from typing import TYPE_CHECKING

from pymetrics._io.columns import match
from pymetrics._io.sql.column_types import TEXT
from pymetrics._io.sql.readers import Readers

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation as Relation

# For each type, one that binds wherever it does, and the mark that few computations keep.
_TRACERS = {
    "BIGINT": ("DECIMAL(17,7)", ",7)"),
    "DOUBLE": ("DECIMAL(17,7)", ",7)"),
    "BOOLEAN": ("UTINYINT", "UTINYINT"),
    "DATE": ("TIMESTAMP_S", "TIMESTAMP_S"),
    "TIMESTAMP": ("TIMESTAMP_S", "TIMESTAMP_S"),
    "TIMESTAMP WITH TIME ZONE": ("TIMESTAMP_S", "TIMESTAMP_S"),
}

# Binds a statement with some columns in other types. It gives the types of the job's spelled
# columns, or None if the statement does not bind.
Trial = Callable[[Mapping[str, str]], list[str] | None]


def changed_columns(readers: Readers) -> dict[str, str]:
    """The statement's columns whose type changes how some value is spelled, with that type."""
    return {
        name: inferred.name
        for staged in readers.in_statement.values()
        for name, inferred in staged.types.items()
        if inferred.changes_spelling and name not in readers.chosen
    }


def keep_by_name(readers: Readers, trial: Trial, spelled: Set[str], keys: Set[str]) -> None:
    """Keeps as text, if the statement takes that, the named columns and keys that are codes."""
    tables = readers.in_statement.values()
    types = [(name, column.name) for staged in tables for name, column in staged.types.items()]
    # Or else a join on it would pair `007` with 7.
    texts = {name for name, kind in types if kind == TEXT} & {n for n, k in types if k != TEXT}
    for name, kind in changed_columns(readers).items():
        is_double_key = name in keys and kind == "DOUBLE"
        if name in spelled or (is_double_key and readers.has_two_spellings(name)):
            texts.add(name)
    for name in sorted(texts):
        if trial({name: TEXT}) is not None:
            readers.chosen[name] = TEXT


def keep_by_use(readers: Readers, trial: Trial) -> None:
    """Keeps as text what reaches the job's spelled columns under any name."""
    plain = trial({}) or []
    reaching = []
    for name, kind in changed_columns(readers).items():
        if not any(kind in result or "DOUBLE" in result for result in plain):
            continue
        tracer, trace = _TRACERS[kind]
        traced, as_text = trial({name: tracer}), trial({name: TEXT})
        if (
            any(trace in result for result in traced or ())
            or as_text not in (None, plain)
            or (traced is None and as_text is None)
        ):
            reaching.append(name)
    readers.chosen.update(dict.fromkeys(reaching, TEXT))


def keep_ambiguous(readers: Readers, numbers: Set[str]) -> None:
    """Where uses cannot be traced, keeps as text each column in which two codes would merge."""
    for name in changed_columns(readers).keys() - numbers:
        if readers.has_two_spellings(name):
            readers.chosen[name] = TEXT


def types_of(spelled: Set[str], relation: Relation) -> list[str]:
    matches = filter(None, (match(name, relation.columns) for name in sorted(spelled)))
    types = relation.types
    return [str(types[at]) for column in matches for at in column.positions]

"""Running a query's statements, each checked before it runs."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pymetrics._io.columns import Wanted, listing, match
from pymetrics._io.spelling import caseless
from pymetrics._io.sql import spelled
from pymetrics._io.sql.column_types import TEXT
from pymetrics._io.sql.readers import Readers
from pymetrics._io.sql.statements import Statement, identifier, statements_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
    from duckdb import DuckDBPyRelation as Relation

ORIGIN = "the query"

_UNCHECKED_SCAN = re.compile(r"READ_(?!PARQUET|DUCKDB)|ST_READ|SNIFF_|JSON_EXECUTE")
# These have no plan to check, and read no rows.
_SETTING_UP = ("attach", "detach", "use", "install", "force", "load", "reset", "begin", "commit")


class Session:
    def __init__(
        self,
        duckdb: ModuleType,
        database: Connection,
        query: str,
        wanted: Wanted,
        binned: Collection[str],
        folder: str,
    ) -> None:
        self._duckdb, self._database, self._wanted = duckdb, database, wanted
        # These would otherwise follow the machine. A job's own days are in UTC.
        database.execute("set TimeZone = 'UTC'; set Calendar = 'gregorian'")
        database.extract_statements(query)  # the tokenizer passes over a mistake
        self._statements = statements_of(query, duckdb)
        reserved = "select keyword_name from duckdb_keywords() where keyword_category = 'reserved'"
        words = {w for s in self._statements for w in s.words if re.match(r"[^\W\d]", w)}
        self._words = words - {word for (word,) in database.execute(reserved).fetchall()}
        self._spelled = {name for name in wanted.categories if name not in binned}
        self._readers = Readers(
            database, wanted, self._words | {*map(caseless, wanted.names)}, folder
        )
        self._views: list[Statement] = []
        self._stored: dict[str, str] = {}  # columns that were stored in a type that respells them

    def run(self) -> Relation:
        """The relation of the last statement."""
        relation = None
        try:
            for statement in self._statements:
                relation = self._run(statement)
            if relation is None:
                raise ValueError(f"{ORIGIN} gives no rows; end it with a select")
            self._refuse_stored_spellings(relation)
            return self._with_copies_named(relation)
        except self._duckdb.Error as error:
            if self._readers.failure:
                raise self._readers.failure from None
            if isinstance(error, self._duckdb.BinderException) and "VARCHAR" in str(error):
                raise self._duckdb.BinderException(f"{self._text_hint()}{error}") from None
            raise

    def _run(self, statement: Statement) -> Relation | None:
        first, readers = statement.words[0], self._readers
        if first in ("import", "prepare", "execute") or "import_database" in statement.words:
            raise ValueError(f"{ORIGIN} cannot use {first}; read the files in a select")
        if first in (*_SETTING_UP, "pragma") or statement.creates("secret", "macro", "function"):
            return self._database.sql(statement.text)
        readers.in_statement.clear()
        self._refuse_unchecked_scans(statement)
        if statement.creates("view"):
            self._database.sql(statement.text)
            self._views.append(statement)
            return None

        kind = self._database.extract_statements(statement.text)[-1].type.name
        is_select = kind in ("SELECT", "MULTI") and first not in ("create", "insert", "copy")
        trial = partial(self._trial, statement, is_select)
        as_text = {word for each in self._statements for word in each.used_as_text()}
        numbers = set(map(caseless, self._wanted.numbers))
        named = {*map(caseless, self._spelled), *(as_text - numbers)}
        keys = {word for each in self._statements for word in each.used_as_keys()}
        spelled.keep_by_name(readers, trial, named, keys - numbers)
        if is_select:
            spelled.keep_by_use(readers, trial)
            self._keep_converted(statement, numbers)
        else:
            self._stored |= spelled.changed_columns(readers)
        self._rebind_views()
        if is_select:
            statement = self._with_copies_compared(statement)
        return self._database.sql(statement.text)

    def _keep_converted(self, statement: Statement, numbers: Set[str]) -> None:
        """Keeps as text what reaches the job's spelled columns through a conversion to text."""
        views, readers = self._views, self._readers
        stripped = [each.without_text_conversions() for each in (*views, statement)]
        if stripped == [*views, statement] and not any("|" in each.words for each in stripped):
            return
        if not any(TEXT in kind for kind in self._trial(statement, True, {}) or ()):
            return
        self._views, trial = stripped[:-1], partial(self._trial, stripped[-1], True)
        self._database.execute('create temp macro "||"(a, b) as row(a, b)')
        try:
            is_traceable = False
            with suppress(self._duckdb.Error):
                is_traceable = trial({}) is not None
            if not is_traceable:  # the text goes into a function such as `lower`
                spelled.keep_ambiguous(readers, numbers)
            else:
                spelled.keep_by_use(readers, trial)
        finally:
            self._database.execute('drop macro "||"')
            self._views = views

    def _refuse_unchecked_scans(self, statement: Statement) -> None:
        """Whatever got past the macros shows in the plan, but for Parquet in `copy ... from`."""
        plans = self._database.execute(f"explain (format json) {statement.text}").fetchall()
        operators = [name for _, plan in plans for name in _operators(json.loads(plan))]
        copies_in = statement.words[0] == "copy" and "INSERT" in " ".join(operators)
        if copies_in or any(map(_UNCHECKED_SCAN.match, operators)):
            raise ValueError(
                f"{ORIGIN} has DuckDB parse a text file, or find or read files in another way that "
                "can lose rows and change values; select from the file by its name, or from plain "
                "read_csv(...), read_json(...), read_xlsx(...) or read_parquet(...)"
            )

    def _trial(
        self, statement: Statement, is_select: bool, types: Mapping[str, str]
    ) -> list[str] | None:
        chosen = self._readers.chosen
        self._readers.chosen = {**chosen, **types}
        try:
            self._rebind_views()
            if is_select:
                return spelled.types_of(self._spelled, self._database.sql(statement.text))
            self._database.execute(f"explain {statement.text}")
            return []
        except self._duckdb.BinderException:
            return None
        finally:
            self._readers.chosen = chosen

    def _rebind_views(self) -> None:
        """A view remembers the types that its columns had."""
        for view in self._views if self._readers.in_statement else ():
            rest = "".join(view.tokens[3 if view.words[1] == "or" else 1 :])
            rest = re.sub(r"(?i)if\s+not\s+exists", "", rest, count=1)
            self._database.execute(f"create or replace {rest}")

    def _refuse_stored_spellings(self, relation: Relation) -> None:
        """A table's columns cannot be traced back. An integer is at worst a missing value."""
        types = set(spelled.types_of(self._spelled, relation)) - {"BIGINT"}
        if names := [name for name, kind in self._stored.items() if kind in types]:
            raise ValueError(
                f"{ORIGIN} stores {listing(names)} in a type that changes their spelling, and "
                "labels, classes or slices may come from that; use a view or `with` in place of "
                "the table, or give read_csv the types"
            )

    def _with_copies_compared(self, statement: Statement) -> Statement:
        """In `select p from (a join b)`, DuckDB takes the first `p` and calls the second `p_1`."""
        names = set(map(caseless, self._wanted.names))
        for at, word in enumerate(statement.words):
            if word not in names or f"{word}_1" in self._words:
                continue
            for compared in statement.comparing_copy(at):
                with suppress(self._duckdb.Error):  # it binds only if there is such a copy
                    self._database.sql(compared.text)
                    if f"{word}_1" not in self._real_columns():
                        statement = compared
                    break
        return statement

    def _real_columns(self) -> set[str]:
        """Those that a file or an attached database has, so that DuckDB did not name them."""
        stored = self._database.execute(
            "select column_name from duckdb_columns() "
            "where database_name not in ('memory', 'temp', 'system')"
        ).fetchall()
        return set(map(caseless, [*self._readers.columns_in_files(), *(n for (n,) in stored)]))

    def _with_copies_named(self, relation: Relation) -> Relation:
        """Out of a subquery, the second `p` of a join comes as `p_1`; the job must see both."""
        originals = {
            name: numbered[1]
            for name in relation.columns
            if (numbered := re.fullmatch(r"(?s)(.+)[_:]\d+", name))
            and caseless(numbered[1]) in map(caseless, relation.columns)
            and any(match(used, [numbered[1]]) for used in self._wanted.names)
            and caseless(name) not in {*self._words, *map(caseless, self._wanted.names)}
        }
        if not originals:
            return relation
        real = self._real_columns()
        names = [n if caseless(n) in real else originals.get(n, n) for n in relation.columns]
        return relation.project(
            ", ".join(f"#{at + 1} as {identifier(name)}" for at, name in enumerate(names))
        )

    def _text_hint(self) -> str:
        if not self._readers.chosen:
            return "A column is text unless all of its values fit one type. "
        return (
            f"These columns are text, to keep their spelling: {listing([*self._readers.chosen])}. "
            "To compute with one, cast it, as in x::double. "
        )


def _operators(nodes: list[dict[str, Any]]) -> Iterator[str]:
    for node in nodes:
        yield node["name"].upper()
        yield from _operators(node["children"])

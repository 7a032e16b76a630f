"""Macros that take the place of DuckDB's file readers, wherever a statement reaches one."""

from __future__ import annotations

import glob
import json
import re
from collections.abc import Callable, Set
from typing import TYPE_CHECKING, Any

import pyarrow.parquet

from pymetrics._io.columns import Wanted
from pymetrics._io.files import blamed_on
from pymetrics._io.sql.staging import Staged
from pymetrics._io.sql.statements import (
    CSV_READERS,
    JSON_READERS,
    PARQUET_READERS,
    identifier,
    literal,
)
from pymetrics._io.stores.finding import find_files
from pymetrics._io.stores.input_file import InputFile
from pymetrics._io.stores.ledger import ledger_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

# When DuckDB 1.4 creates a macro, it tries the body with such names for the arguments.
_PLACEHOLDER = "0_macro_parameters"


class Readers:
    """DuckDB evaluates a reader's arguments as it binds, and so calls back before any row moves."""

    def __init__(self, database: Connection, wanted: Wanted, known: Set[str], folder: str) -> None:
        self._database, self._wanted, self._known, self._folder = database, wanted, known, folder
        self._by_version: dict[str, Staged] = {}
        self._guarded: dict[str, list[str]] = {}  # the Parquet files that each argument names
        self.in_statement: dict[str, Staged] = {}
        self.chosen: dict[str, str] = {}  # types in place of the inferred ones, by caseless name
        self.failure: BaseException | None = None  # DuckDB keeps only the text of an error

        self._register("pymetrics_select", self._select)
        self._register("pymetrics_guard", self._guard)
        database.execute(
            "create temp macro pymetrics_guarded(files) as "
            "from_json(pymetrics_guard(to_json(files)::varchar), '[\"varchar\"]')"
        )
        for name in PARQUET_READERS:
            call = f"system.main.{name}(pymetrics_guarded(files), union_by_name = true)"
            database.execute(f"create temp macro {name}(files) as table from {call}")
        listed = database.execute(
            "select function_name, parameters from duckdb_functions() where function_name in ?",
            [[*CSV_READERS, *JSON_READERS]],
        )
        for name, parameters in dict(listed.fetchall()).items():
            options = [identifier(option) for option in parameters[1:]]
            declared = ", ".join(f"{option} := null" for option in options)
            packed = ", ".join(f"{option} := {option}" for option in ["files", *options])
            database.execute(
                f"create temp macro {name}(files, {declared}) as table "
                f"from query(pymetrics_select(to_json(struct_pack({packed}))::varchar))"
            )

    def columns_in_files(self) -> list[str]:
        columns = [name for staged in self._by_version.values() for name in staged.columns]
        if paths := ", ".join(literal(path) for paths in self._guarded.values() for path in paths):
            scan = f"from system.main.read_parquet([{paths}], union_by_name = true)"
            columns += self._database.sql(scan).columns
        return columns

    def has_two_spellings(self, name: str) -> bool:
        """Whether a column of the statement spells one number in two ways, as 250.1 and 250.10."""
        for staged in self.in_statement.values():
            if name in staged.types and staged.types[name].name == "DOUBLE":
                text = identifier(staged.columns[name])
                number = staged.types[name].cast(text, "DOUBLE")
                [(has_two,)] = self._database.execute(
                    f"select count(distinct regexp_replace({text}, '[.,]0$', '')) > "
                    f"count(distinct {number}) from {staged.scan} where {number} is not null"
                ).fetchall()
                if has_two:
                    return True
        return False

    def _register(self, name: str, function: Callable[[str], str]) -> None:
        def call(argument: str) -> str:
            try:
                return "select 1" if _PLACEHOLDER in argument else function(argument)
            except BaseException as error:
                self.failure = error
                raise

        self._database.create_function(name, call, ["varchar"], "varchar")

    def _select(self, call: str) -> str:
        if call not in self.in_statement:
            options = {name: value for name, value in json.loads(call).items() if value is not None}
            inputs = find_files(_paths(options.pop("files", [])))
            # An earlier statement may have written the files anew.
            version = repr((call, [(file.path, file.version) for file in inputs]))
            if version not in self._by_version:
                staged = Staged(options, self._wanted, self._known, self._folder)
                staged.read(inputs)
                # Refuses copies.
                ledger_of(inputs, lambda file: file.path in staged.files_with_rows)
                self._by_version[version] = staged
            self.in_statement[call] = self._by_version[version]
        return self.in_statement[call].select(self.chosen)

    def _guard(self, files: str) -> str:
        """The files that a job would read, since DuckDB's globs also enter hidden folders."""
        if files not in self._guarded:
            paths = _paths(json.loads(files))
            on_web = [path for path in paths if re.match("https?://", path)]  # it has no folders
            others = [path for path in paths if path not in on_web]
            inputs = find_files(others) if others else []
            ledger_of(inputs, _parquet_has_rows)  # refuses copies
            self._guarded[files] = [*(glob.escape(file.name) for file in inputs), *on_web]
        return json.dumps(self._guarded[files])


def _parquet_has_rows(file: InputFile) -> bool:
    with blamed_on(file), file.open() as stream:
        return bool(pyarrow.parquet.read_metadata(stream).num_rows)


def _paths(files: object) -> list[str]:
    paths: list[Any] = files if isinstance(files, list) else [files]
    if not all(isinstance(path, str) for path in paths):
        raise ValueError("a reader takes a file's name in quotes, or a list of them")
    return paths

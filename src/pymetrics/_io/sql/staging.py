"""Text files, parsed by our own reader into Parquet files for DuckDB to scan."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence, Set
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from pymetrics._io import files
from pymetrics._io.columns import Wanted, listing
from pymetrics._io.json.reader import is_beyond_doubles
from pymetrics._io.source import FileSource
from pymetrics._io.spelling import caseless
from pymetrics._io.sql import csv_tables, json_tables
from pymetrics._io.sql.column_types import TEXT, ColumnType
from pymetrics._io.sql.statements import identifier, literal
from pymetrics._io.stores.input_file import InputFile, unchanged
from pymetrics._runtime.threads import get_num_threads

_MOST_THREADS = 8  # each holds a block
_SYNONYMS = {"sep": "delim", "column_names": "names", "dtypes": "types", "column_types": "types"}
_FOLLOWED = (
    *("header", "names", "columns", "types", "all_varchar", "delim"),
    *("filename", "hive_partitioning", "union_by_name"),
)
# These only steer DuckDB's guesses, or say what a file's first bytes do.
_NEEDLESS = (
    *("auto_detect", "sample_size", "files_to_sniff", "maximum_sample_files", "compression"),
    *("format", "maximum_object_size", "max_line_size", "maximum_line_size", "parallel"),
)
# These ask for what our reader does anyway.
_DEFAULTS = (("quote", '"'), ("escape", '"'), ("nullstr", ""), ("records", True))
_LISTS, _SINGLE = "lists", "single values"
# Types of a JSON field in two parts, of which DuckDB would round or respell one.
_CLASHES = (
    ("double", "integers beyond 2**53"),
    ("double", "string"),
    ("bool", "int64"),
    ("bool", "double"),
    (_LISTS, _SINGLE),
)


class Staged:
    """The rows of one call of a reader. `known` are the caseless names in the job and the query."""

    def __init__(
        self, options: Mapping[str, Any], wanted: Wanted, known: Set[str], folder: str
    ) -> None:
        self._options = {
            _SYNONYMS.get(name, name): value
            for name, value in options.items()
            if (name, value) not in _DEFAULTS
        }
        if others := sorted(self._options.keys() - {*_FOLLOWED, *_NEEDLESS}):
            raise ValueError(
                f"a query reads text files as a job does, so a reader cannot take {listing(others)}"
                "; leave that out, and filter or convert the values in the query"
            )
        self._given_types = self._options.get("columns") or self._options.get("types") or {}
        if not isinstance(self._given_types, dict):
            raise ValueError("give a reader's types by column, as in types = {'id': 'varchar'}")
        self._names = tuple(self._options.get("names") or self._options.get("columns") or ())
        self._wanted, self._known = wanted._replace(header_option="the option `names`"), known
        self.files_with_rows: set[str] = set()
        self._folder = tempfile.mkdtemp(dir=folder)
        self._parts: list[str] = []
        self._json_types: dict[str, set[str]] = defaultdict(set)
        self._spellings: dict[str, str] = {}
        self.columns: dict[str, str] = {}  # by caseless name
        self.types: dict[str, ColumnType] = defaultdict(ColumnType)  # of those that hold text

    @property
    def scan(self) -> str:
        parts = ", ".join(map(literal, self._parts))
        return f"system.main.read_parquet([{parts}], union_by_name=true, hive_partitioning=false)"

    def select(self, chosen: Mapping[str, str]) -> str:
        """`chosen` has types in place of those that were found."""
        given = {caseless(name): kind for name, kind in self._given_types.items()}
        if unknown := sorted(given.keys() - self.columns.keys()):
            raise ValueError(f"a reader is given a type for {listing(unknown)}, which no file has")
        items = []
        for key, name in self.columns.items():
            value = identifier(name)
            if key in given:
                value = f"cast({value} as {given[key]})"
            elif inferred := self.types.get(key):
                is_typed = inferred.name != TEXT and not self._options.get("all_varchar")
                value = inferred.cast(value, chosen.get(key, inferred.name)) if is_typed else value
            items.append(f"{value} as {identifier(name)}")
        return f"select {', '.join(items)} from {self.scan}"

    def read(self, inputs: Sequence[InputFile]) -> None:
        held: dict[str, set[str]] = {}
        formats = set()
        with unchanged(inputs):
            for file in inputs:
                with files.blamed_on(file):
                    threads = min(get_num_threads(), _MOST_THREADS)
                    source, is_json = files.text_source(file, self._wanted, self._known, threads)
                    formats.add(is_json)
                    tables = self._json(source) if is_json else self._csv(source)
                    with closing(tables):
                        names = self._write(tables, file)
                if not is_json:
                    held[file.name] = names & self._known
        if len(formats) > 1:
            raise ValueError(f"{inputs[0].name}: read CSV and JSON files apart, and use a union")
        if not self._parts:
            raise ValueError(f"{inputs[0].name}: there are no rows")
        everywhere = set().union(*held.values())
        for name, names in held.items():
            if names != everywhere and not self._options.get("union_by_name"):
                raise ValueError(
                    f"{name}: there is no column {listing(sorted(everywhere - names))}, which "
                    "other files have; to fill it with nulls, give read_csv union_by_name = true"
                )

    def _csv(self, source: FileSource) -> Generator[pa.Table, None, None]:
        has_header, origin = self._options.get("header"), source.file.name
        if has_header in (False, 0) and not self._names:
            raise ValueError(f"{origin}: with header = false, name the columns: names = ['y', 'p']")
        if self._names and not has_header:
            source = source._replace(wanted=source.wanted._replace(header=self._names))
        source, header = csv_tables.header_of(source, self._known, bool(has_header))
        separator = self._options.get("delim", header.separator).replace("\\t", "\t")
        if separator != header.separator and len(header.names) > 1:
            raise ValueError(f"{origin}: its separator is {header.separator!r}, not {separator!r}")
        if separator not in (header.separator, ";", "\t", "|"):
            raise ValueError(
                f"{origin}: separate fields by commas, semicolons, tabs, bars or spaces"
            )
        renamed = dict(zip(header.names, self._names, strict=False))
        started: set[str] = set()
        with closing(csv_tables.tables(source, header, self._known)) as tables:
            for table in tables:
                names = [renamed.get(name, name) for name in table.column_names]
                for key, column in zip(map(caseless, names), table.columns, strict=True):
                    if key not in started:
                        self.types[key].start_file(header.separator)
                        started.add(key)
                    for encoded in column.chunks:
                        self.types[key].see(encoded.dictionary)
                yield pa.table([column.cast(pa.string()) for column in table.columns], names)
        for key in started:
            self.types[key].finish_file()

    def _json(self, source: FileSource) -> Generator[pa.Table, None, None]:
        with closing(json_tables.tables(source, "unnest" in self._known)) as tables:
            for table in tables:
                for name, column in zip(table.column_names, table.columns, strict=True):
                    if column.type != pa.null():  # the items of a list have its path
                        self._json_types[name].add(
                            _LISTS if pa.types.is_list(column.type) else _SINGLE
                        )
                    self._refuse_clashes(json_tables.leaves(column.combine_chunks(), name), source)
                    # JSON has no type for dates, so its strings may be some.
                    if self._json_types[name] - {"null"} == {"string", _SINGLE}:
                        inferred = self.types.setdefault(
                            caseless(name), ColumnType(only_times=True)
                        )
                        inferred.see(column.combine_chunks().cast(pa.string()))
                    elif column.type != pa.null():
                        self.types.pop(caseless(name), None)
                yield table

    def _refuse_clashes(self, leaves: Iterable[tuple[str, pa.Array]], source: FileSource) -> None:
        """DuckDB gives a field one name and one type for all parts."""
        for path, values in leaves:
            if not {caseless(path), *caseless(path).split(".")} & self._known:
                continue
            if (first := self._spellings.setdefault(caseless(path), path)) != path:
                raise ValueError(
                    f"{source.file.name}: some rows spell a field as {first!r} and others as "
                    f"{path!r}; spell it one way"
                )
            kinds = self._json_types[path]
            kinds.add(str(values.type))
            if values.type == pa.int64() and is_beyond_doubles(values):
                kinds.add("integers beyond 2**53")
            if clash := next((pair for pair in _CLASHES if kinds.issuperset(pair)), None):
                raise ValueError(
                    f"{source.file.name}, field {path!r}: it holds both {' and '.join(clash)}, "
                    "and a query would change one into the other; write all as one type"
                )

    def _write(self, tables: Iterable[pa.Table], file: InputFile) -> set[str]:
        """Returns the file's caseless column names."""
        constants = dict(file.partition) if self._options.get("hive_partitioning", True) else {}
        if column := self._options.get("filename"):
            constants[column if isinstance(column, str) else "filename"] = file.name
        names: set[str] = set()
        for table in filter(lambda table: table.num_columns, tables):
            if len(table):
                self.files_with_rows.add(file.path)
            for name, text in constants.items():
                value = pa.array([text], pa.string())
                self.types[caseless(name)].see(value)
                # As in a job, a folder's key goes before a column of its name.
                kept = [
                    at for at, n in enumerate(table.column_names) if caseless(n) != caseless(name)
                ]
                rows = np.zeros(len(table), np.int8)
                table = table.select(kept).append_column(name, value.take(rows))
            spelled = [self.columns.setdefault(caseless(name), name) for name in table.column_names]
            names.update(map(caseless, spelled))
            self._parts.append(os.path.join(self._folder, f"{len(self._parts)}.parquet"))
            pyarrow.parquet.write_table(
                table.rename_columns(spelled),
                self._parts[-1],
                use_dictionary=False,
                write_statistics=False,
                row_group_size=1 << 17,
            )
        return names

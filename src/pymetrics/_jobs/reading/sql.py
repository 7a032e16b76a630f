"""A query's result, streamed from DuckDB."""

from __future__ import annotations

import glob
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pymetrics._runtime.credentials import without_credentials
from pymetrics._runtime.extras import require

ORIGIN = "the query"

# DuckDB takes a column's type from the first rows and files, and rounds a later 0.75 to 1 without
# a word. It also skips rows that it takes for a title or a comment.
_WHOLE_CSV = ("sample_size=-1", "files_to_sniff=-1", "skip=0", "comment=''")
_WHOLE_JSON = ("sample_size=-1", "maximum_sample_files=-1")
_READERS = {
    **dict.fromkeys(["read_csv", "read_csv_auto"], _WHOLE_CSV),
    **dict.fromkeys(
        ["read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"], _WHOLE_JSON
    ),
    **dict.fromkeys(["read_parquet", "parquet_scan"], ("union_by_name=true",)),
}
_BEHIND_A_NAME = ("read_csv_auto", "read_json_auto", "parquet_scan")  # as in `from 'a.csv'`


@contextmanager
def result_of(query: str) -> Iterator[Any]:
    """A relation, which runs the query each time that it is read."""
    duckdb = require("duckdb", "sql")
    with (
        tempfile.TemporaryDirectory(prefix="pymetrics-") as spill,
        duckdb.connect(config={"temp_directory": spill}) as database,
    ):
        try:
            database.execute("set enable_progress_bar = false")  # it draws on standard output
            for name in _BEHIND_A_NAME:
                call = f"system.main.{name}(files, {', '.join(_READERS[name])})"
                database.execute(f"create temp macro {name}(files) as table from {call}")
            relation = database.sql(_reading_whole_files(query, duckdb))
            if relation is None:
                raise ValueError(f"{ORIGIN} gives no rows; end it with a select")
            yield relation
        except (duckdb.Error, OSError) as error:  # while streaming, Arrow hands on an OSError
            # It goes on to quote the query, which may hold a secret.
            cause = " ".join(re.split(r"\n+LINE \d+:", str(error))[0].split())
            if re.search(r"(?i)\b(secret|password|s3_\w+)\b", query):
                cause = _without_literals(cause, query)
            raise ValueError(f"{ORIGIN} failed: {without_credentials(cause):.600}") from None


def files_named_in(query: str) -> list[str]:
    names = re.findall(r"'([^']+)'", query) + re.findall(r"[\w./-]+\.\w+", query)
    return [path for name in names for path in glob.glob(os.path.expanduser(name), recursive=True)]


def _without_literals(message: str, query: str) -> str:
    for literal in sorted(re.findall(r"'([^']{4,})'", query), key=len, reverse=True):
        for secret in [literal, *re.findall(r"=(\S{4,})", literal)]:
            message = message.replace(secret, "...")
    return message


def _reading_whole_files(query: str, duckdb: Any) -> str:
    """With the options of `_READERS` added to each call that does not set them itself."""
    data = query.encode()
    starts = [start for start, _ in duckdb.tokenize(query)]
    ends = [*starts[1:], len(data)]
    tokens = [data[start:end].decode() for start, end in zip(starts, ends, strict=False)]
    words = [(re.findall(r"^\w+|^\S", token) or [""])[0].lower() for token in tokens]
    opened: list[int] = []
    for at, word in enumerate(words):
        if word == "(":
            opened.append(at)
        elif word == ")" and opened and words[(name := opened.pop() - 1)] in _READERS:
            if words[name - 1] != ".":
                tokens[name] = f"system.main.{tokens[name]}"  # past our macros
            for option in _READERS[words[name]] if "schema" not in words[name:at] else ():
                if option.partition("=")[0] not in words[name:at]:
                    tokens[at] = f", {option}{tokens[at]}"
    return "".join(tokens)

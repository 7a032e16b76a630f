"""A query's database, temporary files and errors."""

from __future__ import annotations

import glob
import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

from pymetrics._io.columns import Wanted
from pymetrics._io.sql.session import ORIGIN, Session
from pymetrics._io.sql.stopping import stoppable
from pymetrics._runtime.credentials import without_credentials
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
    from duckdb import DuckDBPyRelation as Relation


@contextmanager
def temporary_database() -> Iterator[tuple[ModuleType, Connection, str]]:
    """DuckDB's module, a connection, and a folder that goes with it even after a signal."""
    duckdb = require("duckdb", "sql")
    with (
        tempfile.TemporaryDirectory(prefix="pymetrics-") as folder,
        duckdb.connect(config={"temp_directory": os.path.join(folder, "spill")}) as database,
        stoppable(database.interrupt),
    ):
        database.execute("set enable_progress_bar = false")  # it draws on standard output
        yield duckdb, database, folder


@contextmanager
def result_of(query: str, wanted: Wanted, binned: Collection[str] = ()) -> Iterator[Relation]:
    """A relation, which runs the query each time that it is read.

    Of `binned` columns, the job uses the values and not their spelling.
    """
    with temporary_database() as (duckdb, database, folder):
        try:
            yield Session(duckdb, database, query, wanted, binned, folder).run()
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

"""Which rows of two tables have the same keys. DuckDB is faster, and spills to disk."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pymetrics._runtime.threads import get_num_threads

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

RowIds = NDArray[np.int64]

NO_ROW = -1
# With fewer, pyarrow is done before DuckDB has been imported.
DUCKDB_ROWS = 500_000
_BATCH_ROWS = 1 << 17  # DuckDB shares a table among its threads by batch


class Engine(Protocol):
    def repeats(self, keys: pa.Table) -> pa.Table:
        """The `first` and `last` row of each key that has several."""

    def partners(self, left: pa.Table, right: pa.Table) -> RowIds | None:
        """A right row for each left one. It may give up, with None, if either repeats a key."""


@contextmanager
def engine_for(rows: int) -> Iterator[Engine]:
    if rows < DUCKDB_ROWS or not find_spec("duckdb"):
        yield _Arrow()
        return
    from pymetrics._io.sql.query import temporary_database

    with temporary_database() as (duckdb, database, _):
        try:
            database.execute(f"set threads = {get_num_threads()}")
            database.execute("set preserve_insertion_order = false")
            yield _DuckDB(database)
        except (duckdb.Error, OSError) as error:  # while streaming, Arrow hands on an OSError
            if "Out of Memory" in str(error):  # DuckDB's advice is about settings of its own
                raise MemoryError("the keys do not fit in memory to be joined") from None
            raise OSError(f"the join failed: {' '.join(str(error).split()):.600}") from None


def _numbered(keys: pa.Table, name: str) -> pa.Table:
    table = keys.append_column(name, pa.array(np.arange(len(keys))))
    return pa.Table.from_batches(table.to_batches(_BATCH_ROWS))


class _Arrow:
    def repeats(self, keys: pa.Table) -> pa.Table:
        by_key = _numbered(keys, "row").group_by(keys.column_names)
        ends = by_key.aggregate([("row", "min"), ("row", "max")])
        first, last = ends["row_min"].to_numpy(), ends["row_max"].to_numpy()
        return pa.table({"first": first[first < last], "last": last[first < last]})

    def partners(self, left: pa.Table, right: pa.Table) -> RowIds | None:
        if len(self.repeats(right)):  # or else the result could be of any size
            return None
        pairs = _numbered(left, "l").join(_numbered(right, "r"), left.column_names, None, "inner")
        right_rows = np.full(len(left), NO_ROW, np.int64)
        right_rows[pairs["l"].to_numpy()] = pairs["r"].to_numpy()
        return right_rows


class _DuckDB:
    def __init__(self, database: Connection) -> None:
        self._database = database

    def repeats(self, keys: pa.Table) -> pa.Table:
        self._database.register("keys", _numbered(keys, "r"))
        query = (
            "select min(r) as first, max(r) as last from keys "
            f"group by {', '.join(keys.column_names)} having count(*) > 1"
        )
        return pa.table(self._database.sql(query))

    def partners(self, left: pa.Table, right: pa.Table) -> RowIds | None:
        self._database.register("a", _numbered(left, "l"))
        self._database.register("b", _numbered(right, "r"))
        # Keys that repeat on both sides could give a result of any size.
        keys, limit = ", ".join(left.column_names), len(left) + 1
        query = f"select l, r from a join b using ({keys}) limit {limit}"
        right_rows, pairs = np.full(len(left), NO_ROW, np.int64), 0
        with pa.RecordBatchReader.from_stream(self._database.sql(query)) as reader:
            for batch in reader:
                pairs += len(batch)
                right_rows[batch["l"].to_numpy()] = batch["r"].to_numpy()
        return right_rows if pairs < limit else None

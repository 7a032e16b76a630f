"""Tables in memory or in a query engine, through the Arrow stream interface."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from pymetrics._io.chunk import Chunks
from pymetrics._io.columns import NameIndex, Wanted, locate
from pymetrics._io.schema import Schema
from pymetrics._io.typed import range_indexes, typed_chunks

if TYPE_CHECKING:
    import pandas as pd

TELLING_VALUES = 1024  # of a pandas column of objects, whose type only they tell


def is_read_once(table: object) -> bool:
    return isinstance(table, pa.RecordBatchReader | Iterator)


def opened(table: Any) -> Any:
    """A frame whose columns we can choose before they are exported, or else a reader."""
    if _library(table):
        return table
    if isinstance(table, pa.Table):
        for name, index in range_indexes(table.schema, table.__len__).items():
            table = table.append_column(name, pa.array(np.asarray(index)))
    if not hasattr(table, "__arrow_c_stream__"):
        hint = "".join(
            f"; for this one, use pymetrics.{module}.evaluate"
            for library, module in (("dask", "dask"), ("pyspark", "spark"))
            if library in _packages(table)
        )
        raise TypeError(
            "source must be a file, folder, glob, a list of those, or a table that exports an "
            f"Arrow stream, not {type(table).__name__}{hint}"
        )
    try:
        return pa.RecordBatchReader.from_stream(table)
    except pa.ArrowInvalid as error:
        raise TypeError(f"source is a {type(table).__name__} and not a table ({error})") from error


def schema(table: Any, wanted: Wanted, origin: str = "the table") -> Schema:
    """Of an `opened` table. Only the wanted columns get their types, and no row is used up."""
    names = _names(table)
    matches = filter(None, map(NameIndex(names).match, wanted.names))
    positions = sorted({match.positions[0] for match in matches})
    if (library := _library(table)) == "pandas":
        columns = (_pandas_column(table, at) for at in positions)
        starts = ((c.dropna() if c.dtype == object else c).head(TELLING_VALUES) for c in columns)
        types = [_from_pandas(origin, str(start.name), start).type for start in starts]
    elif library and positions:
        empty = table.lazy().clear().collect() if library == "polars" else table.limit(0)
        types = _narrowed(empty, positions, origin).schema.types
    else:
        types = [table.schema.field(at).type for at in positions]
    typed = dict(zip((names[at] for at in positions), types, strict=True))
    return Schema(origin, dict.fromkeys(names, pa.null()) | typed)


def chunks(table: Any, wanted: Wanted, origin: str) -> Chunks:
    names = _names(table := opened(table))
    positions = locate(origin, wanted.names, names).positions
    if _library(table):
        batches = _narrowed(table, positions, origin)
    else:
        batches = (records.select(positions) for records in table)
    # DuckDB would call the second `p` of a join `p_1`, and hide that there are two.
    kept = [names[at] for at in positions]
    return typed_chunks((records.rename_columns(kept) for records in batches), wanted, origin)


def _packages(table: object) -> set[str]:
    return {kind.__module__.partition(".")[0].lstrip("_") for kind in type(table).__mro__}


def _library(table: object) -> str | None:
    marks = {"pandas": "columns", "polars": "collect_schema", "duckdb": "project"}
    return next((n for n in _packages(table) & marks.keys() if hasattr(table, marks[n])), None)


def _names(table: Any) -> list[str]:
    if (library := _library(table)) == "pandas":
        return [str(name) for name in [*table.columns, *_index_levels(table)]]
    if library == "polars":
        return list(table.collect_schema())
    return list(table.columns if library else table.schema.names)


def _narrowed(table: Any, positions: Sequence[int], origin: str) -> pa.RecordBatchReader:
    """Drops the other columns first, since a stream exports all that it has."""
    library, names = _library(table), _names(table)
    kept = [names[at] for at in positions]
    if library == "pandas":
        arrays = [_from_pandas(origin, names[at], _pandas_column(table, at)) for at in positions]
        table = pa.table(arrays, kept)
    elif library == "duckdb":
        table = table.project(", ".join(f"#{at + 1}" for at in positions))
    elif isinstance(table := table.select(kept), sys.modules["polars"].LazyFrame):
        # Before 1.36 its batches export no stream, and hang the process if any are left unread.
        streams = tuple(map(int, sys.modules["polars"].__version__.split(".")[:2])) >= (1, 36)
        table = table.collect_batches() if streams else table.collect()
    return pa.RecordBatchReader.from_stream(table)


def _index_levels(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name in frame.index.names if name and name not in frame.columns]


def _pandas_column(frame: pd.DataFrame, at: int) -> pd.Series:
    if at < len(frame.columns):
        return frame.iloc[:, at]
    return frame.index.get_level_values(_index_levels(frame)[at - len(frame.columns)]).to_series()


def _from_pandas(origin: str, name: str, column: pd.Series) -> pa.Array:
    # In a NumPy float column NaN is a number, which a row of weight 0 may hold, and not a null.
    is_float = isinstance(column.dtype, np.dtype) and column.dtype.kind == "f"
    try:
        return pa.array(column, from_pandas=not is_float)
    except OverflowError as error:
        raise ValueError(
            f"{origin}, column {name!r}: it holds an integer beyond 64 bits"
        ) from error
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise TypeError(f"{origin}, column {name!r}: its values are of mixed types") from error

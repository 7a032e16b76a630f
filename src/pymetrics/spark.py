"""`evaluate` on a Spark cluster. Needs the `spark` extra, and Java."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any

from pymetrics._io.columns import locate
from pymetrics._jobs.patterns import completed
from pymetrics._jobs.report import Report
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame
    from pyspark.sql.types import DataType

    from pymetrics._io.schema import Schema
    from pymetrics._jobs.engine.scan import Pass, Plan

__all__ = ["evaluate"]

# Spark 3.5 puts 10,000 rows of any size in an Arrow batch of at most 2 GB, so a state travels in
# small pieces.
_PIECES = "shard long, place long, piece binary"
_PIECE_BYTES = 1 << 13
_PIECES_PER_BATCH = 1 << 10
_PLACES_PER_PART = 1 << 48
_FAN_IN = 16


def evaluate(dataframe: Any, **options: Any) -> Report:
    """`pymetrics.evaluate` on a Spark DataFrame: the same options, and the same counts.

    Each partition is counted apart, and the counts merge in a tree on the cluster; only the last
    comes back. The executors need pymetrics and pyarrow installed.
    """
    require("pyspark", "spark")
    require("pyarrow", "spark")
    if not hasattr(dataframe, "mapInArrow"):
        raise TypeError(f"dataframe must be a Spark DataFrame, not {type(dataframe).__name__}")
    return _evaluate(dataframe, make_job(**completed(options, lambda _: [_schema(dataframe)])))


def _schema(dataframe: DataFrame) -> Schema:
    from pymetrics._io.schema import Schema

    return Schema("the table", {field.name: _outline(field.dataType) for field in dataframe.schema})


def _outline(kind: DataType) -> pa.DataType:
    """How a type nests. Spark's own conversion to Arrow refuses some that a job may not use."""
    import pyarrow as pa

    if hasattr(kind, "fields"):
        return pa.struct({field.name: _outline(field.dataType) for field in kind.fields})
    if hasattr(kind, "valueType"):
        return pa.map_(pa.string(), _outline(kind.valueType))
    return pa.list_(_outline(kind.elementType)) if hasattr(kind, "elementType") else pa.null()


def _evaluate(dataframe: DataFrame, job: JobSpec) -> Report:
    from pymetrics._jobs.engine.passes import count_table
    from pymetrics._jobs.engine.settling import with_choose_on_counted

    job = with_choose_on_counted(job, dataframe, "mapInArrow", _evaluate)
    names = dataframe.columns
    positions = locate("the table", task_of(job).columns.names, names).positions
    # `mapInArrow` fails on names with dots or backticks, so the columns travel under plain ones.
    plain = [f"c{at}" for at in range(len(names))]
    narrow = dataframe.toDF(*plain).select([plain[at] for at in positions])
    return Report._of(count_table(job, partial(_read, narrow, [names[at] for at in positions])))


def _read(frame: DataFrame, names: list[str], plan: Plan) -> Pass:
    from pymetrics._jobs.engine.distributed import as_pass
    from pymetrics._jobs.engine.scan import Pass

    pieces = frame.mapInArrow(partial(_count, plan, names), _PIECES)
    if plan.holds_rows:
        numbered = pieces.selectExpr("*", "spark_partition_id() AS child")
        gathered = numbered.repartition("shard").sortWithinPartitions("child", "place")
        pieces = gathered.mapInArrow(partial(_count_shards, plan), _PIECES)
    # A fixed depth, since asking for the number of partitions would run the query's shuffles twice.
    for partitioning in ("parent", "parent", 1):
        # Spark numbers the states, since on Databricks a Python task may have no `TaskContext`.
        numbered = pieces.selectExpr("*", "spark_partition_id() AS child")
        numbered = numbered.selectExpr("*", f"child DIV {_FAN_IN} AS parent")
        gathered = numbered.repartition(partitioning).sortWithinPartitions("child", "place")
        pieces = gathered.mapInArrow(_merge, _PIECES)
    try:
        rows = pieces.collect()
    except require("pyspark.errors", "spark").PythonException as error:
        # Our one line about the data is the end of a page about the executor.
        kinds = r"ValueError|TypeError|pymetrics\.[\w.]+"
        causes = re.findall(rf"^\s*({kinds}): (.+)$", str(error), re.MULTILINE)
        if not causes:
            raise
        kind, message = causes[-1]
        raise (TypeError if kind == "TypeError" else ValueError)(message) from error
    return as_pass(b"".join(row.piece for row in rows)) if rows else Pass(plan)


def _count(
    plan: Plan, names: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    from pymetrics._jobs.engine.distributed import count_partition

    batches = (batch.rename_columns(names) for batch in batches)
    if (first := next(batches, None)) is not None:
        table = pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        sent = count_partition(table, plan, _partition_number())
        yield from _in_pieces([(0, sent)] if isinstance(sent, bytes) else sent)


def _count_shards(plan: Plan, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    from pymetrics._jobs.engine.distributed import count_shards

    return _combined(partial(count_shards, plan=plan), batches)


def _merge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    from pymetrics._jobs.engine.distributed import merge_states

    return _combined(merge_states, batches)


def _combined(
    combine: Callable[[Iterable[bytes]], bytes], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    rows = (row for batch in batches for row in batch.to_pylist())
    by_part = groupby(rows, lambda row: (row["child"], row["place"] // _PLACES_PER_PART))
    parts = (b"".join(row["piece"] for row in pieces) for _, pieces in by_part)
    if (first := next(parts, None)) is not None:
        yield from _in_pieces([(0, combine(chain([first], parts)))])


def _in_pieces(parts: Iterable[tuple[int, bytes]]) -> Iterator[pa.RecordBatch]:
    """Each part comes with its shard."""
    import pyarrow as pa

    pieces = (
        {
            "shard": shard,
            "place": number * _PLACES_PER_PART + at,
            "piece": part[at : at + _PIECE_BYTES],
        }
        for number, (shard, part) in enumerate(parts)
        for at in range(0, len(part), _PIECE_BYTES)
    )
    while batch := list(islice(pieces, _PIECES_PER_BATCH)):
        yield pa.RecordBatch.from_pylist(batch)


def _partition_number() -> int | None:
    context = require("pyspark", "spark").TaskContext.get()
    return context.partitionId() if context else None

"""`evaluate` on a Spark cluster. Needs the `spark` extra, and Java."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from pymetrics._counters.state import from_bytes
from pymetrics._jobs.evaluate import finished
from pymetrics._jobs.job import Job, make_job
from pymetrics._jobs.reading.columns import locate
from pymetrics._jobs.report import Report
from pymetrics._jobs.tally import new_tally
from pymetrics._runtime.extras import require

__all__ = ["evaluate"]

_STATES = "parent long, state binary"
_FAN_IN = 16


def evaluate(dataframe: Any, **options: Any) -> Report:
    """`pymetrics.evaluate` on a Spark DataFrame: the same options, and the same bits.

    Each partition makes a report, and reports merge in a tree on the cluster; only the last comes
    back. The executors need pymetrics and pyarrow installed.
    """
    errors = require("pyspark.errors", "spark")
    require("pyarrow", "spark")
    job = make_job(**options)
    if not hasattr(dataframe, "mapInArrow"):
        raise TypeError(f"dataframe must be a Spark DataFrame, not {type(dataframe).__name__}")

    names = dataframe.columns
    positions = sorted(set(locate("the table", job.columns, names).positions.values()))
    # `mapInArrow` fails on names with dots or backticks, so the columns travel under plain ones.
    plain = [f"c{at}" for at in range(len(names))]
    narrow = dataframe.toDF(*plain).select([plain[at] for at in positions])
    states = narrow.mapInArrow(partial(_count, job, [names[at] for at in positions]), _STATES)
    # A fixed depth, since asking for the number of partitions would run the query's shuffles twice.
    for _ in range(2):
        states = states.repartition("parent").mapInArrow(_merge, _STATES)
    try:
        rows = states.repartition(1).mapInArrow(_merge, _STATES).collect()
    except errors.PythonException as error:
        # Our one line about the data is the end of a page about the executor.
        causes = re.findall(r"^\s*(ValueError|TypeError): (.+)$", str(error), re.MULTILINE)
        if not causes:
            raise
        kind, message = causes[-1]
        raise (TypeError if kind == "TypeError" else ValueError)(message) from error
    return finished(from_bytes(rows[0].state) if rows else Report._of(job, new_tally(job)))


def _count(job: Job, names: list[str], batches: Iterator[Any]) -> Iterator[Any]:
    import pyarrow as pa

    from pymetrics._jobs.cluster import count_partition

    batches = (batch.rename_columns(names) for batch in batches)
    if (first := next(batches, None)) is not None:
        table = pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        yield _state_row(count_partition(table, job, _partition_number()))


def _merge(batches: Iterator[Any]) -> Iterator[Any]:
    from pymetrics._jobs.cluster import merge_states

    states = (state.as_py() for batch in batches for state in batch.column("state"))
    if (first := next(states, None)) is not None:
        yield _state_row(merge_states(chain([first], states)))


def _state_row(state: bytes) -> Any:
    import pyarrow as pa

    return pa.record_batch({"parent": [_partition_number() // _FAN_IN], "state": [state]})


def _partition_number() -> int:
    return int(require("pyspark", "spark").TaskContext.get().partitionId())

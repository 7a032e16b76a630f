"""`evaluate` on a Dask cluster. Needs the `dask` extra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from pymetrics._io.columns import Wanted, locate
from pymetrics._io.stores.finding import as_paths, find_files
from pymetrics._io.stores.input_file import InputFile
from pymetrics._jobs.patterns import completed
from pymetrics._jobs.report import Report
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    from dask.delayed import Delayed

    from pymetrics._io.schema import Schema
    from pymetrics._jobs.engine.local import Progress
    from pymetrics._jobs.engine.scan import Pass, Plan

__all__ = ["evaluate"]

_FAN_IN = 4  # a merging task holds this many states at once


def evaluate(source: Any, **options: Any) -> Report:
    """`pymetrics.evaluate` on the current Dask client: the same options, and the same counts.

    `source` is a Dask DataFrame, or files that this process and the workers see at the same paths
    or URLs.
    Each task counts its share, and the counts merge in a tree; only the total comes back.
    Without a client, Dask's default scheduler runs the job.
    """
    require("dask", "dask")
    require("pyarrow", "dask")
    from pymetrics._io.inputs import Input

    if options.get("choose_on") is source:
        options["choose_on"] = None
    if (paths := as_paths(source)) is not None:
        return _evaluate(paths, make_job(**completed(options, Input(paths).schemas)))
    return _evaluate(source, make_job(**completed(options, partial(_schemas, source))))


def _schemas(frame: Any, wanted: Wanted) -> Iterator[Schema]:
    """Only its values tell what a column of objects holds, so then a partition is computed."""
    from pymetrics._io import tables

    if not hasattr(frame, "to_delayed") or not hasattr(frame, "columns"):
        return
    partitions = frame.to_delayed() if (frame.dtypes == "object").any() else ()
    starts = (partition.head(tables.TELLING_VALUES).compute() for partition in partitions)
    yield tables.schema(next(filter(len, starts), frame._meta), wanted)


def _evaluate(source: Any, job: JobSpec) -> Report:
    from pymetrics._jobs.engine.distributed import as_pass, count_partition
    from pymetrics._jobs.engine.passes import count_table
    from pymetrics._jobs.engine.settling import with_choose_on_counted

    job = with_choose_on_counted(job, source, "to_delayed", _evaluate)
    dask, paths = require("dask", "dask"), as_paths(source)
    if paths is not None:
        return _evaluate_files(find_files(paths), job)
    if not (hasattr(source, "to_delayed") and hasattr(source, "columns")):
        raise TypeError(f"source must be files or a Dask DataFrame, not {type(source).__name__}")

    columns = list(source.columns)
    index = [] if source.index.name in [None, *columns] else [source.index.name]
    needed = locate(
        "the table", task_of(job).columns.names, list(map(str, columns + index))
    ).positions
    narrow = source[[name for at, name in enumerate(columns) if at in needed]]

    def read(plan: Plan) -> Pass:
        settings = _whole(plan)
        states = [
            dask.delayed(count_partition)(partition, settings, number)
            for number, partition in enumerate(narrow.to_delayed())
        ]
        return as_pass(_merged(states, plan).compute())

    return Report._of(count_table(job, read))


def _evaluate_files(
    files: Sequence[InputFile], job: JobSpec, progress: Progress | None = None
) -> Report:
    dask, distributed = require("dask", "dask"), require("distributed", "dask")
    from pymetrics._jobs.engine.distributed import as_pass, count_shares, plan_tasks
    from pymetrics._jobs.engine.passes import count_files

    try:
        client = distributed.get_client()
    except ValueError:
        client = None
    threads = sum(client.nthreads().values()) if client else 0
    tasks = plan_tasks(files, task_of(job).columns, max(threads, os.cpu_count() or 1))

    def read(plan: Plan) -> Pass:
        settings = _whole(plan)
        counted = [dask.delayed(count_shares)(_whole(shares), settings) for shares in tasks]
        total = _merged([result[0] for result in counted], plan)
        if client is None or progress is None:
            return as_pass(total.compute())

        state, *row_counts = client.compute([total, *(result[1] for result in counted)])
        sizes = {
            future.key: sum(share.file.size / share.parts for share in shares)
            for future, shares in zip(row_counts, tasks, strict=True)
        }
        for future, rows in distributed.as_completed(row_counts, with_results=True):
            progress(rows, sizes[future.key])
        return as_pass(state.result())

    return Report._of(count_files(job, files, read))


def _whole(argument: object) -> Delayed:
    """An argument that Dask hands on as it is, without searching it for tasks."""
    return require("dask", "dask").delayed(argument, traverse=False)


def _shuffled(sent: list[Delayed], plan: Plan) -> list[Delayed]:
    """The states of tasks that each get all the rows of some queries."""
    by_shard = (
        require("dask.bag", "dask").from_delayed(sent).groupby(itemgetter(0), shuffle="tasks")
    )
    count, settings = require("dask", "dask").delayed(_count_shards), _whole(plan)
    return [count(shards, settings) for shards in by_shard.to_delayed(optimize_graph=False)]


def _count_shards(shards: Iterable[tuple[int, list[tuple[int, bytes]]]], plan: Plan) -> bytes:
    from pymetrics._jobs.engine.distributed import count_shards

    return count_shards((part for _, sent in shards for _, part in sent), plan)


def _merged(states: list[Delayed], plan: Plan) -> Delayed:
    from pymetrics._jobs.engine.distributed import merge_states

    if plan.holds_rows:
        states = _shuffled(states, plan)
    merge = require("dask", "dask").delayed(merge_states)
    while len(states) > 1:
        groups = [states[start : start + _FAN_IN] for start in range(0, len(states), _FAN_IN)]
        states = [merge(group) if len(group) > 1 else group[0] for group in groups]
    return states[0]

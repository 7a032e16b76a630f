"""What Dask and Spark tasks do. Each is a pure function, so a retried task counts once.

What they count travels as bytes, whose size a scheduler can see. Those are pickles, which go only
between the tasks of one job.
"""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pymetrics._io import files
from pymetrics._io.chunk import numbered
from pymetrics._io.columns import Wanted
from pymetrics._io.stores.input_file import InputFile
from pymetrics._jobs.engine.local import read_pieces, read_table
from pymetrics._jobs.engine.scan import Pass, Plan
from pymetrics._jobs.tasks.base import Held

# A task's state can be as large as a few million rows, so tasks should be much larger than that.
_MOST_TASK_BYTES = 1 << 30
_LEAST_SHARE_BYTES = 16 << 20
_TASKS_PER_THREAD = 2
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # an id's shard is the top byte of its product with this

# A state; or if the task holds rows, parts that the engine must bring together by their shard.
Sent = bytes | list[tuple[int, bytes]]


class Share(NamedTuple):
    """Part `part` of `parts` of a file."""

    file: InputFile
    part: int
    parts: int
    number: int = 0  # of the file among the job's


def plan_tasks(inputs: Sequence[InputFile], wanted: Wanted, threads: int) -> list[list[Share]]:
    """Split large Parquet files and gather small files, into tasks of about equal size."""
    total = sum(file.size for file in inputs)
    target = min(total / (_TASKS_PER_THREAD * threads), _MOST_TASK_BYTES)
    tasks: list[list[Share]] = []
    room = 0.0
    for number, file in enumerate(inputs):
        parts = int(file.size // max(target, _LEAST_SHARE_BYTES))
        parts = parts if parts > 1 and files.can_split(file, wanted) else 1
        for part in range(parts):
            if room <= 0:
                tasks.append([])
                room = target
            tasks[-1].append(Share(file, part, parts, number))
            room -= file.size / parts
    return tasks


def _sent(counted: Pass) -> Sent:
    if not Plan(counted.job).holds_rows:
        return pickle.dumps(counted)
    parts: dict[int, list[Held]] = defaultdict(list)
    while counted.held:
        held = counted.held.pop()
        shards = (held.ids.view(np.uint64) * _SPREAD >> np.uint64(56)).astype(np.uint8)
        by_shard = np.split(shards.argsort(kind="stable"), np.bincount(shards).cumsum()[:-1])
        for shard, rows in enumerate(by_shard):
            if len(rows):
                parts[shard].append(held.take(rows))
    rest = min(parts, default=0), pickle.dumps(counted)  # with what it has seen and skipped
    return [rest, *((shard, pickle.dumps(parts.pop(shard))) for shard in list(parts))]


def count_shards(sent: Iterable[bytes], plan: Plan) -> bytes:
    """From all that any task has sent for some of the shards."""
    total = Pass(plan)
    for part in map(pickle.loads, sent):
        total.merge(part) if isinstance(part, Pass) else total.held.extend(part)
    total.finish()
    return pickle.dumps(total)


def count_shares(shares: Sequence[Share], plan: Plan) -> tuple[Sent, int]:
    """The state, and the rows in it."""
    wanted = plan.columns
    pieces = (
        partial(numbered, piece, number)
        for file, part, parts, number in shares
        for piece in files.pieces(file, wanted)[part::parts]
    )
    counted = read_pieces(pieces, plan)
    return _sent(counted), counted.rows


def count_partition(table: object, plan: Plan, number: int | None) -> Sent:
    origin = "partition of unknown number" if number is None else f"partition {number}"
    return _sent(read_table(table, plan, origin, number or 0))


def as_pass(state: bytes) -> Pass:
    counted: Pass = pickle.loads(state)
    return counted


def merge_states(states: Iterable[bytes]) -> bytes:
    passes = map(as_pass, states)
    total = next(passes)
    for counted in passes:
        total.merge(counted)
    return pickle.dumps(total)

"""What Dask and Spark tasks do. Each is a pure function, so a retried task counts once.

Reports travel between tasks in their saved form, whose size a scheduler can see.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pymetrics._counters.state import from_bytes
from pymetrics._jobs.job import Job
from pymetrics._jobs.reading import files
from pymetrics._jobs.reading.finding import InputFile
from pymetrics._jobs.report import Report
from pymetrics._jobs.running import count_pieces, count_table

# A task's state can be as large as a few million rows, so tasks should be much larger than that.
_MOST_TASK_BYTES = 1 << 30
_LEAST_SHARE_BYTES = 16 << 20
_TASKS_PER_THREAD = 2


class Share(NamedTuple):
    """Part `part` of `parts` of a file."""

    file: InputFile
    part: int
    parts: int


def plan_tasks(found: Sequence[InputFile], threads: int) -> list[list[Share]]:
    """Split large Parquet files and gather small files, into tasks of about equal size."""
    total = sum(file.size for file in found)
    target = min(total / (_TASKS_PER_THREAD * threads), _MOST_TASK_BYTES)
    tasks: list[list[Share]] = []
    room = 0.0
    for file in found:
        parts = int(file.size // max(target, _LEAST_SHARE_BYTES))
        parts = parts if parts > 1 and files.can_split(file) else 1
        for part in range(parts):
            if room <= 0:
                tasks.append([])
                room = target
            tasks[-1].append(Share(file, part, parts))
            room -= file.size / parts
    return tasks


def count_shares(shares: Sequence[Share], job: Job) -> tuple[bytes, int]:
    """The state, and the rows in it."""
    pieces = (
        piece for file, part, parts in shares for piece in files.pieces(file, job)[part::parts]
    )
    report = Report._of(job, count_pieces(pieces, job))
    return report.to_bytes(), report.rows


def count_partition(table: Any, job: Job, number: int) -> bytes:
    return Report._of(job, count_table(table, job, f"partition {number}")).to_bytes()


def merge_states(states: Iterable[bytes]) -> bytes:
    reports = map(from_bytes, states)
    total: Report = next(reports)
    for report in reports:
        total.merge(report)
    return total.to_bytes()

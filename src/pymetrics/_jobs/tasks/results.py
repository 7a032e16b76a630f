"""A model's results, for one run of slices after the other. Every output is made from these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Position, Task
from pymetrics._jobs.tasks.measuring import THRESHOLD
from pymetrics._results.metrics import Metric
from pymetrics._stats.jackknife import Measurement

# At once. The replicates of all slices together could fill the memory.
_MOST_SLICES, _MOST_VALUES = 1024, 1 << 15


def slices_at_once(task: Task, state: JobState) -> int:
    width = max(len(task.positions(state, model)) for model in state.job.models)
    return max(min(_MOST_SLICES, _MOST_VALUES // max(width, 1)), 1)


def runs(
    task: Task,
    state: JobState,
    model: str,
    slicing: Slicing,
    keys: Sequence[str] | None = None,
    at_once: int | None = None,
) -> Iterator[Slices]:
    """By default of all slices, in the table's order."""
    keys = state.keys(slicing) if keys is None else keys
    size = at_once or slices_at_once(task, state)
    for first in range(0, len(keys), size):
        make = partial(Slices, state, model, slicing, some := tuple(keys[first : first + size]))
        # A page asks for the same results several times.
        yield state.remember(("run", model, slicing, some), make) if len(keys) <= size else make()


def summary(
    task: Task, slices: Slices, metric: Metric, classes: Sequence[str] | None = None
) -> tuple[Measurement, list[Position]]:
    """What is compared and checked, by slice and position: these classes, or the macro average."""
    measured = task.measure(slices, metric)
    assert measured is not None
    if not task.source(metric).by_position:
        return measured.at((slice(None), None)), [Position()]
    positions = task.positions(slices.state, slices.model)
    if classes is None:
        places = [
            place
            for place, position in enumerate(positions)
            if position.class_name is None and position.average in (None, "macro")
        ]
    else:
        by_name = {position.class_name: place for place, position in enumerate(positions)}
        places = [by_name[name] for name in classes]
    summarized = [positions[at] for at in places]
    if task.source(metric).counter != THRESHOLD:
        summarized = [position._replace(threshold=None) for position in summarized]
    return measured.at((slice(None), places)), summarized

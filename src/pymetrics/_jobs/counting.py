"""Feeding chunks to counters, with every complaint traced to its file, row and column."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._counters.refining import NO_CURVE, CellCurves, WideCells
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError
from pymetrics._jobs.counter_set import new_counters
from pymetrics._jobs.job import JobSpec, Slicing
from pymetrics._jobs.labels import LabelCensus, read_labels, why_refused
from pymetrics._jobs.reading import arrays
from pymetrics._jobs.reading.chunk import Chunk
from pymetrics._jobs.slices import MAX_SLICES, as_text, check_slice_count, key_part

Keys = tuple[NDArray[Any], list[str]]  # codes, and the slice keys that they index

_DENSE_COMBINATIONS = 1 << 22


class Plan(NamedTuple):
    """What a pass counts. The first has no `wide` cells; a later one, no whole curves."""

    job: JobSpec
    # By score and slicing: the number of each slice's curve, and the wide cells of those curves.
    wide: Mapping[tuple[str, Slicing], tuple[dict[str, int], WideCells]] = {}


class Pass:
    """The counters of one pass over some of the rows. It pickles, and merges with others."""

    def __init__(self, plan: Plan) -> None:
        self.job = job = plan.job
        self.counters = new_counters(dataclasses.replace(job, curves=False) if plan.wide else job)
        ignored = None if job.ignore_label is None else IGNORED
        self.cell_curves = {
            place: CellCurves(cells, ignored) for place, (_, cells) in plan.wide.items()
        }
        self._curve_numbers = {place: numbers for place, (numbers, _) in plan.wide.items()}
        self.label_census = LabelCensus()

    @property
    def rows(self) -> int:
        return int(next(iter(self.counters.values())).rows)

    def count(self, chunk: Chunk) -> None:
        """Several threads may call this at once. After an error the pass is of no use."""
        job = self.job
        numbers = {
            name: arrays.numbers(chunk.numbers[name], chunk.place, name, name in job.scores)
            for name in job.number_columns
        }
        labels = read_labels(chunk, job)
        self.label_census.add(chunk, labels, job)
        weights = None if job.weight is None else numbers[job.weight]
        keys = {name: _column_keys(chunk, name) for name in job.slice_columns}
        groups = {slicing: _groups(slicing, [keys[name] for name in slicing]) for slicing in job.by}

        for (score, slicing, curve), counter in self.counters.items():
            try:
                counter.update(
                    labels,
                    numbers[score],
                    weights,
                    **({"groups": groups[slicing]} if slicing else {}),
                )
            except BadValueError as fault:
                raise _traced(fault, chunk, job, score) from None
            if not curve:
                _check_slices(slicing, counter)
        for (score, slicing), cell_curves in self.cell_curves.items():
            curves = np.zeros(len(chunk), np.uint32)
            if slicing:
                wanted, slices = self._curve_numbers[score, slicing], groups[slicing]
                curves = slices.look_up(
                    [wanted.get(key, NO_CURVE) for key in slices.values], np.uint32
                )
            cell_curves.update(labels, numbers[score], weights, curves)

    def merge(self, other: Pass) -> None:
        for which, counter in self.counters.items():
            counter.merge(other.counters[which])
            if not which.curve:
                _check_slices(which.slicing, counter)
        for place, cell_curves in self.cell_curves.items():
            cell_curves.merge(other.cell_curves[place])
        self.label_census.merge(other.label_census)


def _check_slices(slicing: Slicing, counter: Any) -> None:
    # Keys without rows have groups too, so that number is only a quick upper bound.
    if slicing and counter._core.groups > MAX_SLICES:
        check_slice_count(slicing, int(np.count_nonzero(counter._rows_by_number())))


def _traced(fault: BadValueError, chunk: Chunk, job: JobSpec, score: str) -> ValueError:
    index = fault.index[0]
    if fault.argument == "labels":
        label = chunk.categories[job.label][index].as_py()
        return chunk.place.error(index, job.label, why_refused(label, job))
    column = score if fault.argument == "scores" else job.weight
    return chunk.place.error(index, column, f"{fault.argument} {fault.need}, but got {fault.value}")


def _column_keys(chunk: Chunk, name: str) -> Keys:
    codes, values = arrays.categories(chunk.categories[name], chunk.place, name)
    check_slice_count([name], len(values))
    try:
        return codes, [key_part(as_text(value)) for value in values]
    except UnicodeDecodeError:
        where = f"{chunk.place.origin}, column {name!r}"
        raise ValueError(f"{where}: it holds bytes that are not UTF-8 text") from None


def _groups(slicing: Slicing, columns: Sequence[Keys]) -> Categories:
    codes, keys = columns[0]
    for more_codes, more_keys in columns[1:]:
        width, combinations = len(more_keys), len(keys) * len(more_keys)
        paired = np.multiply(codes, width, dtype=np.intp, casting="unsafe")
        np.add(paired, more_codes, out=paired, dtype=np.intp, casting="unsafe")
        if combinations <= _DENSE_COMBINATIONS:
            occurs = np.zeros(combinations, bool)
            occurs[paired] = True
            present = np.flatnonzero(occurs)
            codes = (occurs.cumsum(dtype=np.int32) - 1).take(paired)
        else:
            present, codes = np.unique(paired, return_inverse=True)
        check_slice_count(slicing, len(present))
        keys = [f"{keys[pair // width]},{more_keys[pair % width]}" for pair in present.tolist()]
    return Categories(codes, keys)

"""Feeding batches to a tally, with every complaint traced to its file, row and column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import BadValueError
from pymetrics._jobs.job import Job, Slicing
from pymetrics._jobs.labels import read_labels, why_refused
from pymetrics._jobs.reading import arrays
from pymetrics._jobs.reading.batch import Batch
from pymetrics._jobs.slices import MAX_SLICES, as_text, check_slice_count, key_part
from pymetrics._jobs.tally import Tally

Keys = tuple[NDArray[Any], list[str]]  # codes, and the slice keys that they index

_DENSE_COMBINATIONS = 1 << 22


def count_batch(batch: Batch, job: Job, tally: Tally) -> None:
    """Several threads may call this at once. After an error the tally is of no use."""
    numbers = {
        name: arrays.numbers(batch.numbers[name], batch.place, name) for name in job.number_columns
    }
    labels = read_labels(batch, job)
    weights = None if job.weight is None else numbers[job.weight]
    keys = {name: _column_keys(batch, name) for name in job.slice_columns}
    groups = {slicing: _groups(slicing, [keys[name] for name in slicing]) for slicing in job.by}

    for (score, slicing, curve), counter in tally.items():
        try:
            if slicing:
                counter.update(labels, numbers[score], weights, groups=groups[slicing])
            else:
                counter.update(labels, numbers[score], weights)
        except BadValueError as fault:
            raise _traced(fault, batch, job, score) from None
        # Asking a curve for its groups would make it sort the rows that it is saving up.
        if slicing and not curve and counter.rows > MAX_SLICES:
            check_slice_count(slicing, len(counter.rows_by_group()))


def _traced(fault: BadValueError, batch: Batch, job: Job, score: str) -> ValueError:
    index = fault.index[0]
    if fault.argument == "labels":
        label = batch.categories[job.label][index].as_py()
        return batch.place.error(index, job.label, why_refused(label, job))
    column = score if fault.argument == "scores" else job.weight
    return batch.place.error(index, column, f"{fault.argument} {fault.need}, but got {fault.value}")


def _column_keys(batch: Batch, name: str) -> Keys:
    codes, values = arrays.categories(batch.categories[name], batch.place, name)
    check_slice_count([name], len(values))
    try:
        return codes, [key_part(as_text(value)) for value in values]
    except UnicodeDecodeError:
        where = f"{batch.place.origin}, column {name!r}"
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

"""A chunk's rows, checked and held until all rows of their queries have been read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.faults import BadValueError
from pymetrics._inputs.queries import (
    NOT_RETRIEVED,
    refuse_bad_grades,
    refuse_bad_scores,
    refuse_bad_weights,
)
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.columns import IF_MISSING
from pymetrics._io.missing import missing_rows
from pymetrics._jobs.slicing.grouping import column_keys
from pymetrics._jobs.slicing.units import units_of_rows
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.ranking.ids import read_ids

Role = tuple[str, str]  # "grade", "score", "weight", "unit" or "slice", and the column's name


@dataclass
class Items:
    ids: Array  # of each row's query
    columns: dict[Role, Array]
    unpaired: dict[str, Array]  # as in `Chunk`
    keys: dict[str, list[str]]  # that the codes of each slice column stand for
    place: Place
    first_row: int
    shown: list[pa.Array]  # for examples: the query, and further columns

    def take(self, rows: Array) -> Items:
        """For another machine, and so with nothing that the other rows need."""
        columns, keys = {role: column[rows] for role, column in self.columns.items()}, {}
        for name, known in self.keys.items():
            used, codes = np.unique(columns["slice", name], return_inverse=True)
            keys[name], columns["slice", name] = [known[at] for at in used], codes.astype(np.uint32)
        place = self.place.portable(rows)
        unpaired = {name: column[rows] for name, column in self.unpaired.items()}
        shown = [arrays.without_dictionary(column.take(rows)) for column in self.shown]
        return Items(self.ids[rows], columns, unpaired, keys, place, self.first_row, shown)


def items_of(chunk: Chunk, job: JobSpec) -> tuple[Items, Array | None]:
    """With all that a query's rows share, and their weights."""
    assert job.query is not None
    columns, keys, weights = {}, {}, None
    if (name := job.weight) is not None:
        columns["weight", name] = weights = _where_paired(chunk, name, _weights, 1)
    if (name := job.unit) is not None:
        columns["unit", name] = _where_paired(chunk, name, _units, 0)
    for name in job.slice_columns:
        columns["slice", name], keys[name] = column_keys(chunk, name, job)
    if_missing = "the query is missing; fill it in or remove the row"
    ids = read_ids(chunk.categories[job.query], chunk.place, job.query, if_missing)
    names = dict.fromkeys([job.query, *job.show]) if job.examples else ()
    place, shown = chunk.place.compact(), [chunk.categories[name] for name in names]
    return Items(ids, columns, chunk.unpaired, keys, place, chunk.first_row, shown), weights


def ranked_items(chunk: Chunk, job: JobSpec) -> Items:
    items, weights = items_of(chunk, job)
    columns, counted = items.columns, None if weights is None else weights != 0
    columns["grade", job.label] = grades = _where_paired(chunk, job.label, _grades, 0)
    with _traced(chunk, job.label):
        refuse_bad_grades(grades, counted)
    for model in job.models:
        read, lacking = partial(_scores, ascending=job.ascending), None
        if job.skip_missing:  # leaving out what a model did not find would flatter it
            lacking = missing_rows(chunk.numbers[model])
        scores = columns["score", model] = _where_paired(chunk, model, read, NOT_RETRIEVED, lacking)
        with _traced(chunk, model):
            refuse_bad_scores(scores, counted)
    return items


@contextmanager
def _traced(chunk: Chunk, name: str) -> Iterator[None]:
    try:
        yield
    except BadValueError as fault:
        cause = f"{fault.argument} {fault.need}, but got {fault.value}"
        if str(fault.value) == "nan":
            cause += f"; {IF_MISSING}"
        raise chunk.place.error(fault.index[0], name, cause) from None


def _where_paired(
    chunk: Chunk,
    name: str,
    read: Callable[[Chunk, str], Array],
    filler: float,
    lacking: Array | None = None,
) -> Array:
    if not (absent := [mask for mask in (chunk.unpaired.get(name), lacking) if mask is not None]):
        return read(chunk, name)
    rows = np.flatnonzero(~np.any(absent, axis=0))
    numbers, categories = (
        {name: kind[name]} if name in kind else {} for kind in (chunk.numbers, chunk.categories)
    )
    present = Chunk(chunk.place, numbers, categories).take(rows)
    paired = read(present, name) if len(rows) else np.zeros(0, np.int8)
    values = np.full(len(chunk), filler, np.promote_types(paired.dtype, np.min_scalar_type(filler)))
    values[rows] = paired
    return values


def _grades(chunk: Chunk, name: str) -> Array:
    """Published judgments mark junk and unjudged items with negative ones."""
    grades = arrays.grades(chunk.numbers[name], chunk.place, name)
    return np.maximum(grades, 0) if (grades < 0).any() else grades


def _scores(chunk: Chunk, name: str, ascending: bool) -> Array:
    scores = arrays.numbers(chunk.numbers[name], chunk.place, name)
    if scores.dtype.kind != "f":  # now, since beside floats a long integer would be rounded
        with _traced(chunk, name):
            refuse_bad_scores(scores)
    if not ascending:
        return scores
    return np.where(np.isinf(scores), NOT_RETRIEVED, np.negative(scores, dtype=np.float64))


def _weights(chunk: Chunk, name: str) -> Array:
    weights = arrays.numbers(chunk.numbers[name], chunk.place, name, exact=False)
    with _traced(chunk, name):
        refuse_bad_weights(weights)
    return weights


def _units(chunk: Chunk, name: str) -> Array:
    return units_of_rows(chunk.categories[name], chunk.place, name)

"""The table of a job of classes: a row for each model, slice and class, then for each average."""

from __future__ import annotations

from itertools import product

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pymetrics._counts.rates import Floats, ratio
from pymetrics._jobs.contents import COARSE_REMEDY, Contents, Part
from pymetrics._jobs.output.table_rows import (
    AREA_COLUMNS,
    NAME_COLUMNS,
    RATE_COLUMNS,
    WITHHELD,
    TableRows,
    areas_of,
)

AVERAGES = ("macro", "weighted")
_WITH_BOUNDS = [name + end for name in AREA_COLUMNS for end in ("", "_low", "_high")]


def class_table(contents: Contents) -> pa.Table:
    job, rows, names = contents.job, TableRows(), contents.class_order.names
    for model, slicing in product(job.models, [(), *job.by]):
        for key in contents.keys(slicing):
            part = Part(model, slicing, key)
            confusion = contents.confusion(part)
            support = confusion.support
            columns = {"support": np.append(support, [support.sum()] * len(AVERAGES))}
            for name in RATE_COLUMNS:
                rate = getattr(confusion, name)
                columns[name] = np.append(rate(), list(map(rate, AVERAGES)))
            areas = _areas(contents, part, support) if job.class_scores else {}
            withheld = job.has_curves(model) and any(
                areas[f"{n} is null"].any() for n in AREA_COLUMNS
            )
            size, accuracy = contents.rows_by_key(slicing)[key], {"accuracy": confusion.accuracy()}
            rows.add(
                part, size, columns | areas, accuracy, [f"{WITHHELD}; {COARSE_REMEDY}"] * withheld
            )

    found = rows.columns()
    within = np.arange(len(found["support"])) % (len(names) + len(AVERAGES))
    table = {name: found[name] for name in NAME_COLUMNS}
    table["class"] = pa.array([*names, *[None] * len(AVERAGES)], pa.string()).take(within)
    table["average"] = pa.array([*[None] * len(names), *AVERAGES], pa.string()).take(within)
    table |= {name: found[name] for name in ("support", *RATE_COLUMNS, "accuracy")}
    for name in _WITH_BOUNDS if job.class_scores else ():
        table[name] = pa.array(found[name], mask=found[f"{name} is null"])
    return rows.table(table)


def _areas(contents: Contents, part: Part, support: Floats) -> dict[str, NDArray[np.generic]]:
    """Of each class against the rest. An average leaves out the undefined ones."""
    size = len(support) + len(AVERAGES)
    values = np.full((len(_WITH_BOUNDS), size), np.nan)
    is_null = np.full(values.shape, not contents.job.has_curves(part.score))
    for column in range(contents.columns(part.score)):
        areas = list(areas_of(contents.curve(part._replace(column=column)), True).values())
        place = contents.class_order.place(column)
        values[:, place], is_null[:, place] = np.array(areas, float), [a is None for a in areas]
    of_classes = values[:, : len(support)]
    for place, weights in enumerate([np.ones(len(support)), support], len(support)):
        weights = np.where(np.isnan(of_classes), 0, weights)
        values[:, place] = ratio((np.nan_to_num(of_classes) * weights).sum(1), weights.sum(1))
        is_null[:, place] = is_null.any(axis=1)
    nulls = [f"{name} is null" for name in _WITH_BOUNDS]
    return dict(zip([*_WITH_BOUNDS, *nulls], [*values, *is_null], strict=True))

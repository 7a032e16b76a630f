"""The table of a job of classes: a row for each model, slice and class, then for each average."""

from __future__ import annotations

from itertools import compress, product

import pyarrow as pa

from pymetrics._jobs.contents import COARSE_REMEDY, Contents
from pymetrics._jobs.measuring import AREA_COLUMNS, AVERAGES, RATE_COLUMNS, measured
from pymetrics._jobs.output.table_rows import WITHHELD, TableRows, figure_columns, interval_columns


def class_table(contents: Contents) -> pa.Table:
    job, rows, classes = contents.job, TableRows(contents), contents.class_order.names
    names = (*RATE_COLUMNS, "accuracy", *(AREA_COLUMNS if job.class_scores else ()))
    kinds = {
        "class": pa.array([*classes, *[None] * len(AVERAGES)], pa.string()),
        "average": pa.array([*[None] * len(classes), *AVERAGES], pa.string()),
    }
    for model, slicing in product(job.models, [(), *job.by]):
        for figures in measured(contents, model, slicing, contents.keys(slicing)):
            columns = kinds | {"support": figures.support}
            columns |= figure_columns(figures, names) | interval_columns(figures, names)
            rows.add(figures.parts, len(classes) + len(AVERAGES), columns)
            if job.has_curves(model):
                withheld = (
                    figures.is_null(AREA_COLUMNS[0]) | figures.is_null(AREA_COLUMNS[1])
                ).any(axis=1)
                rows.remark(f"{WITHHELD}; {COARSE_REMEDY}", compress(figures.parts, withheld))
    return rows.table()

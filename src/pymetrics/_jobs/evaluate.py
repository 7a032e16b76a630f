"""`evaluate`: a whole job in one call."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pymetrics._counters.refining import DEFAULT_POINTS
from pymetrics._jobs.job import By, JobSpec, Label, make_job
from pymetrics._jobs.reading.finding import InputFile, as_paths, find_files
from pymetrics._jobs.report import Report
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pymetrics._jobs.running import Progress


def evaluate(
    source: Any,
    *,
    label: str,
    scores: str | Sequence[str],
    weight: str | None = None,
    by: By = None,
    thresholds: ArrayLike = (0.5,),
    curves: bool = True,
    max_points: int | None = DEFAULT_POINTS,
    inclusive: bool = False,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
) -> Report:
    """Count files or a table of any size, in chunks, for each score, slice and threshold.

    `source` is a file, folder, glob or list of them (Parquet, Arrow IPC or CSV, also compressed or
    hive-partitioned), or a table that exports an Arrow stream, as pandas, Polars and DuckDB do.
    `label`, `scores` and `weight` name columns. Each entry of `by` is a column to slice by, or a
    tuple of columns to slice by together.

    With `curves`, every score and slice also gets a curve of at most `max_points` points (`None`:
    exact), from which the areas come. By default, the source is read again if the scores cluster
    too tightly for those to be right. The other options are those of `ThresholdCounter`.

    A bad value stops the job with its file, row and column. Needs the `files` extra.

    >>> import pyarrow as pa
    >>> import pymetrics as pm
    >>> rows = pa.table({"y": [0, 1, 0, 1], "p": [0.1, 0.4, 0.6, 0.9], "city": list("AABB")})
    >>> report = pm.evaluate(rows, label="y", scores="p", by=["city"])
    >>> report.curve("p").roc_auc()
    0.75
    >>> report.counts("p", {"city": "B"}).precision()
    array([0.5])
    """
    require("pyarrow", "files")
    from pymetrics._jobs.passes import count_table
    from pymetrics._jobs.reading.tables import is_read_once
    from pymetrics._jobs.running import read_table

    job = make_job(
        label=label,
        scores=scores,
        weight=weight,
        by=by,
        thresholds=thresholds,
        curves=curves,
        max_points=max_points,
        inclusive=inclusive,
        positive_label=positive_label,
        ignore_label=ignore_label,
    )
    paths = as_paths(source)
    if paths is None:
        return Report._of(count_table(job, partial(read_table, source), is_read_once(source)))
    return evaluate_files(find_files(paths), job)


def evaluate_files(
    found: Sequence[InputFile], job: JobSpec, progress: Progress | None = None
) -> Report:
    from pymetrics._jobs.passes import count_files
    from pymetrics._jobs.running import read_files

    return Report._of(count_files(job, found, partial(read_files, found, progress=progress)))

"""What `pymetrics evaluate` and `pymetrics merge` do."""

from __future__ import annotations

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

import pymetrics as pm
from pymetrics._jobs.cli.progress import progress_bar
from pymetrics._jobs.evaluate import evaluate_files
from pymetrics._jobs.job import make_job
from pymetrics._jobs.output import files, formats
from pymetrics._jobs.output.escaping import printable
from pymetrics._jobs.output.table import check_min_precision
from pymetrics._jobs.output.terminal import print_table
from pymetrics._jobs.reading.finding import find_files
from pymetrics._jobs.report import Report
from pymetrics._runtime.extras import require


def run(options: Namespace) -> None:
    check_min_precision(options.min_precision)
    if options.out is not None:
        files.checked_suffix(options.out)
        _refuse_overwriting(options.out, [options.save] if options.save else [], "--save")
    for path in _outputs(options):
        files.check_writable(path)
    report = _evaluate(options) if options.command == "evaluate" else _merge(options)

    # The state first: from it, the rest can be made again without reading the data.
    if options.save is not None:
        report.save(options.save)
    table = report.table(options.min_precision)
    if options.out is not None:
        files.write(report, table, options.out, options.min_precision)
    if options.format == "json":
        formats.write_json(table, sys.stdout.buffer)
    elif options.format == "csv" and sys.stdout.isatty():
        formats.write_csv(table, text := io.BytesIO())
        print(*map(printable, text.getvalue().decode().split("\n")), sep="\n", end="")
    elif options.format == "csv":
        formats.write_csv(table, sys.stdout.buffer)
    else:
        print_table(table, len(report._job.thresholds), sys.stdout)
    sys.stdout.flush()


def _evaluate(options: Namespace) -> Report:
    job = make_job(
        label=options.label,
        scores=options.score,
        weight=options.weight,
        by=options.by,
        thresholds=options.thresholds or [0.5],
        curves=not options.no_curves,
        max_points=None if options.exact else options.max_points,
        inclusive=options.inclusive,
        positive_label=options.positive_label,
        ignore_label=options.ignore_label,
    )
    found = find_files(options.files)
    for path in _outputs(options):
        _refuse_overwriting(path, [file.path for file in found], "an input")
    with progress_bar(sum(file.size for file in found)) as progress:
        if options.scheduler is None:
            return evaluate_files(found, job, progress)
        distributed = require("distributed", "dask")
        from pymetrics.dask import _evaluate_files

        with distributed.Client(options.scheduler):
            try:
                return _evaluate_files(found, job, progress)
            except distributed.KilledWorker as error:
                raise OSError(f"workers keep dying, perhaps for lack of memory: {error}") from error


def _merge(options: Namespace) -> Report:
    if options.out is not None:
        _refuse_overwriting(options.out, options.states, "an input")
    paths = [os.path.realpath(path) for path in options.states]
    total: Report | None = None
    for index, path in enumerate(options.states):
        if paths[index] in paths[:index]:
            raise ValueError(f"{path}: this state is given twice")
        report = pm.load(path)
        if not isinstance(report, Report):
            raise ValueError(f"{path}: this holds a {type(report).__name__}, not a report")
        for output in _outputs(options):
            _refuse_overwriting(output, report.files, f"a file that {path} was counted from")
        total = total or report.empty()
        try:
            total.merge(report)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    assert total is not None
    return total


def _outputs(options: Namespace) -> list[str]:
    return [path for path in (options.save, options.out) if path is not None]


def _refuse_overwriting(output: str, others: Sequence[str], role: str) -> None:
    if os.path.realpath(output) in map(os.path.realpath, others):
        raise ValueError(f"{output}: cannot write, since this is also {role}")

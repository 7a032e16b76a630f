"""Writing a report to a file, in the format that its suffix names."""

from __future__ import annotations

import os
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq

from pymetrics._jobs.output.formats import write_csv, write_json
from pymetrics._jobs.output.page import make_page
from pymetrics._jobs.reading.finding import Path
from pymetrics._jobs.report import Report
from pymetrics._runtime.atomic import atomic_write

_TABLE_WRITERS = {".csv": write_csv, ".json": write_json, ".parquet": pq.write_table}


def write(report: Report, table: pa.Table, path: Path, min_precision: float | None) -> None:
    suffix = checked_suffix(path)
    if os.path.realpath(path) in report.files:
        raise ValueError(f"{os.fspath(path)}: the report was counted from this file; name another")
    with atomic_write(path) as stream:
        if suffix == ".html":
            stream.write(make_page(report, table, min_precision).encode())
        else:
            _TABLE_WRITERS[suffix](table, stream)


def checked_suffix(path: Path) -> str:
    suffix = os.path.splitext(path)[1].lower()
    if suffix != ".html" and suffix not in _TABLE_WRITERS:
        raise ValueError(f"{os.fspath(path)}: the name must end in .html, .csv, .json or .parquet")
    return suffix


def check_writable(path: str) -> None:
    """Fail now, rather than when a long job has nowhere to put its result."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise IsADirectoryError(f"{path}: cannot write, since this is a folder")
    if os.path.exists(path):
        if not os.access(path, os.W_OK):
            raise PermissionError(f"{path}: cannot write, since the file is read-only")
        if not os.path.isfile(path):
            return
    try:
        folder, name = os.path.split(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=folder, prefix=".pymetrics-") as trial:
            open(os.path.join(trial, name), "x").close()
    except OSError as error:
        raise type(error)(f"{path}: cannot write there ({error.strerror})") from None

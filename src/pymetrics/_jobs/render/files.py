"""The table as CSV, JSON and Parquet, and a report as the file that a suffix names."""

from __future__ import annotations

import json
import math
import os
import re
from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pymetrics._jobs.analysis.results import JobResults
from pymetrics._jobs.analysis.rows import NAME_COLUMNS
from pymetrics._jobs.document import markdown
from pymetrics._jobs.render import page
from pymetrics._jobs.render.digest import digest
from pymetrics._runtime.atomic import Path, atomic_write, draft_beside, refuse_replacing

# A spreadsheet runs such text as a formula, quoted or not. A leading apostrophe stops that, and
# text that has one of its own gets a second, so that a program can undo this.
_FORMULA = r"^(['\t\r\n]|\s*[=+\-@＝＋－＠])"  # noqa: RUF001
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def write_csv(table: pa.Table, stream: BinaryIO) -> None:
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.type == pa.string():
            risky = pc.and_not(
                pc.match_substring_regex(column, _FORMULA),
                pc.match_substring_regex(column, _NEGATIVE_NUMBER),
            )
            column = pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
        elif column.type == pa.float64():
            column = pc.if_else(pc.is_nan(column), None, column)
        columns[name] = column
    pyarrow.csv.write_csv(pa.table(columns), stream)


def write_json(table: pa.Table, stream: BinaryIO) -> None:
    opening = "["
    for records in table.to_batches(10_000):
        for row in records.to_pylist():
            line = json.dumps({name: _json_value(value) for name, value in row.items()})
            stream.write(f"{opening}\n{line}".encode())
            opening = ","
    stream.write(b"\n]\n")


def _json_value(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _write_parquet(table: pa.Table, file: BinaryIO) -> None:
    from pyarrow import parquet  # which is slow to import

    parquet.write_table(table, file)


_TABLE_WRITERS = {".csv": write_csv, ".json": write_json, ".parquet": _write_parquet}
_OWN_TEXT = re.compile(
    b"|".join(
        [
            re.escape(page.OPENING.encode()),
            re.escape(markdown.OPENING.encode()),
            ",".join(f'"{name}"' for name in NAME_COLUMNS).encode(),
            rb'\[\n\{"score": ".*", "slice_by": "", "slice_value": "", "rows": ',
        ]
    )
)


def write(results: JobResults, path: Path) -> None:
    with atomic_write(path) as stream:
        if _suffix(path) == ".html":
            from pymetrics._jobs.render.page.render import make_page  # which only a page needs

            stream.write(make_page(results).encode())
        elif is_for_people(path):
            stream.write(markdown.as_markdown(digest(results)).encode())
        else:
            _TABLE_WRITERS[_suffix(path)](results.main, stream)


def is_for_people(path: Path) -> bool:
    return _suffix(path) in (".html", ".md")


def _suffix(path: Path) -> str:
    return os.path.splitext(path)[1].lower()


def holds_notes(path: Path) -> bool:
    return _suffix(path) in (".html", ".md", ".parquet")


def check_output_path(path: Path, force: bool) -> None:
    if _suffix(path) not in (".html", ".md", *_TABLE_WRITERS):
        raise ValueError(
            f"{os.fspath(path)}: the name must end in .html, .md, .csv, .json or .parquet"
        )
    if not force:
        refuse_replacing(path, _is_own_output, "a page or table that pymetrics wrote")


def _is_own_output(file: BinaryIO) -> bool:
    if _OWN_TEXT.match(file.read(1 << 16)):
        return True
    from pyarrow import parquet

    with suppress(pa.ArrowException, OSError):
        return tuple(parquet.read_schema(file).names[: len(NAME_COLUMNS)]) == NAME_COLUMNS
    return False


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
        target = os.path.realpath(path)
        with suppress(FileNotFoundError):
            os.stat(target)  # fails for a name that is too long
        with draft_beside(target) as trial:
            open(trial, "x").close()
    except OSError as error:
        raise type(error)(f"{path}: cannot write there ({error.strerror})") from None

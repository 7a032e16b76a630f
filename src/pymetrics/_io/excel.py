"""Excel workbooks. A sheet goes through the CSV reader, and so has the same rules and checks."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING
from zipfile import ZipFile

from pymetrics._io.chunk import Chunks
from pymetrics._io.columns import NameIndex, listing, match, matching
from pymetrics._io.csv import reader
from pymetrics._io.csv.header import SEARCHED_BYTES, SEARCHED_LINES, likeliest_header
from pymetrics._io.schema import Types
from pymetrics._io.source import FileSource
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MOST_UNPACKED_BYTES = 256 << 20
# Calamine takes 32 bytes for each cell between a sheet's corners, empty or not. A larger sheet than
# this must have a byte of XML for each, which it does if one cell in 30 is filled.
_MOST_SPARSE_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_LINE_BREAK = re.compile(r"\r\n?|\n")
_DRIFT = timedelta(milliseconds=10)
_LAST = datetime.max - _DRIFT

Cells = list[list[object]]


def types(source: FileSource) -> Types:
    return reader.types(sheet) if (sheet := sheet_of(source)) else {}


def chunks(source: FileSource) -> Chunks:
    if sheet := sheet_of(source):
        for chunk in reader.chunks(sheet):
            chunk.file_bytes *= source.file.size / len(sheet.sheet or b"")
            yield chunk


def sheet_of(source: FileSource) -> FileSource | None:
    """The one that lacks the fewest needed columns, and then has most others."""
    wanted = source.wanted
    needed = [
        n for n in wanted.names if n not in wanted.optional and not match(n, source.file.partition)
    ]
    by_misfit: dict[tuple[int, int], dict[str, FileSource]] = {}
    for name, sheet in _sheets(source):
        rows, top = sheet.to_python(preserve_errors=True), sheet.start[0]
        named = source.file._replace(name=f"{source.file.name}, sheet {name!r}")
        start = _as_csv(rows[:SEARCHED_LINES], top)
        text = FileSource(named, wanted, threads=source.threads, sheet=start)
        line, held, is_header = likeliest_header(start[:SEARCHED_BYTES], text)
        if wanted.header:
            misfit = int(not is_header and sheet.width != len(wanted.header)), 0
        else:
            index = NameIndex(line.fields)
            misfit = sum(not (index.match(n) or matching(n, line.fields)) for n in needed), -held
        _unmerge(rows, sheet, line.last_line if is_header or not wanted.header else 0)
        by_misfit.setdefault(misfit, {})[name] = text._replace(sheet=_as_csv(rows, top))
    if not by_misfit:
        return None
    (lacking, _), best = min(by_misfit.items())
    if len(best) > 1 and not lacking:
        raise ValueError(
            f"{source.file.name}: several sheets have these columns: {listing([*best])}; save the "
            "one that you mean as a file of its own"
        )
    return next(iter(best.values()))


def _sheets(source: FileSource) -> Iterator[tuple[str, CalamineSheet]]:
    """Those that hold anything."""
    calamine = require("python_calamine", "excel")
    with source.open() as raw:
        with ZipFile(raw) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise ValueError(
                    f"{source.file.name}: a workbook may have at most {MOST_UNPACKED_BYTES >> 20} "
                    "MB when it is unpacked; save the sheet as CSV, which may be of any size"
                )
            for member in archive.infolist():  # its checksum also shows that the size is true
                _refuse_stray_cell(archive.read(member), source.file.name)
        raw.seek(0)
        content = io.BytesIO(raw.read())
    try:
        with calamine.load_workbook(content) as workbook:
            for name in workbook.sheet_names:
                if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=True)).start:
                    yield name, sheet
    except calamine.CalamineError as error:
        raise ValueError(f"{source.file.name}: cannot read this workbook ({error})") from None


def _refuse_stray_cell(xml: bytes, origin: str) -> None:
    last_rows = {cell[1].decode(): cell[2] for cell in _FILLED_CELL.finditer(xml)}  # by column
    if not last_rows:
        return
    right = max(last_rows, key=lambda letters: (len(letters), letters))
    lowest = max(last_rows, key=lambda letters: int(last_rows[letters]))
    width = sum((ord(letter) - ord("@")) * 26**at for at, letter in enumerate(reversed(right)))
    if width * int(last_rows[lowest]) > max(_MOST_SPARSE_CELLS, len(xml)):
        cells = " and ".join(sorted({c + last_rows[c].decode() for c in (right, lowest)}))
        raise ValueError(
            f"{origin}: a nearly empty sheet reaches out to {cells}, and would fill the memory; "
            "clear the cells that lie outside its table"
        )


def _unmerge(rows: Cells, sheet: CalamineSheet, header_line: int) -> None:
    """Only the first of some merged cells has their value. Filled sideways, a footer's text would
    be a label and its right prediction."""
    first_row, first_column = sheet.start
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if max(header_line, first_row) <= top <= sheet.end[0] and first_column <= left:
            columns = slice(left - first_column, left - first_column + 1)
            value = rows[top - first_row][columns]
            for row in rows[top - first_row : bottom - first_row + 1]:
                row[columns] = value


def _as_csv(rows: Cells, blank_rows: int) -> bytes:
    """With a line for each row."""
    columns = (map(_text_of, _with_shown_times(cells)) for cells in zip(*rows, strict=True))
    text = io.StringIO()
    text.write("\n" * blank_rows)
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue().encode()


def _with_shown_times(cells: Sequence[object]) -> Sequence[object]:
    """Excel stores a time as a fraction of days.

    So midnight comes as a date, and 9:00 in a series that was filled down as 8:59:59.999.
    """
    if datetime not in set(map(type, cells)):
        return cells
    cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    seconds = {
        c: (min(c, _LAST) + _DRIFT).replace(microsecond=0) for c in cells if type(c) is datetime
    }
    if any(abs(exact - second) > _DRIFT for exact, second in seconds.items()):
        return cells  # their fractions of a second are meant
    return [seconds[cell] if type(cell) is datetime else cell for cell in cells]


def _text_of(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return _LINE_BREAK.sub(" ", cell)
    return str(cell).lower() if isinstance(cell, bool) else str(getattr(cell, "value", cell))

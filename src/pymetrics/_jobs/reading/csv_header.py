"""Finding a CSV file's header: the first line that holds the named columns."""

from __future__ import annotations

import codecs
import csv
from collections.abc import Iterator
from typing import NamedTuple

from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.reading.columns import Layout, candidates, locate
from pymetrics._jobs.reading.finding import InputFile

SEARCHED_BYTES = 1 << 20
_SEARCHED_LINES = 200
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    names: list[str]
    separator: str
    last_line: int
    end: int  # in bytes


def find_header(start: bytes, file: InputFile, job: JobSpec) -> tuple[Header, Layout]:
    def held(header: Header) -> list[str]:
        return [name for name in job.columns if candidates(name, header.names)]

    needed = {name for name in job.columns if not candidates(name, list(file.partition))}
    tried = []
    for header in _possible_headers(start):
        if held(header) and needed.issubset(held(header)):
            break
        tried.append(header)
    else:
        # The likeliest line, so that the error lists the columns that do exist.
        header = max(
            tried, key=lambda h: (len(held(h)), len(h.names)), default=Header([], "", 0, 0)
        )
        if any("\0" in name or "\ufffd" in name for name in header.names) or b"\0" in start:
            raise ValueError(
                f"{file.name}: this is not Parquet, Arrow or UTF-8 text; save a CSV file as UTF-8"
            )
    return header, locate(file.name, job.columns, header.names, file.partition)


def _possible_headers(start: bytes) -> Iterator[Header]:
    raw = start.splitlines(keepends=True)[:_SEARCHED_LINES]
    lines = [line.removeprefix(codecs.BOM_UTF8).decode(errors="replace") for line in raw]
    for index in range(len(lines)):
        for separator in _SEPARATORS:
            reader = csv.reader(lines[index:], delimiter=separator, skipinitialspace=True)
            try:
                names = [name.strip() for name in next(reader)]
            except csv.Error:
                continue
            if any(names):
                names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
                last_line = index + reader.line_num
                yield Header(names, separator, last_line, sum(map(len, raw[:last_line])))

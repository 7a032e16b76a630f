"""Finding a text file's header and separator: the first line that holds the wanted columns."""

from __future__ import annotations

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import islice, takewhile
from typing import NamedTuple

import pyarrow as pa

from pymetrics._io.columns import NOT_UTF8, ColumnMap, NameIndex, Wanted, locate, match, matching
from pymetrics._io.csv.raw import SPACES, single_spaced
from pymetrics._io.nested import steps_into
from pymetrics._io.refusals import refuse_by_name
from pymetrics._io.source import FileSource
from pymetrics._io.spelling import caseless, number_in
from pymetrics._io.stores.input_file import InputFile

SEARCHED_BYTES = 1 << 20
SEARCHED_LINES = 200
_ROWS_WITH_NAMES = 50
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    names: Sequence[str]
    separator: str
    layout: ColumnMap
    last_line: int = 0  # 0 if the names are not in the file
    end: int = 0  # in bytes


class _Row(NamedTuple):
    """One way to read a line."""

    fields: list[str]
    separator: str
    first_line: int
    last_line: int


class _Start:
    """The first lines of a file."""

    def __init__(self, start: bytes) -> None:
        self.raw = start.splitlines(keepends=True)[:SEARCHED_LINES]
        self._lines = [line.removeprefix(codecs.BOM_UTF8) for line in self.raw]

    def rows(self, separators: str, first: int = 0) -> Iterator[_Row]:
        for index in range(first, len(self._lines)):
            for separator in separators:
                lines = islice(self._lines, index, None)
                spaced = map(single_spaced, lines) if separator == SPACES else lines
                text = (line.decode(errors="replace") for line in spaced)
                reader = csv.reader(text, delimiter=separator, skipinitialspace=separator != SPACES)
                try:
                    fields = [field.strip() for field in next(reader, [])]
                except csv.Error:
                    continue
                # numpy.savetxt starts its header with #.
                if separator == SPACES and fields[:1] == ["#"]:
                    del fields[0]
                if any(fields):
                    fields[0] = fields[0].removeprefix("# ")
                    yield _Row(fields, separator, index + 1, index + reader.line_num)

    def fits_the_next(self, row: _Row) -> bool:
        following = next(self.rows(row.separator, row.last_line), row)
        return len(following.fields) == len(row.fields) or self.has_row_names(row)

    def has_row_names(self, header: _Row) -> bool:
        """R's `write.table` starts each row with a name of its own, for which the header has none.

        A decimal comma or a stray last field also makes a row longer, so R's marks must show.
        """
        below = list(islice(self.rows(header.separator, header.last_line), _ROWS_WITH_NAMES))
        names = [row.fields[0] for row in below]
        if (
            {len(row.fields) for row in below} != {len(header.fields) + 1}
            or len(set(names)) < len(names)
            or not any(row.fields[-1] for row in below)
        ):
            return False
        are_quoted = all(self._lines[row.first_line - 1][:1] == b'"' for row in [header, *below])
        are_counted = names == [str(number + 1) for number in range(len(names))]
        return are_quoted or header.separator == "\t" or (are_counted and header.separator != ",")

    def data_above(self, header: _Row, holds_numbers: Mapping[int, bool]) -> _Row | None:
        """The first line above it that could be a row, by its values at the given positions."""

        def is_number(field: str) -> bool:
            return number_in(field.replace(",", ".")) is not None

        rows = [r for r in self.rows(header.separator) if len(r.fields) == len(header.fields)]
        below = [row for row in rows if row.first_line > header.last_line]
        numeric = [
            at
            for at, is_known in holds_numbers.items()
            if is_known or (below and all(is_number(row.fields[at]) for row in below))
        ]
        # Without numbers, a row differs from a title only in that its classes recur.
        seen = Counter(row.fields[at] for row in rows if row != header for at in holds_numbers)
        for row in takewhile(lambda row: row.last_line < header.first_line, rows):
            if (
                not self._lines[row.first_line - 1].startswith(b"#")
                and all(is_number(row.fields[at]) for at in numeric)
                and (numeric or any(seen[row.fields[at]] > 1 for at in holds_numbers))
            ):
                return row
        return None


class HeaderGuess(NamedTuple):
    """The line that is most like a header."""

    row: _Row
    held: int  # how many of the wanted names and patterns it has
    is_header: bool


def likeliest_header(start: bytes, source: FileSource) -> HeaderGuess:
    wanted, partition, lines = source.wanted, source.file.partition, _Start(start)
    needed = [name for name in wanted.names if not match(name, partition)] or wanted.names

    def held(row: _Row, names: Sequence[str] = needed, least_matches: int = 2) -> int:
        """Split at the wrong separator, a whole line may pass for one match of a pattern."""
        index = NameIndex(row.fields)
        return sum(
            bool(index.match(n)) or len(matching(n, row.fields)) >= least_matches for n in names
        )

    def is_header(row: _Row) -> bool:
        if wanted.header:  # then only the first line can be one, if it has those very names
            is_numbers = all(re.fullmatch(r"[\d.+-]*", field) for field in row.fields)
            is_first = row.first_line <= next(lines.rows(SPACES), row).first_line
            return is_first and not is_numbers and held(row, wanted.header) == len(wanted.header)
        return held(row) == len(needed)

    # The cells of a sheet are not split any further.
    separators, spaces = (_SEPARATORS, SPACES) if source.sheet is None else (",", "")
    # A title may name the columns too, between spaces, but then the next line is not like it.
    header = next(filter(is_header, lines.rows(separators)), None)
    if not header or (header.separator == "\t" and not lines.fits_the_next(header)):
        header = next(filter(lines.fits_the_next, filter(is_header, lines.rows(spaces))), header)
    if header:
        return HeaderGuess(header, len(needed), True)
    guesses = (
        HeaderGuess(row, held(row, least_matches=1), False)
        for row in lines.rows(separators + spaces)
    )
    return max(guesses, key=_likelihood, default=HeaderGuess(_Row([], ",", 0, 0), 0, False))


def _likelihood(guess: HeaderGuess) -> tuple[int, bool, int]:
    fields, separator, *_ = guess.row
    return guess.held, separator != SPACES and len(fields) > 1, len(fields)


def find_header(start: bytes, source: FileSource) -> Header:
    file, wanted, lines = source.file, source.wanted, _Start(start)
    row, held, is_header = likeliest_header(start, source)
    if is_header:
        return _header(row, lines, file, wanted)
    if not held and not wanted.header and source.sheet is None:
        refuse_by_name(file.name)
    if b"\0" in start or (not wanted.header and "\ufffd" in "".join(row.fields)):
        raise ValueError(f"{file.name}: this is not Parquet, Arrow or UTF-8 text; {NOT_UTF8}")
    if wanted.header:
        return _given_header(start, list(lines.rows(_SEPARATORS + SPACES)), file, wanted)
    # The error lists the columns that do exist.
    hint = f"If the file has no header, name its columns with {wanted.header_option}"
    return _header(row, lines, file, wanted, "" if held else hint)


def likeliest_names(start: bytes, known: Set[str]) -> tuple[list[str], bool]:
    """The fields of the line that holds most of the `known` names, which are caseless.

    Also tells whether that is the first line that is not blank or a comment.
    """
    lines = _Start(start)

    def likelihood(row: _Row) -> tuple[bool, int, bool, int]:
        held = len(known & set(map(caseless, row.fields)))
        is_delimited = row.separator != SPACES and len(row.fields) > 1
        return is_delimited and held > 0, held, is_delimited, 0 if held else len(row.fields)

    row = max(lines.rows(_SEPARATORS + SPACES), key=likelihood, default=_Row([], ",", 1, 1))
    above = (line.removeprefix(codecs.BOM_UTF8).strip() for line in lines.raw[: row.first_line - 1])
    return row.fields, all(line[:1] in b"#" for line in above)


def _header(row: _Row, lines: _Start, file: InputFile, wanted: Wanted, hint: str = "") -> Header:
    if lines.has_row_names(row):
        row = row._replace(fields=["", *row.fields])
    layout = _layout(row.fields, file, wanted, hint)
    filled = {
        column.positions[0]: name in wanted.numbers
        for name, column in layout.matches.items()
        if name not in wanted.optional
    }
    if row.first_line > 1 and (above := lines.data_above(row, filled)):
        raise ValueError(
            f"{file.name}, line {above.first_line}: this looks like a row, but the header is on "
            f"line {row.first_line}; move the header to the top, or start a title with #"
        )
    end = sum(map(len, lines.raw[: row.last_line]))
    return Header(row.fields, row.separator, layout, row.last_line, end)


def _given_header(start: bytes, rows: list[_Row], file: InputFile, wanted: Wanted) -> Header:
    names = wanted.header or ()
    first = {row.separator: row for row in rows if row.first_line == rows[0].first_line}
    # The comma is tried late, since it may be a decimal one.
    fitting = [s for s in ";\t|, " if s in first and len(first[s].fields) == len(names)]
    if first and not fitting:
        widest = max(first.values(), key=lambda row: len(row.fields))
        raise ValueError(
            f"{file.name}, line {widest.first_line}: {wanted.header_option} has {len(names)} "
            f"names, but this row has {len(widest.fields)} fields"
        )
    end = len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0
    return Header(names, [*fitting, ","][0], _layout(names, file, wanted), 0, end)


def _layout(names: Sequence[str], file: InputFile, wanted: Wanted, hint: str = "") -> ColumnMap:
    layout = locate(file.name, wanted.names, names, file.partition, hint)
    for name, column in layout.matches.items():
        steps_into(pa.string(), column.rest, file.name, name)  # refuses a field or item of text
    return layout

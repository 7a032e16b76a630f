"""Which rows of a text file are data, and on which lines they stand."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from pymetrics._io.blocks import TextBlock, count_lines
from pymetrics._io.casting import first_true, quoted
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.columns import Wanted
from pymetrics._io.csv.header import Header
from pymetrics._io.csv.numbers import PADDING
from pymetrics._io.csv.raw import SPACES, row_end, single_spaced
from pymetrics._io.source import FileSource

Entries = list[pa.Array]  # Every column is read, to tell a blank row from a bad one.

_BLANK = r"^(?:[ \t\x1a]|\xc2\xa0)*$"
_OPEN_QUOTE = "a quote opens here and takes in the rows below; close or remove it"
_NUMBER = r"[+-]?[.,]?\d[\d.,eE+-]*"
_TOTALS = re.compile(rb"\s*(grand |sub)?(totals?|sum):?\s*", re.IGNORECASE)


def data_rows(block: TextBlock, header: Header, source: FileSource) -> tuple[Entries, Place]:
    """Returns all but the blank rows, and refuses a row that cannot be a prediction."""
    origin, wanted, matches = source.file.name, source.wanted, header.layout.matches
    entries, skipped, bad_row = _split(block, header)
    breaks = {at: _line_breaks(c) for at, c in enumerate(entries) if _may_hold_line_break(c)}
    lines = _lines(block.first_line, len(entries[0]), skipped, breaks)
    place = Place(origin, lines, "line" if source.sheet is None else "row")

    # Pick a column that every row of data must fill.
    name = min(matches, key=lambda name: (name in wanted.optional, name not in wanted.numbers))
    required = matches[name].positions[0]
    for position in breaks:
        values = _NUMBER if name in wanted.numbers else _words_of(entries[required])
        _refuse_swallowed_rows(entries[position], position, (required, values), header, place)
    if block.is_last and (open_from := row_end(block.data + b"\n", header.separator)) <= len(
        block.data
    ):
        line = block.first_line + count_lines(block.data[:open_from])
        if not bad_row or bad_row[1] >= len(place.numbers):
            raise ValueError(f"{origin}, line {line}: {_OPEN_QUOTE}")
    if bad_row:
        row, rows_before = bad_row
        line = block.first_line + row.number - 1
        line += sum(int(counts[:rows_before].sum()) for counts in breaks.values())
        names = "the header" if header.last_line else wanted.header_option
        all_are_longer = not len(place.numbers) and row.actual_columns == len(header.names) + 1
        hint = ". If the first field is the row's name, add a name for it" if all_are_longer else ""
        raise ValueError(
            f"{origin}, line {line}: {names} has {len(header.names)} fields, but this row has "
            f"{row.actual_columns}: {quoted(row.text)}{hint}"
        )
    blank = _blank_rows(entries, required)
    if len(entries) == 1 and len(blank):  # a missing value, but for empty lines that end the file
        filled = block.data.rstrip(b" \t\r\n\x1a")
        first_empty = block.first_line + (count_lines(filled) + 1 if filled else 0)
        blank = blank[block.is_last & (np.asarray(lines)[blank] >= first_empty)]
    elif wanted.keeps_blank_rows:  # but for those that end the file
        last_rows = np.arange(len(entries[0]) - len(blank), len(entries[0]))
        blank = blank[block.is_last & (blank == last_rows)]
    if len(blank):
        keep = np.ones(len(place.numbers), bool)
        keep[blank] = False
        entries = [column.filter(keep) for column in entries]
        place = place._replace(numbers=np.asarray(place.numbers)[keep])
    if block.is_last and len(place.numbers):
        of_values = matches.keys() & {
            *wanted.optional,
            *([] if wanted.scores else wanted.categories),
        }
        _refuse_totals_row(entries, place, {at for n in of_values for at in matches[n].positions})
    return entries, place


def _split(
    block: TextBlock, header: Header
) -> tuple[Entries, list[int], tuple[pyarrow.csv.InvalidRow, int] | None]:
    """Returns the entries, the row count before each skipped line, and the first malformed row."""
    skipped: list[int] = []
    malformed: list[tuple[pyarrow.csv.InvalidRow, int]] = []

    def on_wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number - 1 - len(skipped))
        if not malformed and row.text.strip(PADDING + header.separator):
            malformed.append((row, skipped[-1]))
        return "skip"

    data = single_spaced(block.data) if header.separator == SPACES else block.data
    names = [str(index) for index in range(len(header.names))]
    if not data:
        return [pa.array([], pa.binary())] * len(names), [], None

    def parse(text: bytes | bytearray, handler: Callable[..., str] | None = None) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            # Without threads, Arrow tells the handler which row it is given.
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(text), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
        )

    try:
        table = parse(data)
    except pa.ArrowInvalid:
        # Arrow can pass only UTF-8 to a handler. Blank rows always are, but malformed ones may not.
        valid = data.decode(errors="replace").encode()
        table = parse(valid, on_wrong_width)
        if valid != data and not malformed:
            table = parse(data, lambda _: "skip")  # keeps the invalid bytes, to report them later
    entries = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    return entries, skipped, malformed[0] if malformed else None


def _may_hold_line_break(entries: pa.Array) -> bool:
    data = np.frombuffer(entries.buffers()[2] or b"", np.uint8)
    return bool(data.min(initial=255) <= ord("\r"))


def _line_breaks(entries: pa.Array) -> NDArray[np.int32]:
    return np.asarray(pc.count_substring_regex(entries, r"\r\n?|\n").to_numpy())


def _lines(
    first: int, rows: int, skipped: list[int], breaks: dict[int, NDArray[np.int32]]
) -> range | NDArray[np.int64]:
    if not skipped and not breaks:
        return range(first, first + rows)
    indices = np.arange(rows, dtype=np.int64)
    lines: NDArray[np.int64] = first + indices + np.searchsorted(skipped, indices, "right")
    for counts in breaks.values():
        lines += np.cumsum(counts) - counts
    return lines


def _words_of(entries: pa.Array) -> str:
    """A pattern for a class: one word, or one of the column's first values."""
    values = entries.unique()[:100].to_pylist()
    words = [re.escape(v.decode()) for v in values if re.fullmatch(rb"[\w .+-]{1,40}", v)]
    return "|".join([r"[^\s,;|]{1,40}", *words])


def _refuse_swallowed_rows(
    entries: pa.Array, position: int, required: tuple[int, str], header: Header, place: Place
) -> None:
    """To the parser, a stray quote opens one long entry that holds the rows after it."""
    separator = r"[ \t]+" if header.separator == SPACES else re.escape(header.separator)
    fields = [rf"[^{re.escape(header.separator)}\r\n]*"] * len(header.names)
    fields[required[0]] = rf" *(?:{required[1]}) *"
    whole_row = rf"[\r\n] *{separator.join(fields)} *(?:[\r\n]|$)"
    # A quote in the same column of the next row closes it, and two rows pass for one.
    rest = "".join(separator + field for field in fields[position + 1 :])
    two_halves = rf"{rest} *[\r\n]+ *{separator.join(fields[: position + 1])}$"
    index = first_true(pc.match_substring_regex(entries, f"{whole_row}|{two_halves}"))
    if index is not None:
        raise place.error(index, None, _OPEN_QUOTE)


def _blank_rows(entries: Entries, required: int) -> NDArray[np.intp]:
    filled = entries[required]
    if not len(filled):
        return np.zeros(0, np.intp)
    # A cheap first pass: a blank entry is empty, or starts with padding.
    offsets = np.frombuffer(filled.buffers()[1], np.int32, len(filled) + 1, 4 * filled.offset)
    suspect = offsets[1:] == offsets[:-1]
    if offsets[-1]:
        first_bytes = np.frombuffer(filled.buffers()[2], np.int8).take(offsets[:-1], mode="clip")
        suspect |= first_bytes <= ord(" ")
    rows = np.flatnonzero(suspect)
    for column in [filled, *entries]:
        if len(rows):
            blank = pc.match_substring_regex(column.take(rows), _BLANK)
            rows = rows[blank.to_numpy(zero_copy_only=False)]
    return rows


def _refuse_totals_row(entries: Entries, place: Place, of_values: set[int]) -> None:
    """Stop at a file's last row if it opens with a word like "Total", as no other row does.

    In the columns `of_values`, which hold slices or classes, that word is a value.
    """
    position = next((at for at, column in enumerate(entries) if column[-1].as_py()), 0)
    if position in of_values:
        return
    column = entries[position]
    if _TOTALS.fullmatch(column[-1].as_py()) and pc.equal(column, column[-1]).true_count == 1:
        raise place.error(len(column) - 1, None, "this is a totals row; remove it")


def refuse_headers(chunk: Chunk, header: Header, block: TextBlock, wanted: Wanted) -> None:
    """Where no column holds numbers, a header would pass for a row of two more classes."""
    matches = header.layout.matches
    if any(name in matches and name not in wanted.optional for name in wanted.numbers):
        return
    columns = {
        n: c for n, c in chunk.categories.items() if n in matches and n not in wanted.optional
    }
    names = [re.escape(name) for name in header.names if not re.fullmatch(r"[\d.+-]*", name)]
    pattern = rf"^\x{{feff}}?(?:# )?\"?(?:{'|'.join(names)})\"?$"
    matching = partial(pc.match_substring_regex, pattern=pattern, ignore_case=True)
    dictionaries = [column.dictionary for column in columns.values()]
    if (
        names
        and columns
        and all(matching(texts).true_count for texts in sorted(dictionaries, key=len))
    ):
        spelled = map(matching, dictionaries)
        by_row = [flags.take(c.indices) for flags, c in zip(spelled, columns.values(), strict=True)]
        first, *others = (column.cast(pa.string()) for column in columns.values())
        headers = reduce(pc.and_, [*by_row, *(pc.not_equal(first, other) for other in others)])
        # Names that other rows have too are classes.
        most = len(chunk) if others else 1
        if 0 < headers.true_count == reduce(pc.or_, by_row).true_count <= most:
            raise chunk.place.error(
                first_true(headers) or 0, None, "this is a second header; remove it"
            )
    # Unlike classes, keys, queries and lists of ids need not recur.
    graded = {*wanted.label_columns, *wanted.predictions} - wanted.nested
    classes = [column for name, column in columns.items() if name in graded]
    if classes and block.first_line == 1 and len(chunk) > 3:
        values = pa.concat_arrays([column.cast(pa.string()) for column in classes])
        if all(pc.equal(values, column[0].value).true_count == 1 for column in classes):
            chunk.doubts.append(
                f"{chunk.place.describe(0)}: no other row has these classes; if this is a header, "
                f"leave out {wanted.header_option}, since it is counted as a row"
            )

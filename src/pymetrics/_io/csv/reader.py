"""CSV and its relatives. Arrow splits the entries; their types come from the job, not the data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._io.blocks import MOST_ROW_BYTES, TextBlock, blocks, parsed
from pymetrics._io.casting import decoded
from pymetrics._io.chunk import Chunk, Chunks, Place
from pymetrics._io.columns import no_lists_error
from pymetrics._io.csv import rows as csv_rows
from pymetrics._io.csv.header import SEARCHED_BYTES, Header, find_header, likeliest_header
from pymetrics._io.csv.numbers import PADDING, NumberReader
from pymetrics._io.csv.raw import row_end
from pymetrics._io.nested import one_of_copies
from pymetrics._io.schema import Types
from pymetrics._io.source import FileSource


def types(source: FileSource) -> Types:
    with source.stream() as (stream, _):
        start = stream.read(SEARCHED_BYTES)
    names = source.wanted.header or likeliest_header(start, source).row.fields
    return dict.fromkeys(names, pa.string())


def chunks(source: FileSource) -> Chunks:
    with source.stream() as opened:
        start = opened[0].read(SEARCHED_BYTES)
        header = find_header(start, source)
        if len(source.wanted.labels) == 1:
            raise no_lists_error(source.file.name, source.wanted.labels[0])
        body = blocks_below(header, start, opened, source.file.name)
        whole_file, rows = NumberReader(header.separator), 0
        with closing(parsed(partial(_parse, source, header), body, source.threads)) as results:
            for chunk, numbers in results:
                whole_file.take_marks_of(numbers)
                if chunk:
                    chunk.first_row, rows = rows, rows + len(chunk)
                    yield chunk
    whole_file.finish()


def blocks_below(
    header: Header, start: bytes, opened: tuple[pa.NativeFile, pa.NativeFile], origin: str
) -> Iterator[TextBlock]:
    """`start` has been read already."""

    def too_long(line: int) -> ValueError:
        return ValueError(
            f"{origin}, line {line}: a quote is never closed, or a row is longer than "
            f"{MOST_ROW_BYTES >> 20} MB"
        )

    ends = partial(row_end, separator=header.separator)
    return blocks(opened, start[header.end :], header.last_line + 1, ends, too_long)


def _parse(
    source: FileSource, header: Header, block: TextBlock
) -> tuple[Chunk | None, NumberReader]:
    wanted, numbers = source.wanted, NumberReader(header.separator)
    entries, place = csv_rows.data_rows(block, header, source)
    if not len(place.numbers):
        return None, numbers
    columns = {
        name: one_of_copies([entries[at] for at in match.positions], place, name)
        for name, match in header.layout.matches.items()
    }
    chunk = Chunk.of(place, dict(columns), header.layout, wanted)
    chunk.file_bytes = block.file_bytes
    for name in filter(columns.__contains__, wanted.numbers):
        chunk.numbers[name] = numbers.read(columns[name], place, name, wanted)
    for name in filter(columns.__contains__, wanted.categories):
        chunk.categories[name] = categories(columns[name], place, name, name in wanted.keys)
    csv_rows.refuse_headers(chunk, header, block, wanted)
    return chunk, numbers


def categories(entries: pa.Array, place: Place, column: str, is_key: bool = False) -> pa.Array:
    """Dictionary-encoded, without padding, and with empty entries as missing values."""
    encoded = (
        pa.DictionaryArray.from_arrays(np.arange(len(entries), dtype=np.int32), entries, safe=False)
        if is_key  # and so has no repeats worth finding
        else entries.dictionary_encode()
    )
    try:
        written = encoded.dictionary.cast(pa.string())
    except pa.ArrowInvalid:
        written = decoded(entries, place, column)  # raises, with the line
    values = pc.utf8_trim(written, PADDING)
    # After a space, the parser takes quotes for text.
    in_quotes = pc.and_(pc.starts_with(written, " "), pc.starts_with(values, '"'))
    if in_quotes.true_count:
        inner = pc.replace_substring(
            pc.replace_substring_regex(values, r'(?s)^"(.*)"$', r"\1"), '""', '"'
        )
        values = pc.if_else(in_quotes, pc.utf8_trim(inner, PADDING), values)
    values = pc.if_else(pc.equal(values, ""), None, values)
    return pa.DictionaryArray.from_arrays(encoded.indices, values, safe=False)

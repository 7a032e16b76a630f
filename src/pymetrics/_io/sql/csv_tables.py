"""Every column of a CSV file, as the text that a job would read."""

from __future__ import annotations

from collections.abc import Generator, Set
from functools import partial

import pyarrow as pa

from pymetrics._io.blocks import TextBlock, parsed
from pymetrics._io.chunk import Chunk
from pymetrics._io.columns import NameIndex
from pymetrics._io.csv import reader as csv
from pymetrics._io.csv import rows as csv_rows
from pymetrics._io.csv.header import SEARCHED_BYTES, Header, find_header, likeliest_names
from pymetrics._io.nested import one_of_copies
from pymetrics._io.source import FileSource
from pymetrics._io.spelling import caseless, number_in
from pymetrics._runtime.warnings import warn


def header_of(source: FileSource, known: Set[str], has_header: bool) -> tuple[FileSource, Header]:
    """`known` are the caseless names in the job and the query, of which a file may hold any few."""
    with source.stream() as (stream, _):
        start = stream.read(SEARCHED_BYTES)
    job = source.wanted
    fields, is_first = likeliest_names(start, set(map(caseless, job.names)))
    if job.header:
        fields = list(job.header)
    elif not all(map(NameIndex([*fields, *source.file.partition]).match, job.names)):
        fields, is_first = likeliest_names(start, known)
    index, numbers = NameIndex(fields), set(job.numbers)
    held = [name for name in job.names if (column := index.match(name)) and not column.rest]
    expected = held if set(held) - job.optional else [f for f in fields if caseless(f) in known]
    if not expected and not job.header:
        is_data = any(number_in(field) is not None for field in fields) and not has_header
        if is_data or not is_first:
            raise ValueError(
                f"{source.file.name}: no line names a column of the query or the job; name one, or "
                "if the file has no header, use read_csv(..., header = false, names = [...])"
            )
    expected = list(dict.fromkeys([*held, *(expected or filter(None, fields))])) or job.names
    wanted = job._replace(
        label=job.label if job.label in expected else expected[0],
        numbers=tuple(name for name in expected if name in numbers),
        categories=tuple(n for n in expected if n in job.categories or n not in numbers),
    )
    source = source._replace(wanted=wanted)
    return source, find_header(start, source)


def tables(source: FileSource, header: Header, known: Set[str]) -> Generator[pa.Table, None, None]:
    """Yields tables of dictionary-encoded text."""
    with source.stream() as opened:
        body = csv.blocks_below(header, opened[0].read(SEARCHED_BYTES), opened, source.file.name)
        yield from parsed(partial(_table, source, header, known), body, source.threads)


def _table(source: FileSource, header: Header, known: Set[str], block: TextBlock) -> pa.Table:
    entries, place = csv_rows.data_rows(block, header, source)
    # To DuckDB, names in another letter case are copies too.
    positions: dict[str, list[int]] = {}
    for at, name in enumerate(header.names):
        positions.setdefault(caseless(name) or f"column{at}", []).append(at)
    columns = {}
    for key, copies in positions.items():
        name = header.names[copies[0]] or key
        if key in known:
            one_of_copies([entries[at] for at in copies], place, name)
        columns[name] = csv.categories(entries[copies[0]], place, name)
    by_key = dict(zip(positions, columns.values(), strict=True))
    classes = {n: by_key[caseless(n)] for n in source.wanted.categories if caseless(n) in by_key}
    if header.last_line or len(classes) > 1:
        chunk = Chunk(place, categories=classes)
        csv_rows.refuse_headers(chunk, header, block, source.wanted)
        for doubt in chunk.doubts:
            warn(doubt)
    return pa.table(columns)

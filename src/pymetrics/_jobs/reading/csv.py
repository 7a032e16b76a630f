"""CSV and its relatives. Arrow splits the entries; their types come from the job, not the data."""

from __future__ import annotations

import re
from collections.abc import Container, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pyarrow as pa
import pyarrow.csv

from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.reading.casting import first_refused
from pymetrics._jobs.reading.chunk import Chunk, Chunks, Place, constant_columns, evened
from pymetrics._jobs.reading.csv_header import SEARCHED_BYTES, Header, find_header
from pymetrics._jobs.reading.csv_numbers import PADDING, NumberReader
from pymetrics._jobs.reading.csv_rows import RowTracker, refuse_totals_row
from pymetrics._jobs.reading.finding import InputFile

# Also the longest row that is sure to be read. Arrow keeps 32 blocks read ahead.
_BLOCK_BYTES = 2 << 20


def chunks(file: InputFile, job: JobSpec, codec: str | None) -> Chunks:
    with pa.input_stream(file.path, compression=codec) as stream:
        start = stream.read(SEARCHED_BYTES)
    header, layout = find_header(start, file, job)
    if header.end == len(start):
        return
    rows = RowTracker(file.name, header, layout.positions.get(job.scores[0], 0))
    numbers = NumberReader(header.separator)
    sliced = {layout.positions.get(name) for name in job.slice_columns}
    shown = 0
    with closing(_parse(file, codec, header, rows)) as parsed:
        for records, place, position in _data(parsed, rows, sliced):
            chunk = Chunk(place, {}, {}, position - shown)
            shown = position
            for name, constant in constant_columns(layout, len(records)).items():
                chunk.numbers[name] = chunk.categories[name] = constant
            for name, index in layout.positions.items():
                text = _decoded(records.column(index), place, name)
                if name in job.number_columns:
                    chunk.numbers[name] = numbers.read(text, place, name, name in job.scores)
                if name in job.category_columns:
                    chunk.categories[name] = _categories(text)
            yield chunk
    numbers.finish()


def _data(
    parsed: Iterator[tuple[pa.RecordBatch, int]], rows: RowTracker, sliced: Container[int | None]
) -> Iterator[tuple[pa.RecordBatch, Place, int]]:
    """The rows that are not blank, one chunk behind, so as to know the last row for what it is."""
    held = None
    for entries, position in parsed:
        records, place = rows.data_rows(entries)
        if len(records):
            if held:
                yield held
            held = records, place, position
    if held:
        refuse_totals_row(*held[:2], sliced)
        yield held


def _parse(
    file: InputFile, codec: str | None, header: Header, rows: RowTracker
) -> Generator[tuple[pa.RecordBatch, int], None, None]:
    """The entries below the header, and how far into the file the parser has read."""
    # Unnamed columns are kept, as bytes: only they tell a blank row from one that lacks its values.
    names = [str(index) for index in range(len(header.names))]
    with pa.OSFile(file.path) as raw:
        stream = pa.CompressedInputStream(raw, codec) if codec else raw
        stream.read(header.end)
        try:
            reader = pyarrow.csv.open_csv(
                stream,
                # Without threads, Arrow tells the handler which row it is given.
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=_BLOCK_BYTES, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=header.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=rows.on_wrong_width,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
            )
            # Splitting entries takes as long as converting them, so the two overlap.
            parsed = ((records, raw.tell()) for records in evened(reader))
            with ThreadPoolExecutor(1, "pymetrics") as pool:
                ahead = pool.submit(next, parsed, None)
                while current := ahead.result():
                    ahead = pool.submit(next, parsed, None)
                    yield current
        except pa.ArrowInvalid as error:
            if found := re.search(
                r"Row #(\d+): Expected (\d+) columns, got (\d+): (.*)", str(error)
            ):
                # "Row", since the parser does not count line breaks inside quotes.
                raise ValueError(
                    f"{file.name}, row {header.last_line + int(found[1])}: the header has "
                    f"{found[2]} fields, but this row has {found[3]}: {found[4]!r}"
                ) from None
            if "straddl" in str(error):
                raise ValueError(
                    f"{file.name}: a quote is never closed, or a row is longer than "
                    f"{_BLOCK_BYTES >> 20} MB"
                ) from error
            raise


def _decoded(entries: pa.Array, place: Place, column: str) -> pa.Array:
    try:
        return entries.cast(pa.string())
    except pa.ArrowInvalid:
        index = first_refused(entries, pa.string())
    raise place.error(index, column, "the text is not UTF-8; save the file as UTF-8")


def _categories(text: pa.Array) -> pa.Array:
    """Dictionary-encoded, without padding, and with empty entries as missing values."""
    encoded = text.dictionary_encode()
    values = pa.array(map(_unpadded, encoded.dictionary.to_pylist()), pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices, values, safe=False)


def _unpadded(entry: str) -> str | None:
    text = entry.strip(PADDING)
    # After a space, the parser takes quotes for text.
    if entry.startswith(" ") and len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"').strip(PADDING)
    return text or None

"""Parquet, in runs of row groups that threads and workers can read side by side."""

from __future__ import annotations

from functools import partial

import pyarrow.parquet as pq

from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.reading.chunk import CHUNK_ROWS, Chunks, Open, Piece, typed_chunks
from pymetrics._jobs.reading.columns import locate
from pymetrics._jobs.reading.finding import InputFile
from pymetrics._jobs.reading.joined import refuse_joined_files


def pieces(file: InputFile, job: JobSpec, reopen: Open) -> list[Piece]:
    with reopen() as raw:
        footer = pq.ParquetFile(raw)
        metadata, schema = footer.metadata, footer.schema_arrow
        refuse_joined_files(file, raw, _end_of_data(metadata), metadata.serialized_size, b"PAR1")
    layout = locate(file.name, job.columns, schema.names, file.partition)
    stored = {name: schema.names[position] for name, position in layout.positions.items()}
    leaves = {metadata.schema.column(index).path: index for index in range(metadata.num_columns)}
    categories = [stored[name] for name in job.category_columns if stored.get(name) in leaves]

    def chunks(row_groups: list[int], first_row: int) -> Chunks:
        # Arrow cannot read the DELTA encodings straight into a dictionary.
        encoded = [
            name
            for name in categories
            if not any(
                "DELTA" in str(metadata.row_group(group).column(leaves[name]).encodings)
                for group in row_groups
            )
        ]
        with (
            reopen() as raw,
            pq.ParquetFile(
                raw,
                metadata=metadata,
                read_dictionary=encoded,
                # Page by page, so that memory does not depend on the size of a row group.
                pre_buffer=False,
                buffer_size=1 << 20,
                page_checksum_verification=True,
            ) as reader,
        ):
            names = list(stored.values())
            found = reader.iter_batches(CHUNK_ROWS, row_groups, names, use_threads=False)
            ordered = (records.select(names) for records in found)
            for chunk in typed_chunks(ordered, job, layout, file.name, first_row):
                chunk.file_bytes = file.size * len(chunk) / metadata.num_rows
                yield chunk

    runs: list[Piece] = []
    run: list[int] = []
    start = end = 0
    for index in range(metadata.num_row_groups):
        run.append(index)
        end += metadata.row_group(index).num_rows
        if end - start >= CHUNK_ROWS * 3 // 4 or index == metadata.num_row_groups - 1:
            runs.append(partial(chunks, run, start + 1))
            run, start = [], end
    return runs


def _end_of_data(metadata: pq.FileMetaData) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    last_columns = (group.column(metadata.num_columns - 1) for group in groups if group.num_rows)
    return max(
        (
            (last.dictionary_page_offset or last.data_page_offset) + last.total_compressed_size
            for last in last_columns
        ),
        default=0,
    )

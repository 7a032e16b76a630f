"""Parquet, in runs of row groups that threads and workers can read side by side."""

from __future__ import annotations

from functools import partial

import pyarrow.parquet as pq

from pymetrics._jobs.job import Job
from pymetrics._jobs.reading.batch import BATCH_ROWS, Batches, Piece, typed_batches
from pymetrics._jobs.reading.columns import locate
from pymetrics._jobs.reading.finding import InputFile


def pieces(file: InputFile, job: Job) -> list[Piece]:
    with pq.ParquetFile(file.path) as footer:
        metadata, schema = footer.metadata, footer.schema_arrow
    layout = locate(file.name, job.columns, schema.names, file.partition)
    stored = {name: schema.names[position] for name, position in layout.positions.items()}
    encoded = [
        stored[name]
        for name in job.category_columns
        if name in stored and not schema.field(stored[name]).type.num_fields
    ]

    def batches(row_groups: list[int], first_row: int) -> Batches:
        with pq.ParquetFile(
            file.path,
            metadata=metadata,
            read_dictionary=encoded,
            # Page by page, so that memory does not depend on the size of a row group.
            pre_buffer=False,
            buffer_size=1 << 20,
            page_checksum_verification=True,
        ) as reader:
            names = list(stored.values())
            found = reader.iter_batches(BATCH_ROWS, row_groups, names, use_threads=False)
            ordered = (records.select(names) for records in found)
            for batch in typed_batches(ordered, job, layout, file.name, first_row):
                batch.file_bytes = file.size * len(batch) / metadata.num_rows
                yield batch

    runs: list[Piece] = []
    run: list[int] = []
    start = end = 0
    for index in range(metadata.num_row_groups):
        run.append(index)
        end += metadata.row_group(index).num_rows
        if end - start >= BATCH_ROWS * 3 // 4 or index == metadata.num_row_groups - 1:
            runs.append(partial(batches, run, start + 1))
            run, start = [], end
    return runs

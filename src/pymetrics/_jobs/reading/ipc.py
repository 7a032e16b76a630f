"""Arrow IPC, in its file form (also called Feather) and its stream form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pyarrow as pa

from pymetrics._jobs.job import Job
from pymetrics._jobs.reading.batch import Batches, typed_batches
from pymetrics._jobs.reading.columns import locate
from pymetrics._jobs.reading.finding import InputFile


def file_batches(file: InputFile, job: Job) -> Batches:
    with pa.OSFile(file.path) as raw:
        layout = locate(file.name, job.columns, pa.ipc.open_file(raw).schema.names, file.partition)
        included = sorted(set(layout.positions.values()))
        reader = pa.ipc.open_file(raw, options=pa.ipc.IpcReadOptions(included_fields=included))
        order = [included.index(position) for position in layout.positions.values()]
        count = reader.num_record_batches
        read = shown = 0

        def records() -> Iterator[pa.RecordBatch]:
            nonlocal read
            while read < count:
                read += 1
                yield reader.get_batch(read - 1).select(order)

        for batch in typed_batches(_validated(records()), job, layout, file.name):
            batch.file_bytes, shown = file.size * (read - shown) / count, read
            yield batch


def stream_batches(file: InputFile, job: Job, codec: str | None) -> Batches:
    with pa.OSFile(file.path) as raw:
        reader = pa.ipc.open_stream(pa.CompressedInputStream(raw, codec) if codec else raw)
        layout = locate(file.name, job.columns, reader.schema.names, file.partition)
        selected = (records.select(list(layout.positions.values())) for records in reader)
        shown = 0
        for batch in typed_batches(_validated(selected), job, layout, file.name):
            batch.file_bytes, shown = raw.tell() - shown, raw.tell()
            yield batch


def _validated(record_batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    # Arrow takes an IPC file's offsets and dictionary indices on trust.
    for records in record_batches:
        records.validate(full=True)
        yield records

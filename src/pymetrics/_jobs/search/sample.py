"""A chunk's counted rows, as the search reads them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pymetrics._core import BLOCKS
from pymetrics._inputs.arrays import Array
from pymetrics._io.chunk import Chunk
from pymetrics._jobs.accumulate.accumulator import counted_rows
from pymetrics._jobs.slicing.units import blocks_of_rows
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._stats.discovery import HALF

_BLOCK_OF_FINER = np.arange(BLOCKS**2, dtype=np.uint16) % np.uint16(BLOCKS)


class Sample(NamedTuple):
    rows: Array | None  # their places in the chunk, unless they are all of it
    labels: Array  # true for a positive
    values: Mapping[str, Array]  # by model
    weights: Array | None
    blocks: Array

    @staticmethod
    def of(chunk: Chunk, task: Task, weights: Array | None) -> Sample:
        graded = {m: task.graded(*rest) for m, *rest in task.decode(chunk, weights, Seen())}
        labels = graded[task.job.models[0]][0]
        values = {model: grades[1] for model, grades in graded.items()}
        blocks = blocks_of_rows(chunk, task.job.unit, _BLOCK_OF_FINER).astype(np.uint8)
        sample = Sample(None, labels == 1, values, weights, blocks)
        counted = counted_rows(labels, weights)
        return sample if isinstance(counted, slice) else sample.where(counted)

    def where(self, is_kept: Array) -> Sample:
        at = np.flatnonzero(is_kept)
        return Sample(
            at if self.rows is None else self.rows.take(at),
            self.labels.take(at),
            {model: values.take(at) for model, values in self.values.items()},
            None if self.weights is None else self.weights.take(at),
            self.blocks.take(at),
        )

    def checksum(self) -> int:
        """It adds up over chunks, and tells whether a pass has the same rows in each half."""
        values = next(iter(self.values.values())).astype(np.float32).view(np.uint32)
        in_first_half = (values * (self.blocks < HALF)).sum(dtype=np.uint64)
        return (int(in_first_half) << 64) + len(values)

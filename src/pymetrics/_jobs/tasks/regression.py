"""The regression task: each score estimates a label that is a number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.accumulate.accumulator import Column
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Decoded, Task
from pymetrics._jobs.tasks.facts import Checksum, Seen
from pymetrics._jobs.tasks.reporting import Source

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk


class Regression(Task):
    name, takes = "regression", "estimates of a number"
    options = ("scores", "find_slices")
    sources: ClassVar[Mapping[str, Source]] = {"estimates": Source()}
    searched_metric, facts_type = "mae", Checksum

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        for model, labels, estimates in super().decode(chunk, weights, seen):
            if model == self.job.models[0]:
                counted = np.asarray(labels)[... if weights is None else weights != 0]
                with np.errstate(all="ignore"):
                    narrow = np.add(counted, 0, dtype=np.float32)  # in which -0 becomes 0
                seen.add_facts(Checksum(int(narrow.view(np.uint32).sum(dtype=np.uint32))))
            yield model, labels, estimates

    def how_rows_differ(self, new: JobState, old: JobState) -> str | None:
        return None if new.facts == old.facts else "their labels differ"

    def graded(self, labels: Column, predictions: Column) -> tuple[Array, Array]:
        return np.zeros(labels.shape, np.int8), np.abs(np.asarray(predictions) - labels)

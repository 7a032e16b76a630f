"""Slips that show only when all rows of a job have been seen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics._inputs.batch import IGNORED
from pymetrics._jobs.job import MAX_CLASSES, JobSpec
from pymetrics._jobs.reading import arrays
from pymetrics._jobs.reading.chunk import Chunk
from pymetrics._jobs.slices import as_text, likeness
from pymetrics._jobs.spelling import number_in, spells
from pymetrics._runtime.warnings import warn


class Census:
    def __init__(self, job: JobSpec) -> None:
        self._job = job
        self._met_ignored = job.ignore_label is None
        self._labels: set[str] = set()
        # Scores that may be predicted classes, with their values, all of which are whole.
        self._whole: dict[str, set[int] | None] = {score: set() for score in job.unthresholded}
        self._absent: dict[str, str] = {}
        self._present: set[str] = set()

    def add_columns(self, chunk: Chunk) -> None:
        self._absent |= chunk.absent
        self._present |= self._job.wanted.optional - chunk.absent.keys()

    @property
    def _has_plain_labels(self) -> bool:
        """Then any third label is refused, and `score > 0.5` is right for scores of 0 and 1."""
        return self._job.positive_label is None and self._job.ignore_label is None

    def add(
        self,
        chunk: Chunk,
        labels: NDArray[Any],
        numbers: Mapping[str, NDArray[Any]],
        counted: NDArray[np.bool_] | slice,
    ) -> None:
        """`counted` picks the rows that are not skipped."""
        if self._has_plain_labels:
            return
        if not self._met_ignored and (labels == IGNORED).any():
            self._met_ignored = True
        for score, known in self._whole.items():
            if known is not None:
                found = _whole_values(numbers[score], counted)
                self._note(score, found)
        needs_all = any(known is not None for known in self._whole.values())
        if len(self._labels) < (MAX_CLASSES if needs_all else 0 if self._met_ignored else 100):
            name = self._job.label
            codes, values = arrays.categories(chunk.categories[name], chunk.place, name)
            met = np.flatnonzero(np.bincount(codes[counted].astype(np.intp)))
            self._labels.update(as_text(values[code]) or "" for code in met[:MAX_CLASSES])

    def _note(self, score: str, found: set[int] | None) -> None:
        if (known := self._whole[score]) is not None:
            known.update(found or ())
            if found is None or len(known) > MAX_CLASSES:
                self._whole[score] = None

    def merge(self, other: Census) -> None:
        self._met_ignored |= other._met_ignored
        self._labels |= other._labels
        self._absent |= other._absent
        self._present |= other._present
        for score, found in other._whole.items():
            self._note(score, found)

    def check(self) -> None:
        job = self._job
        for name in sorted(self._absent.keys() - self._present):
            raise ValueError(self._absent[name])
        if self._has_plain_labels:
            return
        numbers = set(map(number_in, [*self._labels, *[str(job.ignore_label)] * self._met_ignored]))
        label = 1 if job.positive_label is None else job.positive_label
        positive = number_in(str(label))
        for score, values in self._whole.items():
            if values and values <= numbers and any((v > 0.5) != (v == positive) for v in values):
                raise ValueError(
                    f"column {score!r} holds only whole numbers that are also labels, so it looks "
                    f"like predicted classes, for which `score > 0.5` does not mean the class "
                    f"{label}. Give it as predicted (--predicted) without a positive "
                    "label, or if it is a score, set thresholds (--thresholds)"
                )
        negatives = {likeness(text) for text in self._labels if not spells(text, label)}
        if not self._met_ignored and len(negatives) > 1:
            warn(
                f"no row of {job.label!r} has the ignored label {job.ignore_label!r}; its several "
                f"labels other than {job.positive_label!r} all count as negative"
            )


def _whole_values(scores: NDArray[Any], counted: NDArray[np.bool_] | slice) -> set[int] | None:
    scores = scores[counted]
    if scores.dtype.kind == "f" and any(
        (part != np.floor(part)).any() for part in (scores[:64], scores)
    ):
        return None
    return set(map(int, np.unique(scores)[: MAX_CLASSES + 1].tolist()))

"""The sums of one score and slicing that take kilobytes for each slice: its calibration.

With 100,000 slices those would be gigabytes, though the rows themselves are far less. So a slice
keeps its rows until it has more than FEW_ROWS, and they are counted when its figures are asked for.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.format import Saved
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.state import restore
from pymetrics._inputs.faults import BadValueError
from pymetrics._jobs.counter_set import ignored_code
from pymetrics._jobs.growing import GrowingMap
from pymetrics._jobs.job import JobSpec, Slicing
from pymetrics._jobs.kept_rows import Batch, KeptRows
from pymetrics._runtime import locks

FEW_ROWS = 512  # part of the saved format
_SLICES_AT_ONCE = 1024
_LEAST_LOAD = 1 << 20

CALIBRATION = "calibration"

Counters = dict[str, Any]  # by kind
DetailSet = dict[tuple[str, Slicing], "Details"]


def new_details(job: JobSpec) -> DetailSet:
    return {
        (score, slicing): Details(job, score, _templates(job, score))
        for score in job.scores
        for slicing in job.by or [()]
    }


def _templates(job: JobSpec, score: str) -> Counters:
    calibration = CalibrationCounter(ignore_label=ignored_code(job, score))
    return {CALIBRATION: calibration} if job.curves else {}


class Details:
    """Calibration is given up, for all slices, at the first score outside [0, 1]."""

    def __init__(self, job: JobSpec, score: str, templates: Counters) -> None:
        self._job, self._score = job, score
        self._lock = locks.new_lock()
        self._counters = {kind: PerGroup(template) for kind, template in templates.items()}
        self._large: GrowingMap[str, None] = GrowingMap()
        # Any slice may have rows here until `_settle`.
        self._kept: tuple[KeptRows, ...] = ()
        self._room = _LEAST_LOAD
        self._index: tuple[dict[str, int], NDArray[np.intp]] | None = None  # once it is settled

    def __contains__(self, kind: str) -> bool:
        return kind in self._counters

    def update(self, batch: Batch, counted: NDArray[np.bool_] | slice) -> None:
        """With rows that another counter has checked. Several threads may call this at once."""
        if not self._counters:
            return
        dtype = np.float32 if batch.scores.dtype in (np.float16, np.float32) else np.float64
        batch = batch._replace(scores=batch.scores.astype(dtype, copy=False))
        keys, large = batch.groups.values, self._large
        if not all(map(large.__contains__, keys)):
            batch = batch.take(counted)
            sizes = np.bincount(batch.groups.codes.astype(np.intp), minlength=len(keys))
            is_large = (sizes > FEW_ROWS) | np.fromiter(map(large.__contains__, keys), bool)
            with self._lock:
                self._large = self._large.extended(dict.fromkeys(compress(keys, is_large)))
            if sizes[~is_large].any():
                in_large = is_large[batch.groups.codes]
                self._keep([KeptRows.of(batch.take(~in_large))])
                batch = batch.take(in_large)
        self._count(batch)

    def _count(self, batch: Batch) -> None:
        for kind, counter in self._counters.items():
            try:
                _update(counter, batch)
            except BadValueError:
                assert kind == CALIBRATION
                self._give_up(CALIBRATION)

    def _give_up(self, kind: str) -> None:
        with self._lock:
            self._counters = {k: counter for k, counter in self._counters.items() if k != kind}
            if not self._counters:
                self._kept, self._large, self._index = (), GrowingMap(), None

    def _keep(self, parts: Sequence[KeptRows]) -> None:
        if any(((part.scores < 0) | (part.scores > 1)).any() for part in parts):
            self._give_up(CALIBRATION)
        with self._lock:
            if parts and self._counters:
                self._kept, self._index = (*self._kept, *parts), None
                self._room -= sum(len(part.scores) + len(part.keys) + 64 for part in parts)
                if self._room < 0:
                    self._count_large()

    def _count_large(self) -> None:
        rows = KeptRows.joined(self._kept)
        is_large = (rows.sizes() > FEW_ROWS) | np.fromiter(
            map(self._large.__contains__, rows.keys), bool
        )
        self._large = self._large.extended(dict.fromkeys(compress(rows.keys, is_large)))
        if (in_large := is_large[rows.slices]).any():
            for batch in rows.take(in_large).batches():
                self._count(batch)
            rows = rows.take(~in_large)
        self._kept, self._room = (rows,), len(rows.scores) + _LEAST_LOAD

    def _settle(self) -> KeptRows | None:
        """The rows of the small slices, by key. Hold the lock."""
        if self._kept and self._index is None:
            self._count_large()
            rows = self._kept[0].by_key()
            numbers = {key: number for number, key in enumerate(rows.keys)}
            self._kept, self._index = (
                (rows,) * bool(numbers),
                (numbers, np.append(0, rows.sizes().cumsum())),
            )
        return self._kept[0] if self._kept else None

    def __add__(self, other: Details) -> Details:
        total = Details(self._job, self._score, {})
        with locks.both(self._lock, other._lock):
            kinds = [kind for kind in self._counters if kind in other._counters]
            if kinds:
                total._counters = {k: self._counters[k] + other._counters[k] for k in kinds}
                total._large = self._large.extended(other._large)
                total._kept, total._room = self._kept, self._room
                total._keep(other._kept)
        return total

    def of_slices(self, keys: Sequence[str]) -> Iterator[Counters]:
        """For each key, counters by group among which it is."""
        for first in range(0, len(keys), _SLICES_AT_ONCE):
            some = keys[first : first + _SLICES_AT_ONCE]
            with self._lock:
                rows, index = self._settle(), self._index
            small = {kind: counter.empty() for kind, counter in self._counters.items()}
            if rows and index:
                numbers, starts = index
                own = [key for key in some if key in numbers]
                at = np.array([numbers[key] for key in own], np.intp)
                sizes = starts[at + 1] - starts[at]
                places = np.arange(sizes.sum()) + (starts[at] - (sizes.cumsum() - sizes)).repeat(
                    sizes
                )
                slices = np.arange(len(own), dtype=np.uint32).repeat(sizes)
                for batch in rows.take(places)._replace(keys=own, slices=slices).batches():
                    for counter in small.values():
                        _update(counter, batch)
            yield from (self._counters if key in self._large else small for key in some)

    def pooled(self) -> Counters:
        """Counters of all rows, without groups."""
        with self._lock:
            rows = self._settle()
            counters = {kind: counter._pooled() for kind, counter in self._counters.items()}
        for batch in rows.batches() if rows else ():
            for counter in counters.values():
                counter.update(batch.labels, batch.scores, batch.weights)
        return counters

    def rows_by_key(self) -> Iterator[dict[Any, int]]:
        """As each kind of sum has them."""
        with self._lock:
            rows = self._settle()
        small = dict(zip(rows.keys, rows.sizes().tolist(), strict=True)) if rows else {}
        return (small | counter.rows_by_group() for counter in self._counters.values())

    def dump(self) -> Saved:
        with self._lock:
            rows = self._settle()
            parts = [counter._dump() for counter in self._counters.values()]
            return Saved(
                "Details",
                {"kinds": [*self._counters]},
                {},
                parts + ([rows.saved()] if rows else []),
            )

    def restore(self, saved: Saved) -> None:
        """Into an empty one. The caller checks `rows_by_key`."""
        kinds = saved.meta["kinds"]
        if CALIBRATION not in kinds:
            self._give_up(CALIBRATION)
        if kinds != [*self._counters] or not 0 <= len(saved.parts) - len(kinds) <= bool(kinds):
            raise ValueError("its details are not those of its settings")
        for kind, part in zip(kinds, saved.parts, strict=False):
            counter = restore(part)
            self._counters[kind]._require_same_settings(counter)
            self._counters[kind], sizes = counter, counter.rows_by_group()
            if min(sizes.values(), default=FEW_ROWS + 1) <= FEW_ROWS:
                raise ValueError("a small slice does not have its rows")
            self._large = self._large.extended(dict.fromkeys(sizes))
        for part in saved.parts[len(kinds) :]:
            self._keep([KeptRows.restore(part, self._job.weight is not None, FEW_ROWS)])
        if kinds != [*self._counters]:
            raise ValueError("a kept score is no probability")

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return (
                Details,
                (self._job, self._score, {}),
                (self._counters, [*self._large], self._kept),
            )

    def __setstate__(self, state: tuple[Counters, list[str], tuple[KeptRows, ...]]) -> None:
        self._counters, large, kept = state
        self._large = self._large.extended(dict.fromkeys(large))
        self._keep(kept)


def _update(counter: PerGroup, batch: Batch) -> None:
    counter.update(batch.labels, batch.scores, batch.weights, groups=batch.groups)

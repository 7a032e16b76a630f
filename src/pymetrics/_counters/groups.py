"""What a job's accumulators ask of a counter beyond its public methods. All of it takes the lock.

A `PerGroup` has a slice for each key, and any other counter is one slice. A slice has a column for
each class of a `PerClass`, and else one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.blocks import FINER_BLOCKS, BlockCore
from pymetrics._counters.counters import CurveCounter
from pymetrics._counters.pairs import PairCore
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.plain import nested
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.state import restore
from pymetrics._counters.streaming import S, Streaming
from pymetrics._inputs.arrays import Array, Floats, Indices
from pymetrics._replicates.by_block import Align, Blocks
from pymetrics._replicates.sampling import blocks_of

T = TypeVar("T")


class Groups:
    """Some slices of a counter that no longer changes. `numbers` is by slice and column."""

    def __init__(self, counter: Streaming, numbers: Indices, is_finer: bool = False) -> None:
        self.counter, self.numbers, self._is_finer = counter, numbers, is_finer
        self._blocks: Blocks | None = None

    @staticmethod
    def of(counter: Streaming, keys: Sequence[str] | None = None) -> Groups:
        with counter._lock:
            if keys is not None and isinstance(counter, PerGroup):
                return Groups(counter, counter._groups_of(keys).reshape(len(keys), -1))
            return Groups(counter, np.arange(counter._core.groups, dtype=np.uint32)[None])

    def among(self, index: Any) -> Groups:
        return Groups(self.counter, self.numbers[index], self._is_finer)

    def finer(self) -> Groups | None:
        with self.counter._lock:
            assert isinstance(self.counter._core, BlockCore)
            return Groups(self.counter, self.numbers, True) if self.counter._core.finer else None

    def result(self, index: int, column: int) -> Any:
        counter = self.counter
        with counter._lock:
            return counter._handler._read(counter._core, int(self.numbers[index, column]))

    def totals(self) -> Floats:
        """Counts at thresholds, or the sums of a mean or of all bins, as the kernel has them."""
        with self.counter._lock:
            core = self.counter._core
            core = core.whole() if isinstance(core, BlockCore) else core
            if isinstance(core, _core.ThresholdState):
                return core.counts_of(self.numbers.ravel())
            if isinstance(core, _core.MeanState):
                return core.sums_of(self.numbers.ravel())
            assert isinstance(core, _core.CalibrationState)
            return core.totals_of(self.numbers.ravel())[:, 0]

    def from_curves(self, read: Callable[[_core.CurveState], T]) -> T:
        with self.counter._lock:
            assert isinstance(self.counter._core, _core.CurveState)
            return read(self.counter._core)

    def from_blocks(
        self, read: Callable[[Blocks], T], by_rows: bool, align: Align | None = None
    ) -> T:
        """The blocks of the first call are kept."""
        with self.counter._lock:
            core = self.counter._core
            assert isinstance(core, BlockCore)
            if self._blocks is None:
                self._blocks = blocks_of(core, self.numbers.ravel(), by_rows, align, self._is_finer)
            return read(self._blocks)


def rows_by_key(counter: Streaming) -> dict[str, int]:
    """Of the slices that have rows. Without slices, the one key is empty."""
    with counter._lock:
        if not isinstance(counter, PerGroup):
            return {"": counter.rows // counter._core.groups} if counter.rows else {}
        sizes, columns = counter.rows_by_group(), counter._groups_per_key
    return {key: rows // columns for key, rows in sizes.items()}


def has_more_than(limit: int, counter: Streaming) -> str | None:
    """Gives "slices" or "classes" if it has more of those."""
    with counter._lock:
        core = counter._core
        # Keys and names without rows are numbered too, so each first test is an upper bound.
        if (
            core.groups > limit
            and isinstance(counter, PerGroup)
            and np.count_nonzero(counter._rows_by_number()) > limit
        ):
            return "slices"
        if isinstance(core, PairCore) and len(core.names) > limit < len(core.pairs.ids()):
            return "classes"
        return None


def keep_finer_blocks(counter: PerGroup) -> None:
    """Of all its slices together, while its rows are few."""
    counter._keeps_finer = True


def pooled_columns(counter: S, columns: int) -> S:
    """A copy in which each slice has one column, which pools all of its own."""
    pooled = counter.empty()
    with counter._lock:
        core, ours = counter._core, pooled._core
        targets = np.arange(core.groups, dtype=np.uint32) // np.uint32(columns)
        ours.merge(core, targets)
        if isinstance(core, BlockCore) and isinstance(ours, BlockCore) and core.finer:
            ours.finer = BlockCore(core.finer.plain, 0, FINER_BLOCKS)
            ours.finer.blocks.merge(core.finer.blocks, nested(targets[:columns], FINER_BLOCKS))
        if isinstance(counter, PerGroup) and isinstance(pooled, PerGroup):
            pooled._numbers = dict(counter._numbers)
    return pooled


def points_of(
    template: CurveCounter, labels: Array, scores: Array, weights: Array | None
) -> _core._Points:
    """Of the curve of these checked rows, without the cost of a counter."""
    core = template._new_core(1)
    core.update(labels, scores, weights, template._rules.core)
    return core.points(0, template.inclusive)


def dump(counter: Streaming) -> Saved:
    return counter._dump()


def restored_like(template: S, saved: Saved) -> S:
    """`saved` is untrusted, and must have the template's settings."""
    return template._require_same_settings(restore(saved))

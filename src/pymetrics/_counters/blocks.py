"""A state whose every group is split into the jackknife's blocks."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._core import BLOCKS
from pymetrics._counters.counters import CurveCounter
from pymetrics._counters.pairs import PairCore
from pymetrics._counters.plain import Counter, KeyCodes, nested
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import Settings
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Indices

# With this many, the error of a paired difference is right for models that are nearly the same.
BLOCK_POINTS = 4096
# From 32 blocks a standard error is itself 13% uncertain, so a p-value near the limit turns on how
# the rows were ordered. Few rows are therefore also counted with each block split into 32.
MOST_FINER_ROWS, FINER_BLOCKS = 65_536, BLOCKS * BLOCKS
_WIDEST = 256  # thresholds in all classes, whose sums in every finer block take 8 MB
_NUMBERS = np.arange(FINER_BLOCKS, dtype=np.uint16)


def finer_blocks_of(units: Array, names: NDArray[np.uint16] = _NUMBERS) -> NDArray[np.uint16]:
    """Each unit's entry of `names`. A finer block's number, modulo 32, is its block."""
    return _core.finer_blocks_of(np.ascontiguousarray(units, np.int64), names)


# Of each finer block. A job hashes its units once, and gives every counter these in their place.
LEAST_UNITS = np.unique(finer_blocks_of(np.arange(1 << 14)), return_index=True)[1].astype(np.uint16)


def without_finer_blocks(counter: Saved) -> Saved:
    return counter._replace(parts=[part for part in counter.parts if part.kind != "Finer"])


class Units(NamedTuple):
    ids: Array  # in a shape that fits their batch
    offered: int | None = None  # if they are the rows' positions, the one after the last


class BlockCore:
    """A `KernelState` whose `whole` groups are pooled from their blocks, and a `Split`.

    Only a bounded curve is counted twice: finely for its metrics, and coarsely for their variance.
    """

    def __init__(self, plain: Counter, groups: int, size: int = BLOCKS) -> None:
        self.plain = self._of_blocks = plain
        self.kind, self.sources = plain._kind, plain._sources
        self.size = size  # blocks in each group
        self.finer: BlockCore | None = None  # the same rows without their keys, while they are few
        self._fine: _core.KernelState | None = None
        self._pooled: _core.KernelState | None = None
        self._rows: NDArray[np.uint64] | None = None
        if isinstance(plain, CurveCounter) and plain.max_points not in (None, BLOCK_POINTS):
            self._of_blocks = CurveCounter(**Settings(self.settings, max_points=BLOCK_POINTS))
            self._fine = plain._new_core(groups)
        self.blocks: _core.KernelState = self._of_blocks._new_core(groups * size)
        self.by_unit: bool | None = None  # until it has rows
        self.offered = 0  # rows without units, counted or not

    @property
    def settings(self) -> Settings:
        return self.plain._settings()

    @property
    def groups(self) -> int:
        return self.blocks.groups // self.size

    @property
    def rows(self) -> int:
        return self.blocks.rows

    @property
    def load(self) -> int:
        return self.blocks.load + self.blocks.groups

    def rows_by_group(self) -> NDArray[np.uint64]:
        return np.asarray(self.rows_by_block().sum(axis=1))

    def rows_by_block(self) -> NDArray[np.uint64]:
        if self._rows is None:
            self._rows = self.blocks.rows_by_group().reshape(-1, self.size)
        return self._rows

    def whole(self) -> _core.KernelState:
        """The plain counter's state."""
        if self._fine is not None:
            if self._fine.rows != self.rows:
                raise RuntimeError("this counter ran out of memory in the middle of a batch")
            return self._fine
        if self._pooled is None:
            pooled = self.plain._new_core(self.groups)
            pooled.merge(self.blocks, np.arange(self.blocks.groups, dtype=np.uint32) // BLOCKS)
            self._pooled = pooled
        return self._pooled

    def read(self, group: int) -> Any:
        return self.plain._read(self.whole(), group)

    def read_block(self, place: int) -> Any:
        return self.plain._read(self.blocks, place)

    def read_together(self, places: Indices) -> Any:
        targets = np.isin(np.arange(self.blocks.groups), places).astype(np.uint32)
        pooled = self._of_blocks._new_core(2)
        pooled.merge(self.blocks, targets)
        return self.plain._read(pooled, 1)

    def units_for(self, batch: Any, units: Array | None) -> Units:
        if self.by_unit not in (None, units is not None):
            earlier = "had units" if self.by_unit else "had none"
            raise ValueError(f"every batch needs units, or none; the earlier ones {earlier}")
        if units is not None:
            return Units(batch.fit(units, "units"))
        end = self.offered + math.prod(batch.row_shape)
        return Units(np.arange(self.offered, end).reshape(batch.row_shape), end)

    def count(
        self,
        batch: Any,
        keys: KeyCodes | None,
        targets: Indices | None,
        units: Units,
        keeps_finer: bool = True,
    ) -> None:
        in_blocks = None if targets is None else nested(targets, BLOCKS)
        self._change(
            lambda: self._of_blocks._count(self.blocks, batch, (keys, in_blocks, units.ids)),
            lambda fine: self.plain._count(fine, batch, (keys, targets, None)),
            (lambda finer: finer._count_finer(batch, units.ids)) if keeps_finer else None,
            len(targets) // keys[2] if keys and targets is not None else None,
            units.offered is None,
            units.offered or 0,
        )

    def _count_finer(self, batch: Any, units: Array) -> None:
        """The kernel's groups go by key, class and block, and ours by class, key and block."""
        second = finer_blocks_of(units.ravel()) // np.uint32(BLOCKS)
        keys = second.astype(np.uint32).reshape(units.shape), None, BLOCKS
        groups = np.arange(self.blocks.groups, dtype=np.uint32).reshape(-1, BLOCKS, BLOCKS)
        self.plain._count(self.blocks, batch, (keys, groups.swapaxes(0, 1).ravel(), units))

    def _has_few_rows(self, columns: int) -> bool:
        if not 0 < self.rows <= MOST_FINER_ROWS * columns:
            return False
        # A curve, or four classes of a confusion matrix, cost about as much as 16 thresholds.
        width = max([16, *(len(v) for v in self.settings.values() if isinstance(v, np.ndarray))])
        if isinstance(self.blocks, PairCore):
            width = 4 * len(self.blocks.pairs.ids())
        return columns * width <= _WIDEST

    def merge(self, other: BlockCore, targets: Indices | None = None) -> None:
        fine, finer = other._fine and other.whole(), other.finer
        self._change(
            lambda: self.blocks.merge(
                other.blocks, None if targets is None else nested(targets, BLOCKS)
            ),
            lambda core: core.merge(fine, targets) if fine else None,
            (lambda core: core.blocks.merge(finer.blocks)) if finer else None,
            finer.groups if finer else None,
            other.by_unit,
            self.offered + other.offered,
        )

    def _change(
        self,
        of_blocks: Callable[[], None],
        update_full_curve: Callable[[_core.KernelState], None],
        update_subblocks: Callable[[BlockCore], None] | None,
        columns: int | None,
        by_unit: bool | None,
        offered: int,
    ) -> None:
        """The first step can be refused but not undone, so even Ctrl-C then waits for the rest.

        `columns` is the number of groups for each key, if there are keys.
        """
        rows, is_done, self._pooled, self._rows = self.rows, False, None, None
        finer, self.finer = self.finer, None  # until it has these rows too
        try:
            of_blocks()
            if self._fine is not None:
                update_full_curve(self._fine)
            is_done = True
        finally:
            if is_done or self.rows > rows:
                self.offered = offered
            if self.rows > rows:
                self.by_unit = by_unit
                if self._fine is not None and self._fine.rows == rows:
                    update_full_curve(self._fine)
            else:
                self.finer = finer
        columns, is_whole = columns or self.groups, finer or not rows
        if self.rows > rows and update_subblocks and is_whole and self._has_few_rows(columns):
            finer = finer or BlockCore(self._of_blocks, columns, FINER_BLOCKS)
            finer._rows = None
            update_subblocks(finer)
            self.finer = finer

    def saved(self, kind: str, groups: Indices) -> Saved:
        saved_core = self.plain._saved_core
        saved = saved_core(kind, self.blocks, nested(groups, BLOCKS))
        parts = [] if self._fine is None else [saved_core("Curves", self.whole(), groups)]
        if self.finer:
            places = np.arange(self.finer.blocks.groups, dtype=np.uint32)
            parts.append(saved_core("Finer", self.finer.blocks, places))
        meta = saved.meta | {"by_unit": self.by_unit, "offered": self.offered}
        return saved._replace(meta=meta, parts=parts)

    def restore(self, saved: Saved) -> None:
        self._of_blocks._restore_core(self.blocks, saved)
        has_finer = bool(saved.parts) and saved.parts[-1].kind == "Finer"
        if self.blocks.groups % BLOCKS or len(saved.parts) != (self._fine is not None) + has_finer:
            raise ValueError("it does not hold whole groups of blocks")
        if self._fine is not None:
            self.plain._restore_core(self._fine, saved.parts[0])
            if not np.array_equal(self._fine.rows_by_group(), self.rows_by_group()):
                raise ValueError("its blocks do not hold the rows of its curves")
        if has_finer:
            self.finer = BlockCore(self._of_blocks, 0, FINER_BLOCKS)
            self._of_blocks._restore_core(self.finer.blocks, saved.parts[-1])
            columns = self.groups // len(saved.meta.get("keys") or [""])
            rows = self.finer.blocks.rows_by_group()
            if not (
                self._has_few_rows(columns)
                and len(rows) == columns * FINER_BLOCKS
                and np.array_equal(
                    rows.reshape(-1, BLOCKS, BLOCKS).sum(1),
                    self.rows_by_block().reshape(-1, columns, BLOCKS).sum(0),
                )
            ):
                raise ValueError("its finer blocks do not hold the rows of its blocks")
        self.offered = options.whole_number(saved.meta["offered"], "offered", 0, 2**62)
        self.by_unit = saved.meta["by_unit"]
        if type(self.by_unit) is not (bool if self.rows else type(None)):
            raise ValueError("it does not say whether its rows had units")

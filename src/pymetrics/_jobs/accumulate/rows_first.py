"""An accumulator that keeps a slice's rows for as long as they are smaller than its counters.

The rule looks only at a slice's number of rows, so any sharding gives the same state. A slice that
came with counters, as those of older states do, stays counted.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress, count
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pymetrics._counters.blocks import MOST_FINER_ROWS, without_finer_blocks
from pymetrics._counters.groups import Groups
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import Array, Floats, Indices
from pymetrics._inputs.keys import numbered
from pymetrics._jobs.accumulate.accumulator import Accumulator, Rows
from pymetrics._jobs.accumulate.kept_rows import KeptRows, Sizes
from pymetrics._jobs.accumulate.selection import Joined, Selection
from pymetrics._runtime import locks

R = TypeVar("R", bound="RowsFirst")

FEW_ROWS = 512  # fewer are smaller than any counter with blocks; part of the saved format
_LEAST_LOAD = 1 << 20  # rows that are worth a pass over all pieces
_LOADS = 16
_ROWS_PER_PIECE, _PIECES_PER_PART = 8, 64  # that take as much memory


class Keeping(NamedTuple):
    """`blur` is thresholds and whether they are inclusive. A score then tells only its place."""

    most_rows: int
    weighted: bool
    blur: tuple[Floats, bool] | None = None


class RowsFirst(Accumulator):
    """For labels of 0, 1 or `IGNORED` and one score a row, which another accumulator has checked.

    The optional counters are of probabilities, and drop out at the first score outside [0, 1].
    """

    _is_tolerant = True

    def __init__(
        self,
        templates: Mapping[str, Any],
        sliced: bool,
        optional: Collection[str],
        keeping: Keeping,
    ) -> None:
        Accumulator.__init__(self, templates, sliced, optional)
        self._keeping, self._lock = keeping, locks.new_lock()
        self._numbers: dict[str, int] = {}
        self._counted: set[str] = set()  # their kept rows wait for `_count_large`
        self._kept: tuple[KeptRows, ...] = ()
        self._sizes: Sizes = np.zeros(0, np.int64)  # of the kept rows, by number
        self._pieces, self._is_sorted = 0, False
        self._is_settled = True  # whether no kept rows can be waiting to be counted

    # Taking rows

    def update(self, rows: Rows) -> None:
        keys = rows.groups.values
        if not self.names:
            return
        if self._counted.issuperset(keys):
            super().update(rows)
            return
        part = KeptRows.of(rows)
        with self._lock:
            is_large = self._are_counted(keys) | (part.sizes > self._keeping.most_rows)
            self._counted.update(compress(keys, is_large))
            self._is_settled = False
        self._count(part.pieces(is_large & (part.sizes > 0)), keys)
        if len((part := part.pieces(~is_large & (part.sizes > 0))).sizes):
            part = part.compact()
            if blur := self._keeping.blur:
                part = part._replace(columns=part.columns.snapped_to_thresholds(*blur))
            self._drop_unless_probabilities(part)
            with self._lock:
                self._keep([part], keys)

    def _are_counted(self, keys: Sequence[str]) -> Array:
        if not self._counted:
            return np.zeros(len(keys), bool)
        return np.fromiter(map(self._counted.__contains__, keys), bool, len(keys))

    def _drop_unless_probabilities(self, part: KeptRows) -> None:
        if not 0 <= part.columns.scores.min() <= part.columns.scores.max() <= 1:
            self.drop_optional()

    def _count(self, part: KeptRows, keys: Sequence[str]) -> None:
        for batch in part.batches(keys):
            Accumulator.update(self, batch)

    def _numbers_of(self, keys: Collection[str]) -> Indices:
        return np.fromiter(map(self._numbers.__getitem__, keys), np.uint32, len(keys))

    def _keep(self, parts: Iterable[KeptRows], keys: Collection[str]) -> None:
        """`keys` are those of the parts' numbers. Hold the lock."""
        numbers, self._totals = numbered(keys, self._numbers), {}
        self._is_settled = False
        self._sizes = np.pad(self._sizes, (0, len(self._numbers) - len(self._sizes)))
        for part in parts:
            self._kept = (*self._kept, part._replace(slices=numbers[part.slices]))
            np.add.at(self._sizes, self._kept[-1].slices, part.sizes)
            self._pieces, self._is_sorted = self._pieces + len(part.sizes) + _PIECES_PER_PART, False
        rows, large = self._sizes.sum(), self._sizes[self._sizes > self._keeping.most_rows].sum()
        is_scattered = (self._pieces - 2 * len(self._sizes)) * _ROWS_PER_PIECE > rows + _LEAST_LOAD
        if is_scattered or large > max(rows // 4, _LEAST_LOAD):
            self._count_large()
        if is_scattered:
            self._gather(sorts=False)

    def _count_large(self) -> None:
        is_large = self._sizes > self._keeping.most_rows
        is_large[self._numbers_of(self._numbers.keys() & self._counted)] = True
        if not len(large := np.flatnonzero(is_large & (self._sizes > 0))):
            return
        keys, waiting, self._kept = list(self._numbers), list(self._kept), ()
        self._counted.update(compress(keys, is_large))
        self._sizes, self._is_sorted = np.where(is_large, 0, self._sizes), False
        # A curve takes a slice's rows fastest all at once. Loads keep their copies small.
        for load in np.array_split(large, min(len(large), _LOADS)):
            self._count(KeptRows.of_slices(waiting, load, len(keys)), keys)
        while waiting:  # a part at a time, whose memory can then go
            stays = ~is_large[(part := waiting.pop()).slices]
            if part.sizes[stays].any():
                self._kept = (*self._kept, part.pieces(stays).compact())

    def _gather(self, sorts: bool) -> None:
        if self._kept:
            self._kept = (KeptRows.gathered(self._kept, len(self._sizes), sorts),)
        self._pieces, self._is_sorted = len(self._sizes), sorts

    def plus(self: R, other: R) -> R:
        with locks.both(self._lock, other._lock):
            twin = super().plus(other)
            twin._lock, twin._numbers = locks.new_lock(), dict(self._numbers)
            twin._counted = self._counted | other._counted
            twin._keep(other._kept, list(other._numbers))
            return twin

    # Reading

    def _settled(self) -> tuple[KeptRows, ...]:
        with self._lock:
            if not self._is_settled:
                self._count_large()
                self._is_settled = True
            return self._kept

    def _number_in_order(self) -> None:
        """That in which slices are saved, which then takes no copy of their rows."""
        keys, self._numbers = list(self._numbers), dict(zip(sorted(self._numbers), count()))
        numbers = self._numbers_of(keys)
        self._sizes = self._sizes[numbers.argsort()]
        self._kept = tuple(part._replace(slices=numbers[part.slices]) for part in self._kept)

    def _sorted(self, keys: Sequence[str]) -> tuple[KeptRows, list[int]]:
        """All kept rows, and which piece of them each of these slices is."""
        with self._lock:
            if not self._is_sorted:
                self._number_in_order()
                self._gather(sorts=True)
            return self._kept[0], [self._numbers[key] for key in keys]

    def _kept_sizes(self) -> dict[str, int]:
        with self._lock:
            self._settled()
            sizes = self._sizes.tolist()
            return dict(compress(zip(self._numbers, sizes, strict=True), sizes))

    def rows_by_key(self, name: str) -> dict[str, int]:
        return self._kept_sizes() | super().rows_by_key(name)

    def _empty_total(self, name: str) -> Streaming:
        """For all rows, when they are all kept."""
        counter: Streaming = self._counters[name]
        return counter.template if isinstance(counter, PerGroup) else counter.empty()

    def _pooled(self, name: str) -> Streaming:
        if not (parts := self._settled()):
            return super()._pooled(name)
        total = super()._pooled(name) if self._counted else self._empty_total(name)
        counters = self._holding(name, total)
        for part in parts:
            for batch in part.batches(None):
                counters.update(batch)
        return total

    def select(self, name: str, keys: Sequence[str] | None) -> Selection:
        """The kept ones among them are counted now, so ask for a thousand or so at a time."""
        if not self._settled() or keys is None or self._counted.issuperset(keys):
            return self._selection(name, keys)
        if self._counted.isdisjoint(keys):
            return self._kept_selection(name, keys)
        is_counted = self._are_counted(keys)
        kept = self._kept_selection(name, list(compress(keys, ~is_counted)))
        return Joined(kept, self._selection(name, list(compress(keys, is_counted))), is_counted)

    def _kept_selection(self, name: str, keys: Sequence[str]) -> Selection:
        return Selection(self._counted_now(name, keys))

    def _counted_now(self, name: str, keys: Sequence[str], into: Streaming | None = None) -> Groups:
        counters = self._holding(name, into or self._counters[name].empty())
        for batch in KeptRows.picked(*self._sorted(keys)).batches(keys):
            counters.update(batch)
        return counters.locate(name, keys)

    # Saving

    def dump(self) -> Saved:
        if not (keys := sorted(self._kept_sizes())):
            return super().dump()
        rows, saved = KeptRows.picked(*self._sorted(keys)), super().dump()
        size = sum(self.rows_by_key(next(iter(self.names))).values())
        if size > MOST_FINER_ROWS or not self.has_totals:  # they will never be read
            rows = rows.without_finer_blocks()
            saved = saved._replace(parts=list(map(without_finer_blocks, saved.parts)))
        return saved._replace(parts=[*saved.parts, rows.saved(keys)])

    def restore(self, saved: Saved) -> None:
        has_rows = bool(saved.parts and saved.parts[-1].kind == "KeptRows")
        super().restore(saved._replace(parts=saved.parts[:-1]) if has_rows else saved)
        names = list(self.names)
        for name in names:
            self._counted.update(super().rows_by_key(name))
        if has_rows:
            most, weighted, _ = self._keeping
            rows = KeptRows.restore(saved.parts[-1], weighted, bool(self._with_blocks), most)
            keys = saved.parts[-1].meta["keys"]
            self._drop_unless_probabilities(rows)
            if not names or names != list(self.names) or not self._counted.isdisjoint(keys):
                raise ValueError("its kept rows do not fit its counters")
            self._keep([rows], keys)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._settled()
            return super().__getstate__() | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=locks.new_lock())

"""An accumulator that keeps the rows of small slices, and counts them when they are read.

Calibration and jackknife blocks take kilobytes for each slice. With 100,000 slices those would be
gigabytes, though the rows themselves are far less.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from pymetrics import _core
from pymetrics._counters.saved.format import Saved
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import Categories
from pymetrics._jobs.accumulate.accumulator import Accumulator, Rows
from pymetrics._jobs.accumulate.kept_rows import KeptRows
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._runtime import locks

FEW_ROWS = 512  # part of the saved format
_LEAST_LOAD = 1 << 20


class SmallSlices(Accumulator):
    """For labels of 0, 1 or `IGNORED` and one score a row, which another accumulator has checked.

    The optional counters are of probabilities, and drop out at the first score outside [0, 1]. With
    `blur`, which is thresholds and whether they are inclusive, a kept score tells only which of
    them it passes.
    """

    _is_tolerant = True

    def __init__(
        self,
        templates: Mapping[str, Any],
        optional: Collection[str],
        weighted: bool,
        blur: tuple[Floats, bool] | None = None,
    ) -> None:
        super().__init__(templates, True, optional)
        self._weighted, self._blur = weighted, blur
        self._lock = locks.new_lock()
        self._large: set[str] = set()
        self._kept: tuple[KeptRows, ...] = ()  # any slice may have rows here until `_settled`
        self._room = _LEAST_LOAD
        self._index: tuple[dict[str, int], Array] | None = None  # each key's number and first row

    def update(self, rows: Rows) -> None:
        if not self.names:
            return
        keys, self._totals = rows.groups.values, {}
        if not self._large.issuperset(keys):
            rows = _take(rows, counted_rows(rows.arrays[0], rows.weights))
            sizes = np.bincount(rows.groups.codes.astype(np.intp), minlength=len(keys))
            with self._lock:
                is_large = self._note_large(keys, sizes)
            if not sizes[is_large].any():
                self._keep([KeptRows.of(rows)] if sizes.any() else [])
                return
            if sizes[~is_large].any():
                in_large = is_large.take(rows.groups.codes)
                self._keep([KeptRows.of(_take(rows, ~in_large))])
                rows = _take(rows, in_large)
        super().update(rows)

    def _note_large(self, keys: Sequence[str], sizes: Array) -> Array:
        is_large = (sizes > FEW_ROWS) | np.fromiter(map(self._large.__contains__, keys), bool)
        self._large.update(compress(keys, is_large))
        return np.asarray(is_large)

    def _keep(self, parts: Sequence[KeptRows]) -> None:
        if self._blur:
            parts = [part.snapped_to_thresholds(*self._blur) for part in parts]
        if any(((part.scores < 0) | (part.scores > 1)).any() for part in parts):
            self.drop_optional()
        with self._lock:
            if parts:
                self._kept, self._index = (*self._kept, *parts), None
                self._room -= sum(len(part.scores) + len(part.keys) + 64 for part in parts)
            if self._room < 0:
                self._count_large()

    def _count_large(self) -> None:
        if not self.names:
            self._kept, self._room = (), _LEAST_LOAD
        if not self._kept or self._index is not None:
            return
        rows = KeptRows.joined(self._kept)
        if (in_large := self._note_large(rows.keys, rows.sizes()).take(rows.slices)).any():
            for batch in (rows if in_large.all() else rows.take(in_large)).batches():
                super().update(batch)
            rows = rows.take(~in_large)
        self._kept, self._room = (rows,), len(rows.scores) + _LEAST_LOAD

    def _settled(self) -> KeptRows | None:
        """The rows of the small slices, by key."""
        with self._lock:
            self._count_large()
            if self._kept and self._index is None:
                rows = self._kept[0].by_key()
                numbers = {key: number for number, key in enumerate(rows.keys)}
                self._kept = (rows,) if numbers else ()
                self._index = numbers, np.append(0, rows.sizes().cumsum())
            return self._kept[0] if self._kept else None

    def merge(self, other: SmallSlices) -> None:
        with locks.both(self._lock, other._lock):
            super().merge(other)
            if not other._large <= self._large:
                self._large, self._index = self._large | other._large, None
            self._keep(other._kept)

    def copy(self) -> SmallSlices:
        with self._lock:
            twin = super().copy()
            twin._lock, twin._large = locks.new_lock(), set(self._large)
            return twin

    def rows_by_key(self, name: str) -> dict[str, int]:
        rows = self._settled()
        small = dict(zip(rows.keys, rows.sizes().tolist(), strict=True)) if rows else {}
        return small | super().rows_by_key(name)

    def pooled(self, name: str) -> Accumulator:
        rows = self._settled()
        return _with(super().pooled(name), rows) if rows else super().pooled(name)

    def select(self, name: str, keys: Sequence[str] | None) -> Selection:
        """The small ones among them are counted now, so ask for a thousand or so at a time."""
        rows = self._settled()
        if keys is None or rows is None or self._index is None:
            return super().select(name, keys)
        (numbers, starts), parts = self._index, []
        if large := [place for place, key in enumerate(keys) if key not in numbers]:
            parts.append(self.locate(name, [keys[place] for place in large]))
        if small := [place for place, key in enumerate(keys) if key in numbers]:
            small_keys = [keys[place] for place in small]
            at = np.array([numbers[key] for key in small_keys], np.intp)
            sizes = starts[at + 1] - starts[at]
            places = np.arange(sizes.sum()) + (starts[at] - (sizes.cumsum() - sizes)).repeat(sizes)
            slices = np.arange(len(small_keys), dtype=np.uint32).repeat(sizes)
            wanted = rows.take(places)._replace(keys=small_keys, slices=slices)
            empty = self._holding(name, self._counters[name].empty(), sliced=True)
            parts.append(_with(empty, wanted).locate(name, small_keys))
        return Selection(*parts, places=large + small)

    def dump(self) -> Saved:
        rows, saved = self._settled(), super().dump()
        return saved._replace(parts=[*saved.parts, rows.saved()]) if rows else saved

    def restore(self, saved: Saved) -> None:
        has_rows = bool(saved.parts and saved.parts[-1].kind == "KeptRows")
        super().restore(saved._replace(parts=saved.parts[:-1]) if has_rows else saved)
        names = list(self.names)
        for sizes in map(super().rows_by_key, names):
            if min(sizes.values(), default=FEW_ROWS + 1) <= FEW_ROWS:
                raise ValueError("a small slice does not have its rows")
            self._large.update(sizes)
        if has_rows:
            self._keep([KeptRows.restore(saved.parts[-1], self._weighted, _core.BLOCKS, FEW_ROWS)])
            if not names or names != list(self.names):
                raise ValueError("its kept rows do not fit its counters")

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._count_large()
            return super().__getstate__() | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=locks.new_lock())


def counted_rows(labels: Array, weights: Array | None) -> Array | slice:
    """Picks the rows that have weight, and not the label `IGNORED`."""
    counted = labels != IGNORED if weights is None else (labels != IGNORED) & (weights != 0)
    return slice(None) if counted.all() else counted


def _take(rows: Rows, which: Array | slice) -> Rows:
    labels, scores = rows.arrays
    codes = np.broadcast_to(rows.groups.codes, scores.shape)[which]
    weights, blocks = (None if a is None else a[which] for a in (rows.weights, rows.blocks))
    groups = Categories(codes, rows.groups.values)
    return Rows(labels[which], scores[which], weights, groups, blocks)


def _with(counters: Accumulator, rows: KeptRows) -> Accumulator:
    for batch in rows.batches():
        counters.update(batch)
    return counters

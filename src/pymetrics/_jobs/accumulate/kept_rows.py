"""Rows of one score, kept as they are, by slice; `curves/kept` has the plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.blocks import FINER_BLOCKS, LEAST_UNITS, finer_blocks_of
from pymetrics._counters.saved.format import Packed, Saved, Sink, ordered_bits, scores_of_bits
from pymetrics._inputs.arrays import Array, Floats, Indices
from pymetrics._inputs.categories import Categories
from pymetrics._jobs.accumulate.accumulator import Rows
from pymetrics._jobs.slicing.keys import NO_SLICES

Sizes = NDArray[np.int64]

# The bits of a mark. A score that was widened from float32 still meets thresholds as float32.
_POSITIVE, _WIDENED = 1, 2
_BATCH_ROWS, _PACKED_ROWS = 1 << 20, 1 << 16
_ROWS_ALONE = 1 << 18  # no two pieces of more share a batch, so a curve need not split them


class Columns(NamedTuple):
    scores: Array  # float32 or float64
    marks: Array  # uint8
    weights: Array | None  # float32 or float64
    units: NDArray[np.uint16] | None

    @staticmethod
    def of(rows: Rows) -> Columns:
        labels, scores = rows.arrays
        with np.errstate(invalid="ignore"):  # a row without weight may have any label
            return Columns(
                _as_reals(scores),
                np.ascontiguousarray(labels, np.uint8),
                None if rows.weights is None else _as_reals(rows.weights),
                rows.units,
            )

    def take(self, rows: Array | slice) -> Columns:
        return Columns._make(None if column is None else column[rows] for column in self)

    def widened(self) -> Columns:
        if self.scores.dtype == np.float64:
            return self
        return self._replace(scores=self.scores.astype(np.float64), marks=self.marks | _WIDENED)

    def with_wide_weights(self) -> Columns:
        return self._replace(weights=np.asarray(self.weights, np.float64))

    def snapped_to_thresholds(self, thresholds: Floats, inclusive: bool) -> Columns:
        """Of new rows. In place of each score, the lowest that passes the same thresholds."""
        wide, largest = np.sort(thresholds), np.finfo(np.float64).max
        with np.errstate(over="ignore", under="ignore"):
            cuts = wide.astype(self.scores.dtype)
            lowest = wide if inclusive else np.nextafter(wide, np.inf)
        passed = cuts.searchsorted(self.scores, "right" if inclusive else "left")
        return self._replace(scores=np.append(-largest, lowest).clip(-largest, largest)[passed])

    def as_rows(self, groups: Categories) -> Iterator[Rows]:
        """With each score in the width that it came in."""
        if self.marks.max(initial=0) < _WIDENED:
            yield Rows(self.marks, self.scores, self.weights, groups, self.units)
            return
        is_narrow = self.marks >= _WIDENED
        for rows, dtype in ((is_narrow, np.float32), (~is_narrow, np.float64)):
            scores, marks, weights, units = self.take(rows)
            some = Categories(np.broadcast_to(groups.codes, len(rows))[rows], groups.values)
            yield Rows(marks & _POSITIVE, scores.astype(dtype), weights, some, units)


def _as_reals(values: Array) -> Array:
    is_narrow = values.dtype in (np.float16, np.float32)
    return np.ascontiguousarray(values, np.float32 if is_narrow else np.float64)


class KeptRows(NamedTuple):
    """Pieces of columns that never change. Each has rows of the slice that `slices` numbers."""

    columns: Columns
    starts: Sizes
    sizes: Sizes
    slices: Indices

    @staticmethod
    def _in_turn(sizes: Sizes, columns: Sequence[Array | None]) -> KeptRows:
        slices = np.arange(len(sizes), dtype=np.uint32)
        return KeptRows(Columns._make(columns), sizes.cumsum() - sizes, sizes, slices)

    @staticmethod
    def of(rows: Rows) -> KeptRows:
        """The rows that count, with a piece for each of their groups' values."""
        columns = Columns.of(rows)
        codes = np.broadcast_to(rows.groups.codes, len(columns.marks)).astype(np.uint32)
        return KeptRows._in_turn(*_core.split_rows(columns, codes, len(rows.groups.values)))

    @staticmethod
    def gathered(parts: Sequence[KeptRows], slices: int, sorts: bool = False) -> KeptRows:
        """A copy with one piece for each of so many slices."""
        if len({part.columns.scores.dtype for part in parts}) > 1:
            parts = [part._replace(columns=part.columns.widened()) for part in parts]
        if len({np.asarray(part.columns.weights).dtype for part in parts}) > 1:
            parts = [part._replace(columns=part.columns.with_wide_weights()) for part in parts]
        return KeptRows._in_turn(*_core.gather_rows(parts, slices, sorts))

    @staticmethod
    def of_slices(parts: Sequence[KeptRows], wanted: Array, slices: int) -> KeptRows:
        """A copy with one piece for each that is `wanted` among so many slices."""
        is_wanted = np.bincount(wanted, minlength=slices) > 0
        pieces = [part.pieces(is_wanted[part.slices]) for part in parts]
        return KeptRows.gathered(pieces, slices).pieces(wanted)

    def pieces(self, which: Array | slice) -> KeptRows:
        return KeptRows(self.columns, self.starts[which], self.sizes[which], self.slices[which])

    def picked(self, pieces: Sequence[int]) -> KeptRows:
        """Those pieces, as slices that are numbered in turn."""
        return self.pieces(np.array(pieces))._replace(
            slices=np.arange(len(pieces), dtype=np.uint32)
        )

    def compact(self) -> KeptRows:
        """With its pieces one after the other, and no other rows."""
        is_whole = self.sizes.sum() == len(self.columns.marks)
        if is_whole and np.array_equal(self.starts, self.sizes.cumsum() - self.sizes):
            return self
        apart = self._replace(slices=np.arange(len(self.slices), dtype=np.uint32))
        return KeptRows.gathered([apart], len(self.slices))._replace(slices=self.slices)

    def batches(self, keys: Sequence[str] | None) -> Iterator[Rows]:
        """`keys` are those of the slices' numbers. Without them, the rows have no slices."""
        room = np.where(self.sizes > _ROWS_ALONE, _BATCH_ROWS, self.sizes)
        firsts = np.unique(room.cumsum() // _BATCH_ROWS, return_index=True)[1].tolist()
        for first, end in zip(firsts, [*firsts[1:], None], strict=False):
            columns, _, sizes, slices = self.pieces(slice(first, end)).compact()
            groups = NO_SLICES
            if keys is not None:
                codes = np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))).repeat(sizes)
                groups = Categories(codes, [keys[number] for number in slices.tolist()])
            yield from columns.as_rows(groups)

    def rows_of(self, piece: int) -> tuple[Array, Array, Array | None]:
        """Labels, scores and weights for a curve, to which the width of a score means nothing."""
        scores, marks, weights, _ = self.columns
        rows = slice(start := self.starts.item(piece), start + self.sizes.item(piece))
        return marks[rows] & _POSITIVE, scores[rows], None if weights is None else weights[rows]

    def swept(self, by_block: bool) -> Floats:
        """Of sorted pieces, as `_core.sweep_rows` gives it."""
        return _core.sweep_rows(self.columns, self.starts, self.sizes, by_block)

    def without_finer_blocks(self) -> KeptRows:
        """Sorted anew, since those decided the order of ties."""
        if (units := self.columns.units) is None:
            return self
        coarse = finer_blocks_of(units, np.tile(LEAST_UNITS[: _core.BLOCKS], _core.BLOCKS))
        rows = self._replace(columns=self.columns._replace(units=coarse))
        return KeptRows.gathered([rows], len(self.slices), sorts=True)

    def saved(self, keys: list[str]) -> Saved:
        """Of sorted pieces."""
        scores, marks, weights, units = self.compact().columns

        def packed(read: Callable[[slice], Array]) -> Packed:
            def write(sink: Sink) -> None:
                for start in range(0, len(scores), _PACKED_ROWS):
                    _core.pack(read(slice(start, start + _PACKED_ROWS)).astype(np.uint64), sink)

            return Packed(len(scores), 1, write)

        def steps(rows: slice) -> Array:
            before = (
                ordered_bits(scores[rows.start - 1 : rows.start]) if rows.start else np.uint64(0)
            )
            return np.diff(ordered_bits(scores[rows]), prepend=before)

        narrow = np.uint8(_WIDENED * (scores.dtype == np.float32))
        arrays = {
            "sizes": self.sizes.astype(np.uint64),
            "steps": packed(steps),
            "marks": packed(lambda rows: marks[rows] | narrow),
        }
        if weights is not None:
            arrays["weights"] = np.asarray(weights, np.float64).view(np.uint64)
        if units is not None:
            arrays["blocks"] = packed(lambda rows: finer_blocks_of(units[rows]))
        return Saved("KeptRows", {"keys": keys}, arrays)

    @staticmethod
    def restore(saved: Saved, weighted: bool, has_blocks: bool, most: int) -> KeptRows:
        """`most` is the number of rows that a slice may have."""
        keys, sizes = saved.meta["keys"], saved.array("sizes", np.uint64)
        scores = scores_of_bits(saved.array("steps", np.uint64).cumsum())
        marks = saved.array("marks", np.uint64)
        weights = saved.array("weights", np.uint64).view(np.float64) if weighted else None
        blocks = saved.array("blocks", np.uint64) if has_blocks else None
        with np.errstate(all="ignore"):
            narrow = scores.astype(np.float32)
            is_sound = (
                all(type(key) is str for key in keys)
                and keys == sorted(set(keys))
                and len(keys) == len(sizes) > 0
                and ((sizes > 0) & (sizes <= most)).all()
                and {len(a) for a in (scores, marks, weights, blocks) if a is not None}
                == {int(sizes.sum())}
                and marks.max() <= _POSITIVE | _WIDENED
                and np.isfinite(scores).all()
                and ((narrow == scores) | (marks < _WIDENED)).all()
                and (weights is None or ((weights > 0) & (weights <= 1e100)).all())
                and (blocks is None or blocks.max() < FINER_BLOCKS)
            )
        if not is_sound:
            raise ValueError("its kept rows are not rows of slices")
        units = None if blocks is None else LEAST_UNITS.take(blocks.view(np.int64))
        columns = Columns(scores, marks.astype(np.uint8), weights, units)
        if marks.min() >= _WIDENED:
            columns = columns._replace(scores=narrow, marks=columns.marks & _POSITIVE)
        return KeptRows._in_turn(sizes.astype(np.int64), columns)

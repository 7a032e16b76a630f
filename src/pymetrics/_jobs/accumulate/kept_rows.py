"""Counted rows of one score, kept as they are, by slice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics._counters.saved.format import Saved
from pymetrics._inputs.arrays import Array
from pymetrics._inputs.categories import Categories
from pymetrics._jobs.accumulate.accumulator import Rows

# The bits of a mark, above which stands the block. A narrow score meets thresholds as float32.
_POSITIVE, _NARROW, _BLOCK_SHIFT = 1, 2, 2
_BATCH_ROWS = 1 << 18  # the kernel lists the terms of each row, in memory that it can then reuse


class KeptRows(NamedTuple):
    """Never changed. `slices` index `keys`, which may repeat."""

    keys: list[str]
    slices: NDArray[np.uint32]
    marks: NDArray[np.uint8]
    scores: NDArray[np.float64]
    weights: NDArray[np.float64] | None

    @staticmethod
    def of(batch: Rows) -> KeptRows:
        labels, scores = batch.arrays
        is_narrow = scores.dtype in (np.float16, np.float32)
        marks: Array = labels.astype(np.uint8) | np.uint8(_NARROW * is_narrow)
        return KeptRows(
            batch.groups.values,
            batch.groups.codes.astype(np.uint32),
            marks if batch.blocks is None else marks | batch.blocks << _BLOCK_SHIFT,
            scores.astype(np.float64),
            None if batch.weights is None else batch.weights.astype(np.float64),
        )

    @staticmethod
    def joined(parts: Sequence[KeptRows]) -> KeptRows:
        """With each key once."""
        numbers: dict[str, int] = {}
        slices = [
            np.array([numbers.setdefault(key, len(numbers)) for key in part.keys], np.uint32).take(
                part.slices
            )
            for part in parts
        ]
        columns: list[Any] = [
            None if column[0] is None else np.concatenate(column)
            for column in zip(*(part[2:] for part in parts), strict=True)
        ]
        return KeptRows(list(numbers), np.concatenate(slices), *columns)

    def take(self, rows: Array | slice) -> KeptRows:
        columns: list[Any] = [None if column is None else column[rows] for column in self[1:]]
        return KeptRows(self.keys, *columns)

    def snapped_to_thresholds(self, thresholds: NDArray[np.float64], inclusive: bool) -> KeptRows:
        """With the lowest score that passes the same thresholds in place of each."""
        wide, largest = np.sort(thresholds), np.finfo(np.float64).max
        with np.errstate(over="ignore", under="ignore"):
            narrow = wide.astype(np.float32)
            lowest = wide if inclusive else np.nextafter(wide, np.inf)
        passed = [
            t.searchsorted(self.scores, "right" if inclusive else "left") for t in (wide, narrow)
        ]
        scores = np.append(-largest, lowest).clip(-largest, largest)
        is_narrow = self.marks & _NARROW
        return self._replace(
            scores=scores[np.where(is_narrow, passed[1], passed[0])],
            marks=(self.marks ^ is_narrow).astype(np.uint8),
        )

    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.slices, minlength=len(self.keys))

    def by_key(self) -> KeptRows:
        """Sorted, and with only the keys that have rows. Each key must be there once."""
        keys = sorted(compress(self.keys, self.sizes().astype(bool)))
        numbers = {key: number for number, key in enumerate(keys)}
        slices = np.array([numbers.get(key, 0) for key in self.keys], np.uint32)[self.slices]
        return self._replace(keys=keys, slices=slices).take(np.argsort(slices))

    def batches(self) -> Iterator[Rows]:
        for start in range(0, len(self.scores), _BATCH_ROWS):
            yield from self.take(slice(start, start + _BATCH_ROWS))._by_width()

    def _by_width(self) -> Iterator[Rows]:
        narrow = (self.marks & _NARROW).astype(bool)
        for rows, dtype in ((narrow, np.float32), (~narrow, np.float64)):
            if rows.any():
                part = self if rows.all() else self.take(rows)
                groups = Categories(part.slices, self.keys)
                yield Rows(
                    part.marks & _POSITIVE,
                    part.scores.astype(dtype, copy=False),
                    part.weights,
                    groups,
                    part.marks >> _BLOCK_SHIFT,
                )

    def saved(self) -> Saved:
        """Of rows `by_key`. The same rows give the same bytes."""
        numbers = {"scores": self.scores} | (
            {} if self.weights is None else {"weights": self.weights}
        )
        bits = {name: column.view(np.uint64) for name, column in numbers.items()}
        order = np.lexsort(list[Any]([self.marks, *reversed(bits.values()), self.slices]))
        arrays = {name: column[order] for name, column in (bits | {"marks": self.marks}).items()}
        return Saved(
            "KeptRows", {"keys": self.keys}, {"sizes": self.sizes().astype(np.uint64), **arrays}
        )

    @staticmethod
    def restore(saved: Saved, weighted: bool, blocks: int, most: int) -> KeptRows:
        """`most` is the number of rows that a slice may have."""
        keys, sizes = saved.meta["keys"], saved.array("sizes", np.uint64)
        marks = saved.array("marks", np.uint8).copy()
        scores = saved.array("scores", np.uint64).view(np.float64).copy()
        weights = saved.array("weights", np.uint64).view(np.float64).copy() if weighted else None
        narrow = scores[(marks & _NARROW).astype(bool)] if len(marks) == len(scores) else scores
        with np.errstate(all="ignore"):
            sound = (
                all(type(key) is str for key in keys)
                and keys == sorted(set(keys))
                and len(keys) == len(sizes)
                and ((sizes > 0) & (sizes <= most)).all()
                and sizes.sum()
                == len(marks)
                == len(scores)
                == len(scores if weights is None else weights)
                and (marks >> _BLOCK_SHIFT < blocks).all()
                and np.isfinite(scores).all()
                and (narrow.astype(np.float32) == narrow).all()
                and (weights is None or ((weights > 0) & (weights <= 1e100)).all())
            )
        if not sound:
            raise ValueError("its kept rows are not rows of slices")
        slices = np.arange(len(keys), dtype=np.uint32).repeat(sizes.astype(np.intp))
        return KeptRows(keys, slices, marks, scores, weights)

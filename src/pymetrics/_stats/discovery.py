"""Screening and confirming slices, from sums by cell. It uses no random numbers.

A table has the levels of one or two columns, then `HALF` of the jackknife's blocks, then slots.
A column's `members` say by condition which of its levels meet it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from pymetrics._core import BLOCKS
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._stats.jackknife import MIN_UNITS, effective_sample_size, sum_of_products
from pymetrics._stats.sign_flip import sign_flip_tail

HALF = BLOCKS // 2
_MOST_SCREENED, _AT_ONCE = 4096, 64
_ROUNDING = 1e-9


class Measure(Protocol):
    """`sums` are those of slices and `totals` those of all rows, both with the slots last.

    `by_block` has the totals of each block.
    """

    def badness(self, sums: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """A value of which more is worse, and its weight."""

    def null(self, cells: Floats) -> float:
        """The badness that a slice must exceed, from the sums of all cells of its columns."""

    def priority(self, sums: Floats, by_block: Floats, null: float) -> Floats:
        """The slice with the highest is tried first, and none without a positive one."""

    def event_share(self, sums: Floats, by_block: Floats) -> Floats | float:
        """One event's share of the weight, if the gap is a share of events that are lacking.

        No block shows the variance of events that did not occur, so the test adds it.
        """


def totals_by_block(table: Array) -> Floats:
    return np.asarray(table.reshape(-1, *table.shape[-2:]).sum(axis=0), float)


@np.errstate(all="ignore")
def has_enough_rows(table: Array, measure: Measure) -> bool:
    by_block = totals_by_block(table)
    return bool(effective_sample_size(measure.badness(by_block, by_block)[1]) >= MIN_UNITS)


@np.errstate(all="ignore")
def most_promising(
    tables: Sequence[Array],
    members: Sequence[Sequence[Array]],
    measures: Sequence[Measure],
    screen: float,
) -> tuple[int, tuple[int, ...]] | None:
    """The table and conditions of the slice that has priority by the first measure.

    It must have p <= `screen` by any of them. They share their null.
    """
    measure = measures[0]
    nulls, ranks, totals = [], [], totals_by_block(tables[0])
    for table, table_members in zip(tables, members, strict=True):
        sums = table.sum(axis=-2).astype(float)
        nulls.append(measure.null(sums.reshape(-1, sums.shape[-1])))
        for axis, matrix in enumerate(table_members):
            sums = np.moveaxis(np.tensordot(matrix.astype(float), sums, (1, axis)), 0, axis)
        priority = measure.priority(sums, totals, nulls[-1] + _ROUNDING)
        ranks.append(np.nan_to_num(priority, posinf=0))
    flat, starts = (
        np.concatenate([r.ravel() for r in ranks]),
        np.cumsum([0, *(r.size for r in ranks)]),
    )
    # Rounded, so that of two slices with the same rows the one with fewer conditions comes first.
    order = np.argsort(-flat.astype(np.float32), kind="stable")[
        : min((flat > 0).sum(), _MOST_SCREENED)
    ]
    for first in range(0, len(order), _AT_ONCE):
        some = order[first : first + _AT_ONCE]
        numbers = (np.searchsorted(starts, some, "right") - 1).tolist()
        slices = [
            (n, tuple(map(int, np.unravel_index(at - starts[n], ranks[n].shape))))
            for n, at in zip(numbers, some, strict=True)
        ]
        sums = np.array([inside(tables[n], members[n], member) for n, member in slices])
        p_values = [_p_values(sums, totals, np.take(nulls, numbers), one) for one in measures]
        if (passes := np.min(p_values, axis=0) <= screen).any():
            return slices[int(passes.argmax())]
    return None


@np.errstate(all="ignore")
def p_value(sums: Floats, totals: Floats, table: Array, measure: Measure) -> float:
    """Of one slice, from sums by block and slot, and the table of its columns."""
    null = measure.null(table.sum(axis=-2).reshape(-1, table.shape[-1]).astype(float))
    return float(_p_values(sums[None], totals, np.array([null]), measure)[0])


def inside(table: Array, members: Sequence[Array], conditions: Sequence[int]) -> Floats:
    for matrix, condition in zip(members, conditions, strict=True):
        table = table[matrix[condition]].sum(axis=0)
    return table.astype(float)


def _p_values(sums: Floats, totals: Floats, nulls: Floats, measure: Measure) -> Floats:
    """The sign-flip test on each block's residual under the null, as for a difference."""
    whole, of_all = sums.sum(axis=1), totals.sum(axis=0)
    gaps = measure.badness(whole, of_all)[0] - nulls
    if not (gaps > _ROUNDING).any():
        return np.ones(len(sums))
    weights = measure.badness(sums, totals)[1]
    others = measure.badness(whole[:, None] - sums, of_all - totals)[0]
    units = effective_sample_size(weights)
    shares = weights / weights.sum(axis=1, keepdims=True)
    centre = sum_of_products(1 - shares, others) / (HALF - 1)
    terms = (1 - shares) * (centre[:, None] - others) + gaps[:, None] * shares
    tested = (gaps > _ROUNDING) & (units >= MIN_UNITS) & np.isfinite(terms).all(axis=1)
    p_values, terms = np.ones(len(sums)), terms[tested]
    unseen = (gaps * measure.event_share(whole, totals))[tested]
    p_values[tested] = sign_flip_tail(terms, sum_of_products(terms, terms) / units[tested] + unseen)
    return p_values

"""The rows that a model got most wrong, or most broke and fixed. No saved state holds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.spec import JobSpec
from pymetrics._runtime import locks

WORST, BROKEN, FIXED = "worst", "broken", "fixed"
_LOCK = locks.new_lock()

Value = str | float | None


class Mistakes(NamedTuple):
    """One model's, by row."""

    errors: Array  # more than the baseline's make a row broken; for decisions, how many are wrong
    loss: Array  # orders the rows; a row whose loss is `False` is none of the worst
    outcome: Callable[[int], tuple[Value, Value]]  # a row's label and prediction
    is_counted: Array | bool = True


class Origins(Protocol):
    """What tells some rows apart. It is asked only about those that may be kept."""

    def hashes(self, rows: Array) -> Array:
        """Of what they show, to break ties in the same way wherever the rows lie."""

    def locate(self, row: int, model: str) -> tuple[str, int, str]:
        """The file, the row's number as an error would give it, and whether that is a "line"."""

    def shown(self, row: int) -> tuple[str | None, ...]: ...


class Example(NamedTuple):
    order: tuple[float, int, str, int, str]  # minus its loss, its hash, and where it is
    label: Value
    prediction: Value
    baseline: Value
    shown: tuple[str | None, ...]


class Examples:
    """By model and kind. It pickles, and several threads may add to it at once."""

    def __init__(self, job: JobSpec) -> None:
        self.size, self.show, self._baseline = job.examples or 0, job.show, job.baseline
        self.best: dict[tuple[str, str], list[Example]] = {}
        self.counts = Counter[tuple[str, str]]()  # for the worst, only of wrong decisions

    def add(
        self, origins: Origins, by_model: Mapping[str, Mistakes], weights: Array | None
    ) -> None:
        old = by_model.get(self._baseline or "")
        for model, new in by_model.items():
            is_counted = new.is_counted if weights is None else new.is_counted & (weights != 0)
            if old is None:
                is_listed = new.loss if new.loss.dtype == bool else True
                if new.errors.dtype.kind != "f":
                    self._count((model, WORST), np.logical_and(new.errors, is_counted))
                self._keep((model, WORST), is_listed & is_counted, origins, new, None)
            elif new is not old:
                for kind, sides in ((BROKEN, (new, old)), (FIXED, (old, new))):
                    is_listed = (sides[0].errors > sides[1].errors) & is_counted
                    self._count((model, kind), is_listed)
                    self._keep((model, kind), is_listed, origins, new, old)

    def _count(self, which: tuple[str, str], flags: Array) -> None:
        with _LOCK:
            self.counts[which] += int(np.count_nonzero(flags))

    def _keep(
        self,
        which: tuple[str, str],
        is_listed: Array | bool,
        origins: Origins,
        new: Mistakes,
        old: Mistakes | None,
    ) -> None:
        known = self.best.get(which, [])
        least = -known[-1].order[0] if len(known) == self.size else -np.inf
        if old is None:
            is_high = new.loss >= least
            rows = np.flatnonzero(is_high if is_listed is True else is_high & is_listed)
            losses = new.loss[rows].astype(np.float64)
        else:
            rows = np.flatnonzero(is_listed)
            with np.errstate(invalid="ignore"):
                losses = np.nan_to_num(
                    np.subtract(new.loss[rows], old.loss[rows], dtype=np.float64)
                )
            losses = -losses if which[1] == FIXED else losses
        if len(rows) > self.size:
            least = max(least, np.partition(losses, -self.size)[-self.size])
        rows, losses = rows[losses >= least], losses[losses >= least]
        if not len(rows):
            return
        hashes = origins.hashes(rows)
        if len(tied := hashes[losses == least]) > self.size:  # quicker than sorting them all
            is_kept = (losses > least) | (hashes <= np.partition(tied, self.size)[self.size])
            rows, losses, hashes = rows[is_kept], losses[is_kept], hashes[is_kept]
        first = np.lexsort((hashes, -losses))[: self.size]
        found = [
            Example(
                (-loss, hashed, *origins.locate(row, which[0])),
                *new.outcome(row),
                old.outcome(row)[1] if old else None,
                origins.shown(row),
            )
            for row, loss, hashed in zip(
                *(a[first].tolist() for a in (rows, losses, hashes)), strict=True
            )
            if len(known) < self.size or (-loss, hashed) <= known[-1].order[:2]
        ]
        self._join(which, found)

    def _join(self, which: tuple[str, str], examples: list[Example]) -> None:
        with _LOCK:
            joined = sorted([*self.best.get(which, ()), *examples], key=lambda one: one.order)
            self.best[which] = joined[: self.size]

    def merge(self, other: Examples) -> None:
        for which, examples in other.best.items():
            self._join(which, examples)
        self.counts.update(other.counts)


def of_both(job: JobSpec, ours: Examples | None, theirs: Examples | None) -> Examples | None:
    """Of a merged report, which has them only if both parts kept them alike."""
    if not (ours and theirs and (ours.size, ours.show) == (theirs.size, theirs.show)):
        return None
    both = Examples(job)
    both.size, both.show = ours.size, ours.show
    both.merge(ours)
    both.merge(theirs)
    return both


@np.errstate(all="ignore")
def surprise(right: Array) -> Array:
    """The log loss of the probability of what happened, which goes on rising below 0."""
    loss: Array = np.maximum(right, np.finfo(right.dtype).tiny)
    np.negative(np.log(loss, out=loss), out=loss)
    return loss - np.minimum(right, 0) if (right < 0).any() else loss


@np.errstate(all="ignore")
def of_scores(labels: Array, scores: Array, threshold: float | Array) -> Array:
    """Each score's loss. One that can be no probability counts by its distance to the threshold."""
    scores = scores if scores.dtype in (np.float32, np.float64) else scores.astype(np.float64)
    shift = np.where((threshold > 0) & (threshold < 1), 0, threshold - 0.5).astype(scores.dtype)
    is_negative = labels != 1
    right = (scores - shift if shift.any() else scores) * (1 - 2 * is_negative.view(np.int8))
    right += is_negative
    return surprise(right)

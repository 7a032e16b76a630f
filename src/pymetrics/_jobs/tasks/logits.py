"""From logits to probabilities, and the checks that the results survive that."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._io.columns import SQL_RECIPES
from pymetrics._jobs.tasks.facts import Seen

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._results.counts import Counts

# Beyond these log-odds, neighbouring float32 logits can get the same float64 probability. That is
# harmless where the model is right, since such rows tie only with rows of their own class.
HIGHEST, LOWEST = 22, -700
NEAR_ZERO, NEAR_ONE = math.exp(LOWEST), 1 / (1 + math.exp(-HIGHEST))
SUM_TOLERANCE = 0.05  # for probabilities that were rounded to a few digits
_ABOVE_ONE = 1 + 1e-6  # by more than float32 arithmetic explains
_ENOUGH_ROWS = 20  # fewer logits may look like probabilities by chance


def sigmoid(logits: Array) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        odds_against = np.exp(np.negative(logits, dtype=np.float64))
        return np.reciprocal(np.add(odds_against, 1, out=odds_against), out=odds_against)


def softmax(logits: Array) -> Floats:
    """A row whose highest logit is not finite becomes NaN."""
    with np.errstate(all="ignore"):
        shifted = np.subtract(logits, logits.max(axis=1, keepdims=True), dtype=np.float64)
        np.exp(shifted, out=shifted)
        shifted /= shifted.sum(axis=1, keepdims=True)
    return np.asarray(shifted)


def refuse_logit_thresholds(thresholds: Iterable[float]) -> None:
    if outside := [threshold for threshold in thresholds if not 0 < threshold < 1]:
        raise ValueError(
            "with from_logits (--from-logits), thresholds are probabilities above 0 and below "
            f"1, but one is {outside[0]:g}; a logit of 0 is a probability of 0.5"
        )


def refuse_saturated(
    chunk: Chunk, model: str, labels: Array, logits: Array, weights: Array | None
) -> None:
    """The rows that a sigmoid would tie with the other class, or give a wrong loss."""
    rows = np.flatnonzero((logits > HIGHEST) | (logits < LOWEST))
    rows = rows[labels[rows] == (logits[rows] < 0)]
    if len(rows := rows if weights is None else rows[weights[rows] != 0]):
        logit = logits[rows[0]]
        kind, end = ("negative", 1) if logit > 0 else ("positive", 0)
        raise chunk.place.error(
            int(rows[0]),
            model,
            f"this {kind} has the logit {logit:g}, whose probability is too near {end} for the "
            "curve and the losses to be right. Leave out from_logits (--from-logits), which areas "
            f"and rates do not need, or clip the logits to [{LOWEST}, {HIGHEST}] with "
            f"{SQL_RECIPES}",
        )


def class_fault(
    labels: Array, logits: Array, probabilities: Floats, counted: Array, curves: bool, means: bool
) -> tuple[int, str] | None:
    """A row that the softmax would make wrong in a job with curves or per-row means, and why."""
    of_truth = probabilities[np.arange(len(labels)), np.where(counted, labels, 0)]
    # Only a row that gives its true class next to nothing can be at fault.
    rows = np.flatnonzero(counted & ~(of_truth > 1 - NEAR_ONE))
    if len(broken := rows[np.isnan(of_truth[rows])]):
        highest = logits[broken[0]].max()
        return int(broken[0]), f"a row's highest logit must be finite, but got {highest}"
    is_masked = logits[rows, labels[rows]] == -np.inf  # so its probability of 0 is exact
    if (curves or means) and len(lost := rows[(of_truth[rows] < NEAR_ZERO) & ~is_masked]):
        return int(lost[0]), (
            f"the true class's logit is some {-LOWEST} or more below the highest, so its "
            "probability is too near 0 for the metrics to be right; clip the logits with "
            f"{SQL_RECIPES}, or write a masked one as -inf"
        )
    if curves and len(tied := rows[probabilities[rows].max(axis=1) > NEAR_ONE]):
        return int(tied[0]), (
            f"a wrong class's logit is more than {HIGHEST} above the others, so its probability is "
            "too near 1 for its curve to be right; pass curves=False (--no-curves), which keeps "
            f"the losses, or clip the logits with {SQL_RECIPES}"
        )
    return None


def are_not_probabilities(scores: Array) -> Array:
    """For each row, which is one score or one for each class."""
    if scores.ndim == 1:
        return np.asarray((scores < 0) | (scores > _ABOVE_ONE))
    with np.errstate(all="ignore"):
        is_off = np.abs(scores.sum(axis=1, dtype=np.float64) - 1) > SUM_TOLERANCE
    return np.asarray(is_off | (scores.min(axis=1) < 0) | (scores.max(axis=1) > _ABOVE_ONE))


def is_of_probabilities(curve: Counts) -> bool:
    thresholds = curve.thresholds
    return bool(((thresholds >= 0) & (thresholds <= 1) | np.isinf(thresholds)).all())


def note_form(seen: Seen, model: str, logits: Array, counted: Array | slice) -> None:
    if not seen["logits", model] and are_not_probabilities(logits)[counted].any():
        seen.add(("logits", model), [True])


def refuse_probabilities(seen: Seen, model: str, rows: int) -> None:
    if rows >= _ENOUGH_ROWS and not seen["logits", model]:
        raise ValueError(
            f"all {rows:,} rows of {model[:60]!r} look like probabilities, but from_logits "
            "(--from-logits) takes every model's scores as logits. Leave it out, and turn any "
            f"scores that are logits into probabilities with {SQL_RECIPES}"
        )

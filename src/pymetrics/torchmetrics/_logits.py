"""Scores that are given as logits, and whether they are probabilities after all.

They are always taken as logits. Only when a result is read do all of them together decide if it is
refused, so the batches make no difference. The logits of an untrained model often lie within
[0, 1] too, but close together.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from pymetrics._inputs.arrays import Data, as_numbers, to_numpy
from pymetrics._runtime.warnings import warn
from pymetrics.torchmetrics._libraries import torch

_ABOVE_ONE = 1 + 1e-6  # by more than float32 arithmetic explains
_SUM_TOLERANCE = 0.05  # for probabilities that were rounded to a few digits
_ENOUGH_TO_WARN, _ENOUGH_TO_REFUSE = 20, 100  # scores
_WIDTH_TO_REFUSE = 0.5
_SUSPICION = (
    "all preds look like probabilities, but from_logits=True takes them as logits; for "
    "probabilities leave it out, and for logits apply the sigmoid or softmax yourself"
)


def as_logits(preds: Any) -> torch.Tensor:
    """Integers stay as they are, being predicted labels."""
    if not isinstance(preds, torch.Tensor):
        preds = torch.from_numpy(to_numpy(as_numbers(preds, "preds")).copy())
    preds = preds.detach()
    # In 16 bits, far too many probabilities would become equal.
    return preds.float() if preds.is_floating_point() and preds.itemsize < 4 else preds


class Spread(NamedTuple):
    """How many scores were given as logits, and their range, which is endless if not in [0, 1]."""

    scores: int = 0
    low: float = math.inf
    high: float = -math.inf

    def joined(self, other: Spread) -> Spread:
        return Spread(
            self.scores + other.scores, min(self.low, other.low), max(self.high, other.high)
        )

    def with_batch(self, preds: Data, class_axis: int | None) -> Spread:
        logits = as_logits(preds)
        if not (logits.is_floating_point() and logits.numel()):
            return self
        low, high = (extreme.cpu().item() for extreme in logits.aminmax())
        if not (low >= 0 and high <= _ABOVE_ONE):  # or NaN, in a row that is skipped
            return _OF_LOGITS
        if class_axis is not None and logits.ndim > class_axis:
            if (logits.sum(class_axis) - 1).abs().max() > _SUM_TOLERANCE:
                return _OF_LOGITS
            low, high = 0, 1  # rows that sum to 1 tell as much as the widest range
        return self.joined(Spread(logits.numel(), low, high))

    def check(self, is_final: bool = True) -> None:
        """While further batches may come, this only warns, and only of what it would refuse."""
        if self.scores < _ENOUGH_TO_WARN or self.low < 0:
            return
        is_clear = self.scores >= _ENOUGH_TO_REFUSE and self.high - self.low > _WIDTH_TO_REFUSE
        if is_clear and is_final:
            raise ValueError(_SUSPICION)
        if is_clear or (is_final and self.low < self.high):
            warn(_SUSPICION)


_OF_LOGITS = Spread(0, -math.inf, math.inf)

"""A metric of a state with blocks, with all that is known of its error. Hold the state's lock."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pymetrics._counters.blocks import BlockCore
from pymetrics._counters.spreads import blocks_of
from pymetrics._counts.by_threshold import OperatingPoint
from pymetrics._counts.choosing import Goal
from pymetrics._counts.counts import Counts
from pymetrics._counts.figures import FIGURES, Formula, names_from, resolve_metric
from pymetrics._counts.intervals import Sampled, Spread
from pymetrics._counts.safe_threshold import safe_thresholds


def sampled(
    core: BlockCore, groups: Sequence[int], by_class: bool, metric: str | Formula
) -> Sampled:
    """Of one group, or of one for each class."""
    plain = core.plain
    formula = resolve_metric(metric, names_from(*plain._sources))
    counts = [plain._read(core.whole(), group) for group in groups]
    blocks = blocks_of(core, groups, not core.by_unit)
    if not callable(metric):
        figure, spread = FIGURES[metric], blocks.named(metric)
        values = np.array(list(map(formula, counts)), np.float64)
        _require_aligned(values, spread.others)
        areas = figure.bounds and np.array([figure.bounds(own._steps()) for own in counts])
        found = Sampled(
            values, figure.scale, spread, None if areas is None else (areas[:, 1], areas[:, 2])
        )
        return found if by_class else found.at(0)

    def of(by_group: Sequence[Any]) -> Any:
        return np.asarray(
            formula(dict(enumerate(by_group)) if by_class else by_group[0]), np.float64
        )

    value = of(counts)
    without_each = zip(*map(blocks.without_each, range(len(groups))), strict=True)
    others = np.stack(list(map(of, without_each)), axis=-1)
    _require_aligned(value, others)
    if blocks.is_coarse().any():
        others[:] = np.nan
    return Sampled(value, "plain", Spread.of(others, blocks.smaller_class().min()))


def _require_aligned(value: Any, others: Any) -> None:
    if others.shape[:-1] != value.shape:
        raise ValueError(
            "the blocks of a bounded curve have other points than it has, so a value for each "
            "threshold has no interval; use a ThresholdCounter or an exact curve"
        )


def safest_point(
    core: BlockCore, group: int, by_rows: bool, goal: Goal, confidence: float
) -> OperatingPoint | None:
    blocks = blocks_of(core, [group], by_rows)
    thresholds, by_block = blocks.candidates()
    if not len(thresholds):
        return None
    safe = safe_thresholds(
        by_block, bool(blocks.are_rows[0]), blocks.unit_weights[0], goal, confidence
    )
    counts = Counts._of(
        thresholds.copy(), by_block.sum(axis=-1), core.plain._settings()["inclusive"]
    )
    return goal.best_point(counts, safe)

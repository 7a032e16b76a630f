"""A metric of a state with blocks, with all that is known of its error. Hold the state's lock."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pymetrics._counters.blocks import BlockCore
from pymetrics._counters.replicates import Blocks, blocks_of
from pymetrics._results.metrics import Formula, metric_named, resolve_metric
from pymetrics._stats.jackknife import Measurement, Replicates, Scale

_MOST_FINER_VALUES = 256  # an exact curve has a value for each score


def sampled(
    core: BlockCore,
    groups: Sequence[int],
    by_class: bool,
    metric: str | Formula,
    finest: bool = True,
) -> Measurement:
    """Of one group, or of one for each class."""
    plain = core.plain
    formula = resolve_metric(metric, plain._sources)
    counts = [plain._read(core.whole(), group) for group in groups]

    def blocks_for(values: Any) -> Blocks:
        return blocks_of(
            core, groups, not core.by_unit, finest=finest and values.size <= _MOST_FINER_VALUES
        )

    if not callable(metric):
        record = metric_named(metric, *plain._sources)
        values = np.array(list(map(formula, counts)), np.float64)
        replicates, certain = blocks_for(values).replicates(record), record.certain_bounds
        _require_aligned(values, replicates.leave_one_out)
        areas = certain and np.array([certain(own._steps()) for own in counts])
        bounds = None if areas is None else (areas[:, 1], areas[:, 2])
        found = Measurement(values, record.scale, replicates, bounds)
        return found if by_class else found.at(0)

    def of(by_group: Sequence[Any]) -> Any:
        return np.asarray(
            formula(dict(enumerate(by_group)) if by_class else by_group[0]), np.float64
        )

    blocks = blocks_for(value := of(counts))
    without_each = zip(*map(blocks.without_each, range(len(groups))), strict=True)
    others = np.stack(list(map(of, without_each)), axis=-1)
    _require_aligned(value, others)
    if blocks.is_coarse().any():
        others[:] = np.nan
    by_group = blocks.on_sample(np.zeros((len(groups), blocks.size)), "each class")
    smallest = Replicates(*(field[by_group.effective_n.argmin()] for field in by_group))
    if value.ndim or by_class:  # only one number from several classes may be their average
        effective_n = np.minimum(smallest.effective_n, smallest.class_n)
        class_n = np.inf if value.ndim else effective_n
        smallest = smallest._replace(effective_n=effective_n, class_n=class_n)
    return Measurement(value, Scale(), Replicates.of(others, *smallest[1:]))


def _require_aligned(value: Any, others: Any) -> None:
    if others.shape[:-1] != value.shape:
        raise ValueError(
            "the blocks of a bounded curve have other points than it has, so a value for each "
            "threshold has no interval; use a ThresholdCounter or an exact curve"
        )

"""A metric of a state with blocks, with all that is known of its error. Hold the state's lock."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pymetrics._inputs.arrays import Floats, Indices
from pymetrics._replicates.by_block import Align, Blocks, Split
from pymetrics._replicates.of_classes import ConfusionBlocks
from pymetrics._replicates.of_counts import CurveBlocks, ThresholdBlocks, pays_for_finer_blocks
from pymetrics._replicates.of_sums import CalibrationBlocks, MeanBlocks, RankingBlocks
from pymetrics._results.confusion import Confusion
from pymetrics._results.metrics import Formula, metric_named, resolve_metric
from pymetrics._stats.differences import Contrast, coincide
from pymetrics._stats.intervals import Difference, Estimate, checked_level
from pymetrics._stats.jackknife import Measurement, Replicates, Scale

Fields = TypeVar("Fields", Estimate, Difference)

_MOST_FINER_VALUES = 256  # an exact curve has a value for each score
_BY_KIND: dict[str, type[Blocks]] = {
    "ThresholdCounter": ThresholdBlocks,
    "CurveCounter": CurveBlocks,
    "CalibrationCounter": CalibrationBlocks,
    "MeanCounter": MeanBlocks,
    "RankingCounter": RankingBlocks,
}


def blocks_of(
    core: Split,
    groups: Sequence[int] | Indices,
    by_rows: bool,
    align: Align | None = None,
    finest: bool = False,
) -> Blocks:
    indices, split = np.asarray(groups, np.uint32), core.finer if finest and core.finer else core
    if core.kind != "ConfusionCounter":
        return _BY_KIND.get(core.kind, Blocks)(split, indices, by_rows)
    if align is None:
        classes = core.read(int(indices[0])).classes
        places = {name: place for place, name in enumerate(classes)}
        align = partial(Confusion._among, classes=classes, place_of=places.__getitem__)
    return ConfusionBlocks(split, indices, by_rows, align)


def sampled(
    core: Split,
    groups: Sequence[int],
    by_class: bool,
    metric: str | Formula,
    finest: bool = True,
) -> Measurement:
    """Of one group, or of one for each class."""
    formula = resolve_metric(metric, core.sources)
    record = None if callable(metric) else metric_named(metric, *core.sources)
    counts = list(map(core.read, groups))
    if core.kind == "CurveCounter":
        finest &= pays_for_finer_blocks(record, int(core.rows_by_block()[groups[0]].sum()))

    def blocks_for(values: Floats) -> Blocks:
        return blocks_of(
            core, groups, not core.by_unit, finest=finest and values.size <= _MOST_FINER_VALUES
        )

    if record is not None:
        values = np.array(list(map(formula, counts)), np.float64)
        replicates, certain = blocks_for(values).replicates(record), record.certain_bounds
        _require_aligned(values, replicates.leave_one_out)
        areas = certain and np.array([certain(curve._steps()) for curve in counts])
        bounds = None if areas is None else (areas[:, 1], areas[:, 2])
        measured = Measurement(values, record.scale, replicates, bounds)
        return measured if by_class else measured.at(0)

    def of(by_group: Sequence[Any]) -> Floats:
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


def _require_aligned(value: Floats, others: Floats) -> None:
    if others.shape[:-1] != value.shape:
        raise ValueError(
            "the blocks of a bounded curve have other points than it has, so a value for each "
            "threshold has no interval; use a ThresholdCounter or an exact curve"
        )


def as_floats(result: Fields) -> Fields:
    return type(result)(*(np.array(field) if np.ndim(field) else float(field) for field in result))


def require_comparable(new: Split, old: Split) -> None:
    if {new.by_unit, old.by_unit} >= {True, False}:
        raise ValueError("cannot compare a counter that was given units with one that was not")


def _require_same_places(new: Any, old: Any) -> None:
    """Arrays of metrics are subtracted place by place. Given thresholds pair in their order."""
    if getattr(new, "classes", None) != getattr(old, "classes", None):
        raise ValueError("the two have other classes; give both templates the same ones")
    is_curve = any(getattr(counts, "_curve", None) for counts in (new, old))
    if is_curve and not np.array_equal(new.thresholds, old.thresholds):
        raise ValueError("each curve has its own thresholds; use a ThresholdCounter for both")


def difference_of(
    new: Measurement, old: Measurement, counts: tuple[Any, Any], level: float
) -> Difference:
    if new.value.ndim:
        _require_same_places(*counts)
    if new.value.shape != old.value.shape:
        raise ValueError(f"the two metrics have the shapes {new.value.shape} and {old.value.shape}")
    are_alike = coincide(new, old).any() and counts[0] == counts[1]
    return as_floats(Contrast(new, old, are_alike).difference(checked_level(level)))

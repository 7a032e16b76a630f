"""Which `Blocks` read each kind of counter."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from pymetrics._inputs.arrays import Indices
from pymetrics._replicates.by_block import Align, Blocks, Split
from pymetrics._replicates.of_classes import ConfusionBlocks
from pymetrics._replicates.of_counts import CurveBlocks, ThresholdBlocks
from pymetrics._replicates.of_sums import CalibrationBlocks, MeanBlocks, RankingBlocks
from pymetrics._results.confusion import Confusion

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

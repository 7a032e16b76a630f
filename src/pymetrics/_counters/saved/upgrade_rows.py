"""From the accumulators of format 3 to those of format 4.

There, a report's finer blocks stood apart, and a slice that kept its rows had a curve as well.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pymetrics import _core
from pymetrics._counters.saved.format import Saved, ordered_bits, pack, unpack, verified

Restore = Callable[[Saved], Any]  # gives the counter

_MOST_FINER_ROWS = 65_536


def accumulators_from_3(
    job: Mapping[str, Any], parts: Sequence[Saved], restore: Restore
) -> list[Saved]:
    upgraded: list[Saved] = []
    first = 0
    while first < len(parts):
        # Those of one model and slicing, and after the first slicing the finer blocks.
        end = first + _number_of_accumulators(job, parts[first : first + 2])
        accumulators, finer = list(parts[first:end]), {}
        if end < len(parts) and "offered" in parts[end].meta:
            counters = zip(parts[end].meta["names"], parts[end].parts, strict=True)
            finer = {name: counter.parts[-1] for name, counter in counters if counter.parts}
            end += 1
        if job["task"] == "binary":
            counts, *scores, means = accumulators
            rows = int(counts.parts[0].arrays.get("rows", np.zeros(0)).sum())
            is_few = job["intervals"] and rows <= _MOST_FINER_ROWS
            accumulators = [counts, _of_scores(job, scores, is_few, bool(finer), restore), means]
        upgraded += [_with_finer_blocks(accumulator, finer) for accumulator in accumulators]
        first = end
    return upgraded


def _number_of_accumulators(job: Mapping[str, Any], first_two: Sequence[Saved]) -> int:
    without_curve = {"binary": 3, "multiclass": 3, "multilabel": 2, "ranking": 2, "mean": 1}
    return without_curve[job["task"]] + bool(first_two[-1].meta["names"] == ["curve"])


def _with_finer_blocks(accumulator: Saved, finer: Mapping[str, Saved]) -> Saved:
    parts = list(accumulator.parts)
    for place, name in enumerate(accumulator.meta["names"]):
        if name in finer:
            parts[place] = parts[place]._replace(parts=[*parts[place].parts, finer[name]])
    return accumulator._replace(parts=parts)


def _of_scores(
    job: Mapping[str, Any], scores: Sequence[Saved], is_few: bool, has_finer: bool, restore: Restore
) -> Saved:
    """Joins any accumulator of curves with that of details.

    The kept rows lack their finer blocks. So where those would be read, a slice is counted, which
    rules them out; or all are, if the report has finer blocks that then stand for them.
    """
    *curves, details = scores
    names = details.meta["names"]
    counters, kept = details.parts[: len(names)], list(details.parts[len(names) :])
    if kept and is_few:
        counted, rest = _split(kept[0], len(kept[0].meta["keys"]) if has_finer else 1)
        counters = [_with_rows(restore(counter), counted) for counter in counters]
        kept = [rest] if rest.meta["keys"] else []
    if not job["by"]:  # the details had one slice
        counters = [_as_loaded(restore(counter)._pooled()._dump()) for counter in counters]
    rows = list(map(_rows_from_3, kept))
    if not curves:
        return details._replace(parts=[*counters, *rows])
    curve, *refined = curves[0].parts
    if kept:
        curve = _without(restore(curve), kept[0].meta["keys"])
    parts = [curve, *counters, *rows, *refined]
    return Saved("Accumulator", {"names": ["curve", *names]}, {}, parts)


def _split(kept: Saved, slices: int) -> list[Saved]:
    keys, size = kept.meta["keys"], int(kept.arrays["sizes"][:slices].sum())
    return [
        Saved(
            kept.kind,
            {"keys": keys[of_keys]},
            {name: a[of_keys if name == "sizes" else of_rows] for name, a in kept.arrays.items()},
        )
        for of_keys, of_rows in ((np.s_[:slices], np.s_[:size]), (np.s_[slices:], np.s_[size:]))
    ]


def _rows_from_3(kept: Saved) -> Saved:
    arrays, marks = dict(kept.arrays), kept.array("marks", np.uint8).astype(np.uint64)
    steps = np.diff(ordered_bits(arrays.pop("scores").view(np.float64)), prepend=np.uint64(0))
    return kept._replace(arrays=arrays | {"steps": steps, "marks": marks % 4, "blocks": marks // 4})


def _with_rows(counter: Any, kept: Saved) -> Saved:
    marks, sizes = kept.array("marks", np.uint8), kept.array("sizes", np.uint64)
    if sizes.max() > len(marks):
        raise ValueError("its kept rows are not rows of slices")
    keys = np.array(kept.meta["keys"], object).repeat(sizes.astype(np.intp))
    blocks = np.tile(np.arange(_core.BLOCKS, dtype=np.uint16), _core.BLOCKS)
    units = np.unique(_core.finer_blocks_of(np.arange(256), blocks), return_index=True)[1]
    scores, weights = kept.arrays["scores"].view(np.float64), kept.arrays.get("weights")
    for rows, dtype in ((marks & 2 > 0, np.float32), (marks & 2 == 0, np.float64)):
        counter.update(
            marks[rows] & 1,
            scores[rows].astype(dtype),
            None if weights is None else weights.view(np.float64)[rows],
            groups=keys[rows],
            units=units[marks[rows] // 4] if counter.template._kind == "Jackknife" else None,
        )
    return _as_loaded(counter._dump())


def _without(counter: Any, keys: Sequence[str]) -> Saved:
    if counter._kind != "PerGroup":
        return _as_loaded(counter.empty()._dump())
    others = sorted(counter.rows_by_group().keys() - keys)
    saved = counter._saved(counter._groups_of(others))
    return _as_loaded(saved._replace(meta=saved.meta | {"keys": others}))


def _as_loaded(saved: Saved) -> Saved:
    return unpack(verified(pack(saved))[1])

"""From each old format version to the next. Everything else knows only the newest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np

from pymetrics._counters.saved.format import Saved, ordered_bits, unpack, verified
from pymetrics._counters.saved.upgrade_rows import Restore, accumulators_from_3


def upgrade(saved: Saved, version: int, restore: Restore) -> Saved:
    steps: list[Callable[[Saved], Saved]] = [_from_1, _from_2, partial(_from_3, restore=restore)]
    for step in steps[version - 1 :]:
        saved = step(saved)
    return saved


def _from_1(saved: Saved) -> Saved:
    """A curve's scores become steps, and a report's counters its parts."""
    arrays = dict(saved.arrays)
    parts: list[Saved] = []
    if ends := [name for name in ("least", "greatest") if name in arrays]:
        scores = np.stack([saved.array(name, np.float64) for name in ends], axis=1).ravel()
        arrays = {name: array for name, array in arrays.items() if name not in ends}
        arrays["steps"] = np.diff(ordered_bits(scores), prepend=np.uint64(0))
    while (name := f"counter{len(parts)}") in arrays:
        version, body = verified(saved.array(name, np.uint8).data)
        if version != 1:
            raise ValueError("a counter has another version than its report")
        parts.append(_from_1(unpack(body)))
        if (settings := parts[-1].meta["settings"])["ignore_label"] == -1:
            settings["ignore_label"] = 2  # the code of a job's ignored label
        del arrays[name]
    upgraded = Saved(saved.kind, saved.meta, arrays, parts)
    return _report_from_1(upgraded) if saved.kind == "Report" else upgraded


def _report_from_1(saved: Saved) -> Saved:
    """Each score has its own thresholds, and details without sums. Files gain a field."""
    job, thresholds = saved.meta["job"], saved.array("thresholds", np.float64)
    scores = len(job["scores"])
    if (counters := scores * max(len(job["by"]), 1)) > len(saved.parts):
        raise ValueError(f"expected {counters} counters or more, found {len(saved.parts)}")
    job |= {"predicted": [], "class_scores": [], "classes": None, "bins": {}}
    job |= {"intervals": False, "level": 0.95, "unit": None, "baseline": None}
    job["thresholds"] = [len(thresholds)] * scores
    return Saved(
        saved.kind,
        {"job": job, "files": [[*entry, ""] for entry in saved.meta["files"]]},
        {"thresholds": np.tile(thresholds, scores)},
        [*saved.parts, *[Saved("Details", {"kinds": []}, {})] * counters],
    )


def _from_2(saved: Saved) -> Saved:
    """A report gains settings and facts about its rows, and its parts become accumulators."""
    if saved.kind != "Report":
        return saved
    job = saved.meta["job"]
    by_score = np.split(
        saved.array("thresholds", np.float64), np.cumsum(job["thresholds"], dtype=np.intp)
    )
    job["unthresholded"] = [
        score for score, cuts in zip(job["scores"], by_score, strict=False) if list(cuts) == [0.5]
    ]
    job |= {"task": "binary" if job["scores"] else "multiclass"}
    job |= {"metrics": None, "from_logits": False}
    job |= {"skip_missing": False, "abstain": None, "query": None}
    job |= {"labels": [], "label_thresholds": {}}
    files = [[*entry, None] for entry in saved.meta["files"]]
    labels = sorted({name for part in saved.parts for name in part.meta.get("names", ())})
    meta = {"job": job, "files": files, "states": [], "labels": labels, "skipped": 0}
    return saved._replace(meta=meta, parts=_accumulators_from_2(job, saved.parts))


def _accumulators_from_2(job: dict[str, Any], parts: Sequence[Saved]) -> list[Saved]:
    def accumulator(names: list[str], counters: Sequence[Saved]) -> Saved:
        return Saved("Accumulator", {"names": names}, {}, counters)

    counts = "threshold" if job["scores"] else "confusion"
    renamed = {"rates": f"{counts} blocks", "areas": "curve blocks", "losses": "loss blocks"}
    models = [*job["scores"], *job["predicted"], *(name for name, _ in job["class_scores"])]
    slicings = job["by"] or [[]]
    counters = iter([part for part in parts if part.kind not in ("Details", "RefinedCurve")])
    details = [part for part in parts if part.kind == "Details"]
    if len(details) != len(models) * len(slicings):
        raise ValueError(f"expected {len(models) * len(slicings)} details, found {len(details)}")
    refined = defaultdict(list)
    for part in (part for part in parts if part.kind == "RefinedCurve"):
        meta = dict(part.meta)
        score, slicing = meta.pop("score"), meta.pop("slicing")
        meta["key"] = meta["key"] if slicing else None
        refined[(score, *(slicing or slicings[0]))].append(part._replace(meta=meta))
    upgraded = []
    for (model, slicing), detail in zip(product(models, slicings), details, strict=True):
        upgraded.append(accumulator([counts], list(islice(counters, 1))))
        if job["curves"] and model not in job["predicted"]:
            curves = [*islice(counters, 1), *refined.pop((model, *slicing), [])]
            upgraded.append(accumulator(["curve"], curves))
        names = [renamed.get(kind, kind) for kind in detail.meta["kinds"]]
        upgraded += [accumulator(names, detail.parts), accumulator([], [])]
        if slicing is slicings[0]:
            upgraded.append(Saved("Accumulator", {"names": [], "offered": 0}, {}))
    if refined or any(counters):
        raise ValueError("it has more counters than its settings need")
    return upgraded


def _from_3(saved: Saved, restore: Restore) -> Saved:
    """A report keeps the old defaults as settings, and what was no label leaves its labels."""
    if saved.kind != "Report":
        return saved
    job, marks = saved.meta["job"], saved.meta["labels"]
    is_mean, is_ranking = job["task"] == "mean", job["task"] == "ranking"
    job |= {"where": [], "mean_over": None, "margin": {}, "better": "higher" if is_mean else None}
    job |= {"relevant_from": None, "ascending": False, "skip_empty_queries": is_ranking}
    facts: list[Any] | None = None
    if is_mean and marks:
        ends = sorted(float(mark) for mark in marks if mark != "graded")
        facts = [ends[0], ends[-1], "graded" not in marks]
    elif is_ranking:
        [checksum] = marks or [0]
        facts = [int(checksum), 0.0, 1.0, None]
    saved.meta.update(labels=[] if is_mean or is_ranking else marks, facts=facts)
    saved.meta.update(missing={}, noticed=[])
    if "choice" in saved.meta:
        saved.meta["choice"] += [0, [*job["scores"], *(name for name, _ in job["class_scores"])]]
    for found_slice in saved.meta["search"][1] if "search" in saved.meta else ():
        found_slice.append("hard" if job["baseline"] is None else "worse")
    return saved._replace(parts=accumulators_from_3(job, saved.parts, restore))

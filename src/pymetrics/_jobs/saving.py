"""A report's contents to and from the saved format."""

from __future__ import annotations

import dataclasses

import numpy as np

from pymetrics import _core
from pymetrics._counters.format import Saved
from pymetrics._counters.state import restore
from pymetrics._jobs.contents import Contents, Part
from pymetrics._jobs.counter_set import CounterSet, new_counters
from pymetrics._jobs.job import JobSpec, Slicing, make_job
from pymetrics._jobs.ledger import Entry, Ledger
from pymetrics._jobs.slices import as_key, from_key


def dump_contents(contents: Contents) -> Saved:
    settings = dataclasses.asdict(contents.job)
    arrays = {"thresholds": np.array(settings.pop("thresholds"), np.float64)}
    parts = [counter._dump() for counter in contents.counters.values()]
    for part in sorted(contents.refined):
        if curve := contents.refined_curve(part):
            saved = Saved.of_core("RefinedCurve", curve.store())
            parts.append(saved._replace(meta=saved.meta | part._asdict()))
    return Saved("Report", {"job": settings, "files": contents.ledger.entries()}, arrays, parts)


def restore_contents(saved: Saved) -> Contents:
    settings = saved.meta["job"]
    if {*settings, "thresholds"} != {field.name for field in dataclasses.fields(JobSpec)}:
        raise ValueError("its settings are not those of a job")
    job = make_job(**settings, thresholds=saved.array("thresholds", np.float64))
    count = len(job.scores) * (len(job.by) or 1) * (1 + job.curves)
    if len(saved.parts) < count:
        raise ValueError(f"its settings call for {count} counters")
    counters = {}
    for (which, template), part in zip(new_counters(job).items(), saved.parts, strict=False):
        counters[which] = restore(part)
        if counters[which].empty().to_bytes() != template.to_bytes():
            raise ValueError("a counter does not have the report's settings")
    _check_same_rows(counters)

    files = saved.meta["files"]
    if not all(isinstance(text, str) for entry in files for text in entry):
        raise ValueError("its list of files is not text")
    ledger = Ledger().extended([Entry(*entry) for entry in files])
    if len(ledger.by_path) < len(files):
        raise ValueError("it lists a file twice")

    refined = dict(map(_restore_refined, saved.parts[count:]))
    contents = Contents(job, counters, ledger).with_refined(refined)
    for named in refined:
        is_known = named.score in job.scores and named.slicing in [(), *job.by]
        if not (job.default_curves and is_known and contents.refined_curve(named)):
            raise ValueError("a refined curve is not that of a slice")
    return contents


def _restore_refined(saved: Saved) -> tuple[Part, _core.RefinedCurve]:
    if saved.kind != "RefinedCurve":
        raise ValueError(f"it holds a {saved.kind} past its counters")
    curve = _core.RefinedCurve()
    saved.restore_into(curve)
    return Part(saved.meta["score"], tuple(saved.meta["slicing"]), saved.meta["key"]), curve


def _check_same_rows(counters: CounterSet) -> None:
    if len({counter.rows for counter in counters.values()}) != 1:
        raise ValueError("its counters hold different numbers of rows")
    seen: dict[Slicing, dict[str, int]] = {}
    for which, counter in counters.items():
        if which.slicing:
            rows_by_key = counter.rows_by_group()
            if seen.setdefault(which.slicing, rows_by_key) != rows_by_key:
                raise ValueError("its counters hold different slices")
    for slicing, rows_by_key in seen.items():
        for key in rows_by_key:
            values = from_key(key)
            if len(values) != len(slicing) or as_key(values) != key:
                raise ValueError(f"{key!r} is not a slice of {slicing}")

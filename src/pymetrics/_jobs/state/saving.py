"""A report's state to and from the saved format."""

from __future__ import annotations

import dataclasses
from itertools import chain
from typing import Any

import numpy as np

from pymetrics._counters.saved.format import Saved
from pymetrics._inputs import options
from pymetrics._io.stores.ledger import Entry, Ledger
from pymetrics._jobs.options import EXAMPLES, INPUT
from pymetrics._jobs.search.found import Search
from pymetrics._jobs.settings import settings_of
from pymetrics._jobs.slicing.bins import quantiles_in
from pymetrics._jobs.slicing.keys import as_key, from_key
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of

_NOT_SAVED = (*(option.name for option in (*INPUT, *EXAMPLES)), "is_task_named")
_APART = (
    "find_slices",
    "choose",
    "choose_on",
    "chosen_in_sample",
    "chosen",
    "chosen_on_rows",
)  # under "search" and "choice", if any
_SETTINGS = [f.name for f in dataclasses.fields(JobSpec) if f.name not in (*_NOT_SAVED, *_APART)]


def dump_state(state: JobState) -> Saved:
    job = state.job
    settings = {name: getattr(job, name) for name in _SETTINGS}
    # The header's keys are sorted, and JSON has no infinity.
    settings["class_scores"] = list(settings["class_scores"].items())
    settings["thresholds"] = list(map(len, job.thresholds.values()))
    meta: dict[str, object] = {
        "job": settings,
        "files": sorted(state.ledger.by_path.values()),
        "states": sorted(state.ledger.states),
        "labels": [],
        "facts": None,
        "skipped": state.skipped,
        "missing": dict(state.missing),
        "noticed": sorted(state.noticed),
    }
    if state.facts:
        meta[state.facts.saved_as] = state.facts.dump()
    if job.choose:
        meta["choice"] = [job.choose, job.chosen_in_sample, job.chosen_on_rows, job.chosen]
    if state.search:
        meta["search"] = state.search.dump()
    arrays = {"thresholds": np.fromiter(chain(*job.thresholds.values()), np.float64)}
    return Saved(
        "Report", meta, arrays, [accumulator.dump() for accumulator in state.accumulators.values()]
    )


def _restore_job(saved: Saved) -> JobSpec:
    settings = dict(saved.meta["job"])
    if settings.keys() != {*_SETTINGS}:
        raise ValueError("its settings are not those of a job")
    *thresholds, rest = np.split(
        saved.array("thresholds", np.float64), np.cumsum(settings["thresholds"], dtype=np.intp)
    )
    if len(rest):
        raise ValueError("it has thresholds of no score")
    settings["class_scores"] = dict(settings["class_scores"])
    labels, by_label = settings.pop("labels"), settings.pop("label_thresholds")
    models = [*settings["predicted"], *settings["class_scores"]] if labels else settings["scores"]
    by_model: Any = dict(zip(models, thresholds, strict=True)) if thresholds else None
    if labels and by_model:
        by_model = {
            model: {"": thresholds, **by_label.get(model, {})}
            for model, thresholds in by_model.items()
        }
    settings |= {"thresholds": by_model, "label": labels or settings["label"] or None}
    unthresholded = settings.pop("unthresholded")
    rule, chosen_in_sample, rows, chosen = saved.meta.get("choice", (None, False, 0, ()))
    job = settings_of(**settings, choose=rule)
    if any(map(quantiles_in, job.bins.values())):
        raise ValueError("its bins have no edges")
    unchosen = tuple(model for model in job.thresholds if model in unthresholded)
    job = dataclasses.replace(job, unthresholded=unchosen, chosen_in_sample=bool(chosen_in_sample))
    job = dataclasses.replace(job, chosen=tuple(model for model in job.models if model in chosen))
    return dataclasses.replace(job, chosen_on_rows=options.whole_number(rows, "rows", 0, 2**62))


def restore_state(saved: Saved) -> JobState:
    job = _restore_job(saved)
    # The first test keeps forged settings from making millions of accumulators.
    if len(saved.parts) < len(job.models) * len(job.counted_slicings) or len(
        accumulators := task_of(job).new_accumulators()
    ) != len(saved.parts):
        raise ValueError(f"its {len(saved.parts)} accumulators are not those of its settings")
    for accumulator, part in zip(accumulators.values(), saved.parts, strict=True):
        accumulator.restore(part)

    files = [Entry(*entry) for entry in saved.meta["files"]]
    states, labels, noticed = (saved.meta[name] for name in ("states", "labels", "noticed"))
    texts = chain(states, labels, noticed, *(entry[:3] for entry in files))
    if not all(type(text) is str for text in texts) or not all(
        isinstance(entry.size, int | None) for entry in files
    ):
        raise ValueError("its lists of files, states, labels and notes are malformed")
    state = JobState(job, accumulators, Ledger(files, states))
    if len(state.ledger.by_path) < len(files):
        raise ValueError("it lists a file twice")
    state.skipped = saved.meta["skipped"]
    state.noticed, state.missing = frozenset(noticed), dict(saved.meta["missing"])
    if not state.missing.keys() <= {*job.models} or not all(
        type(count) is int and 0 <= count <= state.skipped <= job.skip_missing << 62
        for count in (state.skipped, *state.missing.values())
    ):
        raise ValueError("its number of skipped rows is malformed")
    kind = task_of(job).facts_type
    if saved.meta["facts"] is not None and not (kind and kind.saved_as == "facts"):
        raise ValueError("it has facts that its task does not know")
    if kind and saved.meta[kind.saved_as] is not None:
        state.facts = kind.restore(saved.meta[kind.saved_as])
    if "search" in saved.meta:
        state.search = Search.restore(saved.meta["search"])
        if any(finding.score not in job.models for finding in state.search.found):
            raise ValueError("it has found slices of no model")
        task_of(job).checked_metrics([finding.metric for finding in state.search.found] or None)
    _check_same_rows(state)
    task_of(job).check_restored(state)
    return state


def _check_same_rows(state: JobState) -> None:
    for (_, slicing, _), accumulator in state.accumulators.items():
        expected = state.rows_by_key(slicing) if state.rows else {}
        for rows_by_key in map(accumulator.rows_by_key, accumulator.names):
            if rows_by_key != expected or sum(rows_by_key.values()) != state.rows:
                raise ValueError("its counters hold different rows")
    for slicing in state.job.by:
        for key in state.rows_by_key(slicing):
            values = from_key(key)
            if len(values) != len(slicing) or as_key(values) != key:
                raise ValueError(f"{key!r} is not a slice of {slicing}")

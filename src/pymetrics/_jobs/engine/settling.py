"""The settings that follow from rows: edges at quantiles, and thresholds that a rule chooses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pymetrics._io.stores.ledger import Ledger
from pymetrics._jobs.choice import Choice
from pymetrics._jobs.engine.scan import Pass, Plan
from pymetrics._jobs.slicing.bins import quantiles_in
from pymetrics._jobs.slicing.quantiles import QuantileSurvey
from pymetrics._jobs.slicing.where import are_disjoint
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.thresholds import Thresholded, job_to_choose_by, threshold_meaning

_SLACK = 0.005  # of a bin's rows, by which an edge may move to be a round number
_FILTERED_TOO = (
    "The rows of choose_on (--choose-on) are filtered by where (--where) too; to choose on others, "
    "evaluate those, and give their report or saved state"
)


def needs_more_passes(job: JobSpec) -> str | None:
    """The option that needs another pass, or None."""
    if job.find_slices:
        return "find_slices"
    if job.choose and job.choose_on is None:
        return "choose without choose_on"
    return "bins at quantiles" if any(map(quantiles_in, job.bins.values())) else None


def with_quantiles(job: JobSpec, read: Callable[[Plan], Pass]) -> JobSpec:
    if not (wanted := {name: n for name, bins in job.bins.items() if (n := quantiles_in(bins))}):
        return job
    survey: Any = read(Plan(job, survey=QuantileSurvey(wanted), counts=False)).survey
    edges = {
        name: survey.columns[name].edges(np.arange(1, n) / n, _SLACK) for name, n in wanted.items()
    }
    return replace(job, bins={**job.bins, **edges})


def with_choose_on_counted(
    job: JobSpec, source: object, method: str, evaluate: Callable[[Any, JobSpec], object]
) -> JobSpec:
    """A cluster's own kind of frame, which has this `method`, is counted there into a report."""
    if job.choose_on is source:
        return replace(job, choose_on=None)
    if not hasattr(type(job.choose_on), method):
        return job
    return replace(job, choose_on=evaluate(job.choose_on, job_to_choose_by(job)))


def with_thresholds(
    job: JobSpec, ledger: Ledger, count: Callable[[JobSpec, object], JobState], doubts: list[str]
) -> JobSpec:
    """`count` runs a job on a source, or for None on the job's own, whose files `ledger` has."""
    if not job.choose:
        return job
    source, choice = job.choose_on, Choice.of(job.choose)
    job = replace(job, choose_on=None)
    if isinstance(state := getattr(source, "_state", None), JobState):  # a report
        _require_alike(state.job, job)
    else:
        try:
            state = count(job_to_choose_by(job), source)
        except ValueError as error:
            if job.where and source is not None:
                error.args = (f"{error}. {_FILTERED_TOO}",)
            raise
    task, theirs = task_of(replace(job, chosen=job.unthresholded)), task_of(state.job)
    assert isinstance(task, Thresholded)  # no other takes the option
    curves = {model: theirs.result("curve", Slices(state, model)) for model in job.unthresholded}
    job = task.with_chosen(curves, partial(choice.threshold, doubt=doubts.append))
    chosen_in_sample = source is None
    try:
        chosen_in_sample |= bool(ledger.require_apart(state.ledger))
    except ValueError:
        chosen_in_sample = True
    chosen_in_sample &= not are_disjoint(job, state.job)
    metrics = job.metrics
    if metrics and choice.costs and "cost" not in metrics:
        metrics += ("cost",)
    return replace(
        job,
        unthresholded=(),
        chosen_in_sample=chosen_in_sample,
        metrics=metrics,
        chosen_on_rows=state.rows,
    )


def _require_alike(theirs: JobSpec, ours: JobSpec) -> None:
    if lacking := [model for model in ours.unthresholded if model not in theirs.models]:
        raise ValueError(f"the report that is choose_on has no model {lacking[0]!r}")
    facts = (threshold_meaning(task_of(job)) for job in (theirs, ours))
    for (name, one), other in zip(next(facts).items(), next(facts).values(), strict=False):
        if one != other:
            raise ValueError(
                f"the report that is choose_on differs in {name}: {one!r}, not {other!r}"
            )

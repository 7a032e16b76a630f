"""All models in the order of the deciding metric, and which of them may be the best."""

from __future__ import annotations

import math

import numpy as np
import pyarrow as pa

from pymetrics._jobs.analysis.artefacts import p_values_without_artefacts
from pymetrics._jobs.analysis.criteria import deciding_metric, shortfalls
from pymetrics._jobs.analysis.notes import blocking, notes_of
from pymetrics._jobs.analysis.pairing import Pair
from pymetrics._jobs.analysis.rows import with_notes
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.metrics import HIGHER, Metric
from pymetrics._stats.intervals import estimate


def make_leaderboard(state: JobState) -> pa.Table:
    job, metric, notes = state.job, deciding_metric(state), notes_of(state)
    if not job.intervals:
        raise ValueError("a leaderboard needs a report that was made with intervals (--intervals)")
    estimates = np.array([_estimate(state, model, metric) for model in job.models])
    # A number that does not say what it seems to, or was got by missing a limit, earns no rank.
    is_blocked = [
        bool(blocking(state, model))
        or any(
            miss.p_value <= (1 - job.level) / len(job.models) for miss in shortfalls(state, model)
        )
        for model in job.models
    ]
    merits = np.where(is_blocked, np.nan, (metric.direction or HIGHER) * estimates[:, 0])
    order = np.argsort(-merits, kind="stable")
    models, merits = [job.models[at] for at in order], merits[order]
    # The best was picked from all, so it is as if every pair had been tested.
    risk = (1 - job.level) / max(math.comb(len(models), 2), 1)
    p_values = np.array([_p_value(Pair(state, m, state, models[0]), metric) for m in models])
    is_unranked = np.isnan(merits)
    columns = {
        "rank": pa.array(np.searchsorted(-merits, -merits) + 1, mask=is_unranked),
        "score": models,
        **dict(zip(("value", "ci_low", "ci_high"), estimates[order].T, strict=True)),
        "tied_with_best": pa.array(p_values > risk, mask=is_unranked | np.isnan(p_values)),
    }
    return with_notes(pa.table(columns), notes, state)


def _estimate(state: JobState, model: str, metric: Metric) -> list[float]:
    """With the interval's ends. A rate is at the model's first threshold."""
    task = task_of(state.job)
    if not task.has_sums(state, model, metric):
        return [math.nan] * 3
    measured = summary(task, next(runs(task, state, model, ())), metric)[0].at((0, 0))
    if not measured.replicates:
        return [float(measured.value), math.nan, math.nan]
    return list(map(float, estimate(measured, state.job.level)[:3]))


def _p_value(pair: Pair, metric: Metric) -> float:
    """NaN if the two cannot be compared."""
    if pair.model == pair.old_model:
        return 1
    for run in () if pair.obstacle(metric) else pair.differences((), [metric]):
        if run and run[0].have_replicates():
            p_values = run[0].contrast().difference(pair.new.job.level).p_value
            return float(np.maximum(p_values, p_values_without_artefacts(pair, run[0]))[0, 0])
    return math.nan

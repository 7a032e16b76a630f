"""What two models are judged by: the metric that decides, the side tests, and any chosen limit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.analysis.pairing import UNLIKE_SCORES, UNLIKE_THRESHOLDS, Pair
from pymetrics._jobs.choice import Choice
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.measuring import has_hard_scores
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.metrics import Metric, find_metric
from pymetrics._stats.intervals import Uncertainty
from pymetrics._stats.jackknife import Scale

DEFAULT_MARGIN = 0.05  # of a value's distance to the nearer bound of its metric
F1 = "f1"


class Criteria(NamedTuple):
    deciding: Metric  # which may be one that cannot be compared
    compared: list[Metric]  # on all rows and in each slice
    by_class: list[Metric]
    side_tests: set[str]
    class_side_tests: set[str]
    left_out: dict[str, str]  # why, by the metric's name


def _has_hard_scores(*states: JobState) -> bool:
    return all(has_hard_scores(state, model) for state in states for model in state.job.models)


def deciding_metric(new: JobState, *older: JobState) -> Metric:
    """It is known beforehand, since taking whichever is significant would mislead."""
    task, is_named = task_of(new.job), new.job.metrics or new.job.choose
    return task.metric(
        F1 if not is_named and _has_hard_scores(new, *older) else task.deciding_metric
    )


def criteria_of(pair: Pair) -> Criteria:
    task, job = pair.tasks[0], pair.new.job
    deciding, f1 = deciding_metric(pair.new, pair.old), find_metric(F1, task.sources)
    named = {deciding.name, *(job.metrics or ())}
    wanted = list(map(task.metric, job.metrics or task.compared_metrics))
    if not job.metrics and _has_hard_scores(pair.new, pair.old):
        wanted = [metric for metric in wanted if task.is_rate(metric)]

    # Rates trade against each other, so F1 speaks for those that were not named. The default
    # threshold may suit one model better than the other, so there it does only if any is named.
    side_tests = named | {m.name for m in wanted if m.is_side_test and not task.is_rate(m)}
    names_a_rate = any(task.is_rate(task.metric(name)) for name in named)
    if f1 and (names_a_rate or pair.has_chosen_thresholds()):
        side_tests.add(F1)
        if f1 not in wanted and (names_a_rate or job.thresholds):
            wanted.append(f1)

    totals, compared, left_out = next(pair.runs(())), [], {}
    totals[0].wanted = totals[1].wanted = wanted
    for metric in wanted:
        obstacle = pair.obstacle(metric)
        if not obstacle and not pair.sides(*totals, metric).have_replicates():
            obstacle = f"it has no intervals; {task.why_no_sums(pair.new, pair.model, metric)}"
        if not obstacle:
            compared.append(metric)
        elif metric.name in named or obstacle in (UNLIKE_SCORES, UNLIKE_THRESHOLDS):
            left_out[metric.name] = obstacle
    class_side_tests, of_classes = set(side_tests), [*map(task.metric, task.class_metrics)]
    # For probabilities the default threshold has a meaning, so a label that is lost there counts.
    log_loss = find_metric("log_loss", task.sources)
    if f1 and log_loss and not (pair.obstacle(log_loss) or pair.obstacle(f1)):
        class_side_tests.add(F1)
        of_classes.append(f1)
    of_classes += [metric for metric in compared if metric.name in side_tests]
    by_class = [metric for metric in dict.fromkeys(of_classes) if task.has_class_values(metric)]
    return Criteria(deciding, compared, by_class, side_tests, class_side_tests, left_out)


def margins(state: JobState, metric: Metric, reference: Floats, scale: Scale) -> Floats:
    """The losses against these values that are too small to matter."""
    if metric.name in state.job.margin:
        return np.full(np.shape(reference), state.job.margin[metric.name])
    with np.errstate(invalid="ignore"):
        distance = np.fmin(reference - scale.low, scale.high - reference)
    return DEFAULT_MARGIN * np.where(np.isinf(distance), np.abs(reference), distance.clip(0))


class Shortfall(NamedTuple):
    model: str
    metric: Metric
    label: str | None  # of several, each of which has its own threshold
    value: float
    limit: float
    size: float  # in margins; below 0 if it keeps the limit
    p_value: float  # two-sided, against the noise of these rows and of those it was chosen on
    is_clear_here: bool  # beyond the noise of these rows alone


def shortfalls(state: JobState, model: str) -> Iterator[Shortfall]:
    """By label, if there are several. It needs intervals."""
    if not state.job.choose or not (choice := Choice.of(state.job.choose)).limited:
        return
    task, sign = task_of(state.job), choice.sign
    metric, [slices] = task.metric(choice.limited), runs(task, state, model, ())
    labels = list(task.class_support(state)) if task.has_class_values(metric) else None
    measured, positions = summary(task, slices, metric, labels)
    margin = margins(state, metric, np.array(choice.limit), measured.scale)
    uncertainty, value = Uncertainty(measured), measured.value
    # The threshold was set at the very limit, so other rows miss that about half of the time.
    allowed = choice.limit - sign * margin
    growth = np.sqrt(1 + state.rows / (state.job.chosen_on_rows or state.rows))
    p_values = 2 * uncertainty.p_value(sign, value + (allowed - value) / growth)
    are_clear = uncertainty.p_value(sign, allowed) <= (1 - state.job.level) / 2 / len(positions)
    with np.errstate(all="ignore"):
        sizes = sign * (choice.limit - value) / margin
    for position, achieved, *test in zip(
        positions, *value, *sizes, *p_values, *are_clear, strict=True
    ):
        yield Shortfall(model, metric, position.class_name, achieved, choice.limit, *test)

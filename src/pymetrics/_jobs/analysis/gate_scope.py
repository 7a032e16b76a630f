"""What the gate is asked to judge, and the refusal of what it could not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pymetrics._io.columns import listing
from pymetrics._jobs.analysis.pairing import Pair
from pymetrics._jobs.analysis.rules import DROP, RATIO, Rule
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.facts import ValueRange
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.metrics import UNIT

LEAVE_OUT = "or leave it out with --by or --overall-only"


class Scope(NamedTuple):
    """What to judge. The defaults stand for everything."""

    models: Sequence[str] = ()
    thresholds: Sequence[float] = ()
    slicings: Sequence[Sequence[str]] | None = None
    other_rows: bool = False
    beyond_noise: bool = False  # whether all rows are judged as a slice is


def chosen_models(state: JobState, scope: Scope) -> list[str]:
    job = state.job
    models = list(dict.fromkeys(scope.models or job.candidates))
    if unknown := [model for model in models if model not in job.models]:
        raise ValueError(f"there is no score {unknown[0]!r}; the scores are {list(job.models)}")
    if lacking := set(scope.thresholds).difference(*(job.thresholds.get(m, ()) for m in models)):
        raise ValueError(f"no score that is checked was counted at the threshold {min(lacking)!r}")
    for model in models:
        if scope.thresholds and not set(scope.thresholds).intersection(job.thresholds[model]):
            raise ValueError(
                f"{model!r} was counted at none of these thresholds; add one of its own, or leave "
                "it out with --score"
            )
    return models


def chosen_slicings(new: JobState, old: JobState | None, scope: Scope) -> list[Slicing]:
    """As the new state names them. Both states must have each, with intervals."""
    states = {"the state": new} if old is None else {"the new state": new, "the older state": old}
    wanted = scope.slicings
    if wanted is None:
        wanted = [slicing for state in states.values() for slicing in state.job.by]
    for name, state in states.items():
        for columns in wanted:
            if set(columns) not in map(set, state.job.by):
                raise ValueError(
                    f"{name} is not sliced by {as_record(columns)}; evaluate with that slicing, "
                    f"{LEAVE_OUT}"
                )
        if scope.beyond_noise and not state.job.intervals:
            raise ValueError(
                f"{name} has no intervals, so its noise is unknown; evaluate with --intervals"
            )
        if wanted and not state.job.intervals:
            raise ValueError(
                f"{name} has no intervals, so no slice can be judged; evaluate with --intervals, "
                "or judge only all rows with --overall-only"
            )
    return [slicing for slicing in new.job.by if set(slicing) in map(set, wanted)]


def check_rule(rule: Rule, new: JobState, model: str, pair: Pair | None, scope: Scope) -> None:
    task = task_of(new.job)
    metric = task.metric(rule.metric)
    if not task.has_sums(new, model, metric):
        raise ValueError(f"{model!r} has no {metric.name}; {task.why_no_sums(new, model, metric)}")
    if reason := task.why_constant(new, model, metric):
        raise ValueError(f"the rule '{rule}' cannot tell one model from another, since {reason}")
    if (rule.class_name is not None or (rule.over and not rule.is_of_two_slices)) and (
        not task.has_class_values(metric)
    ):
        raise ValueError(
            f"the rule '{rule}' needs a metric that has a value for each class or label"
        )
    if rule.class_name not in (None, *(classes := task.class_support(new))):
        raise ValueError(
            f"no row has the {task.class_noun} of '{rule}'; they have {listing([*classes])}"
        )
    if rule.over and not (rule.is_of_two_slices or classes):
        raise ValueError(
            f"the rule '{rule}' has nothing to judge, since no row has a {task.class_noun}"
        )
    is_binary = isinstance(new.facts, ValueRange) and new.facts.is_binary
    low, high = UNIT if is_binary else metric.bounds
    if rule.over == RATIO:
        if rule.limit < 1 or -math.inf < low < 0:
            raise ValueError(
                f"in '{rule}', the ratio is of the higher value to the lower, so it needs a limit "
                "of 1 or more, and a metric that is never negative"
            )
        return
    if rule.relation == DROP or rule.is_of_two_slices:
        is_pointless = not 0 <= rule.limit < high - low
    else:
        # Only a perfectly bad model could fail `fpr<1`, which is more likely meant in percent.
        is_at_end = rule.limit == high if "<" in rule.relation else rule[1:3] == (">=", low)
        is_pointless = is_at_end or not low <= rule.limit <= high
    if is_pointless:
        raise ValueError(
            f"the rule '{rule}' cannot tell one model from another, since {metric.name} lies "
            f"between {low:g} and {high:g}; write a percentage as a fraction"
        )
    if not pair or rule.relation != DROP:
        return
    if not task.metric_record(rule.metric).direction:
        raise ValueError(f"{metric.name} has no better and worse side; limit it with --require")
    if obstacle := pair.obstacle(metric):
        raise ValueError(f"cannot compare {metric.name} of {model!r}: {obstacle}")
    unpaired = set(pair.unpaired_thresholds() if task.source(metric).by_position else ())
    if unpaired := unpaired.intersection(scope.thresholds or unpaired):
        raise ValueError(
            f"the threshold {min(unpaired)!r} of {model!r} has no counterpart in what it is "
            "compared with; choose among the others with --threshold"
        )

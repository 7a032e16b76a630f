"""From the arguments of `evaluate` to a `JobSpec`, before any row is read."""

from __future__ import annotations

import copy
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._inputs import options
from pymetrics._inputs.categories import plain
from pymetrics._io.columns import is_pattern
from pymetrics._io.spelling import class_name
from pymetrics._io.values import as_text
from pymetrics._jobs.option_values import as_list, checked_classes, checked_names, slicings
from pymetrics._jobs.options import OPTIONS, PAIRING, Option
from pymetrics._jobs.slicing.bins import quantiles_in
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import choose_task, task_of

MOST_SEARCHED = 24  # columns, whose pairs must fit the memory


def make_job(**settings: Any) -> JobSpec:
    """A new job. A saved one skips the checks on its columns and metrics, and so always opens."""
    if pairing := [option.name for option in PAIRING if option.name in settings]:
        raise TypeError(
            f"{pairing[0]} is only for pymetrics.evaluate; on a cluster, join the DataFrames first"
        )
    job = settings_of(**settings)
    task = task_of(job)
    task.check_columns()
    task.check_metrics()
    if job.choose_on is not None and not job.choose:
        raise ValueError("choose_on (--choose-on) needs a rule as choose (--choose)")
    if job.choose and not job.unthresholded:
        raise ValueError("choose (--choose) has nothing to choose, since thresholds gives them all")
    if job.choose and job.mean_over:
        raise ValueError(
            "choose (--choose) picks a threshold on all rows together, so its rule would not hold "
            "of the mean of mean_over (--mean-over); give thresholds (--thresholds) in its place"
        )
    if job.show and not job.examples:
        raise ValueError("show (--show) names columns of the examples; pass examples (--examples)")
    if cut := [name for name in job.where_columns if quantiles_in(job.bins.get(name, ()))]:
        raise ValueError(f"where (--where) on {cut[0]!r} would move its quantiles; give it edges")
    if settings.get("find_slices") is not None:
        options.whole_number(len(job.find_slices), "the columns of find_slices", 1, MOST_SEARCHED)
    if name := min(
        {job.label, *task.columns.predictions}.intersection(job.find_slices), default=""
    ):
        raise ValueError(
            f"find_slices (--find-slices) names {name!r}, which is the label or a prediction; "
            "slices of those look bad for any model"
        )
    return job


def settings_of(**given: Any) -> JobSpec:
    """Gives each setting one form, in which jobs compare."""
    if unknown := sorted(given.keys() - OPTIONS.keys()):
        raise TypeError(f"a job has no option {unknown[0]!r}")
    settings = {name: _checked(OPTIONS[name], given) for name in OPTIONS}
    label, class_scores, max_points = (settings[n] for n in ("label", "class_scores", "max_points"))
    CurveCounter(max_points=max_points)  # the counters own the rules for their settings
    labels = checked_names("label", label)
    if label is not None and not 0 < len(labels) == len(as_list("label", label)):
        raise ValueError("label must name a column, or each of several once")
    is_list = bool(labels and (not isinstance(label, str) or (class_scores and is_pattern(label))))
    is_set = {name: _is_set(OPTIONS[name], settings[name]) for name in OPTIONS}
    is_set |= {"labels": is_list, "max_points": settings["curves"] and is_set["max_points"]}
    task = choose_task(settings["task"], [name for name in is_set if is_set[name]])
    if settings["classes"] is None and len(labels) > 1 and not task.has_several_labels:
        settings["classes"] = checked_classes(labels)  # which are one-hot

    scores, predicted = _with_baseline(settings)
    intervals = settings["intervals"] or is_set["unit"] or is_set["baseline"]
    if is_set["level"] and not intervals:
        raise ValueError("level (--level) is only for a job with intervals (--intervals)")
    curves = bool(settings["curves"] and (scores or class_scores))
    settings |= _threshold_settings(task, settings, scores, predicted)
    settings |= {
        "task": task.name,
        "is_task_named": is_set["task"],
        "label": ",".join(labels),
        "labels": labels if task.has_several_labels or is_list else (),
        "scores": scores,
        "predicted": predicted,
        "by": slicings(settings["by"], settings["bins"]),
        "curves": curves,
        "max_points": int(max_points) if curves and max_points is not None else None,
        "intervals": intervals,
        "metrics": task.checked_metrics(settings["metrics"]),
        "margin": checked_margins(task, settings["margin"]),
    }
    if (column := settings["mean_over"]) and (column,) not in settings["by"]:
        settings["by"] += ((column,),)
    del settings["values"]
    job = JobSpec(**settings)
    if job.baseline is not None and len(job.models) < 2:
        raise ValueError("a baseline needs another model to compare with it")
    task(job).check_settings()
    return job


def _checked(option: Option, given: Mapping[str, Any]) -> Any:
    value = given.get(option.name, option.default)
    if value is None and option.default in (None, (), {}):
        return copy.copy(option.default)
    return option.check(option.name, value) if option.check else value


def _is_set(option: Option, value: object) -> bool:
    return value is not None if option.default is None else value != option.default


def _with_baseline(settings: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The columns of scores, which graded values count as, and those of predicted classes."""
    if settings["scores"] and settings["values"]:
        raise ValueError("a job takes scores (--score) or values (--value), but not both")
    scores, predicted = settings["scores"] + settings["values"], settings["predicted"]
    if (baseline := settings["baseline"]) in (None, *scores, *predicted, *settings["class_scores"]):
        return scores, predicted
    if not scores and not predicted:
        raise ValueError(
            f"baseline is {baseline!r}, but the models are {[*settings['class_scores']]}"
        )
    return scores and (baseline, *scores), predicted and (baseline, *predicted)


def _threshold_settings(
    task: type[Task],
    settings: Mapping[str, Any],
    scores: tuple[str, ...],
    predicted: tuple[str, ...],
) -> dict[str, object]:
    given, by_label = settings["thresholds"], dict[str, dict[str, float]]()
    models = (*predicted, *settings["class_scores"]) if task.has_several_labels else scores
    if task.has_several_labels and given is not None:
        by_name = given if isinstance(given, Mapping) else {"": given}
        given, by_label = _label_thresholds(by_name, models)
    by_model = _thresholds(given, models)
    defaults = dict.fromkeys(models, task.default_thresholds) if task.default_thresholds else {}
    have_any = {*by_model, *(() if settings["choose"] else by_label)}
    return {
        "thresholds": defaults | by_model,
        "label_thresholds": by_label,
        "unthresholded": tuple(model for model in defaults if model not in have_any),
    }


def checked_margins(task: type[Task], given: object) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"margin takes a dict of metric and size, not {type(given).__name__}")
    margins = {}
    for name, size in (given or {}).items():
        metric = task.metric_record(name)
        span = min(metric.bounds[1] - metric.bounds[0], sys.float_info.max)
        margins[metric.name] = options.real_number(size, f"the margin of {name}", 0, span)
        if margins[metric.name] == span:
            raise ValueError(f"the margin of {name} is its whole range; write 1% as 0.01")
    return margins


def _thresholds(given: Any, scores: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    """Of the scores that are given any."""
    if not isinstance(given, Mapping):
        return {} if given is None else dict.fromkeys(scores, _checked_thresholds(given))
    if unknown := [name for name in given if name not in scores]:
        raise ValueError(f"thresholds names {unknown[0]!r}, but the scores are {list(scores)}")
    return {score: _checked_thresholds(values) for score, values in given.items()}


def _label_thresholds(
    given: Mapping[Any, Any], models: tuple[str, ...]
) -> tuple[dict[str, list[float]], dict[str, dict[str, float]]]:
    """By model: that of its other labels, and those of labels that have their own.

    A key is a model, a label, `model:label`, or empty for all. A model may have a dict of labels.
    """
    entries: list[tuple[str, str, Any]] = []
    for key, value in given.items():
        name = as_text(plain(key)) or ""
        model = max((m for m in models if f"{name}:".startswith(f"{m}:")), key=len, default="")
        label = name[len(model) + 1 :] if model else name
        label_entries = (
            value.items() if isinstance(value, Mapping) and not label else [(label, value)]
        )
        entries += [(model, class_name(as_text(plain(n)) or ""), v) for n, v in label_entries]
    by_model: dict[str, dict[str, float]] = {model: {} for model in models}
    for model, label, value in sorted(entries, key=lambda entry: bool(entry[0])):
        values = _checked_thresholds([value] if np.ndim(value) == 0 else value)
        if len(values) > 1:
            raise ValueError(
                "a multi-label job has one threshold for each label; give them by name, as in "
                "--thresholds rain=0.4"
            )
        for each in [model] if model else models:
            by_model[each][label] = values[0]
    rest = {model: [by_label.pop("")] for model, by_label in by_model.items() if "" in by_label}
    return rest, {model: by_label for model, by_label in by_model.items() if by_label}


def _checked_thresholds(values: Any) -> tuple[float, ...]:
    thresholds = ThresholdCounter(values).thresholds
    if not len(thresholds):
        raise ValueError("thresholds must hold at least one value")
    return tuple(thresholds.tolist())

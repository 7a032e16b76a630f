"""From the arguments of `evaluate` to a `JobSpec`, before any row is read."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.refining import DEFAULT_POINTS
from pymetrics._inputs import options
from pymetrics._inputs.categories import plain
from pymetrics._io.columns import is_pattern
from pymetrics._io.spelling import Label, class_name
from pymetrics._io.values import as_text
from pymetrics._jobs.choice import Choice
from pymetrics._jobs.slicing.bins import Bins, checked_bins
from pymetrics._jobs.spec import DEFAULT_LEVEL, MAX_CLASSES, MISSING_CLASS, JobSpec, Slicing
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import choose_task, task_of
from pymetrics._stats.intervals import checked_level

Names = str | Sequence[str]
By = str | Sequence[Names] | None

MOST_SEARCHED = 24  # columns, whose pairs must fit the memory
PAIRING = ("truth", "on", "in_order", "truth_columns")


def make_job(**settings: Any) -> JobSpec:
    """A new job. A saved one skips the checks on its columns and metrics, and so always opens."""
    if pairing := [name for name in PAIRING if name in settings]:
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
    if settings.get("find_slices") is not None:
        options.whole_number(len(job.find_slices), "the columns of find_slices", 1, MOST_SEARCHED)
    if name := min(
        {job.label, *task.columns.predictions}.intersection(job.find_slices), default=""
    ):
        raise ValueError(
            f"find_slices (--find-slices) names {name!r}, which is the label or a prediction; "
            "slices of those look weak for any model"
        )
    return job


def settings_of(
    *,
    label: Names | None = None,
    scores: Names | None = None,
    predicted: Names | None = None,
    class_scores: Names | Mapping[str, Names] | None = None,
    values: Names | None = None,
    query: str | None = None,
    relevant_from: float | None = None,
    ascending: bool = False,
    skip_empty_queries: bool = False,
    better: str | None = None,
    task: str | None = None,
    metrics: Names | None = None,
    from_logits: bool = False,
    classes: Any = None,
    weight: str | None = None,
    by: By = None,
    bins: Mapping[str, Any] | None = None,
    thresholds: Any = None,
    curves: bool = True,
    max_points: int | None = DEFAULT_POINTS,
    inclusive: bool = False,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
    skip_missing: bool = False,
    abstain: Label | None = None,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    intervals: bool = False,
    level: float = DEFAULT_LEVEL,
    unit: str | None = None,
    baseline: str | None = None,
    margin: Mapping[str, float] | None = None,
    choose: str | None = None,
    choose_on: object = None,
    find_slices: Names | None = None,
) -> JobSpec:
    """Gives each setting one form, in which jobs compare."""
    CurveCounter(max_points=max_points)  # the counters own the rules for their settings
    scores, predicted = checked_names("scores", scores), checked_names("predicted", predicted)
    class_scores = class_models(class_scores)
    given: dict[str, Any] = {"scores": scores, "predicted": predicted, "class_scores": class_scores}
    given |= {"values": checked_names("values", values)}
    labels = checked_names("label", label)
    if label is not None and not 0 < len(labels) == len(_listed("label", label)):
        raise ValueError("label must name a column, or each of several once")
    is_list = not isinstance(label, str) or (class_scores and is_pattern(label))
    given |= {"labels": labels and is_list}
    given |= {"from_logits": options.flag(from_logits, "from_logits")}
    given |= {"inclusive": options.flag(inclusive, "inclusive")}
    given |= {"ascending": options.flag(ascending, "ascending")}
    given |= {"skip_empty_queries": options.flag(skip_empty_queries, "skip_empty_queries")}
    given |= {"max_points": options.flag(curves, "curves") and max_points != DEFAULT_POINTS}
    optional = {"classes": classes, "thresholds": thresholds, "query": query}
    optional |= {"positive_label": positive_label, "ignore_label": ignore_label, "abstain": abstain}
    optional |= {"choose": choose, "find_slices": find_slices}
    optional |= {"relevant_from": relevant_from, "better": better}
    kind = choose_task(
        task,
        [name for name, value in given.items() if value]
        + [name for name, value in optional.items() if value is not None],
    )
    if scores and given["values"]:
        raise ValueError("a job takes scores (--score) or values (--value), but not both")
    if classes is None and len(labels) > 1 and not kind.has_several_labels:
        classes = labels  # which are one-hot
    scores += given["values"]  # each is a model that has one number for a row
    models = *scores, *predicted, *class_scores
    if baseline is not None and checked_name("baseline", baseline) not in models:
        if not scores and not predicted:
            raise ValueError(f"baseline is {baseline!r}, but the models are {list(class_scores)}")
        scores, predicted = ((baseline, *names) if names else () for names in (scores, predicted))
    intervals = options.flag(intervals, "intervals") or unit is not None or baseline is not None
    if checked_level(level) != DEFAULT_LEVEL and not intervals:
        raise ValueError("level (--level) is only for a job with intervals (--intervals)")

    curves = bool(curves and (scores or class_scores))
    has_labels, by_label = kind.has_several_labels, dict[str, dict[str, float]]()
    if has_labels and thresholds is not None:
        by_name = thresholds if isinstance(thresholds, Mapping) else {"": thresholds}
        thresholds, by_label = _label_thresholds(by_name, tuple(class_scores))
    thresholded = tuple(class_scores) if has_labels else scores
    chosen = _thresholds(thresholds, thresholded)
    defaults = (
        dict.fromkeys(thresholded, kind.default_thresholds) if kind.default_thresholds else {}
    )
    bins = _bins(bins)
    job = JobSpec(
        task=kind.name,
        label=",".join(labels),
        labels=labels if has_labels or given["labels"] else (),
        scores=scores,
        predicted=predicted,
        class_scores=class_scores,
        query=None if query is None else checked_name("query", query),
        relevant_from=None if relevant_from is None else _least_relevant(relevant_from),
        ascending=bool(ascending),
        skip_empty_queries=bool(skip_empty_queries),
        better=None if better is None else options.one_of(better, "better", ("higher", "lower")),
        from_logits=bool(from_logits),
        classes=None if classes is None else checked_classes(classes),
        weight=None if weight is None else checked_name("weight", weight),
        by=_slicings(by, bins),
        bins=bins,
        thresholds=defaults | chosen,
        label_thresholds=by_label,
        curves=curves,
        max_points=int(max_points) if curves and max_points is not None else None,
        inclusive=bool(inclusive),
        positive_label=_label("positive_label", positive_label),
        ignore_label=_label("ignore_label", ignore_label),
        skip_missing=options.flag(skip_missing, "skip_missing"),
        abstain=None
        if abstain is None
        else class_name(str(_label("abstain", abstain)) or MISSING_CLASS),
        intervals=intervals,
        level=float(level),
        unit=None if unit is None else checked_name("unit", unit),
        baseline=baseline,
        metrics=kind.checked_metrics(metrics),
        margin=checked_margins(kind, margin),
        is_task_named=task is not None,
        unthresholded=tuple(
            score for score in defaults if score not in chosen and (choose or score not in by_label)
        ),
        columns=None if columns is None else tuple(map(str, _listed("columns", columns))),
        encoding=None if encoding is None else _encoding(encoding),
        find_slices=checked_names("find_slices", find_slices),
        choose=None if choose is None else str(Choice.of(choose)),
        choose_on=choose_on,
    )
    if job.baseline is not None and len(job.models) < 2:
        raise ValueError("a baseline needs another model to compare with it")
    kind(job).check_label()
    kind(job).check_settings()
    return job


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


def _least_relevant(grade: object) -> float:
    if not 0 < (least := options.real_number(grade, "relevant_from")) < math.inf:
        raise ValueError(f"relevant_from (--relevant-from) must be a grade above 0, not {grade}")
    return least


def _encoding(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"encoding takes a name, not {type(name).__name__}")
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding, such as cp1252 or utf-16") from None
    return name


def class_models(given: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, Mapping):
        listed = [] if given is None else _listed("class_scores", given)
        given = {",".join(checked_names("class_scores", listed)): listed} if listed else {}
    models = {
        checked_name("class_scores", name): checked_names("class_scores", v)
        for name, v in given.items()
    }
    for name, columns in models.items():
        if not columns or len(columns) < len(_listed("class_scores", given[name])):
            raise ValueError(f"class_scores must name each column of {name!r} once")
    return models


def checked_classes(given: Any) -> tuple[str, ...]:
    if isinstance(given, Integral):
        given = range(options.whole_number(given, "classes", 2, MAX_CLASSES))
    if isinstance(given, str | set | frozenset | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"classes takes a list of the classes in order, not {type(given).__name__}")
    names = tuple(class_name(as_text(plain(value)) or "") for value in given)
    if len(set(names)) < len(names) or "" in names:
        raise ValueError("classes must name each class once, and none as empty")
    options.whole_number(len(names), "the number of classes", 2, MAX_CLASSES)
    return names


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
        own = value.items() if isinstance(value, Mapping) and not label else [(label, value)]
        entries += [(model, class_name(as_text(plain(n)) or ""), v) for n, v in own]
    found: dict[str, dict[str, float]] = {model: {} for model in models}
    for model, label, value in sorted(entries, key=lambda entry: bool(entry[0])):
        values = _checked_thresholds([value] if np.ndim(value) == 0 else value)
        if len(values) > 1:
            raise ValueError(
                "a multi-label job has one threshold for each label; give them by name, as in "
                "--thresholds rain=0.4"
            )
        for each in [model] if model else models:
            found[each][label] = values[0]
    rest = {model: [own.pop("")] for model, own in found.items() if "" in own}
    return rest, {model: own for model, own in found.items() if own}


def _checked_thresholds(values: Any) -> tuple[float, ...]:
    thresholds = ThresholdCounter(values).thresholds
    if not len(thresholds):
        raise ValueError("thresholds must hold at least one value")
    return tuple(thresholds.tolist())


def _bins(given: object) -> dict[str, Bins]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"bins takes a dict of column and edges, not {type(given).__name__}")
    return {
        checked_name("bins", name): checked_bins(name, bins) for name, bins in (given or {}).items()
    }


def _slicings(by: By, binned: Iterable[str]) -> tuple[Slicing, ...]:
    """A binned column that is in no slicing makes one of its own."""
    slicings: dict[frozenset[str], Slicing] = {}
    for entry in [] if by is None else _listed("by", by):
        if not (slicing := checked_names("by", entry)):
            raise ValueError("by needs at least one column name in each entry")
        slicings.setdefault(frozenset(slicing), slicing)
    return *slicings.values(), *((name,) for name in binned if not any(name in s for s in slicings))


def checked_name(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} takes column names, not {type(value).__name__}")
    if not value:
        raise ValueError(f"{argument} has an empty column name")
    return str(value)


def _listed(argument: str, value: object) -> list[Any]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable):
        raise TypeError(f"{argument} takes column names, not {type(value).__name__}")
    return list(value)


def checked_names(argument: str, value: object) -> tuple[str, ...]:
    listed = [] if value is None else _listed(argument, value)
    return tuple(dict.fromkeys(checked_name(argument, name) for name in listed))


def _label(argument: str, value: object) -> Label | None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None:
        return None
    if isinstance(value, str):
        return as_text(value)
    if not isinstance(value, int | float):
        raise TypeError(f"{argument} must be text or a number, not {type(value).__name__}")
    if not math.isfinite(value):
        raise ValueError(f"{argument} must be finite, not {value}")
    return int(value) if value == int(value) else value

"""Each of the gate's rules as tests, on all rows, on classes and on slices."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.analysis.gate_scope import Scope
from pymetrics._jobs.analysis.pairing import Pair, Sides
from pymetrics._jobs.analysis.rules import DROP, RATIO, Rule
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.bounded import WIDEST_GAP
from pymetrics._results.metrics import HIGHER, Metric
from pymetrics._stats.differences import Contrast
from pymetrics._stats.gaps import Extremes
from pymetrics._stats.intervals import Uncertainty
from pymetrics._stats.jackknife import MIN_UNITS, Measurement, effective_sample_size

T = TypeVar("T")

_ROUNDING = 1e-12  # a drop of exactly the limit passes
_TESTS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Tested(NamedTuple):
    """One rule on a run of slices. The arrays are by slice and position."""

    rule: Rule
    model: str
    slicing: Slicing
    keys: Sequence[str]
    positions: Sequence[Position]
    values: Floats
    fails: Any  # without any test
    p_values: Floats
    bounds: tuple[Floats, Floats] | None  # of the value, or of the drop
    before: Floats | None = None
    # For a gap, whose test stands with its lower slice: the slices that took part, and for each
    # position the key of the higher one.
    judged: Any = False
    others: Sequence[str | None] = ()
    noise: Callable[[float], float] | None = None  # the miss that has this tail, on all rows

    @property
    def is_of_each_class(self) -> bool:
        return self.rule.class_name is None and self.positions[0].class_name is not None

    def is_at(self, thresholds: Sequence[float]) -> Any:
        """By position. Without any thresholds, all are meant."""
        wanted = None, *thresholds
        return np.array([not thresholds or at.threshold in wanted for at in self.positions])


def limit_tests(
    state: JobState,
    model: str,
    pair: Pair | None,
    slicing: Slicing,
    rules: Sequence[Rule],
    scope: Scope,
) -> Iterator[Tested]:
    task = task_of(state.job)
    kept = (rule for rule in rules if rule.relation != DROP and not rule.is_of_two_slices)
    limits = [rule for rule in kept if not (rule.over and slicing)]
    for slices, rule in _each(runs(task, state, model, slicing) if limits else (), limits):
        metric, classes = task.metric(rule.metric), rule.class_name and [rule.class_name]
        classes = list(task.class_support(state)) if rule.over else classes or None
        measured, positions = summary(task, slices, metric, classes)
        fails, is_part = ~np.isfinite(measured.value), slicing or rule.over
        if is_part:
            fails = _undefined_despite_enough_rows(task, slices, measured)
        if is_part and pair and np.isnan(measured.value).any():
            fails |= _undefined_since(pair, slices, metric, positions, classes)
        p_values, bounds, noise = np.full(measured.value.shape, np.nan), None, None
        if is_part or scope.beyond_noise:
            _require_replicates(task, slices, rule, measured)
            sign, uncertainty = 1 if ">" in rule.relation else -1, Uncertainty(measured)
            p_values = uncertainty.p_value(sign, rule.limit)
            noise = partial(_noise_of_value, uncertainty, measured.value, sign)
        else:
            meets = [_TESTS[rule.relation](end, rule.limit) for end in _ends(measured)]
            fails |= ~(meets[0] & meets[1])
            bounds = _ends(measured) if (meets[0] != meets[1]).any() else None
        tests = measured.value, fails, p_values, bounds
        yield Tested(rule, model, slicing, slices.keys, positions, *tests, noise=noise)


def drop_tests(
    pair: Pair, slicing: Slicing, rules: Sequence[Rule], scope: Scope
) -> Iterator[Tested]:
    task = pair.tasks[0]
    drops = [rule for rule in rules if rule.relation == DROP]
    metrics = list(dict.fromkeys(task.metric(rule.metric) for rule in drops))
    differences = pair.differences(slicing, metrics)
    if not slicing and (scope.slicings is None or scope.slicings):
        of_classes = list(filter(task.has_class_values, metrics))
        differences = chain(differences, pair.differences((), of_classes, pair.shared_classes()))
    for sides, rule in _each(chain.from_iterable(differences), drops):
        if sides.metric.name != task.metric(rule.metric).name:
            continue
        metric, ours, theirs, positions, new, _ = sides
        sign, is_part = metric.direction or HIGHER, slicing or positions[0].class_name is not None
        fails = ~np.isfinite(ours.value)
        if is_part:
            was_judged = np.isfinite(theirs.value) & (theirs.effective_n >= MIN_UNITS)
            fails = _undefined_despite_enough_rows(task, new, ours) & was_judged
            fails |= _is_made_undefined(task, sides)
        p_values, bounds, noise = np.full(ours.value.shape, np.nan), None, None
        if is_part or scope.beyond_noise:
            _require_replicates(task, new, rule, ours, theirs)
            p_values = (contrast := sides.contrast()).p_value(sign, -sign * rule.limit)
            noise = partial(_noise_of_drop, contrast, rule, sign)
        else:
            with np.errstate(invalid="ignore"):
                ends = zip(_ends(theirs), _ends(ours)[::-1], strict=True)
                least, most = np.sort([sign * (before - now) for before, now in ends], axis=0)
            fails |= ~(most <= rule.limit + _ROUNDING)
            bounds = (least, most) if (fails & (least <= rule.limit)).any() else None
        tests = ours.value, fails, p_values, bounds, theirs.value
        yield Tested(rule, pair.model, slicing, new.keys, positions, *tests, noise=noise)


def gap_test(state: JobState, model: str, slicing: Slicing, rule: Rule) -> Tested:
    task, keys, parts = task_of(state.job), state.keys(slicing), []
    extremes: dict[Position, Extremes] = defaultdict(lambda: Extremes(len(keys)))
    for slices in runs(task, state, model, slicing):
        measured, positions = summary(task, slices, task.metric(rule.metric))
        _require_replicates(task, slices, rule, measured)
        known = [
            extremes[position].add(measured.at((slice(None), at)))
            for at, position in enumerate(positions)
        ]
        is_lost = _undefined_despite_enough_rows(task, slices, measured)
        parts.append((measured.value, is_lost, np.transpose(known)))
    values, fails, judged = map(np.vstack, zip(*parts, strict=True))
    p_values, before = np.full((2, *values.shape), np.nan)
    limits = (0, rule.limit) if rule.over == RATIO else (rule.limit, 1)
    gaps = [extreme.clearest_gap(*limits) for extreme in extremes.values()]
    for at, gap in enumerate(gaps):
        if gap:
            p_values[gap.low, at], before[gap.low, at] = gap.p_value, values[gap.high, at]
    tested = Tested(rule, model, slicing, keys, list(extremes), values, fails, p_values, None)
    return tested._replace(before=before, judged=judged, others=[g and keys[g.high] for g in gaps])


def _require_replicates(task: Task, slices: Slices, rule: Rule, *sides: Measurement) -> None:
    if not all(side.replicates for side in sides):
        remedy = "evaluate with --intervals"
        if task.job.intervals and not sides[0].replicates:
            remedy = task.why_no_sums(slices.state, slices.model, task.metric(rule.metric))
        plain = "name one, as in recall[cat]" if rule.over else "pass --overall-only"
        raise ValueError(
            f"{rule.metric} has no intervals, so no slice or class can be judged; {remedy}, or to "
            f"judge only a plain value on all rows, {plain}"
        )


def _undefined_despite_enough_rows(task: Task, slices: Slices, measured: Measurement) -> Any:
    """Where a metric is infinite or withheld, though there are enough rows for it."""
    is_lost = np.isinf(measured.value) | (False if measured.withheld is None else measured.withheld)
    if not is_lost.any() or not slices.slicing:
        return is_lost
    return is_lost & (effective_units(task, slices, of_each_class=False) >= MIN_UNITS)


def _is_made_undefined(task: Task, sides: Sides) -> Any:
    """Where the older model was judged, and neither the labels nor fewer rows explain it."""
    is_undefined = np.isnan(sides.ours.value) & np.isfinite(sides.theirs.value)
    if not is_undefined.any():
        return is_undefined
    shrinking = np.divide(task.rows(sides.new), task_of(sides.old.state.job).rows(sides.old))
    is_undefined &= sides.theirs.effective_n * np.minimum(shrinking, 1)[:, None] >= MIN_UNITS
    if not sides.new.slicing:  # of classes, each of which has rows
        return is_undefined
    return is_undefined & (effective_units(task, sides.new, of_each_class=True) >= MIN_UNITS)


def _undefined_since(
    pair: Pair,
    slices: Slices,
    metric: Metric,
    positions: Sequence[Position],
    classes: list[str] | None,
) -> Any:
    """`_is_made_undefined`, for all of these slices and positions."""
    fails = np.zeros((len(slices.keys), len(positions)), bool)
    if pair.obstacle(metric) or not pair.old.job.intervals:
        return fails
    shared = classes and [name for name in pair.shared_classes() if name in classes]
    rows = {key: row for row, key in enumerate(slices.keys)}
    for new, old in pair.runs(slices.slicing, slices.keys):
        sides = pair.sides(new, old, metric, shared)
        places = [rows[key] for key in new.keys], list(map(positions.index, sides.positions))
        fails[np.ix_(*places)] = _is_made_undefined(pair.tasks[0], sides)
    return fails


def _noise_of_value(uncertainty: Uncertainty, value: Floats, sign: int, tail: float) -> float:
    return float(np.abs(uncertainty.end(sign, tail) - value).max())


def _noise_of_drop(contrast: Contrast, rule: Rule, sign: int, tail: float) -> float:
    change, low, high, *_ = contrast.difference(1 - 2 * tail)
    return rule.limit + float(np.max(high - change if sign > 0 else change - low))


def _each(runs: Iterable[T], rules: Sequence[Rule]) -> Iterator[tuple[T, Rule]]:
    """Unlike `product`, it holds one run at a time."""
    return ((run, rule) for run in runs for rule in rules)


@np.errstate(invalid="ignore")
def _ends(measured: Measurement) -> tuple[Floats, Floats]:
    """Its certain bounds, where they are too far apart for the value to stand for them."""
    low, high = measured.bounds or (measured.value, measured.value)
    is_wide = high - low > WIDEST_GAP
    return np.where(is_wide, low, measured.value), np.where(is_wide, high, measured.value)


def effective_units(task: Task, slices: Slices, of_each_class: bool) -> Any:
    """A column of effective sample sizes."""
    weights = np.asarray(task.class_weights(slices))
    if of_each_class:  # of the two commonest
        return np.sort(effective_sample_size(weights))[:, -2:].min(axis=1)[:, None]
    return effective_sample_size(weights.sum(axis=1))[:, None]

"""Checking a report against rules, without failing a slice for its noise."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pymetrics._counts.bounded import WIDEST_GAP
from pymetrics._counts.intervals import (
    MIN_UNITS,
    Contrast,
    Sampled,
    chance_of_missing,
    effective_units,
    holm,
    jackknife,
)
from pymetrics._counts.rates import Floats
from pymetrics._jobs.contents import Contents, Part
from pymetrics._jobs.job import Slicing
from pymetrics._jobs.measuring import SliceFigures, measured, metrics_of, record_of
from pymetrics._jobs.pairing import Pair, by_threshold, paired, pairs_of
from pymetrics._jobs.slices import as_record

RISK = 0.05  # of failing any slice that meets all its rules
# Among hundreds of tests, 32 blocks make the smallest p-values two or three times too small.
_TAIL_POWER = 1.15
_ROUNDING = 1e-12  # a drop of exactly the limit passes
_TESTS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Rule(NamedTuple):
    metric: str
    relation: str  # one of _TESTS, or "drop"
    limit: float


class Failure(NamedTuple):
    rule: Rule
    part: Part
    threshold: float | None
    value: float
    before: float | None  # for a drop
    chance: float  # adjusted; NaN if no test decided
    old_threshold: float | None
    bounds: tuple[float, float] | None  # where they leave the rule open


class _Judged(NamedTuple):
    """One rule on a run of slices. The arrays are by slice and threshold."""

    rule: Rule
    parts: Sequence[Part]
    thresholds: Sequence[float | None]
    values: Floats
    before: Floats | None
    fails: Any  # without any test
    chances: Floats
    old_thresholds: Mapping[Any, float] = {}
    bounds: tuple[Floats, Floats] | None = None  # of the value, or of the drop
    is_flat: Any = np.False_  # so that the plain figure decides


@dataclass
class Outcome:
    failures: list[Failure] = field(default_factory=list)
    vanished: list[tuple[Slicing, str]] = field(default_factory=list)
    appeared: list[tuple[Slicing, str]] = field(default_factory=list)  # with nothing to drop from
    judged: set[tuple[Slicing, str]] = field(default_factory=set)
    too_few: set[tuple[Slicing, str]] = field(default_factory=set)  # for at least one rule
    lacks_intervals: bool = False  # so that some rule judged no slice


def check(
    new: Contents,
    old: Contents | None,
    rules: Sequence[Rule],
    scores: Sequence[str],
    thresholds: Sequence[float],
) -> Outcome:
    """Empty `scores` are all but the baseline, and empty `thresholds` all."""
    job, outcome = new.job, Outcome()
    models = list(dict.fromkeys(scores)) or [model for model in job.models if model != job.baseline]
    for model in (model for model in models if model not in job.models):
        raise ValueError(f"there is no score {model!r}; the scores are {list(job.models)}")
    for unknown in set(thresholds).difference(*(job.thresholds.get(m, ()) for m in models)):
        raise ValueError(f"no score that is checked was counted at the threshold {unknown!r}")
    for model in models if thresholds else ():
        if not set(thresholds).intersection(job.thresholds[model]):
            raise ValueError(
                f"{model!r} was counted at none of these thresholds; add one of its own, or leave "
                "it out with --score"
            )
    drops = [rule for rule in rules if rule.relation == "drop"]
    pairs = {pair.model: pair for pair in pairs_of(new, old)} if drops or old else {}
    outcome.vanished = Pair(new, "", old, "").vanished() if old else []
    outcome.appeared = Pair(new, "", old, "").appeared() if old and drops else []
    for slicing in {s for s, _ in outcome.appeared if old and set(s) not in map(set, old.job.by)}:
        raise ValueError(
            f"the older state is not sliced by {as_record(slicing)}, so no drop could be found "
            "there; evaluate both with the same --by"
        )
    outcome.lacks_intervals = bool(job.by) and not (
        job.intervals and (not drops or (old or new).job.intervals)
    )

    judged: list[_Judged] = []
    for model in models:
        judged += _required(new, model, [rule for rule in rules if rule not in drops])
        if drops and model not in pairs:
            raise ValueError(
                f"there is nothing with which to compare {model!r}; leave it out with --score"
            )
        judged += _dropped(pairs[model], drops, thresholds) if drops else []
    _decide(judged, thresholds, outcome)
    return outcome


def _require_known(rules: Sequence[Rule], known: Sequence[str], model: str) -> None:
    for rule in (rule for rule in rules if rule.metric not in known):
        raise ValueError(
            f"{model!r} has no figure {rule.metric!r} to check; it has {', '.join(known)}"
        )


def _required(contents: Contents, model: str, rules: Sequence[Rule]) -> Iterator[_Judged]:
    _require_known(rules, metrics_of(contents, model), model)
    job = contents.job
    for slicing in [(), *(job.by if job.intervals else ())] if rules else ():
        for figures in measured(contents, model, slicing, contents.keys(slicing)):
            for rule in rules:
                figure = by_threshold(figures.summary(rule.metric))
                undefined, chances = ~np.isfinite(figure.value), np.full(figure.value.shape, np.nan)
                meets = [_TESTS[rule.relation](end, rule.limit) for end in _ends(figure)]
                bounds, is_flat = None, np.False_
                if slicing:
                    chances = chance_of_missing(
                        figure, rule.limit, 1 if ">" in rule.relation else -1
                    )
                    is_flat = _is_constant_loss(figure)
                    # A slice without positives has no recall, whatever the model does.
                    fails = undefined & _is_large(figures, of_each_class=True)
                    fails |= is_flat & ~(meets[0] | meets[1])
                else:
                    fails = undefined | ~(meets[0] & meets[1])
                    bounds = _ends(figure) if (meets[0] != meets[1]).any() else None
                yield _Judged(
                    rule,
                    figures.parts,
                    _thresholds(figures, rule),
                    figure.value,
                    None,
                    fails,
                    chances,
                    bounds=bounds,
                    is_flat=is_flat,
                )


def _is_constant_loss(figure: Sampled, old: Sampled | None = None) -> Any:
    """Where enough units all have one loss, or one change in it, which leaves nothing to test.

    A rate has no spread either when some outcome is rare, but that is noise.
    """
    assert figure.spread is not None
    others, units = figure.spread.others, figure.units
    if old is not None and old.spread is not None:
        with np.errstate(invalid="ignore"):
            others, units = others - old.spread.others, np.minimum(units, old.units)
    is_flat = jackknife(others, figure.value)[0] == 0
    return is_flat & np.isfinite(figure.value) & (units >= MIN_UNITS) & (figure.scale == "log")


@np.errstate(invalid="ignore")
def _ends(figure: Sampled) -> tuple[Floats, Floats]:
    """Its certain bounds, where they are too far apart for the value to stand for them."""
    low, high = figure.bounds or (figure.value, figure.value)
    is_wide = high - low > WIDEST_GAP
    return np.where(is_wide, low, figure.value), np.where(is_wide, high, figure.value)


def _dropped(pair: Pair, rules: Sequence[Rule], thresholds: Sequence[float]) -> Iterator[_Judged]:
    _require_known(
        rules,
        [name for name in pair.metrics() if record_of(name).higher_is_better is not None],
        pair.model,
    )
    for new, old in pair.runs():
        if new.slicing and not (new.job.intervals and old.job.intervals):
            return
        for rule in rules:
            ours, theirs = paired(new, old, rule.metric)
            if ours.value.shape != by_threshold(new.summary(rule.metric)).value.shape:
                unpaired = new.job.thresholds[pair.model][ours.value.shape[1] :]
                if not thresholds or set(thresholds) & set(unpaired):
                    raise ValueError(
                        f"{pair.model!r} has more thresholds than what it is compared with; choose "
                        "among the first with --threshold"
                    )
            sign = 1 if record_of(rule.metric).higher_is_better else -1
            undefined, chances = ~np.isfinite(ours.value), np.full(ours.value.shape, np.nan)
            with np.errstate(invalid="ignore"):
                ends = zip(_ends(theirs), _ends(ours)[::-1], strict=True)
                least, most = np.sort([sign * (before - now) for before, now in ends], axis=0)
            bounds, is_flat = None, np.False_
            if new.slicing:
                chances = Contrast(ours, theirs).chance_of_missing(-sign * rule.limit, sign)
                is_same = (ours.value == theirs.value) & (ours.units >= MIN_UNITS)
                is_flat = is_same | _is_constant_loss(ours, theirs)
                was_known = np.isfinite(theirs.value) & (theirs.units >= MIN_UNITS)
                fails = undefined & was_known & _is_large(new, of_each_class=False)
                fails |= is_flat & ~is_same & (least > rule.limit + _ROUNDING)
            else:
                fails = undefined | ~(most <= rule.limit + _ROUNDING)
                bounds = (least, most) if (fails & (least <= rule.limit)).any() else None
            yield _Judged(
                rule,
                new.parts,
                _thresholds(new, rule)[: ours.value.shape[1]],
                ours.value,
                theirs.value,
                fails,
                chances,
                pair.thresholds(),
                bounds,
                is_flat,
            )


def _thresholds(figures: SliceFigures, rule: Rule) -> Sequence[float | None]:
    return (
        figures.job.thresholds[figures.model]
        if figures.summary(rule.metric).value.ndim > 1
        else [None]
    )


def _is_large(figures: SliceFigures, of_each_class: bool) -> Any:
    def units(weights: Floats) -> Any:
        if not of_each_class:
            return effective_units(weights.sum(axis=0))
        return np.sort(effective_units(weights))[-2:].min()  # of the two commonest

    return np.array([[units(weights) >= MIN_UNITS] for weights in figures.class_weights()])


def _decide(judged: list[_Judged], wanted: Sequence[float], outcome: Outcome) -> None:
    chosen = [
        np.array([t is None or not wanted or t in wanted for t in one.thresholds]) for one in judged
    ]
    chances = [np.where(own, one.chances, np.nan) for one, own in zip(judged, chosen, strict=True)]
    adjusted = np.split(
        holm(np.concatenate([c.ravel() for c in chances]), _TAIL_POWER),
        np.cumsum([c.size for c in chances]),
    )
    for one, is_chosen, flat in zip(judged, chosen, adjusted, strict=False):
        chance, parts = flat.reshape(one.values.shape), one.parts
        fails = is_chosen & (one.fails | (chance <= RISK))
        for row, place in np.argwhere(fails).tolist():
            before = None if one.before is None else float(one.before[row, place])
            value, threshold = float(one.values[row, place]), one.thresholds[place]
            bounds = one.bounds and (one.bounds[0][row, place], one.bounds[1][row, place])
            found = value, before, chance[row, place], one.old_thresholds.get(threshold), bounds
            outcome.failures.append(Failure(one.rule, parts[row], threshold, *found))
        is_open = (is_chosen & np.isnan(chance) & ~fails & ~one.is_flat).any(axis=1)
        for part, unjudged in zip(parts, is_open, strict=True):
            if part.slicing:
                (outcome.too_few if unjudged else outcome.judged).add(part[1:3])

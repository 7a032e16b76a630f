"""Checking a report against rules. It passes only if all that was asked for could be judged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np

from pymetrics._jobs.analysis.gate_scope import (
    LEAVE_OUT,
    Scope,
    check_rule,
    chosen_models,
    chosen_slicings,
)
from pymetrics._jobs.analysis.gate_tests import (
    Tested,
    drop_tests,
    effective_units,
    gap_test,
    limit_tests,
)
from pymetrics._jobs.analysis.notes import blocking, blocking_in, notes_of
from pymetrics._jobs.analysis.pairing import Pair, pairs_of
from pymetrics._jobs.analysis.rules import DROP, RATIO, Rule
from pymetrics._jobs.note import Note
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._stats.intervals import holm
from pymetrics._stats.jackknife import MIN_UNITS

RISK = 0.05  # of failing any slice that meets all its rules
_LEAST_SHARE = 0.1  # of its rows that a slice may keep, and be too small to judge only by chance


class Breach(NamedTuple):
    rule: Rule
    model: str
    where: tuple[Slicing, str]
    position: Position
    value: float
    before: float | None  # for a drop
    p_value: float  # adjusted; NaN if no test decided
    bounds: tuple[float, float] | None  # where they leave the rule open
    other: str | None  # for a gap, the key of the slice whose value is `before`


@dataclass
class Coverage:
    """Where one rule was judged for one model."""

    pair: Pair | None  # for a drop
    positions: Sequence[Position] = ()
    slices: dict[Slicing, int] = field(default_factory=lambda: defaultdict(int))
    widest: dict[Slicing, str] = field(default_factory=dict)  # for a gap, its size and two slices
    classes: tuple[int, int] | None = None  # those that were judged as a slice is, and all
    least_seen: float | None = None  # beyond noise on all rows: the least miss that would fail

    def old_thresholds(self) -> Mapping[Any, float]:
        return self.pair.thresholds() if self.pair else {}


@dataclass
class Outcome:
    slicings: list[Slicing]
    notes: Sequence[Note]
    breaches: list[Breach] = field(default_factory=list)
    coverage: dict[tuple[str, Rule], Coverage] = field(default_factory=dict)
    vanished_models: list[str] = field(default_factory=list)
    # Each with whether it had enough rows to judge, and so fails.
    vanished_classes: dict[str, bool] = field(default_factory=dict)
    vanished_slices: dict[tuple[Slicing, str], bool] = field(default_factory=dict)
    appeared: list[tuple[Slicing, str]] = field(default_factory=list)  # with nothing to drop from
    too_few: dict[tuple[Slicing, str], str] = field(default_factory=dict)  # with a rule's metric


def check(new: JobState, old: JobState | None, rules: Sequence[Rule], scope: Scope) -> Outcome:
    if not new.rows:
        raise ValueError("the state has no rows to check")
    models, rules = chosen_models(new, scope), list(dict.fromkeys(rules))
    if new is old:
        raise ValueError("a state cannot be checked against itself; give the older one")
    has_drops = any(rule.relation == DROP for rule in rules)
    has_pairs = has_drops or old or new.job.baseline is not None
    pairs = {p.model: p for p in pairs_of(new, old, scope.other_rows)} if has_pairs else {}
    outcome = Outcome(chosen_slicings(new, old, scope), notes_of(new, old, [*pairs.values()]))
    tested: list[Tested] = []
    for model in models:
        if has_drops and model not in pairs:
            raise ValueError(
                f"there is nothing with which to compare {model!r}; leave it out with --score"
            )
        pair = pairs.get(model)
        for rule in rules:
            check_rule(rule, new, model, pair, scope)
            outcome.coverage[model, rule] = Coverage(pair if rule.relation == DROP else None)
            if rule.is_of_two_slices and not outcome.slicings:
                raise ValueError(f"the rule '{rule}' needs a slicing (--by), and none is checked")
        for slicing in [(), *outcome.slicings]:
            tested += limit_tests(new, model, pair, slicing, rules, scope)
            tested += drop_tests(pair, slicing, rules, scope) if pair and has_drops else ()
            tested += [
                gap_test(new, model, slicing, r) for r in rules if slicing and r.is_of_two_slices
            ]
    _decide(tested, scope, outcome)
    _require_a_slice_judged(outcome)
    if old is not None:
        kept = {pair.old_model for model, pair in pairs.items() if model in models}
        if not scope.models:
            outcome.vanished_models = [model for model in old.job.candidates if model not in kept]
        _find_vanished(Pair(new, models[0], old, old.job.models[0]), outcome)
    _refuse_blocked(new, pairs, outcome)
    return outcome


def _refuse_blocked(new: JobState, pairs: Mapping[str, Pair], outcome: Outcome) -> None:
    """A check that fails is not refused, since its failures are worth knowing."""
    for model, rule in () if outcome.breaches else outcome.coverage:
        ours, theirs = blocking_in(pairs[model]) if model in pairs else (blocking(new, model), [])
        for note in (*ours, *(theirs if rule.relation == DROP else ())):
            raise ValueError(f"the rule '{rule}' cannot be judged for {model!r}: {note}")


def _require_a_slice_judged(outcome: Outcome) -> None:
    for (model, rule), coverage in outcome.coverage.items():
        if coverage.classes and not coverage.classes[0]:
            remedy = "name one, as in recall[cat]" if rule.over else "pass --overall-only"
            raise ValueError(
                f"no class or label of {model!r} has enough rows to judge the rule '{rule}' beyond "
                f"noise; {remedy}"
            )
        for slicing in outcome.slicings if rule.is_of_two_slices or not rule.over else ():
            if not coverage.slices[slicing]:
                raise ValueError(
                    f"no slice by {as_record(slicing)} could be judged for {rule.metric} of "
                    f"{model!r}: each has too few rows, or another name in the older state. Slice "
                    f"more coarsely, spell the slices alike, {LEAVE_OUT}"
                )


def _find_vanished(pair: Pair, outcome: Outcome) -> None:
    (new, _, old, old_model), (ours, theirs) = pair, pair.tasks
    present, support = ours.class_support(new), theirs.class_support(old)
    rows_by_weight = min(old.rows, new.rows) / (sum(support.values()) or 1)
    outcome.vanished_classes = {
        name: round(weight * rows_by_weight) >= MIN_UNITS
        for name, weight in support.items()
        if name not in present
    }
    for slicing in outcome.slicings:
        outcome.appeared += [(slicing, key) for key in pair.appeared(slicing)]
        old_slicing, sizes = pair.old_slicing(slicing) or (), new.rows_by_key(slicing)
        gone, before = pair.reversed().appeared(old_slicing), old.rows_by_key(old_slicing)
        # A few rows that are left would else shield a slice from being judged at all.
        shrunk = [
            old_key
            for key, old_key in pair.old_keys(slicing).items()
            if (slicing, key) in outcome.too_few
            and sizes[key] / new.rows < _LEAST_SHARE * before[old_key] / old.rows
        ]
        for slices in old.runs(old_model, old_slicing, theirs.slices_at_once(old), gone + shrunk):
            # Among fewer rows, a small slice may be absent by chance.
            units = effective_units(theirs, slices, of_each_class=False)[:, 0]
            are_large = (units * min(new.rows / old.rows, 1) >= MIN_UNITS).tolist()
            outcome.vanished_slices.update(
                zip(product([old_slicing], slices.keys), are_large, strict=True)
            )


def _judged_gap(one: Tested, is_chosen: Any) -> str:
    """A gap has no value on all rows to fall back on, so each position needs two slices."""
    is_open = is_chosen & (one.judged.sum(axis=0) < 2) & ~one.fails.any(axis=0)
    if not is_open.any():
        return _widest(one, one.judged & is_chosen)
    threshold = one.positions[is_open.argmax()].threshold
    plain = _widest(one, np.isfinite(one.values) & is_open)
    raise ValueError(
        f"no two slices by {as_record(one.slicing)} have enough rows to judge the rule "
        f"'{one.rule}' for {one.model!r}{'' if threshold is None else f' at {threshold:.12g}'}"
        f"{plain and f'; the widest {one.rule.over}, which may be noise, is {plain}'}. Slice more "
        "coarsely, or narrow the check with --by or --threshold"
    )


def _widest(one: Tested, is_kept: Any) -> str:
    lows, highs = (np.where(is_kept, one.values, end) for end in (np.inf, -np.inf))
    with np.errstate(all="ignore"):
        sizes = (np.divide if one.rule.over == RATIO else np.subtract)(highs.max(0), lows.min(0))
    gaps = np.where(is_kept.sum(axis=0) > 1, np.nan_to_num(sizes, nan=1, posinf=np.inf), -1)
    if (gap := gaps[at := gaps.argmax()]) <= (one.rule.over == RATIO):
        return "" if gap < 0 else f"{gap:g}"
    low, high = (one.keys[int(row)] for row in (lows[:, at].argmin(), highs[:, at].argmax()))
    return f"{gap:.3g}, from {slice_name(one.slicing, low)} to {slice_name(one.slicing, high)}"


def _decide(tested: list[Tested], scope: Scope, outcome: Outcome) -> None:
    chosen = [one.is_at(scope.thresholds) for one in tested]
    raw = [np.where(at, one.p_values, np.nan) for one, at in zip(tested, chosen, strict=True)]
    together = holm(np.concatenate([p_values.ravel() for p_values in raw]))
    least_tail = RISK / max(int(np.sum(~np.isnan(together))), 1)
    adjusted = np.split(together, np.cumsum([p_values.size for p_values in raw]))
    for one, is_chosen, flat in zip(tested, chosen, adjusted, strict=False):
        p_values, slicing = flat.reshape(one.values.shape), one.slicing
        fails = is_chosen & (one.fails | (p_values <= RISK))
        for row, place in np.argwhere(fails).tolist():
            at, where, position = (row, place), (slicing, one.keys[row]), one.positions[place]
            before = None if one.before is None else float(one.before[at])
            other = one.others[place] if one.others else None
            if one.others and one.fails[at]:  # it has no value, and so no gap
                before, other = None, None
            bounds = one.bounds and (one.bounds[0][at], one.bounds[1][at])
            evidence = float(one.values[at]), before, p_values[at], bounds, other
            outcome.breaches.append(Breach(one.rule, one.model, where, position, *evidence))
        coverage = outcome.coverage[one.model, one.rule]
        is_open = (np.isnan(p_values) & ~(fails | one.judged))[:, is_chosen]
        if one.is_of_each_class:
            coverage.classes = int((~is_open).sum()), is_open.size
            continue
        coverage.positions = list(dict.fromkeys(compress(one.positions, is_chosen)))
        if one.rule.is_of_two_slices:
            coverage.widest[slicing] = _judged_gap(one, is_chosen)
        if slicing:
            coverage.slices[slicing] += int((~is_open).any(axis=1).sum())
            unjudged = product([slicing], compress(one.keys, is_open.any(axis=1)))
            outcome.too_few |= dict.fromkeys(unjudged, one.rule.metric)
        elif scope.beyond_noise and is_open.any():
            raise ValueError(
                f"the rule '{one.rule}' cannot be judged beyond noise for {one.model!r}, since "
                "there are too few rows or the other side's value is not finite; leave out "
                "--beyond-noise"
            )
        elif one.noise and not fails.any():
            coverage.least_seen = one.noise(least_tail)

"""What the gate found, in words: one failure for each cause."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from pymetrics._jobs.analysis.gate import Breach, Coverage, Outcome, check
from pymetrics._jobs.analysis.gate_scope import Scope
from pymetrics._jobs.analysis.pairing import row_counts
from pymetrics._jobs.analysis.rules import DROP, GAP, Rule
from pymetrics._jobs.analysis.texts import too_few
from pymetrics._jobs.document.blocks import Block, Lead, note_blocks
from pymetrics._jobs.document.notebook import as_html
from pymetrics._jobs.note import Note
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.measuring import why_infinite
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.reporting import Position
from pymetrics._results.text import counted, listed
from pymetrics._runtime.escaping import printable, shortened

_MOST_THRESHOLDS = 8


class Failure(NamedTuple):
    """One rule that one model breaks, or one kind of thing that has vanished."""

    score: str | None
    rule: str
    slices: tuple[str, ...]  # where: any "all rows", and then the worst first
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, repr=False)
class Check:
    """It is true if it passed."""

    failures: list[Failure]
    judged: list[str]  # sentences on what was judged, and what could not be
    notes: Sequence[Note] = ()

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def _lines(self) -> list[str]:
        last = "passed" if self.passed else f"failed: {counted(len(self.failures), 'check')}"
        notes = (f"note: {note}" for note in self.notes)
        return [*self.judged, *notes, *(f"FAIL {failure}" for failure in self.failures), last]

    def _blocks(self) -> list[Block]:
        headline = f"{counted(len(self.failures), 'check')} failed"
        lead = Lead("Passed" if self.passed else headline, list(map(str, self.failures)))
        judged = (f"{text[0].upper()}{text[1:]}." for text in self.judged)
        return [lead, *judged, *note_blocks(self.notes)]

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def run_gate(new: JobState, old: JobState | None, rules: Sequence[Rule], scope: Scope) -> Check:
    outcome, by_cause = check(new, old, rules, scope), defaultdict(list)
    for breach in outcome.breaches:
        by_cause[breach.model, breach.rule].append(breach)
    failures = [*_vanished(outcome)]
    failures += [_failure(each, outcome.coverage[cause], new) for cause, each in by_cause.items()]
    judged = list(_judged(outcome, new, old))
    return Check(failures, judged, [note for note in outcome.notes if note.text not in judged])


def _judged(outcome: Outcome, new: JobState, old: JobState | None) -> Iterator[str]:
    what = task_of(new.job).counts_what
    yield f"the report has {new.rows:,} {what}" if old is None else row_counts(new, old)
    for (model, rule), coverage in outcome.coverage.items():
        yield _coverage(model, rule, coverage, new)
    if outcome.too_few:
        slices = sum(len(new.rows_by_key(slicing)) for slicing in outcome.slicings)
        names = [slice_name(*where) for where in islice(outcome.too_few, 5)]
        task = task_of(new.job)
        lacks = dict.fromkeys(too_few(task, task.metric(name)) for name in outcome.too_few.values())
        yield (
            f"{len(outcome.too_few):,} of {slices:,} slices were not judged, for "
            f"{' or '.join(lacks)}: {listed(names, len(outcome.too_few))}"
        )
    if outcome.appeared and any(rule.relation == DROP for _, rule in outcome.coverage):
        names = [slice_name(*where) for where in outcome.appeared]
        yield f"new, so no drop was judged: {listed(names)}"
    small = [f"the class {shortened(n)}" for n, big in outcome.vanished_classes.items() if not big]
    small += [slice_name(*where) for where, big in outcome.vanished_slices.items() if not big]
    if small:
        yield f"vanished, with too few rows to judge: {listed(small)}"


def _vanished(outcome: Outcome) -> Iterator[Failure]:
    def failure(names: Sequence[str], score: str | None, slices: Sequence[str] = ()) -> Failure:
        text = f"{listed(names)} {'has' if len(names) == 1 else 'have'} vanished"
        return Failure(score, "vanished", tuple(slices), text)

    for model in outcome.vanished_models:
        yield failure([f"the model {shortened(model)}"], model)
    if classes := [name for name, big in outcome.vanished_classes.items() if big]:
        yield failure([f"the class {shortened(name)}" for name in classes], None)
    if places := [where for where, big in outcome.vanished_slices.items() if big]:
        names = [slice_name(*where) for where in places]
        rests = (", apart from a few rows," if where in outcome.too_few else "" for where in places)
        yield failure([name + rest for name, rest in zip(names, rests, strict=True)], None, names)


def _at(position: Position, old_thresholds: Mapping[Any, float]) -> str:
    average = f" ({position.average} average)" if position.average else ""
    if position.threshold is None:
        return average
    old = old_thresholds.get(position.threshold, position.threshold)
    before = "" if old == position.threshold else f" (before, at {old:.12g})"
    return f"{average} at {position.threshold:.12g}{before}"


def _some(texts: Sequence[str]) -> str:
    more = len(texts) - _MOST_THRESHOLDS
    return ",".join(texts[:_MOST_THRESHOLDS]) + (f" and {more:,} more" if more > 0 else "")


def _coverage(model: str, rule: Rule, coverage: Coverage, state: JobState) -> str:
    pair, old, task = coverage.pair, coverage.old_thresholds(), task_of(state.job)
    against = f" against {shortened(pair.old_model)}" if pair and pair.old_model != model else ""
    unequal = {ours for ours, theirs in old.items() if ours != theirs}
    # A pairing of unequal thresholds is never among those left out.
    positions = sorted(coverage.positions, key=lambda position: position.threshold not in unequal)
    at = _some([_at(position, old) for position in positions])
    unpaired = pair.reversed().unpaired_thresholds() if pair else []
    if unpaired and positions and positions[0].threshold is not None:
        lacking = _some([f" {threshold:.12g}" for threshold in unpaired])
        at += f", but not at{lacking}, which only the other side has"
    places = [] if rule.over else ["all rows"]
    if coverage.classes:
        judged, classes = coverage.classes
        places.append(f"{judged:,} of {counted(classes, task.class_noun)}")
    places += [
        f"{judged:,} of {len(state.rows_by_key(slicing)):,} slices by {as_record(slicing)}"
        + (f" (the widest {rule.over} is {gap})" if (gap := coverage.widest.get(slicing)) else "")
        for slicing, judged in coverage.slices.items()
    ]
    text = f"judged {shortened(model)}{against}: {rule}{at}, on {', '.join(places)}"
    if rule.relation == DROP and not task.metric(rule.metric).direction:
        text += "; that limits a fall, and if lower is better, evaluate with --better lower"
    if coverage.least_seen is None:
        return text
    miss = "drop" if rule.relation == DROP else "miss"
    return f"{text}; the smallest {miss} on all rows that it could see is {coverage.least_seen:.2g}"


def _failure(breaches: list[Breach], coverage: Coverage, state: JobState) -> Failure:
    task = task_of(state.job)

    def is_of_class(breach: Breach) -> bool:
        return breach.rule.class_name is None and breach.position.class_name is not None

    def order(breach: Breach) -> tuple[bool, float]:
        miss = abs(breach.value - (breach.rule.limit if breach.before is None else breach.before))
        is_part = bool(breach.where[0] or is_of_class(breach))
        return is_part, -math.inf if math.isnan(miss) else -miss

    def place(breach: Breach) -> str:
        if not is_of_class(breach):
            return slice_name(*breach.where)
        return f"the {task.class_noun} {shortened(str(breach.position.class_name))}"

    first, *others = sorted(breaches, key=order)
    names = list(
        {(b.where, is_of_class(b) and b.position): place(b) for b in (first, *others)}.values()
    )
    name = first.rule.subject + _at(first.position, coverage.old_thresholds())
    message = f"{shortened(first.model)} on {names[0]}: {name} {_miss(first)}"
    if math.isinf(first.value):
        slices = Slices(state, first.model, first.where[0], first.where[1:])
        message += f", since {why_infinite(slices, task.metric(first.rule.metric))}"
    if not math.isnan(first.p_value):
        message += f" (beyond noise, adjusted p = {first.p_value:.2g})"
    if more := {breach.position.threshold for breach in others} - {first.position.threshold, None}:
        message += f"; also at {counted(len(more), 'other threshold')}"
    if names[1:]:
        noun = "other place" if any(map(is_of_class, others)) else "slice"
        message += f"; also in {counted(len(names) - 1, noun)}: {listed(names[1:])}"
    return Failure(first.model, str(first.rule), tuple(names), message)


def _miss(breach: Breach) -> str:
    _, relation, limit, over, _ = breach.rule

    def shown(value: float) -> str:
        return "undefined or withheld" if math.isnan(value) else f"{value:.6g}"

    if breach.bounds:
        what = "is" if breach.before is None else "has a drop that is"
        return (
            f"{what} only known to lie between {shown(breach.bounds[0])} and "
            f"{shown(breach.bounds[1])}, and the limit is {limit:g}; evaluate with --exact"
        )
    if breach.before is None:
        wanted = (
            f"a {over} needs it"
            if breach.rule.is_of_two_slices
            else f"must be {relation} {limit:g}"
        )
        return f"is {shown(breach.value)}, and {wanted}"
    change = breach.value - breach.before
    if breach.other is not None:
        size = (
            -change if over == GAP else breach.before / breach.value if breach.value else math.inf
        )
        return (
            f"is {shown(breach.value)}, and {shown(breach.before)} on "
            f"{slice_name(breach.where[0], breach.other)}; that {over} of {size:.3g} must be "
            f"{relation} {limit:g}"
        )
    if not math.isfinite(change):
        return f"was {shown(breach.before)}, and is {shown(breach.value)}"
    verb, noun = ("fell", "drop") if change < 0 else ("rose", "rise")
    return (
        f"{verb} by {abs(change):.3g}, from {shown(breach.before)} to {shown(breach.value)}; "
        f"the allowed {noun} is {limit:g}"
    )

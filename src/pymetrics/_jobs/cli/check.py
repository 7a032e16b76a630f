"""What `pymetrics check` does."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Iterator

from pymetrics._counters.state import load
from pymetrics._jobs.cli.streams import say, whole_stdout
from pymetrics._jobs.gate import Failure, Outcome, Rule, check
from pymetrics._jobs.output.table_rows import ROWS_AS_INDEPENDENT, slice_name
from pymetrics._jobs.report import Report
from pymetrics._runtime.escaping import printable

FAILED = 3  # the exit status


def load_report(path: str) -> Report:
    report = load(path)
    if not isinstance(report, Report):
        raise ValueError(f"{path}: this holds a {type(report).__name__}, not a report")
    return report


def run_check(options: Namespace) -> int:
    new = load_report(options.state)._contents
    old = None if options.against is None else load_report(options.against)._contents
    rules = [Rule(*rule) for rule in dict.fromkeys([*options.require, *options.max_drop])]
    outcome = check(new, old, rules, options.score, options.threshold)
    with whole_stdout() as stdout:
        stdout.writelines(f"{printable(line)}\n" for line in _lines(outcome, not new.job.scores))
    if outcome.judged and new.job.unit is None:
        say(f"note: {ROWS_AS_INDEPENDENT}")
    return FAILED if outcome.failures else 0


def _lines(outcome: Outcome, of_classes: bool) -> Iterator[str]:
    yield from (_failure(failure, of_classes) for failure in outcome.failures)
    yield from (f"vanished: {slice_name(*where)}" for where in outcome.vanished)
    yield from (f"new, so no drop was judged: {slice_name(*where)}" for where in outcome.appeared)
    if outcome.lacks_intervals:
        yield "slices are not judged where a state has no intervals; evaluate with --intervals"
    if slices := len(outcome.judged | outcome.too_few):
        yield f"{len(outcome.too_few):,} of {slices:,} slices had too few rows to judge"
    failures = len(outcome.failures)
    yield f"failed: {failures:,} miss{'es' * (failures > 1)}" if failures else "passed"


def _failure(failure: Failure, of_classes: bool) -> str:
    (metric, relation, limit), part = failure.rule, failure.part

    def shown(value: float) -> str:
        return "undefined or withheld" if math.isnan(value) else f"{value:.6g}"

    at = "" if failure.threshold is None else f" at {failure.threshold:.12g}"
    if failure.old_threshold not in (None, failure.threshold):
        at += f" (before, at {failure.old_threshold:.12g})"
    if of_classes and metric != "accuracy":
        at += " (macro average)"
    found = f"is {shown(failure.value)}, and must be {relation} {limit:g}"
    if failure.before is not None:
        change = f"{shown(failure.before)} to {shown(failure.value)}"
        found = f"went from {change}, and may get worse by {limit:g}"
    if failure.bounds:
        what = "is" if failure.before is None else "has a drop that is"
        found = (
            f"{what} only known to lie between {shown(failure.bounds[0])} and "
            f"{shown(failure.bounds[1])}, and the limit is {limit:g}; evaluate with --exact"
        )
    noise = (
        "" if math.isnan(failure.chance) else f" (beyond noise, adjusted p = {failure.chance:.2g})"
    )
    return f"FAIL {part.score} on {slice_name(part.slicing, part.key)}: {metric}{at} {found}{noise}"

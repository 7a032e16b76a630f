"""What `pymetrics check` does."""

from __future__ import annotations

import os
from argparse import Namespace

from pymetrics._cli.streams import whole_stdout
from pymetrics._counters.state import load
from pymetrics._jobs.analysis import gate
from pymetrics._jobs.analysis.check import in_words
from pymetrics._jobs.analysis.gate_scope import Scope
from pymetrics._jobs.document import terminal
from pymetrics._jobs.document.markdown import as_markdown
from pymetrics._jobs.report import Report

FAILED = 3  # the exit status


def load_report(path: str) -> Report:
    report = load(path)
    if not isinstance(report, Report):
        raise ValueError(f"{path}: this holds a {type(report).__name__}, not a report")
    return report


def run_check(options: Namespace) -> int:
    new = load_report(options.state)._state
    old = None
    if options.against is not None:
        old = load_report(options.against)._state
        old = new if os.path.samefile(options.state, options.against) else old
    slicings = [] if options.overall_only else options.by or None
    scope = Scope(
        options.score, options.threshold, slicings, options.other_rows, options.beyond_noise
    )
    outcome = gate.check(new, old, [*options.require, *options.max_drop], scope)
    worded = in_words(outcome, new, old)
    with whole_stdout() as stdout:
        if options.format == "markdown":
            stdout.write(as_markdown(worded._blocks()))
        else:
            print(
                *terminal.wrapped(worded._lines(), terminal.width_of(stdout)), sep="\n", file=stdout
            )
    return 0 if worded.passed else FAILED

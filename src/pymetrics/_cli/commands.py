"""What each command does."""

from __future__ import annotations

import hashlib
import io
import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

from pymetrics._cli.streams import progress_bar, say, share_a_file, whole_stdout
from pymetrics._counters.saved.format import MAGIC
from pymetrics._counters.state import check_save_path, load
from pymetrics._io import tables
from pymetrics._io.columns import Wanted
from pymetrics._io.inputs import Input
from pymetrics._io.stores.finding import find_files
from pymetrics._io.stores.ledger import refuse_overwriting
from pymetrics._jobs.analysis.check import run_gate
from pymetrics._jobs.analysis.gate_scope import Scope
from pymetrics._jobs.analysis.results import JobResults
from pymetrics._jobs.analysis.table import check_min_precision
from pymetrics._jobs.document import terminal
from pymetrics._jobs.document.markdown import as_markdown
from pymetrics._jobs.engine.local import read_table
from pymetrics._jobs.note import WARNED_IN_JOB
from pymetrics._jobs.options import OPTIONS, PAIRING, Option
from pymetrics._jobs.patterns import completed
from pymetrics._jobs.render import files
from pymetrics._jobs.render.digest import digest
from pymetrics._jobs.report import Report
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import TASKS, task_of
from pymetrics._results.metrics import HIGHER, LOWER, NEITHER, Metric, metrics_from
from pymetrics._runtime.escaping import printable
from pymetrics._runtime.extras import require

_FAILED = 3  # the exit status of a check


def run(options: Namespace) -> int:
    """Returns the exit status."""
    if options.command == "metrics":
        return _list_metrics()
    if options.command == "check":
        return _check(options)
    check_min_precision(options.min_precision)
    if (
        options.out
        and options.save
        and os.path.realpath(options.out) == os.path.realpath(options.save)
    ):
        raise ValueError(f"{options.out}: cannot write, since this is also --save")
    for path in _outputs(options):
        files.check_writable(path)
    report = _evaluate(options) if options.command == "evaluate" else _merge(options)

    # The state first: from it, the rest can be made again without reading the data.
    if options.save is not None:
        report.save(options.save, force=options.force)
    _show(report._state, options)
    return 0


def _list_metrics() -> int:
    def better(metric: Metric) -> str:
        texts = {HIGHER: "higher is better", LOWER: "lower is better", NEITHER: ""}
        return "as --better says" if metric.name == "mean" else texts[metric.direction]

    def of_task(task: type[Task]) -> str:
        metrics = sorted(metrics_from(*task.sources), key=attrgetter("name"))
        name, label = max(len(m.name) for m in metrics), max(len(m.label) for m in metrics)
        lines = [f"  {m.name:{name}}  {m.label:{label}}  {better(m)}".rstrip() for m in metrics]
        return "\n".join([f"{task.name} ({task.takes}):", *lines])

    with whole_stdout() as stdout:
        print(*map(of_task, TASKS.values()), sep="\n\n", file=stdout)
    return 0


def _show(state: JobState, options: Namespace) -> None:
    results = JobResults(state, options.min_precision)
    main = results.main
    if options.out is not None:
        files.check_output_path(options.out, options.force)
        files.write(results, options.out)
    with whole_stdout() as stdout:
        if options.format == "json":
            files.write_json(main, stdout.buffer)
        elif options.format == "csv" and stdout.isatty():
            files.write_csv(main, text := io.BytesIO())
            stdout.write("\n".join(map(printable, text.getvalue().decode().split("\n"))))
        elif options.format == "csv":
            files.write_csv(main, stdout.buffer)
        elif options.format == "markdown":
            stdout.write(as_markdown(digest(results)))
        else:
            print(terminal.as_text(digest(results), terminal.width_of(stdout)), file=stdout)
    # Whoever watches a job whose text goes to a file must see its notes too.
    if options.format in ("json", "csv") or not share_a_file():
        for note in results.notes:
            if options.command == "merge" or note.kind not in WARNED_IN_JOB:
                say(f"note: {note}")


def _check_outputs(options: Namespace, inputs: Sequence[str]) -> None:
    """Before any row is read."""
    if others := getattr(options, "choose_on", None):
        inputs = [*inputs, *(file.path for file in find_files(others))]
    for path in _outputs(options):
        refuse_overwriting(path, inputs, "this is also an input")
    if options.out is not None:
        files.check_output_path(options.out, options.force)
    if options.save is not None:
        check_save_path(options.save, options.force)


def _settings(options: Namespace) -> dict[str, Any]:
    settings = {name: _value(option, options) for name, option in OPTIONS.items()}
    thresholds: dict[str, list[float]] = {}
    for score, values in options.thresholds or ():
        thresholds.setdefault(score, []).extend(values)
    if for_the_rest := thresholds.pop("", None):
        scores = [name for name, _ in options.model] if options.model else options.scores
        models = [*scores, *filter(None, [options.baseline])] if options.scores else [""]
        thresholds = dict.fromkeys(models, for_the_rest) | thresholds
    return settings | {
        "thresholds": thresholds or None,
        "max_points": None if options.exact else options.max_points,
        "choose_on": _choose_on(options.choose_on),
    }


def _value(option: Option, options: Namespace) -> Any:
    value = getattr(options, option.name)
    return _once_each(option.flag, value) if option.repeats == "named" else value


def _choose_on(paths: list[str] | None) -> list[str] | Report | None:
    """Files of rows, or one saved state."""
    if paths and len(paths) == 1 and os.path.isfile(paths[0]):
        with open(paths[0], "rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                return _load_report(paths[0])
    return paths


def _once_each(option: str, pairs: Sequence[tuple[str, Any]] | None) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in pairs or ():
        if named.setdefault(name, value) != value:
            raise ValueError(f"{option} is given twice for {name!r}")
    return named


def _evaluate(options: Namespace) -> Report:
    from pymetrics._jobs.engine.passes import count_source

    settings = _settings(options)
    if options.pairs:
        return _evaluate_paired(options, settings)
    if options.sql is not None:
        return _evaluate_query(options, settings)
    source = Input(options.files)
    job = make_job(**completed(settings, source.schemas))
    check_min_precision(options.min_precision, job)
    input_files = source.files
    _check_outputs(options, [file.path for file in input_files])
    with progress_bar(sum(file.size for file in input_files)) as progress:
        if options.scheduler is None:
            return Report._of(count_source(job, source, progress))
        distributed = require("distributed", "dask")
        from pymetrics.dask import _evaluate_files

        with distributed.Client(options.scheduler):
            try:
                return _evaluate_files(input_files, job, progress)
            except distributed.KilledWorker as error:
                raise OSError(f"workers keep dying, perhaps for lack of memory: {error}") from error


def _evaluate_query(options: Namespace, settings: dict[str, Any]) -> Report:
    from pymetrics._io.sql import ORIGIN, files_named_in, result_of
    from pymetrics._jobs.engine.passes import count_table

    @lru_cache(1)  # so that the files are parsed again only if the schema changes what is wanted
    def result(wanted: Wanted) -> Any:
        session.close()
        return session.enter_context(result_of(options.sql, wanted, settings["bins"]))

    _check_outputs(options, files_named_in(options.sql))
    with ExitStack() as session:
        job = make_job(**completed(settings, lambda w: [tables.schema(result(w), w, ORIGIN)]))
        check_min_precision(options.min_precision, job)
        read = partial(read_table, result(task_of(job).columns), origin=ORIGIN)
        return Report._of(count_table(job, read, origin=ORIGIN))


def _evaluate_paired(options: Namespace, settings: dict[str, Any]) -> Report:
    from pymetrics._jobs.sources import Sources

    source = _once_each("--model", options.model) or options.files
    pairing = {option.name: _value(option, options) for option in PAIRING}
    sources = Sources(source, settings, **pairing)
    check_min_precision(options.min_precision, sources.job)
    _check_outputs(options, [file.path for file in sources.files])
    with progress_bar(sum(file.size for file in sources.files)) as progress:
        return Report._of(sources.count(progress))


def _merge(options: Namespace) -> Report:
    if options.out is not None:
        refuse_overwriting(options.out, options.states, "this is also an input")
    _check_outputs(options, [])
    total: Report | None = None
    for path in options.states:
        report = _identified(path)
        for output in _outputs(options):
            refuse_overwriting(output, report.files, f"{path} was counted from this file")
        if options.metrics is not None:
            report = report.with_metrics(options.metrics)
        total = total or report.empty()
        try:
            total.merge(report, margin=_value(OPTIONS["margin"], options), force=options.force)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    assert total is not None
    if options.save is not None and not options.force:
        _refuse_losing(options.save, total._state)
    return total


def _identified(path: str) -> Report:
    """A state that lists no files is known by its bytes, in the newest format."""
    report = _load_report(path)
    if not (ledger := report._state.ledger):
        ledger.add([], [hashlib.sha256(report.to_bytes()).hexdigest()[:32]])
    return report


def _refuse_losing(path: str, total: JobState) -> None:
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    old = _identified(path)._state
    if not (old.job == total.job and old.rows <= total.rows and total.ledger.includes(old.ledger)):
        raise FileExistsError(
            f"{path}: this state holds rows that the merged one lacks; list it among the states "
            "to add to it, save under another name, or replace it with --force"
        )
    if lacking := total.counters_lacking(old):
        raise FileExistsError(
            f"{path}: this state holds sums that the merged one lacks ({', '.join(lacking)}), "
            "since another state or --metrics leaves them out; save under another name, or "
            "replace it with --force"
        )


def _outputs(options: Namespace) -> list[str]:
    return [path for path in (options.save, options.out) if path is not None]


def _load_report(path: str) -> Report:
    report = load(path)
    if not isinstance(report, Report):
        raise ValueError(f"{path}: this holds a {type(report).__name__}, not a report")
    return report


def _check(options: Namespace) -> int:
    new = _load_report(options.state)._state
    old = None
    if options.against is not None:
        old = _load_report(options.against)._state
        old = new if os.path.samefile(options.state, options.against) else old
    slicings = [] if options.overall_only else options.by or None
    scope = Scope(
        options.score, options.threshold, slicings, options.other_rows, options.beyond_noise
    )
    worded = run_gate(new, old, [*options.require, *options.max_drop], scope)
    with whole_stdout() as stdout:
        if options.format == "markdown":
            stdout.write(as_markdown(worded._blocks()))
        else:
            lines = terminal.wrapped(worded._lines(), terminal.width_of(stdout))
            print(*lines, sep="\n", file=stdout)
    return 0 if worded.passed else _FAILED

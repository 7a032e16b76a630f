"""A whole job, wherever it runs: one pass, and more for curves whose cells are too wide."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pymetrics._counters.saved.format import pack
from pymetrics._io import files
from pymetrics._io.inputs import Input
from pymetrics._io.stores.finding import origin_of
from pymetrics._io.stores.input_file import InputFile, unchanged
from pymetrics._io.stores.ledger import Ledger, ledger_of
from pymetrics._io.tables import is_read_once
from pymetrics._jobs.accumulate.curves import Curves
from pymetrics._jobs.accumulate.refining import CurveId
from pymetrics._jobs.engine.local import Progress, read_files, read_input
from pymetrics._jobs.engine.scan import Pass, Plan, advising
from pymetrics._jobs.engine.settling import needs_more_passes, with_quantiles, with_thresholds
from pymetrics._jobs.slicing.where import unmet, why_none_kept
from pymetrics._jobs.spec import JobSpec, Slicing
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.facts import DOUBTS
from pymetrics._jobs.tasks.measuring import has_coarse_blocks
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._runtime.warnings import warn

Reading = Callable[[Plan], Pass]


class _OtherRowsError(Exception):
    """A later pass did not see the rows of the first."""


def count_files(job: JobSpec, inputs: Sequence[InputFile], read: Reading) -> JobState:
    origin = origin_of(inputs)

    def read_unchanged(plan: Plan) -> Pass:
        with unchanged(inputs):
            return read(plan)

    wanted = Plan(job).columns
    with unchanged(inputs), advising(task_of(job)):
        ledger = ledger_of(inputs, lambda file: files.has_rows(file, wanted))
    again = partial(count_files, inputs=inputs, read=read)
    state = _counted(job, read_unchanged, origin, ledger, again)
    try:
        return _refined(state, read_unchanged)
    except _OtherRowsError:
        raise ValueError(f"{origin}: the rows changed between two passes; run it again") from None


def count_table(
    job: JobSpec,
    read: Reading,
    once: bool = False,
    origin: str = "the table",
    ledger: Ledger | None = None,
) -> JobState:
    """`once` says that the table is known to be used up by reading it."""

    def read_again(plan: Plan) -> Pass:
        try:
            return read(plan)
        except MemoryError:
            raise
        except Exception as error:  # each library has its own for a stream that is used up
            raise _OtherRowsError(f"could not be read again ({error!s:.200})") from error

    if once and (option := needs_more_passes(job)):
        raise ValueError(
            f"{origin} can be read only once, but {option} reads it again; write it to a file first"
        )
    again = partial(count_table, read=read, origin=origin)
    state = _counted(job, read, origin, Ledger() if ledger is None else ledger, again)
    try:
        return state if once else _refined(state, read_again)
    except _OtherRowsError as error:
        warn(
            f"{origin} {error}, so metrics that need a second pass are withheld; write it to a "
            "file first, or keep exact curves with max_points=None"
        )
        return state


def count_source(job: JobSpec, source: Input, progress: Progress | None = None) -> JobState:
    """On this machine."""
    if source.files:
        return count_files(job, source.files, partial(read_files, source.files, progress=progress))
    return count_table(job, partial(read_input, source), is_read_once(source.table), source.origin)


def _counted(
    job: JobSpec, read: Reading, origin: str, ledger: Ledger, again: Callable[[JobSpec], JobState]
) -> JobState:
    """`again` runs another job on the same rows."""

    def count(other: JobSpec, source: object) -> JobState:
        return again(other) if source is None else count_source(other, Input(source, "choose_on"))

    doubts: list[str] = []
    job = with_quantiles(with_thresholds(job, ledger, count, doubts), read)
    if not job.find_slices:
        return _checked(read(Plan(job)), origin, ledger, doubts)
    from pymetrics._jobs.search.search import search
    from pymetrics._jobs.search.surveys import Profile

    state = _checked(first := read(Plan(job, survey=Profile(job))), origin, ledger, doubts)
    state.search = search(
        first.task, first.survey, lambda survey: read(Plan(job, survey=survey, counts=False)).survey
    )
    return state


def _checked(first: Pass, origin: str, ledger: Ledger, doubts: Sequence[str]) -> JobState:
    first.finish()
    job, seen = first.job, first.seen
    state = JobState(job, first.accumulators, ledger)
    state.facts, state.skipped, state.examples = seen.facts, first.skipped, first.examples
    state.missing = {model: first.missing[model] for model in job.models if job.skip_missing}
    if state.skipped and not state.rows:
        raise ValueError(f"{origin}: all {state.skipped:,} rows lack a label or a prediction")
    if nowhere := [error for name, error in seen["absent"] if name not in seen["present"]]:
        raise ValueError(min(nowhere))
    if job.where and not state.rows:
        raise ValueError(f"{origin}: {why_none_kept(job, seen)}")
    if not state.rows:
        skips = job.weight is not None or job.ignore_label is not None
        detail = ", apart from any with weight 0 or the ignored label" if skips else ""
        raise ValueError(f"{origin}: there are no rows{detail}")
    state.check_slices()
    first.task.validate(state, seen)
    state.noticed = frozenset([*doubts, *ledger.doubts, *seen[DOUBTS], *unmet(job, seen)])
    for note in (*first.task.doubts(state), *state.doubts()):
        warn(note.text)
    return state


def _refined(state: JobState, read: Reading) -> JobState:
    def needs_ranks(model: str, slicing: Slicing, which: CurveId) -> bool:
        key, column = which
        slices = Slices(state, model) if key is None else Slices(state, model, slicing, [key])
        return has_coarse_blocks(slices, column)

    first = state.job.counted_slicings[0]
    unfinished = {
        place: curves.refinement(place[1] == first, partial(needs_ranks, *place[:2]))
        for place, curves in state.accumulators.items()
        if isinstance(curves, Curves)
    }
    while wide := {p: rows for p in unfinished if (rows := unfinished[p].next_pass())}:
        later = read(Plan(state.job, wide))
        has_same_counts = all(
            pack(counted.dump()) == pack(state.accumulators[place].dump())
            for place, counted in later.accumulators.items()
        )
        if not has_same_counts or not all(unfinished[p].splice(later.wide[p]) for p in wide):
            raise _OtherRowsError("gave other rows when it was read again")
    return state

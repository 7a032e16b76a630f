"""`Report`: the counts of a job, for each score and slice."""

from __future__ import annotations

import dataclasses
import os
import sys
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pymetrics._counters.saved.format import Saved
from pymetrics._counters.state import State
from pymetrics._inputs import options
from pymetrics._io.stores.ledger import Ledger, refuse_overwriting
from pymetrics._jobs.note import WARNED_IN_TABLE, WITHHELD, Note
from pymetrics._jobs.option_values import By, Names, checked_names, slicings
from pymetrics._jobs.options import alike
from pymetrics._jobs.settings import checked_margins
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.state.saving import dump_state, restore_state
from pymetrics._jobs.state.store import JobState, added
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.reporting import ResultKind
from pymetrics._runtime import extras, locks
from pymetrics._runtime.warnings import warn

if TYPE_CHECKING:
    import pyarrow as pa

    from pymetrics._jobs.analysis.check import Check
    from pymetrics._jobs.analysis.comparison import Comparison
    from pymetrics._jobs.analysis.verdict import Verdict
    from pymetrics._jobs.document.blocks import Block
    from pymetrics._results.confusion import Confusion


class Report(State):
    """What `evaluate` counted. It merges, saves and loads like a counter.

    >>> import pyarrow as pa
    >>> import pymetrics as pm
    >>> monday = pa.table({"y": [0, 1], "p": [0.1, 0.4]})
    >>> tuesday = pa.table({"y": [0, 1], "p": [0.6, 0.9]})
    >>> week = sum(pm.evaluate(day, label="y", scores="p") for day in (monday, tuesday))
    >>> week.table().select(["rows", "recall", "roc_auc"]).to_pylist()
    [{'rows': 4, 'recall': 0.5, 'roc_auc': 0.75}]
    """

    _state: JobState

    def __init__(self) -> None:
        raise TypeError("a Report comes from pymetrics.evaluate or pymetrics.load")

    @classmethod
    def _of(cls, state: JobState) -> Report:
        report = cls.__new__(cls)
        report._state, report._lock = state, locks.new_lock()
        weakref.finalize(report, state.forget).atexit = False
        return report

    @property
    def _job(self) -> JobSpec:
        return self._state.job

    @property
    def _task(self) -> Task:
        return task_of(self._job)

    @property
    def scores(self) -> tuple[str, ...]:
        """The models: the columns of scores or predicted classes, or the names of class scores."""
        return self._job.models

    @property
    def by(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each slicing."""
        return self._job.by

    @property
    def rows(self) -> int:
        """The rows counted, which leaves out those with weight 0 or the ignored label."""
        with self._lock:
            return self._task.all_rows(self._state)

    @property
    def skipped(self) -> int:
        """The rows that `skip_missing` left out."""
        return self._state.skipped

    @property
    def files(self) -> tuple[str, ...]:
        """The absolute paths, or the URLs, of the files that were read."""
        with self._lock:
            return tuple(sorted(self._state.ledger.by_path))

    @property
    def notes(self) -> list[Note]:
        """What a reader of the numbers must know. Each has `kind`, `model`, `text` and `blocks`."""
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis.notes import notes_of

        with self._lock:
            return notes_of(self._state)

    def counts(self, score: str, where: Mapping[str, Any] | None = None) -> Any:
        """The `Counts` at the job's thresholds, on all rows or on a slice such as `{"day": 3}`.

        For several labels it is a mapping of each one's, and for a ranking a `Ranking`.
        """
        return self._result("counts", score, where)

    def curve(self, score: str, where: Mapping[str, Any] | None = None) -> Any:
        """The `Counts` along the whole curve; for class scores, a mapping of each class's."""
        return self._result("curve", score, where)

    def calibration(self, score: str, where: Mapping[str, Any] | None = None) -> Any:
        """The `Calibration` of a score that is a probability; for several labels, each one's."""
        return self._result("calibration", score, where)

    def confusion(self, model: str, where: Mapping[str, Any] | None = None) -> Confusion:
        """A model's true and predicted classes. Every model and slice has all of the report's."""
        confusion: Confusion = self._result("confusion", model, where)
        return confusion

    def _result(self, kind: ResultKind, model: str, where: Mapping[str, Any] | None) -> Any:
        with self._lock:
            return self._task.result(kind, self._state.slice_named(model, where))

    def with_metrics(self, metrics: Sequence[str]) -> Report:
        """A copy that shows, merges and saves with these metrics in place of the job's.

        Of the sums that are counted only on request, it keeps those that these metrics need.
        """
        with self._lock:
            state = self._showing(metrics).copy()
        task = task_of(state.job)
        task.check_metrics()
        # A sum has only the counters that both sides have.
        state.accumulators = added(task.new_accumulators(), state.accumulators)
        return self._of(state)

    def _showing(
        self, metrics: str | Sequence[str] | None, margin: Mapping[str, float] | None = None
    ) -> JobState:
        task = self._task
        return self._state.showing(
            task.checked_metrics(metrics), checked_margins(type(task), margin)
        )

    def table(
        self, min_precision: float | None = None, *, metrics: Sequence[str] | None = None
    ) -> pa.Table:
        """A row for each model, slice, and threshold or class, as a `pyarrow.Table`.

        `metrics` chooses the columns, in place of the job's. `min_precision` adds the point with
        the most recall at that precision or above. A value that the report cannot know is null,
        and the schema's metadata has `notes` on why.
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis.table import make_table

        with self._lock:
            table = make_table(self._showing(metrics), min_precision)
        # With other curves or none, coarse values are what was asked for.
        _warn_of(note for note in table.notes if note.kind != WITHHELD or self._job.default_curves)
        return _displayed(table.rows)

    def comparison(
        self,
        older: Report | None = None,
        *,
        metrics: Sequence[str] | None = None,
        other_rows: bool = False,
    ) -> pa.Table:
        """Each model against the job's baseline, or against itself in an `older` report.

        It has a row for each model, slice, metric and threshold, with a `verdict` that allows for
        the number of slices. The schema's metadata has `notes`. An older report with another number
        of rows, or of any class, is refused unless `other_rows` is set.
        """
        extras.require("pyarrow", "files")
        with locks.both(self._lock, (_report(older, "older") or self)._lock):
            return _displayed(self._compared(older, other_rows, metrics).table)

    def _compared(
        self,
        older: Report | None,
        other_rows: bool,
        metrics: Sequence[str] | None = None,
        margin: Mapping[str, float] | None = None,
    ) -> Comparison:
        from pymetrics._jobs.analysis.comparison import compare

        other_rows = options.flag(other_rows, "other_rows")
        return compare(self._showing(metrics, margin), older._state if older else None, other_rows)

    def verdict(
        self,
        score: str | None = None,
        older: Report | None = None,
        *,
        other_rows: bool = False,
        margin: Mapping[str, float] | None = None,
    ) -> Verdict:
        """Whether a model is better than the job's baseline, or than itself in an `older` report.

        Its `outcome` is "better", "worse", "mixed", "identical", "equivalent" or "unclear"; or
        "higher" or "lower", if neither is better. `str()` gives the sentences and notes. `score`
        may be left out if only one model is compared. `margin` adds to the job's margins.
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis.verdict import verdict_on

        with locks.both(self._lock, (_report(older, "older") or self)._lock):
            return verdict_on(self._compared(older, other_rows, margin=margin), score)

    def leaderboard(self) -> pa.Table:
        """The models by the deciding metric, the best first. It needs intervals, but no baseline.

        A model is `tied_with_best` unless a paired test, corrected over all models, says otherwise.
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis.leaderboard import make_leaderboard

        with self._lock:
            return _displayed(make_leaderboard(self._state))

    def check(
        self,
        require: str | Sequence[str] = (),
        max_drop: Mapping[str, float] | None = None,
        against: Report | None = None,
        *,
        scores: Names | None = None,
        thresholds: Sequence[float] | None = None,
        by: By = None,
        beyond_noise: bool = False,
        other_rows: bool = False,
    ) -> Check:
        """The gate of `pymetrics check`. The result has `passed` and `failures`.

        `require` holds rules such as "recall>=0.8", "min(recall)>=0.2" and "gap(fpr)<=0.1".
        `max_drop` says how much worse each metric may be than in `against`, or else than the job's
        baseline. `scores`, `thresholds` and `by` narrow what is judged, and `by=[]` leaves out all
        slices and classes. A check that cannot judge what it was asked to raises a `ValueError`.
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis import gate_scope, rules
        from pymetrics._jobs.analysis.check import run_gate

        if not isinstance(max_drop, Mapping | None):
            raise TypeError(f"max_drop takes a dict, not {type(max_drop).__name__}")
        wanted = [*map(rules.requirement, [require] if isinstance(require, str) else require)]
        wanted += [rules.drop(*limit) for limit in (max_drop or {}).items()]
        if not wanted:
            raise ValueError("a check needs a rule: require or max_drop")
        scope = gate_scope.Scope(
            checked_names("scores", scores),
            () if thresholds is None else options.threshold_array(thresholds).tolist(),
            None if by is None else slicings(by, ()),
            options.flag(other_rows, "other_rows"),
            options.flag(beyond_noise, "beyond_noise"),
        )
        with locks.both(self._lock, (_report(against, "against") or self)._lock):
            return run_gate(self._state, against._state if against else None, wanted, scope)

    def found_slices(self) -> pa.Table:
        """The slices that `find_slices` found and confirmed, by model and worst first.

        The `reference` is the baseline's value in the slice, or else the model's on other rows.
        The `kind` is "worse", "miscalibrated" or "hard".
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis.found_slices import found_table

        with self._lock:
            return found_table(self._state.search)

    def examples(self) -> pa.Table:
        """The rows that `examples` kept, by model and `kind`: "worst", "broken" or "fixed".

        `count` is how many rows of that kind there are in all, and `row` is numbered as in errors.
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.render.examples import example_table

        with self._lock:
            return _displayed(example_table(self._state))

    def metrics(self, where: Mapping[str, Any] | None = None) -> dict[str, float]:
        """The job's metrics on all rows or one slice, under keys such as "forest/roc_auc".

        MLflow and Weights & Biases take it as it is. An undefined or withheld value is NaN.
        """
        from pymetrics._jobs.analysis.flat import flat_metrics

        with self._lock:
            return flat_metrics(self._state, where)

    def write(
        self,
        path: str | os.PathLike[str],
        min_precision: float | None = None,
        *,
        metrics: Sequence[str] | None = None,
        force: bool = False,
    ) -> None:
        """Write a page (`.html`), a summary (`.md`) or the table (`.csv`, `.json`, `.parquet`).

        `min_precision` and `metrics` are those of `table`. In one step, it replaces an empty file
        or one that it wrote, and with `force` any but an input.
        """
        extras.require("pyarrow", "files")
        from pymetrics._jobs.analysis.results import JobResults
        from pymetrics._jobs.render import files

        self._refuse_input(path)
        files.check_output_path(path, options.flag(force, "force"))
        with self._lock:
            results = JobResults(self._showing(metrics), min_precision, files.is_for_people(path))
            is_quiet = not self._job.default_curves and files.holds_notes(path)
            _warn_of(note for note in results.notes if note.kind != WITHHELD or not is_quiet)
            files.write(results, path)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the state for `pymetrics.load`, in one step.

        It replaces an empty file or a saved state, and with `force` any but an input.
        """
        self._refuse_input(path)
        super().save(path, force=force)

    def _refuse_input(self, path: str | os.PathLike[str]) -> None:
        refuse_overwriting(path, self.files, "the report was counted from this file")

    def empty(self) -> Report:
        """A new report with the same settings, no rows and no files."""
        return self._of(JobState(self._job, self._task.new_accumulators(), Ledger()))

    def merge(
        self, other: Report, *, margin: Mapping[str, float] | None = None, force: bool = False
    ) -> None:
        """Add the rows of `other`, which must have the same settings and no file in common.

        `margin` sets margins of the result. Rankings that share a query merge only with `force`.
        """
        if not isinstance(other, Report):
            raise TypeError(f"a Report merges only with a Report, not {type(other).__name__}")
        settings = [field.name for field in dataclasses.fields(JobSpec) if field.compare]
        for name in (*settings, "models"):
            ours, theirs = getattr(self._job, name), getattr(other._job, name)
            if ours != theirs:
                raise ValueError(
                    f"cannot merge reports that differ in {name}: {ours!r:.200} and {theirs!r:.200}"
                    f"{alike(name)}"
                )
        with locks.both(self._lock, other._lock):
            ours, theirs, task = self._state, other._state, self._task
            margins = checked_margins(type(task), margin)
            doubt = task.check_merge(ours, theirs, options.flag(force, "force"))
            ours.merge(theirs, margins, [doubt] if doubt else [])

    def _copy(self) -> Report:
        with self._lock:
            return self._of(self._state.copy())

    def __repr__(self) -> str:
        skipped = f" and {self.skipped:,} skipped" if self._job.skip_missing else ""
        return f"<Report of {self.rows:,} rows{skipped}, scores={self.scores}, by={self.by}>"

    def _digest(self) -> list[Block]:
        from pymetrics._jobs.analysis.results import JobResults
        from pymetrics._jobs.render.digest import digest

        with self._lock:
            return digest(JobResults(self._state))

    def __str__(self) -> str:
        """What the command prints."""
        if not extras.is_installed("pyarrow"):
            return repr(self)
        from pymetrics._jobs.document import terminal

        return terminal.as_text(self._digest(), terminal.width_of(sys.stdout))

    def _repr_html_(self) -> str | None:
        from pymetrics._jobs.document.notebook import as_html

        return as_html(self._digest()) if extras.is_installed("pyarrow") else None

    def _dump(self) -> Saved:
        return dump_state(self._state)

    @classmethod
    def _restore(cls, saved: Saved) -> Report:
        return cls._of(restore_state(saved))


def _report(report: object, name: str) -> Report | None:
    if not isinstance(report, Report | None):
        raise TypeError(f"{name} must be a Report, not {type(report).__name__}")
    return report


def _displayed(table: pa.Table) -> pa.Table:
    """A `pyarrow.Table` takes no new method to show its rows in a notebook, so IPython gets one."""
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        from pymetrics._jobs.render.grids import table_as_html

        formatter = shell.display_formatter.formatters["text/html"]
        if type(table) not in formatter:
            formatter.for_type(type(table), table_as_html)
    return table


def _warn_of(notes: Iterable[Note]) -> None:
    for note in notes:
        if note.kind in WARNED_IN_TABLE:
            warn(note.text)

"""`Report`: the counts of a job, for each score and slice."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pymetrics._counters.format import Saved
from pymetrics._counters.state import State, from_bytes
from pymetrics._jobs import ledger
from pymetrics._jobs.job import Job, Slicing, make_job
from pymetrics._jobs.slices import Values, as_key, as_text, from_key, reading_order
from pymetrics._jobs.tally import Slot, Tally, added, new_tally
from pymetrics._runtime.extras import require
from pymetrics._runtime.locks import new_lock

if TYPE_CHECKING:
    import pyarrow as pa

    from pymetrics import Counts


class _Contents(NamedTuple):
    """Never changed once a report holds it, so reports may share it and readers need no lock."""

    tally: Tally
    files: tuple[ledger.Entry, ...]


class Slice(NamedTuple):
    """One score's counts on one slice, or on all rows if `slicing` is empty."""

    score: str
    slicing: Slicing
    values: Values
    rows: int
    counts: Counts
    curve: Counts | None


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

    _job: Job
    _contents: _Contents
    _lock: Any

    def __init__(self) -> None:
        raise TypeError("a Report comes from pymetrics.evaluate or pymetrics.load")

    @classmethod
    def _of(cls, job: Job, tally: Tally, files: Iterable[ledger.Entry] = ()) -> Report:
        report = cls.__new__(cls)
        report._job, report._contents, report._lock = (
            job,
            _Contents(tally, tuple(files)),
            new_lock(),
        )
        return report

    @property
    def scores(self) -> tuple[str, ...]:
        """The score columns."""
        return self._job.scores

    @property
    def by(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each slicing."""
        return self._job.by

    @property
    def rows(self) -> int:
        """The rows counted, which leaves out those with weight 0 or the ignored label."""
        return int(next(iter(self._contents.tally.values())).rows)

    @property
    def files(self) -> tuple[str, ...]:
        """The absolute paths of the files that were read."""
        return tuple(entry.path for entry in self._contents.files)

    def counts(self, score: str, where: Mapping[str, Any] | None = None) -> Counts:
        """The counts at the job's thresholds, on all rows or on a slice such as `{"day": 3}`."""
        return self._look_up(score, where, curve=False)

    def curve(self, score: str, where: Mapping[str, Any] | None = None) -> Counts:
        """The counts along the whole curve, on all rows or on a slice."""
        if not self._job.curves:
            raise ValueError("this report has no curves, since it was made with curves=False")
        return self._look_up(score, where, curve=True)

    def table(self, min_precision: float | None = None) -> pa.Table:
        """A row for each score, slice and threshold, as a `pyarrow.Table`.

        `min_precision` adds the point with the most recall at that precision or above.
        """
        require("pyarrow", "files")
        from pymetrics._jobs.output.table import make_table

        return make_table(self._slices(), min_precision)

    def write(self, path: str | os.PathLike[str], min_precision: float | None = None) -> None:
        """Write a page (`.html`) or the table (`.csv`, `.json`, `.parquet`), in one step."""
        require("pyarrow", "files")
        from pymetrics._jobs.output.files import write

        write(self, self.table(min_precision), path, min_precision)

    def empty(self) -> Report:
        """A new report with the same settings, no rows and no files."""
        return self._of(self._job, new_tally(self._job))

    def merge(self, other: Report) -> None:
        """Add the rows of `other`, which must have the same settings and no file in common."""
        if not isinstance(other, Report):
            raise TypeError(f"a Report merges only with a Report, not {type(other).__name__}")
        for field in dataclasses.fields(Job):
            ours, theirs = getattr(self._job, field.name), getattr(other._job, field.name)
            if ours != theirs:
                raise ValueError(
                    f"cannot merge reports that differ in {field.name}: "
                    f"{ours!r:.200} and {theirs!r:.200}"
                )
        with self._lock:
            tally, files = other._contents
            files = ledger.joined(self._contents.files, files)
            if self.rows:
                tally = added(self._contents.tally, tally)
            self._contents = _Contents(tally, files)

    def __repr__(self) -> str:
        return f"<Report of {self.rows:,} rows, scores={self.scores}, by={self.by}>"

    def _look_up(self, score: str, where: Mapping[str, Any] | None, curve: bool) -> Counts:
        if score not in self.scores:
            raise KeyError(f"there is no score {score!r}; the scores are {list(self.scores)}")
        if where is not None and not isinstance(where, Mapping):
            raise TypeError(f"a slice is a dict of column and value, not {type(where).__name__}")
        tally = self._contents.tally
        if not where:
            return self._all_rows(tally, score, curve)
        slicing = next((columns for columns in self.by if set(columns) == set(where)), None)
        if slicing is None:
            raise KeyError(f"the report is not sliced by {tuple(where)}, but by {list(self.by)}")
        by_key: Mapping[str, Counts] = tally[Slot(score, slicing, curve)].counts()
        try:
            return by_key[as_key(as_text(where[name]) for name in slicing)]
        except KeyError:
            raise KeyError(f"no row that was counted has {dict(where)}") from None

    def _all_rows(self, tally: Tally, score: str, curve: bool) -> Counts:
        counters = [tally[Slot(score, slicing, curve)] for slicing in self.by or [()]]
        counts: Counts = (
            min(counters, key=lambda counter: len(counter.rows_by_group())).pooled()
            if self.by
            else counters[0].counts()
        )
        return counts

    def _slices(self) -> Iterator[Slice]:
        """In the table's order, one at a time, since curves are large."""
        tally, curves = self._contents.tally, self._job.curves
        for score in self.scores:
            curve = self._all_rows(tally, score, True) if curves else None
            rows = next(iter(tally.values())).rows
            yield Slice(score, (), (), rows, self._all_rows(tally, score, False), curve)
            for slicing in self.by:
                counter = tally[Slot(score, slicing, False)]
                counts, rows_by_key = counter.counts(), counter.rows_by_group()
                curve_by_key = tally[Slot(score, slicing, True)].counts() if curves else None
                for key in sorted(rows_by_key, key=lambda key: reading_order(from_key(key))):
                    curve = None if curve_by_key is None else curve_by_key[key]
                    yield Slice(score, slicing, from_key(key), rows_by_key[key], counts[key], curve)

    def _dump(self) -> Saved:
        tally, files = self._contents
        settings = dataclasses.asdict(self._job)
        arrays = {"thresholds": np.array(settings.pop("thresholds"), np.float64)}
        for index, counter in enumerate(tally.values()):
            arrays[f"counter{index}"] = np.frombuffer(counter.to_bytes(), np.uint8)
        return Saved("Report", {"job": settings, "files": files}, arrays)

    @classmethod
    def _restore(cls, saved: Saved) -> Report:
        settings = saved.meta["job"]
        if {*settings, "thresholds"} != {field.name for field in dataclasses.fields(Job)}:
            raise ValueError("its settings are not those of a job")
        job = make_job(**settings, thresholds=saved.array("thresholds", np.float64))
        count = len(job.scores) * (len(job.by) or 1) * (1 + job.curves)
        if len(saved.arrays) != 1 + count:
            raise ValueError(f"its settings call for {count} counters")
        tally = {}
        for index, (slot, template) in enumerate(new_tally(job).items()):
            tally[slot] = from_bytes(saved.array(f"counter{index}", np.uint8).data)
            if tally[slot].empty().to_bytes() != template.to_bytes():
                raise ValueError("a counter does not have the report's settings")
        _check_same_rows(tally)
        files = [ledger.Entry(*entry) for entry in saved.meta["files"]]
        if not all(isinstance(part, str) for entry in files for part in entry):
            raise ValueError("its list of files is not text")
        if len({entry.path for entry in files}) < len(files):
            raise ValueError("it lists a file twice")
        return cls._of(job, tally, sorted(files))


def _check_same_rows(tally: Tally) -> None:
    if len({counter.rows for counter in tally.values()}) != 1:
        raise ValueError("its counters hold different numbers of rows")
    seen: dict[Slicing, dict[str, int]] = {}
    for slot, counter in tally.items():
        if slot.slicing:
            rows_by_key = counter.rows_by_group()
            if seen.setdefault(slot.slicing, rows_by_key) != rows_by_key:
                raise ValueError("its counters hold different slices")
    for slicing, rows_by_key in seen.items():
        for key in rows_by_key:
            values = from_key(key)
            if len(values) != len(slicing) or as_key(values) != key:
                raise ValueError(f"{key!r} is not a slice of {slicing}")

"""The rows that were held, joined into whole queries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from pymetrics import _core
from pymetrics._counters.blocks import LEAST_UNITS, finer_blocks_of
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import Rules
from pymetrics._inputs.queries import DisagreementError, Queries
from pymetrics._inputs.units import mixed
from pymetrics._jobs.accumulate.accumulator import Arguments, Rows
from pymetrics._jobs.slicing.grouping import SliceCodes, groups_from
from pymetrics._jobs.slicing.keys import check_slice_count, key_part
from pymetrics._jobs.slicing.origins import RowOrigins
from pymetrics._jobs.spec import LISTED, JobSpec
from pymetrics._jobs.tasks.base import Released
from pymetrics._jobs.tasks.facts import CHECKSUMS, KEPT_HASHES, QueryFacts
from pymetrics._jobs.tasks.ranking.items import Items, Role
from pymetrics._runtime.caching import cached_property


class WholeQueries:
    """All arrays that it gives are by query. It empties the parts as it joins their columns."""

    def __init__(self, parts: Sequence[Items], job: JobSpec) -> None:
        # In the source's order, so that an error names the same rows on any number of threads.
        self._parts = sorted(parts, key=lambda part: (part.place.origin, part.first_row))
        self._job = job
        self._starts = np.cumsum([0, *(len(part.ids) for part in self._parts)])
        ids = np.concatenate([part.ids for part in self._parts])
        self._queries = Queries(ids.shape, ids)
        self.sizes = self._queries.sizes()
        self._ids = self._queries.ids()
        self.weights: Array | None = None
        self._read_grades()
        if job.weight is not None:
            self.weights = self._required(("weight", job.weight))
        self.is_counted = (
            np.ones(len(self._ids), bool) if self.weights is None else self.weights != 0
        )
        self._units = finer_blocks_of(self._read_units(), LEAST_UNITS) if job.intervals else None
        self._groups = groups_from({name: self._slices(name) for name in job.slice_columns}, job)

    def _read_grades(self) -> None:
        self.is_judged = self._needs_columns = np.ones(len(self._ids), bool)

    def _joined(self, role: Role) -> Array:
        return np.concatenate([part.columns.pop(role) for part in self._parts])

    def _count(self, flags: Array) -> Array:
        return np.asarray(self._queries.measure(flags, flags, ["relevant"])[0])

    def _known(self, name: str) -> Array | None:
        """The rows that the column's source has, if it lacks some."""
        if not any(name in part.unpaired for part in self._parts):
            return None
        unpaired = (p.unpaired.get(name, np.zeros(len(p.ids), bool)) for p in self._parts)
        return ~np.concatenate(list(unpaired))

    def _part_of(self, row: int) -> tuple[Items, int]:
        at = int(self._starts.searchsorted(row, "right")) - 1
        return self._parts[at], row - int(self._starts[at])

    def _describe(self, row: int, name: str | None = None) -> str:
        part, at = self._part_of(row)
        return part.place.describe(at, name)

    def _shared(self, role: Role, values: Array) -> tuple[Array, Array | None]:
        """With the queries that have any row in the column's source, if some may not."""
        (kind, name), known = role, self._known(role[1])
        try:
            by_query = self._queries.shared(values, name, known)
        except DisagreementError as error:
            first, other = (self._describe(row, name) for row in (*error.first, *error.other))
            raise ValueError(
                f"{other}: a query has one {kind}, but this differs from that of the same "
                f"{self._job.query!r} at {first}"
            ) from None
        return by_query, None if known is None else self._queries.shared(known, name, known)

    def _required(self, role: Role) -> Array:
        """Each query's value, of a column without which it cannot be counted."""
        values, is_known = self._shared(role, self._joined(role))
        if is_known is None:
            return values
        is_counted = self._needs_columns
        if self.weights is not None:
            is_counted = is_counted & (self.weights != 0)
        if (lacks := is_counted & ~is_known).any():
            raise ValueError(
                f"{self._describe(int(self._queries.of_rows(lacks).argmax()))}: this query has no "
                f"{role[0]}, since it is not in the source of {role[1]!r}; put that column beside "
                "the labels"
            )
        return values

    def _read_units(self) -> Array:
        if (name := self._job.unit) is None:
            return self._ids
        units, is_known = self._shared(("unit", name), self._joined(("unit", name)))
        return units if is_known is None else np.where(is_known, units, self._ids)

    def released(self, model: str, sums: Mapping[str, Arguments]) -> Released:
        first = next(iter(self._groups.values()))
        return (
            model,
            Rows(self.sizes, self.sizes, self.weights, first, self._units, sums),
            self._groups,
        )

    def _slices(self, name: str) -> SliceCodes:
        numbers = {key_part(None): 0}
        for part in self._parts:
            table = [numbers.setdefault(key, len(numbers)) for key in part.keys[name]]
            codes = np.array(table, np.min_scalar_type(len(numbers)))
            part.columns["slice", name] = codes.take(part.columns["slice", name])
        codes = self._required(("slice", name))
        used, codes = np.unique(codes, return_inverse=True)
        check_slice_count([name], len(used))
        return codes, np.array(list(numbers), object)[used].tolist()

    def facts(self, least: float, greatest: float, *judgments: Array) -> QueryFacts:
        """`judgments` tell a query from another of the same id."""
        ids = mixed(np.zeros(len(self._ids), np.uint64), self._ids)
        hashes = ids[self.is_counted] >> np.uint64(
            16
        )  # so that none can be turned back into its id
        if len(hashes) > KEPT_HASHES:
            hashes = np.partition(hashes, KEPT_HASHES)[:KEPT_HASHES]
        checksum = int(reduce(mixed, judgments, ids)[self.is_counted].sum()) % CHECKSUMS
        return QueryFacts(checksum, least, greatest, tuple(np.unique(hashes).tolist()))

    def means(self, model: str) -> Floats:
        values = self._joined(("score", model))
        if not ((values != 0) & (values != 1)).any():
            return np.asarray(self._count(values) / self.sizes)
        order = self._ids.argsort()
        ids = np.concatenate([part.ids for part in self._parts])
        codes = order[self._ids[order].searchsorted(ids)].astype(np.uint32)
        sums, finite = _core.MeanState(0), np.nan_to_num(values)  # any other has no weight
        sums.update_groups(
            None, finite, None, Rules().core, -1, (codes, None, len(order)), None, None
        )
        return sums.sums_of(np.arange(len(order), dtype=np.uint32))[:, 0]

    # As the `Origins` of examples, each query stands for its first row.

    @cached_property
    def _first_rows(self) -> Array:
        return self._queries.first_rows()

    def describe(self, query: int, name: str | None) -> str:
        return self._describe(int(self._first_rows[query]), name)

    def hashes(self, rows: Array) -> Array:
        return mixed(np.zeros(len(rows), np.uint64), self._ids[rows])

    def locate(self, row: int, model: str) -> tuple[str, int, str]:
        part, at = self._part_of(int(self._first_rows[row]))
        return RowOrigins(part.place, part.shown).locate(at, model)

    def shown(self, row: int) -> tuple[str | None, ...]:
        part, at = self._part_of(int(self._first_rows[row]))
        return RowOrigins(part.place, part.shown).shown(at)


class RankedQueries(WholeQueries):
    def _read_grades(self) -> None:
        job = self._job
        self._grades = self._joined(("grade", job.label))
        least = job.relevant_from
        self._is_relevant = self._grades > 0 if least is None else self._grades >= least
        # How many of its items the truth has. A list of the relevant ones marks those.
        known = self._grades if job.label == LISTED else self._known(job.label)
        self._judged = self.sizes if known is None else self._count(known)
        self.is_judged = self._needs_columns = self._judged > 0
        if job.skip_empty_queries:
            self._needs_columns = self._count(self._grades) > 0

    def facts_of_grades(self, ideal_dcg: Floats) -> QueryFacts:
        counted = self.is_counted
        grades = self._grades if counted.all() else self._grades[self._queries.of_rows(counted)]
        # A list of the relevant items stands for the others too, so retrieving just it is perfect.
        least = 0 if self._job.label == LISTED else grades.min()
        return self.facts(
            float(least), float(grades.max()), self._judged.astype(np.int64), ideal_dcg
        )

    def measure(self, model: str, metrics: Sequence[str]) -> list[Floats]:
        """NaN where a metric is undefined for a query."""
        scores, by_name = self._joined(("score", model)), dict[str, Floats]()
        of_gains = [name for name in metrics if "dcg" in name or self._job.relevant_from is None]
        others = [name for name in metrics if name not in of_gains]
        for grades, names in ((self._grades, of_gains), (self._is_relevant, others)):
            if names:
                measured = self._queries.measure(grades, scores, names, self.weights)
                by_name.update(zip(names, measured, strict=True))
        return [by_name[name] for name in metrics]

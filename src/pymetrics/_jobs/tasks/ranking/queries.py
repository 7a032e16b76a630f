"""The rows that were held, joined into whole queries."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.queries import DisagreementError, Queries
from pymetrics._jobs.slicing.grouping import Keys, groups_from
from pymetrics._jobs.slicing.keys import check_slice_count, key_part
from pymetrics._jobs.spec import LISTED, JobSpec, Slicing
from pymetrics._jobs.tasks.facts import CHECKSUMS, KEPT_HASHES, QueryFacts
from pymetrics._jobs.tasks.ranking.items import Items, Role

_ODD = np.uint64(0x9E3779B97F4A7C15)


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
        self._grades = self._joined(("grade", job.label))
        least = job.relevant_from
        self._is_relevant = self._grades > 0 if least is None else self._grades >= least
        # How many of its items the truth has. A list of the relevant ones marks those.
        known = self._grades if job.label == LISTED else self._known(job.label)
        self._judged = self.sizes if known is None else self._count(known)
        self.is_judged = self._judged > 0
        self.weights: Array | None = None
        if job.weight is not None:
            self.weights = self._required(("weight", job.weight))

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

    def _describe(self, row: int, name: str | None = None) -> str:
        at = int(self._starts.searchsorted(row, "right")) - 1
        return self._parts[at].place.describe(row - int(self._starts[at]), name)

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
        is_counted = (
            self._count(self._grades) > 0 if self._job.skip_empty_queries else self.is_judged
        )
        if self.weights is not None:
            is_counted = is_counted & (self.weights != 0)
        if (lacks := is_counted & ~is_known).any():
            raise ValueError(
                f"{self._describe(int(self._queries.of_rows(lacks).argmax()))}: this query has no "
                f"{role[0]}, since it is not in the source of {role[1]!r}; put that column beside "
                "the labels"
            )
        return values

    def units(self) -> Array:
        if (name := self._job.unit) is None:
            return self._ids
        units, is_known = self._shared(("unit", name), self._joined(("unit", name)))
        return units if is_known is None else np.where(is_known, units, self._ids)

    def groups(self) -> dict[Slicing, Categories]:
        return groups_from(
            {name: self._slices(name) for name in self._job.slice_columns}, self._job
        )

    def _slices(self, name: str) -> Keys:
        numbers = {key_part(None): 0}
        for part in self._parts:
            table = [numbers.setdefault(key, len(numbers)) for key in part.keys[name]]
            codes = np.array(table, np.min_scalar_type(len(numbers)))
            part.columns["slice", name] = codes.take(part.columns["slice", name])
        codes = self._required(("slice", name))
        used, codes = np.unique(codes, return_inverse=True)
        check_slice_count([name], len(used))
        return codes, np.array(list(numbers), object)[used].tolist()

    def facts(self, ideal_dcg: Floats) -> QueryFacts:
        counted = np.ones(len(self._ids), bool) if self.weights is None else self.weights != 0
        ids = _mixed(np.zeros(len(self._ids), np.uint64), self._ids)
        judgments = _mixed(_mixed(ids, self._judged.astype(np.int64)), ideal_dcg)
        hashes = ids[counted] >> np.uint64(16)  # so that none can be turned back into its id
        if len(hashes) > KEPT_HASHES:
            hashes = np.partition(hashes, KEPT_HASHES)[:KEPT_HASHES]
        grades = self._grades if counted.all() else self._grades[self._queries.of_rows(counted)]
        # A list of the relevant items stands for the others too, so retrieving just it is perfect.
        least = 0 if self._job.label == LISTED else grades.min()
        ends = float(least), float(grades.max())
        checksum = int(judgments[counted].sum()) % CHECKSUMS
        return QueryFacts(checksum, *ends, tuple(np.unique(hashes).tolist()))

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


def _mixed(hashes: Array, values: Array) -> Array:
    hashes = (hashes ^ values.view(np.uint64)) * _ODD
    hashes = (hashes ^ hashes >> np.uint64(32)) * _ODD
    return np.asarray(hashes ^ hashes >> np.uint64(32))

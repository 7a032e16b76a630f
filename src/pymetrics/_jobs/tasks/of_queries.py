"""What the tasks share whose metrics are means over queries or questions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from pymetrics._counters.mean import MeanCounter
from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.accumulate.accumulator import Accumulator
from pymetrics._jobs.spec import MAX_CLASSES
from pymetrics._jobs.state.store import Facts, JobState, Slices
from pymetrics._jobs.tasks.base import Task
from pymetrics._jobs.tasks.facts import QueryFacts

ITEMS = "items"  # the counter of each query's rows


def query_facts(state: JobState) -> QueryFacts:
    return state.facts if isinstance(state.facts, QueryFacts) else QueryFacts(0, 0, 1, ())


class OfQueries(Task):
    """To its counters, and so to its state, each query is one row."""

    facts_type: ClassVar[type[Facts] | None] = QueryFacts
    first_derived, counts_what, essential_columns = "sizes", "queries", ("queries",)
    tallies: ClassVar[Sequence[str]] = (ITEMS,)  # means over the queries that are no metrics
    optional_tallies: ClassVar[Sequence[str]] = ()  # that older states lack

    def check_settings(self) -> None:
        super().check_settings()
        if "query" in self.options and self.job.query is None:
            raise ValueError(
                f"a {self.name} job needs query (--query), the column of each row's query"
            )

    def check_columns(self) -> None:
        super().check_columns()
        if self.job.query in (self.job.label, *self.job.models):
            raise ValueError(f"{self.job.query!r} cannot be both the query and a label or score")

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        templates = {name: MeanCounter() for name in (*self.tallies, *self.optional_tallies)}
        sizes = Accumulator(templates, sliced, self.optional_tallies, MAX_CLASSES)
        return {"sizes": sizes} | super().accumulators(model, sliced)

    def check_merge(self, ours: JobState, theirs: JobState, force: bool) -> str | None:
        hashes = query_facts(ours).least_hashes, query_facts(theirs).least_hashes
        apart = "each part counts as a query, and parts tend to score higher than the whole"
        if hashes[0] is None or hashes[1] is None:
            doubt = f"a merged report was too old to tell if it shares queries; if so, {apart}"
            return doubt if ours.rows and theirs.rows else None
        if set(hashes[0]).isdisjoint(hashes[1]):
            return None
        if force:
            return f"reports that share queries were merged, so {apart}"
        raise ValueError(
            f"both reports have some values of {self.job.query!r}; in a merge, {apart}. Evaluate "
            "their rows together, or if an id means another query in each, pass force (--force)"
        )

    def check_restored(self, state: JobState) -> None:
        for model in self.job.models:
            if not state.rows <= Slices(state, model)[ITEMS].result().total < 2**63:
                raise ValueError("its numbers of items are malformed")

    def rows(self, slices: Slices) -> list[int]:
        return [int(total) for total in slices[ITEMS].totals()[:, 1].tolist()]

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        return {"queries": np.array(super().rows(slices))}

    def how_rows_differ(self, new: JobState, old: JobState) -> str | None:
        are_same = query_facts(new).checksum == query_facts(old).checksum
        return None if are_same else "their ids, judged items or grades differ"

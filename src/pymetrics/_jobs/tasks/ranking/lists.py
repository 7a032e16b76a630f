"""Rankings in which a row is a query: a list of ids from the best down, and one of the relevant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.queries import NOT_RETRIEVED, Queries
from pymetrics._inputs.units import mixed
from pymetrics._io.columns import Wanted
from pymetrics._jobs.accumulate.accumulator import Arguments, Rows
from pymetrics._jobs.examples import Mistakes
from pymetrics._jobs.note import LABELS, Note
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import Decoded
from pymetrics._jobs.tasks.facts import CHECKSUMS, QueryFacts, Seen
from pymetrics._jobs.tasks.ranking.task import RankingTask
from pymetrics._runtime.caching import cached_property

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._jobs.tasks.ranking.ids import IdLists


class RankedLists(RankingTask):
    name, takes = "lists", "rankings as lists of ids"
    options = ("predicted", "skip_empty_queries")

    @property
    def if_reversed(self) -> str:
        return "Its lists must run from the best id down"

    @property
    def category_columns(self) -> Sequence[str]:
        return [self.job.label, *self.job.models]

    @cached_property
    def columns(self) -> Wanted:
        wanted = super().columns
        return wanted._replace(nested=wanted.nested.union(self.category_columns))

    def if_missing(self, column: str | None) -> str:
        if column == self.job.label:
            return "leave out such rows with skip_missing (--skip-missing)"
        return "take nothing as retrieved with skip_missing (--skip-missing)"

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        """In place of a model's predictions, it gives the measures of each query."""
        from pymetrics._jobs.tasks.ranking.ids import read_lists, refuse_spaces_beside_text

        refuse_spaces_beside_text(chunk, self.category_columns)
        relevant = read_lists(chunk, self.job.label, weights)
        hashes = mixed(np.zeros(len(relevant.ids), np.uint64), relevant.ids)
        hashes = hashes if weights is None else hashes[(weights != 0).repeat(relevant.sizes)]
        seen.add_facts(QueryFacts(int(hashes.sum()) % CHECKSUMS, 0.0, 1.0, ()))
        for model in self.job.models:
            ranked = read_lists(chunk, model, weights, may_be_missing=self.job.skip_missing)
            yield model, np.ones(len(chunk)), _measured(ranked, relevant, self.measures(model)).T

    def doubts(self, state: JobState) -> Iterator[Note]:
        for model in self.job.models:
            if self.result("counts", Slices(state, model))["mrr"] == 0:
                text = (
                    f"no list of {model} has a relevant id, so every metric is 0; check that it "
                    f"spells ids as {self.job.label} does"
                )
                yield Note(LABELS, model, text)

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        sizes, measured = rows.arrays
        return self.sums_of(model, measured.T, sizes, np.ones(len(sizes), bool), rows.weights)

    def mistakes(self, chunk: Chunk, model: str, rows: Rows) -> Mistakes:
        from pymetrics._jobs.slicing.origins import text_at

        def outcome(row: int) -> tuple[str | None, str | None]:
            label, ranked = (chunk.categories[name] for name in (self.job.label, model))
            return text_at(label, row), text_at(ranked, row)

        return self.mistakes_in(self.derived(chunk, model, rows))._replace(outcome=outcome)


def _measured(ranked: IdLists, relevant: IdLists, names: Sequence[str]) -> Floats:
    """An id that a list repeats keeps its place, but is a hit only once."""
    is_hit = _core.match_sets(ranked.ids, ranked.starts, relevant.ids, relevant.starts) == 1
    is_missed = _core.match_sets(relevant.ids, relevant.starts, ranked.ids, ranked.starts) == 0
    hits, rows = np.flatnonzero(is_hit), np.arange(len(ranked.sizes), dtype=np.int32)
    missed_rows = rows.repeat(relevant.sizes)[np.flatnonzero(is_missed)]
    # After its list, each query gets what that missed, and one item so that none is empty.
    sizes = ranked.sizes + np.bincount(missed_rows, minlength=len(rows)) + 1
    ends, list_ends = sizes.cumsum(), ranked.sizes.cumsum()
    missed = list_ends[missed_rows] + missed_rows + np.arange(len(missed_rows))
    shifts = (ends - sizes - list_ends + ranked.sizes).astype(np.int32).repeat(ranked.sizes)
    total = int(sizes.sum())
    grades, scores = np.zeros(total, bool), np.arange(0.0, -total, -1)
    grades[hits + shifts[hits]] = grades[missed] = True
    scores[missed] = scores[ends - 1] = NOT_RETRIEVED
    return Queries(scores.shape, rows.repeat(sizes)).measure(grades, scores, names)

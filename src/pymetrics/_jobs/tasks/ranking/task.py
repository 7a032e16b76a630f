"""The ranking task, and what it shares with rankings that are given as lists."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pymetrics._counters.ranking import DEFAULT_METRICS, MeasuredQueries, RankingCounter
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._io.columns import Wanted
from pymetrics._jobs.accumulate.accumulator import Arguments
from pymetrics._jobs.examples import Examples, Mistakes
from pymetrics._jobs.note import BEYOND_NOISE, REVERSED, Note
from pymetrics._jobs.spec import LISTED
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import HoldingRows, Released, Templates
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.measuring import mean_name, means
from pymetrics._jobs.tasks.of_queries import ITEMS, OfQueries, query_facts
from pymetrics._jobs.tasks.reporting import ResultKind, Source
from pymetrics._results import ranking
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import Measurement

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._jobs.tasks.ranking.items import Items

# The counters of whether a query has relevant items but no results, and of whether it is judged but
# has no relevant item.
_UNANSWERED, _EMPTY = "unanswered", "empty"
# Against a random order: its first item's relevance, and its AUC in standard errors.
_LEAD, _ORDER = "lead", "order"
_AUC, _EVERY_RANK, _QUERIES = "group_auc", 10**9 - 1, "queries"
_NEEDS_IRRELEVANT = (
    "every item is relevant, so any order would be perfect; add the items that are not, or if "
    "the grades differ, name the least relevant one as relevant_from (--relevant-from)"
)


def _is_meaningless(state: JobState, metric: str) -> bool:
    """Whether any order would be perfect."""
    least, greatest = query_facts(state).least_grade, query_facts(state).greatest_grade
    is_all_relevant = least > 0 and least >= (state.job.relevant_from or 0)
    return is_all_relevant and (least == greatest or not metric.startswith("ndcg"))


def _of_queries(slices: Slices, metric: Metric) -> Measurement | None:
    measured = means(slices, metric)
    if measured and _is_meaningless(slices.state, metric.name):
        return measured._replace(value=np.full(measured.value.shape, np.nan))
    return measured


class RankingTask(OfQueries):
    sources: ClassVar[Mapping[str, Source]] = {"ranking": Source(_of_queries)}
    tallies, optional_tallies = (ITEMS, _UNANSWERED), (_EMPTY, _LEAD, _ORDER)

    @property
    def if_reversed(self) -> str:
        change = "leave out" if self.job.ascending else "pass"
        return f"If all models do, {change} ascending (--ascending); else negate its column"

    @property
    def default_metrics(self) -> Sequence[str]:
        return DEFAULT_METRICS

    @property
    def skippable_columns(self) -> Sequence[str]:
        return self.label_columns

    def why_constant(self, state: JobState, model: str, metric: Metric) -> str | None:
        return _NEEDS_IRRELEVANT if _is_meaningless(state, metric.name) else None

    def mean_counters(self, model: str) -> Templates:
        return {mean_name(m): RankingCounter(m.name) for m in self.row_metrics(model)}

    def measures(self, model: str) -> list[str]:
        """What `sums_of` needs of each query."""
        facts = "ideal_dcg", "retrieved", "relevant", "precision@1", f"recall@{_EVERY_RANK}"
        return [*facts, *(metric.name for metric in self.row_metrics(model))]

    def sums_of(
        self,
        model: str,
        measured: Iterable[Floats],
        sizes: Array,
        is_judged: Array,
        weights: Array | None,
    ) -> dict[str, Arguments]:
        _, retrieved, relevant, first, recall, *values = measured
        counted = None if weights is None else weights != 0
        with np.errstate(all="ignore"):
            hits = recall * relevant
            null_variance = (retrieved + 1) / (12 * hits * (retrieved - hits))
            order = (values[DEFAULT_METRICS.index(_AUC)] - 0.5) / np.sqrt(null_variance)
            lead = first - hits / retrieved
        sums: dict[str, Arguments] = {
            ITEMS: (sizes, counted),
            _UNANSWERED: ((relevant > 0) & (retrieved == 0), counted),
            _EMPTY: (is_judged & (relevant == 0), counted),
            _LEAD: (np.nan_to_num(lead), counted),
            _ORDER: (np.nan_to_num(order), counted),
        }
        for metric, by_query in zip(self.row_metrics(model), values, strict=True):
            if self.job.skip_empty_queries:
                by_query[relevant == 0] = np.nan
            elif metric.name != _AUC:
                by_query[np.isnan(by_query) & is_judged] = 0
            sums[mean_name(metric)] = MeasuredQueries(by_query[None], weights), None
        return sums

    def mistakes_in(self, sums: Mapping[str, Arguments]) -> Mistakes:
        """By the deciding metric, which stands as a query's prediction."""
        [values] = sums[mean_name(self.metric(self.deciding_metric))][0].values
        return Mistakes(-values, -values, lambda row: (None, float(values[row])), ~np.isnan(values))

    def check_restored(self, state: JobState) -> None:
        super().check_restored(state)
        for model in self.job.models:
            if not 0 <= Slices(state, model)[_UNANSWERED].result().total <= state.rows:
                raise ValueError("its numbers of items are malformed")

    def result(self, kind: ResultKind, slices: Slices) -> ranking.Ranking:
        if kind != "counts":
            super().result(kind, slices)  # which refuses
        names = filter(slices.has, map(mean_name, self.row_metrics(slices.model)))
        joined = ranking.Ranking._joined([slices[name].result() for name in names])
        return joined._without([name for name in joined if _is_meaningless(slices.state, name)])

    def meaning(self) -> dict[str, object]:
        names = "relevant_from", "skip_empty_queries"
        return super().meaning() | {name: getattr(self.job, name) for name in names}

    def model_notes(self, slices: Slices) -> Iterator[Note]:
        model, queries = slices.model, slices.state.rows
        of_all, areas = f"of {queries:,} queries", slices[mean_name(self.metric(_AUC))].result()
        root = max(queries - areas.undefined(_AUC), 1) ** 0.5
        is_reversed = (areas[_AUC] - 0.5) / 0.5 * root < -BEYOND_NOISE  # with the most noise
        if slices.has(_ORDER):
            # A list with a good top can have a low AUC, if the model also finds more far down.
            order, lead = (slices[name].result().total for name in (_ORDER, _LEAD))
            is_reversed = order / root < -BEYOND_NOISE and lead < 0
        if is_reversed:
            text = (
                f"{model} ranks backwards: relevant items come lower than the others, beyond "
                f"noise. {self.if_reversed}"
            )
            yield Note(REVERSED, model, text, blocks=True)
        if lost := int(slices[_UNANSWERED].result().total):
            text = f"{model} scores 0 in {lost:,} {of_all}, for which it has no results"
            yield Note(_QUERIES, model, text)
        shows_auc = _AUC in (self.job.metrics or DEFAULT_METRICS)
        alike = areas.undefined(_AUC)
        if shows_auc and alike > self.result("counts", slices).undefined("map"):
            text = (
                f"group_auc of {model} leaves out {alike:,} {of_all}, in which it did not score "
                "both a relevant item and another"
            )
            yield Note(_QUERIES, model, text)

    def notes(self, state: JobState) -> Iterator[Note]:
        job, texts, slices = self.job, [], Slices(state, self.job.models[0])
        if job.label == LISTED:
            texts.append(
                "every item of the truth counts as relevant; if it has grades, name their column "
                "as label (--label)"
            )
        if _is_meaningless(state, "map"):
            which = "" if _is_meaningless(state, "ndcg") else " but NDCG"
            texts.append(f"all metrics{which} are undefined, since {_NEEDS_IRRELEVANT}")
        if left_out := slices[mean_name(self.metric("map"))].result().undefined("map"):
            why = "have no relevant item" if job.skip_empty_queries else "the truth lacks"
            texts.append(
                f"the means leave out the queries that {why}: {left_out:,} of {state.rows:,}"
            )
        empty = int(slices[_EMPTY].result().total) if slices.has(_EMPTY) else 0
        if empty and not job.skip_empty_queries:
            but = "" if job.relevant_from is None else ", but for NDCG"
            texts.append(
                f"queries without a relevant item score 0{but}: {empty:,} of {state.rows:,}; to "
                "leave them out, pass skip_empty_queries (--skip-empty-queries)"
            )
        return (Note(_QUERIES, None, text) for text in texts)


class Ranked(RankingTask, HoldingRows):
    name, takes = "ranking", "scores within queries"
    options = ("scores", "query", "relevant_from", "ascending", "skip_empty_queries")

    @property
    def category_columns(self) -> Sequence[str]:
        return [str(self.job.query)]

    def if_missing(self, column: str | None) -> str:
        if column == self.job.label:  # leaving out what was not judged would flatter
            return "write 0 for an item that was not judged"
        return "take the item as not retrieved: write -inf, or pass skip_missing (--skip-missing)"

    @cached_property
    def columns(self) -> Wanted:
        job, wanted = self.job, super().columns
        may_be_missing = wanted.skippable.union(job.models if job.skip_missing else ())
        return wanted._replace(grades=frozenset([job.label]), skippable=may_be_missing)

    def hold(self, chunk: Chunk) -> Items:
        from pymetrics._jobs.tasks.ranking.items import ranked_items

        return ranked_items(chunk, self.job)

    def release(
        self, held: Sequence[Items], seen: Seen, examples: Examples | None
    ) -> Iterator[Released]:
        from pymetrics._jobs.tasks.ranking.queries import RankedQueries

        queries, by_model = RankedQueries(held, self.job), {}
        for model in self.job.models:
            measured = queries.measure(model, self.measures(model))
            if model == self.job.models[0] and queries.is_counted.any():
                seen.add_facts(queries.facts_of_grades(measured[0]))
            sums = self.sums_of(model, measured, queries.sizes, queries.is_judged, queries.weights)
            by_model[model] = self.mistakes_in(sums)
            yield queries.released(model, sums)
        if examples:
            examples.add(queries, by_model, queries.weights)

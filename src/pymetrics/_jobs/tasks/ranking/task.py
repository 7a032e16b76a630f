"""The ranking task. To its counters, and so to its state, each query is one row."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pymetrics._counters.blocks import LEAST_UNITS, finer_blocks_of
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.ranking import DEFAULT_METRICS, MeasuredQueries, RankingCounter
from pymetrics._inputs.arrays import Floats
from pymetrics._io.columns import Wanted
from pymetrics._jobs.accumulate.accumulator import Accumulator, Arguments, Rows
from pymetrics._jobs.note import BEYOND_NOISE, REVERSED, Note
from pymetrics._jobs.spec import LISTED, MAX_CLASSES
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks.base import HoldingRows, Released, ResultKind, Source, Templates
from pymetrics._jobs.tasks.facts import QueryFacts, Seen
from pymetrics._jobs.tasks.measuring import blocks, mean_name, means
from pymetrics._results import ranking
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._stats.jackknife import Measurement

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._jobs.tasks.ranking.items import Items

# The counters of each query's rows; of whether it has relevant items but no results; and of whether
# it is judged but has no relevant item.
_ITEMS, _UNANSWERED, _EMPTY = "items", "unanswered", "empty"
# Against a random order: its first item's relevance, and its AUC in standard errors.
_LEAD, _ORDER = "lead", "order"
_AUC, _EVERY_RANK, _QUERIES = "group_auc", 10**9 - 1, "queries"
_NEEDS_IRRELEVANT = (
    "every item is relevant, so any order would be perfect; add the items that are not, or if "
    "the grades differ, name the least relevant one as relevant_from (--relevant-from)"
)


def _facts(state: JobState) -> QueryFacts:
    return state.facts if isinstance(state.facts, QueryFacts) else QueryFacts(0, 0, 1, ())


def _is_meaningless(state: JobState, metric: str) -> bool:
    """Whether any order would be perfect."""
    least, greatest = _facts(state).least_grade, _facts(state).greatest_grade
    is_all_relevant = least > 0 and least >= (state.job.relevant_from or 0)
    return is_all_relevant and (least == greatest or not metric.startswith("ndcg"))


def _of_queries(slices: Slices, metric: Metric) -> Measurement | None:
    measured = means(slices, metric)
    if measured and _is_meaningless(slices.state, metric.name):
        return measured._replace(value=np.full(measured.value.shape, np.nan))
    return measured


class Ranked(HoldingRows):
    name, takes = "ranking", "scores within queries"
    options = ("scores", "query", "relevant_from", "ascending", "skip_empty_queries")
    sources: ClassVar[Mapping[str, Source]] = {"ranking": Source(_of_queries)}
    counts_what, essential_columns = "queries", ("queries",)
    facts_type = QueryFacts

    @property
    def default_metrics(self) -> Sequence[str]:
        return DEFAULT_METRICS

    def check_settings(self) -> None:
        super().check_settings()
        if self.job.query is None:
            raise ValueError("a ranking job needs query (--query), the column of each row's query")

    def check_columns(self) -> None:
        super().check_columns()
        if self.job.query in (self.job.label, *self.job.models):
            raise ValueError(f"{self.job.query!r} cannot be both the query and a label or score")

    @property
    def category_columns(self) -> Sequence[str]:
        return [str(self.job.query)]

    @property
    def skippable_columns(self) -> Sequence[str]:
        return self.label_columns

    def if_missing(self, column: str | None) -> str:
        if column == self.job.label:  # leaving out what was not judged would flatter
            return "write 0 for an item that was not judged"
        return "take the item as not retrieved: write -inf, or pass skip_missing (--skip-missing)"

    @cached_property
    def columns(self) -> Wanted:
        job, wanted = self.job, super().columns
        may_be_missing = wanted.skippable.union(job.models if job.skip_missing else ())
        return wanted._replace(grades=frozenset([job.label]), skippable=may_be_missing)

    def why_constant(self, state: JobState, model: str, metric: Metric) -> str | None:
        return _NEEDS_IRRELEVANT if _is_meaningless(state, metric.name) else None

    def mean_counters(self, model: str) -> Templates:
        return {mean_name(m): RankingCounter(m.name) for m in self.row_metrics(model)}

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        templates = {name: MeanCounter() for name in (_ITEMS, _UNANSWERED, _EMPTY, _LEAD, _ORDER)}
        lacked_by_older_states = _EMPTY, _LEAD, _ORDER
        sizes = Accumulator(templates, sliced, lacked_by_older_states, MAX_CLASSES)
        return {"sizes": sizes} | super().accumulators(model, sliced)

    def hold(self, chunk: Chunk) -> Items:
        from pymetrics._jobs.tasks.ranking.items import read_items

        return read_items(chunk, self.job)

    def release(self, held: Sequence[Items], seen: Seen) -> Iterator[Released]:
        from pymetrics._jobs.tasks.ranking.queries import WholeQueries

        queries = WholeQueries(held, self.job)
        weights, groups = queries.weights, queries.groups()
        units = finer_blocks_of(queries.units(), LEAST_UNITS) if self.job.intervals else None
        counted = None if weights is None else weights != 0
        for model in self.job.models:
            metrics = self.row_metrics(model)
            names = "ideal_dcg", "retrieved", "relevant", "precision@1", f"recall@{_EVERY_RANK}"
            measured = queries.measure(model, [*names, *(metric.name for metric in metrics)])
            ideal, retrieved, relevant, first, recall, *values = measured
            if model == self.job.models[0] and (counted is None or counted.any()):
                seen.add_facts(queries.facts(ideal))
            with np.errstate(all="ignore"):
                hits = recall * relevant
                null_variance = (retrieved + 1) / (12 * hits * (retrieved - hits))
                order = (values[DEFAULT_METRICS.index(_AUC)] - 0.5) / np.sqrt(null_variance)
                lead = first - hits / retrieved
            derived: dict[str, Arguments] = {
                _ITEMS: (queries.sizes, counted),
                _UNANSWERED: ((relevant > 0) & (retrieved == 0), counted),
                _EMPTY: (queries.is_judged & (relevant == 0), counted),
                _LEAD: (np.nan_to_num(lead), counted),
                _ORDER: (np.nan_to_num(order), counted),
            }
            for metric, by_query in zip(metrics, values, strict=True):
                if self.job.skip_empty_queries:
                    by_query[relevant == 0] = np.nan
                elif metric.name != _AUC:
                    by_query[np.isnan(by_query) & queries.is_judged] = 0
                name, sums = mean_name(metric), MeasuredQueries(by_query[None], weights)
                derived[name] = derived[blocks(name)] = sums, None
            rows = Rows(ideal, ideal, weights, next(iter(groups.values())), units)
            yield model, rows._replace(derived=derived), groups

    def check_merge(self, ours: JobState, theirs: JobState, force: bool) -> str | None:
        hashes = _facts(ours).least_hashes, _facts(theirs).least_hashes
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
            items, lost = (Slices(state, model)[n].result().total for n in (_ITEMS, _UNANSWERED))
            if not 0 <= lost <= state.rows <= items < 2**63:
                raise ValueError("its numbers of items are malformed")

    def result(self, kind: ResultKind, slices: Slices) -> ranking.Ranking:
        if kind != "counts":
            super().result(kind, slices)  # which refuses
        names = filter(slices.has, map(mean_name, self.row_metrics(slices.model)))
        joined = ranking.Ranking._joined([slices[name].result() for name in names])
        return joined._without([name for name in joined if _is_meaningless(slices.state, name)])

    def rows(self, slices: Slices) -> list[int]:
        return [int(slices[_ITEMS].result(at).total) for at in range(len(slices.keys))]

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        return {"queries": np.array(super().rows(slices))}

    def how_rows_differ(self, new: JobState, old: JobState) -> str | None:
        are_same = _facts(new).checksum == _facts(old).checksum
        return None if are_same else "their ids, judged items or grades differ"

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
            change = "leave out" if self.job.ascending else "pass"
            text = (
                f"{model} ranks backwards: relevant items come lower than the others, beyond "
                f"noise. If all models do, {change} ascending (--ascending); else negate its column"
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

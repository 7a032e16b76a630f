"""Graded rows of which several are samples of one question. To its counters, that is one row."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pymetrics._jobs.accumulate.accumulator import Arguments
from pymetrics._jobs.examples import Examples
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import HoldingRows, Released
from pymetrics._jobs.tasks.facts import QueryFacts, Seen
from pymetrics._jobs.tasks.mean import Graded
from pymetrics._jobs.tasks.measuring import mean_name
from pymetrics._jobs.tasks.of_queries import ITEMS, OfQueries
from pymetrics._jobs.tasks.reporting import Source
from pymetrics._results.metrics import HIGHER, Metric

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._jobs.tasks.ranking.items import Items
    from pymetrics._jobs.tasks.ranking.queries import WholeQueries


class Samples(OfQueries, Graded, HoldingRows):
    name, takes = "samples", "graded samples of questions"
    options = ("values", "scores", "query", "better", "positive_label", "abstain")
    sources: ClassVar[Mapping[str, Source]] = {**Graded.sources, "samples": Source()}
    facts_type = QueryFacts  # type: ignore[assignment]  # they have the range of values too
    counts_what = "questions"

    def metric(self, name: str) -> Metric:
        metric = super().metric(name)
        return replace(metric, direction=metric.direction or HIGHER) if metric.per_row else metric

    @property
    def category_columns(self) -> Sequence[str]:
        return [*super().category_columns, str(self.job.query)]

    @property
    def _passes(self) -> list[Metric]:
        return [metric for metric in self._means if metric.per_row]

    def how_rows_differ(self, new: JobState, old: JobState) -> str | None:
        if (ours := self.all_rows(new)) != (theirs := Samples(old.job).all_rows(old)):
            return f"they have {ours:,} and {theirs:,} samples"
        return super().how_rows_differ(new, old)

    def hold(self, chunk: Chunk) -> Items:
        from pymetrics._jobs.tasks.ranking.items import items_of

        items, weights = items_of(chunk, self.job)
        for model in self.job.models:
            values = items.columns["score", model] = self.values(chunk, model, weights)
            is_graded = (values != 0) & (values != 1) & (weights is None or weights != 0)
            if self._passes and is_graded.any():
                row, name = int(is_graded.argmax()), self._passes[0].name
                cause = f"{name} needs grades of 0 or 1, but this is {values[row]}"
                advice = "name the grade that passes as positive_label (--positive-label)"
                raise chunk.place.error(row, model, f"{cause}; {advice}")
        return items

    def release(
        self, held: Sequence[Items], seen: Seen, examples: Examples | None
    ) -> Iterator[Released]:
        from pymetrics._jobs.tasks.ranking.queries import WholeQueries

        questions, by_model = WholeQueries(held, self.job), {}
        self._require_enough_samples(questions)
        for model in self.job.models:
            means = questions.means(model)
            counted = means[questions.is_counted]
            if len(counted):
                ids = questions.facts(float(counted.min()), float(counted.max()))
                seen.add_facts(replace(ids, checksum=ids.checksum * (model == self.job.models[0])))
            by_name = {"mean": means}
            for metric in self._passes:
                assert metric.per_row
                by_name[metric.name] = metric.per_row(
                    questions.sizes, np.rint(means * questions.sizes)
                )
            sums: dict[str, Arguments] = {ITEMS: (questions.sizes, questions.is_counted)}
            sums |= {mean_name(self.metric(n)): (v, questions.weights) for n, v in by_name.items()}
            by_model[model] = self.mistakes_in(by_name[self.deciding_metric])
            yield questions.released(model, sums)
        if examples:
            examples.add(questions, by_model, questions.weights)

    def _require_enough_samples(self, questions: WholeQueries) -> None:
        for metric in self._passes:
            k = int(metric.name.partition("@")[2])
            if (has_few := (questions.sizes < k) & questions.is_counted).any():
                first = int(has_few.argmax())
                raise ValueError(
                    f"{questions.describe(first, self.job.query)}: {metric.name} needs {k} samples "
                    f"of each question, but this one has {questions.sizes[first]}; ask for a lower "
                    "number, or add the samples that failed with the grade 0"
                )

"""All that the outputs for people show of a report, worked out once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.analysis.comparison import UNCLEAR, VERDICTS, Comparison, compare
from pymetrics._jobs.analysis.criteria import deciding_metric
from pymetrics._jobs.analysis.findings import Finding
from pymetrics._jobs.analysis.leaderboard import make_leaderboard
from pymetrics._jobs.analysis.losses import largest_losses
from pymetrics._jobs.analysis.pairing import Pair
from pymetrics._jobs.analysis.rows import ComparedRow, differences_in, select
from pymetrics._jobs.analysis.table import make_table
from pymetrics._jobs.analysis.verdict import Verdict, verdict_on
from pymetrics._jobs.note import FOUND_SLICE, Note
from pymetrics._jobs.state.store import JobState
from pymetrics._runtime.caching import cached_property

_LEAST_LEADING = 3  # models, from which the leaderboard leads every output


class Candidate(NamedTuple):
    """One model's verdict, and the rows of the comparison that it rests on."""

    pair: Pair
    verdict: Verdict
    totals: list[ComparedRow]  # on all rows; the first is the metric that decides
    slices: pa.Table  # in that metric, the worse first; there may be too many for a list
    losses: list[ComparedRow]  # as in the verdict, the largest first


class JobResults:
    """With a baseline, the comparison takes the table's place."""

    def __init__(
        self, state: JobState, min_precision: float | None = None, compares: bool = True
    ) -> None:
        self.state, self.min_precision = state, min_precision
        is_compared = compares and state.job.baseline is not None and state.rows > 0
        self.comparison = compare(state, None) if is_compared else None
        has_table = not is_compared or min_precision is not None
        self.table = make_table(state, min_precision) if has_table else None

    @property
    def main(self) -> pa.Table:
        return self.comparison.table if self.comparison else self.table and self.table.rows

    @property
    def notes(self) -> Sequence[Note]:
        source = self.table or self.comparison
        return source.notes if source else ()

    def beside_leads(self, notes: Sequence[Note]) -> list[Note]:
        """Without a verdict, what the search found leads the text."""
        return [note for note in notes if self.comparison or note.kind != FOUND_SLICE]

    def most_notable(self, findings: Sequence[Finding]) -> Finding | None:
        """On a leaderboard, that of the best. Groups may well differ in their selection rate."""
        board, is_named = self.leaderboard, "selection_rate" in (self.state.job.metrics or ())
        models = self.state.job.models if board is None else board["score"][:1].to_pylist()
        notable = [f for f in findings if f.metric.name != "selection_rate" or is_named]
        if not (notable := [f for f in notable if f.model in models and f.may_lead]):
            return None
        others = (f for f in notable if f.is_clear and f.slicing != notable[0].slicing)
        return notable[0]._replace(also=next(others, None))

    @cached_property
    def leaderboard(self) -> pa.Table | None:
        leads = self.state.job.intervals and len(self.state.job.models) >= _LEAST_LEADING
        return make_leaderboard(self.state) if leads and self.state.rows else None

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The best first."""
        if not self.comparison:
            return []
        board, pairs = self.leaderboard, self.comparison.pairs
        models = pairs if board is None else board["score"].to_pylist()
        return [_candidate(self.comparison, model) for model in models if model in pairs]


def _candidate(comparison: Comparison, model: str) -> Candidate:
    pair, table, of_model = comparison.pairs[model], comparison.keyed, pc.field("score") == model
    is_sliced, name = pc.field("slice_by") != "", deciding_metric(pair.new).name

    decides = pc.field("metric") == name
    deciding = differences_in(select(comparison.deciding, score=model), pair)
    if deciding and deciding[0].threshold is not None:
        decides &= pc.field("threshold") == deciding[0].threshold
    others = table.filter(of_model & ~is_sliced & (~decides | pc.field("class").is_valid()))
    if not (pair.new.job.metrics or pair.has_chosen_thresholds() or name == "f1"):
        others = others.filter(pc.field("threshold").is_null())  # rates that decide nothing
    return Candidate(
        pair,
        verdict_on(comparison, model),
        [*deciding, *differences_in(others, pair)],
        _worse_first(table.filter(of_model & is_sliced & decides)),
        largest_losses(comparison, model),
    )


def _worse_first(slices: pa.Table) -> pa.Table:
    """By verdict. Clear differences come by their size, and unclear ones by their p-value."""
    ranks = pc.index_in(slices["verdict"], pa.array(VERDICTS)).to_numpy()
    sizes = np.nan_to_num(np.abs(slices["difference"].to_numpy()))
    p_values = np.nan_to_num(slices["p_value"].to_numpy(), nan=2)
    is_unclear = ranks == VERDICTS.index(UNCLEAR)
    return slices.take(np.lexsort((-sizes, np.where(is_unclear, p_values, 0), ranks)))

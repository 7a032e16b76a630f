"""A comparison in plain words, the same in the terminal and on the page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.analysis.comparison import (
    BETTER,
    HIGHER,
    IDENTICAL,
    LOWER,
    TOO_FEW,
    UNCLEAR,
    VERDICTS,
    WORSE,
    make_comparison,
)
from pymetrics._jobs.analysis.findings import infinite_losses, miscalibration
from pymetrics._jobs.analysis.found_slices import found_in, search_sentences
from pymetrics._jobs.analysis.pairing import Pair, pairs_of
from pymetrics._jobs.analysis.rows import caveats
from pymetrics._jobs.render.blocks import Lead
from pymetrics._jobs.render.notebook import as_html
from pymetrics._jobs.render.parts import listed
from pymetrics._jobs.render.texts import (
    Row,
    change_texts,
    level_text,
    metric_name,
    select,
    slice_of_row,
)
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import Task
from pymetrics._results.metrics import Metric
from pymetrics._runtime.escaping import shortened
from pymetrics._stats.intervals import holm

MIXED, NOT_JUDGED = "mixed", "not judged"
_MOST_NAMED = 5


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether a model is better than its baseline. `str()` gives the sentences."""

    score: str
    outcome: str  # BETTER, WORSE, MIXED, IDENTICAL or UNCLEAR
    headline: str
    sentences: list[str]
    totals: list[Row]  # on all rows; the first is the metric that decides
    slices: pa.Table  # of that metric, the worse first
    harmed: Sequence[Row] = ()  # slices that are clearly worse in another

    def __repr__(self) -> str:
        return "\n".join([f"{self.headline}.", *self.sentences])

    def _repr_html_(self) -> str:
        return as_html([Lead(self.headline, self.sentences)])


def verdicts_of(comparison: pa.Table, state: JobState) -> list[Verdict]:
    pairs = pairs_of(state, None)
    return [_verdict(pair, select(comparison, score=pair.model)) for pair in pairs]


def verdict_on(score: str | None, new: JobState, old: JobState | None, other_rows: bool) -> Verdict:
    comparison = make_comparison(new, old, other_rows)
    pairs = {pair.model: pair for pair in pairs_of(new, old, other_rows)}
    candidates = [model for model in pairs if model in new.job.candidates]
    if score is None and len(candidates) == 1:
        [score] = candidates
    if score not in pairs:
        raise ValueError(
            f"score must name one of the compared models, {list(pairs)}, not {score!r}"
        )
    verdict = _verdict(pairs[score], select(comparison, score=score))
    verdict.sentences.extend(f"{note[0].upper()}{note[1:]}." for note in caveats(new, old))
    return verdict


def _verdict(pair: Pair, table: pa.Table) -> Verdict:
    """One metric decides, chosen beforehand: taking whichever is significant would mislead."""
    task, model, baseline = pair.tasks[0], shortened(pair.model), shortened(pair.old_model)
    if pair.old is not pair.new and pair.model == pair.old_model:
        baseline = f"the older {model}"
    metric, thresholds = task.metric(task.deciding_metric), pair.thresholds()

    def rows_of(some: pa.Table) -> list[Row]:
        return [
            r | {"baseline_threshold": thresholds.get(r["threshold"])} for r in some.to_pylist()
        ]

    found = found_in(pair.new, pair.model) if pair.old is pair.new else []
    searched = list(search_sentences(pair.new, pair.model)) if pair.old is pair.new else []
    unjudged: list[Row] = []
    if not pair.has_chosen_thresholds():
        is_rate = table["threshold"].is_valid()
        if task.job.metrics:  # so the rates were asked for
            rates = rows_of(select(table.filter(is_rate), slice_by=""))
            unjudged = [{**row, "verdict": NOT_JUDGED} for row in rates]
        table = table.filter(pc.invert(is_rate))
    totals, sliced = rows_of(select(table, slice_by="")), table.filter(pc.field("slice_by") != "")
    main = next((r for r in totals if r["metric"] == metric.name and r["class"] is None), None)
    others = [row for row in totals if row is not main]
    decides = pc.field("metric") == metric.name
    if main and main["threshold"] is not None:
        decides &= pc.field("threshold") == main["threshold"]
    slices = _worse_first(sliced.filter(decides))
    secondary = sliced.filter(~decides)
    harmed = rows_of(
        select(secondary.filter(_are_clear(secondary["p_value"], task)), verdict=WORSE)
    )
    worse_slices = rows_of(select(slices, verdict=WORSE))
    places = {(row["slice_by"], row["slice_value"]) for row in worse_slices}
    harmed = [row for row in harmed if (row["slice_by"], row["slice_value"]) not in places]
    clear = list(compress(others, _are_clear([row["p_value"] for row in others], task)))
    clear.sort(key=lambda row: _size_of(row, task), reverse=True)

    kind = main["verdict"] if main else NOT_JUDGED
    deciding = metric_name(task, main) if main else metric.label
    overall = {
        NOT_JUDGED: f"there is no verdict on {model} against {baseline}",
        UNCLEAR: f"it is unclear whether {model} is better or worse than {baseline}",
        IDENTICAL: f"{model} and {baseline} are identical in {deciding}",
        TOO_FEW: f"there are too few rows to compare {model} with {baseline}",
    }.get(kind)
    headline = overall or f"{model} is {kind} than {baseline}"
    if kind == NOT_JUDGED:
        headline = f"No verdict on {model} against {baseline}"
    elif kind in (UNCLEAR, TOO_FEW):
        headline = headline[0].upper() + headline[1:]
    infinite = [r for r in totals if r["value"] == math.inf and math.isfinite(r["baseline"])]
    losses = [row for row in clear if row["verdict"] == WORSE]
    losses += [*infinite, *worse_slices, *harmed]
    if found and kind == WORSE:
        headline += f", most of all in {found[0].slice}"
    elif found:
        rest = f"and on all rows {overall}" if overall else f"though on all rows {headline}"
        kind, headline = MIXED, f"Mixed: {model} is worse in {found[0].slice}, {rest}"
    elif losses and kind != WORSE:
        largest = max(losses, key=lambda row: _size_of(row, task))
        rest = f"and {overall}" if overall else f"though {headline}"
        scope = f"by {deciding}"
        if largest["slice_by"] and largest["metric"] == metric.name:
            scope = "overall"
        if kind != IDENTICAL:
            rest += f" {scope}"
        kind, headline = MIXED, f"Mixed: {_loss(largest, task)}, {rest}"
    elif kind in (HIGHER, LOWER):
        headline += f" in {deciding}, which is neither better nor worse"

    size = _size(main, task, bool(found)) if main else _why_no_verdict(pair, metric)
    sentences = [*(searched if found else ()), size]
    for verdict in (WORSE, BETTER):
        if names := [metric_name(task, row) for row in clear if row["verdict"] == verdict]:
            sentences.append(f"It is {verdict} by {listed(names)}.")
    harmed.sort(key=lambda row: _size_of(row, task), reverse=True)
    if harmed:
        names = [f"{metric_name(task, row)} in {slice_of_row(row)}" for row in harmed]
        sentences.append(f"It is worse by {listed(names)}.")
    kind = kind if kind in (BETTER, WORSE, MIXED, IDENTICAL) else UNCLEAR
    totals = [main, *others, *unjudged] if main else [*unjudged, *others]
    sentences += _by_slice(slices)
    sentences += [] if found else searched
    if task.job.choose and (rate := next((r for r in totals if r["threshold"] is not None), None)):
        sentences.append(
            f"Its rates are at the threshold {rate['threshold']:.4g}, and those of {baseline} at "
            f"{rate['baseline_threshold']:.4g}."
        )
    for side in ((pair.new, pair.model, model), (pair.old, pair.old_model, baseline)):
        sentences += [*miscalibration(*side), *infinite_losses(*side)]
    return Verdict(pair.model, kind, headline, sentences, totals, slices, harmed)


def _why_no_verdict(pair: Pair, metric: Metric) -> str:
    if pair.has_chosen_thresholds() or not pair.tasks[0].source(metric).by_position:
        return f"The deciding metric, {metric.label}, could not be compared."
    return (
        f"At the default threshold, {metric.label} only shows which model that suits. Set "
        "thresholds (--thresholds), or let a metric of the whole curve decide."
    )


def _worse_first(slices: pa.Table) -> pa.Table:
    """By verdict. Clear differences come by their size, and unclear ones by their p-value."""
    ranks = pc.index_in(slices["verdict"], pa.array(VERDICTS)).to_numpy()
    sizes = np.nan_to_num(np.abs(slices["difference"].to_numpy()))
    p_values = np.nan_to_num(slices["p_value"].to_numpy(), nan=2)
    is_unclear = ranks == VERDICTS.index(UNCLEAR)
    return slices.take(np.lexsort((-sizes, np.where(is_unclear, p_values, 0), ranks)))


def _are_clear(p_values: Any, task: Task) -> Any:
    """Among many tests some differ by luck, so only those count that pass Holm's correction."""
    return holm(np.array(p_values, float)) <= 1 - task.job.level


def _size_of(row: Row, task: Task) -> tuple[bool, float]:
    """A change in a metric without bounds has no scale in common with the others, so it is last."""
    return math.isfinite(task.metric(row["metric"]).bounds[1]), abs(row["difference"])


def _loss(row: Row, task: Task) -> str:
    value, baseline, change, _ = change_texts(row)
    where = f" in {slice_of_row(row)}" if row["slice_by"] else ""
    verb = "fell" if row["difference"] < 0 else "rose"
    size = f" by {change[1:]}," if math.isfinite(row["difference"]) else ""
    return f"{metric_name(task, row)}{where} {verb}{size} from {baseline} to {value}"


def _size(row: Row, task: Task, after_slices: bool = False) -> str:
    value, baseline, change, interval = change_texts(row)
    its = "On all rows, its" if after_slices else "Its"
    text = f"{its} {metric_name(task, row)} is {value} against {baseline}"
    if math.isnan(row["ci_low"]):
        return f"{text}."
    return f"{text}, a difference of {change} ({level_text(task)} interval {interval})."


def _by_slice(slices: pa.Table) -> list[str]:
    sentences = []
    for kind in (WORSE, BETTER, LOWER, HIGHER):
        if len(found := select(slices, verdict=kind)):
            largest = found[:_MOST_NAMED].to_pylist()
            names = listed([slice_of_row(row) for row in largest], len(found), _MOST_NAMED)
            sentences.append(f"It is {kind} in {len(found):,} of {len(slices):,} slices: {names}.")
    same, unclear, few = (len(select(slices, verdict=k)) for k in (IDENTICAL, UNCLEAR, TOO_FEW))
    if same:
        sentences.append(f"It is identical in {same:,} of {len(slices):,} slices.")
    if unclear:
        sentences.append(
            f"In {unclear:,} of {len(slices):,} slices it is unclear, "
            "which does not mean unchanged."
        )
    if few:
        sentences.append(f"{few:,} {'has' if few == 1 else 'have'} too few rows to judge.")
    return sentences

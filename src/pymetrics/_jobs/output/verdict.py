"""A comparison in plain words, the same in the terminal and on the page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._counts.intervals import holm
from pymetrics._jobs.job import JobSpec
from pymetrics._jobs.output.comparison import AT_DEFAULT, BETTER, TOO_FEW, UNCLEAR, WORSE
from pymetrics._jobs.output.texts import (
    Row,
    change_texts,
    level_text,
    metric_name,
    select,
    slice_of_row,
)
from pymetrics._jobs.pairing import counterparts

MIXED = "mixed"
_MOST_NAMED = 4


class Verdict(NamedTuple):
    model: str
    kind: str  # BETTER, WORSE, UNCLEAR or MIXED
    headline: str
    sentences: list[str]
    totals: list[Row]  # on all rows; the first is the metric that decides
    slices: pa.Table  # of that metric


def verdicts_of(comparison: pa.Table, job: JobSpec) -> list[Verdict]:
    models = comparison["score"].unique().to_pylist()
    return [_verdict(model, select(comparison, score=model), job) for model in models]


def is_at_default(row: Row) -> bool:
    """Rates at a threshold that nobody chose say nothing of which model is better."""
    return (row["threshold"], row.get("baseline_threshold")) == AT_DEFAULT


def _verdict(model: str, table: pa.Table, job: JobSpec) -> Verdict:
    """One metric decides, chosen beforehand: taking whichever is significant would mislead."""
    totals = select(table, slice_by="").to_pylist()
    metric = "accuracy" if not job.scores else "roc_auc" if job.curves else "f1"
    theirs = counterparts(job, model, job, str(job.baseline))
    for row in totals:
        row["baseline_threshold"] = theirs.get(row["threshold"])
    places = [place for place, row in enumerate(totals) if row["metric"] == metric]
    place = min(places, key=lambda place: is_at_default(totals[place]))
    slices = (
        table.take(list(range(len(totals) + place, len(table), len(totals))))
        if len(table) > len(totals)
        else table[:0]
    )
    totals.insert(0, main := totals.pop(place))
    kind, baseline = main["verdict"], job.baseline
    headline = {
        UNCLEAR: f"It is unclear whether {model} is better or worse than {baseline}",
        TOO_FEW: f"There are too few rows to compare {model} with {baseline}",
    }.get(kind, f"{model} is {kind} than {baseline}")
    sentences = [_size(main, job)]
    if is_at_default(main):
        kind, headline = UNCLEAR, f"No verdict on {model} against {baseline}"
        sentences.append(
            "That may only show which of them the default threshold suits. Keep curves, or give "
            "each model its own threshold."
        )
    else:
        worse_in = len(select(slices, verdict=WORSE))
        if worse_in and kind != WORSE:
            joint = "but" if kind == BETTER else "and it is"
            headline += f" overall, {joint} worse in {worse_in:,} slice{'s' * (worse_in > 1)}"
            kind = MIXED
        sentences += [*_other_metrics(totals[1:], job), *_by_slice(slices)]
    return Verdict(model, UNCLEAR if kind == TOO_FEW else kind, headline, sentences, totals, slices)


def _size(row: Row, job: JobSpec) -> str:
    value, baseline, change, interval = change_texts(row)
    text = f"Its {metric_name(row, job)} is {value} against {baseline}"
    if math.isnan(row["ci_low"]):
        return f"{text}."
    return f"{text}, a difference of {change} ({level_text(job)} interval {interval})."


def _other_metrics(totals: Sequence[Row], job: JobSpec) -> list[str]:
    """Among many metrics some differ by chance, so only those that outlast Holm's are named."""
    shown = [row for row in totals if not is_at_default(row)]
    is_clear = holm(np.array([row["p_value"] for row in shown])) <= 1 - job.level
    clear = list(compress(shown, is_clear))
    named = {
        kind: [metric_name(row, job) for row in clear if row["verdict"] == kind]
        for kind in (WORSE, BETTER)
    }
    sentences = [f"It is {kind} by {_listed(names)}." for kind, names in named.items() if names]
    for row in shown:
        if math.isinf(row["value"]) and math.isfinite(row["baseline"]):
            sentences.append(f"Its {metric_name(row, job)} is infinite: it was certain, and wrong.")
    return sentences


def _by_slice(slices: pa.Table) -> list[str]:
    sentences = []
    for kind, order in ((WORSE, "ascending"), (BETTER, "descending")):
        if len(found := select(slices, verdict=kind)):
            largest = found.sort_by([("difference", order)])[: _MOST_NAMED + 1].to_pylist()
            names = _listed([slice_of_row(row)[:80] for row in largest], len(found))
            sentences.append(f"It is {kind} in {len(found):,} of {len(slices):,} slices: {names}.")
    unclear, few = (len(select(slices, verdict=kind)) for kind in (UNCLEAR, TOO_FEW))
    if unclear:
        sentences.append(
            f"In {unclear:,} of {len(slices):,} slices it is unclear, "
            "which does not mean unchanged."
        )
    if few:
        sentences.append(f"{few:,} {'has' if few == 1 else 'have'} too few rows to judge.")
    return sentences


def _listed(names: list[str], total: int | None = None) -> str:
    total = total or len(names)
    if total > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{total - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

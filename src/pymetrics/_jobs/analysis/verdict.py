"""Whether to ship a model, in at most four sentences; see docs/reference/reports.md."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import pyarrow.compute as pc

from pymetrics._jobs.analysis.comparison import (
    EQUIVALENT,
    HIGHER,
    IDENTICAL,
    LOWER,
    TOO_FEW,
    UNCLEAR,
    WORSE,
    Comparison,
)
from pymetrics._jobs.analysis.criteria import deciding_metric
from pymetrics._jobs.analysis.losses import Loss, losses_of
from pymetrics._jobs.analysis.notes import blocking_in
from pymetrics._jobs.analysis.pairing import Pair
from pymetrics._jobs.analysis.rows import ComparedRow, differences_in, select
from pymetrics._jobs.analysis.texts import (
    change_texts,
    level_text,
    metric_name,
    overall_text,
    too_few,
)
from pymetrics._jobs.document.blocks import Lead, note_blocks
from pymetrics._jobs.document.notebook import as_html
from pymetrics._jobs.note import Note
from pymetrics._results.metrics import Metric
from pymetrics._results.text import counted, listed
from pymetrics._runtime.escaping import printable, shortened
from pymetrics._stats import student

MIXED = "mixed"
_POWER = 0.8


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether a model is better than its baseline. `str()` gives the sentences, then the notes."""

    score: str
    outcome: str  # MIXED, or any of the comparison's verdicts but TOO_FEW
    headline: str
    sentences: list[str]
    notes: Sequence[Note] = ()
    rows_needed: int | None = None  # to show an unclear difference of the size that was seen

    def __repr__(self) -> str:
        notes = ["", *note_blocks(self.notes)] if self.notes else []
        return "\n".join(map(printable, [f"{self.headline}.", *self.sentences, *notes]))

    def _repr_html_(self) -> str:
        return as_html([Lead(self.headline, self.sentences), *note_blocks(self.notes)])


def verdict_on(comparison: Comparison, score: str | None) -> Verdict:
    pairs = comparison.pairs
    candidates = [model for model, pair in pairs.items() if model in pair.new.job.candidates]
    if score is None and len(candidates) == 1:
        [score] = candidates
    if score is None or score not in pairs:
        raise ValueError(
            f"score must name one of the compared models, {list(pairs)}, not {score!r}"
        )
    pair, losses = pairs[score], losses_of(comparison, score)
    metric, faults = deciding_metric(pair.new, pair.old), list(chain(*blocking_in(pair)))
    row = next(iter(differences_in(select(comparison.deciding, score=score), pair)), None)
    kind, (model, baseline) = row.verdict if row else UNCLEAR, pair.names
    sentences, growth = _side_losses(model, losses), None
    if row is None or (faults and kind == UNCLEAR):
        why = f"of {faults[0].kind}" if faults else f"{metric.label} could not be compared"
        finding = f"there is no verdict on {model} against {baseline}, because {why}"
    else:
        finding = _finding(pair, metric, row)
        sentences = sentences or _without_losses(comparison, pair, kind)
        if kind == UNCLEAR and not row.is_artefact:
            growth = _growth_needed(row, pair, comparison)

    outcome, is_open = UNCLEAR if kind == TOO_FEW else kind, kind in (UNCLEAR, TOO_FEW)
    if losses and kind != WORSE:
        finding += f", {'and' if is_open else 'but'} it {losses[0].clause}"
        if losses[0].is_harm:
            outcome, finding = MIXED, f"Mixed: {finding}"
    elif losses and not losses[0].where.startswith("on all"):
        finding += f", most of all {losses[0].where}"
    return Verdict(
        score,
        outcome,
        finding[0].upper() + finding[1:] if is_open else finding,
        [_size(pair, row, growth), *sentences] if row else sentences,
        [note for note in comparison.notes if note.model in (None, score, pair.old_model)],
        _rounded_up(growth * pair.tasks[0].all_rows(pair.new)) if growth else None,
    )


def _finding(pair: Pair, metric: Metric, row: ComparedRow) -> str:
    (model, baseline), name, kind = pair.names, metric_name(pair.tasks[0], row), row.verdict
    if kind == TOO_FEW:
        lack = too_few(pair.tasks[0], metric)
        return f"there are {lack} to compare {model} with {baseline} in {name}"
    if kind in (HIGHER, LOWER):
        return f"{model} has a {kind} {name} than {baseline}"
    either = "better or worse" if metric.direction else "higher or lower"
    return {
        UNCLEAR: f"it is unclear whether {model} is {either} than {baseline} in {name}",
        IDENTICAL: f"{model} is identical to {baseline} in {name}",
        EQUIVALENT: f"{model} is equivalent to {baseline} in {name}, within {row.margin:g}",
    }.get(kind, f"{model} is {kind} than {baseline} in {name}")


def _growth_needed(row: ComparedRow, pair: Pair, comparison: Comparison) -> float | None:
    """By what factor the rows must grow, for a difference of this size to be found."""
    size, level = abs(row.change), pair.new.job.level
    noise = size - row.ci_low if row.change > 0 else size + row.ci_high
    if not (size > 0 and 0 < noise < math.inf):
        return None
    tail = (1 - level) / 2
    plain, corrected, power = (
        float(student.quantile(probability, math.inf))
        for probability in (tail, tail / len(comparison.deciding), 1 - _POWER)
    )
    factor = (corrected + power) * noise / plain / size
    return factor**2 if factor < 1e6 else None


def _rounded_up(count: float) -> int:
    """To two digits."""
    step = int(10 ** max(math.floor(math.log10(count)) - 1, 0))
    return math.ceil(count / step) * step


def _size(pair: Pair, row: ComparedRow, growth_needed: float | None) -> str:
    task, (model, baseline) = pair.tasks[0], pair.names
    *values, change, interval = change_texts(row)
    ours, theirs = ("undefined" if value == "-" else value for value in values)
    where = overall_text(pair.new, task.counts_what)
    text = (
        f"{where[0].upper()}{where[1:]}, the {metric_name(task, row)} of {model} is {ours} against "
        f"{theirs} for {baseline}"
    )
    if not math.isnan(row.ci_low):
        unit = "" if task.job.unit is None else f", with {shortened(task.job.unit)} as the unit"
        text += f", a difference of {change} ({level_text(task)} interval {interval}{unit})"
    if row.is_artefact:
        cause = (
            "noise in choosing their thresholds" if task.job.choose else "classes without true rows"
        )
        text += f", which {cause} may explain"
    elif growth_needed:
        needed = f"{_rounded_up(growth_needed * pair.new.rows):,} {task.counts_what}"
        if task.all_rows(pair.new) != pair.new.rows:
            needed += f" ({_rounded_up(growth_needed * task.all_rows(pair.new)):,} rows)"
        text += f"; about {needed} would show one of that size"
    return f"{text}."


def _side_losses(model: str, losses: Sequence[Loss]) -> list[str]:
    sentences = [loss.sentence() for loss in losses[:1]]
    if others := losses[1:]:
        noun = "other side loss" if losses[0].is_harm else "other such change"
        names = listed([f"{loss.name} {loss.where}" for loss in others[:3]], len(others), most=3)
        verb = "are" if others[1:] else "is"
        sentences.append(f"For {model} there {verb} {counted(len(others), noun)}: {names}.")
    return sentences


def _without_losses(comparison: Comparison, pair: Pair, kind: str) -> list[str]:
    """What finding no side loss is worth: a slice or class that is too small cannot show one."""
    metric, task = deciding_metric(pair.new, pair.old), pair.tasks[0]
    table = select(comparison.table, score=pair.model)
    if kind in (WORSE, TOO_FEW) or len(table) == 1 or not metric.direction:
        return []
    of_classes = table.filter(pc.field("class").is_valid())
    of_slices = select(table, metric=metric.name).filter(pc.field("slice_by") != "")
    few = []
    for rows, keys, noun, lack in (
        (of_classes, ["class"], task.class_noun, "too few rows"),
        (of_slices, ["slice_by", "slice_value"], "slice", too_few(task, metric)),
    ):
        judged = rows.filter(pc.field("verdict") != TOO_FEW)
        parts, judged = (len(table.group_by(keys).aggregate([])) for table in (rows, judged))
        few += [f"{parts - judged:,} of {counted(parts, noun)} had {lack}"] * (judged < parts)
    rest = f", though {' and '.join(few)} to judge" if few else ""
    return [f"No side test shows a loss for {pair.names[0]} beyond noise and its margin{rest}."]

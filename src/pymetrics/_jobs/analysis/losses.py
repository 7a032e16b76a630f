"""A model's side losses in words, the largest first and each place once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pymetrics._jobs.analysis.by_slice import is_by_date
from pymetrics._jobs.analysis.comparison import Comparison
from pymetrics._jobs.analysis.criteria import F1, Shortfall, deciding_metric, margins
from pymetrics._jobs.analysis.found_slices import found_in
from pymetrics._jobs.analysis.pairing import Pair
from pymetrics._jobs.analysis.rows import ComparedRow, differences_in, select
from pymetrics._jobs.analysis.texts import change_texts, metric_name, value_text
from pymetrics._jobs.slicing.keys import key_part
from pymetrics._jobs.slicing.names import Slice
from pymetrics._runtime.escaping import shortened


class Loss(NamedTuple):
    size: float  # in margins
    name: str  # such as "recall"
    where: str  # such as "in country=fr"
    clause: str  # such as "has a lower recall in country=fr"
    sentence: Callable[[], str]
    is_harm: bool = True  # or else it is a change in a metric that has no better side


def largest_losses(comparison: Comparison, model: str) -> list[ComparedRow]:
    """Every loss on all rows, and one for each slice or class, the largest first.

    A place shows its largest loss in the deciding metric, if it has one there.
    """
    pair = comparison.pairs[model]
    deciding, by_place = deciding_metric(pair.new, pair.old), dict[object, ComparedRow]()
    rows = select(comparison.losses, score=model).sort_by([("size", "descending")])
    for row in differences_in(rows, pair):
        place = row.where, row.class_name
        is_part = row.where.slicing or row.class_name
        largest = by_place.setdefault(place if is_part else id(row), row)
        if row.metric.name == deciding.name != largest.metric.name:  # which the reader knows best
            by_place[place] = row._replace(size=largest.size)
    return list(by_place.values())


def losses_of(comparison: Comparison, model: str) -> list[Loss]:
    pair, tested = comparison.pairs[model], largest_losses(comparison, model)
    spell = _spell_around(pair, tested) if tested else []
    losses = [_tested(pair, row, is_first=row is tested[0]) for row in tested]
    if spell[1:]:
        others = (loss for loss, row in zip(losses, tested, strict=True) if row.where not in spell)
        losses = [_over_dates(losses[0], spell), *others]
    losses += [_missed(pair, miss) for miss in comparison.missed_limits if miss.model == model]
    losses += _found(pair) if pair.old is pair.new else ()
    return sorted(losses, key=lambda loss: -loss.size)


def _spell_around(pair: Pair, losses: Sequence[ComparedRow]) -> list[Slice]:
    """If the first is on a date: the unbroken run of dates around it, with losses in its metric."""
    first = losses[0]
    slicing, alike = first.where.slicing, {r.where for r in losses if r.metric == first.metric}
    if len(slicing) != 1 or not is_by_date(pair.new, slicing):
        return []
    dates = (Slice(slicing, key) for key in pair.new.keys(slicing) if key != key_part(None))
    runs = (list(run) for is_lost, run in groupby(dates, alike.__contains__) if is_lost)
    return next((run for run in runs if first.where in run), [])


def _over_dates(worst: Loss, spell: Sequence[Slice]) -> Loss:
    where = f"from {spell[0].name} to {spell[-1].name}"
    return worst._replace(where=where, clause=worst.clause.replace(worst.where, where))


def _where(pair: Pair, class_name: str | None, slice_name: str | None = None) -> str:
    task = pair.tasks[0]
    if class_name is not None:
        return f"for the {task.class_noun} {shortened(class_name, 40)}"
    return f"in {slice_name}" if slice_name else f"on all {task.counts_what}"


def _opening(where: str) -> str:
    return where[0].upper() + where[1:]


def _change(name: str, where: str, change: float) -> str:
    return f"has a {'lower' if change < 0 else 'higher'} {name} {where}"


def _tested(pair: Pair, row: ComparedRow, is_first: bool) -> Loss:
    task, model = pair.tasks[0], pair.names[0]
    where = _where(pair, row.class_name, row.where.name if row.where.slicing else None)
    rate = _rate_that_fell(pair, row) if is_first and row.metric.name == F1 else None
    name = metric_name(task, rate or row, with_class=False)

    def sentence() -> str:
        value, baseline, *_ = change_texts(row)
        change = f"from {baseline} to {value}"
        if rate:
            before, after = (value_text(rate.metric, side) for side in (rate.baseline, rate.value))
            change = f"from {before} to {after}, and with it F1 {change}"
        verb = "fell" if row.change < 0 else "rose"
        return f"{_opening(where)}, the {name} of {model} {verb} {change}."

    clause, is_harm = _change(name, where, row.change), row.metric.direction
    return Loss(row.size, name, where, clause, sentence, bool(is_harm))


def _rate_that_fell(pair: Pair, row: ComparedRow) -> ComparedRow | None:
    """Of precision and recall, the one that has lost the larger share."""
    [(new, old)] = pair.runs(row.where.slicing, [row.where.key])
    classes, rates = None if row.class_name is None else [row.class_name], []
    for name in ("recall", "precision"):
        sides = pair.sides(new, old, pair.tasks[0].metric(name), classes)
        at = [position.threshold for position in sides.positions].index(row.threshold)
        value, baseline = float(sides.ours.value[0, at]), float(sides.theirs.value[0, at])
        if value < baseline:
            rates.append(row._replace(metric=sides.metric, value=value, baseline=baseline))
    return min(rates, key=lambda rate: rate.value / rate.baseline, default=None)


def _missed(pair: Pair, miss: Shortfall) -> Loss:
    where, label = _where(pair, miss.label), miss.metric.label
    sentence = (
        f"{_opening(where)}, the {label} of {pair.names[0]} is "
        f"{value_text(miss.metric, miss.value)}, though its threshold was chosen for "
        f"{miss.limit:g}."
    )
    name = f"the limit on {label}"
    return Loss(miss.size, name, where, f"misses {name} {where}", partial(str, sentence))


def _found(pair: Pair) -> Iterator[Loss]:
    """The search has tested its slices on rows that it did not look for them in."""
    for weak in found_in(pair.new, pair.model):
        metric = pair.tasks[0].metric(weak.metric)
        scale = metric.scale
        if not pair.obstacle(metric):  # the values may have a range of their own
            scale = pair.sides(*next(pair.runs(())), metric).theirs.scale
        margin = float(margins(pair.new, metric, np.array(weak.reference), scale))
        change, where = weak.value - weak.reference, _where(pair, None, weak.slice)
        if abs(change) > margin:
            before, after = (value_text(metric, value) for value in (weak.reference, weak.value))
            sentence = (
                f"{_opening(where)}, which the search found, the {metric.label} of "
                f"{pair.names[0]} {'fell' if change < 0 else 'rose'} from {before} to {after}."
            )
            size = abs(change) / margin if margin else math.inf
            clause, is_harm = _change(metric.label, where, change), bool(metric.direction)
            yield Loss(size, metric.label, where, clause, partial(str, sentence), is_harm)

"""The one list of tested differences: by model, slice, metric, and threshold or class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.analysis.artefacts import p_values_without_artefacts
from pymetrics._jobs.analysis.criteria import (
    DEFAULT_MARGIN,
    Criteria,
    Shortfall,
    criteria_of,
    margins,
    shortfalls,
)
from pymetrics._jobs.analysis.notes import blocking_in, notes_of
from pymetrics._jobs.analysis.pairing import Pair, Sides, pairs_of
from pymetrics._jobs.analysis.rows import KEY, NAME_COLUMNS, TableRows, position_columns, with_notes
from pymetrics._jobs.note import Note
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._stats.differences import coincide
from pymetrics._stats.intervals import holm

BETTER, WORSE, UNCLEAR, TOO_FEW = "better", "worse", "unclear", "too few"
HIGHER, LOWER = "higher", "lower"  # for a metric of which neither is better
IDENTICAL, EQUIVALENT = "identical", "equivalent"
VERDICTS = (WORSE, BETTER, LOWER, HIGHER, UNCLEAR, EQUIVALENT, IDENTICAL, TOO_FEW)

_KEYS = *NAME_COLUMNS, KEY, "metric", "threshold", "class"
# Each role is one family of Holm's correction.
_DECIDING, _SIDE_TEST, _SHOWN = range(3)
# A margin is tiny near a bound, where a small loss would else outrank any other.
_LEAST_RANKING_MARGIN = DEFAULT_MARGIN**2  # of the metric's range


class Comparison(NamedTuple):
    pairs: Mapping[str, Pair]  # by model
    table: pa.Table
    keyed: pa.Table  # the same with the slices' keys, which the next two also have
    deciding: pa.Table  # a row for each model that has one
    losses: pa.Table  # the side losses, each with its `size` in margins
    missed_limits: Sequence[Shortfall]
    notes: Sequence[Note]


class _Total(NamedTuple):
    """A difference on all rows, which those in slices and classes are set against."""

    number: int  # of its row in the model's list
    difference: float
    is_clear: bool  # before any correction


def compare(new: JobState, old: JobState | None, other_rows: bool = False) -> Comparison:
    pairs, risk = pairs_of(new, old, other_rows), 1 - new.job.level
    if not (new.job.intervals and (old or new).job.intervals):
        raise ValueError("a comparison needs reports that were made with intervals (--intervals)")
    if not pairs:
        raise ValueError(f"the older report has none of the models {list(new.job.models)}")
    notes, tables = notes_of(new, old, pairs), list[pa.Table]()
    criteria = [criteria_of(pair) for pair in pairs]
    for pair, of_pair in zip(pairs, criteria, strict=True):
        tables += _tested(pair, of_pair, sum(map(len, tables)))
    if not tables:
        reasons = (why for of_pair in criteria for why in of_pair.left_out.values())
        raise ValueError(f"no metric can be compared: {'; '.join(dict.fromkeys(reasons))}")
    table = pa.concat_tables(tables)
    tests = {name: table[name].to_numpy() for name in table.column_names if name not in _KEYS}

    limits = [each for pair in pairs for each in shortfalls(new, pair.model)]
    roles = np.append(tests["_role"], [_SIDE_TEST] * len(limits))
    adjusted = np.append(tests["_p_tested"], [limit.p_value for limit in limits])
    for role in (_DECIDING, _SIDE_TEST, _SHOWN):
        adjusted[roles == role] = holm(adjusted[roles == role])
    adjusted, of_limits = np.split(adjusted, [len(table)])
    missed = [
        limit for limit, p in zip(limits, of_limits, strict=True) if p <= risk and limit.size > 1
    ]

    verdicts = _verdicts(tests, adjusted <= risk)
    is_loss = _side_losses(tests, adjusted <= risk, verdicts, risk)
    is_artefact = (tests["p_value"] <= risk) & (tests["_p_tested"] > risk)
    table = table.select([name for name in table.column_names if not name.startswith("_")])
    table = table.append_column("p_adjusted", pa.array(adjusted))
    table = table.append_column("verdict", pa.array(VERDICTS).take(verdicts))
    table = table.append_column("margin", pa.array(tests["_margin"]))
    table = table.append_column("side_loss", pa.array(is_loss))
    return Comparison(
        {pair.model: pair for pair in pairs},
        with_notes(table, notes, new),
        table,
        table.append_column("is_artefact", pa.array(is_artefact)).filter(
            tests["_role"] == _DECIDING
        ),
        table.filter(is_loss).append_column("size", pa.array(tests["_size"][is_loss])),
        missed,
        notes,
    )


def _verdicts(tests: Mapping[str, Any], is_clear: Any) -> Any:
    """As places in `VERDICTS`."""
    change, margin = np.sign(tests["difference"]), tests["_margin"]
    gain = change * tests["_direction"]
    is_within = (-margin <= tests["ci_low"]) & (tests["ci_high"] <= margin)
    is_equivalent = tests["_has_users_margin"] & is_within
    # A fault of the model's own can make it look worse, but then it is.
    is_blocked = tests["_is_baseline_blocked"] | (tests["_is_blocked"] & (gain >= 0))
    cases = {
        TOO_FEW: tests["_has_too_few"],
        IDENTICAL: tests["_is_identical"],
        UNCLEAR: is_blocked | ~(is_clear | is_equivalent),
        EQUIVALENT: is_equivalent,
        BETTER: gain > 0,
        WORSE: gain < 0,
        HIGHER: change > 0,
    }
    return np.select([*cases.values()], [*map(VERDICTS.index, cases)], VERDICTS.index(LOWER))


def _side_losses(tests: Mapping[str, Any], is_clear: Any, verdicts: Any, risk: float) -> Any:
    is_loss = is_clear & (tests["_role"] == _SIDE_TEST) & (tests["_loss"] > tests["_margin"])
    is_loss &= ~tests["_is_baseline_blocked"]
    # A part does not repeat a loss that all rows show, unless its own is clearly larger.
    is_worse = (tests["_role"] == _DECIDING) & (verdicts == VERDICTS.index(WORSE))
    is_repeated = (tests["_total"] >= 0) & (is_loss | is_worse)[tests["_total"]]
    return is_loss & (~is_repeated | (holm(tests["_p_beyond_total"]) <= risk))


def _tested(pair: Pair, criteria: Criteria, first_row: int) -> Iterator[pa.Table]:
    """All rows, the classes, and the slices. Columns that start with `_` are for `compare`."""
    totals: dict[tuple[str, float | None], _Total] = {}
    own_faults, baseline_faults = blocking_in(pair)

    def table_of(runs: Iterable[Sequence[Sides]]) -> Iterator[pa.Table]:
        rows = TableRows()
        for run in filter(None, runs):
            are_alike = np.hstack([coincide(s.ours, s.theirs) for s in run]).all(1, keepdims=True)
            each = [_columns(pair, sides, are_alike, criteria, totals) for sides in run]
            positions = [position for sides in run for position in sides.positions]
            columns = {
                "baseline_rows": np.array(task_of(pair.old.job).rows(run[0].old), np.int64),
                "metric": pa.array([sides.metric.name for sides in run for _ in sides.positions]),
                **position_columns(positions, ["threshold", "class"]),
                **{name: np.hstack([one[name] for one in each]) for name in each[0]},
                "_is_blocked": pa.array([bool(own_faults)] * len(positions)),
                "_is_baseline_blocked": pa.array([bool(baseline_faults)] * len(positions)),
            }
            rows.add(run[0].new, len(positions), columns)
        return iter([rows.table()] if rows else [])

    for overall in table_of(pair.differences((), criteria.compared)):
        for number, row in enumerate(overall.to_pylist(), first_row):
            total = _Total(number, row["difference"], row["_p_tested"] <= 1 - pair.new.job.level)
            totals[row["metric"], row["threshold"]] = total
            totals.setdefault((row["metric"], None), total)  # a label's own has no threshold
        yield overall
        yield from table_of(pair.differences((), criteria.by_class, pair.shared_classes()))
        by_slicing = (pair.differences(by, criteria.compared) for by in pair.new.job.by)
        yield from table_of(run for runs in by_slicing for run in runs)


@np.errstate(all="ignore")
def _columns(
    pair: Pair,
    sides: Sides,
    are_alike: Any,
    criteria: Criteria,
    totals: Mapping[tuple[str, float | None], _Total],
) -> dict[str, Floats]:
    """Each is by slice and position. `totals` is empty while those are worked out."""
    metric, state, scale = sides.metric, pair.new, sides.theirs.scale
    contrast = sides.contrast(are_alike)
    change, low, high, _, p_value = contrast.difference(state.job.level)
    margin = margins(state, metric, sides.theirs.value, scale)
    unknown = _Total(-1, np.nan, False)
    each = (totals.get((metric.name, at.threshold), unknown) for at in sides.positions)
    total, total_change, is_total_clear = map(np.array, zip(*each, strict=True))

    decides = metric.name == criteria.deciding.name
    is_of_classes = sides.positions[0].class_name is not None
    side_tests = criteria.class_side_tests if is_of_classes else criteria.side_tests
    is_side_test = metric.name in side_tests and (metric.direction or decides)
    tested = p_value
    if is_side_test and (p_value <= 1 - state.job.level).any():
        tested = np.maximum(p_value, p_values_without_artefacts(pair, sides)).clip(max=1)
    role = np.full(change.shape, _SIDE_TEST if is_side_test else _SHOWN)
    if decides and not totals:
        role[:, 0] = _DECIDING
    # Where neither side is better, what matters is a change that all rows do not show.
    sign = metric.direction or np.where(is_total_clear, np.sign(total_change), -np.sign(change))
    loss, beyond_total = -sign * change, np.full(change.shape, np.nan)
    if is_side_test and (is_total_clear & (metric.direction * total_change < 0)).any():
        p_values = 2 * contrast.p_value(metric.direction, total_change)
        beyond_total = np.where(loss + sign * total_change > margin, p_values, 1)
    least = _LEAST_RANKING_MARGIN * np.nan_to_num(scale.high - scale.low, posinf=0)
    columns = {
        "baseline": sides.theirs.value,
        "value": sides.ours.value,
        "difference": change,
        "ci_low": low,
        "ci_high": high,
        "_margin": margin,
        "p_value": p_value,
        "_p_tested": tested,
        "_role": role,
        "_direction": metric.direction,
        "_has_users_margin": metric.name in state.job.margin,
        "_has_too_few": contrast.has_too_few,
        "_is_identical": contrast.is_identical,
        "_loss": loss,
        "_size": np.where(np.isinf(loss), 1, loss / np.maximum(margin, least)),
        "_total": total,
        "_p_beyond_total": beyond_total,
    }
    return {name: np.broadcast_to(column, change.shape) for name, column in columns.items()}

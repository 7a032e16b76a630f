"""From each kind of counter to a metric's values in many slices at once. Tasks share these.

Each gives None if the state lacks the counter, and replicates if it has that counter's blocks.
"""

from __future__ import annotations

import numpy as np

from pymetrics._core import BLOCKS
from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.accumulate import swept_curves
from pymetrics._jobs.accumulate.curves import COARSE_REMEDY, CURVE
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._replicates.by_block import of_table
from pymetrics._replicates.of_counts import pays_for_finer_blocks
from pymetrics._replicates.of_sums import needs_bins
from pymetrics._results.calibration import Sums
from pymetrics._results.counts import Counts
from pymetrics._results.mean import Mean
from pymetrics._results.metrics import Metric
from pymetrics._results.text import counted
from pymetrics._stats.jackknife import Measurement, Replicates

THRESHOLD, CALIBRATION, LOSS = "threshold", swept_curves.CALIBRATION, "loss"
RATES, AREAS = ("precision", "recall", "f1"), ("roc_auc", "average_precision")


def blocks(name: str) -> str:
    """The name of the counter that has the same sums by jackknife block."""
    return f"{name} blocks"


def mean_name(metric: Metric) -> str:
    return f"mean {metric.name}"


def withheld_remedy(job: JobSpec) -> str:
    return COARSE_REMEDY if job.curves else "to get them, leave out curves=False (--no-curves)"


def has_hard_scores(state: JobState, model: str) -> bool:
    """Whether they are all 0 or 1, which alone adds nothing finite to the log loss."""
    if state.job.labels and model in state.job.predicted:
        return True
    if not state.rows or not (slices := Slices(state, model)).has(CALIBRATION):
        return False
    pooled = slices[CALIBRATION].result(0, slices[CALIBRATION].columns - 1)
    return not pooled._sums.finite_log_loss.any()


def why_infinite(slices: Slices, metric: Metric) -> str:
    """Which rows of one slice make it so."""
    if (job := slices.state.job).scores and CALIBRATION in metric.needs:
        weight = slices[CALIBRATION].result()._certain_and_wrong()
        rows = f"rows that weigh {weight:.6g}" if job.weight else counted(round(weight), "row")
        return f"it scored a positive exactly 0, or a negative exactly 1, in {rows}"
    if metric.name in ("log_loss", "normalized_entropy"):
        return "it gave some row's true class a probability of exactly 0"
    return "some row's own value is infinite"


def replicates_from(slices: Slices, name: str, metric: Metric) -> Replicates | None:
    if not slices.has(blocks(name)):
        return None
    is_costly = name == CURVE and not pays_for_finer_blocks(metric, slices.state.rows)
    selection = slices[blocks(name)] if is_costly else slices.finest(blocks(name))
    return Replicates(*selection.from_blocks(lambda sums: sums.replicates(metric), slices.by_rows))


def with_refined(slices: Slices, metric: Metric, replicates: Replicates) -> Replicates:
    """With the blocks that follow a refined curve. They are by slice, and perhaps by column."""
    if replicates.weights.shape[-1] != BLOCKS:  # the finer blocks are exact
        return replicates
    curves, others = slices[CURVE], replicates.leave_one_out
    for at in range(len(slices.keys)):
        for column, selection in curves.refined_blocks(at):
            refined = selection.from_blocks(lambda sums: sums.replicates(metric), slices.by_rows)
            others[(at, column)[: others.ndim - 1]] = refined[0][0]
    return replicates


def has_coarse_blocks(slices: Slices, column: int) -> bool:
    if not slices.has(blocks(CURVE)):
        return False
    selection = slices[blocks(CURVE)]
    selection = selection.of_column(column) if selection.columns > 1 else selection
    [by_area] = selection.from_each_slices_blocks(lambda sums: [*map(sums.is_coarse, AREAS)], False)
    return any(is_coarse[0] for is_coarse in by_area)


def threshold_table(slices: Slices) -> Floats:
    """By count, slice and threshold."""
    return slices.remember("table", lambda: slices[THRESHOLD].totals().swapaxes(0, 1))


def rates(slices: Slices, metric: Metric) -> Measurement:
    values = of_table(metric, threshold_table(slices))
    return Measurement(values, metric.scale, replicates_from(slices, THRESHOLD, metric))


def each_result(slices: Slices, metric: Metric, name: str) -> Measurement | None:
    if not slices.has(name):
        return None
    values = [metric.of(slices[name].result(at)) for at in range(len(slices.keys))]
    return Measurement(np.array(values, float), metric.scale, replicates_from(slices, name, metric))


def means(slices: Slices, metric: Metric) -> Measurement | None:
    if not slices.has(name := mean_name(metric)) or "ranking" in metric.needs:
        return each_result(slices, metric, name)
    values = metric.of(Mean._of(*slices[name].totals().T))  # of all slices at once
    return Measurement(values, metric.scale, replicates_from(slices, name, metric))


def calibration(slices: Slices, metric: Metric) -> Measurement | None:
    if needs_bins(metric) or not slices.has(CALIBRATION):
        return each_result(slices, metric, CALIBRATION)

    name = blocks(LOSS) if slices.has(blocks(LOSS)) else CALIBRATION  # they have the same totals
    values = metric.of(slices.remember("losses", lambda: Sums(*slices[name].totals().T)))
    return Measurement(values, metric.scale, replicates_from(slices, LOSS, metric))


def curve_values(slices: Slices, metric: Metric, name: str = CURVE) -> Floats:
    """By slice and column of scores: the value, its certain bounds, and whether it is withheld."""

    def of(counts: Counts, metric: Metric) -> tuple[float, float, float, bool]:
        may_be_coarse = bool(counts._remedy) or name != CURVE
        if metric.certain_bounds is None:
            value = np.nan if may_be_coarse else metric.of(counts)
            return value, value, value, may_be_coarse
        area = metric.certain_bounds(counts._steps())
        return *area, may_be_coarse and area.wider_than(metric.widest_gap)

    # Making a curve costs more than reading it, and all of them would fill the memory.
    known: dict[Metric, Floats] = slices.remember("curve values", dict)
    if metric not in known:
        wanted = [
            metric,
            *(other for other in slices.wanted if CURVE in other.needs and other != metric),
        ]
        selection = slices[name]
        table = np.zeros((len(wanted), len(slices.keys), selection.columns, 4))
        for other, values in zip(wanted, table, strict=True):
            values[..., :3] = selection.plain_areas(other.name) if other.name in AREAS else np.nan
        for at, column in np.argwhere(np.isnan(table).any(axis=(0, 3))).tolist():
            counts = selection.result(at, column)
            table[:, at, column] = [of(counts, other) for other in wanted]
        known.update(zip(wanted, table, strict=True))
    return known[metric]


def bounded(table: Floats, metric: Metric, replicates: Replicates | None) -> Measurement:
    """From what `curve_values` gives."""
    value, low, high, withheld = np.moveaxis(table, -1, 0)
    bounds = (low, high) if metric.certain_bounds else None
    value = np.where(withheld > 0, np.nan, value)
    return Measurement(value, metric.scale, replicates, bounds, withheld > 0)


def of_curve(slices: Slices, metric: Metric, name: str = CURVE) -> Measurement | None:
    """Of one score a row. The counter of another `name` only bounds it."""
    if not slices.has(name):
        return None
    replicates = replicates_from(slices, CURVE, metric)
    replicates = replicates and with_refined(slices, metric, replicates)
    return bounded(curve_values(slices, metric, name)[:, 0], metric, replicates)

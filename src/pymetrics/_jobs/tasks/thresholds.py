"""Tasks whose scores meet a threshold; choosing one, and reading the rates at any."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, cycle
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pymetrics._counters.blocks import BLOCK_POINTS
from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.plain import Template
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import plain
from pymetrics._inputs.faults import BadValueError
from pymetrics._jobs.accumulate.accumulator import counted_rows
from pymetrics._jobs.accumulate.curves import CURVE
from pymetrics._jobs.choice import Choice
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks import logits
from pymetrics._jobs.tasks.base import NEEDS_CURVES, Task, Templates
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.measuring import CALIBRATION, LOSS, THRESHOLD, blocks, rates
from pymetrics._replicates.by_block import Blocks, of_table
from pymetrics._replicates.of_sums import needs_bins
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.metrics import Metric, metric_named
from pymetrics._stats.jackknife import Measurement, Replicates

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk

BEST_COLUMNS = ("best_threshold", "best_precision", "best_recall", "best_flagged")
_NEEDS_COSTS = "it needs a rule such as cost:fn=200,fp=10 as choose (--choose)"
OF_PROBABILITIES = CALIBRATION, blocks(LOSS), blocks(CALIBRATION)  # the counters that need those

Remarks = list[tuple[str, Array]]  # each with the flags of the slices that it is about
Pick = Callable[[Counts, str], float]  # a threshold, from a curve and its name


class Thresholded(Task, ABC):
    """Each label is 0 or 1 and has a score. A multi-label job is a binary one by column."""

    default_thresholds = (0.5,)
    why_not_probabilities: ClassVar[str]

    @property
    def _cost(self) -> Sequence[str]:
        return ["cost"] if cost_metric(self.job) else []

    @property
    def deciding_metric(self) -> str:
        job = self.job
        if job.choose and not job.metrics:
            return Choice.of(job.choose).optimised
        return super().deciding_metric if job.curves or job.metrics else "f1"

    def why_impossible(self, model: str, metric: Metric) -> str | None:
        if metric.name == "cost" and not self._cost:
            return _NEEDS_COSTS
        is_of_curves = self.source(metric).counter in (CURVE, CALIBRATION)
        if is_of_curves and model in self.job.predicted:
            return "it needs a score for each label, as class_scores (--class-scores)"
        return NEEDS_CURVES if is_of_curves and not self.job.curves else None

    def why_no_sums(self, state: JobState, model: str, metric: Metric) -> str:
        is_of_probabilities = self.job.curves and CALIBRATION in metric.needs
        if is_of_probabilities and not self.has_sums(state, model, metric):
            return self.why_not_probabilities
        return super().why_no_sums(state, model, metric)

    def _all_thresholds(self) -> list[float]:
        by_label = (named.values() for named in self.job.label_thresholds.values())
        return [*chain(*self.job.thresholds.values(), *by_label)]

    def check_columns(self) -> None:
        super().check_columns()
        if self.job.from_logits:
            logits.refuse_logit_thresholds(self._all_thresholds())

    def _probabilities(
        self,
        chunk: Chunk,
        model: str,
        labels: Array,
        scores: Array,
        weights: Array | None,
        seen: Seen,
    ) -> Floats:
        names = cycle(self.job.columns_of(model))  # one column of lists has all the scores
        for truth, column, name in zip(*np.atleast_2d(labels.T, scores.T), names, strict=False):
            logits.note_form(seen, model, column, counted_rows(truth, weights))
            if self.job.curves or self.row_metrics(model):
                logits.refuse_saturated(chunk, name, truth, column, weights)
        return logits.sigmoid(scores)

    @np.errstate(all="ignore")
    def _passes(self, scores: Array, thresholds: Floats) -> Array:
        """As in the kernel, a float32 or float16 score meets its threshold as float32."""
        is_narrow = scores.dtype in (np.float16, np.float32)
        cuts = np.atleast_1d(thresholds.astype(np.float32) if is_narrow else thresholds)
        return np.asarray(scores >= cuts if self.job.inclusive else scores > cuts)

    @property
    def _ignored(self) -> int | None:
        return None if self.job.ignore_label is None else IGNORED

    def _by_label(self, template: CurveCounter | CalibrationCounter) -> Template[object]:
        return PerClass(template) if self.has_several_labels else template

    def _curve(self, points: int | None) -> CurveCounter:
        inclusive, ignored = self.job.inclusive, self._ignored
        return CurveCounter(max_points=points, inclusive=inclusive, ignore_label=ignored)

    def _details(self) -> Templates:
        """What a job with curves counts beside those: the calibration, and both by block."""
        job = self.job
        if not job.curves:
            return {}
        binned = self._by_label(CalibrationCounter(ignore_label=self._ignored))
        by_block = {
            CURVE: self._by_label(self._curve(job.max_points and BLOCK_POINTS)),
            LOSS: self._by_label(CalibrationCounter([0, 1], ignore_label=self._ignored)),
        }
        # Every bin in every block takes half a megabyte a slice, so only on request.
        chosen = map(self.metric, job.metrics or ())
        if any(CALIBRATION in metric.needs and needs_bins(metric) for metric in chosen):
            by_block[CALIBRATION] = binned
        return {CALIBRATION: binned} | self.with_blocks(by_block)

    def explain(self, fault: BadValueError, chunk: Chunk, model: str) -> ValueError:
        from pymetrics._jobs.tasks.labels import why_refused

        if fault.argument != "labels":
            return super().explain(fault, chunk, model)
        row, name = fault.index[0], self.label_columns[fault.index[1] if self.job.labels else 0]
        cause = why_refused(plain(chunk.categories[name][row].as_py()), self.job)
        return chunk.place.error(row, name, cause)

    @abstractmethod
    def with_chosen(self, curves: Mapping[str, Any], pick: Pick) -> JobSpec:
        """The job, with the thresholds that it lacks from these models' curves."""

    def has_unlike_scales(self, metric: Metric, ours: Slices, theirs: Slices) -> bool:
        """Without its curve, nothing tells that a side's scores are not probabilities."""
        return self.source(metric).by_position and any(
            one.state.job.from_logits
            and other.has(CURVE)
            and not other.has(CALIBRATION)
            # Version 0.1.0, which had only one label a row, counted no calibration.
            and (self.has_several_labels or not logits.is_of_probabilities(other[CURVE].result()))
            for one, other in ((ours, theirs), (theirs, ours))
        )


def job_to_choose_by(job: JobSpec) -> JobSpec:
    """It counts each model's curves on all rows, and little else."""
    job = replace(job, by=(), bins={}, find_slices=(), metrics=None, choose=None, choose_on=None)
    job = replace(job, examples=None, show=())
    points = job.max_points if job.curves else DEFAULT_POINTS
    return replace(job, intervals=False, unit=None, baseline=None, curves=True, max_points=points)


def threshold_meaning(task: Task) -> dict[str, object]:
    """The settings in which two jobs must agree for one to use the other's thresholds."""
    return task.meaning() | {"from_logits": task.job.from_logits, "inclusive": task.job.inclusive}


def finest(slices: Slices) -> str:
    """The name of the counter with the most thresholds."""
    return CURVE if slices.has(CURVE) else THRESHOLD


def cost_metric(job: JobSpec) -> Metric | None:
    """With the formula of the job's rule, if that has costs."""
    if not job.choose or not (choice := Choice.of(job.choose)).costs:
        return None
    record, bounds = metric_named("cost", "costs"), (0, max(choice.costs.values()))
    return replace(record, needs=(THRESHOLD,), formula=choice.cost, bounds=bounds, error_size=1)


def costs(slices: Slices, _: Metric) -> Measurement | None:
    if not (metric := cost_metric(slices.state.job)):
        return None
    return rates(slices, metric)._replace(scale=metric.scale._replace(span=metric.bounds[1]))


def best_columns(slices: Slices, min_precision: float, remarks: Remarks) -> dict[str, Floats]:
    """The point with the most recall at that precision, which is null where it is withheld."""
    job, name, goal = slices.state.job, finest(slices), Goal.of("recall", min_precision, None, None)
    withheld, is_open = np.zeros((2, len(slices.keys)), bool)
    if job.intervals:
        points = list(
            slices[blocks(name)].from_each_slices_blocks(
                lambda sums: sums.safest_point(goal, job.level), slices.by_rows
            )
        )
    else:
        points = []
        for at in range(len(slices.keys)):
            counts = slices[name].result(at)
            point, hidden = counts._best(goal)
            points.append(point)
            (withheld if counts._remedy else is_open)[at] = hidden is not None
    remedy = "exact curves, max_points=None (--exact)" if job.curves else "curves"
    doubt = "a threshold between the known ones could have more recall at that precision"
    remarks.append((f"{doubt}; to find it, keep {remedy}", is_open))
    by_slice = [
        (p.threshold, p.precision, p.recall, p.tp + p.fp) if p else [math.nan] * 4 for p in points
    ]
    return {
        name: np.ma.array(column, mask=withheld)
        for name, column in zip(BEST_COLUMNS, np.transpose(by_slice), strict=True)
    }


def _counts_at(counts: Counts, threshold: float) -> tuple[Sequence[float], bool]:
    try:
        return counts.at(threshold)[2:6], True
    except ValueError:
        return counts._table[:, np.abs(counts.thresholds - threshold).argmin()].tolist(), False


def rates_at(
    slices: Slices, threshold: float, metrics: Sequence[Metric]
) -> tuple[Floats, Array, list[Measurement]]:
    """The counts by slice, whether they are exact, and these metrics."""
    name = finest(slices)
    points = [_counts_at(slices[name].result(at), threshold) for at in range(len(slices.keys))]
    table = np.array([counts for counts, _ in points]).T.copy()
    is_exact = np.array([is_exact for _, is_exact in points])
    replicates: list[Replicates | None] = [None] * len(metrics)
    if slices.has(blocks(name)):

        def read(sums: Blocks) -> list[Array]:
            by_block, is_there = sums.near(threshold)
            each = (sums.of_counts(metric, by_block[:, :, None]) for metric in metrics)
            return [
                by_block.sum(axis=-1).T,
                is_there,
                *(a[:, 0] for fields in each for a in fields),
            ]

        of_blocks, is_there, *parts = slices.finest(blocks(name)).from_blocks(read, slices.by_rows)
        # The threshold was chosen among the blocks' points, which the curve itself may lack.
        table, is_exact = np.where(is_there & ~is_exact, of_blocks.T, table), is_exact | is_there
        size = len(Replicates._fields)
        replicates = [Replicates(*parts[at : at + size]) for at in range(0, len(parts), size)]
    paired = zip(metrics, replicates, strict=True)
    return table, is_exact, [Measurement(of_table(m, table), m.scale, r) for m, r in paired]

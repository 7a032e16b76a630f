"""The binary task."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pymetrics._counters.accumulator import Accumulator, Arguments, Counters, Rows
from pymetrics._counters.blocks import BLOCK_POINTS
from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.curves import CURVE, Curves
from pymetrics._counters.replicates import needs_bins
from pymetrics._counters.small_slices import SmallSlices, counted_rows
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.faults import BadValueError
from pymetrics._io.columns import SQL_RECIPES
from pymetrics._io.spelling import class_name, spells, words_in
from pymetrics._jobs.note import BEYOND_NOISE, CONFIDENCE, LABELS, REVERSED, Note
from pymetrics._jobs.spec import MAX_CLASSES, JobSpec
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks import label_checks, logits, measuring
from pymetrics._jobs.tasks.base import (
    NEEDS_CURVES,
    Decoded,
    Position,
    Remarks,
    ResultKind,
    Source,
    Task,
)
from pymetrics._jobs.tasks.binary import thresholds
from pymetrics._jobs.tasks.measuring import CALIBRATION, LOSS, THRESHOLD, blocks
from pymetrics._jobs.tasks.seen import Seen
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric
from pymetrics._results.text import counted
from pymetrics._stats import delong
from pymetrics._stats.jackknife import Measurement

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._results.counts import Counts

_RATES, _AREAS = ("precision", "recall", "f1"), ("roc_auc", "average_precision")
_LOSSES = ("log_loss", "brier", "calibration_ratio")
_ENOUGH_ROWS = 20  # fewer scores may all be high by chance
_FEW_LABELS = 8
_NOT_PROBABILITIES = (
    "a score lies outside [0, 1], or some rows were counted by version 0.1.0; for logits, pass "
    "from_logits=True (--from-logits)"
)


def _of_curve(slices: Slices, metric: Metric) -> Measurement:
    """Without curves, the thresholds still bound it."""
    found = measuring.of_curve(slices, metric, thresholds.finest(slices))
    assert found is not None
    return found


class Binary(Task):
    name, takes = "binary", "scores"
    options = (
        "scores", "from_logits", "thresholds", "inclusive", "positive_label", "ignore_label",
        "classes", "max_points", "choose", "find_slices",
    )  # fmt: skip
    sources: ClassVar[Mapping[str, Source]] = {
        "threshold": Source(measuring.rates, THRESHOLD, by_position=True),
        "curve": Source(_of_curve, CURVE),
        "calibration": Source(measuring.calibration, CALIBRATION),
        "scores": Source(),
        "costs": Source(thresholds.costs, THRESHOLD, by_position=True),
    }
    default_thresholds = (0.5,)
    key_columns = ("threshold",)
    searched_metric = "roc_auc"

    @property
    def default_metrics(self) -> Sequence[str]:
        losses = _LOSSES if self.job.curves else ()
        return *_RATES, *self._cost, *_AREAS, "fpr", "selection_rate", "base_rate", *losses

    @property
    def compared_metrics(self) -> Sequence[str]:
        return *_AREAS, "log_loss", "brier", *_RATES, "fpr", *self._cost

    @property
    def _cost(self) -> Sequence[str]:
        return ["cost"] if thresholds.cost_metric(self.job) else []

    @property
    def deciding_metric(self) -> str:
        job = self.job
        return super().deciding_metric if job.curves or job.metrics or job.choose else "f1"

    def why_impossible(self, model: str, metric: Metric) -> str | None:
        if metric.name == "cost" and not self._cost:
            return thresholds.NEEDS_COSTS
        is_of_curves = self.source(metric).counter in (CURVE, CALIBRATION)
        return NEEDS_CURVES if is_of_curves and not self.job.curves else None

    def why_no_sums(self, state: JobState, model: str, metric: Metric) -> str:
        if (
            self.job.curves
            and CALIBRATION in metric.needs
            and not self.has_sums(state, model, metric)
        ):
            return _NOT_PROBABILITIES
        return super().why_no_sums(state, model, metric)

    def why_infinite(self, slices: Slices, metric: Metric) -> str:
        if CALIBRATION not in metric.needs:
            return super().why_infinite(slices, metric)
        weight = slices[CALIBRATION].result()._certain_and_wrong()
        rows = f"rows that weigh {weight:.6g}" if self.job.weight else counted(round(weight), "row")
        return f"it scored a positive exactly 0, or a negative exactly 1, in {rows}"

    def check_settings(self) -> None:
        super().check_settings()
        job = self.job
        if job.positive_label is not None and job.positive_label == job.ignore_label:
            raise ValueError(f"positive_label and ignore_label are both {job.ignore_label!r}")
        if job.classes and not any(spells(name, job.positive_label) for name in job.classes):
            raise ValueError(
                "classes (--classes) is only for a job of predicted classes or class scores, or "
                "to list the labels of which one is the positive_label (--positive-label)"
            )

    def check_columns(self) -> None:
        super().check_columns()
        if self.job.from_logits:
            logits.refuse_logit_thresholds(t for own in self.job.thresholds.values() for t in own)

    @property
    def category_columns(self) -> Sequence[str]:
        return [self.job.label]

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        from pymetrics._io.arrays import numbers
        from pymetrics._jobs.tasks.binary import checks, labels

        job = self.job
        scores = {name: numbers(chunk.numbers[name], chunk.place, name) for name in job.models}
        coded = labels.read_labels(chunk, job)
        if checks.has_plain_labels(job):
            coded = labels.from_signs(coded, weights, chunk, job, seen)
        if job.from_logits:
            counted = counted_rows(coded, weights)
            for model, own in scores.items():
                logits.note_form(seen, model, own, counted)
                if job.curves or self.row_metrics(model):
                    logits.refuse_saturated(chunk, model, coded, own, weights)
            scores = {model: logits.sigmoid(own) for model, own in scores.items()}
        yield from ((model, coded, own) for model, own in scores.items())
        if not checks.has_plain_labels(job):
            checks.note_rows(seen, job, chunk, coded, weights, scores)

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        return super().derived(chunk, model, rows.without_ignored(IGNORED))

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        job, ignored = self.job, None if self.job.ignore_label is None else IGNORED
        counts = ThresholdCounter(
            job.thresholds[model], inclusive=job.inclusive, ignore_label=ignored
        )

        def curve(points: int | None) -> CurveCounter:
            return CurveCounter(max_points=points, inclusive=job.inclusive, ignore_label=ignored)

        found: dict[str, Accumulator] = {
            "counts": Counters({THRESHOLD: counts}, sliced, (), MAX_CLASSES)
        }
        details: dict[str, Any] = self.with_blocks({THRESHOLD: counts})
        if job.curves:
            found["curve"] = Curves(curve(job.max_points), sliced)
            binned = CalibrationCounter(ignore_label=ignored)
            by_block = {
                CURVE: curve(job.max_points and BLOCK_POINTS),
                LOSS: CalibrationCounter([0, 1], ignore_label=ignored),
            }
            # Every bin in every block takes half a megabyte a slice, so only on request.
            chosen = map(self.metric, job.metrics or ())
            if any("calibration" in metric.needs and needs_bins(metric) for metric in chosen):
                by_block[CALIBRATION] = binned
            details = {CALIBRATION: binned} | details | self.with_blocks(by_block)
        of_probabilities = CALIBRATION, blocks(LOSS), blocks(CALIBRATION)
        found["details"] = SmallSlices(
            Counters(details, sliced=True, optional=of_probabilities),
            weighted=job.weight is not None,
            blur=None if job.curves else (counts.thresholds, job.inclusive),
        )
        return found | super().accumulators(model, sliced)

    def explain(self, fault: BadValueError, chunk: Chunk, model: str) -> ValueError:
        from pymetrics._jobs.tasks.binary.labels import why_refused

        if fault.argument != "labels":
            return super().explain(fault, chunk, model)
        index, column = fault.index[0], self.job.label
        return chunk.place.error(
            index, column, why_refused(chunk.categories[column][index].as_py(), self.job)
        )

    def validate(self, state: JobState, seen: Seen) -> None:
        from pymetrics._jobs.tasks.binary import checks

        job = self.job
        super().validate(state, seen)
        if not checks.has_plain_labels(job):
            checks.check_labels(seen, job)
        elif seen["minus one"] and (seen["zero"] or "positive" not in self.class_support(state)):
            raise ValueError(min(seen["minus one"]))
        if job.positive_label is not None:
            state.labels = _few(seen["labels"])

    def doubts(self, state: JobState) -> Iterator[Note]:
        job = self.job
        if job.positive_label is not None and "positive" not in self.class_support(state):
            text = f"no row of {job.label!r} has the positive label {job.positive_label!r}"
            yield Note(LABELS, None, text)

    def merged_labels(self, ours: JobState, theirs: JobState) -> frozenset[str]:
        labels = _few(ours.labels | theirs.labels)
        if not self.job.classes and self.job.positive_label != label_checks.NONE:
            label_checks.refuse_new_none(ours.labels, theirs.labels, self.job.label)
        return labels

    def result(self, kind: ResultKind, slices: Slices) -> Any:
        if kind == "confusion":
            raise ValueError("this is a report of scores; ask for its counts()")
        if kind != "counts" and not self.job.curves:
            raise ValueError(f"this report has no {kind}s, since it was made with curves=False")
        if kind == "calibration" and not slices.has(CALIBRATION):
            raise ValueError(
                f"this report has no calibration of {slices.model!r}, since {_NOT_PROBABILITIES}"
            )
        return slices[THRESHOLD if kind == "counts" else kind].result()

    def positions(self, state: JobState, model: str) -> Sequence[Position]:
        return list(map(Position, self.job.thresholds[model]))

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        return dict(zip(COLUMNS, measuring.threshold_table(slices), strict=True))

    def with_chosen(self, state: JobState, pick: Callable[[Counts, str], float]) -> JobSpec:
        job, theirs = self.job, Binary(state.job)
        chosen = {
            m: (pick(theirs.result("curve", Slices(state, m)), repr(m[:60])),)
            for m in job.unthresholded
        }
        return replace(job, thresholds={**job.thresholds, **chosen})

    def check_min_precision(self) -> None:
        pass

    def best_columns(
        self, slices: Slices, min_precision: float, remarks: Remarks
    ) -> dict[str, Any]:
        return thresholds.best_columns(slices, min_precision, remarks)

    def model_notes(self, slices: Slices) -> Iterator[Note]:
        score = slices.model
        if sign := self._sign_of_reversal(slices):
            text = (
                f"for {score} on all rows, positives score lower than negatives, {sign}, so the "
                "score may belong to the other class. Give the positive class's score, or negate "
                f"its column: in its file, or for a single source with {SQL_RECIPES}"
            )
            yield Note(REVERSED, score, text, blocks=True)
        if slices.state.rows >= _ENOUGH_ROWS and slices.has(CALIBRATION):
            calibration = slices[CALIBRATION].result()
            is_low = calibration.edges[1:] <= 0.5
            if (
                min(self.job.thresholds[score]) <= 0.5
                and not calibration._sums.weight[is_low].any()
            ):
                text = (
                    f"no score of {score} is below 0.5. If it is the confidence in a predicted "
                    "class, give that class as predicted (--predicted); else set thresholds "
                    "(--thresholds) that suit it"
                )
                yield Note(CONFIDENCE, score, text)

    def _sign_of_reversal(self, slices: Slices) -> str | None:
        auc = measuring.curve_values(slices, self.metric("roc_auc"), thresholds.finest(slices))
        if not (highest := auc[0, 0, 2]) < 0.5:
            return None
        words, labels = f" {' '.join(words_in(slices.model))} ", slices.state.labels
        named = [
            label
            for label in sorted(labels or ("0", "1", "false", "true"))
            if f" {' '.join(words_in(label))} " in words
        ]
        if named and not any(spells(label, self._positive) for label in named):
            return f"and its name holds the label {named[0]!r}"
        tp, fp, _ = slices[thresholds.finest(slices)].result()._steps()
        sizes = tp[0], fp[0]
        if self.job.weight is not None:  # no more effective rows than if each step were one
            sizes = tuple(1 / np.sum((np.diff(counts) / counts[0]) ** 2) for counts in (tp, fp))
        is_clear = highest < 0.5 - BEYOND_NOISE * delong.null_error(*sizes)
        return "beyond noise" if is_clear else None

    @property
    def _positive(self) -> str:
        name = class_name(str(1 if self.job.positive_label is None else self.job.positive_label))
        return "1" if name == "true" else name

    def notes(self, state: JobState) -> Iterator[Note]:
        if len(state.labels) >= 3:
            text = (
                f"{self.job.label!r} has three or more labels, so this is "
                f"{self.job.positive_label!r} against the rest, and a score must be that of this "
                "class. For a model that predicts a class with its confidence, give the class as "
                "predicted (--predicted)"
            )
            yield Note("one against the rest", None, text)

    def class_support(self, state: JobState) -> dict[str, float]:
        tp, fp, fn, tn = measuring.threshold_table(Slices(state, self.job.models[0]))[
            :, 0, 0
        ].tolist()
        support = {"negative": fp + tn, "positive": tp + fn}
        return {name: weight for name, weight in support.items() if weight}

    def meaning(self) -> dict[str, object]:
        return super().meaning() | {"positive_label": self._positive}

    def has_unlike_scales(self, metric: Metric, ours: Slices, theirs: Slices) -> bool:
        """Without its curve, nothing tells that a side's scores are not probabilities."""
        return self.source(metric).by_position and any(
            one.state.job.from_logits
            and other.has(CURVE)
            and not other.has(CALIBRATION)
            and not logits.is_of_probabilities(other[CURVE].result())
            for one, other in ((ours, theirs), (theirs, ours))
        )


def _few(labels: Iterable[str]) -> frozenset[str]:
    """As many as the checks and notes need. Any sharding keeps the same ones."""
    return frozenset(sorted(labels, key=lambda own: (own != label_checks.NONE, own))[:_FEW_LABELS])

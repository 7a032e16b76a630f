"""The binary task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pymetrics._counters.counters import ThresholdCounter
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import IGNORED
from pymetrics._io.columns import SQL_RECIPES
from pymetrics._io.spelling import class_name, spells, words_in
from pymetrics._jobs.accumulate.accumulator import Accumulator, Arguments, Rows
from pymetrics._jobs.accumulate.curves import CURVE
from pymetrics._jobs.accumulate.rows_first import FEW_ROWS, Keeping, RowsFirst
from pymetrics._jobs.accumulate.swept_curves import SweptCurves
from pymetrics._jobs.examples import Mistakes, of_scores
from pymetrics._jobs.note import BEYOND_NOISE, CONFIDENCE, LABELS, REVERSED, Note
from pymetrics._jobs.spec import MAX_CLASSES, JobSpec
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks import label_checks, measuring
from pymetrics._jobs.tasks.base import Decoded
from pymetrics._jobs.tasks.facts import FewLabels, Seen, labels_in
from pymetrics._jobs.tasks.measuring import AREAS, CALIBRATION, RATES, THRESHOLD
from pymetrics._jobs.tasks.reporting import Position, ResultKind, Source
from pymetrics._jobs.tasks.thresholds import OF_PROBABILITIES, Pick, Thresholded, costs, finest
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric
from pymetrics._stats import delong
from pymetrics._stats.jackknife import Measurement

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._results.counts import Counts

_LOSSES = ("log_loss", "brier", "calibration_ratio")
_ENOUGH_ROWS = 20  # fewer scores may all be high by chance


def _of_curve(slices: Slices, metric: Metric) -> Measurement | None:
    """Without curves, the thresholds still bound it."""
    return measuring.of_curve(slices, metric, finest(slices))


class Binary(Thresholded):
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
        "costs": Source(costs, THRESHOLD, by_position=True),
    }
    key_columns = ("threshold",)
    searched_metric, facts_type = "roc_auc", FewLabels
    why_not_probabilities = (
        "a score lies outside [0, 1], or some rows were counted by version 0.1.0; for logits, pass "
        "from_logits=True (--from-logits)"
    )

    @property
    def default_metrics(self) -> Sequence[str]:
        losses = _LOSSES if self.job.curves else ()
        return *RATES, *self._cost, *AREAS, "fpr", "selection_rate", "base_rate", *losses

    @property
    def compared_metrics(self) -> Sequence[str]:
        return *AREAS, "log_loss", "brier", *RATES, "fpr", *self._cost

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

    @property
    def category_columns(self) -> Sequence[str]:
        return [self.job.label]

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        from pymetrics._io.arrays import numbers
        from pymetrics._jobs.tasks.binary import checks
        from pymetrics._jobs.tasks.labels import read_labels

        job = self.job
        scores = {name: numbers(chunk.numbers[name], chunk.place, name) for name in job.models}
        coded = read_labels(chunk, job.label, job)
        if checks.has_plain_labels(job):
            coded = checks.from_signs(coded, weights, chunk, job, seen)
        if job.from_logits:
            for model, logits in scores.items():
                scores[model] = self._probabilities(chunk, model, coded, logits, weights, seen)
        yield from ((model, coded, scores[model]) for model in scores)
        if not checks.has_plain_labels(job):
            checks.note_rows(seen, job, chunk, coded, weights, scores)

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        return super().derived(chunk, model, rows.without_ignored(IGNORED))

    def mistakes(self, chunk: Chunk, model: str, rows: Rows) -> Mistakes:
        """At the model's first threshold."""
        from pymetrics._jobs.slicing.origins import text_at

        (labels, scores), threshold = rows.arrays, self.job.thresholds[model][0]
        is_wrong = self._passes(scores, np.array(threshold)) != (labels == 1)

        def outcome(row: int) -> tuple[str | None, float]:
            return text_at(chunk.categories[self.job.label], row), float(scores[row])

        is_counted = True if self._ignored is None else labels != IGNORED
        return Mistakes(is_wrong, of_scores(labels, scores, threshold), outcome, is_counted)

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        job = self.job
        counts = ThresholdCounter(
            job.thresholds[model], inclusive=job.inclusive, ignore_label=self._ignored
        )
        by_name: dict[str, Accumulator] = {
            "counts": Accumulator({THRESHOLD: counts}, sliced, (), MAX_CLASSES)
        }
        details, weighted = self.with_blocks({THRESHOLD: counts}), job.weight is not None
        if job.curves:
            details |= self._details()
            details = {CALIBRATION: details[CALIBRATION]} | details  # saved states have it first
            curve = self._curve(job.max_points)
            by_name["details"] = SweptCurves(curve, details, sliced, OF_PROBABILITIES, weighted)
        else:
            keeping = Keeping(FEW_ROWS, weighted, (counts.thresholds, job.inclusive))
            by_name["details"] = RowsFirst(details, sliced, (), keeping)
        return by_name | super().accumulators(model, sliced)

    def validate(self, state: JobState, seen: Seen) -> None:
        from pymetrics._jobs.tasks.binary import checks

        job = self.job
        super().validate(state, seen)
        if not checks.has_plain_labels(job):
            checks.check_labels(seen, job)
        elif seen["minus one"] and (seen["zero"] or "positive" not in self.class_support(state)):
            raise ValueError(min(seen["minus one"]))
        state.facts = FewLabels(() if job.positive_label is None else seen["labels"])

    def doubts(self, state: JobState) -> Iterator[Note]:
        job = self.job
        if job.positive_label is not None and "positive" not in self.class_support(state):
            text = f"no row of {job.label!r} has the positive label {job.positive_label!r}"
            yield Note(LABELS, None, text)

    def check_merge(self, ours: JobState, theirs: JobState, force: bool) -> None:
        if not self.job.classes and self.job.positive_label != label_checks.NONE:
            label_checks.refuse_new_none(labels_in(ours), labels_in(theirs), self.job.label)

    def result(self, kind: ResultKind, slices: Slices) -> Any:
        if kind == "confusion":
            raise ValueError("this is a report of scores; ask for its counts()")
        if kind != "counts" and not self.job.curves:
            raise ValueError(f"this report has no {kind}s, since it was made with curves=False")
        if kind == "calibration" and not slices.has(CALIBRATION):
            why = self.why_not_probabilities
            raise ValueError(f"this report has no calibration of {slices.model!r}, since {why}")
        return slices[THRESHOLD if kind == "counts" else kind].result()

    def positions(self, state: JobState, model: str) -> Sequence[Position]:
        return list(map(Position, self.job.thresholds[model]))

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        return dict(zip(COLUMNS, measuring.threshold_table(slices), strict=True))

    def with_chosen(self, curves: Mapping[str, Counts], pick: Pick) -> JobSpec:
        chosen = {model: (pick(curve, repr(model[:60])),) for model, curve in curves.items()}
        return replace(self.job, thresholds={**self.job.thresholds, **chosen})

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
        auc = measuring.curve_values(slices, self.metric("roc_auc"), finest(slices))
        if not (highest := auc[0, 0, 2]) < 0.5:
            return None
        words, labels = f" {' '.join(words_in(slices.model))} ", labels_in(slices.state)
        named = [
            label
            for label in sorted(labels or ("0", "1", "false", "true"))
            if f" {' '.join(words_in(label))} " in words
        ]
        if named and not any(spells(label, self._positive) for label in named):
            return f"and its name holds the label {named[0]!r}"
        tp, fp, _ = slices[finest(slices)].result()._steps()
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
        if len(labels_in(state)) >= 3:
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

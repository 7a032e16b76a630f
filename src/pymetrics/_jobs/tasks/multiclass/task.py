"""The multi-class task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pymetrics._counters.blocks import BLOCK_POINTS
from pymetrics._counters.calibration import CalibrationCounter
from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._counters.counters import CurveCounter
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.wrapper import Results
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.batch import IGNORED
from pymetrics._inputs.categories import Categories
from pymetrics._jobs.accumulate.accumulator import Accumulator, Arguments, Column, Rows
from pymetrics._jobs.accumulate.curves import CURVE, Curves
from pymetrics._jobs.examples import Mistakes, surprise
from pymetrics._jobs.note import SPELLING, Note
from pymetrics._jobs.spec import MAX_CLASSES, MISSING_CLASS, too_many_classes
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks import label_checks, logits
from pymetrics._jobs.tasks.averages import AVERAGES
from pymetrics._jobs.tasks.base import NEEDS_CURVES, SKIP_MISSING, Decoded, Task, Templates
from pymetrics._jobs.tasks.facts import Labels, Seen, labels_in
from pymetrics._jobs.tasks.measuring import AREAS, RATES, each_result
from pymetrics._jobs.tasks.multiclass import checks, measuring
from pymetrics._jobs.tasks.multiclass.order import (
    CONFUSION,
    IGNORED_NAME,
    IGNORED_POSITION,
    class_order,
    confusions,
)
from pymetrics._jobs.tasks.reporting import Position, ResultKind, Source
from pymetrics._jobs.tasks.results import reversed_class_scores
from pymetrics._results.metrics import Metric
from pymetrics._runtime.caching import cached_property
from pymetrics._runtime.warnings import warn

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk
    from pymetrics._jobs.tasks.multiclass.classes import ClassReader
    from pymetrics._results.confusion import Class, Confusion
    from pymetrics._results.counts import Counts

_TOP_CLASS = "top class"  # the calibration of the highest probability
_OF_PROBABILITIES = {"class probabilities", _TOP_CLASS}
_NAME_THE_IDS = "list the classes, in the order of their ids, in classes (--classes)"


class Multiclass(Task):
    name, takes = "multiclass", "predicted classes or class scores"
    options = (
        "predicted", "class_scores", "from_logits", "classes", "ignore_label", "max_points",
        "find_slices", "abstain", "labels",
    )  # fmt: skip
    sources: ClassVar[Mapping[str, Source]] = {
        "class": Source(measuring.of_each_class, CONFUSION, by_position=True),
        "confusion": Source(measuring.of_confusion, CONFUSION),
        "abstentions": Source(measuring.of_confusion, CONFUSION),
        "curve": Source(measuring.of_each_curve, CURVE, by_position=True),
        "class scores": Source(),
        "class probabilities": Source(),
        "top class": Source(partial(each_result, name=_TOP_CLASS), _TOP_CLASS),
    }
    key_columns = ("class", "average")
    class_metrics, searched_metric = ("recall", "f1"), "accuracy"
    facts_type = Labels

    @property
    def default_metrics(self) -> Sequence[str]:
        return *RATES, "accuracy", *self._coverage, *(AREAS if self.job.class_scores else ())

    @property
    def compared_metrics(self) -> Sequence[str]:
        return "accuracy", *self._coverage, *RATES, *AREAS

    @property
    def _coverage(self) -> Sequence[str]:
        return () if self.job.abstain is None else ("coverage",)

    def why_impossible(self, model: str, metric: Metric) -> str | None:
        counter = self.source(metric).counter
        if model in self.job.predicted and counter != CONFUSION:
            return "it needs a score for each class (--class-scores)"
        if metric.name == measuring.OF_ORDERED_CLASSES and self.job.abstain is not None:
            return "an abstention (--abstain) has no place in the order of the classes"
        return NEEDS_CURVES if counter == CURVE and not self.job.curves else None

    def why_constant(self, state: JobState, model: str, metric: Metric) -> str | None:
        classes, (_, _, k) = len(class_order(state).names), metric.name.partition("@")
        return f"there are only {classes} classes" if k and int(k) >= classes else None

    def check_settings(self) -> None:
        super().check_settings()
        job = self.job
        if job.from_logits and not job.class_scores:
            raise ValueError("from_logits (--from-logits) is for scores, not predicted classes")
        if job.abstain is not None and not job.predicted:
            raise ValueError("abstain (--abstain) is for predicted classes (--predicted)")
        if job.abstain in (job.classes or ()):
            raise ValueError(
                f"abstain is {job.abstain!r}, so leave that out of classes (--classes)"
            )
        for name, columns in job.class_scores.items():
            if name in job.predicted:
                raise ValueError(f"two models are named {name!r}")
            if job.classes and len(columns) not in (1, len(job.classes)):
                raise ValueError(
                    f"class_scores has {len(columns)} columns for {name!r}, but classes has "
                    f"{len(job.classes)} names"
                )

    def check_columns(self) -> None:
        super().check_columns()
        job = self.job
        for model, columns in job.class_scores.items():
            checks.check_column_order(model, columns, job.classes)
        if job.labels and (job.predicted or job.ignore_label is not None):
            raise ValueError(
                "one-hot labels go with class_scores (--class-scores) alone, and have no label to "
                "ignore; else give one column of classes as label (--label)"
            )
        checks.check_label_columns(job, self.columns.predictions)

    @property
    def category_columns(self) -> Sequence[str]:
        is_one_list = len(self.job.labels) == 1
        return () if is_one_list else (*self.label_columns, *self.job.predicted)

    @property
    def skippable_columns(self) -> Sequence[str]:
        abstaining = self.job.predicted if self.job.abstain == MISSING_CLASS else ()
        return [name for name in super().skippable_columns if name not in abstaining]

    def if_missing(self, column: str | None) -> str:
        if column not in self.job.predicted or self.job.abstain is not None:
            return SKIP_MISSING
        return f"count it as a miss with abstain (--abstain null), or {SKIP_MISSING}"

    @property
    def _found_classes(self) -> Sequence[str]:
        """The models whose classes are found in the data."""
        return () if self.job.classes else self.job.predicted

    @cached_property
    def _reader(self) -> ClassReader:
        from pymetrics._jobs.tasks.multiclass.classes import ClassReader

        return ClassReader(self.job)

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        shard = chunk.place.origin
        for model in self.job.models:
            if model in self.job.class_scores:
                has_losses = bool(self.row_metrics(model))
                yield model, *self._reader.read_scores(chunk, model, weights, seen, has_losses)
                continue
            labels, predictions = self._reader.read_classes(chunk, model, weights)
            if model in self._found_classes:
                for column, classes in ((self.job.label, labels), (model, predictions)):
                    names = ["" if name == self.job.abstain else name for name in classes.values]
                    examples = label_checks.examples(shard, names)
                    if len(examples) > 1:  # some of the values may be those of no row
                        used = map(names.__getitem__, np.unique(classes.codes).tolist())
                        examples = label_checks.examples(shard, used)
                    seen.add(("examples", column), examples)
            yield model, labels, predictions

    def graded(self, labels: Column, predictions: Column) -> tuple[Array, Array]:
        if isinstance(labels, Categories) and isinstance(predictions, Categories):
            places = {name: place for place, name in enumerate(labels.values)}
            truth = labels.look_up([places[name] for name in labels.values], np.int32)
            guess = predictions.look_up([places.get(n, -1) for n in predictions.values], np.int32)
            is_ignored = truth == places.get(IGNORED_NAME, -1)
        else:
            truth, guess = np.asarray(labels), np.asarray(predictions).argmax(axis=1)
            is_ignored = truth == IGNORED_POSITION
        return is_ignored.view(np.int8) * np.int8(IGNORED), truth == guess

    def mistakes(self, chunk: Chunk, model: str, rows: Rows) -> Mistakes:
        (marks, is_right), names = self.graded(*rows[:2]), self.job.classes

        def name_at(column: Column, row: int) -> str:
            if isinstance(column, Categories):
                value = column.values[column.codes[row]]
            else:
                value = int(column[row] if column.ndim == 1 else column[row].argmax())
            return str(names[value] if names and not isinstance(value, str) else value)

        def outcome(row: int) -> tuple[str, str]:
            return name_at(rows.labels, row), name_at(rows.predictions, row)

        loss = ~is_right
        if not self.job.predicted:
            labels, scores = rows.arrays
            scores = scores.astype(np.float64)
            if (are_logits := logits.are_not_probabilities(scores)).any():
                scores[are_logits] = logits.softmax(scores[are_logits])
            loss = surprise(scores[np.arange(len(labels)), labels.clip(0, scores.shape[1] - 1)])
        return Mistakes(~is_right, loss, outcome, marks == 0)

    def _needs(self, model: str) -> set[str]:
        """Of the metrics that the job names."""
        names = () if model in self.job.predicted else self.job.metrics or ()
        return {need for name in names for need in self.metric(name).needs}

    def mean_counters(self, model: str) -> Templates:
        of_top = {_TOP_CLASS: CalibrationCounter()} if _TOP_CLASS in self._needs(model) else {}
        return super().mean_counters(model) | of_top

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        rows = rows.without_ignored(IGNORED_POSITION)
        (labels, scores), weights = rows.arrays, rows.weights
        if (needs := self._needs(model)) & _OF_PROBABILITIES:
            bad = logits.are_not_probabilities(scores)
            if (bad := bad if weights is None else bad & (weights != 0)).any():
                raise chunk.place.error(
                    int(bad.argmax()),
                    model[:60],
                    "these metrics need probabilities that add up to 1, each in [0, 1]; if the "
                    "class scores are logits, pass from_logits=True (--from-logits)",
                )
        arguments = super().derived(chunk, model, rows)
        if _TOP_CLASS in needs:
            is_right = scores.argmax(axis=1) == labels
            arguments[_TOP_CLASS] = is_right, scores.max(axis=1).clip(max=1), weights
        return arguments

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        job, is_predicted = self.job, model in self.job.predicted
        ignored = (
            None if job.ignore_label is None else IGNORED_NAME if is_predicted else IGNORED_POSITION
        )
        classes = job.classes if is_predicted else job.classes and len(job.classes)
        if is_predicted and job.classes and job.abstain is not None:
            classes = *job.classes, job.abstain
        counts: Templates = {CONFUSION: ConfusionCounter(classes, ignore_label=ignored)}
        by_name: dict[str, Accumulator] = {"counts": Accumulator(counts, sliced, (), MAX_CLASSES)}

        def curves(points: int | None) -> PerClass:
            return PerClass(CurveCounter(max_points=points, ignore_label=ignored))

        if job.curves and not is_predicted:
            by_name["curve"] = Curves(curves(job.max_points), sliced)
            counts[CURVE] = curves(job.max_points and BLOCK_POINTS)
        by_name["details"] = Accumulator(self.with_blocks(counts), sliced=True)
        return by_name | super().accumulators(model, sliced)

    def validate(self, state: JobState, seen: Seen) -> None:
        super().validate(state, seen)
        for column in (self.job.label, *self._found_classes):
            label_checks.refuse_ids_beside_names(seen["examples", column], column, _NAME_THE_IDS)
        met: set[str] = set()
        for model in self._found_classes:
            slices, names = Slices(state, model), class_order(state).names
            classes = slices[CONFUSION].result().classes
            if len(classes) > MAX_CLASSES:
                raise too_many_classes(model)
            met |= set(map(str, classes)) - {self.job.abstain}
            if label_checks.has_stray_none(met):
                is_label = label_checks.NONE in self.class_support(state)
                raise label_checks.stray_none_error(self.job.label if is_label else model)
            checks.check_spelled_alike(model, confusions(slices)[0], names)
        state.facts = Labels(met)

    def doubts(self, state: JobState) -> Iterator[Note]:
        for model in self._found_classes:
            [confusion], names = confusions(Slices(state, model)), class_order(state).names
            for text in checks.doubts_on_spelling(model, confusion, names):
                yield Note(SPELLING, None, text)

    def model_notes(self, slices: Slices) -> Iterator[Note]:
        return reversed_class_scores(self, slices)

    def check_restored(self, state: JobState) -> None:
        for slices in (Slices(state, model) for model in self.job.class_scores):
            if (
                state.rows
                and slices.has(CURVE)
                and (slices[CURVE].columns != len(slices[CONFUSION].result().classes))
            ):
                raise ValueError("its counters hold different classes")

    def check_merge(self, ours: JobState, theirs: JobState, force: bool) -> None:
        known, added = labels_in(ours), labels_in(theirs)
        if known and not added <= known:
            sides = label_checks.examples("one report", known)
            sides += label_checks.examples("the other", added)
            label_checks.refuse_ids_beside_names(sides, self.job.label, _NAME_THE_IDS)
            label_checks.refuse_new_none(known, added, self.job.label)
            if doubt := checks.look_alikes(known | added):
                warn(doubt)

    def result(self, kind: ResultKind, slices: Slices) -> Confusion | Mapping[Class, Counts]:
        if kind == "confusion":
            return confusions(slices)[0]
        if kind != "curve":
            raise ValueError("this is a report of classes; ask for its confusion()")
        if slices.model in self.job.predicted:
            raise ValueError(f"{slices.model!r} holds predicted classes, which have no curve")
        if not self.job.curves:
            raise ValueError("this report has no curves, since it was made with curves=False")
        order, curves = class_order(slices.state), slices[CURVE]
        columns = {order.classes[order.place(at)]: at for at in range(curves.columns)}
        return Results(columns, partial(curves.result, 0))

    def positions(self, state: JobState, model: str) -> Sequence[Position]:
        classes = [Position(class_name=name) for name in class_order(state).names]
        return classes + [Position(average=average) for average in AVERAGES]

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        return {"support": measuring.support(slices)}

    def class_weights(self, slices: Slices) -> Iterable[Floats]:
        return measuring.class_weights(slices)

    def class_support(self, state: JobState) -> dict[str, float]:
        [confusion] = confusions(Slices(state, self.job.models[0]))
        support = zip(class_order(state).names, confusion.support.tolist(), strict=True)
        return {name: weight for name, weight in support if weight}

    def has_unlike_scales(self, metric: Metric, ours: Slices, theirs: Slices) -> bool:
        """A softmax changes the order of each class's scores."""
        return CURVE in metric.needs and _has_probabilities(ours) != _has_probabilities(theirs)


def _has_probabilities(slices: Slices) -> bool:
    curves = (slices[CURVE].result(0, at) for at in range(slices[CURVE].columns))
    key = "has probabilities", slices.model
    return slices.state.remember(key, lambda: all(map(logits.is_of_probabilities, curves)))

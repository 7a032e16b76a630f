"""The multi-label task."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pymetrics._counters.counters import ThresholdCounter
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.wrapper import Results
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._inputs.faults import BadValueError
from pymetrics._io.columns import is_pattern, listing
from pymetrics._io.spelling import class_name
from pymetrics._jobs.accumulate.accumulator import Accumulator, Arguments, LabelCounters, Rows
from pymetrics._jobs.accumulate.curves import CURVE, LabelCurves
from pymetrics._jobs.examples import Mistakes, of_scores
from pymetrics._jobs.note import Note
from pymetrics._jobs.spec import MAX_CLASSES, JobSpec, too_many_classes
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._jobs.tasks import measuring as binary
from pymetrics._jobs.tasks.base import Decoded, Templates
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.measuring import AREAS, CALIBRATION, RATES, THRESHOLD
from pymetrics._jobs.tasks.multiclass.checks import check_label_columns
from pymetrics._jobs.tasks.multilabel import measuring
from pymetrics._jobs.tasks.multilabel.measuring import AVERAGES, of_each_label
from pymetrics._jobs.tasks.reporting import Position, ResultKind, Source
from pymetrics._jobs.tasks.results import reversed_class_scores
from pymetrics._jobs.tasks.thresholds import OF_PROBABILITIES, Pick, Thresholded, costs
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.counts import Counts
from pymetrics._runtime.caching import cached_property

if TYPE_CHECKING:
    from pymetrics._io.chunk import Chunk

_LOSSES = ("log_loss", "brier")
_NOT_ONE_HOT, _ENOUGH_ROWS = "not one-hot", 20  # fewer may each have one label by chance
_LARGEST = sys.float_info.max


def _source(measure: measuring.Measure, counter: str) -> Source:
    return Source(partial(of_each_label, measure), counter, by_position=True)


class Multilabel(Thresholded):
    name, takes = "multilabel", "several labels a row"
    options = (
        "class_scores", "predicted", "labels", "from_logits", "classes", "thresholds", "inclusive",
        "max_points", "choose",
    )  # fmt: skip
    sources: ClassVar[Mapping[str, Source]] = {
        "threshold": _source(binary.rates, THRESHOLD),
        "curve": _source(binary.of_curve, CURVE),
        "calibration": _source(binary.calibration, CALIBRATION),
        "costs": _source(costs, THRESHOLD),
    }
    key_columns = ("class", "average")
    essential_columns, class_noun, has_several_labels = ("threshold",), "label", True
    first_derived = "counts"
    why_not_probabilities = (
        "a score lies outside [0, 1]; for logits, pass from_logits=True (--from-logits)"
    )

    @property
    def default_metrics(self) -> Sequence[str]:
        return *RATES, *self._cost, *((*AREAS, *_LOSSES) if self.job.curves else ())

    @property
    def compared_metrics(self) -> Sequence[str]:
        return *((*AREAS, *_LOSSES) if self.job.curves else ()), *RATES[::-1], *self._cost

    # Settings

    @cached_property
    def _given_names(self) -> tuple[str, ...]:
        """Of the labels; none if only the length of a list tells how many there are."""
        job, (columns, *others) = self.job, map(self.job.columns_of, self.job.models)
        for names in (job.classes or (), job.labels, () if others else columns):
            if len(names) > 1:
                return tuple(map(class_name, names))
        return tuple(map(str, range(max(widths)))) if max(widths := self._widths) > 1 else ()

    @property
    def _widths(self) -> list[int]:
        return [
            len(names) for names in (self.job.labels, *map(self.job.columns_of, self.job.models))
        ]

    def check_settings(self) -> None:
        super().check_settings()
        job, names = self.job, self._given_names
        if job.predicted and (job.class_scores or job.from_logits or job.choose):
            raise ValueError(
                "predicted labels (--predicted) have no scores, so they go with neither "
                "class_scores (--class-scores), from_logits (--from-logits) nor choose (--choose)"
            )
        if any("," in model or is_pattern(model) for model in job.predicted):
            raise ValueError(
                "predicted labels (--predicted) are one column of lists; give a column of 0 and 1 "
                "for each label as class_scores (--class-scores)"
            )
        if job.predicted and (set(self._all_thresholds()) != {*self.default_thresholds}):
            raise ValueError("predicted labels (--predicted) take no thresholds (--thresholds)")
        if len(set(names)) < len(names):
            raise ValueError("two labels have one name; name them with classes (--classes)")
        for what, width in zip(["label", *map(repr, job.models)], self._widths, strict=True):
            if width not in (1, len(names)):
                raise ValueError(f"{what} has {width} columns, but there are {len(names)} labels")
        if not all(map(math.isfinite, self._all_thresholds())):
            raise ValueError("the thresholds of a multi-label job must be finite")

    def check_columns(self) -> None:
        check_label_columns(self.job, self.columns.predictions)
        super().check_columns()

    def _thresholds(self, model: str, names: Sequence[str]) -> list[float]:
        by_label, [common] = self.job.label_thresholds.get(model, {}), self.job.thresholds[model]
        if names and (unknown := sorted(by_label.keys() - {*names})):
            raise ValueError(
                f"thresholds names {unknown[0]!r}, but the labels are {listing(names)}, and the "
                f"models {listing(self.job.models)}"
            )
        return [by_label.get(name, common) for name in names]

    def _names(self, width: int) -> Sequence[str]:
        return self._given_names or list(map(str, range(width)))

    def _names_in(self, state: JobState) -> Sequence[str]:
        columns = Slices(state, self.job.models[0])[THRESHOLD].columns
        return self._names(columns - 1) if columns else ()

    # Counting

    @property
    def category_columns(self) -> Sequence[str]:
        return self.job.labels if len(self.job.labels) > 1 else ()

    @property
    def values_never_missing(self) -> Sequence[str]:
        return self._given_names if len(self.job.labels) == 1 else ()

    @cached_property
    def _met(self) -> dict[str, int]:
        return {}

    def decode(self, chunk: Chunk, weights: Array | None, seen: Seen) -> Iterator[Decoded]:
        from pymetrics._jobs.tasks.multilabel import labels as reader

        job, labels, counted = self.job, None, reader.has_weight(chunk, weights)
        if job.predicted:
            names = self._given_names or self._names(
                self._met.setdefault("width", reader.width_of(chunk, job.label))
            )
            labels = self._labels(chunk, names, counted, seen)
            for model in job.predicted:
                yield model, labels, reader.read_lists(chunk, model, names, counted, seen)
        for model, columns in job.class_scores.items():
            width = len(self._given_names) or self._met.get("width")
            scores = reader.read_scores(chunk, columns, width)
            if (width := self._met.setdefault("width", scores.shape[1])) != scores.shape[1]:
                reader.read_scores(chunk, columns, width)  # refuses: another thread came first
            if width > MAX_CLASSES:
                raise too_many_classes(model)
            if labels is None:
                labels = self._labels(chunk, self._names(width), counted, seen)
            self._refuse_infinite(chunk, model, scores, counted)
            if job.from_logits:
                scores = self._probabilities(chunk, model, labels, scores, weights, seen)
            yield model, labels, scores

    def _labels(self, chunk: Chunk, names: Sequence[str], counted: Array, seen: Seen) -> Array:
        from pymetrics._jobs.tasks.multilabel.labels import read_flags

        labels = read_flags(chunk, self.job, names, counted, seen)
        if not (self.job.is_task_named or seen[_NOT_ONE_HOT]):
            seen.add(_NOT_ONE_HOT, np.flatnonzero((labels.sum(axis=1) != 1) & counted)[:1].tolist())
        return labels

    def _refuse_infinite(self, chunk: Chunk, model: str, scores: Array, counted: Array) -> None:
        """The first counter gets only whether each score passes its threshold."""
        if scores.dtype.kind != "f" or (is_finite := np.isfinite(scores)).all():
            return
        if len(bad := np.argwhere(~is_finite & counted[:, None])):
            index = tuple(bad[0].tolist())
            fault = BadValueError("scores", index, scores[index], "must be finite")
            raise self.explain(fault, chunk, model)

    def derived(self, chunk: Chunk, model: str, rows: Rows) -> dict[str, Arguments]:
        from pymetrics._jobs.tasks.multilabel.labels import are_narrow

        labels, scores = rows.arrays
        thresholds = np.array(self._thresholds(model, self._names(scores.shape[1])))
        if not self.job.from_logits:
            with np.errstate(all="ignore"):
                were_widened = are_narrow(chunk, self.job.columns_of(model))
                thresholds = np.where(were_widened, thresholds.astype("f4"), thresholds)
        return {THRESHOLD: (labels, self._passes(scores, thresholds), rows.weights)}

    def mistakes(self, chunk: Chunk, model: str, rows: Rows) -> Mistakes:
        (labels, scores), passes = rows.arrays, self.derived(chunk, model, rows)[THRESHOLD][1]
        names = self._names(scores.shape[1])

        def outcome(row: int) -> tuple[str, str]:
            return ", ".join(compress(names, labels[row])), ", ".join(compress(names, passes[row]))

        errors = np.count_nonzero(passes != labels, axis=1)
        losses = of_scores(labels, scores, np.array(self._thresholds(model, names)))
        return Mistakes(errors, np.ascontiguousarray(losses).sum(axis=1), outcome)

    def accumulators(self, model: str, sliced: bool) -> dict[str, Accumulator]:
        passes: Templates = {THRESHOLD: PerClass(ThresholdCounter([0.5]))}
        by_name: dict[str, Accumulator] = {"counts": LabelCounters(passes, sliced, (), MAX_CLASSES)}
        if self.job.curves:
            by_name["curve"] = LabelCurves(PerClass(self._curve(self.job.max_points)), sliced)
        details = self.with_blocks(passes) | self._details()
        return by_name | {"details": LabelCounters(details, sliced, OF_PROBABILITIES)}

    def validate(self, state: JobState, seen: Seen) -> None:
        from pymetrics._jobs.tasks.multilabel.labels import check_lists

        for column in (self.job.label, *self.job.predicted):
            check_lists(seen, column)
        if not (self.job.is_task_named or seen[_NOT_ONE_HOT] or state.rows < _ENOUGH_ROWS):
            raise ValueError(
                f"each of the {state.rows:,} rows has exactly one label. If these are one-hot "
                'classes, pass task="multiclass" (--task multiclass); if a row could have several '
                'labels or none, pass task="multilabel" (--task multilabel)'
            )
        super().validate(state, seen)

    def model_notes(self, slices: Slices) -> Iterator[Note]:
        return reversed_class_scores(self, slices)

    def check_restored(self, state: JobState) -> None:
        names = self._names_in(state)
        for (model, slicing, _), counters in state.accumulators.items() if state.rows else ():
            self._thresholds(model, names)
            if any(counters.select(n, None).columns != len(names) + 1 for n in counters.names):
                raise ValueError(f"its counters by {slicing} hold different labels")

    # Results

    def result(self, kind: ResultKind, slices: Slices) -> Any:
        if kind == "confusion":
            return super().result(kind, slices)
        if not slices.has(name := THRESHOLD if kind == "counts" else kind):
            metric = self.metric("roc_auc" if kind == "curve" else "ece")
            why = self.why_no_sums(slices.state, slices.model, metric)
            raise ValueError(f"this report has no {name} of {slices.model!r}; {why}")
        places = {label: at for at, label in enumerate(self._names_in(slices.state))}
        by_label = Results(places, partial(slices[name].result, 0))
        if kind != "counts":
            return by_label
        thresholds = self._thresholds(slices.model, [*places])
        return {
            label: Counts([threshold], sums.tp, sums.fp, sums.fn, sums.tn, self.job.inclusive)
            for (label, sums), threshold in zip(by_label.items(), thresholds, strict=True)
        }

    def positions(self, state: JobState, model: str) -> Sequence[Position]:
        """An average has the threshold that all labels share, if there is one."""
        shared = None if model in self.job.label_thresholds else self.job.thresholds[model][0]
        labels = [Position(class_name=name) for name in self._names_in(state)]
        return labels + [Position(shared, average=average) for average in AVERAGES]

    def count_columns(self, slices: Slices) -> dict[str, Floats]:
        table = measuring.count_table(slices)
        labels = table.shape[2] - 1
        table = table[..., [*range(labels), *[labels] * len(AVERAGES)]]
        tp, _, fn, _ = table
        thresholds = [
            *self._thresholds(slices.model, self._names_in(slices.state)),
            *[0] * len(AVERAGES),
        ]
        places = np.broadcast_to(np.arange(table.shape[2]), tp.shape)
        is_mean = (places == labels) | (places == labels + 1)
        return {
            "threshold": np.ma.array(np.broadcast_to(thresholds, tp.shape), mask=places >= labels),
            "support": tp + fn,
            **{
                name: np.ma.array(counts, mask=is_mean)
                for name, counts in zip(COLUMNS, table, strict=True)
            },
        }

    def with_chosen(self, curves: Mapping[str, Mapping[str, Counts]], pick: Pick) -> JobSpec:
        chosen = dict(self.job.label_thresholds)
        for model, by_label in curves.items():
            given = dict(chosen.get(model, {}))
            lacking = (name for name in by_label if name not in given)
            picked = {n: pick(by_label[n], f"{n[:60]!r} in {model[:60]!r}") for n in lacking}
            # A saved state has no room for an infinity, and no finite score lies beyond this.
            chosen[model] = {n: min(max(t, -_LARGEST), _LARGEST) for n, t in picked.items()} | given
        return replace(self.job, label_thresholds=chosen)

    def class_weights(self, slices: Slices) -> Iterable[Floats]:
        return np.asarray(measuring.class_weights(slices)[1])

    def class_support(self, state: JobState) -> dict[str, float]:
        tp, _, fn, _ = measuring.count_table(Slices(state, self.job.models[0]))[:, 0, :-1]
        support = zip(self._names_in(state), (tp + fn).tolist(), strict=True)
        return {name: weight for name, weight in support if weight}

    def meaning(self) -> dict[str, object]:
        return super().meaning() | {"labels": sorted(self._given_names)}

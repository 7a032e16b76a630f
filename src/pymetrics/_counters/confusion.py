"""The counter of predicted classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.pairs import MAX_CLASSES, PairCore, SeenClasses
from pymetrics._counters.plain import UNGROUPED, Counter, Grouping
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.streaming import Settings
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, Indices, in_place
from pymetrics._inputs.categories import plain
from pymetrics._inputs.faults import BadValueError
from pymetrics._inputs.options import Label
from pymetrics._inputs.predictions import BatchPart, Pairing, PredictedBatch, read_predictions
from pymetrics._results.confusion import Class, Confusion

# Past every id, for classes that Python has translated.
_REFUSED_ID, _IGNORED_ID = 2**31 - 1, 2**31


@lru_cache(maxsize=64)
def _rules_for_ids(mode: str, ignore: object) -> _core.Rules:
    return _core.Rules("true class", mode, None, ignore)


def _checked_classes(classes: Any) -> int | tuple[Class, ...] | None:
    if classes is None:
        return None
    if isinstance(classes, str | bytes | set | frozenset | dict) or not np.iterable(classes):
        return options.whole_number(classes, "classes", 1, MAX_CLASSES)
    names = tuple(map(plain, classes.tolist() if hasattr(classes, "tolist") else classes))
    if set(map(type, names)) not in ({int}, {bool}, {str}):
        raise TypeError(
            "classes must be their number, or all integers, all booleans or all strings"
        )
    if len(set(names)) < len(names):
        raise ValueError("classes must name each class once")
    options.whole_number(len(names), "the number of classes", 1, MAX_CLASSES)
    return len(names) if type(names[0]) is int and names == tuple(range(len(names))) else names


class ConfusionCounter(Counter[Confusion, PairCore]):
    """Streaming weights by true and predicted class, in memory that follows the pairs that occur.

    `classes` is their number, or their names in the order of the score columns. With `None` they
    are found in the data, and sorted. Predictions are classes in the labels' shape, or scores with
    a `class_axis` besides, which may be left out for (rows, classes). The highest score wins, and
    the lowest class among equals. Rows with `ignore_label` or weight 0 are skipped.

    >>> counter = ConfusionCounter(["cat", "dog"])
    >>> counter.update(["cat", "dog", "dog"], [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]])
    >>> counter.counts().matrix
    array([[1., 0.],
           [1., 1.]])
    """

    _kind = "ConfusionCounter"
    _sources = ("class", "confusion")

    def __init__(
        self,
        classes: int | Iterable[Class] | Data | None = None,
        *,
        class_axis: int | None = None,
        ignore_label: Label | None = None,
    ) -> None:
        self._classes = _checked_classes(classes)
        self._class_axis = (
            None if class_axis is None else options.whole_number(class_axis, "class_axis")
        )
        self._ignore = options.label(ignore_label, "ignore_label")
        if isinstance(self._ignore, float):
            raise ValueError(f"ignore_label must be a whole number or text, but is {ignore_label}")
        names = self._classes if isinstance(self._classes, tuple) else ()
        self._ids: dict[Class | None, int] = {name: place for place, name in enumerate(names)}
        self._given: Sequence[Class] | None = (
            range(self._classes) if isinstance(self._classes, int) else self._classes
        )
        self._pairing = None
        if self._numbers_are_places() and not isinstance(self._ignore, str):
            self._pairing = Pairing(None if self._given is None else len(self._given), self._ignore)
        super().__init__()

    @property
    def classes(self) -> int | tuple[Class, ...] | None:
        """As given. Those that were found are in `counts().classes`."""
        return self._classes

    @property
    def class_axis(self) -> int | None:
        return self._class_axis

    @property
    def ignore_label(self) -> Label | None:
        return self._ignore

    def _settings(self) -> Settings:
        return {
            "classes": self._classes,
            "class_axis": self._class_axis,
            "ignore_label": self._ignore,
        }

    def _new_core(self, groups: int) -> PairCore:
        return PairCore(groups)

    def update(self, labels: Data, predictions: Data, weights: Data | None = None) -> None:
        """Count a batch. If it is refused or interrupted, the counter stays as it was."""
        if weights is not None or not self._try_usual(in_place(labels), in_place(predictions)):
            self._add(self._read_batch(labels, predictions, weights, self._pairing))

    def _try_usual(self, true: Array | None, predicted: Array | None) -> bool:
        """Count a vector of given classes' ids, beside another or a row of scores for each.

        For a small batch, the general way costs several times as much as the counting. This returns
        False, with nothing counted, for any other batch or a bad one.
        """
        classes, ignore = self._classes, self._ignore
        if type(classes) is not int or type(ignore) is str:
            return False
        if true is None or predicted is None or true.ndim != 1:
            return False
        shape = predicted.shape
        if shape == (len(true), classes) and classes > 1 and self._class_axis in (None, 1, -1):
            true, mode = true[:, None], "argmax"
        elif shape == true.shape:
            mode = "class id"
        else:
            return False
        rules = _rules_for_ids(mode, ignore)
        try:
            with self._lock:
                self._core.pairs.update(
                    true, predicted, None, rules, classes, None, None, None, (), ()
                )
        except _core.BadValue:
            return False
        return True

    def _read_batch(
        self, labels: Any, predictions: Data, weights: Data | None, pairing: Pairing | None = None
    ) -> PredictedBatch:
        batch = read_predictions(labels, predictions, weights, self._class_axis, pairing)
        shape, axis = tuple(labels.shape) if batch.repeats else batch.row_shape, self._class_axis
        if axis is not None and not batch.columns and len(shape) > max(1, axis, -axis - 1):
            could_be_classes = self._given is None or shape[axis] == len(self._given)
            if shape[axis] > 1 and could_be_classes:
                raise ValueError(
                    f"labels of shape {shape} has a class axis too; give one class for each row, "
                    f"such as labels.argmax({axis}), or leave class_axis out to count each item"
                )
        return batch

    def _seen_in(self, batch: PredictedBatch) -> SeenClasses:
        """Also checks that the batch's classes are of a kind that this counter can take."""
        sides = [batch.labels] if batch.columns else [batch.labels, batch.predictions]
        texts = [side.texts is not None for side in sides]
        if self._ignore is not None and isinstance(self._ignore, str) != texts[0]:
            raise TypeError(
                f"ignore_label is {self._ignore!r}, but the labels are "
                + ("text" if texts[0] else "numbers")
            )
        if self._given is not None:
            if any(texts) and not isinstance(self._given[0], str):
                raise TypeError(
                    "the classes are numbers, but the batch holds text; give their names as classes"
                )
            if batch.columns not in (0, len(self._given)):
                raise ValueError(
                    f"this counter has {len(self._given)} classes, "
                    f"but predictions has {batch.columns}"
                )
            return SeenClasses()
        if batch.columns and texts[0]:
            raise TypeError(
                "labels are text, so classes must name them in the order of the score columns"
            )
        if any(texts) != all(texts):
            raise TypeError("labels and predictions must both be numbers or both be text")
        options.whole_number(batch.columns, "the number of score columns", 0, MAX_CLASSES)
        booleans = not batch.columns and all(side.array.dtype == bool for side in sides)
        return SeenClasses(
            "text" if texts[0] else "booleans" if booleans else "numbers", batch.columns
        )

    def _count(self, core: PairCore, batch: PredictedBatch, by: Grouping = UNGROUPED) -> None:
        if not batch.size:
            return None
        weights = batch.weights and batch.weights.array
        mode = "argmax" if batch.holds_scores else "class id"
        fixed = batch.columns if self._given is None else len(self._given)  # 0: they are found
        limit = fixed or MAX_CLASSES

        def count(
            labels: Array,
            predictions: Array,
            ignore: object,
            id_limit: int,
            coded: tuple[Sequence[int], Sequence[int]] = ((), ()),
        ) -> None:
            rules = _rules_for_ids(mode, ignore)
            rules = rules.repeated() if batch.repeats else rules
            try:
                core.pairs.update(labels, predictions, weights, rules, id_limit, *by, *coded)
            except _core.BadValue as bad:
                raise batch.explain(
                    bad.args[0], bad.args[1], lambda side, value: self._need(side, value, fixed)
                ) from None

        def count_translated(id_of: Callable[[Class | None], int], id_limit: int) -> None:
            def label_id(name: Class | None) -> int:
                return _IGNORED_ID if name is not None and name == self._ignore else id_of(name)

            labels, predicted = batch.labels, batch.predictions
            if labels.texts is not None and (batch.columns or predicted.texts is not None):
                ids = list(map(label_id, labels.texts)), list(map(id_of, predicted.texts or ()))
                if _REFUSED_ID not in (*ids[0], *ids[1]) and ids[0].count(_IGNORED_ID) <= 1:
                    ignored = ids[0].index(_IGNORED_ID) if _IGNORED_ID in ids[0] else None
                    codes = max(batch.columns, *map(len, ids))
                    return count(labels.array, predicted.array, ignored, codes, ids)
            predictions = (
                batch.predictions.array if batch.columns else batch.predictions.translated(id_of)
            )
            return count(batch.labels.translated(label_id), predictions, _IGNORED_ID, id_limit)

        def found_id(name: Class | None) -> int:
            class_id = None if name is None else core.id_of(name)
            return _REFUSED_ID if class_id is None else class_id

        with core.adding(self._seen_in(batch)):
            has_text = batch.labels.texts is not None or batch.predictions.texts is not None
            if self._ids and (has_text or not self._numbers_are_places()):
                return count_translated(self._given_id, limit)
            if not has_text:
                try:
                    return count(batch.labels.array, batch.predictions.array, self._ignore, limit)
                except BadValueError as error:
                    if fixed or error.argument == "weights":
                        raise
            return count_translated(found_id, _REFUSED_ID)

    def _numbers_are_places(self) -> bool:
        return not self._ids or isinstance(next(iter(self._ids)), str)

    def _given_id(self, name: Class | None) -> int:
        if isinstance(name, int) and self._numbers_are_places():
            return name if 0 <= name < len(self._ids) else _REFUSED_ID
        return self._ids.get(name, _REFUSED_ID)

    def _need(self, side: BatchPart, value: object, fixed: int) -> str:
        if self._ids and (side.texts is not None or not self._numbers_are_places()):
            listing = ", ".join(map(repr, islice(self._ids, 6)))
            if fixed > 6:
                listing += ", ..."
            return f"must be among the classes ({listing})"
        if fixed:
            return f"must be whole numbers from 0 to {fixed - 1}"
        if isinstance(value, float) and not (value % 1 == 0 and abs(value) <= 2**53):
            return "must be classes, which are whole numbers or text"
        return f"may have at most {MAX_CLASSES:,} classes"

    def _read(self, core: PairCore, group: int) -> Confusion:
        ids, among_ids, weights, sums = core.pairs.matrix(group)
        classes, places = self._classes_and_places(core, ids)
        table = np.zeros((5, len(classes)))
        table.T[places] = sums.reshape(-1, 5)
        both = places.take(among_ids)
        pairs = both[: len(weights)], both[len(weights) :], weights
        if core.names:
            order = np.lexsort((pairs[1], pairs[0]))
            pairs = pairs[0][order], pairs[1][order], weights[order]
        return Confusion._of(classes, table, pairs)

    def _classes_and_places(
        self, core: PairCore, ids: NDArray[np.uint32]
    ) -> tuple[Sequence[Class], NDArray[np.intp]]:
        if self._given is not None:
            return self._given, ids.astype(np.intp)
        if (ids < core.seen.columns).all():
            return range(core.seen.columns), ids.astype(np.intp)
        names = list(map(core.name_of, ids.tolist()))
        classes = sorted({*names, *range(core.seen.columns)})
        place_of = dict(zip(classes, range(len(classes)), strict=True))
        return classes, np.fromiter(map(place_of.__getitem__, names), np.intp, len(names))

    def _require_alike(self, core: PairCore, other: PairCore) -> None:
        core.seen.joined(other.seen)

    def _saved_core(self, kind: str, core: PairCore, groups: Indices) -> Saved:
        return core.saved(kind, groups)

    def _restore_core(self, core: PairCore, saved: Saved) -> None:
        core.restore(saved, None if self._given is None else len(self._given))

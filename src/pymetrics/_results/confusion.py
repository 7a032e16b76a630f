"""`Confusion`: weights by true and predicted class, and every metric that follows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._results.metrics import metric_named
from pymetrics._results.plot import plot_matrix
from pymetrics._results.rates import mean_of_defined, ratio
from pymetrics._results.text import aligned, counted, metric_text, weight_text
from pymetrics._runtime.escaping import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_MATRIX_CLASSES = 20_000
_MOST_SHOWN = 50
_SHOWN_RATES = ("precision", "recall", "f1", "iou")

Class = int | bool | str
Pairs = tuple[NDArray[np.intp], NDArray[np.intp], Floats]  # true places, predicted places, weights
_State = tuple[Sequence[Class], Floats, Pairs]


def zero_matrix(size: int, dtype: DTypeLike = np.float64) -> Array:
    if size > MAX_MATRIX_CLASSES:
        raise ValueError(
            f"a matrix may have at most {MAX_MATRIX_CLASSES:,} classes, but there are "
            f"{size:,}; the rates and to_dict() need none"
        )
    return np.zeros((size, size), dtype)


class Confusion:
    """Weights by true and predicted class. Immutable; an undefined metric is NaN.

    The rates take an `average`: None for each class's own, `"macro"`, `"weighted"` (by support) or
    `"micro"`. An average leaves out classes that are neither a label nor a prediction, and counts
    an undefined rate of any other as 0.

    >>> import pymetrics as pm
    >>> counter = pm.ConfusionCounter()
    >>> counter.update(["cat", "cat", "dog", "fox"], ["cat", "dog", "dog", "dog"])
    >>> counter.counts().recall(), counter.counts().recall("macro")
    (array([0.5, 1. , 0. ]), 0.5)
    """

    __slots__ = ("_classes", "_pairs", "_table")
    _classes: Sequence[Class]
    # tp, fp, fn, tp + fn and tp + fp, each rounded once. In a `_stack`, more axes come before the
    # last, which is that of the classes.
    _table: Floats
    _pairs: Pairs

    def __init__(self) -> None:
        raise TypeError("a Confusion comes from ConfusionCounter.counts()")

    @classmethod
    def _of(cls, classes: Sequence[Class], table: Floats, pairs: Pairs) -> Confusion:
        confusion = cls.__new__(cls)
        confusion.__setstate__((classes, table, pairs))
        return confusion

    @staticmethod
    def _stack(classes: Sequence[Class], table: Floats) -> Confusion:
        """Many at once. It gives only each class's metrics, their averages and the accuracy."""
        none = np.zeros(0, np.intp)
        return Confusion._of(classes, np.ascontiguousarray(table), (none, none, np.zeros(0)))

    def __getstate__(self) -> _State:
        return self._classes, self._table, self._pairs

    def __setstate__(self, state: _State) -> None:
        self._classes, self._table, self._pairs = state
        self._table.setflags(write=False)

    def _among(self, classes: Sequence[Class], place_of: Callable[[Class], int]) -> Confusion:
        """With more classes, or in another order."""
        places = np.fromiter(map(place_of, self._classes), np.intp, len(self._classes))
        truth, prediction, weights = places[self._pairs[0]], places[self._pairs[1]], self._pairs[2]
        table = np.zeros((len(self._table), len(classes)))
        table[:, places] = self._table
        order = np.lexsort((prediction, truth))
        return Confusion._of(classes, table, (truth[order], prediction[order], weights[order]))

    def _for_averaging(self) -> Confusion:
        return _AveragedConfusion._of(*self.__getstate__())

    def _if_perfect(self) -> Confusion:
        support, places = self.support, np.arange(len(self._classes))
        table = np.stack([support, 0 * support, 0 * support, support, support])
        return Confusion._of(self._classes, table, (places, places, support))

    @property
    def classes(self) -> tuple[Class, ...]:
        """In the order of every array here."""
        self._classes = tuple(self._classes)
        return self._classes

    @property
    def matrix(self) -> Floats:
        """True classes down, predicted ones across. It is dense, and made anew each time."""
        truth, prediction, weights = self._pairs
        matrix = zero_matrix(len(self._classes))
        matrix[truth, prediction] = weights
        return matrix

    @property
    def support(self) -> Floats:
        """The weight of each true class."""
        return self._table[3, :]

    @property
    def tp(self) -> Floats:
        """Of each class against the rest, as are `fp`, `fn` and `tn`."""
        return self._table[0, :]

    @property
    def fp(self) -> Floats:
        return self._table[1, :]

    @property
    def fn(self) -> Floats:
        return self._table[2, :]

    @property
    def tn(self) -> Floats:
        return np.maximum(_of_others(self.support) - self.fp, 0)

    def _average(self, by_class: Floats, average: str, undefined: float) -> Any:
        """`undefined` is the metric's `undefined_in_average`."""
        weights = self.support if average == "weighted" else np.sign(self._table[3:].sum(axis=0))
        return _plain(mean_of_defined(np.where(np.isnan(by_class), undefined, by_class), weights))

    def _rate(self, average: str | None, denominator: Callable[[Floats], Floats]) -> Any:
        if average is None:
            return ratio(self._table[0], denominator(self._table))
        if options.one_of(average, "average", ("macro", "weighted", "micro")) == "micro":
            totals = self._table.sum(axis=-1)
            return _plain(ratio(totals[0], denominator(totals)))
        return self._average(self._rate(None, denominator), average, undefined=0)

    @overload
    def precision(self, average: None = None) -> Floats: ...
    @overload
    def precision(self, average: str) -> float: ...
    def precision(self, average: str | None = None) -> Any:
        """tp / (tp + fp)"""
        return self._rate(average, lambda sums: sums[4])

    @overload
    def recall(self, average: None = None) -> Floats: ...
    @overload
    def recall(self, average: str) -> float: ...
    def recall(self, average: str | None = None) -> Any:
        """tp / (tp + fn)"""
        return self._rate(average, lambda sums: sums[3])

    @overload
    def f1(self, average: None = None) -> Floats: ...
    @overload
    def f1(self, average: str) -> float: ...
    def f1(self, average: str | None = None) -> Any:
        """2 tp / (2 tp + fp + fn)"""
        return 2 * self._rate(average, lambda sums: sums[3] + sums[4])

    @overload
    def iou(self, average: None = None) -> Floats: ...
    @overload
    def iou(self, average: str) -> float: ...
    def iou(self, average: str | None = None) -> Any:
        """tp / (tp + fp + fn), the Jaccard index."""
        return self._rate(average, lambda sums: sums[3] + sums[1])

    def accuracy(self) -> float:
        """The share of the weight that is predicted right."""
        return self.recall("micro")

    def coverage(self) -> float:
        """The share of the weight that has a predicted class: 1, unless a job's model abstains."""
        return 1.0 if self.support.any() else math.nan

    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have labels."""
        recalls = self.recall()[self.support > 0]
        return float(recalls.mean()) if len(recalls) else math.nan

    def mcc(self) -> float:
        """Matthews' correlation coefficient, in Gorodkin's form for any number of classes."""
        tp, fp, fn, true, predicted = _near_one(self._table)
        not_true, not_predicted = _of_others(np.array([true, predicted]))
        covariance = (tp * (not_true - fp) - fp * fn).sum()
        scale = math.sqrt((true * not_true).sum()) * math.sqrt((predicted * not_predicted).sum())
        if scale and not fn.any():
            return 1.0
        return min(max(float(covariance / scale), -1.0), 1.0) if scale else math.nan

    def cohen_kappa(self) -> float:
        """Agreement beyond what chance would give: 1 if perfect, 0 if no better."""
        _, _, fn, true, predicted = _near_one(self._table)
        by_chance = (true * _of_others(predicted)).sum()
        return float(1 - fn.sum() * true.sum() / by_chance) if by_chance else math.nan

    def quadratic_kappa(self) -> float:
        """Cohen's kappa for ordered classes: a miss costs the square of its distance.

        That is the difference of whole numbers that ascend, and else of places in `classes`.
        """
        (truth, prediction, weights), classes = self._pairs, list(self.classes)
        if all(type(one) is int for one in classes) and classes == sorted(classes):
            truth, prediction = np.array(classes, float)[[truth, prediction]]
        if not weights.any():
            return math.nan
        shares = (weights := _near_one(weights)) / weights.sum()
        true, predicted = truth - shares @ truth, prediction - shares @ prediction
        by_chance = shares @ (true**2 + predicted**2) + (shares @ (truth - prediction)) ** 2
        is_constant = np.ptp(np.append(truth[weights > 0], prediction[weights > 0])) == 0
        return (
            math.nan if is_constant else float(1 - shares @ (truth - prediction) ** 2 / by_chance)
        )

    def to_dict(self) -> dict[str, Array]:
        """The columns `class`, `support`, `tp`, `fp`, `fn` and the rates, for any DataFrame."""
        classes = np.array(self._classes)
        if classes.dtype.kind not in "bi":
            classes = np.array(self._classes, object)
        tp, fp, fn, support, _ = self._table.copy()
        rates = {name: metric_named(name, "class").of(self) for name in _SHOWN_RATES}
        return {"class": classes, "support": support, "tp": tp, "fp": fp, "fn": fn, **rates}

    def _most_frequent(self) -> NDArray[np.intp]:
        return np.sort(np.argsort(-self.support, kind="stable")[:_MOST_SHOWN])

    def _name(self, place: int) -> str:
        name = printable(str(self._classes[place]))
        return name if len(name) <= 40 else f"{name[:37]}..."

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the matrix of the 50 most frequent classes on Matplotlib axes, and return them."""
        shown, size = self._most_frequent(), len(self._classes)
        truth, prediction, weights = self._pairs
        inside = np.isin(truth, shown) & np.isin(prediction, shown)
        matrix = np.zeros((len(shown), len(shown)))
        matrix[shown.searchsorted(truth[inside]), shown.searchsorted(prediction[inside])] = weights[
            inside
        ]
        title = f"The {len(shown)} most frequent of {size:,} classes" if size > len(shown) else ""
        return plot_matrix(matrix, self.support[shown], list(map(self._name, shown)), title, ax)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Confusion):
            return NotImplemented
        return self.classes == other.classes and all(
            map(np.array_equal, (*self._pairs, self.support), (*other._pairs, other.support))
        )

    def __repr__(self) -> str:
        shown, size = self._most_frequent(), len(self._classes)
        metrics = [metric_named(name, "class") for name in _SHOWN_RATES]
        columns = [[metric_text(rate, value) for value in rate.of(self)[shown]] for rate in metrics]
        rows = [
            [self._name(place), *texts, weight_text(self.support[place])]
            for place, *texts in zip(shown, *columns, strict=True)
        ]
        averages = [
            [
                f"{average} average",
                *(metric_text(rate, getattr(self, rate.name)(average)) for rate in metrics),
                weight_text(self.support.sum()),
            ]
            for average in ("macro", "weighted")
        ]
        lines = aligned([["", *(metric.label for metric in metrics), "support"], *rows, *averages])
        lines.insert(
            -2, f"... and {size - len(shown):,} rarer classes" if size > len(shown) else ""
        )
        accuracy = metric_text(metric_named("accuracy", "confusion"), self.accuracy())
        title = f"Confusion of {counted(size, 'class')}, accuracy {accuracy}"
        return "\n".join([title, *lines])


class _AveragedConfusion(Confusion):
    """In a mean over groups too, a class that has labels and is never predicted counts as 0."""

    __slots__ = ()

    def precision(self, average: str | None = None) -> Any:
        values = super().precision(average)
        return values if average else np.where(self.support > 0, np.nan_to_num(values), values)

    def mcc(self) -> float:
        value = super().mcc()
        return 0.0 if math.isnan(value) and np.count_nonzero(self.support) > 1 else value


class Abstaining(Confusion):
    """Some rows have no predicted class. They are in `support` and `fn`, but not in `matrix`."""

    __slots__ = ()

    @classmethod
    def without_last(cls, full: Confusion) -> Confusion:
        """From one whose last class stands for no prediction."""
        classes, table, (truth, prediction, weights) = full.__getstate__()
        kept = prediction < len(classes) - 1
        pairs = truth[kept], prediction[kept], weights[kept]
        return cls._of(classes[:-1], table[:, :-1].copy(), pairs)

    def _with_abstentions(self) -> Confusion:
        """As a class that is predicted and never true."""
        abstained = max(self.fn.sum() - self.fp.sum(), 0)
        table = np.column_stack([self._table, [0, abstained, 0, 0, abstained]])
        return Confusion._of(range(table.shape[1]), table, self._pairs)

    def mcc(self) -> float:
        return self._with_abstentions().mcc()

    def cohen_kappa(self) -> float:
        return self._with_abstentions().cohen_kappa()

    def coverage(self) -> float:
        return float(np.minimum(ratio(self._table[4].sum(), self.support.sum()), 1))


def _near_one(weights: Floats) -> Floats:
    """Scaled by a power of two, so that products neither overflow nor vanish."""
    with np.errstate(under="ignore"):
        scaled: Floats = np.ldexp(weights, -np.frexp(weights.max(initial=0))[1])
    return scaled


def _of_others(weights: Floats) -> Floats:
    """The total without each class. Only the heaviest could cancel it, so that one is summed."""
    if not weights.size:
        return weights
    is_heaviest = np.arange(weights.shape[-1]) == weights.argmax(axis=-1, keepdims=True)
    rest, total = (each.sum(axis=-1, keepdims=True) for each in (weights * ~is_heaviest, weights))
    others: Floats = np.where(is_heaviest, rest, total - weights)
    return others


def _plain(values: Floats) -> Any:
    return values if values.ndim else float(values)
